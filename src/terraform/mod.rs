//! Terraform files, plans and state, loaded into deployments.

mod api_names;
mod cases;
mod config;
mod deployment;
mod eval;
mod functions;
mod given;
mod graph;
mod instance;
mod json_syntax;
mod lower;
mod modules;
mod outcome;
mod parse;
mod placeholder;
mod plan;
mod principals;
mod provider;
mod provider_blocks;
mod remote;
mod resources;
mod roots;
mod scope;
mod switches;
mod syntax;
mod template;
mod terragrunt;
mod types;
mod unity_catalog;
mod value;

use std::path::Path;

pub use instance::{ID_OF, address_of_id, id_of};
pub use outcome::Loaded;
pub use plan::{Side, failure, is_plan, plan};
pub use roots::{Inputs, load};

use crate::source::Value;

const USE_THE_PLAN: &str = "check the plan instead: `terraform show -json PLAN > plan.json`";

fn unknown_value(text: &str, reason: &str) -> Value {
    Value::unknown(text, with_remedy(reason))
}

/// A plan has every value, unless making it would fail too.
fn with_remedy(reason: &str) -> String {
    const REMEDY: &str = " (`terraform show -json` of a plan has the value)";
    let has_remedy = !reason.starts_with(value::DOES_NOT_EVALUATE);
    format!("{}{}", reason.trim_end_matches(REMEDY), if has_remedy { REMEDY } else { "" })
}

/// Whether [`load`] takes this file.
pub fn is_terraform(path: &Path) -> bool {
    config::is_module_file(path) || cases::is_variables(path) || terragrunt::is_unit(path)
}
