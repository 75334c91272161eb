//! One deployment in its project: its clusters and warehouses, its cloud, and the policy files that it uses.

use rustc_hash::FxHashSet;

use super::policies::judge;
use super::{bundles, policies};
use crate::bundle::Deployment;
use crate::finding::{Finding, Report, Rule};
use crate::project::{Contents, Held, Library, Origin, Project};

/// `is_judged` says whether a policy is itself checked in this run.
pub fn check(
    at: usize,
    project: &Project,
    contents: &Contents,
    library: &Library,
    is_judged: &(dyn Fn(&Held) -> bool + Sync),
) -> Report {
    let deployment = &contents.deployments[at];
    let (context, target) = (project.context_of(deployment, contents.host), deployment.target.as_deref());
    let mut report = Report { findings: mismatch(deployment, project).into_iter().collect(), ..Report::default() };
    bundles::check(deployment, &context, &|link| Some(library.link(library.find(at, link)?, is_judged)), &mut report);

    let is_unknown = |name: &&str| project.spec.as_ref().is_some_and(|spec| spec.environment(name).is_none());
    if let Some(name) = target.filter(|_| contents.includes_personas).filter(is_unknown) {
        for finding in report.findings.iter_mut().filter(|finding| finding.rule == Rule::PolicyMissing) {
            finding.help += &format!("; the spec has no environment `{name}`, so nothing is generated for it");
        }
    }

    // A policy file belongs to no environment, but it must also hold the guardrails of each one that uses it.
    let mut seen = FxHashSet::default();
    let linked = deployment.clusters.iter().filter_map(|cluster| library.find(at, cluster.policy.as_ref()?));
    let files = linked.filter(|held| matches!(held.origin, Origin::File) && seen.insert(&held.document.policy.span));
    for held in files.filter(|held| is_judged(held) && !held.document.is_broken()) {
        let said = judge(held, project);
        let is_same = |a: &Finding, b: &Finding| (a.rule, &a.span, &a.attribute) == (b.rule, &b.span, &b.attribute);
        let all = policies::check(&held.document.policy, &context).into_iter();
        let new = all.filter(|new| !said.iter().any(|old| is_same(old, new)));
        report.findings.extend(new.map(|finding| held.claim(finding).target(target).repair(None)));
    }
    report
}

fn mismatch(deployment: &Deployment, project: &Project) -> Option<Finding> {
    let (host, target) = (deployment.host.as_ref()?, deployment.target.as_deref());
    let (found, declared) = (deployment.cloud()?, project.declared_cloud(target)?);
    let message = format!("the workspace is on {found}, but the cloud is given as {declared}");
    let help = "correct the host, or set `cloud` in the spec's environment of this target's name";
    (found != declared).then(|| Finding::new(Rule::CloudMismatch, &host.span, message).target(target).help(help))
}
