//! The policies of two sides: their names, which became which, and what changed in each.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::change::{Change, Detail};
use super::definitions::{self, Rules};
use super::fail_on::Risks;
use super::fields::{self, FieldChange, Fields};
use super::item::Item;
use super::lifecycle::{self, Address};
use super::members::Memberships;
use super::pair::Pair;
use super::scope::Side;
use super::subject::{Subject, Topic};
use super::verdict::Comparison;
use super::{canonical, pairing, permissions};
use crate::model::{Deployment, ResourceKind};
use crate::policy::Document;
use crate::project::{LoadedPolicy, Origin, Project};
use crate::render::persona::Persona;
use crate::spec::upkeep::Folder;

/// What the service reports about a policy, and nobody writes.
const REPORTED: [&str; 6] =
    ["policy_id", "created_at_timestamp", "creator_user_name", "is_default", "policy_family_version", "permissions"];

pub struct NamedPolicy<'a> {
    pub project: &'a Project,
    pub loaded: &'a Arc<LoadedPolicy>,
    /// Snapshots store its name, so the way that names are made never changes.
    pub subject: Subject,
    /// Its file, from the side's root.
    pub file: String,
    /// Its file on the other side, as far as version control knows.
    later_file: String,
    /// `None` for a policy that no deploy is known to manage.
    pub address: Option<Address<'a>>,
    /// For an edited copy of a persona's policy, the persona's name.
    copy_of: Option<String>,
    pub is_in_scope: bool,
}

pub fn of<'a>(side: &Side<'a>) -> Vec<NamedPolicy<'a>> {
    let mut named = Vec::new();
    for &project in &side.projects {
        let mut deployments = FxHashMap::<*const LoadedPolicy, &Deployment>::default();
        for target in &project.targets {
            deployments.extend(target.policies.iter().map(|policy| (Arc::as_ptr(policy), &target.deployment)));
        }
        for policy in project.checked_policies() {
            let is_resource = matches!(policy.origin, Origin::Resource(_));
            let deployment = if is_resource { deployments.get(&Arc::as_ptr(policy)).copied() } else { None };
            named.push(NamedPolicy::new(side, project, policy, deployment));
        }
    }
    named
}

impl<'a> NamedPolicy<'a> {
    fn new(
        side: &Side,
        project: &'a Project,
        loaded: &'a Arc<LoadedPolicy>,
        deployment: Option<&'a Deployment>,
    ) -> Self {
        let span = &loaded.document.object.span;
        let file = side.relative(&span.source.path);
        let spec_directory = side.directory_of(project);
        let persona = project.checked_output().and(project.persona_of(loaded));
        let persona_name = persona.map(|persona| match spec_directory.as_str() {
            "" => name_of(persona),
            directory => format!("{directory}/{}", name_of(persona)),
        });
        let (name, copy_of) = match (&loaded.origin, persona_name, loaded.target.as_deref()) {
            (Origin::Persona, name, _) => (name.unwrap_or_default(), None),
            (_, Some(persona), _) => (format!("{persona} as in {file}"), Some(persona)),
            (Origin::Resource(_), None, None | Some("default")) => (loaded.subject.clone(), None),
            (Origin::Resource(_), None, Some(target)) => (format!("{} [{target}]", loaded.subject), None),
            (Origin::File, None, _) => (loaded.document.name().map_or_else(|| file.clone(), String::from), None),
        };
        let has_deploy = project.spec().is_some_and(|spec| spec.wants(Folder::Bundle) || spec.wants(Folder::Terraform));
        let address = match &loaded.origin {
            Origin::Persona if has_deploy => Some(Address { key: loaded.subject.clone(), deployment: None }),
            Origin::Resource(key) if copy_of.is_none() => Address::of(key, deployment),
            _ => None,
        };
        let directory = deployment.map_or(spec_directory, |deployment| side.directory(&deployment.path));
        let is_in_scope = side.covers(&span.source.path)
            || deployment.is_some_and(|deployment| side.covers(&deployment.path))
            || (loaded.origin == Origin::Persona && side.covers_spec_of(project));
        let place = Some(side.place(span));
        let subject = Subject { topic: Topic::Policy, name, target: loaded.target.clone(), directory, place };
        let later_file = if side.is_file { String::new() } else { side.moved.get(&file).unwrap_or(&file).clone() };
        Self { project, loaded, subject, file, later_file, address, copy_of, is_in_scope }
    }

    pub fn document(&self) -> &'a Document {
        &self.loaded.document
    }

    pub fn rules(&self) -> Rules<'a> {
        Rules { policy: &self.loaded.document.policy, skus: self.project.context_of_policy(self.loaded).skus }
    }

    /// What stays the same when its name changes.
    fn key(&self) -> Option<String> {
        match &self.loaded.origin {
            Origin::Resource(key) => Some(format!("resource {key} {:?}", self.loaded.target)),
            Origin::Persona => Some(format!("persona {} {:?}", self.loaded.subject, self.loaded.target)),
            Origin::File => self.document().id().map(String::from),
        }
    }

    /// What the API keeps beside the definition and the permissions.
    pub fn fields(&self) -> Fields {
        Fields::without(&self.document().object, &REPORTED)
    }
}

fn name_of(persona: &Persona) -> String {
    let (name, environment) = (persona.name(), &persona.environment);
    if name.contains(environment) || environment == "default" { name.into() } else { format!("{name} [{environment}]") }
}

/// `old` and `new` are the policies of the two sides.
pub fn pair<'p, 'a>(
    sides: Pair<&Side>,
    old: &'p [NamedPolicy<'a>],
    new: &'p [NamedPolicy<'a>],
) -> Vec<Pair<&'p NamedPolicy<'a>>> {
    let are_files = sides.zip().is_some_and(|(old, new)| old.is_file && new.is_file);
    if let ([old], [new], true) = (old, new, are_files) {
        return vec![Pair::both(old, new)];
    }
    let by_content = sides.old.is_some_and(|side| side.pairs_by_content);
    let is_file = |policy: &NamedPolicy| policy.loaded.origin == Origin::File;
    let mut pairs = pairing::pair(
        old,
        new,
        &[
            // A deploy goes by the key, so two resources that swap their names have both changed.
            &|policy| match policy.key() {
                Some(key) if !is_file(policy) && !are_files => Some(format!("{key}\n{}", policy.subject.directory)),
                _ => Some(format!("{}\n{}", policy.subject.name, policy.later_file)),
            },
            &|policy| Some(format!("{}\n{}", policy.key()?, policy.later_file)),
            &|policy| Some(format!("{}\n{}", policy.subject.name, policy.subject.directory)),
            &|policy| Some(policy.subject.name.clone()),
            &|policy| policy.key(),
            &|policy| Some(format!("{}\n{}", policy.document().name()?, policy.loaded.target.as_ref()?)),
            &|policy| is_file(policy).then(|| Path::new(&policy.later_file).with_extension("").display().to_string()),
            &|policy| (by_content && is_file(policy)).then(|| canonical::of(policy.rules()).to_string()),
        ],
    );
    // A generated file that was edited, or no longer is, is compared with the persona that it is a copy of.
    let by_name = |policies: &'p [NamedPolicy<'a>]| -> BTreeMap<&'p str, &'p NamedPolicy<'a>> {
        policies.iter().map(|policy| (policy.subject.name.as_str(), policy)).collect()
    };
    let (old_names, new_names) = (by_name(old), by_name(new));
    for pair in &mut pairs {
        let Some(original) = pair.latest().and_then(|policy| policy.copy_of.as_deref()) else { continue };
        pair.old = pair.old.or(old_names.get(original).copied());
        pair.new = pair.new.or(new_names.get(original).copied());
    }
    pairs
}

pub fn compare(pair: Pair<&NamedPolicy>, former: &Memberships) -> Option<Item> {
    let (comparison, mut changes) = definitions::compare(pair.map(NamedPolicy::rules));
    changes.extend(lifecycle::of_address(pair.map(|policy| policy.address.as_ref()), true));
    if pair.zip().is_some_and(|(old, new)| old.address.is_some() && new.address.is_none())
        && pair.new.is_some_and(|new| new.loaded.origin == Origin::Persona)
    {
        // `outputs` no longer has the bundle or the module that deployed it.
        changes.push(Detail::Removed { is_deleted: true }.with(Risks::BREAKS));
    }
    let is_described = |policy: &NamedPolicy| !policy.document().object.entries().is_empty();
    // A bare definition has no fields, so of those that come with a whole policy only the risky ones are told.
    if let Some((old, new)) = pair.zip()
        && is_described(new)
    {
        let of_fields = fields::compare(pair.map(NamedPolicy::fields).as_ref(), risks_of_field);
        changes.extend(of_fields.into_iter().filter(|change| is_described(old) || change.risks != Risks::NONE));
    }
    if pair.new.is_some() {
        let permissions = pair.map(|policy| permissions::of(&policy.document().object));
        let former = former.of(&pair.old.or(pair.new)?.subject);
        changes.extend(permissions::compare(&ResourceKind::Policy, permissions.as_ref(), former));
    }
    changes.extend(of_cost(&comparison, &changes));
    Some(Item { subject: pair.latest()?.subject.clone(), comparison: Some(comparison), changes })
}

/// The rules can stay as they are while the catalog's rates change.
fn of_cost(comparison: &Comparison, changes: &[Change]) -> Option<Change> {
    let ceiling = comparison.cost.map(|cost| format!("{} DBUs and ${} an hour", cost.dbus, cost.usd).into());
    (changes.is_empty() && ceiling.old != ceiling.new)
        .then(|| Detail::Field { path: "ceiling".into(), value: ceiling }.harmless())
}

pub fn risks_of_field(change: &FieldChange) -> Risks {
    Risks::WIDER.when(match fields::first_step(change.path) {
        "max_clusters_per_user" => change.rises(f64::INFINITY),
        "libraries" | "supplies" => change.gains(),
        _ => false,
    })
}
