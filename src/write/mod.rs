//! Writing files so that none is ever left half written.

pub mod generated;

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

/// Starts the name of a file that is being written. Only a killed run leaves one behind.
const DRAFT: &str = ".brickguard-draft-";

/// Replaces or creates a file in one step, and keeps its permissions. A link is followed, not replaced.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let write = || -> Result<()> {
        let draft = draft(&real, bytes)?;
        draft.as_file().sync_all()?;
        Ok(draft.persist(&real).map(drop)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Creates a file in one step, unless there is one.
pub fn create(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> Result<()> { Ok(draft(path, bytes)?.persist_noclobber(path).map(drop)?) };
    write().with_context(|| format!("cannot write {}", path.display()))
}

fn directory_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The whole content in a file beside `path`, ready to be renamed over it.
fn draft(path: &Path, bytes: &[u8]) -> std::io::Result<NamedTempFile> {
    fs::create_dir_all(directory_of(path))?;
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(if bytes.starts_with(b"#!") {
        0o777
    } else {
        0o666
    }));
    let mut draft = builder.prefix(DRAFT).tempfile_in(directory_of(path))?;
    draft.write_all(bytes)?;
    if let Ok(old) = path.metadata() {
        draft.as_file().set_permissions(old.permissions())?;
    }
    Ok(draft)
}

/// Makes other runs that write in this directory wait until the result is dropped.
/// Where a directory cannot be locked, as on Windows, each file is still replaced whole.
pub fn lock(directory: &Path) -> Option<File> {
    File::open(Path::new(".").join(directory)).ok().filter(|handle| handle.lock().is_ok())
}
