//! Writing files so that none is ever left half written.

pub mod generated;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use tempfile::NamedTempFile;

/// The file that is being written in a directory. Only a killed run leaves it behind, until the next write there.
const DRAFT: &str = ".brickguard-draft";

/// Replaces or creates a file in one step, and keeps its permissions. A link is followed, not replaced.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    replace_if(path, bytes, || Ok(true)).map(drop)
}

/// Replaces a file unless someone has saved it since it held `old`, and says whether it did.
pub fn swap(path: &Path, old: &[u8], new: &[u8]) -> Result<bool> {
    replace_if(path, new, || Ok(fs::read(path)? == old))
}

fn replace_if(path: &Path, bytes: &[u8], is_wanted: impl Fn() -> io::Result<bool>) -> Result<bool> {
    let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    with_draft(&real, bytes, |draft| {
        draft.as_file().sync_all()?;
        Ok(is_wanted()? && draft.persist(&real).map(|_| true)?)
    })
    .with_context(|| format!("cannot write {}", path.display()))
}

/// Creates a file in one step, unless there is one.
pub fn create(path: &Path, bytes: &[u8]) -> Result<()> {
    with_draft(path, bytes, |draft| Ok(draft.persist_noclobber(path).map(drop)?))
        .with_context(|| format!("cannot write {}", path.display()))
}

/// For a file whose name the user did not choose: neither it nor a folder between it and `root` may be a link.
pub fn refuse_links(path: &Path, root: &Path) -> Result<()> {
    match path.ancestors().take_while(|up| *up != root).find(|up| up.is_symlink()) {
        Some(link) => bail!("{} is a symbolic link, and nothing is written through one", link.display()),
        None => Ok(()),
    }
}

/// Puts the whole content in a file beside `path`, for `finish` to rename over it.
fn with_draft<T>(path: &Path, bytes: &[u8], finish: impl FnOnce(NamedTempFile) -> io::Result<T>) -> io::Result<T> {
    let directory = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::create_dir_all(directory)?;
    let (mut builder, lock) = (tempfile::Builder::new(), lock(directory));
    if lock.is_some() {
        let _ = fs::remove_file(directory.join(DRAFT));
        builder.rand_bytes(0);
    }
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(if bytes.starts_with(b"#!") {
        0o777
    } else {
        0o666
    }));
    let mut draft = builder.prefix(DRAFT).tempfile_in(directory)?;
    if let Ok(old) = path.metadata() {
        // A run as root, as in a container, leaves the file its owner's.
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            let _ = fchown(&draft, Some(old.uid()), Some(old.gid()));
        }
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.as_file_mut().write_all(bytes)?;
    finish(draft)
}

/// Makes every write in this directory wait until the result is dropped, this process's own too.
/// Where a directory cannot be locked, as on Windows, each file is still replaced whole.
pub fn lock(directory: &Path) -> Option<File> {
    File::open(Path::new(".").join(directory)).ok().filter(|handle| handle.lock().is_ok())
}
