//! The Bundles rules.

pub const DOCS: &[super::Doc] = &[];
