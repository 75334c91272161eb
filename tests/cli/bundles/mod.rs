//! Bundles: how they resolve, and what `check` finds in them.

mod properties;
mod resolve;
