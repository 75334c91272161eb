//! The files of a commit in a scratch directory. The working tree and the index are only read.

use std::fs;
use std::io::{self, BufRead, Read, Seek, Write};
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use super::scope::Side;
use crate::project;
use crate::source::{normalize, slashed};

/// Terraform can read a file of any name, and a baseline can have any. Above this size, only inputs are unpacked.
const LARGEST_OTHER_FILE: u64 = 4 << 20;

const SUBMODULE: &str = "160000";
const LINK: &str = "120000";

pub struct Base {
    /// The commit's files.
    pub tree: TempDir,
    /// The top of the working tree, from the working directory; and the reverse.
    pub top: PathBuf,
    pub prefix: PathBuf,
    /// From the path at the base to the path now.
    pub moved: FxHashMap<String, String>,
    /// Inputs and submodules that differ from the base, and are not checked out.
    pub changed_elsewhere: Vec<String>,
}

impl Base {
    /// Tells the two sides what git knows, and limits them to the working directory if that holds anything of ours.
    pub fn describe(&self, old: &mut Side, new: &mut Side) {
        (old.moved, old.pairs_by_content) = (self.moved.clone(), true);
        new.changed_elsewhere.clone_from(&self.changed_elsewhere);
        if old.has_anything_in(&self.prefix) || new.has_anything_in(&self.prefix) {
            old.limit_to(&self.prefix);
            new.limit_to(&self.prefix);
        }
    }
}

/// A repository, by the top of its working tree.
struct Git<'a>(&'a Path);

impl Git<'_> {
    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        command.current_dir(Path::new(".").join(self.0)).arg("--no-optional-locks").args(arguments);
        // A partial clone would otherwise fetch what it lacks.
        command.env("GIT_NO_LAZY_FETCH", "1").stdin(Stdio::null());
        command
    }

    fn text(&self, arguments: &[&str]) -> Result<String> {
        let output = self.command(arguments).output().context("cannot run git")?;
        ensure!(output.status.success(), "git {}: {}", arguments[0], String::from_utf8_lossy(&output.stderr).trim());
        Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').to_owned())
    }
}

/// The last commit that the working tree and `reference` have in common, so that what others did since is no change.
pub fn base(reference: &str) -> Result<Base> {
    let here = Git(Path::new(""));
    let top = PathBuf::from(here.text(&["rev-parse", "--show-cdup"]).context("`--base` needs a git repository")?);
    let named = here.text(&["rev-parse", "--verify", "--end-of-options", &format!("{reference}^{{commit}}")]);
    let Some(commit) = named.as_ref().ok().and_then(|commit| here.text(&["merge-base", commit, "HEAD"]).ok()) else {
        if here.text(&["rev-parse", "--is-shallow-repository"])? == "true" {
            bail!("{}; with actions/checkout, set `fetch-depth: 0`", deepening(&here, reference)?);
        }
        ensure!(named.is_ok(), "git knows no commit `{reference}`; if it is on a remote, `git fetch` it first");
        bail!("`{reference}` and the working tree have no commit in common");
    };
    let tree = tempfile::tempdir()?;
    let mut changed_elsewhere = Vec::new();
    unpack(&Git(&top), &commit, tree.path(), &mut changed_elsewhere)?;
    let changed_elsewhere =
        changed_elsewhere.iter().map(|path| slashed(path.strip_prefix(&top).unwrap_or(path))).collect();
    // Finding renames reads files that a partial clone may lack. Policies are then paired by name and content.
    let renames = here.text(&["diff-index", "--find-renames", "--diff-filter=R", "--name-status", "-z", &commit, "--"]);
    let renames = renames.unwrap_or_default();
    let fields: Vec<&str> = renames.split('\0').collect();
    let moved = fields.chunks_exact(3).map(|rename| (rename[1].to_owned(), rename[2].to_owned())).collect();
    let prefix = here.text(&["rev-parse", "--show-prefix"])?.into();
    Ok(Base { tree, top, prefix, moved, changed_elsewhere })
}

/// What to run in a shallow clone. It often has only one branch, so the other is named in full.
fn deepening(git: &Git, reference: &str) -> Result<String> {
    let remotes = git.text(&["remote"])?;
    let name = reference.split(['~', '^']).next().unwrap_or(reference);
    let of_remote = name.split_once('/').filter(|(remote, _)| remotes.lines().any(|known| known == *remote));
    let (remote, branch) = of_remote.unwrap_or((remotes.lines().next().unwrap_or("origin"), name));
    let is_commit = name.len() >= 7 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    let fetch = if name.ends_with("HEAD") || name == "@" {
        "git fetch --unshallow".to_owned()
    } else if is_commit {
        format!("git fetch --unshallow {remote} '+refs/heads/*:refs/remotes/{remote}/*'")
    } else if of_remote.is_some() {
        format!("git fetch --unshallow {remote} +{branch}:refs/remotes/{remote}/{branch}")
    } else if git.text(&["rev-parse", "--verify", "--end-of-options", name]).is_ok() {
        "git fetch --unshallow".to_owned()
    } else {
        format!("git fetch --unshallow {remote} {branch}:{branch}")
    };
    Ok(format!("this shallow clone lacks the history that it shares with `{reference}`. Run `{fetch}`"))
}

/// A file, link or submodule of a commit.
struct TreeEntry<'a> {
    mode: &'a str,
    id: &'a str,
    path: &'a Path,
}

/// Blobs are written as stored, since a checkout would run the repository's filters.
fn unpack(git: &Git, commit: &str, into: &Path, changed_elsewhere: &mut Vec<PathBuf>) -> Result<()> {
    // It marks the top, above which no spec is looked for.
    fs::create_dir_all(into.join(".git"))?;
    fs::write(into.join(".git").join(project::ALL_TRACKED), "")?;
    let index = git.text(&["ls-files", "-t", "--stage", "-z"])?;
    let mut absent = not_checked_out(git, &index);
    let listing = git.text(&["ls-tree", "-r", "-z", "--full-tree", commit])?;
    let mut wanted = Vec::new();
    for (header, path) in listing.split('\0').filter_map(|entry| entry.split_once('\t')) {
        let path = Path::new(path);
        let [mode, _, id] = header.split(' ').collect::<Vec<_>>()[..] else { continue };
        if !path.components().all(|part| matches!(part, Component::Normal(name) if name != ".git")) {
            continue;
        } else if let Some(current) = absent.get(path) {
            // Leaving it out of both sides is right only if it did not change.
            if current.id == id {
                absent.remove(path);
            }
        } else if mode != SUBMODULE {
            wanted.push(TreeEntry { mode, id, path });
        } else if git.0.join(path).join(".git").exists() {
            let missing = || {
                format!(
                    "the submodule {0} lacks its commit of the base; run `git -C {0} fetch origin {id}`",
                    git.0.join(path).display()
                )
            };
            unpack(&Git(&git.0.join(path)), id, &into.join(path), changed_elsewhere).with_context(missing)?;
        } else {
            // The submodule was removed, so its files at the base cannot be read.
            changed_elsewhere.push(git.0.join(path));
        }
    }
    let may_matter = absent.values().filter(|entry| entry.mode == SUBMODULE || project::is_candidate(entry.path));
    changed_elsewhere.extend(may_matter.map(|entry| git.0.join(entry.path)));
    write_blobs(git, &wanted, into)
}

/// What a sparse checkout leaves out, and the submodules that were never fetched.
fn not_checked_out<'a>(git: &Git, index: &'a str) -> FxHashMap<&'a Path, TreeEntry<'a>> {
    let entry = |line: &'a str| {
        let (header, path) = line.split_once('\t')?;
        let [status, mode, id, _] = header.split(' ').collect::<Vec<_>>()[..] else { return None };
        let on_disk = git.0.join(path);
        let is_absent =
            if mode == SUBMODULE { !on_disk.join(".git").exists() } else { status == "S" && !on_disk.exists() };
        is_absent.then(|| (Path::new(path), TreeEntry { mode, id, path: Path::new(path) }))
    };
    index.split('\0').filter_map(entry).collect()
}

fn write_blobs(git: &Git, wanted: &[TreeEntry], into: &Path) -> Result<()> {
    let mut requests = io::BufWriter::new(tempfile::tempfile()?);
    wanted.iter().try_for_each(|entry| writeln!(requests, "{}", entry.id))?;
    let mut requests = requests.into_inner()?;
    requests.rewind()?;
    let mut command = git.command(&["cat-file", "--buffer", "--batch=%(objectsize)"]);
    let mut child =
        command.stdin(requests).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().context("cannot run git")?;
    let mut blobs = io::BufReader::new(child.stdout.take().context("git ended early")?);
    let mut links = Vec::new();
    for TreeEntry { mode, path, .. } in wanted {
        let mut header = String::new();
        blobs.read_line(&mut header)?;
        let size: u64 = (header.trim_end().parse().ok())
            .context("this partial clone lacks files of the base; clone it without `--filter`")?;
        let is_wanted = |size| size <= LARGEST_OTHER_FILE || project::is_candidate(path);
        // A line end follows each blob.
        let mut content = blobs.by_ref().take(size + 1);
        if !is_wanted(size) {
            io::copy(&mut content, &mut io::sink())?;
            continue;
        }
        let mut blob = Vec::new();
        content.read_to_end(&mut blob)?;
        blob.pop();
        let file = into.join(path);
        fs::create_dir_all(file.parent().unwrap_or(into))?;
        match LfsPointer::read(&blob) {
            _ if *mode == LINK => links.push((file, String::from_utf8_lossy(&blob).into_owned())),
            Some(pointer) if is_wanted(pointer.size) => fs::write(file, pointer.content(git, path, &blob)?)?,
            _ => fs::write(file, blob)?,
        }
    }
    child.wait()?;
    // Last, so that nothing is written through one; and only those that stay inside the tree.
    for (link, target) in
        links.into_iter().filter(|(link, target)| normalize(&link.with_file_name(target)).starts_with(into))
    {
        #[cfg(unix)]
        std::os::unix::fs::symlink(target, link)?;
        #[cfg(not(unix))]
        fs::write(link, target)?;
    }
    Ok(())
}

/// What git holds in place of a file that Git LFS keeps.
struct LfsPointer<'a> {
    sha256: &'a str,
    size: u64,
}

impl<'a> LfsPointer<'a> {
    fn read(blob: &'a [u8]) -> Option<Self> {
        let text = str::from_utf8(blob.strip_prefix(b"version https://git-lfs.github.com/spec/")?).ok()?;
        let field = |name: &str| text.lines().find_map(|line| line.strip_prefix(name));
        let sha256 =
            field("oid sha256:").filter(|id| id.len() == 64 && id.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
        Some(Self { sha256, size: field("size ")?.parse().ok()? })
    }

    /// The working file if it is unchanged, else LFS's local copy. With neither, the pointer stays, and what the
    /// working file holds counts as added.
    fn content(&self, git: &Git, path: &Path, pointer: &[u8]) -> Result<Vec<u8>> {
        let working = fs::read(git.0.join(path)).unwrap_or_default();
        let digest: String = Sha256::digest(&working).iter().map(|byte| format!("{byte:02x}")).collect();
        if digest == self.sha256 || working == pointer {
            return Ok(working);
        }
        let store = git.0.join(git.text(&["rev-parse", "--git-common-dir"])?).join("lfs/objects");
        let stored = store.join(&self.sha256[..2]).join(&self.sha256[2..4]).join(self.sha256);
        Ok(fs::read(stored).unwrap_or_else(|_| pointer.to_vec()))
    }
}
