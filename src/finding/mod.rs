//! Findings as data, and the report of a run.

mod checked;
mod choice;
mod copies;
mod details;
mod extent;
mod help;
mod report;
mod rule;
mod witness;

pub use checked::{Checked, Repeats};
pub use choice::Choice;
pub use copies::fold_team_copies;
pub use details::{Cause, Details, Fault, Finding, Repair, TeamCopy};
pub use extent::Extent;
pub use help::{Help, Respelling};
pub use report::Report;
pub use rule::{Rule, Severity};
pub use witness::{Witness, WitnessValue};
