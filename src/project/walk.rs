//! Listing the files below a directory that are worth opening.
//!
//! It runs on the thread pool that then reads them. `ignore`'s own walker starts threads and polls, which takes as long as
//! the rest of a small run.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use ignore::gitignore::Gitignore;

use super::discover::is_candidate;
use crate::finding::Finding;
use crate::parallel;
use crate::source::{absolute, unreadable};

/// They hold copies that tools made, and are not always git-ignored.
const CACHES: [&str; 6] = [".git", ".terraform", ".terragrunt-cache", ".databricks", ".venv", "node_modules"];
/// Fewer folders are not worth another thread.
const FOLDERS_A_TASK: usize = 8;

#[derive(Default)]
pub struct Listing {
    pub files: Vec<PathBuf>,
    /// What could not be listed.
    pub findings: Vec<Finding>,
    linked_folders: Vec<PathBuf>,
}

/// Only `.gitignore` files decide, and no setting of the user's, so that every machine checks the same files.
pub fn walk(start: &Path, obey_gitignore: bool) -> Listing {
    let (here, top) = (absolute(Path::new("")), absolute(start));
    let above = top.ancestors().zip(top.ancestors().skip(1)).take_while(|(inner, _)| !inner.join(".git").exists());
    let files = above.map(|(_, outer)| outer.join(".gitignore")).filter(|file| obey_gitignore && file.is_file());
    let outer: Vec<Gitignore> = files.map(|file| Gitignore::new(file).0).collect();
    let walker = Walker { here, obey_gitignore };
    let mut listing = Listing::default();
    walker.folder(start, &outer.iter().rev().collect::<Vec<_>>(), &mut listing);
    // A link is followed only to a tree that has not been walked and does not hold the start, so that loops end.
    let mut walked = Vec::new();
    while !listing.linked_folders.is_empty() {
        walked.extend(walked.is_empty().then(|| top.canonicalize().ok()).flatten());
        let mut links: Vec<_> =
            listing.linked_folders.drain(..).filter_map(|link| Some((link.canonicalize().ok()?, link))).collect();
        links.sort();
        for (real, link) in links {
            let holds_start = walked.first().is_some_and(|start: &PathBuf| start.starts_with(&real));
            if !holds_start && !walked.iter().any(|known| real.starts_with(known)) {
                walked.push(real);
                walker.folder(&link, &[], &mut listing);
            }
        }
    }
    listing
}

struct Walker {
    here: PathBuf,
    obey_gitignore: bool,
}

impl Walker {
    /// `outer` holds the `.gitignore` files above, the nearest last.
    fn folder(&self, path: &Path, outer: &[&Gitignore], listing: &mut Listing) {
        let opened = std::fs::read_dir(if path.as_os_str().is_empty() { Path::new(".") } else { path });
        let read = |entry: std::fs::DirEntry| Ok((entry.file_name(), entry.file_type()?));
        let entries: Vec<_> = match opened.and_then(|entries| entries.map(|entry| read(entry?)).collect()) {
            Ok(entries) => entries,
            Err(error) => return listing.findings.push(unreadable(path, &error)),
        };
        let whole = |path: &Path| crate::source::normalize(&self.here.join(path));
        let has_own = self.obey_gitignore && entries.iter().any(|(name, _)| name == ".gitignore");
        let own = has_own.then(|| Gitignore::new(whole(path).join(".gitignore")).0);
        let rules: Vec<&Gitignore> = outer.iter().copied().chain(&own).collect();
        let is_ignored = |path: &Path, is_folder| {
            let path = (!rules.is_empty()).then(|| whole(path));
            let mut verdicts = rules.iter().rev().filter_map(|rules| Some(rules.matched(path.as_ref()?, is_folder)));
            verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
        };
        let mut folders = Vec::new();
        for (name, kind) in entries {
            // A dangling link counts as a file, so that one named like an input is reported.
            let target = kind.is_symlink().then(|| path.join(&name).metadata());
            let is_barred = matches!(&target, Some(Err(error)) if error.kind() == ErrorKind::PermissionDenied);
            let list = match target.and_then(Result::ok).map_or(kind, |target| target.file_type()) {
                real if real.is_dir() && CACHES.iter().any(|cache| name == *cache) => continue,
                real if real.is_dir() && kind.is_symlink() => &mut listing.linked_folders,
                real if real.is_dir() => &mut folders,
                real if (real.is_file() || real.is_symlink()) && is_candidate(name.as_ref()) => &mut listing.files,
                // It may be a folder, and listing it says why that cannot be told.
                _ if is_barred => &mut folders,
                _ => continue,
            };
            list.extend(Some(path.join(name)).filter(|path| !is_ignored(path, kind.is_dir())));
        }
        let some = |folders: &[PathBuf], listing: &mut Listing| {
            folders.iter().for_each(|inner| self.folder(inner, &rules, listing))
        };
        if folders.len() <= FOLDERS_A_TASK {
            return some(&folders, listing);
        }
        let apart = |folders: &[PathBuf]| {
            let mut listing = Listing::default();
            some(folders, &mut listing);
            listing
        };
        for mut part in parallel::chunks(&folders, FOLDERS_A_TASK, apart) {
            listing.files.append(&mut part.files);
            listing.findings.append(&mut part.findings);
            listing.linked_folders.append(&mut part.linked_folders);
        }
    }
}
