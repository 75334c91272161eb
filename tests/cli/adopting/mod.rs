//! Terraform, exports, import, baselines and fixes.

mod edits;
mod evaluation;
mod plans;
