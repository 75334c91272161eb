//! The SQL that ends drift in Unity Catalog, in an order in which nobody loses what the spec gives them.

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
pub struct Access {
    pub securable: Name,
    pub principal: String,
    /// Ownership counts as ALL PRIVILEGES.
    pub privileges: Vec<String>,
}

impl Access {
    /// Whether this may be doing the work of `other`, since a privilege also holds below its securable.
    fn stands_in_for(&self, other: &Access) -> bool {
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
    pub gives: Option<Access>,
    pub takes: Option<Access>,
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
}

#[derive(Default)]
pub struct Repairs {
    /// Each with its finding.
    repairs: Vec<(Finding, Repair)>,
    /// What the spec gives and the workspace may lack, where no statement makes up for it.
    pub unmet: Vec<Access>,
    /// The members whom the spec has in a group, and the workspace does not.
    pub missing_members: FxHashSet<String>,
}

#[derive(Default)]
pub struct Script {
    /// Statements and comments.
    pub lines: Vec<String>,
    pub statements: usize,
    /// The statements that are written as comments.
    pub held_back: usize,
}

impl Repairs {
    pub fn add(&mut self, finding: &Finding, repair: Repair) {
        self.repairs.push((finding.clone(), repair));
    }

    /// The repairs of the findings that are in `report`. The others are excused.
    /// Where a statement is not safe to run, the finding's help says why instead of offering it.
    pub fn script(&self, report: &mut Report) -> Script {
        let drift = report.findings.iter().filter(|finding| finding.rule == Rule::Drift);
        let standing: FxHashSet<_> = drift.map(Finding::identity).collect();
        let (mut wanted, mut unmet) = (Vec::new(), FxHashMap::<&str, Vec<&Access>>::default());
        let mut reasons = FxHashMap::default();
        let mut not_given: Vec<&Access> = self.unmet.iter().collect();
        for (finding, repair) in &self.repairs {
            // Databricks would replace part of such a name, and so act on another securable.
            let is_safe = !repair.statements.iter().any(|statement| is_substituted(statement));
            let is_wanted = is_safe && standing.contains(&finding.identity());
            if is_wanted {
                wanted.push((finding, repair));
            }
            if !is_safe {
                reasons.insert(finding.identity(), SUBSTITUTED.to_owned());
            }
            if !is_wanted || repair.is_held_back {
                not_given.extend(&repair.gives);
            }
        }
        not_given.into_iter().for_each(|access| unmet.entry(&access.principal).or_default().push(access));
        // Owners change from the top down, so whoever gives up a table already has the schema that the spec gives them.
        wanted.sort_by_key(|(_, repair)| (repair.step, repair.takes.as_ref().map(|access| access.securable.kind)));

        let mut script = Script::default();
        for (finding, repair) in wanted {
            let relies_on_it = repair.takes.as_ref().filter(|taken| {
                let mut lacking = repair.identities.iter().filter_map(|name| unmet.get(name.as_str())).flatten();
                self.missing_members.contains(&taken.principal) || lacking.any(|access| taken.stands_in_for(access))
            });
            let reason = relies_on_it.map(|taken| {
                format!("`{}` may need this, since it still lacks access that the spec gives it.", taken.principal)
            });
            let is_held_back = repair.is_held_back || reason.is_some();
            let label = if is_held_back { "Held back: " } else { "Caution: " };
            script
                .lines
                .extend(reason.iter().chain(&repair.caution).map(|text| Script::comment(&format!("{label}{text}"))));
            if is_held_back {
                script.held_back += repair.statements.len();
                script.lines.extend(repair.statements.iter().map(|statement| Script::comment(statement)));
            } else {
                script.statements += repair.statements.len();
                script.lines.extend(repair.statements.iter().cloned());
            }
            if !repair.is_held_back
                && let Some(reason) = reason
            {
                reasons.insert(finding.identity(), reason);
            }
        }
        let helps: Vec<_> = report.findings.iter().map(|finding| reasons.get(&finding.identity()).cloned()).collect();
        drop((standing, reasons));
        for (finding, help) in report.findings.iter_mut().zip(helps) {
            if let Some(help) = help {
                finding.help = help;
            }
        }
        script
    }
}

impl Script {
    /// One line, whatever the text holds. A backslash at its end would make the next line part of it.
    pub fn comment(text: &str) -> String {
        format!("-- {}", text.replace(char::is_control, " ").trim_end_matches('\\'))
    }
}
