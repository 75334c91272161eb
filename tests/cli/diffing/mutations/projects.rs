//! Three projects as JSON trees, in which every value has some effect.

use serde_json::{Value, json};

use super::naive::{self, Abilities};
use crate::fixtures::{allowlist, at_most, fixed, merged, pretty};

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    OneFile,
    /// Named things stand in other files.
    Split,
}

pub struct Project {
    pub tree: Value,
    /// Each file's name and text.
    pub files: fn(&Value, Layout) -> Vec<(String, String)>,
    pub abilities: fn(&Value) -> Abilities,
}

/// `keys` move to a file that the first includes.
fn with_include(name: &str, tree: &Value, keys: &[&str], layout: Layout) -> Vec<(String, String)> {
    if layout == Layout::OneFile {
        return vec![(name.into(), pretty(tree))];
    }
    let mut rest = tree.as_object().unwrap().clone();
    let part: serde_json::Map<_, _> = keys.iter().map(|key| rest.remove_entry(*key).unwrap()).collect();
    rest.insert("include".into(), json!(["parts/*.yml"]));
    let as_lines = |map: serde_json::Map<_, _>| map.iter().map(|(key, value)| format!("{key}: {value}\n")).collect();
    vec![(name.into(), as_lines(rest)), ("parts/moved.yml".into(), as_lines(part))]
}

pub fn spec() -> Project {
    let tree = json!({
        "version": 1,
        "cloud": "aws",
        "environments": {"prod": {"workspaces": [4100], "vars": {"domain": "sales"}}},
        "teams": {"red": {"workers": 3}},
        "tags": {"domain": "${env.domain}", "environment": "prod"},
        "spark_version": "17.3.x-scala2.13",
        "guardrails": {
            "max_idle_minutes": 40,
            "allow_idle_range": false,
            "access_modes": ["SINGLE_USER"],
            "required_tags": ["domain"],
            "max_dbus_per_hour": 90,
            "max_serverless_auto_stop_mins": 20,
            "max_classic_auto_stop_mins": 50,
            "custom": {"small": {"num_workers": {"type": "range", "maxValue": 9, "isOptional": true}}},
            "resources": {
                "timely": {
                    "kind": "job",
                    "when": {"max_concurrent_runs": {"type": "range", "maxValue": 5}},
                    "require": {"timeout_seconds": {"type": "range", "minValue": 2, "maxValue": 60}},
                    "why": "Jobs hang.",
                },
            },
        },
        "rules": {"policy-missing": "warning", "custom-guardrail/timely": "warning"},
        "usage_policies": {"abc": {"domain": "sales"}},
        "exclude": ["legacy"],
        "prices": {"dbu": {"jobs": 2}},
        "exceptions": [{"rule": "access-mode", "subject": "legacy", "reason": "Scala.", "expires": "2999-01-01"}],
        "personas": {
            "analyst": {
                "description": "For analysts.",
                "groups": ["analysts"],
                "node_types": ["m5d.large", "m5d.xlarge"],
                "max_workers": 4,
                "idle_minutes": 20,
                "max_clusters_per_user": 2,
                "photon": false,
                "libraries": [{"pypi": {"package": "polars==1.1"}}],
                "overrides": {"aws_attributes.instance_profile_arn": fixed("arn:aws:iam::123456789012:instance-profile/a")},
            },
            "${team}_etl": {
                "template": "job",
                "reason": "JARs.",
                "runtimes": ["16.4"],
                "groups": ["engineers"],
                "node_types": ["m5d.xlarge"],
                "max_workers": "${team.workers}",
            },
        },
        "warehouses": {
            "ops": {"size": "Small", "min_clusters": 2, "max_clusters": 4, "auto_stop_mins": 8, "serverless": true, "groups": ["analysts"]},
        },
        "principals": {
            "groups": {
                "analysts": {"members": ["ana@example.com"]},
                "engineers": {"members": ["ben@example.com", "interns"]},
                "interns": {"members": ["di@example.com"]},
                "owners": {"members": ["ben@example.com", "cy@example.com"]},
                "privacy": {"members": ["cy@example.com"]},
            },
            "service_principals": {"deploy": {"application_id": "11111111-1111-4111-8111-111111111111"}},
        },
        "governance": {"deployer": "deploy", "storage_admins": "owners", "pii_cleared": "privacy", "notify": ["ana@example.com"]},
        "storage": {
            "credentials": {"lake": {"identity": "arn:aws:iam::123456789012:role/lake", "scope": "s3://lake"}},
            "locations": {"drop": {"url": "s3://lake/drop", "credential": "lake", "read_only": true, "read_by": "Billing"}},
        },
        "catalogs": {
            "shop": {
                "owner": "owners",
                "comment": "Orders.",
                "read_only_workspaces": [4200],
                "schemas": {
                    "gold": {
                        "grants": {"engineers": ["MODIFY"]},
                        "tables": {
                            "customer": {
                                "columns": {"email": "STRING", "phone": "STRING"},
                                "pii": ["email"],
                                "grants": {"analysts": ["SELECT"]},
                            },
                        },
                        "volumes": {"inbox": {"owner": "engineers", "location": "s3://lake/drop/in", "reason": "FTP.", "expires": "2999-01-01"}},
                    },
                },
            },
        },
    });
    let files =
        |tree: &Value, layout| with_include("brickguard.yml", tree, &["personas", "warehouses", "catalogs"], layout);
    Project { tree, files, abilities: naive::of_spec }
}

fn definition(node_type: &str, workers: u32) -> Value {
    json!({"node_type_id": allowlist(json!([node_type])), "num_workers": at_most(workers)})
}

fn cluster(workers: u32) -> Value {
    json!({"spark_version": "17.3.x-scala2.13", "node_type_id": "m5d.xlarge", "num_workers": workers})
}

pub fn bundle() -> Project {
    let can = |level: &str, group: &str| json!({"level": level, "group_name": group});
    let tree = json!({
        "bundle": {"name": "shop"},
        "workspace": {"host": "https://shop.cloud.databricks.com"},
        "variables": {"path": {"default": "/Shared/load"}, "reader": {"lookup": {"service_principal": "reports"}}},
        "presets": {"tags": {"team": "red"}},
        "targets": {"prod": {"resources": {"sql_warehouses": {"bi": {"min_num_clusters": 2}}}}},
        "resources": {
            "cluster_policies": {
                "small": {"name": "Small", "definition": definition("m5d.xlarge", 4), "max_clusters_per_user": 2, "permissions": [can("CAN_USE", "analysts")]},
                "big": {"name": "Big", "definition": definition("m5d.4xlarge", 40), "permissions": [can("CAN_USE", "engineers")]},
            },
            "clusters": {
                "shared": merged(cluster(3), &json!({"autotermination_minutes": 30, "data_security_mode": "SINGLE_USER", "permissions": [can("CAN_MANAGE", "owners")]})),
            },
            "jobs": {
                "nightly": {
                    "name": "Nightly",
                    "run_as": {"user_name": "ana@example.com"},
                    "timeout_seconds": 3600,
                    "tags": {"domain": "sales"},
                    "schedule": {"quartz_cron_expression": "0 0 1 * * ?", "timezone_id": "UTC"},
                    "email_notifications": {"on_failure": ["ana@example.com", "ben@example.com"]},
                    "permissions": [can("CAN_VIEW", "analysts"), can("CAN_MANAGE", "owners")],
                    "job_clusters": [
                        {"job_cluster_key": "main", "new_cluster": merged(cluster(2), &json!({"policy_id": "${resources.cluster_policies.small.id}"}))},
                        {"job_cluster_key": "free", "new_cluster": merged(cluster(5), &json!({"spark_conf": {"spark.sql.shuffle.partitions": "64"}}))},
                    ],
                    "tasks": [
                        {"task_key": "load", "job_cluster_key": "main", "notebook_task": {"notebook_path": "${var.path}"}},
                        {"task_key": "tell", "depends_on": [{"task_key": "load"}], "notebook_task": {"notebook_path": "/Shared/tell"}},
                    ],
                },
            },
            "pipelines": {
                "silver": {"name": "Silver", "photon": false, "clusters": [{"label": "default", "node_type_id": "m5d.large", "num_workers": 2}]},
            },
            "sql_warehouses": {
                "bi": {"name": "BI", "cluster_size": "Small", "max_num_clusters": 2, "auto_stop_mins": 10, "permissions": [can("CAN_USE", "analysts")]},
            },
            "schemas": {
                "gold": {"name": "gold", "catalog_name": "shop", "comment": "Orders.", "grants": [{"principal": "analysts", "privileges": ["USE_SCHEMA", "SELECT"]}]},
            },
            "volumes": {
                "inbox": {"name": "inbox", "catalog_name": "shop", "schema_name": "raw", "grants": [{"principal": "${var.reader}", "privileges": ["MANAGE"]}]},
            },
            "secret_scopes": {"keys": {"name": "keys", "permissions": [can("READ", "engineers")]}},
            "dashboards": {"sales": {"display_name": "Sales", "embed_credentials": false, "permissions": [can("CAN_MANAGE", "owners")]}},
        },
    });
    let files = |tree: &Value, layout| with_include("databricks.yml", tree, &["resources"], layout);
    Project { tree, files, abilities: naive::of_bundle }
}

pub fn terraform() -> Project {
    let can = |level: &str, group: &str| json!([{"permission_level": level, "group_name": group}]);
    let tree = json!({
        "databricks_cluster_policy": {
            "small": {"name": "Small", "definition": definition("m5d.xlarge", 4), "max_clusters_per_user": 2},
            "big": {"name": "Big", "description": "For ETL.", "definition": definition("m5d.4xlarge", 40)},
        },
        "databricks_sql_endpoint": {
            "bi": {"name": "BI", "cluster_size": "Small", "max_num_clusters": 2, "auto_stop_mins": 10},
            "spare": {"count": 0, "name": "Spare", "cluster_size": "Large"},
        },
        "databricks_cluster": {
            "free": merged(cluster(3), &json!({"cluster_name": "Free", "autotermination_minutes": 30})),
            "bound": merged(cluster(2), &json!({"cluster_name": "Bound", "policy_id": "${databricks_cluster_policy.small.id}"})),
        },
        "databricks_job": {
            "nightly": {
                "name": "Nightly",
                "timeout_seconds": 3600,
                "run_as": [{"user_name": "ana@example.com"}],
                "task": [
                    {"task_key": "load", "new_cluster": [cluster(5)], "notebook_task": [{"notebook_path": "/Shared/load"}]},
                    {"task_key": "tell", "notebook_task": [{"notebook_path": "/Shared/tell"}]},
                ],
            },
        },
        "databricks_permissions": {
            "policy": {"cluster_policy_id": "${databricks_cluster_policy.small.id}", "access_control": can("CAN_USE", "analysts")},
            "warehouse": {"sql_endpoint_id": "${databricks_sql_endpoint.bi.id}", "access_control": can("CAN_USE", "engineers")},
            "job": {"job_id": "${databricks_job.nightly.id}", "access_control": can("CAN_VIEW", "analysts")},
            "elsewhere": {"cluster_policy_id": "E0631F5C0D000FB1", "access_control": can("CAN_USE", "owners")},
        },
        "databricks_group": {"interns": {"display_name": "interns", "allow_cluster_create": false}},
        "data databricks_group": {"platform": {"display_name": "engineers"}},
        "databricks_user": {"ana": {"user_name": "ana@example.com"}, "ben": {"user_name": "ben@example.com"}},
        "databricks_group_member": {
            "first": {"group_id": "${databricks_group.interns.id}", "member_id": "${databricks_user.ana.id}"},
            "second": {"group_id": "${data.databricks_group.platform.id}", "member_id": "${databricks_user.ben.id}"},
        },
        "databricks_entitlements": {"platform": {"group_id": "${data.databricks_group.platform.id}", "allow_cluster_create": true}},
        "databricks_storage_credential": {
            "lake": {"name": "lake", "read_only": true, "aws_iam_role": [{"role_arn": "arn:aws:iam::123456789012:role/lake"}]},
        },
        "databricks_external_location": {"drop": {"name": "drop", "url": "s3://lake/drop", "credential_name": "lake", "owner": "owners"}},
        "databricks_catalog": {"shop": {"name": "shop", "isolation_mode": "ISOLATED", "owner": "owners"}},
        "databricks_workspace_binding": {"lab": {"securable_name": "shop", "workspace_id": 4200, "binding_type": "BINDING_TYPE_READ_ONLY"}},
        "databricks_schema": {"gold": {"name": "gold", "catalog_name": "shop", "comment": "Orders.", "owner": "privacy"}},
        "databricks_grant": {
            "table": {"table": "shop.raw.orders", "principal": "interns", "privileges": ["MODIFY"]},
            "share": {"share": "sales", "principal": "acme", "privileges": ["SELECT"]},
        },
        "databricks_grants": {"gold": {"schema": "shop.gold", "grant": [{"principal": "analysts", "privileges": ["USE_SCHEMA", "SELECT"]}]}},
        "databricks_secret_acl": {"keys": {"scope": "shop", "principal": "engineers", "permission": "READ"}},
    });
    Project { tree, files: terraform_files, abilities: naive::of_terraform }
}

fn terraform_files(tree: &Value, layout: Layout) -> Vec<(String, String)> {
    let of_type = |(kind, resources): (&String, &Value)| {
        let each = resources.as_object().unwrap().iter();
        let (block, kind) = kind.split_once(' ').unwrap_or(("resource", kind));
        let text: String =
            each.map(|(name, body)| format!("{block} \"{kind}\" \"{name}\" {{\n{}}}\n", hcl(body))).collect();
        (format!("{block}_{kind}.tf"), text)
    };
    let files = tree.as_object().unwrap().iter().map(of_type);
    match layout {
        Layout::OneFile => vec![("main.tf".into(), files.map(|(_, text)| text).collect())],
        Layout::Split => files.collect(),
    }
}

/// A list of maps is a repeated block.
fn hcl(body: &Value) -> String {
    let argument = |(key, value): (&String, &Value)| match value {
        Value::Array(blocks) if blocks[0].is_object() => {
            blocks.iter().map(|block| format!("{key} {{\n{}}}\n", hcl(block))).collect()
        }
        Value::Object(_) => format!("{key} = jsonencode({value})\n"),
        _ => format!("{key} = {value}\n"),
    };
    body.as_object().unwrap().iter().map(argument).collect()
}
