//! A team's settings: the platform's without what it deploys, and with the team's guardrails if they are tighter.

use indexmap::IndexMap;

use crate::finding::{Finding, Rule};
use crate::source::{self, Entry, Node, Span, Value};
use crate::spec::loaded::Loaded;
use crate::spec::looser;
use crate::spec::placeholders::{Filler, Scope};
use crate::spec::values::Values;
use crate::spec::{GuardrailSettings, invalid, layers, top_level};

/// What the platform's repository deploys, and a team's must not.
const DEPLOYED: [&str; 9] =
    ["personas", "warehouses", "catalogs", "storage", "workspaces", "governance", "outputs", "include", "exclude"];

/// Lays a child's guardrails over its parent's.
pub struct Tightener<'a> {
    pub parent: &'a Loaded,
    pub team: Option<&'a str>,
    pub findings: &'a mut Vec<Finding>,
    /// One finding for each looser line, however many environments it is looser in.
    pub refused: IndexMap<(Span, Vec<String>), Finding>,
}

impl Tightener<'_> {
    /// The child's tree for one of the parent's environments, or for what is outside them all.
    pub fn settings(&mut self, environment: Option<usize>, written: Vec<&Node>) -> Option<Node> {
        let Loaded { spec, trees } = self.parent;
        let inherited = environment.map_or(&trees.base, |at| &trees.environments[at].settings);
        let kept = inherited.entries().iter().filter(|entry| !DEPLOYED.contains(&entry.key.as_str()));
        let inherited = Node::new(Value::Map(kept.cloned().collect()), inherited.span.clone());
        let Some(&last) = written.last() else { return Some(inherited) };

        let mut stack = vec![inherited];
        for guardrails in &written {
            let filled = Entry::new("guardrails", self.fill(guardrails, environment)?);
            stack.push(Node::new(Value::Map([filled].into_iter().collect()), guardrails.span.clone()));
        }
        let merged = layers::overlay(&stack.iter().collect::<Vec<_>>());
        let settings = self.typed(merged.get("guardrails")?, environment)?;
        let before = environment.map_or(&spec.base, |at| &spec.environments[at].settings);
        let names = spec.platform_environments();
        let [new, old] = [&settings, &before.guardrails].map(|settings| settings.resolve(&names, &mut Vec::new()));

        let loosened = looser::loosened(&new, &old);
        for looser::Loosened { keys, inherited } in &loosened {
            let path: Vec<&str> = keys.iter().map(String::as_str).collect();
            let deepest = |depth: usize| written.iter().rev().find_map(|layer| layer.at(&path[..depth]));
            let span = &(1..=path.len()).rev().find_map(deepest).unwrap_or(last).span;
            let message = format!("`{}` is looser than the platform's guardrail, which is {inherited}", keys.join("."));
            let help = "a team can only tighten a guardrail; ask for an exception in the platform's spec";
            let finding = invalid(span, message).attribute(keys.join(".")).help(help);
            self.refused.entry((span.clone(), keys.clone())).or_insert(finding);
        }
        Some(if loosened.is_empty() { merged } else { stack.swap_remove(0) })
    }

    fn typed(&mut self, guardrails: &Node, environment: Option<usize>) -> Option<GuardrailSettings> {
        let mut problems = Vec::new();
        let settings = source::deserialize(guardrails, Rule::InvalidSpec, &mut problems);
        if environment.is_none() {
            top_level::blame_unsettled_vars(guardrails, &mut problems);
        }
        self.findings.extend(problems);
        settings
    }

    /// In a child's guardrails, the placeholders mean what they mean in the platform's.
    fn fill(&mut self, guardrails: &Node, environment: Option<usize>) -> Option<Node> {
        let Loaded { spec, trees } = self.parent;
        let values_of =
            |at: usize| Values::of(&trees.environments[at].settings, Some(spec.environments[at].platform_name()));
        let values = environment.map_or_else(|| Values::of(&trees.base, None), values_of);
        let team = self.team.and_then(|team| values.teams.get_entry(team));
        let mut filler = Filler::new(!values.vars.entries().is_empty() || !values.teams.entries().is_empty());
        let mut filled = layers::fill(guardrails, &mut filler, Scope { team, ..values.scope() });
        if environment.is_none() {
            let environments: Vec<Values> = (0..trees.environments.len()).map(values_of).collect();
            top_level::settle_vars(&mut filled, &values, &environments);
            top_level::settle_names(&mut filled, &values, &environments);
        }
        if filler.has_problems() {
            self.findings.extend(filler.into_findings());
            return None;
        }
        Some(filled)
    }
}
