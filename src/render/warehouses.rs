//! The spec's warehouses as a bundle fragment.

use serde_json::{Value, json};
use tera::context;

use super::{Output, Templates, embedded, governance};
use crate::finding::{Finding, Rule};
use crate::source::{Spanned, did_you_mean};
use crate::spec::warehouse::Warehouse;
use crate::spec::{Environment, Settings, Spec};
use crate::unity::is_uuid;

const MOST_CLUSTERS: u32 = 40;

pub fn render(spec: &Spec, templates: &Templates) -> Result<Vec<Output>, Finding> {
    let mut targets = Vec::new();
    for environment in spec.environments.iter().filter(|environment| !environment.settings.warehouses.is_empty()) {
        let warehouses = environment.settings.warehouses.iter().map(|(key, own)| describe(key, own, environment));
        targets.push(json!({"name": environment.name, "warehouses": warehouses.collect::<Result<Vec<_>, _>>()?}));
    }
    if targets.is_empty() {
        return Ok(Vec::new());
    }
    let text = templates.render(embedded!("bundle/warehouses.yml"), &context! {targets})?;
    Ok(vec![Output { path: "bundle/warehouses.yml".into(), text }])
}

/// A warehouse as the template takes it.
fn describe(key: &Spanned<String>, warehouse: &Warehouse, environment: &Environment) -> Result<Value, Finding> {
    let or = |number: &Option<Spanned<u32>>, default| number.as_ref().map_or(default, |number| number.value);
    let min = or(&warehouse.min_clusters, 1);
    let max = or(&warehouse.max_clusters, min);
    if !(1..=max).contains(&min) || max > MOST_CLUSTERS {
        let place = warehouse.max_clusters.iter().chain(&warehouse.min_clusters).next().map_or(&key.span, |n| &n.span);
        let message = format!("a warehouse runs from 1 to {MOST_CLUSTERS} clusters, and this asks for {min} to {max}");
        return Err(Finding::new(Rule::InvalidSpec, place, message).subject(key.as_str()));
    }
    let mut tags = environment.settings.tags.clone();
    tags.extend(warehouse.tags.clone());
    let mut permissions = can_use(&warehouse.groups, &warehouse.service_principals, &environment.settings)?;
    for permission in governance::warehouse_permissions(key, environment) {
        if !permissions.contains(&permission) {
            permissions.push(permission);
        }
    }
    Ok(json!({
        "key": key,
        "name": format!("{key}-{}", environment.name),
        "size": warehouse.size,
        "min_clusters": min,
        "max_clusters": max,
        "auto_stop_mins": or(&warehouse.auto_stop_mins, 10),
        "serverless": warehouse.serverless.unwrap_or(true),
        "tags": tags.iter().map(|(key, value)| json!({"key": key, "value": value})).collect::<Vec<_>>(),
        "permissions": permissions,
    }))
}

/// A warehouse as the API takes it, with `permissions` as a bundle writes them.
pub fn request_body(key: &Spanned<String>, warehouse: &Warehouse, environment: &Environment) -> Result<Value, Finding> {
    let described = describe(key, warehouse, environment)?;
    Ok(json!({
        "name": described["name"],
        "cluster_size": described["size"],
        "min_num_clusters": described["min_clusters"],
        "max_num_clusters": described["max_clusters"],
        "auto_stop_mins": described["auto_stop_mins"],
        "warehouse_type": "PRO",
        "enable_serverless_compute": described["serverless"],
        "tags": {"custom_tags": described["tags"]},
        "permissions": described["permissions"],
    }))
}

/// A bundle's `permissions` that let these groups and service principals use a resource.
pub(super) fn can_use(
    groups: &[Spanned<String>],
    service_principals: &[Spanned<String>],
    settings: &Settings,
) -> Result<Vec<Value>, Finding> {
    let declared = &settings.principals.service_principals;
    let mut permissions: Vec<_> = groups.iter().map(|name| json!({"level": "CAN_USE", "group_name": name})).collect();
    for name in service_principals {
        let id = declared.get(name.as_str()).map(|known| &known.application_id).or(is_uuid(name).then_some(name));
        let id = id.ok_or_else(|| {
            Finding::new(Rule::InvalidSpec, &name.span, format!("service principal `{name}` is not under `principals`"))
                .help(did_you_mean(name, &declared.keys().map(|key| key.as_str()).collect::<Vec<_>>()))
        })?;
        permissions.push(json!({"level": "CAN_USE", "service_principal_name": id}));
    }
    Ok(permissions)
}
