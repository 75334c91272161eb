//! Going through one tree of folders on every core, as its `.gitignore` files direct. It follows no link.
//!
//! The walkers of the `ignore` crate either use one core, or take longer to start and stop than most runs last.

use std::ffi::OsStr;
use std::fs::FileType;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::gitignore::{GITIGNORE, Patterns};
use crate::finding::Finding;
use crate::parallel;
use crate::source::{absolute, unreadable};

/// Opening a folder is quick, so a task takes several.
const FOLDERS_PER_TASK: usize = 16;

pub struct TreeWalk {
    /// Only `.gitignore` files decide, and no setting of the user's, so that every machine checks the same files.
    pub obeys_gitignore: bool,
    /// Whether those in the folders above the start count too.
    pub looks_above: bool,
    /// Entries of these names are passed over.
    pub skipped: &'static [&'static str],
    /// Whether to list a file, by its name.
    pub is_wanted: fn(&Path) -> bool,
}

/// What a walk finds. The paths begin with the start, as it was given.
#[derive(Default)]
pub struct Found {
    pub files: Vec<PathBuf>,
    pub links: Vec<PathBuf>,
    /// The folders that have a `.git`.
    pub repositories: Vec<PathBuf>,
    pub unreadable: Vec<Finding>,
    /// Yet to be opened.
    folders: Vec<Folder>,
}

struct Folder {
    path: PathBuf,
    patterns: Option<Arc<Patterns>>,
}

impl TreeWalk {
    pub fn run(&self, start: &Path) -> Found {
        let patterns = if self.obeys_gitignore && self.looks_above { Patterns::above(start) } else { None };
        let mut all = Found { folders: vec![Folder { path: start.into(), patterns }], ..Found::default() };
        while !all.folders.is_empty() {
            let level = std::mem::take(&mut all.folders);
            for found in parallel::chunks(&level, FOLDERS_PER_TASK, |folders| self.open_all(folders)) {
                all.files.extend(found.files);
                all.links.extend(found.links);
                all.repositories.extend(found.repositories);
                all.unreadable.extend(found.unreadable);
                all.folders.extend(found.folders);
            }
        }
        all
    }

    fn open_all(&self, folders: &[Folder]) -> Found {
        let mut found = Found::default();
        for folder in folders {
            if let Err(error) = self.open(folder, &mut found) {
                found.unreadable.push(unreadable(&folder.path, &error));
            }
        }
        found
    }

    fn open(&self, folder: &Folder, found: &mut Found) -> io::Result<()> {
        let is_here = folder.path.as_os_str().is_empty();
        let listing = if is_here { Path::new(".") } else { &folder.path }.read_dir()?;
        let name_and_type = |entry: io::Result<std::fs::DirEntry>| {
            let entry = entry?;
            Ok((entry.file_name(), entry.file_type()?))
        };
        let entries = listing.map(name_and_type).collect::<io::Result<Vec<_>>>()?;
        let has = |wanted: &str| entries.iter().any(|(name, _)| name == wanted);

        let mut patterns = folder.patterns.clone();
        if has(".git") {
            found.repositories.push(folder.path.clone());
            patterns = None;
        }
        if self.obeys_gitignore && has(GITIGNORE) {
            patterns = Patterns::with(&absolute(&folder.path), patterns);
        }
        let matcher = patterns.as_ref().map(|patterns| (patterns, absolute(&folder.path)));
        for (name, kind) in entries.iter().filter(|(name, kind)| self.may_matter(name, *kind)) {
            if matcher.as_ref().is_some_and(|(patterns, folder)| patterns.ignore(&folder.join(name), kind.is_dir())) {
                continue;
            }
            let path = folder.path.join(name);
            if kind.is_dir() {
                found.folders.push(Folder { path, patterns: patterns.clone() });
            } else if kind.is_symlink() {
                found.links.push(path);
            } else {
                found.files.push(path);
            }
        }
        Ok(())
    }

    fn may_matter(&self, name: &OsStr, kind: FileType) -> bool {
        let is_skipped = name == ".git" || self.skipped.iter().any(|skipped| name == *skipped);
        !is_skipped && (kind.is_dir() || kind.is_symlink() || kind.is_file() && (self.is_wanted)(name.as_ref()))
    }
}
