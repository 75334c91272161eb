//! A spec's settings as plain data that a snapshot can hold.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::keys::{Handling, compared_elsewhere, handling, is_generated};
use crate::diff::fields::{self, Fields};
use crate::diff::guardrails;
use crate::diff::scope::Side;
use crate::project::Project;
use crate::sku::Cloud;
use crate::source::Node;
use crate::spec::upkeep::Level;

/// The settings of one spec, or those that hold with none.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub has_spec: bool,
    /// What holds outside every environment.
    pub top_level: Layer,
    /// `None` for one in which the top level holds as it is.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub environments: BTreeMap<String, Option<Layer>>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub rules: BTreeMap<String, Level>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub exceptions: BTreeSet<Exception>,
}

/// What holds in one environment, or outside them all.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Layer {
    pub cloud: Option<Cloud>,
    pub guardrails: guardrails::Record,
    #[serde(default, skip_serializing_if = "Fields::is_empty")]
    pub other: Fields,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Exception {
    pub rule: String,
    pub subject: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub team: Option<String>,
    pub expires: String,
    #[serde(skip)]
    pub reason: String,
}

/// By the directory of the spec.
pub type BySpec = BTreeMap<String, Settings>;

/// The specs that are in scope.
pub fn of(side: &Side) -> BySpec {
    let is_imposed =
        |project: &Project| project.checked_spec().is_none() && project.config.flags.imposed.spec.is_some();
    let with_spec = side.projects.iter().filter(|project| side.covers_spec_of(project) || is_imposed(project));
    with_spec.map(|project| (side.directory_of(project), Settings::of(project))).collect()
}

impl Settings {
    pub fn of(project: &Project) -> Self {
        // No environment has an empty name.
        let top_level = Layer::of(project, "", project.spec().map(|spec| &spec.base_tree));
        let mut settings = Self { top_level, ..Self::without_spec() };
        let Some(spec) = project.spec() else { return settings };
        settings.has_spec = true;
        for environment in &spec.environments {
            let layer = Layer::of(project, &environment.name, Some(&environment.tree));
            settings.environments.insert(environment.name.value.clone(), Some(layer));
        }
        settings.rules = spec.base.rules.iter().map(|(rule, level)| (rule.to_string(), *level)).collect();
        let exceptions = spec.base.exceptions.iter().map(|exception| Exception {
            rule: exception.rule.to_string(),
            subject: exception.subject.value.clone(),
            team: exception.team.as_ref().map(|team| team.value.clone()),
            expires: exception.expires.to_string(),
            reason: exception.reason.value.clone(),
        });
        settings.exceptions = exceptions.collect();
        settings
    }

    pub fn without_spec() -> Self {
        let top_level = Layer { guardrails: guardrails::defaults(), ..Layer::default() };
        Self {
            has_spec: false,
            top_level,
            environments: BTreeMap::new(),
            rules: BTreeMap::new(),
            exceptions: BTreeSet::new(),
        }
    }

    pub fn for_snapshot(mut self) -> Self {
        for layer in self.environments.values_mut().flatten().chain([&mut self.top_level]) {
            layer.other.retain(|path| handling(path) != Some(Handling::Shown));
            layer.other = std::mem::take(&mut layer.other).redacted();
            guardrails::drop_reasons(&mut layer.guardrails);
        }
        for layer in self.environments.values_mut() {
            layer.take_if(|layer| *layer == self.top_level);
        }
        self.exceptions =
            self.exceptions.into_iter().map(|exception| Exception { reason: String::new(), ..exception }).collect();
        self
    }

    pub(super) fn layer(&self, environment: &str) -> &Layer {
        self.environments.get(environment).and_then(Option::as_ref).unwrap_or(&self.top_level)
    }

    /// What holds for a file that belongs to no target: a spec's only environment speaks for it.
    pub fn layer_without_target(&self) -> &Layer {
        match self.environments.keys().next() {
            Some(only) if self.environments.len() == 1 => self.layer(only),
            _ => &self.top_level,
        }
    }
}

impl Layer {
    /// `tree` is the spec as it holds in the environment.
    fn of(project: &Project, environment: &str, tree: Option<&Node>) -> Self {
        let context = project.config.context(Some(environment), None);
        let mut other = tree.map(|tree| Fields::without(tree, &compared_elsewhere())).unwrap_or_default();
        other.retain(|path| !is_generated(path));
        // The order of its patterns matters once one of them takes paths back.
        if let Some(patterns) = tree.and_then(|tree| tree.get("exclude"))
            && patterns.items().iter().any(|pattern| fields::text(pattern).starts_with('!'))
        {
            other.values.insert("exclude".into(), patterns.to_json());
        }
        if let Some(spec) = project.spec().filter(|spec| spec.inherited.is_none()) {
            for (team, values) in &spec.base.teams {
                let pins = values.get("targets").map_or_else(|| json!({}), Node::to_json);
                other.values.insert(format!("teams.{}", team.value), fields::sorted("", pins));
            }
        }
        let written = tree.and_then(|tree| tree.get("guardrails"));
        Self {
            cloud: context.skus.cloud,
            guardrails: guardrails::record(context.guardrails, written, context.skus),
            other,
        }
    }
}
