//! `init` and `generate`.

mod deploying;
mod files;
mod ignored_keys;
mod importing;
mod personas;
mod selectors;
mod surroundings;
