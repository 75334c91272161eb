//! A file's text, and places in it.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

pub struct Source {
    /// As the user would type it from the working directory.
    pub path: PathBuf,
    pub text: String,
    sensitive: AtomicBool,
    secret_lines: Mutex<BTreeSet<usize>>,
    /// The offset at which each line starts.
    line_starts: OnceLock<Vec<u32>>,
    /// The line and column at each multiple of [`STRIDE`] bytes, from the first stride's end.
    milestones: OnceLock<Vec<(usize, usize)>>,
}

/// A position is counted from the milestone before it. So a short file needs no index, and a minified one with many
/// findings does not take quadratic time, as it does with the `line-index` crate.
const STRIDE: usize = 2048;

/// With forward slashes, as reports and specs write a path.
pub fn slashed(path: &Path) -> String {
    let text = path.to_string_lossy();
    if cfg!(windows) { text.replace('\\', "/") } else { text.into_owned() }
}

impl Source {
    pub fn new(path: impl Into<PathBuf>, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self {
            path: path.into(),
            text: text.into(),
            sensitive: false.into(),
            secret_lines: Mutex::default(),
            line_starts: OnceLock::new(),
            milestones: OnceLock::new(),
        })
    }

    /// The path with forward slashes, as reports show it.
    pub fn name(&self) -> String {
        slashed(&self.path)
    }

    pub fn extension(&self) -> String {
        self.path.extension().map(|e| e.to_string_lossy().to_ascii_lowercase()).unwrap_or_default()
    }

    /// Marks a plan, state or export. Reports quote no line of it and redact its secret values.
    pub fn mark_sensitive(&self) {
        self.sensitive.store(true, Ordering::Relaxed);
    }

    pub fn is_sensitive(&self) -> bool {
        self.sensitive.load(Ordering::Relaxed)
    }

    /// Whether a report may show a line (from 1).
    pub fn may_quote(&self, line: usize) -> bool {
        !self.is_sensitive() && !self.secret_lines.lock().unwrap_or_else(PoisonError::into_inner).contains(&line)
    }

    /// A lone CR ends a line too, as it does in YAML and in editors.
    fn ends_line(&self, at: usize) -> bool {
        let rest = &self.text.as_bytes()[at..];
        rest.starts_with(b"\n") || rest.starts_with(b"\r") && !rest.starts_with(b"\r\n")
    }

    /// The position at the end of some bytes, from the position at their start.
    fn advance(&self, (line, column): (usize, usize), range: Range<usize>) -> (usize, usize) {
        let (start, bytes) = (range.start, &self.text.as_bytes()[range]);
        let characters = |bytes: &[u8]| bytes.iter().filter(|&&byte| byte & 0xc0 != 0x80).count();
        let Some(last_end) = memchr::memrchr2_iter(b'\n', b'\r', bytes).find(|at| self.ends_line(start + at)) else {
            return (line, column + characters(bytes));
        };
        let lone_returns = memchr::memchr_iter(b'\r', bytes).filter(|at| self.ends_line(start + at)).count();
        (line + memchr::memchr_iter(b'\n', bytes).count() + lone_returns, 1 + characters(&bytes[last_end + 1..]))
    }

    fn milestones(&self) -> &[(usize, usize)] {
        self.milestones.get_or_init(|| {
            let mut position = (1, 1);
            let next = |stride: usize| {
                position = self.advance(position, stride * STRIDE..(stride + 1) * STRIDE);
                position
            };
            (0..self.text.len() / STRIDE).map(next).collect()
        })
    }

    /// Line and column of a byte offset, both from 1. Columns count characters.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        let offset = offset.min(self.text.len());
        let milestone = (offset / STRIDE).checked_sub(1).map_or((1, 1), |stride| self.milestones()[stride]);
        self.advance(milestone, offset - offset % STRIDE..offset)
    }

    /// The bytes of a line (from 1), without its line end.
    pub fn line_range(&self, line: usize) -> Range<usize> {
        let starts = self.line_starts.get_or_init(|| {
            let ends = memchr::memchr2_iter(b'\n', b'\r', self.text.as_bytes()).filter(|&at| self.ends_line(at));
            [0].into_iter().chain(ends.map(|at| at as u32 + 1)).collect()
        });
        let offset = |index: usize| starts.get(index).map_or(self.text.len(), |&start| start as usize);
        let start = offset(line - 1);
        start..start + self.text[start..offset(line)].trim_end_matches(['\r', '\n']).len()
    }
}

/// A range of bytes that keeps its file alive, so a finding can print itself anywhere.
#[derive(Clone)]
pub struct Span {
    pub source: Arc<Source>,
    start: u32,
    end: u32,
}

impl Span {
    /// Clamps the range to the text and to whole characters.
    #[inline]
    pub fn new(source: &Arc<Source>, range: Range<usize>) -> Self {
        let start = source.text.floor_char_boundary(range.start);
        let end = source.text.ceil_char_boundary(range.end.clamp(start, source.text.len()));
        Self { source: Arc::clone(source), start: start as u32, end: end as u32 }
    }

    /// Each line of a file, without its line end.
    pub fn of_lines(source: &Arc<Source>) -> impl Iterator<Item = Span> {
        (1..=source.position(source.text.len()).0).map(|line| Self::new(source, source.line_range(line)))
    }

    pub fn start_of(source: &Arc<Source>) -> Self {
        Self::new(source, 0..0)
    }

    /// For a file that has no text to point at, such as a missing one.
    pub fn of_path(path: impl Into<PathBuf>) -> Self {
        Self::start_of(&Source::new(path, ""))
    }

    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The byte at which it starts.
    pub fn offset(&self) -> u32 {
        self.start
    }

    /// Keeps reports from quoting its lines, whichever finding stands on them.
    pub fn mark_secret(&self) {
        let last = self.source.position(self.range().end).0;
        self.source.secret_lines.lock().unwrap_or_else(PoisonError::into_inner).extend(self.line()..=last);
    }

    pub fn text(&self) -> &str {
        &self.source.text[self.range()]
    }

    pub fn position(&self) -> (usize, usize) {
        self.source.position(self.start as usize)
    }

    pub fn line(&self) -> usize {
        self.position().0
    }
}

impl PartialEq for Span {
    fn eq(&self, other: &Self) -> bool {
        (self.offset(), self.range().len()) == (other.offset(), other.range().len())
            && self.source.path.as_os_str() == other.source.path.as_os_str()
    }
}

impl Eq for Span {}

impl std::hash::Hash for Span {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (self.offset(), self.range().len(), self.source.path.as_os_str()).hash(state);
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (line, column) = self.position();
        write!(f, "{}:{line}:{column}", self.source.name())
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_position_is_what_counting_from_the_start_gives(text in "([aé€\r\n]{0,900}[aé€]{0,1500}){0,3}") {
            let (source, mut position) = (Source::new("x", text.as_str()), (1, 1));
            for (at, c) in text.char_indices().chain([(text.len(), ' ')]) {
                prop_assert_eq!(source.position(at), position);
                if position.1 == 1 {
                    prop_assert_eq!(source.line_range(position.0).start, at);
                }
                let ends_line = c == '\n' || c == '\r' && !text[at..].starts_with("\r\n");
                position = if ends_line { (position.0 + 1, 1) } else { (position.0, position.1 + 1) };
            }
        }
    }
}
