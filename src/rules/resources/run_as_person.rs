//! `run-as-person`

use rustc_hash::FxHashSet;

use crate::compute::is_uuid;
use crate::finding::{Finding, Rule};
use crate::project::{Project, Target};
use crate::rules::{Definition, Hook};
use crate::source::walk;

pub const RULE: Definition = Definition {
    summary: "In production, `run_as` names no user. That is a target with `mode: production`, or called `prod` or \
              `production`.",
    why: "The job has all of that person's access, and it stops when they leave or change roles. \
          `${workspace.current_user.userName}` is whoever deployed last.",
    fix: "Set `run_as.service_principal_name` to a service principal's application id.",
    hooks: &[Hook::Target(check_target)],
};

fn is_production(project: &Project, target: &Target) -> bool {
    // What belongs to no target is in the one that `-t` names.
    let named = target.name().or(project.config.flags.bundle.target.as_deref());
    // A case of a Terraform module is named after its file, such as `envs/prod.tfvars`.
    let file = named.unwrap_or_default().rsplit('/').next().unwrap_or_default();
    let name = file.split_once(".tfvars").map_or(file, |(stem, _)| stem);
    let says_production = |name: &str| ["prod", "production"].iter().any(|word| word.eq_ignore_ascii_case(name));
    says_production(name)
        || target.deployment.environment().is_some_and(says_production)
        || target
            .deployment
            .settings
            .as_ref()
            .is_some_and(|settings| walk::text(settings, "bundle.mode") == "production")
}

fn check_target(project: &Project, target: &Target, findings: &mut Vec<Finding>) {
    if !is_production(project, target) {
        return;
    }
    // The bundle's own `run_as` comes first: every job that has none gets a copy, and it is reported once.
    let of_bundle = target.deployment.settings.iter().map(|settings| ("", settings));
    let mut seen = FxHashSet::default();
    for (subject, body) in of_bundle.chain(target.resources().map(|resource| (resource.key.as_str(), &resource.body))) {
        let Some(user) = walk::given(body, "run_as.user_name") else { continue };
        let is_shared = subject.is_empty();
        if user.as_str().is_some_and(is_uuid) || seen.contains(&user.span) {
            continue;
        }
        if is_shared {
            seen.insert(&user.span);
        }
        let who = user.as_str().map_or("a user".into(), |name| format!("the user `{name}`"));
        let finding = Finding::new(Rule::RunAsPerson, &user.span, format!("in production, this runs as {who}"));
        findings.push(finding.subject(subject).attribute("run_as").help("run it as a service principal"));
    }
}
