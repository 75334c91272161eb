//! `workspace-local-group`

use rustc_hash::FxHashSet;

use super::judge::Judge;
use crate::finding::Rule;
use crate::rules::{Definition, Hook};
use crate::unity::{Class, Grant};

pub const RULE: Definition = Definition {
    summary: "Owners and grantees are account-level, which `users` and `admins` are not.",
    why: "Unity Catalog does not see the groups of a single workspace, so the statement fails.",
    fix: "Use an account group. The one that holds everyone is `account users`.",
    hooks: &[Hook::Catalog(check)],
};

fn check(judge: &mut Judge) {
    let model = judge.model;
    // An inherited owner is written once, so it is one finding.
    let mut reported_places = FxHashSet::default();
    for (id, object) in model.objects() {
        let grantees = object.grantees(Grant::is_written).map(|(name, grant)| (name, &grant.grantee));
        let owner = object.owners().map(|owner| (owner.as_str(), &owner.span));
        for (name, span) in grantees.chain(owner) {
            if model.principals.class(name) == Class::LocalGroup && reported_places.insert(span) {
                let message = format!("`{name}` is a workspace's own group, which Unity Catalog does not accept");
                let help = if name == "users" { "for everyone, write `account users`" } else { "use an account group" };
                let finding = judge.finding(Rule::WorkspaceLocalGroup, id, span, message);
                judge.report(judge.with_privileges(finding, id, name).about(name).help(help));
            }
        }
    }
}
