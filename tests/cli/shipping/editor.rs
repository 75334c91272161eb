//! Findings, fixes and hovers of `brickguard lsp`.

use serde_json::{Value, json};

use super::client::{Editor, applied, cut};
use super::{AWS, BUNDLE, POLICY, idle_policy, named};
use crate::sandbox::Sandbox;

#[test]
fn a_finding_after_wide_characters_is_marked_fixed_and_cleared() {
    let sandbox = Sandbox::with(&[]);
    let mut editor = Editor::start(&sandbox, Some(""), AWS);
    for (name, line_end) in [("né w #1.json", "\n"), ("windows.json", "\r\n")] {
        let dress = |policy: &str| {
            let note = "\"spark_conf.note\": {\"type\": \"fixed\", \"value\": \"é日本🧱\"}, \"autoterm";
            policy.replace("\"autoterm", note).replace('\n', line_end)
        };
        let text = dress(&idle_policy());
        editor.write(name, &text);
        let found = editor.expect(name, &["auto-termination"]).remove(0);
        assert_eq!(found["codeDescription"]["href"], json!(brickguard::finding::Rule::AutoTermination.url()));
        let range = found["range"].clone();
        assert_eq!(cut(&text, &range)[1], "\"autotermination_minutes\"");
        let offered = editor.actions(name, &range);
        let fixed = applied(&text, &offered[0]["edit"]["changes"][editor.uri(name)][0]);
        assert_eq!(fixed, dress(POLICY));
        editor.write(name, &fixed);
        assert!(editor.actions(name, &range).is_empty());
        editor.expect(name, &[]);
    }
}

#[test]
fn an_unsaved_policy_refreshes_the_bundle_that_uses_it_in_a_workspace_of_any_size() {
    for others in [0, 250] {
        let sandbox = Sandbox::with(&[("databricks.yml", BUNDLE), ("policies/analyst.json", &named(POLICY))]);
        (0..others).for_each(|at| sandbox.write(&format!("others/{at}.json"), POLICY));
        let mut editor = Editor::start(&sandbox, Some(""), AWS);
        editor.write("policies/analyst.json", &named(&POLICY.replace(", \"m5d.xlarge\"", "")));
        let shown = editor.expect("databricks.yml", &["policy-violation"]);
        assert_eq!(shown[0]["relatedInformation"][0]["location"]["uri"], editor.uri("policies/analyst.json"));
        editor.close("policies/analyst.json");
        editor.expect("databricks.yml", &[]);
        // Checked on its own, the bundle would not find its policy.
        editor.write("databricks.yml", &BUNDLE.replace("m5d.xlarge", "m5d.2xlarge"));
        editor.expect("databricks.yml", &["policy-violation"]);
        assert!(editor.seen.iter().all(|rule| rule == "policy-violation"), "{:?}", editor.seen);
    }
}

#[test]
fn the_last_of_many_changes_is_the_one_shown() {
    let sandbox = Sandbox::with(&[("a.json", POLICY)]);
    let mut editor = Editor::start(&sandbox, Some(""), AWS);
    let text = idle_policy();
    (0..=text.len()).for_each(|typed| editor.write("a.json", &text[..typed]));
    editor.expect("a.json", &["auto-termination"]);
}

#[test]
fn unrelated_files_and_requests_do_no_harm() {
    let sandbox = Sandbox::with(&[("elsewhere/a.json", &idle_policy())]);
    let mut editor = Editor::start(&sandbox, None, AWS);
    for (name, text) in [("package.json", "{\"name\": 1}"), ("ci.yml", "on: ["), ("notes.md", POLICY)] {
        editor.write(name, text);
        editor.expect(name, &[]);
    }
    assert_eq!(editor.request("textDocument/rename", json!({})).unwrap_err().code, -32601);
    assert_eq!(editor.request("textDocument/hover", json!({})).unwrap_err().code, -32602);
    let beyond = json!({"textDocument": {"uri": editor.uri("ci.yml")}, "position": {"line": 9, "character": 99}});
    assert_eq!(editor.request("textDocument/hover", beyond).unwrap(), Value::Null);
    editor.write("elsewhere/a.json", &format!("\u{feff}{}", idle_policy()));
    editor.expect("elsewhere/a.json", &["auto-termination"]);
}

#[test]
fn a_spec_is_checked_as_it_is_typed_and_again_when_the_disk_changes() {
    let sandbox = Sandbox::with(&[]);
    sandbox.run("init --cloud gcp").exits(0);
    sandbox.run("generate").exits(0);
    let (mut editor, spec) = (Editor::start(&sandbox, Some(""), &[]), sandbox.read("brickguard.yml"));
    editor.write("brickguard.yml", &spec.replace("max_workers: 4", "max_wrkers: 4"));
    editor.expect("brickguard.yml", &["invalid-spec"]);
    editor.write("brickguard.yml", &spec);
    editor.expect("brickguard.yml", &[]);
    sandbox.write("new.sql", "GRANT SELCT ON TABLE a.b.c TO analysts;");
    editor.notify("workspace/didChangeWatchedFiles", json!({"changes": [{"uri": editor.uri("new.sql"), "type": 1}]}));
    editor.expect("new.sql", &["invalid-privilege"]);
}

#[test]
fn a_hover_gives_the_catalogs_size_and_rate() {
    let sandbox = Sandbox::with(&[]);
    let mut editor = Editor::start(&sandbox, Some(""), AWS);
    let known = &sandbox.run("skus show m5d.xlarge --format json").json();
    let expected =
        format!("m5d.xlarge on AWS: 4 vCPUs, 16 GiB, {} DBU/h, ${}/h", known["dbu_per_hour"], known["usd_per_hour"]);
    assert_eq!(editor.ask("textDocument/hover", "a.json", r#"["🧱", "m5d.x‸large"]"#)["contents"]["value"], expected);
    assert_eq!(editor.ask("textDocument/hover", "a.json", r#"["fix‸ed"]"#), Value::Null);
}

#[test]
fn a_runaway_template_is_a_finding_and_the_server_goes_on() {
    let sandbox = Sandbox::with(&[("brickguard.yml", crate::fixtures::SPEC), ("templates/OVERVIEW.md", "")]);
    let mut editor = Editor::start(&sandbox, Some(""), &[]);
    editor.write("templates/OVERVIEW.md", &("{% set s = 'x' %}".to_owned() + &"{% set s = s ~ s %}".repeat(60)));
    let found = editor.expect("templates/OVERVIEW.md", &["invalid-spec"]);
    assert!(found[0]["message"].as_str().unwrap().contains("the limit"), "{found:?}");
    editor.write("templates/OVERVIEW.md", "# Overview\n");
    editor.expect("templates/OVERVIEW.md", &[]);
}
