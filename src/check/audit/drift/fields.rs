//! The declared fields of a body that the workspace does not have as declared.
//!
//! The service adds fields, and a deploy rewrites some. Those are set aside, and `diff` compares the rest.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rustc_hash::FxHashMap;
use serde_json::{Value as Json, json};

use super::drift;
use crate::diff::fields::{self, Fields};
use crate::diff::{Detail, Pair, Risks};
use crate::finding::{Extent, Finding, Rule};
use crate::policy::listing;
use crate::source::{Node, Span};

/// The ids in the workspace, by the reference that stands for each in a bundle.
pub type Ids = FxHashMap<String, String>;

/// The key in [`Ids`] of the folder to which the bundle's files go.
pub const FILE_PATH: &str = "${workspace.file_path}";

/// A client fills these in, and an answer of the service may leave them out.
const MAY_BE_OMITTED: [(&str, &str); 12] = [
    ("max_concurrent_runs", "1"),
    ("queue.enabled", "true"),
    ("edit_mode", "UI_LOCKED"),
    ("format", "MULTI_TASK"),
    ("pause_status", "UNPAUSED"),
    ("edition", "ADVANCED"),
    ("channel", "CURRENT"),
    ("enable_photon", "true"),
    ("spot_instance_policy", "COST_OPTIMIZED"),
    ("warehouse_type", "PRO"),
    ("min_num_clusters", "1"),
    ("max_num_clusters", "1"),
];

/// Each pair is two names for one access mode.
const SYNONYMS: [[&str; 2]; 2] =
    [["DATA_SECURITY_MODE_DEDICATED", "SINGLE_USER"], ["DATA_SECURITY_MODE_STANDARD", "USER_ISOLATION"]];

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

/// The service leaves such a value out.
fn is_blank(value: &Json) -> bool {
    matches!(text_of(value).as_str(), "" | "0" | "false" | "null" | "[]" | "{}")
}

fn text_of(value: &Json) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// A reference to a resource is not: if the export lacks that resource, that is the finding.
fn is_unknown(value: &Json, ids: &Ids) -> bool {
    value.as_str().is_some_and(|text| {
        let is_one_reference = text.starts_with("${") && text.find('}') == Some(text.len() - 1);
        is_one_reference && !ids.contains_key(text) && !text.starts_with("${resources.")
    })
}

fn agrees(path: &str, wanted: &Json, actual: Option<&Json>, ids: &Ids) -> bool {
    let is_field = |name: &str| path.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    match (wanted, actual) {
        // It tells the service what to do with the request, and is not kept.
        _ if is_field("apply_policy_default_values") => true,
        (Json::Object(fields), None | Some(Json::Object(_))) => fields.iter().all(|(key, field)| {
            agrees(&format!("{path}.{key}"), field, actual.and_then(|actual| actual.get(key)), ids)
        }),
        (Json::Array(items), Some(Json::Array(others))) => {
            // `diff` sorts the lists whose order means nothing, but a deploy may have changed what they sort by.
            let is_sorted = fields::is_unordered(path.rsplit('.').next().unwrap_or(path));
            let is_kept = |(item, other): (&Json, &Json)| {
                agrees(path, item, Some(other), ids)
                    || is_sorted && others.iter().any(|any| agrees(path, item, Some(any), ids))
            };
            items.len() == others.len() && items.iter().zip(others).all(is_kept)
        }
        (_, None) => {
            let text = text_of(wanted);
            is_blank(wanted) || MAY_BE_OMITTED.iter().any(|(name, value)| is_field(name) && *value == text)
        }
        (Json::String(wanted), Some(actual)) => {
            let actual = text_of(actual);
            let is_chosen_by_service = is_field("spark_version") && wanted.starts_with("auto:")
                || is_field("data_security_mode") && wanted == "DATA_SECURITY_MODE_AUTO";
            let ignores_case = ["edition", "channel", "user_name", "access_connector_id", "managed_identity_id"];
            match ids.get(wanted) {
                Some(id) => *id == actual,
                None => {
                    is_chosen_by_service
                        || matches_pattern(wanted, &actual)
                        || is_upload_of(path, wanted, &actual, ids)
                        || ignores_case.into_iter().any(is_field) && wanted.eq_ignore_ascii_case(&actual)
                        || SYNONYMS
                            .iter()
                            .any(|pair| pair.contains(&wanted.as_str()) && pair.contains(&actual.as_str()))
                }
            }
        }
        (_, Some(actual)) => {
            text_of(wanted) == text_of(actual) || wanted.as_f64().is_some() && wanted.as_f64() == actual.as_f64()
        }
    }
}

/// Whether text is the same, where each `${…}` in `wanted` may have become anything.
fn matches_pattern(wanted: &str, actual: &str) -> bool {
    let mut parts = wanted.split("${");
    let Some(mut rest) = actual.strip_prefix(parts.next().unwrap_or_default()) else { return false };
    let literals: Vec<&str> = parts.map(|part| part.split_once('}').map_or(part, |(_, literal)| literal)).collect();
    let Some((last, inner)) = literals.split_last() else { return rest.is_empty() };
    for literal in inner {
        let Some((_, after)) = rest.split_once(literal) else { return false };
        rest = after;
    }
    rest.ends_with(last)
}

/// A deploy uploads a local file, and puts its path in the workspace in place of the one that was written.
fn is_upload_of(path: &str, written: &str, actual: &str, ids: &Ids) -> bool {
    const FIELDS: [&str; 8] = ["path", "_file", "_directory", "whl", "jar", "requirements", "dependencies", "include"];
    // A dependency may be an option such as `-r ../requirements.txt`.
    let option = if written.starts_with('-') { written.find(' ').map_or(0, |space| space + 1) } else { 0 };
    let Some(actual) = actual.strip_prefix(&written[..option]) else { return false };
    let local = &written[option..];
    let is_local = !local.starts_with('/') && !local.contains(":/");
    if !is_local || !actual.starts_with('/') || !FIELDS.iter().any(|field| path.ends_with(field)) {
        return false;
    }
    let is_among_uploads = ids.get(FILE_PATH).is_none_or(|folder| is_below(folder, actual));
    let (local, actual) = (Path::new(local), Path::new(actual));
    // The name of a built file has its version in it.
    if local.extension().is_some_and(|ending| ending == "whl" || ending == "jar") {
        return local.extension() == actual.extension();
    }
    let below: std::path::PathBuf = local.iter().skip_while(|step| *step == "." || *step == "..").collect();
    // A notebook loses its extension.
    is_among_uploads && (actual.ends_with(&below) || actual.ends_with(below.with_extension("")))
}

/// A path of the workspace means the same with and without `/Workspace` before it.
fn is_below(folder: &str, path: &str) -> bool {
    let [folder, path] =
        [folder, path].map(|path| path.strip_prefix("/Workspace").unwrap_or(path).trim_end_matches('/'));
    matches_pattern(&format!("{folder}/${{rest}}"), &format!("{path}/"))
}
