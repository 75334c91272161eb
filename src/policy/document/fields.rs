//! The fields that the API keeps beside a policy's definition, and their limits.

use super::{DEFINITION, FAMILY, OVERRIDES, invalid};
use crate::finding::{Finding, Help, Severity};
use crate::source::{Entry, Node, nearest};

const FIELDS: [&str; 7] = ["name", "description", DEFINITION, FAMILY, OVERRIDES, "max_clusters_per_user", "libraries"];

pub fn misspelt_field(key: &str) -> Option<&'static str> {
    if FIELDS.contains(&key) || key == "policy_id" { None } else { nearest(key, FIELDS) }
}

pub fn check_fields(object: &Node, findings: &mut Vec<Finding>) {
    for Entry { key, key_span, node } in object.entries() {
        let length = node.as_str().map(|text| text.chars().count());
        let problem = match key.as_str() {
            "name" if length.is_some_and(|length| !(1..=100).contains(&length)) => "must have 1 to 100 characters",
            "description" if length.is_some_and(|length| length > 1000) => "may have at most 1,000 characters",
            "libraries" if node.items().len() > 500 => "may have at most 500 entries",
            "max_clusters_per_user" if node.as_f64().is_some_and(|n| n < 1.0 || n.fract() != 0.0) => {
                "must be a whole number above 0; leave it out for no limit"
            }
            // The service may send fields that no request has.
            _ if object.get("policy_id").is_some() && object.get(DEFINITION).or(object.get(FAMILY)).is_some() => {
                continue;
            }
            key => {
                if let Some(field) = misspelt_field(key) {
                    // The API ignores it, which matters to the guardrails only if it holds the rules.
                    let holds_rules = [DEFINITION, FAMILY, OVERRIDES].contains(&field);
                    let severity = if holds_rules { Severity::Error } else { Severity::Warning };
                    let finding = invalid(key_span, format!("the API has no field `{key}`")).severity(severity);
                    findings.push(finding.help(Help::respell(key, field)));
                }
                continue;
            }
        };
        findings.push(invalid(&node.span, format!("`{key}` {problem}")).about(key.as_str()));
    }
}
