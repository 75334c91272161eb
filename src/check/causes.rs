//! Folding the findings that share a cause into one, just before they are shown.
//!
//! Exceptions and baselines come first and see each finding by itself. So excusing one never hides another.

use std::collections::hash_map::Entry;
use std::path::Path;

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::finding::{Cause, Finding, Report, Rule, Severity};
use crate::policy::listing;
use crate::source::Span;
use crate::terraform;

const ABOUT_A_VALUE: [Rule; 6] = [
    Rule::BroadAccess,
    Rule::RuntimeUnsupported,
    Rule::ClusterInvalid,
    Rule::JobInvalid,
    Rule::PipelineInvalid,
    Rule::WarehouseInvalid,
];

/// What several findings can have in common, so that one edit ends them all.
#[derive(PartialEq, Eq, Hash)]
enum SharedCause<'a> {
    /// The `include` of this root file leaves files out.
    NotIncluded(&'a Path),
    /// Several resources get one wrong value from one line, through a variable, an anchor or `for_each`.
    SharedValue {
        span: &'a Span,
        severity: Severity,
        about: &'a [String],
        attribute: Option<&'a str>,
        target: Option<&'a str>,
    },
    /// The `resource` blocks of one file lack the same argument, for one kind of securable.
    Blocks { rule: Rule, file: &'a Path, about: &'a [String], target: Option<&'a str> },
    /// A policy, or a part of one, is not among the files.
    UnseenPolicy { reason: &'a str, target: Option<&'a str> },
    /// A value that is used in several places is not known. A statement or an API request is mended in its `file`.
    /// A variable is given once for all files.
    Unknown { reason: &'a str, target: Option<&'a str>, file: Option<&'a Path> },
    /// Scripts take their grantees as parameters, and one `audit` shows who they were.
    UnknownGrantee { target: Option<&'a str> },
    /// Several guardrails of one policy or cluster depend on what is not known. There is no `subject` for a missing
    /// family or definition, which is one cause however many policies lack it.
    Unproved { reason: &'a str, target: Option<&'a str>, file: &'a Path, subject: Option<&'a str>, severity: Severity },
}

impl<'a> SharedCause<'a> {
    fn of(finding: &'a Finding) -> Option<Self> {
        let (file, target) = (finding.span.source.path.as_path(), finding.target.as_deref());
        if finding.rule == Rule::NotIncluded {
            return finding.related.first().map(|(root_file, _)| Self::NotIncluded(&root_file.source.path));
        }
        if ABOUT_A_VALUE.contains(&finding.rule) {
            return Some(Self::SharedValue {
                span: &finding.span,
                severity: finding.severity,
                about: &finding.about,
                attribute: finding.attribute.as_deref(),
                target,
            });
        }
        if is_about_block(finding) {
            return Some(Self::Blocks { rule: finding.rule, file, about: &finding.about, target });
        }
        let reason = finding.why_unknown.as_deref()?;
        let lacks_rules = finding.cause == Some(Cause::UnseenRules);
        let subject = if lacks_rules { None } else { Some(finding.subject.as_str()) };
        Some(match finding.rule {
            Rule::Unchecked if lacks_rules => Self::UnseenPolicy { reason, target },
            Rule::Unchecked if finding.cause == Some(Cause::UnknownGrantee) => Self::UnknownGrantee { target },
            Rule::Unchecked => {
                let is_of_variable = finding.attribute.is_some() && finding.span.source.extension() != "json";
                Self::Unknown { reason, target, file: (!is_of_variable).then_some(file) }
            }
            _ => Self::Unproved { reason, target, file, subject, severity: finding.severity },
        })
    }
}

fn is_about_block(finding: &Finding) -> bool {
    matches!(finding.rule, Rule::OwnerMissing | Rule::UnboundStorage | Rule::LocationPurpose)
        && terraform::is_terraform(&finding.span.source.path)
}

/// The findings are in the order of [`Report::tidy`], and stay so.
pub fn fold(report: &mut Report) {
    drop_consequences(&mut report.findings);
    keep_grantees_with_their_cause(&mut report.findings);
    // For each finding, the position of the first that has its cause.
    let mut first_of_cause = FxHashMap::default();
    let mut leaders = Vec::with_capacity(report.findings.len());
    for (position, finding) in report.findings.iter().enumerate() {
        leaders.push(match SharedCause::of(finding).map(|cause| first_of_cause.entry(cause)) {
            Some(Entry::Occupied(first)) => *first.get(),
            Some(Entry::Vacant(free)) => *free.insert(position),
            None => position,
        });
    }
    let mut followers = FxHashMap::<usize, Vec<Finding>>::default();
    let mut kept = Vec::new();
    for (position, finding) in std::mem::take(&mut report.findings).into_iter().enumerate() {
        if leaders[position] == position {
            kept.push((position, finding));
        } else {
            followers.entry(leaders[position]).or_default().push(finding);
        }
    }
    for (position, mut finding) in kept {
        if let Some(others) = followers.remove(&position) {
            absorb(&mut finding, &others);
        }
        report.findings.push(finding);
    }
}

/// An unknown grantee that a graver rule reports anyway is folded into that finding, and not with the other grantees.
fn keep_grantees_with_their_cause(findings: &mut [Finding]) {
    let is_grantee = |finding: &Finding| finding.cause == Some(Cause::UnknownGrantee);
    let unknown = |finding: &Finding| Some((finding.why_unknown.clone()?, finding.span.source.path.clone()));
    let reported: FxHashSet<_> = findings.iter().filter(|finding| !is_grantee(finding)).filter_map(unknown).collect();
    for finding in findings.iter_mut().filter(|finding| is_grantee(finding)) {
        if unknown(finding).is_some_and(|unknown| reported.contains(&unknown)) {
            finding.cause = None;
        }
    }
}

/// Takes out what only follows from a fault that is reported anyway.
fn drop_consequences(findings: &mut Vec<Finding>) {
    let stray = findings.iter().filter(|finding| finding.rule == Rule::NotIncluded);
    let stray_files: FxHashSet<_> = stray.map(|finding| finding.span.source.path.clone()).collect();
    let unproved = findings.iter().filter(|finding| finding.is_error() && finding.cause == Some(Cause::UnseenRules));
    let unseen_rules: FxHashSet<String> = unproved.filter_map(|finding| finding.why_unknown.clone()).collect();
    findings.retain(|finding| {
        let Some(reason) = &finding.why_unknown else { return true };
        // A file that nothing includes does not see the variables of its bundle.
        let is_in_stray_file = stray_files.contains(&finding.span.source.path) && !finding.is_error();
        let is_told_by_policy = finding.rule == Rule::Unchecked && !finding.is_error() && unseen_rules.contains(reason);
        !is_in_stray_file && !is_told_by_policy
    });
}

/// Makes the first finding of a cause speak for the others too.
fn absorb(first: &mut Finding, others: &[Finding]) {
    if is_about_block(first) {
        let names: Vec<String> = others.iter().map(|other| format!("`{}`", other.subject)).collect();
        first.message += &format!("; the same goes for {}", listing(&names, 8));
        let mut places = FxHashSet::from_iter([first.span.clone()]);
        for other in others.iter().filter(|other| places.insert(other.span.clone())) {
            first.related.push((other.span.clone(), format!("the same, for `{}`", other.subject)));
        }
        return;
    }
    let mut places: FxHashSet<_> = [(first.span.clone(), label(first, first))].into_iter().collect();
    for other in others {
        let place = (other.span.clone(), label(first, other));
        if places.insert(place.clone()) {
            first.related.push(place);
        }
    }
    if first.rule == Rule::NotIncluded {
        let count = others.len() + 1;
        first.message = format!("no `include` reaches {count} files of this bundle, so they are never deployed");
        return;
    }
    let all = [&*first].into_iter().chain(others);
    let attributes: IndexSet<String> =
        all.filter_map(|finding| finding.attribute.as_ref().map(|path| format!("`{path}`"))).collect();
    if attributes.len() < 2 {
        return;
    }
    let reason = first.why_unknown.clone().unwrap_or_default();
    let attributes = listing(&Vec::from_iter(attributes), 8);
    if first.rule == Rule::Unchecked {
        first.message = format!("{attributes} cannot be checked, because {reason}");
    } else {
        first.message = format!("cannot prove the guardrails on {attributes}, because {reason}");
        first.help = "supply what is missing, or write these values out".into();
    }
}

/// What a folded finding still has to say at its own place.
fn label(first: &Finding, other: &Finding) -> String {
    if other.attribute.is_none() && other.about != first.about {
        other.message.clone()
    } else if other.subject != first.subject && other.subject != other.span.source.name() {
        format!("the same cause, for `{}`", other.subject)
    } else {
        "the same cause".into()
    }
}
