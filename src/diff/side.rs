//! One side of a comparison: everything at or below a path, with a name for each policy.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Placed;
use crate::finding::{Finding, Rule};
use crate::policy::Document;
use crate::project::generated::Generated;
use crate::project::{Contents, Flags, Held, Inventory, Origin, Project, discover};
use crate::sku::Skus;
use crate::source::{Files, absolute, relative, slashed};

pub struct Part<'a> {
    pub project: Project<'a>,
    pub inventory: Inventory,
    pub generated: Option<Generated>,
    pub contents: Contents,
}

pub struct Side<'a> {
    /// Names are relative to it. Absolute.
    root: PathBuf,
    /// The part of it that the user asked about. Absolute.
    scope: PathBuf,
    is_file: bool,
    pub(super) parts: Vec<Part<'a>>,
    /// Files that could not be read, which may hide policies.
    pub problems: Vec<Finding>,
}

/// Tells a policy from every other of its side, however it was reached.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Id {
    /// A file, and an offset in it.
    Written(PathBuf, usize),
    Persona(PathBuf, usize),
    Resource(PathBuf, usize, String),
}

pub struct Entry<'a> {
    pub id: Id,
    pub name: String,
    /// Its file, from the side's root.
    pub path: String,
    /// For an edited copy of a persona's policy, the persona's name.
    pub copy_of: Option<String>,
    pub in_scope: bool,
    pub held: &'a Held,
    pub skus: Skus<'a>,
}

impl<'a> Entry<'a> {
    pub fn document(&self) -> &'a Document {
        &self.held.document
    }

    pub fn placed(&self) -> Placed<'a> {
        (&self.held.document.policy, self.skus)
    }
}

impl<'a> Side<'a> {
    /// A file that held a policy on the `earlier` side has to be understood, or one that was emptied would pass for removed.
    pub fn load(path: &Path, earlier: Option<&Side>, flags: &'a Flags, files: &'a Files) -> Result<Side<'a>> {
        let entries = earlier.map(Side::entries).unwrap_or_default();
        let held = entries.iter().filter(|entry| matches!(entry.held.origin, Origin::File));
        let known: rustc_hash::FxHashSet<PathBuf> = held.map(|entry| absolute(&path.join(&entry.path))).collect();
        let is_file = !Path::new(".").join(path).is_dir();
        let root = absolute(if is_file { path.parent().unwrap_or(path) } else { path });
        let (mut parts, mut problems) = (Vec::new(), Vec::new());
        for mut inventory in discover(&[path.into()])? {
            problems.append(&mut inventory.findings);
            inventory.files.iter_mut().for_each(|file| file.named |= known.contains(&absolute(&file.path)));
            let Some(project) = Project::open(inventory.spec.as_deref(), flags, files, &mut problems) else { continue };
            let generated = Generated::of(&project, false, &mut problems);
            let own = generated.as_ref().filter(|_| inventory.has_spec);
            let mut contents = Contents::load(&project, &inventory, own, &|held, _| Some(held));
            problems.append(&mut contents.report.findings);
            parts.push(Part { project, inventory, generated, contents });
        }
        problems.retain(|finding| finding.is_error() && matches!(finding.rule, Rule::Syntax | Rule::InvalidSpec));
        Ok(Side { scope: root.clone(), root, is_file, parts, problems })
    }

    /// Limits what is reported to one directory, given from the root. Clusters elsewhere can still break.
    pub fn within(mut self, directory: &Path) -> Self {
        self.scope = self.root.join(directory);
        let problems = std::mem::take(&mut self.problems);
        self.problems = problems.into_iter().filter(|problem| self.covers(&problem.span.source.path)).collect();
        self
    }

    /// Whether a file is in scope. A spec is if it governs the scope.
    pub(super) fn covers(&self, file: &Path) -> bool {
        let file = absolute(file);
        let is_spec = crate::spec::FILE_NAMES.iter().any(|name| file.ends_with(name));
        file.starts_with(&self.scope) || is_spec && file.parent().is_some_and(|root| self.scope.starts_with(root))
    }

    pub fn is_one_file(&self) -> bool {
        self.is_file
    }

    pub fn is_policy_file(&self) -> bool {
        self.is_file
            && self
                .parts
                .iter()
                .flat_map(|part| &part.contents.policies)
                .all(|held| matches!(held.origin, Origin::File))
    }

    pub fn is_empty(&self) -> bool {
        self.parts.iter().all(|part| part.contents.report.checked.files == 0)
    }

    /// Whether it holds a Terraform plan or state.
    pub fn has_plan(&self) -> bool {
        self.parts.iter().any(|part| part.contents.has_plan)
    }

    pub(super) fn relative(&self, path: &Path) -> String {
        slashed(&relative(path, &self.root))
    }

    /// What sets a project's names apart from those of another below the same root.
    pub(super) fn prefix(&self, part: &Part) -> String {
        let below = Some(self.relative(&part.project.root)).filter(|path| part.inventory.has_spec && !path.is_empty());
        below.map(|path| path + "/").unwrap_or_default()
    }

    pub(super) fn entries(&self) -> Vec<Entry<'_>> {
        self.parts.iter().flat_map(|part| self.entries_of(part)).collect()
    }

    pub(super) fn entries_of<'s>(&'s self, part: &'s Part) -> impl Iterator<Item = Entry<'s>> {
        let personas = part.generated.as_ref().map_or(&[][..], |generated| &generated.personas);
        let prefix = self.prefix(part);
        let persona_name = move |at: usize| {
            let (persona, name) = (&personas[at], personas[at].name());
            let environment = Some(&persona.environment).filter(|own| !name.contains(*own) && *own != "default");
            format!("{prefix}{name}{}", environment.map(|own| format!(" [{own}]")).unwrap_or_default())
        };
        part.contents.policies.iter().filter_map(move |held| {
            let file = &held.document.object.span.source.path;
            let (path, id) = (self.relative(file), part.id(held));
            let copied = match held.origin {
                Origin::Resource { persona, .. } => persona.map(|(at, _)| at),
                Origin::File if held.target.is_some() && part.inventory.has_spec => personas
                    .iter()
                    .position(|own| own.key.value == held.subject && Some(&own.environment) == held.target.as_ref()),
                _ => None,
            };
            let copy_of = copied.map(&persona_name);
            let target =
                held.target.as_ref().filter(|target| *target != "default").map(|target| format!(" [{target}]"));
            let name = match (&held.origin, &copy_of) {
                (Origin::Persona(at), _) => persona_name(*at),
                _ if matches!(id, Id::Persona(..)) => return None,
                (_, Some(persona)) => format!("{persona} as in {path}"),
                (Origin::Resource { .. }, _) => held.subject.clone() + &target.unwrap_or_default(),
                (Origin::File, _) => held.document.name().map_or_else(|| path.clone(), String::from),
            };
            let skus = part.project.context(held.target.as_deref(), held.host).skus;
            Some(Entry { id, name, path, copy_of, in_scope: self.covers(file), held, skus })
        })
    }
}

impl Part<'_> {
    pub fn id(&self, held: &Held) -> Id {
        let (root, span) = (self.project.root.clone(), &held.document.object.span);
        let refers = |at: usize| {
            let persona = self.generated.as_ref().map(|generated| &generated.personas[at]);
            self.contents.includes_personas
                && persona.is_some_and(|own| own.definition.entries().iter().any(|rule| own.refers(&rule.key)))
        };
        match &held.origin {
            Origin::File => Id::Written(absolute(&span.source.path), span.range().start),
            Origin::Persona(at) => Id::Persona(root, *at),
            Origin::Resource { persona: Some((at, true)), .. } if !refers(*at) => Id::Persona(root, *at),
            Origin::Resource { deployment, key, .. } => Id::Resource(root, *deployment, key.clone()),
        }
    }
}
