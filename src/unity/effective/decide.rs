//! Whether one principal can use one privilege, after Databricks' privileges reference.

use super::{Access, Blocked, Outcome, Right, Route, Standing, Verdict};
use crate::unity::privilege::{self, ALL, MANAGE, READ_METADATA, SELECT, USE_SCHEMA};
use crate::unity::{Id, Kind, Mask};

const READ_FILES: &str = "READ FILES";

/// Finds out whether the principal has a right. The answer is the principal, and then each group up to the holder.
pub(super) type Lookup<'l, 'm> = &'l mut dyn FnMut(Right<'m>) -> Option<Vec<&'m str>>;

pub(super) struct Decision<'l, 'm> {
    pub access: &'l Access<'m>,
    pub lookup: Lookup<'l, 'm>,
}

/// A privilege that is needed beside another.
struct Need {
    privilege: &'static str,
    securable: Id,
}

impl<'m> Decision<'_, 'm> {
    /// `None` if nothing at all leads the principal to the privilege.
    pub fn outcome(&mut self, id: Id, wanted: &'m str) -> Option<Outcome<'m>> {
        let files = if wanted == SELECT { self.file_access(id) } else { None };
        let needs = self.needs(id, wanted);
        let held = self.held(id, wanted).map(|route| self.unless_lacking(route, needs));
        let control = if matches!(held, Some(Ok(_))) { None } else { self.control(id) };
        let (standing, route) = match (held, control, &files) {
            (Some(Ok(route)), _, _) => (Standing::Holds, route),
            (_, Some(Ok(route)), _) => (Standing::CanGrant, route),
            (_, _, Some(route)) => (Standing::Files, route.clone()),
            (Some(Err(blocked)), _, _) | (_, Some(Err(blocked)), _) => return Some(Outcome::Blocked(blocked)),
            (None, None, None) => return None,
        };
        let [masked, maybe_masked, unmasked] = Default::default();
        let mut verdict = Verdict { standing, route, files, masked, maybe_masked, unmasked };
        if wanted == SELECT {
            self.sort_columns(id, &mut verdict);
        }
        Some(Outcome::Can(verdict))
    }

    fn route(&mut self, right: Right<'m>) -> Option<Route<'m>> {
        let path = (self.lookup)(right)?;
        Some(Route { groups: path[1..].to_vec(), ..self.access.direct_route(right, path.last()?)? })
    }

    /// A grant on the securable or above it, or ownership. It may still lack what it needs.
    fn held(&mut self, id: Id, wanted: &'m str) -> Option<Route<'m>> {
        let model = self.access.model;
        if wanted == MANAGE {
            return model.lineage(id).find_map(|level| self.owns_or_manages(level));
        }
        let granted = model.lineage(id).find_map(|level| self.route(Right::Granted(level, wanted)));
        if granted.is_none() && owner_holds(model[id].kind, wanted) { self.route(Right::Owner(id)) } else { granted }
    }

    fn owns_or_manages(&mut self, id: Id) -> Option<Route<'m>> {
        self.route(Right::Owner(id)).or_else(|| self.route(Right::Granted(id, MANAGE)))
    }

    /// Only the highest level that the principal controls counts, since from there it can grant itself all below.
    fn control(&mut self, id: Id) -> Option<Result<Route<'m>, Blocked<'m>>> {
        let route = self.access.model.lineage(id).filter_map(|level| self.owns_or_manages(level)).last()?;
        let needs = self.needs(route.securable, MANAGE);
        Some(self.unless_lacking(route, needs))
    }

    fn needs(&self, id: Id, wanted: &str) -> Vec<Need> {
        let model = self.access.model;
        let mut needs = Vec::new();
        if !privilege::needs_use(wanted) {
            return needs;
        }
        for securable in model.lineage(id) {
            let Some(privilege) = privilege::to_use(model[securable].kind) else { continue };
            // Whoever manages a catalog or schema needs to use only what is above it.
            if securable != id || ![privilege, MANAGE, ALL].contains(&wanted) {
                needs.insert(0, Need { privilege, securable });
            }
        }
        // On a catalog or schema MODIFY counts alone, since SELECT may be granted table by table.
        match wanted {
            "MODIFY" if model[id].kind.is_data() => needs.push(Need { privilege: SELECT, securable: id }),
            "WRITE FILES" => needs.push(Need { privilege: READ_FILES, securable: id }),
            _ => {}
        }
        needs
    }

    fn unless_lacking(&mut self, route: Route<'m>, needs: Vec<Need>) -> Result<Route<'m>, Blocked<'m>> {
        match needs.into_iter().find(|need| self.held(need.securable, need.privilege).is_none()) {
            Some(need) => Err(Blocked { route, lacks: need.privilege, lacks_on: need.securable }),
            None => Ok(route),
        }
    }

    fn file_access(&mut self, table: Id) -> Option<Route<'m>> {
        let mut storage = self.access.storage_beneath(table).into_iter();
        storage.find_map(|id| self.route(Right::Granted(id, READ_FILES)).or_else(|| self.owns_or_manages(id)))
    }

    fn sort_columns(&mut self, table: Id, verdict: &mut Verdict<'m>) {
        let Some(columns) = self.access.masks.get(&table) else { return };
        let is_cleared = (self.lookup)(Right::Cleared).is_some();
        let knows_cleared_group = self.access.model.principals.pii_cleared.is_some();
        for &(column, mask) in columns {
            match mask {
                _ if verdict.files.is_some() => verdict.unmasked.push(column),
                Mask::Generated if knows_cleared_group && !is_cleared => verdict.masked.push(column),
                Mask::Generated if is_cleared => verdict.unmasked.push(column),
                Mask::Generated | Mask::Other => verdict.maybe_masked.push(column),
                Mask::Absent => verdict.unmasked.push(column),
            }
        }
    }
}

/// An owner holds the privileges that concern the securable itself, and none of those that it would pass down.
fn owner_holds(kind: Kind, wanted: &str) -> bool {
    let on_any = matches!(wanted, ALL | "APPLY TAG" | READ_METADATA);
    match kind {
        Kind::Catalog => on_any || !privilege::exists(wanted, Kind::Schema),
        Kind::Schema => on_any || wanted == USE_SCHEMA || wanted.starts_with("CREATE "),
        _ => on_any || privilege::implies(ALL, wanted),
    }
}
