//! The policies to import, and what keeps one from being imported.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;

use crate::export::{self, Export};
use crate::finding::{Finding, Rule, Severity};
use crate::model::ResourceKind;
use crate::policy::Values;
use crate::project::{Flags, LoadedPolicy, Repository, discover, look_around};
use crate::render::DIRECTORY;
use crate::source::{Files, Node, secrets, walk};

/// Errors about files that could not be read, and notes on what was not, go to `findings`.
pub fn policies(
    paths: &[PathBuf],
    flags: &Flags,
    files: &Files,
    findings: &mut Vec<Finding>,
) -> Result<Vec<LoadedPolicy>> {
    let mut inventories = discover(paths)?;
    look_around(&mut inventories, paths)?;
    for inventory in &mut inventories {
        // A spec that exists already has no say, and what it generates is not imported again.
        if let Some(spec) = inventory.spec.take() {
            inventory.has_spec = false;
            inventory.files.retain(|file| file.named || !file.path.starts_with(spec.with_file_name(DIRECTORY)));
        }
    }
    let repository = Repository::of(inventories, flags, files);
    findings.extend(repository.findings().cloned().filter_map(about_reading));
    let loaded = repository.projects.iter().flat_map(|project| &project.policies);
    let mut policies: Vec<LoadedPolicy> = loaded.map(|policy| LoadedPolicy::clone(policy)).collect();

    // An export keeps permissions in files of their own.
    let mut permissions = FxHashMap::default();
    for path in paths.iter().filter(|path| export::is_export(path)) {
        let exported = Export::read(path, files, &mut Vec::new()).deployment(path, &mut Vec::new());
        for policy in exported.of_kind(ResourceKind::Policy) {
            permissions.extend(policy.body.get("permissions").map(|list| (policy.key.value.clone(), list.clone())));
        }
    }
    for policy in &mut policies {
        if let Some(list) = policy.document.id().and_then(|id| permissions.get(id.as_str())) {
            walk::put(&mut Arc::make_mut(&mut policy.document).object, "permissions", list.clone());
        }
    }
    Ok(policies)
}

/// The other findings are about the policies that were found, and `check` reports them.
fn about_reading(finding: Finding) -> Option<Finding> {
    match finding.rule {
        Rule::Syntax | Rule::BundleInvalid => Some(finding),
        Rule::InvalidDefinition if finding.attribute.is_none() => Some(finding.severity(Severity::Warning)),
        Rule::Unchecked if !finding.span.source.is_sensitive() => Some(finding),
        _ => None,
    }
}

/// Those of one kind, such as `group_name`, who may use the policy. Admins always may.
pub fn holders(loaded: &LoadedPolicy, kind: &str) -> Vec<String> {
    let entries = walk::items(&loaded.document.object, "permissions").iter();
    let known = entries.filter_map(|entry| walk::given(entry, kind)?.scalar_text());
    known.filter(|name| *name != "admins").map(String::from).collect()
}

pub fn refusal(loaded: &LoadedPolicy, path: &str, reason: impl std::fmt::Display) -> Finding {
    let message = format!("`{}` was not imported, because {reason}", loaded.subject);
    Finding::new(Rule::Unchecked, loaded.document.policy.place(path), message).severity(Severity::Error)
}

fn first_unknown(node: &Node) -> Option<&str> {
    node.as_unknown().map(|unknown| unknown.reason.as_str()).or_else(|| node.children().find_map(first_unknown))
}

pub fn why_not_importable(loaded: &LoadedPolicy, keep_values: bool) -> Option<Finding> {
    let policy = &loaded.document.policy;
    if let Some(Values::Unknown(unseen)) = policy.unseen.as_ref().map(|allowed| &allowed.values) {
        return Some(refusal(loaded, "", &unseen.reason));
    }
    let object = first_unknown(&loaded.document.object).map(|reason| refusal(loaded, "", reason));
    object.or_else(|| secret_in(loaded, keep_values)).or_else(|| {
        policy.elements.iter().find_map(|(path, element)| {
            if element.broken {
                let help = "`brickguard check` says what is wrong with it";
                return Some(refusal(loaded, path, format!("its rule for `{path}` is not valid")).help(help));
            }
            let mut values = element.written().chain(element.node.get("pattern"));
            if !keep_values && policy.keeps_secret(path) && !values.all(|value| is_harmless(path, value)) {
                let help = "put `{{secrets/SCOPE/KEY}}` in its place, or pass --keep-values if it is no secret";
                return Some(refusal(loaded, path, format!("the value of `{path}` may be a secret")).help(help));
            }
            first_unknown(&element.node).map(|reason| refusal(loaded, path, reason))
        })
    })
}

/// With `keep_values`, a value that only the name of its setting makes suspect is taken for no secret.
fn secret_in(loaded: &LoadedPolicy, keep_values: bool) -> Option<Finding> {
    let help = "put `{{secrets/SCOPE/KEY}}` in its place, or take it out";
    if let Some(secret) = secrets::in_tree(&loaded.document.object).first() {
        return Some(refusal(loaded, "", format!("`{}` holds {}", secret.path, secret.what)).help(help));
    }
    loaded.document.policy.elements.iter().find_map(|(path, element)| {
        let name = if keep_values { "" } else { path.as_str() };
        let mut values = element.written().chain(element.node.get("pattern"));
        let what = values.find_map(|value| secrets::in_setting(name, value.as_str()?))?;
        Some(refusal(loaded, path, format!("the value of `{path}` may be a secret: it looks like {what}")).help(help))
    })
}

/// A spec is committed, so only what cannot be a secret is copied into it unasked.
fn is_harmless(path: &str, value: &Node) -> bool {
    const MODES: [&str; 4] = [".cluster.profile", ".spark.master", ".auth.type", ".repl.allowedLanguages"];
    let text = value.scalar_text().unwrap_or_default();
    MODES.iter().any(|end| path.ends_with(end))
        || matches!(text.to_ascii_lowercase().as_str(), "" | "true" | "false" | ".*" | ".+")
        || (text.len() <= 3 && text.parse::<u32>().is_ok())
        || text
            .strip_prefix("{{secrets/")
            .and_then(|rest| rest.strip_suffix("}}"))
            .is_some_and(|name| !name.contains('}'))
}
