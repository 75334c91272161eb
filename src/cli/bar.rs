//! The progress bar: on standard error if that is a terminal, from a run's first second until its first output.

use std::io::{self, IsTerminal};
use std::sync::Mutex;
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::progress;

enum Bar {
    Waiting,
    Shown(ProgressBar),
    Ended,
}

static BAR: Mutex<Bar> = Mutex::new(Bar::Waiting);

/// Nothing waits for the thread, so a quick run ends while it sleeps.
pub fn start() {
    if io::stderr().is_terminal() {
        thread::spawn(|| {
            thread::sleep(Duration::from_secs(1));
            while draw() {
                thread::sleep(Duration::from_millis(100));
            }
        });
    }
}

pub fn end() {
    if let Ok(mut bar) = BAR.lock()
        && let Bar::Shown(shown) = std::mem::replace(&mut *bar, Bar::Ended)
    {
        shown.finish_and_clear();
    }
}

/// Says whether to go on.
fn draw() -> bool {
    let (Ok(mut bar), (done, expected)) = (BAR.lock(), progress::read()) else { return false };
    match &*bar {
        Bar::Ended => return false,
        // The work has not begun: someone may be typing the input.
        Bar::Waiting if expected == 0 => {}
        Bar::Waiting => {
            let style = ProgressStyle::with_template("{spinner} Checking {bar:30} {percent}%").expect("it is valid");
            *bar = Bar::Shown(ProgressBar::new(expected as u64).with_style(style));
        }
        Bar::Shown(shown) => shown.update(|state| {
            state.set_len(expected as u64);
            state.set_pos(done as u64);
        }),
    }
    true
}
