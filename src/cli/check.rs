//! `brickguard check`

use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::Outcome;
use crate::finding::{Report, Rule, fold_team_copies};
use crate::project::{Exclusions, Flags, Repository, STDIN};
use crate::report::{self, Format};
use crate::sku::Cloud;
use crate::source::{Day, Files, did_you_mean};
use crate::{bundle, check};

/// Check policies, bundles, SQL, Terraform, exports and the spec
#[derive(clap::Args)]
pub struct Args {
    /// Files or directories; - is standard input [default: the working directory]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    guardrails: GuardrailArgs,
    #[command(flatten)]
    imposed: super::imposed::ImposedArgs,
    /// The policy of clusters whose own is not known offline
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Check only this bundle target or environment [default: every one]
    #[arg(short, long)]
    target: Option<String>,
    #[command(flatten)]
    vars: VarArgs,
    #[command(flatten)]
    exclude: ExcludeArgs,
    /// Turn a rule off for this run; repeat it for more
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = rule_to_ignore)]
    ignore: Vec<Rule>,
    /// Make the repairs that have one right answer
    #[arg(long)]
    fix: bool,
    /// Fail if no brickguard.snap covers the files
    #[arg(long)]
    require_snapshot: bool,
    #[command(flatten)]
    baseline: super::adopting::BaselineArgs,
    #[command(flatten)]
    output: OutputArgs,
}

fn rule_to_ignore(name: &str) -> Result<Rule, String> {
    match Rule::ALL.iter().find(|rule| rule.name() == name) {
        Some(Rule::InvalidSpec | Rule::SnapshotOutdated) => Err("this rule cannot be turned off".into()),
        Some(rule) => Ok(*rule),
        None => Err(format!(
            "there is no such rule; {}",
            did_you_mean(name, &Vec::from_iter(Rule::ALL.iter().map(|rule| rule.name())))
        )),
    }
}

#[derive(clap::Args)]
pub struct VarArgs {
    /// Set a bundle variable
    #[arg(long = "var", value_name = "K=V", value_delimiter = ',', value_parser = assignment)]
    vars: Vec<(String, String)>,
}

impl VarArgs {
    /// With the variables of the environment, which `--var` outranks.
    pub fn options(self, target: Option<String>) -> bundle::Options {
        bundle::Options::with_environment(target, self.vars)
    }
}

/// One `K=V` of `--var`.
fn assignment(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or("expected NAME=VALUE")
}

#[derive(clap::Args)]
pub struct ExcludeArgs {
    /// Leave out the paths that match this pattern, written as in a .gitignore; repeat it for more
    #[arg(long = "exclude", value_name = "GLOB")]
    patterns: Vec<String>,
}

impl ExcludeArgs {
    pub fn exclusions(&self) -> Result<Exclusions> {
        Exclusions::new(Path::new(""), self.patterns.iter().map(String::as_str)).context("--exclude needs a pattern")
    }
}

#[derive(clap::Args)]
pub struct GuardrailArgs {
    /// The cloud, where no environment of the spec, workspace host or provider tells it
    #[arg(long, ignore_case = true)]
    cloud: Option<Cloud>,
    /// A tag that every cluster must have; repeat it for more [default: domain, environment]
    #[arg(long = "require-tag", value_name = "KEY")]
    required_tags: Vec<String>,
    /// An allowed access mode; repeat it for more [default: SINGLE_USER]
    #[arg(long = "access-mode", value_name = "MODE", value_parser = crate::spec::access_mode)]
    access_modes: Vec<&'static str>,
    /// The most idle minutes before an all-purpose cluster stops [default: 30]
    #[arg(long, value_name = "MINUTES", value_parser = clap::value_parser!(u32).range(10..=43_200))]
    max_idle: Option<u32>,
}

impl GuardrailArgs {
    pub fn flags(self) -> Flags {
        Flags {
            cloud: self.cloud,
            required_tags: self.required_tags,
            access_modes: self.access_modes.into_iter().map(str::to_owned).collect(),
            max_idle_minutes: self.max_idle,
            bundle: bundle::Options::with_environment(None, Vec::new()),
            ..Flags::default()
        }
    }
}

#[derive(clap::Args)]
pub struct OutputArgs {
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Judge expiry dates as of this day [default: today in UTC]
    #[arg(long, value_name = "DATE")]
    pub today: Option<Day>,
    /// How to print the report
    #[arg(long, default_value = "text", ignore_case = true)]
    format: Format,
    /// Show every finding in full, not only the first few of many alike
    #[arg(short, long)]
    verbose: bool,
}

impl OutputArgs {
    /// Prints a report, and says whether it fails the run.
    pub fn conclude(&self, report: &mut Report) -> Result<Outcome> {
        check::fold_causes(report);
        let Self { format, strict, verbose, .. } = *self;
        report::write(report, report::Options { format, colour: super::colour(), strict, verbose }, &mut super::print)?;
        Ok(Outcome::failed_if(report.has_errors() || self.strict && !report.findings.is_empty()))
    }
}

pub fn run(mut args: Args) -> Result<Outcome> {
    let mut files = Files::default();
    for path in args.paths.iter_mut().filter(|path| *path == Path::new("-")) {
        *path = STDIN.into();
        files.set_stdin(path);
    }
    if let Some(policy) = &args.policy {
        ensure!(policy.is_file(), "cannot read {}: there is no such file", policy.display());
    }
    let bundle = args.vars.options(args.target);
    let imposed = args.imposed.imposed()?;
    let flags = Flags { policy: args.policy, bundle, imposed, today: args.output.today, ..args.guardrails.flags() };
    let flags = Flags {
        requires_snapshot: args.require_snapshot,
        exclude: args.exclude.exclusions()?,
        ignored_rules: args.ignore,
        ..flags
    };
    ensure!(!args.fix || !args.paths.contains(&STDIN.into()), "--fix cannot change standard input");
    let mut report = if args.fix {
        super::adopting::fix(|| check::paths(&args.paths, &flags, &files))?
    } else {
        // Freeing a large project takes longer than the process has left to live.
        let repository = ManuallyDrop::new(Repository::load(&args.paths, &flags, &files)?);
        check::repository(&repository, &flags)?
    };
    report.earlier_snapshots.iter().for_each(|name| super::snapshot::note_earlier_release(name));
    args.baseline.apply(&mut report, &files)?;
    fold_team_copies(&mut report.findings);
    let outcome = args.output.conclude(&mut report)?;
    ensure!(!report.checked_nothing(), "found nothing to check: no policy, bundle, governance SQL, Terraform or spec");
    // Freeing a large report takes longer than the process has left to live.
    std::mem::forget(report);
    Ok(outcome)
}
