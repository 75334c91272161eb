//! `diff --format text`

use super::blocks::{self, Block};
use super::cost;
use crate::diff::{Diff, Risks};
use crate::report::escape_controls;

pub fn render(diff: &Diff) -> String {
    changes(diff) + &blocks::summary(diff) + "\n"
}

pub fn changes(diff: &Diff) -> String {
    let blocks = blocks::of(diff);
    let mut lines = Vec::new();
    if let Some(first) = blocks.first() {
        let lead = first.lead();
        lines.push(format!("{lead}: {}: {}", heading(first), first.rows[0].text));
    }
    if let Some(headline) = cost::headline(diff) {
        lines.push(format!("Cost: {headline}"));
        lines.extend(cost::lines(diff).iter().map(|line| format!("  {line}")));
    }
    if !lines.is_empty() {
        lines.push(String::new());
    }
    for block in &blocks {
        lines.push(heading(block));
        for row in &block.rows {
            let bullet = if row.is_detail { "      " } else { "  - " };
            let mark =
                if row.risks == Risks::NONE { String::new() } else { format!(" [{}]", row.risks.names().join(", ")) };
            lines.push(format!("{bullet}{}{mark}", row.text));
        }
        lines.push(String::new());
    }
    lines.iter().map(|line| escape_controls(line) + "\n").collect()
}

fn heading(block: &Block) -> String {
    block.verdict.map_or_else(|| block.title.clone(), |verdict| format!("{} {verdict}", block.title))
}
