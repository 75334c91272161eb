//! What CI systems, shells and editors see.

mod client;
mod completion;
mod editor;
mod formats;
mod hooks;
mod quick_fixes;
mod terminal;
mod typing;

const AWS: &[&str] = &["--cloud", "aws"];

/// One cluster, under the policy that is called `analyst`.
const BUNDLE: &str = "\
bundle: {name: x}
variables:
  policy: {lookup: {cluster_policy: analyst}}
resources:
  clusters:
    c:
      policy_id: ${var.policy}
      spark_version: 17.3.x-scala2.13
      node_type_id: m5d.xlarge
      num_workers: 1
      autotermination_minutes: 30
";

/// The policy that [`BUNDLE`] uses.
fn named(definition: &str) -> String {
    format!("{{\"name\": \"analyst\", \"definition\": {definition}}}")
}

/// Passes every rule on AWS.
const POLICY: &str = r#"{
  "cluster_type": {"type": "fixed", "value": "all-purpose"},
  "custom_tags.domain": {"type": "fixed", "value": "sales"}, "autotermination_minutes": {"type": "fixed", "value": 30},
  "custom_tags.environment": {"type": "fixed", "value": "dev"},
  "data_security_mode": {"type": "fixed", "value": "SINGLE_USER"},
  "node_type_id": {"type": "allowlist", "values": ["m5d.large", "m5d.xlarge"]},
  "driver_node_type_id": {"type": "fixed", "value": "m5d.large"},
  "instance_pool_id": {"type": "forbidden"},
  "driver_instance_pool_id": {"type": "forbidden"},
  "worker_node_type_flexibility.alternate_node_type_ids": {"type": "fixed", "value": ""},
  "driver_node_type_flexibility.alternate_node_type_ids": {"type": "fixed", "value": ""},
  "dbus_per_hour": {"type": "range", "maxValue": 50}
}
"#;

/// Its one fault is `auto-termination`, on line 3.
fn idle_policy() -> String {
    POLICY.replace("30}", "120}")
}
