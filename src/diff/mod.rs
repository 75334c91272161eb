//! What a change admits, refuses, breaks and costs.

mod breaks;
mod canonical;
mod changes;
pub mod git;
mod pairing;
mod settings;
mod side;
pub mod snapshot;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

pub use breaks::Break;
pub use changes::Change;
pub use pairing::Renames;
pub use settings::Shift;
pub use side::Side;

use crate::finding::Witness;
use crate::policy::{Certainty, Cost, Found, Outcome, Policy};
use crate::sku::Skus;
use side::Entry;

/// In the order in which a reviewer should read them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Wider,
    Incomparable,
    Unknown,
    Added,
    Narrower,
    Removed,
    Equivalent,
}

impl Verdict {
    /// Whether anything is, or may be, newly admitted.
    pub fn may_widen(self) -> bool {
        self <= Verdict::Added
    }
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// A cluster that one policy admits and the other does not.
pub struct Difference {
    pub witness: Witness,
    /// The attributes that the other policy objects to.
    pub paths: Vec<String>,
}

pub struct Comparison {
    pub verdict: Verdict,
    /// Why the verdict is unknown.
    pub reason: Option<String>,
    pub newly_admitted: Option<Difference>,
    pub newly_refused: Option<Difference>,
    pub changes: Vec<Change>,
}

pub struct PolicyDiff {
    pub name: String,
    pub comparison: Comparison,
    pub breaks: Vec<Break>,
    /// Before and after; `None` on the side that lacks the policy.
    pub cost: [Option<Cost>; 2],
}

impl PolicyDiff {
    pub fn is_noteworthy(&self) -> bool {
        let comparison = &self.comparison;
        comparison.verdict != Verdict::Equivalent
            || !comparison.changes.is_empty()
            || !self.breaks.is_empty()
            || self.cost[0] != self.cost[1]
    }
}

pub struct Diff {
    /// By verdict, then by name.
    pub policies: Vec<PolicyDiff>,
    /// The spec's guardrails, exceptions and `rules`.
    pub guardrails: Vec<Shift>,
    /// Owners and grants.
    pub governance: Vec<Shift>,
}

/// A policy, with the node types of its cloud.
type Placed<'a> = (&'a Policy, Skus<'a>);

/// Compares two policies as sets of clusters.
pub fn compare(old: Placed, new: Placed) -> Comparison {
    let beyond = |(one, skus): Placed, (other, _): Placed| -> Outcome<Option<Found>> {
        match (one.beyond(other, skus)?, &one.unseen) {
            // The part that is out of sight might refuse the cluster after all.
            (Some(found), Some(unseen)) if other.unseen.is_none() => {
                unseen.contains(Some(&"".into())).map(|_| Some(found))
            }
            (found, _) => Ok(found),
        }
    };
    let (admitted, refused) = (beyond(new, old), beyond(old, new));
    let verdict = match (&admitted, &refused) {
        (Ok(None), Ok(None)) => Verdict::Equivalent,
        (Ok(Some(_)), Ok(None)) => Verdict::Wider,
        (Ok(Some(_)), Ok(Some(_))) => Verdict::Incomparable,
        (Ok(None), Ok(Some(_))) => Verdict::Narrower,
        // A lower limit on DBUs admits nothing new, whatever the rates are.
        (Ok(None), Err(undecided)) if undecided.lacks_rate => Verdict::Narrower,
        _ => Verdict::Unknown,
    };
    let undecided = admitted.as_ref().err().or(refused.as_ref().err()).filter(|_| verdict == Verdict::Unknown);
    Comparison {
        verdict,
        reason: undecided.map(|undecided| undecided.reason.clone()),
        newly_admitted: admitted.ok().flatten().and_then(|found| difference(&found, Some(old))),
        newly_refused: refused.ok().flatten().and_then(|found| difference(&found, Some(new))),
        changes: changes::of_definitions(old, new),
    }
}

fn difference(found: &Found, other: Option<Placed>) -> Option<Difference> {
    let objections = other.map(|(policy, skus)| policy.objections(&found.cluster, skus)).unwrap_or_default();
    let strongest = objections.iter().map(|objection| objection.certainty).max().unwrap_or(Certainty::Refused);
    let paths =
        objections.into_iter().filter(|objection| objection.certainty == strongest).map(|objection| objection.path);
    Some(Difference { witness: found.witness()?, paths: paths.collect() })
}

/// A policy that only one side has.
fn lone(verdict: Verdict, (policy, skus): Placed) -> Comparison {
    let example = policy.example(|_| true, skus).ok().flatten().and_then(|found| difference(&found, None));
    let (newly_admitted, newly_refused) = if verdict == Verdict::Added { (example, None) } else { (None, example) };
    Comparison { verdict, reason: None, newly_admitted, newly_refused, changes: Vec::new() }
}

/// `users` holds the clusters that may break, where `new` is only a part of the repository.
pub fn sides(old: &Side, new: &Side, users: Option<&Side>, renames: &Renames) -> Diff {
    let (before, after) = (old.entries(), new.entries());
    let mut pairs = pairing::pair(&before, &after, old.is_one_file() && new.is_one_file(), renames);
    if pairs.iter().flatten().flatten().any(|entry| entry.in_scope) {
        pairs.retain(|pair| pair.iter().flatten().any(|entry| entry.in_scope));
    }
    let (former, current) = (breaks::Uses::of(old), breaks::Uses::of(users.unwrap_or(new)));
    let one = |&[old, new]: &[Option<&Entry>; 2]| {
        let mut comparison = match (old, new) {
            (Some(old), Some(new)) => compare(old.placed(), new.placed()),
            (None, _) => lone(Verdict::Added, new?.placed()),
            (_, None) => lone(Verdict::Removed, old?.placed()),
        };
        comparison.changes.extend(changes::of_objects(old.map(Entry::document), new.map(Entry::document)));
        Some(PolicyDiff {
            name: new.or(old)?.name.clone(),
            comparison,
            breaks: new
                .map_or_else(|| Some(former.orphans(&old?.id, &current)), |new| Some(current.refused(&new.id)))?,
            cost: [old, new].map(|entry| entry.map(|entry| entry.document().policy.cost(entry.skus))),
        })
    };
    let mut policies: Vec<PolicyDiff> = pairs.par_iter().filter_map(one).collect();
    policies.sort_by(|a, b| (a.comparison.verdict, &a.name).cmp(&(b.comparison.verdict, &b.name)));
    Diff { policies, guardrails: settings::of_sides(old, new), governance: settings::of_governance(old, new) }
}
