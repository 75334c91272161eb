//! Resources as the Databricks provider declares them, into what it sends to the API.

use super::api_names::{self, is_unset};
use super::unity_catalog;
use crate::compute::fields::type_of;
use crate::model::{ResourceKind, drop_pool_settings};
use crate::policy::DEFINITIONS;
use crate::source::{Entry, Node, Value, walk};

pub const POLICY: &str = "databricks_cluster_policy";

pub fn reads(kind: &str) -> bool {
    kind.starts_with("databricks_")
}

pub fn kind_of(resource_type: &str) -> ResourceKind {
    match resource_type {
        POLICY => ResourceKind::Policy,
        "databricks_cluster" => ResourceKind::Cluster,
        "databricks_job" => ResourceKind::Job,
        "databricks_pipeline" => ResourceKind::Pipeline,
        "databricks_sql_endpoint" => ResourceKind::Warehouse,
        other => unity_catalog::kind_of(other).unwrap_or_else(|| ResourceKind::Other(other.into())),
    }
}

/// Whether it is one of the compute resources that have a view of their own.
pub fn is_compute(resource_type: &str) -> bool {
    kind_of(resource_type).is_compute()
}

/// The body that the provider sends for these arguments.
pub fn as_sent(kind: &ResourceKind, mut values: Node) -> Node {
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
    if let Some(id) = walk::given(&values, "id").and_then(Node::scalar_text) {
        walk::set_default(&mut values, "policy_id", walk::string(id));
    }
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
            rule.value = super::unknown_value(&rule.to_json().to_string(), "part of an attribute's name is not known");
        }
    }
}

fn with_defaults(mut spec: Node, defaults: &[(&str, i64)]) -> Node {
    defaults.iter().for_each(|&(key, value)| walk::set_default(&mut spec, key, Value::Int(value)));
    spec
}
