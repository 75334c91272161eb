//! The declared fields of a body that the workspace does not have as declared.
//!
//! The service adds fields, and a deploy rewrites some. Those are set aside, and `diff` compares the rest.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::drift;
use super::values::{Ids, agrees, is_blank, is_unknown};
use crate::diff::fields::{self, Fields};
use crate::diff::{Detail, Pair, Risks};
use crate::finding::{Extent, Finding, Rule};
use crate::policy::listing;
use crate::source::{Node, Span};

pub struct Comparison<'a> {
    pub declared: Fields,
    pub live: Fields,
    /// Where the live fields are from.
    pub body: &'a Node,
    /// The fields at the top that are never the service's doing, so one that only the workspace has is drift too.
    pub never_added: &'a [&'a str],
    pub ids: &'a Ids,
    /// "the spec" or "the repository".
    pub source: &'a str,
}

impl Comparison<'_> {
    pub fn findings(mut self) -> Vec<Finding> {
        let mut findings = self.take_absent_sections();
        findings.extend(self.take_unpaired_items());
        let mut unknown = Vec::new();
        let (live, ids) = (&self.live, self.ids);
        let declared_steps: BTreeSet<String> =
            self.declared.values.keys().map(|path| fields::first_step(path).to_owned()).collect();
        self.declared.values.retain(|path, value| {
            let actual = live.get(path);
            if actual != Some(value) && is_unknown(value, ids) {
                unknown.push(path.clone());
                return false;
            }
            // An empty map is there for its own sake, and the service may fill it.
            !agrees(path, value, actual, ids) && *value != json!({})
        });
        let (declared, never_added) = (&self.declared, self.never_added);
        let mut added_steps = BTreeSet::new();
        self.live.values.retain(|path, value| {
            let step = fields::first_step(path);
            let is_added = never_added.contains(&step) && !declared_steps.contains(step) && !is_blank(value);
            declared.get(path).is_some() || is_added && added_steps.insert(step.to_owned())
        });
        for value in self.declared.values.values_mut() {
            if let Some(id) = value.as_str().and_then(|text| ids.get(text)) {
                *value = id.as_str().into();
            }
        }
        let changes = fields::compare(Pair::both(&self.declared, &self.live), |_| Risks::NONE);
        findings.extend(changes.iter().filter_map(|change| self.finding(&change.detail)));
        if let Some(first) = unknown.first() {
            let paths = listing(&unknown, 5);
            let message = format!("{paths} was not compared with {}, where it is not known offline", self.source);
            findings.push(Finding::new(Rule::Unchecked, place(self.body, first), message).about(Rule::Drift.name()));
        }
        findings
    }

    /// A map or a list that is gone as a whole, such as the tags or the schedule, is one finding.
    fn take_absent_sections(&mut self) -> Vec<Finding> {
        let present: BTreeSet<&str> = self.live.values.keys().flat_map(|path| sections(path)).collect();
        let mut absent = BTreeMap::<String, BTreeSet<String>>::new();
        for (path, value) in &self.declared.values {
            // An item that is gone is a finding of its own, so this stops at the first.
            let gone = sections(path).find(|section| !present.contains(section));
            if let Some(section) = gone.filter(|section| !section.ends_with(']')) {
                let part = item_paths(path).find(|item| item.len() > section.len());
                if part.is_some() || !agrees(path, value, None, self.ids) && !is_unknown(value, self.ids) {
                    absent.entry(section.to_owned()).or_default().insert(part.unwrap_or(path).to_owned());
                }
            }
        }
        absent.retain(|_, parts| parts.len() > 1);
        self.declared.retain(|path| !sections(path).any(|section| absent.contains_key(section)));
        let finding = |(section, parts): (String, BTreeSet<String>)| {
            let names: Vec<String> = parts.iter().map(|part| format!("`{part}`")).collect();
            let message = format!("{} are in {} and not in the export", listing(&names, 5), self.source);
            let mut finding = drift(place(self.body, &section), message).attribute(section);
            finding.extent = parts.into_iter().map(Extent::Value).collect();
            finding
        };
        absent.into_iter().map(finding).collect()
    }

    /// A task, or any other item with a key, that only one side has is one finding, however many fields it has.
    fn take_unpaired_items(&mut self) -> Vec<Finding> {
        let items = |side: &Fields| -> BTreeSet<String> {
            side.values.keys().flat_map(|path| item_paths(path)).map(str::to_owned).collect()
        };
        let (wanted, actual) = (items(&self.declared), items(&self.live));
        let list_of = |item: &str| item.rsplit_once('[').map_or(String::new(), |(list, _)| list.to_owned());
        let declared_lists: BTreeSet<String> = wanted.iter().map(|item| list_of(item)).collect();
        let mut findings = Vec::new();
        for item in wanted.symmetric_difference(&actual) {
            let is_outermost =
                item_paths(item).all(|outer| outer == item || wanted.contains(outer) && actual.contains(outer));
            let message = if wanted.contains(item) {
                format!("`{item}` is in {} and not in the export", self.source)
            } else if declared_lists.contains(&list_of(item)) && item != "clusters[maintenance]" {
                format!("`{item}` is in the export and not in {}", self.source)
            } else {
                continue;
            };
            if is_outermost {
                findings.push(drift(place(self.body, item), message).attribute(item));
            }
        }
        self.declared.retain(|path| item_paths(path).all(|item| actual.contains(item)));
        findings
    }

    fn finding(&self, detail: &Detail) -> Option<Finding> {
        let (path, source) = (detail.attribute()?, self.source);
        let span = place(self.body, &path);
        let Some(Pair { old: wanted, new: actual }) = detail.values() else {
            return Some(
                drift(span, format!("`{path}` differs from {source}; its value may be a secret")).attribute(path),
            );
        };
        let shown = |value: &Option<String>| value.clone().unwrap_or_else(|| "not set".into());
        let message = format!("`{path}` is {}, and {} in {source}", shown(&actual), shown(&wanted));
        let mut finding = drift(span, message).attribute(path);
        finding.extent = vec![actual.map_or(Extent::Absent, Extent::Value)];
        Some(finding)
    }
}

/// `tags`, `tags.custom_tags` and `tags.custom_tags[a]` for `tags.custom_tags[a].value`.
fn sections(path: &str) -> impl Iterator<Item = &str> {
    let is_inside_item = |section: &str| section.rfind('[') > section.rfind(']');
    let all = path.match_indices(['.', '[']).map(|(at, _)| &path[..at]);
    all.chain(path.ends_with(']').then_some(path)).filter(move |section| !is_inside_item(section))
}

/// `tasks[a]` and `tasks[a].depends_on[b]` for `tasks[a].depends_on[b].outcome`.
fn item_paths(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices(']').map(|(at, _)| &path[..=at])
}

/// The deepest part of a body that lies on a path.
fn place<'a>(body: &'a Node, path: &str) -> &'a Span {
    let mut node = body;
    for step in path.split(['.', '[', ']']).filter(|step| !step.is_empty()) {
        let is_named = |item: &&Node| item.children().any(|field| field.as_str() == Some(step));
        match node.get(step).or_else(|| node.items().iter().find(is_named)) {
            Some(inner) => node = inner,
            None => break,
        }
    }
    &node.span
}
