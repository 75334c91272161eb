//! The custom guardrails, copied into a persona so that its policy meets them.

use super::{Draft, runtimes};
use crate::policy::{Element, Scalar, Shape, attribute as attr};
use crate::source::{Entry, Map, Node, Text, walk};

impl Draft<'_> {
    /// `shapes` are those that the persona's clusters can have. What `overrides` spells out is left as it is.
    pub(super) fn copy_guardrails(&self, definition: &mut Map, shapes: &[Shape]) {
        for custom in &self.guardrails.custom {
            for (path, element) in &custom.policy.elements {
                if self.written.overrides.contains_key(path.as_str())
                    || !shapes.iter().any(|&shape| custom.binds(path, shape))
                {
                    continue;
                }
                let replacement = match definition.get(path) {
                    // A rule that only offers a default says nothing on what is allowed.
                    own if own.is_none_or(|rule| walk::text(rule, "type") == "unlimited") => {
                        Some(copy(path, element, own))
                    }
                    Some(own) if path == attr::VERSION => runtimes::narrowed(own, element),
                    _ => None,
                };
                if let Some(rule) = replacement {
                    definition.insert(rule);
                }
            }
        }
    }
}

/// The guardrail's element, with the default of the persona's own rule if the guardrail allows that.
fn copy(path: &Text, element: &Element, own: Option<&Node>) -> Entry {
    let is_allowed = |default: &&Node| {
        Scalar::of(default).is_some_and(|value| matches!(element.allowed.values.contains(&value), Ok(true)))
    };
    let mut node = element.node.clone();
    if let Some(default) = own.and_then(|rule| rule.get("defaultValue")).filter(is_allowed)
        && !element.fixed
    {
        walk::put(&mut node, "defaultValue", default.clone());
    }
    Entry { key: path.clone(), key_span: element.key_span.clone(), node }
}
