//! Listing the files below a directory that are worth opening.

mod gitignore;
mod tree;

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::file_kinds::is_candidate;
use super::tracked;
use crate::finding::{Finding, Rule};
use crate::source::{Span, absolute, boundary, escapes, leaves_by_link, link_out, unreadable};
use tree::TreeWalk;

/// They hold copies that tools made, and are not always git-ignored.
pub const CACHES: [&str; 6] =
    [".terraform", ".terragrunt-cache", ".databricks", ".venv", "node_modules", ".ipynb_checkpoints"];

pub struct Listing {
    /// None of them is behind a link that leaves the repository.
    pub files: Vec<PathBuf>,
    /// What could not be listed.
    pub findings: Vec<Finding>,
    linked_folders: Vec<PathBuf>,
    /// No link is followed out of this directory.
    boundary: PathBuf,
    obeys_gitignore: bool,
    /// Whether to list a file, by its name.
    is_wanted: fn(&Path) -> bool,
}

pub fn walk(start: &Path, obeys_gitignore: bool) -> Listing {
    list(start, obeys_gitignore, is_candidate)
}

/// The files that [`walk`] comes across, whatever their names.
pub fn every_file(start: &Path) -> Vec<PathBuf> {
    list(start, true, |_| true).files
}

fn list(start: &Path, obeys_gitignore: bool, is_wanted: fn(&Path) -> bool) -> Listing {
    let boundary = boundary(start).unwrap_or_else(|| absolute(start));
    let mut listing = Listing {
        files: Vec::new(),
        findings: Vec::new(),
        linked_folders: Vec::new(),
        boundary,
        obeys_gitignore,
        is_wanted,
    };
    if escapes(start, &listing.boundary) {
        listing.findings.push(link_out(start));
        return listing;
    }
    listing.add_tree(start, true);
    // Following every link would take every way through them, and 40 pairs of links make 2^40 ways.
    // So a link is followed only to a tree that has not been walked and does not hold the start.
    let Ok(real_start) = absolute(start).canonicalize() else { return listing };
    let mut walked = vec![real_start.clone()];
    while !listing.linked_folders.is_empty() {
        let mut links: Vec<_> =
            listing.linked_folders.drain(..).filter_map(|link| Some((link.canonicalize().ok()?, link))).collect();
        links.sort();
        for (target, link) in links {
            if !real_start.starts_with(&target) && !walked.iter().any(|tree| target.starts_with(tree)) {
                walked.push(target);
                listing.add_tree(&link, false);
            }
        }
    }
    listing
}

impl Listing {
    fn add_tree(&mut self, folder: &Path, is_start: bool) {
        let (tracked, first_file) = (tracked::below(folder), self.files.len());
        // Something may be skipped only if git can say which of it is tracked all the same.
        let may_skip = tracked.is_some();
        let walk = TreeWalk {
            obeys_gitignore: self.obeys_gitignore && may_skip,
            looks_above: is_start,
            skipped: if may_skip { &CACHES } else { &[] },
            is_wanted: self.is_wanted,
        };
        let found_repositories = self.add_found(walk.run(folder));
        let mut repositories = vec![(folder.to_owned(), tracked.unwrap_or_default())];
        for inner in found_repositories.into_iter().filter(|inner| inner != folder) {
            let tracked = self.tracked_or_walk_whole(&inner);
            repositories.push((inner, tracked));
        }
        self.add_tracked(repositories, first_file);
    }

    /// What git tracks in a repository inside the tree. If git cannot say, that is walked anew and nothing is skipped.
    fn tracked_or_walk_whole(&mut self, repository: &Path) -> tracked::Tracked {
        tracked::below(repository).unwrap_or_else(|| {
            self.files.retain(|file| !file.starts_with(repository));
            let walk = TreeWalk { obeys_gitignore: false, looks_above: false, skipped: &[], is_wanted: self.is_wanted };
            self.add_found(walk.run(repository));
            tracked::Tracked::default()
        })
    }

    /// Returns the repositories that the walk came across.
    fn add_found(&mut self, found: tree::Found) -> BTreeSet<PathBuf> {
        self.files.extend(found.files);
        self.findings.extend(found.unreadable);
        found.links.into_iter().for_each(|link| self.add_link(link));
        BTreeSet::from_iter(found.repositories)
    }

    /// Adds what the walk has skipped of each repository. Its files start at `first_file`.
    fn add_tracked(&mut self, mut repositories: Vec<(PathBuf, tracked::Tracked)>, first_file: usize) {
        let mut known: FxHashSet<PathBuf> = repositories.iter().map(|(folder, _)| folder.clone()).collect();
        if repositories.iter().any(|(_, tracked)| !tracked.files.is_empty()) {
            known.extend(self.files[first_file..].iter().cloned());
            known.extend(self.findings.iter().map(|finding| finding.span.source.path.clone()));
        }
        while let Some((folder, tracked)) = repositories.pop() {
            // A link to a folder usually has no extension.
            let is_wanted = self.is_wanted;
            let may_matter = |path: &&PathBuf| is_wanted(path) || path.extension().is_none();
            for path in tracked.files.iter().filter(may_matter).map(|path| folder.join(path)) {
                if known.insert(path.clone()) {
                    match path.symlink_metadata() {
                        Ok(found) if found.is_symlink() => self.add_link(path),
                        Ok(found) if found.is_file() && is_wanted(&path) => {
                            if leaves_by_link(&path) {
                                self.findings.push(link_out(&path));
                            } else {
                                self.files.push(path);
                            }
                        }
                        _ => {}
                    }
                }
            }
            let submodules =
                BTreeSet::from_iter(tracked.submodules.into_iter().chain(tracked::listed_submodules(&folder)));
            for path in submodules.iter().map(|path| folder.join(path)) {
                if !absolute(&path).read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
                    self.findings.push(missing_submodule(&path));
                } else if path.join(".git").exists() && known.insert(path.clone()) {
                    let tracked = self.tracked_or_walk_whole(&path);
                    repositories.push((path, tracked));
                }
            }
        }
    }

    fn add_link(&mut self, path: PathBuf) {
        let is_wanted = (self.is_wanted)(&path);
        match path.metadata() {
            Ok(target) if !target.is_dir() && !is_wanted => {}
            Ok(_) if escapes(&path, &self.boundary) => self.findings.push(link_out(&path)),
            Ok(target) if target.is_dir() => self.linked_folders.push(path),
            Ok(target) if target.is_file() => self.files.push(path),
            // On another machine it may lead to inputs.
            Err(_) if (is_wanted || path.extension().is_none()) && self.points_out(&path) => {
                self.findings.push(link_out(&path));
            }
            // Reading a dangling link that is named like an input reports it.
            Err(_) if is_wanted => self.files.push(path),
            // It may lead to a folder of inputs.
            Err(error) if error.kind() == ErrorKind::PermissionDenied => self.findings.push(unreadable(&path, &error)),
            _ => {}
        }
    }

    fn points_out(&self, link: &Path) -> bool {
        link.read_link().is_ok_and(|target| !absolute(&link.with_file_name(target)).starts_with(&self.boundary))
    }
}

fn missing_submodule(path: &Path) -> Finding {
    Finding::new(
        Rule::Unchecked,
        &Span::of_path(path),
        "this submodule is not checked out, so its files were not checked",
    )
    .help("run `git submodule update --init`, or leave it out with `--exclude`")
}
