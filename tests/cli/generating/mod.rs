//! `init` and `generate`.

mod files;
mod personas;
