//! Asset Bundles, resolved as the Databricks CLI resolves them.

mod deployment;
pub mod workloads;

pub use deployment::{ClusterRequest, Deployment, PolicyLink, PolicyResource, SecurableResource, WarehouseRequest};
