//! Questions about regular languages, answered by walking their automata.

use std::cell::RefCell;

use regex_automata::Anchored;
use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::util::start;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Pattern, Undecided};
use crate::source::{Text, digest, limits};

pub const NAME_BYTES: &[u8] = b"abcdefghijklmnopqrstuvwxyz1234567890ABCDEFGHIJKLMNOPQRSTUVWXYZ-_.";

/// One automaton being walked. Each step is `None` once it has outgrown its memory.
struct Walk<'a> {
    dfa: &'a DFA,
    cache: Cache,
}

impl<'a> Walk<'a> {
    fn new(pattern: &'a Pattern) -> Self {
        Self { dfa: &pattern.dfa, cache: pattern.dfa.create_cache() }
    }

    fn start(&mut self) -> Option<LazyStateID> {
        self.dfa.start_state(&mut self.cache, &start::Config::new().anchored(Anchored::Yes)).ok()
    }

    fn step(&mut self, state: LazyStateID, byte: u8) -> Option<LazyStateID> {
        self.dfa.next_state(&mut self.cache, state, byte).ok().filter(|_| self.cache.clear_count() == 0)
    }

    fn accepts(&mut self, state: LazyStateID) -> Option<bool> {
        let end = self.dfa.next_eoi_state(&mut self.cache, state).ok();
        end.filter(|_| self.cache.clear_count() == 0).map(|end| end.is_match())
    }
}

/// A shortest line of text that all of `inside` match, none of `outside` does, and that is not in `excluded`.
/// `inside` must not be empty: it is what keeps the text valid UTF-8.
pub fn shortest(inside: &[&Pattern], outside: &[&Pattern], excluded: &[&str]) -> Result<Option<Text>, Undecided> {
    // Each rule asks a policy the same question, once for each shape, and a hard one is slow.
    thread_local!(static RECENT: RefCell<FxHashMap<[u8; 32], Option<Option<Text>>>> = RefCell::default());
    let question = digest(&format!("{inside:?}{outside:?}{excluded:?}"));
    let answer = RECENT.with_borrow_mut(|recent| {
        if recent.len() >= 4096 {
            recent.clear();
        }
        recent.entry(question).or_insert_with(|| search(inside, outside, excluded)).clone()
    });
    answer.ok_or_else(|| Undecided::new("a regex is too complex to analyse"))
}

fn search(inside: &[&Pattern], outside: &[&Pattern], excluded: &[&str]) -> Option<Option<Text>> {
    let mut walks: Vec<Walk> = inside.iter().chain(outside).map(|pattern| Walk::new(pattern)).collect();
    let alphabet = alphabet(&walks, excluded);
    // The excluded words are one more automaton, whose states are their prefixes.
    let prefixes: FxHashSet<&[u8]> = excluded.iter().flat_map(|w| (0..=w.len()).map(|n| &w.as_bytes()[..n])).collect();
    let excluded: FxHashSet<&[u8]> = excluded.iter().map(|word| word.as_bytes()).collect();
    let mut seen = FxHashSet::default();
    let start: Vec<LazyStateID> = walks.iter_mut().map(Walk::start).collect::<Option<_>>()?;
    let mut queue = std::collections::VecDeque::from([(start, Vec::new())]);
    let mut next = Vec::with_capacity(walks.len());
    while let Some((states, mut text)) = queue.pop_front() {
        let mut wanted = !excluded.contains(text.as_slice());
        for (at, (walk, &state)) in walks.iter_mut().zip(&states).enumerate() {
            wanted &= walk.accepts(state)? == (at < inside.len());
        }
        if wanted {
            return Some(Some(Text::from_utf8_lossy(&text)));
        }
        for &byte in &alphabet {
            next.clear();
            for (walk, &state) in walks.iter_mut().zip(&states) {
                next.push(walk.step(state, byte)?);
            }
            text.push(byte);
            let alive = !next[..inside.len()].iter().any(LazyStateID::is_dead);
            if alive && (prefixes.contains(text.as_slice()) || !seen.contains(&next) && seen.insert(next.clone())) {
                queue.push_back((next.clone(), text.clone()));
            }
            text.pop();
        }
        if seen.len() > limits::AUTOMATON_STATES {
            return None;
        }
    }
    Some(None)
}

/// One byte for each group that no automaton tells apart, the most readable first.
fn alphabet(walks: &[Walk], excluded: &[&str]) -> Vec<u8> {
    let mut spelled = [false; 256];
    excluded.iter().flat_map(|word| word.bytes()).for_each(|byte| spelled[usize::from(byte)] = true);
    let all = NAME_BYTES.iter().copied().chain(b' '..=255).chain(0..b' ');
    let mut alphabet: Vec<u8> = Vec::new();
    for byte in all.filter(|byte| !matches!(byte, b'\n' | b'\r')) {
        let alike = |&other: &u8| {
            other == byte
                || !spelled[usize::from(other)]
                    && !spelled[usize::from(byte)]
                    && walks.iter().map(|walk| walk.dfa.byte_classes()).all(|class| class.get(other) == class.get(byte))
        };
        if !alphabet.iter().any(alike) {
            alphabet.push(byte);
        }
    }
    alphabet
}

/// How many matches are spelled like a node type; `None` if too many. The language must be finite.
pub fn count_names(pattern: &Pattern) -> Option<usize> {
    fn from(state: LazyStateID, walk: &mut Walk, known: &mut FxHashMap<LazyStateID, usize>) -> Option<usize> {
        if let Some(&count) = known.get(&state) {
            return Some(count);
        }
        let mut count = usize::from(walk.accepts(state)?);
        for &byte in NAME_BYTES {
            let next = walk.step(state, byte)?;
            count += if next.is_dead() { 0 } else { from(next, walk, known)? };
        }
        known.insert(state, count);
        (count <= limits::REGEX_NAMES).then_some(count)
    }
    let mut walk = Walk::new(pattern);
    from(walk.start()?, &mut walk, &mut FxHashMap::default())
}

/// Those matches, sorted, once they are known to be few.
pub fn names(pattern: &Pattern) -> Option<Vec<Text>> {
    let mut walk = Walk::new(pattern);
    let (mut names, mut stack) = (Vec::new(), vec![(walk.start()?, Text::default())]);
    // States that lead to no name. The automaton enters one after every match, a byte before it dies.
    let mut barren = FxHashSet::default();
    for _ in 0..limits::REGEX_NAMES * 32 {
        let Some((state, text)) = stack.pop() else {
            names.sort();
            return Some(names);
        };
        let before = stack.len();
        for &byte in NAME_BYTES {
            let next = walk.step(state, byte)?;
            if !next.is_dead() && !barren.contains(&next) {
                stack.push((next, text.clone() + char::from(byte).encode_utf8(&mut [0])));
            }
        }
        if walk.accepts(state)? && !text.is_empty() {
            names.push(text);
        } else if stack.len() == before {
            barren.insert(state);
        }
    }
    None
}
