//! Evaluating the cases of a root module, and what they come to together.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::cases::{Case, automatic_rank};
use super::config::{Config, Configs};
use super::deployment::assemble;
use super::instance::{Instance, Presence};
use super::modules::Evaluator;
use crate::bundle::TERRAFORM_PREFIX;
use crate::finding::{Finding, Rule};
use crate::model::{Deployment, Format};
use crate::policy::{DEFINITIONS, Document, FAMILY};
use crate::source::{self, Files, Node, Source, Span, absolute, limits, walk};

#[derive(Default)]
pub struct Loaded {
    /// One for each case of each root module that has a Databricks resource.
    pub deployments: Vec<Deployment>,
    /// What no case deploys: resources that are off in all, and the defaults of a module that only examples call.
    pub disabled: Vec<Deployment>,
    /// For each case, the modules whose files are not here, as its `lookups`.
    pub unread_modules: Vec<Deployment>,
    /// The files that count as checked.
    pub files: BTreeSet<PathBuf>,
    /// The files of root modules that were not evaluated, because one of them has an error.
    pub skipped: BTreeSet<PathBuf>,
    /// What `file` and `templatefile` read for a resource, by absolute path. Each is checked as part of that resource, and
    /// may be no policy by itself.
    pub included: BTreeSet<PathBuf>,
    /// What was read and left aside by a root module that builds its policies from parts, by absolute path.
    pub spare_parts: BTreeSet<PathBuf>,
    /// Those that the root modules declare.
    pub variables: BTreeSet<String>,
    /// The `TF_VAR_` variables whose values were used.
    pub from_environment: BTreeSet<String>,
    /// The override files, and the `.tfvars` files that Terraform loads by itself, each with the names that it set.
    /// People often keep these out of git.
    pub overriding_files: BTreeMap<PathBuf, BTreeSet<String>>,
}

#[derive(Default)]
pub struct Outcome {
    pub loaded: Loaded,
    pub problems: Vec<Finding>,
    /// The `resource` blocks that some case deploys.
    enabled: FxHashSet<Span>,
    /// Those that are off in some case.
    seen_disabled: FxHashSet<Span>,
    /// The first instance of each of those, beside the empty deployment of its case.
    disabled: Vec<(Deployment, Vec<Instance>)>,
}

impl Outcome {
    /// Returns false if the case is past a limit. `is_deployed` is false for one that only tries a module's defaults.
    pub fn add_case(&mut self, root: &Config, configs: &Configs, files: &Files, case: Case, is_deployed: bool) -> bool {
        let mut evaluator = Evaluator::new(root, configs, files);
        evaluator.inputs = case.inputs;
        let mut instances = evaluator.evaluate_resources();
        self.note_included(&evaluator, &instances);
        let has_parts = builds_policies_from_parts(&evaluator, &instances);
        if has_parts {
            self.loaded.spare_parts.extend(evaluator.sources.keys().map(|path| absolute(path)));
        }
        let mut disabled: Vec<Instance> = instances.extract_if(.., |one| one.presence == Presence::Disabled).collect();
        disabled.retain(|one| !one.is_lookup && is_deployed && self.seen_disabled.insert(one.address.span.clone()));
        let (host, provider_cloud) = (evaluator.host(), evaluator.cloud());
        let deployment = |instances| Deployment {
            target: case.name.clone(),
            host: host.clone(),
            provider_cloud,
            ..assemble(Format::Terraform, &root.directory, instances)
        };
        if !disabled.is_empty() {
            self.disabled.push((deployment(Vec::new()), disabled));
        }
        if !is_deployed {
            self.loaded.disabled.push(deployment(instances));
        } else if !instances.is_empty() {
            self.enabled.extend(instances.iter().map(|instance| instance.address.span.clone()));
            self.problems.extend(instances.iter().filter_map(not_judged));
            self.loaded.deployments.push(deployment(instances));
        }
        let used = case.from_environment.iter().filter(|name| evaluator.has_used_variable(name));
        self.loaded.from_environment.extend(used.map(|name| format!("{TERRAFORM_PREFIX}{name}")));
        for (name, (span, _)) in evaluator.inputs.iter().filter(|(name, _)| evaluator.has_used_variable(name)) {
            if automatic_rank(&span.source.path).is_some() {
                self.loaded.overriding_files.entry(span.source.path.clone()).or_default().insert(name.to_string());
            }
        }
        let is_refused = evaluator.findings.iter().any(limits::is_past);
        self.problems.extend(evaluator.findings.drain(..).filter(|finding| is_deployed || finding.is_error()));
        // Last, since no rule judges their arguments: a file that only they read must still be checked by itself.
        if is_deployed && !is_refused && !evaluator.unread_calls.is_empty() {
            self.loaded
                .unread_modules
                .push(Deployment { lookups: evaluator.unread_modules(), ..deployment(Vec::new()) });
        }
        if has_parts && !is_refused {
            self.loaded.spare_parts.extend(evaluator.files_of_unused_locals().iter().map(|path| absolute(path)));
        }
        !is_refused
    }

    /// A file that is read and then left aside, as all but one of a `fileset` may be, is still checked by itself.
    fn note_included(&mut self, evaluator: &Evaluator, instances: &[Instance]) {
        if evaluator.sources.is_empty() {
            return;
        }
        let mut used: FxHashSet<&Path> = evaluator.transformed.iter().map(PathBuf::as_path).collect();
        instances.iter().for_each(|instance| add_files(&instance.values, &mut used));
        let mut definitions = instances.iter().flat_map(|one| DEFINITIONS.map(|key| one.values.get(key))).flatten();
        let may_use_any = definitions.any(|definition| definition.as_unknown().is_some());
        let included = evaluator.sources.keys().filter(|path| may_use_any || used.contains(path.as_path()));
        self.loaded.included.extend(included.map(|path| absolute(path)));
        if may_use_any {
            let hidden = evaluator.hidden_by_merge.iter().filter_map(|path| evaluator.sources.get(path));
            self.problems.extend(hidden.flat_map(malformed_rules));
        }
    }

    /// Counts the root's files as checked, if they hold anything that a rule judges.
    pub fn count_files<'a>(&mut self, configs: &Configs, others: impl Iterator<Item = &'a Path>) {
        let is_judged = |deployment: &Deployment| {
            !deployment.principals.is_empty() || deployment.resources.iter().any(|resource| resource.is_judged())
        };
        if !self.disabled.is_empty() || self.loaded.deployments.iter().chain(&self.loaded.disabled).any(is_judged) {
            self.loaded.files.extend(configs.values().flat_map(|config| config.files.clone()));
            self.loaded.files.extend(others.map(Path::to_owned));
            for (path, name) in configs.values().flat_map(|config| &config.overridden) {
                self.loaded.overriding_files.entry(path.clone()).or_default().insert(name.clone());
            }
        }
    }

    pub fn join(outcomes: Vec<Outcome>, findings: &mut Vec<Finding>) -> Loaded {
        let mut accounted_for: FxHashSet<Span> =
            outcomes.iter().flat_map(|outcome| outcome.enabled.iter().cloned()).collect();
        let mut all = Loaded::default();
        let mut reported = FxHashSet::default();
        for Outcome { loaded, problems, disabled, .. } in outcomes {
            all.deployments.extend(loaded.deployments);
            all.disabled.extend(loaded.disabled);
            all.unread_modules.extend(loaded.unread_modules);
            all.files.extend(loaded.files);
            all.skipped.extend(loaded.skipped);
            all.included.extend(loaded.included);
            all.spare_parts.extend(loaded.spare_parts);
            all.variables.extend(loaded.variables);
            all.from_environment.extend(loaded.from_environment);
            for (path, names) in loaded.overriding_files {
                all.overriding_files.entry(path).or_default().extend(names);
            }
            for (case, mut instances) in disabled {
                instances.retain(|instance| accounted_for.insert(instance.address.span.clone()));
                if !instances.is_empty() {
                    let Deployment { resources, principals, .. } = assemble(case.format, &case.path, instances);
                    all.disabled.push(Deployment { resources, principals, ..case });
                }
            }
            // Each root and case that reaches a line finds the same there.
            findings.extend(problems.into_iter().filter(|one| reported.insert((one.span.clone(), one.rule))));
        }
        all.spare_parts.retain(|path| !all.included.contains(path));
        all
    }
}

/// Whether some policy takes rules from a file, and each that does has rules from elsewhere too.
fn builds_policies_from_parts(evaluator: &Evaluator, instances: &[Instance]) -> bool {
    let mut has_seen_part = false;
    for instance in instances {
        for definition in DEFINITIONS.iter().filter_map(|key| instance.values.get(key)) {
            let mut files = FxHashSet::default();
            definition.children().for_each(|rule| add_files(rule, &mut files));
            if files.iter().any(|path| evaluator.sources.contains_key(*path)) {
                let rule_files: FxHashSet<_> = definition.children().map(|rule| &rule.span.source.path).collect();
                if rule_files.len() == 1 && walk::given(&instance.values, FAMILY).is_none() {
                    return false;
                }
                has_seen_part = true;
            }
        }
    }
    has_seen_part
}

/// No policy shows the rules of a file that is merged with an unknown value. One that is malformed is a mistake anyway.
fn malformed_rules(file: &Arc<Source>) -> Vec<Finding> {
    let is_template = file.text.contains("${") || file.text.contains("%{");
    let root = source::parse(file).ok().and_then(|parsed| parsed.documents.into_iter().next());
    let mut findings = Vec::new();
    if let Some(root) = root.filter(|root| !is_template && Document::has_typed_rule(root)) {
        Document::bare(root, &mut findings);
    }
    findings.retain(|finding| finding.rule == Rule::InvalidDefinition);
    findings
}

fn add_files<'a>(node: &'a Node, paths: &mut FxHashSet<&'a Path>) {
    paths.insert(&node.span.source.path);
    node.children().for_each(|child| add_files(child, paths));
}

/// The finding for a resource that holds grants which no rule reads.
fn not_judged(instance: &Instance) -> Option<Finding> {
    if instance.kind != "databricks_sql_permissions" {
        return None;
    }
    let message = "these are grants in the Hive metastore, which brickguard does not check";
    let finding = Finding::new(Rule::Unchecked, &instance.address.span, message).subject(instance.address.as_str());
    Some(finding.help("move them to Unity Catalog with `databricks_grants`, or add an exception"))
}
