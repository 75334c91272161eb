//! Who is in which group, and what joining one gives.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rustc_hash::FxHashMap;

use super::change::{Change, Detail};
use super::fail_on::Risks;
use super::pair::Pair;
use super::permissions::{self, Permissions};
use super::subject::Subject;
use crate::model::ResourceKind;
use crate::unity::{EVERYONE, Principals};

/// The members of each group whose members are known.
pub type Groups = BTreeMap<String, BTreeSet<String>>;

pub fn principals(groups: &Groups) -> Principals {
    let mut principals = Principals::default();
    groups.iter().for_each(|(group, members)| principals.set_members(group, members.iter().cloned().collect()));
    principals
}

/// The groups of a side, by the directory and the target that they hold in.
#[derive(Default)]
pub struct Memberships {
    by_directory: FxHashMap<String, FxHashMap<String, Principals>>,
    nobody: Principals,
}

impl Memberships {
    pub fn add(&mut self, directory: &str, target: &str, groups: &Groups) {
        // A root module and a spec can share their directory.
        for (group, members) in groups {
            let principals = self.by_directory.entry(directory.into()).or_default().entry(target.into()).or_default();
            principals.add_members(group, members.iter().cloned().collect(), true);
        }
    }

    pub fn of(&self, subject: &Subject) -> &Principals {
        let nearest =
            Path::new(&subject.directory).ancestors().find_map(|above| self.by_directory.get(above.to_str()?));
        nearest.and_then(|targets| targets.get(subject.target.as_deref().unwrap_or("default"))).unwrap_or(&self.nobody)
    }
}

/// What each principal holds in its own name anywhere on a side.
#[derive(Default)]
pub struct Holdings(FxHashMap<String, Risks>);

impl Holdings {
    pub fn add(&mut self, principal: &str, risks: Risks) {
        let held = self.0.entry(principal.into()).or_default();
        *held = *held | risks;
    }

    pub fn add_permissions(&mut self, kind: &ResourceKind, permissions: &Permissions) {
        permissions
            .iter()
            .for_each(|permission| self.add(&permission.name, permissions::risks(kind, &permission.level)));
    }

    /// What a new member of a group gains, through the groups above it too.
    fn of_members(&self, group: &str, principals: &Principals) -> Risks {
        let held = |name: &str| match name {
            EVERYONE => Risks::NONE,
            "admins" => Risks::WIDER | Risks::ACCESS,
            _ => self.0.get(name).copied().unwrap_or_default(),
        };
        principals.identities(group).into_iter().map(held).collect()
    }
}

/// `holdings` and `current` are the new side's, and `former` the old side's.
pub fn compare(
    group: &str,
    members: Pair<&BTreeSet<String>>,
    former: &Principals,
    current: &Principals,
    holdings: &Holdings,
) -> Option<Change> {
    if members.old == members.new {
        return None;
    }
    let risks = holdings.of_members(group, current);
    let Some(new) = members.new else { return Some(Detail::MembersUnknown.with(risks)) };
    Some(of_lists(group, members.old.unwrap_or(&BTreeSet::new()), new, former, risks))
}

/// A root module sees only a part of the account, so any group may hold something. It lists only the members it adds.
pub fn compare_in_terraform(group: &str, members: Pair<&BTreeSet<String>>, former: &Principals) -> Option<Change> {
    let nobody = BTreeSet::new();
    let (old, new) = (members.old.unwrap_or(&nobody), members.new.unwrap_or(&nobody));
    (old != new).then(|| of_lists(group, old, new, former, Risks::WIDER | Risks::ACCESS))
}

fn of_lists(group: &str, old: &BTreeSet<String>, new: &BTreeSet<String>, former: &Principals, risks: Risks) -> Change {
    let added: Vec<String> = new.difference(old).cloned().collect();
    let joins = added.iter().any(|member| !former.identities(member).contains(group));
    Detail::Members { added, removed: old.difference(new).cloned().collect() }.with(risks.when(joins))
}
