//! What an export lacks. Each gap is an error, because a part of the estate that nobody saw must not pass.

use std::path::Path;

use rustc_hash::FxHashSet;

use super::Listing::{self, *};
use super::listing::SECURABLES;
use super::{Export, full_name, text};
use crate::finding::{Finding, Rule, Severity};
use crate::source::{Node, Span, normalize};

const REQUIRED: [Listing; 9] =
    [Policies, Clusters, Jobs, Pipelines, Warehouses, Groups, Credentials, Locations, Catalogs];

pub(super) fn gap(span: &Span, message: impl Into<String>, listing: Option<Listing>) -> Finding {
    let command = listing.map_or("…", Listing::command);
    Finding::new(Rule::Unchecked, span, message)
        .severity(Severity::Error)
        .help(format!("as an admin, run export-workspace.sh, which saves `databricks {command} -o json`"))
}

impl Export {
    /// The listings that are there and hold nothing.
    pub fn empty(&self) -> impl Iterator<Item = &'static str> {
        let is_empty = |listing: &Listing| self.of(*listing).is_empty() && !self.has_failure(*listing);
        REQUIRED.into_iter().filter(is_empty).map(Listing::name)
    }

    /// Whether some file of a listing is missing, empty or cut short. That has been reported.
    pub fn has_failure(&self, listing: Listing) -> bool {
        self.failed.contains_key(&listing)
    }

    /// Like [`Export::has_failure`], for the part of a listing that is about one parent, such as a schema's tables.
    pub fn has_failure_at(&self, listing: Listing, parent: &str) -> bool {
        let failed = self.failed.get(&listing);
        failed.is_some_and(|names| names.contains(&parent.to_lowercase()) || names.contains(listing.name()))
    }

    pub(super) fn note_failure(&mut self, listing: Listing, name: &str) {
        self.failed.entry(listing).or_default().insert(name.to_lowercase());
    }

    pub(super) fn find_gaps(&mut self, directory: &Path, findings: &mut Vec<Finding>) {
        let reported: FxHashSet<_> = findings.iter().map(|finding| finding.span.source.path.clone()).collect();
        for listing in REQUIRED {
            let (name, path) = (listing.name(), normalize(&directory.join(format!("{}.json", listing.name()))));
            let message = match self.objects.get(&listing).map(Vec::len) {
                None => format!("the export has no `{name}.json`"),
                // A workspace comes with each of these, so the caller was not allowed to see them.
                Some(0) if matches!(listing, Policies | Groups | Catalogs) && !reported.contains(&path) => {
                    format!("the export lists no {name}")
                }
                Some(_) => continue,
            };
            findings.push(gap(&Span::of_path(path), message, Some(listing)));
            self.note_failure(listing, name);
        }
        let field = |key| move |object: &Node| text(object, key).unwrap_or_default();
        let parent = |object: &Node| full_name(object).rsplit_once('.').unwrap_or_default().0.to_owned();
        let policy = |object: &Node| field("object_id")(object).rsplit('/').next().unwrap_or_default().to_owned();
        let mut failures = Vec::new();
        let mut need = |listing, key: &dyn Fn(&Node) -> String, wanted: Vec<(String, &Node)>| {
            let missing = self.lacking(listing, key, wanted);
            findings.extend(lack(listing, &missing));
            failures.extend(missing.into_iter().map(|(name, _)| (listing, name)));
        };
        let named = |listing| self.of(listing).iter().map(|object| (full_name(object), object));
        need(Permissions, &policy, self.of(Policies).iter().map(|one| (field("policy_id")(one), one)).collect());
        need(Schemas, &parent, named(Catalogs).collect());
        need(Tables, &parent, named(Schemas).collect());
        need(Volumes, &parent, named(Schemas).collect());
        let typed = |object: &Node| format!("{} {}", field("securable_type")(object), full_name(object)).to_lowercase();
        let securables: Vec<_> = (SECURABLES.into_iter())
            .flat_map(|(listing, _, kind, _)| named(listing).map(move |(name, one)| (format!("{kind} {name}"), one)))
            .collect();
        let isolated = securables.iter().filter(|(_, one)| field("isolation_mode")(one).ends_with("ISOLATED"));
        need(Bindings, &typed, isolated.cloned().collect());
        need(Grants, &typed, securables);
        for (listing, name) in failures {
            self.note_failure(listing, &name);
        }
    }

    /// Those of `wanted` that neither an object nor a file of `listing` is about.
    fn lacking<'a>(
        &self,
        listing: Listing,
        key: &dyn Fn(&Node) -> String,
        mut wanted: Vec<(String, &'a Node)>,
    ) -> Vec<(String, &'a Node)> {
        let has_file = |name: &str| self.seen.contains(&(listing, name.to_owned()));
        // One file for the whole workspace cannot show which schemas are empty.
        if matches!(listing, Schemas | Tables | Volumes) && has_file(listing.name()) {
            return Vec::new();
        }
        let present: FxHashSet<_> = self.of(listing).iter().map(|object| key(object).to_lowercase()).collect();
        wanted.retain(|(name, _)| !present.contains(&name.to_lowercase()) && !has_file(name));
        wanted
    }
}

/// One finding for all that a listing lacks.
fn lack(listing: Listing, missing: &[(String, &Node)]) -> Option<Finding> {
    let ((name, object), others) = missing.split_first()?;
    let more = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
    let message = format!("the export lacks the {} of `{name}`{more}", listing.name().replace('-', " "));
    Some(gap(&object.span, message, Some(listing)))
}
