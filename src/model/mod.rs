//! What the files would deploy, in the same form whatever they were written in.
//!
//! A body has the field names of the Databricks API, so a rule is written once for bundles, Terraform and exports.

mod cluster;
mod deployment;
mod ids;
mod permission;
mod principal;
mod resource;
mod sharing;
mod task;

pub use cluster::{ClusterRequest, PolicyLink, drop_pool_settings, is_serverless_pipeline};
pub use deployment::{Deployment, Format};
pub use ids::{Bodies, ResourcesById, id_text};
pub use permission::{Permission, PrincipalKind};
pub use principal::Principal;
pub use resource::{Resource, ResourceKind};
pub use sharing::SharedResources;
pub use task::{Task, TaskCompute};
