//! Following the masks, row filters and definitions of each name through the hand-written files.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::chains::{Chain, Chains, EMPTY, Slot};
use super::definition::definition;
use super::states::{self, Event, Part, States};
use crate::diff::change::DROPPED;
use crate::unity::sql::{Action, History, Script, Statement};
use crate::unity::{Id, Kind, Model, Name, is_generated_mask};

/// What stands for a mask function that the spec generates. Its name depends on the column's type, and on the release.
pub const GENERATED: &str = "generated";

/// What the files say about one name, whichever table, view or function has it at the time.
#[derive(Default)]
pub struct Written<'a> {
    pub states: BTreeMap<Slot, States>,
    pub definitions: Vec<&'a str>,
    pub decides_access: bool,
    /// Its name in another schema, whose grants it has left for those of this one.
    pub moved_from: Option<String>,
}

/// A name while the files are replayed.
#[derive(Default)]
struct Followed<'a> {
    /// Its `states` are made from `events` in the end, and only if the name is left.
    written: Written<'a>,
    events: Vec<Event>,
    /// What was set on the table that has the name now.
    chain: Chain,
    /// The same after the statements that undo, if one has come since. What goes forward does not build on those.
    undone_chain: Option<Chain>,
    /// How often it had been dropped, alone or with its schema or catalog, when it was last made.
    drops_before_remade: usize,
    /// Where it was last made after a drop.
    remade_in: Option<Part>,
}

impl Followed<'_> {
    fn chain_in(&self, part: Part) -> Chain {
        self.undone_chain.filter(|_| !part.goes_forward).unwrap_or(self.chain)
    }

    fn record(&mut self, event: Event) {
        if event.part.goes_forward {
            (self.chain, self.undone_chain) = (event.chain, None);
        } else {
            self.undone_chain = Some(event.chain);
        }
        self.events.push(event);
    }
}

/// For each securable of the model that the files say something about.
pub fn by_securable<'a>(scripts: &'a [Script], model: &Model) -> FxHashMap<Id, Written<'a>> {
    let (names, drops, chains) = Default::default();
    let mut replay =
        Replay { history: History::of(scripts), names, drops, chains, masked_anywhere: masked_columns(scripts) };
    for (file, script) in replay.history.scripts().into_iter().enumerate() {
        for statement in &script.statements {
            let step = Step { statement, part: Part { goes_forward: !replay.history.undoes(&statement.span), file } };
            statement.actions.iter().for_each(|action| replay.run(step, action, script.is_code));
            for column in replay.history.unmasked_by(statement) {
                replay.lose_mask(step, column);
            }
        }
    }
    let in_model = |(name, Followed { written, events, .. })| {
        Some((model.find(&name)?, Written { states: states::of(&events, &replay.chains), ..written }))
    };
    replay.names.into_iter().filter_map(in_model).collect()
}

fn masked_columns(scripts: &[Script]) -> BTreeSet<(Name, String)> {
    let mut masked = BTreeSet::new();
    for Statement { target, actions, .. } in scripts.iter().flat_map(|script| &script.statements) {
        for action in actions {
            if let Action::SetMask { column, .. } = action {
                masked.insert((target.in_namespace(), column.to_lowercase()));
            }
        }
    }
    masked
}

/// A statement, and where it stands.
#[derive(Clone, Copy)]
struct Step<'a> {
    statement: &'a Statement,
    part: Part,
}

/// Its maps are by [`Name::in_namespace`].
struct Replay<'a> {
    history: History<'a>,
    names: BTreeMap<Name, Followed<'a>>,
    chains: Chains,
    /// How often each name was dropped or renamed away.
    drops: BTreeMap<Name, usize>,
    /// A file that sorts later may have run earlier, so its masks can be lost too.
    masked_anywhere: BTreeSet<(Name, String)>,
}

impl<'a> Replay<'a> {
    fn run(&mut self, step: Step<'a>, action: &Action, is_code: bool) {
        let Statement { target, span, .. } = step.statement;
        let state_of = |function: &Name| if is_generated_mask(function) { GENERATED.into() } else { function.dotted() };
        match action {
            Action::SetMask { column, function } => {
                self.set(step, target, Some(column.to_lowercase()), state_of(function))
            }
            Action::DropMask { column } => self.set(step, target, Some(column.to_lowercase()), DROPPED.into()),
            Action::RowFilter(function) => self.set(step, target, None, state_of(function)),
            Action::DropRowFilter => self.set(step, target, None, DROPPED.into()),
            Action::Drop if self.history.only_takes_away(span) => {}
            Action::Drop => *self.drops.entry(target.in_namespace()).or_default() += 1,
            Action::Create { .. } => {
                self.remake(step, target, EMPTY);
                if matches!(target.kind, Kind::Function | Kind::View) {
                    self.followed(target).written.definitions.push(definition(span, is_code));
                }
            }
            Action::Rename(new_name) if new_name.in_namespace() != target.in_namespace() => {
                self.rename(step, target, new_name)
            }
            _ => {}
        }
    }

    fn followed(&mut self, name: &Name) -> &mut Followed<'a> {
        self.names.entry(name.in_namespace()).or_default()
    }

    fn set(&mut self, step: Step, table: &Name, slot: Slot, state: String) {
        let start = self.followed(table).chain_in(step.part);
        let chain = self.chains.add(start, slot, state);
        self.set_links(step, table, start, chain);
    }

    /// Most columns that are made anew never had a mask. One that had may have come by it under the table's former name.
    fn lose_mask(&mut self, step: Step, column: String) {
        let table = &step.statement.target;
        let (chain, slot) = (self.followed(table).chain, Some(column.clone()));
        if self.masked_anywhere.contains(&(table.in_namespace(), column))
            || self.chains.since(EMPTY, chain).any(|(_, link)| link.slot == slot)
        {
            self.set(step, table, slot, DROPPED.into());
        }
    }

    fn set_links(&mut self, step: Step, table: &Name, start: Chain, chain: Chain) {
        let remade_in = self.followed(table).remade_in;
        let undone_by = remade_in.filter(|part| !self.history.comes_after(&step.statement.span, part.file));
        self.followed(table).record(Event { part: step.part, start, chain, is_remake: false, undone_by });
    }

    /// What takes a name after a drop has only the masks of `chain`. Returns whether there was such a drop.
    fn remake(&mut self, step: Step, name: &Name, chain: Chain) -> bool {
        if self.drops.is_empty() {
            return false;
        }
        let drops = name.lineage().filter_map(|name| self.drops.get(&name)).sum();
        let followed = self.followed(name);
        let was_dropped = std::mem::replace(&mut followed.drops_before_remade, drops) != drops;
        if was_dropped {
            followed.remade_in = Some(step.part);
            followed.record(Event { part: step.part, start: EMPTY, chain, is_remake: true, undone_by: None });
        }
        was_dropped
    }

    /// It takes its masks, its row filter and its definition along.
    fn rename(&mut self, step: Step, old_name: &Name, new_name: &Name) {
        let old = self.followed(old_name);
        let (chain, definition) = (old.chain_in(step.part), old.written.definitions.last().copied());
        if !self.remake(step, new_name, chain) {
            self.add_masks(step, new_name, chain);
        }
        let new = &mut self.followed(new_name).written;
        new.definitions.extend(definition);
        let parent = |name: &Name| name.parts.split_last().map(|(_, parent)| parent.to_vec());
        if parent(new_name) != parent(old_name) {
            new.moved_from = Some(old_name.dotted());
        }
        *self.drops.entry(old_name.in_namespace()).or_default() += 1;
    }

    /// The name was not dropped, so what the files have set under it stays too.
    fn add_masks(&mut self, step: Step, name: &Name, chain: Chain) {
        let held = self.followed(name).chain_in(step.part);
        if self.chains.starts_with(chain, held) {
            return self.set_links(step, name, EMPTY, chain);
        }
        let mut latest = BTreeMap::new();
        for (_, link) in self.chains.since(EMPTY, chain) {
            latest.entry(link.slot.clone()).or_insert_with(|| link.state.clone());
        }
        latest.into_iter().for_each(|(slot, state)| self.set(step, name, slot, state));
    }
}
