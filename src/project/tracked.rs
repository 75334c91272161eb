//! What git tracks. A `.gitignore` does not keep such a file from being deployed.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::source::{Files, absolute, repository};

/// A file of this name in `.git` says that the tree holds a commit's files and nothing else.
pub const ALL_TRACKED: &str = "brickguard-all-tracked";

/// The paths are from the directory that was asked about.
#[derive(Default)]
pub struct Tracked {
    pub files: Vec<PathBuf>,
    pub submodules: Vec<PathBuf>,
}

/// What git tracks below a directory. `None` if any file there may be tracked, as when git cannot be run.
pub fn below(directory: &Path) -> Option<Tracked> {
    let Some(top) = repository(directory) else { return Some(Tracked::default()) };
    let git_directory = top.join(".git");
    if git_directory.join(ALL_TRACKED).exists() {
        return None;
    }
    let mut tracked = Tracked::default();
    if git_directory.is_dir() && !git_directory.join("index").exists() {
        return Some(tracked);
    }
    let listing = git(directory, &["ls-files", "--stage", "-z"])?;
    for (header, path) in listing.split('\0').filter_map(|line| line.split_once('\t')) {
        let list = if header.starts_with("160000") { &mut tracked.submodules } else { &mut tracked.files };
        list.push(path.into());
    }
    Some(tracked)
}

pub fn is_tracked(file: &Path) -> bool {
    let (Some(directory), Some(name)) = (file.parent(), file.file_name()) else { return false };
    git(directory, &["ls-files", "--error-unmatch", "--", &name.to_string_lossy()]).is_some()
}

/// What git prints when it is asked about the repository around a directory. `None` if it fails.
pub fn git(directory: &Path, arguments: &[&str]) -> Option<String> {
    let mut git = Command::new("git");
    // A repository's settings can name a program for `fsmonitor`, and reading needs none.
    git.args(["-c", "core.fsmonitor=false"]).args(arguments).current_dir(absolute(directory));
    // A hook is given these for the top of its own repository, which may not be this directory.
    git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    // A partial clone would otherwise fetch what it lacks.
    git.env("GIT_NO_LAZY_FETCH", "1");
    let output = git.stdin(Stdio::null()).output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The submodules below a directory that `.gitmodules` lists. An archive of a repository has that file, and no index.
pub fn listed_submodules(directory: &Path) -> Vec<PathBuf> {
    let directory = absolute(directory);
    let top = repository(&directory).unwrap_or_else(|| directory.clone());
    let Ok(source) = Files::default().read(&top.join(".gitmodules")) else { return Vec::new() };
    let settings = source.text.lines().filter_map(|line| line.split_once('='));
    let paths =
        settings.filter(|(key, _)| key.trim() == "path").map(|(_, path)| top.join(path.trim().trim_matches('"')));
    paths.filter_map(|path| Some(absolute(&path).strip_prefix(&directory).ok()?.to_owned())).collect()
}
