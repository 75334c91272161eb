//! The compute and securables of a resolved target.

use rustc_hash::FxHashMap;

use super::interpolate::{Interpolation, Scope};
use super::log::Log;
use super::merge::merge;
use super::target::Resolved;
use super::{ClusterRequest, Deployment, PolicyLink, PolicyResource, SecurableResource, WarehouseRequest};
use super::{defaults, reference, walk};
use crate::finding::{Finding, Rule};
use crate::policy::Kind;
use crate::source::{Entry, Node, Span, Spanned, Value};

/// Where a reference that is left over may stand for clusters.
const HIDING_PLACES: [&str; 10] = [
    "resources",
    "resources.jobs",
    "resources.jobs.*",
    "resources.jobs.*.job_clusters",
    "resources.jobs.*.tasks",
    "resources.pipelines",
    "resources.pipelines.*",
    "resources.pipelines.*.clusters",
    "resources.clusters",
    "resources.sql_warehouses",
];

pub fn deployment(resolved: &Resolved, log: &mut Log) -> Deployment {
    let tree = &resolved.tree;
    let has_code = report_code(tree, log);
    let variables = walk::entries(tree, "variables").iter();
    let mut extractor = Extractor {
        tree,
        variables: variables.filter_map(|variable| Some((&variable.node.get("value")?.span, variable))).collect(),
        late: Interpolation::new(Scope::Resources, resolved.partial || has_code, log),
        out: Deployment { target: Some(resolved.name.clone()), ..Deployment::default() },
    };
    extractor.out.host =
        walk::given(tree, "workspace.host").and_then(|host| Some(Spanned::new(host.as_str()?, &host.span)));
    HIDING_PLACES.iter().for_each(|pattern| walk::each(tree, pattern, &mut |node| extractor.report_hidden(node)));
    let all =
        |kind: &str| tree.at(&["resources", kind]).map_or(&[][..], Node::entries).iter().filter(|r| !r.node.is_null());
    all("cluster_policies").for_each(|policy| extractor.policy(policy));
    all("clusters").for_each(|cluster| extractor.all_purpose(cluster));
    all("jobs").for_each(|job| extractor.job(job));
    all("pipelines").for_each(|pipeline| extractor.pipeline(pipeline));
    extractor.warehouses(all("sql_warehouses"), all("jobs"));
    for kind in ["catalogs", "schemas", "volumes", "external_locations"] {
        for securable in all(kind) {
            let object = extractor.finished(securable.node.clone());
            extractor.out.securables.push(SecurableResource { kind, key: key_of(securable), object });
        }
    }
    extractor.out
}

/// Code that the CLI runs can add resources or change them.
fn report_code(tree: &Node, log: &mut Log) -> bool {
    let mut has_code = false;
    for (path, effect) in [
        ("python.resources", "resources that Python code adds are"),
        ("experimental.python.resources", "resources that Python code adds are"),
        ("python.mutators", "changes that Python mutators make to resources are"),
        ("experimental.python.mutators", "changes that Python mutators make to resources are"),
        ("experimental.scripts.preinit", "files that the `preinit` script writes are"),
    ] {
        if let Some(code) = walk::given(tree, path).filter(|code| code.as_str().is_some() || !code.items().is_empty()) {
            let help = "only the files are checked; run `databricks bundle validate -o json` to see the rest";
            log.fault(Finding::new(Rule::Unchecked, &code.span, format!("{effect} not checked")).help(help));
            has_code = true;
        }
    }
    has_code
}

fn key_of(resource: &Entry) -> Spanned<String> {
    Spanned::new(resource.key.as_str(), &resource.key_span)
}

struct Extractor<'a> {
    tree: &'a Node,
    /// Each variable, by the place of its value.
    variables: FxHashMap<&'a Span, &'a Entry>,
    late: Interpolation<'a>,
    out: Deployment,
}

impl<'a> Extractor<'a> {
    /// Why a text is not known offline, if it is not.
    fn doubt(&self, text: &str) -> Option<String> {
        reference::find(text).find_map(|(_, path)| match reference::steps(path)[..] {
            ["variables", name, ..] => Some(match self.tree.at(&["variables", name]) {
                Some(variable) if variable.get("value").is_some() => format!("`${{{path}}}` cannot be resolved"),
                Some(variable) if variable.get("lookup").is_some() => {
                    format!("variable `{name}` is looked up in the workspace")
                }
                _ => format!("variable `{name}` has no value"),
            }),
            ["workspace", "current_user", ..] => Some("it depends on who deploys".into()),
            ["bundle", "git", ..] => Some("it depends on the Git checkout".into()),
            ["resources" | "artifacts" | "bundle" | "workspace", ..] => {
                Some(format!("`${{{path}}}` is known only at deployment"))
            }
            _ => None,
        })
    }

    fn mark_unknowns(&self, node: &mut Node) {
        match node.as_str().and_then(|text| Some(Value::unknown(text, self.doubt(text)?))) {
            Some(unknown) => node.value = unknown,
            None => walk::children_mut(node, |child| self.mark_unknowns(child)),
        }
    }

    fn finished(&mut self, mut node: Node) -> Node {
        self.late.fill(&mut node, self.tree);
        self.mark_unknowns(&mut node);
        node
    }

    fn report_hidden(&mut self, node: &Node) {
        if let Some(reason) = node.as_str().and_then(|text| self.doubt(text)) {
            let message = format!("any compute in here is not checked, because {reason}");
            self.late.log.fault(Finding::new(Rule::Unchecked, &node.span, message));
        }
    }

    fn policy(&mut self, policy: &Entry) {
        let mut object = policy.node.clone();
        for key in defaults::DEFINITIONS {
            // Read as a map, a string with a reference in it is unknown only where the reference stands.
            if let Some(definition) = walk::get_mut(&mut object, key)
                && let Some(text) = definition.as_str().filter(|text| self.doubt(text).is_some())
                && let Ok(json) = serde_json::from_str(text)
            {
                *definition = Node::from_json(&json, &definition.span);
            }
        }
        let object = self.finished(object);
        self.out.policies.push(PolicyResource { key: key_of(policy), object });
    }

    fn all_purpose(&mut self, cluster: &Entry) {
        let mut spec = cluster.node.clone();
        defaults::default_to_no_workers(&mut spec);
        self.cluster(cluster.key.to_string(), Kind::AllPurpose, &cluster.key_span, spec, None);
    }

    fn job(&mut self, job: &Entry) {
        let clusters = walk::items(&job.node, "job_clusters").iter().map(|cluster| (cluster, "job_cluster_key"));
        let tasks = walk::items(&job.node, "tasks").iter();
        let tasks = tasks.flat_map(|task| [Some(task), task.get("for_each_task"), task.at(&["for_each_task", "task"])]);
        for (holder, key) in clusters.chain(tasks.flatten().map(|task| (task, "task_key"))) {
            self.report_hidden(holder);
            if let Some(cluster) = holder.as_map().and_then(|map| map.get_entry("new_cluster"))
                && !cluster.node.is_null()
            {
                let subject = format!("{}/{}", job.key, walk::text(holder, key));
                self.cluster(subject, Kind::Job, &cluster.key_span, cluster.node.clone(), job.node.get("tags"));
            }
        }
    }

    fn pipeline(&mut self, pipeline: &Entry) {
        let clusters = walk::items(&pipeline.node, "clusters");
        let default = clusters.iter().find(|cluster| walk::text(cluster, "label") == "default");
        for cluster in clusters.iter().filter(|cluster| !cluster.is_null()) {
            let label = walk::text(cluster, "label");
            let mut spec = cluster.clone();
            if let Some(default) = default.filter(|_| label != "default" && cluster.as_map().is_some()) {
                spec = over_default(default, cluster);
            }
            let subject = format!("{}/{label}", pipeline.key);
            self.cluster(subject, Kind::Pipeline, &cluster.span, spec, pipeline.node.get("tags"));
        }
        let node = &pipeline.node;
        node.get("serverless").into_iter().for_each(|flag| self.report_hidden(flag));
        let is_classic =
            node.as_map().is_some() && node.get("serverless").is_none_or(|flag| flag.as_bool() == Some(false));
        let has_cluster = clusters.iter().any(|cluster| walk::text(cluster, "label") != "maintenance");
        if is_classic && !has_cluster && walk::text(node, "clusters").is_empty() {
            let message = format!(
                "pipeline `{}` is not serverless and names no cluster, so it gets one with no policy",
                pipeline.key
            );
            let finding = Finding::new(Rule::PolicyMissing, &pipeline.key_span, message)
                .help("set `serverless: true`, or add a cluster with a `policy_id`");
            self.late.log.fault(finding.subject(pipeline.key.as_str()));
        }
    }

    /// A cluster that a variable spells out is placed at that variable, in the target that set it.
    fn cluster(&mut self, subject: String, kind: Kind, place: &Span, mut spec: Node, tags: Option<&Node>) {
        let span = self.variables.get(&spec.span).map_or(place, |variable| &variable.key_span).clone();
        let body = spec.span.clone();
        let policy = spec.get("policy_id").map(|id| Spanned::new(self.link(id), &id.span));
        if let Some(fields) = spec.as_map_mut() {
            fields.retain(|key, value| {
                if value.span == body {
                    value.span = span.clone();
                }
                !value.is_null() && !matches!(key, "label" | "permissions" | "lifecycle")
            });
        }
        let spec = self.finished(spec);
        let inherited_tags = tags.map(|tags| self.finished(tags.clone()));
        self.out.clusters.push(ClusterRequest { subject, span, kind, spec, policy, inherited_tags });
    }

    fn link(&self, id: &Node) -> PolicyLink {
        let text = id.as_str().unwrap_or_default();
        if let Some(key) = reference::resource_id(text, "cluster_policies") {
            return PolicyLink::Resource(key.into());
        }
        let name = reference::variable(text)
            .or_else(|| self.variables.get(&id.span).map(|variable| variable.key.as_str()))
            .or_else(|| reference::variable(id.span.text().trim_matches(['"', '\''])));
        let lookup = name.and_then(|name| self.tree.at(&["variables", name, "lookup", "cluster_policy"])?.as_str());
        let variable = name.map(str::to_owned);
        match (self.doubt(text), lookup) {
            (None, _) => PolicyLink::Id { id: text.into(), variable },
            (_, Some(name)) if self.doubt(name).is_none() => PolicyLink::Lookup { name: name.into(), variable },
            (Some(reason), _) => PolicyLink::Unknown { reason, variable },
        }
    }

    fn warehouses(&mut self, warehouses: impl Iterator<Item = &'a Entry>, jobs: impl Iterator<Item = &'a Entry>) {
        let mut users = FxHashMap::<&str, Vec<_>>::default();
        for job in jobs {
            let mut used = Vec::new();
            for pattern in ["tasks.*.*.warehouse_id", "tasks.*.for_each_task.task.*.warehouse_id"] {
                walk::each(&job.node, pattern, &mut |id| {
                    used.extend(id.as_str().and_then(|id| reference::resource_id(id, "sql_warehouses")));
                });
            }
            used.sort_unstable();
            used.dedup();
            for key in used {
                let is_timing =
                    |field: &&Entry| matches!(&*field.key, "schedule" | "trigger" | "triggers" | "continuous");
                let timing = Value::Map(job.node.entries().iter().filter(is_timing).cloned().collect());
                let timing = self.finished(Node::new(timing, job.key_span.clone()));
                users.entry(key).or_default().push((job.key.to_string(), timing));
            }
        }
        for warehouse in warehouses {
            let mut spec = self.finished(warehouse.node.clone());
            let body = spec.span.clone();
            walk::children_mut(&mut spec, |value| {
                if value.span == body {
                    value.span = warehouse.key_span.clone();
                }
            });
            let jobs = users.remove(warehouse.key.as_str()).unwrap_or_default();
            self.out.warehouses.push(WarehouseRequest { key: key_of(warehouse), spec, jobs });
        }
    }
}

/// The `default` cluster of a pipeline sets what its `updates` and `maintenance` clusters leave out.
pub(super) fn over_default(default: &Node, own: &Node) -> Node {
    let mut spec = Node::new(default.value.clone(), own.span.clone());
    for sizing in [["num_workers", "autoscale"], ["autoscale", "num_workers"]] {
        if walk::given(own, sizing[0]).is_some() {
            walk::take(&mut spec, sizing[1]);
        }
    }
    merge(&mut spec, own.clone(), &mut Log::default());
    spec
}
