//! Bringing `generated/` up to date.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::{refuse_links, replace, with_draft};
use crate::project::generated::Generated;
use crate::render::MANIFEST;

/// Writes what differs and removes what the spec no longer generates, edited or not.
pub fn apply(generated: &Generated) -> Result<()> {
    let manifest = generated.directory.join(MANIFEST);
    for path in generated.outdated().map(|(path, _)| path).chain([manifest.clone()]) {
        refuse_links(&path, generated.directory.parent().unwrap_or(Path::new("")))?;
    }
    if generated.outdated().next().is_some() {
        // While files are replaced, the manifest vouches for both versions, so that a killed run leaves no "edit".
        let mut both = generated.old_manifest.clone();
        both.grants.extend(generated.manifest.grants.iter().cloned());
        for (path, hashes) in &generated.manifest.files {
            both.files.entry(path.clone()).or_default().extend(hashes.iter().cloned());
        }
        replace(&manifest, both.to_text().as_bytes())?;
    }
    for (path, file) in generated.outdated() {
        let done = match &file.fresh {
            Some(source) => with_draft(&path, source.text.as_bytes(), |draft| Ok(draft.persist(&path).map(drop)?)),
            None => fs::remove_file(&path).map(|()| remove_empty_folders(&path, &generated.directory)),
        };
        done.with_context(|| format!("cannot write {}", path.display()))?;
    }
    let text = generated.manifest.to_text();
    if fs::read_to_string(&manifest).is_ok_and(|old| old.replace("\r\n", "\n") == text) {
        return Ok(());
    }
    replace(&manifest, text.as_bytes())
}

fn remove_empty_folders(removed: &Path, root: &Path) {
    let _ = removed.ancestors().skip(1).take_while(|up| *up != root).try_for_each(fs::remove_dir);
}
