//! What a snapshot holds. Users store it, so a field is never renamed, and a new one has a default.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::diff::baselines::Baselines;
use crate::diff::fields::Fields;
use crate::diff::permissions::Permissions;
use crate::diff::securables::Access;
use crate::diff::settings::BySpec;
use crate::sku::Cloud;

pub const VERSION: u32 = 2;

/// How a snapshot spells its own directory.
pub const HERE: &str = ".";

/// A directory as the snapshot spells it.
pub fn spelled(directory: &str) -> String {
    if directory.is_empty() { HERE.into() } else { directory.into() }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Snapshot {
    pub version: u32,
    pub(super) settings: BySpec,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) policies: BTreeMap<String, Policy>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) warehouses: BTreeMap<String, Resource>,
    /// Terraform's resources that let somebody do something, by their type. Such are entitlements and bindings.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) other_access: BTreeMap<String, BTreeMap<String, Resource>>,
    /// By directory and target.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) unity_catalog: BTreeMap<String, BTreeMap<String, Access>>,
    /// The owners, grants and group members of Terraform, by root module and case.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) terraform: BTreeMap<String, BTreeMap<String, Access>>,
    /// The lookups and data sources that the rest refers to, and the modules that cannot be read, by their type.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) lookups: BTreeMap<String, BTreeMap<String, Fields>>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) baselines: Baselines,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Policy {
    #[serde(default, skip_serializing_if = "Permissions::is_empty")]
    pub permissions: Permissions,
    /// `max_clusters_per_user`, `libraries`, and under `supplies` each identity, script and image that it fills in.
    #[serde(default, skip_serializing_if = "Fields::is_empty")]
    pub fields: Fields,
    /// In the form of `canonical.rs`.
    pub rules: Json,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Resource {
    #[serde(skip_serializing_if = "Permissions::is_empty")]
    pub permissions: Permissions,
    #[serde(skip_serializing_if = "Fields::is_empty")]
    pub fields: Fields,
}

impl Snapshot {
    /// The cloud that it was taken on, for a project with no spec to say.
    pub fn cloud(&self) -> Option<Cloud> {
        self.settings.get(HERE)?.top_level.cloud
    }

    /// Whether accepting it again would cover more.
    pub fn is_from_earlier_release(&self) -> bool {
        self.version < VERSION
    }
}
