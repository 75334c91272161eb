//! Spotting statements about access in text that is not read as SQL.

use std::ops::Range;
use std::sync::LazyLock;

use regex_automata::meta::Regex;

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

/// Whether the text is such a statement, and not a message that mentions one.
pub fn starts_with_statement(text: &str) -> bool {
    let text = text.trim_start();
    let starts_with = |verb: &&str| text.get(..verb.len()).is_some_and(|start| start.eq_ignore_ascii_case(verb));
    ["GRANT", "REVOKE", "ALTER"].iter().any(starts_with) && find_statement(text).is_some_and(|found| found.start == 0)
}

/// Whether the text is SQL with such a statement, which may come after comments and other statements.
pub fn is_script_with_statement(text: &str) -> bool {
    const VERBS: [&str; 6] = ["GRANT", "REVOKE", "ALTER", "USE", "CREATE", "DROP"];
    if !may_concern_access(text) {
        return false;
    }
    let code: String = text.split_inclusive('\n').filter(|line| !line.trim_start().starts_with("--")).collect();
    let first_word = code.split_whitespace().next().unwrap_or_default();
    VERBS.iter().any(|verb| first_word.eq_ignore_ascii_case(verb)) && code.split(';').any(starts_with_statement)
}

/// Unicode's word boundaries and spaces would need tables that the binary leaves out.
fn in_ascii(pattern: &str) -> String {
    pattern.replace(r"\b", r"(?-u:\b)").replace(r"\s", r"[ \t\r\n]")
}
