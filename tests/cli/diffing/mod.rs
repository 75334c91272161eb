//! `diff` and `snapshot`.

mod git;
mod projects;
mod snapshots;
mod values;
mod verdicts;
