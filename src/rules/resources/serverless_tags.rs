//! `required-tag` for serverless jobs and pipelines, which have no cluster and no policy to carry the tags.

use crate::compute::job::job_is_serverless;
use crate::compute::pipeline;
use crate::finding::{Choice, Extent, Finding, Rule};
use crate::model::ResourceKind;
use crate::rules::ResourceCheck;
use crate::rules::unknowns::{may_be_blank, unproved_guardrail};
use crate::source::{Node, walk};

pub fn check_resource(check: &ResourceCheck, findings: &mut Vec<Finding>) {
    let (resource, body) = (check.resource, &check.resource.body);
    let is_serverless =
        if resource.kind == ResourceKind::Job { job_is_serverless(body) } else { pipeline::is_serverless(body) };
    // Compute that is unknown is reported as an unknown cluster. Where nobody chose the tags, the whole bundle or
    // module gets one warning instead.
    if !matches!(is_serverless, Ok(true)) || !check.project.config.has_chosen(Choice::RequiredTags) {
        return;
    }
    let id =
        ["usage_policy_id", "budget_policy_id"].into_iter().find_map(|field| Some((field, walk::given(body, field)?)));
    let listed =
        check.project.config.settings(check.target.deployment.environment()).map(|settings| &settings.usage_policies);
    let of_policy = id.and_then(|(_, id)| listed?.get(id.as_str()?));
    let tags = walk::given(body, "tags");
    for key in &check.context.guardrails.required_tags {
        let path = format!("tags.{key}");
        let tag = tags.and_then(|tags| tags.get_or_unknown(key));
        let is_on_policy =
            of_policy.and_then(|tags| tags.get(key.as_str())).is_some_and(|value| !value.trim().is_empty());
        if is_on_policy || tag.is_some_and(has_text) {
            continue;
        }
        if let Some((tag, unknown)) = tag.and_then(|tag| Some((tag, tag.as_unknown()?))) {
            findings.push(unproved_guardrail(Rule::RequiredTag, &tag.span, &path, &unknown.reason));
        } else if let Some((field, id)) = id
            && of_policy.is_none()
        {
            let reason = id.as_unknown().map_or("the spec does not list this usage policy", |unknown| &unknown.reason);
            let finding = Finding::new(
                Rule::Unchecked,
                &id.span,
                format!("the usage policy's tags cannot be checked, because {reason}"),
            );
            return findings.push(finding.attribute(field).help("list its id and its tags under `usage_policies`"));
        } else {
            let nor = if of_policy.is_some() { ", and neither has its usage policy" } else { "" };
            let message = format!("this serverless {} has no tag `{key}`{nor}", resource.kind);
            let mut finding = Finding::new(Rule::RequiredTag, tag.map_or(&resource.key.span, |tag| &tag.span), message);
            finding.extent = vec![Extent::Absent];
            findings.push(finding.attribute(path).help("add it under `tags`, or name a usage policy that has it"));
        }
    }
}

fn has_text(tag: &Node) -> bool {
    match tag.as_unknown() {
        Some(unknown) => !may_be_blank(unknown),
        None => tag.scalar_text().is_some_and(|value| !value.trim().is_empty()),
    }
}
