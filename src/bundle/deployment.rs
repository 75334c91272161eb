//! The compute that one bundle target, one Terraform case or one export deploys.
//! Policies, clusters and warehouses are held in the shape of the Databricks API, whatever they were read from.

use crate::policy::Kind;
use crate::sku::Cloud;
use crate::source::{Node, Span, Spanned};

#[derive(Default)]
pub struct Deployment {
    /// The bundle target, or the `.tfvars` file that makes this case.
    pub target: Option<String>,
    /// The workspace's address, which tells the cloud.
    pub host: Option<Spanned<String>>,
    pub policies: Vec<PolicyResource>,
    pub clusters: Vec<ClusterRequest>,
    pub warehouses: Vec<WarehouseRequest>,
    /// Catalogs, schemas, volumes and external locations.
    pub securables: Vec<SecurableResource>,
}

impl Deployment {
    /// The cloud that the workspace's address tells.
    pub fn cloud(&self) -> Option<Cloud> {
        Cloud::of_host(self.host.as_ref()?)
    }
}

pub struct PolicyResource {
    /// The resource key, or the Terraform address.
    pub key: Spanned<String>,
    /// `name`, `definition`, `policy_family_id` and so on, with `permissions` as a bundle writes them.
    pub object: Node,
}

pub struct ClusterRequest {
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

impl ClusterRequest {
    pub fn new(subject: String, span: &Span, kind: Kind, spec: Node) -> Self {
        let (span, body) = (span.clone(), span.clone());
        Self { subject, span, body, kind, spec, policy: None, inherited_tags: None, photon: false }
    }
}

/// How a cluster names its policy.
pub enum PolicyLink {
    /// The key of a policy in the same deployment.
    Resource(String),
    /// A name that the workspace turns into an id, and the variable that asks for it.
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

pub struct WarehouseRequest {
    /// The resource key, or the Terraform address.
    pub key: Spanned<String>,
    /// As the client sends it.
    pub spec: Node,
    /// Each job that uses the warehouse: its name, and the job with its `schedule`, `trigger` or `continuous`.
    pub jobs: Vec<(String, Node)>,
}

pub struct SecurableResource {
    /// `catalogs`, `schemas`, `volumes` or `external_locations`.
    pub kind: &'static str,
    pub key: Spanned<String>,
    /// With `grants` as a bundle writes them.
    pub object: Node,
}
