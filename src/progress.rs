//! How far the run has got. The work only counts; the command line decides whether anything is shown.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static EXPECTED: AtomicUsize = AtomicUsize::new(0);
static DONE: AtomicUsize = AtomicUsize::new(0);

pub fn expect(steps: usize) {
    EXPECTED.fetch_add(steps, Relaxed);
}

pub fn advance(steps: usize) {
    DONE.fetch_add(steps, Relaxed);
}

/// The steps done, and all that are known so far.
pub fn read() -> (usize, usize) {
    (DONE.load(Relaxed), EXPECTED.load(Relaxed))
}
