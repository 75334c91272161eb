//! What `${env.KEY}` stands for outside every environment, where a hand-written policy file is judged.

use super::invalid;
use super::placeholders::{Filler, Scope};
use super::values::{MARK, Values};
use crate::finding::Finding;
use crate::source::{Entry, Node, Value, walk};

/// In a policy element a var stands for its value in any environment, as `${env}` does. Elsewhere it takes the top
/// level's value, and without one a limit takes the strictest of the environments'.
pub fn settle_vars(base: &mut Node, top: &Values, environments: &[Values]) {
    Vars { top, environments }.settle("", base);
}

/// A var that [`settle_vars`] left in `base` is of no use as a value. An error at its place says so, in place of its own words.
pub fn blame_unsettled_vars(base: &Node, errors: &mut [Finding]) {
    if let Some(name) =
        base.as_str().and_then(|text| text.split_once("${env.")?.1.split_once('}')).map(|(name, _)| name)
    {
        let message = format!("`${{env.{name}}}` differs by environment, and has no value at the top level");
        let help = format!("add `{name}` to the top level's `vars`, for the files that belong to no environment");
        for error in errors.iter_mut().filter(|error| error.span == base.span) {
            *error = invalid(&base.span, &message).help(help.clone());
        }
    }
    base.children().for_each(|child| blame_unsettled_vars(child, errors));
}

struct Vars<'a> {
    top: &'a Values,
    environments: &'a [Values],
}

impl Vars<'_> {
    fn settle(&self, key: &str, node: &mut Node) {
        self.widen_fixed(node);
        let choices = self.choices(node);
        match &mut node.value {
            Value::Map(map) => map.iter_mut().for_each(|(key, child)| self.settle(key, child)),
            Value::List(items) if key == "values" => {
                let spread = |item: Node| match self.choices(&item) {
                    choices if choices.is_empty() => vec![item],
                    choices => choices,
                };
                *items = std::mem::take(items).into_iter().flat_map(spread).collect();
            }
            Value::List(items) => items.iter_mut().for_each(|item| self.settle(key, item)),
            _ => {
                if let Some(chosen) = self.choose(key, node, choices) {
                    *node = chosen;
                }
            }
        }
    }

    /// A fixed value that differs by environment becomes an allowlist.
    fn widen_fixed(&self, element: &mut Node) {
        let choices = element.get("value").map(|value| self.choices(value)).unwrap_or_default();
        if choices.len() > 1 && walk::text(element, "type") == "fixed" {
            walk::take(element, "value");
            walk::set(element, "type", walk::string("allowlist"));
            walk::set(element, "values", Value::List(choices));
        }
    }

    fn choose(&self, key: &str, node: &Node, choices: Vec<Node>) -> Option<Node> {
        let first = choices.first()?;
        if choices.len() == 1 || key == "defaultValue" {
            return Some(first.clone());
        }
        let combined = |value| Some(Node::new(value, node.span.clone()));
        match key {
            "values" => return combined(Value::List(choices.iter().flat_map(Node::items).cloned().collect())),
            "pattern" => {
                let each = choices.iter().filter_map(Node::as_str).map(|pattern| format!("(?:{pattern})"));
                return combined(walk::string(each.collect::<Vec<_>>().join("|")));
            }
            _ => {}
        }
        let sign = if key == "minValue" { -1.0 } else { 1.0 };
        let numbers = choices.iter().filter_map(|choice| Some((sign * choice.as_f64()?, choice)));
        let strictest = numbers.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, choice)| choice.clone());
        // `${env}` stands for itself, so that only the vars are replaced.
        fill(node, Scope { environment: Some(MARK), ..self.top.scope() }).or(strictest)
    }

    /// The different values that a text with a var has in the environments. None for anything else.
    fn choices(&self, node: &Node) -> Vec<Node> {
        if !node.as_str().is_some_and(|text| text.contains("${env.")) {
            return Vec::new();
        }
        let filled = self.environments.iter().filter_map(|values| fill(node, values.scope()));
        let distinct: crate::source::Map = filled.map(|node| Entry::new(node.to_json().to_string(), node)).collect();
        distinct.into_entries().into_iter().map(|entry| entry.node).collect()
    }
}

/// `None` if a var has no value in this scope.
fn fill(node: &Node, scope: Scope) -> Option<Node> {
    let mut filler = Filler::new(true);
    let filled = filler.value(node.as_str()?, &node.span, scope);
    (!filler.has_problems()).then_some(filled)
}
