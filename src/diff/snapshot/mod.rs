//! What each policy admits and the guardrails in force, as they are now and as they were accepted.

mod format;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use serde_json::Value as Json;

pub use format::Snapshot;

use super::entry::{Entry, Id};
use super::settings::{self, Facts};
use super::side::Side;
use super::{Change, Comparison, Diff, PolicyDiff, Verdict, canonical, compare_any, costs};
use crate::finding::Finding;
use crate::parallel;
use crate::project::{Flags, find_spec};
use crate::sku::{Catalogs, Skus};
use crate::source::{Files, Node, absolute};

/// A project as it is now.
pub struct Current<'a> {
    side: Side<'a>,
    /// By its place in the side's parts.
    part: Option<usize>,
}

impl<'a> Current<'a> {
    /// A project with a spec of its own below `root` has its own snapshot, and is left out.
    pub fn load(root: &Path, flags: &'a Flags, files: &'a Files) -> Result<Current<'a>> {
        let side = Side::load(root, None, flags, files)?;
        let own = find_spec(root).map(|spec| absolute(&spec));
        let part = side.parts.iter().position(|part| part.inventory.spec.as_deref().map(absolute) == own);
        Ok(Current { side, part })
    }

    /// Files that could not be read, which may hide policies.
    pub fn problems(&self) -> &[Finding] {
        &self.side.problems
    }

    pub fn is_empty(&self) -> bool {
        self.part.is_none_or(|at| self.side.parts[at].contents.report.checked.files == 0)
    }

    /// By a name that a change of file format leaves alone. Plans and state are not part of the repository.
    fn policies(&self) -> BTreeMap<String, &Entry> {
        let is_planned = |entry: &Entry| {
            matches!(entry.id, Id::Resource(..)) && self.side.document(entry).is_ok_and(|own| own.policy.is_sensitive())
        };
        let stem = |path: &str| path.rsplit_once('.').map_or(path, |(stem, _)| stem).to_owned();
        let mut named: BTreeMap<String, Vec<_>> = BTreeMap::new();
        for entry in self.side.entries.iter().filter(|entry| Some(entry.part) == self.part && !is_planned(entry)) {
            let name = if entry.name == entry.path { stem(&entry.path) } else { entry.name.clone() };
            named.entry(name).or_default().push(entry);
        }
        let mut policies = BTreeMap::new();
        for (name, same) in named {
            for (at, &entry) in same.iter().enumerate() {
                let mut name = if same.len() > 1 { format!("{name} in {}", stem(&entry.path)) } else { name.clone() };
                name.extend(policies.contains_key(&name).then(|| format!(" ({})", at + 1)));
                policies.insert(name, entry);
            }
        }
        policies
    }

    fn form(&self, entry: &Entry) -> Result<Json> {
        Ok(canonical::of((&self.side.document(entry)?.policy, self.side.skus(entry))))
    }

    fn guardrails(&self) -> Facts {
        self.part.map(|at| settings::facts(&self.side.parts[at].project)).unwrap_or_default()
    }

    pub fn to_text(&self) -> Result<String> {
        let policies = Vec::from_iter(self.policies());
        let texts = parallel::map(&policies, |(name, entry)| Ok(format::policy(name, &self.form(entry)?)));
        Ok(format::whole(&self.guardrails(), &texts.into_iter().collect::<Result<Vec<_>>>()?))
    }

    /// Only what differs in meaning from an accepted snapshot.
    pub fn since(&self, accepted: &Snapshot) -> Result<Diff> {
        let (current, catalogs) = (self.policies(), Catalogs::default());
        let former = accepted.policies.entries().iter().map(|entry| entry.key.as_str());
        let names: BTreeSet<&str> = former.chain(current.keys().map(String::as_str)).collect();
        let one = |&name: &&str| {
            let entry = current.get(name);
            let forms = [accepted.policies.get(name).map(Node::to_json), entry.map(|own| self.form(own)).transpose()?];
            let skus = entry.map_or(catalogs.on(accepted.cloud()), |entry| self.side.skus(entry));
            Ok((forms[0] != forms[1]).then(|| changed(name, &forms, skus)).flatten())
        };
        let outcomes = parallel::map(&Vec::from_iter(names), one).into_iter();
        let mut policies = outcomes.filter_map(Result::transpose).collect::<Result<Vec<_>>>()?;
        policies.sort_by_key(|policy| policy.comparison.verdict);
        let guardrails = settings::shifts(&accepted.guardrails, &self.guardrails());
        Ok(Diff { policies, guardrails, governance: Vec::new() })
    }
}

/// `None` if the two forms mean the same.
fn changed(name: &str, forms: &[Option<Json>; 2], skus: Skus) -> Option<PolicyDiff> {
    let policies = forms.each_ref().map(|form| form.as_ref().map(canonical::read));
    let placed = policies.each_ref().map(|policy| policy.as_ref().map(|policy| (policy, skus)));
    let mut comparison = compare_any(placed);
    if comparison.verdict == Verdict::Equivalent {
        comparison = catalog_moved(forms[0].as_ref()?, forms[1].as_ref()?, skus)?;
    }
    Some(PolicyDiff { name: name.into(), comparison, breaks: Vec::new(), cost: costs(placed) })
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
    Some(Comparison::bare(verdict, changes))
}
