//! `diff --format markdown`. Everything that a user wrote stands in a code span.

use super::blocks::{self, Block};
use super::cost;
use crate::diff::Diff;
use crate::source::quote::markdown;

/// GitHub takes 65,536 characters in a comment. The rest is room for the closing note, and for a caller's own words.
const MOST_BYTES: usize = 60_000;
const MOST_LINES_IN_A_CELL: usize = 30;
const LONGEST_TEXT: usize = 400;

fn code(text: &str) -> String {
    let head = &text[..text.floor_char_boundary(LONGEST_TEXT)];
    markdown(head) + if head.len() < text.len() { "…" } else { "" }
}

fn heading(block: &Block) -> String {
    code(&block.title) + &block.verdict.map(|verdict| format!(" {verdict}")).unwrap_or_default()
}

fn table_row(block: &Block) -> String {
    let mut lines: Vec<String> = block.rows.iter().take(MOST_LINES_IN_A_CELL).map(|row| code(&row.text)).collect();
    if block.rows.len() > lines.len() {
        lines.push(format!("and {} more", block.rows.len() - lines.len()));
    }
    let risks: Vec<String> = block.risks.names().iter().map(|name| format!("**{name}**")).collect();
    format!("| {} | {} | {} |\n", risks.join(", "), heading(block), lines.join("<br>"))
}

pub fn render(diff: &Diff) -> String {
    let blocks = blocks::of(diff);
    let Some(first) = blocks.first() else { return blocks::summary(diff) + "\n" };
    let lead = first.lead();
    let mut text = format!("**{lead}:** {}: {}\n\n", heading(first), code(&first.rows[0].text));
    if let Some(headline) = cost::headline(diff) {
        let lines: String = cost::lines(diff).iter().map(|line| format!("- {}\n", code(line))).collect();
        text += &format!("**Cost:** {headline}\n\n{lines}\n");
    }
    text += &format!("{}\n\n", blocks::summary(diff));
    text += "| Fails on | What | Change |\n|---|---|---|\n";
    for (position, row) in blocks.iter().map(table_row).enumerate() {
        if text.len() + row.len() > MOST_BYTES {
            let left_out = blocks.len() - position;
            return text + &format!("\n{left_out} more did not fit in a comment. `brickguard diff` shows them all.\n");
        }
        text += &row;
    }
    text
}
