//! Hand-written SQL.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{ESTATE, findings};

const LOADER: &str = "`22222222-2222-4222-8222-222222222222`";

/// Beside the estate's spec, the last line of `sql` has these findings and the others have none.
#[track_caller]
fn last_line_has(sql: &str, rules: &[&str]) {
    let last = sql.lines().last().unwrap().trim();
    let expected: Vec<_> = rules.iter().map(|rule| format!("{rule}: {last}")).collect();
    assert_eq!(findings(&[("brickguard.yml", ESTATE), ("own.sql", sql)]), expected);
}

/// With no spec, and without the one finding that says which rules need one.
fn alone(sql: &str) -> Vec<String> {
    let mut all = findings(&[("own.sql", sql)]);
    all.retain(|finding| !finding.starts_with("unchecked"));
    all
}

#[test]
fn each_rule_is_found_in_sql() {
    let owned = |kind: &str, name: &str, rest: &str| {
        format!("ALTER {kind} {name} OWNER TO platform;\nCREATE {kind} {name} {rest};")
    };
    for (sql, rule) in [
        ("USE CATALOG shop; USE gold;\nCREATE TABLE t (a INT);", "owner-missing"),
        ("ALTER SCHEMA shop.default SET OWNER TO `ana@example.com`", "owner-not-group"),
        ("ALTER CREDENTIAL lake_role OWNER TO admins", "workspace-local-group"),
        ("ALTER SERVICE CREDENTIAL queue_role OWNER TO solo", "owner-group-small"),
        ("GRANT MANAGE ON CATALOG shop TO `sales-team`", "owner-wider-than-pii"),
        ("GRANT SELECT,\n  CREATE VIEW ON SCHEMA shop.gold TO `sales-team`", "invalid-privilege"),
        ("REVOKE USAGE ON CATALOG shop FROM solo", "invalid-privilege"),
        ("GRANT SELECT ON shop.bronze.clicks TO `sales-team`", "usage-missing"),
        ("GRANT USE SCHEMA ON SCHEMA other.s TO solo", "usage-missing (w)"),
        ("GRANT BROWSE ON CATALOG shop\n  TO `di@example.com`", "grant-to-user (w)"),
        ("ALTER CATALOG other OWNER TO platform;\nGRANT BROWSE ON CATALOG other TO solo", "grant-after-transfer (w)"),
        ("GRANT ALL PRIVILEGES ON EXTERNAL LOCATION drops TO solo", "file-access"),
        ("GRANT CREATE STORAGE CREDENTIAL ON METASTORE TO solo", "storage-admin"),
        (
            "ALTER EXTERNAL LOCATION exchange SET STORAGE CREDENTIAL inbox_role;\nALTER EXTERNAL LOCATION managed SET URL 's3://lake'",
            "credential-scope",
        ),
        (&owned("VOLUME", "shop.bronze.v", "LOCATION 's3://inbox/drops/orders/v'"), "path-overlap"),
        (&owned("VOLUME", "shop.default.v", "LOCATION 's3://inbox/drops/v'"), "external-data"),
        (&owned("TABLE", "shop.bronze.t", "LOCATION 's3://inbox/exchange/t'"), "external-maintenance"),
        (&owned("CATALOG", "c", "MANAGED LOCATION 's3://elsewhere/c'"), "managed-location"),
        (&owned("CATALOG", "c", "MANAGED LOCATION 'gs://lake/c'"), "storage-wrong-cloud"),
        (&format!("GRANT READ FILES ON EXTERNAL LOCATION managed TO {LOADER}"), "mask-bypass"),
        ("CREATE STORAGE CREDENTIAL c WITH (IAM_ROLE 'x')", "invalid-statement"),
        ("GRANT SELECT ON ALL TABLES IN SCHEMA shop.gold TO solo", "invalid-statement"),
        ("GRANT BROWSE ON CATALOG shop TO solo, platform", "invalid-statement"),
        ("GRANT BROWSE ON CATALOG shop TO sales-team", "invalid-statement"),
        ("GRANT BROWSE ON CATALOG shop TO loader", "invalid-statement (w)"),
    ] {
        last_line_has(sql, &[rule]);
    }
    let location = "CREATE EXTERNAL LOCATION l URL 's3://inbox/l' WITH (STORAGE CREDENTIAL inbox_role)";
    last_line_has(
        &format!("ALTER EXTERNAL LOCATION l OWNER TO platform;\n{location}"),
        &["unchecked (w)", "location-purpose"],
    );
}

#[test]
fn a_near_miss_does_not_satisfy_a_rule() {
    let table = "USE shop.bronze; ALTER TABLE t OWNER TO platform;";
    let external = "CREATE TABLE t LOCATION 's3://inbox/exchange/t'";
    let catalog =
        |path: &str| format!("ALTER CATALOG c OWNER TO platform;\nCREATE CATALOG c MANAGED LOCATION '{path}'");
    let volume = |schema: &str| {
        format!(
            "GRANT USE SCHEMA ON SCHEMA shop.{schema} TO platform; ALTER VOLUME shop.{schema}.v OWNER TO platform;\nCREATE VOLUME shop.{schema}.v LOCATION 's3://inbox/drops/v'"
        )
    };
    for (sql, rules) in [
        (format!("{table}\n{external}; OPTIMIZE t"), &["external-maintenance"][..]),
        (format!("{table}\n{external}; VACUUM t"), &["external-maintenance"]),
        (catalog("s3://inbox/exchange/clicks/c"), &["path-overlap"]),
        (catalog(&format!("s3://lake/managed/{}", "c".repeat(132))), &[]),
        (catalog("s3://${bucket}/c"), &["unchecked (w)"]),
        (volume("`${layer}`"), &["unchecked (w)"]),
        ("ALTER SCHEMA shop.default OWNER TO `${who}`".into(), &["unchecked (w)"]),
        ("GRANT READ FILES ON EXTERNAL LOCATION drops TO `${who}`".into(), &["unchecked (w)"]),
        ("GRANT CREATE STORAGE CREDENTIAL ON METASTORE TO `${who}`".into(), &["unchecked (w)"]),
        ("USE shop.bronze;\nCREATE FUNCTION f() RETURN 1".into(), &["owner-missing"]),
    ] {
        last_line_has(&sql, rules);
    }
}

#[test]
fn an_unknown_privilege_is_an_error_only_as_a_near_miss() {
    let on_schema = |privilege: &str| format!("GRANT {privilege} ON SCHEMA shop.gold TO `sales-team`");
    for known in ["CREATE FEATURE", "READ FEATURE", "CREATE SECRET", "READ SECRET", "CREATE SERVICE"] {
        last_line_has(&on_schema(known), &[]);
    }
    for unknown in ["WRITE SECRET", "CREATE SKILL", "MANAGE ACCESS CONTROL"] {
        last_line_has(&on_schema(unknown), &["invalid-privilege (w)"]);
    }
    let misspelt = ["SELCT", "CREATE TABLES", "USESCHEMA", "READ"];
    let retired_or_misplaced = ["USAGE", "CREATE", "CREATE VIEW", "READ FILES", "MODIFY CLEAN ROOM"];
    for refused in misspelt.iter().chain(&retired_or_misplaced) {
        last_line_has(&on_schema(refused), &["invalid-privilege"]);
    }
    for securable in ["SECRET", "MODEL", "MODEL SERVICE"] {
        let sql = format!("GRANT EXECUTE ON {securable} c.s.x TO g");
        crate::sandbox::Sandbox::with(&[("own.sql", &sql)]).check("").says("no rules for this kind of securable");
    }
}

#[test]
fn manage_needs_only_the_use_privileges_above_its_securable() {
    let with_catalog = |grant: &str| {
        alone(&format!("CREATE CATALOG c MANAGED LOCATION 's3://b/m';\n{grant};\nALTER CATALOG c OWNER TO platform"))
    };
    assert_eq!(with_catalog("GRANT MANAGE ON CATALOG c TO g"), [""; 0]);
    assert_eq!(with_catalog("GRANT USE CATALOG ON CATALOG c TO g; GRANT MANAGE ON SCHEMA c.s TO g"), [""; 0]);
    assert_eq!(with_catalog("GRANT MANAGE ON SCHEMA c.s TO g").len(), 1);
    assert_eq!(with_catalog("GRANT MANAGE ON TABLE c.s.t TO g").len(), 2);
}

#[test]
fn the_final_state_is_judged() {
    for sql in [
        "GRANT READ FILES ON EXTERNAL LOCATION drops TO solo; REVOKE ALL PRIVILEGES ON EXTERNAL LOCATION DROPS FROM solo",
        "ALTER SCHEMA shop.bronze OWNER TO `ana@example.com`; ALTER SCHEMA Shop.Bronze OWNER TO platform",
        "CREATE SCHEMA shop.tmp; CREATE TABLE shop.tmp.t (a INT); DROP SCHEMA IF EXISTS shop.tmp CASCADE",
        "USE shop.bronze; CREATE TABLE a (x INT); ALTER TABLE a RENAME TO b; ALTER TABLE shop.bronze.b OWNER TO platform",
        "USE shop.gold; CREATE FUNCTION m(v STRING) RETURN v; ALTER TABLE customer ALTER COLUMN id SET MASK m",
        "USE shop.bronze; CREATE TABLE t LOCATION 's3://inbox/exchange/t'; OPTIMIZE t; VACUUM t; ALTER TABLE t OWNER TO platform",
        // A member of `Sales-Team` reaches what that group reaches.
        "GRANT SELECT ON TABLE shop.gold.customer TO platform",
    ] {
        last_line_has(sql, &[]);
    }
    let revoked_from_another = "REVOKE READ FILES ON EXTERNAL LOCATION drops FROM `Sales-Team`";
    last_line_has(
        &format!("GRANT READ FILES ON EXTERNAL LOCATION drops TO `sales-team`; {revoked_from_another}"),
        &["file-access"],
    );
}

#[test]
fn what_is_not_governance_is_passed_over() {
    let sql = r"SELECT 'GRANT x ON y TO users;', `;GRANT`, grant FROM t; -- GRANT SELECT ON t TO users
        /* GRANT /* nested */ SELECT ON t TO users; */ CREATE OR REPLACE TEMPORARY VIEW v AS SELECT r'\';
        CREATE WIDGET TEXT w DEFAULT 'a'; SHOW GRANTS ON TABLE t; SHOW CREATE TABLE t; ALTER TABLE t ADD COLUMN mask INT;
        CREATE OR REFRESH STREAMING TABLE s AS SELECT 1; EXECUTE IMMEDIATE 'SELECT 1'; SET x = 1; CREATE TABLE delta.`/a/b` (c INT);;";
    assert_eq!(findings(&[("own.sql", sql)]), [""; 0]);
    last_line_has(&format!("{sql}\nGRANT BROWSE ON CATALOG shop TO users"), &["workspace-local-group"]);
}

#[test]
fn what_cannot_be_read_is_unchecked() {
    for sql in [
        "GRANT SELECT TO solo",
        "GRANT ${what} ON CATALOG shop TO solo",
        "GRANT SELECT ON SHARE s TO RECIPIENT r",
        "GRANT SELECT ON hive_metastore.a.b TO users",
        "USE shop.gold; USE CATALOG IDENTIFIER(lower('X')); DROP TABLE t",
        "DENY SELECT ON t TO solo",
        "ALTER CATALOG shop OWNER TO current_user()",
        "ALTER SCHEMA shop.bronze OWNER TO",
        "EXECUTE IMMEDIATE 'GRANT ' || x",
        "SELECT 1\nGRANT SELECT ON t TO users",
        "IF x THEN ALTER CATALOG shop OWNER TO users",
        "GRANT BROWSE ON CATALOG shop TO `${who}`",
    ] {
        last_line_has(sql, &["unchecked (w)"]);
    }
    last_line_has("SELECT 1;\nSELECT 'open; GRANT BROWSE ON CATALOG shop TO users", &["syntax"]);
}

#[test]
fn a_script_that_python_only_holds_is_unchecked_wherever_its_grant_stands() {
    let grant = "GRANT READ FILES ON EXTERNAL LOCATION drops TO `solo`";
    let found = |head: &str| {
        findings(&[("brickguard.yml", ESTATE), ("own.py", &format!("SCRIPT = '''\n{head}\n{grant}\n'''\n"))])
    };
    for head in ["", "-- For the loader; see the ticket", "USE CATALOG shop;", "create schema s;\n-- and then"] {
        assert_eq!(found(head), [format!("unchecked (w): {grant}")], "{head}");
    }
    assert_eq!(found("Ask an admin to run this;"), [""; 0]);
}

#[test]
fn rules_that_need_a_spec_are_unchecked_once() {
    let sql = "CREATE CATALOG a;\nCREATE CATALOG b;\nALTER CATALOG a OWNER TO x;\nALTER CATALOG b OWNER TO y;";
    assert_eq!(findings(&[("own.sql", sql)]), ["unchecked (w): ALTER CATALOG a OWNER TO x;"]);
}

#[test]
fn placeholders_stand_for_the_same_name_throughout() {
    for name in ["${var.catalog}", "dwh_${env}", "{{ catalog }}", "{catalog}", "<CATALOG>", "IDENTIFIER(:c)", "$c"] {
        let create = format!("CREATE SCHEMA {name}.s;");
        assert_eq!(alone(&create), [format!("owner-missing: {create}")]);
        let rest = format!("GRANT USE CATALOG ON CATALOG {name} TO g; USE CATALOG {name}; ALTER SCHEMA s OWNER TO g");
        assert_eq!(alone(&format!("{create}{rest}")), [""; 0]);
    }
    assert_eq!(alone("CREATE SCHEMA IDENTIFIER(:c || '.s'); DROP CATALOG IDENTIFIER(:c)"), [""; 0]);
}

#[test]
fn notebook_cells_end_statements_and_may_be_magic() {
    let cells = [
        "-- Databricks notebook source\n-- MAGIC %md\n-- MAGIC Don't GRANT BROWSE ON CATALOG c TO users",
        "USE CATALOG c",
        "-- MAGIC %sql\n-- MAGIC GRANT BROWSE ON CATALOG TO admins",
        "-- MAGIC %python\n-- MAGIC spark.sql(f'GRANT {x}')",
    ];
    let expected = [
        "workspace-local-group: -- MAGIC GRANT BROWSE ON CATALOG TO admins",
        "unchecked (w): -- MAGIC spark.sql(f'GRANT {x}')",
    ];
    for line_end in ["\n", "\r\n", "\r"] {
        assert_eq!(
            findings(&[("book.sql", &cells.join("\n\n-- COMMAND ----------\n\n").replace('\n', line_end))]),
            expected
        );
    }
}

#[test]
fn sql_is_judged_with_the_environment_that_it_is_about() {
    let spec = "version: 1\ncloud: gcp\nenvironments: {dev: {}, prod: {}}
principals: {groups: {ops: {members: [a@x.org, b@x.org]}}}\ngovernance: {deployer: d@x.org, metastore_root: 'gs://r'}
catalogs:\n  c_${env}: {owner: ops, schemas: {s: {grants: {readers: [SELECT]}}}}\n";
    let files = [
        ("brickguard.yml", spec),
        ("any.sql", "GRANT MODIFY ON c_prod.s.t TO readers"),
        ("dev/a.sql", "CREATE CATALOG x; ALTER CATALOG x OWNER TO ops"),
        ("dev/b.sql", "GRANT SELECT ON c_prod.s.t TO readers"),
        ("prod/a.sql", "CREATE CATALOG x"),
    ];
    assert_eq!(findings(&files), ["owner-missing: CREATE CATALOG x"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, cases: 3000, ..Default::default() })]

    #[test]
    fn no_sequence_of_words_panics(words in prop::collection::vec(prop::sample::select(WORDS.split('|').collect::<Vec<_>>()), 0..14)) {
        let source = brickguard::source::Source::new("x.sql", words.join(" "));
        let script = brickguard::unity::sql::Script::read(&source);
        let inputs = brickguard::unity::Inputs { written: vec![&script], ..Default::default() };
        let model = inputs.cases().next().unwrap().model;
        let gives_nothing = model.objects().all(|(_, object)| object.owner.is_none() && object.grants.values().all(Vec::is_empty));
        prop_assert!(gives_nothing || words.iter().any(|word| word.contains("GRANT") || word.contains("OWNER")));
    }
}

const WORDS: &str = "GRANT SELECT ON|REVOKE ALL ON|CREATE|ALTER|DROP|USE|SET|TAG ON|COLUMN|TABLE|SCHEMA|CATALOG|METASTORE|\
    EXTERNAL LOCATION|TO|FROM|OWNER TO|RENAME TO|MASK|LOCATION|URL|OPTIONS|path|TAGS|IDENTIFIER(|(|)|,|.|;|a|a.b|a.b.c|'é'|'|`|\\|${|}|BEGIN|VACUUM";

#[test]
fn a_managed_location_is_not_excused_by_the_root_or_by_a_neighbouring_environment() {
    let spec = |dev: &str| {
        format!(
            "version: 1\ncloud: gcp\nworkspaces: [1]\nenvironments: {{dev: {dev}, prod: {{}}}}
principals: {{groups: {{ops: {{members: [a@x.org, b@x.org]}}}}}}
governance: {{deployer: d@x.org, storage_admins: ops, metastore_root: 'gs://root'}}
storage:
  credentials:\n    key_${{env}}: {{scope: 'gs://b'}}
  locations:\n    lake_${{env}}: {{url: 'gs://b/${{env}}', credential: 'key_${{env}}', purpose: managed-storage}}\n"
        )
    };
    let sql = |path: &str| format!("CREATE CATALOG c MANAGED LOCATION '{path}'; ALTER CATALOG c OWNER TO ops");
    let rules = |spec: &str, sql: &str| {
        crate::sandbox::Sandbox::with(&[("brickguard.yml", spec), ("own.sql", sql)]).check("").rules()
    };
    assert_eq!(rules(&spec("{}"), &sql("gs://b/prod/c")), [""; 0]);
    assert_eq!(rules(&spec("{}"), &sql("gs://root/c")), ["managed-location"]);
    let astray = spec("{catalogs: {x: {owner: ops, managed_location: 'gs://b/prod/x'}}}");
    assert_eq!(rules(&astray, &sql("gs://b/prod/c")), ["managed-location"]);
}

#[test]
fn a_location_on_a_credential_with_no_known_scope_is_unchecked() {
    let sql = "ALTER CREDENTIAL other OWNER TO platform;
        CREATE EXTERNAL LOCATION l URL 's3://b/l' WITH (STORAGE CREDENTIAL other) COMMENT 'c'; ALTER EXTERNAL LOCATION l OWNER TO platform";
    let sandbox = crate::sandbox::Sandbox::with(&[("brickguard.yml", ESTATE), ("own.sql", sql)]);
    sandbox.check("").says("no spec gives the scope of credential `other`");
}
