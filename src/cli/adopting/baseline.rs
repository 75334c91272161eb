//! The flags `--baseline` and `--write-baseline`.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};

use crate::baseline::{self, Baseline};
use crate::check::audit::Audited;
use crate::cli::note;
use crate::finding::{Finding, Report};
use crate::report::count;
use crate::source::Files;
use crate::write;

#[derive(clap::Args)]
pub struct BaselineArgs {
    /// Fail only on findings that this file does not hold, or that got worse
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Record today's findings in this file
    #[arg(long, value_name = "FILE", conflicts_with = "baseline")]
    write_baseline: Option<PathBuf>,
}

impl BaselineArgs {
    pub fn apply(&self, report: &mut Report, files: &Files) -> Result<()> {
        self.apply_with(report, files, Baseline::apply)
    }

    /// The baseline may be of an export in another directory, or one that `check` wrote.
    pub fn apply_to_export(&self, audited: &mut Audited, directory: &Path, files: &Files) -> Result<()> {
        self.apply_with(&mut audited.report, files, |baseline, report| {
            baseline.moved_to(directory, report).apply(report);
            audited.twins.excuse(report, |as_checked| {
                baseline.apply(as_checked);
                Vec::new()
            });
        })
    }

    fn apply_with(&self, report: &mut Report, files: &Files, excuse: impl FnOnce(Baseline, &mut Report)) -> Result<()> {
        let unusable = |problem: Finding| anyhow!("the baseline cannot be used: {}: {}", problem.span, problem.message);
        if let Some(path) = &self.baseline {
            let baseline = files.read(path).and_then(|source| Baseline::read(&source)).map_err(unusable)?;
            if baseline.vague_entries() > 0 {
                note(&format!(
                    "note: {} is an old baseline, and cannot tell whether {} got worse; write it again with --write-baseline\n",
                    path.display(),
                    count(baseline.vague_entries(), "finding")
                ));
            }
            excuse(baseline, report);
        }
        if let Some(path) = &self.write_baseline
            && (!report.checked.is_nothing() || report.has_errors())
        {
            let is_ours = !path.exists() || files.read(path).is_ok_and(|old| baseline::is_baseline(&old));
            ensure!(is_ours, "{} is not a baseline, and was left as it is", path.display());
            let before = report.findings.len();
            // Read back first, so that none is written that is past a limit.
            let written = Files::read_from(path, baseline::render(report).as_bytes()).map_err(unusable)?;
            Baseline::read(&written).map_err(unusable)?.apply(report);
            write::replace(path, written.text.as_bytes())?;
            let rest = if report.findings.is_empty() { "" } else { " Those below cannot be recorded." };
            let recorded = count(before - report.findings.len(), "finding");
            note(&format!("Recorded {recorded} in {}.{rest}\n", path.display()));
        }
        Ok(())
    }
}
