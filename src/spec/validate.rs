//! What a spec must hold beyond the types of its values.

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::{RuleName, Settings, Spec, VERSION, access_mode, invalid};
use crate::compute::runtime::Version;
use crate::finding::Finding;
use crate::policy::{Guardrails, attribute};
use crate::source::{Node, Spanned, did_you_mean};

pub fn documents(documents: &[Node]) -> Option<Finding> {
    let second = documents.iter().skip(1).find(|document| !document.is_null())?;
    Some(invalid(&second.span, "the spec is one YAML document, and this is a second").help("remove the `---` above it"))
}

/// Checked first, since another version may have other keys.
pub fn version(root: &Node) -> Result<(), Finding> {
    match root.get("version") {
        Some(node) if node.scalar_text().is_some_and(|text| text.trim().parse() != Ok(VERSION)) => {
            let help = format!("this release reads version {VERSION}; a later one needs a newer brickguard");
            Err(invalid(&node.span, format!("unknown spec version {}", node.span.text())).help(help))
        }
        _ => Ok(()),
    }
}

pub fn spec(spec: &Spec) -> Vec<Finding> {
    let mut findings = Vec::new();
    names(spec.environments.iter().map(|environment| &environment.name), &mut findings);
    for settings in spec.all_settings() {
        names(settings.personas.keys().chain(settings.warehouses.keys()), &mut findings);
        guardrails(settings, &mut findings);
        findings.extend(settings.prices.problems());
        let runtimes =
            settings.personas.values().map(|persona| &persona.spark_version).chain([&settings.spark_version]);
        findings.extend(runtimes.flatten().filter_map(runtime));
        let lists = settings.personas.values().map(|persona| &persona.runtimes).chain([&settings.runtimes]);
        lists.flatten().for_each(|listed| versions(listed, &mut findings));
        for persona in settings.personas.values() {
            findings.extend(persona.max_dbus_per_hour.as_ref().and_then(positive));
            let malformed = persona.libraries.iter().filter(|library| library.as_map().is_none());
            findings.extend(malformed.map(|node| invalid(&node.span, "a library is a map, such as `{whl: PATH}`")));
        }
    }
    let unexplained = spec.base.exceptions.iter().filter(|exception| exception.reason.trim().is_empty());
    findings.extend(unexplained.map(|exception| invalid(&exception.reason.span, "an exception needs a reason")));
    if let Some(team) = &spec.base.team {
        let help = "add `extends` with the path of the platform's spec";
        findings.push(invalid(&team.span, "only a spec that extends another has a `team`").help(help));
    }
    findings
}

/// These names become file names and bundle keys, on file systems that may ignore letter case.
fn names<'a>(names: impl Iterator<Item = &'a Spanned<String>>, findings: &mut Vec<Finding>) {
    let mut seen = FxHashSet::default();
    for name in names {
        let plain = name.len() <= 64
            && name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.ends_with(|c: char| c.is_ascii_alphanumeric())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
        if !plain {
            let help = "use up to 64 letters, digits, `_` and `-`; start with a letter and end with a letter or digit";
            findings
                .push(invalid(&name.span, format!("{:?} cannot name a file or a bundle key", name.value)).help(help));
        } else if !seen.insert(name.to_ascii_lowercase()) {
            findings.push(invalid(&name.span, format!("the name `{name}` is taken, in this or another letter case")));
        }
    }
}

fn runtime(version: &Spanned<String>) -> Option<Finding> {
    let is_key =
        version.contains("-scala") && !version.contains(' ') || version.contains(':') || version.contains("${");
    let help = format!("write it as `databricks clusters spark-versions` does, such as {}", attribute::EXAMPLE_VERSION);
    (!is_key).then(|| invalid(&version.span, format!("`{version}` is not the key of a runtime")).help(help))
}

fn versions(listed: &Spanned<Vec<Spanned<String>>>, findings: &mut Vec<Finding>) {
    findings.extend(listed.is_empty().then(|| invalid(&listed.span, "`runtimes` lists no version")));
    for text in listed.iter() {
        if Version::parse(text).is_none_or(|version| version.is_within_table() && version.release().is_none()) {
            let finding = invalid(&text.span, format!("`{text}` is not the version of a runtime"));
            findings.push(finding.help(r#"write only its number, such as "17.3" or "18""#));
        }
    }
}

/// The guardrails and teams that `rules` and `exceptions` name. This is not for a team's spec, which inherits all of
/// those keys, but perhaps not each environment that has such a guardrail or team.
pub fn references(spec: &Spec) -> Vec<Finding> {
    let exceptions = &spec.base.exceptions;
    // A team's exception may be for a guardrail that only the team's spec has.
    let excepted = exceptions.iter().filter(|exception| exception.team.is_none()).map(|exception| &exception.rule);
    let mut findings = unknown_guardrails(spec.base.rules.keys().chain(excepted), &[spec]);
    findings.extend(exceptions.iter().filter_map(|exception| spec.unknown_team(exception.team.as_ref()?)));
    findings
}

/// An error for each `custom-guardrail/NAME` that none of these specs has.
pub fn unknown_guardrails<'a>(named: impl Iterator<Item = &'a Spanned<RuleName>>, specs: &[&Spec]) -> Vec<Finding> {
    let all = specs.iter().flat_map(|spec| spec.all_settings());
    let keys = all.flat_map(|settings| settings.guardrails.custom.keys().chain(settings.guardrails.resources.keys()));
    let known: IndexSet<&str> = keys.map(|name| name.as_str()).collect();
    let unknown = |written: &Spanned<RuleName>| {
        let name = written.guardrail.as_deref().filter(|name| !known.contains(name))?;
        let help = did_you_mean(name, &Vec::from_iter(known.iter().copied().take(50)));
        Some(invalid(&written.span, format!("there is no guardrail `{name}`")).help(help))
    };
    named.filter_map(unknown).collect()
}

fn positive(limit: &Spanned<f64>) -> Option<Finding> {
    (limit.value <= 0.0).then(|| invalid(&limit.span, "`max_dbus_per_hour` must be above 0"))
}

fn guardrails(settings: &Settings, findings: &mut Vec<Finding>) {
    let guardrails = &settings.guardrails;
    if let Some(limit) = &guardrails.max_idle_minutes
        && !Guardrails::IDLE_MINUTES.contains(&limit.value)
    {
        findings.push(invalid(&limit.span, "`max_idle_minutes` must be from 10 to 43200, as Databricks requires"));
    }
    findings.extend(guardrails.max_dbus_per_hour.as_ref().and_then(positive));
    if let Some(modes) = &guardrails.access_modes {
        findings.extend(modes.is_empty().then(|| invalid(&modes.span, "`access_modes` allows no mode")));
        for mode in modes.iter().filter(|mode| access_mode(mode).is_err()) {
            let help = did_you_mean(mode, attribute::MODES);
            findings.push(invalid(&mode.span, format!("`{mode}` is not an access mode")).help(help));
        }
    }
    for (name, definition) in guardrails.custom.iter().filter(|(_, definition)| definition.as_map().is_none()) {
        let message = format!("the guardrail `{name}` is {}, not a map from attribute to rule", definition.kind());
        findings.push(invalid(&name.span, message));
    }
}
