//! The order of hand-written files, and what a statement in one of them may clear of an earlier one's work.
//!
//! Nothing says that two files are both run, or in which order, unless they are numbered migrations of one folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Action, Columns, Script, Statement};
use crate::source::{Span, Spanned};
use crate::unity::{Class, Grant, Id, Mask, Model, Origin, Reason};

/// A file's place in the order of running.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    is_teardown: bool,
    /// The path up to the number, which the migrations of one folder share.
    series: PathBuf,
    /// The parts of a version such as `V1_10`. Empty for a file with no number.
    number: Vec<u128>,
}

impl Place {
    fn of(path: &Path) -> Self {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
        let (prefix, rest) = stem.split_at(stem.find(|c: char| c.is_ascii_digit()).unwrap_or(stem.len()));
        let mut number = Vec::new();
        for part in rest.split(['.', '_', '-', ' ']) {
            let digits = &part[..part.find(|c: char| !c.is_ascii_digit()).unwrap_or(part.len())];
            number.extend(digits.parse::<u128>());
            if digits.is_empty() || digits != part {
                break;
            }
        }
        let series = if number.is_empty() { path.to_owned() } else { path.with_file_name(format!("{prefix}0")) };
        // Flyway's undo migrations are `U1__name.sql`.
        let is_teardown = prefix == "u" && !number.is_empty() || is_teardown(path, &stem);
        Self { is_teardown, series, number }
    }

    fn follows(&self, earlier: &Place) -> bool {
        self.series == earlier.series && self.number > earlier.number
    }
}

fn is_teardown(path: &Path, stem: &str) -> bool {
    const ANYWHERE: [&str; 7] = ["teardown", "rollback", "rollbacks", "undo", "revert", "downgrade", "uninstall"];
    // `V5__cleanup_old_grants.sql` is a migration like any other.
    const ALONE: [&str; 5] = ["cleanup", "destroy", "reset", "drop", "dropall"];
    let words: Vec<&str> = stem.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).collect();
    let folder = path.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy().to_lowercase();
    let joined = words.concat();
    words.iter().any(|word| ANYWHERE.contains(word))
        || ["teardown", "rollback"].iter().any(|word| joined.contains(word))
        || ALONE.contains(&joined.as_str())
        || words.last() == Some(&"down")
        || ANYWHERE.iter().chain(&["cleanup", "down"]).any(|word| *word == folder)
}

fn last_making(script: &Script) -> Option<usize> {
    let makes = |action: &Action| matches!(action, Action::Create { .. } | Action::Rename(_));
    Some(script.statements.iter().rfind(|statement| statement.actions.iter().any(makes))?.span.range().start)
}

/// Runs hand-written files on a model.
pub struct History<'a> {
    /// In the order of running. The files of a series are side by side.
    scripts: Vec<(Place, &'a Script)>,
    positions: FxHashMap<&'a Path, usize>,
    /// By position, the offset of the file's last CREATE or RENAME.
    last_makings: Vec<Option<usize>>,
    /// The positions of the files that have named each securable, or something in it.
    named_by: FxHashMap<Id, Vec<usize>>,
    /// The securables with a CREATE that runs whenever its file does.
    pub(super) surely_created: FxHashSet<Id>,
    columns: Columns,
}

impl<'a> History<'a> {
    pub fn of(scripts: impl IntoIterator<Item = &'a Script>) -> Self {
        let mut scripts: Vec<_> = scripts.into_iter().map(|script| (Place::of(&script.source.path), script)).collect();
        scripts.sort_by(|a, b| a.0.cmp(&b.0));
        let paths = scripts.iter().map(|(_, script)| script.source.path.as_path());
        let last_makings = scripts.iter().map(|(_, script)| last_making(script)).collect();
        let (named_by, surely_created, columns) = Default::default();
        Self { positions: paths.zip(0..).collect(), scripts, last_makings, named_by, surely_created, columns }
    }

    /// Each in turn is to have its statements passed to [`Self::run`].
    pub fn scripts(&self) -> Vec<&'a Script> {
        self.scripts.iter().map(|(_, script)| *script).collect()
    }

    pub fn run(&mut self, model: &mut Model, statement: &Statement) {
        let id = model.mention(&statement.target, &statement.span);
        if self.is_doubtful_drop(model, id, statement) {
            // A CREATE that follows must still be judged.
            model[id].created = None;
            return;
        }
        if self.only_puts_back(model, id, statement) {
            return;
        }
        for column in self.unmasked_by(statement) {
            model.set_mask(id, &column, Mask::Absent, &statement.span);
        }
        let (grants, masks) = (self.standing_grants(model, id, statement), self.standing_masks(model, id, statement));
        self.run_and_keep_possible(model, id, statement);
        grants.into_iter().for_each(|(grantee, grant)| model[id].keep_grant(grantee, grant));
        model.masks.extend(masks.into_iter().map(|(column, mask)| ((id, column), mask)));
        let position = self.position(&statement.span);
        for id in model.lineage(id) {
            let files = self.named_by.entry(id).or_default();
            if files.last() != position.as_ref() {
                files.extend(position);
            }
        }
    }

    /// See [`Columns::unmasked_by`]. Call it once for each statement, in order.
    pub fn unmasked_by(&mut self, statement: &Statement) -> BTreeSet<String> {
        if self.undoes(&statement.span) { BTreeSet::new() } else { self.columns.unmasked_by(statement) }
    }

    /// `None` for a place outside the hand-written SQL: in the spec, a bundle or a generated file.
    pub(super) fn position(&self, span: &Span) -> Option<usize> {
        self.positions.get(span.source.path.as_path()).copied()
    }

    fn is_in_teardown(&self, span: &Span) -> bool {
        self.position(span).is_some_and(|position| self.scripts[position].0.is_teardown)
    }

    /// Whether it stands in a teardown file, or in the `Down` part of a migration.
    pub fn undoes(&self, span: &Span) -> bool {
        let undo_start = self.position(span).and_then(|position| self.scripts[position].1.undo_start);
        self.is_in_teardown(span) || undo_start.is_some_and(|start| start <= span.range().start)
    }

    /// Whether a DROP here only undoes a migration. What later files create then replaces nothing.
    pub fn only_takes_away(&self, span: &Span) -> bool {
        self.undoes(span) && self.position(span).and_then(|at| self.last_makings[at]) < Some(span.range().start)
    }

    /// Whether it stands in the file at `earlier`, or in a later migration of the same series.
    pub fn comes_after(&self, span: &Span, earlier: usize) -> bool {
        let follows = |position: usize| self.scripts[position].0.follows(&self.scripts[earlier].0);
        self.position(span).is_some_and(|position| position == earlier || follows(position))
    }

    /// Whether the statement is sure to run after what the file at `earlier` has done so far.
    fn may_clear(&self, statement: &Statement, earlier: usize) -> bool {
        statement.is_certain && !self.undoes(&statement.span) && self.comes_after(&statement.span, earlier)
    }

    /// Whether the statement is sure to run after what is written at `earlier`, which is never so for the spec.
    pub(super) fn may_replace(&self, statement: &Statement, earlier: &Span) -> bool {
        self.position(earlier).is_some_and(|earlier| self.may_clear(statement, earlier))
    }

    pub(super) fn are_of_one_series(&self, one: &Span, other: &Span) -> bool {
        let series = |span| self.position(span).map(|position| &self.scripts[position].0.series);
        series(one) == series(other)
    }

    /// A DROP that is not sure to follow all that has named its securable.
    fn is_doubtful_drop(&self, model: &Model, id: Id, statement: &Statement) -> bool {
        if !matches!(statement.actions[..], [Action::Drop]) || model[id].origin == Origin::Spec {
            return false;
        }
        let files = self.named_by.get(&id).map_or(&[][..], Vec::as_slice);
        // Since files are run in order, the first and the last two speak for all.
        let mut ends = files.first().into_iter().chain(files.iter().rev().take(2));
        self.position(&model[id].span).is_none() || !ends.all(|&earlier| self.may_clear(statement, earlier))
    }

    /// A statement that undoes a CREATE, or a change of name, owner, path or credential. The change is what has to be judged.
    fn only_puts_back(&self, model: &Model, id: Id, Statement { span, actions, .. }: &Statement) -> bool {
        let object = &model[id];
        let is_by_hand = |span: &Span| self.position(span).is_some();
        let puts_back = |action: &Action| match action {
            Action::Drop => self.only_takes_away(span),
            Action::Rename(_) => object.origin != Origin::Spec,
            // To hand something to a person is a fault wherever it stands.
            Action::Owner(owner) if model.principals.class(owner) == Class::Group => match &object.owner {
                Some(former) => is_by_hand(&former.span) || self.is_in_teardown(span),
                None => object.created.as_ref().is_some_and(|created| !self.undoes(created)),
            },
            Action::Url(_) => object.url.as_ref().is_some_and(|former| is_by_hand(&former.span)),
            Action::Credential(_) => object.credential.as_ref().is_some_and(|former| is_by_hand(&former.span)),
            _ => false,
        };
        actions.first().is_some_and(puts_back) && self.undoes(span)
    }

    /// The grants that a REVOKE may not clear, each with its grantee.
    fn standing_grants(&self, model: &Model, id: Id, statement: &Statement) -> Vec<(String, Grant)> {
        let stands = |grant: &&Grant| grant.reason == Reason::Stated && !self.may_replace(statement, &grant.grantee);
        let mut standing = Vec::new();
        for action in &statement.actions {
            let Action::Revoke { grantee, .. } = action else { continue };
            let grantee = model.principal(grantee).value;
            let held = model[id].grants.get(grantee.as_str()).into_iter().flatten();
            standing.extend(held.filter(stands).map(|grant| (grantee.clone(), grant.clone())));
        }
        standing
    }

    /// The `pii` columns that SQL has taken the generated mask from, and that a SET MASK may not mend.
    ///
    /// One in a branch of the same file may, since code often drops a mask and sets it again in the same function.
    fn standing_masks(&self, model: &Model, id: Id, statement: &Statement) -> Vec<(String, Spanned<Mask>)> {
        let span = &statement.span;
        let stands = |mask: &&Spanned<Mask>| {
            let Some(earlier) = self.position(&mask.span) else { return false };
            let runs = statement.is_certain || self.position(span) == Some(earlier);
            let mends = runs && self.comes_after(span, earlier) && (!self.undoes(span) || self.undoes(&mask.span));
            mask.value != Mask::Generated && !mends
        };
        let mut standing = Vec::new();
        for action in &statement.actions {
            let Action::SetMask { column, .. } = action else { continue };
            let column = column.to_lowercase();
            if model[id].pii_columns().iter().any(|listed| listed.to_lowercase() == column) {
                let mask = model.masks.get(&(id, column.clone())).filter(stands);
                standing.extend(mask.map(|mask| (column, mask.clone())));
            }
        }
        standing
    }
}
