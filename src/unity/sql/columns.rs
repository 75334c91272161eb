//! A mask belongs to its column, so it is lost when the column is made anew or left out of a replaced table.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

use super::cursor::Cursor;
use super::lexer::{Class, Token};
use super::{Action, Statement};
use crate::unity::{Name, is_placeholder};

/// What a statement does to a table's columns. Their names are in lower case.
pub enum ColumnChange {
    /// They are dropped, or get other names.
    Removed(Vec<String>),
    /// They are added, or other columns get these names.
    Added(Vec<String>),
    /// From now on the table has only these.
    Replaced(Vec<String>),
}

/// The changes of an ALTER TABLE. The cursor stands after the table's name.
pub fn in_alter(cursor: &Cursor) -> Vec<ColumnChange> {
    let after = |phrases: &[&str]| {
        let phrase = phrases.iter().find(|phrase| cursor.sees(phrase))?;
        let start = cursor.at + phrase.split(' ').count();
        let skipped = ["IF EXISTS", "IF NOT EXISTS"].into_iter().find(|phrase| cursor.sees_at(start, phrase));
        cursor.tokens.get(start + skipped.map_or(0, |phrase| phrase.split(' ').count())..)
    };
    // The word COLUMN is optional after ADD and DROP, which also begin other clauses.
    if ["CONSTRAINT", "PARTITION", "ROW FILTER"].iter().any(|phrase| cursor.sees_at(cursor.at + 1, phrase)) {
        Vec::new()
    } else if let Some([old, to, new, ..]) = after(&["RENAME COLUMN"])
        && to.is("TO")
    {
        vec![ColumnChange::Removed(names(&[*old])), ColumnChange::Added(names(&[*new]))]
    } else if let Some(list) = after(&["DROP COLUMN", "DROP COLUMNS", "DROP"]) {
        vec![ColumnChange::Removed(names(list))]
    } else if let Some(list) = after(&["ADD COLUMN", "ADD COLUMNS", "ADD"]) {
        vec![ColumnChange::Added(names(list))]
    } else {
        Vec::from_iter(after(&["REPLACE COLUMNS"]).and_then(replacement))
    }
}

/// The list in parentheses that the tokens start with. `None` if there is none, or a template fills it in.
pub fn replacement(tokens: &[Token]) -> Option<ColumnChange> {
    let starts = tokens.first().is_some_and(|first| first.is("(")).then(|| starts_of_items(tokens))?;
    let is_known = |at: &usize| is_name(&tokens[*at]) && !is_placeholder(&tokens[*at].value());
    let is_column_list = starts.first().is_some_and(|&at| !["SELECT", "CONSTRAINT"].iter().any(|it| tokens[at].is(it)));
    (is_column_list && starts.iter().all(is_known)).then(|| ColumnChange::Replaced(names(tokens)))
}

fn is_name(token: &Token) -> bool {
    matches!(token.class, Class::Word | Class::Quoted)
}

/// The columns of a list. `address.city` is a field of one, which leaves the column as it is.
fn names(tokens: &[Token]) -> Vec<String> {
    let is_column = |at: &usize| is_name(&tokens[*at]) && !tokens.get(at + 1).is_some_and(|next| next.is("."));
    starts_of_items(tokens).into_iter().filter(is_column).map(|at| tokens[at].value().to_lowercase()).collect()
}

/// Where each item of a list begins. The list may stand in parentheses.
fn starts_of_items(tokens: &[Token]) -> Vec<usize> {
    let first = usize::from(tokens.first().is_some_and(|first| first.is("(")));
    let (mut starts, mut depth, mut type_depth) = (Vec::new(), 0_usize, 0_usize);
    for (at, token) in tokens.iter().enumerate().skip(first) {
        if token.is(")") && depth == 0 {
            break;
        }
        if depth == 0 && type_depth == 0 && (at == first || tokens[at - 1].is(",")) {
            starts.push(at);
        }
        depth = depth + usize::from(token.is("(")) - usize::from(token.is(")"));
        // Inside parentheses, `<` may compare two values.
        if depth == 0 {
            type_depth = (type_depth + usize::from(token.is("<"))).saturating_sub(usize::from(token.is(">")));
        }
    }
    starts
}

/// Follows the columns of each table, by [`Name::in_namespace`], through the statements that go forward.
#[derive(Default)]
pub struct Columns(BTreeMap<Name, OfTable>);

#[derive(Default)]
struct OfTable {
    masked: BTreeSet<String>,
    removed: BTreeSet<String>,
}

impl Columns {
    /// The columns that have no mask after this statement, whatever they had before it.
    pub fn unmasked_by(&mut self, Statement { target, actions, .. }: &Statement) -> BTreeSet<String> {
        let mut unmasked = BTreeSet::new();
        for action in actions {
            match action {
                Action::Columns(change) => unmasked.extend(self.of(target).apply(change)),
                Action::SetMask { column, .. } => {
                    unmasked.remove(&column.to_lowercase());
                    self.of(target).masked.insert(column.to_lowercase());
                }
                Action::Rename(name) => *self.of(name) = take(self.of(target)),
                _ => {}
            }
        }
        unmasked
    }

    fn of(&mut self, table: &Name) -> &mut OfTable {
        self.0.entry(table.in_namespace()).or_default()
    }
}

impl OfTable {
    /// Returns the columns that lose their masks. One that is only dropped shows nothing, until its name is used again.
    fn apply(&mut self, change: &ColumnChange) -> Vec<String> {
        match change {
            ColumnChange::Removed(names) => {
                names.iter().for_each(|name| _ = self.masked.remove(name));
                self.removed.extend(names.iter().cloned());
                Vec::new()
            }
            ColumnChange::Added(names) => names.iter().filter_map(|name| self.removed.take(name)).collect(),
            ColumnChange::Replaced(names) => {
                let kept = names.iter().filter_map(|name| self.masked.take(name)).collect();
                let left_out = std::mem::replace(&mut self.masked, kept);
                left_out.into_iter().chain(names.iter().filter_map(|name| self.removed.take(name))).collect()
            }
        }
    }
}
