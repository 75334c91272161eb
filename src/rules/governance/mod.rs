//! The Governance rules.

pub const DOCS: &[super::Doc] = &[];
