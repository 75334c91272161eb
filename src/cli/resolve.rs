//! `brickguard resolve`

use anyhow::Result;

use super::Outcome;

/// Print the merged bundle as JSON
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> Result<Outcome> {
    super::print("")?;
    Ok(Outcome::failed_if(true))
}
