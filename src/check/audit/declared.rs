//! What the repository declares for one environment, each part beside what it became in the workspace.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::bundle::ROOT_NAMES;
use crate::diff::warehouse_of_spec;
use crate::export::{Listing, listing_of};
use crate::finding::{Finding, Rule};
use crate::model::{Format, Resource, id_text};
use crate::project::{LoadedPolicy, Origin, Project, Target};
use crate::source::{Span, normalize, walk};
use crate::spec::Environment;
use crate::unity::Model;

/// How far the workspace is held to something.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Claim {
    /// It has to be there, as declared.
    Deployed,
    /// Nothing says that it is deployed here. If it is there, it has to be as declared.
    Optional,
    /// It is not compared, as with Terraform's resources and a developer's copy. Its exceptions still hold.
    Named,
}

pub struct DeclaredResource<'a> {
    pub resource: Arc<Resource>,
    pub claim: Claim,
    pub listing: Listing,
    /// The position of its target in [`Declared::targets`]. `None` for a warehouse of the spec that is in no bundle.
    pub target: Option<usize>,
    pub live: Option<&'a Resource>,
}

pub struct DeclaredPolicy<'a> {
    pub policy: &'a LoadedPolicy,
    pub claim: Claim,
    /// What the workspace should call it: its name, or the id under `policy_ids`.
    pub name: String,
    pub span: Span,
    pub live: Option<&'a LoadedPolicy>,
}

pub struct Declared<'a> {
    pub project: &'a Project,
    pub environment: &'a Environment,
    /// Those that may be deployed in this workspace.
    pub targets: Vec<(&'a Target, Claim)>,
    pub policies: Vec<DeclaredPolicy<'a>>,
    pub resources: Vec<DeclaredResource<'a>>,
    pub catalog: Model<'a>,
    /// The other environments that may share its metastore.
    pub neighbours: Vec<&'a Environment>,
}

impl<'a> Declared<'a> {
    pub fn new(project: &'a Project, environment: &str, export: &'a Project) -> Option<Self> {
        let environment = project.spec()?.environment(environment)?;
        let targets = targets(project, environment);
        let mut inputs = project.unity_inputs();
        inputs.resources.clear();
        for (target, _) in targets.iter().filter(|(_, claim)| *claim == Claim::Deployed) {
            let securables = target.resources().filter(|resource| resource.kind.is_securable());
            inputs.resources.extend(securables.map(|resource| (None, resource)));
        }
        let case = inputs.cases().find(|case| case.label == Some(environment.name.as_str()))?;
        let (catalog, neighbours) = (case.model, case.neighbours);
        let (policies, resources) = Default::default();
        let mut declared = Self { project, environment, targets, policies, resources, catalog, neighbours };
        let workspace = export.targets.first()?;
        declared.add_policies(workspace);
        declared.add_resources(workspace);
        Some(declared)
    }

    /// "the spec" or "the repository", for messages about what is written at `span`.
    pub fn source_of(&self, span: &Span) -> &'static str {
        let is_in_spec = self.project.spec().is_some_and(|spec| spec.is_written_in(&span.source.path));
        if is_in_spec || self.project.is_rendered(span) { "the spec" } else { "the repository" }
    }

    /// What keeps a bundle from being compared with the workspace.
    pub fn problems(&self) -> Vec<Finding> {
        let hides_resources = |finding: &&Finding| {
            let is_yaml = matches!(finding.span.source.extension().as_str(), "yml" | "yaml");
            is_yaml && finding.is_error() && finding.rule == Rule::Syntax
        };
        let mut problems: Vec<_> = self.project.findings.iter().filter(hides_resources).cloned().collect();
        let environment = self.environment.name.as_str();
        let mut bundles = FxHashSet::default();
        for (target, claim) in &self.targets {
            if *claim == Claim::Named
                && target.name() != Some(environment)
                && let Some(root) = root_file(target)
                && bundles.insert(root.clone())
            {
                let message =
                    format!("this bundle has no target `{environment}`, so it was not compared with the export");
                let help = "list its targets under `environments` in the spec, and name one with -t";
                problems.push(Finding::new(Rule::Unchecked, &Span::of_path(root), message).help(help));
            }
        }
        problems
    }

    fn add_policies(&mut self, workspace: &'a Target) {
        let mut live = FxHashMap::<String, &LoadedPolicy>::default();
        for policy in workspace.policies.iter().rev() {
            let names = policy.document.name().into_iter().chain(policy.document.id());
            live.extend(names.map(|name| (name.to_string(), &**policy)));
        }
        let environment = Some(self.environment.name.as_str());
        // A team's repository knows the platform's personas, and deploys none of them.
        let claim = if self.project.config.team_spec().is_some() { Claim::Named } else { Claim::Deployed };
        let mut of_personas = FxHashMap::default();
        for policy in &self.project.policies {
            if policy.origin == Origin::Persona && policy.target.as_deref() == environment {
                of_personas.insert(policy.subject.as_str(), self.policies.len());
                self.policies.push(DeclaredPolicy::new(policy, claim, &live));
            }
        }
        for &(target, claim) in &self.targets {
            let prefix = target.deployment.settings.as_ref().map_or("", |all| walk::text(all, "presets.name_prefix"));
            for policy in &target.policies {
                let of_persona = if policy.persona.is_some() { of_personas.get(policy.subject.as_str()) } else { None };
                match of_persona {
                    None => self.policies.push(DeclaredPolicy::new(policy, claim, &live)),
                    Some(&position) if claim == Claim::Deployed => {
                        // A target may override a persona's rules, or put a prefix before its name.
                        let persona = &mut self.policies[position];
                        persona.policy = policy;
                        persona.live = persona.live.or(live.get(&format!("{prefix}{}", persona.name)).copied());
                    }
                    Some(_) => {}
                }
            }
        }
        for (key, value) in &self.environment.settings.policy_ids {
            let named = live.get(key.as_str()).copied();
            if let Some(&position) = of_personas.get(value.as_str()) {
                self.policies[position].live = self.policies[position].live.or(named);
            } else if let Some(policy) = self.policy_in_file(key, value) {
                let claim = if self.names_policy_here(key) { claim } else { Claim::Optional };
                let by_name = DeclaredPolicy::new(policy, claim, &live);
                let (name, span) = (key.value.clone(), key.span.clone());
                self.policies.push(DeclaredPolicy { name, span, live: named.or(by_name.live), ..by_name });
            }
        }
    }

    /// The policy that an entry of `policy_ids` stands for.
    fn policy_in_file(&self, key: &str, file: &str) -> Option<&'a LoadedPolicy> {
        let path = normalize(&self.project.config.platform_root.join(file));
        let policies = self.project.policies.iter().map(Arc::as_ref);
        let in_file: Vec<_> = policies
            .filter(|policy| policy.origin == Origin::File && policy.document.object.span.source.path == path)
            .collect();
        let is_named = |policy: &&LoadedPolicy| {
            policy.document.name().into_iter().chain(policy.document.id()).any(|name| name == key)
        };
        if let [only] = in_file[..] { Some(only) } else { in_file.into_iter().find(is_named) }
    }

    /// A key of `policy_ids` may also be a variable, or the id of a policy in another environment's workspace.
    fn names_policy_here(&self, key: &str) -> bool {
        let is_variable = key.starts_with("var.")
            || key.starts_with("${")
            || self.project.bundles.iter().any(|bundle| bundle.variables.iter().any(|name| name == key));
        let is_shared =
            |spec: &crate::spec::Spec| spec.environments.len() > 1 && spec.base.policy_ids.contains_key(key);
        !is_variable && !self.project.spec().is_some_and(is_shared)
    }

    fn add_resources(&mut self, workspace: &'a Target) {
        for (position, &(target, claim)) in self.targets.iter().enumerate() {
            for resource in &target.deployment.resources {
                let Some(listing) = listing_of(&resource.kind) else { continue };
                let is_of_spec = listing == Listing::Warehouses && resource.is_generated;
                let claim = if is_of_spec && claim == Claim::Optional { Claim::Deployed } else { claim };
                let resource = Arc::clone(resource);
                self.resources.push(DeclaredResource { resource, claim, listing, target: Some(position), live: None });
            }
        }
        let in_bundles =
            self.resources.iter().filter(|one| one.listing == Listing::Warehouses && one.claim == Claim::Deployed);
        let in_bundles: FxHashSet<String> = in_bundles.map(|one| one.resource.key.value.clone()).collect();
        for (key, warehouse) in &self.environment.settings.warehouses {
            if !in_bundles.contains(key.as_str())
                && let Some(resource) = warehouse_of_spec(key, warehouse, self.environment)
            {
                let (claim, listing) = (Claim::Deployed, Listing::Warehouses);
                self.resources.push(DeclaredResource { resource, claim, listing, target: None, live: None });
            }
        }
        self.pair_resources(workspace);
    }

    /// Resources are paired by name. Of several with one name, one that a bundle deployed goes first.
    fn pair_resources(&mut self, workspace: &'a Target) {
        let mut by_name = FxHashMap::<(Listing, String), VecDeque<&Resource>>::default();
        for live in workspace.resources() {
            let Some(listing) = listing_of(&live.kind) else { continue };
            let same_name = by_name.entry((listing, name_of(live))).or_default();
            if live.body.get("deployment").is_some() { same_name.push_front(live) } else { same_name.push_back(live) }
        }
        self.resources.sort_by_key(|declared| declared.claim as u8);
        let mut of_developers = FxHashMap::default();
        for (position, declared) in self.resources.iter_mut().enumerate() {
            let name = name_of(&declared.resource);
            if let Some(plain) = without_developer(&name) {
                of_developers.insert((declared.listing, plain.to_owned()), position);
            }
            declared.live = by_name.get_mut(&(declared.listing, name)).and_then(VecDeque::pop_front);
        }
        for ((listing, name), copies) in by_name {
            let original = without_developer(&name).and_then(|plain| of_developers.get(&(listing, plain.to_owned())));
            let Some(&position) = original else { continue };
            for copy in copies {
                let (resource, claim) = (Arc::clone(&self.resources[position].resource), Claim::Named);
                self.resources.push(DeclaredResource { resource, claim, listing, target: None, live: Some(copy) });
            }
        }
    }
}

impl<'a> DeclaredPolicy<'a> {
    /// `live` has the workspace's policies by name and by id.
    fn new(policy: &'a LoadedPolicy, claim: Claim, live: &FxHashMap<String, &'a LoadedPolicy>) -> Self {
        let name = policy.document.name().map(String::from).unwrap_or_default();
        let (live, span) = (live.get(&name).copied(), policy.document.object.span.clone());
        Self { policy, claim, name, span, live }
    }
}

/// Its name in the workspace. An unknown part stands as it is written.
pub fn name_of(resource: &Resource) -> String {
    let name = ["name", "cluster_name", "instance_pool_name"].into_iter().find_map(|key| resource.body.get(key));
    name.and_then(id_text).unwrap_or_default()
}

/// The name of a developer's copy, without the `[dev NAME] ` that development mode puts before it.
fn without_developer(name: &str) -> Option<&str> {
    Some(name.strip_prefix("[dev ")?.split_once("] ")?.1)
}

/// `None` for resource files that no bundle includes, and for what is no bundle.
fn root_file(target: &Target) -> Option<std::path::PathBuf> {
    let mut paths = ROOT_NAMES.iter().map(|name| target.deployment.path.join(name));
    paths.find(|path| target.deployment.format == Format::Bundle && path.is_file())
}

/// A bundle's target is the one with the environment's name. Where the spec has one environment and the bundle one
/// target, their names do not matter.
fn targets<'a>(project: &'a Project, environment: &Environment) -> Vec<(&'a Target, Claim)> {
    let is_only_environment = project.spec().is_some_and(|spec| spec.environments.len() == 1);
    let mut names = FxHashMap::<_, Vec<Option<&str>>>::default();
    for target in project.targets.iter().filter(|target| target.deployment.format == Format::Bundle) {
        names.entry(&target.deployment.path).or_default().push(target.name());
    }
    let wanted = Some(environment.name.as_str());
    let claim = |target: &Target| {
        match target.deployment.format {
            Format::Bundle => {}
            Format::Export => return None,
            _ => return Some(Claim::Named),
        }
        let siblings = &names[&target.deployment.path];
        if target.name() != wanted && (!is_only_environment || siblings.contains(&wanted)) {
            return None;
        }
        let settings = target.deployment.settings.as_ref();
        let is_personal = settings.is_some_and(|settings| walk::text(settings, "bundle.mode") == "development");
        Some(if is_personal || target.name() != wanted && siblings.len() > 1 {
            Claim::Named
        } else if root_file(target).is_some() {
            Claim::Deployed
        } else {
            Claim::Optional
        })
    };
    project.targets.iter().filter_map(|target| Some((target, claim(target)?))).collect()
}
