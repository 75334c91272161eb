//! What a reader yields: the resources of one bundle target, one case of a Terraform root module, or one export.

use std::path::PathBuf;
use std::sync::Arc;

use super::{ClusterRequest, Principal, Resource, ResourceKind};
use crate::sku::Cloud;
use crate::source::{Node, Spanned};

/// What a deployment was read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    Bundle,
    Terraform,
    /// A Terraform plan or state.
    Plan,
    Export,
    /// A file with the body of an API request.
    Request,
}

pub struct Deployment {
    pub format: Format,
    /// The directory of the bundle, root module or export; for a plan or a request, its file.
    pub path: PathBuf,
    /// The bundle target, or the `.tfvars` file that makes this case.
    pub target: Option<String>,
    /// The workspace's address, which tells the cloud.
    pub host: Option<Spanned<String>>,
    /// The cloud that Terraform's providers tell.
    pub provider_cloud: Option<Cloud>,
    /// The spec's environment that a case of a root module is for, if its name or directory tells.
    pub environment: Option<String>,
    pub principals: Vec<Principal>,
    /// The Databricks data sources that Terraform's resources use, with their arguments.
    pub lookups: Vec<Resource>,
    /// A bundle's `bundle`, `presets`, `run_as`, `permissions` and the lookups of its `variables`, as this target leaves them.
    pub settings: Option<Node>,
    /// The folder of the workspace to which a bundle's files go, if that is known. It may hold references.
    pub file_path: Option<String>,
    /// The targets of a bundle share each resource that they do not override.
    pub resources: Vec<Arc<Resource>>,
}

impl Deployment {
    pub fn new(format: Format, path: impl Into<PathBuf>, resources: Vec<Resource>) -> Self {
        let resources = resources.into_iter().map(Arc::new).collect();
        Self {
            format,
            path: path.into(),
            target: None,
            host: None,
            provider_cloud: None,
            environment: None,
            principals: Vec::new(),
            lookups: Vec::new(),
            settings: None,
            file_path: None,
            resources,
        }
    }

    /// The cloud that the workspace's address tells, or else Terraform's providers.
    pub fn cloud(&self) -> Option<Cloud> {
        self.host.as_ref().and_then(|host| Cloud::of_host(host)).or(self.provider_cloud)
    }

    /// Whether it is a case of a root module, a plan or a state.
    pub fn is_terraform(&self) -> bool {
        matches!(self.format, Format::Terraform | Format::Plan)
    }

    /// Whether `-t` names it. A Terraform case such as `envs/prod.tfvars` also goes by `prod`.
    pub fn has_target(&self, name: &str) -> bool {
        let is_in_path = |target: &str| target.split('/').any(|part| part.split('.').next() == Some(name));
        self.target.as_deref().is_some_and(|target| target == name || self.is_terraform() && is_in_path(target))
    }

    /// The name to look for among the spec's environments. A Terraform case is named after a file instead.
    pub fn environment(&self) -> Option<&str> {
        if self.is_terraform() { self.environment.as_deref() } else { self.target.as_deref() }
    }

    pub fn of_kind(&self, kind: ResourceKind) -> impl Iterator<Item = &Resource> {
        self.resources.iter().map(Arc::as_ref).filter(move |resource| resource.kind == kind)
    }

    pub fn pools(&self) -> impl Iterator<Item = &Resource> {
        ResourceKind::pools().into_iter().flat_map(|kind| self.of_kind(kind))
    }

    /// All-purpose clusters, and the clusters of jobs and pipelines.
    pub fn clusters(&self) -> impl Iterator<Item = &ClusterRequest> {
        self.resources.iter().flat_map(|resource| &resource.clusters)
    }
}
