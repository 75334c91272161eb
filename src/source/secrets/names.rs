//! Secrets that show by the name that they are given, as in `password=…`.

use super::signs::Signs;
use super::{Found, VALUE_KEYS, is_stand_in};

/// The secrets in `name=value` and `name: value`, as connection strings, options and lines of a file have them.
/// A name also marks the value inside its map, as in `password: {type: fixed, value: …}`.
pub fn find(text: &str) -> Vec<Found> {
    let is_quote = |c: char| c == '"' || c == '\'' || c == '\\';
    let ends_value = |c: char| c.is_whitespace() || is_quote(c) || c == ';' || c == '&' || c == ',';
    let mut found = Vec::new();
    let mut name_start = 0;
    // The naming of the map that is open, and how far the text has been searched for its end.
    let mut open_map: Option<(Naming, usize)> = None;
    for at in memchr::memchr2_iter(b'=', b':', text.as_bytes()) {
        if at < name_start {
            continue;
        }
        let before = text[name_start..at].trim_end_matches(|c| c == ' ' || is_quote(c));
        let name = before.rsplit(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c)).next().unwrap_or_default();
        name_start = at + 1;
        open_map = open_map.filter(|(_, searched)| !text[*searched..at].contains('}')).map(|(naming, _)| (naming, at));
        let of_map = open_map.filter(|_| VALUE_KEYS.contains(&name)).map(|(naming, _)| naming);
        let Some(mut naming) = of_map.or_else(|| Naming::of(name)) else { continue };
        // A URL's query gives the secret itself, and never the name under which a scope holds it.
        let is_in_query = before[..before.len() - name.len()].ends_with(['?', '&']) && text.contains("://");
        naming.is_ambiguous &= !is_in_query;
        let rest = text[at + 1..].trim_start_matches(|c| c == ' ' || is_quote(c) || c == '[' && of_map.is_some());
        if rest.starts_with('{') && !rest.starts_with("{{") {
            open_map = Some((naming, at));
            continue;
        }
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
#[derive(Clone, Copy)]
pub struct Naming {
    pub what: &'static str,
    /// The name is also used for other things, such as the key under which a secret scope holds the secret.
    is_ambiguous: bool,
}

impl Naming {
    pub fn of(name: &str) -> Option<Self> {
        // Each name below has one of these in it, and most settings have none.
        static SIGNS: Signs = Signs::new(b"pas pwd key cre tok sig").in_any_case();
        if !SIGNS.occur_in(name) {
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

    /// Whether a value under this name is the secret itself.
    pub fn fits(&self, value: &str) -> bool {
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
