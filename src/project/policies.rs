//! Gathering the policies of files, personas and deployments, so that each is one [`LoadedPolicy`].

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::policy::{LoadedPolicy, Origin};
use super::provenance::{RenderedModules, local_name};
use super::{Project, root_modules};
use crate::finding::Finding;
use crate::model::{Deployment, Format, Resource, ResourceKind};
use crate::parallel;
use crate::policy::{Document, Families};
use crate::render::persona::Persona;
use crate::render::{DIRECTORY, POLICIES_FRAGMENT};
use crate::source::{Entry, Spanned, Text};

/// A policy as one deployment knows it.
pub struct DeployedPolicy {
    pub key: String,
    /// It may have a prefix that the policy's name in the spec lacks.
    pub name: Option<Text>,
    /// By position in [`Gathered::policies`].
    pub position: usize,
}

/// A policy resource, read once however many targets share it.
struct ReadResource {
    key: Spanned<String>,
    document: Arc<Document>,
    findings: Vec<Finding>,
}

pub struct Gathered<'a> {
    project: &'a Project,
    modules: &'a RenderedModules,
    personas: &'a [Persona],
    /// The personas come first, so a persona's position is its policy's too.
    pub policies: Vec<LoadedPolicy>,
    /// Each persona's position, by environment and key, and by environment and name.
    by_key: FxHashMap<(&'a str, &'a str), usize>,
    by_name: FxHashMap<(&'a str, &'a str), usize>,
    /// For each persona, whether a bundle has already supplied what it deploys.
    is_deployed: Vec<bool>,
    pub findings: Vec<Finding>,
}

impl<'a> Gathered<'a> {
    /// Starts with the personas of a project whose policies are yet to be loaded.
    pub fn new(project: &'a Project, modules: &'a RenderedModules) -> Self {
        let personas = project.generated.as_ref().map_or(&[][..], |generated| &generated.personas);
        // Whatever a team's repository deploys is its own, even under the name of one of the platform's personas.
        let deployable = if project.config.team_spec().is_some() { &[] } else { personas };
        let is_checked = project.inventory.has_spec && project.config.team_spec().is_none();
        let index = |name: fn(&Persona) -> &str| {
            deployable
                .iter()
                .enumerate()
                .map(|(at, persona)| ((persona.environment.as_str(), name(persona)), at))
                .collect()
        };
        let mut gathered = Self {
            project,
            modules,
            personas,
            policies: Vec::new(),
            by_key: index(|persona| persona.key.as_str()),
            by_name: index(Persona::name),
            is_deployed: vec![false; personas.len()],
            findings: Vec::new(),
        };
        for (position, (persona, (document, findings))) in
            personas.iter().zip(parallel::map(personas, read_persona)).enumerate()
        {
            let policy = LoadedPolicy {
                subject: persona.key.value.clone(),
                document: Arc::new(document),
                target: Some(persona.environment.clone()),
                environment: Some(persona.environment.clone()),
                host_cloud: None,
                origin: Origin::Persona,
                persona: Some(position),
                has_reason: persona.reason.is_some(),
                is_checked: is_checked && project.config.selects(&persona.environment),
            };
            gathered.add(policy, &findings);
        }
        gathered
    }

    fn add(&mut self, policy: LoadedPolicy, findings: &[Finding]) -> usize {
        if policy.is_checked {
            self.findings.extend(findings.iter().map(|finding| policy.with_subject(finding.clone())));
        }
        self.policies.push(policy);
        self.policies.len() - 1
    }

    pub fn add_files(&mut self, documents: Vec<Arc<Document>>, families: &Families, is_checked: bool) {
        let mut policies = parallel::consume(documents, |mut document| {
            if document.lacks_family {
                families.complete(Arc::make_mut(&mut document));
            }
            self.of_file(document, is_checked)
        });
        self.policies.append(&mut policies);
    }

    fn of_file(&self, document: Arc<Document>, is_checked: bool) -> LoadedPolicy {
        let (config, source) = (&self.project.config, &document.object.span.source);
        // A generated policy that is read as a file belongs to the environment of its folder.
        let environment = config.spec.as_ref().and_then(|spec| {
            let below = source.path.strip_prefix(config.root.join(DIRECTORY).join("policies")).ok()?;
            Some(spec.environment(below.parent()?.to_str()?)?.name.as_str())
        });
        let key = environment.and_then(|_| source.path.file_stem()?.to_str());
        let persona = environment.zip(key).and_then(|name| self.by_key.get(&name).copied());
        LoadedPolicy {
            subject: document.name().map(String::from).or(key.map(String::from)).unwrap_or_else(|| source.name()),
            target: environment.map(str::to_owned),
            environment: environment.map(str::to_owned),
            host_cloud: self.project.cloud_at(&source.path),
            origin: Origin::File,
            persona,
            has_reason: self.has_reason(persona),
            is_checked,
            document,
        }
    }

    fn has_reason(&self, persona: Option<usize>) -> bool {
        persona.is_some_and(|position| self.personas[position].reason.is_some())
    }

    pub fn count_in_file(&self, path: &std::path::Path) -> usize {
        let in_files = self.policies.iter().filter(|policy| policy.origin == Origin::File);
        in_files.filter(|policy| policy.document.object.span.source.path.as_os_str() == path.as_os_str()).count()
    }

    /// Takes the policies out of the deployments, and returns those of each.
    pub fn add_resources(&mut self, deployments: &mut [Deployment], families: &Families) -> Vec<Vec<DeployedPolicy>> {
        let mut distinct = IndexMap::<*const Resource, Arc<Resource>>::new();
        let mut take = |deployment: &mut Deployment| -> Vec<usize> {
            let policies = deployment.resources.extract_if(.., |resource| resource.kind == ResourceKind::Policy);
            policies.map(|resource| distinct.insert_full(Arc::as_ptr(&resource), resource).0).collect()
        };
        let positions: Vec<Vec<usize>> = deployments.iter_mut().map(&mut take).collect();
        let read = parallel::consume(distinct.into_values().collect(), |resource| {
            let (Resource { key, body, .. }, mut findings) = (Arc::unwrap_or_clone(resource), Vec::new());
            let mut document = Document::of_object(body, &mut findings);
            families.complete(&mut document);
            ReadResource { key, document: Arc::new(document), findings }
        });
        let mut add_all = |(deployment, positions): (&Deployment, Vec<usize>)| {
            let deployed = |resource: &ReadResource| DeployedPolicy {
                key: resource.key.value.clone(),
                name: deployed_name(&resource.document),
                position: self.add_resource(deployment, resource),
            };
            positions.into_iter().map(|position| &read[position]).map(deployed).collect()
        };
        deployments.iter().zip(positions).map(&mut add_all).collect()
    }

    fn add_resource(&mut self, deployment: &Deployment, resource: &ReadResource) -> usize {
        let (target, name) = (deployment.target.as_deref().unwrap_or_default(), resource.document.name());
        let environment = self.project.environment_of_module(&resource.key.span);
        let persona = if let Some(environment) = environment {
            let persona = self.by_key.get(&(environment, local_name(&resource.key))).copied();
            if let Some(persona) = persona
                && self.project.inventory.has_spec
                && self.merge_into_persona(persona, resource)
            {
                return persona;
            }
            persona
        } else if deployment.format == Format::Export {
            self.by_name.get(&(target, name.as_deref().unwrap_or_default())).copied()
        } else if let Some(&persona) = self.by_key.get(&(target, resource.key.as_str())) {
            // A persona is judged only with its spec. Without that, what the fragment holds is judged as a copy of it.
            if self.project.inventory.has_spec && self.merge_into_persona(persona, resource) {
                return persona;
            }
            self.is_in_generated_file(resource).then_some(persona)
        } else {
            None
        };
        let generated_for = if deployment.is_terraform() {
            root_modules::generated_for(&resource.document.policy.span, &self.project.config)
        } else {
            None
        };
        // A copy has the persona as its subject, so that the spec's exceptions hold for it too.
        let persona_key = persona.map(|position| self.personas[position].key.value.clone());
        let policy = LoadedPolicy {
            subject: persona_key.or(name.map(String::from)).unwrap_or_else(|| resource.key.value.clone()),
            document: Arc::clone(&resource.document),
            target: environment.map(str::to_owned).or(deployment.target.clone()),
            environment: generated_for.or(environment.or(deployment.environment()).map(String::from)),
            host_cloud: self.project.cloud_of(deployment),
            origin: Origin::Resource(resource.key.value.clone()),
            persona,
            has_reason: self.has_reason(persona),
            is_checked: !self.modules.is_of_another(self.project, &resource.key.span),
        };
        self.add(policy, &resource.findings)
    }

    fn is_in_generated_file(&self, resource: &ReadResource) -> bool {
        let span = &resource.key.span;
        span.source.path.ends_with(POLICIES_FRAGMENT) || self.project.environment_of_module(span).is_some()
    }

    /// Makes a resource and the persona that it was generated from one policy, unless someone changed its rules.
    /// The first bundle to deploy it supplies the values of its references, and what a target adds to its permissions.
    fn merge_into_persona(&mut self, position: usize, resource: &ReadResource) -> bool {
        let (persona, deployed) = (&self.personas[position], &*resource.document);
        if !has_same_rules(persona, deployed) {
            return false;
        }
        let mut document = Document::clone(&self.policies[position].document);
        let mut is_changed = take_deployed_fields(&mut document, deployed);
        if self.project.includes_personas {
            is_changed |= resolve_references(&mut document, persona, deployed);
        }
        if self.is_deployed[position] || !self.project.includes_personas && !self.is_in_generated_file(resource) {
            return !is_changed;
        }
        self.is_deployed[position] = true;
        let policy = &mut self.policies[position];
        policy.document = Arc::new(document);
        let is_on_reference =
            |finding: &&Finding| finding.attribute.as_ref().is_some_and(|path| persona.referring.contains(path));
        let on_references = resource.findings.iter().filter(is_on_reference);
        self.findings.extend(on_references.map(|finding| policy.with_subject(finding.clone())));
        true
    }
}

/// In development mode the name holds the user's, which stays a reference offline.
fn deployed_name(document: &Document) -> Option<Text> {
    let unknown = document.object.get("name")?.as_unknown();
    document.name().or_else(|| Some(unknown?.text.as_str().into()))
}

fn read_persona(persona: &Persona) -> (Document, Vec<Finding>) {
    let (mut object, mut findings) = (persona.object.clone(), Vec::new());
    if let Some(fields) = object.as_map_mut() {
        fields.insert(Entry::new("definition", persona.offline_definition()));
    }
    (Document::of_object(object, &mut findings), findings)
}

/// A target can merge its own rules into a generated policy, and a person can edit the fragment.
fn has_same_rules(persona: &Persona, deployed: &Document) -> bool {
    let rules = persona.definition.entries();
    let is_kept = |rule: &Entry| {
        deployed.policy.elements.get(&rule.key).is_some_and(|element| {
            element.node.to_json() == rule.node.to_json() || persona.referring.contains(rule.key.as_str())
        })
    };
    rules.len() == deployed.policy.elements.len() && rules.iter().all(is_kept)
}

/// Returns whether any field differed. The name stays, since a target may only have put a prefix before it.
fn take_deployed_fields(document: &mut Document, deployed: &Document) -> bool {
    let Some(fields) = document.object.as_map_mut() else { return false };
    let count_before = fields.entries().len();
    fields.retain(|key, _| deployed.object.get(key).is_some());
    let mut is_changed = fields.entries().len() < count_before;
    for field in deployed.object.entries().iter().filter(|field| field.key != "name") {
        if fields.get(&field.key).is_none_or(|written| written.to_json() != field.node.to_json()) {
            fields.insert(field.clone());
            is_changed = true;
        }
    }
    is_changed
}

/// Returns whether any rule got another value. Each keeps its place in the spec, which is the line to edit.
fn resolve_references(document: &mut Document, persona: &Persona, deployed: &Document) -> bool {
    let mut is_changed = false;
    for (path, element) in &mut document.policy.elements {
        if persona.referring.contains(path.as_str())
            && let Some(resolved) = deployed.policy.elements.get(path)
        {
            is_changed |= element.node.to_json() != resolved.node.to_json();
            *element = crate::policy::Element { key_span: element.key_span.clone(), ..resolved.clone() };
        }
    }
    is_changed
}
