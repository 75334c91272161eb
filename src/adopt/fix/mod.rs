//! Repairs into edits. An edit is kept only if the file then reads as before, but for that repair.

mod editable;
mod policy_parts;
mod text;

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value as Json;

use crate::finding::{Finding, Repair, Report};
use crate::parallel;
use crate::render::{DIRECTORY, MANIFEST};
use crate::source::{Source, Span, absolute, checkout, escapes};
use editable::EditableFile;
use policy_parts::PolicyParts;

type Edit = (Range<usize>, String);
/// The start and end of a value in its file.
type Place = (usize, usize);

fn place(span: &Span) -> Place {
    (span.range().start, span.range().end)
}

/// All that the findings ask of one value.
#[derive(Clone, Default)]
struct Change<'a> {
    replacement: Option<&'a Json>,
    additions: indexmap::IndexMap<&'a str, &'a Json>,
    findings: Vec<&'a Finding>,
}

type Changes<'a> = BTreeMap<Place, Change<'a>>;

pub struct Fixed<'a> {
    pub path: &'a Path,
    /// The file as it was checked.
    pub old: Vec<u8>,
    /// The whole file, in the encoding it had.
    pub bytes: Vec<u8>,
    pub findings: Vec<&'a Finding>,
}

/// The value that a repair changes, the key that it adds there if any, and what it writes.
fn target(finding: &Finding) -> Option<(&Span, Option<&str>, &Json)> {
    match finding.repair.as_ref()? {
        Repair::Replace { span, value } => Some((span, None, value)),
        Repair::Insert { map, key, value } => Some((map, Some(key), value)),
    }
}

/// The text to put in place of a span, which repairs one finding.
pub fn edit(finding: &Finding) -> Option<(Span, String)> {
    let source = &target(finding)?.0.source;
    let (edits, _) = edits(source, &[finding])?;
    if source.path.is_file() && PolicyParts::default().contains(&source.path) {
        return None;
    }
    let whole = edits.first()?.0.start..edits.last()?.0.end;
    Some((Span::new(source, whole.clone()), splice(&source.text, whole, &edits)?))
}

/// The new content of each file that can be repaired, made a few files at a time. Nothing is written.
pub fn apply(report: &Report) -> impl Iterator<Item = io::Result<Fixed<'_>>> {
    let mut by_file = BTreeMap::<&Path, (&Arc<Source>, Vec<&Finding>)>::new();
    for (finding, (span, ..)) in report.findings.iter().filter_map(|finding| Some((finding, target(finding)?))) {
        by_file.entry(&span.source.path).or_insert((&span.source, Vec::new())).1.push(finding);
    }
    let mut parts = PolicyParts::default();
    by_file.retain(|path, _| !parts.contains(path));
    let (mut files, top) = (by_file.into_values(), checkout());
    let batches = std::iter::from_fn(move || {
        let batch: Vec<_> = files.by_ref().take(256).collect();
        (!batch.is_empty()).then(|| parallel::map(&batch, |(source, findings)| repaired(source, findings, &top)))
    });
    batches.flatten().flatten()
}

/// `top` is the checkout, which no link may lead out of.
fn repaired<'a>(source: &'a Arc<Source>, findings: &[&'a Finding], top: &Path) -> Option<io::Result<Fixed<'a>>> {
    let leads_out = |path: &Path| absolute(path).starts_with(top) && escapes(path, top);
    let path = Some(source.path.as_path()).filter(|path| path.is_file() && !leads_out(path))?;
    let (edits, findings) = edits(source, findings)?;
    let text = splice(&source.text, 0..source.text.len(), &edits)?;
    let like = |saved: Vec<u8>| [&source.text, &text].map(|text| encoded_like(&saved, text));
    Some(std::fs::read(path).map(like).map(|[old, bytes]| Fixed { path, old, bytes, findings }))
}

fn encoded_like(old: &[u8], text: &str) -> Vec<u8> {
    let (encoding, mark) = encoding_rs::Encoding::for_bom(old).unwrap_or((encoding_rs::UTF_8, 0));
    let body: Vec<u8> = match encoding.name() {
        "UTF-16LE" => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "UTF-16BE" => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.into(),
    };
    [&old[..mark], &body].concat()
}

/// Sorted edits, and the findings that they repair.
fn edits<'a>(source: &Arc<Source>, findings: &[&'a Finding]) -> Option<(Vec<Edit>, Vec<&'a Finding>)> {
    let is_generated = source.path.ancestors().any(|up| up.ends_with(DIRECTORY) && up.join(MANIFEST).is_file());
    if source.is_sensitive() || is_generated || !["json", "yml", "yaml"].contains(&source.extension().as_str()) {
        return None;
    }
    let file = EditableFile::read(source)?;
    let mut changes = agreed(findings);
    let planned = file.plan(&changes);
    changes.retain(|place, _| planned.contains_key(place));
    let checked = |changes: &Changes| {
        // Where a map and its last value both grow at one place, the value's entries come first.
        let mut edits: Vec<_> = changes.keys().rev().flat_map(|place| planned[place].clone()).collect();
        edits.sort_by_key(|(range, _)| (range.start, range.end));
        let edited = Source::new(&source.path, splice(&source.text, 0..source.text.len(), &edits)?);
        file.becomes(&EditableFile::read(&edited)?, changes).then_some(edits)
    };
    // If the edits are not sound together, keep each one that is sound with those before it.
    let edits = checked(&changes).or_else(|| {
        for (place, change) in std::mem::take(&mut changes) {
            changes.insert(place, change);
            if checked(&changes).is_none() {
                changes.remove(&place);
            }
        }
        checked(&changes)
    });
    Some((edits.filter(|edits| !edits.is_empty())?, changes.into_values().flat_map(|change| change.findings).collect()))
}

/// Where two findings want different values in one place, as two targets may, there is no one right answer.
fn agreed<'a>(findings: &[&'a Finding]) -> Changes<'a> {
    let mut wanted = indexmap::IndexMap::<(Place, Option<&str>), Vec<(&Json, &Finding)>>::new();
    for (finding, (span, key, value)) in findings.iter().filter_map(|&finding| Some((finding, target(finding)?))) {
        wanted.entry((place(span), key)).or_default().push((value, finding));
    }
    let mut changes = Changes::new();
    for ((place, key), all) in wanted.into_iter().filter(|(_, all)| all.iter().all(|(value, _)| *value == all[0].0)) {
        let change = changes.entry(place).or_default();
        match key {
            Some(key) => drop(change.additions.insert(key, all[0].0)),
            None => change.replacement = Some(all[0].0),
        }
        change.findings.extend(all.into_iter().map(|(_, finding)| finding));
    }
    changes
}

/// A range of the text with the edits made; none if they overlap.
fn splice(text: &str, range: Range<usize>, edits: &[Edit]) -> Option<String> {
    let (mut out, mut done) = (String::new(), range.start);
    for (replaced, new) in edits {
        out.extend([text.get(done..replaced.start)?, new]);
        done = replaced.end;
    }
    Some(out + text.get(done..range.end)?)
}
