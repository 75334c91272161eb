//! The spec into files, in memory.

pub mod governance;
pub mod quote;
mod templates;
pub mod warehouses;

#[allow(unused_imports)]
pub(crate) use templates::embedded;
pub use templates::{Embedded, Templates};

/// A file under `generated/`.
pub struct Output {
    /// Relative to `generated/`, with forward slashes.
    pub path: String,
    pub text: String,
}
