//! `who-can` and `list grants`.

use serde_json::{Value, json};

use super::{named, names, rows};
use crate::sandbox::Sandbox;

pub const SPEC: &str = "
version: 1
cloud: aws
tags: {domain: sales, environment: prod}
workspaces: [1]
personas:
  analyst: {groups: [analysts], node_types: [m5d.xlarge]}
warehouses:
  bi: {groups: [readers]}
principals:
  groups:
    owners: {members: [olga@example.com, omar@example.com]}
    readers: {members: [analysts, contractors]}
    analysts: {members: [Ann@example.com, pat@example.com]}
    privacy: {members: [pat@example.com, owners]}
    storage: {members: [sam@example.com, sue@example.com]}
  service_principals: {deploy: {application_id: 11111111-1111-4111-8111-111111111111}}
governance: {deployer: deploy, pii_cleared: privacy, storage_admins: storage}
storage:
  credentials: {lake: {identity: 'arn:aws:iam::123456789012:role/lake', scope: 's3://lake'}}
  locations: {lake: {url: 's3://lake/hr', credential: lake, purpose: managed-storage}}
catalogs:
  hr:
    owner: owners
    managed_location: s3://lake/hr
    read_only_workspaces: [2]
    schemas:
      gold:
        grants: {readers: [SELECT]}
        tables:
          pay: {columns: {id: BIGINT, iban: STRING}, pii: [iban]}
          sites: {columns: {id: BIGINT}}
";

fn sandbox() -> Sandbox {
    Sandbox::with(&[("brickguard.yml", SPEC)])
}

fn summary(row: &Value) -> Value {
    json!([row["access"], row["via"], row["masked"]])
}

#[test]
fn who_can_shows_each_chain_and_what_stays_masked() {
    let sandbox = sandbox();
    let readers = rows(&sandbox, "who-can select HR.gold.`pay`");
    let through_groups = json!(["analysts", "readers", "SELECT on schema hr.gold"]);
    assert_eq!(summary(named(&readers, "ann@example.com")), json!(["holds", through_groups, ["iban"]]));
    assert_eq!(summary(named(&readers, "pat@example.com")), json!(["holds", through_groups, []]));
    assert_eq!(summary(named(&readers, "owners")), json!(["holds", ["owner of table hr.gold.pay"], []]));
    assert_eq!(named(&readers, "deploy")["access"], "can grant itself");
    assert_eq!(summary(named(&readers, "storage")), json!(["files", ["owner of external location lake"], []]));
    assert_eq!(named(&readers, "contractors")["members_known"], false);
    assert_eq!(
        (&named(&readers, "readers")["file"], &named(&readers, "readers")["line"]),
        (&json!("brickguard.yml"), &json!(29))
    );
    assert!(!names(&readers).contains(&"privacy"));
    sandbox.run("who-can SELECT hr.gold.pay").says("the files do not list the members of `contractors`");
    assert!(!names(&rows(&sandbox, "who-can SELECT hr.gold.sites")).contains(&"storage"));
}

#[test]
fn sql_beside_the_spec_can_open_the_files_or_take_the_mask_away() {
    let sandbox = sandbox();
    sandbox.write("more.sql", "GRANT READ FILES ON EXTERNAL LOCATION lake TO contractors;");
    let readers = rows(&sandbox, "who-can SELECT hr.gold.pay");
    assert_eq!(named(&readers, "contractors")["masked"], json!([]));
    assert_eq!(named(&readers, "contractors")["files_via"], json!(["READ FILES on external location lake"]));
    assert_eq!(named(&readers, "analysts")["masked"], json!(["iban"]));
    for (change, maybe_masked) in [("DROP MASK", json!([])), ("SET MASK hr.gold.other", json!(["iban"]))] {
        sandbox.write("more.sql", format!("ALTER TABLE hr.gold.pay ALTER COLUMN iban {change};"));
        let readers = rows(&sandbox, "who-can SELECT hr.gold.pay");
        assert_eq!(named(&readers, "analysts")["masked"], json!([]));
        assert_eq!(named(&readers, "analysts")["maybe_masked"], maybe_masked);
    }
}

#[test]
fn bindings_say_from_which_workspaces() {
    let sandbox = sandbox();
    assert_eq!(rows(&sandbox, "who-can SELECT hr.gold.pay")[0]["workspaces"], json!(["1", "2"]));
    assert_eq!(rows(&sandbox, "who-can MODIFY hr.gold.pay")[0]["workspaces"], json!(["1"]));
    assert!(!rows(&sandbox, "who-can SELECT hr.gold.pay --workspace 2").is_empty());
    assert!(rows(&sandbox, "who-can MODIFY hr.gold.pay --workspace 2").is_empty());
}

#[test]
fn a_grant_that_lacks_use_is_a_note_and_so_is_one_whose_name_is_not_known() {
    let sql = "GRANT SELECT ON SCHEMA c.s TO a; GRANT SELECT ON TABLE c.s.orders TO b;
        GRANT USE CATALOG ON CATALOG c TO `account users`; GRANT USE SCHEMA ON SCHEMA c.s TO a;
        GRANT SELECT ON TABLE ${catalog}.s.orders TO d;";
    let sandbox = Sandbox::with(&[("grants.sql", sql)]);
    assert_eq!(names(&rows(&sandbox, "who-can SELECT c.s.orders")), ["a"]);
    let run = sandbox.run("who-can SELECT c.s.orders").says("`b` (SELECT on table c.s.orders) lacks USE SCHEMA");
    run.says("`${catalog}.s.orders` may count too");
    assert_eq!(names(&rows(&sandbox, "who-can SELECT c.s.unnamed")), ["a"]);
    sandbox.run("who-can SELECT c.s.ordres").exits(2).says("did you mean `c.s.orders`?");
    sandbox.run("who-can SELECT other.s.orders").exits(2).says("no file names");
    sandbox.run("who-can SELCT c.s.orders").exits(2).says("did you mean `SELECT`?");
    sandbox.run("who-can DANCE c.s.orders").exits(2).says("no privilege");
    sandbox.run("who-can use catalog c").exits(2).says("as one word: USE_CATALOG");
}

#[test]
fn a_misspelt_name_gets_the_nearest_of_all_environments() {
    let spec =
        "version: 1\ncloud: aws\nenvironments: {dev: {}, prod: {}}\ncatalogs:\n  sales_${env}: {owner: owners}\n";
    let sandbox = Sandbox::with(&[("brickguard.yml", spec)]);
    sandbox.run("who-can BROWSE sales_prd").exits(2).says("did you mean `sales_prod`?");
}

#[test]
fn all_privileges_neither_gives_nor_takes_read_metadata() {
    let sql = "GRANT ALL PRIVILEGES ON CATALOG c TO a; ALTER TABLE c.s.t OWNER TO owners;
        GRANT READ METADATA ON CATALOG c TO b; REVOKE ALL PRIVILEGES ON CATALOG c FROM b;";
    assert_eq!(names(&rows(&Sandbox::with(&[("grants.sql", sql)]), "who-can READ_METADATA c.s.t")), ["b", "owners"]);
}

#[test]
fn a_bundles_grants_count_in_their_target() {
    let bundle = "
bundle: {name: shop, engine: direct}
resources:
  catalogs: {c: {name: c, grants: [{principal: a, privileges: [USE_CATALOG]}]}}
  schemas: {s: {catalog_name: c, name: s}}
targets:
  dev: {resources: {schemas: {s: {grants: [{principal: a, privileges: [ALL_PRIVILEGES]}]}}}}
  prod: {}
";
    let sandbox = Sandbox::with(&[("databricks.yml", bundle)]);
    let writers = rows(&sandbox, "who-can MODIFY c.s.t");
    assert_eq!(
        json!([named(&writers, "a")["target"], writers[0]["via"]]),
        json!(["dev", ["ALL PRIVILEGES on schema c.s"]])
    );
    assert!(rows(&sandbox, "who-can MANAGE c.s.t").is_empty());
}

#[test]
fn an_export_is_asked_as_it_is() {
    let grants = |kind: &str, name: &str, privileges: Value| {
        json!({"securable_type": kind, "full_name": name,
            "privilege_assignments": [{"principal": "readers", "privileges": privileges}]})
    };
    let columns = json!([{"name": "iban", "mask": {"function_name": "hr.gold.hide"}}]);
    let sandbox = Sandbox::with(&[]);
    for (name, content) in [
        ("catalogs", json!([{"name": "hr", "owner": "owners", "isolation_mode": "ISOLATED"}])),
        ("schemas/hr", json!([{"name": "gold", "full_name": "hr.gold", "owner": "owners"}])),
        ("tables/gold", json!([{"name": "pay", "full_name": "hr.gold.pay", "owner": "owners", "columns": columns}])),
        ("grants/hr", grants("catalog", "hr", json!(["USE_CATALOG", "USE_SCHEMA"]))),
        ("grants/pay", grants("table", "hr.gold.pay", json!(["SELECT"]))),
        ("bindings/hr", json!({"securable_type": "catalog", "full_name": "hr", "bindings": [{"workspace_id": 7}]})),
        ("users", json!([{"id": "1", "userName": "ann@example.com"}])),
        ("groups", json!([{"id": "2", "displayName": "readers", "members": [{"value": "1"}]}])),
    ] {
        sandbox.write(&format!("export/{name}.json"), content.to_string());
    }
    let readers = rows(&sandbox, "who-can SELECT hr.gold.pay export");
    assert_eq!(names(&readers), ["ann@example.com", "owners", "readers"]);
    let ann = named(&readers, "ann@example.com");
    assert_eq!(json!([ann["maybe_masked"], ann["workspaces"]]), json!([["iban"], ["7"]]));
}

#[test]
fn who_can_use_follows_groups_to_a_policy_or_warehouse() {
    let sandbox = sandbox();
    assert_eq!(names(&rows(&sandbox, "who-can use analyst")), ["analysts", "ann@example.com", "pat@example.com"]);
    let users = rows(&sandbox, "who-can use bi");
    assert_eq!(named(&users, "ann@example.com")["via"], json!(["analysts", "readers", "CAN_USE on warehouse bi"]));
    sandbox.run("who-can use analist").exits(2).says("did you mean `analyst`?");
}

#[test]
fn a_principals_grants_are_all_that_it_can_reach_and_launch() {
    let sandbox = sandbox();
    let job = "bundle: {name: b}\nresources: {jobs: {mine: {run_as: {user_name: ann@example.com}}}}";
    sandbox.write("team/databricks.yml", job);
    let reached = rows(&sandbox, "list grants --principal ANN@example.com");
    assert_eq!(named(&reached, "hr.gold.pay")["masked"], json!(["iban"]));
    assert_eq!(named(&reached, "hr.gold.sites")["privileges"], json!(["SELECT"]));
    assert_eq!(named(&reached, "analyst")["via"], json!(["analysts", "CAN_USE on policy analyst"]));
    assert_eq!(named(&reached, "bi")["kind"], "warehouse");
    assert_eq!(named(&reached, "mine")["privileges"], json!(["RUN_AS"]));
    assert!(!names(&reached).contains(&"lake"));
    sandbox.run("list grants --principal ann@example.com").says("members are not listed: `contractors`");
    assert_eq!(named(&rows(&sandbox, "list grants --principal storage"), "hr.gold.pay")["access"], "files");
    sandbox.run("list grants --principal analyts").exits(2).says("did you mean `analysts`?");
    let written = rows(&sandbox, "list grants --where principal=readers");
    assert_eq!(named(&written, "hr.gold")["privileges"], json!(["SELECT", "USE SCHEMA"]));
}

#[test]
fn groups_in_a_long_circle_end_in_a_short_chain() {
    let groups: String = (0..3000).map(|n| format!("    g{n}: {{members: [g{}]}}\n", (n + 1) % 3000)).collect();
    let sandbox = Sandbox::with(&[
        ("brickguard.yml", &format!("version: 1\ncloud: aws\nprincipals:\n  groups:\n{groups}")),
        ("grants.sql", "GRANT ALL PRIVILEGES ON CATALOG c TO g0"),
    ]);
    let readers = sandbox.run("who-can SELECT c.s.t --format json").json()["rows"].as_array().unwrap().clone();
    assert_eq!(readers.len(), 3000);
    let via = named(&readers, "g2999")["via"].as_array().unwrap();
    assert_eq!(via[via.len() - 3..], [json!("..."), json!("g0"), json!("ALL PRIVILEGES on catalog c")]);
}

#[test]
fn the_overview_is_by_group_with_table_grants_and_masks() {
    let sandbox = sandbox();
    sandbox.edit("brickguard.yml", "pii: [iban]", "pii: [iban], grants: {payroll: [SELECT]}");
    sandbox.run("generate").exits(0);
    let overview = sandbox.read("generated/OVERVIEW.md");
    for part in [
        "### `payroll`\n\n| Access | To | In |\n|---|---|---|\n| `SELECT` | table `hr.gold.pay` | `default` |\n",
        "### `analysts`\n\nMembers: `Ann@example.com`, `pat@example.com`.\n\nIs in `readers`.\n",
        "| `hr.gold.pay` | `iban` | `privacy` |",
    ] {
        assert!(overview.contains(part), "{part} is not in\n{overview}");
    }
}

const PEOPLE: &str = r#"data "databricks_group" "analysts" { display_name = "analysts" }
resource "databricks_user" "ann" { user_name = "ann@example.com" }
resource "databricks_group_member" "ann" {
  group_id  = data.databricks_group.analysts.id
  member_id = databricks_user.ann.id
}
resource "databricks_entitlements" "analysts" {
  group_id             = data.databricks_group.analysts.id
  allow_cluster_create = true
}
"#;

const CATALOG: &str = r#"variable "reader" {}
resource "databricks_catalog" "hr" { name = "hr" }
resource "databricks_grant" "use" {
  catalog    = databricks_catalog.hr.name
  principal  = var.reader
  privileges = ["USE_CATALOG", "USE_SCHEMA"]
}
resource "databricks_sql_endpoint" "bi" {
  name         = "bi"
  cluster_size = "Small"
}
resource "databricks_permissions" "bi" {
  sql_endpoint_id = databricks_sql_endpoint.bi.id
  access_control {
    group_name       = var.reader
    permission_level = "CAN_USE"
  }
}
"#;

#[test]
fn root_modules_and_sql_are_asked_together_and_their_stages_apart() {
    let sandbox = Sandbox::with(&[
        ("people/main.tf", PEOPLE),
        ("catalog/main.tf", CATALOG),
        ("catalog/dev.tfvars", "reader = \"interns\"\n"),
        ("catalog/prod.tfvars", "reader = \"analysts\"\n"),
        ("grants.sql", "GRANT SELECT ON TABLE hr.gold.pay TO analysts;\n"),
    ]);
    let readers = rows(&sandbox, "who-can SELECT hr.gold.pay -t prod");
    assert_eq!(names(&readers), ["analysts", "ann@example.com"]);
    assert_eq!(named(&readers, "ann@example.com")["via"], json!(["analysts", "SELECT on table hr.gold.pay"]));
    assert_eq!(named(&readers, "analysts")["members_known"], false);
    assert_eq!(rows(&sandbox, "who-can SELECT hr.gold.pay"), readers);
    assert_eq!(names(&rows(&sandbox, "who-can SELECT hr.gold.pay -t dev")), [""; 0]);
    assert_eq!(names(&rows(&sandbox, "who-can use bi -t prod")), ["analysts", "ann@example.com"]);
    let mut reached = rows(&sandbox, "list grants --principal ann@example.com -t prod");
    reached.dedup_by_key(|row| row["name"].clone());
    assert_eq!(names(&reached), ["allow-cluster-create", "bi", "hr", "hr.gold", "hr.gold.pay"]);
}

#[test]
fn root_modules_that_create_the_same_catalog_are_not_mixed() {
    let root = |reader: &str| {
        CATALOG.replace("variable \"reader\" {}", &format!("variable \"reader\" {{ default = \"{reader}\" }}"))
    };
    let sandbox = Sandbox::with(&[("east/main.tf", &root("easterners")), ("west/main.tf", &root("westerners"))]);
    let users = rows(&sandbox, "who-can USE_CATALOG hr");
    assert_eq!([&named(&users, "easterners")["target"], &named(&users, "westerners")["target"]], ["east", "west"]);
}

#[test]
fn a_specs_grants_are_listed_once_beside_terraform() {
    let alone = rows(&sandbox(), "who-can SELECT hr.gold.pay");
    let with_root = Sandbox::with(&[("brickguard.yml", SPEC), ("people/main.tf", PEOPLE)]);
    assert_eq!(names(&rows(&with_root, "who-can SELECT hr.gold.pay")), names(&alone));
}

#[test]
fn terraforms_bindings_say_from_which_workspaces() {
    let root = r#"resource "databricks_catalog" "hr" {
  name           = "hr"
  owner          = "owners"
  isolation_mode = "ISOLATED"
}
resource "databricks_workspace_binding" "lab" {
  securable_name = databricks_catalog.hr.id
  workspace_id   = 4200
  binding_type   = "BINDING_TYPE_READ_ONLY"
}
"#;
    let sandbox = Sandbox::with(&[("main.tf", root)]);
    let workspaces = |privilege: &str| rows(&sandbox, &format!("who-can {privilege} hr"))[0]["workspaces"].clone();
    assert_eq!(workspaces("USE_CATALOG"), json!(["4200", "<where Terraform runs>"]));
    assert_eq!(workspaces("CREATE_SCHEMA"), json!(["<where Terraform runs>"]));
    sandbox.run("who-can USE_CATALOG hr --workspace 7").says("owners").says("only if that is <where Terraform runs>");
}
