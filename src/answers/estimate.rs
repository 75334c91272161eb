//! What each resource of a target costs, an hour and a month.
//!
//! A month is given only where the files determine it: runs from the schedule with a ceiling from the time-out, and
//! the full month for what never stops.

use rustc_hash::{FxHashMap, FxHashSet};

use super::job::{JobCompute, Runs, compute_of, runs_at_least_every, timeout_seconds};
use crate::compute::pipeline;
use crate::cost::{Amount, Gap, HOURS_PER_MONTH, Hourly, Pricing};
use crate::model::{Resource, ResourceKind, TaskCompute};
use crate::policy::{Cluster, attribute as attr};
use crate::project::{LinkedCluster, Target};
use crate::source::{Day, Node, walk};

#[derive(Clone, Default, PartialEq)]
pub struct Estimate {
    pub hourly: Hourly,
    /// The most dollars that a month can cost.
    pub monthly: Amount,
    /// The part of a job's hour that is also in the hour of an all-purpose cluster, warehouse or pipeline.
    pub shared_usd_per_hour: f64,
}

impl Estimate {
    fn for_hours(hourly: Hourly, hours: &Amount) -> Self {
        Self { monthly: hourly.usd.times(hours), hourly, shared_usd_per_hour: 0.0 }
    }

    fn of_shared(hourly: Hourly, never_stops: bool) -> Self {
        let hours = Amount::or_unknown(never_stops.then_some(HOURS_PER_MONTH), || Gap::other("hours of use"));
        Self::for_hours(hourly, &hours)
    }

    /// For a warehouse that is in no target, so that no job is known to use it.
    pub fn of_warehouse_alone(warehouse: &Node, pricing: Pricing) -> Self {
        Self::of_shared(pricing.warehouse(warehouse), auto_stop_minutes(warehouse) == Some(0.0))
    }

    fn add_shared(&mut self, other: &Estimate) {
        self.shared_usd_per_hour += other.hourly.usd.known;
        self.hourly += &other.hourly;
        self.monthly += &other.monthly;
    }
}

/// A cluster as its policy and the service leave it.
pub struct RunningCluster<'a> {
    pub linked: LinkedCluster<'a>,
    pub cluster: Cluster,
}

impl RunningCluster<'_> {
    /// The key of the job cluster or task, or the label in a pipeline. Empty for an all-purpose cluster.
    pub fn label(&self) -> &str {
        let below = self.linked.request.subject.strip_prefix(self.linked.resource.key.as_str()).unwrap_or_default();
        below.strip_prefix('/').unwrap_or(below)
    }

    /// 0 if it never stops, as a cluster that gives no minutes does.
    pub fn idle_minutes(&self) -> Option<f64> {
        match self.cluster.get(attr::IDLE) {
            Some(_) => self.cluster.value(attr::IDLE)?.number(),
            // A policy that is not known offline may supply the minutes.
            None if self.linked.request.policy.is_some() && self.linked.policy.is_none() => None,
            None => Some(0.0),
        }
    }
}

/// An all-purpose cluster, warehouse or pipeline: compute that jobs can share.
struct Shared {
    hourly: Hourly,
    /// How long it goes on after a run.
    idle_minutes: Option<f64>,
    never_stops: bool,
}

type Key<'a> = (&'a ResourceKind, &'a str);

fn key(resource: &Resource) -> Key<'_> {
    (&resource.kind, resource.key.as_str())
}

pub struct Estimator<'a> {
    pub target: &'a Target,
    pricing: Pricing<'a>,
    pub today: Day,
    clusters: FxHashMap<Key<'a>, Vec<RunningCluster<'a>>>,
    shared: FxHashMap<Key<'a>, Shared>,
}

impl<'a> Estimator<'a> {
    pub fn new(target: &'a Target, pricing: Pricing<'a>, today: Day) -> Self {
        let mut estimator = Self { target, pricing, today, clusters: FxHashMap::default(), shared: Default::default() };
        for linked in target.clusters() {
            let policy = linked.policy.map(|policy| &policy.document.policy);
            let cluster = linked.request.running(&linked.request.stated(), policy);
            estimator.clusters.entry(key(linked.resource)).or_default().push(RunningCluster { linked, cluster });
        }
        let shared = target.resources().filter_map(|resource| Some((key(resource), estimator.as_shared(resource)?)));
        estimator.shared = shared.collect();
        estimator
    }

    pub fn clusters_of(&self, resource: &'a Resource) -> &[RunningCluster<'a>] {
        self.clusters.get(&key(resource)).map_or(&[], Vec::as_slice)
    }

    pub fn cluster(&self, running: &RunningCluster) -> Hourly {
        self.pricing.cluster(&running.cluster, walk::text(&running.linked.resource.body, "edition"))
    }

    /// `None` for what is no job, pipeline, warehouse or all-purpose cluster.
    pub fn resource(&self, resource: &'a Resource) -> Option<Estimate> {
        if resource.kind == ResourceKind::Job {
            return Some(self.job(resource));
        }
        let shared = self.shared.get(&key(resource))?;
        Some(Estimate::of_shared(shared.hourly.clone(), shared.never_stops))
    }

    fn as_shared(&self, resource: &'a Resource) -> Option<Shared> {
        let (hourly, idle_minutes) = match resource.kind {
            ResourceKind::Cluster => {
                let running = self.clusters_of(resource).first()?;
                (self.cluster(running), running.idle_minutes())
            }
            ResourceKind::Warehouse => (self.pricing.warehouse(&resource.body), auto_stop_minutes(&resource.body)),
            ResourceKind::Pipeline => {
                let never_stops = walk::is_true(&resource.body, "continuous");
                return Some(Shared { hourly: self.pipeline(resource), idle_minutes: Some(0.0), never_stops });
            }
            _ => return None,
        };
        let never_stops = idle_minutes.is_some_and(|minutes| {
            minutes == 0.0 || self.target.jobs_using(resource).any(|job| runs_at_least_every(&job.body, minutes))
        });
        Some(Shared { hourly, idle_minutes, never_stops })
    }

    /// The cluster that runs the updates: `default`, with the settings of `updates` laid over it.
    pub fn update_cluster(&self, pipeline: &'a Resource) -> Option<Cluster> {
        let labelled = |label: &str| self.clusters_of(pipeline).iter().find(|running| running.label() == label);
        let (default, updates) = (labelled("default"), labelled("updates"));
        let mut cluster = default.or(updates).or(self.clusters_of(pipeline).first())?.cluster.clone();
        cluster.settings.extend(updates.into_iter().flat_map(|updates| updates.cluster.settings.clone()));
        Some(cluster)
    }

    fn pipeline(&self, resource: &'a Resource) -> Hourly {
        match (pipeline::is_serverless(&resource.body), self.update_cluster(resource)) {
            (Ok(false), Some(cluster)) => self.pricing.cluster(&cluster, walk::text(&resource.body, "edition")),
            _ => Hourly::unknown(Gap::Serverless),
        }
    }

    /// As if all its compute ran for the whole of each run.
    fn job(&self, job: &'a Resource) -> Estimate {
        let mut hourly = self.job_clusters(job);
        let mut shared = Vec::new();
        for part in compute_of(job, self.target) {
            match part {
                JobCompute::Shared(resource) => shared.push(resource),
                JobCompute::JobCluster => {}
                JobCompute::Serverless => hourly += &Hourly::unknown(Gap::Serverless),
                JobCompute::Elsewhere(_) => hourly += &Hourly::unknown(Gap::other("compute that is not in the files")),
            }
        }
        if job.tasks().any(|task| task.body.get("run_job_task").is_some()) {
            hourly += &Hourly::unknown(Gap::other("runs of another job"));
        }
        if shared.is_empty() && hourly == Hourly::default() {
            hourly = Hourly::unknown(Gap::other("no task names its compute"));
        }
        let mut estimate = Estimate::for_hours(hourly, &self.hours(job, 0.0));
        let mut seen = FxHashSet::default();
        for resource in shared.into_iter().filter(|resource| seen.insert(key(resource))) {
            let Some(compute) = self.shared.get(&key(resource)) else { continue };
            let hours = match compute.idle_minutes {
                _ if compute.never_stops => Amount::unknown(Gap::other("a share of compute that never stops")),
                Some(minutes) => {
                    // Runs that overlap share it.
                    let hours = self.hours(job, minutes);
                    Amount { known: hours.known.min(HOURS_PER_MONTH), ..hours }
                }
                None => Amount::unknown(Gap::other("idle minutes that are not known")),
            };
            estimate.add_shared(&Estimate::for_hours(compute.hourly.clone(), &hours));
        }
        estimate
    }

    fn job_clusters(&self, job: &'a Resource) -> Hourly {
        // How many of each cluster run at once. A job cluster that no task names never starts.
        let declared = walk::items(&job.body, "job_clusters").iter();
        let mut copies: FxHashMap<&str, f64> =
            declared.map(|cluster| (walk::text(cluster, "job_cluster_key"), 0.0)).collect();
        let mut are_keys_known = walk::given(&job.body, "tasks").is_none_or(|tasks| tasks.as_unknown().is_none());
        let mut hourly = Hourly::default();
        for task in job.tasks() {
            match task.compute() {
                TaskCompute::JobCluster(key) if let Some(key) = key.as_str() => {
                    copies.insert(key, 1.0);
                }
                TaskCompute::JobCluster(_) | TaskCompute::Unknown => are_keys_known = false,
                TaskCompute::NewCluster(_) => {
                    let count = copies.entry(task.key().unwrap_or_default()).or_default();
                    *count = count.max(1.0);
                }
                _ => {}
            }
            if let Some(inner) = walk::given(task.body, "for_each_task.task")
                && inner.get("new_cluster").is_some()
                && let Some(concurrency) = walk::given(task.body, "for_each_task.concurrency")
            {
                match concurrency.as_f64() {
                    Some(count) => *copies.entry(walk::text(inner, "task_key")).or_default() = count,
                    None => hourly += &Hourly::unknown(Gap::other("a concurrency that is not known")),
                }
            }
        }
        for running in self.clusters_of(job) {
            let count = copies.get(running.label()).copied().unwrap_or(1.0);
            if count > 0.0 || !are_keys_known {
                hourly += &self.cluster(running).times(&Amount::exactly(count.max(1.0)));
            }
        }
        hourly
    }

    /// The most hours in a month, if the compute goes on for `idle_minutes` after each run.
    fn hours(&self, job: &Resource, idle_minutes: f64) -> Amount {
        let runs = match Runs::of(&job.body, self.today) {
            Runs::Continuous => return Amount::exactly(HOURS_PER_MONTH),
            Runs::PerMonth(0.0) => return Amount::exactly(0.0),
            Runs::PerMonth(runs) => runs,
            Runs::Unknown(why) => return Amount::unknown(Gap::other(why)),
        };
        let Some(seconds) = timeout_seconds(&job.body) else { return Amount::unknown(Gap::other("no time-out")) };
        let hours = runs * (seconds / 3600.0 + idle_minutes / 60.0);
        let at_once = walk::given(&job.body, "max_concurrent_runs").map_or(Some(1.0), Node::as_f64);
        Amount::exactly(at_once.map_or(hours, |at_once| hours.min(at_once.max(1.0) * HOURS_PER_MONTH)))
    }
}

/// The API and its clients take 120 where none is given.
pub fn auto_stop_minutes(warehouse: &Node) -> Option<f64> {
    walk::given(warehouse, "auto_stop_mins").map_or(Some(120.0), Node::as_f64)
}
