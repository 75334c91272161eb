//! Definitions that are malformed, doubtful or contradictory, in each form of file.

use serde_json::{Value, json};

use crate::fixtures::*;
use crate::sandbox::Sandbox;

#[test]
fn a_malformed_element_is_one_finding() {
    for (path, element) in [
        ("autotermination_minutes", json!({"value": 30})),
        ("autotermination_minutes", json!(30)),
        ("autotermination_minutes", json!({"type": "Fixed", "value": 30})),
        ("autotermination_minutes", json!({"type": "fixed", "value": "thirty"})),
        ("autotermination_minutes", json!({"type": "fixed", "value": 30, "isOptional": true})),
        ("autotermination_minutes", json!({"type": "range", "minValue": 30, "maxValue": 10})),
        ("num_workers", json!({"type": "range", "maxvalue": 4})),
        ("num_workers", json!({"type": "range", "maxValue": 4, "defaultValue": 5})),
        ("num_workers", fixed(1.5)),
        ("node_type_id", json!({"type": "allowlist", "values": SMALL})),
        ("node_type_id", json!({"type": "range", "maxValue": 3})),
        ("cluster_type", fixed("jobs")),
        ("cluster_name", regex("(a")),
        ("spark_version", json!({"type": "blocklist", "values": ["19.x"], "defaultValue": "19.x"})),
        ("enable_elastic_disk", fixed("maybe")),
    ] {
        let run = check(&sound(json!({path: element})), "--cloud azure").exits(1);
        assert_eq!(run.rules(), ["invalid-definition"], "{element}");
    }
}

#[test]
fn doubtful_spellings_are_warnings() {
    let both = json!({"autoscale.max_workers": {"type": "range", "maxValue": 4}});
    for (changes, rule, help) in [
        (json!({"node_type_id": {"type": "whitelist", "values": [SMALL]}}), "ambiguous-definition", "allowlist"),
        (both, "ambiguous-definition", "isOptional"),
        (json!({"cluster_type": null}), "ambiguous-definition", "all-purpose"),
        (json!({"autotermination_minutes": fixed("30")}), "ambiguous-definition", "quotes"),
        (json!({"spark_conf.*": {"type": "forbidden"}}), "ambiguous-definition", "each key"),
        (json!({"spark_verison": fixed("x")}), "unknown-attribute", "`spark_version`"),
        (json!({"custom_tag.team": fixed("x")}), "unknown-attribute", "`custom_tags.team`"),
        (
            json!({"aws_attributes.first_on_demand": fixed(1)}),
            "unknown-attribute",
            "`azure_attributes.first_on_demand`",
        ),
    ] {
        let run = check(&sound(changes), "--cloud azure").exits(0);
        assert_eq!(run.rules(), [rule]);
        assert!(run.only(rule)["help"].as_str().unwrap().contains(help), "{}", run.stdout);
    }
}

#[test]
fn a_witness_names_every_required_path_even_a_misspelt_one() {
    let policy = sound(json!({"autotermination_minutes": null, "autotermination_minute": fixed(30)}));
    let witness = check(&policy, "--cloud azure").only("auto-termination")["witness"].clone();
    for (path, _) in policy.as_object().unwrap().iter().filter(|(_, rule)| rule["type"] != "forbidden") {
        assert!(witness.get(path).is_some(), "{path} is not in {witness}");
    }
}

#[test]
fn contradictions_are_unsatisfiable() {
    for changes in [
        json!({"num_workers": null, "autoscale.min_workers": fixed(5), "autoscale.max_workers": fixed(2)}),
        json!({"dbus_per_hour": {"type": "range", "maxValue": 1}}),
        json!({"instance_pool_id": fixed("p")}),
        json!({"spark_version": allowlist(json!([]))}),
    ] {
        assert_eq!(check(&sound(changes.clone()), "--cloud azure").exits(1).rules(), ["unsatisfiable"], "{changes}");
    }
}

#[test]
fn tags_are_held_to_each_cloud() {
    let severity = |cloud: &str, key: &str, value: &str| {
        let run = check(&sound(json!({format!("custom_tags.{key}"): fixed(value)})), &format!("--cloud {cloud}"));
        run.findings()
            .iter()
            .find(|finding| finding["rule"] == "invalid-tag")
            .map_or(Value::Null, |f| f["severity"].clone())
    };
    for (cloud, key, value, expected) in [
        ("azure", "a/b", "x", json!("error")),
        ("aws", "a/b", "x y", Value::Null),
        ("aws", "a", "x&y", json!("error")),
        ("azure", "a", "x&y", Value::Null),
        ("gcp", "a", "x y", json!("error")),
        ("gcp", "a", "-x", json!("error")),
        ("gcp", "a", &"x".repeat(63), Value::Null),
        ("gcp", "a", &"x".repeat(64), json!("error")),
        ("aws", "Name", "x", json!("error")),
        ("azure", "Name", "x", Value::Null),
        ("azure", "Vendor", "x", json!("error")),
        ("azure", "vendor", "x", json!("warning")),
    ] {
        assert_eq!(severity(cloud, key, value), expected, "{cloud} {key} {value}");
    }
    let tags = |count| Value::Object((0..count).map(|n| (format!("custom_tags.t{n}"), fixed("x"))).collect());
    check(&sound(tags(43)), "--cloud azure").exits(0);
    check(&sound(tags(44)), "--cloud azure").exits(1).says("more than 45");
}

#[test]
fn every_form_gives_the_same_finding() {
    let policy = sound(json!({"autotermination_minutes": fixed(0)}));
    let yaml: String = policy.as_object().unwrap().iter().map(|(path, rule)| format!("{path}: {rule}\n")).collect();
    let object = json!({"name": "n", "definition": policy.to_string()});
    let exported = json!({"policy_id": "1", "name": "n", "policy_family_id": "f", "definition": policy.to_string(),
        "policy_family_definition_overrides": "{\"spark_version\": {\"type\": \"unlimited\"}}"});
    for (name, text) in [
        ("p.yaml", yaml.clone()),
        ("p.JSON", pretty(&json!({"name": "n", "definition": policy}))),
        ("p.json", pretty(&object)),
        ("p.json", pretty(&json!([object]))),
        ("p.json", pretty(&json!({"policies": [exported]}))),
        ("p.yml", format!("---\n# first\n---\n{yaml}")),
        ("p.yml", format!("resources:\n  cluster_policies:\n    p:\n      name: n\n      definition: {policy}\n")),
    ] {
        let sandbox = Sandbox::with(&[(name, &text)]);
        for path in ["", name] {
            assert_eq!(
                sandbox.check(&format!("--cloud azure {path}")).exits(1).rules(),
                ["auto-termination"],
                "{text}"
            );
        }
    }
}

#[test]
fn a_family_needs_its_definition_among_the_files() {
    let overrides = json!({"autotermination_minutes": fixed(20)});
    let policy =
        json!({"name": "n", "policy_family_id": "power-user", "policy_family_definition_overrides": overrides});
    let sandbox = Sandbox::with(&[("a.json", &pretty(&policy))]);
    let run = sandbox.check("--cloud azure").exits(1).says("databricks policy-families get power-user");
    assert!(!run.rules().contains(&"auto-termination".into()));
    let definition = sound(json!({"autotermination_minutes": fixed(0)})).to_string();
    sandbox.write(
        "z.json",
        pretty(&json!({"policy_family_id": "power-user", "name": "P", "description": "d", "definition": definition})),
    );
    assert_eq!(sandbox.check("--cloud azure --strict").exits(0).json()["checked"]["policies"], 1);

    // Which of two definitions the workspace has is not known, whichever file comes first.
    for name in ["b.json", "zz.json"] {
        sandbox.write(name, sandbox.read("z.json").replace("SINGLE_USER", "NONE"));
        assert_eq!(
            sandbox.check("--cloud azure").exits(1).says("different definitions").only("access-mode")["file"],
            "a.json"
        );
        sandbox.write(name, sandbox.read("z.json"));
        sandbox.check("--cloud azure --strict").exits(0);
    }
    // No family has a limit on clusters, so this is a policy.
    sandbox.edit("b.json", r#""name""#, r#""max_clusters_per_user": 1, "name""#);
    assert_eq!(sandbox.check("--cloud azure").rules(), ["invalid-definition", "auto-termination"]);
}

#[test]
fn the_api_object_has_limits() {
    for extra in
        [json!({"name": "n".repeat(101)}), json!({"max_clusters_per_user": 0}), json!({"policy_family_id": "f"})]
    {
        let object = merged(json!({"name": "n", "definition": sound(json!({}))}), &extra);
        assert_eq!(check(&object, "--cloud azure").exits(1).rules(), ["invalid-definition"], "{extra}");
    }
}

#[test]
fn an_exports_secrets_are_not_printed() {
    let policy = sound(json!({"autotermination_minutes": fixed(0), "spark_env_vars.TOKEN": fixed("hunter2")}));
    let sandbox =
        Sandbox::with(&[("p.json", &json!({"policy_id": "1", "name": "n", "definition": policy}).to_string())]);
    sandbox.write("q.json", sandbox.read("p.json").replace("hunter2", "hunter3"));
    sandbox.run("snapshot --accept --cloud azure").exits(0);
    let commands = ["check --cloud azure", "check --cloud azure --format json", "diff p.json q.json --format json"];
    for text in commands.map(|command| sandbox.run(command).stdout).into_iter().chain([sandbox.read("brickguard.snap")])
    {
        assert!(!text.contains("hunter") && !text.is_empty(), "{text}");
    }
}
