//! Running the rules on a project, and applying the spec's exceptions to what they find.
//!
//! `check`, `generate`, `audit`, `import` and the language server all get their findings from [`project`].

mod assumed_clouds;
pub mod audit;
mod catalog;
mod causes;
mod counts;
mod defaults;
mod disabled;
mod exceptions;
mod personas;
mod policies;
mod repeats;
mod root_modules;
mod snapshot;
mod targets;

use std::path::PathBuf;

use anyhow::{Result, ensure};

pub use causes::fold as fold_causes;

use crate::finding::{Finding, Report, Rule};
use crate::parallel;
use crate::project::{Flags, Project, Purpose, Repository};
use crate::rules::{self, Hook};
use crate::source::{Files, secrets};

const FINDINGS_PER_TASK: usize = 64;

/// Loads and checks what is at or below these paths. An error means that the run could not start.
pub fn paths(paths: &[PathBuf], flags: &Flags, files: &Files) -> Result<Report> {
    repository(&Repository::load(paths, flags, files)?, flags)
}

/// An error means that `-t` or `--var` names something that no project has.
pub fn repository(repository: &Repository, flags: &Flags) -> Result<Report> {
    let mut report = unusable(repository.unusable_specs.concat());
    report.checked.files = repository.unusable_specs.len();
    repository.projects.iter().for_each(|one| report.absorb(project(one)));
    snapshot::check(repository, flags, &mut report);
    if !report.has_errors() {
        ensure_flags_apply(&repository.projects, flags)?;
    }
    report.tidy();
    // One `--cloud` answers it for every project.
    let mut is_first = true;
    report.findings.retain(|finding| finding.rule != Rule::CloudUnknown || std::mem::take(&mut is_first));
    Ok(report)
}

/// The report on a spec that is too broken to use.
pub fn unusable(mut findings: Vec<Finding>) -> Report {
    findings.iter_mut().for_each(secrets::redact_finding);
    Report::of(findings)
}

/// The findings are in no order yet: see [`Report::tidy`].
pub fn project(project: &Project) -> Report {
    let mut report = judge(project);
    let is_always_reported = |rule: Rule| matches!(rule, Rule::InvalidSpec | Rule::SnapshotOutdated);
    report
        .findings
        .retain(|finding| is_always_reported(finding.rule) || project.exclusion(&finding.span.source.path).is_none());
    exceptions::apply(project, &mut report);
    report.excuse(|finding| project.config.flags.ignored_rules.contains(&finding.rule));
    repeats::mark_team_copies(project, &mut report.findings);
    parallel::update(&mut report.findings, FINDINGS_PER_TASK, secrets::redact_finding);
    report
}

/// Every finding, before the exceptions.
fn judge(project: &Project) -> Report {
    let mut report = Report { findings: project.findings.clone(), ..Report::default() };
    report.checked.files = project.files_read;
    report.outside_values.clone_from(&project.outside_values);
    report.checked.projects = project.bundles.len() + usize::from(project.checked_output().is_some());
    policies::check(project, &mut report);
    targets::check(project, &mut report);
    counts::count_resources(project, &mut report.checked);
    for hook in rules::hooks() {
        if let Hook::Project(check) = hook {
            check(project, &mut report.findings);
        }
    }
    if project.purpose != Purpose::Audit {
        catalog::check(project, &mut report);
    }
    disabled::check(project, &mut report);
    defaults::lower(project, &mut report);
    repeats::report_once_in_spec(project, &mut report.findings);
    report
}

/// An error means that `-t` or `--var` names something that no project has.
pub fn ensure_flags_apply(projects: &[Project], flags: &Flags) -> Result<()> {
    if let Some(name) = &flags.bundle.target {
        let has_target = |project: &Project| {
            project.targets.iter().any(|target| target.deployment.has_target(name))
                || project.spec().is_some_and(|spec| spec.environment(name).is_some())
        };
        ensure!(projects.iter().any(has_target), "no bundle or spec has the target `{name}`");
    }
    for (name, _) in &flags.bundle.vars {
        let mut bundles = projects.iter().flat_map(|project| &project.bundles);
        let is_declared = bundles.any(|bundle| bundle.variables.contains(name))
            || projects.iter().any(|project| project.terraform_variables.contains(name));
        ensure!(is_declared, "no bundle or root module declares the variable `{name}`");
    }
    Ok(())
}
