//! A JSON document with one long list in it, whose items stand on a line each.

use anyhow::{Context, Result};
use serde::Serialize;

use super::{Markup, pretty_json};
use crate::parallel;

/// Fewer are not worth another thread.
const ITEMS_PER_TASK: usize = 32;
/// So many are turned into text at a time. The next ones then reuse that memory.
const ITEMS_PER_ROUND: usize = 32 * ITEMS_PER_TASK;
/// Enough for most findings, with their witness.
const BYTES_PER_ITEM: usize = 1536;

/// Prints a document in which the list under `key` is empty, with what `as_json` makes of each item in that list.
pub fn write<'a, Item: Sync, Json: Serialize>(
    document: &impl Serialize,
    key: &str,
    items: &'a [Item],
    as_json: impl Fn(&'a Item) -> Json + Sync,
    print: &mut dyn FnMut(&str) -> Result<()>,
) -> Result<()> {
    let text = Markup::Json.safe_for_log(pretty_json(document)?);
    if items.is_empty() {
        return print(&text);
    }
    let (before, after) = text.split_once(&format!("\"{key}\": []")).context("the report has no list to fill")?;
    let indentation = &before[before.trim_end_matches(' ').len()..];
    let separator = format!(",\n{indentation}  ");
    let lines = |items: &'a [Item]| -> Result<String> {
        let mut lines = Vec::with_capacity(BYTES_PER_ITEM * items.len());
        for item in items {
            lines.extend(separator.as_bytes());
            serde_json::to_writer(&mut lines, &as_json(item))?;
        }
        Ok(Markup::Json.safe_for_log(String::from_utf8(lines)?))
    };
    print(&format!("{before}\"{key}\": ["))?;
    let pieces = items.chunks(ITEMS_PER_ROUND).flat_map(|round| parallel::chunks(round, ITEMS_PER_TASK, lines));
    for (position, piece) in pieces.enumerate() {
        // No comma comes before the first item.
        print(&piece?[usize::from(position == 0)..])?;
    }
    print(&format!("\n{indentation}]{after}"))
}
