//! Comparing two bodies field by field, whatever they are the bodies of.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::change::{Change, Detail};
use super::fail_on::Risks;
use super::pair::{Pair, by_key};
use super::redact;
use crate::source::{Node, Value};

/// The fields by which the items of a list are known, so that their order does not matter.
const ITEM_KEYS: [&str; 10] = [
    "task_key",
    "job_cluster_key",
    "environment_key",
    "label",
    "principal",
    "group_name",
    "user_name",
    "service_principal_name",
    "key",
    "name",
];

/// The lists whose order means something. Any other is sorted.
const ORDERED_LISTS: [&str; 7] =
    ["parameters", "init_scripts", "commands", "command", "cluster_by", "column", "alternate_node_type_ids"];

/// Maps for which an empty one says the same as none.
const OPTIONAL_MAPS: [&str; 6] =
    ["tags", "custom_tags", "spark_conf", "spark_env_vars", "configuration", "base_parameters"];

/// In a plan or an export, the values under these fields have been filled in, and may be secrets.
const FILLED_IN: [&str; 6] =
    ["spark_conf", "spark_env_vars", "parameters", "configuration", "libraries", "docker_image"];

/// The one field of a body that is unknown as a whole.
pub const WHOLE: &str = "(all of it)";

/// A body as a flat map, such as `tasks[load].notebook_task.notebook_path`. An unknown value stands as its expression.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Fields {
    pub values: BTreeMap<String, Json>,
    /// It was read from a plan, a state or an export.
    #[serde(skip)]
    is_sensitive: bool,
}

impl Fields {
    pub fn of(body: &Node) -> Self {
        Self::without(body, &[])
    }

    /// `left_out` names fields at the top of the body.
    pub fn without(body: &Node, left_out: &[&str]) -> Self {
        let mut fields = Self { values: BTreeMap::new(), is_sensitive: body.span.source.is_sensitive() };
        if body.as_map().is_none() {
            fields.add(WHOLE, body);
        }
        for entry in body.entries().iter().filter(|entry| !left_out.contains(&entry.key.as_str())) {
            fields.add(&entry.key, &entry.node);
        }
        fields
    }

    pub fn add(&mut self, path: &str, node: &Node) {
        match &node.value {
            Value::Null => {}
            Value::List(items) if items.is_empty() => {}
            Value::Map(_) if node.entries().is_empty() && OPTIONAL_MAPS.contains(&last_step(path)) => {}
            Value::Map(_) if !node.entries().is_empty() => {
                node.entries().iter().for_each(|entry| self.add(&format!("{path}.{}", entry.key), &entry.node));
            }
            Value::List(items) if let Some(key) = item_key(items) => {
                for item in items {
                    let name = item.get(key).map(text).unwrap_or_default();
                    let count_before = self.values.len();
                    for entry in item.entries().iter().filter(|entry| entry.key != key) {
                        self.add(&format!("{path}[{name}].{}", entry.key), &entry.node);
                    }
                    if self.values.len() == count_before {
                        self.values.insert(format!("{path}[{name}]"), Json::Object(Default::default()));
                    }
                }
            }
            _ => {
                self.values.insert(path.to_owned(), sorted(last_step(path), node.to_json()));
            }
        }
    }

    pub fn get(&self, path: &str) -> Option<&Json> {
        self.values.get(path)
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        self.values.retain(|path, _| keep(path));
    }

    /// Fit to be stored.
    pub fn redacted(mut self) -> Self {
        self.values.iter_mut().for_each(|(path, value)| *value = redact::json(path, value));
        self
    }
}

/// The text of a scalar, or the expression of an unknown value.
pub fn text(node: &Node) -> String {
    crate::model::id_text(node).unwrap_or_default()
}

fn last_step(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or(path)
}

pub fn first_step(path: &str) -> &str {
    path.split(['.', '[']).next().unwrap_or(path)
}

fn item_key(items: &[Node]) -> Option<&'static str> {
    ITEM_KEYS.into_iter().find(|key| {
        let names: BTreeSet<String> = items.iter().filter_map(|item| item.get(key)).map(text).collect();
        names.len() == items.len()
    })
}

/// Whether the order of the list at the field `key` means nothing.
pub fn is_unordered(key: &str) -> bool {
    !ORDERED_LISTS.contains(&key) && !key.ends_with("_params")
}

/// The value at the field `key`, with its maps and its unordered lists sorted.
pub fn sorted(key: &str, value: Json) -> Json {
    match value {
        Json::Array(items) => {
            let mut items: Vec<Json> = items.into_iter().map(|item| sorted(key, item)).collect();
            if is_unordered(key) {
                items.sort_by_cached_key(Json::to_string);
            }
            items.into()
        }
        Json::Object(fields) => {
            let fields: BTreeMap<String, Json> = fields.into_iter().collect();
            Json::Object(fields.into_iter().map(|(key, item)| (key.clone(), sorted(&key, item))).collect())
        }
        scalar => scalar,
    }
}

/// One field that differs. It may hold secrets until it becomes a [`Change`].
pub struct FieldChange<'a> {
    pub path: &'a str,
    pub value: Pair<&'a Json>,
}

impl FieldChange<'_> {
    /// Whether the field has a value, or a list has an item, that it had not.
    pub fn gains(&self) -> bool {
        match (self.value.old, self.value.new) {
            (Some(Json::Array(old)), Some(Json::Array(new))) => {
                let had: BTreeSet<String> = old.iter().map(Json::to_string).collect();
                new.iter().any(|item| !had.contains(&item.to_string()))
            }
            (_, new) => new.is_some_and(|value| *value != false),
        }
    }

    /// Whether a number rose, or may have. `default` is what holds where the field is not set.
    pub fn rises(&self, default: f64) -> bool {
        self.rises_by(|value| value.map_or(Some(default), number))
    }

    /// Like [`Self::rises`], for idle minutes: 0 means that it never stops.
    pub fn idles_longer(&self, default: f64) -> bool {
        let minutes = |value: Option<&Json>| value.map_or(Some(default), number);
        self.rises_by(|value| minutes(value).map(|minutes| if minutes == 0.0 { f64::INFINITY } else { minutes }))
    }

    /// `measure` gives `None` for a value that it does not know.
    pub fn rises_by(&self, measure: impl Fn(Option<&Json>) -> Option<f64>) -> bool {
        measure(self.value.old).zip(measure(self.value.new)).is_none_or(|(old, new)| new > old)
    }
}

fn number(value: &Json) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok())
}

/// The clients turn `"2"` into 2 and back, as the field requires.
fn is_same(old: &Json, new: &Json) -> bool {
    let spells = |text: &Json, value: &Json| text.as_str().is_some_and(|text| value.to_string().as_str() == text);
    old == new || spells(old, new) || spells(new, old)
}

/// A change for each field that differs, with the risks that `judge` sees in it.
pub fn compare(fields: Pair<&Fields>, judge: impl Fn(&FieldChange) -> Risks) -> Vec<Change> {
    let is_sensitive = fields.old.into_iter().chain(fields.new).any(|side| side.is_sensitive);
    let mut changes = Vec::new();
    for (path, value) in by_key(fields.map(|side| &side.values)) {
        if value.zip().is_some_and(|(old, new)| is_same(old, new)) {
            continue;
        }
        let shown = value.map(|value| redact::json(path, value));
        let is_filled_in = is_sensitive && FILLED_IN.iter().any(|field| path.contains(field));
        let is_hidden =
            |side: &Option<Json>| side.as_ref().is_some_and(|value| value == crate::policy::attribute::REDACTED);
        let detail = if is_filled_in || shown.old == shown.new || is_hidden(&shown.old) || is_hidden(&shown.new) {
            Detail::Secret { path: path.clone() }
        } else {
            Detail::Field { path: path.clone(), value: shown }
        };
        changes.push(detail.with(judge(&FieldChange { path, value })));
    }
    changes
}
