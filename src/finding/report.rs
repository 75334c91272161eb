//! What one run found, and how much it looked at.

use std::collections::BTreeSet;

use super::{Checked, Choice, Finding, Rule};

#[derive(Clone, Debug, Default)]
pub struct Report {
    pub findings: Vec<Finding>,
    pub checked: Checked,
    /// Findings that an exception, a baseline or `rules` silenced.
    pub excused: usize,
    /// The choices for want of which some finding was lowered or left out.
    pub lowered: BTreeSet<Choice>,
    /// The snapshots that an earlier release wrote, which cover less than a new one would.
    pub earlier_snapshots: Vec<String>,
    /// Names the values that came from the environment or from files that git does not track.
    pub outside_values: BTreeSet<String>,
}

impl Report {
    /// A report of findings on input that could not be loaded.
    pub fn of(findings: Vec<Finding>) -> Self {
        let mut report = Self { findings, ..Self::default() };
        report.tidy();
        report
    }

    pub fn absorb(&mut self, other: Report) {
        self.findings.extend(other.findings);
        self.checked.absorb(other.checked);
        self.lowered.extend(other.lowered);
        self.excused += other.excused;
        self.outside_values.extend(other.outside_values);
    }

    /// Gives each finding a subject, puts them in the order of their files and lines, and drops repeats.
    pub fn tidy(&mut self) {
        fn key(f: &Finding) -> impl Ord + '_ {
            (f.span.source.path.as_os_str(), f.span.offset(), f.rule, &f.subject, &f.message, &f.target)
        }
        for finding in self.findings.iter_mut().filter(|finding| finding.subject.is_empty()) {
            finding.subject = finding.span.source.name();
        }
        self.findings.sort_by(|a, b| key(a).cmp(&key(b)));
        self.findings.dedup_by(|a, b| key(a) == key(b));
    }

    /// Takes out the findings that pass the test, and counts them. The test sees each once, in order.
    pub fn excuse(&mut self, mut is_excused: impl FnMut(&Finding) -> bool) {
        self.excused += self.findings.extract_if(.., |finding| is_excused(finding)).count();
    }

    pub fn has_errors(&self) -> bool {
        self.findings.iter().any(Finding::is_error)
    }

    /// Such a run is not a success.
    pub fn checked_nothing(&self) -> bool {
        self.checked.is_nothing() && self.excused == 0 && !self.has_errors()
    }

    pub fn unchecked(&self) -> usize {
        self.findings.iter().filter(|finding| finding.rule == Rule::Unchecked).count()
    }
}
