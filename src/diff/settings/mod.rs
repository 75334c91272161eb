//! What a spec says about checking: guardrails, `rules`, exceptions, and any key that generates nothing.
//!
//! They are taken from the spec's tree, so a key that is added to the spec is compared without a word here.

mod compare;
mod keys;
mod record;

pub use compare::compare;
pub use record::{BySpec, Exception, Layer, Settings, of};
