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
    let owner = |name: &str| format!("ALTER SCHEMA shop.bronze OWNER TO `{name}`;");
    let location = |change: &str| format!("ALTER EXTERNAL LOCATION drops SET {change};");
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
