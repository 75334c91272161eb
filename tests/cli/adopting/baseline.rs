//! `check --baseline` and `--write-baseline`.

use serde_json::{Value, json};

use super::sound_but;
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
    let fixed = |minutes: u32| json!({"type": "fixed", "value": minutes});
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
  "version": 1,
  "findings": [
    {"file":"a.json","subject":"a.json","rule":"required-tag","attribute":"custom_tags.domain","extent":["(anything)","(left out)"]}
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
    let sandbox = Sandbox::with(&[("p.json", &policy), ("later.json", r#"{"version": 2, "findings": {}}"#)]);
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
}
