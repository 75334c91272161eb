//! A policy in its project.

use super::Project;
use crate::bundle::{Deployment, PolicyResource};
use crate::finding::Finding;
use crate::policy::Document;
use crate::render::DIRECTORY;
use crate::render::persona::Persona;
use crate::sku::Cloud;
use crate::source::Entry;

/// A policy, and where it came from.
pub struct Held {
    /// What findings and exceptions call it.
    pub subject: String,
    pub document: Document,
    /// The environment or bundle target.
    pub target: Option<String>,
    /// The cloud that a workspace host tells.
    pub host: Option<Cloud>,
    pub origin: Origin,
    /// Its file holds no other policy, and all of this one.
    pub has_own_file: bool,
}

pub enum Origin {
    File,
    /// By its place in [`super::generated::Generated::personas`].
    Persona(usize),
    Resource {
        /// By its place in [`super::Contents::deployments`]; `None` if the policy is not kept there.
        deployment: Option<usize>,
        key: String,
        /// The persona that it was generated from, and whether it still says the same.
        persona: Option<(usize, bool)>,
    },
}

impl Held {
    pub(super) fn of_file(document: Document, project: &Project, host: Option<Cloud>) -> Held {
        let source = &document.object.span.source;
        // A generated policy that is checked as a file belongs to the environment of its folder.
        let folder = project.spec.as_ref().and_then(|spec| {
            let below = source.path.strip_prefix(project.root.join(DIRECTORY).join("policies")).ok()?;
            Some(spec.environment(below.parent()?.to_str()?)?.name.value.clone())
        });
        let persona = source.path.file_stem().filter(|_| folder.is_some()).map(|stem| stem.to_string_lossy().into());
        let subject = document.name().map(String::from).or(persona).unwrap_or_else(|| source.name());
        Held { subject, document, target: folder, host, origin: Origin::File, has_own_file: false }
    }

    pub(super) fn of_persona(at: usize, persona: &Persona, findings: &mut Vec<Finding>) -> Held {
        let (mut object, mut own) = (persona.object.clone(), Vec::new());
        object
            .as_map_mut()
            .into_iter()
            .for_each(|map| map.insert(Entry::new("definition", persona.offline_definition())));
        let held = Held {
            subject: persona.key.value.clone(),
            document: Document::of_object(object, &mut own),
            target: Some(persona.environment.clone()),
            host: None,
            origin: Origin::Persona(at),
            has_own_file: false,
        };
        findings.extend(own.into_iter().map(|finding| held.claim(finding)));
        held
    }

    /// What goes to `findings` is not yet claimed. `host` is the cloud that the project's other hosts agree on.
    pub(super) fn of_resource(
        PolicyResource { key, object }: PolicyResource,
        (at, deployment): (Option<usize>, &Deployment),
        host: Option<Cloud>,
        findings: &mut Vec<Finding>,
    ) -> Held {
        let document = Document::of_object(object, findings);
        Held {
            subject: document.name().map_or_else(|| key.value.clone(), String::from),
            document,
            target: deployment.target.clone(),
            host: deployment.cloud().or(host),
            origin: Origin::Resource { deployment: at, key: key.value, persona: None },
            has_own_file: false,
        }
    }

    /// Names this policy as the finding's subject.
    pub fn claim(&self, finding: Finding) -> Finding {
        finding.subject(&self.subject).target(self.target.as_deref())
    }
}
