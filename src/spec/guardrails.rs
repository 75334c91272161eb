//! The spec's `guardrails`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::values::MARK;
use crate::finding::{Finding, Rule};
use crate::policy::{Condition, Custom, GuardedKind, Guardrails, Policy, ResourceGuardrail, Scalar, Values, attribute};
use crate::source::{Named, Node, Spanned, did_you_mean};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct GuardrailSettings {
    /// The most idle minutes before an all-purpose cluster stops. Default: 30.
    pub max_idle_minutes: Option<Spanned<u32>>,
    /// Lets a policy offer a choice of idle minutes within the limit.
    pub allow_idle_range: bool,
    /// Each also allows its alias. Default: SINGLE_USER.
    pub access_modes: Option<Spanned<Vec<Spanned<String>>>>,
    /// Default: domain and environment.
    pub required_tags: Option<Vec<String>>,
    /// The most DBUs an hour that one cluster may take. Default: no limit.
    pub max_dbus_per_hour: Option<Spanned<f64>>,
    /// The most idle minutes for a serverless warehouse. Default: 10.
    pub max_serverless_auto_stop_mins: Option<u32>,
    /// The most idle minutes for a classic or pro warehouse. Default: 45.
    pub max_classic_auto_stop_mins: Option<u32>,
    /// Your own guardrails by name, each written as a policy that every other must lie inside.
    #[schemars(with = "std::collections::BTreeMap<String, crate::policy::schema::Definition>")]
    pub custom: Named<Node>,
    /// Your own guardrails for jobs, tasks, pipelines and warehouses, by name.
    pub resources: Named<ResourceSettings>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ResourceSettings {
    pub kind: GuardedKind,
    /// Where it applies: a map from a path of the API, `serverless` or `scheduled` to a policy element.
    #[serde(default)]
    #[schemars(with = "Option<Conditions>")]
    pub when: Option<Node>,
    /// What must hold: such a map, or a list of them of which one must.
    #[schemars(with = "Required")]
    pub require: Node,
    /// Shown with each finding.
    #[serde(default)]
    pub why: Option<String>,
}

type Conditions = std::collections::BTreeMap<String, crate::policy::schema::Element>;

#[derive(JsonSchema)]
#[schemars(untagged)]
#[expect(dead_code, reason = "it only describes the schema")]
enum Required {
    All(Conditions),
    OneOf(Vec<Conditions>),
}

impl ResourceSettings {
    fn resolve(&self, name: &str, environments: &[&str], findings: &mut Vec<Finding>) -> ResourceGuardrail {
        let mut read = |map: &Node, may_be_empty: bool| {
            if map.as_map().is_none() || (map.entries().is_empty() && !may_be_empty) {
                findings.push(Finding::new(
                    Rule::InvalidSpec,
                    &map.span,
                    format!("in the guardrail `{name}`, this must be a map from path to rule"),
                ));
            }
            let mut conditions = Condition::read_all(self.kind, &with_any_environment(map, environments), findings);
            conditions.iter_mut().for_each(|condition| spread(&mut condition.element.allowed.values, environments));
            conditions
        };
        let listed = self.require.items();
        let alternatives = if listed.is_empty() { std::slice::from_ref(&self.require) } else { listed };
        ResourceGuardrail {
            name: name.into(),
            kind: self.kind,
            when: self.when.as_ref().map(|when| read(when, true)).unwrap_or_default(),
            alternatives: alternatives.iter().map(|map| read(map, false)).collect(),
            why: self.why.clone(),
        }
    }
}

/// A copy of a map of elements, in whose patterns `${env}` matches any environment.
fn with_any_environment(elements: &Node, environments: &[&str]) -> Node {
    let mut elements = elements.clone();
    crate::source::walk::each_mut(&mut elements, "*.pattern", &mut |pattern| {
        if let crate::source::Value::Str(text) = &mut pattern.value {
            *text = text.replace(MARK, &format!("(?:{})", environments.join("|"))).into();
        }
    });
    elements
}

/// An access mode as Databricks spells it, from any letter case. The error is help.
pub fn access_mode(text: &str) -> Result<&'static str, String> {
    let known = attribute::MODES.iter().copied().find(|mode| mode.eq_ignore_ascii_case(text.trim()));
    known.ok_or_else(|| did_you_mean(text, attribute::MODES).text)
}

impl GuardrailSettings {
    /// Outside an environment, a value with `${env}` in a custom guardrail stands for that of any environment.
    pub fn resolve(&self, environments: &[&str], findings: &mut Vec<Finding>) -> Guardrails {
        let default = Guardrails::default();
        let resources = self.resources.iter().map(|(name, one)| one.resolve(name, environments, findings)).collect();
        let custom = self.custom.iter().map(|(name, definition)| {
            let mut policy = Policy::read(with_any_environment(definition, environments), findings);
            policy.elements.values_mut().for_each(|element| spread(&mut element.allowed.values, environments));
            Custom::new(name.value.clone(), policy)
        });
        let modes = self.access_modes.as_ref().map(|modes| modes.iter().flat_map(|mode| access_mode(mode)));
        Guardrails {
            max_idle_minutes: self.max_idle_minutes.as_ref().map_or(default.max_idle_minutes, |limit| limit.value),
            allow_idle_range: self.allow_idle_range,
            access_modes: modes.map_or(default.access_modes, |modes| modes.map(str::to_owned).collect()),
            required_tags: self.required_tags.clone().unwrap_or(default.required_tags),
            max_dbus_per_hour: self.max_dbus_per_hour.as_ref().map(|limit| limit.value),
            max_serverless_auto_stop_mins: (self.max_serverless_auto_stop_mins)
                .unwrap_or(default.max_serverless_auto_stop_mins),
            max_classic_auto_stop_mins: self.max_classic_auto_stop_mins.unwrap_or(default.max_classic_auto_stop_mins),
            custom: custom.collect(),
            resources,
        }
    }
}

fn spread(values: &mut Values, environments: &[&str]) {
    let each = |listed: &[Scalar]| -> Vec<Scalar> {
        let spread = |value: &Scalar| match value.literal() {
            text if text.contains(MARK) => environments.iter().map(|env| (*text.replace(MARK, env)).into()).collect(),
            _ => vec![value.clone()],
        };
        listed.iter().flat_map(spread).collect()
    };
    match values {
        Values::Only(listed) => *values = Values::only(each(listed)),
        Values::AllBut(listed) => *values = Values::all_but(each(listed)),
        _ => {}
    }
}
