//! Where jobs and pipelines, in the shape of the API, ask for compute.

use super::walk;
use crate::source::{Entry, Node, Text};

/// A job's tasks, with those inside `for_each_task`.
fn tasks(job: &Node) -> impl Iterator<Item = &Node> {
    let outer = walk::items(job, "tasks").iter();
    outer.flat_map(|task| std::iter::successors(Some(task), |task| task.at(&["for_each_task", "task"])))
}

/// Each `new_cluster` of a job, with the key of its job cluster or task.
pub fn job_clusters(job: &Node) -> Vec<(Option<Text>, &Entry)> {
    let shared = walk::items(job, "job_clusters").iter();
    let holders = shared.chain(tasks(job)).chain([job]);
    let name = |holder: &Node| holder.get("task_key").or(holder.get("job_cluster_key")).and_then(Node::scalar_text);
    holders.filter_map(|holder| Some((name(holder), holder.as_map()?.get_entry("new_cluster")?))).collect()
}

/// Each cluster of a pipeline, with its label; none if it is serverless.
pub fn pipeline_clusters(pipeline: &Node) -> Vec<(&str, Node)> {
    fn label(cluster: &Node) -> &str {
        walk::given(cluster, "label").and_then(Node::as_str).unwrap_or("default")
    }
    let clusters = if walk::is_true(pipeline, "serverless") { &[] } else { walk::items(pipeline, "clusters") };
    let default = clusters.iter().find(|cluster| label(cluster) == "default");
    let whole = |own: &Node| match default.filter(|_| label(own) != "default") {
        Some(default) => super::extract::over_default(default, own),
        None => own.clone(),
    };
    clusters.iter().map(|cluster| (label(cluster), whole(cluster))).collect()
}

/// The `warehouse_id` of each task that has one.
pub fn warehouse_ids(job: &Node) -> impl Iterator<Item = &Node> {
    tasks(job).flat_map(Node::entries).filter_map(|entry| entry.node.get("warehouse_id"))
}
