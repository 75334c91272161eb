//! Policies that are missing, changed or not declared.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::fields::Comparison;
use super::values::Ids;
use super::{absent, drift, permissions};
use crate::check::audit::declared::{Claim, Declared, DeclaredPolicy};
use crate::diff::definitions::{self, Rules};
use crate::diff::fields::Fields;
use crate::diff::{Detail, Pair, Verdict};
use crate::export::Listing;
use crate::finding::{Extent, Finding, Rule};
use crate::model::ResourceKind;
use crate::policy::{Document, Policy};
use crate::project::{LoadedPolicy, Project, Target};
use crate::sku::Skus;
use crate::source::{Node, hex_digest, walk};

/// The name is what pairs two policies, and the others are the service's.
const NOT_COMPARED: [&str; 7] =
    ["name", "permissions", "lifecycle", "policy_id", "created_at_timestamp", "creator_user_name", "is_default"];

pub fn check(declared: &Declared, export: &Project, workspace: &Target) -> Vec<Finding> {
    let (families, skus) = (export.export.families(), export.context_of(workspace).skus);
    let mut findings = Vec::new();
    for one in declared.policies.iter().filter(|one| one.claim != Claim::Named) {
        if let Some(live) = one.live {
            let mut wanted = Document::clone(&one.policy.document);
            families.complete(&mut wanted);
            let differences = compare(declared, one, wanted, &live.document, skus);
            findings.extend(differences.into_iter().map(|finding| live.with_subject(finding)));
        } else if one.claim == Claim::Deployed && !export.export.has_failure(Listing::Policies) {
            let persona = declared.project.persona_of(one.policy);
            let span = persona.map_or(&one.span, |persona| &persona.key.span);
            findings.push(absent(declared, span, &format!("the policy `{}`", one.name)).subject(&one.policy.subject));
        }
    }
    // A spec with no personas leaves policies to something else.
    if declared.environment.settings.personas.is_empty() || declared.project.config.team_spec().is_some() {
        return findings;
    }
    let paired: FxHashSet<_> = declared.policies.iter().filter_map(|one| one.live).map(std::ptr::from_ref).collect();
    let is_undeclared = |live: &&LoadedPolicy| {
        !paired.contains(&std::ptr::from_ref(*live)) && !walk::is_true(&live.document.object, "is_default")
    };
    for live in workspace.policies.iter().map(AsRef::as_ref).filter(is_undeclared) {
        let message = format!("the policy `{}` is in the export and not in the spec", live.subject);
        let help = "add what `brickguard import --print` makes of it, name its file under `policy_ids`, or delete it";
        findings.push(live.with_subject(drift(&live.document.object.span, message).help(help)));
    }
    findings
}

fn compare(
    declared: &Declared,
    one: &DeclaredPolicy,
    mut wanted: Document,
    live: &Document,
    skus: Skus,
) -> Vec<Finding> {
    let source = declared.source_of(&one.policy.document.object.span);
    let mut findings = set_aside_unknown_rules(&mut wanted.policy, &live.policy, source);
    let of_rules = rules(&wanted.policy, &live.policy, skus, source);
    findings.extend(of_rules.map(|finding| finding.related(&one.span, "it is declared here")));
    // A bare definition says nothing of the other fields.
    if !wanted.object.entries().is_empty() {
        let comparison = Comparison {
            declared: Fields::without(&wanted.object, &NOT_COMPARED),
            live: Fields::without(&live.object, &NOT_COMPARED),
            body: &live.object,
            never_added: &["max_clusters_per_user", "libraries"],
            ids: &Ids::default(),
            source,
        };
        findings.extend(comparison.findings());
    }
    if one.policy.persona.is_some() || wanted.object.get("permissions").is_some() {
        findings.extend(permissions::check(&ResourceKind::Policy, &wanted.object, &live.object, source));
    }
    findings
}

/// A rule whose value only a deploy knows is taken as the workspace has it.
fn set_aside_unknown_rules(wanted: &mut Policy, live: &Policy, source: &str) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (path, element) in &mut wanted.elements {
        if element.written().any(|value| value.as_unknown().is_some())
            && let Some(actual) = live.elements.get(path)
        {
            let message = format!("`{path}` was not compared with {source}, where it is not known offline");
            findings.push(Finding::new(Rule::Unchecked, live.place(path), message).attribute(path.as_str()));
            *element = actual.clone();
        }
    }
    findings
}

/// One finding for the whole definition.
fn rules(wanted: &Policy, live: &Policy, skus: Skus, source: &str) -> Option<Finding> {
    let written = |policy: &Policy, path: &str| policy.elements.get(path).map(|element| element.node.to_json());
    let paths: BTreeSet<_> = wanted.elements.keys().chain(live.elements.keys()).map(|path| path.as_str()).collect();
    let changed: Vec<_> = paths.into_iter().filter(|path| written(wanted, path) != written(live, path)).collect();
    let span = live.place(changed.first()?);
    let (comparison, changes) = definitions::compare(Pair::both(wanted, live).map(|policy| Rules { policy, skus }));
    let is_hidden =
        |policy: &Policy, path: &str| policy.elements.get(path).is_some_and(|rule| walk::is_true(&rule.node, "hidden"));
    let edits_declared_rule = changes
        .iter()
        .filter_map(|change| change.detail.attribute())
        .any(|path| wanted.elements.contains_key(path.as_str()));
    let (how, example) = match comparison.verdict {
        Verdict::Wider | Verdict::Incomparable => {
            (format!("admits clusters that {source} refuses"), comparison.newly_admitted)
        }
        Verdict::Narrower => (format!("refuses clusters that {source} admits"), comparison.newly_refused),
        Verdict::Unknown if !edits_declared_rule => {
            let reason = comparison.reason.unwrap_or_default();
            let message = format!("the policy cannot be compared with {source}, because {reason}");
            return Some(Finding::new(Rule::Unchecked, span, message));
        }
        _ if changes.iter().any(|change| matches!(change.detail, Detail::Supplied { .. })) => {
            (format!("has other defaults than {source}"), None)
        }
        _ if changes.is_empty() && changed.iter().all(|path| is_hidden(wanted, path) == is_hidden(live, path)) => {
            return None;
        }
        _ => (format!("has other rules than {source}"), None),
    };
    let names: Vec<_> = changed.iter().map(|path| format!("`{path}`")).collect();
    let mut finding =
        drift(span, format!("the policy {how}; it differs in {}", names.join(", "))).attribute(changed[0]);
    finding.extent = changed.iter().map(|path| extent(live, path)).collect();
    Some(finding.witness(example.map(|example| example.witness)))
}

/// Lets a baseline tell a further edit from the one that it holds. Even a digest would give a short secret away.
fn extent(live: &Policy, path: &str) -> Extent {
    let rule = live.elements.get(path).map(|element| &element.node).map(Node::to_json).unwrap_or_default();
    if live.keeps_secret(path) || definitions::holds_secret(path, &rule) {
        return Extent::Value(path.to_owned());
    }
    Extent::Value(format!("{path} {}", hex_digest(&crate::diff::fields::sorted("", rule).to_string(), 4)))
}
