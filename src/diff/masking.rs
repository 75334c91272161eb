//! What hand-written SQL does to hide data: masks, row filters, and the functions and views that decide who sees what.
//!
//! Nothing proves which file runs last, so each that says something else than the one before it is kept, as in
//! `c.s.hide, then (dropped)`. A new file then shows as a change wherever it sorts.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::assignments::words;
use super::change::{DROPPED, is_guarding};
use super::pair::Pair;
use crate::project::Project;
use crate::source::{Span, hex_digest};
use crate::unity::sql::{Action, History, Script, Statement};
use crate::unity::{Id, Kind, MASK_PREFIX, Mask, Model, Name};

/// What stands for a mask function that the spec generates. Its name depends on the column's type, and on the release.
const GENERATED: &str = "generated";
/// What stands for the definition of a mask function that no file creates.
const ELSEWHERE: &str = "defined elsewhere";
/// A definition that calls one of these shows different people different data.
const ASK_WHO: [&str; 4] = ["is_account_group_member", "is_member", "current_user", "session_user"];

/// What each file leaves, in the order of running.
#[derive(Default)]
struct States {
    states: Vec<String>,
    last_file: Option<usize>,
}

impl States {
    fn set(&mut self, file: usize, state: &str) {
        if self.last_file.replace(file) == Some(file) {
            self.states.pop();
        }
        self.states.push(state.into());
    }

    /// `first` is what held before any of the files.
    fn in_words(&self, first: Option<&str>) -> Option<String> {
        let mut states = Vec::from_iter(first.into_iter().chain(self.states.iter().map(String::as_str)));
        states.dedup();
        (!states.is_empty()).then(|| states.join(", then "))
    }
}

#[derive(Default)]
struct Written<'a> {
    masks: BTreeMap<String, States>,
    row_filter: States,
    /// A table that is dropped and created again has only what its new definition gives.
    is_dropped: bool,
    definitions: Vec<&'a str>,
    decides_access: bool,
    /// Its name in another schema, whose grants it has left for those of this one.
    moved_from: Option<String>,
}

#[derive(Default)]
pub struct Masking<'a>(FxHashMap<Id, Written<'a>>);

impl<'a> Masking<'a> {
    pub fn of(scripts: &'a [Script], model: &Model) -> Self {
        let mut masking = Self::default();
        for (file, script) in History::of(scripts).scripts().into_iter().enumerate() {
            for statement in &script.statements {
                masking.note_move(statement, model);
                let Some(id) = model.find(&statement.target) else { continue };
                for action in &statement.actions {
                    let is_definition = matches!(statement.target.kind, Kind::Function | Kind::View);
                    if is_definition && matches!(action, Action::Create { .. }) {
                        masking.0.entry(id).or_default().definitions.push(definition(&statement.span, script.is_code));
                    } else {
                        masking.run(id, file, action);
                    }
                }
            }
        }
        masking.find_deciding_definitions(model);
        masking
    }

    fn note_move(&mut self, Statement { target, actions, .. }: &Statement, model: &Model) {
        let parent = |name: &Name| name.parts.split_last().map(|(_, parent)| parent.to_vec());
        for action in actions {
            if let Action::Rename(name) = action
                && parent(name) != parent(target)
                && let Some(id) = model.find(name)
            {
                self.0.entry(id).or_default().moved_from = Some(target.dotted());
            }
        }
    }

    fn run(&mut self, table: Id, file: usize, action: &Action) {
        let name = |function: &Name| {
            let is_generated = function.parts.last().is_some_and(|part| part.starts_with(MASK_PREFIX));
            if is_generated { GENERATED.to_owned() } else { function.dotted() }
        };
        let mut mask = |column: &str, state: &str| {
            self.0.entry(table).or_default().masks.entry(column.to_lowercase()).or_default().set(file, state);
        };
        match action {
            Action::SetMask { column, function } => mask(column, &name(function)),
            Action::DropMask { column } => mask(column, DROPPED),
            Action::RowFilter(function) => self.0.entry(table).or_default().row_filter.set(file, &name(function)),
            Action::DropRowFilter => self.0.entry(table).or_default().row_filter.set(file, DROPPED),
            Action::Drop => self.0.entry(table).or_default().is_dropped = true,
            Action::Create { .. } => {
                if let Some(written) = self.0.get_mut(&table)
                    && std::mem::take(&mut written.is_dropped)
                {
                    let all = written.masks.values_mut().chain([&mut written.row_filter]);
                    all.filter(|one| !one.states.is_empty()).for_each(|one| one.set(file, DROPPED));
                }
            }
            _ => {}
        }
    }

    /// Masks and row filters, whatever asks who the user is, and the functions that those call.
    fn find_deciding_definitions(&mut self, model: &Model) {
        let mut by_name = FxHashMap::<&str, Vec<Id>>::default();
        let mut pending = Vec::new();
        for (&id, written) in self.0.iter().filter(|(_, written)| !written.definitions.is_empty()) {
            if model[id].kind == Kind::Function {
                by_name.entry(&model[id].name).or_default().push(id);
            }
            if model[id].is_mask || written.definitions.iter().any(|text| asks_who(text)) {
                pending.push(id);
            }
        }
        while let Some(written) = pending.pop().and_then(|id| self.0.get_mut(&id)) {
            written.decides_access = true;
            let called = written.definitions.iter().flat_map(|text| words(text));
            pending.extend(called.filter_map(|word| by_name.remove(word.to_lowercase().as_str())).flatten());
        }
    }

    /// By column.
    pub fn masks(&self, model: &Model, table: Id) -> BTreeMap<String, String> {
        let by_hand = self.0.get(&table).map(|written| &written.masks);
        let mut masks = BTreeMap::new();
        for (column, states) in by_hand.into_iter().flatten() {
            masks.extend(states.in_words(None).map(|functions| (column.clone(), functions)));
        }
        for column in model[table].pii_columns().iter().map(|column| column.to_lowercase()) {
            // With nobody cleared, no mask is generated.
            let is_absent = model.principals.pii_cleared.is_none()
                || model.masks.get(&(table, column.clone())).is_some_and(|mask| mask.value == Mask::Absent);
            let functions = match by_hand.and_then(|masks| masks.get(&column)) {
                Some(states) => states.in_words(Some(GENERATED)),
                None => (!is_absent).then(|| GENERATED.to_owned()),
            };
            masks.extend(functions.map(|functions| (column, functions)));
        }
        masks
    }

    pub fn row_filter(&self, table: Id) -> Option<String> {
        self.0.get(&table)?.row_filter.in_words(None)
    }

    pub fn moved_from(&self, table: Id) -> Option<String> {
        self.0.get(&table)?.moved_from.clone()
    }

    /// Digests of the definitions of a function or view that decides who sees what.
    pub fn body(&self, project: &Project, model: &Model, id: Id) -> Option<String> {
        let object = &model[id];
        let by_hand = self.0.get(&id).filter(|written| written.decides_access);
        if by_hand.is_none() && !object.is_mask {
            return None;
        }
        let mut definitions = by_hand.map(|written| written.definitions.clone()).unwrap_or_default();
        match &object.created {
            // The generator's own text may change with a release, which needs no review.
            Some(span) if project.is_rendered(span) && !project.config.root.join("templates/sql").is_dir() => {}
            Some(span) if by_hand.is_none() => definitions.push(definition(span, false)),
            None if by_hand.is_none() && !object.name.starts_with(MASK_PREFIX) => return Some(ELSEWHERE.into()),
            _ => {}
        }
        let mut digests = Vec::from_iter(definitions.iter().map(|text| digest_of(text)));
        digests.dedup();
        (!digests.is_empty()).then(|| format!("digest {}", digests.join(", then ")))
    }
}

fn asks_who(definition: &str) -> bool {
    words(definition).any(|word| ASK_WHO.iter().any(|function| word.eq_ignore_ascii_case(function)))
}

fn digest_of(definition: &str) -> String {
    hex_digest(&String::from_iter(definition.split_whitespace()), 4)
}

/// Like [`Masking::body`], for a view that Terraform creates.
pub fn body_of_view(definition: &str) -> Option<String> {
    asks_who(definition).then(|| format!("digest {}", digest_of(definition)))
}

/// Whether a change of a mask or a row filter may show more.
pub fn loosens(functions: Pair<&str>) -> bool {
    // One that is newly dropped was set somewhere else.
    is_guarding(functions.old) || (functions.old.is_none() && !is_guarding(functions.new))
}

/// A statement's span ends at the name of its securable, and the definition comes after that.
fn definition(start: &Span, is_code: bool) -> &str {
    const QUOTES: [[&str; 2]; 6] = [["'", "'"], ["\"", "\""], ["`", "`"], ["$$", "$$"], ["--", "\n"], ["/*", "*/"]];
    let rest = &start.source.text[start.range().end..];
    // In code the quotes are the language's own, so only the end of a long string or of the cell is certain.
    let ends: &[&str] = if is_code { &["\"\"\"", "'''", "\\\"\\\"\\\"", "# COMMAND"] } else { &[";", "-- COMMAND"] };
    let mut at = 0;
    while let Some(next) = rest[at..].chars().next() {
        if ends.iter().any(|end| rest[at..].starts_with(end)) {
            break;
        }
        at += match QUOTES.iter().find(|[open, _]| !is_code && rest[at..].starts_with(open)) {
            Some([open, close]) => {
                let inside = &rest[at + open.len()..];
                let mut closings = inside.match_indices(close).map(|(end, _)| end);
                let end = closings.find(|&end| *close != "'" || !is_escaped(&inside[..end]));
                open.len() + end.map_or(inside.len(), |end| end + close.len())
            }
            None => next.len_utf8(),
        };
    }
    &rest[..at]
}

/// Whether a backslash escapes what follows this text.
fn is_escaped(before: &str) -> bool {
    (before.len() - before.trim_end_matches('\\').len()) % 2 == 1
}
