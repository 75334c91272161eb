//! The generated jobs can succeed as whoever they run as.

use serde_json::{Value, json};

use super::{estate, findings};
use crate::sandbox::Sandbox;

const MADE_BY_PIPELINE: &str = include_str!("cases/made-by-pipeline.yml");
const DEPLOYER: &str = "11111111-1111-4111-8111-111111111111";
const AUDITOR: &str = "33333333-3333-4333-8333-333333333333";

fn generated(spec: &str) -> Sandbox {
    let bundle = "bundle: {name: b}\ninclude: [generated/bundle/*.yml]\n";
    let sandbox = Sandbox::with(&[("brickguard.yml", spec), ("databricks.yml", bundle)]);
    sandbox.run("generate").exits(0);
    sandbox
}

fn resolved(spec: &str) -> Value {
    generated(spec).run("resolve -t default").exits(0).json()
}

fn has(permissions: &Value, level: &str, principal: &str) -> bool {
    permissions.as_array().unwrap().contains(&json!({"level": level, "service_principal_name": principal}))
}

#[test]
fn runners_get_the_warehouse_and_the_files() {
    let bundle = resolved(MADE_BY_PIPELINE);
    let on_warehouse = &bundle["resources"]["sql_warehouses"]["ops"]["permissions"];
    assert!(has(on_warehouse, "CAN_USE", AUDITOR) && has(on_warehouse, "CAN_USE", DEPLOYER), "{on_warehouse}");
    assert!(has(&bundle["permissions"], "CAN_VIEW", AUDITOR) && has(&bundle["permissions"], "CAN_MANAGE", DEPLOYER));
    assert_eq!(resolved(&MADE_BY_PIPELINE.replace("auditor: audit, ", ""))["permissions"], Value::Null);
}

#[test]
fn jobs_carry_the_tags_and_a_time_out() {
    for (key, seconds) in [("", 7200), ("job_timeout_minutes: 5, ", 300)] {
        let bundle = resolved(&MADE_BY_PIPELINE.replace("governance: {", &format!("governance: {{{key}")));
        for name in ["brickguard_apply", "brickguard_audit"] {
            let job = &bundle["resources"]["jobs"][name];
            assert_eq!(job["tags"], json!({"domain": "d", "environment": "e"}));
            assert_eq!(job["timeout_seconds"], seconds);
        }
    }
}

#[test]
fn no_job_runs_a_file_that_is_not_generated() {
    let bundle = resolved(&format!("{MADE_BY_PIPELINE}\noutputs: [bundle, audit]\n"));
    assert_eq!(Vec::from_iter(bundle["resources"]["jobs"].as_object().unwrap().keys()), ["brickguard_audit"]);
}

#[test]
fn an_auditor_outside_the_owning_group_browses_the_catalog() {
    let browses = |spec: &str| {
        let grants = generated(spec).read("generated/sql/default/40_grants.sql");
        grants.contains(&format!("GRANT BROWSE ON CATALOG `shop` TO `{AUDITOR}`;"))
    };
    assert!(!browses(MADE_BY_PIPELINE));
    assert!(browses(&MADE_BY_PIPELINE.replace(", audit]", "]")));
}

#[test]
fn an_audit_that_cannot_see_the_grants_on_storage_is_a_finding() {
    let found = |edits: &[(&str, &str)]| findings(&[("brickguard.yml", &estate(edits))]);
    let no_auditor = ("  auditor: audit\n", "");
    assert_eq!(found(&[no_auditor]), ["auditor-access (w): deployer: deploy"]);
    assert_eq!(found(&[(", audit]", "]")]), ["auditor-access (w): auditor: audit"]);
    assert_eq!(found(&[(", audit]", ", unlisted]")]), ["unchecked (w): auditor: audit"]);
    assert_eq!(found(&[no_auditor, (", audit]", ", deploy]")]), [""; 0]);
    assert_eq!(found(&[no_auditor, ("version: 1\n", "version: 1\noutputs: [sql, bundle]\n")]), [""; 0]);
}

#[test]
fn the_owner_audit_knows_who_may_create_tables() {
    let owners = generated_audit(include_str!("cases/audit-owner-of-job-tables.yml"));
    assert!(owners.contains("('table', 'sales.gold', '22222222-2222-4222-8222-222222222222'),"), "{owners}");
    assert!(!owners.contains(DEPLOYER) && !owners.contains("('volume', "), "{owners}");
}

#[test]
fn the_storage_audit_expects_all_privileges_that_the_spec_grants_on_a_service_credential() {
    let sandbox = Sandbox::with(&[("brickguard.yml", &estate(&[("loader: [ACCESS]", "loader: [ALL PRIVILEGES]")]))]);
    sandbox.run("generate").exits(0);
    let storage = sandbox.read("generated/audit/default/storage.sql");
    let expected = "('credential', 'queue_role', '22222222-2222-4222-8222-222222222222', 'ALL PRIVILEGES'),";
    assert!(storage.contains(expected), "{storage}");
}

fn generated_audit(spec: &str) -> String {
    generated(spec).read("generated/audit/default/owners.sql")
}
