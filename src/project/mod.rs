//! What there is to check, and which cloud, guardrails and policy go with what.

mod bundles;
mod contents;
mod discover;
pub mod documents;
pub mod generated;
mod held;
mod links;
mod manifest;
mod resources;
mod walk;

use std::path::{Path, PathBuf};

pub use contents::Contents;
pub use discover::{
    Inventory, SNAPSHOT, STDIN, discover, discover_open, find_root, find_snapshot, find_spec, is_candidate, is_data,
    look_around,
};
pub use held::{Held, Origin};
pub use links::{Library, Linked, PolicyOf};
use manifest::Manifest;
pub use resources::Keep;

use crate::bundle;
use crate::finding::Finding;
use crate::policy::Guardrails;
use crate::sku::{Catalogs, Cloud, Skus};
use crate::source::{Files, Named, Spanned, relative, slashed};
use crate::spec::{Environment, Settings, Spec};

/// What the command line adds to the spec, or replaces in it.
#[derive(Clone, Default)]
pub struct Flags {
    pub cloud: Option<Cloud>,
    pub required_tags: Vec<String>,
    pub access_modes: Vec<String>,
    pub max_idle_minutes: Option<u32>,
    /// The policy of clusters whose own is not known offline.
    pub policy: Option<PathBuf>,
    pub bundle: bundle::Options,
    /// Reads a Terraform plan as things stand before it is applied.
    pub before_plan: bool,
    /// Findings keep their repairs and the whole text of their files, which a large run cannot afford.
    pub for_editing: bool,
    /// The process ends after this run, so a large project need not be freed, which would take a tenth of its time.
    pub is_last_run: bool,
    /// The paths are what an editor has open, which the user has not asked us to understand.
    pub in_editor: bool,
}

/// A spec with its directory, or the working directory with none.
pub struct Project<'a> {
    pub root: PathBuf,
    pub spec: Option<Spec>,
    pub catalogs: Catalogs,
    pub flags: &'a Flags,
    pub files: &'a Files,
    /// For each environment, and last for what is outside them all.
    guardrails: Vec<Guardrails>,
}

/// What a policy or a cluster is judged against.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub guardrails: &'a Guardrails,
    pub skus: Skus<'a>,
    /// The values that the spec gives to tags.
    pub tags: Option<&'a Named<Spanned<String>>>,
}

impl<'a> Project<'a> {
    /// `None` when the spec is too broken to use: judging by other guardrails than its own would only mislead.
    pub fn open(
        spec_file: Option<&Path>,
        flags: &'a Flags,
        files: &'a Files,
        findings: &mut Vec<Finding>,
    ) -> Option<Self> {
        let root = spec_file.and_then(Path::parent).unwrap_or(Path::new("")).to_owned();
        let mut spec = match spec_file {
            Some(path) => Some(Spec::read(&files.read(path).map_err(|error| findings.push(error)).ok()?, findings)?),
            None => None,
        };
        if let Some((spec, cloud)) = spec.as_mut().zip(flags.cloud) {
            spec.move_to(cloud);
        }
        let mut guardrails = spec.as_ref().map_or_else(
            || vec![Guardrails::default()],
            |spec| {
                let names: Vec<&str> = spec.environments.iter().map(|environment| environment.name.as_str()).collect();
                let settings = spec.environments.iter().map(|environment| &environment.settings).chain([&spec.base]);
                settings.map(|settings| settings.guardrails.resolve(&names, findings)).collect()
            },
        );
        for own in &mut guardrails {
            own.max_idle_minutes = flags.max_idle_minutes.unwrap_or(own.max_idle_minutes);
            for (given, own) in
                [(&flags.required_tags, &mut own.required_tags), (&flags.access_modes, &mut own.access_modes)]
            {
                if !given.is_empty() {
                    own.clone_from(given);
                }
            }
        }
        let catalogs = Catalogs::of_project(&root, files, findings);
        Some(Self { root, spec, catalogs, flags, files, guardrails })
    }

    /// The environment of a bundle target. What belongs to no target is in the one that `-t` names, or the only one.
    fn environment(&self, target: Option<&str>) -> Option<(usize, &Environment)> {
        let environments = &self.spec.as_ref()?.environments;
        let is_meant = |own: &Environment| match target.or(self.flags.bundle.target.as_deref()) {
            Some(name) => own.name.value == name,
            None => environments.len() == 1,
        };
        environments.iter().enumerate().find(|(_, own)| is_meant(own))
    }

    pub fn settings(&self, target: Option<&str>) -> Option<&Settings> {
        self.environment(target).map(|(_, own)| &own.settings).or(self.spec.as_ref().map(|spec| &spec.base))
    }

    /// The environment's own cloud, else the flag's, else the spec's.
    pub fn declared_cloud(&self, target: Option<&str>) -> Option<Cloud> {
        self.settings(target).map(|settings| settings.cloud.value).or(self.flags.cloud)
    }

    /// `host` is the cloud of the workspace's address, which counts when no other is declared.
    pub fn context(&self, target: Option<&str>, host: Option<Cloud>) -> Context<'_> {
        Context {
            guardrails: &self.guardrails[self.environment(target).map_or(self.guardrails.len() - 1, |(at, _)| at)],
            skus: self.catalogs.on(self.declared_cloud(target).or(host)),
            tags: self.settings(target).map(|settings| &settings.tags),
        }
    }

    /// `host` is the cloud that the project's other workspace hosts agree on.
    pub fn context_of(&self, deployment: &bundle::Deployment, host: Option<Cloud>) -> Context<'_> {
        self.context(deployment.target.as_deref(), deployment.cloud().or(host))
    }

    /// Whether `-t` leaves this target in.
    pub fn selects(&self, target: &str) -> bool {
        self.flags.bundle.target.as_deref().is_none_or(|only| only == target)
    }

    /// A path as the spec would write it.
    pub fn relative(&self, path: &Path) -> String {
        slashed(&relative(path, &self.root))
    }
}
