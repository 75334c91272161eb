//! Databricks SQL as tokens. A placeholder counts as part of the word that it stands in.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Word,
    /// In backticks.
    Quoted,
    /// A string literal.
    Text,
    /// The body of a function or view, between `$$`.
    Body,
    Symbol,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub class: Class,
    pub raw: &'a str,
    pub start: usize,
}

/// The end of a file or cell ends a statement too.
pub const END: Token = Token { class: Class::Symbol, raw: ";", start: 0 };

impl Token<'_> {
    /// Whether it is this keyword or symbol.
    pub fn is(&self, word: &str) -> bool {
        self.raw.eq_ignore_ascii_case(word)
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.raw.len()
    }

    /// Without quotes and escapes.
    pub fn value(&self) -> String {
        let inside = |open: usize| &self.raw[open..self.raw.len() - 1];
        match self.class {
            Class::Quoted => inside(1).replace("``", "`"),
            Class::Text if self.raw.starts_with(['r', 'R']) => inside(2).into(),
            Class::Text => unescape(inside(1)),
            _ => self.raw.into(),
        }
    }
}

fn unescape(text: &str) -> String {
    let (mut value, mut chars) = (String::new(), text.chars());
    while let Some(c) = chars.next() {
        let code = |digits: &str| char::from_u32(u32::from_str_radix(digits.get(..4)?, 16).ok()?);
        match if c == '\\' { chars.next() } else { None } {
            None => value.push(c),
            Some('n') => value.push('\n'),
            Some('r') => value.push('\r'),
            Some('t') => value.push('\t'),
            Some('u') if let Some(c) = code(chars.as_str()) => {
                value.push(c);
                chars.nth(3);
            }
            Some(other) => value.push(other),
        }
    }
    value
}

/// Positions count from `offset`. An error gives the place and name of something that is never closed.
pub fn tokens(text: &str, offset: usize) -> impl Iterator<Item = Result<Token<'_>, (usize, &'static str)>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let rest = text[at..].trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
            let (start, first) = (text.len() - rest.len(), rest.chars().next()?);
            let (class, length) = match rest.as_bytes() {
                [b'-', b'-', ..] => (None, Ok(rest.find(['\n', '\r']).unwrap_or(rest.len()))),
                [b'/', b'*', ..] => (None, comment(rest.as_bytes()).ok_or("comment")),
                [b'$', b'$', ..] => (Some(Class::Body), rest[2..].find("$$").map(|end| end + 4).ok_or("body")),
                [b'`', ..] => (Some(Class::Quoted), backticked(rest.as_bytes()).ok_or("quoted name")),
                [b'\'' | b'"', ..] => (Some(Class::Text), string(rest.as_bytes(), 0).ok_or("string")),
                [b'r' | b'R', b'\'' | b'"', ..] => (Some(Class::Text), string(rest.as_bytes(), 1).ok_or("string")),
                _ => match word(rest) {
                    0 => (Some(Class::Symbol), Ok(first.len_utf8())),
                    length => (Some(Class::Word), Ok(length)),
                },
            };
            at = start + length.unwrap_or(rest.len());
            match (class, length) {
                (_, Err(what)) => return Some(Err((offset + start, what))),
                (Some(class), _) => return Some(Ok(Token { class, raw: &text[start..at], start: offset + start })),
                (None, _) => {}
            }
        }
    })
}

/// Comments nest.
fn comment(bytes: &[u8]) -> Option<usize> {
    let (mut depth, mut at) = (1, 2);
    while depth > 0 {
        match bytes.get(at..at + 2)? {
            b"/*" => (depth, at) = (depth + 1, at + 2),
            b"*/" => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
    Some(at)
}

fn backticked(bytes: &[u8]) -> Option<usize> {
    let mut at = 0;
    while bytes.get(at) == Some(&b'`') {
        at += 2 + memchr::memchr(b'`', &bytes[at + 1..])?;
    }
    Some(at)
}

/// A raw string opens at 1, after its `r`, and has no escapes.
fn string(bytes: &[u8], open: usize) -> Option<usize> {
    let mut at = open + 1;
    while *bytes.get(at)? != bytes[open] {
        at += if open == 0 && bytes[at] == b'\\' { 2 } else { 1 };
    }
    Some(at + 1)
}

fn word(text: &str) -> usize {
    let mut at = 0;
    loop {
        let rest = &text[at..];
        let letters = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
        let marker = rest.starts_with('$') || (at == 0 && rest.starts_with(':'));
        at += match rest.as_bytes() {
            _ if letters > 0 => letters,
            [_, b'{' | b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] if marker => 1,
            [b'{', b'{', ..] if let Some(length) = enclosed(rest, 2, "}}", " _-.:()'\"|,") => length,
            [b'{', ..] if let Some(length) = enclosed(rest, 1, "}", "_-.:") => length,
            [b'<', ..] if let Some(length) = enclosed(rest, 1, ">", "_-") => length,
            _ => return at,
        };
    }
}

/// The length of a placeholder that holds only letters, digits and `others`.
fn enclosed(text: &str, open: usize, close: &str, others: &str) -> Option<usize> {
    let inside = text[open..].find(|c: char| !c.is_alphanumeric() && !others.contains(c))?;
    (inside > 0 && text[open + inside..].starts_with(close)).then_some(open + inside + close.len())
}
