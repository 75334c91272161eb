//! What a snapshot records, and what outdates it.

use serde_json::json;

use super::gate::{BUNDLE, ESTATE};
use crate::fixtures::*;
use crate::sandbox::Sandbox;

fn accepted(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::with(files);
    sandbox.run("snapshot --cloud azure").exits(1).says("--accept");
    sandbox.run("snapshot --accept --cloud azure").exits(0);
    sandbox.run("snapshot").exits(0);
    sandbox
}

#[test]
fn the_format_is_sorted_with_one_node_type_a_line() {
    let policy = json!({"num_workers": {"type": "range", "maxValue": 4, "defaultValue": 1}, "node_type_id": regex("Standard_NC6s_v.*"),
        "driver_node_type_id": allowlist(json!([LARGE, SMALL])), "cluster_name": regex("(?!x).*")});
    insta::assert_snapshot!(accepted(&[("p.json", &pretty(&policy))]).read("brickguard.snap"), @r#"
    # What is allowed, and to whom. Written by `brickguard snapshot --accept`; review changes to it as you would code.
    version: 2

    settings:
      ".":
        has_spec: false
        top_level:
          cloud: azure
          guardrails:
            access_modes: ["SINGLE_USER"]
            allow_idle_range: false
            max_classic_auto_stop_mins: 45
            max_dbus_per_hour: null
            max_idle_minutes: 30
            max_serverless_auto_stop_mins: 10
            required_tags: ["domain", "environment"]

    policies:
      p:
        rules:
          cluster_name: {"unknown": "regex \"(?!x).*\""}
          driver_node_type_id:
            type: allowlist
            values:
              - Standard_D4ads_v6
              - Standard_D8ads_v6
          node_type_id:
            type: regex
            pattern: "Standard_NC6s_v.*"
            matches:
              - Standard_NC6s_v2
              - Standard_NC6s_v3
          num_workers: {"type": "range", "maxValue": 4}
    "#);
}

#[test]
fn reformatting_leaves_it_unchanged() {
    let sandbox = accepted(&[("p.json", &pretty(&sound(json!({}))))]);
    let before = sandbox.read("brickguard.snap");
    let respelled = sound(
        json!({"node_type_id": regex("Standard_D(8|4)ads_v6"), "autotermination_minutes": allowlist(json!([30]))}),
    );
    std::fs::remove_file(sandbox.path("p.json")).unwrap();
    sandbox.write(
        "p.yml",
        respelled.as_object().unwrap().iter().rev().map(|(path, rule)| format!("{path}: {rule}\n")).collect::<String>(),
    );
    sandbox.run("check --cloud azure --strict").exits(0);
    sandbox.run("snapshot --accept").exits(0);
    assert_eq!(sandbox.read("brickguard.snap"), before);
}

#[test]
fn check_fails_with_the_semantic_diff_until_it_is_accepted() {
    let sandbox = accepted(&[("team/p.json", &pretty(&sound(json!({}))))]);
    sandbox.edit("team/p.json", LARGE, "Standard_NC6s_v3");
    for paths in ["", "team/p.json"] {
        let finding = sandbox
            .check(&format!("--cloud azure {paths}"))
            .exits(1)
            .says("(it admits some new clusters and refuses others)")
            .only("snapshot-outdated");
        assert_eq!(json!([finding["line"], finding["witness"]["node_type_id"]]), json!([19, "Standard_NC6s_v3"]));
    }
    sandbox.run("snapshot").exits(1).says("adds Standard_NC6s_v3; removes Standard_D8ads_v6");
    sandbox.run("-C team snapshot --accept").exits(0);
    sandbox.run("check --cloud azure --strict").exits(0);
}

#[test]
fn looser_guardrails_and_new_policies_outdate_it() {
    let sandbox = accepted(&[("brickguard.yml", SPEC)]);
    sandbox.write("brickguard.yml", format!("{SPEC}rules: {{access-mode: off}}\n"));
    sandbox.check("").exits(1).says("rule access-mode: now off");
    sandbox.write("brickguard.yml", SPEC);
    sandbox.write("p.json", pretty(&sound(json!({}))));
    sandbox.check("").exits(1).says("(it is new)");
}

#[test]
fn a_catalog_that_changes_a_selector_or_a_regex_outdates_it() {
    let spec = "version: 1\ncloud: azure\ntags: {domain: d, environment: e}\npersonas: {a: {node_types: {vcpus: 4, category: general}}}\n";
    let policy = sound(json!({"node_type_id": regex("Standard_D4ads_v[0-9]{1,2}")}));
    let listed = format!("{SMALL} 4 16384 General Purpose\n");
    let sandbox = Sandbox::with(&[("brickguard.yml", spec), ("p.json", &pretty(&policy)), ("types.txt", &listed)]);
    for command in ["skus import types.txt", "snapshot --accept", "check"] {
        sandbox.run(command).exits(0);
    }
    sandbox.write("types.txt", listed + "Standard_D4ads_v99 4 16384 General Purpose\n");
    sandbox.run("skus import types.txt").exits(0);
    let run = sandbox.check("").exits(1).says("Standard_D4ads_v99").says("the catalog changed");
    assert_eq!(run.rules(), ["snapshot-outdated"; 2]);
}

#[test]
fn a_later_releases_snapshot_is_not_overwritten_but_a_conflicted_one_is() {
    let sandbox = accepted(&[("brickguard.yml", SPEC)]);
    sandbox.edit("brickguard.snap", "version: 2", "version: 3");
    sandbox.run("snapshot --accept").exits(1).says("newer brickguard");
    sandbox.edit("brickguard.snap", "version: 3", "<<<<<<< HEAD\nversion: 2\n=======");
    sandbox.check("").exits(1);
    sandbox.run("snapshot --accept").exits(0);
    sandbox.check("").exits(0);
}

#[test]
fn it_covers_warehouses_permissions_and_access_and_leaves_out_jobs() {
    for (name, from, to, is_covered) in [
        ("brickguard.yml", "size: Small", "size: Large", true),
        ("brickguard.yml", "groups: [analysts]", "groups: [users]", true),
        ("brickguard.yml", "pii_cleared: privacy", "pii_cleared: account users", true),
        ("brickguard.yml", "[ben@example.com]", "[ben@example.com, fay@example.com]", true),
        ("brickguard.yml", "id: BIGINT", "id: INT", false),
        ("databricks.yml", "principal: eng", "principal: account users", true),
        ("databricks.yml", "num_workers: 2", "num_workers: 20", false),
        ("databricks.yml", "ana@", "ben@", false),
    ] {
        let sandbox = Sandbox::with(&[("brickguard.yml", ESTATE), ("app/databricks.yml", BUNDLE)]);
        sandbox.run("snapshot --accept").exits(0);
        sandbox.edit(&name.replace("databricks", "app/databricks"), from, to);
        assert_eq!(sandbox.run("snapshot").code, i32::from(is_covered), "{from}");
        assert_eq!(sandbox.check("").rules().contains(&"snapshot-outdated".into()), is_covered, "{from}");
    }
}

#[test]
fn neither_a_nested_spec_nor_a_nested_snapshot_escapes_it() {
    let spec = "version: 1\ncloud: azure\noutputs: []\n";
    let sandbox = accepted(&[("brickguard.yml", spec), ("p.json", &pretty(&sound(json!({}))))]);
    sandbox.write("team/brickguard.yml", format!("{spec}rules: {{auto-termination: off}}\n"));
    sandbox.run("snapshot").exits(1).says("team/brickguard.yml: rule auto-termination: now off");
    sandbox.write("team/brickguard.snap", "");
    sandbox.run("-C team snapshot --accept").exits(0);
    for command in ["check", "check team", "-C team check"] {
        assert_eq!(sandbox.run(&format!("{command} --format json")).exits(1).rules(), ["snapshot-outdated"]);
    }
}

#[test]
fn nothing_excuses_an_outdated_snapshot() {
    let excuses = "version: 1
cloud: azure
outputs: []
rules: {snapshot-outdated: off, syntax: off}
exceptions: [{rule: snapshot-outdated, subject: brickguard.snap, reason: None., expires: 2999-01-01}]
";
    let sandbox = accepted(&[("brickguard.yml", excuses), ("p.json", &pretty(&sound(json!({}))))]);
    sandbox.edit("p.json", "\"maxValue\": 4", "\"maxValue\": 8");
    sandbox.check("--write-baseline b").exits(1).only("snapshot-outdated");
    std::fs::remove_file(sandbox.path("b")).unwrap();
    sandbox.write("brickguard.snap", "version: [");
    sandbox.check("--write-baseline b").exits(1).only("snapshot-outdated");
}

#[test]
fn a_new_entry_of_a_baseline_outdates_it() {
    let sandbox = accepted(&[("p.json", &pretty(&sound(json!({"autotermination_minutes": fixed(0)}))))]);
    sandbox.run("check --cloud azure --write-baseline known").exits(0);
    sandbox.run("check --cloud azure --baseline known").exits(1).says("the baseline `known` differs");
    sandbox.run("snapshot --accept").exits(0);
    sandbox.run("check --cloud azure --baseline known").exits(0);
}

#[test]
fn it_can_be_required() {
    let policy = pretty(&sound(json!({})));
    let sandbox = Sandbox::with(&[("a/p.json", &policy), ("b/p.json", &policy)]);
    sandbox.check("--cloud azure").exits(0);
    sandbox.check("--cloud azure --require-snapshot").exits(1).only("snapshot-outdated");
    sandbox.run("-C a snapshot --accept --cloud azure").exits(0);
    assert_eq!(
        sandbox.check("--cloud azure --require-snapshot").exits(1).only("snapshot-outdated")["file"],
        "b/p.json"
    );
    sandbox.run("snapshot --accept --cloud azure").exits(0);
    sandbox.check("--cloud azure --require-snapshot").exits(0);
}
