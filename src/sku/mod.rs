//! Node types: the catalogs, selectors and the nearest match.

mod cloud;
mod selector;

pub use cloud::Cloud;
pub use selector::{Category, Selector};
