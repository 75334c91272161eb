//! Telling passwords, tokens and keys from other text, so that they can be reported and never printed.
//!
//! A secret shows by its form, as a Databricks token does, or by the name that it is given, as in `password=…`.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex_automata::meta::Regex;
use rustc_hash::FxHashSet;

use super::{Node, Span, walk};
use crate::finding::{Details, Extent, Finding};

pub const REDACTED: &str = "(redacted)";

const URL_PASSWORD: &str = "a password in a URL";

/// The first group of each pattern is the secret.
const FORMS: [(&str, &str); 13] = [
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

struct Found {
    what: &'static str,
    range: Range<usize>,
}

fn by_form(text: &str) -> Vec<Found> {
    static PATTERNS: LazyLock<Regex> = LazyLock::new(|| compile(&FORMS.map(|(_, pattern)| pattern)));
    // Each form has one of these in it. Most text has none, and is spared the building of the patterns.
    let has_sign = text.as_bytes().windows(3).any(|letters| {
        matches!(
            letters,
            b"dap" | b"dos" | b"AKI" | b"ASI" | b"_pa" | b"xox" | b"sk-" | b"hf_" | b"AIz" | b"eyJ" | b"KEY" | b"ks."
        ) || matches!(letters, [b'h', b'p' | b'o' | b'u' | b's' | b'r', b'_'])
    });
    let may_have_url_password = text.contains('@') && ["://", r":\/", "jdbc:"].iter().any(|sign| text.contains(sign));
    if !has_sign && !may_have_url_password {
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

/// The secrets in `name=value` and `name: value`, as connection strings, options and lines of a file have them.
fn by_name(text: &str) -> Vec<Found> {
    let is_quote = |c: char| c == '"' || c == '\'' || c == '\\';
    let ends_value = |c: char| c.is_whitespace() || is_quote(c) || c == ';' || c == '&' || c == ',';
    let mut found = Vec::new();
    let mut name_start = 0;
    for (at, _) in text.match_indices(['=', ':']) {
        if at < name_start {
            continue;
        }
        let before = text[name_start..at].trim_end_matches(|c| c == ' ' || is_quote(c));
        let name = before.rsplit(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c)).next().unwrap_or_default();
        name_start = at + 1;
        let Some(mut naming) = Naming::of(name) else { continue };
        // A URL's query gives the secret itself, and never the name under which a scope holds it.
        let is_in_query = before[..before.len() - name.len()].ends_with(['?', '&']) && text.contains("://");
        naming.is_ambiguous &= !is_in_query;
        let rest = text[at + 1..].trim_start_matches(|c| c == ' ' || is_quote(c));
        let value = rest.split(ends_value).next().unwrap_or_default();
        let start = text.len() - rest.len();
        name_start = start + value.len();
        if naming.fits(value) {
            found.push(Found { what: naming.what, range: start..name_start });
        }
    }
    found
}

/// What the name of a setting says of its value.
struct Naming {
    what: &'static str,
    /// The name is also used for other things, such as the key under which a secret scope holds the secret.
    is_ambiguous: bool,
}

impl Naming {
    fn of(name: &str) -> Option<Self> {
        // Each name below has one of these in it, and most settings have none.
        let has_sign = name.as_bytes().windows(3).any(|letters| {
            let lower = |at: usize| letters[at].to_ascii_lowercase();
            matches!(&[lower(0), lower(1), lower(2)], b"pas" | b"pwd" | b"key" | b"cre" | b"tok" | b"sig")
        });
        if !has_sign {
            return None;
        }
        let letters: String =
            name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect();
        let ends = |endings: &[&str]| endings.iter().any(|ending| letters.ends_with(ending));
        // Hadoop puts the storage account after the name of the setting.
        let is_hadoop =
            ["fsazureaccountkey", "oauth2clientsecret", "sasfixedtoken"].iter().any(|part| letters.contains(part));
        let (what, is_ambiguous) = if ends(&["password", "passwd", "passphrase", "pwd"]) {
            ("a password", false)
        } else if (is_hadoop && !letters.contains("provider"))
            || ends(&["clientsecret", "accountkey", "secretaccesskey", "s3asecretkey", "loganalyticsprimarykey"])
        {
            ("a key", false)
        } else if ends(&["token"]) && !ends(&["idempotencytoken", "pagetoken"])
            || ["sig", "xamzsignature", "xgoogsignature"].contains(&letters.as_str())
        {
            ("a token", true)
        } else if ends(&["secret", "secretkey", "apikey", "accesskey", "privatekey"]) {
            ("a key", true)
        } else {
            return None;
        };
        Some(Self { what, is_ambiguous })
    }

    fn fits(&self, value: &str) -> bool {
        let is_path =
            value.starts_with('/') && value.len() < 20 || value.starts_with("/Volumes/") || value.contains(":/");
        if is_stand_in(value) || is_name_of_secret(value) {
            return false;
        }
        let has = |class: fn(&char) -> bool| value.chars().any(|c| class(&c));
        let looks_random = value.len() >= 8 && has(char::is_ascii_digit) && has(char::is_ascii_alphabetic);
        !is_path && (!self.is_ambiguous || (looks_random && !value.contains(' ') && !is_words(value)))
    }
}

/// A reference to a secret, or text that waits to be replaced by one.
fn is_stand_in(value: &str) -> bool {
    const WORDS: [&str; 12] = [
        "true",
        "false",
        "none",
        "null",
        "todo",
        "changeme",
        "redacted",
        "placeholder",
        "dummy",
        "unused",
        "yes",
        "no",
    ];
    let lower = value.trim().to_ascii_lowercase();
    let is_variable =
        value.strip_prefix('$').is_some_and(|name| name.chars().all(|c| c.is_ascii_uppercase() || c == '_'));
    lower.chars().all(|c| "x*.-_".contains(c))
        || is_variable
        || ["{{", "${", "$(", "%s", "{}"].iter().any(|mark| lower.contains(mark))
        || lower.starts_with(['<', '{', '[', '('])
        || ["your", "replace", "var.", "local.", "data."].iter().any(|start| lower.starts_with(start))
        || WORDS.contains(&lower.as_str())
}

fn words(value: &str) -> impl DoubleEndedIterator<Item = &str> {
    value.split(['-', '_', '.', '/'])
}

/// Such as `prod-api-v2`: several words, none of which mixes letters with more than a closing number.
fn is_words(value: &str) -> bool {
    let is_word = |word: &str| {
        let letters = word.trim_end_matches(|c: char| c.is_ascii_digit());
        word.len() - letters.len() <= 4 && letters.chars().all(|c| c.is_ascii_alphabetic())
    };
    words(value).count() > 1 && words(value).all(is_word)
}

/// Such as `db-password`, which tells the code what to fetch from a secret scope.
fn is_name_of_secret(value: &str) -> bool {
    const ENDINGS: [&str; 6] = ["password", "pwd", "secret", "token", "key", "pat"];
    let last = words(value).next_back().unwrap_or_default();
    is_words(value) && ENDINGS.iter().any(|ending| last.eq_ignore_ascii_case(ending))
}

/// What kind of secret a setting holds, such as "a password". Pass an empty name for a value that has none.
pub fn in_setting(name: &str, value: &str) -> Option<&'static str> {
    let named = || Naming::of(name).filter(|naming| naming.fits(value)).map(|naming| naming.what);
    let first = |found: Vec<Found>| found.first().map(|found| found.what);
    first(by_form(value)).or_else(named).or_else(|| first(by_name(value)))
}

/// The text, with each secret that shows in it replaced.
pub fn redact(text: &str) -> Cow<'_, str> {
    let mut ranges: Vec<_> = by_form(text).into_iter().chain(by_name(text)).map(|found| found.range).collect();
    if ranges.is_empty() {
        return text.into();
    }
    ranges.sort_by_key(|range| range.start);
    let mut redacted = String::new();
    let mut copied = 0;
    for range in ranges {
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
    if Naming::of(name).is_some_and(|naming| naming.fits(value)) { REDACTED.into() } else { redact(value) }
}

/// A secret in a tree.
pub struct Secret {
    pub span: Span,
    /// The keys that lead to it, without list indexes.
    pub path: String,
    pub what: &'static str,
}

/// Every secret in a tree. A value is named by its key, by the `name` beside it, or by the option before it in a list.
pub fn in_tree(node: &Node) -> Vec<Secret> {
    let mut found = Vec::new();
    visit(node, "", &mut Vec::new(), &mut found);
    found
}

fn visit<'a>(node: &'a Node, name: &str, path: &mut Vec<&'a str>, found: &mut Vec<Secret>) {
    let in_json = || {
        // A policy's definition is JSON inside a string.
        let text = node.as_str().filter(|text| text.starts_with("{\""))?;
        let inner = Node::from_json(&serde_json::from_str(text).ok()?, &node.span);
        in_tree(&inner).first().map(|secret| secret.what)
    };
    if let Some(what) = node.scalar_text().and_then(|value| in_setting(name, &value)).or_else(in_json) {
        found.push(Secret { span: node.span.clone(), path: redact(&path.join(".")).into(), what });
    }
    let mut option = "";
    for item in node.items() {
        let is_option = item.as_str().is_some_and(|text| text.starts_with("--"));
        visit(item, if is_option { "" } else { option }, path, found);
        option = item.as_str().filter(|text| is_option && !text.contains('=')).unwrap_or_default();
    }
    for entry in node.entries() {
        let beside = || node.get("name").or(node.get("key")).and_then(Node::as_str);
        let is_value = ["default", "value", "defaultValue"].contains(&entry.key.as_str());
        path.push(&entry.key);
        visit(&entry.node, if is_value { beside().unwrap_or(name) } else { &entry.key }, path, found);
        path.pop();
    }
}

/// Replaces each value that holds a secret, and each other copy of it.
pub fn redact_tree(node: &mut Node) {
    fn replace(node: &mut Node, places: &FxHashSet<Span>) {
        match node.scalar_text() {
            Some(_) if places.contains(&node.span) => node.value = walk::string(REDACTED),
            _ => walk::children_mut(node, |child| replace(child, places)),
        }
    }
    let places = in_tree(node).into_iter().map(|secret| secret.span).collect();
    replace(node, &places);
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn each_form_is_found_under_any_name_and_redacted() {
        let tail = "0123456789abcdef".repeat(2);
        let values = [
            format!("dapi{tail}-2"),
            format!("dose{tail}"),
            format!("AKIA{}", tail[..16].to_uppercase()),
            format!("ghp_{tail}"),
            format!("xoxb-{tail}"),
            format!("https://hooks.slack.com/services/T1/B1/{tail}"),
            format!("sk-{tail}"),
            format!("eyJ{tail}.eyJ{tail}.{tail}"),
            format!("-----BEGIN RSA PRIVATE KEY-----\n{tail}"),
            format!("https://ci:p@{tail}@example.com/simple"),
            format!("s3a://{}:{tail}/b+D/e+f@bucket", "K".repeat(20)),
            format!("jdbc:oracle:thin:etl/{tail}@db:1521/shop"),
            format!("git+https://{tail}@example.com/a.git"),
        ];
        for (value, (what, _)) in values.iter().zip(FORMS) {
            assert_eq!(in_setting("note", value), Some(what));
            assert!(!redact(value).contains("0123456789"), "{}", redact(value));
        }
    }

    #[test]
    fn a_name_marks_a_literal_value() {
        for (name, value) in [
            ("DB_PASSWORD", "hunter2"),
            ("spark.hadoop.javax.jdo.option.ConnectionPassword", "correct horse"),
            ("fs.azure.account.key.lake.dfs.core.windows.net", "c2VjcmV0IGtleQ=="),
            ("fs.azure.account.oauth2.client.secret.lake.dfs.core.windows.net", "abc8Q~def"),
            ("API_TOKEN", "9f8e7d6c5b4a"),
            ("url", "jdbc:sqlserver://db;user=etl;password=hunter2;encrypt=true"),
            ("url", "https://lake.blob.core.windows.net/a?sv=2024&sig=aB3dE6gH9jK%3D"),
            ("", "--password=hunter2"),
            ("url", "https://example.com/a.sh?v=1&token=letmein"),
            ("url", r"https:\/\/ci:hunter2@example.com"),
            ("url", "postgres://ci:1234@example.com"),
        ] {
            assert!(in_setting(name, value).is_some(), "{name}");
            assert!(redact_setting(name, value).contains(REDACTED), "{name}");
        }
        assert_eq!(redact("https://ci:hunter2@example.com/a"), "https://ci:(redacted)@example.com/a");
    }

    #[test]
    fn references_names_and_stand_ins_are_no_secrets() {
        for (name, value) in [
            ("DB_PASSWORD", "{{secrets/shop/db}}"),
            ("DB_PASSWORD", "${var.password}"),
            ("DB_PASSWORD", "$DB_PASSWORD"),
            ("DB_PASSWORD", "<your password>"),
            ("DB_PASSWORD", ""),
            ("password", "shop-db-password"),
            ("secret_key", "openai-prod-v2"),
            ("secret_scope", "a1b2c3d4e5"),
            ("max_token", "4096"),
            ("primary_key", "order1id2"),
            ("spark.databricks.passthrough.token", "true"),
            ("fs.azure.account.keyprovider.lake", "org.apache.hadoop.Provider"),
            ("path", "abfss://raw@lake.dfs.core.windows.net/orders"),
            ("index", "https://ci:${TOKEN}@example.com/simple"),
            ("repo", "https://example.com:8443/a@v1"),
            ("url", "jdbc:sqlserver://db.example.com:1433;database=shop;user=etl@db"),
        ] {
            assert_eq!(in_setting(name, value), None, "{name}: {value}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_password_in_a_url_never_survives(before in "[ -~é]{0,12}", password in "[A-Z]{3}[a-z0-9!é@]{4,9}") {
            let text = format!("{before} https://ci:{password}@example.com/");
            prop_assert!(!redact(&text).contains(&password));
        }
    }
}
