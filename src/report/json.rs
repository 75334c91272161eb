//! `--format json`

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::long_list;
use crate::finding::{self, Checked, Choice, Rule, Severity, Witness};

/// What `brickguard check --format json` prints.
#[derive(Serialize, JsonSchema)]
pub struct Report<'a> {
    /// The format of this document: 1.
    version: u32,
    findings: Vec<Finding<'a>>,
    checked: Checked,
    /// How many findings are `unchecked`.
    unchecked: usize,
    /// How many findings an exception, a baseline or `rules` silenced.
    excused: usize,
    /// With no spec, the guardrails whose default lowered a finding or left it out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    lowered: Vec<Choice>,
}

#[derive(Serialize, JsonSchema)]
struct Finding<'a> {
    rule: Rule,
    severity: Severity,
    #[serde(flatten)]
    place: Place,
    /// A name, else a path.
    subject: &'a str,
    /// The bundle target or environment; null if it holds in all.
    target: Option<&'a str>,
    attribute: Option<&'a str>,
    message: &'a str,
    help: &'a str,
    witness: Option<&'a Witness>,
    /// Other places that explain the finding.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    related: Vec<Related<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Place {
    file: String,
    /// From 1.
    line: usize,
    /// From 1, in characters.
    column: usize,
}

#[derive(Serialize, JsonSchema)]
struct Related<'a> {
    #[serde(flatten)]
    place: Place,
    message: &'a str,
}

impl Place {
    fn of(span: &crate::source::Span) -> Self {
        let (line, column) = span.position();
        Self { file: span.source.name(), line, column }
    }
}

impl<'a> Finding<'a> {
    fn of(finding: &'a finding::Finding) -> Self {
        Self {
            rule: finding.rule,
            severity: finding.severity,
            place: Place::of(&finding.span),
            subject: &finding.subject,
            target: finding.target.as_deref(),
            attribute: finding.attribute.as_deref(),
            message: &finding.message,
            help: &finding.help,
            witness: finding.witness.as_ref(),
            related: finding
                .related
                .iter()
                .map(|(span, message)| Related { place: Place::of(span), message })
                .collect(),
        }
    }
}

pub(super) fn write(report: &finding::Report, print: &mut dyn FnMut(&str) -> Result<()>) -> Result<()> {
    let document = Report {
        version: 1,
        findings: Vec::new(),
        checked: report.checked,
        unchecked: report.unchecked(),
        excused: report.excused,
        lowered: report.lowered.iter().copied().collect(),
    };
    long_list::write(&document, "findings", &report.findings, Finding::of, print)
}
