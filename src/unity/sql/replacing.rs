//! A new owner, path, credential or name leaves the earlier one possible, unless its statement is sure to run later.

use std::mem::take;

use super::{Action, Author, History, Statement};
use crate::source::{Span, Spanned};
use crate::unity::possible::{Half, Possible, Storage};
use crate::unity::{Id, Kind, Model, Name, Object, Origin, Url};

impl History<'_> {
    /// Runs a statement, and keeps in [`Object::possible`] what it may not replace.
    pub(super) fn run_and_keep_possible(&mut self, model: &mut Model, id: Id, statement: &Statement) {
        let object = &model[id];
        let was_native = !object.foreign
            && object.origin != Origin::Mentioned
            && (object.url.is_some() || object.kind == Kind::Catalog);
        let stays_native = was_native && !self.may_replace(statement, &object.span);
        let mut renamed = None;
        match statement.actions.first() {
            Some(Action::Owner(owner)) => {
                let owner = model.principal(owner);
                let owners = &mut with_present(&mut model[id]).owners;
                self.take_replaced(owners, statement, |owner| &owner.span);
                owners.push(owner);
            }
            Some(Action::Rename(name)) if object.origin != Origin::Spec => {
                renamed = Some((name, self.possible_after_rename(model, id, name, statement)));
            }
            Some(Action::Create { replace: false }) if object.was_created_by_sql() => {
                self.create_again(&mut model[id], id, statement);
            }
            Some(Action::Create { .. }) => {
                if self.may_replace(statement, &statement.span) {
                    self.surely_created.insert(id);
                } else if object.created.is_none() {
                    self.surely_created.remove(&id);
                }
                self.set_storage(&mut model[id], statement);
            }
            _ => self.set_storage(&mut model[id], statement),
        }
        model.run(statement, Author::Person);
        model[id].foreign &= !stays_native;
        if let Some((name, possible)) = renamed
            && let Some(id) = model.find(name)
        {
            model[id].possible = possible;
        }
    }

    /// Takes out the values that the statement is sure to replace.
    fn take_replaced<T>(&self, values: &mut Vec<T>, statement: &Statement, set_by: fn(&T) -> &Span) -> Vec<T> {
        if !self.may_replace(statement, &statement.span) {
            return Vec::new();
        }
        // The files of a series run side by side, so the search ends at the first value from another.
        let of_others = values.iter().rposition(|value| !self.are_of_one_series(set_by(value), &statement.span));
        let start = of_others.map_or(0, |at| at + 1);
        values.extract_if(start.., |value| self.may_replace(statement, set_by(value))).collect()
    }

    fn set_storage(&self, object: &mut Object, statement: &Statement) {
        let (url, credential) = storage_in(statement);
        let half = match (url, credential) {
            (None, None) => return,
            (Some(_), None) => Some(Half::Url),
            (None, Some(_)) => Some(Half::Credential),
            (Some(_), Some(_)) => None,
        };
        let mut half = half.filter(|_| !self.may_replace(statement, &statement.span));
        let present = (object.url.clone(), object.credential.clone());
        let all = &mut with_present(object).storage;
        let is_other_half = |last: &mut Storage| {
            last.half.zip(half).is_some_and(|(theirs, own)| theirs != own)
                && last.set_by.source.path == statement.span.source.path
        };
        if all.pop_if(is_other_half).is_some() {
            half = None;
        }
        let replaced = self.take_replaced(all, statement, |storage| &storage.set_by);
        let earlier = replaced.into_iter().map(|storage| (storage.url, storage.credential)).chain([present]);
        let mut changed = Vec::from_iter(earlier.map(|(earlier_url, earlier_credential)| Storage {
            url: url.cloned().or(earlier_url),
            credential: credential.cloned().or(earlier_credential),
            set_by: statement.span.clone(),
            half,
        }));
        changed.dedup_by(|one, other| one.url == other.url && one.credential == other.credential);
        all.append(&mut changed);
    }

    /// The first CREATE to run decides, and that may be this one.
    fn create_again(&self, object: &mut Object, id: Id, statement: &Statement) {
        let first = object.created.as_ref().and_then(|span| self.position(span));
        let is_too_late =
            self.surely_created.contains(&id) && first.is_some_and(|first| self.comes_after(&statement.span, first));
        if let (Some(url), credential) = storage_in(statement)
            && !is_too_late
        {
            let (url, credential, set_by) = (Some(url.clone()), credential.cloned(), statement.span.clone());
            with_present(object).storage.push(Storage { url, credential, set_by, half: None });
        }
    }

    /// What had the new name may keep it, and what is renamed may keep the old one.
    fn possible_after_rename(&self, model: &mut Model, id: Id, name: &Name, statement: &Statement) -> Possible {
        let mut own = take(with_present(&mut model[id]));
        let old_name = model.name(id);
        let changes_schema = old_name.parts.iter().rev().skip(1).ne(name.parts.iter().rev().skip(1));
        if changes_schema && model[id].external_path().is_some_and(|url| !self.may_replace(statement, &url.span)) {
            own.names.push(old_name);
        }
        let Some(namesake) = model.find(name).filter(|&namesake| namesake != id) else { return own };
        let mut both = take(with_present(&mut model[namesake]));
        self.take_replaced(&mut both.owners, statement, |owner| &owner.span);
        self.take_replaced(&mut both.storage, statement, |storage| &storage.set_by);
        append(&mut both.owners, own.owners);
        append(&mut both.storage, own.storage);
        append(&mut both.names, own.names);
        both
    }
}

/// Copies nothing to an empty list, so that a chain of renames takes linear time.
fn append<T>(list: &mut Vec<T>, mut more: Vec<T>) {
    if list.is_empty() { *list = more } else { list.append(&mut more) }
}

/// What is possible, which starts as what the securable has when hand-written SQL first comes to it.
fn with_present<'o>(object: &'o mut Object) -> &'o mut Possible {
    let Object { possible, owner, url, credential, .. } = object;
    if possible.owners.is_empty() {
        possible.owners.extend(owner.clone());
    }
    if possible.storage.is_empty()
        && let Some(span) = url.as_ref().map(|url| &url.span)
    {
        let (url, credential) = (url.clone(), credential.clone());
        possible.storage.push(Storage { url, credential, set_by: span.clone(), half: None });
    }
    possible
}

fn storage_in(statement: &Statement) -> (Option<&Spanned<Url>>, Option<&Spanned<String>>) {
    statement.actions.iter().fold((None, None), |(url, credential), action| match action {
        Action::Url(url) => (Some(url), credential),
        Action::Credential(credential) => (url, Some(credential)),
        _ => (url, credential),
    })
}
