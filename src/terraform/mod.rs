//! Terraform files, plans and state, loaded into deployments.

mod cases;
mod config;
mod eval;
mod functions;
mod graph;
mod modules;
mod plan;
mod provider;
mod resources;
mod template;
mod types;
mod value;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

pub use plan::{Side, failure, is_plan, plan};

use crate::bundle::Deployment;
use crate::finding::Finding;
use crate::parallel;
use crate::source::{Files, Text, Value, absolute, normalize};
use config::{Config, ends_with, listing};
use graph::Graph;
use modules::Evaluator;

const USE_THE_PLAN: &str = "check the plan instead: `terraform show -json PLAN > plan.json`";

fn unknown(text: &str, reason: &str) -> Value {
    Value::unknown(text, format!("{reason} (`terraform show -json` of a plan has the value)"))
}

#[derive(Default)]
pub struct Loaded {
    /// One for each case of each root module that deploys compute.
    pub deployments: Vec<Deployment>,
    pub files: usize,
    /// What `file` and `templatefile` read, by absolute path. Each is checked as part of its resource, and may be no policy by itself.
    pub included: BTreeSet<PathBuf>,
}

/// Whether [`load`] takes this file.
pub fn is_terraform(path: &Path) -> bool {
    ends_with(path, ".tf") || ends_with(path, ".tf.json") || cases::is_variables(path)
}

/// By absolute directory.
type Configs = IndexMap<PathBuf, Config>;

/// Evaluates the modules that the `found` files belong to. A module that another one calls is checked through that call.
/// The files `around` them are not checked, but for those that call them or give them values.
pub fn load(found: &[PathBuf], around: &[PathBuf], files: &Files, findings: &mut Vec<Finding>) -> Loaded {
    let found = Vec::from_iter(found.iter().map(|path| normalize(path)).collect::<BTreeSet<_>>());
    let graph = Graph::of(&found, around, files);
    let roots = graph.roots();
    let beside = roots.iter().flat_map(|&(at, _)| listing(&graph.0[at].directory));
    let mut variables = BTreeMap::new();
    for path in found.iter().cloned().chain(beside).chain(around.to_vec()).filter(|path| cases::is_variables(path)) {
        variables.entry(absolute(&path)).or_insert(path);
    }
    let mut by_module = BTreeMap::<Option<usize>, Vec<PathBuf>>::new();
    variables.into_values().for_each(|path| by_module.entry(graph.around(&path)).or_default().push(path));
    let names = |path: &PathBuf| Vec::from_iter(cases::read(path, files).into_iter().flatten().map(|(name, _)| name));
    let outside = parallel::map(by_module.get(&None).map_or(&[], Vec::as_slice), |path| (path, names(path)));

    let outcomes = parallel::map(&roots, |(at, reached)| {
        let modules = reached.iter().filter_map(|&inner| graph.0.get_index(inner));
        let read = |module: &graph::Module| Config::read(&module.directory, &module.files, files, |_| true);
        let configs: Configs = modules.map(|(key, module)| (key.clone(), read(module))).collect();
        let root = &configs[&absolute(&graph.0[*at].directory)];
        // A file outside every module, such as `../envs/prod.tfvars`, goes with each root that declares its variables.
        let declares = |name: &Text| root.blocks.contains_key(&format!("var.{name}"));
        let fitting = outside.iter().filter(|(_, names)| names.iter().all(declares)).map(|(path, _)| *path);
        evaluate(root, &configs, by_module.get(&Some(*at)).into_iter().flatten().chain(fitting).collect(), files)
    });
    let (mut loaded, mut used, mut seen) = (Loaded::default(), BTreeSet::new(), rustc_hash::FxHashSet::default());
    for outcome in outcomes {
        loaded.deployments.extend(outcome.deployments);
        loaded.included.extend(outcome.included);
        used.extend(outcome.used);
        let is_new = |problem: &Finding| seen.insert((problem.span.clone(), problem.message.clone()));
        findings.extend(outcome.problems.into_iter().filter(is_new));
    }
    Loaded { files: used.len(), ..loaded }
}

/// What one root module comes to.
#[derive(Default)]
struct Outcome {
    deployments: Vec<Deployment>,
    /// The files that count as checked.
    used: Vec<PathBuf>,
    included: Vec<PathBuf>,
    problems: Vec<Finding>,
}

/// `configs` are the root and the modules below it, and `variables` its `.tfvars` files.
fn evaluate(root: &Config, configs: &Configs, variables: Vec<&PathBuf>, files: &Files) -> Outcome {
    let variables: Vec<_> = variables.into_iter().map(|path| (path, cases::read(path, files))).collect();
    let mut outcome = Outcome::default();
    outcome.problems.extend(configs.values().flat_map(|config| config.problems.clone()));
    outcome.problems.extend(variables.iter().filter_map(|(_, values)| values.as_ref().err().cloned()));
    // With a file missing, the rest would only raise false alarms.
    if outcome.problems.iter().any(Finding::is_error) {
        outcome.used.extend(outcome.problems.iter().map(|problem| problem.span.source.path.clone()));
        return outcome;
    }
    let variables: Vec<_> =
        variables.iter().filter_map(|(path, values)| Some((*path, values.as_ref().ok()?))).collect();
    for case in cases::of(root, &variables) {
        let mut evaluator = Evaluator::new(root, configs, files);
        evaluator.inputs = case.inputs;
        let deployment = provider::deployment(evaluator.resources());
        let Deployment { policies, clusters, warehouses, .. } = &deployment;
        if policies.len() + clusters.len() + warehouses.len() > 0 {
            outcome.deployments.push(Deployment { target: case.name, host: evaluator.host(), ..deployment });
        }
        outcome.included.extend(evaluator.sources.keys().map(|path| absolute(path)));
        outcome.problems.extend(evaluator.findings);
    }
    if !outcome.deployments.is_empty() {
        outcome.used.extend(configs.values().flat_map(|config| config.files.clone()));
        outcome.used.extend(variables.into_iter().map(|(path, _)| path.clone()));
    }
    outcome
}
