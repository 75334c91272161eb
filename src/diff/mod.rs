//! Two projects into a list of typed changes, each with the values of `--fail-on` that it trips.
//!
//! A snapshot is a stored part of one side, and goes through the same comparisons.

mod access;
mod assignments;
mod baselines;
mod canonical;
mod change;
mod clusters;
mod cost;
pub mod definitions;
mod dependents;
mod drops;
mod fail_on;
pub mod fields;
mod fragments;
mod gains;
pub mod git;
mod guardrails;
mod item;
mod lifecycle;
mod lookups;
mod masking;
mod members;
mod pair;
mod pairing;
pub mod permissions;
mod policies;
mod redact;
mod resources;
mod result;
mod risks;
mod scope;
mod securables;
mod settings;
pub mod snapshot;
mod subject;
mod unread;
mod verdict;
mod words;

pub use access::between_securables;
pub use change::{Break, Change, Detail, Permission, Size, WorkspaceAccess, Workspaces};
pub use cost::{CostChange, Rise};
pub use fail_on::Risks;
pub use item::Item;
pub use pair::Pair;
pub use resources::warehouse_of_spec;
pub use result::Diff;
pub use scope::{Side, load};
pub use securables::{Securable, workspaces_in_spec};
pub use subject::{Place, Subject, Topic};
pub use verdict::{Comparison, Example, Verdict};
pub use words::workspace_ids;

use crate::model::ResourceKind;
use crate::parallel;
use crate::sku::Catalogs;
use cost::Costs;
use members::{Holdings, Memberships};
use policies::NamedPolicy;
use resources::Deployed;
use securables::TargetAccess;

/// What one side holds.
struct Contents<'a> {
    policies: Vec<NamedPolicy<'a>>,
    resources: Vec<Deployed<'a>>,
    targets: Vec<TargetAccess<'a>>,
}

impl<'a> Contents<'a> {
    fn of(side: &Side<'a>) -> Self {
        Self { policies: policies::of(side), resources: resources::of(side), targets: securables::of(side) }
    }

    fn memberships(&self) -> Memberships {
        let mut memberships = Memberships::default();
        self.targets.iter().for_each(|one| memberships.add(&one.directory, &one.target, &one.access.groups));
        memberships
    }

    fn holdings(&self) -> Holdings {
        let mut holdings = Holdings::default();
        for policy in &self.policies {
            holdings.add_permissions(&ResourceKind::Policy, &permissions::of(&policy.document().object));
        }
        for Deployed { resource, .. } in &self.resources {
            holdings.add_permissions(&resource.kind, &permissions::of(&resource.body));
        }
        self.targets.iter().for_each(|one| access::add_holdings(&one.access, &mut holdings));
        holdings
    }
}

/// The clusters of `dependents` can break too. Nothing else of them is compared.
pub fn compare<'a>(old: &Side<'a>, new: &Side<'a>, dependents: &[Side]) -> Diff {
    let (before, after) = (Contents::of(old), Contents::of(new));
    let former = before.memberships();

    let policy_pairs = policies::pair(Pair::both(old, new), &before.policies, &after.policies);
    let mut policy_items = parallel::map(&policy_pairs, |&pair| {
        let is_in_scope = pair.sides().any(|policy| policy.is_in_scope);
        if is_in_scope { policies::compare(pair, &former) } else { None }
    });
    let positions = clusters::positions(&policy_pairs);
    let resource_pairs = resources::pair(&before.resources, &after.resources);
    let mut costs = costs(old, &policy_pairs, &policy_items, &resource_pairs);
    let compared = parallel::map(&resource_pairs, |&pair| {
        let is_in_scope = pair.sides().any(|resource| resource.is_in_scope);
        let resource = if is_in_scope { resources::compare(pair, &former) } else { None };
        (is_in_scope, resource, clusters::compare(pair, new, &positions))
    });
    let refuses = |refusal| Detail::Refuses(refusal).with(Risks::BREAKS);
    let mut items = Vec::new();
    for (is_in_scope, resource, clusters) in compared {
        let mut of_resource = Vec::from_iter(resource);
        for clusters::Compared { mut item, refusal } in clusters {
            if let Some((policy, refusal)) = refusal {
                let of_policy = positions.get(&policy).and_then(|&position| policy_items[position].as_mut());
                of_policy.unwrap_or(&mut item).changes.push(refuses(refusal));
            }
            of_resource.extend(Item::if_changed(item.subject, item.changes));
        }
        if is_in_scope {
            items.extend(of_resource);
        }
    }
    let of_dependents = dependents::judge(dependents, &policy_pairs, new);
    for (position, refusal) in of_dependents.breaks {
        policy_items[position].iter_mut().for_each(|item| item.changes.push(refuses(refusal.clone())));
    }
    items.extend(policy_items.into_iter().flatten());

    items.extend(access::compare(&before.targets, &after.targets, &after.holdings()));
    securables::drop_repeats(&mut items);
    items.extend(fragments::compare(old, new));
    items.extend(lookups::compare(&lookups::of(old), &lookups::of(new)));
    items.extend(settings::compare(&settings::of(old), &settings::of(new)));
    items.extend(baselines::compare(&baselines::of(old), &baselines::of(new)));
    items.extend(snapshot::compare_files(old, new));
    unread::compare(old, &before.targets, new, &after.targets, &mut items);
    cost::doubt_savings(&mut costs, &items);
    Diff { items, undecided_clusters: of_dependents.undecided, costs, is_priced: true }
}

/// `policy_items` go with `policies`, and tell which of them admit other clusters now.
fn costs(
    old: &Side,
    policies: &[Pair<&NamedPolicy>],
    policy_items: &[Option<Item>],
    resources: &[Pair<&Deployed>],
) -> Vec<CostChange> {
    let built_in = Catalogs::default();
    let mut costs = Costs::new(old, &built_in);
    let has_changed =
        |item: &Option<Item>| item.as_ref().is_some_and(|item| item.verdict() != Some(Verdict::Equivalent));
    let changed: Vec<_> = policies.iter().zip(policy_items).filter(|(_, item)| has_changed(item)).collect();
    let mut changes =
        Vec::from_iter(parallel::map(&changed, |(pair, _)| costs.of_policy(**pair)).into_iter().flatten());
    let in_scope = resources.iter().filter(|pair| pair.sides().any(|one| one.is_in_scope));
    changes.extend(in_scope.filter_map(|pair| costs.of_resource(*pair)));
    changes
}
