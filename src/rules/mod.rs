//! The rules, each with its explanation beside it.

pub mod bundles;
pub mod governance;

use crate::finding::Rule;

/// What `explain` prints, and `docs/rules.md` is generated from. Each text is Markdown.
pub struct Doc {
    pub rule: Rule,
    /// One sentence: what holds when the rule passes.
    pub holds: &'static str,
    pub why: &'static str,
    pub fix: &'static str,
}
