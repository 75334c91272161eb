//! Which module calls which. Only files that may hold a call are parsed for it, and none is kept.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::cases::is_variables;
use super::config::{Config, ends_with, listing};
use crate::parallel;
use crate::source::{Files, absolute};

pub struct Module {
    pub directory: PathBuf,
    pub files: Vec<PathBuf>,
    /// One of its files is among those to check.
    is_found: bool,
    /// By their absolute directories.
    calls: Vec<PathBuf>,
    mentions_databricks: bool,
}

/// By absolute directory.
pub struct Graph(pub IndexMap<PathBuf, Module>);

impl Graph {
    /// The modules of all these files, and every local module that they call.
    pub fn of(found: &[PathBuf], around: &[PathBuf], files: &Files) -> Self {
        let mut graph = Graph(IndexMap::new());
        let holds_module = |directory: &&Path| listing(directory).iter().any(|path| ends_with(path, ".tf"));
        for (path, is_found) in found.iter().map(|path| (path, true)).chain(around.iter().map(|path| (path, false))) {
            let directory =
                if is_variables(path) { path.ancestors().skip(1).find(holds_module) } else { path.parent() };
            let Some(directory) = directory else { continue };
            let module = graph.add(directory);
            module.is_found |= is_found;
            // An editor's file may not be on disk yet.
            module.files.extend((is_found && path.parent() == Some(&module.directory)).then(|| path.clone()));
        }
        let mut done = 0;
        while done < graph.0.len() {
            let outlines = parallel::map(&Vec::from_iter(graph.0.values().skip(done)), |module| module.outline(files));
            for (calls, mentions_databricks) in outlines {
                calls.iter().for_each(|called| _ = graph.add(called));
                let module = &mut graph.0[done];
                module.calls = calls.iter().map(|called| absolute(called)).collect();
                module.mentions_databricks = mentions_databricks;
                done += 1;
            }
        }
        graph
    }

    fn add(&mut self, directory: &Path) -> &mut Module {
        self.0.entry(absolute(directory)).or_insert_with(|| Module {
            directory: directory.into(),
            files: listing(directory),
            is_found: false,
            calls: Vec::new(),
            mentions_databricks: false,
        })
    }

    /// Each module that nothing calls, with all below it, if that concerns Databricks and the files to check.
    pub fn roots(&self) -> Vec<(usize, BTreeSet<usize>)> {
        let reached: Vec<_> = (0..self.0.len()).map(|at| self.reach(at)).collect();
        let below = |(by, inner): (usize, &BTreeSet<usize>)| -> Vec<_> {
            inner.iter().copied().filter(|&at| !reached[at].contains(&by)).collect()
        };
        let called: BTreeSet<_> = reached.iter().enumerate().flat_map(below).collect();
        let is_wanted = |(at, inner): &(usize, BTreeSet<usize>)| {
            let modules = || inner.iter().map(|&at| &self.0[at]);
            !called.contains(at) && modules().any(|own| own.mentions_databricks) && modules().any(|own| own.is_found)
        };
        reached.into_iter().enumerate().filter(is_wanted).collect()
    }

    fn reach(&self, start: usize) -> BTreeSet<usize> {
        let (mut reached, mut pending) = (BTreeSet::new(), vec![start]);
        while let Some(at) = pending.pop() {
            if reached.insert(at) {
                pending.extend(self.0[at].calls.iter().filter_map(|called| self.0.get_index_of(called)));
            }
        }
        reached
    }

    /// The nearest module at or above a file.
    pub fn around(&self, file: &Path) -> Option<usize> {
        absolute(file).ancestors().find_map(|up| self.0.get_index_of(up))
    }
}

impl Module {
    /// The directories that it calls, and whether it mentions Databricks.
    fn outline(&self, files: &Files) -> (Vec<PathBuf>, bool) {
        let config = Config::read(&self.directory, &self.files, files, |text| text.contains("module"));
        // Through a link to a parent directory, one module would get new names without end.
        let real = |path: &Path| Path::new(".").join(path).canonicalize().ok();
        let is_new = |called: &PathBuf| {
            let mut above =
                called.ancestors().skip(1).filter(|up| up.file_name().is_some() || !called.starts_with(".."));
            real(called).is_none_or(|it| above.all(|up| real(up).as_ref() != Some(&it)))
        };
        let calls = config.of_kind("module").filter_map(|(_, call)| config.local_source(call));
        (calls.filter(is_new).collect(), config.mentions_databricks)
    }
}
