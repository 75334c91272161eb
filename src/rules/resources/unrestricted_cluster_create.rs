//! `unrestricted-cluster-create`

use rustc_hash::FxHashSet;

use crate::export::Listing;
use crate::finding::{Finding, Rule};
use crate::model::PrincipalKind;
use crate::project::{Project, Target};
use crate::rules::{Definition, Hook};
use crate::source::{Node, walk};

pub const RULE: Definition = Definition {
    summary: "In Terraform and in an export, only admins hold the `allow-cluster-create` entitlement.",
    why: "Whoever holds it can create a cluster with no policy, so no guardrail binds them.",
    fix: "Remove the entitlement, and grant CAN_USE on a policy instead.",
    hooks: &[Hook::Project(check_project), Hook::Target(check_terraform)],
};

fn check_terraform(_: &Project, target: &Target, findings: &mut Vec<Finding>) {
    let principals = &target.deployment.principals;
    let groups = principals.iter().filter(|one| one.kind == PrincipalKind::Group && one.name.value == "admins");
    let admins: FxHashSet<&String> = groups.flat_map(|group| group.members.iter().chain([&group.name.value])).collect();
    for principal in principals.iter().filter(|principal| !admins.contains(&principal.name.value)) {
        let (kind, name) = (principal.kind, principal.display_name.as_ref().unwrap_or(&principal.name.value));
        for flag in &principal.creates_clusters {
            let finding = if let Some(unknown) = flag.as_unknown() {
                let message = format!(
                    "whether the {kind} `{name}` can create any cluster is not known, because {}",
                    unknown.reason
                );
                Finding::new(Rule::Unchecked, &flag.span, message).attribute("allow_cluster_create")
            } else {
                let message = format!("the {kind} `{name}` can create clusters that no policy limits");
                Finding::new(Rule::UnrestrictedClusterCreate, &flag.span, message)
                    .help("remove `allow_cluster_create`, and grant CAN_USE on a policy")
            };
            findings.push(finding.subject(name));
        }
    }
}

fn check_project(project: &Project, findings: &mut Vec<Finding>) {
    let (export, target) =
        (&project.export, project.audited_environment().map(|environment| environment.name.as_str()));
    let id = |object: &Node, key: &str| walk::given(object, key)?.scalar_text();
    let is_admins = |group: &&Node| walk::text(group, "displayName") == "admins";
    let admins = export.of(Listing::Groups).iter().filter(is_admins);
    let admins: FxHashSet<_> = admins
        .flat_map(|group| {
            walk::items(group, "members").iter().map(|member| id(member, "value")).chain([id(group, "id")])
        })
        .flatten()
        .collect();
    let kinds =
        [(Listing::Groups, "group"), (Listing::Users, "user"), (Listing::ServicePrincipals, "service principal")];
    let principals =
        kinds.into_iter().flat_map(|(listing, kind)| export.by_id(listing).into_iter().map(move |one| (kind, one)));
    let finding = |(kind, (name, principal)): (&str, (String, &Node))| {
        let entitlement = walk::items(principal, "entitlements")
            .iter()
            .find(|one| walk::text(one, "value") == "allow-cluster-create")?;
        let is_admin =
            (kind == "group" && is_admins(&principal)) || id(principal, "id").is_some_and(|id| admins.contains(&id));
        let message = format!("the {kind} `{name}` can create clusters that no policy limits");
        let finding =
            Finding::new(Rule::UnrestrictedClusterCreate, &entitlement.span, message).subject(name).target(target);
        (!is_admin)
            .then(|| finding.help("remove its `allow-cluster-create` entitlement, and grant CAN_USE on a policy"))
    };
    findings.extend(principals.filter_map(finding));
}
