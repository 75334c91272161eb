//! Each guardrail on a policy, with the cluster that gets past it.

use serde_json::{Value, json};

use crate::fixtures::*;
use crate::sandbox::Sandbox;

const IDLE: &str = "autotermination_minutes";
const MODE: &str = "data_security_mode";

/// The one finding's witness at a path.
#[track_caller]
fn caught(rule: &str, path: &str, element: Value) -> Value {
    let run = check(&sound(json!({path: element})), "--cloud azure").exits(1);
    assert_eq!(run.rules(), [rule], "{}", run.stdout);
    assert_schema("report", &run.json());
    let finding = run.only(rule);
    assert_eq!((&finding["attribute"], &finding["witness"]["cluster_type"]), (&json!(path), &json!("all-purpose")));
    finding["witness"][path].clone()
}

#[test]
fn the_smallest_useful_policy_passes_on_its_own_cloud_only() {
    let policy = json!({
        IDLE: fixed(30),
        MODE: fixed("SINGLE_USER"),
        "node_type_id": allowlist(json!([SMALL, LARGE])),
        "custom_tags.domain": fixed("sales"),
        "custom_tags.environment": fixed("dev"),
    });
    let run = check(&policy, "--cloud azure").exits(0);
    assert_eq!(run.rules(), ["unbounded-size", "ambiguous-definition", "node-type-bypass"]);
    check(&policy, "--cloud azure --strict").exits(1);
    check(&policy, "--cloud aws").exits(1).says("node-type-wrong-cloud");
    assert_eq!(check(&policy, "").exits(1).only("cloud-unknown")["line"], 1);
}

#[test]
fn each_way_past_auto_termination_is_caught_with_a_witness() {
    for (element, minutes) in [
        (Value::Null, json!(0)),
        (json!({"type": "unlimited", "defaultValue": 30}), json!(0)),
        (fixed(0), json!(0)),
        (json!({"type": "range", "maxValue": 30}), json!(0)),
        (json!({"type": "allowlist", "values": [30], "isOptional": true}), Value::Null),
        (json!({"type": "forbidden"}), Value::Null),
        (fixed(31), json!(31)),
        (fixed(5), json!(5)),
        (allowlist(json!([10, 30])), json!(30)),
        (regex("30|300"), json!(300)),
    ] {
        assert_eq!(caught("auto-termination", IDLE, element.clone()), minutes, "{element}");
    }
}

#[test]
fn each_way_past_the_access_mode_is_caught_with_a_witness() {
    for (element, mode) in [
        (allowlist(json!(["SINGLE_USER", "USER_ISOLATION"])), json!("USER_ISOLATION")),
        (regex(".*SINGLE_USER"), json!("LEGACY_SINGLE_USER")),
        (fixed("DATA_SECURITY_MODE_AUTO"), json!("DATA_SECURITY_MODE_AUTO")),
        (fixed("single_user"), json!("single_user")),
        (json!({"type": "unlimited", "defaultValue": "SINGLE_USER"}), json!("NONE")),
        (json!({"type": "allowlist", "values": ["SINGLE_USER"], "isOptional": true}), Value::Null),
    ] {
        assert_eq!(caught("access-mode", MODE, element.clone()), mode, "{element}");
    }
}

#[test]
fn a_tag_must_be_there_and_not_forced_empty() {
    let tag = "custom_tags.domain";
    assert_eq!(caught("required-tag", tag, json!({"type": "unlimited", "isOptional": true})), Value::Null);
    assert_eq!(caught("required-tag", tag, Value::Null), Value::Null);
    assert_eq!(caught("required-tag", tag, fixed("")), "");
    for blanks in [r"\s*", " +", "[ \u{a0}]{2}"] {
        assert_eq!(caught("required-tag", tag, regex(blanks)).as_str().map(str::trim), Some(""), "{blanks}");
    }
    check(&sound(json!({tag: regex(" *[a-z]?")})), "--cloud azure").exits(0);
    let recased = sound(json!({tag: null, "custom_tags.Domain": fixed("x")}));
    check(&recased, "--cloud azure").exits(1).says("case-sensitive");
    check(&recased, "--cloud azure --require-tag Domain").exits(0);
}

#[test]
fn equivalent_spellings_of_a_sound_policy_pass() {
    for changes in [
        json!({IDLE: allowlist(json!([30]))}),
        json!({IDLE: {"type": "range", "minValue": 30, "maxValue": 30}}),
        json!({IDLE: {"type": "range", "minValue": 1, "maxValue": 10}}),
        json!({IDLE: regex("30")}),
        json!({MODE: fixed("DATA_SECURITY_MODE_DEDICATED")}),
        json!({MODE: regex("SINGLE_USER|DATA_SECURITY_MODE_DEDICATED")}),
        json!({"custom_tags.domain": {"type": "unlimited"}}),
        json!({"custom_tags.domain": regex(r"[\w-]{1,64}")}),
        json!({"node_type_id": regex("Standard_D(4|8)ads_v6")}),
        json!({"node_type_id": null, "instance_pool_id": fixed("p"), "driver_instance_pool_id": fixed("p")}),
    ] {
        assert_eq!(check(&sound(changes.clone()), "--cloud azure").rules(), [""; 0], "{changes}");
    }
}

#[test]
fn flags_replace_the_default_guardrails() {
    let policy = sound(json!({IDLE: fixed(60), MODE: fixed("USER_ISOLATION")}));
    check(&policy, "--cloud azure --max-idle 60 --access-mode user_isolation --strict").exits(0);
    assert_eq!(check(&sound(json!({})), "--cloud azure --access-mode USER_ISOLATION").rules(), ["access-mode"]);
    check(&policy, "--cloud azure --access-mode SHARED").exits(2);
}

#[test]
fn a_policy_is_asked_only_for_what_its_compute_has() {
    let only = |kind: &str, changes: Value| {
        let mut policy = sound(changes);
        policy["cluster_type"] = fixed(kind);
        check(&policy, "--cloud azure").rules()
    };
    assert_eq!(only("job", json!({IDLE: null})), [""; 0]);
    assert_eq!(only("job", json!({})), ["unsatisfiable"]);
    assert_eq!(only("job", json!({IDLE: null, MODE: null})), ["access-mode"]);
    assert_eq!(only("dlt", json!({IDLE: null, MODE: null})), [""; 0]);
    assert_eq!(only("dlt", json!({IDLE: null})), ["unsatisfiable"]);
}

#[test]
fn what_cannot_be_proved_fails_a_guardrail_and_is_otherwise_unchecked() {
    for pattern in ["(?!NONE).*", "SINGLE_USER?+", r"\QSINGLE_USER\E", "[[:upper:]_]+"] {
        let finding = check(&sound(json!({MODE: regex(pattern)})), "--cloud azure").exits(1).only("access-mode");
        assert!(finding["message"].as_str().unwrap().starts_with("cannot prove"), "{finding}");
    }
    let run = check(&sound(json!({"cluster_name": regex("(?!x).*")})), "--cloud azure").exits(0);
    assert_eq!((run.rules(), &run.json()["unchecked"]), (vec!["unchecked".to_owned()], &json!(1)));
    check(&sound(json!({"custom_tags.domain": regex("(?!x).*")})), "--cloud azure").exits(1);
}

fn under(guardrails: &str, changes: Value) -> crate::sandbox::Run {
    let spec = format!("version: 1\ncloud: azure\nguardrails: {guardrails}\n");
    Sandbox::with(&[("brickguard.yml", &spec), ("p.json", &pretty(&sound(changes)))]).check("")
}

#[test]
fn a_range_of_idle_minutes_needs_the_spec_to_allow_it() {
    let range = |min: u32| json!({IDLE: {"type": "range", "minValue": min, "maxValue": 30}});
    under("{allow_idle_range: true}", range(10)).exits(0);
    under("{allow_idle_range: true}", range(0)).exits(1);
    under("{}", range(10)).exits(1);
}

#[test]
fn the_cost_ceiling_counts_the_driver_the_workers_and_photon() {
    // Five machines at 2.55 DBUs, twice that with Photon.
    under("{max_dbus_per_hour: 25.5}", json!({})).exits(0);
    let witness = under("{max_dbus_per_hour: 25}", json!({})).only("cost-ceiling")["witness"].clone();
    assert_eq!([&witness["dbus_per_hour"], &witness["runtime_engine"]], [&json!(25.5), &json!("PHOTON")]);
    under("{max_dbus_per_hour: 13}", json!({"runtime_engine": fixed("STANDARD")})).exits(0);
    under("{max_dbus_per_hour: 13}", json!({"dbus_per_hour": {"type": "range", "maxValue": 13}})).exits(0);
    under("{max_dbus_per_hour: 900}", json!({"node_type_id": fixed("Standard_A0")})).exits(1).says("no DBU rate");
    under("{max_dbus_per_hour: 900}", json!({"instance_pool_id": null})).exits(1).says("a pool");
}

#[test]
fn size_must_be_bounded_in_every_shape() {
    let optional = json!({"type": "range", "maxValue": 4, "isOptional": true});
    let finding = under("{}", json!({"num_workers": optional})).exits(0).only("unbounded-size");
    assert_eq!(finding["attribute"], "autoscale.max_workers");
    assert_eq!(under("{}", json!({"num_workers": optional, "autoscale.max_workers": optional})).rules(), [""; 0]);
    assert_eq!(under("{}", json!({"num_workers": null, "is_single_node": fixed(true)})).rules(), [""; 0]);
}

#[test]
fn a_custom_guardrail_binds_its_scope_and_each_array_index() {
    let scripts = "{custom: {own: {init_scripts.*.dbfs.destination: {type: forbidden}}}}";
    let forbidden = json!({"type": "forbidden"});
    under(scripts, json!({"init_scripts.*.dbfs.destination": forbidden})).exits(0);
    under(scripts, json!({"init_scripts.0.dbfs.destination": forbidden})).exits(1).says("init_scripts.1.dbfs");
    let replaced = json!({"init_scripts.*.dbfs.destination": forbidden, "init_scripts.3.dbfs.destination": fixed("x")});
    assert_eq!(under(scripts, replaced).only("custom-guardrail")["attribute"], "init_scripts.3.dbfs.destination");
    let scoped = |kind| {
        format!(
            "{{custom: {{own: {{cluster_type: {{type: fixed, value: {kind}}}, docker_image.url: {{type: forbidden}}}}}}}}"
        )
    };
    under(&scoped("job"), json!({})).exits(0);
    under(&scoped("all-purpose"), json!({})).exits(1);
    under("{custom: {own: {docker_image.url: {type: forbiden}}}}", json!({})).exits(1).says("invalid-definition");
}

#[test]
fn text_shows_the_line_the_cluster_and_the_remedy() {
    let policy = sound(json!({IDLE: {"type": "range", "maxValue": 30}}));
    let run = Sandbox::with(&[("p.json", &pretty(&policy))]).run("check --cloud azure").exits(1);
    insta::assert_snapshot!(run.stdout, @r#"
    error[auto-termination]: the policy admits a cluster that never stops when idle
     --> p.json:6:3
      |
    6 |   "autotermination_minutes": {
      |   ^^^^^^^^^^^^^^^^^^^^^^^^^
      |
      = admits: cluster_type = "all-purpose", autotermination_minutes = 0
      = help: write "autotermination_minutes": {"type": "fixed", "value": 30}

    Findings by rule:
      1 auto-termination

    Checked 1 policy in 1 file: 1 error, 0 warnings.
    "#);
}

#[test]
fn a_custom_guardrail_that_blocks_an_access_mode_blocks_both_its_names() {
    let blocking = |mode: &str| format!("{{custom: {{own: {{{MODE}: {{type: blocklist, values: [{mode}]}}}}}}}}");
    for mode in ["SINGLE_USER", "DATA_SECURITY_MODE_DEDICATED"] {
        assert_eq!(under(&blocking(mode), json!({})).rules(), ["custom-guardrail"], "{mode}");
    }
    under(&blocking("USER_ISOLATION"), json!({})).exits(0);
}

#[test]
fn a_moving_version_cannot_be_shown_to_stay_off_a_blocklist() {
    let (old, moving) = ("15.4.x-scala2.12", "auto:prev-lts");
    for (blocked, element, code) in [
        (old, fixed(moving), 1),
        (moving, fixed(old), 1),
        (moving, regex("15.*"), 1),
        (old, fixed("17.3.x-scala2.13"), 0),
        (old, regex("17.*"), 0),
        (moving, blocklist(json!([moving, old])), 0),
    ] {
        let rule = json!({"spark_version": blocklist(json!([blocked]))});
        let run = under(&json!({"custom": {"own": rule}}).to_string(), json!({"spark_version": element})).exits(code);
        assert_eq!(run.stdout.contains("cannot prove"), code == 1, "{blocked} {element}");
    }
}

#[test]
fn a_runtime_may_bring_photon_where_the_engine_is_left_out() {
    for (version, code) in [
        (fixed("17.3.x-scala2.13"), 0),
        (fixed("13.3.x-photon-scala2.12"), 1),
        (regex("17[.]3.*"), 1),
        (regex("[ab]*a[ab]{30}-photon-x|17"), 1),
    ] {
        under("{max_dbus_per_hour: 13}", json!({"runtime_engine": {"type": "forbidden"}, "spark_version": version}))
            .exits(code);
    }
}

#[test]
fn forbidding_the_minimum_of_workers_leaves_autoscaling_open() {
    let closing = |path: &str| sound(json!({"num_workers": optional(at_most(4)), path: forbidden()}));
    let witness = &check(&closing("autoscale.min_workers"), "--cloud azure").only("unbounded-size")["witness"];
    assert!(witness["autoscale.max_workers"].as_u64() > Some(4) && witness.get("autoscale.min_workers").is_none());
    assert_eq!(check(&closing("autoscale.max_workers"), "--cloud azure").rules(), [""; 0]);
}

#[test]
fn a_driver_that_takes_exactly_the_limit_is_admitted() {
    let alone = |dbus: f64| {
        let machines =
            json!({"driver_node_type_id": fixed(SMALL), "num_workers": fixed(0), "dbus_per_hour": at_most(dbus)});
        let mut policy = sound(machines);
        policy[IDLE] = fixed(0);
        check(&policy, "--cloud azure").rules()
    };
    assert_eq!(alone(1.28), ["auto-termination"]);
    assert_eq!(alone(1.27), ["unsatisfiable"]);
}
