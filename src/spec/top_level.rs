//! What `${env.KEY}` stands for outside every environment, where a hand-written policy file is judged.

use super::placeholders::{Filler, Scope};
use super::values::{MARK, Values};
use super::{Spec, invalid};
use crate::finding::Finding;
use crate::policy::Guardrails;
use crate::source::{Entry, Map, Node, Value, walk};

/// In a policy element a var stands for its value in any environment, as `${env}` does. Elsewhere it takes the top
/// level's value, and without one a limit takes the strictest of the environments'.
pub fn settle_vars(base: &mut Node, top: &Values, environments: &[Values]) {
    Vars { top, environments }.settle("", base);
}

/// A required tag or a guardrail's attribute whose name still differs by environment is asked for under each name.
///
/// This comes after [`settle_vars`], and is for `${env}` too.
pub fn settle_names(guardrails: &mut Node, top: &Values, environments: &[Values]) {
    let vars = Vars { top, environments };
    walk::each_mut(guardrails, "required_tags", &mut |tags| vars.spread_items(tags));
    walk::each_mut(guardrails, "custom.*", &mut |elements| vars.spread_keys(elements, usize::MAX));
    walk::each_mut(guardrails, "resources.*.require", &mut |required| match &mut required.value {
        Value::List(alternatives) => alternatives.iter_mut().for_each(|one| vars.spread_keys(one, usize::MAX)),
        _ => vars.spread_keys(required, usize::MAX),
    });
    // More conditions would narrow the guardrail. With none in their place, it applies wherever it does in any environment.
    walk::each_mut(guardrails, "resources.*.when", &mut |conditions| vars.spread_keys(conditions, 1));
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

impl Spec {
    /// The guardrails of each environment, and then those that hold outside them.
    pub fn resolve_guardrails(&self, findings: &mut Vec<Finding>) -> Vec<Guardrails> {
        let names = self.platform_environments();
        let mut all =
            Vec::from_iter(self.environments.iter().map(|one| one.settings.guardrails.resolve(&names, findings)));
        let mut problems = Vec::new();
        all.push(self.base.guardrails.resolve(&names, &mut problems));
        // What is wrong in an environment too is no fault of the missing value.
        problems.retain(|problem| !findings.iter().any(|known| known.is_error() && known.span == problem.span));
        if self.environments.iter().any(|one| !walk::entries(&one.tree, "vars").is_empty()) {
            blame_unsettled_vars(&self.base_tree, &mut problems);
        }
        findings.extend(problems);
        all
    }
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
        self.at_top(node).or(strictest)
    }

    /// A list may be written as one text, such as a var that holds a list.
    fn spread_items(&self, list: &mut Node) {
        let items = if list.as_str().is_some() { std::slice::from_ref(&*list) } else { list.items() };
        if items.iter().any(has_placeholder) {
            list.value = Value::List(distinct(items.iter().flat_map(|item| self.names(item))));
        }
    }

    /// Repeats each entry under each of its names. One with more names than `most` is left out.
    fn spread_keys(&self, map: &mut Node, most: usize) {
        let Some(map) = map.as_map_mut() else { return };
        for entry in std::mem::take(map).into_entries() {
            let names = self.names(&Node::new(walk::string(entry.key.clone()), entry.key_span.clone()));
            if names.len() <= most {
                let keys = names.iter().filter_map(Node::scalar_text);
                keys.for_each(|key| map.insert(Entry { key, ..entry.clone() }));
            }
        }
    }

    /// What a name is in each environment. A var that differs takes the top level's value, if it has one.
    fn names(&self, name: &Node) -> Vec<Node> {
        let in_each = |name: &Node| {
            let filled = self.environments.iter().filter_map(|values| fill(name, values.scope()));
            distinct(filled.flat_map(|node| if let Value::List(items) = node.value { items } else { vec![node] }))
        };
        let mut names = if has_placeholder(name) { in_each(name) } else { Vec::new() };
        if names.len() > 1
            && let Some(at_top) = self.at_top(name)
        {
            names = in_each(&at_top);
        }
        if names.is_empty() { vec![name.clone()] } else { names }
    }

    /// `${env}` stands for itself, so that only the vars are replaced.
    fn at_top(&self, node: &Node) -> Option<Node> {
        fill(node, Scope { environment: Some(MARK), ..self.top.scope() })
    }

    /// The different values that a text with a var has in the environments. None for anything else.
    fn choices(&self, node: &Node) -> Vec<Node> {
        if !node.as_str().is_some_and(|text| text.contains("${env.")) {
            return Vec::new();
        }
        distinct(self.environments.iter().filter_map(|values| fill(node, values.scope())))
    }
}

fn has_placeholder(node: &Node) -> bool {
    node.as_str().is_some_and(|text| text.contains("${env"))
}

fn distinct(nodes: impl Iterator<Item = Node>) -> Vec<Node> {
    let by_text: Map = nodes.map(|node| Entry::new(node.to_json().to_string(), node)).collect();
    by_text.into_entries().into_iter().map(|entry| entry.node).collect()
}

/// `None` if a var has no value in this scope.
fn fill(node: &Node, scope: Scope) -> Option<Node> {
    let mut filler = Filler::new(true);
    let filled = filler.value(node.as_str()?, &node.span, scope);
    (!filler.has_problems()).then_some(filled)
}
