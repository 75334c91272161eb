//! Policies, clusters, jobs, pipelines and warehouses in the shape of the API, gathered into a deployment.

use rustc_hash::FxHashMap;

use crate::bundle::{ClusterRequest, Deployment, PolicyLink, PolicyResource, WarehouseRequest, workloads};
use crate::policy::Kind;
use crate::source::{Entry, Map, Node, Span, Spanned, Value};

/// An id as others name it: its value, or the text of an unknown one.
pub type Link = String;

/// Add policies and warehouses before whatever names them.
#[derive(Default)]
pub struct Compute {
    pub deployment: Deployment,
    /// Ids that stand for a policy which is looked up by name.
    pub lookups: FxHashMap<Link, String>,
    policies: FxHashMap<Link, usize>,
    warehouses: FxHashMap<Link, usize>,
}

fn link(id: &Node) -> Option<Link> {
    id.as_unknown().map(|unknown| unknown.text.clone()).or_else(|| id.scalar_text().map(String::from))
}

impl Compute {
    pub fn policy(&mut self, key: Spanned<String>, ids: impl IntoIterator<Item = Link>, object: Node) {
        self.policies.extend(ids.into_iter().map(|id| (id, self.deployment.policies.len())));
        self.deployment.policies.push(PolicyResource { key, object });
    }

    /// Takes access control entries of Terraform or of the API, and keeps them as a bundle writes them.
    pub fn permissions(&mut self, policy: &Node, access: &Node) {
        let policy = link(policy).and_then(|id| self.policies.get(&id));
        let Some(object) = policy.and_then(|&at| self.deployment.policies[at].object.as_map_mut()) else { return };
        let permission = |entry: &Node| {
            let inherited = |held: &Node| held.get("inherited").and_then(Node::as_bool) == Some(true);
            let held =
                entry.get("all_permissions").map_or(Some(entry), |all| all.items().iter().find(|p| !inherited(p)));
            let level = Entry::new("level", held?.get("permission_level")?.clone());
            let holder = ["group_name", "user_name", "service_principal_name"];
            let holder = entry.entries().iter().filter(|field| holder.contains(&field.key.as_str())).cloned();
            Some(Node::new(Value::Map([level].into_iter().chain(holder).collect()), entry.span.clone()))
        };
        let list = Value::List(access.items().iter().filter_map(permission).collect());
        let permissions =
            if access.as_unknown().is_some() { access.clone() } else { Node::new(list, access.span.clone()) };
        object.insert(Entry::new("permissions", permissions));
    }

    pub fn warehouse(&mut self, key: Spanned<String>, ids: impl IntoIterator<Item = Link>, spec: Node) {
        self.warehouses.extend(ids.into_iter().map(|id| (id, self.deployment.warehouses.len())));
        self.deployment.warehouses.push(WarehouseRequest { key, spec, jobs: Vec::new() });
    }

    pub fn cluster(&mut self, subject: String, span: &Span, kind: Kind, spec: Node, tags: Option<&Node>) {
        self.add(ClusterRequest { inherited_tags: tags.cloned(), ..ClusterRequest::new(subject, span, kind, spec) });
    }

    fn add(&mut self, mut request: ClusterRequest) {
        let spec = &mut request.spec;
        if let Some(fields) = spec.as_map_mut() {
            fields.remove("label");
            drop_derived(fields);
        }
        let id = spec.get("policy_id").or(Some(&*spec).filter(|spec| spec.as_unknown().is_some()));
        request.policy = id.and_then(|id| Some(Spanned::new(self.policy_link(id)?, &id.span)));
        self.deployment.clusters.push(request);
    }

    fn policy_link(&self, node: &Node) -> Option<PolicyLink> {
        let id = link(node).filter(|id| !id.is_empty())?;
        let variable = id.strip_prefix("var.").map(str::to_owned);
        Some(match (self.policies.get(&id), self.lookups.get(&id), node.as_unknown()) {
            (Some(&at), ..) => PolicyLink::Resource(self.deployment.policies[at].key.value.clone()),
            (_, Some(name), _) => PolicyLink::Lookup { name: name.clone(), variable },
            (_, _, Some(unknown)) => PolicyLink::Unknown { reason: unknown.reason.clone(), variable },
            _ => PolicyLink::Id { id, variable: None },
        })
    }

    pub fn job(&mut self, name: &str, job: &Node) {
        workloads::job_clusters(name, job).into_iter().for_each(|request| self.add(request));
        let mut used: Vec<_> = workloads::warehouse_ids(job).filter_map(|id| self.warehouses.get(&link(id)?)).collect();
        used.sort();
        used.dedup();
        for &at in used {
            self.deployment.warehouses[at].jobs.push((name.to_owned(), job.clone()));
        }
    }

    pub fn pipeline(&mut self, name: &str, pipeline: &Node) {
        workloads::pipeline_clusters(name, &pipeline.span, pipeline).into_iter().for_each(|request| self.add(request));
    }
}

/// The service also reports a pool's node type and an autoscaling cluster's present size, which no request may hold.
fn drop_derived(cluster: &mut Map) {
    const DERIVED: [(&str, &str); 4] = [
        ("autoscale", "num_workers"),
        ("instance_pool_id", "node_type_id"),
        ("instance_pool_id", "driver_node_type_id"),
        ("driver_instance_pool_id", "driver_node_type_id"),
    ];
    for (cause, derived) in DERIVED {
        if cluster.get(cause).is_some_and(|node| node.as_unknown().is_none() || cause != "autoscale") {
            cluster.remove(derived);
        }
    }
}
