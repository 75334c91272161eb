//! Masks that are lost with their columns.

use crate::sandbox::{Run, Sandbox};

const MASKED: &str = "CREATE TABLE c.s.t (id INT, pay INT); ALTER TABLE c.s.t ALTER COLUMN pay SET MASK c.f.hide;";

/// In `sql`, `@` stands for the start of an ALTER TABLE.
fn diff(masks_in: &str, sql: &str) -> Run {
    let sandbox = Sandbox::with_sides(&[(masks_in, MASKED)]);
    sandbox.write("new/V2__change.sql", sql.replace('@', "ALTER TABLE c.s.t"));
    sandbox.run("diff old new --cloud aws --fail-on access")
}

#[test]
fn a_column_that_is_made_anew_or_left_out_loses_its_mask() {
    for sql in [
        "@ DROP COLUMN pay; @ ADD COLUMN pay BIGINT;",
        "@ drop columns if exists (id, `PAY`); @ add columns (m MAP<INT, INT>, d DECIMAL(9, 2), Pay BIGINT);",
        "@ DROP (pay); @ ADD (pay BIGINT);",
        "@ ADD COLUMN wide BIGINT; @ DROP COLUMN pay; @ RENAME COLUMN wide TO pay;",
        "@ RENAME COLUMN pay TO old_pay; @ ADD COLUMN pay BIGINT;",
        "@ DROP COLUMN pay; CREATE OR REPLACE TABLE c.s.t (id INT, pay BIGINT);",
        "CREATE OR REPLACE TABLE c.s.t (id INT, salary INT);",
        "CREATE OR REPLACE TABLE c.s.t (id INT, terms STRUCT<hours INT, pay INT>);",
        "@ REPLACE COLUMNS (id INT, salary INT);",
        "@ RENAME TO u; ALTER TABLE c.s.u DROP COLUMN pay; ALTER TABLE c.s.u ADD COLUMN pay BIGINT;",
    ] {
        diff("V1__masks.sql", sql).exits(1).says("pay: is no longer masked");
    }
    // This file sorts after the change, and may well have run before it.
    diff("masks.sql", "@ DROP COLUMN pay; @ ADD COLUMN pay BIGINT;").exits(1).says("column pay");
}

#[test]
fn other_changes_to_columns_show_nobody_more() {
    for sql in [
        "@ DROP COLUMN pay;",
        "@ DROP COLUMN id; @ ADD COLUMN id BIGINT;",
        "@ DROP COLUMN pay; @ ADD COLUMN pay BIGINT MASK c.f.hide;",
        "@ DROP COLUMN pay; @ ADD COLUMN pay BIGINT; @ ALTER COLUMN pay SET MASK c.f.hide;",
        "@ DROP COLUMN pay.bonus; @ ADD COLUMN pay.bonus INT;",
        "CREATE OR REPLACE TABLE c.s.t (id INT GENERATED ALWAYS AS (IF(1 < 2, 3, 4)), PAY BIGINT);",
        "CREATE OR REPLACE TABLE c.s.t AS SELECT * FROM c.raw.t;",
        "CREATE OR REPLACE TABLE c.s.t (${columns});",
        "SELECT 1;\n-- +goose Down\n@ DROP COLUMN pay; @ ADD COLUMN pay BIGINT;",
    ] {
        diff("V1__masks.sql", sql).exits(0);
    }
}
