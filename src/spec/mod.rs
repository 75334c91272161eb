//! `brickguard.yml`, read into one typed value per environment.

mod environments;
mod extends;
pub mod governance;
mod guardrails;
mod imposed;
mod include;
mod layers;
mod load;
mod loaded;
mod looser;
pub mod persona;
mod placeholders;
pub mod prices;
mod repeats;
mod rule_name;
mod schema;
mod settings;
mod top_level;
pub mod typos;
pub mod upkeep;
mod validate;
mod values;
pub mod warehouse;

use std::path::Path;
use std::sync::Arc;

pub use guardrails::{GuardrailSettings, access_mode};
pub use imposed::Imposed;
pub use looser::{Loosened, loosened};
pub use rule_name::RuleName;
pub use schema::schema;
pub use settings::Settings;
pub use values::MARK;

use crate::finding::{Finding, Rule};
use crate::sku::Cloud;
use crate::source::{self, Files, Node, Source, Span, Spanned, did_you_mean};

pub const FILE_NAMES: [&str; 2] = ["brickguard.yml", "brickguard.yaml"];
pub const VERSION: u32 = 1;

/// The sections in which each key declares something that is deployed.
const DECLARING: [&str; 3] = ["personas", "warehouses", "catalogs"];

pub struct Spec {
    pub source: Arc<Source>,
    /// The files that `include` names.
    pub included: Vec<Arc<Source>>,
    /// What holds outside every environment: the cloud, tags, guardrails and the keys that govern a whole run.
    pub base: Settings,
    /// What `base` was read from.
    pub base_tree: Node,
    /// Never empty.
    pub environments: Vec<Environment>,
    pub repeats: repeats::Repeats,
    /// Set in a team's spec, which extends the platform's.
    pub inherited: Option<extends::Inherited>,
}

/// The spec as it holds in one environment.
pub struct Environment {
    pub name: Spanned<String>,
    pub settings: Settings,
    /// What `settings` was read from. `diff` compares it, so that it misses no key.
    pub tree: Node,
    /// In a team's spec, the platform's environment that this one stands for.
    pub extends: Option<String>,
}

impl Environment {
    /// Its name in the platform's spec, which is the one in the names of policies.
    pub fn platform_name(&self) -> &str {
        self.extends.as_deref().unwrap_or(&self.name)
    }
}

pub fn invalid(span: &Span, message: impl Into<String>) -> Finding {
    Finding::new(Rule::InvalidSpec, span, message)
}

/// The one document of a file of the spec.
fn parse(source: &Arc<Source>, findings: &mut Vec<Finding>) -> Option<Node> {
    let parsed = source::parse(source).map_err(|error| findings.push(error)).ok()?;
    findings.extend(validate::documents(&parsed.documents));
    Some(parsed.first(source, findings))
}

impl Spec {
    /// Like [`Spec::load`], with the other files as they are on disk and nothing imposed.
    pub fn read(source: &Arc<Source>, findings: &mut Vec<Finding>) -> Option<Spec> {
        Self::load(source, &Files::default(), &Imposed::default(), findings)
    }

    /// `None` when the file is too broken to use; `findings` then says why.
    pub fn load(source: &Arc<Source>, files: &Files, imposed: &Imposed, findings: &mut Vec<Finding>) -> Option<Spec> {
        load::Loader { files, findings, chain: Vec::new() }.load(source, imposed).map(|loaded| loaded.spec)
    }

    /// What governs a directory that has no spec of its own, under `--spec`.
    pub fn imposed(files: &Files, imposed: &Imposed, findings: &mut Vec<Finding>) -> Option<Spec> {
        Self::load(
            &Source::new(FILE_NAMES[0], format!("version: {VERSION}\nextends: --spec\n")),
            files,
            imposed,
            findings,
        )
    }

    /// Whether a file is part of this spec: the spec itself, a file that it includes, or one that it extends.
    pub fn is_written_in(&self, path: &Path) -> bool {
        let is_it = |source: &Arc<Source>| source.path == path;
        let is_above = |inherited: &extends::Inherited| {
            inherited.between.iter().any(is_it) || inherited.platform.is_written_in(path)
        };
        is_it(&self.source) || self.included.iter().any(is_it) || self.inherited.as_ref().is_some_and(is_above)
    }

    /// The spec that has the personas: the one that this extends in the end, or else this one.
    pub fn platform(&self) -> &Spec {
        self.inherited.as_ref().map_or(self, |inherited| &inherited.platform)
    }

    /// The names that `${env}` can stand for.
    pub fn platform_environments(&self) -> Vec<&str> {
        self.platform().environments.iter().map(|environment| environment.name.as_str()).collect()
    }

    /// The team whose repository this spec governs.
    pub fn team(&self) -> Option<&str> {
        self.inherited.as_ref()?.team.as_deref()
    }

    /// Whether one of the platform's personas is meant for this repository: it was made for the team, or lets in a
    /// group that was. Where there is no team to go by, that is each persona that belongs to none.
    pub fn offers(&self, platform_environment: &str, key: &str) -> bool {
        let platform = self.platform();
        let mut owners = platform.repeats.teams_of(key).peekable();
        let team = if platform.base.teams.is_empty() { None } else { self.team() };
        let Some(team) = team else {
            return owners.peek().is_none();
        };
        let persona = platform.environment(platform_environment).and_then(|found| found.settings.personas.get(key));
        let users = persona.into_iter().flat_map(|persona| persona.groups.iter().chain(&persona.service_principals));
        owners.chain(users.flat_map(|user| platform.repeats.teams_of(user))).any(|owner| owner == team)
    }

    /// Whether one of the platform's personas was made for another team than this repository's.
    pub fn withholds(&self, platform_environment: &str, key: &str) -> bool {
        let has_owner = self.platform().repeats.teams_of(key).next().is_some();
        has_owner && self.team().is_some() && !self.offers(platform_environment, key)
    }

    /// The error for a name that is none of the teams. A spec without `teams` leaves the names free.
    fn unknown_team(&self, name: &Spanned<String>) -> Option<Finding> {
        let teams = || self.all_settings().map(|settings| &settings.teams);
        if teams().all(|teams| teams.is_empty()) || teams().any(|teams| teams.contains_key(name)) {
            return None;
        }
        let known: Vec<&str> = self.base.teams.keys().take(50).map(|team| team.as_str()).collect();
        Some(invalid(&name.span, format!("there is no team `{name}` under `teams`")).help(did_you_mean(name, &known)))
    }

    /// Those of each environment, and then those outside them all.
    pub fn all_settings(&self) -> impl Iterator<Item = &Settings> {
        self.environments.iter().map(|environment| &environment.settings).chain([&self.base])
    }

    /// False if it has only the one environment that stands in for none.
    pub fn declares_environments(&self) -> bool {
        self.environments.iter().any(|environment| environment.name.value != environments::DEFAULT)
    }

    pub fn environment(&self, name: &str) -> Option<&Environment> {
        self.environments.iter().find(|environment| environment.name.value == name)
    }

    /// Replaces the top level's cloud. An environment that names its own keeps it.
    pub fn move_to(&mut self, cloud: Cloud) {
        let top = self.base.cloud.span.clone();
        let all = self.environments.iter_mut().map(|environment| &mut environment.settings).chain([&mut self.base]);
        all.filter(|settings| settings.cloud.span == top).for_each(|settings| settings.cloud.value = cloud);
    }

    pub fn wants(&self, folder: upkeep::Folder) -> bool {
        match &self.base.outputs {
            Some(folders) => folders.contains(&folder),
            None => folder != upkeep::Folder::Terraform,
        }
    }
}
