//! The Bundles rules. They judge a [`Deployment`], so they serve Terraform and workspace exports too.

mod clusters;
mod compliance;
mod guardrails;
mod includes;
mod warehouses;

pub use includes::not_included;

use super::{Context, Doc, Linked};
use crate::bundle::{Deployment, PolicyLink};
use crate::finding::Report;

pub const DOCS: &[Doc] = &[
    includes::INVALID,
    includes::NOT_INCLUDED,
    compliance::MISSING,
    compliance::VIOLATION,
    clusters::CLASSIC,
    clusters::JOB_IDLE,
    warehouses::AUTO_STOP,
    warehouses::NEVER_STOPS,
];

/// `policy_of` finds the policy that a cluster names, if it is known offline.
pub fn check<'a>(
    deployment: &Deployment,
    context: &Context,
    policy_of: &dyn Fn(&PolicyLink) -> Option<Linked<'a>>,
    report: &mut Report,
) {
    let clusters = deployment.clusters.iter().map(|request| {
        let linked = request.policy.as_ref().and_then(|link| policy_of(link));
        (&request.subject, clusters::check(request, linked.as_ref(), context))
    });
    let warehouses = deployment.warehouses.iter().map(|w| (&w.key.value, warehouses::check(w, context.guardrails)));
    for (subject, findings) in clusters.chain(warehouses) {
        let target = deployment.target.as_deref();
        report.findings.extend(findings.into_iter().map(|finding| finding.subject(subject).target(target)));
    }
    report.checked.clusters += deployment.clusters.iter().filter(|c| c.spec.as_unknown().is_none()).count();
    report.checked.warehouses += deployment.warehouses.len();
}
