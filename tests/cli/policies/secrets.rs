//! A secret in a policy, or in a cluster that a policy refuses, is never printed or stored.

use serde_json::json;

use crate::fixtures::*;
use crate::sandbox::{Run, Sandbox};

const SECRET: &str = "9f8e7d6c5b4a";

#[track_caller]
fn assert_hidden(run: Run) {
    assert!(!run.stdout.contains(SECRET) && !run.stderr.contains(SECRET), "{}{}", run.stdout, run.stderr);
}

#[test]
fn a_refusal_shows_neither_the_clusters_secret_nor_the_policys() {
    for (in_cluster, in_policy) in [(SECRET, "none"), ("none", SECRET)] {
        let tags = json!({"api_token": in_cluster});
        let cluster = json!({"cluster_name": "c", "policy_id": "ID", "node_type_id": SMALL, "num_workers": 1, "custom_tags": tags});
        let policy = json!({"custom_tags.api_token": fixed(in_policy)});
        let sandbox = Sandbox::with(&[("c.json", &pretty(&cluster)), ("p.json", &policy.to_string())]);
        let check = "check c.json --cloud azure --policy p.json";
        assert_hidden(sandbox.run(check).says("policy-violation"));
        sandbox.run(&format!("{check} --write-baseline b.json")).exits(0);
        assert!(!sandbox.read("b.json").contains(SECRET));
    }
}

#[test]
fn a_guardrails_secret_is_not_offered_as_help() {
    let rule = format!("{{custom_tags.api_token: {{type: fixed, value: {SECRET}}}}}");
    let spec = format!("version: 1\ncloud: azure\nguardrails: {{custom: {{own: {rule}}}}}\n");
    assert_hidden(beside_a_sound_policy(&[("brickguard.yml", &spec)]).run("check").says("custom-guardrail"));
}

#[test]
fn a_rule_that_cannot_be_read_keeps_its_secret() {
    for (rule, finding) in [
        (format!("{{\"type\": \"fixed\", \"value\": \"{SECRET}\"}},"), "syntax"),
        (format!("{{\n\"type\": \"fixed\",\n\"value\": \"{SECRET}\" x}}"), "syntax"),
        (format!("{{\"type\": \"allowlist\", \"values\": [\"{SECRET}\"]}},"), "syntax"),
        (format!("{{\"type\": \"fixed\", \"vaule\": \"{SECRET}\"}}"), "invalid-definition"),
        (format!("\"{SECRET}\""), "invalid-definition"),
    ] {
        let policy = format!("{{\"spark_conf.db.password\": {rule}}}");
        let sandbox = beside_a_sound_policy(&[("p.json", &policy)]);
        assert_hidden(sandbox.run("check p.json --cloud azure").says(finding));
        assert_hidden(sandbox.run("diff good.json p.json --cloud azure"));
    }
}

#[test]
fn resolve_hides_a_secret_however_the_definition_is_written() {
    let path = "spark_conf.db.password";
    for definition in
        [pretty(&json!({path: fixed(SECRET)})).into(), json!({path: allowlist(json!(["{{secrets/a/b}}", SECRET]))})]
    {
        let policies = json!({"p": {"name": "p", "definition": definition}});
        let bundle = json!({"bundle": {"name": "b"}, "resources": {"cluster_policies": policies}});
        assert_hidden(Sandbox::with(&[("databricks.yml", &pretty(&bundle))]).run("resolve").says("(redacted)"));
    }
}

#[test]
fn a_broken_line_below_the_name_of_a_secret_is_not_quoted() {
    let check = |path: &str, rule: &str| {
        let text = format!("num_workers:\n  type: fixed\n  value: 1\n{path}:\n  # Why.\n\n  type: fixed\n  {rule}\n");
        Sandbox::with(&[("p.yml", &text)]).run("check p.yml").says("syntax")
    };
    for rule in [format!("value: {SECRET}: x"), format!("values:\n  - a\n  - \"{SECRET}\" x")] {
        assert_hidden(check("spark_env_vars.DB_PASSWORD", &rule));
        check("spark_env_vars.REGION", &rule).says(SECRET);
    }
}
