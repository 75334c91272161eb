//! One tree per environment: its overrides merged over the top level, with the placeholders replaced.

use super::layers::{self, Merger};
use super::placeholders::{Filler, Scope};
use super::repeats::Repeats;
use super::values::Values;
use super::{invalid, top_level};
use crate::finding::Finding;
use crate::source::{Entry, Map, Node, Span, Spanned, Value, limits, walk};

pub const DEFAULT: &str = "default";

/// Keys that an environment cannot override, because they govern the whole run.
pub const PROJECT_WIDE: [&str; 9] =
    ["version", "environments", "outputs", "rules", "exceptions", "include", "exclude", "extends", "team"];

/// The other keys that apply to files outside every environment.
const HOLD_OUTSIDE: [&str; 6] = ["cloud", "tags", "guardrails", "policy_ids", "prices", "usage_policies"];

/// A spec before its types are checked.
pub struct Trees {
    /// What holds outside every environment. `${env}` stays in it, unless there is only one environment.
    pub base: Node,
    pub environments: Vec<Tree>,
}

pub struct Tree {
    pub name: Spanned<String>,
    pub settings: Node,
}

/// `None` if a placeholder or an environment is wrong; `findings` then says why.
pub fn expand(mut root: Node, repeats: &mut Repeats, findings: &mut Vec<Finding>) -> Option<Trees> {
    let mut declared = take_environments(&mut root, findings)?;
    if root.weight().saturating_mul(declared.len() - 1) > limits::EXPANSION_BYTES {
        findings.push(limits::too_expanded(&declared[0].key_span, "the environments").help("split the spec"));
        return None;
    }
    let layers = || declared.iter().map(|entry| &entry.node).chain([&root]);
    let knows_all = layers().any(|layer| !walk::entries(layer, "teams").is_empty())
        || layers().any(|layer| !walk::entries(layer, "vars").is_empty());
    let mut filler = Filler::new(knows_all);
    let top = take_values(&mut root, findings)?;
    let mut environments = Vec::new();
    let mut all_values = Vec::new();
    for Entry { key, key_span, node } in &mut declared {
        let overrides = take_values(node, findings)?;
        let values = values(&[&top, &overrides], Some(key), &mut filler);
        let layers = if node.as_map().is_some() && root.as_map().is_some() { vec![&root, &*node] } else { vec![&root] };
        let settings = build(&layers, &values, &mut filler, repeats);
        if filler.is_past_limit() {
            break;
        }
        environments.push(Tree { name: Spanned::new(key.as_str(), key_span), settings });
        all_values.push(values);
    }

    if let Some(map) = root.as_map_mut() {
        map.retain(|key, _| HOLD_OUTSIDE.contains(&key) || PROJECT_WIDE.contains(&key));
    }
    let base = match &all_values[..] {
        [only] => build(&[&root], only, &mut filler, repeats),
        _ => {
            let outside = values(&[&top], None, &mut filler);
            let mut base = build(&[&root], &outside, &mut filler, repeats);
            if knows_all {
                top_level::settle_vars(&mut base, &outside, &all_values);
            }
            if let Some(guardrails) = walk::get_mut(&mut base, "guardrails") {
                top_level::settle_names(guardrails, &outside, &all_values);
            }
            base
        }
    };
    if filler.has_problems() {
        findings.extend(filler.into_findings());
        return None;
    }
    Some(Trees { base, environments })
}

/// Never empty: a spec that declares no environment has one.
fn take_environments(root: &mut Node, findings: &mut Vec<Finding>) -> Option<Vec<Entry>> {
    let mut entries = match walk::take(root, "environments").map(|entry| entry.node) {
        Some(Node { value: Value::Map(map), .. }) => map.into_entries(),
        None | Some(Node { value: Value::Null, .. }) => Vec::new(),
        Some(Node { span, .. }) => {
            findings.push(invalid(&span, "`environments` is a map from each name to what differs there"));
            return None;
        }
    };
    if entries.is_empty() {
        entries.push(Entry::new(DEFAULT, Node::new(Value::Null, Span::start_of(&root.span.source))));
    }
    for Entry { node, .. } in &mut entries {
        if node.as_map().is_none() && !node.is_null() {
            findings.push(invalid(&node.span, format!("expected a map, found {}", node.kind())));
        }
        for entry in PROJECT_WIDE.iter().filter_map(|key| walk::take(node, key)) {
            let message = format!("`{}` holds for all environments", entry.key);
            findings.push(invalid(&entry.key_span, message).help("move it to the top level"));
        }
    }
    Some(entries)
}

/// Moves `vars` and `teams` out of a layer, into a map of their own.
fn take_values(layer: &mut Node, findings: &mut Vec<Finding>) -> Option<Node> {
    let taken: Vec<Entry> = ["vars", "teams"].iter().filter_map(|key| walk::take(layer, key)).collect();
    let mut is_map = |entry: &Entry, example: &str| {
        let is_map = entry.node.is_null() || entry.node.as_map().is_some();
        if !is_map {
            let message = format!("`{}` is {}, not a map", entry.key, entry.node.kind());
            findings.push(invalid(&entry.node.span, message).help(format!("write it as in `{example}`")));
        }
        is_map
    };
    let are_maps = taken.iter().all(|entry| match entry.key.as_str() {
        "vars" => is_map(entry, "vars: {stage: dev}"),
        _ => {
            let example = "teams: {sales: {cost_centre: 4100}}";
            is_map(entry, example) && entry.node.entries().iter().all(|team| is_map(team, example))
        }
    });
    are_maps.then(|| Node::new(Value::Map(taken.into_iter().collect()), layer.span.clone()))
}

/// A var may hold `${env}`. A team's value may hold that, a var and `${team}`.
fn values(layers: &[&Node], environment: Option<&str>, filler: &mut Filler) -> Values {
    let nothing = Map::default();
    let without_vars = Scope { environment, vars: &nothing, team: None };
    let merged = layers::overlay(layers);
    let mut fill = |entry: &Entry, scope: Scope| Entry {
        key: entry.key.clone(),
        key_span: entry.key_span.clone(),
        node: layers::fill(&entry.node, filler, scope),
    };
    let vars: Map = walk::entries(&merged, "vars").iter().map(|var| fill(var, without_vars)).collect();
    let fill_team = |team| fill(team, Scope { environment, vars: &vars, team: Some(team) });
    let teams = walk::entries(&merged, "teams").iter().map(fill_team).collect();
    Values { environment: environment.map(str::to_owned), vars, teams }
}

fn build(layers: &[&Node], values: &Values, filler: &mut Filler, repeats: &mut Repeats) -> Node {
    let mut tree = Merger::new(filler, repeats, values.teams.entries()).merge(layers, values.scope());
    for (key, map) in [("vars", &values.vars), ("teams", &values.teams)] {
        walk::set(&mut tree, key, Value::Map(map.clone()));
    }
    tree
}
