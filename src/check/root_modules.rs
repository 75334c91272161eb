//! The findings on the Unity Catalog of a Terraform root module: only its own, with all its unknown values as one.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use crate::finding::{Finding, Rule};
use crate::policy::listing;
use crate::project::Project;
use crate::source::Span;
use crate::unity::{is_placeholder, placeholders_in};

/// How many of the unknown values a finding spells out.
const SHOWN: usize = 3;

/// What the catalog's rules found in one case of a root module, without what is the spec's own fault.
pub fn tidy(project: &Project, mut findings: Vec<Finding>) -> Vec<Finding> {
    if let Some(spec) = project.spec() {
        let is_in_terraform = |span: &Span| !spec.is_written_in(&span.source.path);
        findings.retain(|one| is_in_terraform(&one.span) || one.related.iter().any(|(span, _)| is_in_terraform(span)));
    }
    let mut places = IndexMap::<String, Span>::new();
    let mut rules = BTreeSet::new();
    findings.retain(|finding| {
        let (Rule::Unchecked, [rule, unknown]) = (finding.rule, &finding.about[..]) else { return true };
        let mut names: Vec<&str> = placeholders_in(unknown).collect();
        if names.is_empty() && is_placeholder(unknown) {
            names.push(unknown);
        }
        for name in &names {
            places.entry((*name).to_owned()).or_insert_with(|| finding.span.clone());
            rules.insert(rule.clone());
        }
        names.is_empty()
    });
    findings.extend(unknown_values(&places, &rules));
    findings
}

/// One plan settles every unknown value of a root module, so together they are one finding.
fn unknown_values(places: &IndexMap<String, Span>, rules: &BTreeSet<String>) -> Option<Finding> {
    let (_, first) = places.first()?;
    let quoted = |name: &String| format!("`{name}`");
    let names = listing(&Vec::from_iter(places.keys().map(quoted)), SHOWN);
    let rules = Vec::from_iter(rules.iter().map(quoted)).join(", ");
    let verb = if places.len() == 1 { "is" } else { "are" };
    let message = format!("{names} {verb} not known offline, which these rules need: {rules}");
    let help = "pass `--var NAME=VALUE`, or check the plan: `terraform show -json PLAN > plan.json`";
    Some(
        places
            .keys()
            .fold(Finding::new(Rule::Unchecked, first, message).help(help), |finding, name| finding.about(name)),
    )
}
