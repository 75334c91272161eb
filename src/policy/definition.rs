//! A policy's definition: what it allows of each attribute, and in which shapes.

use super::attribute::{self as attr, Indexed};
use super::sets::{Allowed, OPEN, Values};
use super::{ByPath, Element, Kind, Shape, Sizing, Supply};
use crate::finding::Finding;
use crate::source::{Entry, Node, Span, Text, secrets};

#[derive(Clone, Debug)]
pub struct Policy {
    pub span: Span,
    pub elements: ByPath<Element>,
    /// What paths without an element allow, when part of the definition is not among the files.
    pub unseen: Option<Allowed>,
}

impl Policy {
    /// A definition that admits everything.
    pub fn open(span: &Span) -> Policy {
        Policy { span: span.clone(), elements: ByPath::default(), unseen: None }
    }

    /// Reports each element that is not valid. Anything but a map reads as an empty definition.
    pub fn read(definition: Node, findings: &mut Vec<Finding>) -> Policy {
        let entries = match definition.value {
            crate::source::Value::Map(map) => map.into_entries(),
            _ => Vec::new(),
        };
        let mut elements = ByPath::with_capacity(entries.len());
        for Entry { key, key_span, node } in entries {
            let element = Element::read(&key, key_span, node, findings);
            elements.insert(key, element);
        }
        Policy { elements, span: definition.span, unseen: None }
    }

    /// Marks every path that has no element as unknown. Policies with the same `text` agree on those paths.
    pub fn with_unseen(mut self, text: impl Into<String>, reason: impl Into<String>) -> Policy {
        self.unseen = Some(Allowed::optional(Values::unknown(text, reason)));
        self
    }

    /// The definition as written.
    pub fn to_json(&self) -> serde_json::Map<String, serde_json::Value> {
        self.elements.iter().map(|(path, element)| (path.to_string(), element.node.to_json())).collect()
    }

    /// The element that governs a path. In an array, one for the index replaces the `*` one.
    #[inline(always)]
    pub fn element(&self, path: &str) -> Option<&Element> {
        self.elements.get(path).or_else(|| self.element_for_every_item(Indexed::of(path)?))
    }

    fn element_for_every_item(&self, item: Indexed) -> Option<&Element> {
        self.elements.get(&item.at("*"))
    }

    #[inline]
    pub fn allowed(&self, path: &str) -> &Allowed {
        self.element(path).map(|element| &element.allowed).or(self.unseen.as_ref()).unwrap_or(&OPEN)
    }

    /// Where to edit for a path: its element, else the definition.
    pub fn place(&self, path: &str) -> &Span {
        self.element(path).map_or(&self.span, |element| &element.key_span)
    }

    /// Whether it was read from a plan, a state or an export.
    pub fn is_sensitive(&self) -> bool {
        self.span.source.is_sensitive()
    }

    pub fn keeps_secret(&self, path: &str) -> bool {
        let is_secret =
            |node: &Node| node.scalar_text().is_some_and(|value| secrets::in_setting(path, &value).is_some());
        (self.is_sensitive() && attr::is_secret(path) && !self.allowed(path).is_forbidden())
            || self.element(path).is_some_and(|element| element.written().any(is_secret))
    }

    /// What a path allows, in words that hold no secret.
    pub fn describe(&self, path: &str) -> String {
        if self.keeps_secret(path) { attr::REDACTED.into() } else { self.allowed(path).to_string() }
    }

    pub fn requires(&self, path: &str) -> bool {
        !self.allowed(path).absent
    }

    /// Whether `cluster_type` lets this kind in, or may.
    pub fn serves(&self, kind: Kind) -> bool {
        self.allowed(attr::CLUSTER_TYPE).values.contains(&kind.id().into()).unwrap_or(true)
    }

    pub fn requires_both_sizings(&self) -> bool {
        self.requires(attr::WORKERS) && (self.requires(attr::MIN_WORKERS) || self.requires(attr::MAX_WORKERS))
    }

    /// Whether the shape is admitted only if Databricks exempts pools from the rule for node types, which is unconfirmed.
    pub fn is_doubtful(&self, shape: Shape) -> bool {
        shape.supply == Supply::Pool && (self.requires(attr::NODE) || self.requires(attr::DRIVER_NODE))
    }

    /// Whether requiring this path shuts a shape out. Two unconfirmed cases are read widely and do not:
    /// both sizings required, and a pool left open beside required node types.
    pub fn shuts_out(&self, path: &str, shape: Shape) -> bool {
        !shape.has(path)
            && self.requires(path)
            && match path {
                attr::WORKERS | attr::MIN_WORKERS | attr::MAX_WORKERS => !self.requires_both_sizings(),
                attr::NODE | attr::DRIVER_NODE => self.requires(attr::POOL) || self.requires(attr::DRIVER_POOL),
                _ => true,
            }
    }

    /// The shapes that no element rules out, in the order of [`Shape::all`].
    pub fn possible_shapes(&self) -> impl Iterator<Item = Shape> {
        let is_served = Kind::ALL.map(|kind| self.serves(kind));
        Shape::all().filter(move |&shape| is_served[shape.kind as usize] && self.attribute_excluding(shape).is_none())
    }

    /// The path whose element rules a shape out, whatever the values.
    pub fn attribute_excluding(&self, shape: Shape) -> Option<&str> {
        if !self.serves(shape.kind) {
            return Some(attr::CLUSTER_TYPE);
        }
        if shape.sizing != Sizing::SingleNode && self.forces_single_node() {
            return Some(attr::SINGLE_NODE);
        }
        let sources = [shape.supply.paths().0, shape.size_path()];
        let forbidden = sources.into_iter().find(|&path| {
            // Databricks chooses machines for a pipeline that names none.
            self.allowed(path).is_forbidden() && !(path == attr::NODE && shape.kind == Kind::Pipeline)
        });
        let mut required =
            self.elements.iter().filter(|(_, element)| !element.allowed.absent).map(|(path, _)| path.as_str());
        forbidden.or_else(|| required.find(|path| self.shuts_out(path, shape)))
    }

    fn forces_single_node(&self) -> bool {
        let allowed = self.allowed(attr::SINGLE_NODE);
        !allowed.absent && matches!(allowed.values.contains(&"false".into()), Ok(false))
    }

    /// The paths at which to hold `other` to this policy's element for `path`.
    /// For a `*` rule, those are each index that `other` names and one that neither does.
    pub fn instances(&self, path: &str, other: &Policy) -> Vec<String> {
        let Some(wildcard) = Indexed::of(path).filter(|at| at.index == "*") else { return vec![path.to_owned()] };
        let named = other.elements.keys().filter(|key| Indexed::of(key).is_some_and(|at| at.at("*") == path));
        let is_fresh = |key: &String| !other.elements.contains_key(key.as_str());
        let fresh = (0..wildcard.capacity()).map(|index| wildcard.at(index)).filter(is_fresh);
        let free = |key: &String| !self.elements.contains_key(key.as_str());
        named.map(Text::to_string).filter(free).chain(fresh.filter(free).take(1)).collect()
    }
}
