//! One row of a catalog.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Cloud;
use crate::source::Text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Category {
    General,
    Compute,
    Memory,
    Storage,
    Gpu,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Arch {
    #[value(name = "x86_64")]
    X86_64,
    Arm64,
}

/// `None` means unknown, never zero or no.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct NodeType {
    #[serde(rename = "node_type_id")]
    #[schemars(with = "String")]
    pub id: Text,
    pub cloud: Cloud,
    pub vcpus: Option<f64>,
    pub memory_gib: Option<f64>,
    pub gpus: Option<f64>,
    pub arch: Option<Arch>,
    pub local_disk: Option<bool>,
    pub category: Option<Category>,
    /// Whether Databricks offers it. Only a workspace's own list can say no.
    pub databricks: Option<bool>,
    pub photon: Option<bool>,
    pub dbu_per_hour: Option<f64>,
    pub usd_per_hour: Option<f64>,
    #[schemars(with = "String")]
    pub source: Text,
}

impl NodeType {
    pub(super) fn is_name(text: &str) -> bool {
        !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
    }

    /// Databricks starts no cluster on such an AWS type without an EBS volume.
    pub fn needs_volume(&self) -> bool {
        self.cloud == Cloud::Aws && self.local_disk == Some(false)
    }

    pub fn is_offered(&self) -> bool {
        self.databricks == Some(true)
    }

    /// A key that sorts the smallest first.
    pub(super) fn size(&self) -> [Option<u64>; 2] {
        [self.vcpus, self.memory_gib].map(|figure| figure.map(f64::to_bits))
    }

    /// Each field as a table shows it, by the name of its column. `None` if it is unknown.
    pub fn cells(&self) -> IndexMap<String, Option<String>> {
        let cell = |value: &Value| match value {
            Value::Bool(flag) => Some(if *flag { "yes" } else { "no" }.to_owned()),
            Value::String(text) => Some(text.clone()),
            number => number.as_f64().map(|n| n.to_string()),
        };
        json!(self).as_object().into_iter().flatten().map(|(column, value)| (column.clone(), cell(value))).collect()
    }

    /// Size and rates in a few words.
    pub fn summary(&self) -> String {
        let gpus = self.gpus.filter(|&gpus| gpus > 0.0);
        [
            self.vcpus.map(|n| format!("{n} vCPUs")),
            self.memory_gib.map(|n| format!("{n} GiB")),
            gpus.map(|n| format!("{n} GPU{}", if n == 1.0 { "" } else { "s" })),
            Some(self.dbu_per_hour.map_or("DBU rate unknown".into(), |n| format!("{n} DBU/h"))),
            Some(self.usd_per_hour.map_or("VM price unknown".into(), |n| format!("${n}/h"))),
        ]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(", ")
    }

    /// How unlike another type this one is; `None` if either has no known size.
    pub(super) fn distance(&self, other: &NodeType) -> Option<f64> {
        let doublings = |a: f64, b: f64| (a / b).log2().abs();
        let differs = |weight: f64, same: bool| if same { 0.0 } else { weight };
        let gpus = (self.gpus.unwrap_or(0.0), other.gpus.unwrap_or(0.0));
        Some(
            4.0 * doublings(self.vcpus?, other.vcpus?)
                + 3.0 * doublings(self.memory_gib?, other.memory_gib?)
                + 6.0 * doublings(gpus.0 + 0.25, gpus.1 + 0.25)
                + differs(2.0, self.arch == other.arch)
                + differs(1.0, self.category == other.category)
                + differs(0.5, self.local_disk == other.local_disk)
                + differs(0.25, other.dbu_per_hour.is_some())
                + self.usd_per_hour.zip(other.usd_per_hour).map_or(0.1, |(a, b)| 0.1 * doublings(a, b).min(1.0)),
        )
    }
}
