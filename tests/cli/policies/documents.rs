//! What counts as a policy, and what the API object around it may hold.

use serde_json::{Value, json};

use crate::fixtures::*;
use crate::sandbox::Sandbox;

#[test]
fn the_api_object_is_read_to_its_limits() {
    let (rules, family) = (sound(json!({})), "policy_family_id");
    let libraries = |count| vec![json!({"jar": "a"}); count];
    for (fields, expected) in [
        (
            json!({"name": "n".repeat(100), "description": "d".repeat(1000), "libraries": libraries(500), "max_clusters_per_user": 1}),
            "",
        ),
        (json!({family: "", "policy_family_definition_overrides": " {} "}), ""),
        (json!({family: null, "policy_family_definition_overrides": {}}), ""),
        (json!({"name": ""}), "invalid-definition error"),
        (json!({"description": "d".repeat(1001)}), "invalid-definition error"),
        (json!({"libraries": libraries(501)}), "invalid-definition error"),
        (json!({"max_clusters_per_user": 1.5}), "invalid-definition error"),
        (json!({"descripton": "d"}), "invalid-definition warning"),
        (json!({"policy_family_definition_override": "{}"}), "invalid-definition error"),
        (json!({"policy_family_definition_overrides": {"num_workers": fixed(9)}}), "unchecked warning"),
        (json!({family: "f", "description": "d"}), "invalid-definition error"),
        (json!({family: "f", "definition": rules.to_string()}), "invalid-definition error"),
        (json!({"definition": [rules]}), "invalid-definition error"),
        (json!({"definition": ""}), "invalid-definition error"),
    ] {
        let object = merged(json!({"name": "n", "definition": rules}), &fields);
        let findings = check(&object, "--cloud azure p.json").findings();
        let shown =
            findings.iter().map(|f| format!("{} {}", f["rule"].as_str().unwrap(), f["severity"].as_str().unwrap()));
        assert_eq!(shown.collect::<Vec<_>>().join(", "), expected, "{fields}");
    }
}

#[test]
fn the_slightest_policy_in_a_directory_is_recognised() {
    let rule = json!({"num_workers": fixed(1)});
    let policies = [
        json!({"num_workers": {}}),
        json!({"dbus_per_hour": 10}),
        json!({"spark_conf.a": {"type": "Fixed", "value": "a"}}),
        json!({"spark_confs.a": {"type": "whitelist", "values": ["a"]}}),
        json!({"spark_confs.a": {"type": "blacklist", "values": ["a"]}}),
        json!({"unheard.of": fixed(1)}),
        json!({"definition": "{}"}),
        json!({"definition": {}}),
        json!({"definition": [rule]}),
        json!({"definition": rule.to_string()}),
        json!({"definition": "{\"cluster_type\": \"fixed\"}"}),
        json!({"definition": "{\"node_type_id\": {\"type\": \"?\"}}"}),
        json!({"definition": "?", "policy_id": "1"}),
        json!({"Definition": rule}),
        json!({"policy_family_id": "f"}),
        json!([rule]),
    ];
    let others = [
        json!({}),
        json!({"num_workers": 1}),
        json!({"colour": fixed("red")}),
        json!({"a.b": {"type": "range", "step": 1}}),
        json!({"a.b": {"value": 1}}),
        json!({"definition": "a fixed idea"}),
        json!({"definition": "spark_version"}),
        json!({"Definition": "a word"}),
        json!({"default": rule.to_string().replace("num_", "")}),
    ];
    for (folder, files, is_policy) in [("policies", &policies[..], true), ("others", &others[..], false)] {
        let sandbox = Sandbox::with(&[("good.json", &pretty(&sound(json!({}))))]);
        files.iter().enumerate().for_each(|(at, file)| sandbox.write(&format!("{folder}/{at}.json"), pretty(file)));
        let findings = sandbox.check("--cloud azure").findings();
        for (at, file) in files.iter().enumerate() {
            let fails = |f: &Value| f["file"] == format!("{folder}/{at}.json") && f["severity"] == "error";
            assert_eq!(findings.iter().any(fails), is_policy, "{file}");
        }
    }
    for text in ["{}", r#"{"colour": {"type": "fixed", "value": "red"}}"#, r#"{"num_workers": {"max": 1}}"#] {
        Sandbox::with(&[("p.json", text)]).check("--cloud azure p.json").exits(1).says("auto-termination");
    }
}

#[test]
fn each_family_has_its_own_definition() {
    let family = |id: &str, changes| {
        pretty(
            &json!({"policy_family_id": id, "name": id, "description": "d", "definition": sound(changes).to_string()}),
        )
    };
    let member = |id: &str| {
        pretty(
            &json!({"name": format!("of {id}"), "policy_family_id": id, "definition": null, "policy_family_definition_overrides": ""}),
        )
    };
    let sandbox = Sandbox::with(&[
        ("a.json", &family("tight", json!({}))),
        ("b.json", &family("lax", json!({"data_security_mode": null}))),
        ("c.json", &member("tight")),
        ("d.json", &member("lax")),
    ]);
    assert_eq!(sandbox.check("--cloud azure").places(), ["access-mode d.json:1"]);
}

#[test]
fn a_missing_family_is_named_even_if_the_overrides_settle_every_guardrail() {
    let overrides = sound(json!({"driver_instance_pool_id": forbidden()}));
    let policy = json!({"name": "n", "policy_family_id": "f", "policy_family_definition_overrides": overrides});
    assert_eq!(check(&policy, "--cloud azure").rules(), ["unchecked"]);
}
