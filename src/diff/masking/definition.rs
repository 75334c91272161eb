//! The text that defines a function or a view, which the SQL reader passes over.

use crate::source::Span;

/// A statement's span ends at the name of its securable, and the definition comes after that.
pub fn definition(start: &Span, is_code: bool) -> &str {
    const QUOTES: [[&str; 2]; 6] = [["'", "'"], ["\"", "\""], ["`", "`"], ["$$", "$$"], ["--", "\n"], ["/*", "*/"]];
    let rest = &start.source.text[start.range().end..];
    // In code the quotes are the language's own, so only the end of a long string or of the cell is certain.
    let ends: &[&str] = if is_code { &["\"\"\"", "'''", "\\\"\\\"\\\"", "# COMMAND"] } else { &[";", "-- COMMAND"] };
    let mut at = 0;
    while let Some(next) = rest[at..].chars().next() {
        if ends.iter().any(|end| rest[at..].starts_with(end)) {
            break;
        }
        at += match QUOTES.iter().find(|[open, _]| !is_code && rest[at..].starts_with(open)) {
            Some([open, close]) => {
                let inside = &rest[at + open.len()..];
                let mut closings = inside.match_indices(close).map(|(end, _)| end);
                let end = closings.find(|&end| *close != "'" || !is_escaped(&inside[..end]));
                open.len() + end.map_or(inside.len(), |end| end + close.len())
            }
            None => next.len_utf8(),
        };
    }
    &rest[..at]
}

/// Whether a backslash escapes what follows this text.
fn is_escaped(before: &str) -> bool {
    (before.len() - before.trim_end_matches('\\').len()) % 2 == 1
}
