//! What only the workspace can resolve: a bundle's lookups, Terraform's data sources, and the ids of its users.
//! The arguments of a module whose files are not here go with them.
//!
//! The resources that use one hold only a reference, which stays the same when it comes to mean somebody else.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::change::Detail;
use super::fail_on::Risks;
use super::fields::{self, Fields};
use super::item::Item;
use super::pair::Pair;
use super::scope::Side;
use super::subject::{Subject, Topic};
use crate::model::{Deployment, Format, ResourceKind};
use crate::source::{Span, walk};

const VARIABLE: &str = "variable";
const MODULE: &str = "module";

pub struct Lookup {
    pub subject: Subject,
    pub fields: Fields,
    /// What the references to it hold. `None` for one that matters wherever it is used.
    pub reference: Option<String>,
}

/// The argument that says who a Terraform user or service principal is. Another value makes it somebody else.
pub fn naming_field(kind: &ResourceKind) -> Option<&'static str> {
    match kind {
        ResourceKind::Other(name) if name == "databricks_user" => Some("user_name"),
        ResourceKind::Other(name) if name == "databricks_service_principal" => Some("application_id"),
        _ => None,
    }
}

/// By the label of each.
pub fn of(side: &Side) -> BTreeMap<String, Lookup> {
    let mut all = BTreeMap::new();
    let deployments = side
        .projects
        .iter()
        .flat_map(|project| project.targets.iter().map(|target| &target.deployment).chain(&project.unread_modules));
    for deployment in deployments.filter(|deployment| side.covers(&deployment.path) || side.is_file) {
        for lookup in of_deployment(side, deployment) {
            all.insert(lookup.subject.label(), lookup);
        }
    }
    all
}

fn of_deployment(side: &Side, deployment: &Deployment) -> Vec<Lookup> {
    let subject = |kind: ResourceKind, name: &str, span: &Span| Subject {
        topic: Topic::Resource(kind),
        name: name.into(),
        target: deployment.target.clone(),
        directory: if side.is_file { String::new() } else { side.directory(&deployment.path) },
        place: Some(side.place(span)),
    };
    let mut lookups = Vec::new();
    for variable in deployment.settings.iter().flat_map(|settings| walk::entries(settings, "variables")) {
        lookups.push(Lookup {
            subject: subject(ResourceKind::Other(VARIABLE.into()), &variable.key, &variable.node.span),
            fields: Fields::of(&variable.node),
            reference: Some(format!("${{var.{}}}", variable.key)),
        });
    }
    let data_sources = if deployment.format == Format::Terraform { &deployment.lookups[..] } else { &[] };
    for source in data_sources {
        // The references to a securable hold its name.
        if !source.kind.is_securable() {
            let always_matters = is_module(&source.kind) || risks(&source.kind, "").access;
            lookups.push(Lookup {
                subject: subject(source.kind.clone(), &source.key, &source.key.span),
                fields: Fields::of(&source.body),
                reference: (!always_matters).then(|| in_its_module(&source.key).to_owned()),
            });
        }
    }
    for resource in &deployment.resources {
        if let Some(name) = naming_field(&resource.kind) {
            let mut fields = Fields::of(&resource.body);
            fields.retain(|path| path == name);
            let subject = subject(resource.kind.clone(), &resource.key, &resource.key.span);
            lookups.push(Lookup { subject, fields, reference: Some(in_its_module(&resource.key).to_owned()) });
        }
    }
    lookups
}

fn is_module(kind: &ResourceKind) -> bool {
    matches!(kind, ResourceKind::Other(name) if name == MODULE)
}

/// An address without its modules and its key, as an expression would spell it.
fn in_its_module(address: &str) -> &str {
    let start = address.find("databricks_").unwrap_or_default();
    address[start..].split('[').next().unwrap_or(address)
}

/// What it may mean when this field of a lookup changes.
fn risks(kind: &ResourceKind, path: &str) -> Risks {
    let is_principal = |name: &str| ["group", "user", "service_principal"].iter().any(|end| name.ends_with(end));
    match kind {
        // A policy is told with each cluster that uses it.
        ResourceKind::Other(name) if name == VARIABLE && path.ends_with(".cluster_policy") => Risks::NONE,
        ResourceKind::Other(name) if name == VARIABLE => Risks::WIDER | Risks::ACCESS.when(is_principal(path)),
        ResourceKind::Other(name) => Risks::WIDER | Risks::ACCESS.when(is_principal(name)),
        _ => Risks::WIDER,
    }
}

/// A lookup that comes or goes changes nothing by itself: the resources that use it do. A new module may do anything.
pub fn compare(old: &BTreeMap<String, Lookup>, new: &BTreeMap<String, Lookup>) -> Vec<Item> {
    let text = |lookup: &Lookup| json!(lookup.fields).to_string();
    let gone: BTreeSet<String> =
        old.iter().filter(|(label, _)| !new.contains_key(*label)).map(|(_, one)| text(one)).collect();
    let compare_one = |(label, lookup): (&String, &Lookup)| match old.get(label) {
        Some(before) => of_fields(lookup.subject.clone(), Pair::both(&before.fields, &lookup.fields)),
        None => {
            let is_new_module = matches!(&lookup.subject.topic, Topic::Resource(kind) if is_module(kind))
                && !gone.contains(&text(lookup));
            is_new_module.then(|| Item::new(lookup.subject.clone(), vec![Detail::Added.with(Risks::WIDER)]))
        }
    };
    new.iter().filter_map(compare_one).collect()
}

pub fn of_fields(subject: Subject, fields: Pair<&Fields>) -> Option<Item> {
    let Topic::Resource(kind) = &subject.topic else { return None };
    let changes = fields::compare(fields, |change| risks(kind, change.path).when(fields.zip().is_some()));
    Item::if_changed(subject, changes)
}
