//! What differs in meaning between two snapshots.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;

use super::record::{self, HERE, Snapshot};
use crate::diff::definitions::{self, Rules};
use crate::diff::members::Holdings;
use crate::diff::pair::by_key;
use crate::diff::securables::TargetAccess;
use crate::diff::settings::{self, BySpec};
use crate::diff::{
    Change, Detail, Item, Pair, Risks, Subject, Topic, Verdict, access, baselines, canonical, fields, lookups,
    permissions, policies, resources, risks,
};
use crate::model::ResourceKind;
use crate::parallel;
use crate::sku::Skus;
use crate::unity::Principals;

/// `skus_of` gives the node types of a policy's cloud, by the policy's name.
pub fn items<'s>(old: &Snapshot, new: &Snapshot, skus_of: impl Fn(&str) -> Skus<'s> + Sync) -> Vec<Item> {
    let snapshots = Pair::both(old, new);
    let policies = by_key(snapshots.map(|snapshot| &snapshot.policies)).filter(|(_, policy)| policy.old != policy.new);
    let compared = parallel::map(&Vec::from_iter(policies), |(name, policy)| of_policy(name, *policy, skus_of(name)));
    let mut items: Vec<Item> = compared.into_iter().flatten().collect();
    items.extend(of_resources(ResourceKind::Warehouse, snapshots.map(|snapshot| &snapshot.warehouses)));
    for (kind, resources) in by_key(snapshots.map(|snapshot| &snapshot.other_access)) {
        items.extend(of_resources(ResourceKind::Other(kind.into()), resources));
    }
    for (kind, of_kind) in by_key(snapshots.map(|snapshot| &snapshot.lookups)) {
        let subject = |name: &String| Subject::new(Topic::Resource(ResourceKind::Other(kind.into())), name);
        items.extend(by_key(of_kind).filter_map(|(name, fields)| lookups::of_fields(subject(name), fields)));
    }
    items.extend(access::compare(&targets(old), &targets(new), &holdings(new)));
    items.extend(settings::compare(&specs(old), &specs(new)));
    items.extend(baselines::compare(&old.baselines, &new.baselines));
    items
}

fn directory(spelled: &str) -> String {
    if spelled == HERE { String::new() } else { spelled.to_owned() }
}

fn specs(snapshot: &Snapshot) -> BySpec {
    snapshot.settings.iter().map(|(spelled, settings)| (directory(spelled), settings.clone())).collect()
}

fn targets(snapshot: &Snapshot) -> Vec<TargetAccess<'static>> {
    let mut all = Vec::new();
    for (is_terraform, section) in [(false, &snapshot.unity_catalog), (true, &snapshot.terraform)] {
        for (spelled, targets) in section {
            all.extend(targets.iter().map(|(target, access)| TargetAccess {
                is_terraform,
                directory: directory(spelled),
                target: target.clone(),
                access: access.clone(),
                loaded: None,
            }));
        }
    }
    all
}

fn holdings(snapshot: &Snapshot) -> Holdings {
    let mut holdings = Holdings::default();
    snapshot.policies.values().for_each(|policy| holdings.add_permissions(&ResourceKind::Policy, &policy.permissions));
    snapshot.warehouses.values().for_each(|one| holdings.add_permissions(&ResourceKind::Warehouse, &one.permissions));
    let targets = snapshot.unity_catalog.values().chain(snapshot.terraform.values()).flat_map(BTreeMap::values);
    targets.for_each(|one| access::add_holdings(one, &mut holdings));
    holdings
}

fn of_resources(kind: ResourceKind, all: Pair<&BTreeMap<String, record::Resource>>) -> Vec<Item> {
    let compare = |(name, resource): (&String, Pair<&record::Resource>)| {
        let mut changes = vec![Detail::Removed { is_deleted: false }.with(risks::of_removal(&kind))];
        if resource.new.is_some() {
            changes = resources::of_fields(&kind, resource.map(|resource| &resource.fields));
            changes.extend(permissions::compare(
                &kind,
                resource.map(|resource| &resource.permissions),
                &Principals::default(),
            ));
        }
        Item::if_changed(Subject::new(Topic::Resource(kind.clone()), name), changes)
    };
    by_key(all).filter_map(compare).collect()
}

fn of_policy(name: &str, policy: Pair<&record::Policy>, skus: Skus) -> Option<Item> {
    let rules = policy.map(|policy| canonical::read(&policy.rules));
    let (mut comparison, mut changes) = definitions::compare(rules.as_ref().map(|policy| Rules { policy, skus }));
    match (policy.old, policy.new) {
        (_, None) => changes.push(Detail::Removed { is_deleted: false }.harmless()),
        (Some(old), Some(new)) => {
            if comparison.verdict == Verdict::Equivalent {
                (comparison.verdict, changes) = of_catalog(&old.rules, &new.rules, skus);
            }
            changes.extend(fields::compare(Pair::both(&old.fields, &new.fields), policies::risks_of_field));
        }
        (None, Some(_)) => {}
    }
    if policy.new.is_some() {
        let permissions = policy.map(|policy| &policy.permissions);
        changes.extend(permissions::compare(&ResourceKind::Policy, permissions, &Principals::default()));
    }
    Some(Item { comparison: Some(comparison), ..Item::if_changed(Subject::new(Topic::Policy, name), changes)? })
}

/// The same regex matches other types than it did, since the catalog changed.
fn of_catalog(old: &Json, new: &Json, skus: Skus) -> (Verdict, Vec<Change>) {
    fn matches(rule: &Json) -> Option<BTreeSet<&str>> {
        Some(rule[canonical::MATCHES].as_array()?.iter().filter_map(Json::as_str).collect())
    }
    let (mut changes, mut admits_more, mut admits_less) = (Vec::new(), false, false);
    for (path, rule) in new.as_object().into_iter().flatten() {
        let Some((was, is)) = matches(&old[path]).zip(matches(rule)).filter(|(was, is)| was != is) else { continue };
        let (gained, lost) = (is.difference(&was).count(), was.difference(&is).count());
        let added_node_types = is.difference(&was).filter_map(|id| skus.get(id)).cloned().collect();
        changes.push(
            Detail::CatalogMatches { path: path.clone(), gained, lost, added_node_types }
                .with(Risks::WIDER.when(gained > 0)),
        );
        admits_more |= gained > 0;
        admits_less |= lost > 0;
    }
    (Verdict::of(admits_more, admits_less), changes)
}
