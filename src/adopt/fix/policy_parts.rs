//! The files from which Terraform builds policies. A rule that one of them lacks may well come from another.
//!
//! They are found in the text of the `.tf` files, since a module that is not evaluated may read them too.

use std::path::{Path, PathBuf};

use glob::Pattern;
use rustc_hash::FxHashMap;

use crate::source::{Files, absolute, checkout, repository, slashed};

/// For each repository that was asked about, the paths that its modules read.
#[derive(Default)]
pub struct PolicyParts(FxHashMap<PathBuf, Vec<Pattern>>);

impl PolicyParts {
    pub fn contains(&mut self, path: &Path) -> bool {
        let root = path.parent().and_then(repository).unwrap_or_else(checkout);
        let name = slashed(&absolute(path));
        self.0.entry(root).or_insert_with_key(|root| read_below(root)).iter().any(|pattern| pattern.matches(&name))
    }
}

fn read_below(root: &Path) -> Vec<Pattern> {
    let mut patterns = Vec::new();
    for entry in ignore::Walk::new(root).flatten() {
        if entry.path().extension().is_some_and(|extension| extension == "tf")
            && let Some(module) = entry.path().parent()
            && let Ok(source) = Files::default().read(entry.path())
        {
            let paths = file_calls(&source.text).into_iter().map(|path| slashed(&absolute(&module.join(path))));
            patterns.extend(paths.filter_map(|path| Pattern::new(&Pattern::escape(&path).replace("[*]", "*")).ok()));
        }
    }
    patterns
}

/// The argument of each `file(…)` and `templatefile(…)`, with `*` for what is computed.
fn file_calls(text: &str) -> Vec<String> {
    let mut paths = Vec::new();
    for (at, call) in text.match_indices("file(") {
        let before = text[..at].trim_end_matches("template").trim_end();
        let attribute = before.strip_suffix('=').unwrap_or_default().trim_end();
        // `definition = file(…)` reads a whole policy.
        if attribute.ends_with("definition") || attribute.ends_with("definition_overrides") {
            continue;
        }
        match text[at + call.len()..].trim_start().strip_prefix('"') {
            Some(literal) => paths.push(with_wildcards(literal.split('"').next().unwrap_or_default())),
            None if before.ends_with("decode(") => paths.push("*".into()),
            None => {}
        }
    }
    paths
}

fn with_wildcards(literal: &str) -> String {
    let literal = literal.replace("${path.module}", ".").replace("${path.root}", ".");
    let mut pieces = literal.split("${");
    let mut pattern = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        if !pattern.ends_with('*') {
            pattern.push('*');
        }
        pattern.push_str(piece.split_once('}').map_or("", |(_, rest)| rest));
    }
    // A computed start may be the module's own directory.
    pattern.strip_prefix("*/").map_or(pattern.clone(), |rest| format!("*{}", rest.trim_start_matches('*')))
}
