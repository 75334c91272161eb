//! Telling passwords, tokens and keys from other text, so that they can be reported and never printed.
//!
//! A secret shows by its form, as a Databricks token does, or by the name that it is given, as in `password=…`.

mod forms;
mod names;
mod redact;
mod signs;
mod tree;

use std::ops::Range;

use names::Naming;
pub use redact::{REDACTED, redact, redact_finding, redact_setting, redact_urls};
pub use tree::{Secret, in_tree, redact_tree};

/// A secret in a text.
struct Found {
    what: &'static str,
    range: Range<usize>,
}

/// What kind of secret a setting holds, such as "a password". Pass an empty name for a value that has none.
pub fn in_setting(name: &str, value: &str) -> Option<&'static str> {
    let named = || Naming::of(name).filter(|naming| naming.fits(value)).map(|naming| naming.what);
    let first = |found: Vec<Found>| found.first().map(|found| found.what);
    first(forms::find(value)).or_else(named).or_else(|| first(names::find(value)))
}

/// Whether the name of a setting says that this value is a secret, whatever its form.
pub fn is_marked_by_name(name: &str, value: &str) -> bool {
    Naming::of(name).is_some_and(|naming| naming.fits(value))
}

/// Whether a line of a text shows a secret. The name that marks it may stand a few lines above.
pub fn in_line(text: &str, line: Range<usize>) -> bool {
    const BYTES_ABOVE: usize = 1024;
    let start = text.floor_char_boundary(line.start.saturating_sub(BYTES_ABOVE));
    let is_in_line = |found: &Found| start + found.range.end > line.start;
    in_setting("", &text[line.clone()]).is_some()
        || names::find(&text[start..line.end]).iter().any(is_in_line)
        || enclosing_keys(&text[start..line.end]).any(|key| Naming::of(key).is_some())
}

/// The keys of the YAML blocks that the last line stands in, as far as indentation tells. The text need not be valid.
fn enclosing_keys(text: &str) -> impl Iterator<Item = &str> {
    let mut least_indented = usize::MAX;
    let encloses = move |line: &&str| {
        let indentation = line.len() - line.trim_start_matches([' ', '\t', '-']).len();
        let is_less_indented = indentation < least_indented;
        least_indented = least_indented.min(indentation);
        is_less_indented
    };
    let lines = text.lines().rev().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'));
    lines.filter(encloses).skip(1).filter_map(|line| Some(line.split_once(':')?.0))
}

/// The keys under which a map holds the value of what it describes, as a variable or a policy's rule does.
const VALUE_KEYS: [&str; 4] = ["default", "value", "values", "defaultValue"];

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
        for (value, (what, _)) in values.iter().zip(forms::FORMS) {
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
