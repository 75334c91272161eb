//! What changed in the settings of each spec, and which changes let more through.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde_json::{Value as Json, json};

use super::keys::{Handling, handling};
use super::record::{BySpec, Exception, Layer, Settings};
use crate::diff::fields::{self, FieldChange};
use crate::diff::pair::by_key;
use crate::diff::{Change, Detail, Item, Pair, Risks, Subject, Topic, guardrails};
use crate::finding::{Rule, Severity};
use crate::spec::FILE_NAMES;
use crate::spec::upkeep::Level;

/// A spec that comes or goes is compared with the one above it, which governs its directory otherwise.
pub fn compare(old: &BySpec, new: &BySpec) -> Vec<Item> {
    let without_spec = Settings::without_spec();
    let mut items = Vec::new();
    for (directory, written) in by_key(Pair::both(old, new)) {
        let in_force = Pair::both(old, new).map(|specs| {
            Path::new(directory).ancestors().find_map(|above| specs.get(above.to_str()?)).unwrap_or(&without_spec)
        });
        let Some((before, after)) = in_force.zip() else { continue };
        let name = crate::source::slashed(&Path::new(directory).join(FILE_NAMES[0]));
        let subject = Subject::new(Topic::Settings, name);
        let has_spec = written.map(|settings| settings.has_spec);
        let mut changes = match (has_spec.old == Some(true), has_spec.new == Some(true)) {
            (false, true) => vec![Detail::Added.harmless()],
            // With no spec, less is judged.
            (true, false) => vec![Detail::Removed { is_deleted: false }.with(Risks::WIDER.when(!after.has_spec))],
            _ => Vec::new(),
        };
        let is_same_spec = written.zip().is_some() && has_spec.old == has_spec.new;
        changes.extend(of_rules(before, after).chain(of_exceptions(before, after)));
        let mut told = BTreeSet::new();
        let mut of_layers = |old: &Layer, new: &Layer, is_top: bool| {
            let mut changes = of_layer(old, new);
            // What a spec that comes or goes says of its own personas is no change to the spec above.
            changes.retain(|change| {
                is_same_spec || change.risks != Risks::NONE || matches!(change.detail, Detail::Guardrail { .. })
            });
            // An environment does not repeat what it only takes from the top level.
            changes.retain(
                |change| if is_top { told.insert(identity(change)) } else { !told.contains(&identity(change)) },
            );
            changes
        };
        changes.extend(of_layers(&before.top_level, &after.top_level, true));
        if before.environments.len() != after.environments.len() {
            changes.extend(of_layers(before.layer_without_target(), after.layer_without_target(), true));
        }
        items.extend(Item::if_changed(subject.clone(), changes));
        for (environment, _) in by_key(in_force.map(|settings| &settings.environments)) {
            let changes = of_layers(before.layer(environment), after.layer(environment), false);
            items.extend(Item::if_changed(Subject { target: Some(environment.clone()), ..subject.clone() }, changes));
        }
    }
    items
}

/// The same for a change of the top level, and for its effect in each environment.
fn identity(change: &Change) -> String {
    match &change.detail {
        Detail::Guardrail { key, name, value } => json!([key, name, value.old, value.new]).to_string(),
        Detail::Field { path, value } => json!([path, value.old, value.new]).to_string(),
        other => json!(other.attribute()).to_string(),
    }
}

fn of_layer(old: &Layer, new: &Layer) -> Vec<Change> {
    let mut changes = guardrails::compare(&old.guardrails, &new.guardrails);
    if old.cloud != new.cloud {
        let value = Pair { old: old.cloud, new: new.cloud }.map(|cloud| json!(cloud));
        changes.push(Detail::Field { path: "cloud".into(), value }.harmless());
    }
    let judge = |change: &FieldChange| match handling(change.path) {
        _ if change.path == "exclude" => Risks::WIDER.when(excludes_more(change.value)),
        _ if fields::first_step(change.path) == "teams" => Risks::WIDER.when(frees_team(change.value)),
        Some(Handling::Excuses) => Risks::WIDER.when(change.gains()),
        // A spec that begins to extend another only gains guardrails.
        Some(Handling::Guarded) | None => {
            Risks::WIDER.when(change.value.old.is_some() || !["extends", "team"].contains(&change.path))
        }
        Some(_) => Risks::NONE,
    };
    changes.extend(fields::compare(Pair::both(&old.other, &new.other), judge));
    // A persona that comes or goes is told as a policy.
    changes.retain(|change| {
        !matches!(&change.detail, Detail::Field { path, value } if path.starts_with("personas.") && value.as_ref().zip().is_none())
    });
    changes
}

/// A team with no pinned `targets` may choose any environment's guardrails, and one with some may have only those.
fn frees_team(pins: Pair<&Json>) -> bool {
    pins.and_then(Json::as_object).zip().is_some_and(|(old, new)| {
        !old.is_empty() && (new.is_empty() || new.iter().any(|(target, pin)| old.get(target) != Some(pin)))
    })
}

/// As in `.gitignore`, a pattern that begins with `!` takes paths back, and a later pattern outranks an earlier one.
fn excludes_more(patterns: Pair<&Json>) -> bool {
    let list = |side: Option<&'_ Json>| -> Vec<String> {
        side.and_then(|list| serde_json::from_value(list.clone()).ok()).unwrap_or_default()
    };
    let (old, new) = (list(patterns.old), list(patterns.new));
    let is_taken_back = |pattern: &String| pattern.starts_with('!');
    let kept = |list: &[String], other: &[String]| {
        Vec::from_iter(list.iter().filter(|pattern| other.contains(pattern)).cloned())
    };
    new.iter().any(|pattern| !is_taken_back(pattern) && !old.contains(pattern))
        || old.iter().any(|pattern| is_taken_back(pattern) && !new.contains(pattern))
        || kept(&old, &new) != kept(&new, &old)
}

fn of_rules<'a>(old: &'a Settings, new: &'a Settings) -> impl Iterator<Item = Change> {
    let changed = by_key(Pair::both(&old.rules, &new.rules)).filter(|(_, level)| level.old != level.new);
    changed.map(|(name, level)| {
        // `custom-guardrail/NAME` has the level of its rule, unless it is given one.
        let general = name.split('/').next().unwrap_or(name);
        let is_warning = Rule::ALL.iter().any(|rule| rule.name() == general && rule.severity() == Severity::Warning);
        let default = if is_warning { Level::Warning } else { Level::Error };
        let in_force =
            |settings: &Settings| *settings.rules.get(name).or(settings.rules.get(general)).unwrap_or(&default);
        // Some rules report more severely than their default, which setting a level overrides.
        let caps_errors = level.old.is_none() && level.new == Some(&Level::Warning);
        let risks = Risks::WIDER.when(in_force(new) < in_force(old) || (caps_errors && in_force(old) != Level::Off));
        Detail::RuleLevel { rule: name.clone(), level: level.map(|level| *level) }.with(risks)
    })
}

fn of_exceptions(old: &Settings, new: &Settings) -> Vec<Change> {
    // They are sorted, so of several for one finding the one that ends last stays.
    let by_finding = |settings: &Settings| -> BTreeMap<_, Exception> {
        let each = settings.exceptions.iter().cloned();
        each.map(|one| ((one.rule.clone(), one.subject.clone(), one.team.clone()), one)).collect()
    };
    let mut changes = Vec::new();
    for ((rule, subject, team), exception) in by_key(Pair::both(&by_finding(old), &by_finding(new))) {
        let expires = exception.map(|exception| exception.expires.clone());
        if expires.old != expires.new {
            let risks = Risks::WIDER.when(expires.new > expires.old);
            let detail =
                Detail::Exception { rule: rule.clone(), subject: subject.clone(), team: team.clone(), expires };
            changes.push(detail.with(risks));
        } else if exception.old != exception.new {
            let value = exception.map(|exception| Json::from(exception.reason.as_str()));
            changes.push(Detail::Field { path: format!("exceptions[{rule} on {subject}].reason"), value }.harmless());
        }
    }
    changes
}
