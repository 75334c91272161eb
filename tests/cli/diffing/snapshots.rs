use serde_json::json;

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
    # What each policy admits. Written by `brickguard snapshot --accept`; review changes to it as you would code.
    version: 1

    guardrails:
      access_modes: ["SINGLE_USER"]
      allow_idle_range: false
      cloud: "azure"
      max_classic_auto_stop_mins: 45
      max_dbus_per_hour: null
      max_idle_minutes: 30
      max_serverless_auto_stop_mins: 10
      required_tags: ["domain", "environment"]

    policies:
      p:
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
        let finding =
            sandbox.check(&format!("--cloud azure {paths}")).exits(1).says("(incomparable)").only("snapshot-outdated");
        assert_eq!(json!([finding["line"], finding["witness"]["node_type_id"]]), json!([15, "Standard_NC6s_v3"]));
    }
    sandbox.run("snapshot").exits(1).says("adds Standard_NC6s_v3; removes Standard_D8ads_v6");
    sandbox.run("-C team snapshot --accept").exits(0);
    sandbox.run("check --cloud azure --strict").exits(0);
}

#[test]
fn looser_guardrails_and_new_policies_outdate_it() {
    let sandbox = accepted(&[("brickguard.yml", SPEC)]);
    sandbox.write("brickguard.yml", format!("{SPEC}rules: {{access-mode: off}}\n"));
    sandbox.check("").exits(1).says("`rule access-mode` is looser");
    sandbox.write("brickguard.yml", SPEC);
    sandbox.write("p.json", pretty(&sound(json!({}))));
    sandbox.check("").exits(1).says("(added)");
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
    sandbox.edit("brickguard.snap", "version: 1", "version: 2");
    sandbox.run("snapshot --accept").exits(1).says("newer brickguard");
    sandbox.edit("brickguard.snap", "version: 2", "<<<<<<< HEAD\nversion: 1\n=======");
    sandbox.check("").exits(1);
    sandbox.run("snapshot --accept").exits(0);
    sandbox.check("").exits(0);
}
