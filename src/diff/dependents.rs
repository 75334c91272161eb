//! The clusters of other projects that use the policies being compared.

use rustc_hash::FxHashMap;

use super::change::Break;
use super::clusters::Placed;
use super::pair::Pair;
use super::policies::NamedPolicy;
use super::scope::Side;
use crate::model::PolicyLink;
use crate::project::{LinkedCluster, LoadedPolicy, Origin};
use crate::source::absolute;

/// What another project may call a policy.
#[derive(PartialEq, Eq, Hash)]
enum Reference {
    Name(String),
    Id(String),
    File(std::path::PathBuf),
}

fn references_to(policy: &LoadedPolicy) -> Vec<Reference> {
    let document = &policy.document;
    let mut references = Vec::from_iter(document.name().map(|name| Reference::Name(name.into())));
    references.extend(document.id().map(|id| Reference::Id(id.into())));
    if policy.origin == Origin::File && references.is_empty() {
        references.push(Reference::File(absolute(&document.object.span.source.path)));
    }
    references
}

/// Empty for a cluster whose own project deploys its policy.
fn references_from(cluster: LinkedCluster) -> Vec<Reference> {
    match (cluster.request.policy.as_ref().map(|link| &link.value), cluster.policy) {
        (Some(PolicyLink::Resource(_)), Some(policy)) if policy.origin != Origin::File => Vec::new(),
        (Some(PolicyLink::Lookup { name, .. }), linked) => [Reference::Name(name.clone())]
            .into_iter()
            .chain(linked.into_iter().flat_map(|policy| references_to(policy)))
            .collect(),
        (_, Some(policy)) => references_to(policy),
        (Some(PolicyLink::Id { id, .. }), None) => vec![Reference::Id(id.clone())],
        _ => Vec::new(),
    }
}

#[derive(Default)]
pub struct Outcome {
    /// Each with the position of the pair that refuses it.
    pub breaks: Vec<(usize, Break)>,
    /// How many clusters name a policy in a way that does not tell which.
    pub undecided: usize,
}

/// `side` is the new one, from whose root the files are named.
pub fn judge(dependents: &[Side], pairs: &[Pair<&NamedPolicy>], side: &Side) -> Outcome {
    let mut outcome = Outcome::default();
    if dependents.is_empty() {
        return outcome;
    }
    let mut known = FxHashMap::<Reference, Vec<usize>>::default();
    for (position, pair) in pairs.iter().enumerate() {
        for reference in pair.sides().flat_map(|policy| references_to(policy.loaded)) {
            let positions = known.entry(reference).or_default();
            if positions.last() != Some(&position) {
                positions.push(position);
            }
        }
    }
    for &project in dependents.iter().flat_map(|dependent| &dependent.projects) {
        for target in &project.targets {
            for cluster in target.clusters() {
                let references = references_from(cluster);
                let Some(reference) = references.iter().find(|reference| known.contains_key(reference)) else {
                    let link = cluster.request.policy.as_ref().map(|link| &link.value);
                    let is_open = matches!(link, Some(PolicyLink::Id { .. } | PolicyLink::Unknown { .. }));
                    outcome.undecided += usize::from(is_open && cluster.policy.is_none());
                    continue;
                };
                // Several targets may deploy a policy of one name. The cluster's own target decides, if it is among them.
                let is_in_target = |&position: &usize| {
                    pairs[position].latest().is_some_and(|policy| policy.loaded.target.as_deref() == target.name())
                };
                let has_target = known[reference].iter().any(is_in_target);
                for &position in known[reference].iter().filter(|position| !has_target || is_in_target(position)) {
                    let found = new_refusal(Placed { project, target, cluster }, reference, pairs[position], side);
                    outcome.breaks.extend(found.map(|found| (position, found)));
                }
            }
        }
    }
    outcome
}

fn new_refusal(placed: Placed, reference: &Reference, pair: Pair<&NamedPolicy>, side: &Side) -> Option<Break> {
    let refusal = |policy: &NamedPolicy| {
        Placed { cluster: LinkedCluster { policy: Some(policy.loaded), ..placed.cluster }, ..placed }.refusal()
    };
    if pair.old.is_some_and(|old| refusal(old).is_some()) {
        return None;
    }
    let is_renamed = |new: &NamedPolicy| match reference {
        Reference::Name(name) => new.document().name().is_some_and(|now| now != name),
        _ => false,
    };
    match pair.new {
        Some(new) if !is_renamed(new) => Some(placed.refused(&refusal(new)?, side)),
        _ => Some(placed.orphaned(side)),
    }
}
