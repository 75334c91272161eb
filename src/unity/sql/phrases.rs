//! Spotting statements about access in text that is not read as SQL.

use std::ops::Range;
use std::sync::LazyLock;

use regex_automata::meta::Regex;

use super::excerpt::Excerpt;
use super::lexer;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is a constant")
}

/// A quick test that spares reading most Python files and notebooks.
pub fn may_concern_access(text: &str) -> bool {
    static WORDS: LazyLock<Regex> = LazyLock::new(|| {
        regex(
            r"(?i-u)grant|revoke|deny\s|owner[[:punct:]\sn]+to|(set|drop)\s+mask|mask[\s\\]|row\s+filter|set\s+tag|create\s+(catalog|external\s+location)",
        )
    });
    WORDS.is_match(text)
}

/// The first statement that sets a grant, an owner or a mask.
///
/// A sentence such as "Grant access on the catalog to them" is no statement: it names no privilege, or mixes cases.
pub fn find_statement(text: &str) -> Option<Range<usize>> {
    const STATEMENT: &str = concat!(
        r"\b(GRANT|REVOKE)\s+(ALL|APPLY|BROWSE|CREATE|EXECUTE|EXTERNAL|MANAGE|MODIFY|READ|REFRESH|SELECT|USAGE|USE|WRITE|ACCESS|[$%]?\{)",
        r"[^;]*?\sON\s[^;]*?\s(TO|FROM)\b",
        r"|\bALTER\s[^;]*?\s(OWNER\s+TO|(SET|DROP)\s+(MASK|ROW\s+FILTER))\b",
    );
    static EITHER_CASE: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [STATEMENT.to_owned(), STATEMENT.to_lowercase()].map(|pattern| regex(&format!("(?s){}", in_ascii(&pattern))))
    });
    if !may_concern_access(text) {
        return None;
    }
    EITHER_CASE.iter().filter_map(|regex| regex.find(text)).map(|found| found.range()).min_by_key(|range| range.start)
}

/// The first such statement in text that is SQL, and not a message that mentions one.
///
/// It may come after comments and other statements.
pub fn find_in_script(text: &str) -> Option<Range<usize>> {
    const VERBS: [&str; 6] = ["GRANT", "REVOKE", "ALTER", "USE", "CREATE", "DROP"];
    if !may_concern_access(text) {
        return None;
    }
    let code = without_comments(text);
    let first_word = code.split_whitespace().next()?;
    if !VERBS.iter().any(|verb| first_word.eq_ignore_ascii_case(verb)) {
        return None;
    }
    let mut end = 0;
    code.split_inclusive(';').find_map(|piece| {
        let statement = piece.trim_start();
        end += piece.len();
        let start = end - statement.len();
        find_statement(statement).filter(|found| found.start == 0).map(|found| start..start + found.end)
    })
}

/// With spaces in place of the comments, so that the offsets stay.
fn without_comments(text: &str) -> String {
    let mut code = String::with_capacity(text.len());
    for token in lexer::tokens(&Excerpt::whole(text)) {
        let kept = match token {
            Ok(token) => token.range(),
            // What is never closed may be no SQL string or comment at all.
            Err((start, _)) => start..text.len(),
        };
        code.extend(std::iter::repeat_n(' ', kept.start.saturating_sub(code.len())));
        code.push_str(&text[kept]);
    }
    code
}

/// Unicode's word boundaries and spaces would need tables that the binary leaves out.
fn in_ascii(pattern: &str) -> String {
    pattern.replace(r"\b", r"(?-u:\b)").replace(r"\s", r"[ \t\r\n]")
}
