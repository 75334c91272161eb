//! Users' text as inert text in Databricks SQL.

use std::fmt::Write;

use super::Name;

pub fn identifier(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

pub fn path(parts: &[String]) -> String {
    parts.iter().map(|part| identifier(part)).collect::<Vec<_>>().join(".")
}

/// As it follows `ON` or `ALTER`.
pub fn securable(name: &Name) -> String {
    format!("{} {}", name.kind.keyword(), path(&name.parts)).trim_end().into()
}

/// Escapes with backslashes, because Databricks reads `''` as the end of one literal and the start of the next.
pub fn string(text: &str) -> String {
    let (mut quoted, mut previous) = (String::from("'"), ' ');
    for c in text.chars() {
        match c {
            '\'' | '\\' => quoted.extend(['\\', c]),
            // `${x}` and `{{x}}` are replaced before the statement is parsed, even inside quotes.
            '{' if matches!(previous, '$' | '{') => quoted.push_str("\\{"),
            '\n' => quoted.push_str("\\n"),
            _ if c.is_control() => drop(write!(quoted, "\\u{:04x}", c as u32)),
            _ => quoted.push(c),
        }
        previous = c;
    }
    quoted + "'"
}
