//! Every rule on a workspace's export, and its drift from what the repository declares.

mod consequences;
mod declared;
mod drift;
mod environment;
mod repair;
mod script;
mod silenced;
mod twins;

use anyhow::Result;

pub use script::Script;
pub use twins::Twins;

use super::{catalog, exceptions};
use crate::export::Listing;
use crate::finding::{Report, Rule};
use crate::project::Project;
use crate::source::secrets;
use declared::Declared;
use repair::Repairs;

#[derive(Default)]
pub struct Audited {
    pub report: Report,
    /// The environment of the spec that the export was held to.
    pub environment: Option<String>,
    /// The export is of a workspace that this environment does not have.
    pub is_of_other_workspace: bool,
    /// The listings that hold nothing.
    pub empty: Vec<&'static str>,
    /// What an export may leave out, and this one does.
    pub left_out: Vec<String>,
    pub twins: Twins,
    repairs: Repairs,
}

impl Audited {
    /// For a spec that is too broken to use.
    pub fn of(report: Report) -> Self {
        Self { report, ..Self::default() }
    }

    /// The SQL that ends the drift which is still in the report, so a baseline has to be applied first.
    /// Afterwards, no finding offers a statement that is not safe to run.
    pub fn script(&mut self) -> Script {
        let plan = self.repairs.plan(&self.report);
        repair::withdraw_unsafe_help(&plan, &mut self.report);
        if self.is_of_other_workspace { Script::default() } else { Script::of(&plan) }
    }

    /// Leaves one finding for each cause. This comes after the baseline, so that excusing one never hides another.
    pub fn drop_consequences(&mut self) {
        consequences::drop(&mut self.report.findings);
    }
}

/// For a project that [`Project::load_export`] loaded. An error means that the spec's directory cannot be read.
pub fn audit(project: &Project) -> Result<Audited> {
    let (export, repository) = (&project.export, project.load_declared()?);
    let environment = project.audited_environment();
    let label = environment.map(|environment| environment.name.as_str());
    let declared = repository.as_ref().zip(label).and_then(|(files, name)| Declared::new(files, name, project));
    let cloud = project.config.context(label, project.host_cloud).skus.cloud;
    let live = export.catalog(declared.as_ref().map(|declared| &declared.catalog), cloud);

    let mut audited = Audited { report: super::judge(project), ..Audited::default() };
    audited.environment = label.map(str::to_owned);
    audited.empty = export.empty().collect();
    let optional = [
        (Listing::Pools, "instance pools"),
        (Listing::ResourcePermissions, "permissions of warehouses, clusters, jobs and pipelines"),
    ];
    let lacking = optional.into_iter().filter(|(listing, _)| !export.has(*listing));
    audited.left_out = lacking.map(|(_, name)| name.to_owned()).collect();
    let mut findings = Vec::new();
    if let Some(declared) = &declared {
        findings.extend(environment::mismatch(declared, export, &live));
        audited.is_of_other_workspace = !findings.is_empty();
        findings.extend(drift::check(declared, project, &live, &mut audited.repairs));
        audited.left_out.extend(drift::unseen_members(declared, export, &live));
        audited.twins = Twins::new(declared, super::judge(declared.project).findings);
    }
    let expected = silenced::Expected::new(project, &live, declared.as_ref());
    audited.report.checked.statements += live.model.objects().skip(1).count();
    findings.extend(catalog::judge_export(project, label, live.model));

    let report = &mut audited.report;
    report.findings.extend(findings.into_iter().map(|finding| finding.target(label)));
    expected.excuse(report);
    silenced::drop_effects_of_failures(project, report);
    exceptions::apply(project, report);
    audited.twins.excuse(report, |as_checked| {
        exceptions::apply(project, as_checked);
        as_checked.findings.extract_if(.., |finding| finding.rule == Rule::ExceptionExpired).collect()
    });
    report.findings.iter_mut().for_each(secrets::redact_finding);
    report.tidy();
    Ok(audited)
}
