//! Assertions over `information_schema`, and the idle-cost query.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::json;
use tera::context;

use super::Destination;
use crate::finding::Finding;
use crate::render::embedded;
use crate::spec::Settings;
use crate::unity::{Class, Id, Kind, Model, Object, privilege};

/// Stands for any principal, where an owner or creator is not known.
const ANYBODY: &str = "";

/// A securable of the spec, and who should own it.
#[derive(Serialize)]
struct Expected<'a> {
    kind: String,
    name: String,
    owner: &'a str,
}

/// A principal that the spec lets create one kind of securable in a catalog or schema.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Creator<'a> {
    container: String,
    kind: String,
    principal: &'a str,
}

/// Returns the files of assertions.
pub fn render(model: &Model, settings: &Settings, destination: &mut Destination) -> Result<Vec<String>, Finding> {
    let files = [owners(model, destination)?, storage(model, settings, destination)?];
    let workspaces: Vec<_> = settings.workspaces.iter().map(ToString::to_string).collect();
    destination.render(embedded!("audit/idle_cost.sql.tera"), &context! {workspaces})?;
    Ok(files.into_iter().flatten().collect())
}

fn declared<'a>(model: &'a Model, wanted: impl Fn(&Object) -> bool) -> Vec<Expected<'a>> {
    let row = |id: Id| Expected {
        kind: model[id].kind.namespace().to_string(),
        name: model.name(id).dotted(),
        owner: model[id].owner.as_ref().map_or(ANYBODY, |owner| owner),
    };
    model.objects().filter(|(_, object)| wanted(object)).map(|(id, _)| row(id)).collect()
}

fn owners(model: &Model, destination: &mut Destination) -> Result<Option<String>, Finding> {
    let objects =
        declared(model, |object| object.owner.is_some() && !object.kind.is_storage() && !object.is_made_elsewhere());
    if objects.is_empty() {
        return Ok(None);
    }
    let made_elsewhere = declared(model, |object| object.is_made_elsewhere());
    let context = context! {objects, made_elsewhere, creators => &creators(model)};
    destination.render(embedded!("audit/owners.sql.tera"), &context).map(Some)
}

fn creators<'a>(model: &'a Model) -> Vec<Creator<'a>> {
    let mut creators = BTreeSet::new();
    for (id, _) in model.of_kind(Kind::Catalog).chain(model.of_kind(Kind::Schema)) {
        for kind in [Kind::Schema, Kind::Table, Kind::Volume].into_iter().filter(|kind| *kind != model[id].kind) {
            for grantee in model.creators(id, kind) {
                // What a group's member creates belongs to that member.
                let members = model.principals.leaves(grantee);
                let members =
                    members.map(|name| if model.principals.class(name) == Class::Group { ANYBODY } else { name });
                creators.extend(members.chain([grantee]).map(|principal| Creator {
                    container: model.name(id).dotted(),
                    kind: kind.to_string(),
                    principal,
                }));
            }
        }
    }
    Vec::from_iter(creators)
}

fn storage(model: &Model, settings: &Settings, destination: &mut Destination) -> Result<Option<String>, Finding> {
    let objects = declared(model, |object| object.owner.is_some() && object.kind.is_storage());
    if objects.is_empty() {
        return Ok(None);
    }
    let runner = settings.governance.audit_runner().map(|name| model.principals.resolve(name));
    let mut grants = Vec::new();
    let mut owners = BTreeSet::new();
    // A runner that sees somebody else's grant on one securable sees all grants on that owner's securables.
    let mut owners_with_such_a_grant = BTreeSet::new();
    for (_, object) in model.defined_storage() {
        let owner = object.owner.as_ref().map(|owner| owner.as_str());
        owners.extend(owner);
        for (grantee, held) in &object.grants {
            // The query cannot tell the two kinds of credential apart, so it finds ALL PRIVILEGES on either.
            for grant in held.iter().filter(|grant| privilege::opens_files(&grant.privilege, object.kind.namespace())) {
                let (kind, privilege) = (object.kind.namespace().to_string(), &grant.privilege);
                grants.push(json!({"kind": kind, "name": object.name, "grantee": grantee, "privilege": privilege}));
                if runner.as_ref().is_some_and(|runner| runner != grantee) {
                    owners_with_such_a_grant.extend(owner);
                }
            }
        }
    }
    let context = context! {objects, grants, unwitnessed_owners => &(&owners - &owners_with_such_a_grant)};
    destination.render(embedded!("audit/storage.sql.tera"), &context).map(Some)
}
