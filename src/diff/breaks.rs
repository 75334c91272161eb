//! The repository's clusters that a policy refuses.

use rustc_hash::{FxHashMap, FxHashSet};
use schemars::JsonSchema;
use serde::Serialize;

use super::entry::Id;
use super::side::Side;
use crate::bundle::Deployment;
use crate::finding::{Report, Rule};
use crate::project::{Context, Library, PolicyOf};
use crate::source::Span;

/// The rules on a deployment's clusters.
pub type Judge = fn(&Deployment, &Context, PolicyOf, &mut Report);

/// A cluster that the new policy refuses.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Break {
    /// The cluster, with its job or pipeline.
    pub subject: String,
    pub target: Option<String>,
    pub file: String,
    pub line: usize,
    pub attribute: Option<String>,
    pub message: String,
}

/// Which clusters use which policy on one side.
#[derive(Default)]
pub struct Uses {
    refused: FxHashMap<Id, Vec<Break>>,
    users: FxHashMap<Id, Vec<(String, Option<String>)>>,
    /// Clusters that name a policy which is not there.
    unlinked: FxHashMap<(String, Option<String>), Break>,
}

impl Uses {
    /// With no judge, nothing is refused.
    pub fn of(side: &Side, judge: Option<Judge>) -> Uses {
        let mut uses = Uses::default();
        for part in &side.parts {
            let library = Library::new(&part.project, &part.contents, part.generated.as_ref(), &mut Vec::new());
            for (at, deployment) in part.contents.deployments.iter().enumerate() {
                let broken = |subject: &str, span: &Span, attribute, message| Break {
                    subject: subject.into(),
                    target: deployment.target.clone(),
                    file: side.frame.relative(&span.source.path),
                    line: span.line(),
                    attribute,
                    message,
                };
                let mut policy_of = FxHashMap::default();
                for (cluster, link) in deployment.clusters.iter().filter_map(|own| Some((own, own.policy.as_ref()?))) {
                    let user = (cluster.subject.clone(), deployment.target.clone());
                    if let Some(id) = library.find(at, link).map(|held| side.id(part, held)) {
                        uses.users.entry(id.clone()).or_default().push(user);
                        policy_of.insert(cluster.subject.as_str(), id);
                    } else {
                        let message = "its policy is gone".into();
                        uses.unlinked
                            .insert(user, broken(&cluster.subject, &link.span, Some("policy_id".into()), message));
                    }
                }
                let Some(judge) = judge else { continue };
                let (context, mut report) =
                    (part.project.context_of(deployment, part.contents.host), Report::default());
                judge(deployment, &context, &|link| Some(library.link(library.find(at, link)?, |_| true)), &mut report);
                let mut seen = FxHashSet::default();
                for finding in report.findings.iter().filter(|f| f.rule == Rule::PolicyViolation && f.is_error()) {
                    if let Some(id) = policy_of.get(finding.subject.as_str()).filter(|_| seen.insert(&finding.subject))
                    {
                        let own =
                            broken(&finding.subject, &finding.span, finding.attribute.clone(), finding.message.clone());
                        uses.refused.entry(id.clone()).or_default().push(own);
                    }
                }
            }
        }
        uses
    }

    pub fn refused(&self, policy: &Id) -> Vec<Break> {
        self.refused.get(policy).cloned().unwrap_or_default()
    }

    /// The clusters that used a policy here, and on the `later` side name one that is not there.
    pub fn orphans(&self, policy: &Id, later: &Uses) -> Vec<Break> {
        self.users.get(policy).into_iter().flatten().filter_map(|user| later.unlinked.get(user)).cloned().collect()
    }
}
