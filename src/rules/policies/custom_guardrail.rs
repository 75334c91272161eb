//! `custom-guardrail`

use crate::finding::{Finding, Rule};
use crate::model::ResourceKind;
use crate::policy::{Certainty, Cluster, Custom, Element, first_found};
use crate::rules::resources::resource_guardrails;
use crate::rules::{ClusterCheck, Definition, Hook, PolicyCheck};
use crate::source::quote;

pub const RULE: Definition = Definition {
    summary: "Each policy and cluster lies inside the guardrails under `guardrails.custom`, and each job, task, \
              pipeline and warehouse meets those under `guardrails.resources`.",
    why: "Your own guardrails are written as policies and proved the same way. Each element binds only the clusters \
          that have its attribute, and a `cluster_type` in the guardrail is its scope.",
    fix: "Copy the guardrail's element into the policy, or a stricter one. For any other resource, set the field \
          that the message names. `rules` and `exceptions` take `custom-guardrail/NAME`.",
    hooks: &[
        Hook::Policy(check_policy),
        Hook::Cluster(check_cluster),
        Hook::Resource(ResourceKind::Job, resource_guardrails::check_resource),
        Hook::Resource(ResourceKind::Pipeline, resource_guardrails::check_resource),
        Hook::Resource(ResourceKind::Warehouse, resource_guardrails::check_resource),
    ],
};

fn check_policy(check: &PolicyCheck, findings: &mut Vec<Finding>) {
    for custom in &check.context.guardrails.custom {
        let elements = custom.policy.elements.iter().filter(|(_, element)| !element.broken);
        findings.extend(elements.filter_map(|(path, element)| prove(check, custom, path, element)));
    }
}

fn prove(check: &PolicyCheck, custom: &Custom, path: &str, element: &Element) -> Option<Finding> {
    let (policy, name) = (check.policy, &custom.name);
    let instances = custom.policy.instances(path, policy);
    let search = |at: &String| {
        check.remember(policy.find_violation(at, &element.allowed, |shape| custom.binds(at, shape), check.context.skus))
    };
    let outcome = first_found(instances.iter().map(search));
    let at = instances.iter().find(|at| instances.len() == 1 || !matches!(search(at), Ok(None)));
    let at = at.map_or(path, String::as_str);
    let fault = |_: &Cluster| {
        format!(
            "the guardrail `{name}` allows {} for `{at}`, but the policy allows {}",
            custom.policy.describe(path),
            policy.describe(at)
        )
    };
    let finding =
        check.failure(Rule::CustomGuardrail, at, outcome, || format!("`{at}` meets the guardrail `{name}`"), fault)?;
    let help = if custom.policy.keeps_secret(path) {
        "copy the guardrail's rule".to_owned()
    } else {
        format!("write {}: {}", serde_json::json!(path), quote::flow(&element.node.to_json()))
    };
    Some(finding.about(name).help(help).related(&element.key_span, "the guardrail"))
}

fn check_cluster(check: &ClusterCheck, findings: &mut Vec<Finding>) {
    let shape = check.running.shape();
    for custom in &check.context.guardrails.custom {
        let name = format!("the guardrail `{}`", custom.name);
        let mut objections = custom.policy.objections_as(&name, &check.running, check.context.skus);
        objections
            .retain(|objection| custom.binds(&objection.path, shape) && !check.is_left_to_policy(&objection.path));
        for objection in
            check.root_causes(objections).into_iter().filter(|objection| !check.is_refused(&objection.path))
        {
            let rule = match objection.certainty {
                Certainty::Unknown if check.is_held_by_policy(&objection.path, &objection.element.allowed) => continue,
                Certainty::Refused | Certainty::Unknown => Rule::CustomGuardrail,
                Certainty::Unconfirmed => Rule::Unchecked,
            };
            let finding = check.finding(rule, &objection.path, objection.message).about(&custom.name);
            let finding = check.with_unknown_cause(finding, &objection.path);
            findings.push(finding.related(&objection.element.key_span, format!("guardrail `{}`", custom.name)));
        }
    }
}
