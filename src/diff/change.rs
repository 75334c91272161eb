//! What changed, as data. `words.rs` turns it into sentences.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::fail_on::Risks;
use super::pair::Pair;
use crate::baseline;
use crate::cost::Amount;
use crate::finding::Witness;
use crate::model::ResourceKind;
use crate::policy::{Allowed, Cost, Scalar};
use crate::sku::NodeType;
use crate::source::Span;
use crate::spec::upkeep::Level;
use crate::unity::Name;

/// Every policy, and everything else that changed.
#[derive(Default)]
pub struct Diff {
    pub items: Vec<Item>,
    /// How many clusters of other repositories name a policy in a way that does not tell which.
    pub undecided_clusters: usize,
    pub costs: Vec<CostChange>,
    /// False for the differences from a snapshot, which holds too little to tell a cost.
    pub is_priced: bool,
}

impl Diff {
    pub fn risks(&self) -> Risks {
        self.items.iter().map(Item::risks).collect()
    }

    /// Of jobs, pipelines, clusters and warehouses.
    pub fn hourly_rise(&self) -> Rise {
        self.costs.iter().filter(|change| !change.is_ceiling()).map(|change| change.hourly_rise).sum()
    }

    pub fn monthly_rise(&self) -> Rise {
        self.costs.iter().map(|change| change.monthly_rise).sum()
    }

    /// The greatest rise in the hourly ceiling of a policy. `None` if no policy that stays or comes has another.
    pub fn ceiling_rise(&self) -> Option<Rise> {
        let ceilings = self.costs.iter().filter(|change| change.is_ceiling() && change.hourly.new.is_some());
        ceilings.map(|change| change.hourly_rise).reduce(|one, other| Rise {
            known: one.known.max(other.known),
            is_partial: one.is_partial || other.is_partial,
        })
    }

    /// Whether the known month rises by more than this, to the cent, or a known cost becomes unknown.
    pub fn costs_more_than(&self, dollars: f64) -> bool {
        self.monthly_rise().known > dollars + 0.005 || self.costs.iter().any(|change| change.becomes_unknown)
    }
}

/// The dollars of one resource, or the ceiling of one policy, at the old side's prices.
pub struct CostChange {
    pub subject: Subject,
    pub hourly: Pair<Amount>,
    /// Neither side for a policy.
    pub monthly: Pair<Amount>,
    /// What this adds to the totals.
    pub hourly_rise: Rise,
    pub monthly_rise: Rise,
    pub becomes_unknown: bool,
}

impl CostChange {
    pub fn is_ceiling(&self) -> bool {
        self.subject.topic == Topic::Policy
    }
}

/// A change in dollars. It is negative for a saving.
#[derive(Clone, Copy, Default)]
pub struct Rise {
    pub known: f64,
    /// An unknown amount comes on top.
    pub is_partial: bool,
}

impl std::iter::Sum for Rise {
    fn sum<I: Iterator<Item = Rise>>(all: I) -> Self {
        all.fold(Self::default(), |sum, rise| Self {
            known: sum.known + rise.known,
            is_partial: sum.is_partial || rise.is_partial,
        })
    }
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

/// One policy, resource, securable or file, with its changes.
pub struct Item {
    pub subject: Subject,
    /// Only for a policy.
    pub comparison: Option<Comparison>,
    pub changes: Vec<Change>,
}

impl Item {
    pub fn new(subject: Subject, changes: Vec<Change>) -> Self {
        Self { subject, comparison: None, changes }
    }

    /// `None` if there is no change.
    pub fn if_changed(subject: Subject, changes: Vec<Change>) -> Option<Self> {
        (!changes.is_empty()).then(|| Self::new(subject, changes))
    }

    pub fn verdict(&self) -> Option<Verdict> {
        self.comparison.as_ref().map(|comparison| comparison.verdict)
    }

    pub fn risks(&self) -> Risks {
        self.changes.iter().map(|change| change.risks).collect()
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Topic {
    Policy,
    /// The cluster of a job or pipeline is a subject of its own, of the kind `Cluster`.
    Resource(ResourceKind),
    Securable,
    Group,
    /// Who sees masked columns as they are.
    PersonalData,
    Settings,
    Baseline,
    Snapshot,
    /// A file that could not be read in full.
    File,
}

#[derive(Clone)]
pub struct Subject {
    pub topic: Topic,
    /// A policy's name tells its target too.
    pub name: String,
    pub target: Option<String>,
    /// Of its spec, bundle or root module, from the side's root. Empty for the root itself.
    pub directory: String,
    /// Where it is written now or, if it is gone, where it was.
    pub place: Option<Place>,
}

impl Subject {
    pub fn new(topic: Topic, name: impl Into<String>) -> Self {
        Self { topic, name: name.into(), target: None, directory: String::new(), place: None }
    }
}

#[derive(Clone)]
pub struct Place {
    /// From the side's root.
    pub file: String,
    pub span: Span,
}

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
    /// The functions that mask a column, in the words of `guards.rs`.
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

/// In the order in which a reviewer should read them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Wider,
    Incomparable,
    Unknown,
    Added,
    Narrower,
    Removed,
    Equivalent,
}

impl Verdict {
    /// Whether anything is, or may be, newly admitted.
    pub fn may_widen(self) -> bool {
        self <= Verdict::Added
    }

    pub fn of(admits_more: bool, admits_less: bool) -> Self {
        match (admits_more, admits_less) {
            (true, true) => Self::Incomparable,
            (true, false) => Self::Wider,
            (false, true) => Self::Narrower,
            (false, false) => Self::Equivalent,
        }
    }
}

/// How two policies stand to each other as sets of clusters.
pub struct Comparison {
    pub verdict: Verdict,
    /// Why the verdict is unknown.
    pub reason: Option<String>,
    pub newly_admitted: Option<Example>,
    pub newly_refused: Option<Example>,
    pub cost: Pair<Cost>,
}

/// A cluster that one policy admits and the other does not.
pub struct Example {
    pub witness: Witness,
    /// The attributes that the other policy objects to.
    pub paths: Vec<String>,
}
