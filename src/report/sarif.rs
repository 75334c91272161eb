//! `--format sarif`: SARIF 2.1.0, for code scanning. It quotes no source text.

use anyhow::Result;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::place::{Checkout, columns, uri};
use super::{escape_controls, group_by_target, long_list, message_with_notes};
use crate::baseline::marked_digest;
use crate::finding::{Finding, Report};
use crate::rules::{REGISTRY, Registered};
use crate::source::{Span, hex_digest, slashed};

pub fn write(report: &Report, print: &mut dyn FnMut(&str) -> Result<()>) -> Result<()> {
    let checkout = Checkout::find();
    let mut occurrences = FxHashMap::<String, usize>::default();
    let mut results = Vec::new();
    for (finding, targets) in group_by_target(&report.findings) {
        let identity = identity(finding, &checkout);
        let occurrence = *occurrences.entry(identity.clone()).and_modify(|count| *count += 1).or_insert(1);
        results.push((finding, targets, format!("{identity}:{occurrence}")));
    }
    // In the order of the registry, which `ruleIndex` relies on.
    let rules: Value = REGISTRY.iter().map(|registered| descriptor(registered, registered.rule.url())).collect();
    let run = json!({
        "tool": {"driver": {"name": "brickguard", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
        "invocations": [{"executionSuccessful": !report.checked_nothing()}],
        "columnKind": "unicodeCodePoints",
        "properties": {
            "checked": report.checked,
            "unchecked": report.unchecked(),
            "excused": report.excused,
            "lowered": report.lowered,
        },
        "results": [],
    });
    let log = json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]});
    let as_json = |(finding, targets, fingerprint): &(&Finding, Vec<&str>, String)| {
        result(finding, targets, fingerprint, &checkout)
    };
    long_list::write(&log, "results", &results, as_json, print)
}

fn result(finding: &Finding, targets: &[&str], fingerprint: &str, checkout: &Checkout) -> Value {
    let related = finding.related.iter().enumerate().map(|(id, (span, label))| {
        json!({"id": id, "physicalLocation": location(span, checkout), "message": message(&escape_controls(label))})
    });
    json!({
        "ruleId": finding.rule,
        "ruleIndex": finding.rule as usize,
        "level": finding.severity,
        "message": message(&message_with_notes(finding, targets)),
        "locations": [{"physicalLocation": location(&finding.span, checkout)}],
        "relatedLocations": related.collect::<Value>(),
        // GitHub's code scanning reads only the second name.
        "partialFingerprints": {"brickguard/v2": fingerprint, "primaryLocationLineHash": fingerprint},
        "properties": {"subject": finding.subject, "targets": targets, "witness": finding.witness},
    })
}

fn descriptor(Registered { rule, definition, .. }: &Registered, url: Option<String>) -> Value {
    let mut descriptor = json!({
        "id": rule,
        "defaultConfiguration": {"level": rule.severity()},
        "shortDescription": message(definition.summary),
        "fullDescription": message(definition.why),
        "help": message(definition.fix),
    });
    if let Some(url) = url {
        descriptor["helpUri"] = url.into();
    }
    descriptor
}

/// SARIF reads `{0}` as a placeholder and `[text](target)` as a link.
fn message(text: &str) -> Value {
    json!({"text": text.replace('{', "{{").replace('}', "}}").replace("](", "] (")})
}

fn location(span: &Span, checkout: &Checkout) -> Value {
    let (line, start, end) = columns(span);
    json!({
        "artifactLocation": {"uri": uri(&checkout.path(span))},
        "region": {"startLine": line, "startColumn": start, "endColumn": end},
    })
}

/// Holds no line and no wording. It leaves out the extent too, so that an alert stays the same one while its figure moves.
fn identity(finding: &Finding, checkout: &Checkout) -> String {
    // A path that stands in for a subject depends on the working directory.
    let subject = if finding.subject == finding.span.source.name() { "" } else { &finding.subject };
    let marked = if finding.about.is_empty() && finding.extent.is_empty() { marked_digest(finding) } else { None };
    let file = slashed(&checkout.path(&finding.span));
    let parts = json!([finding.rule, file, subject, finding.target, finding.attribute, finding.about, marked]);
    hex_digest(&parts.to_string(), 16)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_links_to_its_page_if_it_has_one() {
        let url = "https://example.com/rules.md#syntax";
        assert_eq!(descriptor(&REGISTRY[0], Some(url.into()))["helpUri"], url);
        assert_eq!(descriptor(&REGISTRY[0], None).get("helpUri"), None);
    }
}
