//! Resources as the Databricks provider declares them, into what it sends to the API.

use std::path::Path;

use super::api_names::{self, is_unset};
use super::instance::{ID_OF_NAMED, Instance, Presence};
use super::principals::Directory;
use super::unity_catalog;
use crate::compute::fields::type_of;
use crate::export::text;
use crate::model::{self, Bodies, Deployment, Format, ResourceKind, ResourcesById, drop_pool_settings, id_text};
use crate::policy::DEFINITIONS;
use crate::source::{Entry, Node, Value, walk};

pub const POLICY: &str = "databricks_cluster_policy";
const PERMISSIONS: &str = "databricks_permissions";

pub fn reads(kind: &str) -> bool {
    kind.starts_with("databricks_")
}

fn kind_of(resource_type: &str) -> ResourceKind {
    match resource_type {
        POLICY => ResourceKind::Policy,
        "databricks_cluster" => ResourceKind::Cluster,
        "databricks_job" => ResourceKind::Job,
        "databricks_pipeline" => ResourceKind::Pipeline,
        "databricks_sql_endpoint" => ResourceKind::Warehouse,
        other => unity_catalog::kind_of(other).unwrap_or_else(|| ResourceKind::Other(other.into())),
    }
}

/// The arguments by which `databricks_permissions` names its resource.
const PERMISSION_TARGETS: [(&str, ResourceKind); 5] = [
    ("cluster_policy_id", ResourceKind::Policy),
    ("cluster_id", ResourceKind::Cluster),
    ("job_id", ResourceKind::Job),
    ("pipeline_id", ResourceKind::Pipeline),
    ("sql_endpoint_id", ResourceKind::Warehouse),
];

/// Whether it is one of the compute resources that have a view of their own.
pub fn is_compute(resource_type: &str) -> bool {
    kind_of(resource_type).is_compute()
}

pub fn deployment(format: Format, path: &Path, mut instances: Vec<Instance>) -> Deployment {
    let directory = Directory::of(&instances);
    let as_resource = |source: Instance| {
        let kind =
            unity_catalog::kind_of(&source.kind).unwrap_or_else(|| ResourceKind::Other(source.kind.as_str().into()));
        model::Resource::new(kind, source.address, source.values, Vec::new())
    };
    let lookups = instances.extract_if(.., |instance| instance.is_lookup).map(as_resource).collect();
    unity_catalog::resolve_names(&mut instances, directory.names().collect());
    Deployment {
        principals: directory.principals,
        lookups,
        ..Deployment::new(format, path, resources(format, instances))
    }
}

fn resources(format: Format, mut instances: Vec<Instance>) -> Vec<model::Resource> {
    // Permissions are put on resources that were added before them.
    instances.sort_by_key(|instance| instance.kind == PERMISSIONS);
    let mut resources = ResourcesById::default();
    resources.bodies = if format == Format::Terraform { Bodies::Arguments } else { Bodies::Reported };
    for instance in instances {
        let ids = instance.ids();
        let kind = kind_of(&instance.kind);
        let body = as_sent(&kind, instance.values, &mut resources);
        let mut is_attached = false;
        if instance.kind == PERMISSIONS
            && let Some(access_control) = body.get("access_control")
        {
            for (argument, kind) in PERMISSION_TARGETS {
                if let Some(id) = body.get(argument).and_then(id_text) {
                    is_attached |= resources.has(&kind, &id);
                    resources.set_permissions(kind, id, access_control);
                }
            }
        }
        let mut resource = model::Resource::new(kind, instance.address, body, ids);
        resource.provider = Some(instance.provider.name);
        resource.is_certain = instance.presence == Presence::Certain;
        resource.is_attached = is_attached;
        resources.add(resource);
    }
    resources.finish()
}

/// The body that the provider sends for these arguments.
fn as_sent(kind: &ResourceKind, mut values: Node, resources: &mut ResourcesById) -> Node {
    if *kind == ResourceKind::Policy {
        return policy(values);
    }
    if *kind == ResourceKind::Grants {
        return unity_catalog::grants(&values);
    }
    match type_of(kind) {
        Some(of) => api_names::convert(&mut values, of),
        None => api_names::convert_untyped(&mut values),
    }
    note_policy_lookups(&values, resources);
    match kind {
        ResourceKind::Cluster => {
            drop_pool_settings(&mut values);
            with_defaults(values, &[("autotermination_minutes", 60), ("num_workers", 0)])
        }
        ResourceKind::Warehouse => with_defaults(values, &[("auto_stop_mins", 120), ("max_num_clusters", 1)]),
        ResourceKind::Job => {
            for pattern in ["job_clusters.*.new_cluster", "tasks.*.new_cluster"] {
                walk::each_mut(&mut values, pattern, &mut drop_pool_settings);
            }
            with_defaults(values, &[("max_concurrent_runs", 1)])
        }
        ResourceKind::Pipeline => {
            walk::set_default(&mut values, "edition", walk::string("ADVANCED"));
            walk::set_default(&mut values, "channel", walk::string("CURRENT"));
            values
        }
        _ => values,
    }
}

fn policy(mut values: Node) -> Node {
    const SENT: [&str; 4] = ["name", "description", "policy_family_id", "max_clusters_per_user"];
    // With its id, a policy that exists reads as an export does: its `definition` is merged with its family's.
    text(&values, "id").into_iter().for_each(|id| walk::set_default(&mut values, "policy_id", walk::string(id)));
    if let Some(fields) = values.as_map_mut() {
        fields.retain(|key, node| {
            api_names::guess_type(key, node);
            let is_sent = SENT.contains(&key) || DEFINITIONS.contains(&key) || key == "libraries";
            (is_sent || (key == "policy_id" && node.as_str().is_some())) && !is_unset(node)
        });
        for key in DEFINITIONS {
            fields.get_mut(key).into_iter().for_each(doubt_rules_under_unknown_keys);
        }
        if let Some(libraries) = fields.get_mut("libraries") {
            api_names::convert(libraries, "[compute.Library]");
        }
    }
    values
}

/// A rule under a key such as `spark_conf.${x}` is unknown, and so is each rule that it may replace.
fn doubt_rules_under_unknown_keys(definition: &mut Node) {
    let known_start = |entry: &Entry| Some(entry.key.split_once("${")?.0.to_owned());
    let starts: std::collections::BTreeSet<String> = definition.entries().iter().filter_map(known_start).collect();
    if starts.is_empty() {
        return;
    }
    let Some(rules) = definition.as_map_mut() else { return };
    for (key, rule) in rules.iter_mut() {
        if (0..=key.len()).filter_map(|end| key.get(..end)).any(|start| starts.contains(start)) {
            rule.value = super::unknown(&rule.to_json().to_string(), "part of an attribute's name is not known");
        }
    }
}

fn note_policy_lookups(node: &Node, resources: &mut ResourcesById) {
    if let Some(unknown) = node.as_unknown()
        && let Some(name) = unknown.text.strip_prefix(ID_OF_NAMED)
    {
        resources.policy_lookups.insert(unknown.text.clone(), name.to_owned());
    }
    node.children().for_each(|child| note_policy_lookups(child, resources));
}

fn with_defaults(mut spec: Node, defaults: &[(&str, i64)]) -> Node {
    defaults.iter().for_each(|&(key, value)| walk::set_default(&mut spec, key, Value::Int(value)));
    spec
}
