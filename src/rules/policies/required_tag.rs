//! `required-tag`

use std::sync::LazyLock;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use crate::finding::{Choice, Finding, Rule, Severity};
use crate::model::{ClusterRequest, Resource, ResourceKind, TaskCompute};
use crate::policy::attribute::TAGS;
use crate::policy::{Allowed, Cluster, Decision, Domain, Found, Guardrail, Pattern, Region, Scalar, Values};
use crate::project::Project;
use crate::rules::resources::serverless_tags;
use crate::rules::unknowns::may_be_blank;
use crate::rules::{ClusterCheck, Definition, Hook, PolicyCheck, Suggestion};
use crate::source::{Node, walk};

pub const RULE: Definition = Definition {
    summary: "Every admitted cluster has each required tag, and the policy does not force it empty. A serverless \
              job or pipeline has it too, or names a usage policy that does.",
    why: "Cost can only be charged back by tags that are always there. Tag keys are case-sensitive. With no spec and \
          no `--require-tag`, a bundle or module only gets one warning, if some of its compute has no tag at all and no \
          policy to give one. That a serverless job's own tags reach the billing records is not confirmed; those of a \
          usage policy do.",
    fix: "Fix the tag's value, or use `unlimited` without `isOptional` to make users fill it in. For a persona, \
          add the tag under `tags`. `guardrails.required_tags` or `--require-tag` changes the list.",
    hooks: &[
        Hook::Policy(check_policy),
        Hook::Cluster(check_cluster),
        Hook::Resource(ResourceKind::Job, serverless_tags::check_resource),
        Hook::Resource(ResourceKind::Pipeline, serverless_tags::check_resource),
        Hook::Project(check_untagged_compute),
    ],
};

/// Text with a character that `str::trim` would keep.
static NOT_BLANK: LazyLock<Values> = LazyLock::new(|| {
    let white_space = r"\s\x{85}\x{a0}\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}";
    let pattern = Pattern::new(&format!("(?s).*[^{white_space}].*")).ok();
    Values::Matching(pattern.expect("the pattern is a constant, and the tests use it"))
});

fn key_of(guardrail: &Guardrail) -> &str {
    guardrail.path.strip_prefix(TAGS).unwrap_or(&guardrail.path)
}

fn check_policy(check: &PolicyCheck, findings: &mut Vec<Finding>) {
    for guardrail in check.context.guardrails_of(Rule::RequiredTag) {
        let (path, key) = (guardrail.path.as_str(), key_of(guardrail));
        let fault = |cluster: &Cluster| match cluster.value(path) {
            Some(_) => format!("the policy forces the tag `{key}` to be empty"),
            None => format!("the policy admits a cluster without the tag `{key}`"),
        };
        let goal = || format!("every cluster has the tag `{key}`");
        let finding = check.failure(guardrail.rule, path, find_untagged(check, guardrail), goal, fault);
        findings.extend(finding.map(|finding| with_advice(check, finding, path, key)));
    }
}

/// A policy that makes users fill the tag in passes, although one of them could leave it empty.
fn find_untagged(check: &PolicyCheck, guardrail: &Guardrail) -> Decision<Option<Found>> {
    let path = guardrail.path.as_str();
    if let Some(without_tag) = check.find_violation(path, &Allowed::required(Values::Any))? {
        return Ok(Some(without_tag));
    }
    let values = &check.policy.allowed(path).values;
    let not_blank = match values {
        Values::Matching(_) => NOT_BLANK.clone(),
        _ => Values::all_but(blanks_among(values.names().unwrap_or_default())),
    };
    let forces_blank = Region::new(Domain::Text, values).within(&not_blank).pick()?.is_none();
    if forces_blank { check.find_violation(path, &Allowed::required(not_blank)) } else { Ok(None) }
}

/// The empty text, and those of these values that hold only white space.
fn blanks_among(values: impl IntoIterator<Item = Scalar>) -> Vec<Scalar> {
    values.into_iter().filter(|value| value.literal().trim().is_empty()).chain(["".into()]).collect()
}

fn with_advice(check: &PolicyCheck, finding: Finding, path: &str, key: &str) -> Finding {
    if check.persona.is_some_and(|persona| !persona.overridden.contains(path)) {
        return finding.help(format!("give `{key}` a value under `tags`"));
    }
    if let Some(other) = check.policy.elements.keys().find(|other| **other != path && other.eq_ignore_ascii_case(path))
    {
        return finding.help(format!("tag keys are case-sensitive: rename `{other}` to `{path}`"));
    }
    let in_spec = check.context.tags.and_then(|tags| tags.get(key));
    let Some(in_spec) = in_spec.filter(|value| !value.is_empty() && !value.contains("${")) else {
        return check.suggest_fixing(finding, path, "…".into(), Suggestion::Help);
    };
    // The repair keeps to the values that the policy already admits, where there are any.
    let (in_spec, values) = (Scalar::from(in_spec.as_str()), &check.policy.allowed(path).values);
    let empty = Values::only(blanks_among(values.names().unwrap_or_default()));
    match Region::new(Domain::Text, values).without(&empty).pick() {
        Ok(Some(admitted)) if !check.allows(path, &in_spec) => {
            if values
                .names()
                .is_some_and(|names| names.iter().all(|name| *name == admitted || name.literal().is_empty()))
            {
                check.suggest_fixing(finding, path, admitted, Suggestion::Repair)
            } else {
                finding.help(r#"remove "isOptional", so that users must choose one of the values"#)
            }
        }
        _ => check.suggest_fixing(finding, path, in_spec, Suggestion::Repair),
    }
}

fn check_cluster(check: &ClusterCheck, findings: &mut Vec<Finding>) {
    for guardrail in check.context.guardrails_of(Rule::RequiredTag) {
        findings.extend(check_tag(check, guardrail).map(|finding| finding.rests_on(Choice::RequiredTags)));
    }
}

fn check_tag(check: &ClusterCheck, guardrail: &Guardrail) -> Option<Finding> {
    let setting = check.running.get(&guardrail.path);
    // The service passes the tags of a job or pipeline on to its clusters.
    let inherited = match &check.request.inherited_tags {
        Some(tags) if setting.is_none() => tags.get_or_unknown(key_of(guardrail)),
        _ => None,
    };
    if let Some(tag) = inherited.filter(|tag| !is_blank(tag)) {
        let unknown = tag.as_unknown().filter(|unknown| may_be_blank(unknown))?;
        return check.unproved(guardrail.rule, &guardrail.path, &guardrail.allowed, &unknown.reason);
    }
    if setting.is_some_and(|setting| setting.value.as_ref().is_err_and(|unknown| !may_be_blank(unknown))) {
        return None;
    }
    let blanks = blanks_among(check.running.value(&guardrail.path).cloned());
    let guardrail = Guardrail { allowed: Allowed::required(Values::all_but(blanks)), ..guardrail.clone() };
    check.enforce(&guardrail, || "and the guardrails require this tag".into())
}

fn is_blank(tag: &Node) -> bool {
    tag.is_null() || tag.as_str().is_some_and(|text| text.trim().is_empty())
}

/// Until someone names the tags, the only sure fault is compute with none at all. That is said once for each bundle or
/// root module.
fn check_untagged_compute(project: &Project, findings: &mut Vec<Finding>) {
    if project.config.has_chosen(Choice::RequiredTags) {
        return;
    }
    let stray_files: FxHashSet<_> = project.stray_files.iter().map(|start| &start.source.path).collect();
    let is_deployed = |resource: &Resource| !stray_files.contains(&resource.key.span.source.path);
    let mut by_directory = IndexMap::<_, IndexMap<_, &Resource>>::new();
    for target in &project.targets {
        for resource in target.resources().filter(|resource| is_untagged(resource) && is_deployed(resource)) {
            let untagged = by_directory.entry(&target.deployment.path).or_default();
            untagged.entry((&resource.kind, resource.key.as_str())).or_insert(resource);
        }
    }
    // Several root modules may call one module, which is then the place to edit for them all.
    let mut reported = FxHashSet::default();
    for untagged in by_directory.values().filter(|untagged| reported.insert(&untagged[0].key.span)) {
        let first = untagged[0];
        let message = match untagged.len() - 1 {
            0 => format!("this {} has no tag, and no policy to give it one", first.kind),
            others => format!("this {} has no tag and no policy to give it one, like {others} more here", first.kind),
        };
        let finding = Finding::new(Rule::RequiredTag, &first.key.span, message).severity(Severity::Warning);
        let help = "tag it, so that its cost can be charged back; a bundle's `presets.tags` tags everything in it";
        findings.push(finding.subject(first.key.as_str()).help(help));
    }
}

fn is_untagged(resource: &Resource) -> bool {
    // Databricks adds `ResourceClass` to every single-node cluster, so it says nothing about who pays.
    let may_have_tags = |holder: &Node, field: &str| {
        let is_tag = |tags: &Node| tags.entries().iter().any(|tag| tag.key != "ResourceClass" && !is_blank(&tag.node));
        holder.as_unknown().is_some()
            || holder.get(field).is_some_and(|tags| tags.as_unknown().is_some() || is_tag(tags))
    };
    let is_bare = |cluster: &ClusterRequest| cluster.policy.is_none() && !may_have_tags(&cluster.spec, "custom_tags");
    let is_serverless = match resource.kind {
        ResourceKind::Job => resource.tasks().any(|task| matches!(task.compute(), TaskCompute::Serverless)),
        ResourceKind::Pipeline => resource.clusters.is_empty(),
        _ => false,
    };
    let has_usage_policy =
        ["usage_policy_id", "budget_policy_id"].iter().any(|field| walk::given(&resource.body, field).is_some());
    !may_have_tags(&resource.body, "tags")
        && (resource.clusters.iter().any(is_bare) || is_serverless && !has_usage_policy)
}
