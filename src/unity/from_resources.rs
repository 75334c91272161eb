//! The securables and grants of bundles and Terraform into the model.

use super::model::url_of;
use super::{Id, Kind, Model, Name, Origin, Reason};
use crate::finding::{Finding, Rule};
use crate::model::{Resource, ResourceKind};
use crate::source::{Node, Spanned, walk};

/// A value that is not known offline stands as the placeholder it was written as.
fn text(node: &Node) -> Option<Spanned<String>> {
    let text = node.as_unknown().map(|unknown| unknown.text.clone()).or_else(|| node.scalar_text().map(Into::into))?;
    Some(Spanned::new(text, &node.span))
}

/// A field as text with its place, where an empty one counts as absent.
pub fn field(object: &Node, key: &str) -> Option<Spanned<String>> {
    text(object.get(key)?).filter(|text| !text.is_empty())
}

/// The securable that a resource creates or grants on; `None` for one that no rule knows, such as a share.
pub fn securable_name(resource: &Resource) -> Option<Name> {
    let body = &resource.body;
    let kind = match resource.kind {
        ResourceKind::Grants => return granted_name(body),
        ResourceKind::Metastore => Kind::Metastore,
        ResourceKind::Credential if walk::text(body, "purpose") == "SERVICE" => Kind::ServiceCredential,
        ResourceKind::Credential if body.get("purpose").and_then(Node::as_unknown).is_some() => Kind::Credential,
        ResourceKind::Credential => Kind::StorageCredential,
        ResourceKind::Connection => Kind::Connection,
        ResourceKind::ExternalLocation => Kind::Location,
        ResourceKind::Catalog => Kind::Catalog,
        ResourceKind::Schema => Kind::Schema,
        ResourceKind::Volume => Kind::Volume,
        ResourceKind::Table if walk::text(body, "table_type") == "VIEW" => Kind::View,
        ResourceKind::Table => Kind::Table,
        ResourceKind::RegisteredModel => Kind::Function,
        _ => return None,
    };
    let part = |key: &&str| field(body, key).map(|part| part.value).unwrap_or_default();
    Some(Name::new(kind, resource.kind.name_fields().iter().map(part)))
}

fn granted_name(body: &Node) -> Option<Name> {
    let kind = match walk::text(body, "securable_type") {
        "foreign_connection" => Kind::Connection,
        "model" => Kind::Function,
        other => Kind::from_keyword(&other.replace('_', " ").to_uppercase())?,
    };
    let full_name = field(body, "full_name")?;
    let mut is_in_placeholder = false;
    let is_separator = |c: char| {
        is_in_placeholder = c == '{' || is_in_placeholder && c != '}';
        c == '.' && !is_in_placeholder
    };
    let mut parts: Vec<&str> = full_name.splitn(kind.depth(), is_separator).collect();
    // One placeholder can stand for several parts.
    while parts.len() < kind.depth() {
        parts.insert(0, if super::is_placeholder(&full_name) { parts[0] } else { "" });
    }
    Some(Name::new(kind, parts))
}

/// A grant that lacks a required argument, which is usually misspelt, would otherwise pass as granting nothing.
fn incomplete_grant(Resource { key, body, .. }: &Resource) -> Option<Finding> {
    let grants = walk::items(body, "grants").iter().filter(|grant| grant.as_map().is_some());
    let lacked = match body.get("full_name") {
        None => "the argument that names its securable, such as `catalog`,",
        _ if grants.clone().any(|grant| grant.get("principal").is_none()) => "`principal`",
        _ if grants.clone().any(|grant| grant.get("privileges").is_none()) => "`privileges`",
        _ => return None,
    };
    let message = format!("this grant was not checked, because {lacked} is missing or has no value");
    let help = "check the argument's spelling, or set its variable with `--var` or a `.tfvars` file";
    Some(Finding::new(Rule::Unchecked, &key.span, message).subject(key.as_str()).help(help))
}

impl Model<'_> {
    pub(super) fn add_resource(&mut self, resource: &Resource, origin: Origin) {
        if origin == Origin::Terraform && resource.kind == ResourceKind::Grants {
            self.findings.extend(incomplete_grant(resource));
        }
        let Some(name) = securable_name(resource) else { return };
        let id = self.mention(&name, &resource.key.span);
        if resource.kind != ResourceKind::Grants {
            self.create(id, resource, origin);
        }
        let Some(grants) = resource.body.get("grants") else { return };
        self.note_unknown(id, grants, origin);
        for grant in grants.items() {
            self.note_unknown(id, grant, origin);
            let (Some(grantee), Some(privileges)) = (field(grant, "principal"), grant.get("privileges")) else {
                continue;
            };
            self.note_unknown(id, privileges, origin);
            for privilege in privileges.items() {
                self.note_unknown(id, privilege, origin);
                if let Some(written) = privilege.scalar_text() {
                    let granted = self.as_granted(id, Spanned::new(written, &privilege.span), origin);
                    self.grant(id, &self.principal(&grantee), &granted, Reason::Stated);
                }
            }
        }
    }

    fn as_granted(&mut self, id: Id, written: Spanned<String>, origin: Origin) -> Spanned<String> {
        if origin != Origin::Terraform || self[id].kind != Kind::Catalog {
            return written;
        }
        let retired = super::privilege::normalize(&written);
        let Some(successor) = super::privilege::translated_on_catalog(&retired) else { return written };
        self.translated_privileges.push((self.name(id), Spanned::new(retired, &written.span)));
        Spanned::new(successor, &written.span)
    }

    fn create(&mut self, id: Id, Resource { kind, key, body, .. }: &Resource, origin: Origin) {
        if origin == Origin::Terraform
            && let Some(owner) = field(body, "owner")
        {
            self[id].owner = Some(self.principal(&owner));
        }
        let securable = &mut self[id];
        if securable.origin != Origin::Mentioned {
            return;
        }
        let url_key = match kind {
            ResourceKind::ExternalLocation => "url",
            ResourceKind::Volume | ResourceKind::Table => "storage_location",
            _ => "storage_root",
        };
        // The state of a managed table or volume says where Databricks put it.
        if !["volume_type", "table_type"].iter().any(|key| walk::text(body, key) == "MANAGED")
            && let Some(url) = url_of(&field(body, url_key))
        {
            securable.url = Some(url);
        }
        securable.origin = origin;
        securable.span = key.span.clone();
        securable.comment = field(body, "comment").map(|comment| comment.value);
        securable.credential = field(body, "credential_name");
        securable.read_only = walk::is_true(body, "read_only");
        let is_delta = matches!(walk::text(body, "data_source_format").to_uppercase().as_str(), "" | "DELTA");
        securable.foreign = !is_delta || body.get("connection_name").or(body.get("share_name")).is_some();
        if origin == Origin::Terraform {
            // Left out, the isolation mode is open.
            securable.bound = match body.get("isolation_mode") {
                Some(mode) => mode.as_str().map(|mode| mode.ends_with("ISOLATED")),
                None => Some(false),
            };
        }
    }

    fn note_unknown(&mut self, id: Id, node: &Node, origin: Origin) {
        let Some(unknown) = node.as_unknown() else { return };
        self[id].has_unknown_grants = true;
        let name = self.name(id);
        let message = format!("a grant on {name} was not checked, because {}", unknown.reason);
        let mut finding = Finding::new(Rule::Unchecked, &node.span, message).subject(name.dotted());
        if origin == Origin::Terraform {
            // As the rules name what they lack, so that a root module's unknown values become one finding.
            finding = finding.about(Rule::InvalidPrivilege.name()).about(&unknown.text);
        }
        self.findings.push(finding);
    }
}
