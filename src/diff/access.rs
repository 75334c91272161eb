//! Changes of owners, grants, masks, bindings and group members.

use std::collections::BTreeSet;

use super::change::{Change, Detail, Workspaces};
use super::fail_on::Risks;
use super::fields::{self, FieldChange};
use super::gains::Gains;
use super::item::Item;
use super::members::{self, Holdings};
use super::pair::{Pair, by_key};
use super::securables::{Access, Loaded, REACH, SAME_FOR_ALL, Securable, TargetAccess, label};
use super::subject::{Subject, Topic};
use super::{masking, pairing};
use crate::unity::{MASK_PREFIX, Principals, is_placeholder, privilege};

pub fn add_holdings(access: &Access, holdings: &mut Holdings) {
    let holders = access.securables.values().flat_map(|securable| securable.grants.keys().chain(&securable.owner));
    holders.chain(&access.pii_cleared).for_each(|principal| holdings.add(principal, Risks::ACCESS));
}

/// `holdings` are the new side's.
pub fn compare(old: &[TargetAccess], new: &[TargetAccess], holdings: &Holdings) -> Vec<Item> {
    let by_target = |one: &TargetAccess| Some(format!("{}\n{}", one.is_terraform, one.target));
    let pairs = pairing::pair(old, new, &[&|one| Some(one.key()), &by_target]);
    let are_alike = |one: &TargetAccess, other: &TargetAccess| {
        one.is_terraform == other.is_terraform && one.directory == other.directory
    };
    // SQL holds in every target, so what had no target before is compared with each that has come.
    let without_target = |added| old.iter().find(|one| are_alike(one, added) && one.target == "default");
    let mut items = Vec::new();
    for pair in pairs {
        let pair = match (pair.old, pair.new) {
            (None, Some(added)) => Pair { old: without_target(added), ..pair },
            (Some(gone), None) if gone.target == "default" && new.iter().any(|one| are_alike(one, gone)) => continue,
            _ => pair,
        };
        items.extend(of_target(pair, holdings));
    }
    items
}

fn of_target(targets: Pair<&TargetAccess>, holdings: &Holdings) -> Vec<Item> {
    let access = targets.map(|one| &one.access);
    let Some(latest) = targets.latest() else { return Vec::new() };
    let subject = |topic, name: &str| Subject {
        target: Some(latest.target.clone()),
        directory: latest.directory.clone(),
        ..Subject::new(topic, name)
    };
    let loaded = targets.and_then(|one| one.loaded.as_ref());
    let drops = loaded.zip().map(|(old, new)| new.drops.since(&old.drops)).unwrap_or_default();
    let mut items = Vec::new();
    // What no file named before, such as a job's scratch table, is nobody's loss.
    for (name, place) in &drops.0 {
        let Some(name) = loaded.old.and_then(|old| Some(old.model.name(old.model.find(name)?))) else { continue };
        let subject = Subject { place: Some(place.clone()), ..subject(Topic::Securable, &label(&name)) };
        items.push(Item::new(subject, vec![Detail::Dropped.with(Risks::BREAKS)]));
    }
    if access.old == access.new {
        return items;
    }
    let principals = |side: Option<&Access>| side.map(|access| members::principals(&access.groups)).unwrap_or_default();
    let (former, current) = (principals(access.old), principals(access.new));
    if let Some((old, new)) = access.zip() {
        let cleared = of_cleared(Pair { old: old.pii_cleared.clone(), new: new.pii_cleared.clone() }, &former);
        items.extend(Item::if_changed(subject(Topic::PersonalData, "Personal data"), Vec::from_iter(cleared)));
    }
    let mut gains = None;
    let groups = if access.new.is_some() { access.map(|access| &access.groups) } else { Pair { old: None, new: None } };
    for (group, listed) in by_key(groups) {
        let change = if latest.is_terraform {
            members::compare_in_terraform(group, listed, &former)
        } else {
            members::compare(group, listed, &former, &current, holdings)
        };
        let mut changes = Vec::new();
        if let Some(Change { detail: Detail::Members { added, .. }, risks }) = &change
            && let Some((old, new)) = loaded.zip()
            && risks.access
        {
            changes = gains.get_or_insert_with(|| Gains::new(&old.model, &new.model)).of_members(group, added);
        }
        changes.extend(change);
        items.extend(Item::if_changed(subject(Topic::Group, group), changes));
    }
    // Its masks go with it, and nothing is left for them to hide.
    let is_gone = |label: &String| {
        let Some((old, new)) = loaded.zip() else { return false };
        let name = old.ids.get(label).map(|&id| old.model.name(id));
        name.is_some_and(|name| drops.covers(&name) && new.model.find(&name).is_none())
    };
    for (name, securable) in by_key(access.map(|access| &access.securables)) {
        if securable.old != securable.new && !is_gone(name) {
            let context = Context { name, old: loaded.old, latest: latest.loaded.as_ref(), former: Some(&former) };
            let place = loaded.and_then(|side| side.places.get(name)).latest().cloned();
            let mut changes = of_securable(securable, &context);
            // A snapshot has to take in what it lacks, or a later change to that would not outdate it.
            if changes.is_empty() && latest.loaded.is_none() {
                let detail =
                    if securable.new.is_some() { Detail::Added } else { Detail::Removed { is_deleted: false } };
                changes.push(detail.harmless());
            }
            items.extend(Item::if_changed(Subject { place, ..subject(Topic::Securable, name) }, changes));
        }
    }
    items
}

fn of_cleared(group: Pair<String>, former: &Principals) -> Option<Change> {
    let loosens = match (&group.old, &group.new) {
        (old, new) if old == new => return None,
        (Some(old), Some(new)) => !former.identities(new).contains(old.as_str()),
        // With nobody cleared, no mask is generated, and each that goes is told by itself.
        _ => false,
    };
    Some(Detail::Cleared(group).with(Risks::ACCESS.when(loosens)))
}

/// What is around one securable. With the default, nothing is.
#[derive(Default)]
struct Context<'a> {
    /// As in [`Access::securables`].
    name: &'a str,
    old: Option<&'a Loaded<'a>>,
    latest: Option<&'a Loaded<'a>>,
    /// Who was in which group on the old side.
    former: Option<&'a Principals>,
}

impl Context<'_> {
    /// Whether the principal had a privilege in effect: in its own name or a group's, here or above.
    fn held(&self, principal: &str, wanted: &str) -> bool {
        // The same placeholder may stand for somebody else in another statement.
        if is_placeholder(principal) {
            return false;
        }
        let (Some(old), Some(new), Some(former)) = (self.old, self.latest, self.former) else { return false };
        let Some(&id) = new.ids.get(self.name) else { return false };
        let earlier = |id| Some(&old.model[old.model.find(&new.model.name(id))?]);
        // A schema's grants hold for a table that no file named yet.
        former.identities(principal).iter().any(|name| {
            earlier(id).is_some_and(|object| object.is_owned_by(name))
                || new.model.lineage(id).filter_map(earlier).any(|object| object.has_grant(name, wanted))
        })
    }

    /// A service principal with the name that people know it by.
    fn label(&self, principal: &str) -> String {
        match self.latest.map(|loaded| loaded.model.principals.label(principal)) {
            Some(alias) if alias != principal => format!("{alias} ({principal})"),
            _ => principal.to_owned(),
        }
    }
}

/// The changes to one securable, with no regard to what is around it. Principals keep the names that SQL gives them.
pub fn between_securables(securable: Pair<&Securable>) -> Vec<Change> {
    of_securable(securable, &Context::default())
}

fn of_securable(securable: Pair<&Securable>, context: &Context) -> Vec<Change> {
    let mut changes = Vec::new();
    match (securable.old, securable.new) {
        (None, Some(new)) if new.is_created => changes.push(Detail::Added.harmless()),
        (Some(old), None) if old.is_created => changes.push(Detail::Removed { is_deleted: false }.harmless()),
        _ => {}
    }
    let owner = securable.and_then(|securable| securable.owner.as_deref());
    if owner.old != owner.new {
        // With no owner named, whoever creates it owns it.
        let risks = Risks::ACCESS.when(securable.new.is_some_and(|new| new.owner.is_some() || new.is_created));
        changes.push(Detail::Owner(owner.map(|name| context.label(name))).with(risks));
    }
    for (principal, privileges) in by_key(securable.map(|securable| &securable.grants)) {
        if privileges.old != privileges.new {
            let had = |wanted: &String| {
                privileges.old.into_iter().flatten().any(|held| privilege::implies(held, wanted))
                    || context.held(principal, wanted)
            };
            let gains = !privileges.new.into_iter().flatten().all(had);
            let detail =
                Detail::Grant { principal: context.label(principal), privileges: privileges.map(BTreeSet::clone) };
            changes.push(detail.with(Risks::ACCESS.when(gains)));
        }
    }
    for (column, function) in by_key(securable.map(|securable| &securable.masks)) {
        if function.old != function.new {
            let detail = Detail::Mask { column: column.clone(), function: function.map(String::clone) };
            changes.push(detail.with(Risks::ACCESS.when(masking::loosens(function.map(String::as_str)))));
        }
    }
    if let Some((old, new)) = securable.zip() {
        if old.placeholders != new.placeholders {
            // A grant that goes takes its code along.
            let is_explained = !changes.is_empty() && new.placeholders.is_subset(&old.placeholders);
            changes.extend((!is_explained).then(|| Detail::Placeholders.with(Risks::WIDER | Risks::ACCESS)));
        }
        changes.extend(of_binding(Pair { old: old.workspaces.as_ref(), new: new.workspaces.as_ref() }));
    }
    let is_data_or_storage = !["catalog ", "schema "].iter().any(|kind| context.name.starts_with(kind));
    let judge = |change: &FieldChange| match change.path {
        "row_filter" => Risks::ACCESS.when(masking::loosens(change.value.and_then(|functions| functions.as_str()))),
        "body" if context.name.contains(MASK_PREFIX) => Risks::ACCESS.when(securable.new.is_some()),
        "moved_from" => Risks::ACCESS.when(change.value.new.is_some()),
        _ if securable.zip().is_none() => Risks::NONE,
        "body" => Risks::ACCESS.when(change.value.old.is_some_and(|old| old != SAME_FOR_ALL)),
        "may_keep" => {
            let values = change.value.new.and_then(|values| values.as_str());
            Risks::ACCESS.when(values.is_some_and(|values| is_data_or_storage || values.starts_with("owner ")))
        }
        "read_only" => Risks::ACCESS.when(change.value.new.is_none()),
        // It excuses an external table or volume, as an exception would.
        "expires" => Risks::WIDER
            .when(change.value.new.and_then(|day| day.as_str()) > change.value.old.and_then(|day| day.as_str())),
        path => Risks::ACCESS.when(REACH.contains(&path) && is_data_or_storage),
    };
    let of_fields = fields::compare(securable.map(|securable| &securable.fields), judge);
    changes.extend(of_fields.into_iter().filter(|change| securable.zip().is_some() || change.risks != Risks::NONE));
    changes
}

fn of_binding(workspaces: Pair<&Workspaces>) -> Option<Change> {
    let loosens = match (workspaces.old, workspaces.new) {
        (old, new) if old == new => return None,
        (Some(old), Some(new)) => new.iter().any(|(id, access)| old.get(id) < Some(access)),
        (old, _) => old.is_some(),
    };
    Some(Detail::Binding(workspaces.map(Workspaces::clone)).with(Risks::ACCESS.when(loosens)))
}
