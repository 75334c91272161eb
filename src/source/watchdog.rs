//! Bounds the time, memory and stack of a user's template. Tera counts none, and a render cannot be interrupted.

use std::path::Path;
use std::sync::OnceLock;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use super::limits::{EXPANSION_BYTES, TEMPLATE_TIME};

/// Ends the process with a message. Until a program sets it, nothing is watched.
pub static STOP: OnceLock<fn(&str) -> !> = OnceLock::new();

/// Tera recurses over values and `elif` branches without a bound. On this much stack, the limit on memory comes first.
const STACK_BYTES: usize = EXPANSION_BYTES + (128 << 20);

pub fn watch<T: Send>(template: &Path, work: impl FnOnce() -> T + Send) -> T {
    let Some(stop) = STOP.get() else { return work() };
    let (name, size) = (template.display(), EXPANSION_BYTES >> 20);
    let resident = || memory_stats::memory_stats().map_or(0, |memory| memory.physical_mem);
    let ((sender, receiver), began, before) = (mpsc::channel(), Instant::now(), resident());
    thread::scope(|scope| {
        let worker =
            thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || sender.send(work()).is_ok());
        worker.unwrap_or_else(|error| stop(&format!("cannot start on {name}: {error}")));
        loop {
            match receiver.recv_timeout(Duration::from_millis(2)) {
                Ok(result) => return result,
                Err(_) if began.elapsed() > TEMPLATE_TIME || resident() > before + EXPANSION_BYTES => {
                    stop(&format!("{name} takes more than {TEMPLATE_TIME:?} or {size} MiB, which is the limit"))
                }
                Err(RecvTimeoutError::Disconnected) => stop(&format!("{name} could not be rendered")),
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
    })
}
