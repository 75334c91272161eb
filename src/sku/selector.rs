//! Picking node types by what they are, not by name.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Category {
    General,
    Compute,
    Memory,
    Storage,
    Gpu,
}

/// Picks among the node types that Databricks is known to offer.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Selector {
    pub category: Option<Category>,
}
