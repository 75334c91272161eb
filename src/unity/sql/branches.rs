//! The branches, loops and macros of Jinja and of SQL scripting. A statement inside one may never run.

use super::lexer::{Token, starts_with};

/// The blocks of SQL scripting. Each closes with END and its own word.
const BLOCKS: [&str; 6] = ["IF", "CASE", "WHILE", "FOR", "LOOP", "REPEAT"];

/// The statements between BEGIN and END.
#[derive(PartialEq)]
enum Compound {
    Plain,
    /// The body of a procedure or of an error handler, which counts as a branch.
    Called,
}

#[derive(Default)]
pub struct Branches {
    open_count: usize,
    /// The offset at which one last closed. That may be in the middle of a statement.
    last_close: usize,
    /// Those that are open, the innermost last.
    compounds: Vec<Compound>,
}

impl Branches {
    pub fn open(&mut self) {
        self.open_count += 1;
    }

    pub fn close(&mut self, offset: usize) {
        self.open_count = self.open_count.saturating_sub(1);
        self.last_close = offset;
    }

    /// Whether any part of the statement that was just read, which starts at this offset, is in a branch.
    pub fn enclose(&self, start: usize) -> bool {
        self.open_count > 0 || start < self.last_close
    }

    /// Opens and closes the blocks of SQL scripting in the tokens between two semicolons.
    pub fn follow_script(&mut self, mut tokens: &[Token]) {
        while let Some(rest) = self.follow_lead(tokens) {
            tokens = rest;
        }
    }

    /// Passes over one label or head of a block, after which a statement starts with no semicolon in between.
    ///
    /// `None` at any other statement, since a query has IF and CASE too, as expressions.
    fn follow_lead<'t, 'a>(&mut self, tokens: &'t [Token<'a>]) -> Option<&'t [Token<'a>]> {
        let (first, rest) = tokens.split_first()?;
        let is_any = |token: &Token, words: &[&str]| words.iter().any(|word| token.is(word));
        if starts_with(rest, ":") {
            return Some(&rest[1..]);
        }
        if is_any(first, &BLOCKS) {
            self.open();
        }
        match first.raw.to_ascii_uppercase().as_str() {
            "NOT" | "ATOMIC" | "ELSE" | "LOOP" | "REPEAT" => Some(rest),
            "IF" | "ELSEIF" | "CASE" | "WHEN" => after(rest, "THEN"),
            "WHILE" | "FOR" => after(rest, "DO"),
            "BEGIN" => {
                self.compounds.push(Compound::Plain);
                Some(rest)
            }
            "CREATE" | "DECLARE" if rest.iter().take(3).any(|token| is_any(token, &["PROCEDURE", "HANDLER"])) => {
                let body = after(rest, "BEGIN")?;
                self.compounds.push(Compound::Called);
                self.open();
                Some(body)
            }
            "END" | "UNTIL" => {
                let ends_block = first.is("UNTIL") || rest.first().is_some_and(|word| is_any(word, &BLOCKS));
                if ends_block || self.compounds.pop() == Some(Compound::Called) {
                    self.close(first.start);
                }
                None
            }
            _ => None,
        }
    }
}

/// What follows the first such word that is in no CASE expression.
fn after<'t, 'a>(tokens: &'t [Token<'a>], word: &str) -> Option<&'t [Token<'a>]> {
    let mut depth = 0;
    let at = tokens.iter().position(|token| {
        depth += i32::from(token.is("CASE")) - i32::from(token.is("END"));
        depth <= 0 && token.is(word)
    })?;
    Some(&tokens[at + 1..])
}
