//! Files as they come from a chat, a spreadsheet or a failed command.

use serde_json::json;

use super::{CATALOG, project};
use crate::sandbox::Sandbox;

#[test]
fn what_cannot_be_seen_in_a_syntax_error_is_named() {
    for (name, text, cause) in [
        ("p.yml", "num_workers:\u{a0}{type: fixed,\n  value: 1}\nb: 1\n", "U+00A0"),
        ("p.json", "{\n\u{201c}num_workers\u{201d}: {}}", "a curly quote"),
        ("p.json", "{\u{200b}\"num_workers\": {}}", "U+200B"),
        ("p.json", "```json\n{}\n```\n", "Markdown fence"),
        ("main.tf", "resource\u{a0}\"databricks_cluster\" \"c\" {}\n", "U+00A0"),
        ("a.sql", "CREATE CATALOG a\0;", "NUL"),
    ] {
        Sandbox::with(&[(name, text)]).run(&format!("check {name}")).exits(1).says(cause);
    }
}

#[test]
fn a_catalog_that_cannot_be_read_is_not_replaced_by_the_embedded_one() {
    for (text, cause) in [(&*CATALOG.replace(',', ";"), "commas"), (CATALOG.lines().next().unwrap(), "no node types")] {
        let run = Sandbox::with(&[("cloud-catalogs/aws.csv", text)]).run("skus list --cloud aws").exits(2);
        assert_eq!(run.says(cause).stdout, "");
    }
}

#[test]
fn a_cluster_of_an_unknown_source_is_checked() {
    for (source, clusters) in [("UI", 1), ("ui", 1), ("NEW_KIND", 1), ("JOB", 0)] {
        let export = format!(r#"[{{"cluster_id": "1", "spark_version": "x", "cluster_source": "{source}"}}]"#);
        let sandbox = project();
        sandbox.write("clusters.json", export);
        assert_eq!(sandbox.check("").json()["checked"]["clusters"], clusters, "{source}");
    }
}

#[test]
fn an_empty_root_file_is_no_unrelated_file() {
    let sandbox = project();
    sandbox.write("databricks.yml", "\n");
    assert_eq!(sandbox.check("").only("bundle-invalid")["message"], "the root file is empty");
}

#[test]
fn a_quoted_version_is_that_version() {
    let sandbox = project();
    sandbox.run("check --write-baseline known.json").exits(0);
    sandbox.run("snapshot --accept").exits(0);
    sandbox.edit("brickguard.snap", "\nversion: 2", "\nversion: '2'");
    sandbox.edit("known.json", "\"version\": 2", "\"version\": \"2\"");
    sandbox.run("check --baseline known.json").exits(0);
}

#[test]
fn a_catalog_reads_the_same_with_any_line_end() {
    let [unix, windows, mac] = ["\n", "\r\n", "\r"].map(|end| {
        let sandbox = Sandbox::with(&[("cloud-catalogs/aws.csv", &CATALOG.replace('\n', end))]);
        sandbox.run("skus list --cloud aws --offered").exits(0).stdout
    });
    assert_eq!((&unix, &unix), (&windows, &mac));
}

#[test]
fn columns_count_characters_on_a_long_line() {
    let text = format!("{{\"é\": 0,\n\"{}\": 0, x}}", "é".repeat(1000));
    let finding = Sandbox::with(&[("p.json", &text)]).check("p.json").only("syntax");
    assert_eq!((&finding["line"], &finding["column"]), (&json!(2), &json!(1008)));
}
