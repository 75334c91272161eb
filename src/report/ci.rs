//! The last step of every report: it starts no command in a CI log, and shows no password in a URL.

use std::borrow::Cow;

use crate::source::secrets;

/// How a format can spell `[` so that a CI runner does not see one.
#[derive(Clone, Copy)]
pub(super) enum Markup {
    Text,
    /// Text whose lines are meant as GitHub's commands.
    Commands,
    Json,
    Xml,
}

impl Markup {
    /// GitHub's runner obeys `##[command]`, and Azure's `##vso[command]`, wherever they stand in a line of the log.
    pub(super) fn safe_for_log(self, text: String) -> String {
        let mut text = secrets::redact_urls(text);
        if matches!(self, Self::Text) && text.contains("::") {
            text = text.split_inclusive('\n').map(without_command).collect();
        }
        if !text.contains("##") {
            return text;
        }
        let bracket = match self {
            Self::Text | Self::Commands => " [",
            Self::Json => "\\u005b",
            Self::Xml => "&#91;",
        };
        text.replace("##[", &format!("##{bracket}")).replace("##vso[", &format!("##vso{bracket}"))
    }
}

/// GitHub's runner also obeys a line that starts with `::`, and a line of a report may start with a file's name.
fn without_command(line: &str) -> Cow<'_, str> {
    // No command is called `:`, and `::: ` is how a related place is shown.
    let is_command = line.trim_start().strip_prefix("::").is_some_and(|rest| !rest.starts_with(": "));
    if is_command { line.replacen("::", ": :", 1).into() } else { line.into() }
}

/// For plain text.
pub fn safe_for_log(text: &str) -> String {
    Markup::Text.safe_for_log(text.to_owned())
}
