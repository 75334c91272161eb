//! Answers to questions about a project, as rows: what there is, what it costs, and who can reach it.

mod estate;
pub mod estimate;
mod job;
pub mod rows;
mod table;
mod usable;

pub use table::{AnyRow, Cells, Condition, KNOWN_PREFIX, Table, Total};
