//! Owners, grants, masks, bindings and group members, as plain data that a snapshot can hold.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::diff::drops::Drops;
use crate::diff::fields::Fields;
use crate::diff::members::Groups;
use crate::diff::{Place, Workspaces};
use crate::unity::{Id, Kind, Model, Name};

/// The fields that decide what a securable reaches. A snapshot holds only these, and how long it is excused for.
pub const REACH: [&str; 9] =
    ["url", "credential", "read_only", "identity", "managed_identity", "row_filter", "body", "moved_from", "may_keep"];

/// The `body` of a view that does not ask who the user is.
pub const SAME_FOR_ALL: &str = "the same for everybody";

/// Its key in [`Access::securables`].
pub fn label(name: &Name) -> String {
    if name.kind == Kind::Metastore { name.to_string() } else { format!("{} {}", name.kind, name.dotted()) }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Access {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pii_cleared: Option<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub groups: Groups,
    /// By kind and name, such as `schema sales.gold`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub securables: BTreeMap<String, Securable>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Securable {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub grants: BTreeMap<String, BTreeSet<String>>,
    /// Digests of the code that fills in the placeholders of its grants or its owner.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub placeholders: BTreeSet<String>,
    /// The functions that mask each masked column.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub masks: BTreeMap<String, String>,
    /// `None` if it is not bound to workspaces.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workspaces: Option<Workspaces>,
    /// Terraform creates it, and does not isolate it. Without this, one that is opened could pass for one that is gone.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub open: bool,
    #[serde(skip_serializing_if = "Fields::is_empty")]
    pub fields: Fields,
    /// The spec or a CREATE statement makes it. A bundle or Terraform tells of its own.
    #[serde(skip)]
    pub is_created: bool,
}

impl Access {
    /// Without what has no bearing on access.
    pub fn for_snapshot(mut self) -> Self {
        for securable in self.securables.values_mut() {
            securable.fields.retain(|path| REACH.contains(&path) || path == "expires");
            securable.fields = std::mem::take(&mut securable.fields).redacted();
            securable.is_created = false;
        }
        self.securables.retain(|_, securable| *securable != Securable::default());
        self
    }
}

/// The access in one target of one project, or what one case of a Terraform root module adds to it.
pub struct TargetAccess<'a> {
    pub is_terraform: bool,
    /// Of the spec, or of the root module.
    pub directory: String,
    /// `default` where there is no target.
    pub target: String,
    pub access: Access,
    /// `None` for one that was read from a snapshot.
    pub loaded: Option<Loaded<'a>>,
}

/// What the files tell beyond what a snapshot holds.
pub struct Loaded<'a> {
    pub is_plan: bool,
    pub model: Model<'a>,
    /// By the names of [`Access::securables`].
    pub ids: BTreeMap<String, Id>,
    pub places: BTreeMap<String, Place>,
    pub drops: Drops,
}

impl TargetAccess<'_> {
    /// What tells it from the others of its side.
    pub fn key(&self) -> String {
        format!("{}\n{}\n{}", self.is_terraform, self.directory, self.target)
    }

    /// Adds the securables and grants of another that has the same key.
    pub(super) fn absorb(&mut self, other: Self) {
        for (name, securable) in other.access.securables {
            let grants = &mut self.access.securables.entry(name).or_insert_with(|| securable.clone()).grants;
            for (principal, privileges) in securable.grants {
                grants.entry(principal).or_default().extend(privileges);
            }
        }
    }
}
