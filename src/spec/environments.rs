//! One tree per environment: its overrides merged over the top level, then `${env}` replaced.

use super::invalid;
use crate::finding::Finding;
use crate::source::{Entry, Map, Node, Span, Spanned, Text, Value, limits};

pub const DEFAULT: &str = "default";

/// Keys that an environment cannot override, because they govern the whole run.
pub const PROJECT_WIDE: [&str; 5] = ["version", "environments", "outputs", "rules", "exceptions"];

pub const MARK: &str = "${env}";

/// The keys that apply to files outside every environment. `${env}` stays, unless there is only one environment.
pub fn base(root: &Node) -> Node {
    let applies =
        |key: &str| matches!(key, "cloud" | "tags" | "guardrails" | "policy_ids") || PROJECT_WIDE.contains(&key);
    let kept = root.entries().iter().filter(|entry| applies(&entry.key) && entry.key != "environments");
    let mut base = Node::new(Value::Map(kept.cloned().collect()), root.span.clone());
    match root.get("environments").map_or(&[][..], Node::entries) {
        [] => substitute(&mut base, DEFAULT, &mut Vec::new()),
        [only] => substitute(&mut base, &only.key, &mut Vec::new()),
        _ => {}
    }
    base
}

pub fn expand(mut root: Node, findings: &mut Vec<Finding>) -> Vec<(Spanned<String>, Node)> {
    let declared = root.as_map_mut().and_then(|map| map.remove("environments")).map(|entry| entry.node);
    let entries = match declared.map(|node| (node.value, node.span)) {
        Some((Value::Map(map), _)) => map.into_entries(),
        None | Some((Value::Null, _)) => Vec::new(),
        Some((_, span)) => {
            findings.push(invalid(&span, "`environments` is a map from each name to what differs there"));
            return Vec::new();
        }
    };
    if entries.is_empty() {
        let name = Spanned::new(DEFAULT, &Span::start_of(&root.span.source));
        substitute(&mut root, DEFAULT, findings);
        return vec![(name, root)];
    }
    if root.weight().saturating_mul(entries.len() - 1) > limits::EXPANSION_BYTES {
        findings.push(limits::too_expanded(&entries[0].key_span, "the environments").help("split the spec"));
        return Vec::new();
    }
    let environment = |Entry { key, key_span, mut node }| {
        match &mut node.value {
            Value::Map(map) => findings.extend(PROJECT_WIDE.iter().filter_map(|key| map.remove(key)).map(|entry| {
                invalid(&entry.key_span, format!("`{}` holds for all environments", entry.key))
                    .help("move it to the top level")
            })),
            Value::Null => {}
            _ => findings.push(invalid(&node.span, format!("expected a map, found {}", node.kind()))),
        }
        let mut tree = root.clone();
        if let (Value::Map(base), Value::Map(over)) = (&mut tree.value, node.value) {
            merge(base, over, &mut Vec::new());
        }
        substitute(&mut tree, &key, findings);
        (Spanned::new(key, &key_span), tree)
    };
    entries.into_iter().map(environment).collect()
}

fn merge(base: &mut Map, over: Map, path: &mut Vec<Text>) {
    let mut deleted = rustc_hash::FxHashSet::default();
    for entry in over.into_entries() {
        path.push(entry.key.clone());
        let replaces_whole = matches!(
            path.iter().map(Text::as_str).collect::<Vec<_>>()[..],
            ["personas", _, "node_types" | "driver_node_types"]
                | ["personas", _, "overrides", _]
                | ["guardrails", "custom", _, _]
        );
        // Under `overrides` a null is an instruction to the template, so it has to survive the merge.
        let keeps_null = replaces_whole && path[2] == "overrides";
        match (base.get_mut(&entry.key).and_then(Node::as_map_mut), entry.node.value) {
            (_, Value::Null) if !keeps_null => drop(deleted.insert(entry.key)),
            (Some(inner), Value::Map(over)) if !replaces_whole => merge(inner, over, path),
            (_, value) => base.insert(Entry { node: Node::new(value, entry.node.span), ..entry }),
        }
        path.pop();
    }
    base.retain(|key, _| !deleted.contains(key));
}

fn substitute(node: &mut Node, env: &str, findings: &mut Vec<Finding>) {
    match &mut node.value {
        Value::Str(text) if text.contains(MARK) => *text = text.replace(MARK, env).into(),
        Value::List(items) => items.iter_mut().for_each(|item| substitute(item, env, findings)),
        Value::Map(map) => {
            map.iter_mut().for_each(|(_, value)| substitute(value, env, findings));
            if map.entries().iter().any(|entry| entry.key.contains(MARK)) {
                for mut entry in std::mem::take(map).into_entries() {
                    entry.key = entry.key.replace(MARK, env).into();
                    if let Some(twin) = map.get_entry(&entry.key) {
                        let message = format!("`{}` is declared twice once `${{env}}` is replaced", entry.key);
                        findings.push(invalid(&entry.key_span, message).related(&twin.key_span, "and here"));
                    }
                    map.insert(entry);
                }
            }
        }
        _ => {}
    }
}
