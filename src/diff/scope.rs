//! One side of a comparison: the projects at or below a path, and the part of them that the user asked about.

use std::path::{Path, PathBuf};

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::subject::Place;
use crate::finding::{Finding, Rule};
use crate::model::Format;
use crate::project::{Flags, Origin, Project, Repository, discover};
use crate::source::{Files, Span, absolute, normalize, slashed};

/// Loads a side. A file that held a policy, a request or SQL on the `earlier` one has to be understood, or garbling it
/// would pass for removing what it held.
pub fn load(path: &Path, earlier: Option<&Side>, flags: &Flags, files: &Files) -> Result<Repository> {
    let side = Side::of_projects(path, Vec::new());
    let known: FxHashSet<String> = earlier.iter().flat_map(|earlier| earlier.documents()).collect();
    let mut inventories = discover(&[path.into()])?;
    for inventory in &mut inventories {
        inventory.base.clone_from(&side.root);
        if !known.is_empty() {
            inventory.files.iter_mut().for_each(|file| file.named |= known.contains(&side.relative(&file.path)));
        }
    }
    Ok(Repository::of(inventories, flags, files))
}

fn may_hide(finding: &&Finding) -> bool {
    finding.is_error() && matches!(finding.rule, Rule::Syntax | Rule::InvalidSpec)
}

pub struct Side<'a> {
    pub projects: Vec<&'a Project>,
    /// Files that could not be read, which may hide policies.
    pub problems: Vec<Finding>,
    /// What version control knows of this side's files: where each that moved is on the other side.
    pub moved: FxHashMap<String, String>,
    /// What version control knows to have changed, though it is not on disk.
    pub changed_elsewhere: Vec<String>,
    /// Files may have moved without anyone's knowing, so a policy that reappears unchanged is the same one.
    pub pairs_by_content: bool,
    /// The working directory.
    here: PathBuf,
    /// What names are from. Absolute.
    pub(super) root: PathBuf,
    /// The side is one file in the root.
    pub(super) is_file: bool,
    /// The part of the root that the user asked about. Absolute.
    scope: PathBuf,
}

impl<'a> Side<'a> {
    /// `path` is what the repository was loaded from.
    pub fn of(path: &Path, repository: &'a Repository) -> Self {
        let mut side = Self::of_projects(path, repository.projects.iter().collect());
        side.problems.splice(..0, repository.unusable_specs.iter().flatten().filter(may_hide).cloned());
        side
    }

    pub fn of_projects(path: &Path, projects: Vec<&'a Project>) -> Self {
        let is_file = !Path::new(".").join(path).is_dir();
        let root = absolute(if is_file { path.parent().unwrap_or(path) } else { path });
        Side {
            problems: projects.iter().flat_map(|project| &project.findings).filter(may_hide).cloned().collect(),
            projects,
            moved: FxHashMap::default(),
            changed_elsewhere: Vec::new(),
            pairs_by_content: false,
            here: absolute(Path::new("")),
            scope: root.clone(),
            root,
            is_file,
        }
    }

    /// Whether a directory, given from the root, holds a spec, a policy, a resource or SQL.
    pub fn has_anything_in(&self, directory: &Path) -> bool {
        let directory = self.root.join(directory);
        self.projects.iter().any(|project| {
            let policies = project.checked_policies().map(|policy| &policy.document.object.span.source.path);
            let paths = (policies.chain(project.scripts.iter().map(|script| &script.source.path)))
                .chain(project.targets.iter().map(|target| &target.deployment.path))
                .chain(project.bundles.iter().flat_map(|bundle| &bundle.files).map(|source| &source.path))
                .chain(project.checked_spec().map(|spec| &spec.source.path));
            paths.into_iter().any(|path| self.absolute(path).starts_with(&directory))
        })
    }

    /// Limits what is reported to one directory, given from the root. Clusters elsewhere can still break.
    pub fn limit_to(&mut self, directory: &Path) {
        self.scope = self.root.join(directory);
        let problems = std::mem::take(&mut self.problems);
        self.problems = problems.into_iter().filter(|problem| self.covers(&problem.span.source.path)).collect();
    }

    /// Whether a file is in scope. A spec or a snapshot is if it governs the scope.
    pub(super) fn covers(&self, file: &Path) -> bool {
        let file = self.absolute(file);
        let governs =
            crate::spec::FILE_NAMES.iter().chain([&crate::project::SNAPSHOT]).any(|name| file.ends_with(name));
        file.starts_with(&self.scope) || (governs && file.parent().is_some_and(|root| self.scope.starts_with(root)))
    }

    pub(super) fn covers_spec_of(&self, project: &Project) -> bool {
        project.checked_spec().is_some_and(|spec| self.is_file || self.covers(&spec.source.path))
    }

    pub(super) fn absolute(&self, path: &Path) -> PathBuf {
        normalize(&self.here.join(path))
    }

    /// From the root; absolute if it lies outside.
    pub(super) fn relative(&self, path: &Path) -> String {
        let path = self.absolute(path);
        slashed(path.strip_prefix(&self.root).unwrap_or(&path))
    }

    /// Like [`Side::relative`], but empty for a directory above the root, whose path differs between checkouts.
    pub(super) fn directory(&self, path: &Path) -> String {
        if self.absolute(path).starts_with(&self.root) { self.relative(path) } else { String::new() }
    }

    pub(super) fn place(&self, span: &Span) -> Place {
        Place { file: self.relative(&span.source.path), span: span.clone() }
    }

    /// The directory of a project's spec, which sets its names apart from those of another project.
    pub(super) fn directory_of(&self, project: &Project) -> String {
        if project.inventory.has_spec { self.directory(&project.config.root) } else { String::new() }
    }

    /// The files that are recognised only by their content.
    fn documents(&self) -> impl Iterator<Item = String> {
        let policies = self.projects.iter().flat_map(|project| project.checked_policies());
        let in_files = policies.filter(|policy| policy.origin == Origin::File);
        let deployments = self.projects.iter().flat_map(|project| &project.targets).map(|target| &target.deployment);
        let requests = deployments.filter(|deployment| deployment.format == Format::Request);
        let scripts = self.projects.iter().flat_map(|project| &project.scripts);
        let sql = scripts.filter(|script| !script.is_code && !script.statements.is_empty());
        (in_files.map(|policy| &policy.document.object.span.source.path))
            .chain(requests.map(|request| &request.path))
            .chain(sql.map(|script| &script.source.path))
            .map(|path| self.relative(path))
    }

    pub fn is_policy_file(&self) -> bool {
        let mut policies = self.projects.iter().flat_map(|project| project.checked_policies());
        self.is_file && policies.all(|policy| policy.origin == Origin::File)
    }

    pub fn is_empty(&self) -> bool {
        self.projects.iter().all(|project| project.files_read == 0 && project.targets.is_empty())
    }

    /// Whether it holds a Terraform plan or state.
    pub fn has_plan(&self) -> bool {
        self.projects.iter().flat_map(|project| &project.targets).any(|target| target.deployment.format == Format::Plan)
    }
}
