//! The access of each target, taken from its model of Unity Catalog and from what that model leaves out.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::record::{self, Access, Loaded, SAME_FOR_ALL, Securable, TargetAccess};
use crate::diff::assignments::Assignments;
use crate::diff::drops::Drops;
use crate::diff::fields::{self, Fields};
use crate::diff::masking::{self, Masking};
use crate::diff::members::Groups;
use crate::diff::scope::Side;
use crate::diff::{WorkspaceAccess, Workspaces};
use crate::model::{Deployment, Format, Resource};
use crate::project::Project;
use crate::source::{Node, Span, walk};
use crate::unity::sql::{Action, Script};
use crate::unity::{
    Declared, Id, Inputs, Kind, METASTORE, Model, Name, Object, Origin, TargetCatalog, is_placeholder, securable_name,
};

/// The arguments of Terraform's credentials that say whom they act as in the cloud.
const IDENTITIES: [&str; 6] = [
    "aws_iam_role.role_arn",
    "azure_managed_identity.access_connector_id",
    "azure_managed_identity.managed_identity_id",
    "azure_service_principal.application_id",
    "gcp_service_account_key.email",
    "cloudflare_api_token.account_id",
];

pub fn of<'a>(side: &Side<'a>) -> Vec<TargetAccess<'a>> {
    let mut all: Vec<TargetAccess> = Vec::new();
    for &project in &side.projects {
        let inputs = project.unity_inputs();
        for case in inputs.cases() {
            let one = of_case(side, project, &inputs, case);
            match all.last_mut().filter(|last| one.is_terraform && last.key() == one.key()) {
                // A root module can go with several environments, and a spec hides the grants that it makes itself.
                Some(last) => last.absorb(one),
                None => all.push(one),
            }
        }
    }
    all
}

fn of_case<'a>(side: &Side, project: &Project, inputs: &Inputs, case: TargetCatalog<'a>) -> TargetAccess<'a> {
    let (model, root) = (case.model, case.root.map(|root| root.deployment));
    let reader = Reader::new(side, project, root, &model);
    let mut beside_model = reader.beside_model(inputs, case.label);
    let pii_cleared = model.principals.pii_cleared.clone().filter(|_| reader.has_spec);
    let mut access = Access { pii_cleared, groups: reader.groups(), securables: BTreeMap::new() };
    let (mut ids, mut places) = (BTreeMap::new(), BTreeMap::new());
    for (id, object) in model.objects() {
        let name = model.name(id);
        let securable = reader.securable(id, &name, beside_model.remove(&id).unwrap_or_default());
        if securable != Securable::default() {
            let label = record::label(&name);
            ids.insert(label.clone(), id);
            places.insert(label.clone(), side.place(&object.span));
            access.securables.insert(label, securable);
        }
    }
    let directory = match root {
        Some(_) if side.is_file => String::new(),
        Some(root) => side.directory(&root.path),
        None => side.directory_of(project),
    };
    let drops = Drops::of(side, reader.scripts);
    let loaded = Loaded { is_plan: root.is_some_and(|root| root.format == Format::Plan), model, ids, places, drops };
    let target = case.label.unwrap_or("default").to_owned();
    TargetAccess { is_terraform: root.is_some(), directory, target, access, loaded: Some(loaded) }
}

/// Reads the part of one model that is in the side's scope.
struct Reader<'r> {
    side: &'r Side<'r>,
    project: &'r Project,
    model: &'r Model<'r>,
    /// The Terraform root module that the model is of.
    root: Option<&'r Deployment>,
    /// The spec as it holds in the model's environment.
    tree: Option<&'r Node>,
    scripts: &'r [Script],
    masking: Masking<'r>,
    /// Whether all of the spec is in scope, and whether all of the root module is.
    has_spec: bool,
    has_root: bool,
}

impl<'r> Reader<'r> {
    fn new(side: &'r Side, project: &'r Project, root: Option<&'r Deployment>, model: &'r Model) -> Self {
        let environments = project.spec().map_or(&[][..], |spec| &spec.environments);
        let environment = environments
            .iter()
            .find(|one| model.settings.is_some_and(|settings| std::ptr::eq(settings, &one.settings)));
        let scripts = if root.is_some() { &[][..] } else { &project.scripts };
        Self {
            side,
            project,
            model,
            root,
            tree: environment.map(|environment| &environment.tree),
            scripts,
            masking: Masking::of(scripts, model),
            // The model of a root module holds the spec's securables too, which are told with the spec.
            has_spec: root.is_none() && side.covers_spec_of(project),
            has_root: root.is_some_and(|root| side.covers(&root.path)),
        }
    }

    fn is_in_scope(&self, span: &Span) -> bool {
        let (project, path) = (self.project, &span.source.path);
        let is_of_spec = project.is_rendered(span) || project.spec().is_some_and(|spec| spec.is_written_in(path));
        if is_of_spec { self.has_spec } else { self.has_root || self.side.covers(path) }
    }

    /// A spec lists all the members of a group. A root module lists only those that it adds.
    fn groups(&self) -> Groups {
        let (principals, mut groups) = (&self.model.principals, Groups::new());
        if self.has_spec {
            for name in self.model.settings.into_iter().flat_map(|settings| settings.principals.groups.keys()) {
                if let Some(members) = principals.members(name) {
                    groups.insert(name.value.clone(), members.iter().cloned().collect());
                }
            }
        }
        for group in self.root.into_iter().flat_map(|root| &root.principals) {
            if !group.members.is_empty() && (self.has_root || self.side.covers(&group.name.span.source.path)) {
                let members = group.members.iter().map(|member| principals.resolve(member));
                groups.entry(group.name.value.clone()).or_default().extend(members);
            }
        }
        groups
    }

    /// What scripts and resources say about each securable, and the model does not hold.
    fn beside_model(&self, inputs: &Inputs, label: Option<&str>) -> FxHashMap<Id, Securable> {
        let mut securables = FxHashMap::default();
        let scripts = self.scripts.iter().filter(|script| self.side.covers(&script.source.path));
        add_placeholders(scripts, self.model, &mut securables);
        let resources: Vec<&Resource> = match self.root {
            Some(root) => root.resources.iter().map(AsRef::as_ref).collect(),
            None => {
                let in_target = inputs.resources.iter().filter(|(target, _)| target.is_none() || *target == label);
                in_target.map(|(_, resource)| *resource).collect()
            }
        };
        for resource in resources.into_iter().filter(|resource| self.is_in_scope(&resource.key.span)) {
            if let Some(id) = securable_name(resource).and_then(|name| self.model.find(&name)) {
                add_resource(resource, securables.entry(id).or_default());
            }
        }
        securables
    }

    /// Completes `securable` with what the model holds.
    fn securable(&self, id: Id, name: &Name, mut securable: Securable) -> Securable {
        let (model, object, masking) = (self.model, &self.model[id], &self.masking);
        securable.owner =
            object.owner.as_ref().filter(|owner| self.is_in_scope(&owner.span)).map(|owner| owner.value.clone());
        for (grantee, grants) in &object.grants {
            for grant in grants.iter().filter(|grant| self.is_in_scope(&grant.grantee)) {
                securable.grants.entry(grantee.clone()).or_default().insert(grant.privilege.value.clone());
            }
        }
        if id != METASTORE && self.is_in_scope(&object.span) {
            securable.is_created = matches!(object.origin, Origin::Spec | Origin::Sql);
            securable.masks = masking.masks(model, id);
            securable.workspaces = workspaces(model, id);
            securable.open =
                object.origin == Origin::Terraform && object.parent == METASTORE && securable.workspaces.is_none();
            let values = &mut securable.fields.values;
            values.extend(fields(object, self.tree.and_then(|tree| written(tree, name))).values);
            values.extend(masking.row_filter(id).map(|functions| ("row_filter".into(), functions.into())));
            values.extend(masking.moved_from(id).map(|name| ("moved_from".into(), name.into())));
            values.extend(masking.body(self.project, model, id).map(|digests| ("body".into(), digests.into())));
        }
        securable.fields.values.extend(self.may_keep(object).map(|values| ("may_keep".into(), values.into())));
        securable
    }

    /// The owners, paths and credentials that hand-written SQL replaces, but is not sure to.
    fn may_keep(&self, object: &Object) -> Option<String> {
        let owners = object.other_owners().map(|owner| (&owner.span, format!("owner {owner}")));
        let urls = object.other_urls().map(|url| (&url.span, format!("url {url}")));
        let names =
            object.storage().filter_map(|(_, name)| name).filter(|name| object.credential.as_ref() != Some(name));
        let credentials = names.map(|name| (&name.span, format!("credential {}", name.to_lowercase())));
        let in_scope = owners.chain(urls).chain(credentials).filter(|(span, _)| self.is_in_scope(span));
        let all = BTreeSet::from_iter(in_scope.map(|(_, words)| words));
        (!all.is_empty()).then(|| Vec::from_iter(all).join(", "))
    }
}

fn add_placeholders<'s>(scripts: impl Iterator<Item = &'s Script>, model: &Model, to: &mut FxHashMap<Id, Securable>) {
    for script in scripts {
        let mut assignments = None;
        for statement in &script.statements {
            for action in &statement.actions {
                let (Action::Grant { grantee: principal, .. } | Action::Owner(principal)) = action else { continue };
                let parts = statement.target.parts.iter().chain([&principal.value]).map(String::as_str);
                let placeholders = Vec::from_iter(parts.filter(|part| is_placeholder(part))).join(" ");
                if !placeholders.is_empty()
                    && let Some(id) = model.find(&statement.target)
                    && let Some(digest) =
                        assignments.get_or_insert_with(|| Assignments::of(&script.source)).digest(&placeholders)
                {
                    to.entry(id).or_default().placeholders.insert(digest);
                }
            }
        }
    }
}

/// What a resource of a bundle or of Terraform says about access, and the model does not hold.
fn add_resource(resource: &Resource, securable: &mut Securable) {
    let identities = IDENTITIES.iter().filter_map(|path| walk::given(&resource.body, path));
    let identity = Vec::from_iter(identities.map(fields::text)).join(", ");
    if !identity.is_empty() {
        securable.fields.values.insert("identity".into(), identity.into());
    }
    if let Some(view) = resource.body.get("view_definition") {
        // Without a body, one that stops asking who the user is would pass for one that is gone.
        let body = masking::body_of_view(&fields::text(view)).unwrap_or_else(|| SAME_FOR_ALL.into());
        securable.fields.values.insert("body".into(), body.into());
    }
    // A grant that is not known offline stands as the expression that gives it.
    let Some(grants) = resource.body.get("grants") else { return };
    for grant in grants.items().iter().chain([grants]) {
        let privileges = grant.get("privileges").unwrap_or(grant);
        let listed = if grant.as_map().is_some() { privileges.items() } else { &[] };
        for unknown in listed.iter().chain([privileges]).filter_map(Node::as_unknown) {
            let principal = grant.get("principal").map_or_else(|| "somebody".into(), fields::text);
            securable.grants.entry(principal).or_default().insert(unknown.text.clone());
        }
    }
}

/// `None` if it is not bound to workspaces.
fn workspaces(model: &Model, id: Id) -> Option<Workspaces> {
    let object = &model[id];
    let is_bound = object.parent == METASTORE && object.bound == Some(true);
    // Terraform's bindings are resources of their own.
    is_bound.then(|| if object.origin == Origin::Spec { workspaces_in_spec(model, id) } else { Workspaces::new() })
}

/// The workspaces to which the spec binds one of its catalogs, credentials or locations.
pub fn workspaces_in_spec(model: &Model, id: Id) -> Workspaces {
    let readers =
        if let Declared::Catalog(catalog) = model[id].declared { &catalog.read_only_workspaces[..] } else { &[] };
    let writers = model.settings.into_iter().flat_map(|settings| &settings.workspaces);
    let readers = readers.iter().map(|id| (id.to_string(), WorkspaceAccess::ReadOnly));
    readers.chain(writers.map(|id| (id.to_string(), WorkspaceAccess::ReadWrite))).collect()
}

/// `written` is its entry in the spec, so that a key which the model does not hold still shows as changed.
fn fields(object: &Object, written: Option<&Node>) -> Fields {
    const IN_THE_MODEL: [&str; 11] = [
        "owner",
        "grants",
        "pii",
        "schemas",
        "tables",
        "volumes",
        "read_only_workspaces",
        "read_only",
        "location",
        "managed_location",
        "scope",
    ];
    let written = written.filter(|entry| entry.as_map().is_some());
    let mut fields = written.map(|entry| Fields::without(entry, &IN_THE_MODEL)).unwrap_or_default();
    let of_model = [
        ("url", object.url.as_ref().map(|url| url.value.to_string())),
        ("credential", object.credential.as_ref().map(|name| name.to_lowercase())),
        ("comment", if object.origin == Origin::Sql { object.comment.clone() } else { None }),
    ];
    fields.values.extend(of_model.into_iter().filter_map(|(path, value)| Some((path.to_owned(), value?.into()))));
    if object.read_only {
        fields.values.insert("read_only".into(), true.into());
    }
    fields
}

/// Where an environment's tree declares a securable.
fn written<'t>(tree: &'t Node, name: &Name) -> Option<&'t Node> {
    let (top, sections): (&Node, &[&str]) = match name.kind {
        Kind::StorageCredential => (tree.get("storage")?, &["credentials"]),
        Kind::ServiceCredential => (tree.get("storage")?, &["service_credentials"]),
        Kind::Location => (tree.get("storage")?, &["locations"]),
        Kind::Volume => (tree, &["catalogs", "schemas", "volumes"]),
        Kind::Catalog | Kind::Schema | Kind::Table | Kind::View | Kind::MaterializedView => {
            (tree, &["catalogs", "schemas", "tables"])
        }
        _ => return None,
    };
    sections.iter().zip(&name.parts).try_fold(top, |node, (section, part)| {
        let named = node.get(section)?;
        let in_any_case = || named.entries().iter().find(|entry| entry.key.eq_ignore_ascii_case(part));
        named.get(part).or_else(|| Some(&in_any_case()?.node))
    })
}
