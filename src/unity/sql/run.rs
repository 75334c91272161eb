//! What a statement does to the model.

use super::{Action, Statement};
use crate::finding::{Finding, Rule, Severity};
use crate::source::{Span, Spanned};
use crate::unity::masks::is_generated_mask;
use crate::unity::model::LateGrant;
use crate::unity::{Class, Id, Mask, Model, Origin, Reason, privilege};

#[derive(Clone, Copy, PartialEq)]
pub enum Author {
    Generator,
    Person,
}

impl Model<'_> {
    /// A statement that only repeats the spec changes nothing, so a fault is reported in the spec and not here too.
    pub fn run(&mut self, Statement { span, target, actions, .. }: &Statement, author: Author) {
        let id = self.mention(target, span);
        let declared = self[id].origin == Origin::Spec;
        for action in actions {
            match action {
                Action::Create { replace: false } if self[id].was_created_by_sql() => return,
                Action::Create { .. } => {
                    if author == Author::Person && self.settings.is_some() && is_generated_mask(target) {
                        self.redefined_masks.push((id, span.clone()));
                    }
                    self.remake(id, None, span);
                    let object = &mut self[id];
                    object.created.get_or_insert_with(|| span.clone());
                    if object.origin == Origin::Mentioned {
                        (object.origin, object.kind, object.span) = (Origin::Sql, target.kind, span.clone());
                    }
                }
                // It stays in the model, because the generated SQL would bring it back.
                Action::Drop | Action::Rename(_) if declared => self[id].drops_by_hand += 1,
                Action::Drop => self.remove(id),
                Action::Rename(name) => match self.find(name) {
                    Some(namesake) if namesake != id => self.rename_onto(id, namesake, span),
                    _ => self.rename(id, name, span),
                },
                Action::Owner(owner) => {
                    let owner = self.principal_in_sql(id, owner);
                    replace_if_different(&mut self[id].owner, &owner);
                    self[id].transferred = Some(span.clone());
                }
                Action::Grant { privileges, grantee } => {
                    // Generated SQL with no deployer has one finding of its own, in the spec.
                    if author == Author::Person || self.principals.deployer.is_some() {
                        self.late_grants.extend(self.lost_by_transfer(id).map(|transfer| LateGrant {
                            securable: id,
                            grant: span.clone(),
                            transfer,
                        }));
                    }
                    let grantee = self.principal_in_sql(id, grantee);
                    privileges.iter().for_each(|privilege| self.grant(id, &grantee, privilege, Reason::Stated));
                    if self[id].has_grant(&grantee, privilege::MANAGE)
                        && self.principals.class(&grantee) != Class::Group
                    {
                        self[id].first_manager.get_or_insert(grantee.value);
                    }
                }
                Action::Revoke { privileges, grantee } => {
                    let grantee = self.principal_in_sql(id, grantee);
                    let keep: fn(Reason) -> bool = match author {
                        Author::Generator => |reason| reason != Reason::Stated,
                        Author::Person => |reason| reason == Reason::Declared,
                    };
                    privileges.iter().for_each(|privilege| self.revoke(id, &grantee, privilege, keep));
                }
                Action::Url(url) => replace_if_different(&mut self[id].url, url),
                Action::Credential(name) => replace_if_different(&mut self[id].credential, name),
                Action::Comment(_) if declared => {}
                Action::Comment(text) => self[id].comment = Some(text.clone()),
                Action::Foreign => self[id].foreign = true,
                Action::Tag { key, value } => self[id].personal_data |= self.is_pii_tag(key, value),
                Action::SetMask { column, function } => {
                    let mask = if is_generated_mask(function) { Mask::Generated } else { Mask::Other };
                    self.set_mask(id, column, mask, span);
                    self[id].personal_data = true;
                    let function = self.mention(function, span);
                    self[function].is_mask = true;
                }
                Action::DropMask { column } => self.set_mask(id, column, Mask::Absent, span),
                Action::RowFilter(function) => {
                    let function = self.mention(function, span);
                    self[function].is_mask = true;
                }
                Action::DropRowFilter | Action::Columns(_) => {}
                Action::Optimize => self[id].optimized = true,
                Action::Vacuum => self[id].vacuumed = true,
            }
        }
    }

    /// A declared table that was dropped, alone or with its schema, comes back with no masks but those of `source`.
    fn remake(&mut self, id: Id, source: Option<Id>, span: &Span) {
        let drops = self.lineage(id).map(|id| self[id].drops_by_hand).sum();
        if std::mem::replace(&mut self[id].drops_before_remade, drops) == drops {
            return;
        }
        for column in self[id].pii_columns() {
            let mask = source.and_then(|source| self.masks.get(&(source, column.to_lowercase())));
            self.set_mask(id, column, mask.map_or(Mask::Absent, |mask| mask.value), span);
        }
    }

    /// The files already say something about the new name. That may be applied after the rename, so it still counts.
    fn rename_onto(&mut self, id: Id, namesake: Id, span: &Span) {
        let is_declared = !matches!(self[namesake].origin, Origin::Mentioned | Origin::Sql);
        let (kept, merged) = if is_declared { (namesake, id) } else { (id, namesake) };
        self[kept].personal_data |= self[merged].personal_data;
        let mut added = std::mem::take(&mut self[merged].grants);
        // Moving the fewer keeps the time linear when one name is replaced again and again.
        if !is_declared && added.len() > self[kept].grants.len() {
            std::mem::swap(&mut added, &mut self[kept].grants);
        }
        for (grantee, grants) in added {
            grants.into_iter().for_each(|grant| self[kept].keep_grant(grantee.clone(), grant));
        }
        let (owner, url) = (self[merged].owner.take(), self[merged].url.take());
        if is_declared {
            owner.iter().for_each(|owner| replace_if_different(&mut self[kept].owner, owner));
            url.iter().for_each(|url| replace_if_different(&mut self[kept].url, url));
            self.remake(kept, Some(merged), span);
            self.remove(merged);
        } else {
            // The owner of a table that these files created under that name goes with that table.
            if self[kept].owner.is_none() && self[merged].origin == Origin::Mentioned {
                self[kept].owner = owner;
            }
            self.rename(id, &self.name(namesake), span);
        }
    }

    fn principal_in_sql(&mut self, id: Id, written: &Spanned<String>) -> Spanned<String> {
        let principal = self.principal(written);
        if self.principals.is_alias(written) {
            let message = format!("SQL knows the service principal `{written}` only by its application id");
            let finding = Finding::new(Rule::InvalidStatement, &written.span, message).severity(Severity::Warning);
            self.findings.push(finding.subject(self.name(id).dotted()).help(format!("write `{principal}`")));
        }
        principal
    }
}

fn replace_if_different<T: Clone + PartialEq>(place: &mut Option<Spanned<T>>, value: &Spanned<T>) {
    if place.as_ref() != Some(value) {
        *place = Some(value.clone());
    }
}
