//! The secrets in a tree, where the keys around a value name it.

use rustc_hash::FxHashSet;

use super::{REDACTED, VALUE_KEYS, in_setting, redact};
use crate::source::{Node, Span, walk};

/// A secret in a tree.
pub struct Secret {
    pub span: Span,
    /// The keys that lead to it, without list indexes.
    pub path: String,
    pub what: &'static str,
}

/// Every secret in a tree. A value is named by its key, by the `name` beside it, or by the option before it in a list.
pub fn in_tree(node: &Node) -> Vec<Secret> {
    let mut found = Vec::new();
    visit(node, "", &mut Vec::new(), &mut found);
    found
}

fn visit<'a>(node: &'a Node, name: &str, path: &mut Vec<&'a str>, found: &mut Vec<Secret>) {
    let in_json = || {
        // A policy's definition is JSON inside a string.
        let text = node.as_str().filter(|text| text.trim_start().starts_with('{'))?;
        let inner = Node::from_json(&serde_json::from_str(text).ok()?, &node.span);
        in_tree(&inner).first().map(|secret| secret.what)
    };
    if let Some(what) = node.scalar_text().and_then(|value| in_setting(name, &value)).or_else(in_json) {
        found.push(Secret { span: node.span.clone(), path: redact(&path.join(".")).into(), what });
    }
    let is_list_of_values = path.last() == Some(&"values");
    let mut option = "";
    for item in node.items() {
        let is_option = item.as_str().is_some_and(|text| text.starts_with("--"));
        let item_name = if is_list_of_values { name } else { option };
        visit(item, if is_option { "" } else { item_name }, path, found);
        option = item.as_str().filter(|text| is_option && !text.contains('=')).unwrap_or_default();
    }
    for entry in node.entries() {
        let beside = || node.get("name").or(node.get("key")).and_then(Node::as_str);
        let is_value = VALUE_KEYS.contains(&entry.key.as_str());
        path.push(&entry.key);
        visit(&entry.node, if is_value { beside().unwrap_or(name) } else { &entry.key }, path, found);
        path.pop();
    }
}

/// Replaces each value that holds a secret, and each other copy of it.
pub fn redact_tree(node: &mut Node) {
    fn replace(node: &mut Node, places: &FxHashSet<Span>) {
        match node.scalar_text() {
            Some(_) if places.contains(&node.span) => node.value = walk::string(REDACTED),
            _ => walk::children_mut(node, |child| replace(child, places)),
        }
    }
    let places = in_tree(node).into_iter().map(|secret| secret.span).collect();
    replace(node, &places);
}
