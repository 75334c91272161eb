//! `generated/.manifest`: the hash of each file that `generate` wrote, and each grant that it ever emitted.
//!
//! Every line stands alone, so the two sides of a merge conflict read as their union.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::{Component, Path};
use std::sync::Arc;

use super::tracked::git;
use crate::finding::{Finding, Rule};
use crate::source::{Source, Span, hex_digest};

const HEADER: &str =
    "# Written by brickguard. Commit it: it tells your edits from stale output, and remembers grants to revoke.";
const VERSION: &str = "1";

#[derive(Clone, Default, PartialEq)]
pub struct Manifest {
    /// By path under `generated/`. A file has two hashes while it is being replaced.
    pub files: BTreeMap<String, BTreeSet<String>>,
    pub grants: BTreeSet<String>,
}

impl Manifest {
    /// Line ends are no edit.
    pub fn hash(text: &str) -> String {
        hex_digest(&text.replace("\r\n", "\n"), 32)
    }

    pub fn read(source: &Arc<Source>) -> Result<Manifest, Finding> {
        let mut manifest = Manifest::default();
        for (at, line) in source.text.lines().map(str::trim).enumerate() {
            let is_inside = |path: &str| Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
            match line.split_once(' ').unwrap_or((line, "")) {
                ("version", VERSION) => {}
                ("file", rest) if let Some((hash, path)) = rest.split_once(' ').filter(|(_, path)| is_inside(path)) => {
                    manifest.files.entry(path.into()).or_default().insert(hash.into());
                }
                ("grant", rest) if let Ok(grant) = serde_json::from_str(rest) => drop(manifest.grants.insert(grant)),
                ("" | "#" | "<<<<<<<" | "|||||||" | "=======" | ">>>>>>>", _) => {}
                (word, _) => {
                    let help = if word == "version" { "it needs a newer brickguard" } else { "restore it from git" };
                    let span = Span::new(source, source.line_range(at + 1));
                    return Err(
                        Finding::new(Rule::Syntax, &span, "this line of the manifest cannot be read").help(help)
                    );
                }
            }
        }
        Ok(manifest)
    }

    /// The grants in the manifest as git holds it, in the last commit and in the index. None outside a repository.
    ///
    /// `root` is the spec's directory, and `path` leads from there to the manifest.
    pub fn grants_in_git(root: &Path, path: &str) -> Result<BTreeSet<String>, Finding> {
        let mut grants = BTreeSet::new();
        for revision in ["HEAD", ""] {
            if let Some(text) = git(root, &["cat-file", "blob", &format!("{revision}:./{path}")]) {
                let text = text.trim_start_matches('\u{feff}');
                grants.extend(Manifest::read(&Source::new(root.join(path), text))?.grants);
            }
        }
        Ok(grants)
    }

    pub fn to_text(&self) -> String {
        let mut text = format!("{HEADER}\nversion {VERSION}\n");
        for (path, hash) in self.files.iter().flat_map(|(path, hashes)| hashes.iter().map(move |hash| (path, hash))) {
            let _ = writeln!(text, "file {hash} {path}");
        }
        for grant in &self.grants {
            let _ = writeln!(text, "grant {}", serde_json::json!(grant));
        }
        text
    }
}
