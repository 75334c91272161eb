//! The securables that only one side has.

use super::findings::{APPLY, Drift};
use crate::check::audit::declared::Declared;
use crate::check::audit::drift::{absent, not_exported, undeclared};
use crate::export::Listing;
use crate::unity::{Id, Kind, METASTORE, Model, Origin, is_placeholder};

impl Drift<'_> {
    pub fn report_absent(&mut self, declared: &Declared) {
        let live = &self.live.model;
        let is_listed =
            |id| id == METASTORE || live.find(&self.spec.name(id)).is_some_and(|id| live[id].origin == Origin::Export);
        for (id, object) in self.spec.objects().filter(|(id, object)| !is_listed(*id) && is_listed(object.parent)) {
            let (name, Some(listing)) = (self.spec.name(id), Listing::of_securables(object.kind)) else { continue };
            // The `default` schema may be dropped, and a table that is made elsewhere may not exist yet.
            let may_be_absent =
                (object.kind, object.name.as_str()) == (Kind::Schema, "default") || object.is_made_elsewhere();
            let is_declared =
                object.origin == Origin::Spec || object.origin == Origin::Bundle && !is_placeholder(&object.name);
            let is_unseen = match object.parent {
                METASTORE => self.export.has_failure(listing),
                parent => self.export.has_failure_at(listing, &self.spec.name(parent).dotted()),
            };
            if may_be_absent || !is_declared || is_unseen {
                continue;
            }
            let finding = match self.export.has(listing) {
                true => absent(declared, &object.span, &name.to_string()).help(APPLY),
                false => not_exported(&object.span, &name.to_string(), listing),
            };
            self.findings.push(finding.subject(name.dotted()).about("absent"));
        }
    }

    /// Names a catalog, location or credential that no environment declares, if this one declares any of its kind.
    pub fn report_undeclared(&mut self, id: Id, neighbours: &[Model]) {
        let (object, name) = (&self.live.model[id], self.live.model.name(id));
        if object.parent == METASTORE
            && !self.live.is_made_by_databricks(id)
            && neighbours.iter().all(|neighbour| neighbour.find(&name).is_none())
            && self.spec.of_kind(object.kind).any(|(_, other)| other.origin == Origin::Spec)
        {
            self.findings.push(undeclared(&object.span, &name.to_string()).subject(name.dotted()));
        }
    }
}
