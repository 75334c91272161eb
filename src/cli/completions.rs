//! `brickguard completions`

use anyhow::Result;
use clap::CommandFactory;

use super::{Cli, Outcome};

/// Print a script that completes commands and flags in your shell
#[derive(clap::Args)]
pub struct Args {
    #[arg(ignore_case = true)]
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> Result<Outcome> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "brickguard", &mut script);
    super::print(&String::from_utf8(script)?).map(|()| Outcome::Clean)
}
