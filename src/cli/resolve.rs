//! `brickguard resolve`

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Outcome;
use super::check::VarArgs;
use crate::bundle::{self, ROOT_NAMES};
use crate::source::{Files, secrets};

/// Print the merged bundle as JSON, or fail where the Databricks CLI would
#[derive(clap::Args)]
pub struct Args {
    /// The target to resolve [default: DATABRICKS_BUNDLE_TARGET, else the bundle's default]
    #[arg(short, long)]
    target: Option<String>,
    #[command(flatten)]
    vars: VarArgs,
}

pub fn run(args: Args) -> Result<Outcome> {
    let target = args.target.or_else(|| setting("DATABRICKS_BUNDLE_TARGET"));
    let mut findings = Vec::new();
    let mut tree = bundle::resolve(&root_file()?, &Files::default(), &args.vars.options(target), &mut findings);
    for finding in &findings {
        let severity = if finding.is_error() { "error" } else { "warning" };
        let help = if finding.help.is_empty() { String::new() } else { format!("  help: {}\n", finding.help) };
        super::note(&format!("{}: {severity}[{}]: {}\n{help}", finding.span, finding.rule, finding.message));
    }
    if let Some(tree) = &mut tree {
        secrets::redact_tree(tree);
        super::print(&(serde_json::to_string_pretty(tree)? + "\n"))?;
    }
    Ok(Outcome::failed_if(tree.is_none()))
}

fn setting(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// In `DATABRICKS_BUNDLE_ROOT`, else in the nearest directory at or above this one that has one.
fn root_file() -> Result<PathBuf> {
    let within = |directory: &Path| ROOT_NAMES.iter().map(|name| directory.join(name)).find(|path| path.is_file());
    if let Some(directory) = setting("DATABRICKS_BUNDLE_ROOT") {
        return within(Path::new(&directory)).with_context(|| format!("there is no databricks.yml in {directory}"));
    }
    let levels = env::current_dir()?.components().count();
    (0..levels)
        .find_map(|up| within(Path::new(&"../".repeat(up))))
        .context("there is no databricks.yml here or in a directory above")
}
