//! Reading a root file and its includes into one tree.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::coerce::coerce;
use super::log::{Log, invalid};
use super::merge::merge;
use super::{Bundle, ROOT_NAMES, fields, variables};
use crate::finding::{Finding, Rule, Severity};
use crate::parallel;
use crate::source::yaml::{self, Dialect};
use crate::source::{
    Files, Node, Parsed, Source, Span, Spanned, Text, Value, boundary, escapes, leaves_by_link, normalize, walk,
};

/// Whether a file declares bundle resources, at its top or in a target.
pub fn is_fragment(file: &Node) -> bool {
    let mut found = false;
    for pattern in ["resources", "targets.*.resources"] {
        walk::each(file, pattern, &mut |resources| {
            found |= resources.entries().iter().any(|kind| {
                fields::field("config.Resources", &kind.key).is_some()
                    && kind.node.entries().iter().any(|resource| resource.node.as_map().is_some())
            });
        });
    }
    found
}

pub fn from_root(path: &Path, files: &Files, log: &mut Log) -> Option<Bundle> {
    let path = normalize(path);
    let source = files.read(&path).map_err(|error| log.refuse(error)).ok()?;
    let mut loader = Loader::new(&source, files.clone(), log);
    let roots = ROOT_NAMES.map(|name| loader.bundle.directory.join(name));
    if let Some(other) = roots.iter().find(|root| **root != path && root.is_file()) {
        let message = format!("{} is a root file too, and a bundle has only one", other.display());
        loader.log.refuse(invalid(&Span::start_of(&source), message));
    }
    let root = loader.fit(parsed(&source))?;
    if root.is_null() {
        loader.log.refuse(invalid(&root.span, "the root file is empty").help("it needs at least `bundle.name`"));
    }
    let patterns = walk::items(&root, "include").to_vec();
    loader.absorb(root);
    let mut seen: FxHashSet<_> = roots.into_iter().chain([path]).collect();
    let repository = boundary(&loader.bundle.directory).filter(|top| top.join(".git").exists());
    for pattern in &patterns {
        loader.include_matches(pattern, repository.as_deref(), &mut seen, files);
    }
    Some(loader.finish())
}

pub fn from_fragments(fragments: &[Arc<Source>], log: &mut Log) -> Option<Bundle> {
    let mut loader = Loader::new(fragments.first()?, Files::default(), log);
    loader.bundle.partial = true;
    parallel::map(fragments, parsed).into_iter().for_each(|fragment| loader.include(fragment));
    walk::set_default(&mut loader.bundle.base, "bundle.name", walk::string("bundle"));
    Some(loader.finish())
}

/// The CLI takes the bundle's own directory for part of each pattern.
pub fn require_plain_directory(bundle: &Bundle, log: &mut Log) {
    let directory = normalize(&std::path::absolute(bundle.directory.join(".")).unwrap_or_default());
    if directory.to_string_lossy().contains(['*', '?', '[', ']', '^'])
        && let Some(first) = walk::items(&bundle.base, "include").first()
    {
        let message = "the Databricks CLI cannot include files, because the bundle's path contains one of `*?[]^`";
        log.refuse(invalid(&first.span, message).help("rename the directory"));
    }
}

/// The files that an `include` entry names, as Go's `filepath.Glob` finds them: `**` is no more than `*`.
fn matches(directory: &Path, entry: &Node, files: &Files) -> Result<Vec<PathBuf>, Finding> {
    let written = entry.as_str().unwrap_or_default();
    let refuse = |problem: &str| invalid(&entry.span, format!("`{written}` {problem}"));
    if Path::new(written).has_root() {
        return Err(refuse("is absolute, and an include must be relative to the root file"));
    }
    let mut pattern: Vec<char> = written.replace("[^", "[!").chars().collect();
    pattern.dedup_by(|a, b| (*a, *b) == ('*', '*'));
    let pattern = Path::new(&glob::Pattern::escape(&directory.to_string_lossy())).join(String::from_iter(pattern));
    let mut paths = files.glob(&normalize(&pattern)).map_err(|problem| refuse(&problem))?;
    if paths.is_empty() && !written.contains(['*', '?', '[']) {
        return Err(refuse("is included, but there is no such file"));
    }
    paths.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    Ok(paths)
}

type File = (Arc<Source>, Result<Parsed, Finding>);

fn parsed(source: &Arc<Source>) -> File {
    (Arc::clone(source), yaml::parse(source, Dialect::Bundle))
}

struct Loader<'a> {
    bundle: Bundle,
    /// Outside targets, a key names one resource or script in the whole bundle.
    keys: FxHashMap<Text, Span>,
    log: &'a mut Log,
}

impl<'a> Loader<'a> {
    fn new(first: &Arc<Source>, reader: Files, log: &'a mut Log) -> Self {
        let empty = walk::empty_map(&Span::start_of(first));
        let bundle = Bundle {
            directory: first.path.parent().map(Path::to_owned).unwrap_or_default(),
            reader,
            sources: Vec::new(),
            base: empty.clone(),
            targets: empty,
            dropped: FxHashMap::default(),
            partial: false,
            declared_targets: Vec::new(),
            unmatched_includes: Vec::new(),
        };
        Self { bundle, keys: FxHashMap::default(), log }
    }

    fn give_up_on(&mut self, error: Finding) {
        self.bundle.partial = true;
        self.log.refuse(error);
    }

    fn fit(&mut self, (source, parsed): File) -> Option<Node> {
        self.bundle.sources.push(Arc::clone(&source));
        let parsed = parsed.map_err(|error| self.give_up_on(error)).ok()?;
        let mut duplicates = Vec::new();
        let mut file = parsed.first(&source, &mut duplicates);
        duplicates.into_iter().for_each(|finding| self.log.fault(finding));
        if !file.is_null() && file.as_map().is_none() {
            self.give_up_on(invalid(&file.span, format!("a bundle file must be a map, and this is {}", file.kind())));
            return None;
        }
        // Each target is checked against the schema by itself, so that a dropped field is reported for that target only.
        let sections = ["targets", "environments"].map(|key| walk::take(&mut file, key));
        coerce(&mut file, fields::ROOT, &[], self.bundle.dropped.entry(None).or_default());
        for mut section in sections.into_iter().flatten() {
            let names = section.node.entries().iter().map(|target| Spanned::new(target.key.as_str(), &target.key_span));
            self.bundle.declared_targets.extend(names);
            match &mut section.node.value {
                Value::Map(targets) => targets.retain(|name, target| {
                    walk::each_mut(target, "variables.*", &mut variables::expand_shorthand);
                    let dropped = self.bundle.dropped.entry(Some(name.into())).or_default();
                    coerce(target, "config.Target", &[name], dropped)
                }),
                Value::Null => continue,
                _ => {
                    self.log.refuse(invalid(&section.node.span, format!("`{}` takes a map", section.key)));
                    continue;
                }
            }
            file.as_map_mut()?.insert(section);
        }
        Some(file)
    }

    /// Includes the files that one entry of `include` names, unless they are `seen` or lie outside the `repository`.
    fn include_matches(
        &mut self,
        pattern: &Node,
        repository: Option<&Path>,
        seen: &mut FxHashSet<PathBuf>,
        files: &Files,
    ) {
        let paths = matches(&self.bundle.directory, pattern, files).unwrap_or_else(|error| {
            self.give_up_on(error);
            Vec::new()
        });
        if paths.is_empty() {
            let written = pattern.as_str().unwrap_or_default();
            self.bundle.unmatched_includes.push(normalize(&self.bundle.directory.join(written)));
        }
        let is_outside = |path: &PathBuf| leaves_by_link(path) || repository.is_some_and(|top| escapes(path, top));
        let (outside, paths): (Vec<_>, Vec<_>) = paths.into_iter().partition(is_outside);
        if !outside.is_empty() {
            let message = "this includes files outside the repository, which were not read";
            self.give_up_on(
                Finding::new(Rule::Unchecked, &pattern.span, message).help("copy them into the repository"),
            );
        }
        let is_data = |path: &PathBuf| {
            path.extension().is_some_and(|end| ["yml", "yaml", "json"].iter().any(|known| end == *known))
        };
        let (data, others): (Vec<_>, Vec<_>) =
            paths.into_iter().filter(|path| seen.insert(path.clone())).partition(is_data);
        for path in others {
            let message = format!("this includes {}, which is neither YAML nor JSON", path.display());
            self.log.refuse(invalid(&pattern.span, message).help("end the pattern in `.yml`"));
        }
        let read = |path: &PathBuf| match files.read(path) {
            Ok(source) => parsed(&source),
            Err(error) => (Arc::clone(&error.span.source), Err(error)),
        };
        parallel::map(&data, read).into_iter().for_each(|file| self.include(file));
    }

    fn include(&mut self, file: File) {
        let Some(mut file) = self.fit(file) else { return };
        if let Some(nested) = walk::take(&mut file, "include") {
            let finding = invalid(&nested.key_span, "the Databricks CLI follows `include` only in the root file");
            self.log.fault(finding.severity(Severity::Warning).help("move these entries to the root file"));
        }
        self.absorb(file);
    }

    fn absorb(&mut self, file: Node) {
        let resources = walk::entries(&file, "resources").iter().flat_map(|kind| kind.node.entries());
        for entry in resources.chain(walk::entries(&file, "scripts")) {
            if let Some(first) = self.keys.insert(entry.key.clone(), entry.key_span.clone()) {
                let finding =
                    invalid(&entry.key_span, format!("two resources or scripts have the key `{}`", entry.key));
                let help = "rename one; only a target may add to a resource";
                self.log.refuse(finding.subject(entry.key.as_str()).related(&first, "the other one").help(help));
            }
        }
        merge(&mut self.bundle.base, file, self.log);
    }

    fn finish(mut self) -> Bundle {
        let [targets, old] = ["targets", "environments"].map(|key| walk::take(&mut self.bundle.base, key));
        if let (Some(_), Some(old)) = (&targets, &old) {
            self.log.refuse(invalid(&old.key_span, "`environments` is the old name of `targets`; use only `targets`"));
        }
        match targets.or(old).filter(|section| !section.node.entries().is_empty()) {
            Some(section) => self.bundle.targets = section.node,
            None => walk::set(&mut self.bundle.targets, "default", Value::Null),
        }
        self.bundle
    }
}
