//! The rules, each with its explanation beside it.

pub mod bundles;
mod deployments;
pub mod estate;
mod excuses;
pub mod governance;
mod input;
pub mod policies;
pub mod run;
mod snapshot;
pub mod upkeep;

pub use crate::project::{Context, Linked};

use crate::finding::Rule;

/// What `explain` prints, and `docs/rules.md` is generated from. Each text is Markdown.
pub struct Doc {
    pub rule: Rule,
    /// One sentence: what holds when the rule passes.
    pub holds: &'static str,
    pub why: &'static str,
    pub fix: &'static str,
}

/// The rules by group, in the order that the manual lists them.
pub fn groups() -> [(&'static str, Vec<&'static Doc>); 5] {
    [
        ("Input", input::DOCS.iter().collect()),
        ("Policies", policies::DOCS.iter().collect()),
        ("Bundles", bundles::DOCS.iter().chain([&estate::UNRESTRICTED, &estate::INSTANCE_PROFILE]).collect()),
        ("Governance", governance::DOCS.iter().collect()),
        ("Upkeep", vec![&excuses::EXPIRED, &excuses::UNUSED, &upkeep::GENERATED, &snapshot::DOC, &estate::DRIFT]),
    ]
}
