//! What grants and ownership allow as they are written. `effective/` also asks what else a privilege needs.

use super::principals::EVERYONE;
use super::privilege::{self, LEGACY_USAGE, MANAGE};
use super::{Grant, Id, Kind, Model};
use crate::source::Span;

impl Model<'_> {
    /// Whether one of `identities` owns the securable, or was granted the privilege on it or above.
    pub fn holds(&self, identities: &[&str], id: Id, wanted: &str) -> bool {
        identities.iter().any(|name| {
            // USAGE is reported as a privilege that does not exist. That one finding is enough.
            let legacy = wanted != MANAGE && self[id].has_grant(name, LEGACY_USAGE);
            legacy || self[id].is_owned_by(name) || self.lineage(id).any(|id| self[id].has_grant(name, wanted))
        })
    }

    /// The principals whose grants on this catalog or schema let them create a schema, table or volume in it.
    pub fn creators(&self, container: Id, kind: Kind) -> impl Iterator<Item = &str> {
        let creating = privilege::to_create(kind);
        let creates = |grant: &Grant| creating.iter().any(|wanted| privilege::implies(&grant.privilege, wanted));
        let grantees = self[container].grantees(creates).map(|(name, _)| name);
        // The deployer hands over all that it creates.
        grantees.filter(|name| !self.principals.is_deployer(name))
    }

    /// The OWNER TO after which whoever runs the SQL can no longer grant on this securable.
    ///
    /// The runner is the deployer. With none declared, it is taken to be whoever the SQL gave MANAGE.
    pub(super) fn lost_by_transfer(&self, id: Id) -> Option<Span> {
        let cause = self.lineage(id).find_map(|id| self[id].transferred.as_ref())?;
        let first_manager = || self.lineage(id).filter_map(|id| self[id].first_manager.as_deref()).last();
        let runner = self.principals.deployer.as_deref().or_else(first_manager);
        // Whoever it is, the runner is one of everybody.
        let identities = Vec::from_iter(self.principals.identities(runner.unwrap_or(EVERYONE)));
        let still_creator = |id: Id| self[id].created.is_some() && self[id].transferred.is_none();
        let manages = self.lineage(id).any(|id| still_creator(id) || self.holds(&identities, id, MANAGE));
        let mut parents = self.lineage(id).skip(1);
        let may_use =
            |id: Id| privilege::to_use(self[id].kind).is_none_or(|wanted| self.holds(&identities, id, wanted));
        let barred = parents.find(|&id| self[id].transferred.is_some() && !may_use(id));
        match barred {
            Some(parent) => self[parent].transferred.clone(),
            None => (!manages).then(|| cause.clone()),
        }
    }
}
