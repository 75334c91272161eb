//! The policies of deployments: held for the rules, or handed on at once.

use rustc_hash::{FxHashMap, FxHashSet};

use super::contents::Visit;
use super::generated::Generated;
use super::{Contents, Held, Origin, links};
use crate::bundle::{Deployment, PolicyLink, PolicyResource};
use crate::finding::Report;
use crate::parallel;
use crate::policy::{Document, FAMILY};
use crate::render::POLICIES_FRAGMENT;
use crate::render::persona::Persona;
use crate::sku::Cloud;
use crate::source::Entry;

/// Which of Terraform's policies stay in [`Contents::policies`]. The others go to the visitor, root by root.
#[derive(Clone, Copy)]
pub enum Keep {
    All,
    /// Those that a cluster names, or that need their family.
    Needed,
}

/// Takes the policies that need not be kept out of a deployment, for the visitor.
pub(super) fn pass_on<T: Send>(
    deployment: &mut Deployment,
    host: Option<Cloud>,
    visit: Visit<T>,
) -> Vec<(Report, Option<T>)> {
    let named = deployment.clusters.iter().filter_map(|cluster| match cluster.policy.as_deref()? {
        PolicyLink::Resource(key) => Some(key.as_str()),
        other => links::key(other),
    });
    let named: FxHashSet<&str> = named.collect();
    let is_needed = |PolicyResource { key, object }: &PolicyResource| {
        let names = ["name", "policy_id"].into_iter().filter_map(|field| object.get(field)?.scalar_text());
        object.get(FAMILY).is_some() || names.chain([key.as_str().into()]).any(|name| named.contains(name.as_str()))
    };
    let others = deployment.policies.extract_if(.., |own| !is_needed(own)).collect();
    let visited = parallel::consume(others, |resource| {
        let (mut report, mut findings) = (Report::default(), Vec::new());
        let held = Held::of_resource(resource, (None, deployment), host, &mut findings);
        report.findings.extend(findings.into_iter().map(|finding| held.claim(finding)));
        let own = visit(held, &mut report);
        (report, own)
    });
    deployment.policies.shrink_to_fit();
    visited
}

impl Contents {
    pub(super) fn hold_resources(&mut self, generated: Option<&Generated>) {
        let personas = generated.map_or(&[][..], |generated| &generated.personas);
        let by_key: FxHashMap<_, _> =
            personas.iter().enumerate().map(|(at, p)| ((p.environment.as_str(), p.key.as_str()), at)).collect();
        for (at, deployment) in self.deployments.iter_mut().enumerate() {
            let (resources, deployment) = (std::mem::take(&mut deployment.policies), &*deployment);
            let hold = |resource: PolicyResource| {
                let (key, mut findings) = (resource.key.clone(), Vec::new());
                let mut held = Held::of_resource(resource, (Some(at), deployment), self.host, &mut findings);
                self.families.complete(&mut held.document);
                let persona = (deployment.target.as_deref().and_then(|target| by_key.get(&(target, key.as_str()))))
                    .map(|&at| (at, says_the_same(&personas[at], &held.document)))
                    .filter(|&(_, same)| same || key.span.source.path.ends_with(POLICIES_FRAGMENT));
                if persona.is_some() {
                    held.subject.clone_from(&key);
                    held.origin = Origin::Resource { deployment: Some(at), key: key.value, persona };
                }
                findings.retain(|finding| match persona {
                    Some((at, true)) => {
                        finding.attribute.as_ref().is_some_and(|path| personas[at].referring.contains(path))
                    }
                    _ => true,
                });
                (findings.into_iter().map(|finding| held.claim(finding)).collect::<Vec<_>>(), held)
            };
            for (findings, held) in parallel::consume(resources, hold) {
                self.report.findings.extend(findings);
                self.policies.push(held);
            }
        }
    }
}

/// A target can merge its own rules into a generated policy.
fn says_the_same(persona: &Persona, document: &Document) -> bool {
    let rules = persona.definition.entries();
    let same = |rule: &Entry| {
        let deployed = document.policy.elements.get(&rule.key);
        deployed.is_some_and(|own| {
            own.node.to_json() == rule.node.to_json() || persona.referring.contains(rule.key.as_str())
        })
    };
    rules.len() == document.policy.elements.len() && rules.iter().all(same)
}
