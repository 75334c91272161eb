//! The states that the files leave on each column of one name, and on its row filter.
//!
//! Nothing proves which file runs last, so each that says something else than the one before it is kept, as in
//! `c.s.hide, then (dropped)`. A new file then shows as a change wherever it sorts.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

use rustc_hash::FxHashSet;

use super::chains::{Chain, Chains, EMPTY, Slot};
use crate::diff::change::DROPPED;

/// What stands between two states.
pub const THEN: &str = ", then ";

/// A file, or one direction of a migration. What undoes others may never run, so it sorts first and has no last word.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Part {
    pub goes_forward: bool,
    /// Its position in the order of running.
    pub file: usize,
}

/// The function that each part leaves in one slot. A part that changes nothing may be left out.
#[derive(Default)]
pub struct States(BTreeMap<Part, String>);

impl States {
    /// `first` is what held before any of the files.
    pub fn in_words(&self, first: Option<&str>) -> Option<String> {
        let mut states = Vec::from_iter(first.into_iter().chain(self.0.values().map(String::as_str)));
        states.dedup();
        (!states.is_empty()).then(|| states.join(THEN))
    }

    /// Records a drop, unless this part or an earlier one of its direction has a state.
    fn start_as_dropped(&mut self, part: Part) {
        if self.0.range(Part { file: 0, ..part }..=part).next().is_none() {
            self.0.insert(part, DROPPED.into());
        }
    }
}

/// A statement sets the links that `chain` has after `start`.
pub struct Event {
    pub part: Part,
    pub start: Chain,
    pub chain: Chain,
    /// Another table has taken the name, so every other slot is dropped.
    pub is_remake: bool,
    /// A part that makes the table anew, and may run after this one although it sorts before it.
    pub undone_by: Option<Part>,
}

/// Where the parts of one direction have got to.
#[derive(Default)]
struct Direction<'c> {
    /// The slots that were set since they were last dropped together.
    set: BTreeSet<&'c Slot>,
    /// The slots that may have no state in this direction yet.
    unseen: Vec<&'c Slot>,
    /// A chain that holds just the states of `set`, if one is known.
    chain: Option<Chain>,
}

/// The work is that of what differs from one part to the next, however often the name is taken in between.
pub fn of(events: &[Event], chains: &Chains) -> BTreeMap<Slot, States> {
    let mut states = BTreeMap::<&Slot, States>::new();
    let mut directions = [(); 2].map(|()| Direction { chain: Some(EMPTY), ..Direction::default() });
    let mut seen_links = FxHashSet::default();
    for of_part in events.chunk_by(|one, next| one.part == next.part) {
        // What comes before a part's last remake only tells which slots there are.
        let last_remake = of_part.iter().rposition(|event| event.is_remake).unwrap_or(0);
        for (position, event) in of_part.iter().enumerate() {
            for (_, link) in chains.since(event.start, event.chain).take_while(|(chain, _)| seen_links.insert(*chain)) {
                directions.iter_mut().for_each(|direction| direction.unseen.push(&link.slot));
                if let Some(part) = event.undone_by {
                    states.entry(&link.slot).or_default().start_as_dropped(part);
                }
            }
            if position >= last_remake {
                directions[usize::from(event.part.goes_forward)].apply(event, chains, &mut states);
            }
        }
    }
    states.into_iter().map(|(slot, states)| (slot.clone(), states)).collect()
}

impl<'c> Direction<'c> {
    fn apply(&mut self, event: &Event, chains: &'c Chains, states: &mut BTreeMap<&'c Slot, States>) {
        let applied = self.chain.filter(|&applied| applied >= event.start && chains.starts_with(event.chain, applied));
        if event.is_remake {
            for slot in take(&mut self.unseen) {
                states.entry(slot).or_default().start_as_dropped(event.part);
            }
            if applied.is_none() {
                for slot in take(&mut self.set) {
                    states.entry(slot).or_default().0.insert(event.part, DROPPED.into());
                }
            }
        }
        let links = Vec::from_iter(chains.since(applied.unwrap_or(event.start), event.chain));
        for (_, link) in links.into_iter().rev() {
            self.set.insert(&link.slot);
            states.entry(&link.slot).or_default().0.insert(event.part, link.state.clone());
        }
        self.chain = (event.is_remake || applied.is_some()).then_some(event.chain);
    }
}
