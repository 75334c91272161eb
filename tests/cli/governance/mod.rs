//! Ownership, grants and storage.

mod exports;
mod generated;
mod spec_rules;
mod sql_files;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use brickguard::finding::Report;
use brickguard::render::{self, Templates};
use brickguard::rules::governance::{Input, check};
use brickguard::source::{Files, Source};
use brickguard::spec::Spec;

const ESTATE: &str = include_str!("estate.yml");

/// The estate with some text replaced.
#[track_caller]
fn estate(edits: &[(&str, &str)]) -> String {
    edits.iter().fold(ESTATE.into(), |text, (from, to)| {
        assert_eq!(text.matches(from).count(), 1, "`{from}` must be there once");
        text.replace(from, to)
    })
}

fn generate(spec: &str, ledger: &mut BTreeSet<String>, prune: bool) -> BTreeMap<String, String> {
    let spec = Spec::read(&Source::new("brickguard.yml", spec), &mut Vec::new()).unwrap();
    let files = Files::default();
    let outputs = render::governance::render(&spec, &Templates::new(Path::new("none"), &files), ledger, prune).unwrap();
    outputs.into_iter().map(|output| (output.path, output.text)).collect()
}

/// Each finding as its rule and the text of its line, with `(w)` for a warning.
fn findings(files: &[(&str, &str)]) -> Vec<String> {
    let mut report = Report::default();
    let text = files.iter().find(|(name, _)| *name == "brickguard.yml").map(|(_, text)| *text);
    let spec = text.map(|text| Spec::read(&Source::new("brickguard.yml", text), &mut report.findings).unwrap());
    let outputs = text.map(|text| generate(text, &mut BTreeSet::new(), false)).unwrap_or_default();
    let ddl = outputs.iter().filter(|(path, _)| path.starts_with("sql/"));
    let generated_sql: Vec<_> =
        ddl.map(|(path, text)| (path.split('/').nth(1).unwrap(), Source::new(path, text))).collect();
    let sql: Vec<_> =
        files.iter().filter(|(name, _)| name.ends_with(".sql")).map(|(n, t)| Source::new(n, *t)).collect();
    let (spec, today) = (spec.as_ref(), "2030-01-01".parse().unwrap());
    let input =
        Input { spec, judge_spec: true, cloud: None, sql: &sql, generated_sql: &generated_sql, securables: &[], today };
    check(&input, &mut report);
    report.findings.sort_by_key(|finding| (finding.span.source.name(), finding.span.position()));
    let show = |finding: &brickguard::finding::Finding| {
        let line = &finding.span.source.text[finding.span.source.line_range(finding.span.line())];
        let warning = if finding.is_error() { "" } else { " (w)" };
        format!("{}{warning}: {}", finding.rule, line.trim())
    };
    report.findings.iter().map(show).collect()
}
