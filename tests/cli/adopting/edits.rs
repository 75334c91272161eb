//! Repairs as text, in each way that a policy is written.

use brickguard::adopt::fix;
use brickguard::finding::{Finding, Repair, Rule};
use brickguard::source::{self, Node, Source};
use serde_json::json;

/// Fixes `idle` to 30, or adds it, in the document or in its `definition`.
fn repaired(name: &str, text: &str) -> Option<String> {
    let root = source::parse(&Source::new(name, text)).unwrap().documents.remove(0);
    let embedded =
        |node: &Node| Some(source::json::parse_embedded(node.as_str()?, &node.span).unwrap().documents.remove(0));
    let map = root.get("definition").map_or(root.clone(), |node| embedded(node).unwrap_or(node.clone()));
    let value = json!({"type": "fixed", "value": 30});
    let repair = match map.get("idle") {
        Some(element) => Repair::Replace { span: element.span.clone(), value },
        None => Repair::Insert { map: map.span.clone(), key: "idle".into(), value },
    };
    let (span, new) = fix::edit(&Finding::new(Rule::AutoTermination, &map.span, "").repair(Some(repair)))?;
    Some(format!("{}{new}{}", &text[..span.range().start], &text[span.range().end..]))
}

#[test]
fn an_edit_follows_the_style_around_it() {
    let cases = [
        ("p.json", "{}", r#"{"idle": {"type": "fixed", "value": 30}}"#),
        ("p.json", r#"{"a":{"type":"forbidden"}}"#, r#"{"a":{"type":"forbidden"},"idle":{"type":"fixed","value":30}}"#),
        (
            "p.json",
            "{\n\t\"a\": {\n\t\t\"type\": \"forbidden\"\n\t}\n}\n",
            "{\n\t\"a\": {\n\t\t\"type\": \"forbidden\"\n\t},\n\t\"idle\": {\n\t\t\"type\": \"fixed\",\n\t\t\"value\": 30\n\t}\n}\n",
        ),
        (
            "p.json",
            r#"{"idle": { "minValue": 1, "maxValue": 9, "type": "range", "isOptional": true }}"#,
            r#"{"idle": { "value": 30, "type": "fixed" }}"#,
        ),
        (
            "p.json",
            r#"{"definition": "{\n  \"a\": {\"type\": \"forbidden\"}\n}"}"#,
            r#"{"definition": "{\n  \"a\": {\"type\": \"forbidden\"},\n  \"idle\": {\"type\": \"fixed\", \"value\": 30}\n}"}"#,
        ),
        (
            "p.yml",
            "a:\n    type: forbidden # why\n# end\n",
            "a:\n    type: forbidden # why\nidle:\n    type: fixed\n    value: 30\n# end\n",
        ),
        ("p.yml", "idle:\n  type: forbidden\n", "idle:\n  type: fixed\n  value: 30\n"),
        ("p.yml", "a: {type: forbidden}", "a: {type: forbidden}\nidle: {type: fixed, value: 30}"),
        (
            "p.yml",
            "idle:\n  type: 'allowlist' # one\n  values: # two\n    - 5 # three\n  # four\n  isOptional: true # five\n  x: 1\nb: 1\n",
            "idle:\n  type: 'fixed' # one\n  # two\n  value: 30 # three\n  # four\n  # five\nb: 1\n",
        ),
        (
            "p.yml",
            "definition: |\n  {\n    \"a\": {\"type\": \"forbidden\"}\n  }\nname: p\n",
            "definition: |\n  {\n    \"a\": {\"type\": \"forbidden\"},\n    \"idle\": {\"type\": \"fixed\", \"value\": 30}\n  }\nname: p\n",
        ),
        (
            "p.yml",
            r#"definition: '{"idle": {"type": "unlimited"}}'"#,
            r#"definition: '{"idle": {"type": "fixed", "value": 30}}'"#,
        ),
    ];
    for (name, before, after) in cases {
        assert_eq!(repaired(name, before).as_deref(), Some(after));
        let windows = |text: &str| text.replace('\n', "\r\n");
        if before.contains('\n') {
            assert_eq!(repaired(name, &windows(before)), Some(windows(after)));
        }
    }
}

#[test]
fn what_something_else_shares_is_left_alone() {
    assert_eq!(repaired("p.yml", "idle: &shared {type: unlimited}\nother: *shared\n"), None);
    assert_eq!(repaired("p.yml", "definition: &base\n  a: 1\njobs:\n  <<: *base\n"), None);
    assert_eq!(repaired("p.yml", "idle: {type: fixed, value: '${var.idle}'}\n"), None);
}
