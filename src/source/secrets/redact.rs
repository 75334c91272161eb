//! Taking the secrets out of text that is about to be shown or stored.

use std::borrow::Cow;

use super::{Found, forms, is_marked_by_name, names};
use crate::finding::{Details, Extent, Finding};

pub const REDACTED: &str = "(redacted)";

/// The text, with each secret that shows in it replaced.
pub fn redact(text: &str) -> Cow<'_, str> {
    let mut secrets = forms::find(text);
    secrets.extend(names::find(text));
    if secrets.is_empty() {
        return text.into();
    }
    secrets.sort_by_key(|secret| secret.range.start);
    let mut redacted = String::new();
    let mut copied = 0;
    for Found { range, .. } in secrets {
        if range.start >= copied {
            redacted += &text[copied..range.start];
            redacted += REDACTED;
        }
        copied = copied.max(range.end);
    }
    (redacted + &text[copied..]).into()
}

/// Redacts each URL in a finished report, wherever a user wrote it: as a name, a runtime or a group.
/// A URL ends at any mark that a format gives a meaning, so the report stays well-formed.
pub fn redact_urls(report: String) -> String {
    let ends_url = |c: char| c.is_whitespace() || "\"'`\\<>,|&".contains(c);
    let (mut redacted, mut copied) = (String::new(), 0);
    for at in memchr::memmem::find_iter(report.as_bytes(), "://") {
        if at < copied {
            continue;
        }
        let start = at - report[copied..at].bytes().rev().take_while(u8::is_ascii_alphabetic).count();
        let authority = report[at + 3..].split(|c| c == '/' || ends_url(c)).next().unwrap_or_default();
        let end = at + 3 + authority.len();
        if let Cow::Owned(url) = redact(&report[start..end]) {
            redacted.extend([&report[copied..start], &url]);
            copied = end;
        }
    }
    if copied == 0 { report } else { redacted + &report[copied..] }
}

/// Redacts all that a report or a baseline shows of a finding. Any of its texts may quote a value, such as a URL.
pub fn redact_finding(finding: &mut Finding) {
    let Details { subject, attribute, message, help, related, repair_admits, about, extent, why_unknown, .. } =
        &mut **finding;
    let labels = related.iter_mut().map(|(_, label)| label);
    let values = extent.iter_mut().flat_map(|part| match part {
        Extent::Value(text) | Extent::Regex(text) | Extent::Unknown(text) => std::slice::from_mut(text),
        Extent::AllBut(texts) => texts.as_mut_slice(),
        _ => &mut [],
    });
    let optional = [attribute, repair_admits, why_unknown].into_iter().flatten();
    for text in [subject, message, help].into_iter().chain(optional).chain(about).chain(labels).chain(values) {
        if let Cow::Owned(redacted) = redact(text) {
            *text = redacted;
        }
    }
}

/// The value of a setting, fit to print: replaced as a whole if its name marks it, and otherwise redacted.
pub fn redact_setting<'a>(name: &str, value: &'a str) -> Cow<'a, str> {
    if is_marked_by_name(name, value) { REDACTED.into() } else { redact(value) }
}
