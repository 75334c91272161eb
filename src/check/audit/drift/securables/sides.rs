//! One securable as the repository declares it and as the export has it, in the form that `diff` compares.

use std::collections::{BTreeMap, BTreeSet};

use crate::diff::{Pair, Securable, WorkspaceAccess, Workspaces, workspaces_in_spec};
use crate::export::{Live, is_default_group};
use crate::render::governance::mask_function;
use crate::unity::{Class, EVERYONE, Id, Kind, METASTORE, Model, Object, Origin, is_placeholder};

type Grants = BTreeMap<String, BTreeSet<String>>;

/// The same securable in the repository, unless that only mentions it.
pub fn twin(spec: &Model, live: &Live, id: Id) -> Option<Id> {
    spec.find(&live.model.name(id)).filter(|&twin| id == METASTORE || spec[twin].origin != Origin::Mentioned)
}

/// The securable itself if the spec declares it, and else its nearest container that the spec does.
pub fn governing(spec: &Model, live: &Live, id: Id) -> Option<Id> {
    let mut declared = live.model.lineage(id).filter_map(|id| spec.find(&live.model.name(id)));
    declared.find(|&id| spec[id].origin == Origin::Spec)
}

/// Whether the repository leaves the making of a securable to others, and lets its owner make one there.
pub fn may_keep_creator(spec: &Model, live: &Live, id: Id) -> bool {
    let (object, principals) = (&live.model[id], &live.model.principals);
    let Some(owner) = &object.owner else { return false };
    // A bundle's schema may let others create in it too.
    let mut declared = live.model.lineage(id).filter_map(|id| spec.find(&live.model.name(id)));
    let Some(nearest) = declared.find(|&id| spec[id].origin != Origin::Mentioned) else { return false };
    let is_made_by_spec = spec[nearest].origin == Origin::Spec && !spec[nearest].is_made_elsewhere();
    if is_made_by_spec && spec[nearest].kind.depth() == object.kind.depth() {
        return false;
    }
    let mut creators: Vec<&str> = spec.lineage(nearest).flat_map(|id| spec.creators(id, object.kind)).collect();
    if spec[nearest].kind == Kind::Catalog {
        creators.extend(spec.creators(nearest, Kind::Schema));
    }
    // A group whose members are not known may hold anybody.
    let may_be_owner = |member: &str| member == owner.as_str() || principals.class(member) == Class::Group;
    creators.into_iter().any(|creator| creator == owner.as_str() || principals.leaves(creator).any(may_be_owner))
}

pub struct Sides<'a> {
    pub spec: &'a Model<'a>,
    /// The models of the other environments that may share the metastore.
    pub neighbours: Vec<Model<'a>>,
    pub live: &'a Live<'a>,
}

impl Sides<'_> {
    /// Only what is declared, and what the export shows, is filled in. `None` for what is none of the spec's business.
    pub fn access(&self, id: Id) -> Option<Pair<Securable>> {
        let (spec, live, object) = (self.spec, self.live, &self.live.model[id]);
        let twin = twin(spec, live, id);
        let governing = governing(spec, live, id);
        if twin.is_none() && governing.is_none() {
            return None;
        }
        let (mut wanted, mut actual) = (Securable::default(), Securable::default());
        if let (Some(owner), Some(declared)) = (&object.owner, governing.and_then(|id| spec[id].owner.as_ref()))
            && owner != declared
            && !may_keep_creator(spec, live, id)
        {
            (wanted.owner, actual.owner) = (Some(declared.value.clone()), Some(owner.value.clone()));
        }
        let stated = twin.map(|twin| grants(&spec[twin])).unwrap_or_default();
        // Outside the spec's catalogs, and on the metastore, others may grant too unless grants are declared there.
        let is_managed = governing.is_some() || !stated.is_empty();
        let has_unknown_grantee = twin.is_some_and(|twin| {
            spec[twin].origin == Origin::Bundle && stated.keys().any(|grantee| is_placeholder(grantee))
        });
        if is_managed && !has_unknown_grantee && live.has_grants.contains(&id) {
            actual.grants = self.grants_of_this_environment(id, &stated);
            wanted.grants = stated;
        }
        if let Some(twin) = twin {
            let masks = live.masks(id);
            for column in spec[twin].pii_columns() {
                let (column, Some(function)) = (column.to_lowercase(), mask_function(spec, twin, column)) else {
                    continue;
                };
                actual.masks.extend(masks.get(&column).map(|function| (column.clone(), function.clone())));
                wanted.masks.insert(column, function.join("."));
            }
            if object.kind.depth() == 1 && spec[twin].bound == Some(true) {
                (wanted.workspaces, actual.workspaces) = self.bindings(id, twin);
            }
        }
        Some(Pair::both(wanted, actual))
    }

    /// The neighbours that declare this securable too, and can reach it.
    fn sharers(&self, id: Id) -> impl Iterator<Item = (&Model<'_>, Id)> {
        let bindings = self.live.model.lineage(id).last().and_then(|top| self.live.bindings.get(&top));
        let can_reach = move |neighbour: &&Model| {
            let ids = neighbour.settings.map_or(&[][..], |settings| &settings.workspaces);
            bindings.is_none_or(|bound| ids.iter().any(|id| bound.contains(&(id.to_string(), false))))
        };
        let name = self.live.model.name(id);
        self.neighbours.iter().filter(can_reach).filter_map(move |neighbour| Some((neighbour, neighbour.find(&name)?)))
    }

    /// Without those that are there for another environment, or that Databricks or the deployer needs.
    fn grants_of_this_environment(&self, id: Id, stated: &Grants) -> Grants {
        let mut held = grants(&self.live.model[id]);
        let of_sharers: Vec<Grants> = self.sharers(id).map(|(model, id)| grants(&model[id])).collect();
        for (grantee, privileges) in &mut held {
            let is_deployer =
                self.neighbours.iter().chain([self.spec]).any(|model| model.principals.is_deployer(grantee));
            privileges.retain(|privilege| {
                let has = |grants: &Grants| grants.get(grantee).is_some_and(|all| all.contains(privilege));
                let is_needed = is_default_group(grantee)
                    || grantee == EVERYONE && privilege == "USE MARKETPLACE ASSETS"
                    || is_deployer && DEPLOYER_NEEDS.contains(&privilege.as_str());
                has(stated) || !(of_sharers.iter().any(has) || id == METASTORE && is_needed)
            });
        }
        held.retain(|_, privileges| !privileges.is_empty());
        held
    }

    /// The declared and the actual bindings. Both are `None` where they are not compared.
    fn bindings(&self, id: Id, twin: Id) -> (Option<Workspaces>, Option<Workspaces>) {
        let (wanted, object) = (workspaces_in_spec(self.spec, twin), &self.live.model[id]);
        match (object.bound, self.live.bindings.get(&id)) {
            // Storage that is open to all is `unbound-storage`.
            (Some(false), _) if object.kind == Kind::Catalog => (Some(wanted), None),
            (Some(false), _) | (_, None) => (None, None),
            (_, Some(bound)) => {
                let shared: Vec<_> = self.sharers(id).map(|(model, id)| workspaces_in_spec(model, id)).collect();
                let is_ours =
                    |id: &String| wanted.contains_key(id) || !shared.iter().any(|other| other.contains_key(id));
                let access = |read_only| if read_only { WorkspaceAccess::ReadOnly } else { WorkspaceAccess::ReadWrite };
                let actual =
                    bound.iter().filter(|(id, _)| is_ours(id)).map(|(id, read_only)| (id.clone(), access(*read_only)));
                let actual = actual.collect();
                (Some(wanted), Some(actual))
            }
        }
    }
}

/// What the generated script and SQL need on the metastore. The spec does not have to list it.
const DEPLOYER_NEEDS: [&str; 4] =
    ["CREATE CATALOG", "CREATE EXTERNAL LOCATION", "CREATE STORAGE CREDENTIAL", "CREATE SERVICE CREDENTIAL"];

pub fn grants(object: &Object) -> Grants {
    let held = object.grants.iter().filter(|(_, grants)| !grants.is_empty());
    held.map(|(name, grants)| (name.clone(), grants.iter().map(|grant| grant.privilege.value.clone()).collect()))
        .collect()
}
