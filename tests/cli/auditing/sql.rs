//! `--sql` brings the workspace to the spec, and does nothing else.

use serde_json::json;

use super::{LOADER, Workspace, job_settings, table};

const EXCEPTION: &str = "exceptions: [{rule: drift, subject: SUBJECT, reason: Agreed., expires: 2099-01-01}]";

#[test]
fn it_leaves_out_what_is_excused_and_names_its_environment() {
    let workspace = Workspace::new();
    workspace.grant("catalog/shop", json!({"readers": ["USE_CATALOG"], "finance": ["USE_CATALOG"]}));
    assert_eq!(workspace.sql(""), ["REVOKE USE CATALOG ON CATALOG `shop` FROM `finance`;"]);
    assert!(workspace.read("out.sql").contains("-- For the environment `prod` only."));
    workspace.audit("--write-baseline b.json");
    assert_eq!(workspace.sql("--baseline b.json"), [""; 0]);
    workspace.add_to_spec(&EXCEPTION.replace("SUBJECT", "shop"));
    assert_eq!(workspace.sql(""), [""; 0]);
}

#[test]
fn it_grants_before_it_revokes_and_keeps_what_stands_in_for_an_excused_grant() {
    let workspace = Workspace::new();
    workspace.add_table(table("orders", "owners"));
    workspace.grant("schema/shop.sales", json!({"readers": ["USE_SCHEMA"]}));
    workspace.grant("table/shop.sales.orders", json!({"readers": ["SELECT"]}));
    let statements = [
        "GRANT SELECT ON SCHEMA `shop`.`sales` TO `readers`;",
        "REVOKE SELECT ON TABLE `shop`.`sales`.`orders` FROM `readers`;",
    ];
    assert_eq!(workspace.sql(""), statements);
    workspace.add_to_spec(&EXCEPTION.replace("SUBJECT", "shop.sales"));
    assert_eq!(workspace.sql(""), [""; 0]);
    assert!(workspace.read("out.sql").contains("-- Held back: `readers` may need this"));
}

#[test]
fn it_takes_no_table_from_the_pipeline_or_job_that_writes_it() {
    let (workspace, mut streaming) = (Workspace::new(), table("events", LOADER));
    streaming["pipeline_id"] = "p1".into();
    let tables =
        [streaming, table("loaded", LOADER), table("nightly", "ann@example.com"), table("scratch", "bob@example.com")];
    tables.into_iter().for_each(|table| workspace.add_table(table));
    workspace.add("jobs", json!({"job_id": 1, "settings": job_settings(), "run_as_user_name": "Ann@example.com"}));
    assert_eq!(workspace.sql(""), ["ALTER TABLE `shop`.`sales`.`scratch` OWNER TO `owners`;"]);
    let text = workspace.read("out.sql");
    assert!(!text.contains("events") && text.matches("-- Held back: a job may write it").count() == 2, "{text}");
    assert!(text.contains("-- Caution: `bob@example.com` loses SELECT or MODIFY"), "{text}");
    workspace.edit("brickguard.yml", "[SELECT]", &format!("[SELECT], {LOADER}: [SELECT, MODIFY]"));
    assert!(workspace.sql("").contains(&"ALTER TABLE `shop`.`sales`.`loaded` OWNER TO `owners`;".to_owned()));
}

fn with_two_environments() -> Workspace {
    let workspace = Workspace::new();
    workspace.edit("brickguard.yml", "environments:", "environments:\n  dev: {workspaces: [41]}");
    workspace.edit("brickguard.yml", "readers:", "'readers_${env}':");
    for securable in ["catalog/shop", "schema/shop.sales"] {
        workspace.edit(&format!("export/grants/{securable}.json"), "readers", "readers_prod");
    }
    workspace
}

#[test]
fn it_writes_nothing_for_another_environments_workspace() {
    let workspace = with_two_environments();
    workspace.audit("-t prod").exits(0);
    let run = workspace.audit("-t dev --sql out.sql").exits(1).says("Wrote no SQL");
    assert_eq!(run.only("drift")["message"], "the export is of a workspace of `prod`, not of `dev`");
    workspace.set("workspace", json!({"workspace_id": 7, "metastore_id": "m"}));
    workspace.audit("-t prod --sql out.sql").exits(1).says("workspace 7, which `prod` does not list");
    assert!(!workspace.path("out.sql").exists());
}

#[test]
fn it_spares_the_grants_of_an_environment_that_shares_the_catalog() {
    let workspace = with_two_environments();
    workspace.grant("catalog/shop", json!({"readers_prod": ["USE_CATALOG"], "readers_dev": ["USE_CATALOG"]}));
    assert_eq!(workspace.sql("-t prod"), ["REVOKE USE CATALOG ON CATALOG `shop` FROM `readers_dev`;"]);
    workspace.add("bindings/catalog/shop", json!({"workspace_id": 41}));
    assert_eq!(workspace.audit("-t prod").rules(), [""; 0]);
}

#[test]
fn a_name_cannot_leave_its_comment() {
    let workspace = Workspace::new();
    let owner = "eve@example.com\nDROP CATALOG shop; --";
    workspace.add_table(table("orders", owner));
    assert_eq!(workspace.sql(""), ["ALTER TABLE `shop`.`sales`.`orders` OWNER TO `owners`;"]);
}

#[test]
fn no_finding_says_to_run_what_the_script_holds_back_or_leaves_out() {
    let workspace = Workspace::new();
    workspace.add_table(table("orders", "owners"));
    workspace.grant("schema/shop.sales", json!({"readers": ["USE_SCHEMA"]}));
    workspace.grant("table/shop.sales.orders", json!({"readers": ["SELECT"], "${team}": ["SELECT"]}));
    workspace.add_to_spec(&EXCEPTION.replace("SUBJECT", "shop.sales"));
    assert_eq!(workspace.sql(""), [""; 0]);
    let run = workspace.audit("").says("`readers` may need this").says("Databricks would replace");
    assert!(!run.stdout.contains("run: "), "{}", run.stdout);
}
