//! Each "did you mean" has a quick fix, and help in a spec speaks of the spec's keys.

use super::client::{Editor, applied};
use super::{AWS, POLICY};
use crate::sandbox::Sandbox;

const SPEC: &str = "version: 1
cloud: aws
tags: {domain: a, environment: b}
vars: {bucket: b}
personas:
  a:
    template: interactive
    description: in ${env.bucket}
    node_types: [m5d.large]
    idle_minutes: 30
    max_workers: 2
guardrails:
  access_modes: [SINGLE_USER]
  resources:
    alerts: {kind: job, require: {email_notifications.on_failure.0: {type: unlimited}}}
";
const BUNDLE: &str = "bundle: {name: b}
variables: {size: {default: 1}}
resources:
  jobs:
    j:
      name: sze-${var.size}
      max_concurrent_runs: 1
      schedule: {quartz_cron_expression: '0 0 1 * * ?', timezone_id: Europe/Amsterdam}
      permissions: [{level: CAN_VIEW, group_name: a}]
      job_clusters:
        - job_cluster_key: main
          new_cluster: {node_type_id: m5d.xlarge, spark_version: 17.3.x-scala2.13, num_workers: 1}
      tasks:
        - {task_key: first, job_cluster_key: 'main', notebook_task: {notebook_path: /a}}
        - {task_key: b, job_cluster_key: main, notebook_task: {notebook_path: /a}, depends_on: [{task_key: 'first'}]}
  sql_warehouses:
    w: {name: w, cluster_size: Medium}
  schemas:
    s: {catalog_name: c, name: s, grants: [{principal: a, privileges: [USE_SCHEMA]}]}
";

/// The text after the first quick fix of the finding that has these words.
fn fixed(editor: &mut Editor, name: &str, text: &str, words: &str) -> String {
    editor.write(name, text);
    let found = editor.expect_words(name, words);
    let actions = editor.actions(name, &found["range"]);
    let action = actions.iter().find(|action| action["diagnostics"][0] == found);
    applied(text, &action.unwrap_or_else(|| panic!("no fix for {found}"))["edit"]["changes"][editor.uri(name)][0])
}

#[test]
fn each_typo_is_mended_by_its_quick_fix() {
    let embedded = serde_json::json!({"name": "a", "definition": POLICY}).to_string();
    let module = "resource \"databricks_cluster\" \"c\" {\n  node_type_id = \"m5d.xlarge\"\n}\n";
    let files: [(&str, &str, &[[&str; 2]]); 6] = [
        (
            "brickguard.yml",
            SPEC,
            &[
                ["max_workers", "max_worker"],
                ["aws", "awss"],
                ["interactive", "interactiv"],
                ["m5d.large", "m5d.larg"],
                ["env.bucket", "env.buckt"],
                ["env.bucket", "vars.bucket"],
                ["SINGLE_USER", "SINGEL_USER"],
                ["on_failure", "on_falure"],
            ],
        ),
        (
            "databricks.yml",
            BUNDLE,
            &[
                ["var.size", "var.sze"],
                ["max_concurrent_runs", "max_concurent_runs"],
                ["0 0 1 * * ?", "0 1 * * *"],
                ["Amsterdam", "Amsterdm"],
                ["CAN_VIEW", "CAN_VEIW"],
                ["m5d.xlarge", "m5d.xlarg"],
                ["'main'", "'mian'"],
                ["'first'", "'frist'"],
                ["Medium", "Medum"],
                ["USE_SCHEMA", "USE_SHEMA"],
            ],
        ),
        ("a.json", POLICY, &[["dbus_per_hour", "dbu_per_hour"], ["range", "rnage"], ["maxValue", "maxValu"]]),
        ("a.json", &embedded, &[["dbus_per_hour", "dbu_per_hour"], ["definition", "definiton"]]),
        ("a.sql", "GRANT SELECT ON TABLE a.b.c TO analysts;", &[["SELECT", "selct"]]),
        ("main.tf", module, &[["m5d.xlarge", "m5d.xlarg"]]),
    ];
    for (name, text, typos) in files {
        let sandbox = Sandbox::with(&[]);
        let mut editor = Editor::start(&sandbox, Some(""), AWS);
        for [right, wrong] in typos {
            assert_eq!(fixed(&mut editor, name, &text.replace(right, wrong), "did you mean"), text, "{wrong}");
        }
    }
}

#[test]
fn help_in_the_spec_names_its_keys() {
    let sandbox = Sandbox::with(&[("brickguard.yml", SPEC)]);
    let mut editor = Editor::start(&sandbox, Some(""), &[]);
    let idle = SPEC.replace("idle_minutes: 30", "idle_minutes: 90");
    assert_eq!(fixed(&mut editor, "brickguard.yml", &idle, "help: write `idle_minutes: 30`"), SPEC);
    for (of_persona, guardrail, help) in [
        ("max_dbus_per_hour: 90", "max_dbus_per_hour: 1", "write `max_dbus_per_hour: 1`"),
        ("", "custom: {small: {autoscale.max_workers: {type: range, maxValue: 1}}}", "set `max_workers` to what"),
        ("overrides: {data_security_mode: null}", "", "under the persona's `overrides`, write \"data_security_mode\""),
    ] {
        let text = SPEC.replace("guardrails:", &format!("    {of_persona}\nguardrails:\n  {guardrail}"));
        editor.write("brickguard.yml", &text);
        editor.expect_words("brickguard.yml", &format!("help: {help}"));
    }
}
