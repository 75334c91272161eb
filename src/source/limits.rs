//! How large an input may be. `docs/limits.md` states these figures to users.

use super::Span;
use crate::finding::{Finding, Rule};

pub const FILE_BYTES: u64 = 128 << 20;
/// Maps and lists inside one another, after aliases and variables are expanded.
pub const NESTING: usize = 128;
/// Memory that copies made by aliases or variables may take, as [`super::Node::weight`] counts it.
pub const EXPANSION_BYTES: usize = 192 << 20;

pub fn too_deep(span: &Span) -> Finding {
    Finding::new(Rule::Syntax, span, format!("nested more than {NESTING} levels deep, which is the limit"))
}
