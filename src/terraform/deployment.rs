//! The instances of one case, plan or state, linked into a deployment.

use std::path::Path;

use super::instance::{ID_OF_NAMED, Instance, Presence};
use super::principals::Directory;
use super::{provider, unity_catalog};
use crate::model::{Bodies, Deployment, Format, Resource, ResourceKind, ResourcesById, id_text};
use crate::source::Node;

const PERMISSIONS: &str = "databricks_permissions";

/// The arguments by which `databricks_permissions` names its resource.
const PERMISSION_TARGETS: [(&str, ResourceKind); 5] = [
    ("cluster_policy_id", ResourceKind::Policy),
    ("cluster_id", ResourceKind::Cluster),
    ("job_id", ResourceKind::Job),
    ("pipeline_id", ResourceKind::Pipeline),
    ("sql_endpoint_id", ResourceKind::Warehouse),
];

pub fn assemble(format: Format, path: &Path, mut instances: Vec<Instance>) -> Deployment {
    let directory = Directory::of(&instances);
    let as_resource = |source: Instance| {
        let kind =
            unity_catalog::kind_of(&source.kind).unwrap_or_else(|| ResourceKind::Other(source.kind.as_str().into()));
        Resource::new(kind, source.address, source.values, Vec::new())
    };
    let lookups = instances.extract_if(.., |instance| instance.is_lookup).map(as_resource).collect();
    unity_catalog::resolve_names(&mut instances, directory.names().collect());
    Deployment {
        principals: directory.principals,
        lookups,
        ..Deployment::new(format, path, resources(format, instances))
    }
}

fn resources(format: Format, mut instances: Vec<Instance>) -> Vec<Resource> {
    // Permissions are put on resources that were added before them.
    instances.sort_by_key(|instance| instance.kind == PERMISSIONS);
    let mut resources = ResourcesById::default();
    resources.bodies = if format == Format::Terraform { Bodies::Arguments } else { Bodies::Reported };
    for instance in instances {
        let ids = instance.ids();
        let kind = provider::kind_of(&instance.kind);
        let body = provider::as_sent(&kind, instance.values);
        note_policy_lookups(&body, &mut resources);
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
        let mut resource = Resource::new(kind, instance.address, body, ids);
        resource.provider = Some(instance.provider.name);
        resource.is_certain = instance.presence == Presence::Certain;
        resource.is_attached = is_attached;
        resources.add(resource);
    }
    resources.finish()
}

fn note_policy_lookups(node: &Node, resources: &mut ResourcesById) {
    if let Some(unknown) = node.as_unknown()
        && let Some(name) = unknown.text.strip_prefix(ID_OF_NAMED)
    {
        resources.policy_lookups.insert(unknown.text.clone(), name.to_owned());
    }
    node.children().for_each(|child| note_policy_lookups(child, resources));
}
