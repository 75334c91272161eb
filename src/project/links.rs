//! Finding the policy that a cluster names.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::generated::Generated;
use super::{Contents, Held, Origin, Project, documents};
use crate::bundle::PolicyLink;
use crate::finding::{Finding, Rule};
use crate::policy::Policy;
use crate::render::persona::Persona;
use crate::source::{Span, Spanned, Text, normalize};

/// A cluster's policy.
pub struct Linked<'a> {
    pub name: &'a str,
    pub policy: &'a Policy,
    /// Why its persona needs classic compute.
    pub reason: Option<&'a str>,
    /// The policy is itself judged in this run, so its faults need no repeating on clusters.
    pub checked: bool,
}

/// Finds the policy that a cluster names, if it is known offline.
pub type PolicyOf<'a> = &'a (dyn Fn(&PolicyLink) -> Option<Linked<'a>> + Sync);

/// The policies that the clusters of a project can reach.
pub struct Library<'a> {
    project: &'a Project<'a>,
    contents: &'a Contents,
    personas: &'a [Persona],
    /// By deployment, then by key, name or id.
    resources: FxHashMap<(usize, Text), &'a Held>,
    /// By environment, then by key or deployed name.
    by_persona: FxHashMap<(&'a str, Text), usize>,
    /// The personas' policies, if any cluster may ask for one.
    held: Vec<Held>,
    /// Policy files are not held while they are checked, so those that a cluster names are read again.
    files: FxHashMap<PathBuf, Vec<Held>>,
}

impl<'a> Library<'a> {
    pub fn new(
        project: &'a Project,
        contents: &'a Contents,
        generated: Option<&'a Generated>,
        findings: &mut Vec<Finding>,
    ) -> Self {
        let personas = generated.map_or(&[][..], |generated| &generated.personas);
        let mut library = Self {
            project,
            contents,
            personas,
            resources: <_>::default(),
            by_persona: <_>::default(),
            held: Vec::new(),
            files: <_>::default(),
        };
        for held in &contents.policies {
            if let Origin::Resource { deployment: Some(deployment), key, .. } = &held.origin {
                let names = [Some(format!("key {key}").into()), held.document.name(), held.document.id()];
                library.resources.extend(names.into_iter().flatten().map(|name| ((*deployment, name), held)));
            }
        }
        if let Some(path) = &project.flags.policy {
            library.require(&normalize(path), None, findings);
        }
        let settings = project.spec.iter().flat_map(|spec| spec.environments.iter().map(|own| &own.settings));
        for value in
            settings.flat_map(|own| own.policy_ids.values().filter(|value| !own.personas.contains_key(value.as_str())))
        {
            if !personas.iter().any(|persona| persona.key == *value) {
                library.require(&library.path_of(value), Some(value), findings);
            }
        }
        let clusters = contents.deployments.iter().flat_map(|deployment| &deployment.clusters);
        let names = clusters.filter_map(|cluster| key(cluster.policy.as_ref()?));
        names.flat_map(|name| contents.index.get(name)).flatten().for_each(|path| drop(library.read(path)));
        if contents.deployments.iter().any(|deployment| !deployment.clusters.is_empty()) {
            for (at, persona) in personas.iter().enumerate() {
                library.held.push(Held::of_persona(at, persona, &mut Vec::new()));
                for name in [format!("key {}", persona.key).into(), persona.name().into()] {
                    library.by_persona.insert((&persona.environment, name), at);
                }
            }
        }
        library
    }

    fn path_of(&self, written: &str) -> PathBuf {
        normalize(&self.project.root.join(written))
    }

    /// Returns what was wrong with the file, the first time.
    fn read(&mut self, path: &Path) -> Vec<Finding> {
        if self.files.contains_key(path) {
            return Vec::new();
        }
        let read = documents::read(path, true, self.project);
        let hold = |mut document| {
            self.contents.families.complete(&mut document);
            Held::of_file(document, self.project, self.contents.host)
        };
        self.files.insert(path.into(), read.policies.into_iter().map(hold).collect());
        read.findings
    }

    /// Reads a file that `--policy` or `policy_ids` names.
    fn require(&mut self, path: &Path, written: Option<&Spanned<String>>, findings: &mut Vec<Finding>) {
        match written {
            Some(value) if !path.is_file() => {
                findings.push(Finding::new(
                    Rule::InvalidSpec,
                    &value.span,
                    format!("`{value}` is neither a persona nor a file"),
                ));
            }
            _ => findings.extend(self.read(path).into_iter().filter(Finding::is_error)),
        }
        if written.is_none() && self.files[path].len() > 1 {
            findings.push(Finding::new(Rule::Syntax, &Span::of_path(path), "`--policy` needs a file with one policy"));
        }
    }

    /// The policy of a file that has this name or id, or its only one.
    fn in_file(&self, path: &Path, name: Option<&str>) -> Option<&Held> {
        let is_named = |held: &&Held| {
            [held.document.name(), held.document.id()].iter().flatten().any(|own| Some(own.as_str()) == name)
        };
        let policies = self.files.get(path)?;
        policies.iter().find(is_named).or(policies.first().filter(|_| policies.len() == 1))
    }

    /// The policy that a cluster of a deployment names, if it is known offline.
    pub fn find(&self, deployment: usize, link: &PolicyLink) -> Option<&Held> {
        let target = self.contents.deployments[deployment].target.as_deref();
        let environment = self.project.spec.as_ref().and_then(|spec| {
            let only = spec.environments.first().filter(|_| spec.environments.len() == 1);
            target.and_then(|name| spec.environment(name)).or(only).map(|own| own.name.as_str())
        });
        let persona = |name: &str| self.by_persona.get(&(environment?, name.into())).map(|&at| &self.held[at]);
        let resource = |name: &str| self.resources.get(&(deployment, name.into())).copied();
        let variable = match link {
            PolicyLink::Resource(key) => {
                return resource(&format!("key {key}")).or_else(|| persona(&format!("key {key}")));
            }
            PolicyLink::Lookup { variable, .. }
            | PolicyLink::Id { variable, .. }
            | PolicyLink::Unknown { variable, .. } => variable,
        };
        let spellings =
            variable.iter().flat_map(|name| [name.clone(), format!("var.{name}"), format!("${{var.{name}}}")]);
        let mapped = self.project.settings(target).and_then(|settings| {
            key(link)
                .map(str::to_owned)
                .into_iter()
                .chain(spellings)
                .find_map(|key| settings.policy_ids.get(key.as_str()))
        });
        let by_name = || {
            let name = key(link)?;
            // Two files with the same name may be two workspaces' policies, and nothing says which is meant.
            let file = || {
                self.contents
                    .index
                    .get(name)
                    .filter(|paths| paths.len() == 1)
                    .and_then(|paths| self.in_file(&paths[0], Some(name)))
            };
            // A name is no id, and an id no name.
            let fits = |held: &&Held| {
                let own = if matches!(link, PolicyLink::Id { .. }) { held.document.id() } else { held.document.name() };
                own.is_some_and(|own| own == name)
            };
            [resource(name), persona(name), file()].into_iter().flatten().find(fits)
        };
        mapped
            .and_then(|value| {
                persona(&format!("key {value}")).or_else(|| self.in_file(&self.path_of(value), key(link)))
            })
            .or_else(by_name)
            .or_else(|| self.in_file(&normalize(self.project.flags.policy.as_ref()?), None))
    }

    pub fn link<'b>(&'b self, held: &'b Held, is_checked: impl Fn(&Held) -> bool) -> Linked<'b> {
        let reason = match held.origin {
            Origin::Persona(at) | Origin::Resource { persona: Some((at, _)), .. } => {
                self.personas[at].reason.as_deref()
            }
            _ => None,
        };
        Linked { name: &held.subject, policy: &held.document.policy, reason, checked: is_checked(held) }
    }
}

/// The name or id.
pub(super) fn key(link: &PolicyLink) -> Option<&str> {
    match link {
        PolicyLink::Lookup { name: key, .. } | PolicyLink::Id { id: key, .. } => Some(key),
        _ => None,
    }
}
