//! What the spec generates, and how `generated/` differs from that.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Manifest;
use super::config::ProjectConfig;
use crate::finding::Finding;
use crate::parallel;
use crate::render::persona::{self, Persona};
use crate::render::{self, DIRECTORY, MANIFEST, Templates};
use crate::source::{Source, may_exist, slashed};

#[derive(Clone, Copy, PartialEq)]
pub enum OnDisk {
    Missing,
    Current,
    /// As `generate` left it, from another spec.
    Stale,
    /// Not as `generate` left it, or never written by it.
    Edited,
}

pub struct File {
    /// `None` for a file that the spec no longer generates.
    pub fresh: Option<Arc<Source>>,
    pub on_disk: OnDisk,
}

pub struct Generated {
    pub directory: PathBuf,
    pub personas: Vec<Persona>,
    /// By path under the directory.
    pub files: BTreeMap<String, File>,
    /// As it is on disk.
    pub old_manifest: Manifest,
    pub manifest: Manifest,
    /// Where the project has, or could have, each template that was rendered.
    pub templates: Vec<PathBuf>,
}

impl Generated {
    /// Renders the spec in memory. `None` if there is no spec, or it cannot be rendered.
    pub fn of(config: &ProjectConfig, prune: bool, findings: &mut Vec<Finding>) -> Option<Generated> {
        let (spec, templates) = (config.spec.as_ref()?, Templates::new(&config.platform_root, &config.files));
        let personas = persona::all(spec.platform(), &config.catalogs, &templates, findings)?;
        let directory = config.root.join(DIRECTORY);
        let read =
            |path: &str| Some(directory.join(path)).filter(|path| may_exist(path)).map(|path| config.files.read(&path));
        let old_manifest = read(MANIFEST).map(|source| Manifest::read(&source?)).transpose();
        let old_manifest = old_manifest.map_err(|error| findings.push(error)).ok()?;
        let grants = match &old_manifest {
            _ if prune => Default::default(),
            Some(old) => old.grants.clone(),
            // Deleting `generated/` must not lose the REVOKEs that are pending.
            None => Manifest::grants_in_git(&config.root, &format!("{DIRECTORY}/{MANIFEST}"))
                .map_err(|error| findings.push(error))
                .ok()?,
        };
        let old_manifest = old_manifest.unwrap_or_default();
        let mut manifest = Manifest { grants, ..Manifest::default() };
        let outputs = render::files(spec, &personas, &config.catalogs, &templates, &mut manifest.grants, prune);
        let mut texts: BTreeMap<String, Option<String>> =
            old_manifest.files.keys().map(|path| (path.clone(), None)).collect();
        texts.extend(
            outputs.map_err(|error| findings.push(error)).ok()?.into_iter().map(|out| (out.path, Some(out.text))),
        );
        findings.extend(render::governance::pending_revokes(&manifest.grants, spec));
        let texts = Vec::from_iter(texts);
        let hashes = parallel::map(&texts, |(path, text)| {
            let hash = text.as_deref().map(Manifest::hash);
            // Most files are current, and are not hashed a second time.
            let hash_of = |source: Arc<Source>| match &hash {
                Some(hash) if text.as_ref() == Some(&source.text) => hash.clone(),
                _ => Manifest::hash(&source.text),
            };
            let found = read(path).map(|source| source.map(hash_of));
            (hash, found)
        });
        let mut files = BTreeMap::new();
        for ((path, text), (hash, found)) in texts.into_iter().zip(hashes) {
            let on_disk = match found {
                None if text.is_none() => continue,
                None => OnDisk::Missing,
                Some(Ok(found)) if Some(&found) == hash.as_ref() => OnDisk::Current,
                Some(_) if config.flags.keeps_stale_output => OnDisk::Edited,
                Some(Ok(found)) if old_manifest.files.get(&path).is_some_and(|hashes| hashes.contains(&found)) => {
                    OnDisk::Stale
                }
                Some(_) => OnDisk::Edited,
            };
            manifest.files.extend(hash.map(|hash| (path.clone(), [hash].into())));
            let fresh = text.map(|text| Source::new(directory.join(&path), text));
            files.insert(path, File { fresh, on_disk });
        }
        Some(Generated { directory, personas, files, old_manifest, manifest, templates: templates.used() })
    }

    /// The entry for a path from the working directory.
    pub fn file(&self, path: &Path) -> Option<&File> {
        self.files.get(&slashed(path.strip_prefix(&self.directory).ok()?))
    }

    /// The files that differ from what the spec generates, each with its path from the working directory.
    pub fn outdated(&self) -> impl Iterator<Item = (PathBuf, &File)> {
        let differing = self.files.iter().filter(|(_, file)| file.on_disk != OnDisk::Current);
        differing.map(|(path, file)| (self.directory.join(path), file))
    }

    /// What the spec generates under a folder such as `bundle/`.
    pub fn fresh<'a>(&'a self, folder: &'a str) -> impl Iterator<Item = (&'a str, &'a File, &'a Arc<Source>)> {
        self.files.iter().filter_map(move |(path, file)| Some((path.strip_prefix(folder)?, file, file.fresh.as_ref()?)))
    }
}
