//! `broad-access`

use rustc_hash::FxHashSet;

use crate::finding::{Finding, Rule, Severity};
use crate::project::{Project, Target};
use crate::rules::governance::judge::Judge;
use crate::rules::{Definition, Hook};
use crate::source::{Node, Span, walk};
use crate::unity::{Grant, privilege};

pub const RULE: Definition = Definition {
    summary: "Nothing is owned, managed or modified by everybody, which is the groups `users` and `account users`.",
    why: "Whoever may edit a job runs code as its identity, and whoever manages a securable can grant themselves its \
          data. It is an error on a credential, an external location, or whatever holds personal data.",
    fix: "Give that access to the team's group. Everybody may still view, run, use and select.",
    hooks: &[Hook::Target(check_permissions), Hook::Catalog(check_grants)],
};

const LEVELS: [&str; 5] = ["IS_OWNER", "CAN_MANAGE", "CAN_EDIT", "MANAGE", "WRITE"];
const PRIVILEGES: [&str; 5] = [privilege::ALL, privilege::MANAGE, "MODIFY", "WRITE VOLUME", "WRITE FILES"];
const HELP: &str = "name a narrower group";

fn is_everybody(name: &str) -> bool {
    ["users", "account users"].iter().any(|everybody| everybody.eq_ignore_ascii_case(name))
}

/// A permission that lets everybody change something.
struct BroadEntry<'a> {
    group: &'a str,
    level: &'a str,
    /// Where the group is named.
    span: &'a Span,
}

impl BroadEntry<'_> {
    fn finding(&self, what: &str) -> Finding {
        let Self { group, level, span } = *self;
        let finding = Finding::new(Rule::BroadAccess, span, format!("everybody (`{group}`) has {level} on {what}"));
        finding.attribute("permissions").about(group).about(level).help(HELP)
    }
}

/// Reads permissions as bundles, Terraform and the API write them. A secret's ACL in Terraform is one entry itself.
fn broad_entries(body: &Node) -> impl Iterator<Item = BroadEntry<'_>> {
    let lists = ["permissions", "access_control", "access_control_list"];
    lists.into_iter().flat_map(|list| walk::items(body, list)).chain([body]).filter_map(|entry| {
        let first = |fields: &[&str]| fields.iter().find_map(|field| walk::given(entry, field));
        let principal = first(&["group_name", "principal"])?;
        let (group, level) = (principal.as_str()?, first(&["level", "permission_level", "permission"])?.as_str()?);
        (is_everybody(group) && LEVELS.contains(&level)).then_some(BroadEntry { group, level, span: &principal.span })
    })
}

fn check_permissions(_: &Project, target: &Target, findings: &mut Vec<Finding>) {
    // Each resource gets a copy of the bundle's own permissions, which are reported once.
    let mut of_bundle = FxHashSet::default();
    for entry in target.deployment.settings.iter().flat_map(broad_entries) {
        of_bundle.insert(entry.span);
        findings.push(entry.finding("all that the bundle deploys"));
    }
    // One line can serve several resources, through a variable or `for_each`. Excusing one must not hide the others.
    let mut of_resources = FxHashSet::default();
    for resource in target.resources() {
        for entry in broad_entries(&resource.body) {
            // A `databricks_permissions` comes after the resource that it was put on.
            let is_copy = of_bundle.contains(entry.span) || resource.is_attached && of_resources.contains(entry.span);
            if !is_copy {
                of_resources.insert(entry.span);
                findings.push(entry.finding("this resource").subject(resource.key.as_str()));
            }
        }
    }
}

fn check_grants(judge: &mut Judge) {
    let model = judge.model;
    let personal = model.objects().filter(|(_, object)| object.personal_data);
    let with_personal_data: FxHashSet<_> = personal.flat_map(|(table, _)| model.lineage(table)).collect();
    for (id, object) in model.objects() {
        let is_grave = object.kind.is_storage() || with_personal_data.contains(&id);
        let severity = if is_grave { Severity::Error } else { Severity::Warning };
        let is_broad = |grant: &Grant| grant.is_written() && PRIVILEGES.contains(&grant.privilege.as_str());
        let grants = object.grantees(is_broad).map(|(name, grant)| (name, &grant.grantee, grant.privilege.as_str()));
        let owner = object.owners().map(|owner| (owner.as_str(), &owner.span, "ownership"));
        for (name, span, access) in owner.chain(grants).filter(|(name, ..)| is_everybody(name)) {
            let message = format!(
                "everybody (`{name}`) has {access} {} {}",
                if access == "ownership" { "of" } else { "on" },
                model.name(id)
            );
            let finding = judge.finding(Rule::BroadAccess, id, span, message).severity(severity);
            judge.report(finding.about(name).about(access).help(HELP));
        }
    }
}
