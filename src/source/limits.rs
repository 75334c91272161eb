//! How large an input may be. `docs/limits.md` states these figures to users.

use super::Span;
use crate::finding::{Finding, Rule};

pub const FILE_BYTES: u64 = 128 << 20;
/// Maps and lists inside one another, after aliases and variables are expanded.
pub const NESTING: usize = 128;
/// Memory that copies made by aliases or variables may take, as [`super::Node::weight`] counts it.
pub const EXPANSION_BYTES: usize = 192 << 20;
/// The text of one regex.
pub const REGEX_BYTES: usize = 64 << 10;
/// One regex compiled, and again the states built from it in one comparison.
pub const AUTOMATON_BYTES: usize = 2 << 20;
/// States visited when regexes are compared.
pub const AUTOMATON_STATES: usize = 20_000;
/// Names that a regex may match and still count as a list of node types or pools.
pub const REGEX_NAMES: usize = 10_000;

pub fn too_deep(span: &Span) -> Finding {
    Finding::new(Rule::Syntax, span, format!("nested more than {NESTING} levels deep, which is the limit"))
}
