//! The bodies of API requests that create jobs, clusters, pipelines and warehouses, as `--json @FILE` takes them.

use std::path::Path;

use crate::bundle::fields;
use crate::model::{Bodies, Deployment, Format, Resource, ResourceKind, ResourcesById, Task};
use crate::source::{Node, Spanned, Value, walk};

/// A request, or a list of nothing but requests. `None` for any other document.
pub fn read(root: &Node, path: &Path) -> Option<Deployment> {
    let bodies = if root.items().is_empty() { std::slice::from_ref(root) } else { root.items() };
    let mut resources = ResourcesById::default();
    resources.bodies = Bodies::Requests;
    for (position, written) in bodies.iter().enumerate() {
        let body = body_of(written);
        let kind = kind_of(body)?;
        let mut body = body.clone();
        mark_placeholders(&mut body);
        // An empty id names no cluster that exists.
        walk::take(&mut body, "cluster_id");
        let access_control = walk::take(&mut body, "access_control_list");
        let name = ["name", "cluster_name", "run_name"].iter().find_map(|key| walk::given(&body, key)?.as_str());
        let key = name.map_or_else(|| path.file_stem().unwrap_or_default().to_string_lossy().into(), str::to_owned);
        let id = format!("request {position}");
        resources.add(Resource::new(kind.clone(), Spanned::new(key, &written.span), body, vec![id.clone()]));
        if let Some(access_control) = access_control {
            resources.set_permissions(kind, id, &access_control.node);
        }
    }
    Some(Deployment::new(Format::Request, path, resources.finish()))
}

pub fn is_request(written: &Node) -> bool {
    kind_of(body_of(written)).is_some()
}

/// `jobs reset` and `jobs update` wrap the job, and so does a copy of what `jobs get` prints.
fn body_of(written: &Node) -> &Node {
    written.get("new_settings").or(written.get("settings")).unwrap_or(written)
}

fn kind_of(body: &Node) -> Option<ResourceKind> {
    let has_any = |keys: &[&str]| keys.iter().any(|key| body.get(key).is_some());
    if is_job(body) {
        Some(ResourceKind::Job)
    } else if is_cluster(body) {
        Some(ResourceKind::Cluster)
    } else if walk::given(body, "cluster_size").and_then(Node::as_str).is_some()
        && body.get("name").is_some()
        && has_mostly_fields_of(body, "resources.SqlWarehouse", 4)
    {
        Some(ResourceKind::Warehouse)
    } else if (walk::items(body, "libraries").iter().any(is_pipeline_source) || has_any(&["ingestion_definition"]))
        && has_mostly_fields_of(body, "resources.Pipeline", 2)
    {
        Some(ResourceKind::Pipeline)
    } else {
        None
    }
}

fn is_pipeline_source(library: &Node) -> bool {
    ["notebook.path", "file.path", "glob.include"].iter().any(|path| walk::given(library, path).is_some())
}

fn is_job(body: &Node) -> bool {
    let has_work = |task: &Node| {
        task.entries()
            .iter()
            .any(|field| field.key.ends_with("_task") && fields::field("jobs.Task", &field.key).is_some())
    };
    let has_cluster = |owner: &Node| owner.get("new_cluster").is_some_and(|cluster| cluster.as_map().is_some());
    // Version 2.0 of the Jobs API has one task, whose fields stand in the job itself.
    let is_one_task = has_work(body)
        && (has_cluster(body) || ["existing_cluster_id", "run_name"].iter().any(|field| body.get(field).is_some()));
    // What `jobs get-run` prints has tasks too, and creates nothing.
    if body.get("run_id").is_some() {
        return false;
    }
    is_one_task
        || walk::items(body, "job_clusters").iter().any(has_cluster)
        || Task::of_job(body).any(|task| has_cluster(task.body) || task.key().is_some() && has_work(task.body))
}

fn is_cluster(body: &Node) -> bool {
    let has_value = |key: &&str| walk::given(body, key).is_some_and(|value| value.scalar_text().is_some());
    let has_runtime = ["spark_version", "policy_id"].iter().any(has_value);
    let has_size = ["num_workers", "autotermination_minutes", "is_single_node"].iter().any(has_value)
        || walk::given(body, "autoscale.max_workers").is_some();
    let has_machine = ["node_type_id", "instance_pool_id"].iter().any(has_value);
    if has_value(&"cluster_name") {
        (has_runtime || has_machine && has_size) && has_mostly_fields_of(body, "resources.Cluster", 2)
    } else {
        has_runtime && has_size && has_mostly_fields_of(body, "resources.Cluster", 4)
    }
}

/// A program's own settings often hold a cluster's id and node type among other things.
pub fn is_configuration(root: &Node) -> bool {
    let is_printed =
        ["cluster_source", "state", "creator_user_name", "default_tags"].iter().any(|key| root.get(key).is_some());
    let has_id = walk::given(root, "cluster_id").is_some();
    root.get("cluster_id").is_some() && !is_printed && !(has_id && has_mostly_fields_of(root, "resources.Cluster", 4))
}

/// Whether the API knows at least `ratio` of the keys for each one that it does not.
fn has_mostly_fields_of(body: &Node, structure: fields::Type, ratio: usize) -> bool {
    // JSON has no comments, so people write them as keys such as `_note`.
    let is_counted = |key: &&str| !key.starts_with(['_', '$']) && *key != "cluster_id";
    let keys = body.entries().iter().map(|entry| entry.key.as_str()).filter(is_counted);
    let (known, unknown): (Vec<_>, Vec<_>) = keys.partition(|key| fields::field(structure, key).is_some());
    known.len() >= ratio * unknown.len()
}

/// A script fills these in before it sends the request.
fn mark_placeholders(node: &mut Node) {
    match node.as_str().filter(|text| is_placeholder(text)) {
        Some(text) => node.value = Value::unknown(text, "its value is a placeholder"),
        None => walk::children_mut(node, mark_placeholders),
    }
}

fn is_placeholder(text: &str) -> bool {
    /// Databricks itself fills in the references that start like this.
    const REFERENCES: [&str; 7] = ["secrets/", "job.", "task.", "tasks.", "workspace.", "input", "backfill."];
    const MARKS: [[&str; 2]; 7] =
        [["<", ">"], ["__", "__"], ["#{", "}#"], ["#{", "}"], ["$(", ")"], ["%", "%"], ["@", "@"]];
    let is_enclosed =
        MARKS.iter().any(|[open, close]| text.len() > 2 && text.starts_with(open) && text.ends_with(close));
    let is_reference = |rest: &str| REFERENCES.iter().any(|start| rest.trim_start().starts_with(start));
    let is_variable = text.strip_prefix('$').is_some_and(|name| name.starts_with(|c: char| c.is_ascii_alphabetic()));
    is_enclosed
        || is_variable
        || text.contains("${")
        || ["REPLACE_", "YOUR_"].iter().any(|start| text.starts_with(start))
        || text.split("{{").skip(1).any(|rest| !is_reference(rest))
}
