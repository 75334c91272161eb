//! The cluster that shows a fault.

use compact_str::CompactString;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

/// A cluster, as a flat map from attribute path to value.
// A list takes a quarter of the memory of a JSON map, and a large run keeps a witness for most findings.
#[derive(Clone, Debug, schemars::JsonSchema)]
pub struct Witness(#[schemars(with = "Map<String, Value>")] Box<[(CompactString, WitnessValue)]>);

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum WitnessValue {
    Bool(bool),
    Whole(i64),
    Real(f64),
    Text(CompactString),
}

impl Witness {
    pub fn new(entries: Vec<(CompactString, WitnessValue)>) -> Self {
        Self(entries.into())
    }

    /// Puts a text in place of each value that passes a test of its path and itself.
    pub fn replace_where(&mut self, test: impl Fn(&str, &Value) -> bool, text: &str) {
        for (_, value) in self.0.iter_mut().filter(|(path, value)| test(path, &json!(value))) {
            *value = WitnessValue::Text(text.into());
        }
    }

    pub fn entries(&self) -> Map<String, Value> {
        self.0.iter().map(|(path, value)| (path.to_string(), json!(value))).collect()
    }
}

impl Serialize for Witness {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(path, value)| (path, value)))
    }
}
