//! The USE privileges that grants and ownership need, and lack.

use rustc_hash::FxHashSet;

use super::privilege::{self, MANAGE, USE_SCHEMA};
use super::{Class, Id, Kind, Model, Object};
use crate::source::{Span, Spanned};

/// A USE privilege without which a grant or ownership does nothing.
pub struct UsageGap {
    pub principal: Spanned<String>,
    pub privilege: &'static str,
    /// The catalog or schema that lacks it.
    pub container: Id,
    /// What the principal cannot reach.
    pub object: Id,
}

/// How a principal may come by a USE privilege.
#[derive(Clone, Copy, PartialEq)]
pub enum Through {
    /// The generator grants each principal its own, so that no change of membership breaks a grant.
    OwnName,
    Groups,
}

/// A grant or an ownership.
struct Claim<'m> {
    principal: &'m str,
    span: &'m Span,
    /// `None` for ownership.
    privilege: Option<&'m str>,
    /// It is an ownership that a later statement may take away.
    is_in_doubt: bool,
}

impl Model<'_> {
    /// Each gap once, at the first grant or owner that meets it.
    pub fn usage_gaps(&self, through: Through) -> Vec<UsageGap> {
        let narrowed = self.users_of_single_schemas();
        let (mut gaps, mut seen) = (Vec::new(), FxHashSet::default());
        for (id, object) in self.objects().filter(|(_, o)| o.kind == Kind::Catalog || o.kind.depth() > 1) {
            for Claim { principal, span, privilege: held, is_in_doubt } in self.claims(object, through) {
                // MANAGE needs no USE privilege on the securable that it is granted on, only on those above.
                let levels = self.lineage(id).skip(usize::from(held == Some(MANAGE)));
                let needs = levels.filter_map(|id| Some((id, privilege::to_use(self[id].kind)?)));
                let needs_all_schemas = object.kind == Kind::Catalog
                    && held.is_some_and(is_used_inside_schemas)
                    && !narrowed.contains(&(id, principal));
                let needs = needs.chain(needs_all_schemas.then_some((id, USE_SCHEMA)));
                // What may leave it this securable may leave it those above too.
                let may_own = |container: Id| {
                    container == id || self[container].other_owners().any(|owner| owner.value == principal)
                };
                let needs = needs.filter(|&(container, _)| !(is_in_doubt && may_own(container)));
                for (container, privilege) in needs.filter(|&need| seen.insert((principal, need))) {
                    let identities = match through {
                        Through::OwnName => vec![principal],
                        Through::Groups => Vec::from_iter(self.principals.identities(principal)),
                    };
                    if !self.holds(&identities, container, privilege) {
                        let principal = Spanned::new(principal, span);
                        gaps.push(UsageGap { principal, privilege, container, object: id });
                    }
                }
            }
        }
        gaps
    }

    /// Each catalog with each principal that has USE SCHEMA on one of its schemas.
    ///
    /// A grant on a catalog is sometimes narrowed on purpose in this way.
    fn users_of_single_schemas(&self) -> FxHashSet<(Id, &str)> {
        let mut users = FxHashSet::default();
        for (_, schema) in self.of_kind(Kind::Schema) {
            let grantees = schema.grantees(|grant| privilege::implies(&grant.privilege, USE_SCHEMA));
            users.extend(grantees.map(|(name, _)| (schema.parent, name)));
        }
        users
    }

    /// The grants on a securable that need USE privileges, and then its ownership.
    fn claims<'m>(&'m self, object: &'m Object, through: Through) -> Vec<Claim<'m>> {
        let mut claims = Vec::new();
        for (principal, grants) in &object.grants {
            for grant in grants {
                let held = grant.privilege.as_str();
                let is_real = privilege::exists(held, object.kind) || privilege::may_be_new(held);
                if is_real && privilege::needs_use(held) {
                    claims.push(Claim { principal, span: &grant.grantee, privilege: Some(held), is_in_doubt: false });
                }
            }
        }
        // Other owners are reported and must be replaced, so their missing USE privileges do not matter.
        let may_own = |name: &str| self.principals.is_deployer(name) || self.principals.class(name) == Class::Group;
        for owner in object.owners().filter(|owner| through == Through::OwnName || may_own(owner)) {
            let is_in_doubt = !object.is_owned_by(owner);
            claims.push(Claim { principal: owner, span: &owner.span, privilege: None, is_in_doubt });
        }
        claims
    }
}

/// Whether a privilege that is granted on a catalog only takes effect in its schemas.
fn is_used_inside_schemas(held: &str) -> bool {
    privilege::exists(held, Kind::Schema) && !matches!(held, MANAGE | "APPLY TAG")
}
