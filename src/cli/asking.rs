//! What `list` and `who-can` share: loading the projects, and printing the rows.

use std::mem::ManuallyDrop;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::Outcome;
use super::check::{ExcludeArgs, VarArgs};
use super::imposed::ImposedArgs;
use crate::answers::{Condition, Table};
use crate::bundle::ROOT_NAMES;
use crate::finding::{Finding, Report, Rule};
use crate::project::{Flags, Project, Repository};
use crate::report::{self, rows::Format};
use crate::sku::Cloud;
use crate::source::{Day, Files};
use crate::spec::FILE_NAMES;
use crate::{check, export};

#[derive(clap::Args)]
pub struct QuestionArgs {
    /// Files, directories or a workspace's export [default: the working directory]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Only this bundle target or environment [default: every one]
    #[arg(short, long)]
    target: Option<String>,
    /// The cloud, where no environment of the spec names one
    #[arg(long, ignore_case = true)]
    cloud: Option<Cloud>,
    #[command(flatten)]
    vars: VarArgs,
    /// Judge runtimes and count runs from this day [default: today in UTC]
    #[arg(long, value_name = "DATE")]
    today: Option<Day>,
    #[command(flatten)]
    imposed: ImposedArgs,
    #[command(flatten)]
    exclude: ExcludeArgs,
    /// Only the rows with this value in a column; repeat it for more
    #[arg(long = "where", value_name = "COLUMN=VALUE")]
    conditions: Vec<Condition>,
    /// How to print the rows
    #[arg(long, default_value = "table", ignore_case = true)]
    format: Format,
}

/// A repository, and what it was loaded from.
pub struct Loaded<'a> {
    pub repository: &'a Repository,
    pub paths: &'a [PathBuf],
    pub flags: &'a Flags,
}

impl QuestionArgs {
    /// Prints the answer. What could not be read goes to standard error first, since the answer lacks it.
    pub fn answer(self, ask: impl FnOnce(Loaded) -> Result<Table>) -> Result<Outcome> {
        let flags = Flags {
            cloud: self.cloud,
            today: self.today,
            imposed: self.imposed.imposed()?,
            exclude: self.exclude.exclusions()?,
            bundle: self.vars.options(self.target),
            ..Flags::default()
        };
        // Freeing a large project takes longer than the process has left to live.
        let repository = ManuallyDrop::new(load(&self.paths, &flags)?);
        let unread = unread(&repository);
        super::note(&report::text_findings(&unread, false));
        let is_broken = !repository.unusable_specs.is_empty()
            || unread
                .iter()
                .any(|finding| finding.is_error() && matches!(finding.rule, Rule::Syntax | Rule::InvalidSpec));
        if !is_broken {
            check::ensure_flags_apply(&repository.projects, &flags)?;
        }
        let mut table = ask(Loaded { repository: &repository, paths: &self.paths, flags: &flags })?;
        let has_read_nothing = unread.is_empty() && repository.projects.iter().all(|project| project.files_read == 0);
        ensure!(!table.rows.is_empty() || !has_read_nothing, "found no policy, bundle, SQL, Terraform, export or spec");
        self.conditions.iter().try_for_each(|condition| table.keep(condition))?;
        super::print(&report::rows::render(&table, self.format)?)?;
        for note in &table.notes {
            super::note(&format!("note: {}\n", report::escape_controls(note)));
        }
        Ok(Outcome::failed_if(is_broken))
    }
}

/// A directory that holds an export is read as `audit` reads it.
fn load(paths: &[PathBuf], flags: &Flags) -> Result<Repository> {
    let files = Files::default();
    let is_export = |path: &PathBuf| {
        let has_project = FILE_NAMES.iter().chain(&ROOT_NAMES).any(|name| path.join(name).is_file());
        !has_project && (export::is_export(path) || export::has_catalogs(path))
    };
    let named = if paths.is_empty() { vec![".".into()] } else { paths.to_vec() };
    let (exports, others): (Vec<_>, Vec<_>) = named.into_iter().partition(is_export);
    if exports.is_empty() {
        return Repository::load(paths, flags, &files);
    }
    let mut repository = if others.is_empty() {
        Repository::of(Vec::new(), flags, &files)
    } else {
        Repository::load(&others, flags, &files)?
    };
    for directory in exports {
        match Project::load_export(&directory, flags, &files)? {
            Ok(project) => repository.projects.push(project),
            Err(findings) => repository.unusable_specs.push(findings),
        }
    }
    Ok(repository)
}

/// The findings that mean that something is missing from the projects.
fn unread(repository: &Repository) -> Vec<Finding> {
    let scripts = repository.projects.iter().flat_map(|project| &project.scripts);
    let all = repository.findings().chain(scripts.flat_map(|script| &script.findings));
    let leaves_a_gap = |finding: &&Finding| match finding.rule {
        Rule::Syntax | Rule::Unchecked => true,
        Rule::InvalidSpec | Rule::BundleInvalid | Rule::InvalidStatement => finding.is_error(),
        _ => false,
    };
    Report::of(all.filter(leaves_a_gap).cloned().collect()).findings
}
