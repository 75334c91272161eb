//! Merging the layers of a spec into one tree, with each key that holds `${team}` repeated for each team.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::placeholders::{Filler, Scope, names_team};
use super::repeats::Repeats;
use super::{DECLARING, invalid};
use crate::source::{Entry, Map, Node, Span, Text, Value};

/// Merges layers as they are written, with no placeholder replaced.
pub fn overlay(layers: &[&Node]) -> Node {
    let scope = Scope { environment: None, vars: &Map::default(), team: None };
    Merger::new(&mut Filler::new(false), &mut Repeats::default(), &[]).merge(layers, scope)
}

/// A copy with its placeholders replaced, and nothing repeated.
pub fn fill(node: &Node, filler: &mut Filler, scope: Scope) -> Node {
    Merger::new(filler, &mut Repeats::default(), &[]).merge(&[node], scope)
}

pub struct Merger<'a> {
    filler: &'a mut Filler,
    repeats: &'a mut Repeats,
    teams: &'a [Entry],
    /// The keys that lead to what is being merged.
    path: Vec<Text>,
}

/// What the layers say under one key.
struct Slot<'a> {
    /// The first entry to name the key.
    written: &'a Entry,
    team: Option<&'a Entry>,
    /// Empty once a null has deleted the key.
    layers: Vec<&'a Node>,
    /// The entry that deleted the key by its literal name, unless a later one has named it so.
    deleted_by: Option<&'a Entry>,
}

type Slots<'a> = IndexMap<Text, Slot<'a>, FxBuildHasher>;

impl<'a> Merger<'a> {
    pub fn new(filler: &'a mut Filler, repeats: &'a mut Repeats, teams: &'a [Entry]) -> Self {
        Self { filler, repeats, teams, path: Vec::new() }
    }

    /// Later layers win. With more than one layer, all are maps.
    pub fn merge(&mut self, layers: &[&'a Node], scope: Scope<'a>) -> Node {
        let last = layers[layers.len() - 1];
        self.filler.spend(size_of::<Entry>() + last.as_str().map_or(0, str::len), &last.span);
        let value = match &last.value {
            _ if self.filler.is_past_limit() => Value::Null,
            Value::Str(text) if text.contains("${") => return self.filler.value(text, &last.span, scope),
            Value::List(items) => Value::List(self.list(items, scope)),
            Value::Map(_) => return Node::new(Value::Map(self.map(layers, scope)), layers[0].span.clone()),
            scalar => scalar.clone(),
        };
        Node::new(value, last.span.clone())
    }

    fn may_repeat(&self, scope: Scope) -> bool {
        scope.team.is_none() && !self.teams.is_empty()
    }

    fn list(&mut self, items: &'a [Node], scope: Scope<'a>) -> Vec<Node> {
        let mut merged = Vec::with_capacity(items.len());
        for item in items {
            if !self.may_repeat(scope) || !needs_team(item) {
                merged.push(self.merge(&[item], scope));
                continue;
            }
            // Teams that share a group must not list it twice.
            let mut seen = FxHashSet::default();
            for team in self.teams {
                if self.filler.is_past_limit() {
                    return merged;
                }
                let copy = self.merge(&[item], Scope { team: Some(team), ..scope });
                self.repeats.note_place(&item.span, &team.key);
                if let (Some(text), Some(written)) = (copy.as_str(), item.as_str()) {
                    self.repeats.note_name(text, written, &team.key);
                    if !seen.insert(Text::from(text)) {
                        continue;
                    }
                }
                merged.push(copy);
            }
        }
        merged
    }

    fn map(&mut self, layers: &[&'a Node], scope: Scope<'a>) -> Map {
        let mut slots = Slots::default();
        for (depth, layer) in layers.iter().enumerate() {
            let (repeated, literal): (Vec<&Entry>, Vec<&Entry>) =
                layer.entries().iter().partition(|entry| self.filler.knows_all && names_team(&entry.key));
            for (key, Repetition { entry, team }) in self.repeat(&repeated, scope) {
                self.lay(&mut slots, key, entry, team, depth > 0);
            }
            for entry in literal {
                self.lay(&mut slots, entry.key.clone(), entry, None, depth > 0);
            }
        }
        let mut map = Map::default();
        for (key, slot) in slots.into_iter().filter(|(_, slot)| !slot.layers.is_empty()) {
            let key_span = &slot.written.key_span;
            if let Some(deletion) = slot.deleted_by
                && matches!(&self.path[..], [section] if DECLARING.contains(&section.as_str()))
            {
                self.revived(&key, key_span, &deletion.key_span);
            }
            let scope = Scope { team: slot.team.or(scope.team), ..scope };
            let filled = self.filler.text(&slot.written.key, key_span, scope);
            if let Some(team) = slot.team {
                self.repeats.note_name(&filled, &slot.written.key, &team.key);
            }
            if let Some(twin) = map.get_entry(&filled) {
                self.declared_twice(&filled, key_span, &twin.key_span);
            }
            self.filler.spend(key.len(), key_span);
            self.path.push(key);
            let node = self.merge(&slot.layers, scope);
            self.path.pop();
            map.insert(Entry { key: filled, key_span: key_span.clone(), node });
        }
        map
    }

    /// The keys that these entries of one layer stand for. `${env}` is left in them until the layers are merged.
    fn repeat(&mut self, entries: &[&'a Entry], scope: Scope<'a>) -> IndexMap<Text, Repetition<'a>> {
        let mut repetitions: IndexMap<Text, Repetition> = IndexMap::new();
        for &entry in entries {
            let teams = if self.may_repeat(scope) { self.teams.iter().map(Some).collect() } else { vec![scope.team] };
            for team in teams {
                self.filler.spend(size_of::<Slot>(), &entry.key_span);
                if self.filler.is_past_limit() {
                    return repetitions;
                }
                let key = self.filler.text(&entry.key, &entry.key_span, Scope { environment: None, team, ..scope });
                if let Some(team) = team
                    && self.may_repeat(scope)
                {
                    self.repeats.note_place(&entry.key_span, &team.key);
                    self.repeats.note_place(&entry.node.span, &team.key);
                }
                // Two teams may come to the same key, such as a shared group, as long as they say the same under it.
                if let Some(twin) = repetitions.insert(key.clone(), Repetition { entry, team })
                    && (twin.entry.key != entry.key || mentions_team(&entry.node))
                    && !names_team(&key)
                {
                    self.declared_twice(&key, &entry.key_span, &twin.entry.key_span);
                }
            }
        }
        repetitions
    }

    /// Lays an entry over what earlier ones say under its key.
    fn lay(&mut self, slots: &mut Slots<'a>, key: Text, entry: &'a Entry, team: Option<&'a Entry>, is_override: bool) {
        let path: Vec<&str> = self.path.iter().map(Text::as_str).chain([key.as_str()]).collect();
        // Under `overrides` a null is an instruction to the template, so it has to survive the merge.
        let keeps_null = matches!(path[..], ["personas", _, "overrides", _]);
        let merges = entry.node.as_map().is_some() && !is_replaced_whole(&path);
        let deletes = entry.node.is_null() && !keeps_null && (is_override || slots.contains_key(&key));
        let slot = slots.entry(key).or_insert(Slot { written: entry, team, layers: Vec::new(), deleted_by: None });
        if !merges || slot.layers.last().is_none_or(|below| below.as_map().is_none()) {
            slot.layers.clear();
            slot.written = entry;
        }
        slot.team = slot.team.or(team);
        if !names_team(&entry.key) {
            slot.deleted_by = deletes.then_some(entry);
        }
        if !deletes {
            slot.layers.push(&entry.node);
        }
    }

    /// It would come back with none of what it was declared with, so a job persona would become an all-purpose one.
    fn revived(&mut self, key: &str, span: &Span, deletion: &Span) {
        let finding = invalid(span, format!("this would declare `{key}` anew, which is deleted at the top level"));
        let help = format!("write `{key}: null` in this environment too, or declare `{key}` here in full");
        self.filler.refuse(finding.about(key).related(deletion, "deleted here").help(help));
    }

    fn declared_twice(&mut self, key: &str, span: &Span, twin: &Span) {
        let message = format!("`{key}` is declared twice once its placeholders are replaced");
        self.filler.refuse(invalid(span, message).related(twin, "and here"));
    }
}

/// One team's copy of an entry.
struct Repetition<'a> {
    entry: &'a Entry,
    team: Option<&'a Entry>,
}

/// A selector or a policy element means something only as a whole.
fn is_replaced_whole(path: &[&str]) -> bool {
    matches!(
        path,
        ["personas", _, "node_types" | "driver_node_types"]
            | ["personas", _, "overrides", _]
            | ["guardrails", "custom", _, _]
            | ["guardrails", "resources", _, "when" | "require", _]
    )
}

/// Whether a list item names a team anywhere but in a key or a list, which would be repeated in its stead.
fn needs_team(node: &Node) -> bool {
    node.as_str().is_some_and(names_team)
        || node.entries().iter().any(|entry| !names_team(&entry.key) && needs_team(&entry.node))
}

fn mentions_team(node: &Node) -> bool {
    node.as_str().is_some_and(names_team)
        || node.entries().iter().any(|entry| names_team(&entry.key))
        || node.children().any(mentions_team)
}
