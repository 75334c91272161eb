//! Bundles: how they resolve, and what `check` finds in them.

mod resolve;
