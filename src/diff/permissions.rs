//! Who may use or manage a policy or a resource.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::change::{Change, Detail, Permission};
use super::fail_on::Risks;
use super::fields::text;
use super::pair::Pair;
use crate::model::{self, ResourceKind};
use crate::source::Node;
use crate::unity::Principals;

pub type Permissions = BTreeSet<Permission>;

/// The group that every user and service principal of a workspace is in.
pub const WORKSPACE_USERS: &str = "users";

/// In each of these, a level includes those before it. They follow "Access control lists" in Databricks' manual.
const LADDERS: [&[&str]; 9] = [
    // Jobs
    &["CAN_VIEW", "CAN_MANAGE_RUN", "CAN_MANAGE", "IS_OWNER"],
    // Pipelines and queries
    &["CAN_VIEW", "CAN_RUN", "CAN_EDIT", "CAN_MANAGE", "IS_OWNER"],
    // Notebooks, dashboards and experiments
    &["CAN_READ", "CAN_RUN", "CAN_EDIT", "CAN_MANAGE"],
    // Clusters and pools
    &["CAN_ATTACH_TO", "CAN_RESTART", "CAN_MANAGE"],
    // Warehouses have two, since CAN_VIEW shows other people's queries and CAN_USE does not.
    &["CAN_USE", "CAN_MONITOR", "CAN_MANAGE", "IS_OWNER"],
    &["CAN_VIEW", "CAN_MONITOR", "CAN_MANAGE", "IS_OWNER"],
    // Serving endpoints
    &["CAN_VIEW", "CAN_QUERY", "CAN_MANAGE"],
    // Models of the workspace's registry
    &["CAN_READ", "CAN_EDIT", "CAN_MANAGE_STAGING_VERSIONS", "CAN_MANAGE_PRODUCTION_VERSIONS", "CAN_MANAGE"],
    // Secret scopes
    &["READ", "WRITE", "MANAGE"],
];

pub fn of(body: &Node) -> Permissions {
    let known = model::Permission::of(body).map(|permission| Permission {
        kind: permission.kind.to_string(),
        name: text(permission.principal),
        level: permission.level.map(text).unwrap_or_default(),
    });
    let list = body.get("permissions");
    let parts = list.into_iter().chain(list.into_iter().flat_map(Node::items));
    let unknown = parts.filter_map(Node::as_unknown).map(|unknown| Permission {
        kind: "unknown".into(),
        name: unknown.text.clone(),
        level: "some level".into(),
    });
    known.chain(unknown).collect()
}

pub fn includes(held: &str, wanted: &str) -> bool {
    held == wanted
        || LADDERS.iter().any(|ladder| ladder.iter().skip_while(|level| **level != wanted).any(|level| *level == held))
}

/// What it means for somebody to gain this level on a resource of this kind.
pub fn risks(kind: &ResourceKind, level: &str) -> Risks {
    match (kind, level) {
        (ResourceKind::Policy, _) | (ResourceKind::Warehouse, "CAN_USE") => Risks::WIDER,
        (ResourceKind::Warehouse, "CAN_VIEW") => Risks::ACCESS,
        (ResourceKind::Warehouse, _) => Risks::WIDER | Risks::ACCESS,
        _ => Risks::ACCESS,
    }
}

/// `former` tells who was in which group before. A level that somebody had through a group is no gain.
pub fn compare(kind: &ResourceKind, permissions: Pair<&Permissions>, former: &Principals) -> Vec<Change> {
    let none = Permissions::new();
    let (old, new) = (permissions.old.unwrap_or(&none), permissions.new.unwrap_or(&none));
    let mut held = FxHashMap::<String, Vec<&str>>::default();
    for permission in old {
        held.entry(former.resolve(&permission.name)).or_default().push(&permission.level);
    }
    let had = |permission: &Permission| {
        let name = former.resolve(&permission.name);
        let identities = former.identities(&name).into_iter().chain([WORKSPACE_USERS]);
        identities.filter_map(|name| held.get(name)).flatten().any(|level| includes(level, &permission.level))
    };
    let change = |permission: &Permission, is_gained| Detail::Permission { permission: permission.clone(), is_gained };
    let gained = new.difference(old).map(|gain| change(gain, true).with(risks(kind, &gain.level).when(!had(gain))));
    gained.chain(old.difference(new).map(|loss| change(loss, false).harmless())).collect()
}
