//! A fault in an entry that `${team}` repeats shows once for each team. Users see it once, with the teams named.

use indexmap::{IndexMap, IndexSet};

use super::{Finding, TeamCopy};

const MOST_NAMED: usize = 20;

/// Comes after the exceptions and the baseline, so that those can still tell one team's finding from another's.
pub fn fold_team_copies(findings: &mut Vec<Finding>) {
    let mut firsts = IndexMap::new();
    let mut kept = Vec::with_capacity(findings.len());
    for mut finding in std::mem::take(findings) {
        let Some(TeamCopy { subject, position, teams, is_attributed }) = finding.team_copy.take() else {
            kept.push(finding);
            continue;
        };
        let place = (finding.span.clone(), finding.target.clone(), finding.attribute.clone());
        let fault = (finding.rule, finding.severity, place, subject, position, is_attributed);
        let (_, all_teams) = firsts.entry(fault).or_insert_with(|| {
            kept.push(finding);
            (kept.len() - 1, IndexSet::new())
        });
        all_teams.extend(teams);
    }
    for ((.., is_attributed), (first, teams)) in firsts {
        let mut names = teams.iter().take(MOST_NAMED).map(String::as_str).collect::<Vec<_>>().join(", ");
        if teams.len() > MOST_NAMED {
            names += &format!(" and {} more", teams.len() - MOST_NAMED);
        }
        let whose = if is_attributed { "for" } else { "in the entry for" };
        let noun = if teams.len() == 1 { "team" } else { "teams" };
        kept[first].message += &format!(" ({whose} the {noun} {names})");
    }
    *findings = kept;
}
