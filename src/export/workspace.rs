//! An export's compute as a deployment.

use std::path::Path;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::Listing::{self, Clusters, Jobs, Permissions, Pipelines, Policies, Pools, Warehouses};
use super::gaps::gap;
use super::running::{self, Definitions};
use super::{Export, text};
use crate::finding::Finding;
use crate::model::{Deployment, Format, PrincipalKind, Resource, ResourceKind, ResourcesById};
use crate::source::{Node, Spanned, Value, walk};
use crate::unity::is_uuid;

/// What a bundle calls instance pools.
pub const POOLS: &str = "instance_pools";

/// The listing that holds the resources of a kind, if an export has one.
pub fn listing_of(kind: &ResourceKind) -> Option<Listing> {
    Some(match kind {
        ResourceKind::Cluster => Clusters,
        ResourceKind::Job => Jobs,
        ResourceKind::Pipeline => Pipelines,
        ResourceKind::Warehouse => Warehouses,
        _ if kind.is_pool() => Pools,
        _ => return None,
    })
}

/// An object of a listing.
struct Listed<'a> {
    id: String,
    /// Its name. Names may repeat and an exception must excuse only one object, so a repeated name has the id added.
    key: String,
    object: &'a Node,
}

impl Listed<'_> {
    fn into_resource(self, kind: ResourceKind, body: Node) -> Resource {
        Resource::new(kind, Spanned::new(self.key, &self.object.span), body, vec![self.id])
    }
}

impl Export {
    /// A policy's key is its id. A cluster is as it runs, not as it was asked for.
    pub fn deployment(&self, directory: &Path, findings: &mut Vec<Finding>) -> Deployment {
        let mut resources = ResourcesById::default();
        for (id, object) in self.by_id(Policies) {
            resources.add(Listed { key: id.clone(), id, object }.into_resource(ResourceKind::Policy, object.clone()));
        }
        for warehouse in self.listed(Warehouses, &["name"]) {
            let body = with_zeroes(warehouse.object, &["auto_stop_mins"]);
            resources.add(warehouse.into_resource(ResourceKind::Warehouse, body));
        }
        for pool in self.listed(Pools, &["instance_pool_name"]) {
            let body = pool.object.clone();
            resources.add(pool.into_resource(ResourceKind::Other(POOLS.into()), body));
        }
        let mut definitions = Definitions::default();
        for job in self.listed(Jobs, &["settings", "name"]) {
            if self.lacks_tasks(&job) {
                let Listed { id, key, object } = &job;
                let help = format!("save `databricks jobs get {id} -o json` as `jobs/{id}.json`");
                let message = format!("the export lacks tasks of job `{key}`");
                findings.push(gap(&object.span, message, Some(Jobs)).subject(key).help(help));
            }
            let settings = with_run_as(job.object.get("settings").unwrap_or(job.object), job.object);
            let job = job.into_resource(ResourceKind::Job, settings);
            definitions.add(&job);
            resources.add(job);
        }
        for pipeline in self.listed(Pipelines, &["name"]) {
            let Listed { id, key, object } = &pipeline;
            let Some(spec) = object.get("spec") else {
                let help = format!("save `databricks pipelines get {id} -o json` as `pipelines/{id}.json`");
                let message = format!("the export lacks the settings of pipeline `{key}`");
                findings.push(gap(&object.span, message, Some(Pipelines)).subject(key).help(help));
                continue;
            };
            let spec = with_run_as(spec, object);
            let pipeline = pipeline.into_resource(ResourceKind::Pipeline, spec);
            definitions.add(&pipeline);
            resources.add(pipeline);
        }
        for cluster in self.listed(Clusters, &["cluster_name"]) {
            if !definitions.account_for(cluster.object) {
                let (kind, body) = (running::kind_of_run(cluster.object), as_it_runs(cluster.object));
                let mut cluster = cluster.into_resource(ResourceKind::Cluster, body);
                if let Some(kind) = kind {
                    running::mark_as_run(&mut cluster, kind);
                }
                resources.add(cluster);
            }
        }
        self.add_permissions(&mut resources);
        Deployment::new(Format::Export, directory, resources.finish())
    }

    /// An `object_id` is a path such as `/jobs/7` or `/sql/warehouses/a1`.
    fn add_permissions(&self, resources: &mut ResourcesById) {
        for (path, permissions) in self.by_id(Permissions).into_iter().chain(self.by_id(Listing::ResourcePermissions)) {
            let mut steps = path.rsplit('/');
            let id = steps.next().unwrap_or_default().to_owned();
            let kind = match steps.next() {
                Some("clusters") => ResourceKind::Cluster,
                Some("jobs") => ResourceKind::Job,
                Some("pipelines") => ResourceKind::Pipeline,
                Some("warehouses" | "endpoints") => ResourceKind::Warehouse,
                Some("instance-pools") => ResourceKind::Other(POOLS.into()),
                _ => ResourceKind::Policy,
            };
            let nobody = Node::new(Value::List(Vec::new()), permissions.span.clone());
            resources.set_permissions(kind, id, permissions.get("access_control_list").unwrap_or(&nobody));
        }
    }

    fn lacks_tasks(&self, Listed { id, object, .. }: &Listed) -> bool {
        let settings = object.get("settings").unwrap_or(object);
        let has_tasks = ["tasks", "new_cluster", "existing_cluster_id"].iter().any(|key| settings.get(key).is_some());
        if has_tasks && !walk::is_true(object, "has_more") {
            return false;
        }
        // A job that was fetched by itself is complete, even with no tasks.
        !self.seen.contains(&(Jobs, id.clone()))
    }

    /// The names of the jobs and pipelines whose settings are not all there. That has been reported.
    pub fn cut_short(&self) -> impl Iterator<Item = (Listing, &str)> {
        let is_partial = |job: &Listed| {
            self.lacks_tasks(job) || self.has_failure_at(Jobs, &job.id) || walk::is_true(job.object, "has_more")
        };
        let jobs = self.listed(Jobs, &["settings", "name"]).into_iter().filter(is_partial);
        let pipelines = self.by_id(Pipelines).into_values().filter(|pipeline| pipeline.get("spec").is_none());
        let jobs = jobs.map(|job| (Jobs, walk::text(job.object, "settings.name")));
        jobs.chain(pipelines.map(|pipeline| (Pipelines, walk::text(pipeline, "name"))))
    }

    /// Each object once. Where both `list` and `get` gave it, the fuller answer stands.
    pub fn by_id(&self, listing: Listing) -> IndexMap<String, &Node> {
        let mut objects = IndexMap::new();
        for object in self.of(listing) {
            let kept = objects.entry(text(object, listing.id()).unwrap_or_default()).or_insert(object);
            let fullness = |node: &Node| {
                (node.get("has_more").and_then(Node::as_bool) != Some(true), node.get("spec").is_some(), node.weight())
            };
            if !std::ptr::eq(*kept, object) && fullness(object) > fullness(kept) {
                *kept = object;
            }
        }
        objects
    }

    /// `path` leads to an object's name.
    fn listed(&self, listing: Listing, path: &[&str]) -> Vec<Listed<'_>> {
        let (objects, mut uses) = (self.by_id(listing), FxHashMap::<_, usize>::default());
        let name = |object: &Node| object.at(path).and_then(Node::scalar_text).filter(|name| !name.is_empty());
        objects.values().for_each(|object| *uses.entry(name(object)).or_default() += 1);
        let subject = |id: &str, object: &Node| match name(object) {
            Some(only) if uses[&name(object)] == 1 => only.into(),
            Some(shared) => format!("{shared} ({id})"),
            None => id.to_owned(),
        };
        objects.into_iter().map(|(id, object)| Listed { key: subject(&id, object), id, object }).collect()
    }
}

/// The CLI may leave out a number that is 0.
fn with_zeroes(object: &Node, keys: &[&str]) -> Node {
    let mut filled = object.clone();
    keys.iter().for_each(|key| walk::set_default(&mut filled, key, Value::Int(0)));
    filled
}

/// The service tells whom a job or pipeline runs as beside its settings, where a request has it among them.
fn with_run_as(settings: &Node, object: &Node) -> Node {
    let mut settings = settings.clone();
    if walk::given(&settings, "run_as").is_some() {
        return settings;
    }
    if let Some(run_as) = walk::given(object, "run_as") {
        walk::put(&mut settings, "run_as", run_as.clone());
    } else if let Some(name) = walk::given(object, "run_as_user_name") {
        let is_application = name.as_str().is_some_and(is_uuid);
        let kind = if is_application { PrincipalKind::ServicePrincipal } else { PrincipalKind::User };
        walk::put(&mut settings, &format!("run_as.{}", kind.field()), name.clone());
    }
    settings
}

/// Without what only describes the present run.
fn as_it_runs(cluster: &Node) -> Node {
    const STATUS: [&str; 7] =
        ["spec", "driver", "executors", "default_tags", "termination_reason", "cluster_log_status", "state_message"];
    let mut spec = with_zeroes(cluster, &["autotermination_minutes", "num_workers"]);
    spec.as_map_mut().into_iter().for_each(|fields| fields.retain(|key, _| !STATUS.contains(&key)));
    spec
}
