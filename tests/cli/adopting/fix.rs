//! `check --fix`.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use brickguard::source::{self, Source};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::{as_yaml, policy_defined_by, sound, sound_but};
use crate::sandbox::{BINARY, Sandbox};

const SPEC: &str = "version: 1\ncloud: aws\ntags: {domain: sales, environment: prod}\n";

fn faulty() -> Value {
    sound_but(json!({
        "autotermination_minutes": {"type": "range", "maxValue": 120},
        "data_security_mode": {"type": "unlimited"},
        "node_type_id": {"type": "allowlist", "values": ["m5.large", "M5.XLarge"]},
        "custom_tags.environment": null,
    }))
}

#[test]
fn the_four_repairs_give_the_file_that_one_would_have_written() {
    let utf16 = |text: String| [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    type Form<'a> = &'a dyn Fn(&Value) -> Vec<u8>;
    let forms: [(&str, Form); 6] = [
        ("p.json", &|rules| format!("{rules:#}\n").into()),
        ("p.json", &|rules| format!("\u{feff}{rules:#}\n").replace('\n', "\r\n").into()),
        ("p.json", &|rules| utf16(format!("{rules:#}"))),
        ("p.json", &|rules| json!({"name": "é", "definition": format!("{rules:#}")}).to_string().into()),
        ("p.yml", &|rules| {
            format!("name: p\ndefinition: |\n  {}\n", format!("{rules:#}").replace('\n', "\n  ")).into()
        }),
        ("p.yml", &|rules| {
            format!("resources:\n  cluster_policies:\n    p:\n      name: p\n      definition: '{rules}' # why\n")
                .into()
        }),
    ];
    for (name, form) in forms {
        let sandbox = Sandbox::with(&[("brickguard.yml", SPEC)]);
        sandbox.write(name, form(&faulty()));
        let run = sandbox.run("check --fix --strict").exits(0);
        assert_eq!(run.stderr.matches("Fixed ").count(), 4, "{}", run.stderr);
        assert_eq!(std::fs::read(sandbox.path(name)).unwrap(), form(&sound()));
    }
}

#[test]
fn what_is_not_the_source_or_has_no_one_answer_is_left_alone() {
    let idle = json!({"autotermination_minutes": {"type": "fixed", "value": 120}});
    let export = json!({"policy_id": "A1", "name": "live", "definition": sound_but(idle.clone()).to_string()});
    let tf = policy_defined_by(&format!("jsonencode({})", sound_but(idle)));
    let sandbox = Sandbox::with(&[
        ("export.json", &export.to_string()),
        ("main.tf", &tf),
        ("tag.json", &sound_but(json!({"custom_tags.domain": null})).to_string()),
        ("type.json", &sound_but(json!({"node_type_id": {"type": "fixed", "value": "m5.lage"}})).to_string()),
    ]);
    let before = sandbox.tree("");
    assert_eq!(sandbox.check("--fix --cloud aws").exits(1).findings().len(), 4);
    assert_eq!(sandbox.tree(""), before);
}

#[test]
fn a_block_scalar_keeps_its_value() {
    let rules = as_yaml(&sound_but(json!({"data_security_mode": null})));
    let scalars = [
        ("|\n    abc", "abc"),
        (">\n    abc", "abc"),
        ("| # why\n    a\n    b", "a\nb"),
        ("|+\n    abc", "abc"),
        ("|-\n    abc", "abc"),
        ("|\n    abc\n", "abc\n"),
        ("|+\n    abc\n\n", "abc\n\n"),
    ];
    for (scalar, value) in scalars {
        let text = format!("{rules}spark_env_vars.X:\n  type: fixed\n  value: {scalar}");
        for text in [text.replace('\n', "\r\n"), text] {
            let sandbox = Sandbox::with(&[("p.yml", &text)]);
            sandbox.run("check --cloud aws --fix").exits(0).says("Fixed access-mode");
            let fixed = sandbox.read("p.yml");
            assert_eq!(definition_in("p.yml", &fixed)["spark_env_vars.X"]["value"], value, "{fixed}");
        }
    }
}

#[test]
fn a_file_that_terraform_makes_part_of_a_policy_is_left_alone() {
    let modules = [
        (r#"locals { a = jsondecode(file("${path.module}/../rules/part.json")) }"#.to_owned(), false),
        (r#"locals { a = file("${path.root}/../rules/part.json") }"#.to_owned(), false),
        (r#"locals { a = [for f in ["part"] : jsondecode(file("../rules/${f}.json"))] }"#.to_owned(), false),
        (policy_defined_by(r#"jsonencode(merge(jsondecode(file("../rules/part.json")), {}))"#), false),
        (policy_defined_by(r#"file("../rules/part.json")"#), true),
        (r#"locals { a = jsondecode(file("../rules/other.json")) }"#.to_owned(), true),
    ];
    let part = format!("{:#}", faulty());
    for (module, is_fixed) in modules {
        let sandbox =
            Sandbox::with(&[("brickguard.yml", SPEC), ("infra/main.tf", &module), ("rules/part.json", &part)]);
        sandbox.run("check --fix rules");
        sandbox.run("check --fix");
        assert_eq!(sandbox.read("rules/part.json") != part, is_fixed, "{module}");
    }
}

#[test]
fn a_run_that_is_killed_leaves_each_file_old_or_new() {
    let [old, new] = [faulty(), sound()].map(|rules| format!("{rules:#}"));
    let sandbox = Sandbox::with(&[("brickguard.yml", SPEC)]);
    // The run prints more than a pipe holds, so it cannot end before it is killed.
    let names: Vec<_> = (0..400).map(|n| format!("{}{n}.json", "p".repeat(200))).collect();
    names.iter().for_each(|name| sandbox.write(name, &old));
    let mut child = sandbox.command(BINARY).args(["check", "--fix"]).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    lines.nth(20).unwrap().unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    let contents = || names.iter().map(|name| sandbox.read(name)).collect::<BTreeSet<_>>();
    assert_eq!(contents(), [old, new.clone()].into());
    sandbox.run("check --fix").exits(0);
    assert_eq!(contents(), [new].into());
}

fn definitions() -> impl Strategy<Value = Value> {
    let one_of = |path: &'static str, rules: Value| (Just(path), select(rules.as_array().unwrap().clone()));
    let choices = vec![
        one_of(
            "cluster_type",
            json!([null, {"type": "fixed", "value": "all-purpose"}, {"type": "fixed", "value": "job"}]),
        ),
        one_of(
            "autotermination_minutes",
            json!([null, {"type": "fixed", "value": 20}, {"value": 0, "hidden": true, "type": "fixed"},
            {"type": "range", "minValue": 5, "maxValue": 90, "defaultValue": 60, "isOptional": true}, {"type": "allowlist", "values": [10, 60]}]),
        ),
        one_of(
            "data_security_mode",
            json!([null, {"type": "fixed", "value": "SINGLE_USER"}, {"type": "forbidden"},
            {"type": "regex", "pattern": "[A-Z_#\"']+"}, {"isOptional": true, "values": ["NONE"], "type": "blocklist"}]),
        ),
        one_of(
            "node_type_id",
            json!([null, {"type": "fixed", "value": "M5.large"},
            {"type": "allowlist", "values": ["m5.large", "I3.xlarge", "m5.lage"], "defaultValue": "I3.xlarge"}]),
        ),
        one_of(
            "custom_tags.domain",
            json!([null, {"type": "unlimited", "isOptional": true}, {"type": "fixed", "value": "é # {x}"}]),
        ),
        one_of("num_workers", json!([{"type": "range", "maxValue": 4}])),
        one_of("spark_conf.a", json!([null, {"type": "fixed", "value": "\"autotermination_minutes\": 0\n\\"}])),
    ];
    choices.prop_shuffle().prop_map(|rules| rules.into_iter().filter(|(_, rule)| !rule.is_null()).collect())
}

fn definition_in(name: &str, text: &str) -> Value {
    let root = source::parse(&Source::new(name, text)).unwrap().documents[0].to_json();
    root["definition"].as_str().map_or(root.clone(), |text| serde_json::from_str(text).unwrap())
}

proptest! {
    #![proptest_config(Config { cases: 8, max_shrink_iters: 0, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() })]

    #[test]
    fn only_the_reported_attributes_change_and_only_once(all in prop::collection::vec(definitions(), 10)) {
        let sandbox = Sandbox::with(&[("brickguard.yml", SPEC)]);
        for (at, rules) in all.iter().enumerate() {
            sandbox.write(&format!("p/{at}-wide.json"), format!("{rules:#}"));
            sandbox.write(&format!("p/{at}-string.json"), json!({"definition": rules.to_string()}).to_string());
            sandbox.write(&format!("p/{at}-block.yml"), as_yaml(rules).replace('\n', " # note\r\n"));
            sandbox.write(&format!("p/{at}-flow.yml"), format!("# note\n{rules:#}\n"));
        }
        let before = sandbox.tree("p");
        let first = sandbox.run("check --fix");
        let after = sandbox.tree("p");
        for (name, old) in before.iter().filter(|(name, old)| after[*name] != **old) {
            let prefix = format!(" in p/{name}: ");
            let reported: BTreeSet<_> = first.stderr.lines().filter_map(|line| Some(line.split_once(&prefix)?.1)).collect();
            let [was, is] = [old, &after[name]].map(|text| definition_in(name, text));
            let [old_paths, paths] = [&was, &is].map(|rules| rules.as_object().unwrap().keys().map(String::as_str).collect::<Vec<_>>());
            prop_assert!(paths.starts_with(&old_paths), "{name}: the order changed");
            prop_assert_eq!(paths.into_iter().filter(|path| was[path] != is[path]).collect::<BTreeSet<_>>(), reported);
            prop_assert_eq!(after[name].matches("# note").count(), old.matches("# note").count(), "{}", after[name]);
        }
        for at in 0..all.len() {
            let forms = ["wide.json", "string.json", "block.yml", "flow.yml"].map(|form| format!("{at}-{form}"));
            let fixed: Vec<_> = forms.iter().map(|name| definition_in(name, &after[name])).collect();
            prop_assert!(fixed.iter().all(|rules| *rules == fixed[0]), "the forms differ: {:#?}", forms.map(|name| &after[&name]));
        }
        prop_assert!(after != before);
        prop_assert_eq!(sandbox.run("check --fix").stderr, "");
        prop_assert_eq!(sandbox.tree("p"), after);
    }
}
