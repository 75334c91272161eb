//! `brickguard schema`

use anyhow::Result;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::Outcome;
use crate::{policy, report, spec};

/// Print a JSON Schema
#[derive(clap::Args)]
pub struct Args {
    name: Name,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Name {
    /// brickguard.yml
    Spec,
    /// A policy definition
    Policy,
    /// What `check --format json` prints
    Report,
    /// What `diff --format json` prints
    Diff,
}

impl Name {
    pub fn text(self) -> String {
        let generator = SchemaSettings::draft07().into_generator();
        let schema = match self {
            Name::Spec => spec::schema(generator),
            Name::Policy => generator.into_root_schema_for::<policy::schema::Definition>(),
            Name::Diff => generator.into_root_schema_for::<report::diff::json::Diff>(),
            Name::Report => generator.into_root_schema_for::<report::json::Report>(),
        };
        let schema: Value = json!(schema);
        format!("{schema:#}\n")
    }
}

pub fn run(args: Args) -> Result<Outcome> {
    super::print(&args.name.text())?;
    Ok(Outcome::Clean)
}
