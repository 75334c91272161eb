//! `brickguard diff`

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::Outcome;
use crate::bundle;
use crate::diff::{self, Diff, Risks, Side, git};
use crate::project::{self, Flags, Repository};
use crate::report::{self, count, diff::Format, escape_controls};
use crate::sku::Cloud;
use crate::source::Files;

/// Show what a change admits, refuses, breaks and costs
#[derive(clap::Args)]
pub struct Args {
    /// A file or a directory. A Terraform plan alone is compared with its own prior state
    #[arg(required_unless_present = "base", conflicts_with = "base")]
    old: Option<PathBuf>,
    /// A file or a directory
    new: Option<PathBuf>,
    /// Compare the working directory with the last commit that it shares with this branch or commit
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Another repository, whose clusters can break too; repeat it for more
    #[arg(long, value_name = "DIR")]
    with: Vec<PathBuf>,
    /// The cloud, where no environment of the spec names one
    #[arg(long, ignore_case = true)]
    cloud: Option<Cloud>,
    #[command(flatten)]
    imposed: super::imposed::ImposedArgs,
    /// How to print the diff
    #[arg(long, default_value = "text", ignore_case = true)]
    format: Format,
    /// Exit 1 on a change of these kinds, with commas between them: wider, access, breaks, any, or cost=DOLLARS a month
    #[arg(long, value_name = "KINDS", value_delimiter = ',', value_parser = fail_on)]
    fail_on: Vec<FailOn>,
}

#[derive(Clone, Copy)]
enum FailOn {
    Risks(Risks),
    /// A rise of more than so many dollars a month.
    Cost(f64),
}

fn fail_on(text: &str) -> Result<FailOn, String> {
    let text = text.trim().to_ascii_lowercase();
    if let Some(dollars) = text.strip_prefix("cost=") {
        return match dollars.trim_start_matches('$').parse::<f64>() {
            Ok(dollars) if dollars.is_finite() && dollars >= 0.0 => Ok(FailOn::Cost(dollars)),
            _ => Err("write the dollars a month as in cost=1500".into()),
        };
    }
    Ok(FailOn::Risks(match text.as_str() {
        "wider" => Risks::WIDER,
        "access" => Risks::ACCESS,
        "breaks" => Risks::BREAKS,
        "any" => Risks::WIDER | Risks::ACCESS | Risks::BREAKS,
        _ => return Err("the kinds are wider, access, breaks, any and cost=DOLLARS".into()),
    }))
}

pub fn run(args: Args) -> Result<Outcome> {
    let (files, bundle) = (Files::default(), bundle::Options::with_environment(None, Vec::new()));
    let flags = Flags { cloud: args.cloud, imposed: args.imposed.imposed()?, bundle, ..Flags::default() };
    let new_path = args.new.as_ref().or(args.old.as_ref()).map_or(Path::new(""), PathBuf::as_path);
    let old_path = args.old.as_deref().unwrap_or(new_path);
    let mut old_flags = Flags { before_plan: args.base.is_none() && old_path == new_path, ..flags.clone() };
    let base = args.base.as_deref().map(git::base).transpose()?;
    if let Some(base) = &base {
        old_flags.imposed = flags.imposed.for_copy(base.tree.path(), &base.top);
    }
    let (from, to) = base.as_ref().map_or((old_path, new_path), |base| (base.tree.path(), &base.top));
    let old_projects = diff::load(from, None, &old_flags, &files)?;
    let mut old = Side::of(from, &old_projects);
    let new_projects = diff::load(to, Some(&old), &flags, &files)?;
    let mut new = Side::of(to, &new_projects);
    if let Some(base) = &base {
        base.describe(&mut old, &mut new);
    }

    // The clusters that use a lone policy file are elsewhere in its project.
    let around = if new.is_policy_file() { project::find_root(new_path.parent().unwrap_or(new_path)) } else { None };
    let others: Vec<&PathBuf> = args.with.iter().chain(&around).collect();
    let loaded =
        others.iter().map(|path| load_dependent(path, &new, &flags, &files)).collect::<Result<Vec<Repository>>>()?;
    let dependents: Vec<Side> =
        others.iter().zip(&loaded).map(|(path, repository)| Side::of(path, repository)).collect();

    // A change may well repair a file that was broken at the base. What that file holds now then counts as added.
    let must_be_read = [&new].into_iter().chain(base.is_none().then_some(&old)).chain(&dependents[..args.with.len()]);
    let problems: Vec<_> = must_be_read.flat_map(|side| side.problems.clone()).collect();
    if !problems.is_empty() {
        super::note(&(report::text_findings(&problems, false) + "Nothing was compared.\n"));
        return Ok(Outcome::Findings);
    }
    ensure!(args.new.is_some() || base.is_some() || new.has_plan(), "give two paths, a Terraform plan, or --base REF");
    for (path, side) in args.with.iter().zip(&dependents) {
        ensure!(!side.is_empty(), "--with: found no bundle or Terraform in {}", path.display());
    }
    let diff = diff::compare(&old, &new, &dependents);
    let has_nothing = old.is_empty() && new.is_empty() && diff.items.is_empty();
    ensure!(!has_nothing, "found nothing to compare: no policy, bundle, SQL, Terraform or spec");
    report::diff::write(&diff, args.format, &mut super::print)?;
    if diff.undecided_clusters > 0 && !args.with.is_empty() {
        super::note(&format!(
            "note: the policy of {} under --with is not known offline, so it is not known whether they break\n",
            count(diff.undecided_clusters, "cluster")
        ));
    }
    note_outside_values(&new);
    let fails = judge(&diff, &args.fail_on);
    // Freeing two large sides takes longer than the process has left to live.
    std::mem::forget((old, new));
    std::mem::forget((old_projects, new_projects));
    Ok(Outcome::failed_if(fails))
}

/// A comparison that rests on such a value may not hold on another machine.
fn note_outside_values(side: &Side) {
    let names: BTreeSet<&String> = side.projects.iter().flat_map(|project| &project.outside_values).collect();
    if !names.is_empty() {
        let names = Vec::from_iter(names.into_iter().map(|name| escape_controls(name)));
        super::note(&format!("note: values from outside the repository: {}\n", names.join(", ")));
    }
}

/// Whether the change is of one of these kinds. A cost that fails is explained, since the diff does not show the limit.
fn judge(diff: &Diff, kinds: &[FailOn]) -> bool {
    let mut fails = false;
    for &kind in kinds {
        match kind {
            FailOn::Risks(risks) => fails |= diff.risks().overlaps(risks),
            FailOn::Cost(dollars) if diff.costs_more_than(dollars) => {
                let why = if diff.costs.iter().any(|change| change.becomes_unknown) {
                    "a known cost becomes unknown"
                } else {
                    "the known cost of a month rises by more"
                };
                super::note(&format!("This fails `--fail-on cost={dollars}`: {why}.\n"));
                fails = true;
            }
            FailOn::Cost(_) => {}
        }
    }
    fails
}

/// A team's spec may name the platform's by a path that holds only on the team's machines. Ours then stands for it.
fn load_dependent(path: &Path, ours: &Side, flags: &Flags, files: &Files) -> Result<Repository> {
    // Until the team generates again, its clusters are those of the files that it has.
    let mut flags =
        Flags { cloud: flags.cloud, bundle: flags.bundle.clone(), keeps_stale_output: true, ..Flags::default() };
    let repository = diff::load(path, None, &flags, files)?;
    let mut platforms =
        ours.projects.iter().filter_map(|project| project.checked_spec()).filter(|spec| spec.inherited.is_none());
    match (platforms.next(), platforms.next()) {
        (Some(platform), None) if !repository.unusable_specs.is_empty() => {
            flags.imposed.spec = Some(platform.source.path.clone());
            diff::load(path, None, &flags, files)
        }
        _ => Ok(repository),
    }
}
