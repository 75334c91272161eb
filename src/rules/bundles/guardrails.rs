//! The guardrails, held against a cluster as its policy leaves it.

use super::clusters::{Case, exists};
use super::compliance;
use crate::finding::{Finding, Rule};
use crate::policy::{Allowed, Certainty, Kind, Policy, Scalar, Setting, Values, attribute as attr};
use crate::rules::policies;

/// `findings` holds what the cluster's policy says of it. An attribute that the policy refuses is not reported again.
pub fn check(case: &Case, findings: &mut Vec<Finding>) {
    let guardrails = case.context.guardrails;
    let mut found = Vec::new();
    if case.request.kind == Kind::AllPurpose {
        found.extend(hold(case, Rule::AutoTermination, attr::IDLE, &guardrails.idle()));
    }
    if case.request.kind != Kind::Pipeline {
        found.extend(hold(case, Rule::AccessMode, attr::MODE, &guardrails.modes()));
    }
    found.extend(guardrails.required_tags.iter().filter_map(|key| required_tag(case, key)));
    found.extend(cost(case).into_iter().chain(custom(case)));
    let is_reported = |new: &Finding, old: &Finding| {
        old.attribute == new.attribute && (old.is_error() || old.rule == Rule::Unchecked && new.rule == old.rule)
    };
    found.retain(|new| !findings.iter().any(|old| is_reported(new, old)));
    findings.extend(found);
    for new in node_types(case).chain(tags(case)) {
        match findings.iter_mut().find(|old| is_reported(&new, old)) {
            // The nearest spelling helps with the refusal too.
            Some(old) if old.help.is_empty() => old.help.clone_from(&new.help),
            Some(_) => {}
            None => findings.push(new),
        }
    }
}

/// Whether a policy that is out of sight may supply what the cluster leaves out. That is reported as `unchecked` once.
fn may_be_supplied(case: &Case, path: &str) -> bool {
    let is_hidden = match case.linked {
        Some(linked) => linked.policy.unseen.is_some() && linked.policy.element(path).is_none(),
        None => case.request.policy.is_some(),
    };
    is_hidden && path != attr::DBUS && case.running.get(path).is_none() && !exists(case.request)
}

/// A value that a policy supplies is that policy's fault, if the run checks the policy.
/// An empty default is not: a policy holds `required-tag` as long as it does not force the tag empty.
fn is_left_to_policy(case: &Case, path: &str) -> bool {
    let fixed = case.linked.and_then(|linked| Scalar::of(linked.policy.element(path)?.supplied(false)?));
    let repeats_policy = fixed.is_some() && fixed.as_ref() == case.stated.value(path) && !exists(case.request);
    let is_supplied = case.stated.get(path).is_none() && case.running.get(path).is_some() || repeats_policy;
    let is_empty_default = |policy: &Policy| {
        path.starts_with(attr::TAGS) && policy.element(path).and_then(|element| element.default()?.as_str()) == Some("")
    };
    may_be_supplied(case, path)
        || is_supplied && case.linked.is_some_and(|linked| linked.checked && !is_empty_default(linked.policy))
}

fn unchecked(case: &Case, path: &str, reason: &str) -> Finding {
    let message = format!("`{path}` cannot be checked, because {reason}");
    Finding::new(Rule::Unchecked, case.place(path), message).attribute(path)
}

fn hold(case: &Case, rule: Rule, path: &str, allowed: &Allowed) -> Option<Finding> {
    let setting = case.running.get(path);
    let problem = match setting.map(|setting| &setting.value) {
        _ if is_left_to_policy(case, path) => return None,
        Some(Err(unknown)) => return Some(unchecked(case, path, &unknown.reason)),
        Some(Ok(value)) if matches!(allowed.values.contains(value), Ok(true)) => return None,
        Some(Ok(value)) => format!("is {value}"),
        None => "is not set".into(),
    };
    let message = match rule {
        Rule::RequiredTag => format!("`{path}` {problem}, and the guardrails require this tag"),
        _ => format!("`{path}` {problem}, but the guardrails allow {}", allowed.values),
    };
    let help = case.added_by_client(path).unwrap_or("set it on the cluster, or use a policy that fixes it".into());
    let finding = Finding::new(rule, case.place(path), message).attribute(path).help(help);
    Some(match setting.and_then(|setting| setting.span.as_ref()).filter(|_| case.stated.get(path).is_none()) {
        Some(supplied) => finding.related(supplied, "its policy supplies this"),
        None => finding,
    })
}

/// The service passes the tags of a job or pipeline on to its clusters.
fn required_tag(case: &Case, key: &str) -> Option<Finding> {
    let path = format!("{}{key}", attr::TAGS);
    let tags = case.request.inherited_tags.as_ref().filter(|_| case.running.get(&path).is_none());
    let inherited = tags.and_then(|tags| tags.as_unknown().map_or(tags.get(key), |_| Some(tags)));
    match inherited.filter(|tag| tag.as_str() != Some("")) {
        Some(tag) => tag.as_unknown().map(|unknown| unchecked(case, &path, &unknown.reason)),
        None => hold(case, Rule::RequiredTag, &path, &Allowed::required(Values::all_but([""]))),
    }
}

fn cost(case: &Case) -> Option<Finding> {
    let limit = case.context.guardrails.max_dbus_per_hour?;
    let is_capped = |policy: &Policy| policy.allowed(attr::DBUS).values.ceiling() <= limit;
    match case.running.dbus_per_hour(case.context.skus) {
        Ok(dbus) => (dbus > limit).then(|| {
            let message = format!("the cluster can use {dbus} DBUs an hour, but the guardrails allow {limit}");
            let finding = Finding::new(Rule::CostCeiling, case.place(attr::DBUS), message);
            finding.attribute(attr::DBUS).help("use fewer workers or a smaller node type")
        }),
        Err(_) if case.linked.is_some_and(|linked| is_capped(linked.policy)) => None,
        Err(undecided) => Some(unchecked(case, attr::DBUS, &undecided.reason)),
    }
}

fn custom(case: &Case) -> Vec<Finding> {
    let (shape, mut findings) = (case.running.shape(), Vec::new());
    for guardrail in &case.context.guardrails.custom {
        let mut objections = guardrail.policy.objections(&case.running, case.context.skus);
        objections.retain(|o| guardrail.binds(&o.path, shape) && !is_left_to_policy(case, &o.path));
        findings.extend(compliance::causes(case, &objections).map(|objection| {
            let rule = if objection.certainty == Certainty::Refused { Rule::CustomGuardrail } else { Rule::Unchecked };
            let message = objection.message.replacen("the policy", &format!("the guardrail `{}`", guardrail.name), 1);
            let finding = Finding::new(rule, case.place(&objection.path), message).attribute(&objection.path);
            finding.related(&objection.element.key_span, format!("guardrail `{}`", guardrail.name))
        }));
    }
    findings
}

fn node_types<'a>(case: &'a Case) -> impl Iterator<Item = Finding> + 'a {
    let stated = [attr::NODE, attr::DRIVER_NODE, attr::ALTERNATES, attr::DRIVER_ALTERNATES].into_iter();
    stated.filter_map(|path| Some((path, case.stated.settings.get(path)?))).flat_map(|(path, Setting { value, .. })| {
        let ids = value.as_ref().map(Scalar::literal).unwrap_or_default();
        let named = ids.split(',').filter(|id| !id.is_empty());
        let faults = named.filter_map(|id| {
            let mut finding = policies::node_type(id, path, case.place(path), case.context.skus)?;
            // Only a name that is spelt out can be replaced: not a list, nor text that holds a reference.
            let is_spelt_out = finding.span.text().trim_matches(['"', '\'']) == id;
            finding.repair = finding.repair.take().filter(|_| is_spelt_out);
            Some(finding)
        });
        faults.chain(value.as_ref().err().map(|unknown| unchecked(case, path, &unknown.reason))).collect::<Vec<_>>()
    })
}

/// A cluster that exists already was accepted with the tags that it has.
fn tags<'a>(case: &'a Case) -> impl Iterator<Item = Finding> + 'a {
    let tags = case.field("custom_tags").filter(|_| !exists(case.request));
    tags.into_iter()
        .flat_map(|tags| tags.node.entries())
        .filter_map(|tag| policies::tag(&tag.key, tag.node.as_str(), &tag.node.span, case.context.skus.cloud))
}
