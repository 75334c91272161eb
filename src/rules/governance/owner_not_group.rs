//! `owner-not-group`

use rustc_hash::FxHashSet;

use super::judge::Judge;
use crate::finding::Rule;
use crate::rules::{Definition, Hook};
use crate::unity::Class;

pub const RULE: Definition = Definition {
    summary: "The owner is a group, or the deployer.",
    why: "An owner can grant, transfer and drop. A group keeps those rights when a person leaves or a service \
          principal is retired.",
    fix: "Name an account group. If this is the principal that runs the SQL, declare it as `governance.deployer`.",
    hooks: &[Hook::Catalog(check)],
};

fn check(judge: &mut Judge) {
    let model = judge.model;
    // An inherited owner is written once, so it is one finding.
    let mut reported_places = FxHashSet::default();
    for (id, owner) in model.owners() {
        if model.principals.is_deployer(owner) || model[id].keeps_its_creator() {
            continue;
        }
        let class = match model.principals.class(owner) {
            Class::User => "user",
            Class::ServicePrincipal => "service principal",
            Class::Unknown => {
                judge.placeholder(Rule::OwnerNotGroup, id, &owner.span, owner);
                continue;
            }
            Class::Group | Class::LocalGroup => continue,
        };
        if reported_places.insert(&owner.span) {
            let message = format!("{} is owned by the {class} `{}`", model.name(id), judge.label(owner));
            let finding = judge.finding(Rule::OwnerNotGroup, id, &owner.span, message);
            judge.report(finding.about(owner.as_str()).help("give it to an account group"));
        }
    }
}
