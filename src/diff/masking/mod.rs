//! What hand-written SQL does to hide data: masks, row filters, and the functions and views that decide who sees what.

mod chains;
mod definition;
mod replay;
mod states;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::assignments::words;
use super::change::{DROPPED, is_guarding};
use super::pair::Pair;
use crate::project::Project;
use crate::source::hex_digest;
use crate::unity::sql::Script;
use crate::unity::{Id, Kind, MASK_PREFIX, Mask, Model};
use definition::definition;
use replay::{GENERATED, Written};
use states::THEN;

/// What stands for the definition of a mask function that no file creates.
const ELSEWHERE: &str = "defined elsewhere";
/// A definition that calls one of these shows different people different data.
const ASK_WHO: [&str; 4] = ["is_account_group_member", "is_member", "current_user", "session_user"];

pub struct Masking<'a>(FxHashMap<Id, Written<'a>>);

impl<'a> Masking<'a> {
    pub fn of(scripts: &'a [Script], model: &Model) -> Self {
        let mut masking = Self(replay::by_securable(scripts, model));
        masking.find_deciding_definitions(model);
        masking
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
        let by_hand = self.0.get(&table).map(|written| &written.states);
        let mut masks = BTreeMap::new();
        for (slot, states) in by_hand.into_iter().flatten() {
            masks.extend(slot.clone().zip(states.in_words(None)));
        }
        for column in model[table].pii_columns().iter().map(|column| column.to_lowercase()) {
            // With nobody cleared, no mask is generated.
            let is_absent = model.principals.pii_cleared.is_none()
                || model.masks.get(&(table, column.clone())).is_some_and(|mask| mask.value == Mask::Absent);
            let functions = match by_hand.and_then(|states| states.get(&Some(column.clone()))) {
                Some(states) => states.in_words(Some(GENERATED)),
                None => (!is_absent).then(|| GENERATED.to_owned()),
            };
            masks.extend(functions.map(|functions| (column, functions)));
        }
        masks
    }

    pub fn row_filter(&self, table: Id) -> Option<String> {
        self.0.get(&table)?.states.get(&None)?.in_words(None)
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
        (!digests.is_empty()).then(|| format!("digest {}", digests.join(THEN)))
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
    match (functions.old, functions.new) {
        // One that is newly dropped was set somewhere else.
        (None, new) => !is_guarding(new),
        (Some(DROPPED), _) => false,
        (old, _) if is_guarding(old) => true,
        // The drop may not run last. So only a state that comes or goes at the end is sure to show no more.
        (Some(old), Some(new)) => old.split(THEN).zip(new.split(THEN)).any(|(was, is)| was != is),
        (Some(_), None) => true,
    }
}
