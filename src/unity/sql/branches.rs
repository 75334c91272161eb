//! The branches, loops and macros of Jinja and of SQL scripting. A statement inside one may never run.

use super::lexer::{Token, starts_with};

/// The blocks of SQL scripting. Each closes with END and its own word.
const BLOCKS: [&str; 6] = ["IF", "CASE", "WHILE", "FOR", "LOOP", "REPEAT"];
/// What a statement can follow with no semicolon in between. The colon ends a label.
const LEADS: [&str; 8] = ["BEGIN", "ATOMIC", "THEN", "ELSE", "DO", "LOOP", "REPEAT", ":"];

#[derive(Default)]
pub struct Branches {
    open_count: usize,
    /// The offset at which one last closed. That may be in the middle of a statement.
    last_close: usize,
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
    pub fn follow_script(&mut self, tokens: &[Token]) {
        let is_any = |token: &Token, words: &[&str]| words.iter().any(|word| token.is(word));
        let Some(first) = tokens.first() else { return };
        // A query has IF and CASE too, as expressions.
        let is_control = is_any(first, &BLOCKS)
            || is_any(first, &["BEGIN", "ELSE", "ELSEIF", "WHEN", "UNTIL", "END"])
            || starts_with(&tokens[1..], ":");
        if !is_control {
            return;
        }
        for (at, token) in tokens.iter().enumerate().filter(|(_, token)| is_any(token, &BLOCKS)) {
            match tokens[..at].last() {
                Some(previous) if previous.is("END") => self.close(token.start),
                Some(previous) if !is_any(previous, &LEADS) => {}
                _ => self.open(),
            }
        }
    }
}
