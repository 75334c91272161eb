//! One thing that is deployed: a policy, cluster, job, pipeline, warehouse, securable or anything else.

use std::fmt;

use super::cluster::{self, ClusterRequest};
use super::permission::Permission;
use super::task::Task;
use crate::source::{Node, Spanned, Text, walk};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ResourceKind {
    Policy,
    /// An all-purpose cluster. The clusters of a job or pipeline are part of that resource.
    Cluster,
    Job,
    Pipeline,
    Warehouse,
    Catalog,
    Schema,
    Volume,
    ExternalLocation,
    Metastore,
    /// A storage or service credential.
    Credential,
    Connection,
    /// A table or view.
    Table,
    RegisteredModel,
    /// Terraform's `grants` on the securable of a `securable_type` and `full_name`. They replace all that it had, or with
    /// a `principal` all that this one had.
    Grants,
    /// A kind with no view of its own, as its file calls it: `dashboards`, or `databricks_secret_scope`.
    Other(Text),
}

impl ResourceKind {
    pub fn is_compute(&self) -> bool {
        matches!(self, Self::Policy | Self::Cluster | Self::Job | Self::Pipeline | Self::Warehouse)
    }

    /// Instance pools, as bundles and Terraform call them.
    pub fn pools() -> [Self; 2] {
        ["instance_pools", "databricks_instance_pool"].map(|name| Self::Other(name.into()))
    }

    pub fn is_pool(&self) -> bool {
        Self::pools().contains(self)
    }

    /// Whether it is an object of Unity Catalog.
    pub fn is_securable(&self) -> bool {
        *self == Self::Metastore || !self.name_fields().is_empty()
    }

    /// Whether it is a securable, or grants on one.
    pub fn is_about_access(&self) -> bool {
        *self == Self::Grants || self.is_securable()
    }

    /// The fields that make up a securable's full name.
    pub fn name_fields(&self) -> &'static [&'static str] {
        match self {
            Self::Catalog | Self::ExternalLocation | Self::Credential | Self::Connection => &["name"],
            Self::Schema => &["catalog_name", "name"],
            Self::Volume | Self::Table | Self::RegisteredModel => &["catalog_name", "schema_name", "name"],
            _ => &[],
        }
    }
}

impl fmt::Display for ResourceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Policy => "policy",
            Self::Cluster => "cluster",
            Self::Job => "job",
            Self::Pipeline => "pipeline",
            Self::Warehouse => "warehouse",
            Self::Catalog => "catalog",
            Self::Schema => "schema",
            Self::Volume => "volume",
            Self::ExternalLocation => "external location",
            Self::Metastore => "metastore",
            Self::Credential => "credential",
            Self::Connection => "connection",
            Self::Table => "table",
            Self::RegisteredModel => "registered model",
            Self::Grants => "grants",
            Self::Other(name) => name,
        })
    }
}

#[derive(Clone)]
pub struct Resource {
    pub kind: ResourceKind,
    /// What findings and exceptions call it: the bundle's key, the Terraform address, or the name in an export.
    pub key: Spanned<String>,
    /// As its client sends it, with `permissions` and `grants` as a bundle writes them.
    pub body: Node,
    /// How other resources refer to it. See [`super::id_text`].
    pub ids: Vec<String>,
    /// The classic clusters that it asks for.
    pub clusters: Vec<ClusterRequest>,
    /// It comes from the spec, through a generated file that nobody edited.
    pub is_generated: bool,
    /// The Terraform provider that it goes through. One root module can have several, for several workspaces.
    pub provider: Option<String>,
    /// False if an unknown `count` or `for_each` may leave it out.
    pub is_certain: bool,
    /// It is a `databricks_permissions` whose list was put on a resource of the same deployment.
    pub is_attached: bool,
}

impl Resource {
    /// Whether it is Terraform's way to give permissions on something else.
    pub fn only_gives_access(&self) -> bool {
        matches!(&self.kind, ResourceKind::Other(name) if name == "databricks_permissions" || name == "databricks_secret_acl")
    }

    /// Whether some rule judges it, even where it stands alone.
    pub fn is_judged(&self) -> bool {
        let is_kind_judged = self.kind.is_compute() || self.kind.is_about_access() || self.kind.is_pool();
        is_kind_judged || self.only_gives_access() || self.configures_warehouses() || self.body.get("run_as").is_some()
    }

    /// Whether it holds the settings that all of a workspace's warehouses share.
    pub fn configures_warehouses(&self) -> bool {
        matches!(&self.kind, ResourceKind::Other(name) if name == "databricks_sql_global_config")
    }

    /// Its clusters name no policy yet: that takes the reader, which knows what an id stands for.
    pub fn new(kind: ResourceKind, key: Spanned<String>, body: Node, ids: Vec<String>) -> Self {
        let clusters = match kind {
            ResourceKind::Cluster => vec![cluster::all_purpose(&key, &body)],
            ResourceKind::Job => cluster::of_job(&key, &body),
            ResourceKind::Pipeline => cluster::of_pipeline(&key, &body),
            _ => Vec::new(),
        };
        Self {
            kind,
            key,
            body,
            ids,
            clusters,
            is_generated: false,
            provider: None,
            is_certain: true,
            is_attached: false,
        }
    }

    /// Its name in the workspace, if it has one that is known offline.
    pub fn name(&self) -> Option<&str> {
        let field = if self.kind == ResourceKind::Cluster { "cluster_name" } else { "name" };
        walk::given(&self.body, field)?.as_str()
    }

    /// The tasks of a job, each followed by the one in its `for_each_task`.
    pub fn tasks(&self) -> impl Iterator<Item = Task<'_>> {
        Task::of_job(&self.body)
    }

    pub fn permissions(&self) -> impl Iterator<Item = Permission<'_>> {
        Permission::of(&self.body)
    }
}
