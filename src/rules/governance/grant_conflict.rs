//! `grant-conflict`

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::finding::{Finding, Rule};
use crate::model::{Resource, ResourceKind, id_text};
use crate::project::{Project, Target};
use crate::rules::{Definition, Hook};
use crate::source::{Node, walk};
use crate::terraform::ID_OF;
use crate::unity::{self, privilege};

pub const RULE: Definition = Definition {
    summary: "No two Terraform resources overwrite each other's grants or permissions.",
    why: "`databricks_grants` and `databricks_permissions` replace all that their object had, and `databricks_grant` \
          all that its principal had there. Of two that disagree, each apply undoes one, and somebody loses access.",
    fix: "Give each object one `databricks_grants` or `databricks_permissions`, or one `databricks_grant` for each principal.",
    hooks: &[Hook::Target(check_target)],
};

/// A resource that sets who may do what on one object.
struct Claim<'a> {
    resource: &'a Resource,
    /// The only principal that it speaks for, if it leaves the others alone.
    principal: Option<String>,
    privileges: BTreeMap<String, BTreeSet<String>>,
}

impl Claim<'_> {
    fn disagrees_with(&self, other: &Claim) -> bool {
        // Two resources with unknown switches may well be alternatives.
        (self.resource.is_certain || other.resource.is_certain)
            && match self.principal.as_ref().or(other.principal.as_ref()) {
                Some(principal) => self.privileges.get(principal) != other.privileges.get(principal),
                None => self.privileges != other.privileges,
            }
    }
}

fn check_target(_: &Project, target: &Target, findings: &mut Vec<Finding>) {
    let mut creations = FxHashMap::<String, usize>::default();
    for name in target.resources().filter(|one| one.kind.is_securable()).filter_map(unity::securable_name) {
        *creations.entry(name.to_string()).or_default() += 1;
    }
    let mut by_object = IndexMap::<_, Vec<Claim>>::new();
    for resource in target.resources() {
        let Some((object, claim)) = grants(resource).or_else(|| permissions(resource)) else { continue };
        // Two providers may lead to two workspaces or metastores, which each have an object of this name.
        let is_one_object = creations.get(&object) == Some(&1) || object.contains(ID_OF);
        let provider = if is_one_object { None } else { resource.provider.as_deref() };
        by_object.entry((object, provider)).or_default().push(claim);
    }
    for ((object, _), claims) in &mut by_object {
        // Each is compared with the first that overlaps it, so those go first that overlap the most.
        claims.sort_by_key(|claim| (claim.principal.is_some(), !claim.resource.is_certain));
        let mut first_for = FxHashMap::<Option<&str>, &Claim>::default();
        for claim in claims.iter() {
            let principal = claim.principal.as_deref();
            let mut earlier = [None, principal].into_iter().filter_map(|key| first_for.get(&key));
            findings
                .extend(earlier.find(|other| other.disagrees_with(claim)).map(|other| conflict(object, claim, other)));
            first_for.entry(principal).or_insert(claim);
        }
    }
}

fn conflict(object: &str, claim: &Claim, other: &Claim) -> Finding {
    let (key, other_key) = (&claim.resource.key, &other.resource.key);
    let what = if claim.resource.kind == ResourceKind::Grants { "grants" } else { "permissions" };
    let whose = claim.principal.as_ref().map(|principal| format!(" to `{principal}`")).unwrap_or_default();
    let object = object.replace(ID_OF, "");
    let message = format!("`{key}` and `{other_key}` overwrite each other's {what}{whose} on {object}");
    let finding = Finding::new(Rule::GrantConflict, &key.span, message).subject(key.as_str()).about(other_key.as_str());
    let finding = finding.help("list them all in one resource");
    if other_key.span == key.span { finding } else { finding.related(&other_key.span, "the other resource") }
}

fn principal_text(node: &Node) -> Option<String> {
    let name = id_text(node)?;
    Some(if name.contains('@') { name.to_lowercase() } else { name })
}

/// The items of a list; a list that is unknown stands for its own.
fn items_or_unknown<'a>(parent: &'a Node, key: &str) -> &'a [Node] {
    walk::given(parent, key)
        .map_or(&[], |list| if list.as_unknown().is_some() { std::slice::from_ref(list) } else { list.items() })
}

fn grants(resource: &Resource) -> Option<(String, Claim<'_>)> {
    if resource.kind != ResourceKind::Grants {
        return None;
    }
    let body = &resource.body;
    let written = format!("{} `{}`", walk::text(body, "securable_type"), id_text(body.get("full_name")?)?);
    let object =
        unity::securable_name(resource).filter(|name| !name.parts.is_empty()).map_or(written, |name| name.to_string());
    let mut privileges = BTreeMap::<_, BTreeSet<_>>::new();
    for grant in items_or_unknown(body, "grants") {
        let principal = principal_text(grant.get("principal").unwrap_or(grant)).unwrap_or_default();
        let listed = items_or_unknown(grant, "privileges").iter().filter_map(id_text);
        privileges.entry(principal).or_default().extend(listed.map(|name| privilege::normalize(&name)));
    }
    Some((object, Claim { resource, principal: body.get("principal").and_then(principal_text), privileges }))
}

fn permissions(resource: &Resource) -> Option<(String, Claim<'_>)> {
    if !matches!(&resource.kind, ResourceKind::Other(name) if name == "databricks_permissions") {
        return None;
    }
    let names_object =
        |key: &str| key == "authorization" || ["_id", "_path", "_name"].iter().any(|end| key.ends_with(end));
    let arguments = resource.body.entries().iter().filter(|entry| names_object(&entry.key));
    let object: Vec<_> =
        arguments.filter_map(|entry| Some(format!("{} `{}`", entry.key, id_text(&entry.node)?))).collect();
    let mut privileges = BTreeMap::<_, BTreeSet<_>>::new();
    for entry in items_or_unknown(&resource.body, "access_control") {
        let principal =
            entry.entries().iter().find(|field| field.key.ends_with("_name")).map_or(entry, |field| &field.node);
        let level = entry.get("permission_level").and_then(id_text);
        privileges.entry(principal_text(principal).unwrap_or_default()).or_default().extend(level);
    }
    (!object.is_empty()).then(|| (object.join(", "), Claim { resource, principal: None, privileges }))
}
