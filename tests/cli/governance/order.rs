//! What one hand-written statement may clear of another's work.

use super::ESTATE;
use crate::sandbox::Sandbox;

const GRANT: &str = "GRANT READ FILES ON EXTERNAL LOCATION drops TO solo;";
const REVOKE: &str = "REVOKE READ FILES ON EXTERNAL LOCATION drops FROM solo;";
const DROP_MASK: &str = "ALTER TABLE shop.gold.customer ALTER COLUMN email DROP MASK;";
const SET_MASK: &str = "ALTER TABLE shop.gold.customer ALTER COLUMN email SET MASK shop.gold.brickguard_mask_string;";

fn rules(files: &[(&str, &str)]) -> Vec<String> {
    Sandbox::with(&[&[("brickguard.yml", ESTATE)], files].concat()).check("--today 2030-01-01").rules()
}

#[test]
fn a_revoke_in_a_branch_or_loop_clears_nothing_and_one_after_it_does() {
    for block in [
        "BEGIN IF x THEN SELECT 1; @ END IF; END;",
        "BEGIN IF x THEN IF y THEN SELECT 1; END IF; @ ELSE SELECT 2; END IF; END;",
        "BEGIN CASE x WHEN 1 THEN SELECT 1; @ END CASE; END;",
        "BEGIN again: WHILE x DO SELECT 1; @ END WHILE again; END;",
        "BEGIN FOR r AS SELECT * FROM t DO SELECT 1; @ END FOR; END;",
        "BEGIN REPEAT SELECT 1; @ UNTIL x END REPEAT; END;",
        "BEGIN IF CASE WHEN a THEN IF(b, c, d) END THEN SET y = CASE WHEN a THEN IF(b, 1, 2) END; @ END IF; END;",
        "BEGIN IF x THEN SET y = CASE WHEN a THEN 1 ELSE CASE WHEN b THEN 2 END END; @ END IF; END;",
        "BEGIN CASE WHEN x THEN SELECT 1; WHEN y THEN again: LOOP LEAVE again; END LOOP again; @ END CASE; END;",
        "BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION BEGIN BEGIN SELECT 1; END; @ END; SELECT 2; END;",
        "{% for x in xs %} @ {% endfor %}",
        "{% if x %} @ SELECT 1 {% endif %};",
    ] {
        let inside = format!("{GRANT}\n{}", block.replace('@', REVOKE));
        assert_eq!(rules(&[("own.sql", &inside)]), ["file-access"], "{inside}");
        let after = format!("{GRANT}\n{}\n{REVOKE}", block.replace('@', ""));
        assert_eq!(rules(&[("own.sql", &after)]), [""; 0], "{after}");
    }
    let in_part = format!("{GRANT} {{% if x %}} {} {{% endif %}};", REVOKE.trim_end_matches(';'));
    assert_eq!(rules(&[("own.sql", &in_part)]), ["file-access"]);
    let procedure = format!("{GRANT} CREATE PROCEDURE shop.gold.p() AS BEGIN SELECT 1; {REVOKE} END;");
    assert!(rules(&[("own.sql", &procedure)]).contains(&"file-access".into()));
    let after_query = format!("{GRANT} SELECT CASE WHEN a THEN IF(b, 1, 2) END FROM t; {REVOKE}");
    assert_eq!(rules(&[("own.sql", &after_query)]), [""; 0]);
}

#[test]
fn what_undoes_a_migration_does_not_excuse_it() {
    let owner = |name: &str| owner("SCHEMA shop.bronze", name);
    for (up, down) in [
        (owner("ana@example.com"), owner("platform")),
        (location("URL 's3://inbox/exchange/in'"), location("URL 's3://inbox/drops'")),
        (location("STORAGE CREDENTIAL lake_role"), location("STORAGE CREDENTIAL inbox_role")),
        (DROP_MASK.into(), SET_MASK.into()),
    ] {
        let alone = rules(&[("1.up.sql", &up)]);
        assert!(!alone.is_empty(), "{up}");
        assert_eq!(rules(&[("1.up.sql", &up), ("1.down.sql", &down)]), alone, "{down}");
        assert_eq!(rules(&[("1.sql", &format!("{up}\n-- +goose Down\n{down}"))]), alone, "{down}");
        assert_eq!(rules(&[("1.sql", &up), ("2.sql", &down)]), [""; 0], "{down}");
    }
}

#[test]
fn a_mask_is_set_again_only_by_what_runs_after_the_drop() {
    assert_eq!(rules(&[("a.sql", DROP_MASK), ("b.sql", SET_MASK)]), ["mask-bypass"]);
    assert_eq!(rules(&[("rollback.sql", &format!("{DROP_MASK}{SET_MASK}"))]), [""; 0]);
    let in_branch = format!("{{% if x %}} {SET_MASK} {{% endif %}}");
    assert_eq!(rules(&[("1.sql", DROP_MASK), ("2.sql", &in_branch)]), ["mask-bypass"]);
    let function = format!("def again():\n    spark.sql('{DROP_MASK}')\n    spark.sql('{SET_MASK}')\n");
    assert_eq!(rules(&[("masks.py", &function)]), [""; 0]);
}

#[test]
fn a_declared_table_that_is_made_anew_has_lost_its_masks() {
    let swap = |columns: &str| {
        format!("USE shop.gold; CREATE TABLE n ({columns}); DROP TABLE customer; ALTER TABLE n RENAME TO customer;")
    };
    let one_masked = "email STRING, born DATE MASK brickguard_mask_date";
    assert_eq!(rules(&[("own.sql", &swap(one_masked))]), ["mask-bypass"]);
    assert_eq!(rules(&[("own.sql", &(swap(one_masked) + SET_MASK))]), [""; 0]);
    for container in ["SCHEMA shop.gold", "CATALOG shop"] {
        let sql = format!("DROP {container} CASCADE; CREATE SCHEMA shop.gold; USE shop.gold;");
        assert_eq!(rules(&[("own.sql", &format!("{sql} CREATE TABLE customer ({one_masked})"))]), ["mask-bypass"]);
    }
}

#[test]
fn a_rename_keeps_what_the_files_say_about_the_new_name() {
    let grant = |table: &str| format!("GRANT SELECT ON shop.gold.{table} TO `ana@example.com`;");
    let rename = |table: &str| format!("ALTER TABLE shop.gold.n RENAME TO {table};");
    assert_eq!(rules(&[("a.sql", &grant("t")), ("b.sql", &rename("t"))]), ["grant-to-user"]);
    assert_eq!(rules(&[("own.sql", &(grant("n") + &rename("customer")))]), ["grant-to-user"]);
    assert_eq!(rules(&[("own.sql", &(rename("customer") + DROP_MASK))]), ["mask-bypass"]);
}

#[test]
fn a_drop_that_only_undoes_a_migration_takes_no_mask_from_a_later_one() {
    let table =
        "CREATE TABLE IF NOT EXISTS shop.gold.customer (email STRING, born DATE MASK shop.gold.brickguard_mask_date);";
    for dropped in ["SCHEMA shop.gold", "TABLE shop.gold.customer"] {
        let first = format!("CREATE SCHEMA IF NOT EXISTS shop.gold;\n-- +goose Down\nDROP {dropped};");
        assert_eq!(rules(&[("1.sql", &first), ("2.sql", table)]), [""; 0], "{dropped}");
        assert_eq!(rules(&[("1.sql", &(first + table))]), ["mask-bypass"], "{dropped}");
    }
}

fn owner(securable: &str, name: &str) -> String {
    format!("ALTER {securable} OWNER TO `{name}`;")
}

fn location(change: &str) -> String {
    format!("ALTER EXTERNAL LOCATION drops SET {change};")
}

/// `fault` alone breaks `rule`, and `mend` clears that only where it is sure to run later.
#[track_caller]
fn is_mended_only_for_sure(rule: &str, fault: &str, mend: &str) {
    let (both, rule) = (format!("{fault}\n{mend}"), rule.to_owned());
    for sure in [&[("own.sql", both.as_str())][..], &[("1.sql", fault), ("2.sql", mend)]] {
        assert!(!rules(sure).contains(&rule), "{rule}: {sure:?}");
    }
    assert!(rules(&[("a.sql", fault), ("b.sql", mend)]).contains(&rule), "{rule}: {both}");
    for block in [
        "BEGIN IF x THEN SELECT 1; @ END IF; END;",
        "{% for x in xs %} @ {% endfor %}",
        "CREATE PROCEDURE shop.gold.p() AS BEGIN SELECT 1; @ END;",
    ] {
        let doubtful = format!("{fault}\n{}", block.replace('@', mend));
        assert!(rules(&[("own.sql", &doubtful)]).contains(&rule), "{rule}: {doubtful}");
    }
}

#[test]
fn an_owner_is_replaced_only_by_what_is_sure_to_run_later() {
    for (rule, securable, bad, good) in [
        ("owner-not-group", "SCHEMA shop.bronze", "ana@example.com", "platform"),
        ("unchecked", "SCHEMA shop.bronze", "${who}", "platform"),
        ("owner-group-small", "SCHEMA shop.bronze", "solo", "platform"),
        ("workspace-local-group", "SCHEMA shop.bronze", "admins", "platform"),
        ("broad-access", "SCHEMA shop.bronze", "account users", "platform"),
        ("usage-missing", "SCHEMA shop.bronze", "privacy_2", "platform"),
        ("owner-wider-than-pii", "SCHEMA shop.gold", "sales-team", "platform"),
        ("mask-bypass", "EXTERNAL LOCATION managed", "sales-team", "platform"),
    ] {
        is_mended_only_for_sure(rule, &owner(securable, bad), &owner(securable, good));
    }
    let (bad, good) = (owner("SCHEMA shop.bronze", "ana@example.com"), owner("SCHEMA shop.bronze", "platform"));
    let function = format!("spark.sql('{bad}')\ndef mend():\n    spark.sql('{good}')\n");
    assert_eq!(rules(&[("own.py", &function)]), ["owner-not-group"]);
    // A mend in its own file does not speak for another file, and a sure one clears all that it follows.
    assert_eq!(rules(&[("a.sql", &bad), ("b.sql", &format!("{bad}{good}"))]), ["owner-not-group"]);
    assert_eq!(rules(&[("1.sql", &bad), ("2_a.sql", &bad), ("2_b.sql", &good)]), ["owner-not-group"]);
    let in_branch = format!("{{% if x %}} {good} {{% endif %}}");
    assert_eq!(rules(&[("1.sql", &bad), ("2_a.sql", &in_branch), ("2_b.sql", &good)]), [""; 0]);
    // The generated SQL would bring the spec's owner back.
    let spec = ESTATE.replace("      bronze:\n", "      bronze:\n        owner: ana@example.com\n");
    let sandbox = Sandbox::with(&[("brickguard.yml", &spec), ("own.sql", &good)]);
    assert!(sandbox.check("--today 2030-01-01").rules().contains(&"owner-not-group".into()));
}

#[test]
fn any_file_that_undoes_nothing_may_give_the_first_owner() {
    let (create, good) = ("CREATE SCHEMA shop.more;", owner("SCHEMA shop.more", "platform"));
    for name in ["all_owners.sql", "owners.sql"] {
        assert_eq!(rules(&[("create.sql", create), (name, &good)]), [""; 0], "{name}");
    }
    assert_eq!(rules(&[("own.sql", &format!("{create} {{% if x %}} {good} {{% endif %}}"))]), [""; 0]);
    assert_eq!(rules(&[("create.sql", create), ("rollback.sql", &good)]), ["owner-missing"]);
    assert_eq!(rules(&[("rollback.sql", &format!("{create}{good}"))]), [""; 0]);
}

#[test]
fn a_path_or_credential_is_replaced_only_by_what_is_sure_to_run_later() {
    let home = location("URL 's3://inbox/drops'");
    for (rule, bad) in [
        ("storage-wrong-cloud", "gs://inbox/x"),
        ("credential-scope", "s3://lake/x"),
        ("path-overlap", "s3://inbox/exchange/in"),
    ] {
        is_mended_only_for_sure(rule, &location(&format!("URL '{bad}'")), &home);
    }
    let (lake, inbox) = (location("STORAGE CREDENTIAL lake_role"), location("STORAGE CREDENTIAL inbox_role"));
    is_mended_only_for_sure("credential-scope", &lake, &inbox);
    is_mended_only_for_sure("credential-scope", &location("URL 's3://lake/x'"), &lake);
    is_mended_only_for_sure("mask-bypass", &location("URL 's3://lake/managed/shop/x'"), &home);
    let managed = |url: &str| format!("ALTER SCHEMA shop.bronze SET MANAGED LOCATION '{url}';");
    is_mended_only_for_sure("managed-location", &managed("s3://other/x"), &managed("s3://lake/managed/x"));
    let moved = |url: &str| format!("ALTER TABLE shop.bronze.clicks SET LOCATION '{url}';");
    is_mended_only_for_sure("external-data", &moved("s3://other/x"), &moved("s3://inbox/exchange/x"));
    let table = "CREATE TABLE shop.bronze.t LOCATION 's3://inbox/exchange/t';";
    for mend in [
        "ALTER TABLE shop.bronze.t SET LOCATION 's3://inbox/drops/t';",
        "CREATE OR REPLACE TABLE shop.bronze.t USING CSV LOCATION 's3://inbox/exchange/t';",
    ] {
        is_mended_only_for_sure("external-maintenance", table, mend);
    }
}

#[test]
fn a_path_is_judged_with_the_credential_that_is_set_beside_it() {
    let to = |bucket: &str| {
        format!(
            "ALTER EXTERNAL LOCATION exchange SET URL 's3://{bucket}/x';
             ALTER EXTERNAL LOCATION exchange SET STORAGE CREDENTIAL {bucket}_role;"
        )
    };
    let branches = format!("{{% if x %}} {} {{% else %}} {} {{% endif %}}", to("lake"), to("inbox"));
    for files in [&[("own.sql", branches.as_str())][..], &[("a.sql", &to("lake")), ("b.sql", &to("inbox"))]] {
        assert!(!rules(files).contains(&"credential-scope".into()), "{files:?}");
    }
}

#[test]
fn a_create_hides_another_only_if_it_is_sure_to_run_first() {
    let create = |url: &str| format!("CREATE SCHEMA IF NOT EXISTS shop.more MANAGED LOCATION '{url}';");
    let (good, bad) = (create("s3://lake/managed/more") + &owner("SCHEMA shop.more", "platform"), create("gs://x/y"));
    assert_eq!(rules(&[("1.sql", &good), ("2.sql", &bad)]), [""; 0]);
    assert_eq!(rules(&[("a.sql", &good), ("b.sql", &good)]), [""; 0]);
    assert_eq!(rules(&[("a.sql", &good), ("b.sql", &bad)]), ["storage-wrong-cloud"]);
    let branches = format!("{{% if x %}} {good} {{% else %}} {bad} {{% endif %}}");
    assert_eq!(rules(&[("own.sql", &branches)]), ["storage-wrong-cloud"]);
}

#[test]
fn a_rename_clears_a_finding_only_if_it_is_sure_to_run_later() {
    let external = "CREATE TABLE shop.gold.t LOCATION 's3://inbox/drops/t';";
    is_mended_only_for_sure("external-data", external, "ALTER TABLE shop.gold.t RENAME TO shop.bronze.t;");
    let create = |table: &str, name: &str| format!("CREATE TABLE {table}; {}", owner(&format!("TABLE {table}"), name));
    let swap = create("shop.gold.n", "platform") + "DROP TABLE shop.gold.t; ALTER TABLE shop.gold.n RENAME TO t;";
    is_mended_only_for_sure("owner-not-group", &create("shop.gold.t", "ana@example.com"), &swap);
}
