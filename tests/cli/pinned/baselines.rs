//! Baselines and fingerprints of the rules' examples outlast a new release and new wording.

use std::collections::BTreeMap;

use brickguard::baseline::{self, Baseline};
use brickguard::check;
use brickguard::finding::{Report, Rule};
use brickguard::project::Flags;
use brickguard::report::{self, Format};
use brickguard::sku::Cloud;
use brickguard::source::{Files, Source};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::TODAY;
use super::rules::run_failing_part;

/// The file has the entries that release 0.1.0 wrote for each failing example.
#[test]
fn a_baseline_of_version_1_still_holds_each_rules_findings() {
    let written: BTreeMap<Rule, Vec<Value>> = serde_json::from_str(include_str!("baselines-version-1.json")).unwrap();
    assert!(written.len() >= 50);
    written.par_iter().for_each(|(&rule, entries)| {
        let example = run_failing_part(rule);
        example.sandbox.write("old.baseline", json!({"version": 1, "findings": entries}).to_string());
        let run = example.sandbox.run(&format!("{} --baseline old.baseline --format json", example.arguments));
        let is_held = !run.rules().iter().any(|name| name == rule.name());
        assert!(is_held, "{rule}: {entries:?} does not hold\n{}", run.stdout);
    });
}

fn fingerprints(report: &Report) -> Vec<Value> {
    let text = report::render(report, report::Options { format: Format::Sarif, ..Default::default() }).unwrap();
    let log: Value = serde_json::from_str(&text).unwrap();
    log["runs"][0]["results"].as_array().unwrap().iter().map(|result| result["partialFingerprints"].clone()).collect()
}

#[test]
fn rewriting_every_message_changes_no_baseline_and_no_fingerprint() {
    let held = Rule::ALL.par_iter().map(|&rule| {
        let example = run_failing_part(rule);
        let flags = Flags { cloud: Some(Cloud::Aws), today: Some(TODAY.parse().unwrap()), ..Flags::default() };
        let mut report = check::paths(&[example.sandbox.path("")], &flags, &Files::default()).unwrap();
        let (recorded, prints) = (baseline::render(&report), fingerprints(&report));

        for (number, finding) in report.findings.iter_mut().enumerate() {
            finding.message = format!("new words, with another `name` and the figure {number}");
            finding.help = "new advice".into();
            finding.related.iter_mut().for_each(|(_, label)| *label = "a new label".into());
        }
        assert_eq!(baseline::render(&report), recorded, "{rule}");
        assert_eq!(fingerprints(&report), prints, "{rule}");
        let before = report.findings.len();
        Baseline::read(&Source::new("baseline", recorded)).unwrap().apply(&mut report);
        assert!(!report.findings.iter().any(baseline::can_hold), "{rule}: {:?}", report.findings);
        before - report.findings.len()
    });
    assert!(held.sum::<usize>() >= 50);
}
