//! The folder that `scripts/export-workspace.sh` writes.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::{Compute, text};
use crate::bundle::Deployment;
use crate::finding::{Finding, Rule, Severity};
use crate::policy::Kind;
use crate::source::{Files, Node, Span, Spanned, Value, json};

/// Reads an export's files, and names each that is missing, empty, cut short or something else than it should be.
pub struct Export<'a> {
    directory: &'a Path,
    files: &'a Files,
    pub findings: Vec<Finding>,
    /// How many files were read.
    pub read: usize,
}

impl<'a> Export<'a> {
    pub fn new(directory: &'a Path, files: &'a Files) -> Self {
        Self { directory, files, findings: Vec::new(), read: 0 }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        crate::source::normalize(&self.directory.join(name))
    }

    /// A gap is an error: a part of the estate that was not seen must not pass.
    pub fn gap(&mut self, span: &Span, message: String, command: &str) {
        let help = format!("write it with `databricks {command} -o json` as an admin; export-workspace.sh does that");
        self.findings.push(Finding::new(Rule::Unchecked, span, message).severity(Severity::Error).help(help));
    }

    /// What `databricks COMMAND -o json` printed into the file `name`.
    pub fn document(&mut self, name: &str, command: &str) -> Option<Node> {
        let path = self.path(name);
        if !path.is_file() {
            self.gap(&Span::of_path(path), format!("the export has no `{name}`"), command);
            return None;
        }
        let source = self.files.read(&path).inspect_err(|problem| problem.span.source.mark_sensitive());
        let parsed = source.inspect(|source| source.mark_sensitive()).and_then(|source| json::parse(&source));
        self.read += 1;
        let Some(root) = parsed.map_err(|problem| self.findings.push(problem)).ok()?.documents.pop() else {
            self.gap(&Span::of_path(path), format!("`{name}` is empty, as it is when its command fails"), command);
            return None;
        };
        if root.get("error_code").is_some() {
            self.gap(&root.span, format!("`{name}` holds an error instead of the answer"), command);
            return None;
        }
        let is_short =
            |key: &str| root.get(key).and_then(Node::as_f64) > root.get("Resources").map(|r| r.items().len() as f64);
        if text(&root, "next_page_token").is_some() || is_short("totalResults") {
            self.gap(&root.span, format!("`{name}` is one page of several"), command);
        }
        Some(root)
    }

    /// The objects of a listing, each of which has the field `id`. `wrapper` is their key in a page of the API.
    pub fn list(&mut self, name: &str, command: &str, wrapper: &str, id: &str) -> Option<Vec<Node>> {
        let mut root = self.document(name, command)?;
        if let Some(page) = root.as_map_mut().and_then(|page| page.remove(wrapper)) {
            root = page.node;
        }
        const PAGING: [&str; 7] =
            ["has_more", "next_page_token", "prev_page_token", "totalResults", "startIndex", "itemsPerPage", "schemas"];
        let is_empty_page = root.as_map().is_some() && root.entries().iter().all(|e| PAGING.contains(&e.key.as_str()));
        let objects = match root.value {
            Value::List(objects) => objects,
            _ if is_empty_page => Vec::new(),
            _ => vec![root],
        };
        let (objects, strange): (Vec<_>, Vec<_>) = objects.into_iter().partition(|object| text(object, id).is_some());
        if let Some(first) = strange.first() {
            self.gap(&first.span, format!("`{name}` holds something without `{id}`"), command);
        }
        Some(objects)
    }

    /// Every policy with its permissions, and every cluster, job, pipeline and warehouse.
    pub fn deployment(&mut self) -> Deployment {
        let mut compute = Compute::default();
        let mut names = FxHashSet::default();
        for policy in self.listed("cluster-policies.json", "cluster-policies list", "policies", "policy_id") {
            let id = policy.get("policy_id").cloned().unwrap_or_else(|| policy.clone());
            let text = text(&policy, "policy_id").unwrap_or_default();
            compute.policy(Spanned::new(&text, &policy.span), [text.clone()], policy);
            let permissions = self.detail("cluster-policy-permissions", &text, "cluster-policies get-permissions");
            if let Some(permissions) = permissions {
                let none = Node::new(Value::List(Vec::new()), permissions.span.clone());
                compute.permissions(&id, permissions.get("access_control_list").unwrap_or(&none));
            }
        }
        for warehouse in self.listed("warehouses.json", "warehouses list", "warehouses", "id") {
            let name = unique(&mut names, "warehouse", text(&warehouse, "name"), text(&warehouse, "id"));
            compute.warehouse(
                Spanned::new(name, &warehouse.span),
                text(&warehouse, "id"),
                with_zero(warehouse, "auto_stop_mins"),
            );
        }
        for cluster in self.listed("clusters.json", "clusters list", "clusters", "cluster_id") {
            // The clusters of jobs, pipelines and warehouses come and go. Their definitions are checked instead.
            if text(&cluster, "cluster_source").is_none_or(|source| source == "UI" || source == "API") {
                let name = unique(&mut names, "cluster", text(&cluster, "cluster_name"), text(&cluster, "cluster_id"));
                compute.cluster(name, &cluster.span.clone(), Kind::AllPurpose, as_it_runs(cluster), None);
            }
        }
        for mut job in self.listed("jobs.json", "jobs list --expand-tasks", "jobs", "job_id") {
            let id = text(&job, "job_id").unwrap_or_default();
            if job.get("has_more").and_then(Node::as_bool) == Some(true) || job.at(&["settings", "tasks"]).is_none() {
                job = self.detail("jobs", &id, "jobs get").unwrap_or(job);
            }
            if let Some(settings) = job.get("settings") {
                compute.job(&unique(&mut names, "job", text(settings, "name"), Some(id)), settings);
            }
        }
        for listed in self.listed("pipelines.json", "pipelines list-pipelines", "statuses", "pipeline_id") {
            let id = text(&listed, "pipeline_id").unwrap_or_default();
            let Some(pipeline) = self.detail("pipelines", &id, "pipelines get") else { continue };
            match pipeline.get("spec") {
                Some(spec) => compute.pipeline(&unique(&mut names, "pipeline", text(&listed, "name"), Some(id)), spec),
                None => {
                    self.gap(&pipeline.span, format!("pipeline {id} has no `spec`"), &format!("pipelines get {id}"))
                }
            }
        }
        compute.deployment
    }

    fn listed(&mut self, name: &str, command: &str, wrapper: &str, id: &str) -> Vec<Node> {
        self.list(name, command, wrapper, id).unwrap_or_default()
    }

    /// What a command printed about one object, in `FOLDER/ID.json`.
    fn detail(&mut self, folder: &str, id: &str, command: &str) -> Option<Node> {
        let name = id.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        self.document(&format!("{folder}/{name}.json"), &format!("{command} {name}"))
    }
}

/// Names of jobs and clusters may repeat, and an exception must excuse only one of them.
fn unique(
    taken: &mut FxHashSet<(&str, String)>,
    kind: &'static str,
    name: Option<String>,
    id: Option<String>,
) -> String {
    let id = id.unwrap_or_default();
    match name {
        Some(name) if taken.insert((kind, name.clone())) => name,
        Some(name) => format!("{name} ({id})"),
        None => id,
    }
}

/// The CLI may leave out a number that is 0.
fn with_zero(mut object: Node, key: &str) -> Node {
    let zero = crate::source::Entry::new(key, Node::new(Value::Int(0), object.span.clone()));
    if let Some(fields) = object.as_map_mut().filter(|fields| fields.get(key).is_none()) {
        fields.insert(zero);
    }
    object
}

/// Without what only describes the present run.
fn as_it_runs(mut cluster: Node) -> Node {
    const STATUS: [&str; 7] =
        ["spec", "driver", "executors", "default_tags", "termination_reason", "cluster_log_status", "state_message"];
    if let Some(fields) = cluster.as_map_mut() {
        fields.retain(|key, _| !STATUS.contains(&key));
    }
    with_zero(with_zero(cluster, "autotermination_minutes"), "num_workers")
}
