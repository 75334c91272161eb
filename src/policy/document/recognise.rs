//! Telling a policy from the other JSON and YAML in a repository.

use super::fields::misspelt_field;
use super::{DEFINITION, FAMILY, OVERRIDES, is_empty};
use crate::policy::{attribute as attr, element};
use crate::source::{Entry, Node};

pub fn is_list(node: &Node, named: bool) -> bool {
    node.items().iter().any(|item| is_object(item, named) || is_definition(item, false))
}

/// Other tools have a `definition` too, so it has to read like a policy's.
pub fn is_object(node: &Node, named: bool) -> bool {
    let reads_like_one = |definition: &Node| match definition.as_str() {
        Some(text) => is_empty(definition) || mentions_rules(text),
        None => is_empty(definition) || is_definition(definition, false) || is_list(definition, false),
    };
    node.entries().iter().any(|Entry { key, node: value, .. }| match key.as_str() {
        FAMILY | OVERRIDES => true,
        DEFINITION => named || node.get("policy_id").is_some() || reads_like_one(value),
        key => key.len() < 14 && key.starts_with(['d', 'D']) && reads_like_one(value) && misspelt_field(key).is_some(),
    })
}

/// A cluster's own settings use the same names, but hold values where a policy holds rules.
pub fn is_definition(node: &Node, named: bool) -> bool {
    const DATA_TYPES: [&str; 8] = ["string", "number", "integer", "int", "bool", "boolean", "object", "array"];
    let is_rule = |Entry { key, node, .. }: &Entry| {
        let keys = || node.entries().iter().map(|entry| element::KEYS.contains(&entry.key.as_str()));
        let kind = node.get("type").and_then(Node::scalar_text).unwrap_or_default().to_ascii_lowercase();
        let typed = element::TYPES.contains(&kind.as_str()) || kind == "whitelist" || kind == "blacklist";
        match attr::known(key) {
            // A schema or a Terraform variable of this name has a `type` too.
            Some(_) if DATA_TYPES.contains(&kind.as_str()) => named,
            Some(_) if node.as_map().is_some() => named || keys().any(|known| known) || keys().next().is_none(),
            Some(_) => key.contains('.') || key == attr::DBUS,
            None => typed && keys().all(|known| known) && (named || key.contains('.') || attr::nearest(key).is_some()),
        }
    };
    node.entries().iter().any(is_rule) || named && node.as_map().is_some_and(|map| map.entries().is_empty())
}

/// Whether text that could not be read as a policy was probably meant as one.
pub fn mentions_rules(text: &str) -> bool {
    let has = |words: &[&str]| words.iter().any(|word| text.contains(word));
    let only_ours = has(&[attr::IDLE, attr::MODE, attr::NODE, attr::POOL, attr::DBUS, attr::TAGS, "spark_conf."]);
    let shared = || has(&[attr::VERSION, attr::CLUSTER_TYPE, attr::WORKERS, "autoscale.", "_attributes."]);
    let typed = || has(&["fixed", "forbidden", "allowlist", "blocklist", "unlimited", "maxValue", "defaultValue"]);
    only_ours && has(&["\"type", "'type", " type:", "{type:"]) || (only_ours || shared()) && typed() || has(&[FAMILY])
}
