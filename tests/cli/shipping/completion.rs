//! What the editor offers at the cursor, which is at `‸`.

use super::client::{Editor, applied, cut};
use super::{AWS, BUNDLE, POLICY, named};
use crate::sandbox::Sandbox;

fn offered(editor: &mut Editor, name: &str, text: &str) -> Vec<String> {
    let items = editor.ask("textDocument/completion", name, text);
    let mut labels: Vec<String> =
        items.as_array().unwrap().iter().map(|item| item["label"].as_str().unwrap().to_owned()).collect();
    labels.sort();
    labels
}

#[test]
fn completion_offers_the_node_types_of_the_cloud_at_the_cursor() {
    let spec = "version: 1\ncloud: azure\nenvironments:\n  us:\n    cloud: aws\n  eu:\n    cloud: azure\n";
    let bundle = "bundle: {name: x}\nworkspace: {host: 'https://1.2.gcp.databricks.com'}\nx:\n  node_type_id: ‸";
    let sandbox = Sandbox::with(&[("spec/brickguard.yml", spec), ("bundle/databricks.yml", "")]);
    let mut editor = Editor::start(&sandbox, Some(""), &[]);
    let [aws, azure, gcp] = ["m5d.large", "Standard_D4s_v5", "n2-standard-4"];
    let in_us = spec.replace("aws\n", "aws\n    personas:\n      a:\n        node_types: [m5d.‸\n");
    for (name, text, expected) in [
        ("spec/a.json", r#"{"node_type_id": {"type": "fixed", "value": "‸"#, &[azure][..]),
        ("spec/a.json", r#"{"spark_version": {"type": "fixed", "value": "‸"#, &[]),
        ("spec/brickguard.yml", &in_us, &[aws]),
        ("bundle/databricks.yml", bundle, &[gcp]),
        ("a.yml", "node_type_id: {value: ‸", &[aws, azure, gcp]),
    ] {
        let items = editor.ask("textDocument/completion", name, text);
        let is_offered = |id: &&str| items.as_array().unwrap().iter().any(|item| item["label"] == *id);
        assert_eq!(Vec::from_iter([aws, azure, gcp].into_iter().filter(is_offered)), expected, "{text}");
    }
    let edit = &editor.ask("textDocument/completion", "a.yml", "🧱: {node_type_id: m5d.l‸ar}")[0]["textEdit"];
    assert_eq!(cut("🧱: {node_type_id: m5d.lar}", &edit["range"])[1], "m5d.lar");
}

#[test]
fn a_cluster_is_offered_only_what_its_policy_admits() {
    let sandbox = Sandbox::with(&[("databricks.yml", BUNDLE), ("policies/analyst.json", &named(POLICY))]);
    let mut editor = Editor::start(&sandbox, Some(""), AWS);
    for typed in ["‸", "m5‸", "\"m5‸", "'‸'"] {
        let text = BUNDLE.replace("m5d.xlarge", typed);
        assert_eq!(offered(&mut editor, "databricks.yml", &text), ["m5d.large", "m5d.xlarge"], "{typed}");
    }
    let driver = format!("\u{feff}{BUNDLE}      driver_node_type_id: ‸\n");
    assert_eq!(offered(&mut editor, "databricks.yml", &driver), ["m5d.large"]);
    // The next cluster has no policy.
    assert!(offered(&mut editor, "databricks.yml", &format!("{BUNDLE}    d:\n      node_type_id: ‸\n")).len() > 100);
    let module = r#"resource "databricks_cluster_policy" "p" {
  name       = "p"
  definition = jsonencode({ node_type_id = { type = "regex", pattern = "m5d\\.[24]xlarge" } })
}
resource "databricks_cluster" "c" {
  policy_id    = databricks_cluster_policy.p.id
  node_type_id = "‸"
}
"#;
    assert_eq!(offered(&mut editor, "main.tf", module), ["m5d.2xlarge", "m5d.4xlarge"]);
}

#[test]
fn each_target_that_takes_the_value_has_its_say() {
    let spec = "version: 1\ncloud: aws\ntags: {domain: a, environment: b}
personas: {a: {name: analyst, node_types: [m5d.large, m5d.xlarge]}}
environments:\n  dev: {}\n  prod: {personas: {a: {node_types: [m5d.xlarge, m5d.2xlarge]}}}\n";
    let sandbox = Sandbox::with(&[("brickguard.yml", spec), ("databricks.yml", BUNDLE)]);
    let mut editor = Editor::start(&sandbox, Some(""), &[]);
    let both = BUNDLE.replace("m5d.xlarge", "‸") + "targets: {dev: {}, prod: {}}\n";
    assert_eq!(offered(&mut editor, "databricks.yml", &both), ["m5d.xlarge"]);
    let prod =
        format!("{BUNDLE}targets:\n  dev: {{}}\n  prod: {{resources: {{clusters: {{c: {{node_type_id: ‸}}}}}}}}\n");
    assert_eq!(offered(&mut editor, "databricks.yml", &prod), ["m5d.2xlarge", "m5d.xlarge"]);
}

#[test]
fn a_definition_is_offered_attributes_and_the_parts_of_a_rule() {
    let sandbox = Sandbox::with(&[]);
    let mut editor = Editor::start(&sandbox, Some(""), AWS);
    let kinds = ["autotermination_minutes", "maxValue", "allowlist", "SINGLE_USER"];
    let [attribute, key, kind, mode] = kinds.map(Some);
    let in_bundle = "resources:\n  cluster_policies:\n    p:\n      definition:\n        ";
    for (name, text, expected) in [
        ("a.json", "{\n  \"auto‸\n  \"num_workers\": {\"type\": \"fixed\"}}", attribute),
        ("a.json", r#"{"name": "a", "definition": "{\"‸"#, attribute),
        ("a.json", r#"{"num_workers": {"type": "range", "‸"#, key),
        ("a.json", r#"{"num_workers": {"type": "‸"#, kind),
        ("a.yml", "data_security_mode:\n  type: fixed\n  value: ‸", mode),
        ("a.yml", &format!("{in_bundle}‸"), attribute),
        ("a.yml", &format!("{in_bundle}num_workers: {{type: ‸"), kind),
        ("brickguard.yml", "personas:\n  a:\n    overrides:\n      ‸", attribute),
        ("brickguard.yml", "guardrails:\n  custom:\n    small: {num_workers: {‸", key),
        ("brickguard.yml", "guardrails:\n  resources:\n    a:\n      require:\n        - {name: {type: ‸", kind),
        ("main.tf", "resource \"databricks_cluster_policy\" \"p\" {\n  definition = jsonencode({\n    \"‸", attribute),
        ("package.json", r#"{"name": "a", "type": "‸"#, None),
        ("package.json", r#"{"name": "a", "‸"#, None),
        ("a.yml", "variables:\n  node_type_id: {type: complex}\n  ‸", None),
        ("a.yml", "new_cluster:\n  num_workers: 1\n  ‸", None),
        ("a.yml", "num_workers: {type: fixed}\n# ‸", None),
    ] {
        let labels = offered(&mut editor, name, text);
        let found = Vec::from_iter(kinds.into_iter().filter(|kind| labels.iter().any(|label| label == kind)));
        assert_eq!(found, Vec::from_iter(expected), "{text}");
    }
    let text = r#"{"num_workers": {"type": ‸}}"#;
    let edit = &editor.ask("textDocument/completion", "a.json", text)[0]["textEdit"];
    assert_eq!(applied(&text.replace('‸', ""), edit), text.replace('‸', "\"fixed\""));
}

#[test]
fn a_reference_is_offered_the_variables_in_its_reach() {
    let root = "bundle: {name: b}\ninclude: [resources/*.yml]\nvariables: {size: {default: 1}}\n";
    let spec = "version: 1\ncloud: aws\nvars: {bucket: b}\nteams:\n  sales: {lead: ann}\ntags:\n  domain: a${‸";
    let sandbox = Sandbox::with(&[
        ("bundle/databricks.yml", root),
        ("bundle/resources/more.yml", "variables: {owner: {default: a}}\n"),
        ("infra/variables.tf", "variable \"idle\" {}\n"),
        ("infra/child/variables.tf", "variable \"other\" {}\n"),
    ]);
    let mut editor = Editor::start(&sandbox, Some(""), AWS);
    for (name, text, expected) in [
        ("bundle/resources/a.yml", "resources:\n  jobs:\n    a:\n      name: ${var.‸\n", "var.owner var.size"),
        ("bundle/databricks.yml", &format!("{root}workspace: {{host: \"${{‸"), "var.owner var.size"),
        ("infra/main.tf", "locals {\n  a = var.‸", "var.idle"),
        ("spec/brickguard.yml", spec, "env env.bucket team team.lead"),
        ("ci.yml", "run: ${‸", ""),
    ] {
        assert_eq!(offered(&mut editor, name, text).join(" "), expected, "{text}");
    }
}
