//! Taking a snapshot of a directory as it is now.

use std::collections::BTreeMap;

use super::record::{self, Snapshot, VERSION, spelled};
use super::version_1;
use crate::diff::definitions::{is_identity, is_powerful, supplied};
use crate::diff::fields::{self, Fields};
use crate::diff::policies::{self, NamedPolicy};
use crate::diff::resources::{self, Deployed};
use crate::diff::risks::{self, ENTITLEMENTS};
use crate::diff::scope::Side;
use crate::diff::settings::{self, Settings};
use crate::diff::{Risks, baselines, canonical, lookups, permissions, securables};
use crate::model::ResourceKind;
use crate::parallel;
use crate::project::{Origin, Project};

/// The fields of a warehouse that decide what it costs and whom it acts as.
const WAREHOUSE_FIELDS: [&str; 7] = [
    "cluster_size",
    "min_num_clusters",
    "max_num_clusters",
    "auto_stop_mins",
    "enable_serverless_compute",
    "warehouse_type",
    "instance_profile_arn",
];

/// A directory as it is now.
pub struct Current<'a> {
    pub(super) side: Side<'a>,
    /// By the name that the snapshot gives each.
    pub(super) policies: BTreeMap<String, NamedPolicy<'a>>,
    pub(super) snapshot: Snapshot,
}

impl<'a> Current<'a> {
    pub fn of(side: Side<'a>) -> Self {
        Self::in_version(side, VERSION)
    }

    /// With only what a snapshot of this version records, under the names that it uses.
    pub fn in_version(side: Side<'a>, version: u32) -> Self {
        let mut policies = policies::of(&side);
        // Plans and state are not part of the repository.
        policies.retain(|policy| {
            !(matches!(policy.loaded.origin, Origin::Resource(_)) && policy.document().policy.is_sensitive())
        });
        if version == 1 {
            policies.retain(|policy| side.directory_of(policy.project).is_empty());
        }
        let policies = name_policies(policies, version);
        let recorded =
            parallel::map(&Vec::from_iter(&policies), |(name, policy)| ((*name).clone(), record_policy(policy)));
        let mut snapshot =
            Snapshot { version: VERSION, policies: recorded.into_iter().collect(), ..Snapshot::default() };
        record_settings(&side, &mut snapshot);
        if version == 1 {
            return Self { side, policies, snapshot: version_1::reduce(snapshot) };
        }
        record_resources(&side, &mut snapshot);
        record_access(&side, &mut snapshot);
        record_lookups(&side, &mut snapshot);
        snapshot.baselines = baselines::of(&side);
        Self { side, policies, snapshot }
    }

    pub fn side(&self) -> &Side<'a> {
        &self.side
    }

    pub fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }
}

/// Gives each thing its `name`, followed by its `place` if others have that name too.
fn name_apart<T>(things: Vec<T>, name: impl Fn(&T) -> String, place: impl Fn(&T) -> String) -> BTreeMap<String, T> {
    let mut by_name = BTreeMap::<String, Vec<T>>::new();
    things.into_iter().for_each(|thing| by_name.entry(name(&thing)).or_default().push(thing));
    let mut named = BTreeMap::new();
    for (name, same) in by_name {
        let is_shared = same.len() > 1;
        for (position, thing) in same.into_iter().enumerate() {
            let mut name = if is_shared { format!("{name} in {}", place(&thing)) } else { name.clone() };
            if named.contains_key(&name) {
                name += &format!(" ({})", position + 1);
            }
            named.insert(name, thing);
        }
    }
    named
}

/// By names that a change of file format leaves alone.
fn name_policies(policies: Vec<NamedPolicy>, version: u32) -> BTreeMap<String, NamedPolicy> {
    let stem = |path: &str| path.rsplit_once('.').map_or(path, |(stem, _)| stem).to_owned();
    let name = |policy: &NamedPolicy| {
        if policy.subject.name == policy.file { stem(&policy.file) } else { policy.subject.name.clone() }
    };
    let place = |policy: &NamedPolicy| match &policy.loaded.origin {
        // A resource may move to another file of its bundle or module.
        Origin::Resource(key) if version > 1 => format!("{} as {key}", spelled(&policy.subject.directory)),
        _ => stem(&policy.file),
    };
    name_apart(policies, name, place)
}

fn record_policy(policy: &NamedPolicy) -> record::Policy {
    let mut fields = policy.fields();
    fields.retain(|path| ["max_clusters_per_user", "libraries"].contains(&fields::first_step(path)));
    for (path, element) in policy.document().policy.elements.iter().filter(|(path, _)| is_powerful(path)) {
        fields
            .values
            .extend(supplied(element).map(|supplied| (format!("supplies.{path}"), serde_json::json!(supplied.value))));
    }
    record::Policy {
        permissions: permissions::of(&policy.document().object),
        fields: fields.redacted(),
        rules: canonical::of(policy.rules()),
    }
}

fn record_settings(side: &Side, snapshot: &mut Snapshot) {
    let mut by_spec = settings::of(side);
    // With no spec in the directory itself, one above it governs it, or none does.
    let governing = side.projects.iter().copied().find(|project: &&Project| side.directory_of(project).is_empty());
    by_spec.entry(String::new()).or_insert_with(|| governing.map_or_else(Settings::without_spec, Settings::of));
    snapshot.settings = by_spec.into_iter().map(|(directory, one)| (spelled(&directory), one.for_snapshot())).collect();
}

fn record_access(side: &Side, snapshot: &mut Snapshot) {
    for one in securables::of(side) {
        let access = one.access.for_snapshot();
        if access != Default::default() && !one.loaded.is_some_and(|loaded| loaded.is_plan) {
            let section = if one.is_terraform { &mut snapshot.terraform } else { &mut snapshot.unity_catalog };
            section.entry(spelled(&one.directory)).or_default().insert(one.target, access);
        }
    }
}

/// Those that only jobs and clusters use are left out, as they are.
fn record_lookups(side: &Side, snapshot: &mut Snapshot) {
    let mut all = lookups::of(side);
    all.retain(|_, lookup| {
        !lookup.fields.is_empty() && lookup.subject.place.iter().all(|place| !place.span.source.is_sensitive())
    });
    if all.is_empty() {
        return;
    }
    let recorded = serde_json::json!(snapshot).to_string();
    let mut is_used = BTreeMap::new();
    for (label, lookup) in all {
        let is_mentioned =
            |reference: String| *is_used.entry(reference).or_insert_with_key(|text| recorded.contains(text.as_str()));
        if lookup.reference.is_none_or(is_mentioned) {
            snapshot
                .lookups
                .entry(lookup.subject.topic.to_string())
                .or_default()
                .insert(label, lookup.fields.redacted());
        }
    }
}

fn record_resources(side: &Side, snapshot: &mut Snapshot) {
    let mut by_kind = BTreeMap::<String, Vec<(Deployed, Fields)>>::new();
    for deployed in resources::of(side).into_iter().filter(|deployed| !resources::is_planned(deployed)) {
        if let Some(fields) = recorded_fields(&deployed) {
            by_kind.entry(deployed.resource.kind.to_string()).or_default().push((deployed, fields));
        }
    }
    for (kind, resources) in by_kind {
        let name = |(deployed, _): &(Deployed, Fields)| match deployed.subject.target.as_deref() {
            None | Some("default") => deployed.subject.name.clone(),
            Some(target) => format!("{} [{target}]", deployed.subject.name),
        };
        let named = name_apart(resources, name, |(deployed, _)| spelled(&deployed.subject.directory));
        let recorded = named.into_iter().map(|(name, (deployed, fields))| {
            (
                name,
                record::Resource { permissions: permissions::of(&deployed.resource.body), fields: fields.redacted() },
            )
        });
        if kind == ResourceKind::Warehouse.to_string() {
            snapshot.warehouses = recorded.collect();
        } else {
            snapshot.other_access.insert(kind, recorded.collect());
        }
    }
}

/// `None` for a resource that a snapshot leaves out.
fn recorded_fields(deployed: &Deployed) -> Option<Fields> {
    let kind = &deployed.resource.kind;
    if !matches!(kind, ResourceKind::Warehouse | ResourceKind::Grants | ResourceKind::Other(_)) {
        return None;
    }
    let mut fields = deployed.fields();
    let is_on_workload = ["job_id", "cluster_id", "pipeline_id"].iter().any(|field| fields.get(field).is_some());
    if *kind == ResourceKind::Warehouse {
        fields.retain(|path| WAREHOUSE_FIELDS.contains(&path) || path == fields::WHOLE);
        return Some(fields);
    } else if is_on_workload {
        return None;
    } else if risks::of_kind(kind, Some(&fields)) | risks::of_removal(kind) == Risks::NONE {
        fields.retain(|path| {
            ENTITLEMENTS.contains(&path)
                || is_identity(path)
                || ["grants", "owner", "isolation_mode"].contains(&fields::first_step(path))
        });
    }
    (!fields.is_empty()).then_some(fields)
}
