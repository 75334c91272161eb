//! Seeded edits of a file. Most keep its syntax whole, so that they reach the code behind the parser.

use std::ops::Range;

/// Values at the edges of what the readers expect, and the punctuation of each language.
const WORDS: &str = include_str!("words.txt");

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

    /// A line, a word, a number, a bracketed group, what is quoted, the value after a key, or a few bytes.
    fn piece(&mut self, text: &[u8], kind: usize) -> Range<usize> {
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
            0 => {
                let line = run(&|byte| byte != b'\n');
                line.start..(line.end + 1).min(text.len())
            }
            1 => run(&|byte| byte.is_ascii_alphanumeric() || byte == b'_'),
            2 => run(&|byte| byte.is_ascii_digit()),
            3 => balanced(after(b"[{("), b"]})"),
            4 => {
                let start = after(b"\"'`");
                start..next(start, &|byte| b"\"'`\n".contains(&byte))
            }
            5 => balanced((after(b":=") + 1).min(text.len()), b",\n]})"),
            _ => at..(at + self.below(4)).min(text.len()),
        }
    }

    pub fn mutate(&mut self, text: &mut Vec<u8>, donor: &[u8]) {
        let kind = self.below(7);
        let range = self.piece(text, kind);
        let words: Vec<&str> = WORDS.split_whitespace().collect();
        let word = words[self.below(words.len())].as_bytes();
        let (own, lent) = (&text[range.clone()], &donor[self.piece(donor, kind)]);
        let new = match self.below(20) {
            0..2 => Vec::new(),
            2..6 => word.to_vec(),
            6 => [own, word].concat(),
            7 => [b"\"", word, b"\""].concat(),
            8..13 => lent.to_vec(),
            13..15 => [lent, own].concat(),
            15 if own.len() < 40 => own.repeat([2, 3, 20, 300][self.below(4)]),
            16 => own.to_ascii_uppercase(),
            17 => vec![self.below(256) as u8],
            18 => [[&b"["[..], own, b"]"], [b"(", own, b")"], [b"{\"a\": ", own, b"}"]][self.below(3)].concat(),
            _ => self.below(70).to_string().into_bytes(),
        };
        if self.below(100) == 0 {
            text.truncate(range.end);
        }
        text.splice(range, new);
    }
}
