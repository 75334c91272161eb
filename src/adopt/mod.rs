//! Taking on an estate that already exists: baselines, repairs and import.

pub mod baseline;
pub mod fix;
pub mod import;
