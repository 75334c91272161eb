//! The JSON of `terraform show`.

use brickguard::model::{Deployment, PolicyLink, ResourceKind};
use brickguard::source::{Source, json as parser};
use brickguard::terraform::{self, Side};
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

fn read(plan: &Value, side: Side) -> Deployment {
    let root = parser::parse(&Source::new("plan.json", plan.to_string())).unwrap().documents.remove(0);
    assert!(terraform::is_plan(&root));
    terraform::plan(&root, side)
}

/// One entry of `resource_changes`, at an address such as `module.a.TYPE.NAME`.
pub fn change(address: &str, change: Value) -> Value {
    let mut steps: Vec<_> = address.split('.').collect();
    let (name, kind) = (steps.pop(), steps.pop());
    json!({"address": address, "module_address": steps.join("."), "mode": "managed", "type": kind, "name": name, "change": change})
}

pub fn plan(changes: &[Value]) -> Value {
    json!({"format_version": "1.2", "terraform_version": "1.9.0", "resource_changes": changes})
}

#[test]
fn a_new_cluster_finds_its_new_policy_through_modules_and_keeps_only_real_unknowns() {
    let policy = json!({"after": {"name": "p", "definition": "{}"}, "after_unknown": {"id": true, "policy_id": true}});
    let cluster = json!({
        "after": {"spark_version": "17.3.x-scala2.13", "autoscale": [{"max_workers": 2}], "num_workers": 0, "ssh_public_keys": null},
        "after_unknown": {"id": true, "policy_id": true, "driver_node_type_id": true, "node_type_id": true, "state": true},
    });
    let mut plan = plan(&[
        change("module.b.databricks_cluster.c", cluster),
        change("module.a.databricks_cluster_policy.p", policy),
    ]);
    let refers = |to: &[&str]| json!({"references": to});
    plan["configuration"] = json!({"root_module": {"module_calls": {
        "a": {"module": {"outputs": {"id": {"expression": refers(&["databricks_cluster_policy.p.id", "databricks_cluster_policy.p"])}}}},
        "b": {"expressions": {"policy": refers(&["module.a.id", "module.a"])}, "module": {"resources": [{
            "address": "databricks_cluster.c",
            "expressions": {"policy_id": refers(&["var.policy"]), "node_type_id": refers(&["data.databricks_node_type.n.id"])},
        }]}},
    }}});
    let after = read(&plan, Side::After);
    let cluster = after.clusters().next().unwrap();
    let link = &cluster.policy.as_ref().unwrap().value;
    assert!(matches!(link, PolicyLink::Resource(key) if key == "module.a.databricks_cluster_policy.p"));
    let fields: Vec<_> = cluster.spec.entries().iter().map(|entry| entry.key.as_str()).collect();
    assert_eq!(fields, ["spark_version", "autoscale", "policy_id", "node_type_id", "autotermination_minutes"]);
    assert!(cluster.spec.get("node_type_id").unwrap().as_unknown().is_some());
    assert!(read(&plan, Side::Before).clusters().next().is_none());
}

#[test]
fn resources_of_one_name_each_follow_the_expressions_of_their_own_module() {
    let cluster = json!({"after": {"spark_version": "17.3.x-scala2.13"}, "after_unknown": {"policy_id": true}});
    let modules = ["", "module.a[0].", "module.a[0].module.a[\"k\"]."];
    let policies = [0, 1, 2].map(|at| format!("{}databricks_cluster_policy.p{at}", modules[at]));
    let created = policies.each_ref().map(|policy| change(policy, json!({"after": {"name": "p", "definition": "{}"}})));
    let using = modules.map(|module| change(&format!("{module}databricks_cluster.c"), cluster.clone()));
    let mut plan = plan(&[created, using].concat());
    let module = |policy: &str, calls: Value| {
        let expressions = json!({"policy_id": {"references": [format!("databricks_cluster_policy.{policy}.id")]}});
        json!({"resources": [{"address": "databricks_cluster.c", "expressions": expressions}], "module_calls": calls})
    };
    let outer = module("p1", json!({"a": {"module": module("p2", json!({}))}}));
    plan["configuration"] = json!({"root_module": module("p0", json!({"a": {"module": outer}}))});
    let clusters: Vec<_> = read(&plan, Side::After).clusters().cloned().collect();
    for (at, policy) in policies.iter().enumerate() {
        assert!(
            matches!(&clusters[at].policy.as_ref().unwrap().value, PolicyLink::Resource(key) if key == policy),
            "{policy}"
        );
    }
}

#[test]
fn changed_overrides_outrank_the_old_merged_definition() {
    let side = |overrides: &str| json!({"policy_family_id": "f", "definition": r#"{"a": 1, "b": 1}"#, "policy_family_definition_overrides": overrides});
    let definition = |after: &str| {
        let plan = plan(&[change(
            "databricks_cluster_policy.p",
            json!({"before": side(r#"{"a": 1}"#), "after": side(after)}),
        )]);
        read(&plan, Side::After).resources[0].body.to_json()["definition"].clone()
    };
    assert_eq!(definition(r#"{"a": 2}"#), json!({"a": 2, "b": 1}));
    assert_eq!(definition(r#"{"b": 2}"#), Value::Null, "the family's own rule for `a` is not in the plan");
}

#[test]
fn a_state_is_read_with_its_modules_and_without_its_data_sources() {
    let stored = |mode: &str| {
        json!({"address": format!("module.a.{mode}"), "mode": mode, "type": "databricks_cluster_policy",
            "values": {"id": "A1", "name": "p", "definition": "{}", "max_clusters_per_user": 0, "policy_family_id": ""}})
    };
    let state = json!({"format_version": "1.0", "terraform_version": "1.9.0",
        "values": {"root_module": {"child_modules": [{"resources": [stored("managed"), stored("data")]}]}}});
    let objects: Vec<_> =
        read(&state, Side::After).of_kind(ResourceKind::Policy).map(|policy| policy.body.to_json()).collect();
    assert_eq!(objects, [json!({"name": "p", "definition": "{}", "policy_id": "A1"})]);
}

#[test]
fn an_external_location_that_exists_keeps_its_url() {
    let at = |name: &str, url: &str| json!({"id": name, "name": name, "url": url, "credential_name": "lake"});
    let plan = plan(&[
        change(
            "databricks_external_location.raw",
            json!({"before": at("raw", "s3://b/x"), "after": at("raw", "s3://b")}),
        ),
        change(
            "databricks_external_location.in",
            json!({"before": at("in", "s3://b/y"), "after": at("in", "s3://b/y")}),
        ),
    ]);
    let sandbox = Sandbox::with(&[("plan.json", &plan.to_string())]);
    sandbox.run("diff plan.json --fail-on any").exits(1).says("s3://b/x");
    sandbox.check("--cloud aws").only("path-overlap");
}

#[test]
fn a_health_rule_may_have_the_threshold_zero() {
    let rule = json!({"metric": "STREAMING_BACKLOG_FILES", "op": "GREATER_THAN", "value": 0});
    let plan = plan(&[change("databricks_job.j", json!({"after": {"health": [{"rules": [rule]}]}}))]);
    assert_eq!(read(&plan, Side::After).resources[0].body.to_json()["health"], json!({"rules": [rule]}));
}
