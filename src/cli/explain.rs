//! `brickguard explain`

use anyhow::{Result, bail};

use super::Outcome;
use crate::finding::Severity;
use crate::rules::{self, Doc};
use crate::source::did_you_mean;

/// Say what a rule holds, why, and how to fix a finding
#[derive(clap::Args)]
pub struct Args {
    /// A rule's name [default: list them all]
    rule: Option<String>,
}

pub fn run(args: Args) -> Result<Outcome> {
    let docs: Vec<&Doc> = rules::groups().into_iter().flat_map(|(_, docs)| docs).collect();
    let severity = |doc: &Doc| if doc.rule.severity() == Severity::Error { "error" } else { "warning" };
    let Some(name) = args.rule else {
        let lines = docs.iter().map(|doc| format!("{:<28}{:<9}{}\n", doc.rule.name(), severity(doc), doc.holds));
        return super::print(&lines.collect::<String>()).map(|()| Outcome::Clean);
    };
    let Some(doc) = docs.iter().find(|doc| doc.rule.name().eq_ignore_ascii_case(&name)) else {
        let names: Vec<&str> = docs.iter().map(|doc| doc.rule.name()).collect();
        bail!("there is no rule `{name}`; {}", did_you_mean(&name, &names));
    };
    super::print(&format!(
        "{} ({})\n\n{}\n\nWhy: {}\n\nFix: {}\n",
        doc.rule,
        severity(doc),
        doc.holds,
        doc.why,
        doc.fix
    ))?;
    Ok(Outcome::Clean)
}
