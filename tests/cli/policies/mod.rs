//! `check` on policies.

mod definitions;
mod discovery;
mod excuses;
mod guardrails;
mod node_types;
