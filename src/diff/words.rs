//! The words for a change. Nothing reads them back.

use std::collections::BTreeSet;
use std::fmt;

use serde_json::Value as Json;

use super::change::{Break, Detail, Gain, Permission, Size, Supplied, WorkspaceAccess, Workspaces, is_guarding};
use super::pair::Pair;
use crate::policy::{Allowed, Scalar, Values, attribute::REDACTED, listing};
use crate::source::quote::flow;
use crate::unity::EVERYONE;

impl Detail {
    /// The attribute, field or setting that changed. `None` for a change to the subject as a whole.
    pub fn attribute(&self) -> Option<String> {
        Some(match self {
            Self::Added
            | Self::Removed { .. }
            | Self::Dropped
            | Self::NoLongerIncluded
            | Self::Unreadable { .. }
            | Self::OutOfSight { .. }
            | Self::Placeholders
            | Self::Definition
            | Self::AdmitsNothing
            | Self::Gains(_)
            | Self::ExcusesFewer(_)
            | Self::Accepts { .. } => return None,
            Self::Field { path, .. }
            | Self::Secret { path }
            | Self::Limit { path, .. }
            | Self::Supplied { path, .. }
            | Self::CatalogMatches { path, .. }
            | Self::Recreated { field: path, .. } => path.clone(),
            Self::Refuses(_) => "breaks".into(),
            Self::Permission { .. } => "permissions".into(),
            Self::Size { .. } => "size".into(),
            Self::ClusterPolicy(_) => "policy".into(),
            Self::Owner(_) => "owner".into(),
            Self::Grant { principal, .. } => format!("grant to {principal}"),
            Self::Members { .. } | Self::MembersUnknown => "members".into(),
            Self::Mask { column, .. } => format!("column {column}"),
            Self::Binding(_) => "workspaces".into(),
            Self::Cleared(_) => "pii_cleared".into(),
            Self::Guardrail { key, name: Some(name), .. } => format!("{key} {name}"),
            Self::Guardrail { key, .. } => key.clone(),
            Self::RuleLevel { rule, .. } => format!("rule {rule}"),
            Self::Exception { rule, subject, team: None, .. } => format!("exception for {rule} on {subject}"),
            Self::Exception { rule, subject, team: Some(team), .. } => {
                format!("exception for {rule} on {subject} of team {team}")
            }
            Self::Excuses(entry) => entry.rule.to_string(),
        })
    }

    /// The value before and after, for a change that is one value's.
    pub fn values(&self) -> Option<Pair<String>> {
        Some(match self {
            Self::Field { value, .. } | Self::Guardrail { value, .. } | Self::Recreated { value, .. } => {
                value.as_ref().map(text_of)
            }
            Self::Owner(name) | Self::Cleared(name) | Self::ClusterPolicy(name) => name.clone(),
            Self::Mask { function, .. } => function.clone(),
            Self::Grant { privileges, .. } => privileges.as_ref().map(joined),
            Self::Binding(workspaces) => workspaces.as_ref().map(workspace_list),
            Self::RuleLevel { level, .. } => level.map(|level| text_of(&serde_json::json!(level))),
            Self::Exception { expires, .. } => expires.as_ref().map(|day| format!("until {day}")),
            Self::Size { size, .. } => size.as_ref().map(Size::to_string),
            _ => return None,
        })
    }

    pub fn message(&self) -> String {
        let now_and_was = || self.values().map(now_and_was).unwrap_or_default();
        match self {
            Self::Added => "added".into(),
            Self::Removed { is_deleted: true } => "removed, so a deploy deletes it".into(),
            Self::Removed { is_deleted: false } => "removed".into(),
            Self::Recreated { .. } => format!("{}, so a deploy deletes it and makes it again", now_and_was()),
            Self::Dropped => "dropped, with all that is in it".into(),
            Self::NoLongerIncluded => "no bundle includes it any more, so a deploy deletes its resources".into(),
            Self::Unreadable { reason } => format!("changed, and cannot be read: {reason}"),
            Self::OutOfSight { file } => format!("no longer found, but {file} cannot be read and may hold it"),
            Self::Secret { .. } => format!("changed {REDACTED}; it may be a secret"),
            Self::Limit { allowed, .. } => limit(allowed),
            Self::Supplied { value, .. } => {
                format!("a request that omits it gets {}; it got {}", supplied(&value.new), supplied(&value.old))
            }
            Self::CatalogMatches { gained, lost, .. } => {
                format!("the catalog changed: the regex matches {gained} more and {lost} fewer types")
            }
            Self::Placeholders => "the code changed that fills in the placeholders of its grants or owner".into(),
            Self::Guardrail { value: Pair { old: Some(old), new: Some(new) }, .. } if old.is_object() => {
                differences("", Pair::both(old, new)).join("; ")
            }
            Self::Definition => "its rules changed".into(),
            Self::AdmitsNothing => "the policy admits no cluster; `brickguard check` says why".into(),
            Self::Refuses(refusal) => refusal.to_string(),
            Self::Permission { permission, is_gained } => permission_in_words(permission, *is_gained),
            Self::Size { size: Pair { old: Some(old), new: Some(new) }, grows } => {
                let (old, new) = (old.to_string(), new.to_string());
                let old = if new.ends_with(" workers") { old.trim_end_matches(" workers") } else { &old };
                format!("{} from {old} to {new}", if *grows { "grew" } else { "went" })
            }
            Self::ClusterPolicy(Pair { old: Some(old), new: None }) => format!("has no policy now; had {old}"),
            Self::Grant { privileges, .. } => {
                let (old, new) =
                    (privileges.old.clone().unwrap_or_default(), privileges.new.clone().unwrap_or_default());
                adds_and_removes(&Vec::from_iter(new.difference(&old)), &Vec::from_iter(old.difference(&new)), 20)
                    .join("; ")
            }
            Self::RuleLevel { .. } => {
                let level = self.values().unwrap_or(Pair { old: None, new: None });
                let or_default = |level: Option<String>| level.unwrap_or("at its default".into());
                format!("now {}; was {}", or_default(level.new), or_default(level.old))
            }
            Self::Members { added, removed } => adds_and_removes(added, removed, 20).join("; "),
            Self::Gains(gain) => gain.to_string(),
            Self::MembersUnknown => "no longer listed, so anybody may be one".into(),
            Self::Mask { function, .. } => {
                match (is_guarding(function.old.as_deref()), is_guarding(function.new.as_deref())) {
                    (false, true) => "is now masked".into(),
                    (was_masked, false) if was_masked || function.old.is_none() => "is no longer masked".into(),
                    _ => now_and_was(),
                }
            }
            Self::Binding(workspaces) => {
                let list = |side: &Option<Workspaces>| side.as_ref().map_or("every workspace".into(), workspace_list);
                format!("now {}; was {}", list(&workspaces.new), list(&workspaces.old))
            }
            Self::Cleared(Pair { new: Some(group), .. }) if group == EVERYONE => {
                format!("every account user now passes the masks ({})", now_and_was())
            }
            Self::Excuses(entry) => {
                let attribute = entry.attribute.as_ref().map(|path| format!(" at {path}")).unwrap_or_default();
                format!("newly excused on {}{attribute} ({})", entry.subject, entry.file)
            }
            Self::ExcusesFewer(0) => "holds the same findings, or milder ones".into(),
            Self::ExcusesFewer(count) => format!("drops {count} of its entries"),
            Self::Accepts { changes } => {
                format!("accepted again, with changes to {changes} of the things that it records")
            }
            _ => now_and_was(),
        }
    }
}

impl fmt::Display for Detail {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.attribute() {
            Some(attribute) => write!(f, "{attribute}: {}", self.message()),
            None => f.write_str(&self.message()),
        }
    }
}

impl fmt::Display for Break {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let target = self.target.as_ref().map(|target| format!(" in target {target}")).unwrap_or_default();
        write!(f, "{}{target} ({}:{}): {}", self.subject, self.file, self.line, self.message)
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let worker = self.worker.as_ref().map(|machine| format!(" {machine}")).unwrap_or_default();
        match self.max_workers.as_str() {
            "0" => write!(f, "a single{worker} node")?,
            "1" if self.min_workers == "1" => write!(f, "1{worker} worker")?,
            most if most == self.min_workers => write!(f, "{most}{worker} workers")?,
            most => write!(f, "{}-{most}{worker} workers", self.min_workers)?,
        }
        if let Some(driver) = &self.driver
            && self.driver != self.worker
        {
            write!(f, " (driver {driver})")?;
        }
        f.write_str(if self.photon { " with Photon" } else { "" })
    }
}

fn text_of(value: &Json) -> String {
    value.as_str().filter(|text| !text.is_empty()).map_or_else(|| flow(value), str::to_owned)
}

fn joined(items: &BTreeSet<String>) -> String {
    Vec::from_iter(items.iter().map(String::as_str)).join(", ")
}

fn now_and_was(value: Pair<String>) -> String {
    match (value.old, value.new) {
        (Some(old), Some(new)) => format!("now {new}; was {old}"),
        (None, new) => format!("added: {}", new.unwrap_or_default()),
        (Some(old), None) => format!("removed; was {old}"),
    }
}

/// Only the parts of two values that differ, each with its path.
fn differences(path: &str, value: Pair<&Json>) -> Vec<String> {
    let Some((old, new)) = value.and_then(Json::as_object).zip() else {
        return vec![format!("{} {}", path.trim_start_matches('.'), now_and_was(value.map(text_of)))];
    };
    let keys: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
    let parts = keys.into_iter().map(|key| (key, Pair { old: old.get(key), new: new.get(key) }));
    let differing = parts.filter(|(_, part)| part.old != part.new);
    differing.flat_map(|(key, part)| differences(&format!("{path}.{key}"), part)).collect()
}

fn adds_and_removes<T: fmt::Display>(added: &[T], removed: &[T], most: usize) -> Vec<String> {
    let parts = [("adds", added), ("removes", removed)].into_iter().filter(|(_, items)| !items.is_empty());
    parts.map(|(verb, items)| format!("{verb} {}", listing(items, most))).collect()
}

fn limit(allowed: &Pair<Allowed>) -> String {
    let (before, after) = match (&allowed.old, &allowed.new) {
        (Some(before), Some(after)) => (before, after),
        (Some(before), None) => return format!("no longer limited; was {before}"),
        (None, Some(after)) => return format!("now {after}; was not limited"),
        (None, None) => return "not limited".into(),
    };
    let surplus = |listed: &[Scalar], other: &Values| -> Vec<Scalar> {
        listed.iter().filter(|value| matches!(other.contains(value), Ok(false))).cloned().collect()
    };
    match (&before.values, &after.values) {
        (Values::Only(was), Values::Only(is)) if was.len().max(is.len()) > 1 && was.len().min(is.len()) > 0 => {
            let mut parts = adds_and_removes(&surplus(is, &before.values), &surplus(was, &after.values), 8);
            if before.absent != after.absent {
                parts.push(if after.absent { "may now be left out" } else { "is now required" }.into());
            }
            parts.join("; ")
        }
        _ => format!("now {after}; was {before}"),
    }
}

fn supplied(supplied: &Option<Supplied>) -> String {
    match supplied {
        None => "nothing".into(),
        Some(Supplied { value, is_fixed: true }) => value.to_string(),
        Some(Supplied { value, is_fixed: false }) => format!("the default {value}"),
    }
}

fn permission_in_words(Permission { kind, name, level }: &Permission, is_gained: bool) -> String {
    match (level.as_str(), is_gained) {
        ("CAN_USE", true) => format!("{kind} {name} may now use it"),
        ("CAN_USE", false) => format!("{kind} {name} may no longer use it"),
        (_, true) => format!("{kind} {name} now has {level}"),
        (_, false) => format!("{kind} {name} no longer has {level}"),
    }
}

/// Such as `4100, 4200 (read-only)`.
pub fn workspace_ids(workspaces: &Workspaces) -> String {
    let each = workspaces.iter().map(|(id, access)| match access {
        WorkspaceAccess::ReadOnly => format!("{id} (read-only)"),
        WorkspaceAccess::ReadWrite => id.clone(),
    });
    Vec::from_iter(each).join(", ")
}

fn workspace_list(workspaces: &Workspaces) -> String {
    if workspaces.is_empty() { "only those that are bound to it".into() } else { workspace_ids(workspaces) }
}

impl fmt::Display for Gain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { principal, privilege, securable, unmasked, through, further } = self;
        if unmasked.is_empty() {
            write!(f, "{principal} now has {privilege} on")?;
        } else {
            write!(f, "{principal} can now read `{}` unmasked in", unmasked.join("`, `"))?;
        }
        write!(f, " {} {}, through {}", securable.kind, securable.dotted(), through.join(" > "))?;
        if *further > 0 {
            write!(f, "; and {further} more, which `list grants --principal` shows")?;
        }
        Ok(())
    }
}
