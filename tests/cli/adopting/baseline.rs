//! `check --baseline` and `--write-baseline`.

use serde_json::{Value, json};

use super::sound_but;
use crate::fixtures::fixed;
use crate::sandbox::{Run, Sandbox};

/// Records the findings on one rule, then checks with another in its place.
fn after(path: &str, old: Value, new: Value) -> Run {
    let sandbox = Sandbox::with(&[("p.json", &sound_but(json!({path: old})).to_string())]);
    let recorded = sandbox.run("check --cloud aws --write-baseline known.json").exits(0);
    assert!(!recorded.stderr.contains("Recorded 0"), "{old} has no finding");
    sandbox.write("p.json", format!("\n\n{:#}", sound_but(json!({path: new}))));
    sandbox.check("--cloud aws --baseline known.json")
}

#[test]
fn moved_lines_and_improvements_are_not_new_but_what_gets_worse_is() {
    let range = |least: u32, most: u32| json!({"type": "range", "minValue": least, "maxValue": most});
    let listed = |values: &[&str]| json!({"type": "allowlist", "values": values});
    let (idle, mode) = ("autotermination_minutes", "data_security_mode");
    let cases = [
        (idle, fixed(120), fixed(120), 0),
        (idle, fixed(120), fixed(60), 0),
        (idle, range(10, 120), range(20, 60), 0),
        (idle, Value::Null, fixed(60), 0),
        (idle, fixed(120), fixed(240), 1),
        (idle, fixed(120), fixed(0), 1),
        (idle, range(10, 120), range(0, 60), 1),
        (idle, fixed(120), Value::Null, 1),
        (mode, listed(&["NONE", "USER_ISOLATION"]), listed(&["USER_ISOLATION"]), 0),
        (mode, listed(&["USER_ISOLATION"]), listed(&["NONE", "USER_ISOLATION"]), 1),
        ("node_type_id", listed(&["m5.large", "m5.lage"]), listed(&["m5.large", "m5.lage", "c5.lage"]), 1),
        ("node_type_id", listed(&["m5.large", "m5.lage"]), listed(&["m5.large", "c5.lage"]), 1),
    ];
    for (path, old, new, code) in cases {
        let run = after(path, old.clone(), new.clone());
        assert_eq!((run.code, run.findings().len()), (code, code as usize), "{old} to {new}: {}", run.stdout);
        assert!(code == 1 || run.json()["excused"] == 1);
    }
}

#[test]
fn the_same_fault_in_another_policy_is_new() {
    let lax = sound_but(json!({"custom_tags.domain": null})).to_string();
    let sandbox = Sandbox::with(&[("a.json", &lax)]);
    sandbox.run("check --cloud aws --write-baseline known.json").exits(0).says("Recorded 1 finding in known.json.");
    let written = r#"{
  "version": 2,
  "findings": [
    {"file":"a.json","subject":"a.json","rule":"required-tag","attribute":"custom_tags.domain","extent":["absent","any"]}
  ]
}
"#;
    assert_eq!(sandbox.read("known.json"), written);
    sandbox.write("known.json", format!("\u{feff}{}", written.replace('\n', "\r\n")));
    sandbox.write("b.json", &lax);
    assert_eq!(sandbox.check("--cloud aws --baseline known.json").exits(1).places(), ["required-tag b.json:1"]);
}

#[test]
fn a_broken_file_is_excused_only_until_it_changes() {
    let sandbox = Sandbox::with(&[("p.json", r#"{"num_workers": {"type": "fixed", "value": 1},}"#)]);
    sandbox.run("check --cloud aws --write-baseline known.json").exits(0);
    sandbox.run("check --cloud aws --baseline known.json").exits(0);
    sandbox.edit("p.json", "1", "100");
    sandbox.run("check --cloud aws --baseline known.json").exits(1);
}

#[test]
fn an_unknown_cloud_is_never_recorded() {
    let sandbox = Sandbox::with(&[("p.json", &super::sound().to_string())]);
    sandbox.run("check --write-baseline known.json").exits(1).says("cannot be recorded").says("cloud-unknown");
}

#[test]
fn another_file_is_neither_read_as_a_baseline_nor_replaced_by_one() {
    let policy = sound_but(json!({"custom_tags.domain": null})).to_string();
    let sandbox = Sandbox::with(&[("p.json", &policy), ("later.json", r#"{"version": 3, "findings": {}}"#)]);
    sandbox.write("none-yet.json", r#"{"version": 1.0, "findings": null}"#);
    sandbox.run("check --cloud aws --baseline none-yet.json p.json").exits(1).says("required-tag");
    sandbox.run("check --cloud aws --write-baseline p.json").exits(2).says("p.json is not a baseline");
    assert_eq!(sandbox.read("p.json"), policy);
    sandbox.run("check --cloud aws --baseline p.json").exits(2).says("this is not a baseline");
    sandbox.run("check --cloud aws --baseline later.json").exits(2).says("later.json:1:13");
    sandbox.run("check --cloud aws --baseline none.json").exits(2).says("cannot read none.json");
}

#[test]
fn a_lower_bound_or_the_end_of_a_long_blocklist_can_get_worse_too() {
    let from = |least: u32| json!({"type": "range", "minValue": least, "maxValue": 9, "isOptional": true});
    after("custom_tags.domain", from(5), from(6)).exits(0);
    after("custom_tags.domain", from(5), from(4)).exits(1);
    let blocking =
        |last: u32| json!({"type": "blocklist", "values": [1, 2, 3, 4, 5, 6, 7, 8, last], "isOptional": true});
    after("custom_tags.domain", blocking(9), blocking(10)).exits(1);
    let blocking = |values: &[&str]| json!({"type": "blocklist", "values": values, "isOptional": true});
    after("custom_tags.domain", blocking(&["a"]), blocking(&["a", "b"])).exits(0);
    after("custom_tags.domain", blocking(&["a", "b"]), blocking(&["a"])).exits(1);
}

const CLUSTER: &str = "bundle: {name: shop}
resources:
  clusters:
    shared:
      spark_version: 17.3.x-scala2.13
      node_type_id: m5.2xlarge
      aws_attributes: {ebs_volume_count: 1}
      num_workers: 1
      autotermination_minutes: 30
      data_security_mode: USER_ISOLATION
      custom_tags: {domain: sales, environment: prod}
";

#[test]
fn another_refused_value_is_new_but_other_quotes_and_neighbours_are_not() {
    for (policy, from, to, code) in [
        ("", "USER_ISOLATION", "NONE", 1),
        ("", "USER_ISOLATION", "'USER_ISOLATION'", 0),
        ("", "      num_workers: 1\n", "\n      num_workers: 1\n      cluster_name: Shared\n", 0),
        ("--policy p.json", "m5.2xlarge", "p5.48xlarge", 1),
        ("--policy p.json", "m5.2xlarge", "\"m5.2xlarge\"", 0),
    ] {
        let cluster = if policy.is_empty() { CLUSTER.into() } else { format!("{CLUSTER}      policy_id: A1\n") };
        let sandbox = Sandbox::with(&[("databricks.yml", &cluster), ("p.json", &super::sound().to_string())]);
        sandbox.run(&format!("check --cloud aws {policy} --write-baseline known.json")).exits(0);
        sandbox.edit("databricks.yml", from, to);
        let run = sandbox.check(&format!("--cloud aws {policy} --baseline known.json --strict"));
        assert_eq!((run.code, run.findings().len()), (code, code as usize), "{to}: {}", run.stdout);
    }
}

#[test]
fn another_fault_in_the_same_rule_of_a_policy_is_new() {
    let no_values = json!({"type": "allowlist"});
    after("spark_version", no_values.clone(), json!({"type": "allowlist", "hidden": true})).exits(0);
    after("spark_version", no_values, json!({"values": ["17.3.x-scala2.13"]})).exits(1);
}

#[test]
fn nothing_that_is_recorded_depends_on_a_secret() {
    let recorded = |secret: &str| {
        let cluster = format!(
            "{CLUSTER}      policy_id: A1\n      spark_env_vars: {{DB: {secret}}}\n      password: '{secret}${{var.x}}'\n"
        );
        let policy = sound_but(json!({"spark_env_vars.DB": {"type": "forbidden"}})).to_string();
        let sql = format!("EXECUTE IMMEDIATE 'GRANT ' || x USING '{secret}' AS password");
        let sandbox = Sandbox::with(&[("databricks.yml", &cluster), ("p.json", &policy), ("a.sql", &sql)]);
        sandbox.run("check --cloud aws --policy p.json --write-baseline known.json").exits(0);
        sandbox.read("known.json")
    };
    let baseline = recorded("hunter2");
    assert!(["spark_env_vars.DB", "bundle-invalid", "a.sql"].iter().all(|part| baseline.contains(part)), "{baseline}");
    assert_eq!(baseline, recorded("swordfish"));
}

#[test]
fn version_1_still_tells_what_got_worse_where_it_recorded_values() {
    let rule = |kind: &str, values: &[&str]| json!({"type": kind, "values": values, "isOptional": true});
    let regex = |pattern: &str| json!({"type": "regex", "pattern": pattern, "isOptional": true});
    let range = |most: u32| json!({"type": "range", "minValue": 1, "maxValue": most, "isOptional": true});
    for (tokens, same, worse) in [
        (json!(["\"a b\"", "never"]), rule("allowlist", &["a b", "never"]), rule("allowlist", &["a b", "c"])),
        (json!(["anything but \"a, b\", c"]), rule("blocklist", &["a, b", "c"]), rule("blocklist", &["a", "b", "c"])),
        (json!(["a match of \"[a-z]+\""]), regex("[a-z]+"), regex(".+")),
        (json!(["down to 1", "up to 5"]), range(4), range(6)),
    ] {
        let extent = [tokens.as_array().unwrap().as_slice(), &["(left out)".into()]].concat();
        let entry = json!({"file": "p.json", "subject": "p.json", "rule": "required-tag",
            "attribute": "custom_tags.domain", "extent": extent});
        let sandbox = Sandbox::with(&[("old.baseline", &json!({"version": 1, "findings": [entry]}).to_string())]);
        for (rule, code) in [(same, 0), (worse, 1)] {
            sandbox.write("p.json", sound_but(json!({"custom_tags.domain": rule})).to_string());
            assert_eq!(sandbox.check("--cloud aws --baseline old.baseline").exits(code).stderr, "", "{rule}");
        }
    }
}

#[test]
fn an_entry_of_version_1_with_only_digests_matches_on_its_key_and_asks_for_a_new_baseline() {
    let old = r#"{"version": 1, "findings": [{"file": "p.json", "subject": "p.json", "rule": "node-type-unknown",
        "attribute": "node_type_id", "extent": ["0123abcd"]}]}"#;
    let policy =
        |types: &[&str]| sound_but(json!({"node_type_id": {"type": "allowlist", "values": types}})).to_string();
    let sandbox = Sandbox::with(&[("old.baseline", old), ("p.json", &policy(&["m5.large", "m5.lage"]))]);
    let run = sandbox.check("--cloud aws --baseline old.baseline").exits(0);
    assert!(run.stderr.contains("write it again with --write-baseline"), "{}", run.stderr);
    sandbox.write("q.json", sandbox.read("p.json"));
    sandbox.write("p.json", policy(&["m5.large", "m5.lage", "c5.lage"]));
    let places = sandbox.check("--cloud aws --baseline old.baseline").exits(1).places();
    assert_eq!(places, ["node-type-unknown p.json:1", "node-type-unknown q.json:1"]);
}

#[test]
fn a_file_that_version_1_could_not_read_is_still_excused_only_until_it_changes() {
    let old = r#"{"version": 1, "findings": [{"file": "p.json", "subject": "p.json", "rule": "syntax", "extent": ["22b237b1"]}]}"#;
    let sandbox =
        Sandbox::with(&[("old.baseline", old), ("p.json", r#"{"num_workers": {"type": "fixed", "value": 1},}"#)]);
    sandbox.run("check --cloud aws --baseline old.baseline").exits(0);
    sandbox.edit("p.json", "1", "100");
    sandbox.run("check --cloud aws --baseline old.baseline").exits(1);
}
