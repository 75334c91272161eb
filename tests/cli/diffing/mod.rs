//! `diff` and `snapshot`.

mod columns;
mod gate;
mod git;
mod losses;
mod mutations;
mod projects;
mod snapshots;
mod unseen;
mod values;
mod verdicts;
