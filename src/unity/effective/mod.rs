//! Who holds what in effect, and through what.
//!
//! [`Access::who_can`] asks about one securable and everybody, and [`Access::reach`] about one principal and everything.
//! Both leave the decision to `decide.rs`. A group stands for somebody who is in that group and in no other.

mod decide;
mod everybody;
mod membership;
mod person;

use rustc_hash::FxHashMap;

pub use everybody::Holder;
pub use membership::Memberships;
pub use person::{Person, Reach};

use super::{Class, Id, Kind, METASTORE, Mask, Model, Paths, privilege};
use crate::source::Span;

/// A grant or an ownership, and the groups through which it reaches a principal.
#[derive(Clone, PartialEq)]
pub struct Route<'m> {
    /// From the principal's nearest group to the grantee or owner. Empty if that is the principal itself.
    pub groups: Vec<&'m str>,
    /// As it was granted; `None` for ownership.
    pub privilege: Option<&'m str>,
    pub securable: Id,
    pub span: &'m Span,
}

/// The strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Holds,
    /// It owns or manages the securable or a parent, and so can grant itself the privilege.
    CanGrant,
    /// It has no privilege on a table of personal data, but has or controls access to the storage beneath it.
    Files,
}

pub struct Verdict<'m> {
    pub standing: Standing,
    pub route: Route<'m>,
    /// Access to the files beneath a table of personal data, to which no mask applies.
    pub files: Option<Route<'m>>,
    /// For SELECT, the columns that a generated mask hides from the principal.
    pub masked: Vec<&'m str>,
    /// For SELECT, the columns whose mask is somebody's own function, which may show them or not.
    pub maybe_masked: Vec<&'m str>,
    /// For SELECT, the columns of personal data that the principal sees as they are.
    pub unmasked: Vec<&'m str>,
}

/// A grant or an ownership that does nothing, for want of another privilege.
pub struct Blocked<'m> {
    pub route: Route<'m>,
    pub lacks: &'static str,
    pub lacks_on: Id,
}

pub enum Outcome<'m> {
    Can(Verdict<'m>),
    Blocked(Blocked<'m>),
}

/// One thing that a principal has or has not, leaving aside inheritance and what else it needs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Right<'m> {
    Granted(Id, &'m str),
    Owner(Id),
    /// Membership of `pii_cleared`.
    Cleared,
}

/// A model, with what the questions need of it looked up once.
pub struct Access<'m> {
    pub model: &'m Model<'m>,
    locations: Paths<'m>,
    credentials: Paths<'m>,
    /// By table: each column that has a mask, or is meant to.
    masks: FxHashMap<Id, Vec<(&'m str, Mask)>>,
}

impl<'m> Access<'m> {
    pub fn new(model: &'m Model<'m>) -> Self {
        let mut masks = FxHashMap::<_, Vec<_>>::default();
        for ((table, column), mask) in &model.masks {
            masks.entry(*table).or_default().push((column.as_str(), mask.value));
        }
        // Where the generated SQL was not read, the spec says what it would mask.
        for (id, table) in model.objects() {
            for column in table.pii_columns() {
                if !model.masks.contains_key(&(id, column.to_lowercase())) {
                    let mask = if model.generates_masks(id) { Mask::Generated } else { Mask::Absent };
                    masks.entry(id).or_default().push((column.as_str(), mask));
                }
            }
        }
        let scopes = model.of_kind(Kind::StorageCredential);
        let credentials = scopes.filter_map(|(id, credential)| Some((&credential.url.as_ref()?.value, id))).collect();
        Self { model, locations: model.locations(), credentials, masks }
    }

    /// The route in words: each group, and then the grant or the ownership.
    pub fn steps(&self, route: &Route) -> Vec<String> {
        let name = self.model.name(route.securable);
        let securable =
            if route.securable == METASTORE { name.to_string() } else { format!("{} {}", name.kind, name.dotted()) };
        let last = match route.privilege {
            Some(privilege) => format!("{privilege} on {securable}"),
            None => format!("owner of {securable}"),
        };
        route.groups.iter().map(|group| group.to_string()).chain([last]).collect()
    }

    /// The locations and credentials that reach the files of a table of personal data.
    fn storage_beneath(&self, table: Id) -> Vec<Id> {
        let model = self.model;
        let is_personal = self.masks.contains_key(&table) || model.lineage(table).any(|id| model[id].personal_data);
        if !is_personal || !matches!(model[table].kind, Kind::Table | Kind::MaterializedView) {
            return Vec::new();
        }
        let managed = || model.lineage(table).chain([METASTORE]).find_map(|id| model[id].managed_storage());
        let Some(path) = model[table].external_path().or_else(managed) else { return Vec::new() };
        let location = self.locations.overlapping(path);
        let credentials = [location.and_then(|id| model.credential_of(id)), self.credentials.overlapping(path)];
        location.into_iter().chain(credentials.into_iter().flatten()).collect()
    }

    /// The principals that have a right in their own name.
    fn holders(&self, right: Right<'m>) -> Vec<&'m str> {
        let model = self.model;
        let mut names: Vec<&str> = match right {
            Right::Granted(id, _) => model[id].grants.keys().map(String::as_str).collect(),
            Right::Owner(id) => model[id].owner.iter().map(|owner| owner.as_str()).collect(),
            Right::Cleared => return model.principals.pii_cleared.as_deref().into_iter().collect(),
        };
        names.retain(|name| self.direct_route(right, name).is_some());
        names
    }

    /// The grant or ownership by which a principal has a right in its own name.
    fn direct_route(&self, right: Right<'m>, principal: &str) -> Option<Route<'m>> {
        let model = self.model;
        let route = match right {
            Right::Granted(securable, wanted) => {
                let grants = model[securable].grants.get(principal)?;
                let grant = grants.iter().find(|grant| allows(&grant.privilege, wanted))?;
                let privilege = Some(grant.privilege.as_str());
                Route { groups: Vec::new(), privilege, securable, span: &grant.privilege.span }
            }
            Right::Owner(securable) => {
                let owner = model[securable].owner.as_ref().filter(|owner| owner.value == principal)?;
                Route { groups: Vec::new(), privilege: None, securable, span: &owner.span }
            }
            Right::Cleared => return None,
        };
        // Unity Catalog does not see the groups of one workspace.
        (model.principals.class(principal) != Class::LocalGroup).then_some(route)
    }
}

fn allows(held: &str, wanted: &str) -> bool {
    privilege::implies(held, wanted) || (held == "MODIFY" && matches!(wanted, "INSERT" | "UPDATE" | "DELETE"))
}
