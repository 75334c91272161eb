//! Linking what was read: each policy to its family and persona, and each cluster to its policy.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::bundles::Fragment;
use super::discover::File;
use super::policies::{DeployedPolicy, Gathered};
use super::provenance::RenderedModules;
use super::resolver::{Elsewhere, PolicyResolver, policy_file};
use super::target::Target;
use super::{Project, documents};
use crate::finding::{Finding, Rule};
use crate::model::{Deployment, Format, ResourceKind};
use crate::parallel;
use crate::policy::{Document, Families};
use crate::source::{Span, Spanned, boundary, escapes, normalize};

/// What the readers yield.
#[derive(Default)]
pub(super) struct Unlinked {
    pub deployments: Vec<Deployment>,
    pub disabled: Vec<Deployment>,
    pub policy_files: Vec<Arc<Document>>,
    pub families: Families,
    /// The id of each family whose definition has a file to itself.
    pub lone_families: Vec<Spanned<String>>,
    /// Resource files that no bundle includes.
    pub fragments: Vec<Fragment>,
}

/// The deployments of a project whose policies are gathered, each with those that it deploys.
struct WithPolicies {
    deployments: Vec<Deployment>,
    deployed: Vec<Vec<DeployedPolicy>>,
}

/// Links the projects of a run together, since a cluster's policy may be in any of them.
pub(super) fn all(read: Vec<(Project, Unlinked)>) -> Vec<Project> {
    let mut modules = RenderedModules::default();
    read.iter().for_each(|(project, _)| modules.add(project));
    let gather = |(mut project, unlinked): (Project, Unlinked)| {
        let pending = project.gather_policies(unlinked, &modules);
        (project, pending)
    };
    let gathered: Vec<(Project, WithPolicies)> = read.into_iter().map(gather).collect();
    let mut elsewhere = Elsewhere::default();
    if gathered.iter().any(|(_, pending)| pending.has_clusters()) {
        for (position, (project, pending)) in gathered.iter().enumerate() {
            elsewhere.add(position, project, &pending.deployed);
        }
    }
    let link =
        |(position, (project, pending)): (usize, (Project, _))| project.link_clusters(pending, &elsewhere, position);
    gathered.into_iter().enumerate().map(link).collect()
}

impl WithPolicies {
    fn has_clusters(&self) -> bool {
        self.deployments.iter().any(|deployment| deployment.clusters().next().is_some())
    }
}

impl Project {
    /// For a project that is the only one of its run.
    pub(super) fn link(self, unlinked: Unlinked) -> Project {
        all(vec![(self, unlinked)]).remove(0)
    }

    fn gather_policies(&mut self, unlinked: Unlinked, modules: &RenderedModules) -> WithPolicies {
        let Unlinked { mut deployments, mut disabled, policy_files, families, mut lone_families, .. } = unlinked;
        for deployment in deployments.iter_mut().filter(|deployment| deployment.format == Format::Terraform) {
            deployment.resources.retain(|resource| {
                resource.kind != ResourceKind::Warehouse || !modules.is_of_another(self, &resource.key.span)
            });
        }
        self.place_in_environments(&mut deployments);
        deployments.iter_mut().for_each(|deployment| self.trace_to_lines(deployment));
        let mut gathered = Gathered::new(self, modules);
        gathered.add_files(policy_files, &families, true);
        let deployed = gathered.add_resources(&mut deployments, &families);
        lone_families.retain(|id| gathered.policies.iter().all(|policy| policy.document.family() != Some(id)));
        self.add_named_policy_files(&mut gathered, &families);
        let Gathered { policies, findings, .. } = gathered;
        self.findings.extend(findings.into_iter().chain(lone_families.iter().map(unused_family)));
        self.policies = policies.into_iter().map(Arc::new).collect();
        let (disabled, findings) = self.without_links(&mut disabled, &families, modules);
        self.disabled = disabled;
        self.findings.extend(findings);
        WithPolicies { deployments, deployed }
    }

    fn link_clusters(mut self, pending: WithPolicies, elsewhere: &Elsewhere, position: usize) -> Project {
        let has_clusters = pending.has_clusters();
        let WithPolicies { deployments, deployed } = pending;
        let policies = if has_clusters { &self.policies[..] } else { &[] };
        let resolver = PolicyResolver::new(&self.config, policies, &deployed, elsewhere, position);
        self.targets = parallel::consume(deployments.into_iter().zip(deployed).collect(), |(deployment, deployed)| {
            let cluster_policies = if has_clusters { resolver.resolve(&deployment, &deployed) } else { Vec::new() };
            let policies = deployed.iter().map(|policy| Arc::clone(&self.policies[policy.position])).collect();
            Target::new(deployment, policies, cluster_policies)
        });
        self
    }

    /// Also returns what is wrong with the definitions of their policies.
    fn without_links(
        &self,
        deployments: &mut Vec<Deployment>,
        families: &Families,
        modules: &RenderedModules,
    ) -> (Vec<Target>, Vec<Finding>) {
        if deployments.is_empty() {
            return Default::default();
        }
        let mut gathered = Gathered::new(self, modules);
        gathered.findings.clear();
        let deployed = gathered.add_resources(deployments, families);
        let target = |(deployment, deployed): (Deployment, Vec<DeployedPolicy>)| {
            let policies = deployed.iter().map(|policy| Arc::new(gathered.policies[policy.position].clone())).collect();
            let cluster_policies = vec![None; deployment.clusters().count()];
            Target::new(deployment, policies, cluster_policies)
        };
        (deployments.drain(..).zip(deployed).map(target).collect(), gathered.findings)
    }

    /// The files that `--policy` and `policy_ids` name need not be among those to check.
    fn add_named_policy_files(&self, gathered: &mut Gathered, families: &Families) {
        let by_flag = self.config.flags.policy.as_deref().map(normalize);
        let mut paths = indexmap::IndexSet::<PathBuf>::from_iter(by_flag.clone());
        let environments = self.spec().map_or(&[][..], |spec| &spec.platform().environments);
        for value in environments.iter().flat_map(|environment| environment.settings.policy_ids.values()) {
            let path = policy_file(&self.config, value);
            if environments.iter().any(|environment| environment.settings.personas.contains_key(value.as_str())) {
                continue;
            } else if path.is_file() || self.config.files.is_open(&path) {
                paths.insert(path);
            } else {
                let message = format!("`{value}` is neither a persona nor a file");
                gathered.findings.push(Finding::new(Rule::InvalidSpec, &value.span, message));
            }
        }
        for path in paths {
            let mut count = gathered.count_in_file(&path);
            if count == 0 {
                let mut content =
                    documents::read(&File { path: path.clone(), named: true, is_walked: false }, &self.config);
                if by_flag.as_ref() != Some(&path)
                    && boundary(&self.config.root).is_some_and(|top| escapes(&path, &top))
                {
                    hide_content(&path, &mut content);
                }
                let holds_none = content.policies.is_empty();
                gathered
                    .findings
                    .extend(content.findings.into_iter().filter(|finding| holds_none || finding.is_error()));
                count = content.policies.len();
                gathered.add_files(content.policies, families, false);
            }
            if count > 1 && by_flag.as_ref() == Some(&path) {
                let message = "`--policy` needs a file with one policy";
                gathered.findings.push(Finding::new(Rule::Syntax, &Span::of_path(path), message));
            }
        }
    }
}

/// A spec may name a policy in another checkout. It must not make a finding quote just any file that CI can read.
fn hide_content(path: &Path, content: &mut documents::Content) {
    content.policies.iter().for_each(|document| document.object.span.source.mark_sensitive());
    if content.findings.iter().any(Finding::is_error) {
        let message = "this file is outside the repository, and holds no valid policy";
        let finding =
            Finding::new(Rule::Syntax, &Span::of_path(path), message).help("name it to `brickguard check` to see why");
        *content = documents::Content::of_finding(Some(finding));
    }
}

/// A family's definition has the same fields as a policy that Databricks would refuse.
fn unused_family(id: &Spanned<String>) -> Finding {
    let message = format!(
        "this was taken for the definition of the family `{id}`, which no policy here uses, and was not checked"
    );
    Finding::new(Rule::Unchecked, &id.span, message)
        .about(id.as_str())
        .help("if it is a policy, move its rules to `policy_family_definition_overrides`")
}
