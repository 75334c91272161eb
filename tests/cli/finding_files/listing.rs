//! `list files`.

use super::{beside_a_sound_policy, never_stops};
use crate::sandbox::Sandbox;

fn statuses(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let rows = sandbox.run(&format!("list files --format json {arguments}")).json()["rows"].clone();
    let show = |row: &serde_json::Value| {
        assert!(!row["reason"].as_str().unwrap().is_empty(), "{row}");
        format!("{} {}", row["file"].as_str().unwrap(), row["status"].as_str().unwrap())
    };
    rows.as_array().unwrap().iter().map(show).collect()
}

#[test]
fn every_file_has_a_status_and_a_reason() {
    let policy = never_stops();
    let files = [
        (".gitignore", "built.json\n", "unrelated"),
        ("README.md", "GRANT SELECT ON t TO g", "unrelated"),
        ("brickguard.yml", "version: 1\ncloud: azure\noutputs: []\nexclude: [old]\n", "checked"),
        ("built.json", &policy, "excluded"),
        ("databricks.yml", "bundle: {name: a}", "checked"),
        ("dynamic.sql", "EXECUTE IMMEDIATE statement", "unchecked"),
        ("flag.json", &policy, "excluded"),
        ("good.json", &policy, "checked"),
        ("grants.py", "spark.sql('GRANT BROWSE ON CATALOG c TO g')", "checked"),
        ("main.tf", "resource \"databricks_cluster\" \"c\" {}", "checked"),
        ("old/notes.txt", "", "excluded"),
        ("old/p.json", &policy, "excluded"),
        ("other.py", "print(1)", "unrelated"),
        ("p.jsonc", &policy, "unchecked"),
        ("package.json", "{\"name\": \"a\"}", "unrelated"),
        ("postgres/a.sql", "CREATE EXTENSION postgis;", "unrelated"),
        ("team/brickguard.yml", "version: [", "unchecked"),
        ("team/p.json", &policy, "unchecked"),
    ];
    let sandbox = beside_a_sound_policy(&files.map(|(name, text, _)| (name, text)));
    assert_eq!(statuses(&sandbox, "--exclude flag.json"), files.map(|(name, _, status)| format!("{name} {status}")));
    assert_eq!(statuses(&sandbox, "postgres built.json"), ["built.json checked", "postgres/a.sql unrelated"]);
}

#[test]
fn a_tool_s_folder_is_one_row() {
    let sandbox = beside_a_sound_policy(&[("node_modules/a/p.json", "{}"), ("node_modules/b.txt", "")]);
    assert_eq!(statuses(&sandbox, ""), ["good.json checked", "node_modules excluded"]);
}

#[test]
fn a_terraform_file_beside_a_broken_one_is_unchecked() {
    let files = [("main.tf", "resource \"databricks_catalog\" \"c\" { name = \"shop\" }"), ("typo.tf", "locals {")];
    Sandbox::with(&files).run("list files --format csv").says("main.tf,1,unchecked,another file");
}

#[test]
fn a_file_that_a_terragrunt_unit_includes_is_checked() {
    let sandbox = Sandbox::with(&[
        ("root.hcl", "inputs = { name = \"shop\" }"),
        ("prod/terragrunt.hcl", "include { path = \"../root.hcl\" }"),
        ("prod/main.tf", "variable \"name\" {}\nresource \"databricks_catalog\" \"c\" { name = var.name }"),
    ]);
    sandbox.run("list files --format csv").says("root.hcl,1,checked");
}
