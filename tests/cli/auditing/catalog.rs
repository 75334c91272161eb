//! Drift in Unity Catalog, and what Databricks puts there itself.

use serde_json::json;

use super::{LOADER, Workspace, member, table};

#[test]
fn a_workspace_that_matches_is_clean() {
    Workspace::new().finds(&[]).exits(0).says("Not audited, since the export leaves them out: permissions of");
}

fn with_people() -> Workspace {
    let workspace = Workspace::new();
    workspace.edit("brickguard.yml", "governance:", "governance:\n  pii_cleared: owners");
    let columns = "{id: LONG NOT NULL, email: STRING, sum: 'NUMERIC(10, 0)', tags: 'ARRAY<STRUCT<a: INTEGER>>'}";
    workspace
        .add_to_spec(&format!("        tables: {{people: {{columns: {columns}, pii: [email], comment: Buyers}}}}"));
    let mut people = table("people", "owners");
    people["comment"] = "Buyers".into();
    people["columns"] = json!([
        {"name": "ID", "type_text": "bigint", "nullable": false},
        {"name": "email", "type_text": "string", "mask": {"function_name": "shop.sales.brickguard_mask_string"}},
        {"name": "sum", "type_text": "decimal(10,0)"},
        {"name": "tags", "type_text": "array<struct<a:int>>"},
        {"name": "added_later", "type_text": "date"},
    ]);
    workspace.add_table(people);
    workspace
}

#[test]
fn each_declared_part_of_a_table_is_compared() {
    with_people().finds(&[]);
    for (from, to, message) in [
        ("brickguard_mask_string", "show_everything", "is masked by `shop.sales.show_everything`"),
        ("shop.sales.brickguard", "shop.other.brickguard", "is masked by `shop.other.brickguard_mask_string`"),
        (r#""mask""#, r#""other""#, "has no mask"),
        ("bigint", "int", "`columns[id].type_text` is int"),
        ("false", "true", "`columns[id].nullable` is true"),
        (r#""sum""#, r#""total""#, "`columns[sum]` is in the spec and not in the export"),
        ("Buyers", "Sellers", "`comment` is Sellers"),
    ] {
        let workspace = with_people();
        workspace.edit("export/tables/shop.sales.json", from, to);
        workspace.finds(&["drift shop.sales.people"]).exits(1).says(message);
    }
}

#[test]
fn a_swapped_mask_is_put_back_before_any_grant() {
    let workspace = with_people();
    workspace.edit("export/tables/shop.sales.json", "brickguard_mask_string", "show_everything");
    workspace.grant("schema/shop.sales", json!({"readers": ["USE_SCHEMA"]}));
    let mask =
        "ALTER TABLE `shop`.`sales`.`people` ALTER COLUMN `email` SET MASK `shop`.`sales`.`brickguard_mask_string`;";
    assert_eq!(workspace.sql(""), [mask, "GRANT SELECT ON SCHEMA `shop`.`sales` TO `readers`;"]);
}

fn add_storage(workspace: &Workspace, name: &str, owner: &str, comment: &str) {
    let role = json!({"role_arn": "arn:aws:iam::123456789012:role/lake"});
    let isolated = "ISOLATION_MODE_ISOLATED";
    workspace.add(
        "storage-credentials",
        json!({"name": name, "owner": owner, "isolation_mode": isolated, "aws_iam_role": role}),
    );
    let location = json!({"name": name, "owner": owner, "isolation_mode": isolated, "url": "s3://lake/data",
        "credential_name": name, "comment": comment});
    workspace.add("external-locations", location);
    for kind in ["storage_credential", "external_location"] {
        workspace.grant(&format!("{kind}/{name}"), json!({}));
        workspace.set(&format!("bindings/{kind}/{name}"), json!([{"workspace_id": 42}]));
    }
}

#[test]
fn what_storage_reaches_and_as_whom_is_compared() {
    for (file, from, to, message) in [
        (
            "external-locations",
            r#""credential_name":"lake""#,
            r#""credential_name":"other""#,
            "`credential_name` is other",
        ),
        ("external-locations", r#""comment""#, r#""read_only":true,"comment""#, "`read_only` is true"),
        ("storage-credentials", "role/lake", "role/admin", "`aws_iam_role.role_arn` is"),
    ] {
        let workspace = Workspace::new();
        workspace.edit("brickguard.yml", "governance:", "governance:\n  storage_admins: owners");
        workspace.add_to_spec(
            "storage:
  credentials: {lake: {identity: 'arn:aws:iam::123456789012:role/lake', scope: 's3://lake/'}}
  locations: {lake: {url: 's3://lake/data/', credential: lake, purpose: managed-storage}}",
        );
        add_storage(&workspace, "lake", "owners", "Managed storage.");
        workspace.finds(&[]);
        workspace.edit(&format!("export/{file}.json"), from, to);
        assert_eq!(workspace.audit("").exits(1).says(message).only("drift")["subject"], "lake");
    }
}

#[test]
fn the_workspace_catalog_is_excused_but_not_what_people_add_to_it() {
    let (workspace, admins) = (Workspace::new(), "_workspace_admins_acme_42");
    add_storage(&workspace, "acme", admins, "");
    workspace.add(
        "catalogs",
        json!({"name": "acme", "owner": admins, "isolation_mode": "ISOLATED", "storage_root": "s3://lake/data"}),
    );
    workspace.set("bindings/catalog/acme", json!([{"workspace_id": 42}]));
    workspace.set("schemas/acme", json!([]));
    workspace.grant("catalog/acme", json!({"_workspace_users_acme_42": ["USE_CATALOG"]}));
    workspace.finds(&[]);
    workspace.grant("external_location/acme", json!({"readers": ["WRITE_FILES"]}));
    workspace.audit("").only("file-access");
    workspace.edit("export/external-locations.json", admins, "owners");
    workspace.audit("").only("location-purpose");
}

#[test]
fn a_catalog_that_only_the_workspace_has_is_named_once_and_judged() {
    let workspace = Workspace::new();
    workspace.add("catalogs", json!({"name": "side", "owner": "owners", "isolation_mode": "OPEN"}));
    workspace.set("schemas/side", json!([]));
    workspace.grant("catalog/side", json!({"account users": ["ALL_PRIVILEGES"]}));
    assert_eq!(workspace.finds(&["drift side", "broad-access side"]).only("drift")["severity"], "warning");
    assert_eq!(workspace.sql(""), [""; 0]);
}

#[test]
fn the_metastore_is_held_to_its_grants_only_where_the_spec_states_some() {
    let workspace = Workspace::new();
    let grants = json!({"account users": ["CREATE_CATALOG", "USE_MARKETPLACE_ASSETS"], "owners": ["CREATE_SHARE"],
        "_workspace_admins_acme_42": ["CREATE_CATALOG"], "testers": ["CREATE_SHARE"]});
    workspace.grant("metastore/m", grants);
    assert_eq!(workspace.sql(""), [""; 0]);
    workspace.edit("brickguard.yml", "governance:", "governance:\n  metastore_grants: {owners: [CREATE SHARE]}");
    let unseen = Workspace::new();
    unseen.write("brickguard.yml", workspace.read("brickguard.yml"));
    unseen.finds(&["unchecked metastore"]).says("the grants on the metastore were not compared");
    let dev = "environments:\n  dev: {workspaces: [41], governance: {metastore_grants: {testers: [CREATE SHARE]}}}";
    workspace.edit("brickguard.yml", "environments:", dev);
    assert_eq!(workspace.sql("-t prod"), ["REVOKE CREATE CATALOG ON METASTORE FROM `account users`;"]);
}

#[test]
fn a_group_is_held_to_its_members() {
    let workspace = Workspace::new();
    workspace.set(
        "groups",
        json!([{"id": "2", "displayName": "owners", "members": [member("a"), member("b"), member("eve")]}]),
    );
    workspace.finds(&["drift owners"]).says("`eve@example.com` is in `owners`");
    // The export does not say who this is, so it may be the one that the spec lists.
    workspace.set("groups", json!([{"id": "2", "displayName": "owners", "members": [member("a"), {"value": "9"}]}]));
    workspace.finds(&[]).says("the members of `owners`.");
    // This list may leave out the members of every group, and the account's answer does not.
    workspace.set("groups", json!([{"id": "2", "displayName": "owners"}]));
    workspace.finds(&["unchecked shop"]).says("not all members of `owners` are known").says("the members of `owners`.");
    workspace.set("account-groups/2", json!({"id": "2", "displayName": "owners"}));
    workspace.finds(&["drift owners", "owner-group-small owners"]).exits(1);
}

#[test]
fn a_table_may_stay_with_a_creator_whom_the_spec_lets_create_it() {
    let workspace = Workspace::new();
    workspace.add_table(table("made_by_job", LOADER));
    workspace.grant("catalog/shop", json!({"readers": ["USE_CATALOG"], LOADER: ["USE_CATALOG"]}));
    workspace.grant(
        "schema/shop.sales",
        json!({"readers": ["USE_SCHEMA", "SELECT"], LOADER: ["USE_SCHEMA", "CREATE_TABLE"]}),
    );
    workspace.audit("").exits(1).says("is owned by `33333333");
    workspace.edit("brickguard.yml", "[SELECT]", &format!("[SELECT], {LOADER}: [CREATE TABLE]"));
    workspace.finds(&[]);
}

#[test]
fn a_listing_that_failed_is_unchecked_and_nothing_else() {
    for name in [
        "policies",
        "groups",
        "catalogs",
        "schemas/shop",
        "tables/shop.sales",
        "grants/catalog/shop",
        "warehouses",
        "metastore",
    ] {
        for content in ["", "{\"error_code\": \"PERMISSION_DENIED\"}"] {
            let workspace = with_people();
            workspace.write(&format!("export/{name}.json"), content);
            match name {
                "policies" => {
                    workspace.add_to_spec(
                        "personas: {analyst: {node_types: [m5d.large]}}\ntags: {domain: a, environment: b}",
                    );
                    workspace.add("jobs", json!({"job_id": 1, "settings": super::job_settings()}));
                }
                "warehouses" => workspace.add_to_spec("warehouses: {bi: {}}"),
                _ => {}
            }
            let run = workspace.finds(&[&format!("unchecked export/{name}.json")]).exits(1);
            assert!(!run.stderr.contains(&format!("no {name}")), "{}", run.stderr);
        }
    }
}

#[test]
fn a_locations_file_does_not_stand_for_the_credential_of_the_same_name() {
    for listing in ["grants", "bindings"] {
        let workspace = Workspace::new();
        add_storage(&workspace, "lake", "owners", "Managed storage.");
        std::fs::remove_file(workspace.path(&format!("export/{listing}/storage_credential/lake.json"))).unwrap();
        workspace.audit("").exits(1).says(&format!("the export lacks the {listing} of `storage_credential lake`"));
    }
}
