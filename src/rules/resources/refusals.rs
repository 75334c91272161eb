//! What `cluster-invalid`, `job-invalid`, `pipeline-invalid` and `warehouse-invalid` share.

use rustc_hash::FxHashMap;

use crate::bundle::names_one_identity;
use crate::compute::{Fault, Problem, Scope, fields, permission_problems, terraform_permission_problem};
use crate::finding::{Finding, Rule, Severity};
use crate::model::{Format, ResourceKind};
use crate::project::Target;
use crate::rules::ResourceCheck;
use crate::source::{Node, walk};

/// Reports these problems, and those that any kind of resource can have.
pub fn report(check: &ResourceCheck, rule: Rule, mut problems: Vec<Problem>, findings: &mut Vec<Finding>) {
    let (resource, deployment) = (check.resource, &check.target.deployment);
    problems.extend(permission_problems(&resource.kind, &resource.body));
    if deployment.is_terraform() {
        problems.extend(terraform_permission_problem(&resource.body));
    }
    match deployment.format {
        // The reader has judged the fields, and the form of what the whole bundle shares.
        Format::Bundle => {
            let is_shared = |problem: &Problem, settings: &Node| match problem.attribute.as_str() {
                "run_as" => walk::given(settings, "run_as").is_some_and(|run_as| !names_one_identity(run_as)),
                "permissions" if problem.fault == Fault::PermissionLevel => {
                    walk::items(settings, "permissions").iter().any(|entry| entry.span == problem.span)
                }
                _ => false,
            };
            problems.retain(|problem| !deployment.settings.iter().any(|settings| is_shared(problem, settings)));
        }
        // The service and the provider add fields that no request has.
        Format::Export | Format::Plan => {}
        _ => problems.extend(fields::problems(&resource.kind, &resource.body)),
    }
    findings.extend(problems.into_iter().map(|problem| problem.into_finding(rule)));
}

/// A finding for each resource of a kind whose name an earlier one has.
pub fn repeated_names(target: &Target, kind: ResourceKind, field: &str, fault: Fault, rule: Rule) -> Vec<Finding> {
    let mut first_by_name = FxHashMap::default();
    let mut findings = Vec::new();
    for resource in target.deployment.of_kind(kind) {
        let Some(place) = walk::given(&resource.body, field) else { continue };
        let Some(name) = place.as_str() else { continue };
        // An export does not say whether a pipeline was allowed its name.
        let may_repeat = target.deployment.format == Format::Export
            || resource.body.get("allow_duplicate_names").is_some_and(|flag| flag.as_bool() != Some(false));
        if may_repeat {
            continue;
        }
        let first = *first_by_name.entry(name).or_insert(resource);
        if first.key != resource.key {
            let message = format!("`{}` is also named `{name}`", first.key);
            let mut finding = Problem::new(fault, &place.span, field, message).help("rename one").into_finding(rule);
            // Only a bundle's target is sure to be one workspace.
            if target.deployment.format != Format::Bundle {
                finding.severity = Severity::Warning;
            }
            findings.push(finding.subject(resource.key.as_str()));
        }
    }
    findings
}

/// The faults that a rule looks for, as Markdown lists with the source of each error. Empty for any other rule.
pub fn fault_list(rule: Rule) -> String {
    let scope = match rule {
        Rule::ClusterInvalid => Scope::Cluster,
        Rule::JobInvalid => Scope::Job,
        Rule::PipelineInvalid => Scope::Pipeline,
        Rule::WarehouseInvalid => Scope::Warehouse,
        _ => return String::new(),
    };
    let mut errors = String::new();
    let mut warnings = String::new();
    for fault in Fault::ALL.iter().filter(|fault| fault.scope() == scope || fault.scope() == Scope::Every) {
        match fault.source() {
            Some(source) => errors += &format!("- {}: {source}\n", fault.summary()),
            None => warnings += &format!("- {}\n", fault.summary()),
        }
    }
    format!("Errors, each with its source:\n\n{errors}\nWarnings, since no source confirms a refusal:\n\n{warnings}\n")
}
