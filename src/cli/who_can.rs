//! `brickguard who-can`

use anyhow::{Result, ensure};

use super::Outcome;
use super::asking::{Loaded, QuestionArgs};
use crate::answers::rows;
use crate::unity::{Kind, privilege};

/// Show who holds a privilege in effect, and through what
#[derive(clap::Args)]
pub struct Args {
    /// A privilege of Unity Catalog, such as SELECT or READ_FILES; or `use` for a policy or warehouse
    privilege: String,
    /// A securable's full name, `metastore`, or the name of a policy or warehouse
    object: String,
    /// Only access from this workspace, as the bindings allow it
    #[arg(long, value_name = "ID")]
    workspace: Option<u64>,
    #[command(flatten)]
    question: QuestionArgs,
}

pub fn run(args: Args) -> Result<Outcome> {
    // Written as in SQL, the second word of a privilege is taken for the object, and the object for a path.
    let both_words = privilege::normalize(&format!("{} {}", args.privilege, args.object));
    let is_split = Kind::KEYWORDS.iter().any(|&(_, kind)| privilege::exists(&both_words, kind))
        && args.question.paths.first().is_some_and(|path| !path.exists());
    ensure!(!is_split, "write the privilege as one word: {}", both_words.replace(' ', "_"));
    if matches!(privilege::normalize(&args.privilege).as_str(), "USE" | "CAN USE") {
        ensure!(args.workspace.is_none(), "--workspace goes with a privilege of Unity Catalog");
        return args.question.answer(|Loaded { repository, .. }| rows::who_can_use(&repository.projects, &args.object));
    }
    let workspace = args.workspace.map(|id| id.to_string());
    args.question.answer(|Loaded { repository, .. }| {
        rows::who_can(&repository.projects, &args.privilege, &args.object, workspace.as_deref())
    })
}
