//! What a deploy would delete, although the spec or an earlier migration still has it.

use super::gate::ESTATE;
use crate::sandbox::{Run, Sandbox};

const CREATED: &str = "CREATE SCHEMA hr.tmp;
CREATE TABLE hr.gold.people (ssn STRING MASK hr.f.hide) WITH ROW FILTER hr.f.own ON (ssn);
GRANT SELECT ON TABLE hr.gold.jobs TO readers;
";

fn with_new_file(name: &str, sql: &str) -> Sandbox {
    let sandbox = Sandbox::with_sides(&[("V1__create.sql", CREATED)]);
    sandbox.write(&format!("new/{name}"), sql);
    sandbox
}

fn diff(sandbox: &Sandbox, kinds: &str) -> Run {
    sandbox.run(&format!("diff old new --cloud aws --fail-on {kinds}"))
}

#[test]
fn a_drop_breaks_and_gives_nobody_access() {
    for (sql, subject) in [
        ("DROP SCHEMA hr.tmp CASCADE;", "schema hr.tmp"),
        ("DROP TABLE hr.gold.people;", "table hr.gold.people"),
        ("DROP TABLE IF EXISTS HR.gold.jobs;", "table hr.gold.jobs"),
        ("DROP SCHEMA hr.gold CASCADE;", "schema hr.gold"),
        ("DROP CATALOG hr CASCADE;", "catalog hr"),
    ] {
        let sandbox = with_new_file("V2__remove.sql", sql);
        diff(&sandbox, "breaks").exits(1).says(&format!("{subject}: dropped"));
        diff(&sandbox, "access,wider").exits(0);
        // Once it is merged, it is no change.
        sandbox.write("old/V2__remove.sql", sql);
        diff(&sandbox, "any").exits(0).says("Nothing changes");
    }
}

#[test]
fn a_drop_counts_unless_what_it_drops_is_sure_to_be_made_again() {
    diff(&with_new_file("tidy.sql", "DROP SCHEMA hr.tmp;"), "breaks").exits(1);
    diff(&with_new_file("A_first.sql", "DROP SCHEMA hr.tmp;"), "breaks").exits(1);
    for (name, sql) in [
        ("V2__anew.sql", "DROP SCHEMA hr.tmp; CREATE SCHEMA hr.tmp;"),
        ("V2__scratch.sql", "CREATE TABLE hr.tmp.t (a INT); DROP TABLE hr.tmp.t;"),
        ("V2__unknown.sql", "DROP TABLE IF EXISTS hr.tmp.never_named;"),
        ("V2__undo.sql", "SELECT 1;\n-- +goose Down\nDROP SCHEMA hr.tmp;"),
        ("teardown.sql", "DROP SCHEMA hr.tmp;"),
    ] {
        diff(&with_new_file(name, sql), "any").exits(0);
    }
}

#[test]
fn a_drop_of_what_the_spec_declares_breaks() {
    let sandbox = Sandbox::with_sides(&[("brickguard.yml", ESTATE)]);
    sandbox.write("new/fix.sql", "DROP SCHEMA shop.gold CASCADE;");
    diff(&sandbox, "breaks").exits(1).says("schema shop.gold [prod]: dropped");
}

#[test]
fn a_bundle_that_no_longer_includes_a_generated_file_breaks() {
    let generated = || {
        let bundle = "bundle: {name: b, engine: direct}\ninclude: [generated/bundle/*.yml]\ntargets: {prod: {}}\n";
        let sandbox = Sandbox::with_sides(&[("brickguard.yml", ESTATE), ("databricks.yml", bundle)]);
        for side in ["old", "new"] {
            sandbox.run(&format!("-C {side} generate")).exits(0);
        }
        sandbox
    };
    let lost = |name: &str| format!("generated/bundle/{name}.yml");

    let sandbox = generated();
    sandbox.edit("new/databricks.yml", "*.yml", "policies.yml");
    let run = diff(&sandbox, "breaks").exits(1).says(&lost("warehouses")).says("no bundle includes it any more");
    assert!(!run.stdout.contains(&lost("policies")), "{}", run.stdout);
    // Starting to include it loses nothing.
    sandbox.run("diff new old --fail-on breaks").exits(0);

    let sandbox = generated();
    std::fs::remove_dir_all(sandbox.path("new/generated")).unwrap();
    diff(&sandbox, "breaks").exits(1).says(&lost("policies")).says(&lost("warehouses"));
}
