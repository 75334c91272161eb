//! Owners, grants and masks that differ, and the statements that put them back.

use std::collections::BTreeSet;

use super::findings::Drift;
use super::sides;
use crate::check::audit::consequences::OWNER;
use crate::check::audit::drift::EXPORT_AGAIN;
use crate::check::audit::repair::{Holding, Repair, Step};
use crate::diff::Pair;
use crate::export::Listing;
use crate::finding::{Finding, Rule};
use crate::render::governance::mask_function;
use crate::source::{Node, walk};
use crate::unity::{self, Class, Id, Kind, METASTORE, Name, privilege, quote};

impl Drift<'_> {
    pub fn owner(&mut self, id: Id, wanted: &str, actual: &str) {
        let (object, name, principals) = (&self.live.model[id], self.live.model.name(id), &self.spec.principals);
        let span = object.owner.as_ref().map_or(&object.span, |owner| &owner.span);
        let label = principals.label(actual);
        let message = format!("{name} is owned by `{label}`, not by `{}`", principals.label(wanted));
        let finding = self.finding(id, span, &[OWNER, actual], message);
        if self.live.belongs_to_pipeline(id) {
            let help =
                "a pipeline writes it, and has to own it; let its owner create tables here, or delete the pipeline";
            return self.findings.push(finding.help(help));
        }
        let statement = format!("ALTER {} OWNER TO {};", quote::securable(&name), quote::identifier(wanted));
        let all = || [privilege::ALL.to_owned()];
        let mut repair = self.taking(Repair::new(Step::Owner, vec![statement]), self.holding(id, actual, all()));
        repair.gives = Some(self.holding(id, wanted, all()));
        if object.kind.is_data() && object.kind != Kind::View && !self.may_still_write(id, actual) {
            let is_made_here = self.spec.find(&name).is_some_and(|twin| !self.spec[twin].is_made_elsewhere());
            // Another workspace's job, or a tool such as dbt, may write as a service principal too.
            let may_be_writer = !is_made_here && principals.class(actual) == Class::ServicePrincipal;
            repair.is_held_back = !principals.is_deployer(actual) && (self.runners.contains(actual) || may_be_writer);
            let needs = if object.kind == Kind::Volume { "READ VOLUME or WRITE VOLUME" } else { "SELECT or MODIFY" };
            repair.caution = Some(match repair.is_held_back {
                true => {
                    format!("a job may write it as `{label}`, who would lose {needs}; grant both in the spec first")
                }
                false => format!("`{label}` loses {needs} with the ownership"),
            });
        }
        self.report_with(finding, repair);
    }

    /// Whether the spec lets a principal read and write a table or volume that it does not own.
    fn may_still_write(&self, id: Id, principal: &str) -> bool {
        let live = &self.live.model;
        let needs = if live[id].kind == Kind::Volume { ["READ VOLUME", "WRITE VOLUME"] } else { ["SELECT", "MODIFY"] };
        let identities = live.principals.identities(principal);
        let declared: Vec<Id> = live.lineage(id).filter_map(|id| self.spec.find(&live.name(id))).collect();
        let new_owner = sides::governing(self.spec, self.live, id).map(|id| &self.spec[id]);
        let is_granted = |wanted: &&str| {
            declared.iter().any(|&id| identities.iter().any(|name| self.spec[id].has_grant(name, wanted)))
        };
        new_owner.is_some_and(|object| identities.iter().any(|name| object.is_owned_by(name)))
            || needs.iter().all(is_granted)
    }

    pub fn missing_grants(&mut self, id: Id, grantee: &str, wanted: &BTreeSet<String>, actual: &BTreeSet<String>) {
        let name = self.live.model.name(id);
        let Some(declared) = self.spec.find(&name).and_then(|twin| self.spec[twin].grants.get(grantee)) else { return };
        let is_held = |wanted: &str| actual.iter().any(|held| privilege::implies(held, wanted));
        let lacking =
            declared.iter().map(|grant| &grant.privilege).filter(|one| wanted.contains(one.as_str()) && !is_held(one));
        let lacking: Vec<_> = lacking.collect();
        let Some(first) = lacking.first() else { return };
        let privileges: Vec<String> = lacking.iter().map(|privilege| privilege.value.clone()).collect();
        let message = format!("`{}` lacks {} on {name}", self.spec.principals.label(grantee), privileges.join(", "));
        let finding = self.finding(id, &first.span, &["missing grant", grantee, &privileges.join(", ")], message);
        let mut repair = Repair::new(Step::Grant, privileges.iter().map(|one| grant(one, &name, grantee)).collect());
        repair.gives = Some(self.holding(id, grantee, privileges));
        self.report_with(finding, repair);
    }

    pub fn extra_grants(&mut self, id: Id, grantee: &str, wanted: &BTreeSet<String>, actual: &BTreeSet<String>) {
        let name = self.live.model.name(id);
        let held = self.live.model[id].grants.get(grantee).into_iter().flatten().map(|grant| &grant.privilege);
        let (extra, kept): (Vec<_>, Vec<_>) =
            held.partition(|one| actual.contains(one.as_str()) && !wanted.contains(one.as_str()));
        let Some(first) = extra.first() else { return };
        let privileges: Vec<String> = extra.iter().map(|privilege| privilege.value.clone()).collect();
        let label = self.spec.principals.label(grantee);
        let message = format!("`{label}` holds {} on {name}, which the spec does not grant", privileges.join(", "));
        let finding = self.finding(id, &first.span, &["extra grant", grantee, &privileges.join(", ")], message);
        let (on, from) = (quote::securable(&name), quote::identifier(grantee));
        let mut repair = Repair::new(Step::Revoke, Vec::new());
        let (all, single): (Vec<_>, Vec<_>) = privileges.iter().partition(|one| *one == privilege::ALL);
        repair.statements.extend(single.iter().chain(&all).map(|one| format!("REVOKE {one} ON {on} FROM {from};")));
        // Revoking ALL PRIVILEGES also takes the single grants that should stay. SQL has no way around that.
        let mut staying: BTreeSet<&str> = kept.iter().map(|one| one.as_str()).collect();
        staying.extend(wanted.iter().map(String::as_str));
        if !all.is_empty() && !staying.is_empty() {
            repair.statements.extend(staying.iter().map(|one| grant(one, &name, grantee)));
            repair.caution =
                Some("run these together, since revoking ALL PRIVILEGES also takes what is granted again".into());
        }
        let repair = self.taking(repair, self.holding(id, grantee, privileges));
        self.report_with(finding, repair);
    }

    pub fn mask(&mut self, id: Id, column: &str, function: Pair<String>) {
        let name = self.live.model.name(id);
        let Some(twin) = self.spec.find(&name) else { return };
        let Some(written) = self.spec[twin].pii_columns().iter().find(|one| one.to_lowercase() == column) else {
            return;
        };
        let finding = match &function.new {
            None => {
                self.finding(id, &written.span, &["mask", written], format!("column `{written}` of {name} has no mask"))
            }
            Some(actual) => {
                let wanted = function.old.unwrap_or_default();
                let message = format!("column `{written}` of {name} is masked by `{actual}`, not by `{wanted}`");
                self.finding(id, &self.live.model[id].span, &["mask", written, actual], message)
            }
        };
        let columns = self.live.printed.get(&id).map_or(&[][..], |table| walk::items(table, "columns"));
        let exists = columns.iter().any(|one: &Node| walk::text(one, "name").to_lowercase() == column);
        match (self.spec[twin].declared, mask_function(self.spec, twin, written)) {
            (unity::Declared::Table(table), Some(function)) if exists => {
                let (kind, table) = (table.kind().keyword(), quote::path(&name.parts));
                let (column, function) = (quote::identifier(column), quote::path(&function));
                let statement = format!("ALTER {kind} {table} ALTER COLUMN {column} SET MASK {function};");
                self.report_with(finding, Repair::new(Step::Mask, vec![statement]));
            }
            _ => self.findings.push(finding),
        }
    }

    /// The grants of any other securable are a gap in every export that lacks them.
    pub fn unseen_metastore_grants(&mut self) {
        let is_reported = self.export.has_failure(Listing::Metastore) || self.export.has_failure(Listing::Grants);
        if let Some(grant) = self.spec[METASTORE].grants.values().flatten().next()
            && !self.live.has_grants.contains(&METASTORE)
            && !is_reported
        {
            let message = "the grants on the metastore were not compared, because the export does not have them";
            let finding =
                Finding::new(Rule::Unchecked, &grant.grantee, message).subject(self.spec.name(METASTORE).dotted());
            self.findings.push(finding.help(EXPORT_AGAIN));
        }
    }

    /// Where the export does not show the grants, those that are declared may be missing.
    pub fn note_unseen_grants(&mut self, id: Id, twin: Id) {
        if !self.live.has_grants.contains(&id) {
            for (principal, privileges) in sides::grants(&self.spec[twin]) {
                let holding = self.holding(id, &principal, privileges);
                self.repairs.unmet.push(holding);
            }
        }
    }

    fn holding(&self, id: Id, principal: &str, privileges: impl IntoIterator<Item = String>) -> Holding {
        let (securable, principal) = (self.live.model.name(id), principal.to_owned());
        Holding { securable, principal, privileges: privileges.into_iter().collect() }
    }

    /// The repair, with a note of what it takes from whom.
    fn taking(&self, mut repair: Repair, taken: Holding) -> Repair {
        let identities = [self.spec, &self.live.model].map(|model| model.principals.identities(&taken.principal));
        repair.identities = identities.into_iter().flatten().map(str::to_owned).collect();
        Repair { takes: Some(taken), ..repair }
    }
}

fn grant(privilege: &str, securable: &Name, grantee: &str) -> String {
    format!("GRANT {privilege} ON {} TO {};", quote::securable(securable), quote::identifier(grantee))
}
