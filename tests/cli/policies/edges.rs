//! Policies just inside and just outside each rule.

use serde_json::{Value, json};

use crate::fixtures::*;
use crate::sandbox::Sandbox;

const IDLE: &str = "autotermination_minutes";
const MODE: &str = "data_security_mode";
const NODE: &str = "node_type_id";
const DRIVER: &str = "driver_node_type_id";
const ALTERNATES: &str = "worker_node_type_flexibility.alternate_node_type_ids";
const DBUS: &str = "dbus_per_hour";
const VERSION: &str = "spark_version";

/// Each row's changes to a sound policy give just its findings: the rule, `(w)` for a warning, and after a colon a
/// part of the message. ` + ` joins several.
#[track_caller]
fn finds(guardrails: &str, rows: &[(Value, &str)]) {
    let sandbox =
        Sandbox::with(&[("brickguard.yml", &format!("version: 1\ncloud: azure\nguardrails: {guardrails}\n"))]);
    for (at, (changes, _)) in rows.iter().enumerate() {
        sandbox.write(&format!("{at}.json"), pretty(&sound(changes.clone())));
    }
    let (findings, mut wrong) = (sandbox.check("").findings(), String::new());
    for (at, (changes, expected)) in rows.iter().enumerate() {
        let own = findings.iter().filter(|finding| finding["file"] == format!("{at}.json"));
        let shown = |f: &Value| {
            let warning = if f["severity"] == "error" { "" } else { " (w)" };
            (format!("{}{warning}", f["rule"].as_str().unwrap()), f["message"].as_str().unwrap().to_owned())
        };
        let found: Vec<_> = own.map(shown).collect();
        let wanted: Vec<_> =
            expected.split_terminator(" + ").map(|one| one.split_once(": ").unwrap_or((one, ""))).collect();
        let is_found = |(rule, part): &(&str, &str)| found.iter().any(|f| f.0 == *rule && f.1.contains(part));
        if found.len() != wanted.len() || !wanted.iter().all(is_found) {
            wrong += &format!("{changes}\n  expected {expected:?}, found {found:?}\n");
        }
    }
    assert!(wrong.is_empty(), "\n{wrong}");
}

fn with(mut rule: Value, key: &str, value: impl Into<Value>) -> Value {
    rule[key] = value.into();
    rule
}

/// The changes for a policy that serves only jobs or pipelines.
fn only_for(kind: &str, mut changes: Value) -> Value {
    (changes["cluster_type"], changes[IDLE]) = (fixed(kind), Value::Null);
    if kind == "dlt" { with(changes, MODE, Value::Null) } else { changes }
}

#[test]
fn keys_and_values_of_an_element() {
    let (name, invalid) = ("cluster_name", "invalid-definition");
    let defaulting = |rule, value: &str| with(rule, "defaultValue", value);
    finds(
        "{}",
        &[
            (json!({name: optional(forbidden())}), ""),
            (json!({name: with(fixed("a"), "isOptional", false)}), ""),
            (json!({name: with(fixed("a"), "hidden", true)}), ""),
            (json!({name: with(fixed("a"), "values", Value::Null)}), ""),
            (json!({name: with(fixed("a"), "hidden", "maybe")}), invalid),
            (json!({name: with(fixed("a"), "hidden", false)}), ""),
            (json!({name: with(fixed("a"), "pattern", false)}), "invalid-definition: has no `pattern`"),
            (json!({name: defaulting(fixed("a"), "a")}), "invalid-definition: has no `defaultValue`"),
            (json!({name: with(fixed("a"), "_comment", "b")}), "invalid-definition (w): does not document"),
            (json!({name: {"type": "regex"}}), "invalid-definition: has no `pattern`"),
            (json!({name: fixed(json!(["a"]))}), invalid),
            (json!({name: {"type": "blacklist", "values": ["a"]}}), "ambiguous-definition (w)"),
            (json!({"num_workers": fixed(-1)}), invalid),
            (json!({"num_workers": fixed(0)}), ""),
            (json!({"azure_attributes.spot_bid_max_price": fixed("low")}), invalid),
            (json!({"azure_attributes.spot_bid_max_price": fixed(-1)}), ""),
            (json!({"enable_elastic_disk": fixed("true")}), "ambiguous-definition (w)"),
            (json!({"runtime_engine": at_most(1)}), invalid),
            (json!({"spark_conf.a": at_most(1)}), ""),
            (json!({VERSION: defaulting(allowlist(json!(["19.x"])), "auto:latest")}), ""),
            (json!({VERSION: defaulting(allowlist(json!(["auto:latest"])), "19.x")}), ""),
            (json!({VERSION: defaulting(allowlist(json!(["18.x"])), "19.x")}), invalid),
            (json!({VERSION: defaulting(blocklist(json!(["auto:latest"])), "auto:latest")}), invalid),
            (json!({name: defaulting(allowlist(json!(["auto:a"])), "b")}), invalid),
            (json!({"custom_tags.": fixed("a")}), "unknown-attribute (w)"),
            (json!({"init_scripts.first.s3.destination": fixed("a")}), "unknown-attribute (w)"),
            (json!({"ssh_public_keys.0": fixed("a"), "init_scripts.*.s3.region": fixed("a")}), ""),
            (json!({DBUS: blocklist(json!([3]))}), "ambiguous-definition (w): is computed"),
            (only_for("job", json!({IDLE: null})), ""),
            (with(only_for("job", json!({})), IDLE, optional(at_most(30))), ""),
            (
                with(only_for("job", json!({})), IDLE, with(optional(at_most(30)), "defaultValue", 20)),
                "ambiguous-definition (w)",
            ),
            (json!({"cluster_type": allowlist(json!(["all-purpose", "dlt"]))}), "ambiguous-definition (w)"),
            (json!({"cluster_type": regex("(?!job).*"), MODE: null}), "access-mode + unchecked (w): `cluster_type`"),
        ],
    );
}

#[test]
fn what_java_reads_differently_is_never_decided() {
    let foreign = [r"a\v", r"[a\v]", r"\pL", r"[\pL]", "(?x)a", "(?U:a)", r"a\B", "[a&&b]", &"a".repeat(70_000)];
    let shared = [r"(?i)a(?-s:.)", r"^\Aa\b$", r"\<a\>", r"[\d\s]\W", "(a+)+"];
    let rows = foreign.map(|pattern| (pattern, "unchecked (w)")).into_iter().chain(shared.map(|pattern| (pattern, "")));
    finds("{}", &rows.map(|(pattern, found)| (json!({"cluster_name": regex(pattern)}), found)).collect::<Vec<_>>());
}

#[test]
fn a_finding_says_what_slips_through_or_why_nothing_can() {
    let sizes = |least: u32, most: u32| json!({"num_workers": null, "autoscale.min_workers": fixed(least), "autoscale.max_workers": fixed(most), DBUS: at_most(3)});
    finds(
        "{}",
        &[
            (json!({IDLE: fixed(31)}), "auto-termination: more than 30"),
            (json!({IDLE: fixed(9)}), "auto-termination: at least 10"),
            (json!({IDLE: allowlist(json!([20, 10]))}), "auto-termination: a choice"),
            (json!({IDLE: allowlist(json!([30, 10]))}), "auto-termination: a choice"),
            (json!({IDLE: regex("[1-9][0-9]*0000|30")}), "auto-termination: more than 30"),
            (json!({IDLE: regex("0*30")}), ""),
            (json!({MODE: blocklist(json!(["NONE"]))}), "access-mode: USER_ISOLATION"),
            (json!({NODE: null}), "node-type-unrestricted: any node type"),
            (json!({NODE: regex("Standard_D.*")}), "node-type-unrestricted: open-ended"),
            (json!({NODE: regex("Standard_D4ads_v6|[0-9]{4}")}), "node-type-unrestricted"),
            (json!({NODE: regex("Standard_D4ads_v6|[1-9][0-9]{0,3}")}), ""),
            (json!({NODE: regex("(?!m5).*")}), "node-type-unrestricted: cannot prove"),
            (json!({NODE: regex(r"Standard_D4ads_v6|m5\.[2]xlarge")}), "node-type-wrong-cloud"),
            (json!({NODE: regex("(?i)Standard_D3_v2")}), ""),
            (json!({DRIVER: regex(r"m5\..*")}), "node-type-wrong-cloud + node-type-bypass (w)"),
            (json!({NODE: fixed("")}), "node-type-unknown"),
            (json!({NODE: fixed(format!("{SMALL},{LARGE}"))}), "node-type-unknown"),
            (json!({ALTERNATES: fixed(format!("{SMALL},m5.xlarge"))}), "node-type-wrong-cloud + node-type-bypass (w)"),
            (
                json!({DRIVER: null, ALTERNATES: fixed("Standard_D4ds_v5")}),
                "node-type-bypass (w): the driver and alternate",
            ),
            (
                json!({DRIVER: null, ALTERNATES: null, "instance_pool_id": null}),
                "node-type-bypass (w): driver, pools and alt",
            ),
            (
                json!({NODE: null, DRIVER: null, ALTERNATES: null, "instance_pool_id": fixed("p"), "driver_instance_pool_id": forbidden()}),
                "",
            ),
            (json!({"num_workers": blocklist(json!([1000]))}), "unbounded-size (w)"),
            (json!({"num_workers": regex(r"\d+")}), "unbounded-size (w)"),
            (json!({"num_workers": regex(r"\d{1,4}")}), "unbounded-size (w)"),
            (json!({"num_workers": regex(r"\d{1,3}")}), ""),
            (json!({"num_workers": null, DBUS: at_most(9000)}), ""),
            (json!({"num_workers": regex("(?!0).*")}), "unchecked (w)"),
            (json!({"num_workers": null, "is_single_node": optional(allowlist(json!([true])))}), "unbounded-size (w)"),
            (json!({"num_workers": null, "is_single_node": fixed(false)}), "unbounded-size (w)"),
            (json!({"num_workers": fixed(2), "is_single_node": fixed(true)}), "unsatisfiable"),
            (sizes(3, 2), "unsatisfiable: no size"),
            (sizes(2, 2), "unsatisfiable: `dbus_per_hour`"),
            (sizes(2, 3), "unsatisfiable: `dbus_per_hour`"),
            (json!({"num_workers": fixed(2), DBUS: at_most(3)}), "unsatisfiable: `dbus_per_hour`"),
            (json!({VERSION: allowlist(json!([]))}), "unsatisfiable: no value that `spark_version`"),
            (with(only_for("job", json!({})), IDLE, fixed(30)), "unsatisfiable: job clusters do not have"),
            (only_for("dlt", json!({VERSION: fixed("a")})), "unsatisfiable: pipeline clusters do not have"),
            (json!({"instance_pool_id": fixed("p")}), "unsatisfiable: together"),
            (json!({"custom_tags.a/b": forbidden(), "custom_tags.c": blocklist(json!(["x".repeat(257)]))}), ""),
            (json!({"custom_tags.a": allowlist(json!(["x", "x".repeat(257)]))}), "invalid-tag: longer than 256"),
            (json!({"custom_tags.*": fixed("a")}), "ambiguous-definition (w)"),
        ],
    );
}

#[test]
fn the_dearest_cluster_is_found_in_every_shape() {
    // SMALL is 1.28 DBUs an hour and LARGE 2.55. Photon doubles that, or multiplies it by 2.5 for jobs and pipelines.
    let plain = |changes| with(changes, "runtime_engine", fixed("STANDARD"));
    let scaling = |most: u32| json!({"num_workers": null, "autoscale.max_workers": at_most(most)});
    let single = |changes| with(changes, "num_workers", fixed(0));
    finds(
        "{max_dbus_per_hour: 15.3}",
        &[
            (json!({"num_workers": at_most(2)}), ""),
            (json!({"num_workers": at_most(3)}), "cost-ceiling: 20.4 DBUs"),
            (only_for("job", json!({"num_workers": at_most(2)})), "cost-ceiling: 19.125 DBUs"),
            (only_for("dlt", json!({"num_workers": at_most(2)})), "cost-ceiling: 19.125 DBUs"),
            (plain(scaling(5)), ""),
            (plain(scaling(6)), "cost-ceiling: 17.85 DBUs"),
            (plain(json!({"num_workers": allowlist(json!([1, 6, 2]))})), "cost-ceiling: 17.85 DBUs"),
            (plain(json!({"num_workers": regex("[16]")})), "cost-ceiling: 17.85 DBUs"),
            (plain(json!({"num_workers": at_most(9), DBUS: at_most(16)})), ""),
            (plain(json!({"num_workers": null, DBUS: at_most(17)})), "cost-ceiling: 16.64 DBUs"),
            (plain(json!({"num_workers": null, DBUS: at_most(15.3)})), ""),
            (
                plain(json!({NODE: fixed(SMALL), DRIVER: fixed(LARGE), "num_workers": at_most(10)})),
                "cost-ceiling: 15.35 DBUs",
            ),
            (plain(json!({NODE: fixed(SMALL), "num_workers": at_most(10)})), ""),
            (plain(json!({DRIVER: fixed(SMALL), "num_workers": at_most(6)})), "cost-ceiling: 16.58 DBUs"),
            (
                plain(json!({DRIVER: optional(allowlist(json!([SMALL]))), "num_workers": at_most(6)})),
                "cost-ceiling: 17.85 DBUs",
            ),
            (single(json!({DRIVER: null})), "cost-ceiling: admits a cluster + node-type-bypass (w)"),
            (single(json!({NODE: fixed("Standard_A0"), DRIVER: fixed(SMALL)})), ""),
            (single(json!({DRIVER: regex("Standard_D[1-4]ads_v6")})), "cost-ceiling: no DBU rate"),
            (
                single(json!({DRIVER: regex("Standard_D(2|4|8|9)ads_v[6]")})),
                "cost-ceiling: no DBU rate for Standard_D9ads_v6",
            ),
            (single(json!({DRIVER: regex("Standard_D[248]ads_v6")})), ""),
            (
                only_for("dlt", single(json!({NODE: optional(allowlist(json!([SMALL])))}))),
                "cost-ceiling: leaves to Databricks + node-type-unrestricted",
            ),
            (json!({"num_workers": {"type": "range", "maxvalue": 1}}), "invalid-definition"),
        ],
    );
}

#[test]
fn a_custom_guardrail_is_held_by_what_a_policy_admits() {
    let own = json!({DRIVER: allowlist(json!([SMALL])), "enable_elastic_disk": fixed(true), "spark_conf.n": optional(at_most(5))});
    let held = json!({DRIVER: fixed(SMALL), "enable_elastic_disk": fixed(true), "spark_conf.n": forbidden()});
    let holding = |changes: Value| merged(held.clone(), &changes);
    let broken = "custom-guardrail";
    finds(
        &json!({"custom": {"own": own}}).to_string(),
        &[
            (holding(json!({})), ""),
            (holding(json!({DRIVER: forbidden()})), broken),
            (holding(json!({DRIVER: forbidden(), NODE: fixed(SMALL)})), ""),
            (holding(json!({DRIVER: optional(allowlist(json!([SMALL])))})), broken),
            (holding(json!({"enable_elastic_disk": blocklist(json!([false]))})), ""),
            (holding(json!({"enable_elastic_disk": optional(allowlist(json!([true])))})), broken),
            (holding(json!({"enable_elastic_disk": {"type": "unlimited"}})), broken),
            (only_for("dlt", holding(json!({"enable_elastic_disk": null}))), ""),
            (holding(json!({"spark_conf.n": fixed("5")})), ""),
            (holding(json!({"spark_conf.n": at_most(5.5)})), broken),
            (holding(json!({"spark_conf.n": fixed("five")})), broken),
            (holding(json!({"spark_conf.n": regex("[1-9]")})), broken),
            (holding(json!({"spark_conf.n": regex("(?!9).")})), "custom-guardrail: cannot prove"),
        ],
    );
    let spec = "version: 1\ncloud: azure\nguardrails: {custom: {own: {spark_verison: {type: forbidden}}}}";
    assert_eq!(Sandbox::with(&[("brickguard.yml", spec)]).check("").places(), ["unknown-attribute brickguard.yml:3"]);
}

#[test]
fn a_broken_guardrail_is_put_in_words() {
    let own = json!({"cluster_name": fixed("a b"), VERSION: optional(blocklist(json!(["13"])))});
    let says = |rule: Value, words: &str| {
        let message =
            format!("custom-guardrail: allows only \"a b\" for `cluster_name`, but the policy allows {words}");
        (json!({"cluster_name": rule, VERSION: forbidden()}), message)
    };
    let rows = [
        says(forbidden(), "no value"),
        says(fixed(""), "only \"\""),
        says(optional(allowlist(json!(["a-1", "b"]))), "one of a-1, b, or none"),
        says(allowlist((1..=8).collect()), "one of 1, 2, 3, 4, 5, 6, 7, 8"),
        says(blocklist((1..=10).collect()), "anything but 1, 2, 3, 4, 5, 6, 7, 8 and 2 more"),
        (only_for("dlt", json!({VERSION: optional(allowlist(json!(["auto:latest"])))})), String::new()),
    ];
    let rows: Vec<_> = rows.iter().map(|(changes, found)| (changes.clone(), found.as_str())).collect();
    finds(&json!({"custom": {"own": own}}).to_string(), &rows);
}

#[test]
fn a_witness_is_given_only_when_it_is_sure_and_shows_all_that_it_needs() {
    let witness = |changes: Value, rule: &str| {
        let spec = "version: 1\ncloud: azure\nguardrails: {max_dbus_per_hour: 30}";
        Sandbox::with(&[("brickguard.yml", spec), ("p.json", &pretty(&sound(changes)))]).check("").only(rule)["witness"]
            .clone()
    };
    let foreign = regex("(?!x).*");
    assert!(witness(json!({MODE: null, "cluster_name": foreign}), "access-mode").is_null());
    let sure =
        witness(json!({MODE: null, "cluster_name": optional(foreign), VERSION: {"type": "unlimited"}}), "access-mode");
    assert_eq!(json!([sure[MODE], sure[VERSION], sure["photon"]]), json!(["NONE", "17.3.x-scala2.13", null]));
    assert_eq!(witness(only_for("dlt", json!({})), "cost-ceiling")["photon"], true);
    let job = witness(only_for("job", json!({"runtime_engine": forbidden()})), "cost-ceiling");
    assert_eq!(json!([job[VERSION], job["photon"]]), json!(["14.3.x-photon-scala2.12", null]));
}

#[test]
fn machines_are_searched_beyond_the_dearest_and_the_rated() {
    let sized = |sizes: &[u32]| allowlist(sizes.iter().map(|size| format!("Standard_D{size}ads_v6")).collect());
    let photon = fixed("14.3.x-photon-scala2.12");
    finds(
        &json!({"custom": {"own": {DRIVER: sized(&[2, 4, 32, 48])}}}).to_string(),
        &[
            (json!({NODE: regex("Standard_D(2|4|16|32|48)ads_v6")}), "custom-guardrail"),
            (json!({NODE: regex("Standard_D(2|4|32|48)ads_v6")}), ""),
            (
                json!({NODE: fixed("Standard_A0"), DRIVER: fixed(SMALL), DBUS: at_most(5), "num_workers": fixed(1), MODE: null}),
                "access-mode: admits the access mode",
            ),
            (
                json!({NODE: fixed(SMALL), DBUS: at_most(2), "runtime_engine": forbidden(), VERSION: photon}),
                "unsatisfiable",
            ),
        ],
    );
}
