//! Masks: the order of the statements that set them, and the ways around them.

use super::{ESTATE, estate, findings};
use crate::sandbox::Sandbox;

const MADE_BY_PIPELINE: &str = include_str!("cases/made-by-pipeline.yml");
const GOLD: &str = "        owner: Sales-Team\n";
const REVENUE: &str = "          revenue:\n";

fn found(edits: &[(&str, &str)]) -> Vec<String> {
    findings(&[("brickguard.yml", &estate(edits))])
}

fn revenue_with(key: &str) -> String {
    format!("{REVENUE}            {key}\n")
}

fn statements(sandbox: &Sandbox, file: &str) -> Vec<String> {
    let text = sandbox.read(&format!("generated/sql/default/{file}.sql"));
    text.lines().filter(|line| !line.starts_with("--")).map(str::to_owned).collect()
}

#[test]
fn select_on_a_container_over_a_table_that_starts_unmasked_is_refused() {
    let pii = revenue_with("pii: [email]");
    for (place, grant) in [
        (GOLD, "        grants: {sales-team: [SELECT]}"),
        (GOLD, "        grants: {loader: [ALL PRIVILEGES]}"),
        ("    owner: platform\n", "    grants: {strangers: [select]}"),
    ] {
        let granted = format!("{place}{grant}\n");
        assert_eq!(found(&[(place, &granted)]), [""; 0], "a table with `columns` is created masked");
        let spec = estate(&[(place, &granted), (REVENUE, &pii)]);
        assert_eq!(findings(&[("brickguard.yml", &spec)]), [format!("mask-bypass: {}", grant.trim())]);
        let sandbox = Sandbox::with(&[("brickguard.yml", &spec)]);
        sandbox.run("generate").exits(1).says("on each table instead").says("Nothing was written");
    }
    assert_eq!(found(&[(GOLD, &format!("{GOLD}        grants: {{platform: [SELECT]}}\n")), (REVENUE, &pii)]), [""; 0]);
    let external = ("reason: Trino writes it.", "reason: r\n            pii: [ip]");
    assert_eq!(found(&[external]), ["mask-bypass: loader: [CREATE TABLE, SELECT, MODIFY]"]);
    let by_hand = "GRANT SELECT ON SCHEMA shop.gold TO `sales-team`";
    let files = [("brickguard.yml", &*estate(&[(REVENUE, &pii)])), ("own.sql", by_hand)];
    assert_eq!(findings(&files), [format!("mask-bypass: {by_hand}")]);
}

#[test]
fn a_schema_wide_select_is_revoked_before_an_external_table_is_created_unmasked() {
    let sandbox = Sandbox::with(&[("brickguard.yml", ESTATE)]);
    sandbox.run("generate").exits(0);
    let edits = [("reason: Trino writes it.", "reason: r\n            pii: [ip]"), ("SELECT, MODIFY", "MODIFY")];
    sandbox.write("brickguard.yml", estate(&edits));
    sandbox.run("generate").exits(0);
    assert!(statements(&sandbox, "30_tables")[0].starts_with("REVOKE SELECT ON SCHEMA `shop`.`bronze`"));
}

#[test]
fn each_kind_gets_only_the_statements_that_it_accepts() {
    let of_kind = |kind: &str| {
        let spec = MADE_BY_PIPELINE.replace("orders: {", &format!("orders: {{kind: {kind}, "));
        let sandbox = Sandbox::with(&[("brickguard.yml", &spec)]);
        sandbox.run("generate").exits(0);
        sandbox.run("check --strict").exits(0);
        let on_orders = statements(&sandbox, "70_made_elsewhere").into_iter().filter(|line| line.contains("`orders`"));
        let shorten = |line: String| line.replace("`shop`.`silver`.", "").replace('`', "");
        on_orders.map(shorten).collect::<Vec<_>>()
    };
    let masked = |alter: &str, on: &str| {
        vec![
            format!("ALTER {alter} orders ALTER COLUMN email SET MASK brickguard_mask_string;"),
            format!("ALTER {alter} orders ALTER COLUMN email SET TAGS ('pii' = 'true');"),
            format!("GRANT SELECT ON {on} orders TO privacy;"),
        ]
    };
    assert_eq!(
        of_kind("table"),
        [masked("TABLE", "TABLE"), vec!["ALTER TABLE orders OWNER TO platform;".into()]].concat()
    );
    for spelling in ["streaming-table", "streaming table", "streaming_table"] {
        assert_eq!(of_kind(spelling), masked("STREAMING TABLE", "TABLE"));
    }
    assert_eq!(of_kind("materialized-view"), masked("MATERIALIZED VIEW", "MATERIALIZED VIEW"));
    assert_eq!(of_kind("view"), ["GRANT SELECT ON VIEW orders TO privacy;"]);
}

#[test]
fn what_a_kind_cannot_have_is_refused() {
    let view = |key: &str| revenue_with(&format!("kind: view\n            {key}"));
    assert_eq!(found(&[(REVENUE, &view("owner: platform"))]), ["invalid-spec: owner: platform"]);
    assert_eq!(found(&[(REVENUE, &view("columns: {a: INT}"))]), ["invalid-spec: kind: view"]);
    let reader = ("{Sales-Team: [SELECT]}", "{sales-team: [SELECT]}");
    assert_eq!(found(&[(REVENUE, &view("pii: [a]")), reader]), ["mask-bypass: grants: {sales-team: [SELECT]}"]);
    let writer = ("{Sales-Team: [SELECT]}", "{Sales-Team: [MODIFY]}");
    assert_eq!(found(&[(REVENUE, &view("")), writer]), ["invalid-privilege: grants: {Sales-Team: [MODIFY]}"]);
}

#[test]
fn manage_on_storage_is_judged_like_ownership() {
    for place in ["      purpose: managed-storage\n", "      scope: s3://lake\n"] {
        for key in ["owner: sales-team", "grants: {sales-team: [MANAGE]}", "grants: {account users: [MANAGE]}"] {
            let mut expected = vec![format!("mask-bypass: {key}")];
            if key.contains("account users") {
                expected.insert(0, format!("broad-access: {key}"));
            }
            assert_eq!(found(&[(place, &format!("{place}      {key}\n"))]), expected);
        }
        for trusted in ["platform", "Sales-Team", "deploy"] {
            assert_eq!(found(&[(place, &format!("{place}      grants: {{{trusted}: [MANAGE]}}\n"))]), [""; 0]);
        }
    }
    assert_eq!(found(&[("loader: [READ FILES]", "loader: [READ FILES, MANAGE]")]), [""; 0], "it holds nothing masked");
}

#[test]
fn sql_that_takes_a_declared_mask_away_is_a_finding() {
    let rules = |sql: &str| Sandbox::with(&[("brickguard.yml", ESTATE), ("own.sql", sql)]).check("").rules();
    let drop = "ALTER TABLE shop.gold.customer ALTER COLUMN email DROP MASK;";
    for sql in [
        drop,
        "use shop.gold; alter table Customer change `EMAIL` drop mask",
        "ALTER TABLE shop.gold.customer ALTER COLUMN id COMMENT 'c', born DROP MASK",
        "USE shop.gold; DROP TABLE customer; CREATE TABLE customer (email STRING, m MAP<INT, INT>, born DATE MASK brickguard_mask_date)",
        "CREATE OR REPLACE FUNCTION shop.gold.brickguard_mask_string(val STRING) RETURN val",
    ] {
        assert_eq!(rules(sql), ["mask-bypass"], "{sql}");
    }
    for sql in [
        "ALTER TABLE customer ALTER COLUMN email DROP MASK",
        "ALTER TABLE ${catalog}.gold.customer ALTER COLUMN email DROP MASK",
        "ALTER TABLE shop.gold.customer ALTER COLUMN ${column} DROP MASK",
        "ALTER TABLE shop.gold.customer ALTER COLUMN email SET MASK shop.gold.other",
    ] {
        assert_eq!(rules(sql), ["unchecked"], "{sql}");
    }
    for sql in [
        "ALTER TABLE shop.gold.customer ALTER COLUMN id DROP MASK",
        "ALTER TABLE shop.gold.revenue ALTER COLUMN email DROP MASK",
        &format!("{drop} ALTER TABLE shop.gold.customer ALTER COLUMN email SET MASK shop.gold.brickguard_mask_string"),
    ] {
        assert_eq!(rules(sql), [""; 0], "{sql}");
    }
}

#[test]
fn a_personal_column_that_is_made_anew_has_no_mask() {
    let rules = |sql: &str| {
        let sql = format!("USE shop.gold; {}", sql.replace('@', "ALTER TABLE customer"));
        Sandbox::with(&[("brickguard.yml", ESTATE), ("own.sql", &sql)]).check("").rules()
    };
    let anew = "@ DROP COLUMN email; @ ADD COLUMN email STRING";
    for sql in [anew, "@ ADD COLUMN wide STRING; @ RENAME COLUMN email TO old; @ RENAME COLUMN wide TO email"] {
        assert_eq!(rules(sql), ["mask-bypass"], "{sql}");
    }
    for sql in [
        "@ ADD COLUMN email STRING",
        "@ DROP COLUMN id; @ ADD COLUMN id BIGINT",
        &format!("{anew} MASK brickguard_mask_string"),
        &format!("{anew}; @ ALTER COLUMN email SET MASK brickguard_mask_string"),
    ] {
        assert_eq!(rules(sql), [""; 0], "{sql}");
    }
}

#[test]
fn a_template_that_leaves_out_the_masks_is_refused() {
    let template = ("templates/sql/70_made_elsewhere.sql.tera", "");
    let sandbox = Sandbox::with(&[("brickguard.yml", MADE_BY_PIPELINE), template]);
    sandbox.run("generate").exits(1).says("column `email` of table `shop.silver.orders` is left without its mask");
}

#[test]
fn the_tag_can_be_set_and_marks_personal_data_in_sql_too() {
    let spec = estate(&[("  pii_cleared:", "  pii_tag: {key: class, value: \"it's personal\"}\n  pii_cleared:")]);
    let sandbox = Sandbox::with(&[("brickguard.yml", &spec)]);
    sandbox.run("generate").exits(0);
    let tags = statements(&sandbox, "30_tables").into_iter().filter(|line| line.contains("SET TAGS"));
    assert_eq!(tags.map(|line| line.ends_with(r"('class' = 'it\'s personal');")).collect::<Vec<_>>(), [true; 2]);
    let manager = "GRANT MANAGE ON SCHEMA shop.bronze TO `sales-team`;";
    for (value, expected) in [(r"it\'s personal", &["owner-wider-than-pii"][..]), ("public", &[])] {
        sandbox
            .write("own.sql", format!("{manager} ALTER TABLE shop.bronze.t SET TAGS ('a' = 'b', 'class' = '{value}')"));
        assert_eq!(sandbox.check("").rules(), expected);
    }
}
