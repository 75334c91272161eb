//! The settings of a project: its spec, the command line's flags, and the guardrails and cloud that follow from them.

use std::path::{Path, PathBuf};

use super::exclude::Exclusions;
use super::status::Outcome;
use crate::bundle;
use crate::cost::Pricing;
use crate::finding::{Choice, Finding, Rule};
use crate::policy::{Guardrail, Guardrails};
use crate::sku::{Catalogs, Cloud, Skus};
use crate::source::{Day, Files, Named, Span, Spanned, relative, slashed};
use crate::spec::{Environment, FILE_NAMES, Imposed, Settings, Spec, invalid};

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
    /// Reads a generated file that lags behind its spec as it stands, as if someone had edited it.
    pub keeps_stale_output: bool,
    /// It is an error if no snapshot covers the files.
    pub requires_snapshot: bool,
    /// The day to judge dates by, if not today.
    pub today: Option<Day>,
    pub imposed: Imposed,
    pub exclude: Exclusions,
    /// Rules that are off for this run.
    pub ignored_rules: Vec<Rule>,
}

impl Flags {
    /// Whether they leave the targets, variables and guardrails as the files have them.
    pub fn leave_project_as_written(&self) -> bool {
        !self.replace_guardrails()
            && self.bundle.target.is_none()
            && self.bundle.vars.is_empty()
            && self.exclude.is_empty()
            && self.bundle.environment.is_empty()
    }

    pub fn replace_guardrails(&self) -> bool {
        !self.required_tags.is_empty() || !self.access_modes.is_empty() || self.max_idle_minutes.is_some()
    }

    fn apply_to(&self, mut guardrails: Guardrails) -> Guardrails {
        guardrails.max_idle_minutes = self.max_idle_minutes.unwrap_or(guardrails.max_idle_minutes);
        if !self.required_tags.is_empty() {
            guardrails.required_tags.clone_from(&self.required_tags);
        }
        if !self.access_modes.is_empty() {
            guardrails.access_modes.clone_from(&self.access_modes);
        }
        guardrails
    }
}

pub struct ProjectConfig {
    /// The spec's directory, or the working directory with no spec.
    pub root: PathBuf,
    /// Where the templates, the catalogs and the files of `policy_ids` are. In a team's repository, that is not `root`.
    pub platform_root: PathBuf,
    pub spec: Option<Spec>,
    pub catalogs: Catalogs,
    pub flags: Flags,
    pub files: Files,
    pub today: Day,
    /// The spec's `exclude`.
    exclude: Exclusions,
    /// For each environment, and last for what is outside them all.
    guardrails: Vec<(Guardrails, Vec<Guardrail>)>,
}

/// What a policy or a resource is judged against.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub guardrails: &'a Guardrails,
    /// [`Guardrails::on_clusters`], worked out once.
    on_clusters: &'a [Guardrail],
    pub skus: Skus<'a>,
    pub today: Day,
    /// The values that the spec gives to tags.
    pub tags: Option<&'a Named<Spanned<String>>>,
}

impl<'a> Context<'a> {
    /// The guardrails on clusters that one rule enforces.
    pub fn guardrails_of(&self, rule: Rule) -> impl Iterator<Item = &'a Guardrail> + use<'a> {
        self.on_clusters.iter().filter(move |guardrail| guardrail.rule == rule)
    }

    /// Whether judging in either context gives the same findings.
    pub fn is_same_as(&self, other: &Context) -> bool {
        std::ptr::eq(self.guardrails, other.guardrails) && self.skus.cloud == other.skus.cloud
    }
}

impl ProjectConfig {
    /// `None` when the spec is too broken to use: judging by other guardrails than its own would only mislead.
    pub fn open(spec_file: Option<&Path>, flags: &Flags, files: &Files, findings: &mut Vec<Finding>) -> Option<Self> {
        let root = spec_file.and_then(Path::parent).unwrap_or(Path::new("")).to_owned();
        let mut spec = match spec_file {
            Some(path) => {
                let source = files.read(path).map_err(|error| findings.push(error)).ok()?;
                Some(Spec::load(&source, files, &flags.imposed, findings)?)
            }
            None if flags.imposed.spec.is_some() => Some(Spec::imposed(files, &flags.imposed, findings)?),
            None if flags.imposed.team.is_some() => {
                let message = "`--team` needs a spec that extends the platform's, and there is none";
                findings.push(invalid(&Span::of_path(FILE_NAMES[0]), message).help("add one, or pass `--spec`"));
                return None;
            }
            None => None,
        };
        let platform_root =
            spec.as_ref().and_then(|spec| spec.platform().source.path.parent()).unwrap_or(&root).to_owned();
        if let Some((spec, cloud)) = spec.as_mut().zip(flags.cloud) {
            spec.move_to(cloud);
        }
        let declared =
            spec.as_ref().map_or_else(|| vec![Guardrails::default()], |spec| spec.resolve_guardrails(findings));
        let in_force = |declared| {
            let guardrails = flags.apply_to(declared);
            let on_clusters = guardrails.on_clusters();
            (guardrails, on_clusters)
        };
        let guardrails = declared.into_iter().map(in_force).collect();
        let exclude = spec.as_ref().map_or(Some(Exclusions::default()), |spec| exclusions_of(spec, &root, findings))?;
        let catalogs = Catalogs::of_project(&platform_root, files, findings);
        Some(Self {
            root,
            platform_root,
            spec,
            catalogs,
            flags: flags.clone(),
            files: files.clone(),
            today: flags.today.unwrap_or_else(Day::today),
            exclude,
            guardrails,
        })
    }

    /// The environment of a target. What belongs to none is in the one that `-t` names, or the only one.
    fn environment(&self, target: Option<&str>) -> Option<(usize, &Environment)> {
        let spec = self.spec.as_ref()?;
        let (environments, by_flag) = (&spec.environments, self.flags.bundle.target.as_deref());
        let by_target = target.filter(|name| by_flag.is_none() || spec.environment(name).is_some());
        let is_meant = |environment: &Environment| match by_target.or(by_flag) {
            Some(name) => environment.name.value == name,
            None => environments.len() == 1,
        };
        environments.iter().enumerate().find(|(_, environment)| is_meant(environment))
    }

    pub fn settings(&self, target: Option<&str>) -> Option<&Settings> {
        let of_environment = self.environment(target).map(|(_, environment)| &environment.settings);
        of_environment.or(self.spec.as_ref().map(|spec| &spec.base))
    }

    /// The environment's own cloud, else the flag's, else the spec's.
    pub fn declared_cloud(&self, target: Option<&str>) -> Option<Cloud> {
        self.settings(target).map(|settings| settings.cloud.value).or(self.flags.cloud)
    }

    /// Whether a guardrail counts in full, because a spec or a flag chose it.
    pub fn has_chosen(&self, choice: Choice) -> bool {
        let by_flag = match choice {
            Choice::AccessMode => !self.flags.access_modes.is_empty(),
            Choice::MaxIdle => self.flags.max_idle_minutes.is_some(),
            Choice::RequiredTags => !self.flags.required_tags.is_empty(),
            Choice::ClassicCompute | Choice::OwnerMissing => false,
        };
        self.spec.is_some() || by_flag
    }

    /// `host_cloud` is the cloud that the files themselves tell. With no spec it comes before `--cloud`, since one flag
    /// cannot be right for a repository on two clouds.
    pub fn context(&self, target: Option<&str>, host_cloud: Option<Cloud>) -> Context<'_> {
        let position = self.environment(target).map_or(self.guardrails.len() - 1, |(position, _)| position);
        let (guardrails, on_clusters) = &self.guardrails[position];
        let declared = self.declared_cloud(target);
        let cloud = if self.spec.is_some() { declared.or(host_cloud) } else { host_cloud.or(declared) };
        Context {
            guardrails,
            on_clusters,
            today: self.today,
            skus: self.catalogs.on(cloud),
            tags: self.settings(target).map(|settings| &settings.tags),
        }
    }

    /// The spec of a team's repository, which deploys none of the personas that it knows.
    pub fn team_spec(&self) -> Option<&Spec> {
        self.spec.as_ref().filter(|spec| spec.inherited.is_some())
    }

    /// Why a file is left out, if it is. The spec does not leave out a file that the user named.
    pub fn exclusion(&self, path: &Path, is_named: bool) -> Option<Outcome> {
        if self.flags.exclude.covers(path) {
            Some(Outcome::EXCLUDED_BY_FLAG)
        } else {
            (!is_named && self.exclude.covers(path)).then_some(Outcome::excluded("the spec's `exclude` matches it"))
        }
    }

    /// The prices that hold in a target. `host_cloud` is as for [`Self::context`].
    pub fn pricing(&self, target: Option<&str>, host_cloud: Option<Cloud>) -> Pricing<'_> {
        let prices = self.settings(target).map(|settings| &settings.prices);
        Pricing { skus: self.context(target, host_cloud).skus, prices }
    }

    /// Whether `-t` leaves this target in.
    pub fn selects(&self, target: &str) -> bool {
        self.flags.bundle.target.as_deref().is_none_or(|only| only == target)
    }

    /// Whether this is an environment of the spec that `-t` does not choose. Any other target that was loaded is held to
    /// the chosen one, as a bundle with no targets is.
    pub fn leaves_out_environment(&self, target: &str) -> bool {
        !self.selects(target) && self.spec.as_ref().is_some_and(|spec| spec.environment(target).is_some())
    }

    /// A path as the spec would write it.
    pub fn relative(&self, path: &Path) -> String {
        slashed(&relative(path, &self.root))
    }
}

fn exclusions_of(spec: &Spec, root: &Path, findings: &mut Vec<Finding>) -> Option<Exclusions> {
    for pattern in &spec.base.exclude {
        if let Err(error) = Exclusions::new(root, [pattern.as_str()]) {
            findings.push(crate::spec::invalid(&pattern.span, format!("this is not a pattern: {error}")));
        }
    }
    Exclusions::new(root, spec.base.exclude.iter().map(|pattern| pattern.as_str())).ok()
}
