//! Names that are legal, but are probably a slip of the hand for another that the spec declares.

use super::{Settings, Spec};
use crate::finding::{Finding, Help, Rule, Severity};
use crate::source::Spanned;

pub fn find(spec: &Spec) -> Vec<Finding> {
    let each = spec.environments.iter().map(|environment| (environment, &environment.settings));
    let slips = each.flat_map(|(environment, settings)| {
        undeclared_principals(settings).chain(personas(settings)).map(|finding| finding.target(Some(&environment.name)))
    });
    slips.collect()
}

/// Names that differ in a digit are usually both meant.
fn slip<'a>(
    name: &Spanned<String>,
    known: impl Iterator<Item = &'a Spanned<String>>,
    problem: &str,
) -> Option<Finding> {
    let digits = |text: &str| text.replace(|c: char| !c.is_ascii_digit(), "");
    let spelling = |text: &str| text.to_lowercase().replace(['-', ' ', '.'], "_");
    let is_near = |other: &&Spanned<String>| {
        let close = name.len().abs_diff(other.len()) < 2 && *other != name && digits(other) == digits(name);
        close
            && (spelling(name) == spelling(other)
                || name.len() > 4 && strsim::osa_distance(&spelling(name), &spelling(other)) == 1)
    };
    let near = known.take(1000).find(is_near)?;
    let finding = Finding::new(Rule::InvalidSpec, &name.span, format!("`{name}` {problem}"));
    Some(finding.severity(Severity::Warning).help(Help::respell(name, near)))
}

/// Every place that may name a group or a service principal.
fn principals(settings: &Settings) -> Vec<&Spanned<String>> {
    let mut named = Vec::new();
    for catalog in settings.catalogs.values() {
        named.extend(catalog.grants.keys().chain(&catalog.owner));
        for schema in catalog.schemas.values() {
            named.extend(schema.grants.keys().chain(&schema.owner));
            named.extend(schema.tables.values().flat_map(|table| table.grants.keys().chain(&table.owner)));
            named.extend(schema.volumes.values().flat_map(|volume| volume.grants.keys().chain(&volume.owner)));
        }
    }
    let (storage, governance) = (&settings.storage, &settings.governance);
    let credentials = storage.credentials.values().chain(storage.service_credentials.values());
    named.extend(credentials.flat_map(|credential| credential.grants.keys().chain(&credential.owner)));
    named.extend(storage.locations.values().flat_map(|location| location.grants.keys().chain(&location.owner)));
    named.extend(governance.metastore_grants.keys().chain(&governance.storage_admins).chain(&governance.pii_cleared));
    named.extend(&governance.deployer);
    named.extend(settings.principals.groups.values().flat_map(|group| group.members.iter().flatten()));
    named
}

fn undeclared_principals(settings: &Settings) -> impl Iterator<Item = Finding> {
    const BUILT_IN: [&str; 3] = ["users", "admins", "account users"];
    let (declared, mut seen) = (&settings.principals, rustc_hash::FxHashSet::default());
    let only_groups = (settings.personas.values().flat_map(|persona| &persona.groups))
        .chain(settings.warehouses.values().flat_map(|warehouse| &warehouse.groups));
    (principals(settings).into_iter().map(|name| (name, Some(&declared.service_principals))))
        .chain(only_groups.map(|name| (name, None)))
        .filter(|(name, _)| !declared.groups.contains_key(*name) && !declared.service_principals.contains_key(*name))
        .filter(|(name, _)| !BUILT_IN.contains(&name.as_str()))
        .filter(move |(name, _)| seen.insert(name.as_str()))
        .filter_map(|(name, service_principals)| {
            let known = declared.groups.keys().chain(service_principals.into_iter().flat_map(|all| all.keys()));
            slip(name, known, "is not under `principals`")
        })
}

/// An environment's changes to a misspelt persona make a new one.
fn personas(settings: &Settings) -> impl Iterator<Item = Finding> {
    let is_bare = |persona: &super::persona::Persona| {
        persona.template.is_none()
            && persona.node_types.is_none()
            && persona.groups.is_empty()
            && persona.service_principals.is_empty()
    };
    let full = move || settings.personas.iter().filter(move |(_, persona)| !is_bare(persona)).map(|(name, _)| name);
    let bare = settings.personas.iter().filter(move |(_, persona)| is_bare(persona)).take(100);
    bare.filter_map(move |(name, _)| slip(name, full(), "is a new persona that nobody may use"))
}
