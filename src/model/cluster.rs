//! The classic clusters that a resource asks for.
//!
//! A part of a job or pipeline that is unknown may hold a cluster, so it counts as an unknown cluster.

use super::task::Task;
use crate::policy::{Cluster, Kind, Policy, attribute as attr};
use crate::source::{Node, Span, Spanned, Unknown, walk};

#[derive(Clone)]
pub struct ClusterRequest {
    /// The resource's key; for a job or pipeline, followed by the key of the job cluster or task, or by the label.
    pub subject: String,
    /// Where the cluster is introduced.
    pub span: Span,
    /// Where its fields are written: at `span`, or at the variable that spells them out.
    pub body: Span,
    pub kind: Kind,
    /// As the client sends it. A value that the client adds is placed at `body`.
    pub spec: Node,
    pub policy: Option<Spanned<PolicyLink>>,
    /// Tags of the job or pipeline, which the service passes on to its clusters.
    pub inherited_tags: Option<Node>,
    /// Whether its pipeline turns Photon on.
    pub photon: bool,
}

/// How a cluster names its policy. `variable` is the variable that the id came through.
#[derive(Clone, PartialEq)]
pub enum PolicyLink {
    /// The key of a policy in the same deployment.
    Resource(String),
    /// A name that the workspace turns into an id.
    Lookup {
        name: String,
        variable: Option<String>,
    },
    Id {
        id: String,
        variable: Option<String>,
    },
    /// Not known offline.
    Unknown {
        reason: String,
        variable: Option<String>,
    },
}

impl ClusterRequest {
    fn new(subject: String, span: &Span, kind: Kind, spec: &Node) -> Self {
        let mut spec = spec.clone();
        if let Some(fields) = spec.as_map_mut() {
            // These belong to the resource around the cluster, and no policy sees them.
            fields.retain(|key, value| !value.is_null() && !matches!(key, "label" | "permissions" | "lifecycle"));
        }
        let (span, body) = (span.clone(), span.clone());
        Self { subject, span, body, kind, spec, policy: None, inherited_tags: None, photon: false }
    }

    fn within(owner: &Node, subject: String, span: &Span, kind: Kind, spec: &Node) -> Self {
        Self {
            inherited_tags: owner.get("tags").cloned(),
            photon: walk::is_true(owner, "photon"),
            ..Self::new(subject, span, kind, spec)
        }
    }

    /// A cluster with an id is an export of one that exists. Its policy has supplied all that it will.
    pub fn exists(&self) -> bool {
        self.spec.get("cluster_id").is_some()
    }

    /// The cluster as the request states it.
    pub fn stated(&self) -> Cluster {
        let mut cluster = Cluster::request(self.kind, &self.spec);
        cluster.pipeline_photon = self.photon;
        cluster
    }

    /// What the `stated` cluster becomes once its policy and the service have filled it in.
    pub fn running(&self, stated: &Cluster, policy: Option<&Policy>) -> Cluster {
        match policy {
            None => stated.under(&Policy::open(&self.span)),
            Some(policy) if self.exists() => stated.under(&blank_rules(policy)),
            Some(policy) => stated.under(policy),
        }
    }
}

/// The rules that fix `""`, 0 or false. An export leaves such values out, so they have to be filled in again.
fn blank_rules(policy: &Policy) -> Policy {
    let is_blank = |value: &Node| value.scalar_text().is_some_and(|text| matches!(&*text, "" | "0" | "false"));
    let mut blanks = policy.clone();
    blanks.unseen = None;
    blanks.elements.retain(|path, element| {
        !attr::MAPS.iter().any(|map| path.starts_with(map)) && element.supplied(false).is_some_and(is_blank)
    });
    blanks
}

pub(super) fn all_purpose(key: &Spanned<String>, body: &Node) -> ClusterRequest {
    ClusterRequest::new(key.value.clone(), &key.span, Kind::AllPurpose, body)
}

fn unknown_parts<'a>(owner: &'a Node, fields: &[&str]) -> impl Iterator<Item = &'a Node> {
    fields.iter().filter_map(|key| owner.get(key)).chain([owner]).filter(|part| part.as_unknown().is_some())
}

/// Each `new_cluster` of a job.
pub(super) fn of_job(name: &str, job: &Node) -> Vec<ClusterRequest> {
    let parents = || walk::items(job, "job_clusters").iter().chain(Task::of_job(job).map(|task| task.body));
    let known = parents().chain([job]).filter_map(|parent| {
        let cluster = parent.as_map()?.get_entry("new_cluster").filter(|cluster| !cluster.node.is_null())?;
        let key = ["task_key", "job_cluster_key"].iter().find_map(|key| walk::given(parent, key)?.scalar_text());
        let subject = key.map_or_else(|| name.to_owned(), |key| format!("{name}/{key}"));
        Some(ClusterRequest::within(job, subject, &cluster.key_span, Kind::Job, &cluster.node))
    });
    let unknown = unknown_parts(job, &["job_clusters", "tasks"])
        .chain(parents().filter(|parent| parent.as_unknown().is_some()))
        .map(|part| ClusterRequest::within(job, name.into(), &part.span, Kind::Job, part));
    known.chain(unknown).collect()
}

/// The error is an unknown value that decides it.
pub fn is_serverless_pipeline(pipeline: &Node) -> Result<bool, &Unknown> {
    if let Some(flag) = walk::given(pipeline, "serverless") {
        return flag.as_unknown().map_or(Ok(flag.as_bool() == Some(true)), Err);
    }
    // Databricks documents serverless compute as a requirement of managed ingestion, apart from its gateway.
    let may_be_ingestion =
        walk::given(pipeline, "ingestion_definition").is_some() && walk::items(pipeline, "clusters").is_empty();
    let deciding: &[&str] = if may_be_ingestion { &["clusters", "ingestion_definition"] } else { &[] };
    unknown_parts(pipeline, deciding).find_map(Node::as_unknown).map_or(Ok(may_be_ingestion), Err)
}

/// Each cluster of a pipeline; none if it is serverless. One that lists none gets a default cluster from the service.
pub(super) fn of_pipeline(name: &Spanned<String>, pipeline: &Node) -> Vec<ClusterRequest> {
    let is_serverless = is_serverless_pipeline(pipeline);
    if matches!(is_serverless, Ok(true)) {
        return Vec::new();
    }
    let request = |label: &str, spec: &Node| {
        ClusterRequest::within(pipeline, format!("{name}/{label}"), &spec.span, Kind::Pipeline, spec)
    };
    let label = |cluster| walk::given(cluster, "label").and_then(Node::as_str).unwrap_or("default");
    let listed = walk::items(pipeline, "clusters");
    let mut clusters: Vec<_> =
        listed.iter().filter(|cluster| !cluster.is_null()).map(|cluster| request(label(cluster), cluster)).collect();
    if listed.iter().all(|cluster| label(cluster) == "maintenance") {
        let deciding: &[&str] =
            if is_serverless.is_ok() { &["clusters"] } else { &["clusters", "serverless", "ingestion_definition"] };
        let default = walk::empty_map(&name.span);
        clusters.push(request("default", unknown_parts(pipeline, deciding).next().unwrap_or(&default)));
    }
    clusters
}

/// Before they send a cluster, the CLI and the Terraform provider remove what its pool decides. From a cluster with no
/// pool they remove the driver's pool.
pub fn drop_pool_settings(cluster: &mut Node) {
    let has_pool = walk::given(cluster, "instance_pool_id").is_some();
    let Some(fields) = cluster.as_map_mut() else { return };
    fields.retain(|key, value| match key {
        "driver_instance_pool_id" => has_pool,
        "node_type_id" | "driver_node_type_id" | "enable_elastic_disk" => !has_pool,
        "aws_attributes" | "azure_attributes" | "gcp_attributes" if has_pool => {
            if let Some(attributes) = value.as_map_mut() {
                attributes.retain(|key, _| matches!(key, "instance_profile_arn" | "google_service_account"));
            }
            true
        }
        _ => true,
    });
}
