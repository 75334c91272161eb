//! The runtimes that personas get.

use serde_json::{Value, json};

use super::{TODAY, case};
use crate::sandbox::Sandbox;

fn rule(project: &Sandbox, persona: &str, path: &str) -> Value {
    let policy: Value =
        serde_json::from_str(&project.read(&format!("generated/policies/default/{persona}.json"))).unwrap();
    policy[path].clone()
}

fn with_spec(text: &str) -> Sandbox {
    Sandbox::with(&[(
        "brickguard.yml",
        &format!("version: 1\ncloud: aws\ntags: {{domain: a, environment: b}}\n{text}\n"),
    )])
}

#[test]
fn runtimes_become_an_allowlist_of_the_variants_that_a_persona_needs() {
    let project = with_spec(
        "runtimes: ['16.4', 17.3]
personas:
  plain: {}
  ml: {template: ml, runtimes: ['17.3', '18']}
  gpu: {template: ml, runtimes: ['17.3'], node_types: [g5.xlarge]}
  mixed: {runtimes: ['17.3'], node_types: [m5d.large, g5.xlarge]}
  older: {spark_version: 16.4.x-scala2.13}
  stream: {template: pipeline, reason: Native code.}",
    );
    project.run(&format!("generate {TODAY}")).exits(0);
    project.check(&format!("--strict {TODAY}")).exits(0);
    let plain = ["16.4.x-scala2.12", "16.4.x-scala2.13", "17.3.x-scala2.13"];
    for (persona, values, default) in [
        ("plain", &plain[..], 2),
        ("older", &plain[..], 1),
        ("ml", &["17.3.x-cpu-ml-scala2.13", "18.x-cpu-ml-scala2.13"], 1),
        ("gpu", &["17.3.x-gpu-ml-scala2.13"], 0),
        ("mixed", &["17.3.x-scala2.13", "17.3.x-gpu-ml-scala2.13"], 0),
    ] {
        let expected = json!({"type": "allowlist", "values": values, "defaultValue": values[default]});
        assert_eq!(rule(&project, persona, "spark_version"), expected, "{persona}");
    }
    assert_eq!(rule(&project, "stream", "spark_version"), Value::Null);
}

#[test]
fn a_mistake_in_runtimes_is_named() {
    for (text, message) in [
        ("runtimes: []", "lists no version"),
        ("runtimes: [17.3.x-scala2.13]", "is not the version of a runtime"),
        ("runtimes: ['17']", "is not the version of a runtime"),
        ("runtimes: ['17.3']\nspark_version: 16.4.x-scala2.12", "is none of this persona's `runtimes`"),
    ] {
        with_spec(&format!("{text}\npersonas: {{a: {{}}}}")).run("generate").exits(1).says(message);
    }
}

#[test]
fn an_ml_persona_gets_the_ml_entries_of_a_runtime_guardrail() {
    let project = case("runtime-guardrail-vs-ml");
    project.run("generate").exits(0);
    assert_eq!(rule(&project, "ds", "spark_version")["values"], json!(["17.3.x-cpu-ml-scala2.13"]));
    project.edit(
        "brickguard.yml",
        "allowlist, values: [17.3.x-scala2.13, 17.3.x-cpu-ml-scala2.13]",
        r"regex, pattern: '15\..*'",
    );
    project.run("generate").exits(0);
    assert_eq!(rule(&project, "ds", "spark_version")["defaultValue"], "15.4.x-cpu-ml-scala2.12");
}

#[test]
fn an_auto_runtime_is_the_policys_default_and_never_in_a_cluster() {
    let project = case("auto-version");
    project.run("generate").exits(0);
    assert_eq!(rule(&project, "p", "spark_version")["defaultValue"], "auto:latest-lts");
    assert_eq!(rule(&project, "m", "spark_version")["defaultValue"], "auto:latest-lts-ml");
    assert!(project.check(TODAY).exits(0).rules().iter().all(|rule| rule == "unchecked"));
}

#[test]
fn the_default_driver_suits_the_default_workers() {
    let project = with_spec("personas: {a: {node_types: [m6gd.xlarge], driver_node_types: [m5d.large, m6gd.xlarge]}}");
    project.run("generate").exits(0).says("`m5d.large` can never start under this policy");
    assert_eq!(rule(&project, "a", "driver_node_type_id")["defaultValue"], "m6gd.xlarge");
}

#[test]
fn init_writes_the_strict_choices_and_recipes_that_work() {
    let project = Sandbox::with(&[]);
    project.run("init --cloud aws").exits(0);
    let spec = project.read("brickguard.yml");
    assert!(["runtimes: [", "node-type-bypass: error", "unbounded-size: error"].iter().all(|text| spec.contains(text)));
    let mut is_recipe = false;
    let uncomment = |line: &str| {
        is_recipe = line.trim_start().starts_with("# ")
            && (is_recipe || ["# resources:", "# guardrails:"].contains(&line.trim_start()));
        (if is_recipe { line.replacen("# ", "", 1) } else { line.into() }) + "\n"
    };
    let uncommented: String = spec.lines().map(uncomment).collect();
    project.write("brickguard.yml", uncommented);
    let job = "resources: {jobs: {etl: {schedule: {quartz_cron_expression: '0 0 4 * * ?', timezone_id: UTC}}}}";
    project.write("databricks.yml", format!("{}{job}\n", project.read("databricks.yml")));
    project.run("generate").exits(0);
    let run = project.check(&format!("-t prod {TODAY}"));
    assert_eq!(run.rules(), ["custom-guardrail"; 3], "{}", run.stdout);
}
