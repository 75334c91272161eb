//! `check` on policies.

mod definitions;
mod discovery;
mod documents;
mod edges;
mod excuses;
mod guardrails;
mod in_use;
mod node_types;
mod repairs;
mod secrets;
