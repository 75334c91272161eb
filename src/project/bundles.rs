//! Finding the bundles among some files, and resolving their targets.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rustc_hash::FxHashSet;

use super::Project;
use super::discover::{File, Inventory, find_above, has_extension};
use crate::bundle::{Bundle, Deployment, ROOT_NAMES};
use crate::finding::Finding;
use crate::parallel;
use crate::sku::Cloud;
use crate::source::{Files, Source, limits};

#[derive(Default)]
pub struct Bundles {
    /// The bundles that have a file among those to check.
    pub loaded: Vec<Bundle>,
    /// Every file of every bundle in sight.
    pub members: FxHashSet<PathBuf>,
    pub directories: Vec<PathBuf>,
    /// Bundles around the files, which may still tell the cloud.
    enclosing: Vec<Bundle>,
}

/// Other tools have files of these names, such as a CI workflow.
fn is_root(file: &File, files: &Files) -> bool {
    let Some(name) = ROOT_NAMES.into_iter().find(|name| file.path.file_name().is_some_and(|own| own == *name)) else {
        return false;
    };
    let own = name.starts_with("databricks");
    let keys: &[&str] = if own { &["bundle", "include", "resources", "targets", "workspace"] } else { &["bundle"] };
    let opens = |line: &str| {
        line.split_once(':').is_some_and(|(key, _)| keys.contains(&key.trim_matches(['"', '\'', '{', ' '])))
    };
    own && file.named
        || files
            .read(&file.path)
            .map_or(own, |source| source.text.lines().any(opens) || own && source.text.trim().is_empty())
}

impl Bundles {
    /// `files` may stand in for the project's own reader.
    pub fn find(project: &Project, inventory: &Inventory, files: &Files, findings: &mut Vec<Finding>) -> Bundles {
        let mut roots: BTreeMap<PathBuf, PathBuf> = BTreeMap::new();
        let mut add = |path: PathBuf| {
            roots.entry(path.parent().unwrap_or(&path).into()).or_insert(path);
        };
        inventory.files.iter().filter(|file| is_root(file, files)).for_each(|file| add(file.path.clone()));
        let may_be_part = inventory.files.iter().any(|file| has_extension(&file.path, &["yml", "yaml"]));
        if may_be_part || inventory.has_spec || project.declared_cloud(None).is_none() && !inventory.files.is_empty() {
            let above = inventory.starts.iter().filter_map(|start| find_above(start, &ROOT_NAMES));
            above
                .map(|path| File { path, named: false })
                .filter(|file| is_root(file, files))
                .for_each(|file| add(file.path));
        }
        let results = parallel::map(&Vec::from_iter(roots.values()), |root| {
            let mut findings = Vec::new();
            (Bundle::load(root, files, &mut findings), findings)
        });
        let mut bundles = Bundles::default();
        for ((directory, root), (bundle, problems)) in roots.into_iter().zip(results) {
            let parts = bundle.iter().flat_map(Bundle::files).map(|source| source.path.clone()).chain([root]);
            let parts: Vec<PathBuf> = parts.collect();
            if parts.iter().any(|path| inventory.file(path).is_some()) {
                findings.extend(problems);
                // With the root file unreadable, nobody can say what it includes.
                bundles.directories.extend(bundle.is_some().then_some(directory));
                bundles.loaded.extend(bundle);
            } else if let Some(bundle) = bundle {
                bundles.directories.push(directory);
                bundles.enclosing.push(bundle);
            }
            bundles.members.extend(parts);
        }
        bundles
    }

    /// The cloud of the workspace hosts, if they agree on one.
    pub fn cloud(&self, project: &Project, deployments: &[Deployment]) -> Option<Cloud> {
        let around = deploy(&self.enclosing, project, &mut Vec::new());
        let mut clouds = deployments.iter().chain(&around).filter_map(Deployment::cloud);
        clouds.next().filter(|first| clouds.all(|other| other == *first))
    }
}

/// Resource files that no root file includes, as one bundle for each directory. A file with a `bundle` key stands alone.
pub fn implied(fragments: Vec<(Arc<Source>, bool)>, findings: &mut Vec<Finding>) -> Vec<Bundle> {
    let mut groups: BTreeMap<PathBuf, Vec<Arc<Source>>> = BTreeMap::new();
    for (source, alone) in fragments {
        let group = source.path.parent().filter(|_| !alone).unwrap_or(&source.path);
        groups.entry(group.into()).or_default().push(source);
    }
    groups.values().filter_map(|group| Bundle::implied(group, findings)).collect()
}

/// Every target that `-t` leaves in.
pub fn deploy(bundles: &[Bundle], project: &Project, findings: &mut Vec<Finding>) -> Vec<Deployment> {
    // Once a target is past a limit, each later one of its bundle would take as long to say the same.
    let last: Vec<_> = bundles.iter().map(|_| AtomicUsize::new(usize::MAX)).collect();
    let each = bundles.iter().zip(&last).flat_map(|own| own.0.target_names().into_iter().map(move |name| (own, name)));
    let targets: Vec<_> = each.filter(|(_, name)| project.selects(name)).enumerate().collect();
    let resolve = |(at, ((bundle, last), name)): &(usize, ((&Bundle, &AtomicUsize), String))| {
        let mut findings = Vec::new();
        let wanted = *at < last.load(Relaxed);
        let deployment = wanted.then(|| bundle.deployment(Some(name), &project.flags.bundle, &mut findings));
        if findings.iter().any(limits::is_past) {
            last.fetch_min(*at, Relaxed);
        }
        (deployment.flatten(), findings)
    };
    let resolved = parallel::map(&targets, resolve);
    let wanted = targets.iter().map(|(at, ((_, last), _))| *at <= last.load(Relaxed));
    let resolved = resolved.into_iter().zip(wanted).filter_map(|(own, wanted)| wanted.then_some(own));
    let (deployments, problems): (Vec<_>, Vec<_>) = resolved.unzip();
    findings.extend(problems.into_iter().flatten());
    deployments.into_iter().flatten().collect()
}
