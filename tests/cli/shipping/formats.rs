//! The reports that CI systems read.

use serde_json::{Value, json};

use super::{POLICY, idle_policy};
use crate::sandbox::Sandbox;

const FORMATS: [&str; 6] = ["text", "concise", "json", "sarif", "github", "junit"];

fn results(sandbox: &Sandbox, arguments: &str) -> Vec<Value> {
    let log = sandbox.run(&format!("check --cloud aws --format sarif {arguments}")).json();
    log["runs"][0]["results"].as_array().unwrap().clone()
}

fn fingerprints(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    results(sandbox, arguments)
        .iter()
        .map(|result| result["partialFingerprints"]["primaryLocationLineHash"].to_string())
        .collect()
}

#[test]
fn each_format_names_the_place_from_the_top_of_the_repository() {
    let sandbox = Sandbox::with(&[(".git/HEAD", ""), ("infra/a, é%.json", &idle_policy())]);
    let report = |format: &str| sandbox.run(&format!("-C infra check --cloud aws --format {format}")).exits(1);
    insta::assert_snapshot!("github", report("github").stdout);
    insta::assert_snapshot!("junit", report("junit").stdout);
    let run = &report("sarif").json()["runs"][0];
    insta::assert_snapshot!("sarif", format!("{:#}", run["results"]));
    let index = run["results"][0]["ruleIndex"].as_u64().unwrap() as usize;
    assert_eq!(run["tool"]["driver"]["rules"][index]["id"], "auto-termination");
}

#[test]
fn fingerprints_outlast_moved_lines_other_findings_and_the_working_directory() {
    let policy = idle_policy().replace("\"m5d.xlarge\"", "\"m5d.big\", \"m5d.huge\"");
    let sandbox = Sandbox::with(&[(".git/HEAD", ""), ("infra/a.json", &policy)]);
    let before = fingerprints(&sandbox, "");
    assert_eq!(std::collections::BTreeSet::from_iter(&before).len(), 3, "{before:?}");
    assert_eq!(fingerprints(&sandbox, "-C infra"), before);
    sandbox.write("infra/a.json", policy.replace('\n', "\r\n\r\n").replace("120", "90"));
    assert_eq!(fingerprints(&sandbox, ""), before);
    sandbox.edit("infra/a.json", "\"m5d.big\", ", "");
    assert_eq!(fingerprints(&sandbox, ""), [before[0].clone(), before[2].clone()]);
}

#[test]
fn a_users_text_starts_no_command_in_a_log() {
    let text = "x\n::error::a\r::warning::b %0A::notice::c ##[error]d ##vso[task.complete]e \u{1b}[2J \u{ffff} <b>&";
    let definition: Value =
        serde_json::from_str(&idle_policy().replace("\"m5d.xlarge\"", &json!(text).to_string())).unwrap();
    let name = if cfg!(unix) { "a\n::error::b,c=d.json" } else { "a,c=d.json" };
    let sandbox = Sandbox::with(&[(name, &format!("{:#}", json!({"name": text, "definition": definition})))]);
    let count = sandbox.check("--cloud aws").findings().len();
    for format in FORMATS {
        let output = sandbox.run(&format!("check --cloud aws --format {format}")).exits(1).says("x\\").stdout;
        let (commands, others): (Vec<_>, Vec<_>) =
            output.split(['\n', '\r']).partition(|line| line.trim_start().starts_with("::"));
        assert_eq!(commands.len(), if format == "github" { count } else { 0 }, "{output}");
        assert!(!others.iter().any(|line| line.contains("##[") || line.contains("##vso[")), "{output}");
        assert!(!output.contains('\u{1b}'), "{output}");
        for command in commands {
            let (properties, message) = command[2..].split_once("::").unwrap();
            let keys: Vec<_> = properties.split(',').map(|pair| pair.split_once('=').unwrap().0).collect();
            assert_eq!(keys, ["error file", "line", "col", "endColumn", "title"]);
            assert!(message.contains("%250A::notice"), "{message}");
        }
    }
    assert_eq!(sandbox.check("--cloud aws").findings()[0]["subject"], text);
    assert_eq!(results(&sandbox, "")[0]["properties"]["subject"], text);
    sandbox.run("check ##[error]missing").exits(2).says("cannot read ## [error]missing");
}

#[test]
fn no_format_shows_the_secrets_of_an_export() {
    let mut definition: Value = serde_json::from_str(&idle_policy()).unwrap();
    definition["spark_env_vars.TOKEN"] = json!({"type": "fixed", "value": "hunter2"});
    let export = json!({"policy_id": "0123", "name": "analyst", "definition": definition.to_string()});
    let sandbox = Sandbox::with(&[("export.json", &export.to_string())]);
    for format in FORMATS {
        let run = sandbox.run(&format!("check --cloud aws --format {format}")).exits(1).says("auto-termination");
        assert!(!run.stdout.contains("hunter2"), "{}", run.stdout);
    }
}

#[test]
fn junit_fails_exactly_when_the_run_does() {
    let sandbox = Sandbox::with(&[]);
    let junit = |more: &str| sandbox.run(&format!("check --cloud aws --format junit {more}"));
    junit("").exits(2).says(r#"tests="1" skipped="0" errors="1" failures="0""#).says("<error ");
    sandbox.run("check --format sarif").exits(2).says("\"executionSuccessful\": false");
    sandbox.write("a.json", POLICY);
    junit("").exits(0).says(r#"tests="1" skipped="0" errors="0" failures="0""#);
    sandbox.edit("a.json", "maxValue", "minValue");
    junit("").exits(0).says(r#"tests="2" skipped="1" errors="0" failures="0""#).says("<skipped ");
    junit("--strict").exits(1).says(r#"tests="1" skipped="0" errors="0" failures="1""#).says("<failure ");
}
