//! Which changes to a resource's fields let more compute through, or let somebody do more.

use serde_json::Value as Json;

use super::definitions::is_identity;
use super::fail_on::Risks;
use super::fields::{self, FieldChange, Fields};
use super::permissions;
use crate::model::ResourceKind;

/// What a bundle sets for all its resources is compared as a resource of this kind.
pub const BUNDLE: &str = "bundle";
pub const TERRAFORM_PERMISSIONS: &str = "databricks_permissions";

/// The entitlements that let a group, user or service principal start compute.
pub const ENTITLEMENTS: [&str; 4] =
    ["allow_cluster_create", "allow_instance_pool_create", "databricks_sql_access", "workspace_access"];

pub fn is_bundle(kind: &ResourceKind) -> bool {
    matches!(kind, ResourceKind::Other(name) if name == BUNDLE)
}

/// Some kinds of resource exist to let somebody do something, so whatever they gain may let somebody do more.
pub fn of_kind(kind: &ResourceKind, fields: Option<&Fields>) -> Risks {
    const GIVE_ACCESS: [&str; 10] = [
        "permission",
        "grant",
        "member",
        "_role",
        "_acl",
        "rule_set",
        "binding",
        "instance_profile",
        "_share",
        "_recipient",
    ];
    let name = match kind {
        ResourceKind::Other(name) => name,
        ResourceKind::Grants => return Risks::ACCESS,
        _ => return Risks::NONE,
    };
    let has = |field: &str| fields.is_some_and(|fields| fields.get(field).is_some());
    if name.contains("entitlements") || has("cluster_policy_id") && name == TERRAFORM_PERMISSIONS {
        Risks::WIDER
    } else if name.contains("member")
        || name.contains("permission_assignment")
        || has("sql_endpoint_id") && name == TERRAFORM_PERMISSIONS
    {
        Risks::WIDER | Risks::ACCESS
    } else {
        Risks::ACCESS.when(GIVE_ACCESS.iter().any(|word| name.contains(word)))
    }
}

/// Other kinds exist to keep somebody out, so that may end when one goes or changes.
pub fn of_removal(kind: &ResourceKind) -> Risks {
    Risks::ACCESS.when(matches!(kind, ResourceKind::Other(name) if name == "databricks_policy_info"))
}

/// For a field of a resource that exists to let somebody do something.
pub fn gives_more(change: &FieldChange) -> bool {
    match fields::first_step(change.path) {
        "comment" | "description" => false,
        // Left out, a binding is for reading and writing.
        "binding_type" => change.value.new.is_none_or(|new| new != "BINDING_TYPE_READ_ONLY"),
        "access_control" if let Some((old, new)) = change.value.and_then(Json::as_str).zip() => {
            !permissions::includes(old, new)
        }
        // These limit what a share or a recipient reaches.
        _ if change.path.contains("partition") || change.path.starts_with("ip_access_list") => true,
        _ => change.gains(),
    }
}

pub fn of_field(kind: &ResourceKind, change: &FieldChange) -> Risks {
    let is_warehouse = *kind == ResourceKind::Warehouse;
    let is_pool = kind.is_pool();
    match fields::first_step(change.path) {
        "cluster_size" if is_warehouse => Risks::WIDER.when(change.rises_by(size_rank)),
        "min_num_clusters" | "max_num_clusters" if is_warehouse => Risks::WIDER.when(change.rises(1.0)),
        "auto_stop_mins" if is_warehouse => Risks::WIDER.when(change.idles_longer(120.0)),
        "node_type_id" if is_pool => Risks::WIDER,
        "max_capacity" if is_pool => Risks::WIDER.when(change.rises(f64::INFINITY)),
        "idle_instance_autotermination_minutes" if is_pool => {
            Risks::WIDER.when(change.value.zip().is_some() && change.rises(0.0))
        }
        "min_idle_instances" if is_pool => Risks::WIDER.when(change.rises(0.0)),
        "run_as" | "owner" | "isolation_mode" => Risks::ACCESS,
        // A dashboard's viewers then read as its publisher, and an app's service principal gets what it lists.
        "embed_credentials" => Risks::ACCESS.when(change.gains()),
        "resources" => Risks::ACCESS.when(change.gains() && !change.path.ends_with(".description")),
        "grants" => Risks::ACCESS.when(change.gains()),
        "active" => Risks::ACCESS.when(change.value.old.is_some_and(|old| *old == false)),
        // The body, or a list that may hold clusters, is unknown as a whole.
        "tasks" | "job_clusters" | fields::WHOLE if change.value.new.is_some_and(Json::is_string) => {
            Risks::WIDER.when(change.path == fields::first_step(change.path))
        }
        field if ENTITLEMENTS.contains(&field) => Risks::WIDER.when(change.gains()),
        _ => Risks::ACCESS.when(is_identity(change.path) && change.gains()),
    }
}

fn size_rank(size: Option<&Json>) -> Option<f64> {
    let size: crate::spec::warehouse::Size = serde_json::from_value(size?.clone()).ok()?;
    Some(f64::from(size as u8))
}
