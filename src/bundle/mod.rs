//! Asset Bundles, resolved as the Databricks CLI resolves them.
//!
//! What cannot be known offline stays in the tree as `${...}` text, and becomes an unknown value in a [`Deployment`].

mod coerce;
mod defaults;
mod dependencies;
mod extract;
pub mod fields;
mod interpolate;
mod load;
mod log;
mod merge;
mod presets;
pub mod reference;
mod target;
mod validate;
mod variables;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use load::is_fragment;
use log::Log;
pub use presets::DEVELOPMENT_PREFIX;
pub use validate::{GIT_REFERENCES, NO_GIT_REFERENCE, names_one_identity};

use crate::finding::Finding;
use crate::model::Deployment;
use crate::source::{Files, Node, Source, Spanned, Text, walk};

pub const ROOT_NAMES: [&str; 4] = ["databricks.yml", "databricks.yaml", "bundle.yml", "bundle.yaml"];

/// `-t`, `--var` and the environment.
#[derive(Clone, Default)]
pub struct Options {
    pub target: Option<String>,
    pub vars: Vec<(String, String)>,
    /// The `BUNDLE_VAR_` and `TF_VAR_` variables. A snapshot has none, since it must be the same on every machine.
    pub environment: BTreeMap<String, String>,
}

pub const ENVIRONMENT_PREFIX: &str = "BUNDLE_VAR_";
/// Terraform's variables are read from the environment together with a bundle's.
pub const TERRAFORM_PREFIX: &str = "TF_VAR_";

impl Options {
    /// With the variables of this process.
    pub fn with_environment(target: Option<String>, vars: Vec<(String, String)>) -> Self {
        let all = std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let environment = all
            .filter(|(name, _)| name.starts_with(ENVIRONMENT_PREFIX) || name.starts_with(TERRAFORM_PREFIX))
            .collect();
        Self { target, vars, environment }
    }

    /// What the environment gives a bundle's variable.
    pub fn in_environment(&self, variable: &str) -> Option<&String> {
        self.environment.get(&format!("{ENVIRONMENT_PREFIX}{variable}"))
    }
}

/// The files of a bundle, merged; no target is chosen yet.
pub struct Bundle {
    directory: PathBuf,
    reader: Files,
    sources: Vec<Arc<Source>>,
    /// Everything but the targets.
    base: Node,
    /// A map that is never empty.
    targets: Node,
    /// Fields that the CLI drops: under `None` those that every target shares.
    dropped: FxHashMap<Option<Text>, Log>,
    /// Some files are missing or unreadable, so a name that is not declared may be declared there.
    partial: bool,
    /// Each place where a file names a target.
    pub declared_targets: Vec<Spanned<String>>,
    /// The entries of `include` that match no file, each as a path from the working directory.
    pub unmatched_includes: Vec<PathBuf>,
}

impl Bundle {
    /// Reads a root file and what it includes. `None` when the root file itself is unusable.
    pub fn load(root_file: &Path, files: &Files, findings: &mut Vec<Finding>) -> Option<Bundle> {
        let mut log = Log::default();
        let bundle = load::from_root(root_file, files, &mut log);
        findings.extend(log.for_check());
        bundle
    }

    /// The fragments, as if a root file included them all.
    pub fn implied(fragments: &[Arc<Source>], findings: &mut Vec<Finding>) -> Option<Bundle> {
        let mut log = Log::default();
        let bundle = load::from_fragments(fragments, &mut log);
        findings.extend(log.for_check());
        bundle
    }

    pub fn files(&self) -> &[Arc<Source>] {
        &self.sources
    }

    /// A bundle that declares no target has one, `default`.
    pub fn target_names(&self) -> Vec<String> {
        self.targets.entries().iter().map(|target| target.key.to_string()).collect()
    }

    /// How many resources every target gets, beside its own.
    pub fn shared_resource_count(&self) -> usize {
        walk::entries(&self.base, "resources").iter().map(|section| section.node.entries().len()).sum()
    }

    /// The target's `variable-overrides.json`, if it has one that can be read.
    pub fn variable_overrides(&self, target: &str) -> Option<Node> {
        variables::overrides_file(self, target).ok()?
    }

    pub fn variable_names(&self) -> impl Iterator<Item = &str> {
        walk::entries(&self.base, "variables").iter().map(|variable| variable.key.as_str())
    }

    /// What a target deploys; with no name, the default target. It goes on past whatever the CLI would refuse, and
    /// passes over a `--var` that this bundle does not declare.
    pub fn deployment(
        &self,
        target: Option<&str>,
        options: &Options,
        findings: &mut Vec<Finding>,
    ) -> Option<Deployment> {
        let mut log = Log::default();
        let resolved = target::resolve(self, target.or(options.target.as_deref()), options, None, &mut log);
        let deployment = resolved.map(|resolved| extract::deployment(&self.directory, &resolved, &mut log));
        let name = deployment.as_ref().and_then(|deployment| deployment.target.as_deref());
        findings.extend(log.for_check().map(|finding| finding.target(name)));
        deployment
    }
}

/// The configuration that `databricks bundle validate` would print, or `None` where it would fail.
/// The findings are errors in that case only.
pub fn resolve(root_file: &Path, files: &Files, options: &Options, findings: &mut Vec<Finding>) -> Option<Node> {
    let mut log = Log::default();
    let tree = load::from_root(root_file, files, &mut log).and_then(|bundle| {
        if log.has_refusals() {
            return None;
        }
        let cluster_id = std::env::var("DATABRICKS_CLUSTER_ID").ok().filter(|id| !id.is_empty());
        let mut resolved = target::resolve(&bundle, options.target.as_deref(), options, cluster_id, &mut log)?;
        load::require_plain_directory(&bundle, &mut log);
        variables::require_all(&resolved.tree, options, &mut log);
        defaults::serialize_definitions(&mut resolved.tree);
        (!log.has_refusals()).then_some(resolved.tree)
    });
    findings.extend(log.for_resolve());
    tree
}
