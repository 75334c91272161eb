//! The keys at the top of a spec. Their doc comments go into the schema.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{GuardrailSettings, RuleName, governance, persona, prices, upkeep, warehouse};
use crate::sku::Cloud;
use crate::source::{Named, Node, Spanned};

/// A brickguard spec.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// The format of this file: 1.
    pub version: Spanned<u32>,
    pub cloud: Spanned<Cloud>,
    /// The path of the platform's spec. This one then sets only `team`, `environments`, `guardrails` and `rules`.
    #[serde(default)]
    pub extends: Option<Spanned<String>>,
    /// With `extends`: which of the platform's `teams` this repository belongs to.
    #[serde(default)]
    pub team: Option<Spanned<String>>,
    /// Globs of further files that hold `personas`, `warehouses` and `catalogs`.
    #[serde(default)]
    pub include: Vec<Spanned<String>>,
    /// Paths that are not checked, as patterns of a `.gitignore` in the spec's directory.
    #[serde(default)]
    pub exclude: Vec<Spanned<String>>,
    /// Each team's values for `${team.KEY}`. A key or list item that holds `${team}` is repeated for each team.
    #[serde(default)]
    #[schemars(with = "std::collections::BTreeMap<String, Option<serde_json::Map<String, serde_json::Value>>>")]
    pub teams: Named<Node>,
    /// The values for `${env.KEY}`.
    #[serde(default)]
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    pub vars: Named<Node>,
    /// The runtime that persona policies offer by default, and that the generated cluster variables use.
    #[serde(default)]
    pub spark_version: Option<Spanned<String>>,
    /// The runtime versions that persona policies allow, such as "17.3". Default: any.
    #[serde(default)]
    pub runtimes: Option<Spanned<Vec<Spanned<String>>>>,
    /// The tags of each serverless usage policy, by its id.
    #[serde(default)]
    pub usage_policies: Named<Named<Spanned<String>>>,
    /// What every policy and cluster must hold.
    #[serde(default)]
    pub guardrails: GuardrailSettings,
    /// One policy is generated for each.
    #[serde(default)]
    pub personas: Named<persona::Persona>,
    /// Maps a policy's id, its lookup name or a bundle variable to a persona or a policy file.
    #[serde(default)]
    pub policy_ids: Named<Spanned<String>>,
    /// The folders to generate. Default: all but `terraform`.
    #[serde(default)]
    pub outputs: Option<Vec<upkeep::Folder>>,
    /// Changes how severe a rule is.
    #[serde(default)]
    pub rules: indexmap::IndexMap<Spanned<RuleName>, upkeep::Level>,
    #[serde(default)]
    pub exceptions: Vec<upkeep::Exception>,
    /// What you pay for a DBU. Default: the list prices of the Premium tier.
    #[serde(default)]
    pub prices: prices::Prices,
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
