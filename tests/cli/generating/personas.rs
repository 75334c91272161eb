//! The policies and clusters that personas become.

use serde_json::{Value, json};

use crate::fixtures::*;
use crate::sandbox::Sandbox;

fn generated(sandbox: &Sandbox, name: &str) -> Value {
    serde_json::from_str(&sandbox.read(&format!("generated/policies/{name}.json"))).unwrap()
}

fn project(from: &str, to: &str) -> Sandbox {
    let sandbox = Sandbox::with(&[("brickguard.yml", SPEC)]);
    sandbox.edit("brickguard.yml", from, to);
    sandbox
}

#[test]
fn init_generates_and_checks_with_no_warning_and_overwrites_nothing() {
    for cloud in ["aws", "azure", "gcp"] {
        let sandbox = Sandbox::with(&[]);
        sandbox.run(&format!("init --cloud {cloud}")).exits(0);
        sandbox.run("generate").exits(0);
        sandbox.run("check --strict").exits(0);
        let spec = sandbox.read("brickguard.yml");
        assert!(spec.starts_with("# yaml-language-server: $schema=brickguard.schema.json\n"));
        let source = brickguard::source::Source::new("brickguard.yml", spec);
        assert_schema("spec", &brickguard::source::parse(&source).unwrap().documents[0].to_json());
        let before = sandbox.tree("");
        sandbox.run("init --cloud aws").exits(2);
        assert_eq!(sandbox.tree(""), before);
    }
    let sandbox = Sandbox::with(&[("databricks.yml", "bundle: {name: mine}\n")]);
    sandbox.run("init --cloud aws").exits(0).says("Kept databricks.yml");
    assert_eq!(sandbox.read("databricks.yml"), "bundle: {name: mine}\n");
}

#[test]
fn every_template_holds_the_guardrails_on_every_cloud() {
    for cloud in ["aws", "azure", "gcp"] {
        let templates = ["interactive", "single-node", "ml", "job", "pipeline"];
        let personas = templates.map(|name| {
            format!("  {name}: {{template: {name}, reason: r, node_types: {{category: memory, vcpus: 8}}}}\n")
        });
        let spec = format!(
            "version: 1\ncloud: {cloud}\ntags: {{domain: d, environment: e}}\npersonas:\n{}",
            personas.concat()
        );
        let sandbox = Sandbox::with(&[("brickguard.yml", &spec)]);
        sandbox.run("generate").exits(0);
        sandbox.run("check --strict").exits(0);
        for name in templates {
            let policy = generated(&sandbox, &format!("default/{name}"));
            assert_schema("policy", &policy);
            check(&policy, &format!("--cloud {cloud} --strict")).exits(0);
            assert_eq!(policy.get("autotermination_minutes").is_none(), name == "job" || name == "pipeline");
            assert_eq!(policy.get("data_security_mode").is_none(), name == "pipeline");
            assert!(policy["dbus_per_hour"]["maxValue"].is_number());
        }
    }
}

#[test]
fn an_environment_is_merged_over_the_top_level() {
    let sandbox = project(
        "  dev: {}",
        "  dev:\n    cloud: aws\n    personas: {analyst: {node_types: [m5d.xlarge]}}\n  bare: {personas: {analyst: null}}",
    );
    sandbox.run("generate").exits(0);
    let (dev, prod) = (generated(&sandbox, "dev/analyst"), generated(&sandbox, "prod/analyst"));
    assert_eq!(
        [&dev["node_type_id"]["values"], &prod["node_type_id"]["values"]],
        [&json!(["m5d.xlarge"]), &json!([SMALL, LARGE])]
    );
    assert_eq!([&dev["num_workers"]["maxValue"], &prod["num_workers"]["maxValue"]], [4, 8]);
    assert_eq!(prod["custom_tags.environment"]["value"], "prod");
    assert!(!sandbox.path("generated/policies/bare").exists());
    sandbox.run("check --strict --cloud azure").exits(0);
}

#[test]
fn one_fault_is_one_finding_at_the_line_of_the_spec() {
    let sandbox = Sandbox::with(&[("brickguard.yml", SPEC)]);
    sandbox.run("generate").exits(0);
    sandbox.edit("brickguard.yml", "cloud: azure", "cloud: aws");
    let run = sandbox.check("").exits(1).says("the closest match on AWS is");
    let lines = [
        "generated-outdated brickguard.yml:1",
        "node-type-wrong-cloud brickguard.yml:13",
        "node-type-wrong-cloud brickguard.yml:14",
    ];
    assert_eq!(run.places(), lines);
    let prod = project("{max_workers: 8}", "{idle_minutes: 90}");
    assert_eq!(prod.check("").places(), ["auto-termination brickguard.yml:7 [prod]"]);
}

#[test]
fn a_spec_with_an_error_says_where_and_writes_nothing() {
    for (from, to, line, says) in [
        ("    groups:", "    grups:", 11, "did you mean `groups`?"),
        ("version: 1", "version: 2", 1, "newer brickguard"),
        ("cloud: azure", "cloud: azur", 2, "did you mean `azure`?"),
        ("    groups: [analysts]", "    template: job", 10, "reason"),
        ("    groups: [analysts]", "    template: intractive", 11, "did you mean `interactive`?"),
        ("    groups: [analysts]", "    driver_node_types: {vcpus: 3000}", 11, "picks no node type"),
        ("    groups: [analysts]", "    driver_node_types: {vcpu: 4}", 11, "did you mean `vcpus`?"),
        ("    groups: [analysts]", "    overrides: {data_security_mode: {type: unlimited}}", 11, "access-mode"),
        ("domain: sales, ", "", 10, "under `tags`"),
        ("  dev: {}", "  ../dev: {}", 4, "cannot name a file"),
        ("  dev: {}", "  Prod: {}", 5, "is taken"),
    ] {
        let sandbox = project(from, to);
        sandbox.run("generate").exits(1).says(says).says(&format!("brickguard.yml:{line}:"));
        assert!(!sandbox.path("generated").exists());
    }
}

#[test]
fn a_projects_template_overrides_or_adds_one() {
    let own = "{% extends \"persona.yml.tera\" %}{% block size %}num_workers: {type: fixed, value: {{ max_workers }} }{% endblock %}";
    for (file, template) in [("interactive.yml.tera", "interactive"), ("steady.tera", "steady")] {
        let sandbox = project("    groups:", &format!("    template: {template}\n    groups:"));
        sandbox.write(&format!("templates/{file}"), own);
        sandbox.run("generate").exits(0);
        assert_eq!(generated(&sandbox, "prod/analyst")["num_workers"], fixed(8));
        sandbox.write(&format!("templates/{file}"), "num_workers: {type: fixed, value: 1}");
        sandbox.run("generate").exits(1).says("auto-termination");
    }
}

#[test]
fn custom_guardrails_are_copied_where_they_bind() {
    let custom = "guardrails:\n  custom:\n    own: {docker_image.url: {type: forbidden}}\npersonas:\n  flow: {template: pipeline, reason: r}\n";
    let sandbox = project("\npersonas:\n", &format!("\n{custom}"));
    sandbox.run("generate").exits(0);
    assert_eq!(generated(&sandbox, "dev/analyst")["docker_image.url"], json!({"type": "forbidden"}));
    assert_eq!(generated(&sandbox, "dev/flow").get("docker_image.url"), None);
}

#[test]
fn the_specs_text_stays_text() {
    let nasty = "a\nb: {{ c }} {% d %} \"e\" | <f> @g `h` \u{2028}";
    let sandbox = project("domain: sales", &format!("domain: {}", json!(nasty)));
    sandbox.edit("brickguard.yml", "analysts", &json!("<b>@x|y").to_string());
    sandbox.run("generate").exits(0);
    sandbox.run("check --strict").exits(0);
    assert_eq!(generated(&sandbox, "dev/analyst")["custom_tags.domain"], fixed(nasty));
    let overview = sandbox.read("generated/OVERVIEW.md");
    assert!(overview.contains("`<b>@x\\|y`") && overview.contains("#60;b#62;#64;x#124;y"), "{overview}");
}

#[test]
fn a_bundle_variable_in_a_persona_is_judged_where_it_is_resolved() {
    let sandbox = project(
        "    groups:",
        "    overrides: {autotermination_minutes: {type: fixed, value: '${var.idle}'}}\n    groups:",
    );
    sandbox.run("generate").exits(0);
    sandbox.check("").exits(1).says("cannot prove");
    sandbox.write(
        "databricks.yml",
        "bundle: {name: b}\ninclude: [generated/bundle/*.yml]\nvariables: {idle: {default: 20}}\ntargets: {dev: {}, prod: {}}\n",
    );
    sandbox.check("--strict").exits(0);
    sandbox.edit("databricks.yml", "20", "0");
    sandbox.check("").exits(1).says("never stops");
}

#[test]
fn a_target_that_loosens_a_generated_policy_is_caught() {
    let sandbox = Sandbox::with(&[("brickguard.yml", SPEC)]);
    sandbox.run("generate").exits(0);
    let loosened = "targets: {dev: {}, prod: {resources: {cluster_policies: {analyst: {definition: {node_type_id: {values: [nope]}}}}}}}";
    sandbox.write("databricks.yml", format!("bundle: {{name: b}}\ninclude: [generated/bundle/*.yml]\n{loosened}\n"));
    assert_eq!(sandbox.check("").places(), ["node-type-unknown databricks.yml:3 [prod]"]);
}

fn variable(sandbox: &Sandbox) -> Value {
    sandbox.write("databricks.yml", "bundle: {name: b}\ninclude: [generated/bundle/*.yml]\n");
    sandbox.run("generate").exits(0);
    sandbox.run("resolve -t dev").exits(0).json()["variables"]["analyst_cluster"]["value"].clone()
}

#[test]
fn the_generated_cluster_has_a_runtime_and_disks_that_can_start() {
    let lts = "guardrails: {custom: {lts: {spark_version: {type: regex, pattern: '17\\.3\\..*'}}}}\ntags:";
    assert_eq!(variable(&project("tags:", lts))["spark_version"], "17.3.x-scala2.13");
    let own = "    overrides: {spark_version: {type: regex, pattern: '17.*'}}\n    groups:";
    assert_eq!(variable(&project("    groups:", own))["spark_version"], "17.3.x-scala2.13");
    let on_aws = |types: &str| {
        let sandbox = project("\n      - Standard_D4ads_v6\n      - Standard_D8ads_v6", &format!(" {types}"));
        sandbox.edit("brickguard.yml", "azure", "aws");
        sandbox
    };
    assert_eq!(variable(&on_aws("[g5.xlarge]"))["spark_version"], "17.3.x-gpu-ml-scala2.13");
    assert_eq!(variable(&on_aws("[m5.xlarge, m5d.xlarge]"))["node_type_id"], "m5d.xlarge");
    assert_eq!(variable(&on_aws("[m5.xlarge]"))["aws_attributes"]["ebs_volume_count"], 1);
    on_aws("[g5.xlarge]\n    photon: true").run("generate").exits(1).says("cannot run Photon");
    project("tags:", "spark_version: 17.3 LTS\ntags:").run("generate").exits(1).says("not the key of a runtime");
}

#[test]
fn a_slip_of_the_hand_in_a_name_is_a_warning() {
    project("[analysts]", "[anaylsts]").check("").exits(0).says("did you mean `analysts`?");
    project("analyst: {max", "analysts: {max").check("").exits(0).says("did you mean `analyst`?");
    project("[analysts]", "[outsiders]").check("--strict").exits(0);
}

#[test]
fn the_cloud_flag_moves_selectors_too() {
    project("\n      - Standard_D4ads_v6\n      - Standard_D8ads_v6", " {vcpus: 4}")
        .check("--cloud gcp --strict")
        .exits(0);
}

#[test]
fn the_generated_cluster_has_each_item_of_a_list_in_whatever_order_the_policy_names_them() {
    let overrides = json!({
        "init_scripts.2.s3.destination": fixed("s3://bucket/last.sh"),
        "init_scripts.2.s3.region": fixed("eu-west-1"),
        "init_scripts.1.volumes.destination": fixed("/Volumes/a/b/c/second.sh"),
        "init_scripts.0.volumes.destination": fixed("/Volumes/a/b/c/first.sh"),
    });
    let sandbox = project("    groups:", &format!("    overrides: {overrides}\n    groups:"));
    let scripts = json!([
        {"volumes": {"destination": "/Volumes/a/b/c/first.sh"}},
        {"volumes": {"destination": "/Volumes/a/b/c/second.sh"}},
        {"s3": {"destination": "s3://bucket/last.sh", "region": "eu-west-1"}},
    ]);
    assert_eq!(variable(&sandbox)["init_scripts"], scripts);
}
