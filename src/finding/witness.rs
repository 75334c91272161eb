//! The cluster that shows a fault.

use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

/// A flat map from attribute path to value. It is held as JSON text, since a large run keeps very many.
#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
#[schemars(description = "A cluster, as a flat map from attribute path to value.")]
pub struct Witness(#[schemars(with = "serde_json::Map<String, serde_json::Value>")] Box<RawValue>);

impl Witness {
    pub fn new<'a, V: Serialize>(entries: impl Iterator<Item = (&'a str, V)> + Clone) -> Self {
        struct Entries<I>(I);
        impl<'a, V: Serialize, I: Iterator<Item = (&'a str, V)> + Clone> Serialize for Entries<I> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_map(self.0.clone())
            }
        }
        Self(serde_json::value::to_raw_value(&Entries(entries)).expect("the keys are strings"))
    }

    pub fn entries(&self) -> serde_json::Map<String, serde_json::Value> {
        serde_json::from_str(self.0.get()).unwrap_or_default()
    }
}
