//! One change, as data. `words.rs` turns it into a sentence.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::fail_on::Risks;
use super::pair::Pair;
use crate::baseline;
use crate::policy::{Allowed, Scalar};
use crate::sku::NodeType;
use crate::spec::upkeep::Level;
use crate::unity::Name;

#[derive(Clone)]
pub struct Change {
    pub detail: Detail,
    pub risks: Risks,
}

/// What stands for a mask or a row filter after a statement has dropped it.
pub const DROPPED: &str = "(dropped)";

/// Whether the last of a column's masks, or of a table's row filters, is in force.
pub fn is_guarding(functions: Option<&str>) -> bool {
    functions.is_some_and(|functions| !functions.ends_with(DROPPED))
}

/// No variant holds a value that looks like a secret.
#[derive(Clone)]
pub enum Detail {
    Added,
    Removed {
        /// A deploy deletes it from the workspace.
        is_deleted: bool,
    },
    /// A deploy deletes it and makes it again, because this field changed. `key` is the resource's key or address.
    Recreated {
        field: String,
        value: Pair<Json>,
    },
    /// Hand-written SQL drops it, and does not make it again.
    Dropped,
    /// The spec still generates this file, but no bundle includes it.
    NoLongerIncluded,
    /// It changed, and cannot be read. The reason is a clause.
    Unreadable {
        reason: String,
    },
    /// It was not found, but it may be in this file, which cannot be read.
    OutOfSight {
        file: String,
    },
    /// A field with no variant of its own.
    Field {
        path: String,
        value: Pair<Json>,
    },
    /// The code changed that fills in a placeholder of a grant or an owner.
    Placeholders,
    /// A value that may be a secret changed.
    Secret {
        path: String,
    },
    /// What a policy allows of one attribute. A side is `None` where the attribute is not limited.
    Limit {
        path: String,
        allowed: Pair<Allowed>,
        /// The catalog's types that it now lets in, the most expensive first.
        added_node_types: Vec<NodeType>,
    },
    /// What a policy gives to a request that leaves the attribute out.
    Supplied {
        path: String,
        value: Pair<Supplied>,
    },
    /// The same regex matches other node types, since the catalog changed.
    CatalogMatches {
        path: String,
        gained: usize,
        lost: usize,
        added_node_types: Vec<NodeType>,
    },
    /// The policy admits other clusters, and no single attribute is the cause.
    Definition,
    AdmitsNothing,
    Refuses(Break),
    Permission {
        permission: Permission,
        is_gained: bool,
    },
    Size {
        size: Pair<Size>,
        grows: bool,
    },
    /// The name of a cluster's policy.
    ClusterPolicy(Pair<String>),
    Owner(Pair<String>),
    Grant {
        principal: String,
        privileges: Pair<BTreeSet<String>>,
    },
    Members {
        added: Vec<String>,
        removed: Vec<String>,
    },
    Gains(Box<Gain>),
    /// The group's members were listed, and no longer are.
    MembersUnknown,
    /// The functions that mask a column, in the words of `masking/replay.rs`.
    Mask {
        column: String,
        function: Pair<String>,
    },
    /// A side is `None` where every workspace can reach the securable.
    Binding(Pair<Workspaces>),
    /// The group that sees masked columns as they are.
    Cleared(Pair<String>),
    Guardrail {
        /// The key under `guardrails`.
        key: String,
        /// Which one, under a key that holds several by name.
        name: Option<String>,
        value: Pair<Json>,
    },
    RuleLevel {
        rule: String,
        level: Pair<Level>,
    },
    Exception {
        rule: String,
        subject: String,
        team: Option<String>,
        expires: Pair<String>,
    },
    /// A baseline holds a finding that it did not, or a worse one.
    Excuses(Box<baseline::Entry>),
    /// A baseline no longer has this many entries.
    ExcusesFewer(usize),
    /// A snapshot was accepted again.
    Accepts {
        changes: usize,
    },
}

impl Detail {
    pub fn with(self, risks: Risks) -> Change {
        Change { detail: self, risks }
    }

    pub fn harmless(self) -> Change {
        self.with(Risks::NONE)
    }

    pub fn added_node_types(&self) -> &[NodeType] {
        match self {
            Self::Limit { added_node_types, .. } | Self::CatalogMatches { added_node_types, .. } => added_node_types,
            _ => &[],
        }
    }
}

#[derive(Clone, PartialEq)]
pub struct Supplied {
    pub value: Scalar,
    /// Otherwise it is a default, which a request has to ask for.
    pub is_fixed: bool,
}

/// One level that one principal has on a policy or a resource.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Permission {
    /// `group`, `user` or `service principal`; `unknown` for permissions that cannot be read.
    pub kind: String,
    pub name: String,
    pub level: String,
}

/// By workspace id.
pub type Workspaces = BTreeMap<String, WorkspaceAccess>;

#[derive(Clone, Copy, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum WorkspaceAccess {
    ReadOnly,
    ReadWrite,
}

/// The machines that a cluster asks for. A value that is not known offline stands as the expression that gives it.
#[derive(Clone, PartialEq)]
pub struct Size {
    pub min_workers: String,
    pub max_workers: String,
    /// A node type or a pool.
    pub worker: Option<String>,
    pub driver: Option<String>,
    pub photon: bool,
}

/// A cluster that a policy newly refuses.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Break {
    /// The cluster, with its job or pipeline.
    pub subject: String,
    pub target: Option<String>,
    pub file: String,
    pub line: usize,
    pub attribute: Option<String>,
    pub message: String,
}

/// Something that a group's new member can do in effect, and could not before.
#[derive(Clone)]
pub struct Gain {
    pub principal: String,
    pub privilege: String,
    pub securable: Name,
    /// The columns of personal data that it newly sees as they are.
    pub unmasked: Vec<String>,
    /// The groups, the nearest first.
    pub through: Vec<String>,
    /// How many further gains of this principal are not spelled out.
    pub further: usize,
}
