//! The cloud that the workspaces' addresses tell, bundle by bundle, so that one repository can span several clouds.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use crate::model::Deployment;
use crate::sku::Cloud;

#[derive(Default)]
pub struct HostClouds {
    /// By each bundle's directory, the clouds that its hosts are on.
    by_bundle: FxHashMap<PathBuf, Vec<Cloud>>,
    of_all_bundles: Vec<Cloud>,
    /// The bundles and Terraform's root modules tell more than one cloud.
    pub are_several: bool,
}

impl HostClouds {
    pub fn of<'a>(bundle_targets: impl Iterator<Item = &'a Deployment>) -> Self {
        let mut clouds = Self::default();
        for target in bundle_targets {
            let of_bundle = clouds.by_bundle.entry(target.path.clone()).or_default();
            for known in [of_bundle, &mut clouds.of_all_bundles] {
                let is_new = |cloud: &Cloud| !known.contains(cloud);
                let new = target.cloud().filter(is_new);
                known.extend(new);
            }
        }
        clouds
    }

    pub fn note_deployments(&mut self, deployments: &[Deployment]) {
        let mut all = deployments.iter().filter_map(Deployment::cloud).chain(self.of_all_bundles.iter().copied());
        self.are_several = all.next().is_some_and(|first| all.any(|other| other != first));
    }

    /// The cloud that all hosts agree on.
    pub fn agreed(&self) -> Option<Cloud> {
        the_only(&self.of_all_bundles)
    }

    /// The cloud of the bundle that a path lies in, if its hosts agree.
    pub fn of_bundle_around(&self, path: &Path) -> Option<Cloud> {
        the_only(self.nearest_bundle(path)?)
    }

    pub fn is_in_bundle(&self, path: &Path) -> bool {
        self.nearest_bundle(path).is_some()
    }

    fn nearest_bundle(&self, path: &Path) -> Option<&Vec<Cloud>> {
        if self.by_bundle.is_empty() {
            return None;
        }
        path.ancestors().find_map(|directory| self.by_bundle.get(directory))
    }
}

fn the_only(clouds: &[Cloud]) -> Option<Cloud> {
    if let [only] = clouds { Some(*only) } else { None }
}
