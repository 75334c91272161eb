//! A policy is the set of clusters it admits. Every question is membership or inclusion.
//!
//! The set is a union of [`Shape`]s. Inside a shape the attributes are independent, but for those in `machines`.

pub mod attribute;
mod by_path;
mod cluster;
mod cost;
mod definition;
mod document;
pub mod element;
mod extent;
mod guardrail;
mod guardrails;
mod machines;
mod membership;
mod resource_guardrail;
pub mod schema;
mod search;
mod sets;
mod shape;

pub use by_path::ByPath;
pub use cluster::{Cluster, Setting};
pub use cost::{Ceiling, Cost, rate};
pub use definition::Policy;
pub use document::{DEFINITIONS, Document, FAMILY, Families, lacks_family, mentions_rules};
pub use element::Element;
pub use guardrail::Guardrail;
pub use guardrails::{Custom, Guardrails};
pub use membership::{Certainty, Objection};
pub use resource_guardrail::{Condition, FieldPath, GuardedKind, ResourceGuardrail};
pub use search::{Decision, Found, Violation, first_found};
pub use sets::{Allowed, Domain, Pattern, Region, Scalar, Undecided, Values, listing};
pub use shape::{Kind, Shape, Sizing, Supply};
