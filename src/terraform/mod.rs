//! Terraform files, plans and state, loaded into deployments.

mod cases;
mod config;
mod eval;
mod functions;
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
use crate::source::{Files, Value, normalize};
use config::{Config, ends_with, listing};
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
    /// What `file` and `templatefile` read. Each is checked as part of its resource, and may be no policy by itself.
    pub included: BTreeSet<PathBuf>,
}

/// Whether [`load`] takes this file.
pub fn is_terraform(path: &Path) -> bool {
    ends_with(path, ".tf") || ends_with(path, ".tf.json") || cases::is_variables(path)
}

type Configs = IndexMap<PathBuf, Config>;

/// Evaluates the modules that these files belong to. A module that another one calls is checked through that call.
pub fn load(found: &[PathBuf], files: &Files, findings: &mut Vec<Finding>) -> Loaded {
    let found: BTreeSet<_> = found.iter().map(|path| normalize(path)).collect();
    let configs = read_configs(&found, files);
    let reached: Vec<_> = (0..configs.len()).map(|at| reach(at, &configs)).collect();
    let below = |(by, inner): (usize, &BTreeSet<usize>)| -> Vec<_> {
        inner.iter().copied().filter(|&at| !reached[at].contains(&by)).collect()
    };
    let called: BTreeSet<_> = reached.iter().enumerate().flat_map(below).collect();
    let is_ours = |at: usize| reached[at].iter().any(|&inner| configs[inner].mentions_databricks);
    let roots: Vec<_> = (0..configs.len()).filter(|&at| is_ours(at) && !called.contains(&at)).collect();

    let mut variables = BTreeMap::new();
    let beside = roots.iter().flat_map(|&at| listing(&configs[at].directory));
    for path in found.iter().cloned().chain(beside).filter(|path| cases::is_variables(path)) {
        variables.entry(path).or_insert_with_key(|path| cases::read(path, files));
    }
    let (mut loaded, mut used, mut problems) = (Loaded::default(), BTreeSet::new(), Vec::new());
    for at in roots {
        let root = &configs[at];
        // A file outside every module, such as `../envs/prod.tfvars`, goes with each root that declares its variables.
        let own =
            variables.iter().filter(|(path, values)| match path.ancestors().find_map(|up| configs.get_index_of(up)) {
                Some(nearest) => nearest == at,
                None => values.iter().flatten().all(|(name, _)| root.blocks.contains_key(&format!("var.{name}"))),
            });
        let before = problems.len();
        problems.extend(reached[at].iter().flat_map(|&inner| configs[inner].problems.clone()));
        problems.extend(own.clone().filter_map(|(_, values)| values.as_ref().err().cloned()));
        // With a file missing, the rest would only raise false alarms.
        if problems[before..].iter().any(Finding::is_error) {
            used.extend(problems[before..].iter().map(|problem| problem.span.source.path.clone()));
            continue;
        }
        let own: Vec<_> = own.filter_map(|(path, values)| Some((path, values.as_ref().ok()?))).collect();
        for case in cases::of(root, &own) {
            let mut evaluator = Evaluator::new(root, &configs, files);
            evaluator.inputs = case.inputs;
            let deployment = provider::deployment(evaluator.resources());
            let Deployment { policies, clusters, warehouses, .. } = &deployment;
            if policies.len() + clusters.len() + warehouses.len() > 0 {
                used.extend(reached[at].iter().flat_map(|&inner| configs[inner].files.clone()));
                used.extend(own.iter().map(|(path, _)| path.to_path_buf()));
                loaded.deployments.push(Deployment { target: case.name, host: evaluator.host(), ..deployment });
            }
            loaded.included.extend(evaluator.sources.into_keys());
            problems.extend(evaluator.findings);
        }
    }
    let mut seen = rustc_hash::FxHashSet::default();
    findings.extend(
        problems.into_iter().filter(|problem| seen.insert((problem.span.to_string(), problem.message.clone()))),
    );
    Loaded { files: used.len(), ..loaded }
}

/// The directories of the files found, and of every local module that they call.
fn read_configs(found: &BTreeSet<PathBuf>, files: &Files) -> Configs {
    let mut directories = IndexMap::<PathBuf, Vec<PathBuf>>::new();
    for path in found {
        let holds_module = |directory: &&Path| listing(directory).iter().any(|path| ends_with(path, ".tf"));
        let directory = match cases::is_variables(path) {
            true => path.ancestors().skip(1).find(holds_module),
            false => path.parent(),
        };
        directories.extend(directory.filter(|up| !directories.contains_key(*up)).map(|up| (up.into(), listing(up))));
        directory.filter(|&up| path.parent() == Some(up)).into_iter().for_each(|up| directories[up].push(path.clone()));
    }
    let mut configs = Configs::new();
    while let Some((directory, paths)) = directories.get_index(configs.len()) {
        let config = Config::read(directory, paths.clone(), files);
        for called in config.of_kind("module").filter_map(|(_, call)| config.local_source(call)) {
            // Through a link to a parent directory, one module would get new names without end.
            let real = |path: &Path| Path::new(".").join(path).canonicalize().ok();
            if real(&called).is_none_or(|it| called.ancestors().skip(1).all(|up| real(up).as_ref() != Some(&it))) {
                directories.entry(called).or_insert_with_key(|called| listing(called));
            }
        }
        configs.insert(config.directory.clone(), config);
    }
    configs
}

/// A module and all those below it.
fn reach(start: usize, configs: &Configs) -> BTreeSet<usize> {
    let (mut reached, mut pending) = (BTreeSet::new(), vec![start]);
    while let Some(at) = pending.pop() {
        if reached.insert(at) {
            let calls = configs[at].of_kind("module");
            pending.extend(calls.filter_map(|(_, call)| configs.get_index_of(&configs[at].local_source(call)?)));
        }
    }
    reached
}
