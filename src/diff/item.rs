//! One thing with all its changes.

use super::change::Change;
use super::fail_on::Risks;
use super::subject::Subject;
use super::verdict::{Comparison, Verdict};

/// One policy, resource, securable or file, with its changes.
pub struct Item {
    pub subject: Subject,
    /// Only for a policy.
    pub comparison: Option<Comparison>,
    pub changes: Vec<Change>,
}

impl Item {
    pub fn new(subject: Subject, changes: Vec<Change>) -> Self {
        Self { subject, comparison: None, changes }
    }

    /// `None` if there is no change.
    pub fn if_changed(subject: Subject, changes: Vec<Change>) -> Option<Self> {
        (!changes.is_empty()).then(|| Self::new(subject, changes))
    }

    pub fn verdict(&self) -> Option<Verdict> {
        self.comparison.as_ref().map(|comparison| comparison.verdict)
    }

    pub fn risks(&self) -> Risks {
        self.changes.iter().map(|change| change.risks).collect()
    }
}
