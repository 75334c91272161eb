//! `diff` and `snapshot`.

mod git;
mod projects;
mod snapshots;
mod verdicts;
