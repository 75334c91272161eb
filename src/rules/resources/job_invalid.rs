//! `job-invalid`

use rustc_hash::FxHashMap;

use super::refusals;
use crate::compute::{Fault, job};
use crate::finding::{Finding, Rule};
use crate::model::{Format, ResourceKind, id_text};
use crate::project::{Project, Target};
use crate::rules::{Definition, Hook, ResourceCheck};
use crate::source::walk;

pub const RULE: Definition = Definition {
    summary: "Databricks accepts each job: its tasks and their graph, its schedule, environments and permissions.",
    why: "`databricks bundle validate` and `terraform plan` check none of these, so the deploy stops half done. \
          A schedule is read as Quartz 2.3 reads it. In a bundle, dropped fields and what the Databricks CLI itself \
          reports are `bundle-invalid`.",
    fix: "Change the field that the message names.",
    hooks: &[Hook::Resource(ResourceKind::Job, check_job), Hook::Target(check_cycle)],
};

/// `databricks jobs list` gives at most so many tasks of a job.
const TASKS_IN_A_LISTING: usize = 100;

fn check_cycle(_: &Project, target: &Target, findings: &mut Vec<Finding>) {
    // `terraform validate` reports its own cycles, and elsewhere an id is that of a job which exists already.
    if target.deployment.format != Format::Bundle {
        return;
    }
    let jobs = Vec::from_iter(target.deployment.of_kind(ResourceKind::Job));
    let ids = jobs.iter().enumerate().flat_map(|(position, job)| job.ids.iter().map(move |id| (id.as_str(), position)));
    let positions: FxHashMap<&str, usize> = ids.collect();
    let cycle = job::job_cycle(&jobs, |value| positions.get(id_text(value)?.as_str()).copied());
    findings.extend(
        cycle.map(|(position, problem)| problem.into_finding(Rule::JobInvalid).subject(jobs[position].key.as_str())),
    );
}

fn check_job(check: &ResourceCheck, findings: &mut Vec<Finding>) {
    let (body, format) = (&check.resource.body, check.target.deployment.format);
    let mut problems = job::problems(body, format == Format::Bundle);
    problems.extend(job::problems_with_neighbours(body, |kind, id| Some(&check.target.find(kind, id)?.body)));
    problems.retain(|problem| match (format, problem.fault) {
        // The bundle's reader reports these, as the CLI does.
        (Format::Bundle, Fault::UnknownJobCluster | Fault::NestedLoop | Fault::EnvironmentMissing) => false,
        // An export may lack some of the tasks, which is reported as that.
        (Format::Export, Fault::ClustersWithoutTasks | Fault::ServerlessWithoutTasks) => false,
        (Format::Export, Fault::UnknownDependency | Fault::TaskReference) => {
            walk::items(body, "tasks").len() != TASKS_IN_A_LISTING
        }
        _ => true,
    });
    // Terraform sends a job with no tasks to the 2.0 API, whose answer to `job_clusters` was not seen.
    for problem in problems.iter_mut().filter(|problem| problem.fault == Fault::ClustersWithoutTasks) {
        if check.target.deployment.is_terraform() {
            problem.fault = Fault::TaskDoubtful;
        }
    }
    refusals::report(check, Rule::JobInvalid, problems, findings);
}
