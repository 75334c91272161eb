//! Policies, warehouses and the other compute of a project, with who may use each.

use std::path::Path;

use crate::model::{Deployment, Format, Permission, Resource, id_text};
use crate::project::{LoadedPolicy, Origin, Project, Purpose, Target};
use crate::source::{Node, Span};
use crate::unity::{EVERYONE, Principals};

/// The groups that hold everybody in a workspace.
pub const EVERYBODY: [&str; 2] = ["users", EVERYONE];

pub struct Usable<'a> {
    pub kind: String,
    /// Its key in the spec if it comes from there, and otherwise its name in the workspace if that is known.
    pub name: String,
    /// What findings and exceptions call it.
    pub key: &'a str,
    pub deployed_name: Option<&'a str>,
    pub target: Option<&'a str>,
    pub span: &'a Span,
    pub body: &'a Node,
    /// A policy file or an export may leave the permissions out, though there are some.
    lists_permissions: bool,
}

/// A permission that lets its holder use or run something.
pub struct User<'a> {
    pub principal: String,
    pub level: String,
    pub span: &'a Span,
}

/// The groups and service principals that are known in a target.
pub fn principals(project: &Project, target: Option<&str>) -> Principals {
    let environments = project.spec().map_or(&[][..], |spec| &spec.environments);
    let deployments = || project.targets.iter().map(|one| &one.deployment);
    let of_case = deployments().find(|one| one.target.as_deref() == target).and_then(Deployment::environment);
    let name = of_case.or(target);
    let named = environments.iter().find(|environment| Some(environment.name.as_str()) == name);
    let settings = named.or(environments.first()).map(|environment| &environment.settings);
    let mut principals = settings.map(Principals::of).unwrap_or_default();
    project.export.add_groups(&mut principals);
    // Another root module often fills the groups. Only the other cases of a root that has this one are left out.
    let is_here = |one: &Deployment| name.is_some_and(|name| one.has_target(name) || one.environment() == Some(name));
    let roots_here: Vec<&Path> = deployments().filter(|one| is_here(one)).map(|one| one.path.as_path()).collect();
    for root in deployments().filter(|one| !one.principals.is_empty()) {
        if is_here(root) || !roots_here.contains(&root.path.as_path()) {
            principals.add_declared(&root.principals);
        }
    }
    principals
}

pub fn name_of(resource: &Resource) -> &str {
    match resource.name() {
        // The CLI calls a job that has no name "Untitled".
        Some(name) if !resource.is_generated && name != "Untitled" => name,
        _ => &resource.key,
    }
}

impl<'a> Usable<'a> {
    pub fn all(project: &'a Project) -> impl Iterator<Item = Usable<'a>> {
        let resources = project.targets.iter().flat_map(|target| {
            let is_usable = |resource: &&Resource| {
                resource.kind.is_compute()
                    || resource.permissions().next().is_some()
                    || resource.only_gives_access() && !resource.is_attached
            };
            target.resources().filter(is_usable).map(move |resource| Self::of_resource(resource, target))
        });
        project.checked_policies().map(|policy| Self::of_policy(policy, project)).chain(resources)
    }

    pub fn of_policy(policy: &'a LoadedPolicy, project: &'a Project) -> Self {
        let body = &policy.document.object;
        Self {
            kind: "policy".into(),
            name: policy.subject.clone(),
            key: if let Origin::Resource(key) = &policy.origin { key } else { &policy.subject },
            deployed_name: body.get("name").and_then(Node::as_str),
            target: policy.target.as_deref(),
            span: project.persona_of(policy).map_or(&body.span, |persona| &persona.key.span),
            body,
            lists_permissions: policy.origin != Origin::File && project.purpose != Purpose::Audit,
        }
    }

    pub fn of_resource(resource: &'a Resource, target: &'a Target) -> Self {
        Self {
            kind: resource.kind.to_string(),
            name: name_of(resource).into(),
            key: &resource.key,
            deployed_name: resource.name(),
            target: target.name(),
            span: &resource.key.span,
            body: &resource.body,
            lists_permissions: matches!(target.deployment.format, Format::Bundle | Format::Terraform | Format::Plan),
        }
    }

    pub fn is_called(&self, name: &str) -> bool {
        self.name == name || self.key == name || self.deployed_name == Some(name)
    }

    /// As the last step of a `via`.
    pub fn permission_in_words(&self, user: &User) -> String {
        format!("{} on {} {}", user.level, self.kind, self.name)
    }

    /// Whether [`Self::users`] is the whole list.
    pub fn knows_users(&self) -> bool {
        match self.body.get("permissions") {
            Some(list) => list.children().chain([list]).all(|part| part.as_unknown().is_none()),
            None => self.lists_permissions,
        }
    }

    /// A value that is not known offline stands as it is written.
    pub fn users(&self) -> Vec<User<'a>> {
        let user = |principal: &'a Node, level: Option<&Node>| {
            let level = level.and_then(id_text).filter(|level| level != "CAN_VIEW")?;
            Some(User { principal: id_text(principal)?, level, span: &principal.span })
        };
        // A `databricks_secret_acl` is one entry itself.
        let on_secrets = self.body.get("principal").and_then(|principal| user(principal, self.body.get("permission")));
        let permissions = Permission::of(self.body).chain(Permission::of_access_control(self.body));
        permissions.filter_map(|one| user(one.principal, one.level)).chain(on_secrets).collect()
    }
}
