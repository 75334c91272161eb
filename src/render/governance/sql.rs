//! The DDL, in an order that lets the deployer finish and run it again, although it hands ownership away.
//!
//! A table's masks always come before the grants on it, so a run that stops anywhere exposes no personal data.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;
use serde::Serialize;
use serde_json::json;
use tera::context;

use super::Destination;
use super::former::Leftovers;
use super::ledger::Revoked;
use super::tables::{Securable, Tables};
use crate::finding::Finding;
use crate::render::embedded;
use crate::unity::{Id, Kind, Model, Name, Object, privilege, quote};

/// A GRANT or REVOKE. `on` is quoted already, and begins with the kind.
#[derive(Serialize)]
struct Change<'a> {
    privileges: String,
    on: String,
    principal: &'a str,
}

impl<'a> Change<'a> {
    /// ALL PRIVILEGES cannot stand in a list, so it gets a statement of its own.
    fn list(name: &Name, principal: &'a str, privileges: Vec<&str>) -> impl Iterator<Item = Self> + use<'a> {
        let (all, others): (Vec<_>, Vec<_>) = privileges.into_iter().partition(|name| *name == privilege::ALL);
        let change = |list: Vec<&str>| Self { privileges: list.join(", "), on: quote::securable(name), principal };
        [all, others].map(|list| (!list.is_empty()).then(|| change(list))).into_iter().flatten()
    }
}

/// Which file a securable's grants and owner go in.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    /// Only a metastore admin can run these.
    Metastore,
    Main,
    /// These fail if somebody has dropped the securable since it left the spec.
    Retired,
    /// These fail until the table is there.
    MadeElsewhere,
}

fn part(object: &Object) -> Part {
    match object.kind {
        Kind::Metastore => Part::Metastore,
        _ if object.is_made_elsewhere() => Part::MadeElsewhere,
        _ => Part::Main,
    }
}

fn grants<'a>(model: &'a Model, wanted: impl Fn(&Object, &str) -> bool) -> Vec<Change<'a>> {
    let mut changes = Vec::new();
    for (id, object) in model.objects() {
        for (grantee, all) in object.grants.iter().filter(|(grantee, _)| wanted(object, grantee)) {
            let privileges = all.iter().map(|grant| grant.privilege.as_str());
            changes.extend(Change::list(&model.name(id), grantee, privileges.collect()));
        }
    }
    changes
}

fn revokes<'a>(revoked: &Revoked<'a>, wanted: impl Fn(&Name, &str) -> bool) -> Vec<Change<'a>> {
    let chosen = revoked.iter().filter(|((name, grantee), _)| wanted(name, grantee));
    chosen.flat_map(|((name, grantee), all)| Change::list(name, grantee, all.iter().copied().collect())).collect()
}

/// An external table without `columns` is created first and masked second. The pending REVOKEs on its schema and
/// catalog must run before that, or their grantees could read it in between.
fn revokes_before_tables<'a>(model: &Model, revoked: &Revoked<'a>) -> Vec<Change<'a>> {
    let tables = model.objects().filter(|(_, object)| object.starts_unmasked() && !object.is_made_elsewhere());
    let containers: FxHashSet<Id> = tables.flat_map(|(id, _)| model.lineage(id).skip(1)).collect();
    revokes(revoked, |name, grantee| {
        !model.principals.is_deployer(grantee) && model.find(name).is_some_and(|id| containers.contains(&id))
    })
}

/// Leaves come first, because the right to hand over a securable may rest on owning its parent.
fn owners(model: &Model, wanted: Part) -> Vec<serde_json::Value> {
    let mut owned: Vec<(Id, &Object)> =
        model.objects().filter(|(_, object)| object.owner.is_some() && part(object) == wanted).collect();
    owned.sort_by_key(|(_, object)| Reverse(object.kind));
    owned.iter().map(|(id, object)| json!({"on": quote::securable(&model.name(*id)), "owner": object.owner})).collect()
}

/// The files that the deployer runs.
#[derive(Default)]
pub struct Ddl {
    /// Each needs the one before.
    pub in_order: Vec<String>,
    /// These come last, and one may fail without holding up the other.
    pub after: Vec<String>,
}

pub fn render(model: &Model, revoked: &Revoked, destination: &mut Destination) -> Result<Ddl, Finding> {
    let all = |kind| model.of_kind(kind).map(|(id, _)| Securable::of(model, id)).collect::<Vec<_>>();
    let is_deployer = |name: &str| model.principals.is_deployer(name);
    let deployer_grants =
        |kind: Kind| grants(model, |object, grantee| object.kind.namespace() == kind && is_deployer(grantee));
    let grants_in = |wanted: Part| grants(model, |object, _| part(object) == wanted);
    let revokes_in = |wanted: Part| {
        revokes(revoked, |name, _| model.find(name).map_or(Part::Retired, |id| part(&model[id])) == wanted)
    };
    let mut ddl = Ddl::default();

    let (old, new) = (revokes_in(Part::Metastore), grants_in(Part::Metastore));
    if old.len() + new.len() > 0 {
        destination
            .render(embedded!("sql/00_metastore_admin.sql.tera"), &context! {revokes => &old, grants => &new})?;
    }
    let (locations, on_credentials) = (all(Kind::Location), deployer_grants(Kind::Credential));
    if locations.len() + on_credentials.len() > 0 {
        let context = context! {on_credentials, locations, on_locations => &deployer_grants(Kind::Location)};
        ddl.in_order.push(destination.render(embedded!("sql/10_storage.sql.tera"), &context)?);
    }
    let catalogs = all(Kind::Catalog);
    if !catalogs.is_empty() {
        let context =
            context! {catalogs, on_catalogs => &deployer_grants(Kind::Catalog), schemas => &all(Kind::Schema)};
        ddl.in_order.push(destination.render(embedded!("sql/20_schemas.sql.tera"), &context)?);
    }
    let (made, volumes) = (Tables::of(model, false), all(Kind::Volume));
    if made.tables.len() + volumes.len() > 0 {
        let context = context! {made, volumes, revokes => &revokes_before_tables(model, revoked)};
        ddl.in_order.push(destination.render(embedded!("sql/30_tables.sql.tera"), &context)?);
    }

    // The files above hold the deployer's grants on storage and catalogs. Revoking ALL PRIVILEGES takes those too.
    let deployer_loses_all =
        revoked.iter().any(|((_, name), privileges)| is_deployer(name) && privileges.contains(privilege::ALL));
    let is_granted_above =
        |object: &Object, grantee: &str| is_deployer(grantee) && object.kind.depth() <= 1 && !deployer_loses_all;
    let old = revokes_in(Part::Main);
    let new = grants(model, |object, grantee| part(object) == Part::Main && !is_granted_above(object, grantee));
    if old.len() + new.len() > 0 {
        let context = context! {revokes => &old, grants => &new};
        ddl.in_order.push(destination.render(embedded!("sql/40_grants.sql.tera"), &context)?);
    }
    let transfers = owners(model, Part::Main);
    if !transfers.is_empty() {
        ddl.in_order.push(destination.render(embedded!("sql/50_owners.sql.tera"), &context! {owners => &transfers})?);
    }

    let retired = revokes_in(Part::Retired);
    if !retired.is_empty() {
        ddl.after.push(destination.render(embedded!("sql/60_retired.sql.tera"), &context! {revokes => &retired})?);
    }
    let elsewhere = Tables::of(model, true);
    let old = revokes_in(Part::MadeElsewhere);
    let (new, transfers) = (grants_in(Part::MadeElsewhere), owners(model, Part::MadeElsewhere));
    if elsewhere.has_masks() || old.len() + new.len() + transfers.len() > 0 {
        let context = context! {made => &elsewhere, revokes => &old, grants => &new, owners => &transfers};
        ddl.after.push(destination.render(embedded!("sql/70_made_elsewhere.sql.tera"), &context)?);
    }
    Ok(ddl)
}

pub fn former_environment(leftovers: &Leftovers, destination: &mut Destination) -> Result<String, Finding> {
    let [unwanted, shared] = [&leftovers.unwanted, &leftovers.shared].map(|revoked| revokes(revoked, |_, _| true));
    destination.render(embedded!("sql/80_former_environment.sql.tera"), &context! {revokes => &unwanted, shared})
}

pub fn maintenance(model: &Model, destination: &mut Destination) -> Result<Option<String>, Finding> {
    let tables: Vec<_> = model.needing_maintenance().into_iter().map(|id| Securable::of(model, id)).collect();
    let template = embedded!("sql/maintenance/external_tables.sql.tera");
    (!tables.is_empty()).then(|| destination.render(template, &context! {tables})).transpose()
}
