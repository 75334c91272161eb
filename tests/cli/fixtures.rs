//! Inputs that several tests start from.

use serde_json::{Value, json};

use crate::sandbox::{BINARY, Run, Sandbox};

pub const SMALL: &str = "Standard_D4ads_v6";
pub const LARGE: &str = "Standard_D8ads_v6";

pub const SPEC: &str = "version: 1
cloud: azure
environments:
  dev: {}
  prod:
    personas:
      analyst: {max_workers: 8}
tags: {domain: sales, environment: '${env}'}
personas:
  analyst:
    groups: [analysts]
    node_types:
      - Standard_D4ads_v6
      - Standard_D8ads_v6
principals:
  groups: {analysts: {}, interns: {}}
";

pub fn fixed(value: impl Into<Value>) -> Value {
    json!({"type": "fixed", "value": value.into()})
}

pub fn allowlist(values: Value) -> Value {
    json!({"type": "allowlist", "values": values})
}

pub fn blocklist(values: Value) -> Value {
    json!({"type": "blocklist", "values": values})
}

pub fn forbidden() -> Value {
    json!({"type": "forbidden"})
}

pub fn at_most(limit: impl Into<Value>) -> Value {
    json!({"type": "range", "maxValue": limit.into()})
}

pub fn optional(mut rule: Value) -> Value {
    rule["isOptional"] = true.into();
    rule
}

pub fn regex(pattern: &str) -> Value {
    json!({"type": "regex", "pattern": pattern})
}

/// A JSON object with these keys added or replaced.
pub fn merged(mut object: Value, changes: &Value) -> Value {
    object.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    object
}

/// A definition with these rules added or replaced; null removes one.
pub fn with_rules(definition: Value, changes: &Value) -> Value {
    let mut definition = merged(definition, changes);
    definition.as_object_mut().unwrap().retain(|_, rule| !rule.is_null());
    definition
}

/// An Azure policy with no finding, and then these rules; null removes one.
pub fn sound(changes: Value) -> Value {
    let policy = json!({
        "cluster_type": fixed("all-purpose"),
        "autotermination_minutes": fixed(30),
        "data_security_mode": fixed("SINGLE_USER"),
        "node_type_id": allowlist(json!([SMALL, LARGE])),
        "driver_node_type_id": {"type": "forbidden"},
        "instance_pool_id": {"type": "forbidden"},
        "worker_node_type_flexibility.alternate_node_type_ids": fixed(""),
        "driver_node_type_flexibility.alternate_node_type_ids": fixed(""),
        "num_workers": {"type": "range", "maxValue": 4},
        "custom_tags.domain": fixed("sales"),
        "custom_tags.environment": fixed("dev"),
    });
    with_rules(policy, &changes)
}

pub fn pretty(value: &Value) -> String {
    format!("{value:#}\n")
}

/// These files and a policy with no finding, so that the run has something to check.
pub fn beside_a_sound_policy(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::with(files);
    sandbox.write("good.json", pretty(&sound(json!({}))));
    sandbox
}

/// `check --format json` on one policy.
pub fn check(policy: &Value, flags: &str) -> Run {
    Sandbox::with(&[("p.json", &pretty(policy))]).check(flags)
}

#[track_caller]
pub fn assert_schema(name: &str, instance: &Value) {
    let schema = Run::of(std::process::Command::new(BINARY).args(["schema", name])).json();
    if let Err(error) = jsonschema::validate(&schema, instance) {
        panic!("{error} at {}", error.instance_path());
    }
}
