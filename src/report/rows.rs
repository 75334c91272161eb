//! The rows of `list` and `who-can` as a table, as CSV or as JSON.

use anyhow::Result;
use indexmap::IndexSet;
use serde::Serialize;
use serde_json::Value;

use super::ci::Markup;
use super::{escape_controls, pretty_json};
use crate::answers::{AnyRow, Cells, KNOWN_PREFIX, Table, Total};
use crate::policy::listing;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Table,
    Csv,
    Json,
}

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    rows: &'a [Box<dyn AnyRow>],
    totals: Vec<Total>,
    notes: &'a IndexSet<String>,
}

pub fn render(table: &Table, format: Format) -> Result<String> {
    Ok(match format {
        Format::Table => Markup::Text.safe_for_log(as_table(table)),
        Format::Csv => Markup::Text.safe_for_log(as_csv(table)?),
        Format::Json => {
            let document = Document { version: 1, rows: &table.rows, totals: table.totals(), notes: &table.notes };
            Markup::Json.safe_for_log(pretty_json(&document)?)
        }
    })
}

/// Lines of cells, each column as wide as its widest cell.
pub fn aligned(lines: &[Vec<String>]) -> String {
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..lines.first().map_or(0, Vec::len)).map(width).collect();
    let mut text = String::new();
    for line in lines {
        for (cell, width) in line.iter().zip(&widths) {
            text.push_str(cell);
            text.extend(std::iter::repeat_n(' ', width + 2 - cell.chars().count()));
        }
        text.truncate(text.trim_end_matches(' ').len());
        text.push('\n');
    }
    text
}

fn plain(column: &str, value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => {
            let items: Vec<String> = items.iter().map(|item| plain(column, item)).collect();
            items.join(if column.ends_with("via") { " > " } else { ", " })
        }
        Value::Number(number) => number.as_f64().unwrap_or_default().to_string(),
        other => other.to_string(),
    }
}

fn cell(row: &Cells, column: &str) -> String {
    let Some(known) = row.get(&format!("{KNOWN_PREFIX}{column}")) else {
        return escape_controls(&plain(column, &row[column]));
    };
    match (row[column].as_f64(), known.as_f64()) {
        (Some(whole), _) => format!("{whole:.2}"),
        (None, Some(part)) => format!("at least {part:.2}"),
        (None, None) => "unknown".into(),
    }
}

fn as_table(table: &Table) -> String {
    if table.rows.is_empty() {
        return "No rows.\n".into();
    }
    let columns = [&["name", "target"], table.shown].concat();
    let mut lines = vec![Vec::from_iter(columns.iter().chain(&["place"]).map(|column| column.to_string()))];
    let mut are_files = true;
    for row in table.rows.iter().map(|row| row.cells()) {
        are_files &= row["name"] == row["file"];
        let place = format!("{}:{}", cell(&row, "file"), row["line"]);
        lines.push(columns.iter().map(|column| cell(&row, column)).chain([place]).collect());
    }
    // A column that no row fills is left out, and so is the place of a row that is a whole file.
    let is_filled = |column: usize| lines[1..].iter().any(|line| !line[column].is_empty());
    let is_shown: Vec<bool> = (0..columns.len()).map(is_filled).chain([!are_files]).collect();
    for line in &mut lines {
        let shown = line.drain(..).zip(&is_shown).filter(|(_, is_shown)| **is_shown);
        *line = shown.map(|(cell, _)| if cell.is_empty() { "-".into() } else { cell }).collect();
    }
    let totals: String = table.totals().iter().map(|total| escape_controls(&total_in_words(total)) + "\n").collect();
    aligned(&lines) + if totals.is_empty() { "" } else { "\n" } + &totals
}

fn total_in_words(total: &Total) -> String {
    let within = total.target.as_ref().map(|target| format!(" in {target}")).unwrap_or_default();
    let known = format!("up to ${:.2}", total.known_max_usd_per_month);
    let reasons = listing(&Vec::from_iter(&total.unknown), 6);
    let sum = match total.unknown_rows {
        0 => known,
        _ if total.known_max_usd_per_month == 0.0 => format!("unknown ({reasons})"),
        unknown => format!("{known}, plus an unknown amount for {unknown} of {} ({reasons})", total.rows),
    };
    format!("A month{within}: {sum}.")
}

/// A spreadsheet runs a cell that begins with one of these as a formula, unless an apostrophe comes first.
const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

/// In many countries a spreadsheet starts a new cell at each semicolon, so each such part is guarded too.
fn as_text_cell(text: &str) -> String {
    let guard = |part: &str| {
        let is_formula = part.trim_start_matches([' ', '"']).starts_with(FORMULA_STARTS);
        format!("{}{part}", if is_formula { "'" } else { "" })
    };
    escape_controls(text).split_inclusive(';').map(guard).collect()
}

fn as_csv(table: &Table) -> Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(&table.columns)?;
    for row in &table.rows {
        writer.write_record(row.cells().iter().map(|(column, value)| as_text_cell(&plain(column, value))))?;
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}
