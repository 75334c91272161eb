//! What changed and cannot be read. It may hide anything, so it counts as wider, and never as removed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::assignments::Assignments;
use super::change::Detail;
use super::fail_on::Risks;
use super::item::Item;
use super::scope::Side;
use super::securables::TargetAccess;
use super::subject::{Place, Subject, Topic};
use super::verdict::Verdict;
use crate::finding::{Finding, Rule};
use crate::project;
use crate::source::{Files, Span, digest, secrets};

/// What the readers of a side passed over.
fn findings<'s>(side: &'s Side, targets: &'s [TargetAccess]) -> impl Iterator<Item = &'s Finding> {
    let of_projects = side.projects.iter().flat_map(|project| {
        let scripts = project.scripts.iter().chain(project.generated_scripts.iter().map(|(_, script)| script));
        project.findings.iter().chain(scripts.flat_map(|script| &script.findings))
    });
    let of_models = targets.iter().flat_map(|one| &one.loaded).flat_map(|loaded| &loaded.model.findings);
    of_projects.chain(of_models).filter(|finding| {
        matches!(finding.rule, Rule::Unchecked | Rule::Syntax) && side.covers(&finding.span.source.path)
    })
}

/// The text that a finding stands for: its SQL statement, its top-level block, or else its whole file.
fn passage(span: &Span) -> &str {
    let (text, range) = (span.source.text.as_str(), span.range());
    match span.source.extension().as_str() {
        _ if range.is_empty() => text,
        "sql" => {
            let start = text[..range.start].rfind(';').map_or(0, |end| end + 1);
            &text[start..text[range.end..].find(';').map_or(text.len(), |end| range.end + end)]
        }
        "tf" | "tofu" | "yml" | "yaml" | "py" => {
            let starts_block = |position: &usize| text[*position..].starts_with(|c: char| c.is_ascii_alphabetic());
            let start = text[..range.start].rmatch_indices('\n').map(|(end, _)| end + 1).find(starts_block);
            let end = text[range.end..].match_indices('\n').map(|(end, _)| range.end + end + 1).find(starts_block);
            &text[start.unwrap_or(0)..end.unwrap_or(text.len())]
        }
        _ => text,
    }
}

/// The same for a passage that was only laid out anew, commented or moved.
fn fingerprint(passage: &str) -> [u8; 32] {
    let is_comment = |line: &&str| {
        ["#", "//", "--"].iter().any(|mark| line.trim_start().starts_with(mark)) && !line.contains("MAGIC")
    };
    digest(&passage.lines().filter(|line| !is_comment(line)).flat_map(str::split_whitespace).collect::<String>())
}

/// The code that a bundle's `python` names as `module:function`: each such file, or all of each such package.
fn python_behind(span: &Span) -> String {
    let directory = span.source.path.parent().unwrap_or(Path::new(""));
    let entries = passage(span).split(|c: char| !c.is_alphanumeric() && !"_.:".contains(c));
    let named = entries.filter_map(|entry| entry.split_once(':')).filter(|(_, function)| !function.is_empty());
    let packages: BTreeSet<&str> =
        named.filter_map(|(module, _)| module.split('.').next()).filter(|name| !name.is_empty()).collect();
    let mut paths = Vec::new();
    for package in packages.into_iter().flat_map(|name| [directory.join(name), directory.join("src").join(name)]) {
        paths.push(package.with_extension("py"));
        if package.is_dir() {
            paths.extend(project::every_file(&package));
        }
    }
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "py"));
    paths.sort();
    let sources = paths.iter().filter_map(|path| Files::default().read(path).ok());
    sources.map(|source| format!("{}\n", source.text)).collect()
}

/// One finding for each passage.
fn passages<'s>(side: &'s Side, targets: &'s [TargetAccess]) -> BTreeMap<[u8; 32], &'s Finding> {
    let mut seen = FxHashSet::default();
    let (mut passages, mut assignments) = (BTreeMap::new(), FxHashMap::default());
    for finding in findings(side, targets) {
        let text = passage(&finding.span);
        if seen.insert((text.as_ptr(), text.len())) {
            let source = &finding.span.source;
            let key = match source.extension().as_str() {
                // Of a file that could not be opened, only the name is known.
                _ if text.is_empty() => digest(&side.relative(&source.path)),
                "sql" | "py" => {
                    let of_file = assignments.entry(&source.path).or_insert_with(|| Assignments::of(source));
                    fingerprint(&format!("{}\n{text}", of_file.digest(text).unwrap_or_default()))
                }
                "yml" | "yaml" if text.contains("python:") => {
                    fingerprint(&format!("{text}\n{}", python_behind(&finding.span)))
                }
                _ => fingerprint(text),
            };
            passages.entry(key).or_insert(finding);
        }
    }
    passages
}

/// Adds an item for each file with a changed part that cannot be read, and corrects the items that it casts doubt on.
pub fn compare(old: &Side, old_targets: &[TargetAccess], side: &Side, targets: &[TargetAccess], items: &mut Vec<Item>) {
    let former = passages(old, old_targets);
    let mut files = BTreeMap::<String, Item>::new();
    let mut add = |file: String, place: Option<Place>, reason: &str| {
        let change = Detail::Unreadable { reason: secrets::redact(reason).into_owned() }.with(Risks::WIDER);
        files
            .entry(file.clone())
            .or_insert(Item::new(Subject { place, ..Subject::new(Topic::File, file) }, vec![change]));
    };
    for (_, finding) in passages(side, targets).into_iter().filter(|(key, _)| !former.contains_key(key)) {
        let place = side.place(&finding.span);
        add(place.file.clone(), Some(place), &finding.message);
    }
    for file in side.changed_elsewhere.iter().filter(|file| side.covers(&side.root.join(file))) {
        add(file.clone(), None, "it is not checked out");
    }
    let listed: FxHashSet<String> = side
        .projects
        .iter()
        .flat_map(|project| &project.inventory.files)
        .map(|file| side.relative(&file.path))
        .collect();
    let was_listed = old.projects.iter().flat_map(|project| &project.inventory.files);
    let held: FxHashSet<&str> =
        items.iter().filter_map(|item| Some(item.subject.place.as_ref()?.file.as_str())).collect();
    for file in was_listed.map(|file| old.relative(&file.path)) {
        if !side.is_file && held.contains(file.as_str()) && !listed.contains(&file) && side.root.join(&file).is_file() {
            add(file, None, "it is still there, but it is now ignored or excluded");
        }
    }
    let unread: Vec<&str> = files.keys().map(String::as_str).collect();
    doubt_removals(items, &unread);
    items.extend(files.into_values());
}

/// The files of a side that have a part which cannot be read.
pub fn files(side: &Side) -> Vec<String> {
    findings(side, &[]).map(|finding| side.relative(&finding.span.source.path)).collect()
}

/// What is no longer found may have moved into a file that cannot be read.
pub fn doubt_removals(items: &mut [Item], unread: &[&str]) {
    for item in items
        .iter_mut()
        .filter(|item| matches!(item.subject.topic, Topic::Policy | Topic::Resource(_) | Topic::Securable))
    {
        let Some(removal) = item.changes.iter_mut().find(|change| matches!(change.detail, Detail::Removed { .. }))
        else {
            continue;
        };
        let former_file = item.subject.place.as_ref().map(|place| place.file.as_str());
        let same = unread.iter().find(|file| Some(**file) == former_file);
        let Some(file) =
            same.or_else(|| unread.iter().find(|file| Path::new(file).starts_with(&item.subject.directory)))
        else {
            continue;
        };
        *removal = Detail::OutOfSight { file: (*file).to_owned() }.with(removal.risks | Risks::WIDER);
        if let Some(comparison) = &mut item.comparison {
            (comparison.verdict, comparison.newly_refused) = (Verdict::Unknown, None);
            comparison.reason = Some(format!("{file} cannot be read"));
        }
    }
}
