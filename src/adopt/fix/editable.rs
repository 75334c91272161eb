//! A file as a repair sees it: JSON inside a string is part of the tree.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value as Json;

use super::text::{Syntax, Writer};
use super::{Changes, Edit, Place, place};
use crate::source::{self, Node, Source, Value};

pub struct EditableFile {
    source: Arc<Source>,
    roots: Vec<Node>,
}

#[derive(Default)]
struct Plan {
    edits: BTreeMap<Place, Option<Vec<Edit>>>,
    /// How often the value at a place stands in the tree. An alias makes it more than once.
    uses: BTreeMap<Place, usize>,
}

fn embedded(node: &Node) -> Option<Node> {
    let text = node.as_str().filter(|text| text.trim_start().starts_with('{'))?;
    source::json::parse_embedded(text, &node.span).ok()?.documents.pop()
}

impl EditableFile {
    pub fn read(source: &Arc<Source>) -> Option<Self> {
        Some(Self { source: Arc::clone(source), roots: source::parse(source).ok()?.documents })
    }

    /// The edits for each change that reaches no further than its findings.
    pub fn plan(&self, changes: &Changes) -> BTreeMap<Place, Vec<Edit>> {
        let syntax = if self.source.extension() == "json" { Syntax::Json } else { Syntax::Yaml };
        let mut plan = Plan::default();
        self.roots.iter().for_each(|root| plan.visit(root, Writer::new(&self.source.text, syntax), changes));
        let is_contained = |place: &Place| {
            let subjects: rustc_hash::FxHashSet<_> =
                changes[place].findings.iter().map(|found| &found.subject).collect();
            plan.uses[place] <= subjects.len()
        };
        let edits = plan.edits.iter().filter(|(place, _)| is_contained(place));
        edits.filter_map(|(place, edits)| Some((*place, edits.clone()?))).collect()
    }

    /// Whether `edited` holds what this file does with the changes made.
    pub fn becomes(&self, edited: &Self, changes: &Changes) -> bool {
        let expected = self.roots.iter().map(|root| content(root, changes));
        expected.eq(edited.roots.iter().map(|root| content(root, &Changes::new())))
    }
}

impl Plan {
    fn visit(&mut self, node: &Node, writer: Writer, changes: &Changes) {
        if let Some(inner) = embedded(node) {
            return self.visit(&inner, writer.inside(&node.span), changes);
        }
        if let Some(change) = changes.get(&place(&node.span)) {
            *self.uses.entry(place(&node.span)).or_default() += 1;
            let edits = match change.replacement {
                // What a variable stands for is set elsewhere, perhaps for each target.
                Some(_) if node.span.text().contains("${") => None,
                Some(value) => Some(writer.replace(node, value)),
                None => writer.add(node, change.additions.iter().map(|(key, value)| (*key, *value))),
            };
            self.edits.insert(place(&node.span), edits);
        }
        // A bundle's variable may be used by more than the policy that has the finding.
        let values = node.entries().iter().filter(|entry| entry.key != "variables").map(|entry| &entry.node);
        node.items().iter().chain(values).for_each(|child| self.visit(child, writer, changes));
    }
}

fn content(node: &Node, changes: &Changes) -> Json {
    if let Some(inner) = embedded(node) {
        return serde_json::json!({"in a string": content(&inner, changes)});
    }
    let change = changes.get(&place(&node.span));
    match (&node.value, change.and_then(|change| change.replacement)) {
        (_, Some(value)) => value.clone(),
        (Value::List(items), _) => items.iter().map(|item| content(item, changes)).collect(),
        (Value::Map(map), _) => {
            let kept = map.entries().iter().map(|entry| (entry.key.as_str(), content(&entry.node, changes)));
            let added = change.iter().flat_map(|change| &change.additions).map(|(key, value)| (*key, (*value).clone()));
            kept.chain(added).collect()
        }
        _ => node.to_json(),
    }
}
