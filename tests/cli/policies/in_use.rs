//! Hand-written policies, and the clusters that use them.

use serde_json::{Value, json};

use crate::fixtures::*;
use crate::sandbox::Sandbox;

fn project(spec: &str, cluster: Value) -> Sandbox {
    let mut own = json!({"policy_id": "ID", "node_type_id": SMALL, "num_workers": 2, "autotermination_minutes": 30});
    own["spark_version"] = "17.3.x-scala2.13".into();
    let own = merged(own, &cluster);
    let bundle =
        json!({"bundle": {"name": "b"}, "targets": {"dev": {}, "prod": {"resources": {"clusters": {"c": own}}}}});
    Sandbox::with(&[
        ("brickguard.yml", &format!("version: 1\ncloud: azure\npolicy_ids: {{ID: p.json}}\n{spec}\n")),
        ("p.json", &pretty(&json!({"name": "team", "definition": sound(json!({}))}))),
        ("databricks.yml", &pretty(&bundle)),
    ])
}

#[test]
fn a_policy_holds_the_guardrails_of_the_environments_that_use_it() {
    let strict = "{guardrails: {max_dbus_per_hour: 20}}";
    let used = project(&format!("environments: {{dev: {{}}, prod: {strict}}}"), json!({}));
    assert_eq!(used.check("").places(), ["cost-ceiling p.json:3 [prod]"]);
    project(&format!("environments: {{dev: {strict}, prod: {{}}}}"), json!({})).check("--strict").exits(0);
    let with_one = project(&format!("environments: {{only: {strict}}}"), json!({}));
    assert_eq!(with_one.check("--ignore target-mismatch").rules(), ["cost-ceiling"]);
}

#[test]
fn autoscale_beside_a_legal_number_of_workers_is_refused() {
    let both = project("", json!({"autoscale": {"min_workers": 1, "max_workers": 50}}));
    assert_eq!(both.check("").exits(1).rules(), ["policy-violation"]);
}

#[test]
fn a_policys_name_is_not_its_id() {
    assert_eq!(project("", json!({"policy_id": "team"})).check("").rules(), ["unchecked"]);
}

#[test]
fn a_guardrail_on_the_driver_binds_one_that_takes_after_the_workers() {
    let rule = format!("{{driver_node_type_id: {{type: blocklist, values: [{LARGE}], isOptional: true}}}}");
    let finding =
        project(&format!("guardrails: {{custom: {{own: {rule}}}}}"), json!({})).check("").only("custom-guardrail");
    assert_eq!(finding["witness"]["driver_node_type_id"], LARGE);
}

#[test]
fn an_excused_policy_excuses_the_value_that_it_fixes() {
    let spec = "guardrails: {max_idle_minutes: 20}\nexceptions: [{rule: auto-termination, subject: team, reason: r, expires: 2999-01-01}]";
    project(spec, json!({})).check("--strict").exits(0);
}

#[test]
fn a_baseline_holds_a_cluster_that_shrinks_and_not_one_that_grows() {
    let sandbox = project("", json!({"num_workers": 50}));
    sandbox.run("check --write-baseline b.json").exits(0);
    sandbox.edit("databricks.yml", "50", "5");
    sandbox.run("check --baseline b.json").exits(0);
    sandbox.edit("databricks.yml", ": 5", ": 51");
    sandbox.run("check --baseline b.json").exits(1);
}

#[test]
fn a_policy_that_looks_like_a_family_is_not_passed_in_silence() {
    let sandbox = project("", json!({}));
    sandbox.write(
        "q.json",
        pretty(&json!({"name": "q", "description": "d", "policy_family_id": "f", "definition": "{}"})),
    );
    assert_eq!(sandbox.check("").places(), ["unchecked q.json:1"]);
}

#[test]
fn an_unknown_runtime_may_be_a_photon_one() {
    let sandbox = project("guardrails: {max_dbus_per_hour: 30}", json!({"spark_version": "${var.runtime}"}));
    sandbox.edit("databricks.yml", "\"targets\"", "\"variables\": {\"runtime\": {}}, \"targets\"");
    sandbox.check("").exits(1).says("cannot prove that `dbus_per_hour` meets the guardrails");
}

#[test]
fn a_fix_shuts_out_no_job() {
    let policy = pretty(&sound(json!({"cluster_type": null, "autotermination_minutes": null})));
    let sandbox = Sandbox::with(&[("p.json", &policy)]);
    sandbox.run("check --cloud azure --fix").exits(1);
    assert_eq!(sandbox.read("p.json"), policy);
}

#[test]
fn no_policy_admits_a_minimum_above_the_maximum() {
    for (least, rules) in [(1, vec![]), (3, vec!["policy-violation"])] {
        let sandbox = project("", json!({"num_workers": null, "autoscale": {"min_workers": least, "max_workers": 2}}));
        sandbox.edit("databricks.yml", "\"num_workers\": null,", "");
        sandbox.edit("p.json", "num_workers", "autoscale.max_workers");
        assert_eq!(sandbox.check("").rules(), rules);
    }
}

#[test]
fn a_baseline_does_not_take_a_smaller_figure_in_a_text_for_a_lesser_fault() {
    let sandbox = project("", json!({"custom_tags": {"domain": 77}}));
    sandbox.run("check --write-baseline b.json").exits(0).says("Recorded 1 finding");
    sandbox.edit("databricks.yml", "77", "76");
    sandbox.run("check --baseline b.json").exits(1).says("policy-violation");
}

#[test]
fn a_forbidden_driver_is_refused_though_one_variable_names_it_and_the_workers() {
    let sandbox = project("", json!({"node_type_id": "${var.node}", "driver_node_type_id": "${var.node}"}));
    let variables = format!(r#""variables": {{"node": {{"default": "{SMALL}"}}}}, "targets""#);
    sandbox.edit("databricks.yml", "\"targets\"", &variables);
    assert_eq!(sandbox.check("").only("policy-violation")["attribute"], "driver_node_type_id");
}

#[test]
fn an_unknown_item_of_an_array_may_break_the_rule_for_every_item() {
    let known = json!({"volumes": {"destination": "/Volumes/a/b/c/d.sh"}});
    let guardrail = "guardrails: {custom: {own: {init_scripts.*.s3.destination: {type: forbidden}}}}";
    for (item, rules) in [
        (json!("${var.script}"), vec!["custom-guardrail"]),
        (json!({"s3": "${var.script}"}), vec!["custom-guardrail"]),
        (json!({"volumes": "${var.script}"}), vec![]),
    ] {
        let sandbox = project(guardrail, json!({"init_scripts": [known, item]}));
        sandbox.edit("databricks.yml", "\"targets\"", "\"variables\": {\"script\": {}}, \"targets\"");
        assert_eq!(sandbox.check("--exclude p.json").rules(), rules, "{item}");
    }
}

#[test]
fn a_cluster_that_does_not_state_its_size_is_not_taken_for_one_without_workers() {
    let cluster = json!({"cluster_name": "c", "spark_version": "17.3.x-scala2.13", "node_type_id": SMALL});
    for request in [
        merged(cluster.clone(), &json!({"autoscale": {"min_workers": 500}})),
        merged(cluster, &json!({"num_workers": "many"})),
        json!({"name": "p", "libraries": [{"file": {"path": "/a"}}], "clusters": [{"node_type_id": SMALL}]}),
    ] {
        let spec = "version: 1\ncloud: azure\nguardrails: {max_dbus_per_hour: 5}\n";
        let sandbox = Sandbox::with(&[("brickguard.yml", spec), ("c.json", &pretty(&request))]);
        assert_eq!(sandbox.check("").count("cost-ceiling"), 1, "{request}");
    }
}

#[test]
fn an_exception_is_not_unused_because_a_flag_loosens_its_guardrail() {
    let spec = "guardrails: {max_idle_minutes: 20}\nexceptions: [{rule: auto-termination, subject: team, reason: r, expires: 2999-01-01}]";
    project(spec, json!({})).check("--strict --max-idle 30").exits(0);
}
