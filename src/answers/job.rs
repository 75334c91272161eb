//! What a job runs on, how often, and for how long at most.

use crate::compute::schedule::{Pace, Timing};
use crate::model::{Resource, ResourceKind, Task, TaskCompute};
use crate::project::Target;
use crate::source::{Day, Node, walk};

/// What a task runs on.
pub enum JobCompute<'a> {
    Serverless,
    JobCluster,
    Shared(&'a Resource),
    /// Compute that the target does not define, with its kind if that is known.
    Elsewhere(Option<ResourceKind>),
}

/// For each task, in order.
pub fn compute_of<'a>(job: &Resource, target: &'a Target) -> Vec<JobCompute<'a>> {
    let find = |kind: ResourceKind, id| {
        target.find(kind.clone(), id).map_or(JobCompute::Elsewhere(Some(kind)), JobCompute::Shared)
    };
    let mut parts = Vec::new();
    if walk::given(&job.body, "tasks").unwrap_or(&job.body).as_unknown().is_some() {
        parts.push(JobCompute::Elsewhere(None));
    }
    // A job of the 2.0 API is its own task.
    for task in job.tasks().chain([Task { body: &job.body }]) {
        match task.compute() {
            TaskCompute::Serverless => parts.push(JobCompute::Serverless),
            TaskCompute::JobCluster(_) | TaskCompute::NewCluster(_) => parts.push(JobCompute::JobCluster),
            TaskCompute::ExistingCluster(id) => parts.push(find(ResourceKind::Cluster, id)),
            TaskCompute::Pipeline(id) => parts.push(find(ResourceKind::Pipeline, id)),
            TaskCompute::Unknown => parts.push(JobCompute::Elsewhere(None)),
            TaskCompute::Warehouse(_) | TaskCompute::Nothing => {}
        }
        parts.extend(task.warehouse_id().map(|id| find(ResourceKind::Warehouse, id)));
    }
    parts
}

/// How often a job starts by itself.
pub enum Runs {
    /// 0 while it is paused.
    PerMonth(f64),
    Continuous,
    Unknown(&'static str),
}

impl Runs {
    pub fn of(job: &Node, today: Day) -> Self {
        let timings = Timing::of_job(job);
        if timings.is_empty() {
            return Self::Unknown("no schedule");
        }
        let mut runs = 0.0;
        for timing in timings.iter().filter(|timing| !matches!(timing.is_paused(), Ok(true))) {
            // A job that may not be paused counts as running, since this is a ceiling.
            match timing.pace() {
                Pace::Continuous => return Self::Continuous,
                Pace::OnEvent => return Self::Unknown("runs that events start"),
                pace => match pace.runs_per_month(today) {
                    Some(count) => runs += count,
                    None => return Self::Unknown("a schedule that is not known"),
                },
            }
        }
        Self::PerMonth(runs)
    }
}

/// The longest that a run can take: the job's time-out, or else that of each try of each task, one after another.
pub fn timeout_seconds(job: &Node) -> Option<f64> {
    let limit = |body: &Node| walk::given(body, "timeout_seconds")?.as_f64().filter(|seconds| *seconds > 0.0);
    let of_task = |task: &Node| {
        // -1 retries for ever.
        let retries = walk::given(task, "max_retries").map_or(Some(0.0), Node::as_f64).filter(|count| *count >= 0.0)?;
        Some(limit(task)? * (retries + 1.0))
    };
    let tasks = walk::items(job, "tasks").iter().filter(|task| task.get("condition_task").is_none());
    limit(job).or_else(|| tasks.map(of_task).sum::<Option<f64>>().filter(|seconds| *seconds > 0.0))
}

/// Whether no pause between two runs is longer than these minutes.
pub fn runs_at_least_every(job: &Node, minutes: f64) -> bool {
    let running = Timing::of_job(job).into_iter().filter(|timing| matches!(timing.is_paused(), Ok(false)));
    let mut daily = running.map(|timing| timing.pace()).filter(|pace| !pace.skips_days());
    daily.any(|pace| pace.longest_gap().is_some_and(|seconds| f64::from(seconds) <= minutes * 60.0))
}
