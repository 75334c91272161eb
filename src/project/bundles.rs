//! Finding the bundles among some files, and resolving their targets.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rustc_hash::FxHashSet;

use super::clouds::HostClouds;
use super::config::ProjectConfig;
use super::discover::{File, Inventory, find_above};
use super::file_kinds::has_extension;
use crate::bundle::{Bundle, ROOT_NAMES};
use crate::finding::{Finding, Rule};
use crate::model::{Deployment, SharedResources};
use crate::parallel;
use crate::render::DIRECTORY;
use crate::source::{Files, Node, Source, Span, Spanned, Text, limits, walk};

/// A file of bundle resources that no root file includes.
pub struct Fragment {
    pub source: Arc<Source>,
    /// It has a `bundle` key, as a root file does.
    pub is_root: bool,
    /// The keys of its resources, outside targets.
    pub keys: Vec<Text>,
}

impl Fragment {
    pub fn of(source: &Arc<Source>, root: &Node) -> Self {
        let resources = walk::entries(root, "resources").iter().flat_map(|kind| kind.node.entries());
        let keys = resources.map(|resource| resource.key.clone()).collect();
        Self { source: Arc::clone(source), is_root: root.get("bundle").is_some(), keys }
    }
}

/// What is kept of a bundle once its targets are resolved.
pub struct BundleOutline {
    /// The root file first.
    pub files: Vec<Arc<Source>>,
    /// Also those that `-t` leaves out.
    pub targets: Vec<String>,
    /// Each place where a file names a target.
    pub declared_targets: Vec<Spanned<String>>,
    /// It has no root file: its resource files are only checked together.
    pub is_implied: bool,
    pub variables: Vec<String>,
    /// See [`Bundle::unmatched_includes`].
    pub unmatched_includes: Vec<PathBuf>,
}

impl BundleOutline {
    pub(super) fn of(bundle: &Bundle) -> Self {
        let variables = bundle.variable_names().map(str::to_owned).collect();
        let is_implied =
            !bundle.files().iter().take(1).any(|first| ROOT_NAMES.iter().any(|name| first.path.ends_with(name)));
        Self {
            files: bundle.files().to_vec(),
            targets: bundle.target_names(),
            declared_targets: bundle.declared_targets.clone(),
            is_implied,
            variables,
            unmatched_includes: bundle.unmatched_includes.clone(),
        }
    }
}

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
    let file_name = file.path.file_name().unwrap_or_default();
    let Some(name) = ROOT_NAMES.into_iter().find(|name| file_name == *name) else { return false };
    let is_specific = name.starts_with("databricks");
    if is_specific && file.named {
        return true;
    }
    let Ok(source) = file.read(files) else { return is_specific };
    let keys: &[&str] =
        if is_specific { &["bundle", "include", "resources", "targets", "workspace"] } else { &["bundle"] };
    let has_key = |line: &str| {
        line.split_once(':').is_some_and(|(key, _)| keys.contains(&key.trim_matches(['"', '\'', '{', ' '])))
    };
    source.text.lines().any(has_key) || is_specific && source.text.trim().is_empty()
}

impl Bundles {
    /// `files` may stand in for the project's own reader.
    pub fn find(config: &ProjectConfig, inventory: &Inventory, files: &Files, findings: &mut Vec<Finding>) -> Bundles {
        let mut roots: BTreeMap<PathBuf, PathBuf> = BTreeMap::new();
        let mut add = |path: PathBuf| {
            roots.entry(path.parent().unwrap_or(&path).into()).or_insert(path);
        };
        inventory.files.iter().filter(|file| is_root(file, files)).for_each(|file| add(file.path.clone()));
        let may_be_part = inventory.files.iter().any(|file| has_extension(&file.path, &["yml", "yaml"]));
        if may_be_part || inventory.has_spec || config.declared_cloud(None).is_none() && !inventory.files.is_empty() {
            let above = inventory.starts.iter().filter_map(|start| find_above(start, &ROOT_NAMES));
            above
                .map(|path| File { path, named: false, is_walked: false })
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

    /// What the hosts of these targets, and of the bundles around them, tell.
    pub fn clouds(&self, config: &ProjectConfig, deployments: &[Deployment]) -> HostClouds {
        let around = deploy(&self.enclosing, config, &mut Vec::new());
        HostClouds::of(deployments.iter().chain(&around))
    }
}

/// Resource files that no root file includes, as one bundle for each directory. A file with a `bundle` key stands alone,
/// and so does each file of a directory in which two have the same resource: those are alternatives, such as fixtures.
pub fn implied(fragments: Vec<Fragment>, findings: &mut Vec<Finding>) -> Vec<Bundle> {
    let mut groups: BTreeMap<PathBuf, Vec<Fragment>> = BTreeMap::new();
    for fragment in fragments {
        let path = fragment.source.path.as_path();
        let group = if fragment.is_root { path } else { path.parent().unwrap_or(path) };
        groups.entry(group.into()).or_default().push(fragment);
    }
    let mut bundles = Vec::new();
    for group in groups.values() {
        let mut keys = FxHashSet::default();
        let is_one_bundle = group.iter().flat_map(|fragment| &fragment.keys).all(|key| keys.insert(key));
        let sources: Vec<_> = group.iter().map(|fragment| Arc::clone(&fragment.source)).collect();
        let parts = sources.chunks(if is_one_bundle { sources.len() } else { 1 });
        bundles.extend(parts.filter_map(|part| Bundle::implied(part, findings)));
    }
    bundles
}

/// Every target that `-t` leaves in.
pub fn deploy(bundles: &[Bundle], config: &ProjectConfig, findings: &mut Vec<Finding>) -> Vec<Deployment> {
    let mut deployments = Vec::new();
    for (deployment, problems) in parallel::map(bundles, |bundle| resolve_targets(bundle, config)).into_iter().flatten()
    {
        deployments.extend(deployment);
        findings.extend(problems);
    }
    deployments
}

fn resolve_targets(bundle: &Bundle, config: &ProjectConfig) -> Vec<(Option<Deployment>, Vec<Finding>)> {
    // A bundle that declares no target is deployed as it stands, wherever that is.
    let is_selected = |name: &String| config.selects(name) || bundle.declared_targets.is_empty();
    let names: Vec<_> = bundle.target_names().into_iter().filter(is_selected).enumerate().collect();
    if names.is_empty() {
        return vec![(None, Vec::from_iter(lacks_target(bundle, config)))];
    }
    if let Some(refusal) = too_many_targets(bundle, names.len()) {
        return vec![(None, vec![refusal])];
    }
    let environment =
        config.spec.as_ref().zip(config.flags.bundle.target.as_ref()).and_then(|(spec, name)| spec.environment(name));
    // Once a target is past a limit, each later one would take as long to say the same.
    let last_wanted = AtomicUsize::new(usize::MAX);
    let shared = SharedResources::default();
    let mut resolved = parallel::map(&names, |(position, name)| {
        let mut findings = Vec::new();
        if *position > last_wanted.load(Relaxed) {
            return (None, findings);
        }
        let mut deployment = bundle.deployment(Some(name), &config.flags.bundle, &mut findings);
        if let (Some(deployment), Some(environment)) = (&mut deployment, environment) {
            deployment.target = Some(environment.name.value.clone());
        }
        if let (Some(deployment), true) = (&mut deployment, names.len() > 1) {
            shared.share(&mut deployment.resources);
        }
        if findings.iter().any(limits::is_past) {
            last_wanted.fetch_min(*position, Relaxed);
        }
        (deployment, findings)
    });
    resolved.truncate(last_wanted.into_inner().saturating_add(1));
    resolved
}

/// Each resource is resolved and judged in each target, so a small file can ask for a great deal of work.
fn too_many_targets(bundle: &Bundle, targets: usize) -> Option<Finding> {
    let (resources, limit) = (bundle.shared_resource_count(), limits::RESOURCES_IN_TARGETS);
    if targets <= limits::FEW_TARGETS || targets * resources <= limit {
        return None;
    }
    let problem = format!("{resources} resources in each of {targets} targets are more than {limit} in all");
    let refusal = limits::past(&bundle.declared_targets.first()?.span, problem);
    Some(refusal.help("check one target at a time with `-t`, or split the bundle"))
}

/// The generated fragments leave out an environment that has nothing for them, so they lack no target.
fn lacks_target(bundle: &Bundle, config: &ProjectConfig) -> Option<Finding> {
    let (wanted, first) = (config.flags.bundle.target.as_ref()?, bundle.files().first()?);
    let message = format!("this bundle has no target `{wanted}`, so it was not checked");
    let help = format!("its targets are {}; leave out `-t` to check them", bundle.target_names().join(", "));
    let finding = Finding::new(Rule::Unchecked, &Span::start_of(first), message).about(wanted).help(help);
    (!first.path.starts_with(config.root.join(DIRECTORY))).then_some(finding)
}
