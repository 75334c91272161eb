//! The resources of two sides, other than policies: which became which, and what changed in each.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::json;

use super::change::{Change, Detail};
use super::fail_on::Risks;
use super::fields::{self, Fields};
use super::item::Item;
use super::lifecycle::{self, Address};
use super::members::Memberships;
use super::pair::Pair;
use super::risks::{self, BUNDLE, TERRAFORM_PERMISSIONS, is_bundle};
use super::scope::Side;
use super::subject::{Subject, Topic};
use super::{lookups, pairing, permissions};
use crate::model::{Format, Resource, ResourceKind, id_text};
use crate::project::{LinkedCluster, Origin, Project, Target};
use crate::render::{DIRECTORY, warehouses};
use crate::source::{Node, Spanned, walk};
use crate::spec::Environment;
use crate::spec::upkeep::Folder;
use crate::spec::warehouse::Warehouse;
use crate::unity::securable_name;

pub struct Deployed<'a> {
    pub project: &'a Project,
    /// `None` for a warehouse of the spec that no bundle deploys.
    pub target: Option<&'a Target>,
    pub resource: Arc<Resource>,
    pub clusters: Vec<LinkedCluster<'a>>,
    pub subject: Subject,
    address: Option<Address<'a>>,
    pub is_in_scope: bool,
}

pub fn of<'a>(side: &Side<'a>) -> Vec<Deployed<'a>> {
    let mut all = Vec::new();
    for &project in &side.projects {
        let first = all.len();
        for target in &project.targets {
            let (mut clusters, folded) = (target.clusters(), folded_permissions(target));
            let resources = target.deployment.resources.iter().cloned().chain(bundle_settings(project, target));
            for resource in
                resources.filter(|resource| !folded.contains(resource.key.as_str()) && !is_in_model(resource))
            {
                let clusters = clusters.by_ref().take(resource.clusters.len()).collect();
                all.push(Deployed { clusters, ..Deployed::new(side, project, Some(target), target.name(), resource) });
            }
        }
        all.extend(undeployed_warehouses(side, project, &all[first..]));
    }
    all
}

impl<'a> Deployed<'a> {
    fn new(
        side: &Side,
        project: &'a Project,
        target: Option<&'a Target>,
        target_name: Option<&str>,
        resource: Arc<Resource>,
    ) -> Self {
        let deployment = target.map(|target| &target.deployment);
        let (directory, is_in_scope) = match deployment {
            Some(deployment) if !resource.is_generated => (
                if side.is_file { String::new() } else { side.directory(&deployment.path) },
                side.covers(&deployment.path) || side.covers(&resource.key.span.source.path),
            ),
            _ => (side.directory_of(project), side.covers_spec_of(project)),
        };
        let subject = Subject {
            topic: Topic::Resource(resource.kind.clone()),
            name: resource.key.value.clone(),
            target: target_name.map(str::to_owned),
            directory,
            place: Some(side.place(&resource.key.span)),
        };
        let has_deploy = deployment.is_some() || project.spec().is_some_and(|spec| spec.wants(Folder::Terraform));
        let address =
            if has_deploy && !is_bundle(&resource.kind) { Address::of(&resource.key, deployment) } else { None };
        Self { project, target, resource, clusters: Vec::new(), subject, address, is_in_scope }
    }

    pub fn format(&self) -> Option<Format> {
        self.target.map(|target| target.deployment.format)
    }

    /// Without what is compared elsewhere: permissions, clusters, and what the model of Unity Catalog holds.
    pub fn fields(&self) -> Fields {
        let (kind, body) = (&self.resource.kind, &self.resource.body);
        let mut fields = match kind {
            ResourceKind::Cluster => return Fields::default(),
            ResourceKind::Pipeline => Fields::without(body, &["permissions", "clusters"]),
            _ if kind.is_securable() && self.target.is_some_and(|target| target.deployment.is_terraform()) => {
                Fields::without(body, &["grants", "owner", "isolation_mode"])
            }
            _ if kind.is_securable() => Fields::without(body, &["permissions", "grants"]),
            _ => Fields::without(body, &["permissions"]),
        };
        if let Some(name) = lookups::naming_field(kind) {
            fields.values.remove(name);
        }
        if *kind == ResourceKind::Job {
            fields.retain(|path| !path.split('.').any(|step| step == "new_cluster"));
        }
        fields
    }
}

/// Whether it is compared as the grants of a securable, or as the members of a group.
fn is_in_model(resource: &Resource) -> bool {
    let has = |field| walk::given(&resource.body, field).and_then(id_text).is_some();
    match &resource.kind {
        ResourceKind::Grants => securable_name(resource).is_some(),
        ResourceKind::Other(name) => name == "databricks_group_member" && has("group_id") && has("member_id"),
        _ => false,
    }
}

fn bundle_settings(project: &Project, target: &Target) -> Option<Arc<Resource>> {
    let deployment = &target.deployment;
    if deployment.path.starts_with(project.config.root.join(DIRECTORY)) {
        return None;
    }
    let mut body = deployment.settings.clone()?;
    // Each resource has them already.
    walk::take(&mut body, "permissions");
    // They are compared as lookups.
    walk::take(&mut body, "variables");
    if let Some(host) = &deployment.host {
        walk::set(&mut body, "workspace.host", walk::string(host.as_str()));
    }
    let key = Spanned::new("settings", &body.span);
    Some(Arc::new(Resource::new(ResourceKind::Other(BUNDLE.into()), key, body, Vec::new())))
}

/// The addresses of the `databricks_permissions` that are already the permissions of a resource here.
/// Of two for one resource only the later is, so neither counts.
fn folded_permissions(target: &Target) -> FxHashSet<&str> {
    let mut by_id = FxHashMap::<String, Vec<&str>>::default();
    for resource in target.deployment.of_kind(ResourceKind::Other(TERRAFORM_PERMISSIONS.into())) {
        let ids = resource.body.entries().iter().filter(|field| field.key.ends_with("_id"));
        for id in ids.filter_map(|field| id_text(&field.node)) {
            by_id.entry(id).or_default().push(resource.key.as_str());
        }
    }
    let compute = target.resources().filter(|resource| resource.kind.is_compute());
    let mut ids: Vec<String> = compute.flat_map(|resource| resource.ids.clone()).collect();
    for policy in &target.policies {
        ids.extend(policy.document.id().map(String::from));
        if let Origin::Resource(address) = &policy.origin {
            ids.push(crate::terraform::id_of(address));
        }
    }
    ids.iter().filter_map(|id| by_id.get(id)).filter(|addresses| addresses.len() == 1).map(|only| only[0]).collect()
}

/// A spec's warehouses count even if it generates no bundle.
fn undeployed_warehouses<'a>(side: &Side, project: &'a Project, deployed: &[Deployed]) -> Vec<Deployed<'a>> {
    let warehouses = deployed.iter().filter(|one| one.resource.kind == ResourceKind::Warehouse);
    let known: FxHashSet<_> =
        warehouses.map(|one| (one.subject.target.as_deref(), one.subject.name.as_str())).collect();
    let mut all = Vec::new();
    for environment in project.checked_spec().iter().flat_map(|spec| &spec.environments) {
        let name = Some(environment.name.as_str());
        for (key, warehouse) in &environment.settings.warehouses {
            if !known.contains(&(name, key.as_str()))
                && let Some(resource) = warehouse_of_spec(key, warehouse, environment)
            {
                all.push(Deployed::new(side, project, None, name, resource));
            }
        }
    }
    all
}

/// As a bundle would deploy it. `None` for one that the spec gets wrong.
pub fn warehouse_of_spec(
    key: &Spanned<String>,
    warehouse: &Warehouse,
    environment: &Environment,
) -> Option<Arc<Resource>> {
    let body = Node::from_json(&warehouses::request_body(key, warehouse, environment).ok()?, &key.span);
    Some(Arc::new(Resource::new(ResourceKind::Warehouse, key.clone(), body, Vec::new())))
}

pub fn pair<'d, 'a>(old: &'d [Deployed<'a>], new: &'d [Deployed<'a>]) -> Vec<Pair<&'d Deployed<'a>>> {
    let evidence = |one: &Deployed, name: &str, directory: &str| {
        let target = one.subject.target.as_deref().unwrap_or("default");
        Some(format!("{}\n{target}\n{name}\n{directory}", one.resource.kind))
    };
    // Two schemas of one name are the same only if their catalog is.
    let full_name = |one: &Deployed| {
        let part = |field| one.resource.body.get(field).map(fields::text).unwrap_or_default();
        let name = Some(part("name") + &part("cluster_name")).filter(|name| !name.is_empty())?;
        Some(format!("{}.{}.{name}", part("catalog_name"), part("schema_name")))
    };
    pairing::pair(
        old,
        new,
        &[
            &|one| evidence(one, &one.resource.key, &one.subject.directory),
            &|one| evidence(one, &full_name(one)?, &one.subject.directory),
            &|one| evidence(one, &one.resource.key, ""),
            &|one| evidence(one, &full_name(one)?, ""),
            // A resource with no name, such as a grant, whose key is all that changed.
            &|one| match &one.resource.kind {
                ResourceKind::Other(_) | ResourceKind::Grants => {
                    evidence(one, &json!(one.fields()).to_string(), &one.subject.directory)
                }
                _ => None,
            },
        ],
    )
}

/// Its clusters are compared by `clusters.rs`.
pub fn compare(pair: Pair<&Deployed>, former: &Memberships) -> Option<Item> {
    let latest = pair.latest()?;
    let kind = &latest.resource.kind;
    let mut changes =
        Vec::from_iter(lifecycle::of_address(pair.map(|one| one.address.as_ref()), lifecycle::is_lasting(kind)));
    if pair.new.is_none() {
        changes.iter_mut().for_each(|removal| removal.risks = removal.risks | risks::of_removal(kind));
    }
    let is_unchanged = |(old, new): (&Deployed, &Deployed)| old.resource.body.has_same_known_value(&new.resource.body);
    if pair.new.is_some() && !pair.zip().is_some_and(is_unchanged) {
        let mut fields = pair.map(Deployed::fields);
        if let (Some(address), Some(old), Some(new)) = (&latest.address, &mut fields.old, &mut fields.new) {
            changes.extend(lifecycle::of_fields(kind, address, old, new));
        }
        changes.extend(of_fields(kind, fields.as_ref()));
        let permissions = pair.map(|one| permissions::of(&one.resource.body));
        changes.extend(permissions::compare(
            kind,
            permissions.as_ref(),
            former.of(&pair.old.unwrap_or(latest).subject),
        ));
    }
    // Terraform's other resources are full of secrets once a plan has filled them in.
    if matches!(kind, ResourceKind::Other(_)) && pair.sides().any(is_planned) {
        for change in &mut changes {
            if let Detail::Field { path, .. } = &change.detail
                && risks::of_kind(kind, None) == Risks::NONE
            {
                change.detail = Detail::Secret { path: path.clone() };
            }
        }
    }
    Item::if_changed(latest.subject.clone(), changes)
}

pub fn is_planned(deployed: &Deployed) -> bool {
    deployed.format() == Some(Format::Plan)
}

/// Of a new resource, only the fields that carry a risk are told.
pub fn of_fields(kind: &ResourceKind, fields: Pair<&Fields>) -> Vec<Change> {
    let of_kind = risks::of_kind(kind, fields.new);
    let mut changes = fields::compare(fields, |change| {
        let of_guard = risks::of_removal(kind).when(fields.old.is_some());
        of_kind.when(risks::gives_more(change)) | of_guard | risks::of_field(kind, change)
    });
    if fields.old.is_none() {
        changes.retain(|change| change.risks != Risks::NONE);
        changes.insert(0, Detail::Added.with(Risks::WIDER.when(*kind == ResourceKind::Warehouse)));
    }
    changes
}
