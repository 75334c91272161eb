//! What the Databricks CLI prints about a workspace, loaded into the models.

mod compute;
mod directory;

pub use compute::{Compute, Link};
pub use directory::Export;

use crate::source::Node;

/// A field as text, where an empty one counts as absent.
pub fn text(object: &Node, key: &str) -> Option<String> {
    object.get(key)?.scalar_text().filter(|text| !text.is_empty()).map(String::from)
}
