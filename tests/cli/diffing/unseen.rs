//! Edits by which a careless colleague could widen something, and what `diff` and the snapshot make of each.

use crate::sandbox::Sandbox;

/// The file, the text to replace, its replacement, the values of `--fail-on` that trip, and words of the report.
/// With no text to replace, the replacement is added to the file.
type Edit<'a> = [&'a str; 5];

/// An edit that trips something must outdate the snapshot too, if `is_recorded`.
#[track_caller]
fn try_edits(files: &[(&str, &str)], is_recorded: bool, edits: &[Edit]) {
    let mut faults = String::new();
    let write_side = |sandbox: &Sandbox, side: &str| {
        files.iter().for_each(|(name, text)| sandbox.write(&format!("{side}/{name}"), text));
    };
    let sandbox = Sandbox::with(&[]);
    write_side(&sandbox, "old");
    sandbox.run("-C old snapshot --accept --cloud aws").exits(0);
    sandbox.run("-C old snapshot").exits(0);
    sandbox.run("diff old old --cloud aws --fail-on any,cost=0").exits(0).says("Nothing changes");
    for (number, [name, from, to, trips, words]) in edits.iter().enumerate() {
        let (side, path) = (format!("new{number}"), format!("new{number}/{name}"));
        write_side(&sandbox, &side);
        sandbox.write(&format!("{side}/brickguard.snap"), sandbox.read("old/brickguard.snap"));
        if from.is_empty() {
            sandbox.write(&path, std::fs::read_to_string(sandbox.path(&path)).unwrap_or_default() + to);
        } else {
            sandbox.edit(&path, from, to);
        }
        let run = sandbox.run(&format!("diff old {side} --cloud aws --fail-on any"));
        let has_verdict = trips.is_empty() || run.stdout.contains(&format!("This would fail `--fail-on {trips}`"));
        if run.code != i32::from(!trips.is_empty()) || !has_verdict || !run.stdout.contains(words) {
            faults += &format!("\n{from} -> {to}: expected `{trips}` and `{words}` in\n{}{}", run.stdout, run.stderr);
        }
        let is_outdated = sandbox.run(&format!("-C {side} snapshot")).code == 1;
        if (is_recorded && !trips.is_empty() && !is_outdated) || (*words == "Nothing changes" && is_outdated) {
            faults += &format!("\n{from} -> {to}: whether the snapshot is outdated is wrongly {is_outdated}\n");
        }
    }
    assert!(faults.is_empty(), "{faults}");
}

const CATALOG: &str = r#"resource "databricks_catalog" "shop" {
  name           = "shop"
  isolation_mode = "ISOLATED"
}
resource "databricks_catalog" "lab" {
  name           = "lab"
  isolation_mode = "OPEN"
}
resource "databricks_workspace_binding" "shop" {
  securable_name = databricks_catalog.shop.name
  workspace_id   = 4200
  binding_type   = "BINDING_TYPE_READ_ONLY"
}
resource "databricks_storage_credential" "lake" {
  name      = "lake"
  read_only = true
  aws_iam_role { role_arn = "arn:aws:iam::123456789012:role/lake" }
}
resource "databricks_grants" "shop" {
  catalog = databricks_catalog.shop.name
  grant {
    principal  = "analysts"
    privileges = ["USE_CATALOG", "USE_SCHEMA", "SELECT"]
  }
}
resource "databricks_grants" "partner" {
  share = "sales"
  grant {
    principal  = "acme"
    privileges = ["SELECT"]
  }
}
resource "databricks_policy_info" "hide" {
  name          = "hide"
  to_principals = ["account users"]
}
resource "databricks_sql_table" "pay" {
  name            = "pay"
  catalog_name    = "shop"
  schema_name     = "gold"
  table_type      = "VIEW"
  view_definition = "SELECT * FROM t WHERE is_member('hr')"
}
variable "some" {}
variable "all" {}
locals { granted = var.some }
resource "databricks_grant" "open" {
  schema     = "shop.raw"
  principal  = "engineers"
  privileges = local.granted
}
resource "databricks_sql_endpoint" "spare" {
  count        = 0
  name         = "spare"
  cluster_size = "Small"
}
"#;

const PEOPLE: &str = r#"data "databricks_group" "launchers" { display_name = "platform" }
data "databricks_sql_warehouse" "bi" { name = "Small" }
resource "databricks_group" "analysts" { display_name = "analysts" }
resource "databricks_user" "ana" { user_name = "ana@example.com" }
resource "databricks_user" "ben" { user_name = "ben@example.com" }
resource "databricks_group_member" "ana" {
  group_id  = databricks_group.analysts.id
  member_id = databricks_user.ana.id
}
resource "databricks_entitlements" "launchers" {
  group_id             = data.databricks_group.launchers.id
  allow_cluster_create = true
}
resource "databricks_entitlements" "ben" {
  user_id              = databricks_user.ben.id
  allow_cluster_create = true
}
resource "databricks_permissions" "bi" {
  sql_endpoint_id = data.databricks_sql_warehouse.bi.id
  access_control {
    group_name       = "analysts"
    permission_level = "CAN_USE"
  }
}
resource "databricks_sql_global_config" "all" { instance_profile_arn = "reader" }
resource "databricks_permissions" "job" {
  job_id = "12"
  access_control {
    group_name       = "analysts"
    permission_level = "CAN_MANAGE"
  }
}
resource "databricks_grant" "hr" {
  catalog    = "hr"
  principal  = databricks_group.analysts.display_name
  privileges = ["USE_CATALOG"]
}
"#;

#[test]
fn each_root_module_is_compared_by_itself_beside_the_sql() {
    let (catalog, people) = ("catalog/main.tf", "people/main.tf");
    let on_table = "resource \"databricks_grant\" \"t\" {\n  table = \"shop.gold.t\"\n  principal = \"analysts\"\n  \
                    privileges = [\"MODIFY\"]\n}\n";
    let empty_root = "resource \"databricks_group\" \"x\" { display_name = \"x\" }\n";
    let policy = "resource \"databricks_policy_info\" \"hide\"";
    try_edits(
        &[(catalog, CATALOG), (people, PEOPLE), ("grants.sql", "GRANT SELECT ON SCHEMA c.s TO analysts;\n")],
        true,
        &[
            ["grants.sql", "SELECT", "MODIFY", "access", "adds MODIFY"],
            ["more/main.tf", "", empty_root, "", "databricks_group.x in more: added"],
            [
                catalog,
                "\"USE_SCHEMA\", ",
                "\"USE_SCHEMA\", \"MODIFY\", ",
                "access",
                "catalog shop in catalog: grant to",
            ],
            [catalog, "\"USE_SCHEMA\", ", "", "", "removes USE SCHEMA"],
            [catalog, "\"databricks_grants\" \"shop\"", "\"databricks_grants\" \"store\"", "", "Nothing changes"],
            [catalog, "", on_table, "access", "table shop.gold.t"],
            [catalog, "\"ISOLATED\"", "\"OPEN\"", "access", "now every workspace"],
            [catalog, "isolation_mode = \"ISOLATED\"", "", "access", "now every workspace"],
            [catalog, "\"OPEN\"", "\"ISOLATED\"", "", "was every workspace"],
            [catalog, "= \"lab\"", "= \"lab\"\n  owner = \"interns\"", "access", "owner: added: interns"],
            [catalog, "binding_type   = \"BINDING_TYPE_READ_ONLY\"", "", "access", "binding_type: removed"],
            [catalog, " WHERE is_member('hr')", "", "access", "body: now the same for everybody"],
            [catalog, "4200", "4300", "access", "workspace_id: now 4300"],
            [catalog, "role/lake", "role/admin", "access", "identity: now arn:aws:iam::123456789012:role/admin"],
            [catalog, "read_only = true", "", "access", "read_only: removed"],
            [catalog, "\"acme\"", "\"rival\"", "access", "rival"],
            [catalog, "\"sales\"", "\"payroll\"", "access", "payroll"],
            [catalog, policy, "resource \"null_resource\" \"hide\"", "access", "removed"],
            [catalog, "= var.some", "= var.all", "wider,access", "adds ${var.all}"],
            [catalog, "count        = 0", "count        = 1", "wider", "spare[0] in catalog: added"],
            [catalog, "\"Small\"", "\"Large\"", "", "Nothing changes"],
            [people, "\"platform\"", "\"users\"", "wider,access", "display_name: now users; was platform"],
            [people, "\"Small\"", "\"Huge\"", "wider", "name: now Huge; was Small"],
            [people, "\"reader\"", "\"admin\"", "access", "instance_profile_arn: now admin"],
            [people, "CAN_MANAGE", "CAN_VIEW", "", "now CAN_VIEW; was CAN_MANAGE"],
            [people, "ben@", "eve@", "wider,access", "user_name: now eve@example.com"],
            [
                people,
                "ana.id",
                "ben.id",
                "wider,access",
                "ben@example.com now has USE CATALOG on catalog hr, through analysts",
            ],
            [people, "\"databricks_group_member\"", "\"null_resource\"", "", "members: removes ana@example.com"],
        ],
    );
}

#[test]
fn a_root_module_is_recorded_with_the_modules_that_it_calls_from_outside() {
    let root = "module \"shop\" {\n  source = \"../catalog\"\n  some = [\"SELECT\"]\n  all = []\n}\n";
    let sandbox = Sandbox::with(&[("catalog/main.tf", CATALOG), ("prod/main.tf", root)]);
    sandbox.run("-C prod snapshot --accept --cloud aws").exits(0);
    sandbox.edit("catalog/main.tf", "\"analysts\"", "\"account users\"");
    sandbox.run("-C prod snapshot").exits(1).says("grant to account users");
}

#[test]
fn a_specs_securables_are_told_once_beside_terraform() {
    let sandbox = Sandbox::with(&[]);
    for side in ["old", "new"] {
        sandbox.write(&format!("{side}/brickguard.yml"), super::gate::ESTATE);
        sandbox.write(&format!("{side}/main.tf"), PEOPLE);
    }
    sandbox.edit("new/brickguard.yml", "pii: [email]", "");
    let report = sandbox.run("diff old new --format json").json();
    let changes = report["changes"].as_array().unwrap();
    assert_eq!(changes.iter().filter(|change| change["attribute"] == "column email").count(), 1, "{report:#}");
}

#[test]
fn a_later_migration_cannot_undo_a_mask_unseen() {
    let first = "CREATE FUNCTION c.s.is_hr() RETURN c.s.role() = ';hr';
CREATE FUNCTION c.s.hide(x STRING) RETURN CASE WHEN c.s.is_hr() THEN x END;
CREATE FUNCTION c.s.twice(x INT) RETURN 2 * x;
CREATE VIEW c.s.v AS SELECT * FROM c.s.t WHERE is_account_group_member('hr');
ALTER TABLE c.s.t ALTER COLUMN pay SET MASK c.s.hide;
ALTER TABLE c.s.t ALTER COLUMN age SET MASK c.s.remote;
ALTER TABLE c.s.u SET ROW FILTER c.s.by_region ON (region);
GRANT USAGE ON SCHEMA c.old TO analysts;
";
    let again =
        "ALTER TABLE c.s.t ALTER COLUMN pay DROP MASK;\nALTER TABLE c.s.t ALTER COLUMN pay SET MASK c.s.hide;\n";
    let (old, new) = ("V9__masks.sql", "V10__more.sql");
    try_edits(
        &[(old, first)],
        true,
        &[
            [new, "", "ALTER TABLE c.s.t ALTER COLUMN pay SET MASK c.s.show;", "access", "c.s.hide, then c.s.show"],
            [new, "", "CREATE OR REPLACE FUNCTION c.s.hide(x STRING) RETURN x;", "access", "function c.s.hide"],
            [new, "", "CREATE OR REPLACE FUNCTION c.s.remote(x INT) RETURN x;", "access", "was defined elsewhere"],
            [new, "", "CREATE OR REPLACE VIEW c.s.v AS SELECT * FROM c.s.t;", "access", "view c.s.v"],
            [new, "", "DROP TABLE c.s.u;\nCREATE TABLE c.s.u (region STRING);", "access", "then (dropped)"],
            ["A.sql", "", "ALTER TABLE c.s.u DROP ROW FILTER;", "access", "row_filter"],
            [new, "", "ALTER TABLE c.s.other ALTER COLUMN iban DROP MASK;", "access", "iban: is no longer masked"],
            [new, "", "ALTER TABLE c.s.other DROP ROW FILTER;", "access", "row_filter: added: (dropped)"],
            [new, "", "ALTER TABLE c.s.other ALTER COLUMN n SET MASK c.s.twice;", "", "n: is now masked"],
            [new, "", again, "", "Nothing changes"],
            [old, ";hr", ";everybody", "access", "function c.s.is_hr"],
            [old, "2 * x", "x + x", "", "Nothing changes"],
            [new, "", "ALTER TABLE c.shut.x RENAME TO c.open.x;", "access", "moved_from: added: c.shut.x"],
            [new, "", "ALTER TABLE c.shut.x RENAME TO c.shut.y;", "", "Nothing changes"],
            [old, "USAGE", "USAGE, SELECT", "access", "adds SELECT"],
        ],
    );
    let foreign = "GRANT MODIFY ON TABLE s.t TO b;\nCREATE EXTENSION pgcrypto;\n";
    try_edits(&[(old, "GRANT SELECT ON TABLE s.t TO a;\n")], true, &[[old, "", foreign, "access", "adds MODIFY"]]);
    try_edits(&[(old, first)], false, &[[new, "", "DROP POLICY hide ON SCHEMA c.s;", "wider", "cannot be read"]]);
}

const MASK_PAY: &str = "ALTER TABLE c.s.t ALTER COLUMN pay SET MASK c.f.hide;";
const MASKED: &str = "CREATE TABLE c.s.t (pay INT MASK c.f.hide);
CREATE TABLE c.s.u (region STRING) WITH ROW FILTER c.f.by_region ON (region);
CREATE VIEW c.s.v AS SELECT * FROM c.s.t WHERE is_member('hr');
";

#[test]
fn what_takes_the_name_of_a_masked_table_has_only_its_own_masks() {
    let swap =
        |columns: &str| format!("CREATE TABLE c.s.n ({columns}); DROP TABLE c.s.t; ALTER TABLE c.s.n RENAME TO t;");
    let (unmasked, masked) = (swap("pay INT"), swap("pay INT MASK c.f.hide"));
    let view = "CREATE VIEW c.s.w AS SELECT * FROM c.s.t; DROP VIEW c.s.v; ALTER VIEW c.s.w RENAME TO c.s.v;";
    let (new, gone) = ("V2__more.sql", "pay: is no longer masked");
    try_edits(
        &[("V1__masks.sql", MASKED)],
        true,
        &[
            [new, "", "DROP SCHEMA c.s CASCADE; CREATE SCHEMA c.s; CREATE TABLE c.s.t (pay INT);", "access", gone],
            [new, "", "DROP CATALOG c CASCADE; CREATE TABLE c.s.u (region STRING);", "access,breaks", "row_filter"],
            [new, "", &unmasked, "access", gone],
            [new, "", &masked, "", "Nothing changes"],
            [new, "", "ALTER TABLE c.s.t RENAME TO old; CREATE TABLE c.s.t (pay INT);", "access", gone],
            [new, "", "DROP TABLE c.s.t; CREATE VIEW c.s.t AS SELECT * FROM c.raw.t;", "access", gone],
            [new, "", "DROP TABLE c.s.t; CREATE TABLE c.s.t (pay INT MASK c.f.hide);", "", "Nothing changes"],
            [new, "", view, "access", "view c.s.v"],
        ],
    );
    // With a spec, the generated SQL sets the mask.
    let anew =
        "DROP SCHEMA shop.gold CASCADE; CREATE SCHEMA shop.gold; CREATE TABLE shop.gold.customer (email STRING);";
    let swap = "USE shop.gold; CREATE TABLE n (email STRING); DROP TABLE customer; ALTER TABLE n RENAME TO customer;";
    let again = "ALTER TABLE shop.gold.customer ALTER COLUMN email SET MASK shop.gold.brickguard_mask_string;";
    let gone = "email: is no longer masked";
    for first in ["", again] {
        let files = [("brickguard.yml", super::gate::ESTATE), ("V1__masks.sql", first)];
        try_edits(&files, true, &[[new, "", anew, "access", gone], [new, "", swap, "access", gone]]);
    }
}

#[test]
fn a_table_that_is_made_anew_may_lose_the_masks_of_a_file_that_only_sorts_later() {
    let (mask, anew) = (MASK_PAY, "DROP TABLE c.s.t; CREATE TABLE c.s.t (pay INT);");
    try_edits(&[("masks.sql", mask)], true, &[["fix.sql", "", anew, "access", "column pay"]]);
    try_edits(&[("masks.sql", mask), ("tables.sql", anew)], true, &[["masks.sql", mask, "", "access", "column pay"]]);
    try_edits(&[("2_masks.sql", mask)], true, &[["1_tables.sql", "", anew, "", ""]]);
}

#[test]
fn an_owner_or_path_that_another_file_may_not_replace_shows_when_it_changes() {
    let set = |owner: &str, folder: &str| {
        format!("ALTER SCHEMA c.s OWNER TO {owner}; ALTER EXTERNAL LOCATION l SET URL 's3://b/{folder}';")
    };
    let edits = [["a.sql", "first", "others", "access", "others"], ["a.sql", "b/one", "b/all", "access", "s3://b/all"]];
    try_edits(&[("a.sql", &set("first", "one")), ("b.sql", &set("second", "two"))], true, &edits);
}

#[test]
fn a_table_that_is_renamed_again_and_again_keeps_every_mask() {
    let columns = Vec::from_iter((0..3000).map(|at| format!("c{at} INT MASK c.f.hide"))).join(", ");
    let there_and_back = "ALTER TABLE c.s.t RENAME TO u; ALTER TABLE c.s.u RENAME TO t;".repeat(1500);
    let sandbox = Sandbox::with(&[("own.sql", &format!("CREATE TABLE c.s.t ({columns}); {there_and_back}"))]);
    sandbox.run("snapshot --accept --cloud aws").exits(0);
    assert_eq!(sandbox.read("brickguard.snap").matches(": c.f.hide\n").count(), 3000);
}

#[test]
fn a_name_that_is_used_again_passes_on_no_mask_of_its_former_table() {
    let load = |table: &str, columns: &str| {
        format!("CREATE TABLE c.s.staged ({columns}); ALTER TABLE c.s.staged RENAME TO {table};")
    };
    let (pay, orders) = (load("pay", "pay INT MASK c.f.hide"), load("orders", "id INT"));
    try_edits(&[("V1__pay.sql", &pay)], true, &[["V2__orders.sql", "", &orders, "", "c.s.orders"]]);
    let twice =
        "CREATE TABLE c.s.a (pay INT MASK c.f.hide); ALTER TABLE c.s.a RENAME TO b; ALTER TABLE c.s.b RENAME TO t;";
    try_edits(&[("V1__pay.sql", twice)], true, &[["V1__pay.sql", "c.f.hide", "c.f.show", "access", "column pay"]]);
}

#[test]
fn a_drop_that_only_undoes_a_migration_takes_no_mask_from_a_later_one() {
    let files = [("migrations/2.sql", "CREATE TABLE c.s.t (pay INT);"), ("more/masks.sql", MASK_PAY)];
    let schema = "CREATE SCHEMA c.s;\n-- +goose Down\nDROP SCHEMA c.s;";
    try_edits(&files, true, &[["migrations/1.sql", "", schema, "", "schema c.s"]]);
}

#[test]
fn a_statement_that_may_not_run_takes_nothing_back() {
    let grant = "GRANT SELECT ON SCHEMA c.s TO interns;\n";
    let revoke = "REVOKE SELECT ON SCHEMA c.s FROM interns;\n";
    let in_branch = format!("{grant}BEGIN IF x THEN SELECT 1; {revoke} END IF; END;");
    let set = |column: &str| format!("ALTER TABLE c.s.t ALTER COLUMN {column} SET MASK c.f.hide;\n");
    let drop = |column: &str| format!("ALTER TABLE c.s.t ALTER COLUMN {column} DROP MASK;\n");
    let migration = |up: String, down: String| format!("{up}-- +goose Down\n{down}");
    let new = "V2__more.sql";
    try_edits(
        &[("V1__masks.sql", MASKED)],
        true,
        &[
            [new, "", &in_branch, "access", "grant to interns: adds SELECT"],
            [new, "", &format!("{grant}{revoke}"), "", "Nothing changes"],
            [new, "", &migration(drop("pay"), set("pay")), "access", "pay: is no longer masked"],
            [new, "", &migration(drop("iban"), set("iban")), "access", "iban: is no longer masked"],
            [new, "", &migration(set("iban"), drop("iban")), "", "iban: is now masked"],
        ],
    );
    let files = [("masks.sql", set("pay")), ("teardown.sql", drop("pay"))];
    let files = files.each_ref().map(|(name, text)| (*name, text.as_str()));
    try_edits(&files, true, &[["masks.sql", "c.f.hide", "c.f.show", "access", "column pay"]]);
}

#[test]
fn the_code_that_fills_in_a_grant_is_part_of_it() {
    let code = r#"team = "engineers"
group = team
READERS = [
    "analysts",
]
rows = spark.table("c.s.t").limit(10)
privilege = "SELECT"
def allow(who):
    spark.sql(f"GRANT SELECT ON TABLE c.s.a TO `{who}`")
allow("finance")
spark.sql(f"GRANT SELECT ON TABLE c.s.b TO `{group}`")
for reader in READERS:
    print("granting")
    spark.sql(f"GRANT SELECT ON TABLE c.s.c TO `{reader}`")
spark.sql("GRANT SELECT ON TABLE c.s.d TO `sales`")
spark.sql(f"GRANT {privilege} ON TABLE c.s.e TO `sales`")
"#;
    let cell = serde_json::json!({"cell_type": "code", "source": Vec::from_iter(code.split_inclusive('\n'))});
    let notebook = serde_json::json!({"cells": [cell], "metadata": {}, "nbformat": 4}).to_string();
    let told = "the code changed that fills in";
    try_edits(&[("grants.ipynb", &notebook)], true, &[["grants.ipynb", "engineers", "users", "wider,access", told]]);
    let name = "grants.py";
    try_edits(
        &[(name, code)],
        true,
        &[
            [name, "engineers", "account users", "wider,access", told],
            [name, "\"analysts\",", "\"analysts\",\n    \"interns\",", "wider,access", "table c.s.c"],
            [name, "", "allow(\"interns\")\n", "wider,access", "table c.s.a"],
            [name, "c.s.d TO `sales`", "c.s.d TO `interns`", "access", "grant to interns: adds SELECT"],
            [name, "limit(10)", "limit(20)", "", "Nothing changes"],
            [name, "granting", "giving access", "", "Nothing changes"],
        ],
    );
    let sql = "DECLARE who = 'sales';\nEXECUTE IMMEDIATE 'GRANT SELECT ON SCHEMA c.s TO ' || who;\n";
    try_edits(
        &[(name, code), ("dynamic.sql", sql)],
        false,
        &[
            [name, "= \"SELECT\"", "= \"MODIFY\"", "wider", "cannot be read"],
            ["dynamic.sql", "sales", "users", "wider", "cannot be read"],
        ],
    );
}

#[test]
fn a_platforms_settings_and_a_teams() {
    let platform = "version: 1
cloud: aws
runtimes: ['16.4']
environments: {dev: {guardrails: {max_idle_minutes: 60}}, prod: {}}
teams: {red: {targets: {live: prod, test: dev}}, blue: {}}
tags: {domain: sales, environment: prod}
usage_policies: {abc: {domain: sales}}
guardrails:
  resources:
    timely: {kind: job, require: {timeout_seconds: {type: range, minValue: 1, maxValue: 100}}, why: Jobs hang.}
personas: {etl: {node_types: [m5d.large]}}
";
    let team = "version: 1\nextends: ../brickguard.yml\nteam: blue\nenvironments: {live: {extends: prod}}\n";
    let (name, child) = ("brickguard.yml", "team/brickguard.yml");
    let unscheduled = "kind: job, when: {scheduled: {type: fixed, value: true}},";
    try_edits(
        &[(name, platform), (child, team)],
        true,
        &[
            [
                name,
                "100",
                "200",
                "wider",
                "resources timely: require.timeout_seconds.maxValue now 200; was 100 [wider]",
            ],
            [name, "100", "50", "", "now 50; was 100"],
            [name, "kind: job,", unscheduled, "wider", "when added"],
            [name, "prod: {}", "prod: {guardrails: {resources: {timely: null}}}", "wider", "timely: removed"],
            [name, "", "rules: {custom-guardrail/timely: warning}", "wider", "custom-guardrail/timely: now warning"],
            [name, "['16.4']", "['16.4', '17.3']", "wider", "adds 17.3"],
            [name, "{domain: sales}", "{domain: sales, environment: prod}", "wider", "usage_policies.abc.environment"],
            [name, "live: prod", "live: dev", "wider", "teams.red"],
            [name, "{targets: {live: prod, test: dev}}", "{}", "wider", "teams.red"],
            [name, ", test: dev", "", "", "teams.red"],
            [name, "blue: {}", "blue: {targets: {live: prod}}", "", "teams.blue"],
            [child, "extends: prod", "extends: dev", "wider", "max_idle_minutes: now 60; was 30"],
        ],
    );
    let sandbox = Sandbox::with(&[(name, platform)]);
    sandbox.run("snapshot --accept").exits(0);
    sandbox.edit(name, "Jobs hang.", "A job can hang.");
    sandbox.run("snapshot").exits(0);
}

#[test]
fn requests_and_a_bundles_lookups() {
    let bundle = "bundle: {name: shop}
variables:
  reader: {lookup: {service_principal: reports}}
  runner: {lookup: {service_principal: etl}}
resources:
  schemas:
    gold: {name: gold, catalog_name: shop, grants: [{principal: '${var.reader}', privileges: [SELECT]}]}
  jobs:
    load: {run_as: {service_principal_name: '${var.runner}'}}
  dashboards:
    sales: {display_name: Sales, embed_credentials: false}
";
    let warehouse = r#"{"name": "bi", "cluster_size": "Small", "auto_stop_mins": 10}"#;
    let files =
        [("databricks.yml", bundle), ("bi.json", warehouse), ("p.yml", "num_workers: {type: fixed, value: 1}\n")];
    let with_library = "name: p.yml\nlibraries: [{jar: /a.jar}]\ndefinition:\n  num_workers";
    try_edits(
        &files,
        true,
        &[
            [
                "databricks.yml",
                "reports",
                "admin",
                "wider,access",
                "variable reader: lookup.service_principal: now admin",
            ],
            ["bi.json", "Small", "Large", "wider", "cluster_size: now Large"],
            ["p.yml", "num_workers", with_library, "wider", "/a.jar"],
        ],
    );
    try_edits(&files, false, &[["databricks.yml", "credentials: false", "credentials: true", "access", "embed"]]);

    let sandbox = Sandbox::with(&[("databricks.yml", bundle), ("old/bi.json", warehouse)]);
    sandbox.run("snapshot --accept --cloud aws").exits(0);
    sandbox.edit("databricks.yml", "principal: etl", "principal: batch");
    sandbox.run("snapshot").exits(0);
    sandbox.write("new/bi.json", warehouse.replace("\"Small\"", "\"Large\", \"team\": 1, \"ticket\": 2"));
    sandbox.run("diff old new --cloud aws --fail-on wider").exits(1).says("Nothing was compared");
}

#[test]
fn what_reaches_a_remote_module_or_a_bundles_python_is_compared() {
    let root = r#"variable "teams" { default = ["red"] }
locals { size = 4 }
module "policies" {
  for_each = toset(var.teams)
  source   = "git::https://example.com/databricks-policies.git"
  size     = local.size
  rules    = file("p.yml")
}
"#;
    let files = [("main.tf", root), ("p.yml", "num_workers: {type: fixed, value: 1}\n")];
    let policy = r#"{"resource": {"databricks_cluster_policy": {"p": {"name": "p", "definition": "{}"}}}}"#;
    try_edits(
        &files,
        true,
        &[
            ["main.tf", "size = 4", "size = 40", "wider", "module.policies[\"red\"]: size: now 40; was 4"],
            ["terraform.tfvars", "", "teams = [\"red\", \"blue\"]", "wider", "module.policies[\"blue\"]: added"],
            ["main.tf", "size = 4", "size = 2 + 2", "", "Nothing changes"],
            ["more.tf.json", "", policy, "wider", "policy p is new"],
        ],
    );
    Sandbox::with(&files).run("list policies --cloud aws").says("p.yml");

    let bundle = "bundle: {name: shop}\npython: {resources: ['jobs:load'], mutators: ['sizes:grow']}\n";
    let permission = r#"{"access_control_list": [{"group_name": "users", "permission_level": "CAN_USE"}]}"#;
    try_edits(
        &[
            ("databricks.yml", bundle),
            ("sizes.py", "most = 1\n"),
            ("jobs/etl.py", "most = 1\n"),
            ("etl.py", "most = 1\n"),
        ],
        false,
        &[
            ["sizes.py", "1", "100", "wider", "cannot be read"],
            ["jobs/etl.py", "1", "100", "wider", "cannot be read"],
            ["etl.py", "1", "100", "", "Nothing changes"],
            ["use.json", "", permission, "wider", "this looks like a permission"],
        ],
    );
}

#[test]
fn a_spec_that_stops_generating_something() {
    let name = "brickguard.yml";
    let files = [(name, super::gate::ESTATE)];
    try_edits(&files, true, &[[name, "pii_cleared: privacy, ", "", "access", "column email: is no longer masked"]]);
    try_edits(&files, false, &[[name, "", "outputs: [policies]", "breaks", "policy ETL [prod]: removed, so a deploy"]]);
}
