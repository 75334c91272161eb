//! Secrets that show by their form, as a Databricks token does.

use std::sync::LazyLock;

use regex_automata::meta::Regex;

use super::signs::Signs;
use super::{Found, is_stand_in};

const URL_PASSWORD: &str = "a password in a URL";

/// The first group of each pattern is the secret.
pub const FORMS: [(&str, &str); 13] = [
    ("a Databricks token", r"\b(dapi[0-9a-f]{32}(?:-[0-9])?)"),
    ("a Databricks OAuth secret", r"\b(dose[0-9a-f]{32})"),
    ("an AWS access key", r"\b((?:AKIA|ASIA)[A-Z0-9]{16})\b"),
    ("a GitHub token", r"\b(gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,})"),
    ("a Slack token", r"\b(xox[abprs]-[A-Za-z0-9-]{10,})"),
    ("a Slack webhook", r"hooks\.slack\.com/services/(T\w+/B\w+/\w{20,})"),
    ("an API key", r"\b(sk-(?:proj-|ant-)[\w-]{30,}|sk-[A-Za-z0-9]{32,}|hf_[A-Za-z0-9]{30,}|AIza[\w-]{35})"),
    ("a token", r"\b(eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,})"),
    ("a private key", r"-----BEGIN [A-Z ]*PRIVATE KEY-----((?s:.)+)"),
    (URL_PASSWORD, r":\\?/\\?/[^\s/:@]*:([^\s/]+)@"),
    // An AWS secret key may have slashes in it.
    ("a key in a URL", r"://[A-Z0-9]{16,}:([A-Za-z0-9/+]{40})@"),
    ("a password in a connection string", r"jdbc:oracle:\w+:[^\s/@]+/([^\s@]+)@"),
    ("a token in a URL", r"https?://([A-Za-z0-9_-]{20,})(?::|:x-oauth-basic)?@"),
];

/// Made of ASCII classes, so that the patterns are quick to build.
fn compile(patterns: &[&str]) -> Regex {
    let syntax = regex_automata::util::syntax::Config::new().unicode(false).utf8(false);
    let builder = Regex::builder().syntax(syntax).configure(Regex::config().utf8_empty(false)).build_many(patterns);
    builder.expect("the patterns are constants, and the tests use each")
}

/// The secrets that show by their form.
pub fn find(text: &str) -> Vec<Found> {
    static PATTERNS: LazyLock<Regex> = LazyLock::new(|| compile(&FORMS.map(|(_, pattern)| pattern)));
    // Each form has one of these in it. Most text has none, and is spared the building of the patterns.
    static SIGNS: Signs = Signs::new(b"dap dos AKI ASI hp_ ho_ hu_ hs_ hr_ _pa xox ks. sk- hf_ AIz eyJ KEY");
    let may_have_url_password = text.contains('@') && ["://", r":\/", "jdbc:"].iter().any(|sign| text.contains(sign));
    if !SIGNS.occur_in(text) && !may_have_url_password {
        return Vec::new();
    }
    let found = PATTERNS.captures_iter(text).filter_map(|captures| {
        Some(Found { what: FORMS[captures.pattern()?.as_usize()].0, range: captures.get_group(1)?.range() })
    });
    let is_secret = |found: &Found| {
        let value = &text[found.range.clone()];
        !(is_stand_in(value) || found.what == URL_PASSWORD && starts_with_port(value))
    };
    found.filter(is_secret).collect()
}

/// In `jdbc:sqlserver://db:1433;user=etl@db`, what stands between the colon and the `@` is no password.
fn starts_with_port(text: &str) -> bool {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    rest.len() < text.len() && rest.starts_with([';', '?']) && rest.contains('=')
}
