//! The findings on an export that nobody should act on.

use rustc_hash::FxHashSet;

use super::declared::Declared;
use super::drift::may_keep_creator;
use crate::export::{Listing, Live, is_default_group, is_starter_warehouse};
use crate::finding::{Report, Rule};
use crate::model::ResourceKind;
use crate::policy::Kind;
use crate::project::Project;
use crate::source::{Span, walk};

/// What breaks a rule, and is as it should be.
#[derive(Default)]
pub struct Expected {
    /// The places in the export that hold what Databricks put in the workspace.
    defaults: FxHashSet<Span>,
    /// The owners who made their securable, and may keep it.
    creators: FxHashSet<Span>,
    /// The clusters of runs under way, by subject. Databricks has taken them, whatever its manual says.
    runs: FxHashSet<String>,
}

impl Expected {
    pub fn new(project: &Project, live: &Live, declared: Option<&Declared>) -> Self {
        let mut expected = Self::default();
        for (id, object) in live.model.objects() {
            let owner = object.owner.as_ref().map(|owner| owner.span.clone());
            if live.is_made_by_databricks(id) {
                expected.defaults.extend(owner.into_iter().chain([object.span.clone()]));
                expected.defaults.extend(object.url.as_ref().map(|url| url.span.clone()));
                expected.defaults.extend(object.credential.as_ref().map(|name| name.span.clone()));
            } else if live.belongs_to_pipeline(id)
                || declared.is_some_and(|declared| may_keep_creator(&declared.catalog, live, id))
            {
                expected.creators.extend(owner);
            }
            if object.kind.depth() == 0 || live.is_made_by_databricks(id) {
                let grants = object.grants.iter().filter(|(name, _)| is_default_group(name)).flat_map(|(_, all)| all);
                expected
                    .defaults
                    .extend(grants.flat_map(|grant| [grant.grantee.clone(), grant.privilege.span.clone()]));
            }
        }
        for target in &project.targets {
            let clusters = target.deployment.of_kind(ResourceKind::Cluster).flat_map(|cluster| &cluster.clusters);
            expected.runs.extend(clusters.filter(|one| one.kind != Kind::AllPurpose).map(|one| one.subject.clone()));
            for warehouse in target.deployment.of_kind(ResourceKind::Warehouse) {
                if is_starter_warehouse(&warehouse.body) && target.jobs_using(warehouse).next().is_none() {
                    let fields = warehouse.body.entries().iter().flat_map(|field| [&field.key_span, &field.node.span]);
                    expected.defaults.extend(fields.chain([&warehouse.key.span]).cloned());
                }
            }
        }
        expected
    }

    pub fn excuse(&self, report: &mut Report) {
        report.findings.retain(|finding| match finding.rule {
            Rule::OwnerNotGroup => !self.creators.contains(&finding.span),
            Rule::ClusterInvalid => !self.runs.contains(&finding.subject),
            _ => true,
        });
        report.excuse(|finding| {
            // Drift here means that the spec declares it, and a gap in the export is never Databricks' doing.
            let is_gap = finding.rule == Rule::Unchecked && finding.is_error();
            let is_kept = is_gap || matches!(finding.rule, Rule::Drift | Rule::InstanceProfile);
            !is_kept && self.defaults.contains(&finding.span)
        });
    }
}

/// The rules that would take what a listing fails to show for something that is not there.
const NEEDED_BY: [(&[Listing], &[Rule]); 4] = [
    (&[Listing::Groups], &[Rule::UnrestrictedClusterCreate]),
    (
        &[Listing::Groups, Listing::AccountGroups, Listing::Users, Listing::ServicePrincipals],
        &[Rule::OwnerGroupSmall, Rule::OwnerWiderThanPii, Rule::UsageMissing, Rule::StorageAdmin, Rule::MaskBypass],
    ),
    (&[Listing::Catalogs, Listing::Schemas, Listing::Grants], &[Rule::UsageMissing]),
    (
        &[Listing::Metastore, Listing::Credentials, Listing::Locations, Listing::Catalogs],
        &[Rule::ManagedLocation, Rule::CredentialScope, Rule::CloudUnknown],
    ),
];

/// A listing that failed is an `unchecked` error, and nothing else.
pub fn drop_effects_of_failures(project: &Project, report: &mut Report) {
    let export = &project.export;
    let starved = NEEDED_BY.iter().filter(|(listings, _)| listings.iter().any(|listing| export.has_failure(*listing)));
    let mut rules: Vec<Rule> = starved.flat_map(|(_, rules)| *rules).copied().collect();
    // Only the metastore tells the cloud.
    if !export.has_failure(Listing::Metastore) {
        rules.retain(|rule| *rule != Rule::CloudUnknown);
    }
    let mut subjects = FxHashSet::default();
    for target in &project.targets {
        if export.has_failure(Listing::Policies) {
            let lacking =
                target.clusters().filter(|cluster| cluster.request.policy.is_some() && cluster.policy.is_none());
            subjects.extend(lacking.map(|cluster| cluster.request.subject.as_str()));
        }
        // A default policy is excused while only admins may use it, and the export does not say who may.
        for policy in &target.policies {
            let object = &policy.document.object;
            if walk::is_true(object, "is_default") && object.get("permissions").is_none() {
                subjects.insert(policy.subject.as_str());
            }
        }
    }
    report.findings.retain(|finding| match finding.rule {
        Rule::Unchecked if finding.is_error() => true,
        Rule::PlaintextSecret | Rule::InstanceProfile | Rule::Drift => true,
        _ if subjects.contains(finding.subject.as_str()) => false,
        Rule::Unchecked => !rules.iter().any(|rule| finding.about.first().is_some_and(|name| name == rule.name())),
        rule => !rules.contains(&rule),
    });
}
