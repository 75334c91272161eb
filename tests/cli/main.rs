//! The real binary, run in scratch directories.

mod adopting;
mod answers;
mod auditing;
mod bundles;
mod compute;
mod diffing;
mod docs;
mod faults;
mod finding_files;
pub mod fixtures;
mod generating;
mod governance;
#[cfg(unix)]
mod pages;
mod pinned;
mod policies;
pub mod sandbox;
mod saying_less;
mod shipping;
mod skus;
mod stored;
mod teams;
