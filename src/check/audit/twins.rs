//! A finding on an export as `check` would report it, so that what excuses it there excuses it here.
//!
//! An export calls a job by its name, where `check` calls it by its key in the bundle and places it in another file.

use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};

use super::declared::Declared;
use crate::baseline::marked_digest;
use crate::finding::{Finding, Report, Rule};
use crate::source::Span;

#[derive(Default)]
pub struct Twins {
    /// By the subject and the file in the export.
    originals: FxHashMap<(String, PathBuf), Original>,
    /// What `check` finds in this environment.
    checked: FxHashMap<(Rule, String), Vec<Finding>>,
}

/// A declared policy, resource or cluster.
struct Original {
    subject: String,
    span: Span,
}

impl Twins {
    pub(super) fn new(declared: &Declared, checked: Vec<Finding>) -> Self {
        let mut twins = Self::default();
        for policy in &declared.policies {
            if let Some(live) = policy.live {
                let object = &live.document.object;
                twins.add(&live.subject, object, &policy.policy.subject, &policy.policy.document.object.span);
            }
        }
        for one in &declared.resources {
            let (Some(live), key) = (one.live, &one.resource.key) else { continue };
            twins.add(&live.key, &live.body, key, &key.span);
            for cluster in &live.clusters {
                let inside = cluster.subject.strip_prefix(live.key.as_str()).unwrap_or_default();
                twins.add(&cluster.subject, &live.body, &format!("{key}{inside}"), &key.span);
            }
        }
        let of_targets = declared.targets.iter().filter_map(|(target, _)| target.name());
        let targets: FxHashSet<&str> = of_targets.chain([declared.environment.name.as_str()]).collect();
        for finding in checked {
            if finding.target.as_deref().is_none_or(|target| targets.contains(target)) {
                twins.checked.entry((finding.rule, finding.subject.clone())).or_default().push(finding);
            }
        }
        twins
    }

    /// A resource's permissions are in a file of their own.
    fn add(&mut self, live_subject: &str, body: &crate::source::Node, subject: &str, span: &Span) {
        for part in body.get("permissions").into_iter().chain([body]) {
            let original = Original { subject: subject.to_owned(), span: span.clone() };
            self.originals.insert((live_subject.to_owned(), part.span.source.path.clone()), original);
        }
    }

    fn of(&self, finding: &Finding) -> Option<Finding> {
        let original = self.originals.get(&(finding.subject.clone(), finding.span.source.path.clone()));
        let subject = original.map_or(&finding.subject, |original| &original.subject);
        let is_the_same = |checked: &&Finding| {
            let is_as_bad = checked.extent == finding.extent
                && (!finding.extent.is_empty()
                    || marked_digest(finding).is_none_or(|digest| Some(digest) == marked_digest(checked)));
            checked.attribute == finding.attribute && checked.about == finding.about && is_as_bad
        };
        let mut checked = self.checked.get(&(finding.rule, subject.clone())).into_iter().flatten();
        checked.find(is_the_same).cloned().or_else(|| {
            let mut twin = finding.clone().subject(subject);
            twin.span = original?.span.clone();
            Some(twin)
        })
    }

    /// Excuses each finding whose twin `excuse` takes out of a report. What `excuse` returns is added to the findings.
    pub fn excuse(&self, report: &mut Report, excuse: impl FnOnce(&mut Report) -> Vec<Finding>) {
        let twins: Vec<Option<Finding>> = report.findings.iter().map(|finding| self.of(finding)).collect();
        let mut as_checked = Report { findings: twins.iter().flatten().cloned().collect(), ..Report::default() };
        let added = excuse(&mut as_checked);
        let left: FxHashSet<_> = as_checked.findings.iter().map(Finding::identity).collect();
        let mut twins = twins.iter();
        report.excuse(|_| twins.next().and_then(Option::as_ref).is_some_and(|twin| !left.contains(&twin.identity())));
        report.findings.extend(added);
    }
}
