//! Which modules are evaluated by themselves, and with which `.tfvars` files and Terragrunt units.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::cases::{self, Cases, Given, VariablesFile, automatic_rank};
use super::config::{Config, Configs, identity};
use super::given;
use super::graph::{Callers, Graph, Module, is_example_of};
use super::outcome::{Loaded, Outcome};
use super::parse::SizeBudget;
use super::terragrunt::{self, Unit};
use crate::bundle::TERRAFORM_PREFIX;
use crate::finding::Finding;
use crate::parallel;
use crate::source::{Files, Text, absolute, normalize, path_from};

/// The Terraform files of a project.
pub struct Inputs<'a> {
    pub found: &'a [PathBuf],
    /// Not checked, but for those that call the found ones or give them values.
    pub around: &'a [PathBuf],
    /// A case whose file lies outside its module is named by the path from here.
    pub base: &'a Path,
    /// `--var`
    pub vars: &'a [(String, String)],
    /// Where `TF_VAR_` variables are looked for.
    pub environment: &'a BTreeMap<String, String>,
}

/// Evaluates the modules that the files belong to. A module that another one calls is checked through that call.
pub fn load(inputs: &Inputs, files: &Files, findings: &mut Vec<Finding>) -> Loaded {
    let found: BTreeSet<PathBuf> = inputs.found.iter().map(|path| normalize(path)).collect();
    let units = read_units(found.iter().chain(inputs.around), files);
    let modules_of_units = |is_found: bool| {
        let units = units.iter().filter(|unit| found.contains(&unit.path) == is_found);
        units.filter_map(|unit| unit.module.clone()).collect::<Vec<_>>()
    };
    let mut graph = Graph::default();
    graph.add_files(found.iter(), &modules_of_units(true), true, files);
    graph.add_files(inputs.around.iter(), &modules_of_units(false), false, files);
    // The modules that may deploy something of Databricks, themselves or through a call.
    let ours: Vec<usize> =
        (0..graph.0.len()).filter(|&at| graph.may_reach(at).any(|module| module.mentions_databricks)).collect();
    let may_be_ours = |unit: &&Unit| unit.mentions_databricks || !unit.is_remote && !ours.is_empty();
    let unreadable = units.iter().filter(|unit| found.contains(&unit.path)).filter(may_be_ours);
    findings.extend(unreadable.filter_map(|unit| unit.problem.clone()));

    let callers = graph.callers();
    let mut roots =
        Roots { graph, callers, units: BTreeMap::new(), inside: BTreeMap::new(), shared: Vec::new(), inputs, files };
    roots.sort_variables_files(&found, &ours, &units);
    for unit in &units {
        if let Some(at) = unit.module.as_ref().and_then(|module| roots.graph.0.get_index_of(&identity(module))) {
            roots.units.entry(at).or_default().push(unit);
        }
    }
    Outcome::join(parallel::map(&ours, |&at| roots.load(at)).into_iter().flatten().collect(), findings)
}

/// A `terragrunt.hcl` that others include is no unit itself.
fn read_units<'a>(paths: impl Iterator<Item = &'a PathBuf>, files: &Files) -> Vec<Unit> {
    let mut seen = BTreeSet::new();
    let paths: Vec<_> = paths.filter(|path| terragrunt::is_unit(path) && seen.insert(absolute(path))).collect();
    let mut units = parallel::map(&paths, |path| Unit::read(path, files));
    let included: BTreeSet<PathBuf> = units.iter().flat_map(|unit| unit.includes.clone()).collect();
    units.retain(|unit| !included.contains(&absolute(&unit.path)));
    units
}

/// A `.tfvars` file that roots elsewhere may use, such as `../envs/prod.tfvars`.
struct SharedFile {
    path: PathBuf,
    is_found: bool,
    /// The variables that show a root to be one that it is for; `None` if it cannot be read.
    names: Option<Vec<Text>>,
    /// The nearest module above it.
    module: Option<usize>,
    /// That module declares some of its variables.
    is_of_module: bool,
}

impl SharedFile {
    /// A file to check that cannot be read is reported with every root, since nothing shows which it is for.
    fn goes_with(&self, root: &Config) -> bool {
        let is_lost = self.is_found && self.module.is_none();
        self.names.as_ref().map_or(is_lost, |names| names.iter().any(|name| root.variable(name).is_some()))
    }
}

struct Roots<'a> {
    graph: Graph,
    callers: Vec<Callers>,
    /// The Terragrunt units and the `.tfvars` files, by their module.
    units: BTreeMap<usize, Vec<&'a Unit>>,
    inside: BTreeMap<usize, Vec<PathBuf>>,
    shared: Vec<SharedFile>,
    inputs: &'a Inputs<'a>,
    files: &'a Files,
}

impl Roots<'_> {
    fn sort_variables_files(&mut self, found: &BTreeSet<PathBuf>, ours: &[usize], units: &[Unit]) {
        let beside = ours.iter().flat_map(|&at| &self.graph.0[at].files);
        let mut distinct = BTreeMap::new();
        for path in found.iter().chain(beside).chain(self.inputs.around).filter(|path| cases::is_variables(path)) {
            distinct.entry(absolute(path)).or_insert(path);
        }
        let unit_directories: BTreeSet<_> =
            units.iter().filter_map(|unit| Some(absolute(unit.path.parent()?))).collect();
        let mut by_module = BTreeMap::<Option<usize>, Vec<PathBuf>>::new();
        for (whole_path, path) in distinct {
            let module = self.graph.around(path);
            let is_of_unit = automatic_rank(path).is_some()
                && whole_path.parent().is_some_and(|directory| unit_directories.contains(directory))
                && module.is_none_or(|at| !self.graph.0[at].files.contains(path));
            if !is_of_unit {
                by_module.entry(module).or_default().push(path.clone());
            }
        }
        for (module, paths) in by_module {
            if ours.iter().any(|&at| Some(at) != module) {
                let is_ours = module.is_some_and(|at| ours.binary_search(&at).is_ok());
                self.shared.extend(self.shared_files(&paths, module, is_ours, found));
            }
            self.inside.extend(module.map(|at| (at, paths)));
        }
    }

    /// A file below a module is another root's too if that declares a variable which the module does not. So is one in
    /// a folder such as `envs/`, below a module that has nothing of Databricks.
    fn shared_files(
        &self,
        paths: &[PathBuf],
        module: Option<usize>,
        is_ours: bool,
        found: &BTreeSet<PathBuf>,
    ) -> Vec<SharedFile> {
        let config = module
            .map(|at| self.graph.0[at].read(self.files, |text| text.contains("variable"), &mut SizeBudget::default()));
        let config = config.unwrap_or_default();
        let mut shared = parallel::map(paths, |path| {
            let values = cases::read(path, self.files, &mut SizeBudget::default()).ok();
            let mut names: Option<Vec<Text>> = values.map(|values| values.keys().cloned().collect());
            let is_of_module = names.iter().flatten().any(|name| config.variable(name).is_some());
            if is_ours || path.parent() == Some(&config.directory) {
                names.iter_mut().for_each(|names| names.retain(|name| config.variable(name).is_none()));
            }
            SharedFile { path: path.clone(), is_found: found.contains(path), names, module, is_of_module }
        });
        shared.retain(|file| file.names.as_ref().map_or(module.is_none(), |names| !names.is_empty()));
        shared
    }

    /// `None` for a module that is no root, or has nothing to do with the found files.
    fn load(&self, at: usize) -> Option<Outcome> {
        let (module, callers) = (&self.graph.0[at], self.callers[at]);
        let units = self.units.get(&at).map_or(&[][..], Vec::as_slice);
        let is_called = callers.any_real || units.iter().any(|unit| !is_example_of(&unit.path, &module.directory));
        let inside = self.inside.get(&at).map_or(&[][..], Vec::as_slice);
        let shared = self.shared.iter().filter(|file| !is_called && file.module != Some(at));
        let has_found = self.graph.may_reach(at).any(|inner| inner.is_found);
        // A module that is called may be applied as a root too.
        let is_named_alone = module.is_found && !callers.any_found && units.is_empty();
        let may_be_root = !is_called || is_named_alone || !inside.is_empty() || !units.is_empty();
        if !may_be_root || !has_found && !shared.clone().any(|file| file.is_found) {
            return None;
        }
        let modules = self.graph.reach(at).into_iter().filter_map(|inner| self.graph.0.get_index(inner));
        let mut budget = SizeBudget::default();
        let read = |(key, module): (&PathBuf, &Module)| (key.clone(), module.read(self.files, |_| true, &mut budget));
        let configs: Configs = modules.map(read).collect();
        let root = configs.get(self.graph.0.get_index(at)?.0)?;
        let shared: Vec<_> = shared.filter(|file| file.goes_with(root) || file.is_found && budget.is_full()).collect();
        // Only now that the root is parsed is it known which shared files are for it.
        if !has_found && !shared.iter().any(|file| file.is_found) {
            return None;
        }

        let mut outcome = Outcome::default();
        outcome.problems.extend(configs.values().flat_map(|config| config.problems.clone()));
        let variables = self.read_variables(inside, &shared, &mut budget, &mut outcome.problems);
        // With a file missing, the rest would only raise false alarms.
        if outcome.problems.iter().any(Finding::is_error) {
            outcome.loaded.files.extend(outcome.problems.iter().map(|problem| problem.span.source.path.clone()));
            outcome.loaded.skipped.extend(configs.values().flat_map(|config| config.files.clone()));
            return Some(outcome);
        }
        let given = self.given(root);
        let cases = Cases::new(root, &variables, &given, self.inputs.base);
        // Each case comes with whether it is deployed, or only tries the module's defaults.
        let mut of_units = Vec::new();
        for unit in units {
            let values =
                unit.inputs(root, self.files).and_then(|inputs| Ok((inputs, unit.automatic_values(self.files)?)));
            match values {
                Ok((inputs, automatic)) => of_units.push((cases.of_unit(&unit.path, inputs, &automatic), true)),
                Err(problem) => outcome.problems.push(problem),
            }
        }
        let of_files = cases.of_files().filter_map(|case| {
            let is_complete = case.is_complete(root);
            if is_called {
                let stands_alone =
                    if units.is_empty() { is_named_alone || case.has_files } else { case.name.is_some() };
                return ((is_complete || !units.is_empty()) && stands_alone).then_some((case, true));
            }
            // An example supplies the required values, and must not hide the defaults of the others.
            let has_example = callers.any || !units.is_empty();
            Some((case, is_complete || !has_example))
        });
        for (case, is_deployed) in of_units.into_iter().chain(of_files) {
            // Past a limit, each further case could take as long to say the same.
            if !outcome.add_case(root, &configs, self.files, case, is_deployed) {
                break;
            }
        }
        outcome.loaded.variables.extend(root.of_kind("variable").map(|(_, variable)| variable.labels[0].clone()));
        let here = absolute(Path::new("."));
        let includes: Vec<_> =
            units.iter().flat_map(|unit| &unit.includes).map(|path| path_from(&here, path)).collect();
        let unit_files = units.iter().map(|unit| &unit.path).chain(&includes).map(PathBuf::as_path);
        outcome.count_files(&configs, variables.iter().map(|file| file.path).chain(unit_files));
        Some(outcome)
    }

    /// The `.tfvars` files in or below a root module, and then those that it shares with others.
    fn read_variables<'p>(
        &self,
        inside: &'p [PathBuf],
        shared: &[&'p SharedFile],
        budget: &mut SizeBudget,
        problems: &mut Vec<Finding>,
    ) -> Vec<VariablesFile<'p>> {
        let mut variables = Vec::new();
        let paths =
            inside.iter().map(|path| (path, false)).chain(shared.iter().map(|&file| (&file.path, file.is_of_module)));
        for (path, is_of_another) in paths {
            if budget.is_full() {
                break;
            }
            match cases::read(path, self.files, budget) {
                Ok(values) => variables.push(VariablesFile { path, values, is_of_another }),
                Err(problem) => problems.push(problem),
            }
        }
        variables
    }

    fn given(&self, root: &Config) -> Given {
        let in_environment = |name: &str| self.inputs.environment.get(&format!("{TERRAFORM_PREFIX}{name}")).cloned();
        let in_flags = |name: &str| self.inputs.vars.iter().rfind(|(key, _)| key == name).map(|(_, text)| text.clone());
        Given {
            environment: given::values(root, self.files, in_environment),
            flags: given::values(root, self.files, in_flags),
        }
    }
}
