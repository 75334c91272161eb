//! Following the masks, row filters and definitions of each name through the hand-written files.
//!
//! Nothing proves which file runs last, so each that says something else than the one before it is kept, as in
//! `c.s.hide, then (dropped)`. A new file then shows as a change wherever it sorts.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

use super::definition::definition;
use crate::diff::change::DROPPED;
use crate::unity::sql::{Action, History, Script, Statement};
use crate::unity::{Kind, Model, Name, is_generated_mask};

/// What stands for a mask function that the spec generates. Its name depends on the column's type, and on the release.
pub const GENERATED: &str = "generated";
/// What stands between two states.
pub const THEN: &str = ", then ";

/// A file, or one direction of a migration. What undoes others may never run, so it sorts first and has no last word.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Part {
    goes_forward: bool,
    /// Its position in the [`History`].
    file: usize,
}

/// The function that each part leaves on one column or as one row filter.
#[derive(Default)]
pub struct States(BTreeMap<Part, String>);

impl States {
    /// `first` is what held before any of the files.
    pub fn in_words(&self, first: Option<&str>) -> Option<String> {
        let mut states = Vec::from_iter(first.into_iter().chain(self.0.values().map(String::as_str)));
        states.dedup();
        (!states.is_empty()).then(|| states.join(THEN))
    }

    fn last(&self) -> Option<String> {
        self.0.values().next_back().cloned()
    }
}

/// What the files say about one name, whichever table, view or function has it at the time.
#[derive(Default)]
pub struct Written<'a> {
    /// By column.
    pub masks: BTreeMap<String, States>,
    pub row_filter: States,
    /// The columns of `masks`, and `None` for the row filter, that were set on what has the name now.
    own: BTreeSet<Option<String>>,
    pub definitions: Vec<&'a str>,
    pub decides_access: bool,
    /// Its name in another schema, whose grants it has left for those of this one.
    pub moved_from: Option<String>,
    /// How often it had been dropped, alone or with its schema or catalog, when it was last made.
    drops_before_remade: usize,
    /// Where it was last made after a drop.
    remade_in: Option<Part>,
}

impl Written<'_> {
    /// Of the mask of a column or, with no column, of the row filter.
    fn states(&mut self, column: Option<String>) -> &mut States {
        match column {
            Some(column) => self.masks.entry(column).or_default(),
            None => &mut self.row_filter,
        }
    }
}

/// It is complete only for the names that are in the model.
pub fn by_name<'a>(scripts: &'a [Script], model: &Model) -> BTreeMap<Name, Written<'a>> {
    let mut replay = Replay { model, history: History::of(scripts), names: BTreeMap::new(), drops: BTreeMap::new() };
    for (file, script) in replay.history.scripts().into_iter().enumerate() {
        for statement in &script.statements {
            let step = Step { statement, part: Part { goes_forward: !replay.history.undoes(&statement.span), file } };
            statement.actions.iter().for_each(|action| replay.run(step, action, script.is_code));
        }
    }
    replay.names
}

/// A statement, and where it stands.
#[derive(Clone, Copy)]
struct Step<'a> {
    statement: &'a Statement,
    part: Part,
}

/// Its maps are by [`key`].
struct Replay<'a, 'm> {
    model: &'m Model<'m>,
    history: History<'a>,
    names: BTreeMap<Name, Written<'a>>,
    /// How often each name was dropped or renamed away.
    drops: BTreeMap<Name, usize>,
}

/// The name of the securable at `level` of a name. A table and a view have the same, since one can replace the other.
fn key_at(name: &Name, level: usize) -> Name {
    Name { kind: name.kind_at(level).namespace(), parts: name.parts[..=level].to_vec() }
}

fn key(name: &Name) -> Name {
    Name { kind: name.kind.namespace(), parts: name.parts.clone() }
}

impl<'a> Replay<'a, '_> {
    fn run(&mut self, step: Step<'a>, action: &Action, is_code: bool) {
        let Statement { target, span, .. } = step.statement;
        let state_of = |function: &Name| if is_generated_mask(function) { GENERATED.into() } else { function.dotted() };
        match action {
            Action::SetMask { column, function } => self.set(step, target, Some(column), state_of(function)),
            Action::DropMask { column } => self.set(step, target, Some(column), DROPPED.into()),
            Action::RowFilter(function) => self.set(step, target, None, state_of(function)),
            Action::DropRowFilter => self.set(step, target, None, DROPPED.into()),
            Action::Drop if self.history.only_takes_away(span) => {}
            Action::Drop => *self.drops.entry(key(target)).or_default() += 1,
            Action::Create { .. } => {
                self.remake(step, target);
                if matches!(target.kind, Kind::Function | Kind::View) {
                    self.written(target).definitions.push(definition(span, is_code));
                }
            }
            Action::Rename(new_name) if key(new_name) != key(target) => self.rename(step, target, new_name),
            _ => {}
        }
    }

    fn written(&mut self, name: &Name) -> &mut Written<'a> {
        self.names.entry(key(name)).or_default()
    }

    /// Sets the mask of a column or, with no column, the row filter.
    fn set(&mut self, step: Step, table: &Name, column: Option<&str>, state: String) {
        let written = self.names.entry(key(table)).or_default();
        let (column, remade_in) = (column.map(str::to_lowercase), written.remade_in);
        written.own.insert(column.clone());
        let states = written.states(column);
        // A file that makes the table anew may run after this one, though it sorts before it.
        if let Some(remade_in) = remade_in
            && !self.history.comes_after(&step.statement.span, remade_in.file)
        {
            states.0.entry(remade_in).or_insert_with(|| DROPPED.into());
        }
        states.0.insert(step.part, state);
    }

    /// What takes a name after a drop has none of the masks of what had that name before.
    fn remake(&mut self, step: Step, name: &Name) {
        if self.drops.is_empty() {
            return;
        }
        let drops = (0..name.parts.len()).filter_map(|level| self.drops.get(&key_at(name, level))).sum();
        let written = self.written(name);
        if std::mem::replace(&mut written.drops_before_remade, drops) != drops {
            written.remade_in = Some(step.part);
            if step.part.goes_forward {
                written.own.clear();
            }
            for states in written.masks.values_mut().chain([&mut written.row_filter]).filter(|one| !one.0.is_empty()) {
                states.0.insert(step.part, DROPPED.into());
            }
        }
    }

    /// It takes its masks, its row filter and its definition along.
    fn rename(&mut self, step: Step, old_name: &Name, new_name: &Name) {
        self.remake(step, new_name);
        self.pass_on_masks(step, old_name, new_name);
        let definition = self.written(old_name).definitions.last().copied();
        let new = self.written(new_name);
        new.definitions.extend(definition);
        let parent = |name: &Name| name.parts.split_last().map(|(_, parent)| parent.to_vec());
        if parent(new_name) != parent(old_name) {
            new.moved_from = Some(old_name.dotted());
        }
        *self.drops.entry(key(old_name)).or_default() += 1;
    }

    fn pass_on_masks(&mut self, step: Step, old_name: &Name, new_name: &Name) {
        // Nothing asks about a name that is gone in the end, so a chain of renames need not copy each mask at each step.
        let are_gone = [old_name, new_name].iter().all(|name| self.model.find(name).is_none());
        let may_move = are_gone && step.part.goes_forward && self.written(new_name).own.is_empty();
        let old = self.written(old_name);
        if may_move {
            let moved = (take(&mut old.masks), take(&mut old.row_filter), take(&mut old.own));
            let new = self.written(new_name);
            (new.masks, new.row_filter, new.own) = moved;
            return;
        }
        for column in old.own.clone() {
            if let Some(state) = self.written(old_name).states(column.clone()).last() {
                self.set(step, new_name, column.as_deref(), state);
            }
        }
    }
}
