//! Drift is `diff` from what the repository declares to the export. Here its changes become findings.

mod fields;
mod groups;
mod permissions;
mod policies;
mod resources;
mod securables;
mod values;

pub use groups::unseen_members;
pub use securables::may_keep_creator;

use super::declared::Declared;
use super::repair::Repairs;
use crate::export::Live;
use crate::finding::{Finding, Rule, Severity};
use crate::project::Project;
use crate::source::Span;

const EXPORT_AGAIN: &str = "export again with export-workspace.sh";

pub fn check(declared: &Declared, export: &Project, live: &Live, repairs: &mut Repairs) -> Vec<Finding> {
    let mut findings = declared.problems();
    for workspace in &export.targets {
        findings.extend(policies::check(declared, export, workspace));
        findings.extend(resources::check(declared, &export.export, workspace));
    }
    findings.extend(groups::check(declared, &export.export, live, repairs));
    findings.extend(securables::check(declared, export, live, repairs));
    findings
}

fn drift(span: &Span, message: String) -> Finding {
    Finding::new(Rule::Drift, span, message).help("deploy again, or put the change in the repository")
}

/// `what` is such as "the job `load`".
fn absent(declared: &Declared, span: &Span, what: &str) -> Finding {
    drift(span, format!("{what} is in {} and not in the export", declared.source_of(span)))
}

/// Only a warning, since it may be another team's. The other rules judge it all the same.
fn undeclared(span: &Span, what: &str) -> Finding {
    drift(span, format!("{what} is in the export and not in the repository"))
        .severity(Severity::Warning)
        .about("undeclared")
        .help("declare it, delete it, or list it under `exceptions`")
}

/// For something declared whose listing an export may leave out, and this one does.
fn not_exported(span: &Span, what: &str, listing: crate::export::Listing) -> Finding {
    let message = format!("{what} was not compared, because the export has no `{}.json`", listing.name());
    Finding::new(Rule::Unchecked, span, message).help(EXPORT_AGAIN)
}
