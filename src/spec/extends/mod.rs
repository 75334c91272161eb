//! `extends`: a team's spec takes its settings from the platform's, and can only tighten them.
//!
//! Whatever would loosen them is reported and then left out, so the team's jobs are still judged in full.

mod settings;
mod targets;

use std::sync::Arc;

use indexmap::IndexMap;
use serde::Deserialize;

use super::environments::{Tree, Trees};
use super::imposed::Imposed;
use super::loaded::{Loaded, typed};
use super::rule_name::RuleName;
use super::upkeep::Level;
use super::{Spec, invalid, validate};
use crate::finding::{Finding, Rule, Severity};
use crate::source::{self, Named, Node, Source, Span, Spanned, did_you_mean, nearest, walk};
use settings::Tightener;
pub use targets::check_pins;

/// What a team's spec has from the specs above it.
pub struct Inherited {
    /// The spec at the end of the chain, which has the personas.
    pub platform: Box<Spec>,
    /// The specs between that one and the team's.
    pub between: Vec<Arc<Source>>,
    pub team: Option<String>,
}

const ALLOWED: [&str; 6] = ["version", "extends", "team", "environments", "guardrails", "rules"];
const ALLOWED_IN_ENVIRONMENT: [&str; 2] = ["extends", "guardrails"];

#[derive(Default, Deserialize)]
struct Child {
    #[serde(rename = "version")]
    _version: u32,
    team: Option<Spanned<String>>,
    #[serde(default)]
    environments: Named<ChildEnvironment>,
    guardrails: Option<Node>,
    #[serde(default)]
    rules: IndexMap<Spanned<RuleName>, Level>,
}

#[derive(Deserialize)]
struct ChildEnvironment {
    extends: Option<Spanned<String>>,
    guardrails: Option<Node>,
}

pub fn inherit(
    source: &Arc<Source>,
    root: Node,
    parent: Loaded,
    imposed: &Imposed,
    findings: &mut Vec<Finding>,
) -> Option<Loaded> {
    let child = read(root, findings)?;
    let team = team(&child, &parent.spec, imposed, findings)?;
    let mapping = targets::map(&child.environments, &parent.spec, team.as_deref(), imposed.is_any(), findings)?;

    let mut tightener = Tightener { parent: &parent, team: team.as_deref(), findings, refused: IndexMap::new() };
    let mut environments = Vec::new();
    for target in &mapping {
        let inside = child.environments.get(&target.name).and_then(|listed| listed.guardrails.as_ref());
        let settings = tightener.settings(Some(target.parent), child.guardrails.iter().chain(inside).collect())?;
        environments.push(Tree { name: target.name.clone(), settings });
    }
    let base = tightener.settings(None, child.guardrails.iter().collect())?;
    let refused = tightener.refused.into_values();
    findings.extend(refused);

    let trees = Trees { base, environments };
    let mut spec = typed(source, &trees, findings)?;
    for (environment, target) in spec.environments.iter_mut().zip(&mapping) {
        environment.extends = Some(parent.spec.environments[target.parent].platform_name().to_owned());
    }
    findings.extend(validate::unknown_guardrails(child.rules.keys(), &[&spec, &parent.spec, parent.spec.platform()]));
    spec.base.rules = rules(&child, &parent.spec, findings);
    spec.base.exceptions.retain(|exception| exception.team.is_some() && exception.is_for(team.as_deref()));
    spec.inherited = Some(match parent.spec.inherited {
        Some(Inherited { platform, mut between, .. }) => {
            between.push(parent.spec.source);
            Inherited { platform, between, team }
        }
        None => Inherited { platform: Box::new(parent.spec), between: Vec::new(), team },
    });
    Some(Loaded { spec, trees })
}

fn read(mut root: Node, findings: &mut Vec<Finding>) -> Option<Child> {
    // Under `--spec`, a spec that was written to stand alone has been refused as a whole.
    if root.get("extends").is_none() && root.get("cloud").is_some() {
        return Some(Child::default());
    }
    keep_only(&mut root, &ALLOWED, findings);
    walk::each_mut(&mut root, "environments.*", &mut |node| keep_only(node, &ALLOWED_IN_ENVIRONMENT, findings));
    walk::take(&mut root, "extends");
    source::deserialize(&root, Rule::InvalidSpec, findings)
}

fn keep_only(node: &mut Node, allowed: &[&str], findings: &mut Vec<Finding>) {
    for entry in node.entries().iter().filter(|entry| !allowed.contains(&entry.key.as_str())) {
        let help = match entry.key.as_str() {
            key if nearest(key, allowed.iter().copied()).is_some() => did_you_mean(key, allowed),
            "exceptions" => "add it to the platform's spec, with `team: NAME`".into(),
            _ => format!("change the platform's spec; this one takes {}", allowed.join(", ")).into(),
        };
        let message = format!("a spec that extends another cannot set `{}`", entry.key);
        findings.push(invalid(&entry.key_span, message).about(entry.key.as_str()).help(help));
    }
    if let Some(map) = node.as_map_mut() {
        map.retain(|key, _| allowed.contains(&key));
    }
}

/// `--team`, else the parent's team, else the child's own word. The outer `None` is a team that does not exist.
fn team(child: &Child, parent: &Spec, imposed: &Imposed, findings: &mut Vec<Finding>) -> Option<Option<String>> {
    let settled = imposed.team.as_deref().or(parent.team());
    if let (Some(settled), Some(written)) = (settled, &child.team)
        && written.value != settled
    {
        let message = format!("this repository is checked as the team `{settled}`, not as `{written}`");
        findings.push(invalid(&written.span, message).help(format!("write `team: {settled}`")));
    }
    let Some(name) = settled.or(child.team.as_ref().map(|team| team.as_str())) else { return Some(None) };
    let platform = parent.platform();
    let place = match &child.team {
        Some(written) if written.value == name => written.span.clone(),
        _ => Span::start_of(&platform.source),
    };
    match platform.unknown_team(&Spanned::new(name, &place)) {
        Some(error) => {
            findings.push(error);
            None
        }
        None => Some(Some(name.to_owned())),
    }
}

fn rules(child: &Child, parent: &Spec, findings: &mut Vec<Finding>) -> IndexMap<Spanned<RuleName>, Level> {
    let mut rules = parent.base.rules.clone();
    for (rule, &level) in &child.rules {
        let default = if rule.rule.severity() == Severity::Error { Level::Error } else { Level::Warning };
        let inherited = rules.get(rule).or(rules.get(&RuleName::from(rule.rule))).copied().unwrap_or(default);
        if level < inherited {
            let message = format!("`{rule}` cannot be less severe than the platform makes it");
            let help = "remove it, or ask for an exception in the platform's spec";
            findings.push(invalid(&rule.span, message).about(rule.to_string()).help(help));
        } else if level > inherited || level == Level::Error {
            // Some findings of a warning are errors. So `warning` on top of that default would lower them.
            rules.insert(rule.clone(), level);
        }
    }
    rules
}
