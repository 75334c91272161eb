//! `include`: the other files that a spec is split into.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexSet;

use super::{DECLARING, invalid, parse};
use crate::finding::{Finding, Rule};
use crate::source::{self, Entry, Files, Node, Source, Spanned, did_you_mean, escapes, normalize, walk};

/// Adds what the included files hold to `root`, and returns those files. `None` if one of them cannot be used.
pub fn merge_into(root: &mut Node, files: &Files, findings: &mut Vec<Finding>) -> Option<Vec<Arc<Source>>> {
    let Some(patterns) = root.get("include") else { return Some(Vec::new()) };
    let patterns: Vec<Spanned<String>> = source::deserialize(patterns, Rule::InvalidSpec, findings)?;
    let before = findings.len();
    let mut paths = IndexSet::new();
    for pattern in &patterns {
        match matches(pattern, files) {
            Ok(found) => paths.extend(found),
            Err(error) => findings.push(error),
        }
    }
    let mut included = Vec::new();
    for path in paths {
        match files.read(&path) {
            Ok(source) => {
                if let Some(part) = parse(&source, findings) {
                    add_file(root, part, findings);
                }
                included.push(source);
            }
            Err(error) => findings.push(error),
        }
    }
    (findings.len() == before).then_some(included)
}

fn matches(pattern: &Spanned<String>, files: &Files) -> Result<Vec<PathBuf>, Finding> {
    let refuse = |problem: &str| invalid(&pattern.span, format!("`{pattern}` {problem}"));
    let spec = &pattern.span.source.path;
    let directory = spec.parent().unwrap_or(Path::new(""));
    let written = normalize(Path::new(pattern.as_str()));
    if written.has_root() || written.starts_with("..") {
        return Err(refuse("is outside the spec's directory"));
    }
    let whole = Path::new(&glob::Pattern::escape(&directory.to_string_lossy())).join(written);
    let mut paths = Vec::new();
    for path in files.glob(&whole).map_err(|problem| refuse(&problem))? {
        if escapes(&path, directory) {
            return Err(refuse(&format!("matches {}, a link that leads out of the project", path.display())));
        }
        if !path.is_dir() && path != normalize(spec) {
            paths.push(path);
        }
    }
    if paths.is_empty() {
        return Err(refuse("matches no file").help("the pattern starts at the spec's directory"));
    }
    Ok(paths)
}

fn add_file(root: &mut Node, mut part: Node, findings: &mut Vec<Finding>) {
    let environments = walk::take(&mut part, "environments");
    add_sections(root, part, findings);
    for environment in environments.map(|entry| entries(entry.node, findings)).unwrap_or_default() {
        match walk::get_mut(root, "environments").and_then(|all| walk::get_mut(all, &environment.key)) {
            Some(declared) => {
                findings.extend(revived_sections(declared, &environment.node));
                add_sections(declared, environment.node, findings);
            }
            None => {
                let known: Vec<&str> = walk::entries(root, "environments").iter().map(|e| e.key.as_str()).collect();
                let message = format!("the spec declares no environment `{}`", environment.key);
                findings.push(invalid(&environment.key_span, message).help(did_you_mean(&environment.key, &known)));
            }
        }
    }
}

/// A null in an environment deletes a whole section. To add to it would bring back all that the top level declares.
fn revived_sections(environment: &Node, part: &Node) -> Vec<Finding> {
    let revived = |section: &Entry| {
        let deletion = environment.get(&section.key).filter(|node| node.is_null())?;
        let message =
            format!("the spec deletes `{}` in this environment, so no included file can name it", section.key);
        Some(invalid(&section.key_span, message).related(&deletion.span, "deleted here"))
    };
    part.entries().iter().filter_map(revived).collect()
}

/// `layer` is the top level of the spec, or one of its environments.
fn add_sections(layer: &mut Node, part: Node, findings: &mut Vec<Finding>) {
    if layer.is_null() {
        *layer = walk::empty_map(&layer.span);
    }
    for section in entries(part, findings) {
        // The guardrails, and all that could excuse a finding, stay in the spec itself.
        if !DECLARING.contains(&section.key.as_str()) {
            let message = format!("an included file cannot hold `{}`", section.key);
            findings.push(invalid(&section.key_span, message).help(did_you_mean(&section.key, &DECLARING)));
            continue;
        }
        walk::set_default(layer, &section.key, walk::empty_map(&section.key_span).value);
        let Some(defined) = walk::get_mut(layer, &section.key).and_then(Node::as_map_mut) else { continue };
        for entry in entries(section.node, findings) {
            match defined.get_entry(&entry.key) {
                Some(first) => {
                    let message = format!("`{}` is defined under `{}` in two files", entry.key, section.key);
                    findings.push(invalid(&entry.key_span, message).related(&first.key_span, "and here"));
                }
                None => defined.insert(entry),
            }
        }
    }
}

fn entries(node: Node, findings: &mut Vec<Finding>) -> Vec<Entry> {
    match node.value {
        source::Value::Map(map) => return map.into_entries(),
        source::Value::Null => {}
        _ => findings.push(invalid(&node.span, format!("expected a map, found {}", node.kind()))),
    }
    Vec::new()
}
