//! A finding as text: with its source line, the cluster that slips through, and what to write instead.

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};

use super::{Markup, Options, escape_controls, excerpt, group_by_target};
use crate::finding::Finding;
use crate::source::{Span, secrets};

/// A longer line is not quoted: it is a whole minified document.
const LONGEST_LINE: usize = 4096;

/// How many of a finding's related places are quoted without `--verbose`.
const MOST_RELATED: usize = 5;

/// Every finding in full and with no summary, safe to print in a CI log.
pub fn findings(findings: &[Finding], colour: bool) -> String {
    let options = Options { colour, verbose: true, ..Options::default() };
    let mut findings = findings.to_vec();
    findings.iter_mut().for_each(secrets::redact_finding);
    let each = group_by_target(&findings).map(|(finding, targets)| in_full(finding, &targets, options));
    Markup::Text.safe_for_log(each.collect())
}

pub(super) fn in_full(finding: &Finding, targets: &[&str], options: Options) -> String {
    let renderer = if options.colour { Renderer::styled() } else { Renderer::plain() }.term_width(120);
    let most_related = if options.verbose { usize::MAX } else { MOST_RELATED };
    renderer.render(&[group(finding, targets, most_related)]) + "\n\n"
}

fn group<'a>(finding: &'a Finding, targets: &[&str], most_related: usize) -> Group<'a> {
    let level = if finding.is_error() { Level::ERROR } else { Level::WARNING };
    let mut group = Group::with_title(level.primary_title(escape_controls(&finding.message)).id(finding.rule.name()));
    group = group.element(place(&finding.span, AnnotationKind::Primary, None));
    for (span, label) in finding.related.iter().take(most_related) {
        group = group.element(place(span, AnnotationKind::Context, Some(escape_controls(label))));
    }
    group.elements(notes(finding, targets).map(|(name, text)| Level::NOTE.with_name(name).message(text)))
}

/// What there is to say besides the message, each under its name.
pub(super) fn notes(finding: &Finding, targets: &[&str]) -> impl Iterator<Item = (&'static str, String)> + use<> {
    let subject = Some(&finding.subject).filter(|subject| **subject != finding.span.source.name());
    let notes = [
        ("subject", subject.cloned()),
        (
            if targets.len() == 1 { "target" } else { "targets" },
            Some(targets.join(", ")).filter(|names| names != "default"),
        ),
        ("admits", finding.witness.as_ref().map(|witness| excerpt(witness, finding.attribute.as_deref().into_iter()))),
        ("help", Some(finding.help.clone())),
    ];
    notes.into_iter().filter_map(|(name, text)| Some((name, escape_controls(&text.filter(|text| !text.is_empty())?))))
}

fn place(span: &Span, kind: AnnotationKind, label: Option<String>) -> Element<'_> {
    let source = &span.source;
    let (line, column) = span.position();
    let whole = source.line_range(line);
    let name = escape_controls(&source.name());
    let shows_secret = || secrets::in_line(&source.text, whole.clone());
    if !source.may_quote(line) || whole.is_empty() || whole.len() > LONGEST_LINE || shows_secret() {
        let name = label.map_or(name.clone(), |label| format!("{label}: {name}"));
        return Origin::path(name).line(line).char_column(column).into();
    }
    let within = |offset: usize| offset.min(whole.end) - whole.start;
    let mark = kind.span(within(span.range().start)..within(span.range().end)).label(label);
    Snippet::source(&source.text[whole.clone()]).line_start(line).path(name).annotation(mark).into()
}
