//! One side of a comparison: everything at or below a path.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustc_hash::FxHashSet;

use super::entry::{Body, Entry, Frame, Id, Namer};
use crate::finding::{Finding, Rule};
use crate::policy::Document;
use crate::project::generated::Generated;
use crate::project::{Contents, Flags, Held, Inventory, Keep, Origin, Project, discover, documents};
use crate::sku::Skus;
use crate::source::{Files, absolute, digest};

pub struct Part<'a> {
    pub project: Project<'a>,
    pub inventory: Inventory,
    pub generated: Option<Generated>,
    pub contents: Contents,
    /// What sets its names apart from those of another project below the same root.
    pub prefix: String,
}

pub struct Side<'a> {
    pub(super) frame: Frame,
    /// The part of the root that the user asked about. Absolute.
    scope: PathBuf,
    is_file: bool,
    pub(super) parts: Vec<Part<'a>>,
    pub(super) entries: Vec<Entry>,
    /// Files that could not be read, which may hide policies.
    pub problems: Vec<Finding>,
}

impl<'a> Side<'a> {
    /// A file that held a policy on the `earlier` side has to be understood, or one that was emptied would pass for removed.
    pub fn load(path: &Path, earlier: Option<&Side>, flags: &'a Flags, files: &'a Files) -> Result<Side<'a>> {
        let is_file = !Path::new(".").join(path).is_dir();
        let root = absolute(if is_file { path.parent().unwrap_or(path) } else { path });
        let frame = Frame { here: absolute(Path::new("")), root };
        let held = earlier.iter().flat_map(|side| &side.entries).filter(|entry| entry.is_written());
        let known: FxHashSet<&str> = held.map(|entry| entry.path.as_str()).collect();
        let (mut parts, mut entries, mut problems) = (Vec::new(), Vec::new(), Vec::new());
        for mut inventory in discover(&[path.into()])? {
            problems.append(&mut inventory.findings);
            inventory.base.clone_from(&frame.root);
            for file in inventory.files.iter_mut().filter(|_| !known.is_empty()) {
                file.named |= known.contains(frame.relative(&file.path).as_str());
            }
            let Some(project) = Project::open(inventory.spec.as_deref(), flags, files, &mut problems) else { continue };
            let generated = Generated::of(&project, false, &mut problems);
            let own = generated.as_ref().filter(|_| inventory.has_spec);
            let below = Some(frame.relative(&project.root)).filter(|path| inventory.has_spec && !path.is_empty());
            let prefix = below.map(|path| path + "/").unwrap_or_default();
            let personas = own.map_or(&[][..], |generated| &generated.personas);
            let namer = Namer { frame: &frame, project: &project, part: parts.len(), prefix: &prefix, personas };
            let (mut contents, mut written) =
                Contents::load(&project, &inventory, own, Keep::All, &|held, _| Some(namer.of_file(held, !is_file)));
            entries.append(&mut written);
            for (at, held) in contents.policies.iter().enumerate() {
                let id = id(held, &frame, &project, own, &contents);
                let stands_for_persona = matches!((&id, &held.origin), (Id::Persona(..), Origin::Resource { .. }));
                entries.extend((!stands_for_persona).then(|| namer.entry(held, id, Body::Listed(at))));
            }
            problems.append(&mut contents.report.findings);
            parts.push(Part { project, inventory, generated, contents, prefix });
        }
        problems.retain(|finding| finding.is_error() && matches!(finding.rule, Rule::Syntax | Rule::InvalidSpec));
        Ok(Side { scope: frame.root.clone(), frame, is_file, parts, entries, problems })
    }

    /// Limits what is reported to one directory, given from the root. Clusters elsewhere can still break.
    pub fn within(mut self, directory: &Path) -> Self {
        self.scope = self.frame.root.join(directory);
        let problems = std::mem::take(&mut self.problems);
        self.problems = problems.into_iter().filter(|problem| self.covers(&problem.span.source.path)).collect();
        self
    }

    /// Whether a file is in scope. A spec is if it governs the scope.
    pub(super) fn covers(&self, file: &Path) -> bool {
        let file = self.frame.absolute(file);
        let is_spec = || crate::spec::FILE_NAMES.iter().any(|name| file.ends_with(name));
        file.starts_with(&self.scope) || is_spec() && file.parent().is_some_and(|root| self.scope.starts_with(root))
    }

    pub(super) fn has_in_scope(&self, entry: &Entry) -> bool {
        self.covers(&self.frame.root.join(&entry.path))
    }

    pub fn is_one_file(&self) -> bool {
        self.is_file
    }

    pub fn is_policy_file(&self) -> bool {
        self.is_file && self.entries.iter().all(Entry::is_written)
    }

    pub fn is_empty(&self) -> bool {
        self.parts.iter().all(|part| part.contents.report.checked.files == 0)
    }

    /// Whether it holds a Terraform plan or state.
    pub fn has_plan(&self) -> bool {
        self.parts.iter().any(|part| part.contents.has_plan)
    }

    pub(super) fn id(&self, part: &Part, held: &Held) -> Id {
        id(held, &self.frame, &part.project, part.generated.as_ref(), &part.contents)
    }

    pub(super) fn skus(&self, entry: &Entry) -> Skus<'_> {
        self.parts[entry.part].project.catalogs.on(entry.cloud)
    }

    pub(super) fn document<'s>(&'s self, entry: &'s Entry) -> Result<Cow<'s, Document>> {
        let part = &self.parts[entry.part];
        match &entry.body {
            Body::Listed(at) => Ok(Cow::Borrowed(&part.contents.policies[*at].document)),
            Body::Held(document) => Ok(Cow::Borrowed(document)),
            Body::OnDisk { file, digest: first, .. } => {
                let named = part.inventory.file(file).is_some_and(|file| file.named);
                let again = documents::read(file, named, &part.project).policies.pop();
                let same = again.filter(|document| digest(&document.object.span.source.text) == *first);
                same.map(Cow::Owned).with_context(|| format!("{} changed during the run", file.display()))
            }
        }
    }
}

fn id(held: &Held, frame: &Frame, project: &Project, generated: Option<&Generated>, contents: &Contents) -> Id {
    let root = || project.root.clone();
    let refers =
        |at: usize| contents.includes_personas && generated.is_some_and(|own| !own.personas[at].referring.is_empty());
    match &held.origin {
        Origin::File => frame.written(held),
        Origin::Persona(at) => Id::Persona(root(), *at),
        Origin::Resource { persona: Some((at, true)), .. } if !refers(*at) => Id::Persona(root(), *at),
        Origin::Resource { deployment, key, .. } => Id::Resource(root(), *deployment, key.clone()),
    }
}
