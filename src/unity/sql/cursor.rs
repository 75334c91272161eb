//! Reading names, principals and strings from the tokens of one statement.

use super::lexer::{Class, Token, starts_with};
use super::{Action, Script, Statement};
use crate::finding::{Finding, Rule, Severity};
use crate::source::{Span, Spanned};
use crate::unity::{Kind, Name, Url, is_placeholder};

/// Securables and principals that the model does not hold.
pub const UNMODELLED: [&str; 9] =
    ["SHARE", "RECIPIENT", "PROVIDER", "CLEAN ROOM", "EXTERNAL METADATA", "PROCEDURE", "POLICY", "GROUP", "SERVER"];

/// What USE has chosen so far in a file.
#[derive(Default)]
pub struct Session {
    pub catalog: String,
    pub schema: String,
    /// The statement comes from a program, where one variable often holds a full name.
    pub is_code: bool,
}

pub struct Cursor<'a> {
    pub tokens: &'a [Token<'a>],
    pub at: usize,
    pub session: &'a mut Session,
    pub script: &'a mut Script,
}

pub type Read<T> = Result<T, Finding>;

pub fn not_checked(span: &Span, why: impl std::fmt::Display) -> Finding {
    Finding::new(Rule::Unchecked, span, format!("this statement was not checked, because {why}"))
}

impl<'a> Cursor<'a> {
    pub fn new(tokens: &'a [Token<'a>], session: &'a mut Session, script: &'a mut Script) -> Self {
        Self { tokens, at: 0, session, script }
    }

    pub fn peek(&self) -> Option<Token<'a>> {
        self.tokens.get(self.at).copied()
    }

    pub fn sees_at(&self, at: usize, phrase: &str) -> bool {
        self.tokens.get(at..).is_some_and(|tokens| starts_with(tokens, phrase))
    }

    pub fn sees(&self, phrase: &str) -> bool {
        self.sees_at(self.at, phrase)
    }

    pub fn eat(&mut self, phrase: &str) -> bool {
        let seen = self.sees(phrase);
        self.at += if seen { phrase.split(' ').count() } else { 0 };
        seen
    }

    pub fn eat_any(&mut self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.eat(phrase))
    }

    pub fn expect(&mut self, phrase: &str) -> Read<()> {
        if self.eat(phrase) { Ok(()) } else { Err(self.unreadable(phrase)) }
    }

    pub fn end(&self) -> Read<()> {
        self.peek().map_or(Ok(()), |_| Err(self.unreadable("a semicolon")))
    }

    /// From the token at `from` to the last one read.
    pub fn span(&self, from: usize) -> Span {
        let last = self.tokens.len() - 1;
        let (first, last) = (self.tokens[from.min(last)], self.tokens[self.at.saturating_sub(1).max(from).min(last)]);
        Span::new(&self.script.source, first.start..last.range().end)
    }

    pub fn unchecked(&self, from: usize, why: impl std::fmt::Display) -> Finding {
        not_checked(&self.span(from), why)
            .help("review it by hand, or run `brickguard audit` on an export to see what it did")
    }

    /// For a kind of statement that is never checked. Those of one file are reported as one finding.
    pub fn unsupported(&self, why: &str) -> Finding {
        self.unsupported_at(0, why)
    }

    pub fn unsupported_at(&self, from: usize, why: &str) -> Finding {
        self.unchecked(from, why).because(why)
    }

    pub fn unreadable(&self, expected: &str) -> Finding {
        self.unchecked(self.at, format_args!("brickguard expected {expected} here"))
    }

    pub fn invalid(&self, from: usize, message: impl Into<String>, help: &str) -> Finding {
        Finding::new(Rule::InvalidStatement, &self.span(from), message).help(help)
    }

    pub fn emit(&mut self, span: Span, target: Name, actions: Vec<Action>) -> Read<()> {
        if target.parts.first().is_some_and(|root| root == "hive_metastore") && target.kind_at(0) == Kind::Catalog {
            return Err(self.unchecked(0, "`hive_metastore` is outside Unity Catalog"));
        }
        // With no catalog in its name, the table may well be in the Hive metastore, where such a path is legal.
        let is_on_dbfs = |action: &Action| matches!(action, Action::Url(url) if url.is_dbfs());
        if target.kind == Kind::Table && target.parts[0].is_empty() && actions.iter().any(is_on_dbfs) {
            let help = "to govern the table, leave out its path, or give one in an external location";
            return Err(self.unchecked(0, "its location is a DBFS path, outside Unity Catalog").help(help));
        }
        // delta.`/a/path` names files, not a securable.
        if target.kind != Kind::Table || !target.parts[2].contains('/') {
            self.script.statements.push(Statement { span, target, actions, is_certain: true });
        }
        Ok(())
    }

    pub fn kind(&mut self) -> Option<Kind> {
        // In `ON schema.t`, the word is a name.
        let is_name = self.sees_at(self.at + 1, ".");
        Kind::KEYWORDS.iter().find(|(keyword, _)| !is_name && self.eat(keyword)).map(|(_, kind)| *kind)
    }

    pub fn identifier(&mut self, expected: &str) -> Read<String> {
        let token = self.peek().filter(|token| matches!(token.class, Class::Word | Class::Quoted));
        let token = token.ok_or_else(|| self.unreadable(expected))?;
        self.at += 1;
        if self.peek().is_some_and(|next| next.start == token.range().end && (next.is("-") || next.is("@"))) {
            let message = "a name with `-` or `@` in it needs backticks";
            return Err(self.invalid(self.at - 1, message, "put the whole name between backticks"));
        }
        Ok(token.value())
    }

    /// The parts of a name as written, in lower case.
    pub fn parts(&mut self) -> Read<Vec<String>> {
        let mut parts = Vec::new();
        loop {
            if self.eat("IDENTIFIER (") {
                parts.extend(self.computed_name()?);
            } else {
                parts.push(self.identifier("a name")?.to_lowercase());
            }
            if !self.eat(".") {
                return Ok(parts);
            }
        }
    }

    /// Inside `IDENTIFIER(…)`: literals and variables, joined by `||`.
    fn computed_name(&mut self) -> Read<Vec<String>> {
        let mut parts = vec![String::new()];
        while !self.eat(")") {
            let pieces: Vec<_> = match self.peek() {
                Some(token) if token.is("|") => Vec::new(),
                Some(token) if token.class == Class::Text => {
                    token.value().split('.').map(|s| s.replace('`', "")).collect()
                }
                Some(token) if token.class == Class::Word && is_placeholder(token.raw) => vec![token.value()],
                Some(token) if token.class == Class::Word => vec![format!("${{{}}}", token.raw)],
                _ => return Err(self.unchecked(self.at, "its name is computed when it runs")),
            };
            for (n, piece) in pieces.iter().enumerate() {
                match parts.last_mut() {
                    Some(last) if n == 0 => last.push_str(&piece.to_lowercase()),
                    _ => parts.push(piece.to_lowercase()),
                }
            }
            self.at += 1;
        }
        Ok(parts)
    }

    /// A name, completed from the session.
    pub fn name(&mut self, kind: Kind) -> Read<Name> {
        if kind == Kind::Metastore {
            return Ok(Name { kind, parts: Vec::new() });
        }
        let (from, written) = (self.at, self.parts()?);
        self.complete(kind, written, from)
    }

    pub fn complete(&self, kind: Kind, written: Vec<String>, from: usize) -> Read<Name> {
        let missing = if written.is_empty() { None } else { kind.depth().checked_sub(written.len()) };
        let Some(missing) = missing else {
            let help = "a name is `catalog`, `catalog.schema` or `catalog.schema.object`";
            return Err(self.invalid(from, format!("this cannot be the name of a {kind}"), help));
        };
        if self.session.is_code && missing == 2 && written[0].starts_with('{') && written[0].ends_with('}') {
            return Ok(Name::new(kind, ["", "", &written[0]]));
        }
        let session = [&self.session.catalog, &self.session.schema];
        Ok(Name { kind, parts: session.into_iter().take(missing).cloned().chain(written).collect() })
    }

    pub fn principal(&mut self) -> Read<Spanned<String>> {
        let from = self.at;
        let name = if self.peek().is_some_and(|token| token.class == Class::Text) {
            let name = self.string()?.value;
            let message = "the SQL reference names a principal in backticks, not in quotes";
            let finding = self.invalid(from, message, "use backticks").severity(Severity::Warning);
            self.script.findings.push(finding);
            name
        } else if self.sees_at(from + 1, "(") {
            return Err(self.unchecked(from, "its principal is computed when it runs"));
        } else {
            self.identifier("a principal")?
        };
        if self.sees(".") {
            return Err(self.invalid(from, "a principal with `.` in it needs backticks", "put it between backticks"));
        }
        Ok(Spanned::new(name, &self.span(from)))
    }

    /// Literals side by side are one string. A placeholder may stand for it.
    pub fn string(&mut self) -> Read<Spanned<String>> {
        let (from, mut text) = (self.at, String::new());
        while let Some(token) = self.peek()
            && (token.class == Class::Text
                || (self.at == from && token.class == Class::Word && is_placeholder(token.raw)))
        {
            text += &token.value();
            self.at += 1;
        }
        if self.at == from { Err(self.unreadable("a string")) } else { Ok(Spanned::new(text, &self.span(from))) }
    }

    pub fn url(&mut self) -> Read<Action> {
        self.string().map(|text| Action::Url(Spanned::new(Url::new(&text), &text.span)))
    }
}
