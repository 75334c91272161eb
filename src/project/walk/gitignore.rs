//! The patterns of `.gitignore` files, read as git reads them.

use std::path::Path;
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::source::{absolute, repository};

pub const GITIGNORE: &str = ".gitignore";

/// One `.gitignore`, and those of the folders around it.
pub struct Patterns {
    nearest: Gitignore,
    outer: Option<Arc<Patterns>>,
}

impl Patterns {
    /// Adds the `.gitignore` of a folder.
    pub fn with(folder: &Path, outer: Option<Arc<Self>>) -> Option<Arc<Self>> {
        match read(folder) {
            Some(nearest) if !nearest.is_empty() => Some(Arc::new(Self { nearest, outer })),
            _ => outer,
        }
    }

    /// Those above a folder, up to the top of its repository. Outside git, none above the working directory counts.
    pub fn above(start: &Path) -> Option<Arc<Self>> {
        let (start, top) = (absolute(start), repository(start).unwrap_or_else(|| absolute(Path::new(""))));
        let folders: Vec<&Path> = start.ancestors().skip(1).take_while(|folder| folder.starts_with(&top)).collect();
        folders.into_iter().rev().fold(None, |outer, folder| Self::with(folder, outer))
    }

    /// The nearest pattern that matches the absolute path decides.
    pub fn ignore(&self, path: &Path, is_folder: bool) -> bool {
        let all = std::iter::successors(Some(self), |patterns| patterns.outer.as_deref());
        let mut verdicts = all.map(|patterns| patterns.nearest.matched(path, is_folder));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}

/// `None` if the file cannot be read. Like git, this follows no link to it and passes over a malformed line.
fn read(folder: &Path) -> Option<Gitignore> {
    let path = folder.join(GITIGNORE);
    path.symlink_metadata().ok().filter(|found| found.is_file())?;
    let bytes = std::fs::read(path).ok()?;
    let mut builder = GitignoreBuilder::new(folder);
    builder.allow_unclosed_class(false);
    for line in String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').lines() {
        let _ = builder.add_line(None, &as_glob(line));
    }
    builder.build().ok()
}

/// The `ignore` crate reads `{a,b}` as a choice and `***` as `*`. To git they are plain text and `**`.
fn as_glob(pattern: &str) -> String {
    let (mut glob, mut stars) = (String::with_capacity(pattern.len()), 0);
    let mut characters = pattern.chars();
    while let Some(c) = characters.next() {
        stars = if c == '*' { stars + 1 } else { 0 };
        match c {
            '\\' => glob.extend([c].into_iter().chain(characters.next())),
            '{' | '}' => glob.extend(['\\', c]),
            '*' if stars > 2 => {}
            _ => glob.push(c),
        }
    }
    glob
}
