//! A project, loaded once and never changed: every command asks its questions of this.
//!
//! Loading discovers the files, reads each into resources, and links each cluster to its policy. It knows no rule.

mod bundles;
mod clouds;
mod config;
mod discover;
mod documents;
mod exclude;
mod export;
mod file_kinds;
pub mod generated;
mod link;
mod load;
mod manifest;
mod outside_values;
mod policies;
mod policy;
mod provenance;
mod queries;
mod repository;
mod requests;
mod resolver;
mod root_modules;
mod scripts;
mod status;
mod target;
mod traces;
mod tracked;
mod walk;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use bundles::BundleOutline;
use clouds::HostClouds;
pub use config::{Context, Flags, ProjectConfig};
pub use discover::{Inventory, STDIN, discover, discover_open, find_root, find_snapshot, find_spec, look_around};
pub use exclude::Exclusions;
pub use file_kinds::{SNAPSHOT, candidate_extensions, is_candidate, is_data};
use generated::Generated;
use manifest::Manifest;
pub use policy::{LoadedPolicy, Origin};
pub use queries::ManagedQueries;
pub use repository::Repository;
pub use status::{FileStatus, FileStatuses, Outcome, Status};
pub use target::{LinkedCluster, Target};
pub use tracked::{ALL_TRACKED, is_tracked};
pub use walk::every_file;

use crate::export::Export;
use crate::finding::Finding;
use crate::model::{Deployment, Format};
use crate::render::persona::Persona;
use crate::sku::Cloud;
use crate::source::Span;
use crate::spec::{Environment, Settings, Spec};
use crate::unity::sql::Script;

/// What a project was loaded for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// The files as they stand.
    Files,
    /// What the spec is about to generate. No bundle is read, so the spec's references to bundle variables stay open.
    Generate,
    /// A workspace's export, beside the spec that it should match.
    Audit,
}

/// The files that one spec governs, or that none does.
pub struct Project {
    pub purpose: Purpose,
    pub config: ProjectConfig,
    pub inventory: Inventory,
    /// What the spec generates; `None` with no spec, or one that cannot be rendered.
    pub generated: Option<Generated>,
    /// Those of files, of the spec's personas and of every target. Each is here once.
    pub policies: Vec<Arc<LoadedPolicy>>,
    pub targets: Vec<Target>,
    /// Terraform resources that no case deploys. They have no links, and their policies are not among `policies`.
    pub disabled: Vec<Target>,
    /// For each case of a root module, the modules whose files are not here, as its `lookups`.
    pub unread_modules: Vec<Deployment>,
    /// The variables of Terraform's root modules.
    pub terraform_variables: BTreeSet<String>,
    /// The values that came from outside the repository, each with its origin, as in "`idle` from override.tf".
    pub outside_values: BTreeSet<String>,
    /// Hand-written SQL, also that in notebooks and Python, in path order.
    pub scripts: Vec<Script>,
    /// The generated SQL in run order, each file with its environment.
    pub generated_scripts: Vec<(String, Script)>,
    /// What the Databricks CLI printed about a workspace. Its compute is also among the targets.
    pub export: Export,
    pub bundles: Vec<BundleOutline>,
    /// Resource files in a bundle's directory that its `include` does not reach.
    pub stray_files: Vec<Span>,
    /// Whether a bundle includes the personas' fragment, and so resolves the references in it.
    pub includes_personas: bool,
    /// The cloud that the workspaces' addresses agree on, unless a spec or `--cloud` names one.
    pub host_cloud: Option<Cloud>,
    clouds: HostClouds,
    /// How many files held something of ours.
    pub files_read: usize,
    /// What became of the files that were read or left out. See [`Repository::file_statuses`].
    pub outcomes: Vec<(PathBuf, Outcome)>,
    /// What the readers found wrong, or could not read.
    pub findings: Vec<Finding>,
}

impl Project {
    pub fn spec(&self) -> Option<&Spec> {
        self.config.spec.as_ref()
    }

    /// The spec, if it is among the files. A spec above the files only gives their settings.
    pub fn checked_spec(&self) -> Option<&Spec> {
        if self.inventory.has_spec { self.spec() } else { None }
    }

    /// What the spec generates, if the spec is among the files.
    pub fn checked_output(&self) -> Option<&Generated> {
        self.checked_spec().and(self.generated.as_ref())
    }

    /// The policies among the files, without those that were only read for a cluster's sake.
    pub fn checked_policies(&self) -> impl Iterator<Item = &Arc<LoadedPolicy>> {
        self.policies.iter().filter(|policy| policy.is_checked)
    }

    /// Why a file is left out, if it is. A bundle or a module that takes it in still reads it.
    pub fn exclusion(&self, path: &Path) -> Option<Outcome> {
        // Nearly every file is settled by this, without being looked up.
        self.config.exclusion(path, false)?;
        if self.purpose != Purpose::Files || self.spec().is_some_and(|spec| spec.is_written_in(path)) {
            return None;
        }
        self.config.exclusion(path, self.inventory.file(path).is_some_and(|file| file.named))
    }

    /// The persona that a policy is, or is a copy of.
    pub fn persona_of(&self, policy: &LoadedPolicy) -> Option<&Persona> {
        Some(&self.generated.as_ref()?.personas[policy.persona?])
    }

    pub fn context_of_policy(&self, policy: &LoadedPolicy) -> Context<'_> {
        self.config.context(policy.environment.as_deref(), policy.host_cloud)
    }

    pub fn context_of(&self, target: &Target) -> Context<'_> {
        self.config.context(target.deployment.environment(), self.cloud_of(&target.deployment))
    }

    /// The cloud that a deployment tells itself, else that of the bundle which it is part of.
    pub fn cloud_of(&self, deployment: &Deployment) -> Option<Cloud> {
        // The host of one bundle says nothing about another bundle.
        if deployment.format == Format::Bundle && self.clouds.is_in_bundle(&deployment.path) {
            return deployment.cloud().or(self.clouds.of_bundle_around(&deployment.path));
        }
        // No one `--cloud` suits a repository on several clouds.
        if self.clouds.are_several && deployment.cloud().is_some() {
            return deployment.cloud();
        }
        // A root module can use one cloud's provider for a workspace on another, so `--cloud` comes before that.
        let of_host = deployment.host.as_ref().and_then(|host| Cloud::of_host(host));
        of_host.or(self.config.flags.cloud).or(deployment.provider_cloud).or_else(|| self.cloud_at(&deployment.path))
    }

    /// For a file that tells no cloud itself. `--cloud` comes before the hosts around it.
    fn cloud_at(&self, path: &Path) -> Option<Cloud> {
        self.config.flags.cloud.or_else(|| self.clouds.of_bundle_around(path)).or(self.host_cloud)
    }

    /// What Unity Catalog is made of here. [`crate::unity::Inputs::cases`] builds the model of each target from it.
    pub fn unity_inputs(&self) -> crate::unity::Inputs<'_> {
        let mut resources = Vec::new();
        let (of_terraform, others): (Vec<_>, Vec<_>) =
            self.targets.iter().partition(|one| one.deployment.is_terraform());
        let root_modules = of_terraform.into_iter().map(|target| self.root_module(target));
        for target in others {
            let securables = target.resources().filter(|resource| resource.kind.is_securable());
            resources.extend(securables.map(|resource| (target.name(), resource)));
        }
        crate::unity::Inputs {
            spec: self.spec(),
            cloud: self.config.context(None, self.host_cloud).skus.cloud,
            written: self.scripts.iter().collect(),
            generated: &self.generated_scripts,
            resources,
            root_modules: root_modules.filter(|root| root.is_about_access()).collect(),
        }
    }

    /// As [`Project::unity_inputs`], but a team's grants and SQL are laid over the platform's catalogs, which they can change.
    /// Every environment of the platform counts, also one that the team does not list: its SQL can name any catalog.
    pub fn unity_inputs_with_platform(&self) -> crate::unity::Inputs<'_> {
        let mut inputs = self.unity_inputs();
        let Some(team) = self.config.team_spec() else { return inputs };
        let platform = team.platform();
        let declares_securables = |settings: &Settings| {
            !settings.catalogs.is_empty()
                || !settings.storage.locations.is_empty()
                || !settings.storage.credentials.is_empty()
        };
        let has_own = !inputs.written.is_empty() || !inputs.resources.is_empty() || !inputs.root_modules.is_empty();
        if has_own && platform.environments.iter().any(|environment| declares_securables(&environment.settings)) {
            inputs.spec = Some(platform);
            let targets = inputs.resources.iter_mut().map(|(target, _)| target);
            for target in targets.chain(inputs.root_modules.iter_mut().map(|root| &mut root.environment)) {
                *target = target.map(|name| team.environment(name).map_or(name, Environment::platform_name));
            }
        }
        inputs
    }

    pub fn root_module<'a>(&'a self, target: &'a Target) -> crate::unity::RootModule<'a> {
        let deployment = &target.deployment;
        let environment = deployment.environment().or(self.config.flags.bundle.target.as_deref());
        crate::unity::RootModule { deployment, environment, cloud: self.context_of(target).skus.cloud }
    }
}
