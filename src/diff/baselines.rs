//! The baselines among a side's files, and what they newly excuse.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::change::Detail;
use super::fail_on::Risks;
use super::item::Item;
use super::pair::{Pair, by_key};
use super::scope::Side;
use super::subject::{Subject, Topic};
use crate::baseline::{self, Baseline, Entry};
use crate::source::Files;
use crate::{parallel, project};

/// By the path of the baseline.
pub type Baselines = BTreeMap<String, Vec<Excused>>;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub struct Excused(Entry);

/// An entry as a snapshot holds it, with what a baseline tells by its version.
#[derive(Serialize, Deserialize)]
struct Stored {
    #[serde(flatten)]
    entry: Entry,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    however_bad: bool,
}

impl From<Stored> for Excused {
    fn from(stored: Stored) -> Self {
        Self(Entry { matches_any: stored.however_bad, ..stored.entry })
    }
}

impl From<Excused> for Stored {
    fn from(Excused(entry): Excused) -> Self {
        Self { however_bad: entry.matches_any, entry }
    }
}

/// A baseline may have any name, so the start of every file is looked at.
pub fn of(side: &Side) -> Baselines {
    if side.is_file {
        return Baselines::new();
    }
    let mut paths = project::every_file(&side.root);
    paths.retain(|path| side.covers(path));
    parallel::map(&paths, |path| Some((side.relative(path), read(path)?))).into_iter().flatten().collect()
}

/// One that cannot be read excuses nothing, since `check` refuses it.
fn read(path: &Path) -> Option<Vec<Excused>> {
    // UTF-16 takes twice the bytes and a byte order mark, and has a NUL beside each letter.
    const START_BYTES: u64 = 2 * baseline::MARK_WITHIN_BYTES as u64 + 2;
    let mut start = Vec::new();
    std::fs::File::open(path).ok()?.take(START_BYTES).read_to_end(&mut start).ok()?;
    start.retain(|byte| *byte != 0);
    memchr::memmem::find(&start, baseline::MARK.as_bytes())?;
    let source = Files::default().read(path).ok()?;
    let mut entries: Vec<Excused> = Baseline::read(&source).ok()?.entries.into_iter().map(Excused).collect();
    entries.sort();
    Some(entries)
}

pub fn compare(old: &Baselines, new: &Baselines) -> Vec<Item> {
    // A baseline that was renamed excuses nothing new.
    let gone: Vec<Excused> =
        old.iter().filter(|(path, _)| !new.contains_key(*path)).flat_map(|(_, entries)| entries.clone()).collect();
    let mut items = Vec::new();
    for (path, entries) in by_key(Pair::both(old, new)).filter(|(_, entries)| entries.old != entries.new) {
        let mut changes = Vec::new();
        match (entries.old, entries.new) {
            (_, None) => changes.push(Detail::Removed { is_deleted: false }.harmless()),
            (None, _) => changes.push(Detail::Added.harmless()),
            (Some(old), Some(new)) if new.len() < old.len() => {
                changes.push(Detail::ExcusesFewer(old.len() - new.len()).harmless())
            }
            _ => {}
        }
        let uncovered = uncovered(entries.old.unwrap_or(&gone), entries.new.map_or(&[], Vec::as_slice));
        changes.extend(uncovered.map(|entry| Detail::Excuses(Box::new(entry.clone())).with(Risks::WIDER)));
        if changes.is_empty() {
            changes.push(Detail::ExcusesFewer(0).harmless());
        }
        items.push(Item::new(Subject::new(Topic::Baseline, path), changes));
    }
    items
}

/// The new entries that no old one covers. An entry excuses one finding, so each old one covers one.
fn uncovered<'a>(old: &[Excused], new: &'a [Excused]) -> impl Iterator<Item = &'a Entry> + use<'a> {
    let mut unused = FxHashMap::<_, Vec<&Entry>>::default();
    old.iter().for_each(|Excused(entry)| unused.entry(entry.key()).or_default().push(entry));
    let mut left: Vec<&Entry> = new.iter().map(|Excused(entry)| entry).collect();
    // Unchanged entries go first, so that a changed one cannot use up the entry of another.
    for is_match in [Entry::eq, Entry::covers_entry] {
        left.retain(|entry| {
            let Some(candidates) = unused.get_mut(&entry.key()) else { return true };
            let position = candidates.iter().position(|candidate| is_match(candidate, entry));
            position.map(|position| candidates.swap_remove(position)).is_none()
        });
    }
    left.into_iter()
}
