//! Unity Catalog, groups and permissions in Terraform.

use serde_json::json;

use super::resource;
use crate::sandbox::{Run, Sandbox};

fn check(resources: &[&str]) -> Run {
    Sandbox::with(&[("main.tf", &resources.concat())]).check("--cloud aws")
}

fn grant(name: &str, on: &str, principal: &str, privilege: &str) -> String {
    resource("grant", name, &[on, &format!("principal = {principal}"), &format!("privileges = [\"{privilege}\"]")])
}

fn location(name: &str, url: &str) -> String {
    resource("external_location", name, &[&format!("name = \"{name}\""), &format!("url = \"{url}\"")])
}

const SHOP: &str = "catalog = \"shop\"";

#[test]
fn grants_get_the_rules_that_they_get_in_sql() {
    let on_raw = "external_location = databricks_external_location.raw.id";
    let legacy = resource("grants", "g", &[SHOP, "grant {\nprincipal = \"analysts\"\nprivileges = [\"USAGE\"]\n}"]);
    let run = check(&[&location("raw", "s3://b/raw"), &grant("g", on_raw, "\"account users\"", "READ_FILES"), &legacy]);
    assert_eq!(run.only("file-access")["subject"], "raw");
    assert_eq!(run.only("invalid-privilege")["subject"], "shop");
    assert_eq!((run.count("unbound-storage"), run.count("owner-missing")), (1, 1));
}

#[test]
fn owners_members_and_entitlements_are_judged() {
    let catalog = |owner: &str| resource("catalog", "c", &["name = \"hr\"", &format!("owner = {owner}")]);
    assert_eq!(check(&[&catalog("\"bob@example.com\"")]).count("owner-not-group"), 1);
    let robot = resource("service_principal", "s", &["display_name = \"robot\""]);
    check(&[&catalog("databricks_service_principal.s.application_id"), &robot]).says("service principal `robot`");

    let group = resource("group", "g", &["display_name = \"hr\"", "allow_cluster_create = true"]);
    let member = resource(
        "group_member",
        "m",
        &["group_id = databricks_group.g.id", "member_id = databricks_service_principal.s.id"],
    );
    let run = check(&[&catalog("databricks_group.g.display_name"), &group, &robot, &member]);
    assert_eq!((run.count("owner-group-small"), run.count("unrestricted-cluster-create")), (1, 1));

    for (name, expected) in [("users", 1), ("admins", 0)] {
        let lookup = format!("data \"databricks_group\" \"g\" {{ display_name = \"{name}\" }}\n");
        let given =
            resource("entitlements", "e", &["group_id = data.databricks_group.g.id", "allow_cluster_create = true"]);
        assert_eq!(check(&[&lookup, &given]).count("unrestricted-cluster-create"), expected, "{name}");
    }
}

#[test]
fn a_group_of_a_workspace_provider_is_no_account_group() {
    let group = resource("group", "g", &["display_name = \"hr\""]);
    let granted = grant("g", SHOP, "databricks_group.g.display_name", "USE_CATALOG");
    for (host, expected) in [("dbc-1", 1), ("accounts", 0)] {
        let provider = format!("provider \"databricks\" {{ host = \"https://{host}.cloud.databricks.com\" }}\n");
        assert_eq!(check(&[&provider, &group, &granted]).count("workspace-local-group"), expected, "{host}");
    }
}

#[test]
fn resources_that_overwrite_each_other_conflict() {
    let conflicts = |resources: &[&str]| check(resources).count("grant-conflict");
    let using = grant("a", SHOP, "\"x\"", "USE_CATALOG");
    let all = |name| {
        resource("grants", name, &[SHOP, &format!("grant {{\nprincipal = \"{name}\"\nprivileges = [\"BROWSE\"]\n}}")])
    };
    assert_eq!(conflicts(&[&using, &grant("b", SHOP, "\"x\"", "BROWSE")]), 1);
    assert_eq!(conflicts(&[&using, &grant("b", SHOP, "\"y\"", "BROWSE")]), 0);
    assert_eq!(conflicts(&[&using, &all("y")]), 1);
    assert_eq!(conflicts(&[&all("x"), &all("y")]), 1);
    assert_eq!(conflicts(&[&all("x"), &all("y").replace(SHOP, "provider = databricks.other\ncatalog = \"shop\"")]), 0);
    let maybe = |name| all(name).replace(SHOP, "count = var.n\ncatalog = \"shop\"");
    assert_eq!(conflicts(&[&maybe("x"), &maybe("y")]), 0);
    let permissions = |name| {
        let entry = format!("access_control {{\ngroup_name = \"{name}\"\npermission_level = \"CAN_USE\"\n}}");
        resource("permissions", name, &["cluster_policy_id = var.policy", &entry])
    };
    assert_eq!(conflicts(&[&permissions("x"), &permissions("y")]), 1);
}

#[test]
fn unknown_names_are_told_apart_and_reported_together() {
    let paths =
        [location("a", "s3://${var.one}/x"), location("b", "s3://${var.two}/x"), location("c", "s3://${var.one}/x/y")];
    assert_eq!(check(&[&paths.concat()]).only("path-overlap")["subject"], "c");
    let run = check(&[&grant("a", SHOP, "var.one", "BROWSE"), &grant("b", SHOP, "var.two", "USE_CATALOG")]);
    assert_eq!(run.rules(), ["unchecked"]);
    run.says("`var.one`, `var.two` are not known offline");
}

#[test]
fn root_modules_are_separate_but_may_grant_usage_to_each_other() {
    let table = grant("t", "schema = \"shop.s\"", "\"x\"", "USE_SCHEMA");
    let one = [location("a", "s3://b/x"), table].concat();
    let other = [location("b", "s3://b/x"), grant("t", "schema = \"shop.s\"", "\"x\"", "MANAGE")].concat();
    let sandbox = Sandbox::with(&[("one/main.tf", &one), ("other/main.tf", &other)]);
    let run = sandbox.check("--cloud aws");
    assert_eq!(["path-overlap", "grant-conflict", "usage-missing"].map(|rule| run.count(rule)), [0, 0, 2]);
    sandbox.write("third/main.tf", grant("u", SHOP, "\"x\"", "USE_CATALOG"));
    assert_eq!(sandbox.check("--cloud aws").count("usage-missing"), 0);
}

#[test]
fn a_plan_links_a_grant_to_a_securable_that_does_not_exist_yet() {
    let change = |kind: &str, after, unknown| json!({"address": format!("{kind}.x"), "type": kind, "name": "x", "change": {"after": after, "after_unknown": unknown}});
    let written = |kind: &str, expressions| json!({"address": format!("{kind}.x"), "expressions": expressions});
    let plan = json!({
        "format_version": "1.2",
        "resource_changes": [
            change("databricks_external_location", json!({"name": "raw", "url": "s3://b/x"}), json!({"id": true, "owner": true})),
            change("databricks_grant", json!({"principal": "all", "privileges": ["READ_FILES"]}), json!({"external_location": true})),
        ],
        "configuration": {"root_module": {"resources": [
            written("databricks_external_location", json!({})),
            written("databricks_grant", json!({"external_location": {"references": ["databricks_external_location.x.id"]}})),
        ]}},
    });
    let run = Sandbox::with(&[("plan.json", &plan.to_string())]).check("--cloud aws");
    assert_eq!((&run.only("file-access")["subject"], run.count("owner-missing")), (&json!("raw"), 1));
}

#[test]
fn a_service_principal_is_known_however_long_its_address() {
    let name = "a_service_principal_that_loads_the_files_of_the_raw_layer";
    let robot = resource("service_principal", name, &["display_name = \"robot\""]);
    let id = format!("databricks_service_principal.{name}.application_id");
    let run = check(&[&robot, &grant("g", "external_location = \"raw\"", &id, "READ_FILES")]).exits(0);
    assert!(!run.stdout.contains("file-access"), "{}", run.stdout);
}

#[test]
fn everybody_may_use_the_catalog_main() {
    let gaps = |schema: &str| {
        check(&[&grant("g", &format!("schema = \"{schema}\""), "\"analysts\"", "USE_SCHEMA")]).count("usage-missing")
    };
    assert_eq!((gaps("main.default"), gaps("shop.default")), (0, 1));
}

#[test]
fn a_retired_privilege_on_a_catalog_counts_as_what_it_becomes() {
    let main = grant("u", SHOP, "\"analysts\"", "USAGE") + &grant("c", SHOP, "\"builders\"", "CREATE");
    let sandbox = Sandbox::with(&[("main.tf", &main)]);
    let run = sandbox.check("").exits(1).says("gets USE_CATALOG instead").says("gets CREATE_SCHEMA instead");
    assert_eq!(run.count("invalid-privilege"), 2);
    sandbox.run("who-can USE_CATALOG shop").exits(0).says("analysts");
    sandbox.run("list grants").exits(0).says("CREATE SCHEMA");
}

#[test]
fn the_blocks_of_a_file_that_lack_an_owner_are_one_finding_for_each_kind() {
    let schema = |name: &str| resource("schema", name, &["catalog_name = \"shop\"", &format!("name = \"{name}\"")]);
    let run = check(&[&resource("catalog", "c", &["name = \"shop\""]), &schema("raw"), &schema("gold")]);
    let missing = Vec::from_iter(run.findings().into_iter().filter(|finding| finding["rule"] == "owner-missing"));
    assert_eq!(Vec::from_iter(missing.iter().map(|finding| &finding["subject"])), ["shop", "shop.raw"]);
    assert_eq!(missing[1]["related"][0]["line"], 8);
    run.says("the same goes for `shop.gold`");
}

#[test]
fn a_grant_with_a_misspelt_argument_is_unchecked() {
    let single = grant("g", SHOP, "\"account users\"", "BROWSE");
    let several = resource("grants", "g", &[SHOP, "grant {\nprincipal = \"a\"\nprivileges = [\"BROWSE\"]\n}"]);
    for whole in [single, several] {
        assert_eq!(check(&[&whole]).count("unchecked"), 0);
        check(&[&whole.replace("shop", "")]).says("is missing or has no value").only("unchecked");
        for (argument, slip) in [("privileges", "privilege"), ("principal", "principals"), ("catalog", "catalogue")] {
            let finding = check(&[&whole.replace(argument, slip)]).only("unchecked");
            assert!(finding["message"].as_str().unwrap().contains(&format!("`{argument}`")), "{finding}");
        }
    }
}
