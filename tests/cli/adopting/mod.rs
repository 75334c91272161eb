//! Terraform, exports, import, baselines and fixes.

mod audit;
mod baseline;
mod callers;
mod edits;
mod evaluation;
mod fix;
mod forms;
mod import;
mod plans;
mod terraform_catalog;
mod terraform_inputs;

use serde_json::{Value, json};

use crate::fixtures::{allowlist, at_most, fixed, forbidden, with_rules};

/// A definition for AWS that holds every default guardrail.
fn sound() -> Value {
    json!({
        "cluster_type": fixed("all-purpose"),
        "autotermination_minutes": fixed(30),
        "data_security_mode": fixed("SINGLE_USER"),
        "node_type_id": allowlist(json!(["m5.large", "m5.xlarge"])),
        "driver_node_type_id": fixed("m5.large"),
        "instance_pool_id": forbidden(),
        "driver_instance_pool_id": forbidden(),
        "worker_node_type_flexibility.alternate_node_type_ids": fixed(""),
        "driver_node_type_flexibility.alternate_node_type_ids": fixed(""),
        "dbus_per_hour": at_most(20),
        "custom_tags.domain": fixed("sales"),
        "custom_tags.environment": fixed("prod"),
    })
}

/// [`sound`] with some rules replaced; null removes one.
fn sound_but(changes: Value) -> Value {
    with_rules(sound(), &changes)
}

/// [`sound`] in HCL, with this expression for its idle minutes.
fn sound_in_hcl(idle: &str) -> String {
    sound().to_string().replace(r#""value":30"#, &format!(r#""value":{idle}"#))
}

/// A `resource` block of the Databricks provider, with one argument a line.
fn resource(kind: &str, name: &str, arguments: &[&str]) -> String {
    format!("resource \"databricks_{kind}\" \"{name}\" {{\n{}\n}}\n", arguments.join("\n"))
}

/// The policy `p` in Terraform, with this expression as its definition.
fn policy_defined_by(definition: &str) -> String {
    resource("cluster_policy", "p", &["name = \"p\"", &format!("definition = {definition}")])
}

fn as_yaml(definition: &Value) -> String {
    let fields = |rule: &Value| {
        rule.as_object().unwrap().iter().map(|(key, value)| format!("  {key}: {value}\n")).collect::<String>()
    };
    definition.as_object().unwrap().iter().map(|(path, rule)| format!("{path}: # why\n{}", fields(rule))).collect()
}
