//! A thread that runs `check` on the latest state of the editor, and skips the states that it had no time for.

use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use anyhow::Result;
use crossbeam_channel::{Receiver, Sender, unbounded};

use super::diagnostics::{self, ByFile};
use super::documents::Documents;
use super::last_good::LastGood;
use crate::check;
use crate::parallel::STACK_BYTES;
use crate::project::Flags;

pub struct Job {
    /// Counts the changes, so that the result for an older state is known as such.
    pub revision: u64,
    pub documents: Documents,
    pub paths: Vec<PathBuf>,
    /// How long no newer job must come before this one starts.
    pub pause: Duration,
}

pub struct Checked {
    pub revision: u64,
    pub files: usize,
    pub findings: Result<ByFile>,
}

pub struct Checker {
    pub jobs: Sender<Job>,
    pub results: Receiver<Checked>,
}

impl Checker {
    /// Each checker has a pool of its own, so that a short run never queues behind a long one.
    pub fn spawn(flags: Flags) -> Result<Self> {
        let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build()?;
        let (jobs, waiting) = unbounded::<Job>();
        let (finished, results) = unbounded();
        thread::spawn(move || {
            let mut last_good = LastGood::default();
            while let Ok(mut job) = waiting.recv() {
                while let Ok(newer) = waiting.recv_timeout(job.pause) {
                    job = newer;
                }
                let _ = finished.send(pool.install(|| job.run(&flags, &mut last_good)));
            }
        });
        Ok(Self { jobs, results })
    }
}

impl Job {
    fn run(&self, flags: &Flags, last_good: &mut LastGood) -> Checked {
        let mut report = last_good.check(&self.paths, flags, &self.documents);
        if let Ok(report) = &mut report {
            crate::finding::fold_team_copies(&mut report.findings);
            check::fold_causes(report);
        }
        Checked {
            revision: self.revision,
            files: report.as_ref().map_or(0, |report| report.checked.files),
            findings: report.map(|report| diagnostics::of(&report, &self.documents)),
        }
    }
}
