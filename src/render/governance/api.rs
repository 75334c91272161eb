//! What SQL cannot do: request bodies, and one script that sends them with the Databricks CLI.
//!
//! The script also creates the locations and catalogs, so that they are bound and read-only from the start,
//! and before the SQL hands them to their owners.

use serde::Serialize;
use serde_json::{Map, Value, json};
use tera::context;

use super::{Folder, slug};
use crate::finding::Finding;
use crate::render::embedded;
use crate::sku::Cloud;
use crate::spec::Settings;
use crate::spec::governance::Credential;
use crate::unity::{Declared, Kind, Model, Object};

#[derive(Serialize)]
struct Securable<'a> {
    name: &'a str,
    /// The CLI's command group, and what follows the verb in it.
    group: &'static str,
    suffix: &'static str,
    /// Its type in `workspace-bindings`, if it is to be bound.
    binding: Option<&'static str>,
    /// How the names of its request bodies begin.
    stem: String,
}

pub fn render(model: &Model, settings: &Settings, folder: &mut Folder) -> Result<(), Finding> {
    let mut securables = Vec::new();
    for (_, object) in model.objects() {
        let (group, suffix, binding) = match object.kind {
            Kind::StorageCredential => ("storage-credentials", "", "storage_credential"),
            Kind::ServiceCredential => ("credentials", "-credential", "credential"),
            Kind::Location => ("external-locations", "", "external_location"),
            Kind::Catalog => ("catalogs", "", "catalog"),
            _ => continue,
        };
        let (stem, bound) = (format!("{binding}.{}", slug(&object.name)), !settings.workspaces.is_empty());
        let (create, mut update) = bodies(object, settings.cloud.value);
        if bound {
            let mode = if object.kind == Kind::Catalog { "ISOLATED" } else { "ISOLATION_MODE_ISOLATED" };
            update.insert("isolation_mode".into(), mode.into());
            add_body(folder, &format!("{stem}.bind"), &bindings(object, settings));
        }
        if bound || object.kind != Kind::Catalog {
            add_body(folder, &format!("{stem}.create"), &create.into());
            add_body(folder, &format!("{stem}.update"), &update.into());
            securables.push(Securable { name: &object.name, group, suffix, binding: bound.then_some(binding), stem });
        }
    }
    let patch = json!({
        "schemas": ["urn:ietf:params:scim:api:messages:2.0:PatchOp"],
        "Operations": [{"op": "remove", "path": "entitlements", "value": [{"value": "allow-cluster-create"}]}],
    });
    add_body(folder, "remove_cluster_create", &patch);
    let declared = settings.principals.groups.keys().chain(settings.personas.values().flat_map(|one| &one.groups));
    let declared = declared.map(|name| name.as_str());
    let groups: indexmap::IndexSet<_> =
        ["users"].into_iter().chain(declared).filter(|name| *name != "admins").collect();
    add_body(folder, "groups", &json!(groups));
    folder.render(embedded!("api/apply.sh.tera"), &context! {securables}).map(drop)
}

fn add_body(folder: &mut Folder, name: &str, body: &Value) {
    folder.add("api", &format!("{name}.json"), format!("{body:#}\n"));
}

/// What creates it, and what brings an existing one up to date. Paths and identities are never changed.
fn bodies(object: &Object, cloud: Cloud) -> (Map<String, Value>, Map<String, Value>) {
    let (mut create, mut update) = (Map::from_iter([("name".into(), json!(object.name))]), Map::new());
    let url = object.url.as_ref().map(|url| json!(url.written));
    let fields = match object.declared {
        Declared::Credential(credential) => {
            let purpose = (object.kind == Kind::ServiceCredential).then(|| json!("SERVICE"));
            let (key, identity) = identity(credential, cloud);
            vec![(key, Some(identity)), ("purpose", purpose)]
        }
        Declared::Location(location) => {
            vec![("url", url), ("credential_name", Some(json!(location.credential.to_lowercase())))]
        }
        _ => vec![("storage_root", url)],
    };
    create.extend(fields.into_iter().filter_map(|(key, value)| Some((key.into(), value?))));
    update.extend(object.comment.iter().map(|comment| ("comment".into(), json!(comment))));
    if matches!(object.kind, Kind::StorageCredential | Kind::Location) {
        update.insert("read_only".into(), object.read_only.into());
    }
    create.extend(update.clone());
    (create, update)
}

fn identity(credential: &Credential, cloud: Cloud) -> (&'static str, Value) {
    match cloud {
        Cloud::Aws => ("aws_iam_role", json!({"role_arn": credential.identity})),
        Cloud::Gcp => ("databricks_gcp_service_account", json!({})),
        Cloud::Azure => {
            let mut identity = json!({"access_connector_id": credential.identity});
            credential.managed_identity.iter().for_each(|id| identity["managed_identity_id"] = json!(id));
            ("azure_managed_identity", identity)
        }
    }
}

fn bindings(object: &Object, settings: &Settings) -> Value {
    let readers =
        if let Declared::Catalog(catalog) = object.declared { &catalog.read_only_workspaces[..] } else { &[] };
    let writers = settings.workspaces.iter().map(|id| (id, "BINDING_TYPE_READ_WRITE"));
    let all = writers.chain(readers.iter().map(|id| (id, "BINDING_TYPE_READ_ONLY")));
    json!({"add": all.map(|(id, kind)| json!({"workspace_id": id, "binding_type": kind})).collect::<Vec<_>>()})
}
