//! Who can reach what in the Unity Catalog of each target. `access.rs` compares it.

mod read;
mod record;
mod repeats;

pub use read::{of, workspaces_in_spec};
pub use record::{Access, Loaded, REACH, SAME_FOR_ALL, Securable, TargetAccess, label};
pub use repeats::drop_repeats;
