//! One policy of a side: its name, and how to get at its rules.

use std::path::{Path, PathBuf};

use crate::policy::{Cost, Document};
use crate::project::{Held, Origin, Project};
use crate::render::persona::Persona;
use crate::sku::Cloud;
use crate::source::{digest, normalize, slashed};

/// Tells a policy from every other of its side, however it was reached.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Id {
    /// A file, and an offset in it.
    Written(PathBuf, usize),
    Persona(PathBuf, usize),
    Resource(PathBuf, Option<usize>, String),
}

pub struct Entry {
    pub id: Id,
    pub name: String,
    /// Its file, from the side's root.
    pub path: String,
    /// What stays the same when its name changes.
    pub key: Option<String>,
    /// For an edited copy of a persona's policy, the persona's name.
    pub copy_of: Option<String>,
    /// By its place in the side's parts.
    pub part: usize,
    pub cloud: Option<Cloud>,
    pub body: Body,
}

pub enum Body {
    /// By its place among the policies of its part's contents.
    Listed(usize),
    Held(Box<Document>),
    /// It has a file to itself, which is read again if it has to be compared. Most never are.
    OnDisk {
        file: PathBuf,
        digest: [u8; 32],
        cost: Cost,
    },
}

/// Where a side's names are from.
pub struct Frame {
    /// The working directory.
    pub here: PathBuf,
    /// Absolute.
    pub root: PathBuf,
}

impl Frame {
    pub fn absolute(&self, path: &Path) -> PathBuf {
        normalize(&self.here.join(path))
    }

    /// Absolute if it lies outside.
    pub fn relative(&self, path: &Path) -> String {
        let path = self.absolute(path);
        slashed(path.strip_prefix(&self.root).unwrap_or(&path))
    }

    pub fn written(&self, held: &Held) -> Id {
        let span = &held.document.object.span;
        Id::Written(self.absolute(&span.source.path), span.range().start)
    }
}

/// Makes the entries of one project.
pub struct Namer<'a> {
    pub frame: &'a Frame,
    pub project: &'a Project<'a>,
    pub part: usize,
    pub prefix: &'a str,
    /// None unless the spec is among the files.
    pub personas: &'a [Persona],
}

impl Namer<'_> {
    fn persona_name(&self, at: usize) -> String {
        let (persona, name) = (&self.personas[at], self.personas[at].name());
        let environment = Some(&persona.environment).filter(|own| !name.contains(*own) && *own != "default");
        format!("{}{name}{}", self.prefix, environment.map(|own| format!(" [{own}]")).unwrap_or_default())
    }

    /// A file that was named may be a pipe, which cannot be read again.
    pub fn of_file(&self, held: Held, in_directory: bool) -> Entry {
        let (source, id) = (&held.document.object.span.source, self.frame.written(&held));
        let body = match held.has_own_file && in_directory {
            true => Body::OnDisk {
                file: source.path.clone(),
                digest: digest(&source.text),
                cost: held.document.policy.cost(self.project.context(held.target.as_deref(), held.host).skus),
            },
            false => Body::Held(held.document.clone().into()),
        };
        self.entry(&held, id, body)
    }

    pub fn entry(&self, held: &Held, id: Id, body: Body) -> Entry {
        let path = self.frame.relative(&held.document.object.span.source.path);
        let is_copied = |own: &Persona| own.key.value == held.subject && Some(&own.environment) == held.target.as_ref();
        let (copied, key) = match &held.origin {
            Origin::Resource { key, persona, .. } => {
                (persona.map(|(at, _)| at), Some(format!("{key}\n{:?}", held.target)))
            }
            Origin::Persona(_) => (None, Some(format!("{}\n{:?}\n{path}", held.subject, held.target))),
            Origin::File => (
                held.target.as_ref().and_then(|_| self.personas.iter().position(is_copied)),
                held.document.id().map(String::from),
            ),
        };
        let copy_of = copied.map(|at| self.persona_name(at));
        let target = held.target.as_ref().filter(|target| *target != "default").map(|target| format!(" [{target}]"));
        let name = match (&held.origin, &copy_of) {
            (Origin::Persona(at), _) => self.persona_name(*at),
            (_, Some(persona)) => format!("{persona} as in {path}"),
            (Origin::Resource { .. }, _) => held.subject.clone() + &target.unwrap_or_default(),
            (Origin::File, _) => held.document.name().map_or_else(|| path.clone(), String::from),
        };
        let cloud = self.project.context(held.target.as_deref(), held.host).skus.cloud;
        Entry { id, name, path, key, copy_of, part: self.part, cloud, body }
    }
}

impl Entry {
    /// It is neither a persona nor a resource.
    pub fn is_written(&self) -> bool {
        matches!(self.id, Id::Written(..))
    }

    /// The costs of two policies whose files have the same text, and so the same meaning.
    pub fn unchanged_in(&self, new: &Entry) -> Option<[Cost; 2]> {
        match (&self.body, &new.body) {
            (Body::OnDisk { digest: was, cost: before, .. }, Body::OnDisk { digest: is, cost: after, .. }) => {
                (was == is).then_some([*before, *after])
            }
            _ => None,
        }
    }
}
