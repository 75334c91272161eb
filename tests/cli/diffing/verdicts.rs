//! The verdict on two policies, and how it is shown.

use serde_json::{Value, json};

use crate::fixtures::*;
use crate::sandbox::Sandbox;

const NODE: &str = "node_type_id";

fn pair(old: Value, new: Value) -> Sandbox {
    Sandbox::with(&[("a.json", &pretty(&sound(old))), ("b.json", &pretty(&sound(new)))])
}

fn diff(old: Value, new: Value) -> Value {
    let report = pair(old, new).run("diff a.json b.json --format json").exits(0).json();
    assert_schema("diff", &report);
    report["policies"][0].clone()
}

#[test]
fn other_spellings_are_equivalent() {
    for (old, new) in [
        (json!({}), json!({NODE: allowlist(json!([LARGE, SMALL]))})),
        (json!({}), json!({NODE: regex("Standard_D[48]ads_v6")})),
        (json!({}), json!({"autotermination_minutes": allowlist(json!([30]))})),
        (json!({}), json!({"data_security_mode": fixed("DATA_SECURITY_MODE_DEDICATED")})),
        (json!({"cluster_name": regex(r"\d{2,}-(a|b)")}), json!({"cluster_name": regex("^[0-9][0-9]+-[ab]$")})),
        (json!({"cluster_name": regex(".*")}), json!({"cluster_name": {"type": "unlimited"}})),
        (json!({"cluster_name": regex("(?!x).*")}), json!({"cluster_name": regex("(?!x).*")})),
    ] {
        assert_eq!(diff(old, new.clone())["verdict"], "equivalent", "{new}");
    }
    let sandbox = pair(json!({}), json!({}));
    let yaml: String =
        sound(json!({})).as_object().unwrap().iter().rev().map(|(path, rule)| format!("{path}: {rule}\n")).collect();
    sandbox.write("c.yml", yaml);
    assert_eq!(
        sandbox.run("diff a.json c.yml --fail-on wider").exits(0).stdout,
        "Nothing changes. 1 policy: 1 admits the same.\n"
    );
}

#[test]
fn loosening_is_wider_and_its_reverse_is_narrower() {
    for (changes, path) in [
        (json!({NODE: allowlist(json!([SMALL, LARGE, "Standard_NC6s_v3"]))}), NODE),
        (json!({"data_security_mode": null}), "data_security_mode"),
        (
            json!({"custom_tags.domain": {"type": "allowlist", "values": ["sales"], "isOptional": true}}),
            "custom_tags.domain",
        ),
    ] {
        let (wider, narrower) = (diff(json!({}), changes.clone()), diff(changes.clone(), json!({})));
        assert_eq!([&wider["verdict"], &narrower["verdict"]], ["wider", "narrower"]);
        assert_eq!([&wider["newly_refused"], &wider["newly_admitted"]], [&Value::Null, &narrower["newly_refused"]]);
        assert_eq!(wider["changes"][0]["attribute"], path);
        let sandbox = pair(json!({}), changes);
        sandbox.run("diff a.json b.json --fail-on wider").exits(1);
        sandbox.run("diff b.json a.json --fail-on wider").exits(0);
    }
}

#[test]
fn a_swap_is_incomparable_with_both_witnesses_and_both_ceilings() {
    let sandbox = pair(json!({}), json!({NODE: allowlist(json!([SMALL, "Standard_NC6s_v3"]))}));
    insta::assert_snapshot!(sandbox.run("diff a.json b.json --fail-on wider").exits(1).stdout, @r#"
    Riskiest: policy b.json admits some new clusters and refuses others: node_type_id: adds Standard_NC6s_v3; removes Standard_D8ads_v6
    Cost: +$12.75 an hour in the ceiling of a policy
      policy b.json: $16.30 -> $29.05 an hour

    policy b.json admits some new clusters and refuses others
      - node_type_id: adds Standard_NC6s_v3; removes Standard_D8ads_v6 [wider]
          + Standard_NC6s_v3: 6 vCPUs, 112 GiB, 1 GPU, 5 DBU/h, $3.06/h
      - newly admitted: cluster_type = "all-purpose", node_type_id = "Standard_NC6s_v3"
      - newly refused: cluster_type = "all-purpose", node_type_id = "Standard_D8ads_v6"
      - ceiling: DBUs an hour 25.5 -> 25; VM dollars an hour 2.28 -> 15.3

    1 policy: 1 admits some new clusters and refuses others. This would fail `--fail-on wider`.
    "#);
    let ceilings = diff(json!({}), json!({"num_workers": fixed(9), "runtime_engine": fixed("STANDARD")}));
    assert_eq!(ceilings["max_dbus_per_hour"], json!({"old": 25.5, "new": 25.5}));
    assert_eq!(ceilings["max_usd_per_hour"], json!({"old": 2.28, "new": 4.56}));
}

#[test]
fn a_missing_rate_is_unknown_unless_dbus_are_capped() {
    let fleet = |cap: Value| json!({NODE: fixed("m-fleet.xlarge"), "dbus_per_hour": cap});
    let cap = |most| json!({"type": "range", "maxValue": most});
    assert_eq!(diff(fleet(Value::Null), fleet(cap(9)))["max_dbus_per_hour"], json!({"old": null, "new": 9.0}));
    assert_eq!(diff(fleet(cap(9)), fleet(cap(5)))["verdict"], "narrower");
    pair(fleet(cap(5)), fleet(cap(9)))
        .run("diff a.json b.json --fail-on wider")
        .exits(1)
        .says("no DBU rate for m-fleet.xlarge");
}

#[test]
fn a_regex_edit_shows_the_real_type_that_it_lets_in() {
    let sandbox = pair(json!({NODE: regex(r"m5d\..*")}), json!({NODE: regex(r"(m5d|p5)\..*")}));
    sandbox
        .run("diff a.json b.json --cloud aws")
        .says("+ p5.48xlarge: 192 vCPUs, 2048 GiB, 8 GPUs, 88.9096 DBU/h, $55.04/h");
    let report = sandbox.run("diff a.json b.json --format json").json();
    assert_eq!(report["policies"][0]["newly_admitted"][NODE], "p5.48xlarge");
}

#[test]
fn a_regex_that_blows_up_an_automaton_is_unknown() {
    for path in ["cluster_name", NODE] {
        let policy = diff(json!({path: regex("[ab]*a[ab]{30}")}), json!({path: regex("(a|b)*a(a|b){30}")}));
        assert_eq!([&policy["verdict"], &policy["reason"]], ["unknown", "a regex is too complex to analyse"]);
    }
    assert_eq!(diff(json!({}), json!({"custom_tags.domain": regex("((a{1000}){1000}){1000}")}))["verdict"], "unknown");
}

#[test]
fn users_text_stays_text_in_a_comment_that_fits() {
    let (nasty, sandbox) = ("<img src=x> @team **b** [l](u) `c` |\n# h", Sandbox::with(&[]));
    for at in 0..150 {
        for (side, value) in [("old", "a".to_owned()), ("new", format!("{nasty}{}", "x".repeat(200 + at)))] {
            let policy = json!({"name": format!("{nasty}{at}"), "definition": {"cluster_name": fixed(value)}});
            sandbox.write(&format!("{side}/{at}.json"), pretty(&policy));
        }
    }
    let comment = sandbox.run("diff old new --cloud aws --format markdown").exits(0).says("did not fit").stdout;
    assert!(comment.len() < 65_536);
    let outside_code: String = comment.lines().flat_map(|line| line.split("``").step_by(2)).collect();
    for mark in ["<img", "@team", "[l]", "# h"] {
        assert!(comment.contains(mark) && !outside_code.contains(mark), "{mark}");
    }
}

#[test]
fn a_moving_version_may_be_one_that_was_blocked() {
    let old = json!({"spark_version": blocklist(json!(["15.4.x-scala2.12"]))});
    assert_eq!(diff(old.clone(), json!({"spark_version": fixed("auto:prev-lts")}))["verdict"], "unknown");
    assert_eq!(diff(old, json!({"spark_version": fixed("17.3.x-scala2.13")}))["verdict"], "narrower");
}

#[test]
fn a_secret_is_redacted_if_either_side_is_an_export() {
    let with = |secret: &str| sound(json!({"spark_env_vars.TOKEN": fixed(secret)}));
    let export = json!({"policy_id": "1", "name": "n", "definition": with("hunter2")});
    let sandbox = Sandbox::with(&[("a.json", &pretty(&export)), ("b.json", &pretty(&with("hunter3")))]);
    let report = sandbox.run("diff a.json b.json --format json").says("incomparable").stdout;
    assert!(!report.contains("hunter"), "{report}");
}

#[test]
fn ten_ssh_keys_are_all_and_a_number_is_its_spelling() {
    let each: serde_json::Map<_, _> =
        (0..10).map(|n| (format!("ssh_public_keys.{n}"), json!({"type": "forbidden"}))).collect();
    assert_eq!(diff(json!({"ssh_public_keys.*": {"type": "forbidden"}}), each.into())["verdict"], "equivalent");
    assert_eq!(
        diff(json!({"spark_conf.a": fixed("1")}), json!({"spark_conf.a": fixed(1.0)}))["verdict"],
        "incomparable"
    );
    assert_eq!(
        diff(json!({"spark_conf.a": fixed("1.0")}), json!({"spark_conf.a": fixed(1.0)}))["verdict"],
        "equivalent"
    );
}

#[cfg(unix)]
#[test]
fn a_side_may_be_a_pipe() {
    let [old, new] = [4, 8].map(|most| pretty(&sound(json!({"num_workers": at_most(most)}))));
    let sandbox = Sandbox::with(&[("old.json", &old), ("new.json", &new)]);
    let script = ["-c", "cat old.json | \"$0\" diff /dev/stdin new.json", crate::sandbox::BINARY];
    crate::sandbox::Run::of(sandbox.command("sh").args(script)).exits(0).says("1 admits more");
}
