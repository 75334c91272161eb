//! `check` on policies.

mod definitions;
mod discovery;
mod edges;
mod excuses;
mod guardrails;
mod node_types;
