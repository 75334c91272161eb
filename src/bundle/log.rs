//! What went wrong while a bundle was read, sorted by what the Databricks CLI makes of it.

use rustc_hash::FxHashSet;

use crate::finding::{Finding, Rule, Severity};
use crate::source::Span;

#[derive(Clone, Copy, PartialEq)]
enum Weight {
    Refusal,
    Fault,
    Aside,
}

#[derive(Default)]
pub struct Log {
    entries: Vec<(Weight, Finding)>,
    /// A variable's value is copied to each of its uses, and its faults with it.
    seen: FxHashSet<(Span, String)>,
}

pub fn invalid(span: &Span, message: impl Into<String>) -> Finding {
    Finding::new(Rule::BundleInvalid, span, message)
}

impl Log {
    fn add(&mut self, weight: Weight, finding: Finding) {
        if self.seen.insert((finding.span.clone(), finding.message.clone())) {
            self.entries.push((weight, finding));
        }
    }

    /// The CLI stops at this.
    pub fn refuse(&mut self, finding: Finding) {
        self.add(Weight::Refusal, finding);
    }

    /// The CLI goes on, but the compute that it deploys may not be what the files say.
    pub fn fault(&mut self, finding: Finding) {
        self.add(Weight::Fault, finding);
    }

    /// The CLI warns of it, and no rule depends on it.
    pub fn aside(&mut self, finding: Finding) {
        self.add(Weight::Aside, finding);
    }

    pub fn copy_from(&mut self, other: &Log) {
        other.entries.iter().for_each(|(weight, finding)| self.add(*weight, finding.clone()));
    }

    pub fn has_refusals(&self) -> bool {
        self.entries.iter().any(|(weight, _)| *weight == Weight::Refusal)
    }

    pub fn for_check(self) -> impl Iterator<Item = Finding> {
        self.entries.into_iter().filter(|(weight, _)| *weight != Weight::Aside).map(|(_, finding)| finding)
    }

    pub fn for_resolve(self) -> impl Iterator<Item = Finding> {
        self.entries.into_iter().map(|(weight, finding)| {
            finding.severity(if weight == Weight::Refusal { Severity::Error } else { Severity::Warning })
        })
    }
}
