//! `brickguard.snap` as sorted YAML, laid out so that a text diff of it reads well.

use std::fmt::Write;
use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::record::{Snapshot, VERSION, spelled};
use super::version_1;
use crate::diff::{Subject, Topic};
use crate::finding::{Cause, Finding, Rule};
use crate::source::quote::{flow, plain};
use crate::source::yaml::{self, Dialect};
use crate::source::{self, Node, Source, Span};

const HEADER: &str = "# What is allowed, and to whom. Written by `brickguard snapshot --accept`; review changes to it as you would code.";

/// A snapshot file of any version.
pub struct Accepted {
    pub snapshot: Snapshot,
    tree: Node,
}

impl Accepted {
    pub fn read(source: &Arc<Source>) -> Result<Self, Finding> {
        let mut findings = Vec::new();
        let tree = yaml::parse(source, Dialect::Standard)?.first(source, &mut findings);
        let version =
            tree.get("version").map(|node| (node, node.scalar_text().and_then(|text| text.parse::<u32>().ok())));
        let snapshot = match version {
            Some((_, Some(1))) => source::deserialize(&tree, Rule::Syntax, &mut findings).map(version_1::migrate),
            Some((_, Some(VERSION))) | None => source::deserialize(&tree, Rule::Syntax, &mut findings),
            Some((node, _)) => {
                let message =
                    format!("the snapshot has version {}, and this release reads 1 to {VERSION}", node.span.text());
                let finding = Finding::new(Rule::Syntax, &node.span, message).help("it needs a newer brickguard");
                return Err(finding.cause(Cause::NewerFormat));
            }
        };
        match (findings.into_iter().next(), snapshot) {
            (Some(problem), _) => Err(problem),
            (None, Some(snapshot)) => Ok(Self { snapshot, tree }),
            (None, None) => Err(Finding::new(Rule::Syntax, &Span::start_of(source), "this is not a snapshot")),
        }
    }

    /// The line that records a subject, or else the nearest heading above where it would stand.
    pub fn place_of(&self, subject: &Subject) -> Span {
        let (name, target) = (subject.name.as_str(), subject.target.as_deref().unwrap_or_default());
        let (directory, kind) = (spelled(&subject.directory), subject.topic.to_string());
        let spec_directory = spelled(name.rsplit_once('/').map_or("", |(directory, _)| directory));
        let has = |keys: &[&str]| self.tree.at(keys).is_some();
        let is_in_terraform =
            ["securables", "groups"].iter().any(|key| has(&["terraform", &directory, target, key, name]));
        let access = if is_in_terraform { "terraform" } else { "unity_catalog" };
        let keys: &[&str] = match &subject.topic {
            Topic::Policy => &["policies", name],
            Topic::Resource(crate::model::ResourceKind::Warehouse) => &["warehouses", name],
            Topic::Resource(_) if has(&["lookups", &kind, name]) => &["lookups", &kind, name],
            Topic::Resource(_) => &["other_access", &kind, name],
            Topic::Securable => &[access, &directory, target, "securables", name],
            Topic::Group => &[access, &directory, target, "groups", name],
            Topic::PersonalData => &["unity_catalog", &directory, target, "pii_cleared"],
            Topic::Settings if self.snapshot.version == 1 => &["guardrails"],
            Topic::Settings if target.is_empty() => &["settings", &spec_directory],
            Topic::Settings => &["settings", &spec_directory, "environments", target],
            Topic::Baseline | Topic::Snapshot | Topic::File => &["baselines", name],
        };
        let (mut node, mut place) = (&self.tree, Span::start_of(&self.tree.span.source));
        for key in keys {
            let Some(entry) = node.as_map().and_then(|map| map.get_entry(key)) else { break };
            (node, place) = (&entry.node, entry.key_span.clone());
        }
        place
    }
}

impl Snapshot {
    pub fn to_text(&self) -> String {
        let mut text = format!("{HEADER}\n");
        for (key, value) in json!(self).as_object().into_iter().flatten() {
            if value.is_object() {
                text.push('\n');
            }
            write_entry(&mut text, 0, "", key, value);
        }
        text
    }
}

/// A rule takes one line. Node types, members, permissions and exceptions stand one to a line, so that a review shows
/// each that comes or goes.
fn write_entry(text: &mut String, depth: usize, parent: &str, key: &str, value: &Json) {
    let indent = "  ".repeat(depth);
    let is_rule = value.get("type").or(value.get("unknown")).is_some_and(Json::is_string);
    let is_one_to_a_line =
        |items: &[Json]| parent.ends_with("node_type_id") || parent == "groups" || items.iter().any(Json::is_object);
    let scalar = |value: &Json| value.as_str().map_or_else(|| flow(value), plain);
    let _ = write!(text, "{indent}{}:", plain(key));
    match value {
        Json::Object(entries) if !entries.is_empty() && (!is_rule || key.ends_with("node_type_id")) => {
            text.push('\n');
            entries.iter().for_each(|(inner, value)| write_entry(text, depth + 1, key, inner, value));
        }
        Json::Array(items) if !items.is_empty() && is_one_to_a_line(items) => {
            text.push('\n');
            text.extend(items.iter().map(|item| format!("{indent}  - {}\n", scalar(item))));
        }
        _ => {
            let _ = writeln!(text, " {}", scalar(value));
        }
    }
}
