//! The editor between two sound states: half-typed files, unsaved ones, and messages that cannot be read.

use serde_json::json;

use super::client::Editor;
use super::{AWS, BUNDLE, POLICY, idle_policy, named};
use crate::sandbox::{BINARY, Run, Sandbox};

const SPEC: &str = "version: 1\ncloud: aws\n";
const ROOT: &str = "bundle: {name: b}\ninclude: [resources/*.yml]\nvariables: {name: {default: a}}\n";
const JOB: &str = "resources:
  jobs:
    load:
      name: ${var.name}
      tasks: [{task_key: t, notebook_task: {notebook_path: /t}}]
";

#[test]
fn the_server_outlives_messages_that_it_cannot_read() {
    let frame = |body: &[u8]| [format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat();
    let sandbox = Sandbox::with(&[]);
    let document = json!({"uri": brickguard::report::place::uri(&sandbox.path("a.yml")), "languageId": "yaml",
        "version": 1, "text": "a: HALF m5d.large"});
    let open = json!({"method": "textDocument/didOpen", "params": {"textDocument": document}});
    let place = json!({"textDocument": document, "position": {"line": 0, "character": 6}});
    let input = [
        frame(b"{"),
        frame(br#"{"id": 1, "method": "initialize", "params": {"capabilities": {}}}"#),
        frame(b"\xff\xfe"),
        frame(br#"{"id": 2, "method": 7}"#),
        frame(b"[]"),
        frame(&[b'['; 100_000]),
        b"Content-Length: many\r\n\r\n{}".to_vec(),
        b"Content-Length: 1\r\n\r\n{\"id\": 9}".to_vec(),
        frame(br#"{"method": "textDocument/didOpen", "params": 1}"#),
        frame(open.to_string().replace("HALF", "\\ud83d").as_bytes()),
        frame(json!({"id": 3, "method": "textDocument/hover", "params": place}).to_string().as_bytes()),
        frame(br#"{"id": 4, "method": "shutdown"}"#),
        frame(br#"{"method": "$/cancelRequest", "params": {"id": 3}}"#),
        frame(br#"{"method": "exit"}"#),
    ];
    sandbox.write("messages", input.concat());
    let messages = std::fs::File::open(sandbox.path("messages")).unwrap();
    let run = Run::of(sandbox.command(BINARY).arg("lsp").stdin(messages)).exits(0);
    assert_eq!(run.stdout.matches(r#""id":null,"error":{"code":-32700"#).count(), 4, "{}", run.stdout);
    run.says(r#""id":2,"error":{"code":-32600"#).says("m5d.large on AWS");
}

#[test]
fn a_broken_spec_leaves_the_findings_of_other_files() {
    for broken in ["tags: [", "persona"] {
        let sandbox = Sandbox::with(&[("brickguard.yml", SPEC), ("a.json", &idle_policy())]);
        let mut editor = Editor::start(&sandbox, Some(""), &[]);
        let limit = format!("{SPEC}guardrails: {{max_idle_minutes: 60}}\n");
        editor.write("brickguard.yml", &limit);
        editor.expect_words("a.json", "more than 60");
        editor.write("brickguard.yml", &format!("{limit}{broken}: 1"));
        editor.expect("brickguard.yml", &[if broken == "persona" { "invalid-spec" } else { "syntax" }]);
        // They also follow further edits, under the guardrails as they last were.
        editor.write("a.json", &idle_policy());
        editor.expect_words("a.json", "more than 60");
        editor.write("a.json", &POLICY.replace("30}", "60}").replace("SINGLE_USER", "NONE"));
        editor.expect("a.json", &["access-mode"]);
    }
}

#[test]
fn a_broken_policy_leaves_the_findings_of_its_clusters() {
    let bundle = BUNDLE.replace("m5d.xlarge", "m5d.2xlarge");
    let sandbox = Sandbox::with(&[("databricks.yml", &bundle), ("analyst.json", &named(POLICY))]);
    let mut editor = Editor::start(&sandbox, Some(""), AWS);
    editor.write("analyst.json", &format!("{},", named(POLICY)));
    editor.expect("analyst.json", &["syntax"]);
    editor.write("databricks.yml", &bundle);
    editor.expect("databricks.yml", &["policy-violation"]);
    assert!(!editor.seen.contains(&json!("unchecked")), "{:?}", editor.seen);
}

#[test]
fn a_syntax_error_makes_no_exception_unused() {
    let spec = format!("{SPEC}exceptions: [{{rule: required-tag, subject: load, reason: Soon., expires: 2099-01-01}}]");
    let broken = format!("{JOB}x: [");
    for saved in [JOB, &broken] {
        let sandbox = Sandbox::with(&[("brickguard.yml", &spec), ("databricks.yml", ROOT), ("resources/a.yml", saved)]);
        let mut editor = Editor::start(&sandbox, Some(""), &[]);
        editor.write("resources/a.yml", &broken);
        editor.expect("resources/a.yml", &["syntax"]);
        sandbox.write("resources/a.yml", &broken);
        assert_eq!(sandbox.check("").rules(), ["syntax"]);
        // Only the check of the whole workspace reaches a closed file.
        sandbox.write("new.sql", "GRANT SELCT ON TABLE a.b.c TO analysts;");
        editor.notify("workspace/didChangeWatchedFiles", json!({"changes": []}));
        editor.expect("new.sql", &["invalid-privilege"]);
        assert!(!editor.seen.contains(&json!("exception-unused")), "{:?}", editor.seen);
    }
}

#[test]
fn an_unsaved_file_counts_as_there() {
    let sandbox = Sandbox::with(&[("databricks.yml", ROOT)]);
    let mut editor = Editor::start(&sandbox, Some(""), AWS);
    editor.write("resources/new.yml", &format!("{JOB}      tags: {{domain: a, environment: b}}\n"));
    editor.expect("resources/new.yml", &[]);
    editor.write("resources/deeper/new.yml", JOB);
    editor.expect_words("resources/deeper/new.yml", "no `include` reaches");

    let sandbox = Sandbox::with(&[("sub/a.json", &idle_policy())]);
    let mut editor = Editor::start(&sandbox, Some(""), AWS);
    editor.expect("sub/a.json", &["auto-termination"]);
    editor.write("sub/teams/a.yml", "personas: {a: {template: own}}");
    editor.write("sub/templates/own.yml", &POLICY.replace("30}", "500}"));
    editor.write("sub/old.json", &idle_policy());
    let settings = "include: [teams/*.yml]\npolicy_ids: {P1: old.json}\nguardrails: {max_idle_minutes: 120}\n";
    editor.write("sub/brickguard.yml", &format!("{SPEC}{settings}"));
    editor.expect_words("sub/teams/a.yml", "more than 120 idle minutes");
    editor.expect("sub/a.json", &[]);
    editor.expect("sub/old.json", &[]);
}
