//! A report as text for people or for programs: a file for each format.

mod ci;
mod concise;
pub mod diff;
mod examples;
mod github;
pub mod json;
mod junit;
mod long_list;
mod overview;
pub mod place;
pub mod rows;
mod sarif;
mod summary;
mod text;

use anyhow::Result;

use crate::finding::{Finding, Report, Witness};
use crate::policy::attribute as attr;
use ci::Markup;
pub use ci::safe_for_log;
pub use examples::{example, example_as_text};
pub use summary::summary;

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Concise,
    Json,
    Sarif,
    Github,
    Junit,
}

#[derive(Clone, Copy, Default)]
pub struct Options {
    pub format: Format,
    /// Only text is coloured.
    pub colour: bool,
    /// Warnings fail the run too.
    pub strict: bool,
    /// Text shows each finding in full. The other formats always do.
    pub verbose: bool,
}

/// Hands the report to `print` in pieces, so that a long one is never in memory as a whole.
pub fn write(report: &Report, options: Options, print: &mut dyn FnMut(&str) -> Result<()>) -> Result<()> {
    match options.format {
        Format::Text => print(&Markup::Text.safe_for_log(overview::render(report, options))),
        Format::Concise => print(&Markup::Text.safe_for_log(concise::render(report))),
        Format::Json => json::write(report, print),
        Format::Sarif => sarif::write(report, print),
        Format::Github => print(&Markup::Commands.safe_for_log(github::render(report))),
        Format::Junit => print(&Markup::Xml.safe_for_log(junit::render(report, options.strict)?)),
    }
}

/// The report as one text.
pub fn render(report: &Report, options: Options) -> Result<String> {
    let mut text = String::new();
    write(report, options, &mut |piece| {
        text += piece;
        Ok(())
    })?;
    Ok(text)
}

fn pretty_json(document: &impl serde::Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(document)? + "\n")
}

/// A finding's message and then its notes, a line each, for formats that show the source themselves.
pub fn message_with_notes(finding: &Finding, targets: &[&str]) -> String {
    let notes = text::notes(finding, targets).map(|(name, text)| format!("\n{name}: {text}"));
    escape_controls(&finding.message) + &notes.collect::<String>()
}

pub use text::findings as text_findings;

/// Each fault once, with the targets that it shows in. The findings are in the order of [`Report::tidy`].
pub fn group_by_target(findings: &[Finding]) -> impl Iterator<Item = (&Finding, Vec<&str>)> {
    let same = |a: &Finding, b: &Finding| {
        (a.rule, a.severity, &a.span, &a.subject, &a.message) == (b.rule, b.severity, &b.span, &b.subject, &b.message)
    };
    findings
        .chunk_by(same)
        .map(|same| (&same[0], same.iter().filter_map(|finding| finding.target.as_deref()).collect()))
}

/// As [`group_by_target`], with the errors before the warnings.
fn errors_first(findings: &[Finding]) -> impl Iterator<Item = (&Finding, Vec<&str>)> {
    let (errors, warnings): (Vec<_>, Vec<_>) = group_by_target(findings).partition(|(finding, _)| finding.is_error());
    errors.into_iter().chain(warnings)
}

/// "1 policy", "2 policies".
pub fn count(number: usize, noun: &str) -> String {
    match noun.strip_suffix('y') {
        _ if number == 1 => format!("1 {noun}"),
        Some(stem) => format!("{number} {stem}ies"),
        None => format!("{number} {noun}s"),
    }
}

/// Users' text on one line, with no character that a terminal or a CI log would act on.
pub fn escape_controls(text: &str) -> String {
    if !text.contains(char::is_control) {
        return text.into();
    }
    let mut line = String::with_capacity(text.len());
    text.chars().for_each(|c| if c.is_control() { line.extend(c.escape_default()) } else { line.push(c) });
    line
}

/// The part of a witness that matters at these paths. With none, or with DBUs among them, that is its machines.
pub fn excerpt<'a>(witness: &Witness, paths: impl Iterator<Item = &'a str>) -> String {
    let cluster = witness.entries();
    let paths: Vec<&str> = paths.collect();
    let machines =
        [attr::NODE, attr::DRIVER_NODE, attr::POOL, attr::WORKERS, attr::MAX_WORKERS, attr::ENGINE, "photon"];
    let costly = paths.is_empty() || paths.contains(&attr::DBUS);
    let machines = machines.into_iter().filter(|path| costly && cluster.contains_key(*path));
    let shown: indexmap::IndexSet<&str> = [attr::CLUSTER_TYPE].into_iter().chain(machines).chain(paths).collect();
    let show =
        |path: &&str| cluster.get(*path).map_or_else(|| format!("no {path}"), |value| format!("{path} = {value}"));
    shown.iter().map(show).collect::<Vec<_>>().join(", ")
}
