//! `list jobs`

use std::collections::BTreeSet;

use serde::Serialize;

use super::{CostColumns, Head, estimators, rounded};
use crate::answers::estimate::Estimator;
use crate::answers::job::{JobCompute, Runs, compute_of, timeout_seconds};
use crate::answers::table::{Row, Table};
use crate::answers::usable::Usable;
use crate::compute::runtime::{self, Key, Support};
use crate::compute::schedule::Timing;
use crate::model::{PrincipalKind, Resource, ResourceKind, id_text};
use crate::policy::attribute as attr;
use crate::project::Project;
use crate::source::{Day, Node, walk};
use crate::unity::is_uuid;

/// Both are unknown without `run_as`: the job then runs as whoever deploys it.
#[derive(Default, Serialize)]
pub(super) struct RunAs {
    pub run_as: Option<String>,
    runs_as_person: Option<bool>,
}

impl RunAs {
    pub fn of(body: &Node) -> Self {
        for kind in PrincipalKind::ALL {
            if let Some(name) = walk::given(body, "run_as").and_then(|run_as| walk::given(run_as, kind.field())) {
                let is_person = kind == PrincipalKind::User && !name.as_str().is_some_and(is_uuid);
                return Self { run_as: id_text(name), runs_as_person: Some(is_person) };
            }
        }
        Self::default()
    }
}

#[derive(Default, Serialize)]
struct JobRow {
    #[serde(flatten)]
    head: Head,
    key: String,
    compute: Option<String>,
    #[serde(flatten)]
    run_as: RunAs,
    runtime: Option<String>,
    runtime_supported: Option<bool>,
    schedule: Option<String>,
    runs_per_month: Option<f64>,
    timeout_minutes: Option<f64>,
    #[serde(flatten)]
    cost: CostColumns,
}

impl Row for JobRow {
    const SHOWN: &[&str] = &["compute", "runtime", "run_as", "runs_per_month", "usd_per_hour", "max_usd_per_month"];
}

pub fn jobs(projects: &[Project]) -> Table {
    let mut rows = Vec::new();
    for estimator in estimators(projects) {
        rows.extend(estimator.target.deployment.of_kind(ResourceKind::Job).map(|job| row(job, &estimator)));
    }
    Table::of(rows)
}

fn row<'a>(job: &'a Resource, estimator: &Estimator<'a>) -> JobRow {
    let compute = compute_of(job, estimator.target);
    let runtimes = Runtimes::of(job, &compute, estimator);
    JobRow {
        head: Head::of(&Usable::of_resource(job, estimator.target)),
        key: job.key.value.clone(),
        compute: joined(compute.iter().filter_map(compute_in_words)),
        run_as: RunAs::of(&job.body),
        runtime_supported: runtimes.are_supported(),
        runtime: joined(runtimes.names.into_iter()),
        schedule: joined(Timing::of_job(&job.body).iter().map(timing_in_words)),
        runs_per_month: match Runs::of(&job.body, estimator.today) {
            Runs::PerMonth(runs) => Some(rounded(runs, 2)),
            Runs::Continuous | Runs::Unknown(_) => None,
        },
        timeout_minutes: timeout_seconds(&job.body).map(|seconds| rounded(seconds / 60.0, 2)),
        cost: CostColumns::of(&estimator.resource(job).unwrap_or_default()),
    }
}

/// Each once and in order, since Terraform sorts a job's tasks and a bundle does not.
fn joined(parts: impl Iterator<Item = String>) -> Option<String> {
    let parts = Vec::from_iter(BTreeSet::from_iter(parts));
    (!parts.is_empty()).then(|| parts.join(", "))
}

fn compute_in_words(compute: &JobCompute) -> Option<String> {
    let kind = match compute {
        JobCompute::Serverless => return Some("serverless".into()),
        JobCompute::JobCluster => return Some("job cluster".into()),
        JobCompute::Shared(resource) => &resource.kind,
        JobCompute::Elsewhere(kind) => kind.as_ref()?,
    };
    Some(if *kind == ResourceKind::Cluster { "all-purpose cluster".into() } else { kind.to_string() })
}

fn timing_in_words(timing: &Timing) -> String {
    let cron = walk::given(timing.settings, "quartz_cron_expression").and_then(Node::as_str);
    let paused = if matches!(timing.is_paused(), Ok(true)) { " (paused)" } else { "" };
    format!("{}{paused}", cron.unwrap_or(timing.kind))
}

/// `None` for a key that names no version, such as `auto:latest-lts`.
pub(super) fn is_supported(key: &str, today: Day) -> Option<bool> {
    Some(Key::parse(key)?.version.support(today) == Support::Supported)
}

/// The runtimes of a job's clusters, and the versions of its serverless environments.
#[derive(Default)]
struct Runtimes {
    names: Vec<String>,
    support: Vec<Option<bool>>,
}

impl Runtimes {
    fn of<'a>(job: &'a Resource, compute: &[JobCompute<'a>], estimator: &Estimator<'a>) -> Self {
        let mut runtimes = Self::default();
        let mut resources = vec![job];
        for part in compute {
            match part {
                JobCompute::Shared(cluster) if cluster.kind == ResourceKind::Cluster => resources.push(cluster),
                JobCompute::Elsewhere(None | Some(ResourceKind::Cluster)) => runtimes.support.push(None),
                _ => {}
            }
        }
        for running in resources.into_iter().flat_map(|resource| estimator.clusters_of(resource)) {
            let key = running.cluster.value(attr::VERSION).map(|key| key.literal().into_owned());
            runtimes.support.push(key.as_ref().and_then(|key| is_supported(key, estimator.today)));
            runtimes.names.extend(key);
        }
        for environment in walk::items(&job.body, "environments") {
            let version =
                walk::given(environment, "spec.environment_version").or(walk::given(environment, "spec.client"));
            match version.map(Node::scalar_text) {
                Some(Some(version)) => {
                    let end = runtime::environment_end(&version);
                    runtimes.support.push(Some(end.is_none_or(|end| estimator.today <= end)));
                    runtimes.names.push(format!("environment {version}"));
                }
                Some(None) => runtimes.support.push(None),
                None => {}
            }
        }
        runtimes
    }

    fn are_supported(&self) -> Option<bool> {
        if self.support.contains(&Some(false)) { Some(false) } else { (!self.support.contains(&None)).then_some(true) }
    }
}
