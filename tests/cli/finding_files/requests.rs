//! The bodies of API requests.

use serde_json::{Value, json};

use super::places;
use crate::fixtures::SMALL;
use crate::sandbox::Sandbox;

fn cluster() -> Value {
    json!({"spark_version": "17.3.x-scala2.13", "node_type_id": SMALL, "num_workers": 100, "data_security_mode": "NONE"})
}

fn job() -> Value {
    json!({"name": "x", "tasks": [{"task_key": "a", "notebook_task": {"notebook_path": "/a"}, "new_cluster": cluster()}]})
}

fn sorted_rules(name: &str, document: &Value) -> Vec<String> {
    let mut rules = Sandbox::with(&[(name, &document.to_string())]).check("--cloud azure --today 2026-01-01").rules();
    rules.sort();
    rules
}

#[test]
fn a_request_is_judged_like_the_same_resource_in_a_bundle() {
    let mut all_purpose = cluster();
    all_purpose["cluster_name"] = "x".into();
    all_purpose["autotermination_minutes"] = 0.into();
    let pipeline = json!({"name": "x", "libraries": [{"notebook": {"path": "/a"}}], "clusters": [{"num_workers": 1}]});
    let warehouse = json!({"name": "x", "cluster_size": "Small", "auto_stop_mins": 0});
    for (section, body, rule) in [
        ("clusters", all_purpose, "auto-termination"),
        ("jobs", job(), "access-mode"),
        ("pipelines", pipeline, "policy-missing"),
        ("sql_warehouses", warehouse, "warehouse-auto-stop"),
    ] {
        let found = sorted_rules("request.json", &body);
        assert!(found.contains(&rule.into()), "{section}: {found:?}");
        let bundle = json!({"bundle": {"name": "b"}, "resources": {section: {"x": body}}});
        assert_eq!(found, sorted_rules("databricks.yml", &bundle), "{section}");
    }
}

#[test]
fn each_form_of_a_job_is_read() {
    for form in [
        json!({"job_id": 7, "new_settings": job()}),
        json!({"settings": job()}),
        json!([job()]),
        json!({"run_name": "x", "new_cluster": cluster(), "notebook_task": {"notebook_path": "/a"}}),
        json!({"name": "x", "job_clusters": [{"job_cluster_key": "a", "new_cluster": cluster()}]}),
    ] {
        assert!(sorted_rules("job.json", &form).contains(&"access-mode".into()), "{form}");
    }
}

#[test]
fn a_placeholder_in_a_request_is_unknown_and_not_wrong() {
    for placeholder in ["${NODE}", "$NODE", "{{ node }}", "<NODE>", "__NODE__", "#{node}#", "REPLACE_WITH_YOUR_TYPE"] {
        let mut body = cluster();
        body["node_type_id"] = placeholder.into();
        let rules = sorted_rules("cluster.json", &body);
        assert!(rules.contains(&"access-mode".into()) && !rules.contains(&"node-type-unknown".into()), "{rules:?}");
    }
}

#[test]
fn a_program_s_settings_are_neither_a_request_nor_an_export() {
    for text in [
        r#"{"catalog": "shop", "node_type_id": "m5d.xlarge", "spark_version": "17.3.x-scala2.13", "cluster_id": ""}"#,
        r#"{"catalog": "shop", "schema": "a", "spark_version": "17.3.x-scala2.13", "num_workers": 2, "cluster_id": "1"}"#,
        r#"{"version": "2.0.0", "tasks": [{"label": "build", "type": "shell"}]}"#,
        r#"{"run_id": 7, "tasks": [{"task_key": "a", "notebook_task": {"notebook_path": "/a"}}]}"#,
        r#"{"cluster_name": "kafka", "brokers": 3}"#,
    ] {
        assert_eq!(places(&[("config.json", text)]), [""; 0], "{text}");
    }
}

#[test]
fn a_pipeline_that_was_copied_from_a_workspace_has_no_unknown_field() {
    let pipeline = r#"{"name": "p", "pipeline_type": "WORKSPACE", "serverless": true, "catalog": "shop", "schema": "raw",
        "libraries": [{"notebook": {"path": "/Shared/load"}}]}"#;
    let sandbox = Sandbox::with(&[("pipeline.json", pipeline)]);
    assert_eq!(sandbox.check("--cloud aws").rules(), ["required-tag"]);
    sandbox.edit("pipeline.json", "pipeline_type", "pipeline_kind");
    sandbox.check("--cloud aws").only("pipeline-invalid");
}

#[test]
fn a_request_in_a_list_of_other_things_is_unchecked() {
    let mut all_purpose = cluster();
    all_purpose["cluster_name"] = "x".into();
    let list = json!([all_purpose, {"cluster_name": "to do"}]).to_string();
    assert_eq!(places(&[("clusters.json", &list)]), ["unchecked clusters.json:1"]);
}
