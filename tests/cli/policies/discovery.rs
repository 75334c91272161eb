//! Which files count as policies, and which spec and cloud each is judged by.

use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use crate::fixtures::*;
use crate::sandbox::{BINARY, Sandbox};

#[test]
fn a_broken_policy_does_not_pass_for_an_unrelated_file() {
    for (name, text, rule) in [
        ("a.json", r#"{"autotermination_minutes": {"value": 30}}"#, "invalid-definition"),
        ("a.json", r#"{"autotermination_minutes": {"typ": "fixed", "value": 30}}"#, "invalid-definition"),
        (
            "a.json",
            r#"{"spark_version": {"type": "blocklist", "values": ["a"], "defaultValue": "a"}}"#,
            "invalid-definition",
        ),
        ("a.json", r#"{"custom_tags.domain": "sales"}"#, "invalid-definition"),
        ("a.json", r#"{"autoterminaton_minutes": {"type": "fixed", "value": 30}}"#, "auto-termination"),
        (
            "a.json",
            r#"{"name": "n", "defintion": {"num_workers": {"type": "fixed", "value": 1}}}"#,
            "invalid-definition",
        ),
        ("a.json", r#"{"name": "n", "definition": "{\"node_type_id\": {\"type\": "}"#, "invalid-definition"),
        ("a.json", r#"{"autotermination_minutes": {"type": "fixed" "value": 30}}"#, "syntax"),
        ("a.json", r#"{"autotermination_minutes": {"type": "fi"#, "syntax"),
        ("a.yml", "node_type_id:\n  type: allowlist\n values: [a]\n", "syntax"),
        ("a.yml", "num_workers: {type: fixed, value: 1}\nnum_workers: {type: fixed, value: 2}\n", "duplicate-key"),
    ] {
        let run = beside_a_sound_policy(&[(name, text)]).check("--cloud azure").exits(1);
        assert!(run.rules().contains(&rule.into()), "{text}\n{}", run.stdout);
    }
}

#[test]
fn a_policy_in_a_form_that_is_not_read_is_named() {
    for (name, text) in [
        ("a.yml", "spec:\n  rules:\n    num_workers: {type: fixed, value: 1}\n"),
        ("a.yml", "# num_workers: {type: fixed, value: 1}\n"),
        ("a.json.tftpl", r#"{"num_workers": {"type": "fixed", "value": ${n}}}"#),
    ] {
        let sandbox = beside_a_sound_policy(&[(name, text)]);
        assert_eq!(sandbox.check("--cloud azure").exits(0).rules(), ["unchecked"], "{text}");
        assert_eq!(sandbox.check(&format!("--cloud azure {name}")).exits(1).rules(), ["syntax"], "{text}");
    }
}

#[test]
fn unrelated_and_ignored_files_are_passed_over_unless_named() {
    let files = [
        ("package.json", r#"{"name": "x", "type": "module", "dependencies": {}}"#),
        ("tsconfig.json", "{ // not strict JSON\n}"),
        ("cluster.json", r#"{"node_type_id": "x", "autotermination_minutes": 0, "autoscale": {"max_workers": 2}}"#),
        ("flow.json", r#"{"name": "x", "definition": {"actions": {"type": "Http"}}}"#),
        ("outputs.json", r#"{"num_workers": {"type": "number", "value": 2}}"#),
        ("chart.yaml", "a: {{ b }\n"),
        (".github/workflows/databricks.yml", "on: push\njobs: {}\n"),
        (".gitignore", "build/\n"),
        ("build/p.json", r#"{"num_workers": {"value": 1}}"#),
    ];
    let sandbox = beside_a_sound_policy(&files);
    assert_eq!(sandbox.check("--cloud azure --strict").exits(0).json()["checked"]["files"], 1);
    for name in ["package.json", "tsconfig.json", "build/p.json"] {
        sandbox.check(&format!("--cloud azure {name}")).exits(1);
    }
}

#[test]
fn a_run_that_checks_nothing_is_no_success() {
    let sandbox = Sandbox::with(&[("notes.json", "{\"a\": 1}")]);
    sandbox.run("check --cloud azure").exits(2).says("nothing to check");
    sandbox.run("check missing.json").exits(2).says("missing.json");
    beside_a_sound_policy(&[]).run("check --cloud azure -t prod").exits(2).says("`prod`");
}

#[test]
fn each_file_is_governed_by_the_nearest_spec() {
    let policy = pretty(&sound(json!({})));
    let sandbox = Sandbox::with(&[
        ("brickguard.yml", "version: 1\ncloud: azure\n"),
        ("a/p.json", &policy),
        ("b/brickguard.yml", "version: 1\ncloud: azure\nguardrails: {max_idle_minutes: 20}\n"),
        ("b/deep/p.json", &policy),
    ]);
    assert_eq!(sandbox.check("").places(), ["auto-termination b/deep/p.json:6"]);
    assert_eq!(sandbox.check("b/deep/p.json").places(), ["auto-termination b/deep/p.json:6"]);
    assert_eq!(sandbox.check("-C b/deep").places(), ["auto-termination p.json:6"]);
    sandbox.check("-C a").exits(0);
}

#[test]
fn the_cloud_comes_from_the_flag_the_spec_or_the_host_in_that_order() {
    let bundle = "bundle: {name: b}\nworkspace: {host: 'https://adb-1.2.azuredatabricks.net'}\n";
    let sandbox = beside_a_sound_policy(&[("databricks.yml", bundle)]);
    sandbox.check("--strict").exits(0);
    sandbox.check("--strict good.json").exits(0);
    sandbox.write("brickguard.yml", "version: 1\ncloud: aws\n");
    sandbox.check("").exits(1).says("cloud-mismatch").says("node-type-wrong-cloud");
    sandbox.check("--cloud azure --strict").exits(0);
}

#[test]
fn standard_input_is_a_file() {
    let sandbox = Sandbox::with(&[]);
    let mut command = sandbox.command(BINARY);
    let mut child =
        command.args(["check", "--cloud", "azure", "-"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(pretty(&sound(json!({"data_security_mode": null}))).as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8(output.stdout).unwrap().contains("<stdin>:1:1"));
}

#[test]
fn a_file_as_windows_saves_it_gives_the_same_report() {
    let text = pretty(&sound(json!({"custom_tags.straße": fixed("é"), "data_security_mode": fixed("NONE")})));
    let sandbox = Sandbox::with(&[("p.json", &text)]);
    let clean = sandbox.check("--cloud azure").stdout;
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for bytes in [windows.clone().into_bytes(), windows.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        sandbox.write("p.json", bytes);
        assert_eq!(sandbox.check("--cloud azure").stdout, clean);
    }
    sandbox.write("p.json", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    sandbox.check("--cloud azure").exits(1).says("encoding");
}

#[test]
fn gitignore_files_count_from_the_top_of_the_repository_down_and_no_other_list_does() {
    let sandbox = Sandbox::with(&[
        (".gitignore", "outer.json\n"),
        ("repo/.git/info/exclude", "excluded.json\n"),
        ("repo/.ignore", "listed.json\n"),
        ("repo/.gitignore", "/team/deep/anchored.json\n/top.json\nbuild/\n*.tmp.json\n"),
        ("repo/team/.gitignore", "!kept.tmp.json\n"),
    ]);
    let checked = [".hidden.json", "deep/top.json", "excluded.json", "kept.tmp.json", "listed.json", "outer.json"];
    let ignored = ["a.tmp.json", "deep/anchored.json", "deep/build/a.json", "deep/node_modules/a.json"];
    for name in checked.iter().chain(&ignored) {
        sandbox.write(&format!("repo/team/{name}"), r#"{"num_workers": {"type": "fixed", "value": 1}}"#);
    }
    for (arguments, prefix) in
        [("-C repo", "team/"), ("-C repo team", "team/"), ("-C repo/team", ""), ("repo/team", "repo/team/")]
    {
        let findings = sandbox.check(&format!("--cloud aws {arguments}")).findings();
        let mut files: Vec<_> = findings.iter().map(|finding| finding["file"].as_str().unwrap()).collect();
        files.dedup();
        assert_eq!(files, checked.map(|name| format!("{prefix}{name}")), "{arguments}");
    }
}
