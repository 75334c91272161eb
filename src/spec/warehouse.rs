//! The spec's `warehouses`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::source::{Named, Spanned};

/// A SQL warehouse. It is deployed as `NAME-ENVIRONMENT`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Warehouse {
    /// Default: 2X-Small.
    pub size: Size,
    /// The fewest clusters it runs while it is on. Default: 1.
    pub min_clusters: Option<Spanned<u32>>,
    /// The most clusters it scales out to, at most 40. Default: `min_clusters`.
    pub max_clusters: Option<Spanned<u32>>,
    /// Idle minutes before it stops. Default: 10.
    pub auto_stop_mins: Option<Spanned<u32>>,
    /// `false` makes it a pro warehouse in your own cloud account. Default: true.
    pub serverless: Option<bool>,
    /// Groups that get CAN_USE.
    pub groups: Vec<Spanned<String>>,
    /// Service principals that get CAN_USE: names under `principals`, or application ids.
    pub service_principals: Vec<Spanned<String>>,
    /// Tags on top of the spec's `tags`.
    pub tags: Named<Spanned<String>>,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize, JsonSchema)]
pub enum Size {
    #[default]
    #[serde(rename = "2X-Small")]
    XxSmall,
    #[serde(rename = "X-Small")]
    XSmall,
    Small,
    Medium,
    Large,
    #[serde(rename = "X-Large")]
    XLarge,
    #[serde(rename = "2X-Large")]
    X2Large,
    #[serde(rename = "3X-Large")]
    X3Large,
    #[serde(rename = "4X-Large")]
    X4Large,
    #[serde(rename = "5X-Large")]
    X5Large,
}
