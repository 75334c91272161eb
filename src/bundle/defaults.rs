//! What the CLI adds to resources, and removes from them, without being asked.

use serde_json::json;

use crate::model::{PrincipalKind, drop_pool_settings};
use crate::policy::DEFINITIONS;
use crate::source::{Node, Value, walk};

/// What each resource makes of the bundle's CAN_VIEW and CAN_RUN. CAN_MANAGE stays as it is.
const LEVELS: [(&str, &str, Option<&str>); 10] = [
    ("jobs", "CAN_VIEW", Some("CAN_MANAGE_RUN")),
    ("pipelines", "CAN_VIEW", Some("CAN_RUN")),
    ("clusters", "CAN_ATTACH_TO", Some("CAN_RESTART")),
    ("sql_warehouses", "CAN_VIEW", Some("CAN_MONITOR")),
    ("instance_pools", "CAN_ATTACH_TO", None),
    ("experiments", "CAN_READ", None),
    ("models", "CAN_READ", None),
    ("model_serving_endpoints", "CAN_VIEW", Some("CAN_QUERY")),
    ("dashboards", "CAN_READ", None),
    ("apps", "CAN_USE", None),
];

pub fn workspace_paths(tree: &mut Node) {
    let root = match walk::text(tree, "workspace.root_path") {
        "" => "~/.bundle/${bundle.name}/${bundle.target}",
        root => root,
    };
    let root = match root.strip_prefix("~/") {
        Some(rest) => format!("/Workspace/Users/${{workspace.current_user.userName}}/{rest}"),
        None => root.to_owned(),
    };
    let below = |folder| format!("{}/{folder}", root.trim_end_matches('/'));
    let defaults = [
        ("file_path", below("files")),
        ("resource_path", below("resources")),
        ("artifact_path", below("artifacts")),
        ("state_path", below("state")),
    ];
    walk::set(tree, "workspace.root_path", walk::string(&root));
    for (key, default) in defaults.into_iter().chain([("root_path", root.clone())]) {
        let key = format!("workspace.{key}");
        let path = walk::given(tree, &key).and_then(Node::as_str).map_or(default, str::to_owned);
        let is_bare = path.starts_with('/') && !path.starts_with("/Workspace/") && !path.starts_with("/Volumes/");
        walk::set(tree, &key, walk::string(if is_bare { format!("/Workspace{path}") } else { path }));
    }
}

/// The workspace's paths start with `/Workspace` already, so the CLI removes one written before them.
pub fn drop_doubled_workspace(node: &mut Node) {
    match &mut node.value {
        Value::Str(text) if text.contains('$') && text.contains("/Workspace") => {
            for name in ["root", "file", "artifact", "state"] {
                let path = format!("${{workspace.{name}_path}}");
                let doubled = ["/Workspace/", "/Workspace"].map(|prefix| format!("{prefix}{path}"));
                *text = text.replacen(&doubled[0], &path, 1).replacen(&doubled[1], &path, 1).into();
            }
        }
        _ => walk::children_mut(node, drop_doubled_workspace),
    }
}

/// The CLI leaves the clusters of pipelines and of `for_each_task` as they are.
pub fn tidy_clusters(resources: &mut Node) {
    for pattern in ["jobs.*.job_clusters.*.new_cluster", "jobs.*.tasks.*.new_cluster", "clusters.*"] {
        walk::each_mut(resources, pattern, &mut drop_pool_settings);
    }
    walk::each_mut(resources, "jobs.*.job_clusters.*.new_cluster", &mut default_to_no_workers);
}

pub fn default_to_no_workers(cluster: &mut Node) {
    if walk::given(cluster, "autoscale").is_none() {
        walk::set_default(cluster, "num_workers", Value::Int(0));
    }
}

pub fn fill(settings: &Node, resources: &mut Node) {
    let metadata = format!("{}/metadata.json", walk::text(settings, "workspace.state_path"));
    let deployment = json!({"kind": "BUNDLE", "metadata_file_path": metadata});
    let folder = walk::text(settings, "workspace.resource_path");
    let unpaused = json!({"pause_status": "UNPAUSED"});
    let clients = json!({"notebooks": true, "jobs": true});
    let job = json!({"name": "Untitled", "max_concurrent_runs": 1, "queue": {"enabled": true},
        "deployment": deployment, "edit_mode": "UI_LOCKED", "format": "MULTI_TASK"});
    let warehouse = json!({"auto_stop_mins": 120, "enable_photon": true, "max_num_clusters": 1,
        "spot_instance_policy": "COST_OPTIMIZED"});
    for (pattern, defaults) in [
        ("jobs.*", &job),
        ("jobs.*.schedule", &unpaused),
        ("jobs.*.trigger", &unpaused),
        ("jobs.*.continuous", &unpaused),
        ("jobs.*.job_clusters.*.new_cluster.workload_type.clients", &clients),
        ("clusters.*", &json!({"autotermination_minutes": 60})),
        ("clusters.*.workload_type.clients", &clients),
        ("pipelines.*", &json!({"edition": "ADVANCED", "channel": "CURRENT", "deployment": deployment})),
        ("sql_warehouses.*", &warehouse),
        ("volumes.*", &json!({"volume_type": "MANAGED"})),
        ("dashboards.*", &json!({"parent_path": folder, "embed_credentials": false})),
        ("alerts.*", &json!({"parent_path": folder})),
    ] {
        walk::each_mut(resources, pattern, &mut |node| {
            for (key, value) in defaults.as_object().into_iter().flatten() {
                walk::set_default(node, key, Node::from_json(value, &node.span).value);
            }
        });
    }
    if let Some(identity) = walk::given(settings, "run_as") {
        for pattern in ["jobs.*", "pipelines.*", "alerts.*"] {
            walk::each_mut(resources, pattern, &mut |node| walk::set_default(node, "run_as", identity.value.clone()));
        }
    }
    share_permissions(walk::items(settings, "permissions"), resources);
}

/// The bundle's permissions go to each resource that does not name the same principal itself.
fn share_permissions(shared: &[Node], resources: &mut Node) {
    fn principal(permission: &Node) -> [&str; 3] {
        PrincipalKind::ALL.map(|kind| walk::text(permission, kind.field()))
    }
    for (kind, view, run) in LEVELS {
        let translate = |permission: &Node| {
            let level = match walk::text(permission, "level") {
                "CAN_VIEW" => view,
                "CAN_RUN" => run?,
                other => other,
            };
            let mut permission = permission.clone();
            walk::set(&mut permission, "level", walk::string(level));
            Some(permission)
        };
        let translated: Vec<_> = shared.iter().filter_map(translate).collect();
        if translated.is_empty() {
            continue;
        }
        walk::each_mut(resources, &format!("{kind}.*"), &mut |resource| {
            walk::edit_list(resource, "permissions", |existing| {
                let is_new = |new: &&Node| existing.iter().all(|old| principal(old) != principal(new));
                existing.extend(translated.iter().filter(is_new).cloned().collect::<Vec<_>>());
            });
        });
    }
}

/// A policy definition written as a map is sent as compact JSON with sorted keys, escaped as Go escapes it.
pub fn serialize_definitions(tree: &mut Node) {
    for key in DEFINITIONS {
        walk::each_mut(tree, &format!("resources.cluster_policies.*.{key}"), &mut |definition| {
            if definition.as_map().is_some() {
                let mut json = definition.to_json();
                json.sort_all_objects();
                let text = json.to_string().replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026");
                definition.value = walk::string(text);
            }
        });
    }
}
