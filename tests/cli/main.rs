//! The real binary, run in scratch directories.

mod adopting;
mod bundles;
mod governance;
pub mod sandbox;
