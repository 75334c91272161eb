//! `owner-group-small`

use rustc_hash::FxHashSet;

use super::judge::Judge;
use crate::finding::{Finding, Rule};
use crate::rules::{Definition, Hook};
use crate::source::Spanned;
use crate::unity::{Class, Id, Model};

pub const RULE: Definition = Definition {
    summary: "An owning group has at least two members, nested ones counted.",
    why: "A group of one is a single person under another name.",
    fix: "Add a second member in your identity provider, and list it under the group's `members`.",
    hooks: &[Hook::Catalog(check)],
};

fn check(judge: &mut Judge) {
    let model = judge.model;
    let mut judged_groups = FxHashSet::default();
    for (id, owner) in model.owners() {
        if model.principals.class(owner) != Class::Group || !judged_groups.insert(owner.as_str()) {
            continue;
        }
        match model.principals.has_two_members(owner) {
            Some(true) => {}
            Some(false) => judge.report(too_small(model, id, owner)),
            None => {
                let because = format!("not all members of `{owner}` are known");
                judge.cannot_tell(Rule::OwnerGroupSmall, id, &owner.span, owner, &because);
            }
        }
    }
}

/// The finding points at the group's declaration, if that is in the same file as the ownership.
fn too_small(model: &Model, id: Id, owner: &Spanned<String>) -> Finding {
    let message = format!("`{owner}` owns {} and has fewer than two members", model.name(id));
    let declaration = model.settings.and_then(|settings| settings.principals.groups.get_key_value(owner.as_str()));
    let finding = match declaration {
        Some((name, _)) if name.span.source.path == owner.span.source.path => {
            Finding::new(Rule::OwnerGroupSmall, &name.span, message).related(&owner.span, "it is made the owner here")
        }
        _ => Finding::new(Rule::OwnerGroupSmall, &owner.span, message),
    };
    finding.subject(owner.as_str()).about(owner.as_str()).help("add a second member")
}
