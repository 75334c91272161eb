//! Comparing each `brickguard.snap` with what lies below it.
//!
//! This runs after the exceptions, and no baseline holds its findings: whoever may change those is not who reviews
//! the snapshot.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::diff::snapshot::{self, Accepted, Current};
use crate::diff::{self, Item, Side};
use crate::finding::{Finding, Report, Rule};
use crate::model::{Format, ResourceKind};
use crate::policy::attribute;
use crate::project::{self, Flags, Project, Repository, SNAPSHOT};
use crate::source::{Span, absolute};

/// How many changes of one thing a finding spells out.
const TOLD: usize = 10;

pub fn check(repository: &Repository, flags: &Flags, report: &mut Report) {
    let paths: BTreeSet<&PathBuf> =
        repository.projects.iter().flat_map(|project| &project.inventory.snapshots).collect();
    for path in &paths {
        if let Err(mut error) = compare(path, repository, flags, report) {
            error.rule = Rule::SnapshotOutdated;
            report.findings.push(error.severity(Rule::SnapshotOutdated.severity()));
        }
    }
    if flags.requires_snapshot {
        report.findings.extend(missing(repository, &paths));
    }
}

fn directory_of(snapshot: &Path) -> &Path {
    snapshot.parent().unwrap_or(snapshot)
}

/// The finding if there is no snapshot, or if something that one would record lies outside them all.
fn missing(repository: &Repository, snapshots: &BTreeSet<&PathBuf>) -> Option<Finding> {
    let directories: Vec<PathBuf> = snapshots.iter().map(|path| absolute(directory_of(path))).collect();
    let mut recordable = repository.projects.iter().flat_map(|project| {
        let policies = project.checked_policies().map(|policy| &policy.document.object.span.source);
        let resources = project.targets.iter().flat_map(|target| target.resources());
        let lasting =
            resources.filter(|resource| resource.kind == ResourceKind::Warehouse || resource.kind.is_securable());
        (project.checked_spec().map(|spec| &spec.source).into_iter().chain(policies))
            .chain(lasting.map(|resource| &resource.key.span.source))
            .chain(project.scripts.iter().filter(|script| !script.statements.is_empty()).map(|script| &script.source))
    });
    let is_covered = |path: &Path| directories.iter().any(|directory| absolute(path).starts_with(directory));
    let finding = match recordable.find(|source| !source.is_sensitive() && !is_covered(&source.path)) {
        Some(source) => {
            Finding::new(Rule::SnapshotOutdated, &Span::start_of(source), format!("no {SNAPSHOT} covers this file"))
        }
        None if snapshots.is_empty() => {
            Finding::new(Rule::SnapshotOutdated, &Span::of_path(SNAPSHOT), format!("there is no {SNAPSHOT}"))
        }
        None => return None,
    };
    Some(finding.help("run `brickguard snapshot --accept`, and commit the file"))
}

/// The run's own projects, if it loaded all of the directory and as the snapshot records it.
fn loaded_projects<'a>(repository: &'a Repository, directory: &Path, flags: &Flags) -> Option<Vec<&'a Project>> {
    let root = absolute(directory);
    let is_spec_below =
        |project: &&Project| project.inventory.whole && absolute(&project.config.root).starts_with(&root);
    let has_spec_here =
        repository.projects.iter().filter(is_spec_below).any(|project| absolute(&project.config.root) == root);
    let was_walked_alone = repository.projects.iter().any(|project| project.inventory.walked == [directory])
        && repository.projects.iter().flat_map(|project| &project.inventory.starts).all(|start| start == directory);
    let projects: Vec<&Project> = match (was_walked_alone, has_spec_here) {
        (true, _) => repository.projects.iter().collect(),
        (false, true) => repository.projects.iter().filter(is_spec_below).collect(),
        (false, false) => return None,
    };
    let is_as_recorded = |project: &&Project| {
        // The name of a Terraform case may be a path, which a snapshot takes from its own directory.
        let has_same_names = absolute(&project.inventory.base) == root
            || project.targets.iter().all(|target| target.deployment.format != Format::Terraform);
        has_same_names && project.config.flags.leave_project_as_written() && project.config.flags.cloud == flags.cloud
    };
    (repository.unusable_specs.is_empty() && projects.iter().all(is_as_recorded)).then_some(projects)
}

/// Compares the whole directory of a snapshot with it, whatever else the run looks at.
fn compare(path: &Path, repository: &Repository, of_run: &Flags, report: &mut Report) -> Result<(), Finding> {
    let Some(files) = repository.projects.first().map(|project| &project.config.files) else { return Ok(()) };
    let (directory, source) = (directory_of(path), files.read(path)?);
    let accepted = Accepted::read(&source)?;
    let failure = |message: String| Finding::new(Rule::SnapshotOutdated, &Span::start_of(&source), message);
    // The spec's own cloud is what a snapshot records, whatever the flag says.
    let has_spec = project::find_spec(directory).is_some();
    let flags = snapshot::flags(of_run, if has_spec { None } else { of_run.cloud.or(accepted.snapshot.cloud()) });
    let whole_directory;
    let side = match loaded_projects(repository, directory, &flags) {
        Some(projects) => Side::of_projects(directory, projects),
        None => {
            whole_directory =
                diff::load(directory, None, &flags, files).map_err(|error| failure(format!("{error:#}")))?;
            Side::of(directory, &whole_directory)
        }
    };
    if let Some(first) = side.problems.first() {
        return Err(failure(format!("the snapshot was not compared, since {} has an error", first.span.source.name())));
    }
    let diff = Current::in_version(side, accepted.snapshot.version).since(&accepted.snapshot);
    report.findings.extend(diff.items.iter().map(|item| outdated(item, &accepted.place_of(&item.subject))));
    if accepted.snapshot.is_from_earlier_release() {
        report.earlier_snapshots.push(source.name());
    }
    Ok(())
}

fn outdated(item: &Item, place: &Span) -> Finding {
    let verdict = item.verdict().map(|verdict| format!(" (it {})", verdict.in_words(false))).unwrap_or_default();
    let topic = &item.subject.topic;
    let noun = if topic.is_told_by_name() { String::new() } else { format!("the {topic} ") };
    let mut message = format!("{noun}`{}` differs from the snapshot{verdict}", item.subject.label());
    for change in item.changes.iter().take(TOLD) {
        message += &format!(". {}", change.detail);
        if let Some(node) = change.detail.added_node_types().first()
            && change.detail.attribute().is_some_and(|path| path == attribute::NODE)
        {
            message += &format!(" (most expensive: {}: {})", node.id, node.summary());
        }
    }
    if item.changes.len() > TOLD {
        message += &format!(". `brickguard snapshot` lists {} more", item.changes.len() - TOLD);
    }
    let mut finding = Finding::new(Rule::SnapshotOutdated, place, message)
        .subject(item.subject.label())
        .help("if it is meant, run `brickguard snapshot --accept`");
    if let Some(admitted) = item.comparison.as_ref().and_then(|comparison| comparison.newly_admitted.as_ref()) {
        (finding.attribute, finding.witness) = (admitted.paths.first().cloned(), Some(admitted.witness.clone()));
    }
    finding
}
