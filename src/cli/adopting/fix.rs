//! The flag `--fix`.

use anyhow::Result;

use crate::adopt::fix;
use crate::cli::note;
use crate::finding::{Finding, Report};
use crate::report::escape_controls;
use crate::{parallel, write};

/// Makes every repair, and gives the report on the files as they then are. One repair can bring the next to light.
pub fn fix(check: impl Fn() -> Result<Report>) -> Result<Report> {
    const MOST_ROUNDS: usize = 8;
    const MOST_FILES_AT_ONCE: usize = 4096;
    for _ in 0..MOST_ROUNDS {
        let report = check()?;
        let mut fixed = fix::apply(&report).peekable();
        if fixed.peek().is_none() {
            drop(fixed);
            return Ok(report);
        }
        // The first batches are small, so that the first lines appear at once.
        let mut batch_size = 16;
        while fixed.peek().is_some() {
            let saved = parallel::consume_waiting(fixed.by_ref().take(batch_size).collect(), |file| save(file?));
            batch_size = MOST_FILES_AT_ONCE.min(2 * batch_size);
            // Each file that was changed is named, also if another could not be.
            note(&saved.iter().flatten().map(String::as_str).collect::<String>());
            saved.into_iter().try_for_each(|lines| lines.map(drop))?;
        }
    }
    check()
}

/// Returns the lines that say what was fixed. A file that someone saved since it was checked is left to the next round.
fn save(file: fix::Fixed) -> Result<String> {
    if !write::swap(file.path, &file.old, &file.bytes)? {
        return Ok(String::new());
    }
    let mut lines: Vec<_> = file.findings.into_iter().map(line).collect();
    lines.dedup();
    Ok(lines.concat())
}

fn line(finding: &Finding) -> String {
    let attribute = finding.attribute.as_deref().unwrap_or_default();
    let fixed = escape_controls(&format!("Fixed {} in {}: {attribute}", finding.rule, finding.span.source.name()));
    match &finding.repair_admits {
        Some(value) => {
            format!("{fixed}\n  The policy now admits {}, which it refused before.\n", escape_controls(value))
        }
        None => fixed + "\n",
    }
}
