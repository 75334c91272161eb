//! `brickguard.snap`: what each policy admits, and the guardrails in force, as sorted YAML.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use serde::Deserialize;
use serde_json::Value as Json;

use super::settings::{self, Facts};
use super::side::Side;
use super::{Change, Comparison, Diff, PolicyDiff, Verdict, canonical, compare, lone};
use crate::finding::{Finding, Rule};
use crate::project::{Flags, Origin};
use crate::render::quote::{flow, plain};
use crate::sku::{Cloud, Skus};
use crate::source::yaml::{self, Dialect};
use crate::source::{self, Files, Source, Span};

const VERSION: u32 = 1;
const HEADER: &str =
    "# What each policy admits. Written by `brickguard snapshot --accept`; review changes to it as you would code.";

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Snapshot {
    #[serde(rename = "version")]
    _version: u32,
    guardrails: Facts,
    policies: BTreeMap<String, Json>,
}

/// A project as it is now.
pub struct Current<'a> {
    side: Side<'a>,
}

impl Snapshot {
    pub fn read(source: &Arc<Source>) -> Result<Snapshot, Finding> {
        let mut findings = Vec::new();
        let root = yaml::parse(source, Dialect::Standard)?.first(source, &mut findings);
        if let Some(version) =
            root.get("version").filter(|node| node.scalar_text().is_none_or(|text| text.parse() != Ok(VERSION)))
        {
            let message = format!("the snapshot has version {}, and this release reads {VERSION}", version.span.text());
            return Err(Finding::new(Rule::Syntax, &version.span, message).help("it needs a newer brickguard"));
        }
        let snapshot = source::deserialize(&root, Rule::Syntax, &mut findings);
        let empty = || Finding::new(Rule::Syntax, &Span::start_of(source), "this is not a snapshot");
        snapshot.filter(|_| findings.is_empty()).ok_or_else(|| findings.into_iter().next().unwrap_or_else(empty))
    }

    /// The cloud that it was taken on, for a project with no spec to say.
    pub fn cloud(&self) -> Option<Cloud> {
        Cloud::deserialize(self.guardrails.get("cloud")?).ok()
    }

    pub fn to_text(&self) -> String {
        let mut text = format!("{HEADER}\nversion: {VERSION}\n\nguardrails:\n");
        for (name, value) in self.guardrails.iter() {
            let _ = writeln!(text, "  {}: {}", plain(name), flow(value));
        }
        text += if self.policies.is_empty() { "\npolicies: {}\n" } else { "\npolicies:\n" };
        for (name, rules) in &self.policies {
            let rules = rules.as_object().cloned().unwrap_or_default();
            let _ = writeln!(text, "  {}:{}", plain(name), if rules.is_empty() { " {}" } else { "" });
            rules.iter().for_each(|(path, rule)| write_rule(&mut text, path, rule));
        }
        text
    }
}

/// Node types stand one to a line, so that a review shows each that comes or goes.
fn write_rule(text: &mut String, path: &str, rule: &Json) {
    let Some(fields) = rule.as_object().filter(|_| path.ends_with("node_type_id")) else {
        let _ = writeln!(text, "    {}: {}", plain(path), flow(rule));
        return;
    };
    let _ = writeln!(text, "    {}:", plain(path));
    for (key, value) in fields {
        let scalar = |value: &Json| value.as_str().map_or_else(|| flow(value), plain);
        let _ = match value.as_array().filter(|items| !items.is_empty()) {
            Some(items) => writeln!(
                text,
                "      {key}:{}",
                items.iter().map(|item| format!("\n        - {}", scalar(item))).collect::<String>()
            ),
            None => writeln!(text, "      {key}: {}", scalar(value)),
        };
    }
}

impl<'a> Current<'a> {
    /// A project with a spec of its own below `root` has its own snapshot, and is left out.
    pub fn load(root: &Path, flags: &'a Flags, files: &'a Files) -> anyhow::Result<Current<'a>> {
        let mut side = Side::load(root, None, flags, files)?;
        let own = crate::project::find_spec(root).map(|spec| source::absolute(&spec));
        side.parts.retain(|part| part.inventory.spec.as_deref().map(source::absolute) == own);
        Ok(Current { side })
    }

    pub fn side(&self) -> &Side<'a> {
        &self.side
    }

    /// By a name that a change of file format leaves alone. Plans and state are not part of the repository.
    fn policies(&self) -> BTreeMap<String, (Json, Skus<'_>)> {
        let mut entries = self.side.entries();
        entries.retain(|entry| {
            !(matches!(entry.held.origin, Origin::Resource { .. }) && entry.document().policy.is_sensitive())
        });
        let stem = |path: &str| path.rsplit_once('.').map_or(path, |(stem, _)| stem).to_owned();
        let mut named: BTreeMap<String, Vec<_>> = BTreeMap::new();
        for entry in &entries {
            named
                .entry(if entry.name == entry.path { stem(&entry.path) } else { entry.name.clone() })
                .or_default()
                .push(entry);
        }
        let mut policies = BTreeMap::new();
        for (name, same) in named {
            for (at, entry) in same.iter().enumerate() {
                let mut name = if same.len() > 1 { format!("{name} in {}", stem(&entry.path)) } else { name.clone() };
                name.extend(policies.contains_key(&name).then(|| format!(" ({})", at + 1)));
                policies.insert(name, entry.placed());
            }
        }
        policies.into_par_iter().map(|(name, placed)| (name, (canonical::of(placed), placed.1))).collect()
    }

    fn guardrails(&self) -> Facts {
        self.side.parts.first().map(|part| settings::facts(&part.project)).unwrap_or_default()
    }

    pub fn snapshot(&self) -> Snapshot {
        let policies = self.policies().into_iter().map(|(name, (form, _))| (name, form)).collect();
        Snapshot { _version: VERSION, guardrails: self.guardrails(), policies }
    }

    /// Only what differs in meaning from an accepted snapshot.
    pub fn since(&self, accepted: &Snapshot) -> Diff {
        let (current, catalogs) = (self.policies(), crate::sku::Catalogs::default());
        let names: BTreeSet<&String> = accepted.policies.keys().chain(current.keys()).collect();
        let one = |name: &String| {
            let (old, new) = (accepted.policies.get(name), current.get(name).map(|(form, _)| form));
            if old == new {
                return None;
            }
            let skus = current.get(name).map_or(catalogs.on(accepted.cloud()), |(_, skus)| *skus);
            let [before, after] = [old, new].map(|form| form.map(canonical::read));
            let mut comparison = match (&before, &after) {
                (Some(before), Some(after)) => compare((before, skus), (after, skus)),
                (None, _) => lone(Verdict::Added, (after.as_ref()?, skus)),
                (_, None) => lone(Verdict::Removed, (before.as_ref()?, skus)),
            };
            if comparison.verdict == Verdict::Equivalent {
                comparison = catalog_moved(old?, new?, skus)?;
            }
            let cost = [before, after].map(|policy| policy.map(|policy| policy.cost(skus)));
            Some(PolicyDiff { name: name.clone(), comparison, breaks: Vec::new(), cost })
        };
        let mut policies: Vec<PolicyDiff> = names.into_iter().filter_map(one).collect();
        policies.sort_by_key(|policy| policy.comparison.verdict);
        Diff {
            policies,
            guardrails: settings::shifts(&accepted.guardrails, &self.guardrails()),
            governance: Vec::new(),
        }
    }
}

/// The same regex matches other types than it did, since the catalog changed.
fn catalog_moved(old: &Json, new: &Json, skus: Skus) -> Option<Comparison> {
    let (mut changes, mut gained, mut lost) = (Vec::new(), false, false);
    for (path, rule) in new.as_object()? {
        let names = |rule: &'_ Json| {
            Some(rule[canonical::MATCHES].as_array()?.iter().filter_map(|id| Some(id.as_str()?.to_owned())).collect())
        };
        let Some((was, is)): Option<(BTreeSet<String>, BTreeSet<String>)> = names(&old[path]).zip(names(rule)) else {
            continue;
        };
        let (added, removed): (Vec<_>, Vec<_>) = (is.difference(&was).collect(), was.difference(&is).collect());
        (gained, lost) = (gained || !added.is_empty(), lost || !removed.is_empty());
        if was != is {
            let message = format!(
                "the catalog changed: the regex matches {} more and {} fewer types",
                added.len(),
                removed.len()
            );
            let added_node_types = added.into_iter().filter_map(|id| skus.get(id)).cloned().collect();
            changes.push(Change { attribute: path.clone(), message, added_node_types });
        }
    }
    let verdict = match (gained, lost) {
        (false, false) => return None,
        (true, false) => Verdict::Wider,
        (false, true) => Verdict::Narrower,
        (true, true) => Verdict::Incomparable,
    };
    Some(Comparison { verdict, reason: None, newly_admitted: None, newly_refused: None, changes })
}
