//! A diff as people read it: the riskiest first, and a change that many things share told once.

use indexmap::IndexMap;

use crate::diff::{Change, Detail, Diff, Example, Item, Risks, Topic, Verdict, permissions::WORKSPACE_USERS};
use crate::policy::{Ceiling, Cost, listing};
use crate::report::{count, excerpt};
use crate::unity::EVERYONE;

/// How many added node types, broken clusters and excused findings are spelled out.
const SHOWN: usize = 10;
/// How many of the things that share a change are named.
const NAMED: usize = 3;

/// Some changes, and all the things that have exactly these in common.
pub struct Block {
    /// Users' text, such as `policy etl` or `96 policies (a, b, c and 93 more)`.
    pub title: String,
    /// Our words, such as "admits more".
    pub verdict: Option<&'static str>,
    pub risks: Risks,
    /// The riskiest first.
    pub rows: Vec<Row>,
    rank: Rank,
    /// By how many DBUs an hour its first policy's ceiling rises.
    growth: f64,
}

impl Block {
    /// The words before the first block, where a report repeats it as its first line.
    pub fn lead(&self) -> &'static str {
        if self.risks == Risks::NONE { "Nothing risky" } else { "Riskiest" }
    }
}

pub struct Row {
    pub text: String,
    pub risks: Risks,
    /// It continues the row above.
    pub is_detail: bool,
}

impl Row {
    fn note(text: String) -> Self {
        Self { text, risks: Risks::NONE, is_detail: false }
    }
}

/// In the order in which a reviewer should read them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    OpensToEverybody,
    UnmasksPersonalData,
    /// Whatever comes later is no longer checked as it was.
    WeakensChecks,
    Widens,
    GivesAccess,
    Breaks,
    /// A snapshot that follows the other changes.
    Accepts,
    Harmless,
}

fn rank(topic: &Topic, change: &Change) -> Rank {
    let is_everybody = |name: &str| name == EVERYONE || name == WORKSPACE_USERS;
    let opens_to_everybody = match &change.detail {
        Detail::Permission { permission, .. } => is_everybody(&permission.name),
        Detail::Grant { principal, .. } => is_everybody(principal),
        Detail::Owner(name) | Detail::Cleared(name) => name.new.as_deref().is_some_and(is_everybody),
        Detail::Members { added, .. } => added.iter().any(|name| is_everybody(name)),
        _ => false,
    };
    match change.risks {
        Risks::NONE => Rank::Harmless,
        _ if opens_to_everybody => Rank::OpensToEverybody,
        _ if matches!(&change.detail, Detail::Gains(gain) if !gain.unmasked.is_empty()) => Rank::UnmasksPersonalData,
        _ if matches!(change.detail, Detail::Accepts { .. }) => Rank::Accepts,
        _ if matches!(topic, Topic::Settings | Topic::Snapshot) => Rank::WeakensChecks,
        Risks { wider: true, .. } => Rank::Widens,
        Risks { access: true, .. } => Rank::GivesAccess,
        _ => Rank::Breaks,
    }
}

/// The items in a fixed order: policies by their verdict, and then everything by name.
pub fn sorted(diff: &Diff) -> Vec<&Item> {
    let mut items: Vec<&Item> = diff.items.iter().collect();
    items.sort_by_cached_key(|item| (item.subject.topic != Topic::Policy, item.verdict(), item.subject.to_string()));
    items
}

pub fn of(diff: &Diff) -> Vec<Block> {
    let items = sorted(diff);
    // Changes that read the same are one change, which is all that the wording decides.
    let mut sharing = IndexMap::<_, (&Change, Vec<usize>)>::new();
    for (position, item) in items.iter().enumerate() {
        for change in &item.changes {
            let key = (&item.subject.topic, item.verdict(), change.risks, change.detail.to_string());
            let positions = &mut sharing.entry(key).or_insert((change, Vec::new())).1;
            if positions.last() != Some(&position) {
                positions.push(position);
            }
        }
    }
    let mut by_items = IndexMap::<Vec<usize>, Vec<&Change>>::new();
    sharing.into_values().for_each(|(change, positions)| by_items.entry(positions).or_default().push(change));
    let mut is_illustrated = vec![false; items.len()];
    let mut blocks = Vec::new();
    for (positions, changes) in by_items {
        let needs_examples = !is_illustrated[positions[0]];
        positions.iter().for_each(|&position| is_illustrated[position] = true);
        let members: Vec<&Item> = positions.iter().map(|&position| items[position]).collect();
        blocks.push(block(&members, changes, needs_examples));
    }
    blocks.sort_by(|a, b| a.rank.cmp(&b.rank).then(b.growth.total_cmp(&a.growth)));
    blocks
}

fn block(items: &[&Item], mut changes: Vec<&Change>, needs_examples: bool) -> Block {
    let (first, topic) = (items[0], &items[0].subject.topic);
    // A new node type comes first, since other changes often only follow from it, as a runtime for GPUs does.
    let adds_node_types = |change: &Change| matches!(&change.detail, Detail::Limit { added_node_types, .. } if !added_node_types.is_empty());
    changes.sort_by_key(|change| (rank(topic, change), !adds_node_types(change)));
    let mut title = match items {
        [only] => only.subject.to_string(),
        _ => {
            let names = listing(&Vec::from_iter(items.iter().map(|item| item.subject.label())), NAMED);
            if topic.is_told_by_name() {
                names
            } else {
                format!("{} ({names})", count(items.len(), &topic.to_string()))
            }
        }
    };
    if changes.iter().any(|change| matches!(change.detail, Detail::Owner(_) | Detail::Grant { .. })) {
        title.insert_str(0, "Owners and grants of ");
    }
    // That a policy admits the same would only distract from what did change.
    let verdict = first.verdict().filter(|verdict| *verdict != Verdict::Equivalent);
    let mut rows = rows(&changes);
    if needs_examples {
        rows.extend(examples(first, items.len() > 1));
    }
    Block {
        title,
        verdict: verdict.map(|verdict| verdict.in_words(items.len() > 1)),
        risks: changes.iter().map(|change| change.risks).collect(),
        rows,
        rank: rank(topic, changes[0]),
        growth: growth(first),
    }
}

fn growth(item: &Item) -> f64 {
    let Some(comparison) = &item.comparison else { return 0.0 };
    let dbus = comparison.cost.map(|cost| cost.dbus.figure().unwrap_or(f64::MAX));
    dbus.new.unwrap_or_default() - dbus.old.unwrap_or_default()
}

fn rows(changes: &[&Change]) -> Vec<Row> {
    let is_listed = |change: &&&Change| matches!(change.detail, Detail::Refuses(_) | Detail::Excuses(_));
    let listed_count = changes.iter().filter(is_listed).count();
    let (mut rows, mut listed_so_far, mut shown_types) = (Vec::new(), 0, Vec::new());
    for change in changes {
        if is_listed(&change) {
            listed_so_far += 1;
            if listed_so_far == SHOWN + 1 {
                rows.push(more(listed_count - SHOWN));
            }
            if listed_so_far > SHOWN {
                continue;
            }
        }
        rows.push(Row { text: change.detail.to_string(), risks: change.risks, is_detail: false });
        // The driver often gains the same types as the workers.
        let added = change.detail.added_node_types();
        let ids: Vec<_> = added.iter().map(|node| &node.id).collect();
        if !ids.is_empty() && ids != shown_types {
            let each = added.iter().take(SHOWN).map(|node| Row::note(format!("+ {}: {}", node.id, node.summary())));
            rows.extend(each.map(|row| Row { is_detail: true, ..row }));
            if added.len() > SHOWN {
                rows.push(more(added.len() - SHOWN));
            }
            shown_types = ids;
        }
    }
    rows
}

fn more(number: usize) -> Row {
    Row { is_detail: true, ..Row::note(format!("and {number} more; --format json lists all")) }
}

/// A cluster on each side of the change, and the most that one can cost.
fn examples(item: &Item, is_one_of_many: bool) -> Vec<Row> {
    let Some(comparison) = item.comparison.as_ref().filter(|one| one.verdict != Verdict::Equivalent) else {
        return Vec::new();
    };
    let whose = if is_one_of_many { format!(" ({})", item.subject.name) } else { String::new() };
    let mut rows = Vec::from_iter(comparison.reason.iter().map(|reason| format!("unknown because: {reason}")));
    for (label, example) in
        [("newly admitted", &comparison.newly_admitted), ("newly refused", &comparison.newly_refused)]
    {
        if let Some(Example { witness, paths }) = example {
            rows.push(format!("{label}{whose}: {}", excerpt(witness, paths.iter().map(String::as_str))));
        }
    }
    let ceiling = |part: fn(Cost) -> Ceiling| {
        let costs = comparison.cost.sides();
        let mut figures: Vec<String> = costs.map(|cost| part(cost).to_string()).collect();
        figures.dedup();
        figures.join(" -> ")
    };
    let (dbus, usd) = (ceiling(|cost| cost.dbus), ceiling(|cost| cost.usd));
    rows.push(format!("ceiling{whose}: DBUs an hour {dbus}; VM dollars an hour {usd}"));
    rows.into_iter().map(Row::note).collect()
}

/// How the policies stand, how much else changed, and what `--fail-on` would say.
pub fn summary(diff: &Diff) -> String {
    let verdicts: Vec<Verdict> = sorted(diff).into_iter().filter_map(Item::verdict).collect();
    let each =
        verdicts.chunk_by(|a, b| a == b).map(|same| format!("{} {}", same.len(), same[0].in_words(same.len() > 1)));
    let mut sentences = Vec::new();
    if !verdicts.is_empty() {
        sentences.push(format!("{}: {}.", count(verdicts.len(), "policy"), Vec::from_iter(each).join(", ")));
    }
    let changes = || diff.items.iter().flat_map(|item| &item.changes);
    let refused = changes().filter(|change| matches!(change.detail, Detail::Refuses(_))).count();
    if refused > 0 {
        sentences.push(format!("{} would break.", count(refused, "cluster")));
    }
    match diff.risks().names().join(",") {
        _ if changes().next().is_none() => sentences.insert(0, "Nothing changes.".into()),
        names if names.is_empty() => sentences.push("No change fails `--fail-on any`.".into()),
        names => sentences.push(format!("This would fail `--fail-on {names}`.")),
    }
    sentences.join(" ")
}
