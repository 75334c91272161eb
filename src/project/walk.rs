//! Listing the files below a directory that are worth opening.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use ignore::{DirEntry, WalkBuilder, WalkState};
use rustc_hash::FxHashSet;

use super::file_kinds::is_candidate;
use super::tracked;
use crate::finding::{Finding, Rule};
use crate::source::{Span, absolute, boundary, escapes, leaves_by_link, link_out, repository, unreadable};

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
    // The walker could follow links, but it would take every way through them, and 40 pairs of links make 2^40 ways.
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

enum Found {
    File(PathBuf),
    Link(PathBuf),
    Unreadable(Finding),
}

/// Starting the walker's threads takes as long as walking this many entries, so only a larger tree gets them.
const ENTRIES_FOR_ONE_THREAD: usize = 512;

/// What a walk finds, in no order.
fn run(walker: &WalkBuilder, classify: impl Fn(Result<DirEntry, ignore::Error>) -> Option<Found> + Sync) -> Vec<Found> {
    let first: Vec<_> = walker.build().take(ENTRIES_FOR_ONE_THREAD).collect();
    if first.len() < ENTRIES_FOR_ONE_THREAD {
        return first.into_iter().filter_map(classify).collect();
    }
    let (sender, all) = mpsc::channel();
    walker.build_parallel().run(|| {
        Box::new(|entry| {
            if let Some(found) = classify(entry) {
                // The receiver outlives the walk.
                let _ = sender.send(found);
            }
            WalkState::Continue
        })
    });
    all.try_iter().collect()
}

impl Listing {
    fn add_tree(&mut self, folder: &Path, is_start: bool) {
        let tracked = tracked::below(folder);
        let (top, first_file) = (absolute(folder), self.files.len());
        let as_typed = |path: &Path| folder.iter().chain(path.strip_prefix(&top).unwrap_or(path)).collect::<PathBuf>();
        let may_skip = tracked.is_some();
        let obeys_gitignore = self.obeys_gitignore && may_skip;
        let (sender, git_directories) = mpsc::channel();
        let mut walker = WalkBuilder::new(&top);
        // Only `.gitignore` files decide, and no setting of the user's, so that every machine checks the same files.
        walker.standard_filters(false).git_ignore(obeys_gitignore).parents(obeys_gitignore && is_start);
        // Inside a repository, `require_git` makes the search for `.gitignore` files stop at its top.
        walker.require_git(is_start && repository(folder).is_some());
        walker.filter_entry(move |entry: &DirEntry| {
            if entry.file_name() == ".git" {
                // The receiver outlives the walk.
                let _ = sender.send(entry.path().to_owned());
                return false;
            }
            !(may_skip && CACHES.iter().any(|cache| entry.file_name() == *cache))
        });
        let is_wanted = self.is_wanted;
        let classify = |entry: Result<DirEntry, ignore::Error>| match entry {
            Ok(entry) if entry.depth() == 0 => None,
            Ok(entry) if entry.path_is_symlink() => Some(Found::Link(as_typed(entry.path()))),
            Ok(entry) => {
                let is_file = entry.file_type().is_some_and(|kind| kind.is_file());
                (is_file && is_wanted(entry.file_name().as_ref())).then(|| Found::File(as_typed(entry.path())))
            }
            Err(error) => {
                // Any other error is a malformed line of a `.gitignore`, which git passes over too.
                let cause = error.io_error()?;
                let path = if let ignore::Error::WithPath { path, .. } = &error { path } else { &top };
                // The walker wraps the system's error in one that repeats the path.
                let cause = std::error::Error::source(cause).unwrap_or(cause);
                Some(Found::Unreadable(unreadable(&as_typed(path), &cause)))
            }
        };
        for found in run(&walker, classify) {
            match found {
                Found::File(path) => self.files.push(path),
                Found::Link(path) => self.add_link(path),
                Found::Unreadable(finding) => self.findings.push(finding),
            }
        }
        let mut repositories = vec![(folder.to_owned(), tracked.unwrap_or_default())];
        for inner in BTreeSet::from_iter(git_directories.try_iter().filter_map(|path| Some(as_typed(path.parent()?)))) {
            if inner != folder {
                let tracked = tracked::below(&inner).unwrap_or_default();
                repositories.push((inner, tracked));
            }
        }
        self.add_tracked(repositories, first_file);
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
                    let tracked = tracked::below(&path).unwrap_or_default();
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
