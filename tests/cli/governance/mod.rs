//! Ownership, grants and storage.

mod bundle_grants;
mod exports;
mod generated;
mod jobs;
mod order;
mod personal_data;
mod revokes;
mod spec_rules;
mod sql_files;

use crate::sandbox::Sandbox;

const ESTATE: &str = include_str!("estate.yml");

/// The estate with some text replaced.
#[track_caller]
fn estate(edits: &[(&str, &str)]) -> String {
    edits.iter().fold(ESTATE.into(), |text, (from, to)| {
        assert_eq!(text.matches(from).count(), 1, "`{from}` must be there once");
        text.replace(from, to)
    })
}

/// Each finding of `check` as its rule and the text of its line, with `(w)` for a warning.
fn findings_in(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let show = |finding: &serde_json::Value| {
        let text = sandbox.read(finding["file"].as_str().unwrap()).replace("\r\n", "\n");
        let line = text.split(['\n', '\r']).nth(finding["line"].as_u64().unwrap() as usize - 1).unwrap();
        let warning = if finding["severity"] == "error" { "" } else { " (w)" };
        format!("{}{warning}: {}", finding["rule"].as_str().unwrap(), line.trim())
    };
    sandbox.check(&format!("--today 2030-01-01 {arguments}")).findings().iter().map(show).collect()
}

fn findings(files: &[(&str, &str)]) -> Vec<String> {
    findings_in(&Sandbox::with(files), "")
}
