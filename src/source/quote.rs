//! Users' text as inert text in YAML, JSON and Markdown.

use std::fmt::Write;

use serde_json::Value;

/// One line that reads the same as JSON and as YAML.
pub fn flow(value: &Value) -> String {
    let joined = |parts: Vec<String>| parts.join(", ");
    match value {
        Value::String(text) => string(text),
        Value::Array(items) => format!("[{}]", joined(items.iter().map(flow).collect())),
        Value::Object(map) => {
            format!(
                "{{{}}}",
                joined(map.iter().map(|(key, item)| format!("{}: {}", string(key), flow(item))).collect())
            )
        }
        other => other.to_string(),
    }
}

/// A YAML string, bare where no reader could take it for anything else.
pub fn plain(text: &str) -> String {
    if is_plain(text) { text.into() } else { string(text) }
}

/// JSON leaves some characters bare that YAML takes for line ends, or refuses.
fn string(text: &str) -> String {
    let is_unsafe =
        |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}');
    let json = serde_json::to_string(text).expect("any text is valid JSON");
    if !json.contains(is_unsafe) {
        return json;
    }
    let mut quoted = String::with_capacity(json.len());
    for c in json.chars() {
        if is_unsafe(c) {
            let _ = write!(quoted, "\\u{:04x}", c as u32);
        } else {
            quoted.push(c);
        }
    }
    quoted
}

/// A code span that is safe in a table cell. Inside one, GitHub sees no markup, HTML, link or mention.
pub fn markdown(text: &str) -> String {
    // A backslash before a pipe would cancel the escape that keeps the pipe inside its cell.
    let text = text.replace(char::is_control, " ").replace("\\|", "\\ |").replace('|', "\\|");
    let fence = "`".repeat(1 + text.split(|c| c != '`').map(str::len).max().unwrap_or(0));
    let pad = if text.is_empty() || text.starts_with('`') || text.ends_with('`') { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

/// Whether every YAML reader takes this for a string without quotes.
pub fn is_plain(text: &str) -> bool {
    const WORDS: [&str; 9] = ["true", "false", "null", "yes", "no", "on", "off", "y", "n"];
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_.-/".contains(c))
        && !WORDS.contains(&text.to_ascii_lowercase().as_str())
}
