//! Bounds the time and memory of a user's template. Tera counts neither, and a render cannot be interrupted.

use std::path::Path;
use std::sync::OnceLock;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::limits::{EXPANSION_BYTES, TEMPLATE_TIME};

/// Ends the process with a message. Until a program sets it, nothing is watched.
pub static STOP: OnceLock<fn(&str) -> !> = OnceLock::new();

pub fn watch<T>(template: &Path, work: impl FnOnce() -> T) -> T {
    let Some(stop) = STOP.get() else { return work() };
    let (running, ended) = mpsc::channel::<()>();
    let resident = || memory_stats::memory_stats().map_or(0, |memory| memory.physical_mem);
    std::thread::scope(|scope| {
        let (_running, began, before) = (running, Instant::now(), resident());
        scope.spawn(move || {
            while ended.recv_timeout(Duration::from_millis(5)) == Err(RecvTimeoutError::Timeout) {
                if began.elapsed() > TEMPLATE_TIME || resident() > before + EXPANSION_BYTES {
                    let (name, size) = (template.display(), EXPANSION_BYTES >> 20);
                    stop(&format!("{name} takes more than {TEMPLATE_TIME:?} or {size} MiB, which is the limit"));
                }
            }
        });
        work()
    })
}
