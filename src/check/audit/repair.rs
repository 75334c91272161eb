//! Which statements end drift in Unity Catalog, and in which order, so that nobody loses what the spec gives them.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::finding::{Finding, Report, Rule};
use crate::unity::{Name, is_substituted, privilege};

const SUBSTITUTED: &str = "mend this in Catalog Explorer; in SQL, Databricks would replace part of the name";

/// In the order in which they run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    /// A grant must not open a column that has lost its mask.
    Mask,
    Grant,
    Owner,
    Revoke,
    Comment,
}

/// What a principal holds on a securable.
#[derive(Clone)]
pub struct Holding {
    pub securable: Name,
    pub principal: String,
    /// Ownership counts as ALL PRIVILEGES.
    pub privileges: Vec<String>,
}

impl Holding {
    /// Whether this may be doing the work of `other`, since a privilege also holds below its securable.
    fn stands_in_for(&self, other: &Holding) -> bool {
        let (one, another) = (&self.securable, &other.securable);
        let are_nested = one.parts.iter().zip(&another.parts).all(|(a, b)| a == b)
            && one.parts.is_empty() == another.parts.is_empty();
        let overlaps = |held: &String| {
            other.privileges.iter().any(|wanted| privilege::implies(held, wanted) || privilege::implies(wanted, held))
        };
        are_nested && self.privileges.iter().any(overlaps)
    }
}

/// The statements that end one finding.
pub struct Repair {
    pub step: Step,
    pub statements: Vec<String>,
    pub gives: Option<Holding>,
    pub takes: Option<Holding>,
    /// The principal of `takes`, and the groups that it is in.
    pub identities: Vec<String>,
    /// What to know before running it.
    pub caution: Option<String>,
    /// It is written as a comment, for the reason in `caution`.
    pub is_held_back: bool,
}

impl Repair {
    pub fn new(step: Step, statements: Vec<String>) -> Self {
        Self { step, statements, gives: None, takes: None, identities: Vec::new(), caution: None, is_held_back: false }
    }

    /// Whether Databricks would replace part of a name in it, and so act on another securable.
    pub fn is_substituted(&self) -> bool {
        self.statements.iter().any(|statement| is_substituted(statement))
    }

    fn can_run(&self) -> bool {
        !self.is_held_back && !self.is_substituted()
    }
}

#[derive(Default)]
pub struct Repairs {
    /// Each with its finding.
    repairs: Vec<(Finding, Repair)>,
    /// What the spec gives and the workspace may lack, where no statement makes up for it.
    pub unmet: Vec<Holding>,
    /// The members whom the spec has in a group, and the workspace does not.
    pub missing_members: FxHashSet<String>,
}

impl Repairs {
    pub fn add(&mut self, finding: &Finding, repair: Repair) {
        self.repairs.push((finding.clone(), repair));
    }

    /// The repairs of the findings that are in `report`, in the order in which they run. The others are excused.
    pub fn plan(&self, report: &Report) -> Vec<Planned<'_>> {
        let drift = report.findings.iter().filter(|finding| finding.rule == Rule::Drift);
        let standing: FxHashSet<_> = drift.map(Finding::identity).collect();
        let (wanted, excused): (Vec<_>, Vec<_>) =
            self.repairs.iter().partition(|(finding, _)| standing.contains(&finding.identity()));

        let not_run = excused.iter().chain(wanted.iter().filter(|(_, repair)| !repair.can_run()));
        let mut lacking = FxHashMap::<&str, Vec<&Holding>>::default();
        for holding in self.unmet.iter().chain(not_run.flat_map(|(_, repair)| &repair.gives)) {
            lacking.entry(&holding.principal).or_default().push(holding);
        }

        let mut plan = Vec::new();
        for (finding, repair) in wanted {
            plan.push(Planned { finding, repair, needed: self.why_needed(repair, &lacking) });
        }
        // Owners change from the top down, so whoever gives up a table already has the schema that the spec gives them.
        plan.sort_by_key(|one| (one.repair.step, one.repair.takes.as_ref().map(|taken| taken.securable.kind)));
        plan
    }

    /// `lacking` has, by principal, what the spec gives and the script will not.
    fn why_needed(&self, repair: &Repair, lacking: &FxHashMap<&str, Vec<&Holding>>) -> Option<String> {
        let taken = repair.takes.as_ref()?;
        let mut lacked = repair.identities.iter().filter_map(|name| lacking.get(name.as_str())).flatten();
        (self.missing_members.contains(&taken.principal) || lacked.any(|holding| taken.stands_in_for(holding))).then(
            || format!("`{}` may need this, since it still lacks access that the spec gives it.", taken.principal),
        )
    }
}

/// The repair of a finding that nothing excuses.
pub struct Planned<'a> {
    finding: &'a Finding,
    pub repair: &'a Repair,
    /// Why what it takes away has to stay for now.
    pub needed: Option<String>,
}

/// A finding's help offers its statements. Where they are not safe to run, this makes it say why instead.
pub fn withdraw_unsafe_help(plan: &[Planned], report: &mut Report) {
    let mut reasons = FxHashMap::default();
    for Planned { finding, repair, needed } in plan {
        let reason = match needed.as_deref() {
            _ if repair.is_substituted() => SUBSTITUTED,
            // The help of one that was held back from the start gives that reason already.
            Some(reason) if !repair.is_held_back => reason,
            _ => continue,
        };
        reasons.insert(finding.identity(), reason);
    }
    let helps: Vec<_> = report.findings.iter().map(|finding| reasons.get(&finding.identity()).copied()).collect();
    drop(reasons);
    for (finding, help) in report.findings.iter_mut().zip(helps) {
        if let Some(help) = help {
            finding.help = help.to_owned();
        }
    }
}
