//! Running the hooks on the Unity Catalog of each target.

use rustc_hash::FxHashSet;

use super::repeats::merge_targets;
use super::root_modules;
use crate::finding::{Finding, Report};
use crate::project::Project;
use crate::rules::governance::judge::{Judge, SkippedRules};
use crate::rules::governance::owner_missing;
use crate::rules::{self, Hook};
use crate::unity::{self, Inputs, Model, Supplied, TargetCatalog};

pub fn check(project: &Project, report: &mut Report) {
    let inputs = project.unity_inputs_with_platform();
    let scripts = project.scripts.iter().chain(project.generated_scripts.iter().map(|(_, script)| script));
    let has_resources = !inputs.resources.is_empty() || !inputs.root_modules.is_empty();
    if project.checked_spec().is_none() && scripts.clone().next().is_none() && !has_resources {
        return;
    }
    for script in scripts {
        report.checked.statements += script.statements.len();
        report.findings.extend(script.findings.iter().cloned());
    }
    let (mut findings, mut target_count, mut skipped) = (Vec::new(), 0, SkippedRules::default());
    let mut supplied = Supplied::default();
    if !inputs.root_modules.is_empty() {
        inputs.cases().for_each(|catalog| supplied.add(&catalog.model, catalog.root_path()));
    }
    for deployment in inputs.root_modules.iter().map(|root| root.deployment) {
        let resources = deployment.resources.iter().filter(|resource| resource.kind.is_about_access());
        report.checked.statements += resources.count() + deployment.principals.len();
    }
    for catalog in inputs.cases() {
        let mut found = judge(project, &catalog, &supplied, project.spec().is_some(), &mut skipped);
        if catalog.root.is_some() {
            found.extend(catalog.model.findings);
            let found = root_modules::tidy(project, found);
            report.findings.extend(found.into_iter().map(|finding| finding.target(catalog.label)));
            continue;
        }
        // What Databricks would refuse is no ground for another finding.
        let invalid = catalog.model.settings.map(unity::validate).unwrap_or_default();
        let refused: FxHashSet<_> = invalid.iter().map(|finding| &finding.span).collect();
        found.retain(|finding| !refused.contains(&finding.span));
        let all = invalid.iter().cloned().chain(found).chain(catalog.model.findings.iter().cloned());
        findings.extend(all.map(|finding| finding.target(catalog.label)));
        target_count += 1;
    }
    // A spec that is not among the files only gives facts.
    if let (Some(spec), None) = (project.spec(), project.checked_spec()) {
        findings.retain(|finding| !spec.is_written_in(&finding.span.source.path));
    }
    if inputs.spec.is_some_and(|spec| spec.inherited.is_none()) && project.config.team_spec().is_some() {
        drop_platform_findings(project, &inputs, &mut findings);
    }
    owner_missing::spare_queries(project, &mut findings);
    let is_selected =
        |finding: &Finding| finding.target.as_ref().is_none_or(|target| !project.config.leaves_out_environment(target));
    report.findings.extend(merge_targets(findings, target_count).into_iter().filter(is_selected));
    report.findings.extend(skipped.into_finding());
}

/// Drops the findings that the platform's spec has even without the team's files. The platform's run reports those.
fn drop_platform_findings(project: &Project, inputs: &Inputs, findings: &mut Vec<Finding>) {
    let mut of_platform = Vec::new();
    for catalog in (Inputs { spec: inputs.spec, cloud: inputs.cloud, ..Inputs::default() }).cases() {
        of_platform.extend(judge(project, &catalog, &Supplied::default(), true, &mut SkippedRules::default()));
        of_platform.extend(catalog.model.settings.map(unity::validate).unwrap_or_default());
        of_platform.extend(catalog.model.findings);
    }
    let known: FxHashSet<_> = of_platform.iter().map(|finding| (finding.fault(), &finding.span)).collect();
    findings.retain(|finding| !known.contains(&(finding.fault(), &finding.span)));
}

/// Judges the Unity Catalog of an export. `label` is the environment that it is held to.
pub fn judge_export(project: &Project, label: Option<&str>, model: Model) -> Vec<Finding> {
    let (elsewhere, paths_elsewhere, neighbours) = Default::default();
    let catalog = TargetCatalog { label, root: None, model, elsewhere, paths_elsewhere, neighbours };
    let mut findings = judge(project, &catalog, &Supplied::default(), true, &mut SkippedRules::default());
    findings.extend(catalog.model.findings);
    findings
}

/// `has_facts` says whether a spec or an export tells what SQL alone cannot.
pub(super) fn judge(
    project: &Project,
    catalog: &TargetCatalog,
    supplied: &Supplied,
    has_facts: bool,
    skipped: &mut SkippedRules,
) -> Vec<Finding> {
    let mut judge = Judge::new(catalog, supplied, project.config.today, has_facts, skipped);
    for hook in rules::hooks() {
        if let Hook::Catalog(check) = hook {
            check(&mut judge);
        }
    }
    judge.findings
}
