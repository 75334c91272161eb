//! What is judged with no spec, and what restores the rest.

use serde_json::json;

use super::{SOUND, SPEC, bundle, job, job_bundle, verdicts, with_bundle};
use crate::sandbox::Sandbox;

const NO_POLICY: &str = "error policy-missing";

#[test]
fn standard_mode_is_a_warning_until_the_modes_are_chosen() {
    for mode in ["USER_ISOLATION", "DATA_SECURITY_MODE_STANDARD"] {
        let sandbox = with_bundle(&job_bundle(&SOUND.replace("SINGLE_USER", mode)));
        assert_eq!(sandbox.check("").only("access-mode")["severity"], "warning");
        sandbox.run("check").says("To restore them: --access-mode SINGLE_USER");
        assert_eq!(sandbox.check("--access-mode SINGLE_USER").only("access-mode")["severity"], "error");
        sandbox.write(SPEC.0, SPEC.1);
        assert_eq!(sandbox.check("").only("access-mode")["severity"], "error");
        assert!(!sandbox.run("check").stdout.contains("With no spec"));
    }
}

#[test]
fn a_cluster_outside_unity_catalog_is_always_an_error() {
    for fields in ["data_security_mode: NONE", "data_security_mode: LEGACY_SINGLE_USER", "custom_tags: {a: b}"] {
        assert_eq!(with_bundle(&job_bundle(fields)).check("").only("access-mode")["severity"], "error", "{fields}");
    }
}

#[test]
fn a_long_idle_time_is_a_warning_and_never_stopping_an_error() {
    let with_minutes = |minutes: u32| {
        let fields = format!("spark_version: 17.3.x-scala2.13, node_type_id: m5d.xlarge, num_workers: 1, {SOUND}");
        with_bundle(&bundle(&format!("  clusters:\n    dev: {{{fields}, autotermination_minutes: {minutes}}}")))
    };
    let run = with_minutes(120).check("");
    assert_eq!(run.only("auto-termination")["severity"], "warning");
    assert_eq!(run.json()["lowered"], json!(["max-idle"]));
    assert_eq!(with_minutes(120).check("--max-idle 30").only("auto-termination")["severity"], "error");
    assert_eq!(with_minutes(0).check("").only("auto-termination")["severity"], "error");
}

#[test]
fn tag_names_that_nobody_chose_are_not_demanded() {
    let sandbox = with_bundle(&job_bundle("data_security_mode: SINGLE_USER, custom_tags: {Team: sales}"));
    assert_eq!(verdicts(&sandbox.check("")), [NO_POLICY]);
    sandbox.run("check").says("--require-tag KEY");
    assert_eq!(verdicts(&sandbox.check("--require-tag CostCenter")), [NO_POLICY, "error required-tag"]);
    assert_eq!(verdicts(&sandbox.check("--require-tag Team")), [NO_POLICY]);
}

#[test]
fn a_bundle_with_untagged_compute_gets_one_warning() {
    let serverless = "    light: {tasks: [{task_key: run, notebook_task: {notebook_path: run.py}}]}\n";
    let single_node = "data_security_mode: SINGLE_USER, custom_tags: {ResourceClass: SingleNode}";
    let jobs = format!("  jobs:\n{}{serverless}", job("etl", single_node));
    let sandbox = with_bundle(&(bundle(&jobs) + "targets: {dev: {default: true}, prod: {}}\n"));
    let finding = sandbox.check("").only("required-tag");
    assert_eq!((&finding["severity"], &finding["subject"]), (&json!("warning"), &json!("etl")));
    assert!(finding["message"].as_str().unwrap().contains("1 more"));

    sandbox.edit("databricks.yml", "resources:", "presets: {tags: {Team: sales}}\nresources:");
    assert!(!sandbox.check("").rules().contains(&"required-tag".into()));
}

#[test]
fn a_policy_may_give_the_tags_and_a_classic_cluster_needs_a_reason_only_with_a_spec() {
    let sandbox = with_bundle(&job_bundle("data_security_mode: SINGLE_USER, policy_id: 000A1B2C"));
    assert_eq!(verdicts(&sandbox.check("").exits(0)), ["warning unchecked"]);
    sandbox.write(SPEC.0, SPEC.1);
    assert_eq!(verdicts(&sandbox.check("")), ["warning classic-compute", "warning unchecked"]);
}

#[test]
fn a_generated_persona_keeps_its_reason_when_only_the_bundle_is_checked() {
    let persona = "spark_version: 17.3.x-scala2.13\ntags: {domain: sales, environment: dev}\nenvironments: {dev: {}}\n\
        personas:\n  etl: {template: job, reason: It needs a JAR., node_types: [m5d.xlarge], max_workers: 4}\n";
    let task = "{task_key: run, notebook_task: {notebook_path: run.py}, new_cluster: \"${var.etl_cluster}\"}";
    let root = bundle(&format!("  jobs:\n    etl: {{tasks: [{task}]}}"))
        + "include: [generated/bundle/*.yml]\ntargets: {dev: {default: true}}\n";
    let sandbox = Sandbox::with(&[(SPEC.0, &format!("{}{persona}", SPEC.1)), ("databricks.yml", &root)]);
    sandbox.run("generate").exits(0);
    for paths in ["", "databricks.yml"] {
        assert_eq!(verdicts(&sandbox.check(paths)), [""; 0], "{paths}");
    }
}

#[test]
fn a_managed_ingestion_pipeline_has_no_classic_cluster_but_its_gateway_has() {
    let pipeline = |kind: &str| {
        let body = format!("{{catalog: shop, schema: bronze, tags: {{a: b}}, {kind}: {{connection_name: crm}}}}");
        with_bundle(&bundle(&format!("  pipelines:\n    ingest: {body}"))).check("").rules()
    };
    assert!(!pipeline("ingestion_definition").contains(&"policy-missing".into()));
    assert!(pipeline("gateway_definition").contains(&"policy-missing".into()));
}

const QUERIES: &str = "CREATE OR REPLACE TABLE shop.gold.daily AS SELECT 1 AS n;\n\
    CREATE MATERIALIZED VIEW shop.gold.weekly AS SELECT * FROM shop.gold.daily;\n";

fn ownerless(sandbox: &Sandbox) -> usize {
    sandbox.check("--cloud aws").count("owner-missing")
}

#[test]
fn a_table_needs_an_owner_only_where_the_file_governs_or_there_is_a_spec() {
    let sandbox = Sandbox::with(&[("daily.sql", QUERIES)]);
    assert_eq!(ownerless(&sandbox), 0);
    sandbox.write("setup.sql", "CREATE SCHEMA shop.gold;\n");
    assert_eq!(ownerless(&sandbox), 1);
    sandbox.write("daily.sql", format!("{QUERIES}GRANT SELECT ON TABLE shop.gold.daily TO `analysts`;\n"));
    assert_eq!(ownerless(&sandbox), 3);
    assert_eq!(ownerless(&Sandbox::with(&[("daily.sql", QUERIES), SPEC])), 2);
}

#[test]
fn the_source_of_a_pipeline_or_a_dbt_model_never_needs_an_owner() {
    for library in ["file: {path: src/daily.sql}", "notebook: {path: ./src/daily}", "glob: {include: src/**}"] {
        let pipeline = format!("  pipelines:\n    p: {{serverless: true, libraries: [{{{library}}}]}}");
        let files = [("databricks.yml", &*bundle(&pipeline)), ("src/daily.sql", QUERIES), SPEC];
        assert_eq!(ownerless(&Sandbox::with(&files)), 0, "{library}");
        assert_eq!(Sandbox::with(&files).check("src/daily.sql").rules(), [""; 0], "{library}");
    }
    let dbt = ("dbt/dbt_project.yml", "name: shop\nmodel-paths: [queries]\n");
    assert_eq!(ownerless(&Sandbox::with(&[dbt, ("dbt/queries/daily.sql", QUERIES), SPEC])), 0);
    assert_eq!(ownerless(&Sandbox::with(&[dbt, ("setup/daily.sql", QUERIES), SPEC])), 2);
}

#[test]
fn init_writes_the_strict_choices() {
    let sandbox = Sandbox::with(&[]);
    sandbox.run("init --cloud aws").exits(0);
    sandbox.write("open.yml", "node_type_id: {type: fixed, value: m5d.large}\n");
    let run = sandbox.check("open.yml");
    for rule in ["node-type-bypass", "unbounded-size"] {
        assert_eq!(run.only(rule)["severity"], "error");
    }
}
