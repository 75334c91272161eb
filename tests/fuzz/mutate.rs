//! Seeded edits of a file. Most keep its syntax whole, so that they reach the code behind the parser.

use std::ops::Range;

/// Values at the edges of what the readers expect, and the punctuation of each language.
const WORDS: &str = include_str!("words.txt");

/// What an edit replaces.
#[derive(Clone, Copy)]
enum Piece {
    Line,
    Word,
    Number,
    InBrackets,
    InQuotes,
    AfterKey,
    FewBytes,
}

const PIECES: [Piece; 7] =
    [Piece::Line, Piece::Word, Piece::Number, Piece::InBrackets, Piece::InQuotes, Piece::AfterKey, Piece::FewBytes];

/// SplitMix64.
pub struct Random(pub u64);

impl Random {
    /// Zero for a bound of zero.
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % bound.max(1) as u64) as usize
    }

    /// The first piece of this kind from a random place on.
    fn piece(&mut self, text: &[u8], kind: Piece) -> Range<usize> {
        let at = self.below(text.len());
        let next =
            |from: usize, is: &dyn Fn(u8) -> bool| (from..text.len()).find(|&i| is(text[i])).unwrap_or(text.len());
        let run = |is: &dyn Fn(u8) -> bool| {
            let inside = next(at, is);
            text[..inside].iter().rposition(|&byte| !is(byte)).map_or(0, |i| i + 1)..next(inside, &|byte| !is(byte))
        };
        let after = |marks: &[u8]| (next(at, &|byte| marks.contains(&byte)) + 1).min(text.len());
        let balanced = |start: usize, ends: &[u8]| {
            let mut depth = 0;
            let is_end = |&i: &usize| {
                let ended = depth == 0 && ends.contains(&text[i]);
                depth += i32::from(b"[{(".contains(&text[i])) - i32::from(b"]})".contains(&text[i]));
                ended
            };
            start..(start..text.len()).find(is_end).unwrap_or(text.len())
        };
        match kind {
            Piece::Line => {
                let line = run(&|byte| byte != b'\n');
                line.start..(line.end + 1).min(text.len())
            }
            Piece::Word => run(&|byte| byte.is_ascii_alphanumeric() || byte == b'_'),
            Piece::Number => run(&|byte| byte.is_ascii_digit()),
            Piece::InBrackets => balanced(after(b"[{("), b"]})"),
            Piece::InQuotes => {
                let start = after(b"\"'`");
                start..next(start, &|byte| b"\"'`\n".contains(&byte))
            }
            Piece::AfterKey => balanced((after(b":=") + 1).min(text.len()), b",\n]})"),
            Piece::FewBytes => at..(at + self.below(4)).min(text.len()),
        }
    }

    /// Replaces one piece of the text, often with one of the same kind from the donor.
    pub fn mutate(&mut self, text: &mut Vec<u8>, donor: &[u8]) {
        let kind = PIECES[self.below(PIECES.len())];
        let range = self.piece(text, kind);
        let words: Vec<&str> = WORDS.split_whitespace().collect();
        let word = words[self.below(words.len())].as_bytes();
        let (old, donated) = (&text[range.clone()], &donor[self.piece(donor, kind)]);
        let new = match self.below(20) {
            0..2 => Vec::new(),
            2..6 => word.to_vec(),
            6 => [old, word].concat(),
            7 => [b"\"", word, b"\""].concat(),
            8..13 => donated.to_vec(),
            13..15 => [donated, old].concat(),
            15 if old.len() < 40 => old.repeat([2, 3, 20, 300][self.below(4)]),
            16 => old.to_ascii_uppercase(),
            17 => vec![self.below(256) as u8],
            18 => [[&b"["[..], old, b"]"], [b"(", old, b")"], [b"{\"a\": ", old, b"}"]][self.below(3)].concat(),
            _ => self.below(70).to_string().into_bytes(),
        };
        if self.below(100) == 0 {
            text.truncate(range.end);
        }
        text.splice(range, new);
    }
}
