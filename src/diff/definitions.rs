//! Comparing the rules of two policies: as sets of clusters, and attribute by attribute.

use super::change::{Change, Detail, Supplied};
use super::fail_on::Risks;
use super::pair::Pair;
use super::redact;
use super::verdict::{Comparison, Example, Verdict};
use crate::policy::{Certainty, Decision, Element, Found, Policy, Scalar, Values, attribute as attr};
use crate::sku::{NodeType, Skus};
use crate::source::secrets;

/// A policy's rules, with the node types of its cloud.
#[derive(Clone, Copy)]
pub struct Rules<'a> {
    pub policy: &'a Policy,
    pub skus: Skus<'a>,
}

/// Whether the attribute decides whom a cluster acts as.
pub fn is_identity(path: &str) -> bool {
    ["instance_profile_arn", "google_service_account", "single_user_name"].iter().any(|name| path.ends_with(name))
        || path.starts_with("ssh_public_keys")
}

/// Whether a policy that supplies this attribute gives its users an identity, or runs code on their clusters.
pub fn is_powerful(path: &str) -> bool {
    is_identity(path) || path.starts_with("init_scripts") || path == "docker_image.url"
}

/// Either side may lack the policy.
pub fn compare(rules: Pair<Rules>) -> (Comparison, Vec<Change>) {
    let cost = rules.map(|side| side.policy.cost(side.skus));
    let mut comparison =
        Comparison { verdict: Verdict::Equivalent, reason: None, newly_admitted: None, newly_refused: None, cost };
    let any_cluster = |side: Rules| example(&side.policy.example(|_| true, side.skus).ok()??, None);
    let mut changes = Vec::new();
    match (rules.old, rules.new) {
        (Some(old), Some(new)) if are_written_alike(old.policy, new.policy) => {}
        (Some(old), Some(new)) => {
            compare_as_sets(old, new, &mut comparison);
            changes = of_attributes(old, new, comparison.verdict);
        }
        (None, new) => {
            (comparison.verdict, comparison.newly_admitted) = (Verdict::Added, new.and_then(any_cluster));
            changes.push(Detail::Added.with(Risks::WIDER));
        }
        (Some(old), None) => (comparison.verdict, comparison.newly_refused) = (Verdict::Removed, any_cluster(old)),
    }
    let admits_nothing = |side: Rules| matches!(side.policy.example(|_| true, side.skus), Ok(None));
    if !changes.is_empty() && rules.new.is_some_and(admits_nothing) {
        changes.push(Detail::AdmitsNothing.with(Risks::BREAKS));
    }
    (comparison, changes)
}

/// This spares comparing their meaning.
fn are_written_alike(old: &Policy, new: &Policy) -> bool {
    old.unseen.is_none()
        && new.unseen.is_none()
        && old.elements.len() == new.elements.len()
        && old.elements.iter().zip(&new.elements).all(|((old_path, old_rule), (new_path, new_rule))| {
            old_path == new_path && !old_rule.broken && old_rule.node.has_same_known_value(&new_rule.node)
        })
}

/// A cluster that `one` admits and `other` refuses.
fn surplus(one: Rules, other: Rules) -> Decision<Option<Found>> {
    match (one.policy.counterexample_to_subset(other.policy, one.skus)?, &one.policy.unseen) {
        // The part that is out of sight might refuse the cluster after all.
        (Some(found), Some(unseen)) if other.policy.unseen.is_none() => {
            unseen.contains(Some(&"".into())).map(|_| Some(found))
        }
        (found, _) => Ok(found),
    }
}

fn compare_as_sets(old: Rules, new: Rules, comparison: &mut Comparison) {
    let (admitted, refused) = (surplus(new, old), surplus(old, new));
    comparison.verdict = match (&admitted, &refused) {
        (Ok(admitted), Ok(refused)) => Verdict::of(admitted.is_some(), refused.is_some()),
        // A lower limit on DBUs admits nothing new, whatever the rates are.
        (Ok(None), Err(undecided)) if undecided.lacks_rate => Verdict::Narrower,
        (Err(undecided), _) | (_, Err(undecided)) => by_overrides(old.policy, new.policy).unwrap_or_else(|| {
            comparison.reason = Some(secrets::redact(&undecided.reason).into_owned());
            Verdict::Unknown
        }),
    };
    comparison.newly_admitted = admitted.ok().flatten().and_then(|found| example(&found, Some(old)));
    comparison.newly_refused = refused.ok().flatten().and_then(|found| example(&found, Some(new)));
}

/// Two policies on one unknown family differ only in their overrides. `None` if those do not settle the verdict.
///
/// An override replaces the family's rule, so one that comes or goes is settled only if it allows anything at all.
fn by_overrides(old: &Policy, new: &Policy) -> Option<Verdict> {
    let (Values::Unknown(was), Values::Unknown(is)) = (&old.unseen.as_ref()?.values, &new.unseen.as_ref()?.values)
    else {
        return None;
    };
    if was.text != is.text {
        return None;
    }
    let (mut admits_more, mut admits_less) = (false, false);
    for path in paths(old, new) {
        let (before, after, domain) = (old.allowed(path), new.allowed(path), attr::domain(path));
        let (shrinks, grows) = (after.is_within(before, domain), before.is_within(after, domain));
        let is_open = before.values.is_unknown() || after.values.is_unknown() || path == attr::VERSION;
        if is_open && !shrinks && !grows {
            return None;
        }
        admits_more |= !shrinks;
        admits_less |= !grows;
    }
    // An `auto:` runtime may come to stand for one that a blocklist names.
    let blocks_versions = matches!(old.allowed(attr::VERSION).values, Values::AllBut(_));
    (admits_more || !blocks_versions || matches!(new.allowed(attr::VERSION).values, Values::AllBut(_)))
        .then_some(Verdict::of(admits_more, admits_less))
}

fn example(found: &Found, other: Option<Rules>) -> Option<Example> {
    let objections = other.map(|other| other.policy.objections(&found.cluster, other.skus)).unwrap_or_default();
    let strongest = objections.iter().map(|objection| objection.certainty).max().unwrap_or(Certainty::Refused);
    let paths =
        objections.into_iter().filter(|objection| objection.certainty == strongest).map(|objection| objection.path);
    let mut witness = found.witness()?;
    witness.replace_where(redact::holds_secret, attr::REDACTED);
    Some(Example { witness, paths: paths.collect() })
}

fn paths<'a>(old: &'a Policy, new: &'a Policy) -> impl Iterator<Item = &'a str> {
    let dropped = old.elements.keys().filter(|path| !new.elements.contains_key(path));
    new.elements.keys().chain(dropped).map(|path| path.as_str())
}

pub fn supplied(element: &Element) -> Option<Supplied> {
    let node = element.supplied(true)?;
    let value = Scalar::of(node).or_else(|| Some(node.as_unknown()?.text.as_str().into()))?;
    Some(Supplied { value, is_fixed: element.fixed })
}

/// Whether the values of a rule, as it is written, may give a secret away.
pub fn holds_secret(path: &str, rule: &serde_json::Value) -> bool {
    let values = ["value", "values", "defaultValue", "pattern"].into_iter().filter_map(|key| rule.get(key));
    values.into_iter().any(|value| redact::holds_secret(path, value))
}

fn of_attributes(old: Rules, new: Rules, verdict: Verdict) -> Vec<Change> {
    let policies = Pair::both(old.policy, new.policy);
    let mut changes = Vec::new();
    for path in paths(old.policy, new.policy) {
        let (before, after, domain) = (old.policy.allowed(path), new.policy.allowed(path), attr::domain(path));
        let allows_more = !after.is_within(before, domain);
        let is_limit_changed = allows_more || !before.is_within(after, domain);
        let elements = policies.and_then(|policy| policy.element(path));
        let supply = elements.and_then(supplied);
        if !is_limit_changed && supply.old == supply.new {
            continue;
        }
        let is_secret = (old.policy.is_sensitive() || new.policy.is_sensitive()) && attr::is_secret(path)
            || elements.sides().any(|rule| holds_secret(path, &rule.node.to_json()));
        let supplied_value = supply.as_ref().map(|supplied| &supplied.value);
        let supplies_anew = supplied_value.new.is_some() && supplied_value.old != supplied_value.new;
        // A password that a policy supplies is an identity too.
        let supply_risks = Risks::WIDER.when(supplies_anew && (is_powerful(path) || is_secret));
        let limit_risks = Risks::WIDER.when(allows_more && verdict.may_widen());
        if is_secret {
            changes.push(Detail::Secret { path: path.into() }.with(limit_risks | supply_risks));
            continue;
        }
        if is_limit_changed {
            changes.push(limit(path, policies, new.skus).with(limit_risks));
        }
        // The change of the limit has already told of a fixed value that changed, came with its rule or went with it.
        let are_fixed = supply.as_ref().sides().all(|supplied| supplied.is_fixed);
        let is_told = is_limit_changed && are_fixed && (supply.as_ref().zip().is_some() || elements.zip().is_none());
        if supply.old != supply.new && (!is_told || supply_risks.wider) {
            changes.push(Detail::Supplied { path: path.into(), value: supply }.with(supply_risks));
        }
    }
    let is_explained =
        if verdict.may_widen() { changes.iter().any(|change| change.risks.wider) } else { !changes.is_empty() };
    if verdict != Verdict::Equivalent && !is_explained {
        changes.push(Detail::Definition.with(Risks::WIDER.when(verdict.may_widen())));
    }
    changes
}

fn limit(path: &str, policies: Pair<&Policy>, skus: Skus) -> Detail {
    let admits = |policy: Option<&Policy>, node: &NodeType| {
        policy?.allowed(path).values.contains(&Scalar::Text(node.id.clone())).ok()
    };
    let mut added_node_types = Vec::new();
    if path == attr::NODE || path == attr::DRIVER_NODE {
        let is_let_in =
            |node: &&NodeType| admits(policies.new, node) == Some(true) && admits(policies.old, node) == Some(false);
        added_node_types.extend(skus.most_expensive_first().filter(is_let_in).cloned());
    }
    let allowed = policies.and_then(|policy| {
        let is_limited = policy.element(path).is_some() || policy.unseen.is_some();
        is_limited.then(|| policy.allowed(path).clone())
    });
    Detail::Limit { path: path.into(), allowed, added_node_types }
}
