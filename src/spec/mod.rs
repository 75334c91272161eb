//! `brickguard.yml`, read into one typed value per environment.

mod environments;
pub mod governance;
pub mod warehouse;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::finding::{Finding, Rule};
use crate::sku::Cloud;
use crate::source::{self, Named, Source, Spanned};

pub struct Spec {
    pub source: Arc<Source>,
    /// Never empty.
    pub environments: Vec<Environment>,
}

/// The spec as it holds in one environment.
pub struct Environment {
    pub name: Spanned<String>,
    pub settings: Settings,
}

/// A brickguard spec.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// The format of this file: 1.
    pub version: Spanned<u32>,
    pub cloud: Spanned<Cloud>,
    /// Ids of the workspaces that catalogs and storage are bound to.
    #[serde(default)]
    pub workspaces: Vec<Spanned<u64>>,
    /// Tags fixed on every persona and warehouse.
    #[serde(default)]
    pub tags: Named<Spanned<String>>,
    #[serde(default)]
    pub warehouses: Named<warehouse::Warehouse>,
    #[serde(default)]
    pub principals: governance::Principals,
    #[serde(default)]
    pub governance: governance::Governance,
    #[serde(default)]
    pub storage: governance::Storage,
    #[serde(default)]
    pub catalogs: Named<governance::Catalog>,
}

impl Spec {
    /// `None` when the file is too broken to use; `findings` then says why.
    pub fn read(source: &Arc<Source>, findings: &mut Vec<Finding>) -> Option<Spec> {
        let root = source::parse(source).map_err(|error| findings.push(error)).ok()?.first(source, findings);
        let mut environments = Vec::new();
        for (name, tree) in environments::expand(root, findings) {
            let settings = source::deserialize(&tree, Rule::InvalidSpec, findings)?;
            environments.push(Environment { name, settings });
        }
        (!environments.is_empty()).then(|| Spec { source: Arc::clone(source), environments })
    }
}
