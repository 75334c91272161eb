//! Grants, owners and masks in Python and in notebooks.

use serde_json::json;

use super::{beside_a_sound_policy, places};

const GRANT: &str = "GRANT READ FILES ON EXTERNAL LOCATION raw TO `account users`";

fn in_python(code: &str) -> Vec<String> {
    places(&[("setup.py", &code.replace("@GRANT", GRANT))])
}

#[test]
fn a_statement_that_python_runs_is_judged_at_its_line() {
    for (code, line) in [
        ("# Databricks notebook source\nspark.sql(\"@GRANT\")\n", 2),
        ("spark.sql('''\n  @GRANT;\n''')", 2),
        ("spark.sql(f\"GRANT READ FILES ON EXTERNAL LOCATION {places[\"raw\"]} TO `account users`\")", 1),
        ("spark.sql(\n  'GRANT READ FILES '\n  'ON EXTERNAL LOCATION ' + config.name + ' TO `a`'\n)", 2),
        ("spark.sql('GRANT READ FILES ON EXTERNAL LOCATION {} TO `a`'.format(name))", 1),
        ("spark.sql('GRANT READ FILES\\nON EXTERNAL LOCATION %s TO `a`' % name)", 1),
        ("statement = '@GRANT'\nspark.sql(statement)", 1),
        ("grants = [\n  '@GRANT',\n]\nfor grant in grants:\n    self.spark.sql(grant)", 2),
        ("w.statement_execution.execute_statement(warehouse_id=x, statement='@GRANT')", 1),
        ("# Databricks notebook source\n#\u{a0}MAGIC\u{a0}%sql\n#MAGIC @GRANT", 3),
        ("def grant():\n    run_sql(dedent('@GRANT'))", 2),
        ("# Databricks notebook source\n# MAGIC %sql\n# MAGIC @GRANT\n", 3),
        ("# Databricks notebook source\r\n\r\n# COMMAND ----------\r\n# DBTITLE 1,A\r\n# MAGIC %sql @GRANT\r\n", 5),
    ] {
        assert_eq!(in_python(code), [format!("file-access setup.py:{line}")], "{code}");
    }
    let owner = in_python("spark.sql(f'ALTER TABLE {table} OWNER TO `{user}@example.com`')");
    assert_eq!(owner, ["owner-not-group setup.py:1"]);
}

#[test]
fn a_notebook_is_read_in_each_of_its_forms() {
    let cell = |kind: &str, lines: &[&str]| json!({"cell_type": kind, "source": lines, "outputs": [{"text": GRANT}]});
    let call = format!("spark.sql(\"{GRANT}\")");
    for (language, cell, count) in [
        ("python", cell("code", &["%sql\n", GRANT]), 1),
        ("python", cell("code", &["# it's \"run\"\n", &call]), 1),
        ("sql", cell("code", &[GRANT]), 1),
        ("python", cell("markdown", &[GRANT]), 0),
        ("python", cell("code", &["%md\n", &call]), 0),
    ] {
        let text = format!("{:#}", json!({"cells": [cell], "metadata": {"language_info": {"name": language}}}));
        let line = text.lines().position(|line| line.contains("GRANT")).unwrap() + 1;
        assert_eq!(places(&[("n.ipynb", &text)]), vec![format!("file-access n.ipynb:{line}"); count], "{text}");
    }
    let in_sql = format!("-- Databricks notebook source\n-- MAGIC %python\n-- MAGIC {call}\n");
    assert_eq!(places(&[("n.sql", &in_sql)]), ["file-access n.sql:3"]);
    let in_scala = format!("// Databricks notebook source\n// MAGIC %sql\n// MAGIC {GRANT}\n");
    assert_eq!(places(&[("n.scala", &in_scala)]), ["file-access n.scala:3"]);
    assert_eq!(places(&[("n.scala", &call)]), ["unchecked n.scala:1"]);
}

#[test]
fn what_python_does_not_run_on_databricks_is_passed_over() {
    for code in [
        "# spark.sql('@GRANT')",
        "def f():\n    \"\"\"@GRANT\"\"\"",
        "print('@GRANT')\nlogger.info(f'@GRANT')\nassert '@GRANT' in sent",
        "# Databricks notebook source\n# MAGIC %md\n# MAGIC @GRANT",
        "import psycopg, databricks\ncursor.execute('GRANT USAGE ON SCHEMA shop TO app')",
        "spark.sql(f'CREATE TABLE {name} (grantee STRING)')\nspark.sql(f'SHOW GRANTS ON {kind} {name}')",
        "spark.sql('CREATE CATALOG IF NOT EXISTS demo')",
        "page = \"\"\"Run w.grants.update(x)\"\"\"",
        "help = 'Grant access on the catalog to them'",
    ] {
        assert_eq!(in_python(code), [""; 0], "{code}");
    }
}

#[test]
fn what_python_may_run_is_unchecked() {
    for code in [
        "def statement():\n    return '@GRANT'",
        "x = 1\nspark.sql(f'GRANT {privilege} ON {kind} {name} TO {who}')",
        "x = 1\nspark.sql(f'GRANT USAGE ON SCHEMA {name} TO `a`')",
        "x = 1\nw.clusters.create(cluster_name='a')",
        "x = 1\nw.grants.update(securable_type, name, changes=changes)",
    ] {
        assert_eq!(in_python(code), ["unchecked setup.py:2"], "{code}");
    }
}

#[test]
fn a_comment_hides_no_grant_in_a_string_that_nothing_runs() {
    for text in [
        "-- why\n@GRANT",
        "/* why */\n@GRANT",
        "/* why; /* it's so */\n*/ /**/@GRANT",
        "{# why #}\n@GRANT",
        "USE CATALOG c; /* why */\n@GRANT",
        "USE CATALOG c; -- why\n@GRANT",
        "\nGRANT /* only */ READ FILES ON EXTERNAL LOCATION raw TO `account users`",
    ] {
        assert_eq!(in_python(&format!("text = \"\"\"{text}\"\"\"")), ["unchecked setup.py:2"], "{text}");
    }
    assert_eq!(in_python("text = '/* @GRANT */ USE CATALOG c'"), [""; 0]);
    let in_yaml = format!("steps:\n  - run: '/* why */ {GRANT}'\n");
    assert_eq!(places(&[("steps.yml", &in_yaml)]), ["unchecked steps.yml:2"]);
}

#[test]
fn a_revoke_that_may_not_run_clears_nothing() {
    let revoke = "spark.sql('REVOKE READ FILES ON EXTERNAL LOCATION raw FROM `account users`')";
    assert_eq!(in_python(&format!("spark.sql('@GRANT')\n{revoke}")), [""; 0]);
    for head in ["if teardown:\n    ", "if teardown: ", "def undo():\n\t"] {
        assert_eq!(in_python(&format!("spark.sql('@GRANT')\n{head}{revoke}")), ["file-access setup.py:1"], "{head}");
    }
}

#[test]
fn python_in_another_encoding_is_reported_only_if_it_holds_a_grant() {
    let sandbox = beside_a_sound_policy(&[]);
    sandbox.write("a.py", b"# caf\xe9\n");
    sandbox.write("b.py", [b"# caf\xe9\nspark.sql('", GRANT.as_bytes(), b"')"].concat());
    assert_eq!(sandbox.check("--cloud azure").places(), ["syntax b.py:1"]);
}

#[test]
fn an_unnamed_field_is_called_after_its_argument_wherever_it_stands() {
    let subject = |code: &str| {
        let code = code.replace("@ON", "GRANT READ FILES ON EXTERNAL LOCATION");
        let sandbox = beside_a_sound_policy(&[("setup.py", &code)]);
        sandbox.check("").only("file-access")["subject"].as_str().unwrap().to_owned()
    };
    for (code, expected) in [
        ("spark.sql('@ON {} TO `a`'.format(place))", "{place}"),
        ("spark.sql('@ON {}_{} TO `a`'.format(name(x, y), self.env))", "{name_x_y}_{self_env}"),
        ("spark.sql(('@ON %s_'\n '%d TO `a`') % (place, year,))", "{place}_{year}"),
        ("spark.sql('@ON %s TO `a`' % config.place)", "{config_place}"),
    ] {
        assert_eq!(subject(code), expected, "{code}");
    }
    for code in ["text = '@ON {} TO `a`'\nspark.sql(text.format(place))", "spark.sql('@ON {} TO `a`'.format(*all))"] {
        assert!(subject(code).starts_with("{value1_"), "{code}");
        assert_eq!(subject(&format!("import os\n{code}")), subject(code));
    }
}
