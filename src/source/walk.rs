//! Reaching into the tree. A pattern is keys joined by dots, where `*` is each value of a map or item of a list.

use super::{Entry, Map, Node, Span, Text, Value};

fn split(pattern: &str) -> (&str, &str) {
    // Keys are so short that looking at each byte is several times as fast as `split_once`.
    pattern.bytes().position(|byte| byte == b'.').map_or((pattern, ""), |dot| (&pattern[..dot], &pattern[dot + 1..]))
}

pub fn children_mut(node: &mut Node, mut visit: impl FnMut(&mut Node)) {
    match &mut node.value {
        Value::List(items) => items.iter_mut().for_each(visit),
        Value::Map(map) => map.iter_mut().for_each(|(_, child)| visit(child)),
        _ => {}
    }
}

pub fn each_mut(node: &mut Node, pattern: &str, visit: &mut impl FnMut(&mut Node)) {
    match split(pattern) {
        ("", _) => visit(node),
        ("*", rest) => children_mut(node, |child| each_mut(child, rest, visit)),
        (key, rest) => get_mut(node, key).into_iter().for_each(|child| each_mut(child, rest, visit)),
    }
}

pub fn each<'a>(node: &'a Node, pattern: &str, visit: &mut impl FnMut(&'a Node)) {
    match split(pattern) {
        ("", _) => visit(node),
        ("*", rest) => node.children().for_each(|child| each(child, rest, visit)),
        (key, rest) => node.get(key).into_iter().for_each(|child| each(child, rest, visit)),
    }
}

/// The value at a path, unless it is null or empty text.
pub fn given<'a>(node: &'a Node, path: &str) -> Option<&'a Node> {
    let (key, rest) = split(path);
    let found = node.get(key)?;
    if key.len() < path.len() {
        return given(found, rest);
    }
    (!found.is_null() && found.as_str() != Some("")).then_some(found)
}

/// The text at a path; empty if there is none.
pub fn text<'a>(node: &'a Node, path: &str) -> &'a str {
    given(node, path).and_then(Node::as_str).unwrap_or_default()
}

pub fn is_true(node: &Node, path: &str) -> bool {
    given(node, path).and_then(Node::as_bool) == Some(true)
}

pub fn entries<'a>(node: &'a Node, path: &str) -> &'a [Entry] {
    given(node, path).map_or(&[], Node::entries)
}

pub fn items<'a>(node: &'a Node, path: &str) -> &'a [Node] {
    given(node, path).map_or(&[], Node::items)
}

pub fn get_mut<'a>(node: &'a mut Node, key: &str) -> Option<&'a mut Node> {
    node.as_map_mut()?.get_mut(key)
}

pub fn take(node: &mut Node, key: &str) -> Option<Entry> {
    node.as_map_mut()?.remove(key)
}

pub fn empty_map(span: &Span) -> Node {
    Node::new(Value::Map(Map::default()), span.clone())
}

pub fn string(text: impl Into<Text>) -> Value {
    Value::Str(text.into())
}

/// Puts a node at a path, and makes the maps on the way. It stops at a value that is still a reference.
pub fn put(node: &mut Node, path: &str, new: Node) {
    let (key, rest) = split(path);
    let span = node.span.clone();
    let Some(map) = node.as_map_mut() else { return };
    if map.get(key).is_none_or(Node::is_null) {
        map.insert(Entry::new(key, empty_map(&span)));
    }
    match map.get_mut(key) {
        Some(child) if !rest.is_empty() => put(child, rest, new),
        Some(child) => *child = new,
        None => {}
    }
}

/// Like [`put`], for a value that no file holds. It is placed at `node`.
pub fn set(node: &mut Node, path: &str, value: Value) {
    put(node, path, Node::new(value, node.span.clone()));
}

pub fn set_default(node: &mut Node, path: &str, value: Value) {
    if given(node, path).is_none() {
        set(node, path, value);
    }
}

/// Changes the list at a path, which is made if it is missing.
pub fn edit_list(node: &mut Node, path: &str, mut edit: impl FnMut(&mut Vec<Node>)) {
    set_default(node, path, Value::List(Vec::new()));
    each_mut(node, path, &mut |list| {
        if let Value::List(items) = &mut list.value {
            edit(items);
        }
    });
}
