//! `brickguard lsp`

use anyhow::Result;

use super::Outcome;
use super::check::GuardrailArgs;

/// Serve findings, fixes and node types to an editor, over the Language Server Protocol
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    guardrails: GuardrailArgs,
    /// Some editors pass this; there is no other transport
    #[arg(long, hide = true)]
    stdio: bool,
}

pub fn run(args: Args) -> Result<Outcome> {
    super::bar::end();
    crate::lsp::serve(args.guardrails.flags()).map(|()| Outcome::Clean)
}
