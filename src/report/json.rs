//! `--format json`

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Serialize, Serializer};
use serde_json::value::to_raw_value;

use crate::finding::{self, Checked, Choice, Rule, Severity, Witness};
use crate::parallel;

/// What `brickguard check --format json` prints.
#[derive(Serialize, JsonSchema)]
pub struct Report<'a> {
    /// The format of this document: 1.
    version: u32,
    #[serde(serialize_with = "one_on_each_line")]
    #[schemars(with = "Vec<Finding<'static>>")]
    findings: &'a [finding::Finding],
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

/// Enough for most findings, with their witness.
const BYTES_PER_FINDING: usize = 2048;

/// Fewer are not worth another thread.
const FINDINGS_PER_TASK: usize = 32;

fn one_on_each_line<S: Serializer>(findings: &[finding::Finding], serializer: S) -> Result<S::Ok, S::Error> {
    let line = |finding| to_raw_value(&Finding::of(finding)).expect("the keys are strings");
    let lines = parallel::chunks(findings, FINDINGS_PER_TASK, |some| some.iter().map(line).collect::<Vec<_>>());
    serializer.collect_seq(lines.iter().flatten())
}

pub(super) fn render(report: &finding::Report) -> Result<String> {
    let document = Report {
        version: 1,
        findings: &report.findings,
        checked: report.checked,
        unchecked: report.unchecked(),
        excused: report.excused,
        lowered: report.lowered.iter().copied().collect(),
    };
    // Growing a large buffer copies it again and again, and room that stays unused costs nothing.
    let mut text = Vec::with_capacity(BYTES_PER_FINDING * (report.findings.len() + 1));
    serde_json::to_writer_pretty(&mut text, &document)?;
    text.push(b'\n');
    Ok(String::from_utf8(text)?)
}
