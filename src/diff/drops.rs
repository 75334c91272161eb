//! The securables that hand-written SQL drops, and does not make again.

use std::collections::BTreeMap;

use super::scope::Side;
use super::subject::Place;
use crate::source::Span;
use crate::unity::Name;
use crate::unity::sql::{Action, History, Script};

/// The DROP of each, by [`Name::in_namespace`].
#[derive(Default)]
pub struct Drops(pub BTreeMap<Name, Place>);

impl Drops {
    /// A file or part that undoes others is no part of a deploy, so it counts for nothing.
    pub fn of(side: &Side, scripts: &[Script]) -> Self {
        let (history, mut drops) = (History::of(scripts), BTreeMap::<Name, (usize, &Span)>::new());
        for (file, script) in history.scripts().into_iter().enumerate() {
            for statement in script.statements.iter().filter(|statement| !history.undoes(&statement.span)) {
                let made = match statement.actions.first() {
                    Some(Action::Drop) => {
                        drops.insert(statement.target.in_namespace(), (file, &statement.span));
                        continue;
                    }
                    _ if drops.is_empty() => continue,
                    Some(Action::Create { .. }) => statement.target.in_namespace(),
                    Some(Action::Rename(name)) => name.in_namespace(),
                    _ => continue,
                };
                if drops.get(&made).is_some_and(|&(earlier, _)| history.comes_after(&statement.span, earlier)) {
                    drops.remove(&made);
                }
            }
        }
        let in_scope = drops.into_iter().filter(|(_, (_, span))| side.covers(&span.source.path));
        Self(in_scope.map(|(name, (_, span))| (name, side.place(span))).collect())
    }

    /// Those that `earlier` does not have.
    pub fn since(&self, earlier: &Drops) -> Drops {
        let added = self.0.iter().filter(|(name, _)| !earlier.0.contains_key(name));
        Self(added.map(|(name, place)| (name.clone(), place.clone())).collect())
    }

    /// Whether it is dropped, alone or with its schema or catalog.
    pub fn covers(&self, name: &Name) -> bool {
        name.lineage().any(|name| self.0.contains_key(&name))
    }
}
