//! A spec as text that people will go on editing.

use indexmap::IndexMap;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value};
use serde_saphyr::{FlowMap, FlowSeq, ser_options};

const HEADING: &str = "\
# Made by `brickguard import`. Each persona generates the policy that it was imported from.
# Under `overrides`, a rule replaces the template's and null removes it. To tighten a persona, delete an override,
# then the exception that it needed.
";

/// An object's entries that say something.
pub fn without_blanks(object: Value) -> Map<String, Value> {
    let Value::Object(mut entries) = object else { return Map::new() };
    entries.retain(|_, value| !value.is_null() && value != "" && value.as_array().is_none_or(|all| !all.is_empty()));
    entries
}

pub fn spec(spec: &Value) -> String {
    let entries = spec.as_object().into_iter().flatten();
    entries.fold(HEADING.to_owned(), |text, (key, value)| text + &entry(key, value))
}

/// One key of the top level. An empty section is left out.
pub fn entry(key: &str, value: &Value) -> String {
    if value.as_object().is_some_and(Map::is_empty) || value.as_array().is_some_and(Vec::is_empty) {
        return String::new();
    }
    let options = ser_options! { compact_list_indent: false, prefer_block_scalars: false };
    let entry = IndexMap::from([(key, Styled { value, depth: 1 })]);
    let text = serde_saphyr::to_string_with_options(&entry, options).expect("any JSON value is YAML");
    if value.is_object() || value.is_array() { format!("\n{text}") } else { text }
}

/// Maps down to a persona's `overrides` get a line for each entry. A policy's rule, an exception or a list gets one line.
struct Styled<'a> {
    value: &'a Value,
    depth: usize,
}

impl Serialize for Styled<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        const DEPTH_OF_A_RULE: usize = 4;
        match self.value {
            Value::Object(map) if self.depth < DEPTH_OF_A_RULE => {
                serializer.collect_map(map.iter().map(|(key, value)| (key, Styled { value, depth: self.depth + 1 })))
            }
            Value::Object(map) => FlowMap(map).serialize(serializer),
            Value::Array(items) if self.depth == 1 => {
                serializer.collect_seq(items.iter().map(|value| Styled { value, depth: DEPTH_OF_A_RULE }))
            }
            Value::Array(items) => FlowSeq(items).serialize(serializer),
            scalar => scalar.serialize(serializer),
        }
    }
}
