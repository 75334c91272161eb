//! `generated/sql`, `generated/api`, `generated/audit` and the jobs that run them.

pub(super) fn register_filters(_: &mut tera::Tera) {}
