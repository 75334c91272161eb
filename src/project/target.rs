//! A deployment with its links resolved: each cluster to its policy, and each job to the compute that it uses.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::policy::LoadedPolicy;
use crate::model::{ClusterRequest, Deployment, Resource, ResourceKind, TaskCompute, id_text};
use crate::source::Node;

pub struct Target {
    /// Its policies are in `policies`, and no longer among its resources.
    pub deployment: Deployment,
    pub policies: Vec<Arc<LoadedPolicy>>,
    /// In the order of [`Deployment::clusters`].
    cluster_policies: Vec<Option<Arc<LoadedPolicy>>>,
    /// The positions of the clusters, pools, warehouses and pipelines, by their ids.
    by_id: FxHashMap<(ResourceKind, String), usize>,
    /// The positions of the jobs that use each of those, by its kind and key.
    users: FxHashMap<(ResourceKind, String), Vec<usize>>,
}

#[derive(Clone, Copy)]
pub struct LinkedCluster<'a> {
    pub request: &'a ClusterRequest,
    /// The job or pipeline that it is part of, or the all-purpose cluster itself.
    pub resource: &'a Resource,
    /// `None` if it names none, or one that is not known offline.
    pub policy: Option<&'a Arc<LoadedPolicy>>,
}

impl Target {
    pub(super) fn new(
        deployment: Deployment,
        policies: Vec<Arc<LoadedPolicy>>,
        cluster_policies: Vec<Option<Arc<LoadedPolicy>>>,
    ) -> Self {
        let mut by_id = FxHashMap::default();
        for (position, resource) in deployment.resources.iter().enumerate() {
            if matches!(resource.kind, ResourceKind::Cluster | ResourceKind::Warehouse | ResourceKind::Pipeline)
                || resource.kind.is_pool()
            {
                by_id.extend(resource.ids.iter().map(|id| ((resource.kind.clone(), id.clone()), position)));
            }
        }
        let mut target = Self { deployment, policies, cluster_policies, by_id, users: FxHashMap::default() };
        target.users = target.find_users();
        target
    }

    fn find_users(&self) -> FxHashMap<(ResourceKind, String), Vec<usize>> {
        let mut users = FxHashMap::<_, Vec<usize>>::default();
        for (position, job) in self.resources().enumerate().filter(|(_, resource)| resource.kind == ResourceKind::Job) {
            for task in job.tasks() {
                let runs_on = match task.compute() {
                    TaskCompute::ExistingCluster(id) => self.find(ResourceKind::Cluster, id),
                    TaskCompute::Pipeline(id) => self.find(ResourceKind::Pipeline, id),
                    _ => None,
                };
                let warehouse = task.warehouse_id().and_then(|id| self.find(ResourceKind::Warehouse, id));
                for used in runs_on.into_iter().chain(warehouse) {
                    let jobs = users.entry((used.kind.clone(), used.key.value.clone())).or_default();
                    if jobs.last() != Some(&position) {
                        jobs.push(position);
                    }
                }
            }
        }
        users
    }

    /// The bundle target, the `.tfvars` file that makes this case, or the environment that an export is of.
    pub fn name(&self) -> Option<&str> {
        self.deployment.target.as_deref()
    }

    /// Everything but its policies.
    pub fn resources(&self) -> impl Iterator<Item = &Resource> {
        self.deployment.resources.iter().map(Arc::as_ref)
    }

    pub fn clusters(&self) -> impl Iterator<Item = LinkedCluster<'_>> {
        let requests =
            self.resources().flat_map(|resource| resource.clusters.iter().map(move |request| (resource, request)));
        requests.zip(&self.cluster_policies).map(|((resource, request), policy)| LinkedCluster {
            request,
            resource,
            policy: policy.as_ref(),
        })
    }

    /// The cluster, pool, warehouse or pipeline of this target that an id stands for.
    pub fn find(&self, kind: ResourceKind, id: &Node) -> Option<&Resource> {
        Some(&self.deployment.resources[*self.by_id.get(&(kind, id_text(id)?))?])
    }

    /// The jobs that have a task on an all-purpose cluster, warehouse or pipeline.
    pub fn jobs_using(&self, resource: &Resource) -> impl Iterator<Item = &Resource> {
        let positions = self.users.get(&(resource.kind.clone(), resource.key.value.clone()));
        positions.into_iter().flatten().map(|&position| &*self.deployment.resources[position])
    }
}
