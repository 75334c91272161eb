//! Today's findings as a file, so that a check fails only on what is new or worse.

mod entry;
mod identity;
mod token;
mod version_1;

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

pub use entry::Entry;
pub use identity::marked_digest;

use crate::finding::{Cause, Finding, Report, Rule};
use crate::source::{self, Source, Span};

const VERSION: u32 = 2;

/// `diff` and the snapshot find a baseline by this key near the start of a file. So a file without it there is none,
/// or it could excuse findings with no review.
pub const MARK: &str = "\"findings\"";
pub const MARK_WITHIN_BYTES: usize = 1024;

pub struct Baseline {
    pub entries: Vec<Entry>,
}

#[derive(Deserialize)]
struct BaselineFile<'a> {
    #[serde(borrow)]
    version: &'a RawValue,
    #[serde(borrow)]
    findings: &'a RawValue,
    /// Only a JSON report has it, and that has the two keys above too.
    checked: Option<IgnoredAny>,
}

/// Whether a baseline may excuse this finding. The rules listed here switch off later checks, and one edit or command fixes each.
pub fn can_hold(finding: &Finding) -> bool {
    use Rule::{CloudUnknown, ExceptionExpired, GeneratedOutdated, InvalidSpec, SnapshotOutdated};
    !matches!(finding.rule, InvalidSpec | CloudUnknown | GeneratedOutdated | SnapshotOutdated | ExceptionExpired)
}

/// Sorted, with one finding on each line, so that two branches' changes merge.
pub fn render(report: &Report) -> String {
    let mut entries: Vec<_> = report.findings.iter().filter(|finding| can_hold(finding)).map(Entry::of).collect();
    entries.sort_by(|a, b| (&a.file, &a.subject, a.rule.name(), a).cmp(&(&b.file, &b.subject, b.rule.name(), b)));
    let mut text = format!("{{\n  \"version\": {VERSION},\n  \"findings\": [");
    for (index, entry) in entries.into_iter().enumerate() {
        let line = serde_json::to_string(&entry).expect("it has no map");
        text.extend([if index == 0 { "\n    " } else { ",\n    " }, &line]);
    }
    text + "\n  ]\n}\n"
}

/// Whether a file may be replaced by a new baseline. One with merge conflicts in it may.
pub fn is_baseline(source: &Source) -> bool {
    source.text.trim().is_empty() || ["\"version\"", MARK].iter().all(|key| source.text.contains(key))
}

impl Baseline {
    /// Reads any version. Each entry is parsed by itself, so that the limit on a file's values does not bound their number.
    pub fn read(source: &Arc<Source>) -> Result<Self, Finding> {
        let span_of = |part: &RawValue| {
            let start = part.get().as_ptr().addr() - source.text.as_ptr().addr();
            Span::new(source, start..start + part.get().len())
        };
        let Ok(file) = serde_json::from_str::<BaselineFile>(&source.text) else {
            let root = source::json::parse(source)?.first(source, &mut Vec::new());
            return Err(refuse(&root.span, "this is not a baseline"));
        };
        if file.checked.is_some() {
            return Err(refuse(&Span::start_of(source), "this is a report; write a baseline with --write-baseline"));
        }
        if !source.text[..source.text.floor_char_boundary(MARK_WITHIN_BYTES)].contains(MARK) {
            let message = format!("`findings` must be within the first {MARK_WITHIN_BYTES} bytes of a baseline");
            return Err(refuse(&Span::start_of(source), &message));
        }
        let version: f64 = file.version.get().trim_matches('"').parse().unwrap_or_default();
        if !(1..=VERSION).any(|known| f64::from(known) == version) {
            let message = format!("this brickguard reads baselines of versions 1 to {VERSION}");
            return Err(refuse(&span_of(file.version), &message).cause(Cause::NewerFormat));
        }
        let findings = serde_json::from_str::<Option<Vec<&RawValue>>>(file.findings.get())
            .map_err(|_| refuse(&span_of(file.findings), "`findings` is not a list"))?;
        let entries = findings.into_iter().flatten().map(|entry| read_entry(&span_of(entry), version == 1.0));
        Ok(Self { entries: entries.collect::<Result<_, _>>()? })
    }

    /// How many entries cannot tell their finding from a worse one, which writing the baseline again would mend.
    pub fn vague_entries(&self) -> usize {
        self.entries.iter().filter(|entry| entry.matches_any).count()
    }

    /// The baseline as if its export had been in `directory`, which is where that of `report` is.
    pub fn moved_to(&self, directory: &Path, report: &Report) -> Self {
        let directory = source::normalize(directory);
        let mut files = FxHashMap::default();
        for source in report.findings.iter().map(|finding| &finding.span.source) {
            if let Ok(inside) = source.path.strip_prefix(&directory) {
                files.insert(source::slashed(inside), source.name());
            }
        }
        let moved = |entry: &Entry| {
            let mut entry = entry.clone();
            let mut endings = entry.file.match_indices('/').map(|(slash, _)| &entry.file[slash + 1..]);
            if let Some(file) = files.get(&entry.file).or_else(|| endings.find_map(|ending| files.get(ending))) {
                // A finding with no other subject has its file's path.
                if entry.subject == entry.file {
                    entry.subject.clone_from(file);
                }
                entry.file.clone_from(file);
            }
            entry
        };
        Self { entries: self.entries.iter().map(moved).collect() }
    }

    /// Takes out of the report each finding that the baseline holds. An entry excuses one finding.
    pub fn apply(self, report: &mut Report) {
        // Unchanged findings go first, so that a changed one cannot use up the entry of another.
        let changed = excuse_unchanged(self.entries, report);
        excuse_no_worse(changed, report);
    }
}

/// Returns the entries that no finding equals.
fn excuse_unchanged(entries: Vec<Entry>, report: &mut Report) -> Vec<Entry> {
    let mut counts = FxHashMap::<Entry, usize>::default();
    for entry in entries {
        *counts.entry(entry).or_default() += 1;
    }
    report.excuse(|finding| match counts.get_mut(&Entry::of(finding)) {
        Some(count @ 1..) if can_hold(finding) => {
            *count -= 1;
            true
        }
        _ => false,
    });
    counts.into_iter().flat_map(|(entry, count)| std::iter::repeat_n(entry, count)).collect()
}

fn excuse_no_worse(mut entries: Vec<Entry>, report: &mut Report) {
    entries.sort_by(|a, b| (a.matches_any, a).cmp(&(b.matches_any, b)));
    let mut by_key = FxHashMap::<_, Vec<Entry>>::default();
    for entry in entries {
        by_key.entry(entry.key()).or_default().push(entry);
    }
    report.excuse(|finding| {
        if can_hold(finding)
            && let Some(candidates) = by_key.get_mut(&Entry::of(finding).key())
            && let Some(index) = candidates.iter().position(|entry| entry.holds(finding))
        {
            candidates.swap_remove(index);
            return true;
        }
        false
    });
}

fn read_entry(span: &Span, is_version_1: bool) -> Result<Entry, Finding> {
    let tree = source::json::parse_part(span)?.first(&span.source, &mut Vec::new());
    let mut problems = Vec::new();
    let mut entry = source::deserialize::<Entry>(&tree, Rule::Syntax, &mut problems)
        .ok_or_else(|| problems.pop().unwrap_or_else(|| refuse(span, "this is not a finding")))?;
    if is_version_1 {
        entry = version_1::migrate(entry);
    }
    if let Some(token) = entry.extent.iter().find(|token| token::read(token).is_none()) {
        return Err(refuse(span, &format!("`{token}` is not an extent")));
    }
    entry.extent.sort();
    entry.extent.dedup();
    Ok(entry)
}

fn refuse(span: &Span, message: &str) -> Finding {
    Finding::new(Rule::Syntax, span, message).help("write a new one with `brickguard check --write-baseline FILE`")
}
