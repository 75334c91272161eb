//! The planned repairs as the lines of an SQL file.

use super::repair::Planned;

#[derive(Default)]
pub struct Script {
    /// Statements and comments.
    pub lines: Vec<String>,
    pub statements: usize,
    /// The statements that are written as comments.
    pub held_back: usize,
}

impl Script {
    pub(super) fn of(plan: &[Planned]) -> Self {
        let mut script = Self::default();
        plan.iter().filter(|one| !one.repair.is_substituted()).for_each(|one| script.add(one));
        script
    }

    fn add(&mut self, Planned { repair, needed, .. }: &Planned) {
        let is_held_back = repair.is_held_back || needed.is_some();
        let label = if is_held_back { "Held back" } else { "Caution" };
        self.lines.extend(needed.iter().chain(&repair.caution).map(|text| Self::comment(&format!("{label}: {text}"))));
        if is_held_back {
            self.held_back += repair.statements.len();
            self.lines.extend(repair.statements.iter().map(|statement| Self::comment(statement)));
        } else {
            self.statements += repair.statements.len();
            self.lines.extend(repair.statements.iter().cloned());
        }
    }

    /// One line, whatever the text holds. A backslash at its end would make the next line part of it.
    pub fn comment(text: &str) -> String {
        format!("-- {}", text.replace(char::is_control, " ").trim_end_matches('\\'))
    }
}
