//! What changed in a cluster: its size, its policy, and whether that policy still admits it.

use rustc_hash::FxHashMap;

use super::change::{Break, Change, Detail, Size};
use super::definitions::{self, Rules, is_identity};
use super::fail_on::Risks;
use super::fields::{self, FieldChange, Fields};
use super::item::Item;
use super::pair::Pair;
use super::policies::NamedPolicy;
use super::resources::Deployed;
use super::scope::Side;
use super::subject::{Subject, Topic};
use super::{pairing, redact};
use crate::finding::Finding;
use crate::model::{PolicyLink, ResourceKind};
use crate::policy::attribute as attr;
use crate::project::{LinkedCluster, LoadedPolicy, Project, Target};
use crate::rules::ClusterCheck;
use crate::rules::resources::policy_violation;
use crate::sku::{NodeType, Skus};
use crate::source::{Span, secrets};

/// The fields that [`Size`] and the link to the policy stand for.
fn is_reported_separately(path: &str) -> bool {
    attr::SIZE_AND_MACHINES.contains(&path) || path == attr::ENGINE || path == "policy_id"
}

/// A cluster with what it takes to judge it.
#[derive(Clone, Copy)]
pub struct Placed<'a> {
    pub project: &'a Project,
    pub target: &'a Target,
    pub cluster: LinkedCluster<'a>,
}

/// The address of a loaded policy, which tells it from every other on either side.
pub type PolicyHandle = usize;

pub fn handle(policy: &LoadedPolicy) -> PolicyHandle {
    std::ptr::from_ref(policy).addr()
}

/// For each policy of either side, the position of its pair.
pub fn positions(pairs: &[Pair<&NamedPolicy>]) -> FxHashMap<PolicyHandle, usize> {
    let mut positions = FxHashMap::default();
    for (position, pair) in pairs.iter().enumerate() {
        for policy in pair.sides() {
            positions.entry(handle(policy.loaded)).or_insert(position);
        }
    }
    positions
}

pub struct Compared {
    pub item: Item,
    /// Why the cluster is newly refused, and by which policy.
    pub refusal: Option<(PolicyHandle, Break)>,
}

/// The clusters of one resource. `side` is the new one.
pub fn compare(resource: Pair<&Deployed>, side: &Side, policies: &FxHashMap<PolicyHandle, usize>) -> Vec<Compared> {
    let Some(owner) = resource.new else { return Vec::new() };
    let (old, new) = (resource.old.map(placed).unwrap_or_default(), placed(owner));
    // If one cluster is left on each side, it was renamed.
    let pairs =
        pairing::pair(&old, &new, &[&|one| Some(one.key().unwrap_or_default().to_owned()), &|_| Some(String::new())]);
    let compare_one = |pair: Pair<&Placed>| {
        let request = pair.latest()?.cluster.request;
        let subject = Subject {
            topic: Topic::Resource(ResourceKind::Cluster),
            name: request.subject.clone(),
            place: pair.new.map(|_| side.place(&request.span)),
            ..owner.subject.clone()
        };
        let changes = match pair.new {
            Some(new) => of_cluster(pair.old, new, policies),
            None => vec![Detail::Removed { is_deleted: false }.harmless()],
        };
        let refusal = pair.new.and_then(|new| new_refusal(pair.old, new, side));
        Some(Compared { item: Item::new(subject, changes), refusal })
    };
    pairs.into_iter().filter_map(compare_one).collect()
}

fn placed<'a>(deployed: &Deployed<'a>) -> Vec<Placed<'a>> {
    let place = |&cluster| Some(Placed { project: deployed.project, target: deployed.target?, cluster });
    deployed.clusters.iter().filter_map(place).collect()
}

fn of_cluster(old: Option<&Placed>, new: &Placed, policies: &FxHashMap<PolicyHandle, usize>) -> Vec<Change> {
    let pair = Pair { old, new: Some(new) };
    let is_unbounded = new.cluster.policy.is_none_or(|policy| policy.document.policy.unseen.is_some());
    let mut changes = Vec::from_iter(old.and_then(|old| of_policy(old, new, policies)));
    let key = pair.and_then(Placed::key).map(|key| key.into());
    if old.is_some() && key.old != key.new {
        changes.push(Detail::Field { path: "key".into(), value: key }.harmless());
    }
    let size = pair.map(Placed::size);
    if size.old != size.new {
        let grows = size.as_ref().zip().is_none_or(|(old, size)| grows(old, size, new.skus()));
        changes.push(Detail::Size { size, grows }.with(Risks::WIDER.when(grows && is_unbounded)));
    }
    let fields = pair.map(|one| {
        let mut fields = Fields::of(&one.cluster.request.spec);
        fields.retain(|path| !is_reported_separately(path));
        fields
    });
    let judge = |change: &FieldChange| match change.path {
        attr::IDLE => Risks::WIDER.when(is_unbounded && change.idles_longer(0.0)),
        fields::WHOLE => Risks::WIDER.when(change.value.new.is_some()),
        path if path.contains("alternate_node_type_ids") => Risks::WIDER.when(is_unbounded && change.gains()),
        path => Risks::ACCESS.when(is_identity(path) && change.gains()),
    };
    let of_fields = fields::compare(fields.as_ref(), judge);
    // Of a new cluster, only the fields that carry a risk are told.
    changes.extend(of_fields.into_iter().filter(|change| old.is_some() || change.risks != Risks::NONE));
    changes
}

/// A change of the policy itself is told once, with the policy.
fn of_policy(old: &Placed, new: &Placed, policies: &FxHashMap<PolicyHandle, usize>) -> Option<Change> {
    let name = Pair { old: old.policy_name(), new: new.policy_name() };
    let is_wider = match (old.cluster.policy, new.cluster.policy) {
        (Some(before), Some(after)) => {
            let position = |policy| policies.get(&handle(policy));
            if position(before).is_some() && position(before) == position(after) {
                return None;
            }
            let rules = Pair::both(
                Rules { policy: &before.document.policy, skus: old.skus() },
                Rules { policy: &after.document.policy, skus: new.skus() },
            );
            let is_wider = definitions::compare(rules).1.iter().any(|change| change.risks.wider);
            if name.old == name.new && !is_wider {
                return None;
            }
            is_wider
        }
        (before, after) if old.link() == new.link() && before.is_some() <= after.is_some() => return None,
        // A policy that is not known offline may be a wider one.
        _ => name.old.is_some(),
    };
    Some(Detail::ClusterPolicy(name).with(Risks::WIDER.when(is_wider)))
}

impl<'a> Placed<'a> {
    fn skus(&self) -> Skus<'a> {
        self.project.context_of(self.target).skus
    }

    /// What tells it from the other clusters of its job or pipeline.
    fn key(&self) -> Option<&'a str> {
        self.cluster.request.subject.strip_prefix(self.cluster.resource.key.as_str())?.strip_prefix('/')
    }

    /// How the cluster names its policy.
    fn link(&self) -> Option<String> {
        Some(match &self.cluster.request.policy.as_ref()?.value {
            PolicyLink::Resource(name) | PolicyLink::Lookup { name, .. } | PolicyLink::Id { id: name, .. } => {
                name.clone()
            }
            PolicyLink::Unknown { .. } => self.cluster.request.spec.get("policy_id").map(fields::text)?,
        })
    }

    fn policy_name(&self) -> Option<String> {
        match self.cluster.policy {
            // The subject of a nameless policy is its path, which differs between the sides.
            Some(policy) if policy.subject == policy.document.object.span.source.name() => {
                Some(self.project.config.relative(&policy.document.object.span.source.path))
            }
            Some(policy) => Some(policy.subject.clone()),
            None => self.link().map(|link| format!("{link} (not among the files)")),
        }
    }

    fn size(&self) -> Size {
        let stated = self.cluster.request.stated();
        let text = |path: &str| match &stated.get(path)?.value {
            Ok(value) => Some(value.literal().into_owned()),
            Err(unknown) => Some(unknown.text.clone()),
        };
        let machine = |pool: &str, node: &str| text(pool).map(|id| format!("pool {id}")).or_else(|| text(node));
        let (workers, most) = (text(attr::WORKERS), text(attr::MAX_WORKERS));
        let least = if most.is_some() { text(attr::MIN_WORKERS) } else { workers.clone() };
        let worker = machine(attr::POOL, attr::NODE);
        Size {
            min_workers: least.unwrap_or("0".into()),
            max_workers: most.or(workers).unwrap_or("0".into()),
            driver: machine(attr::DRIVER_POOL, attr::DRIVER_NODE).or(worker.clone()),
            worker,
            photon: stated.pipeline_photon || text(attr::ENGINE).is_some_and(|engine| engine != "STANDARD"),
        }
    }

    /// Why its policy would refuse it.
    pub fn refusal(&self) -> Option<Finding> {
        let mut findings = Vec::new();
        policy_violation::check_cluster(&ClusterCheck::new(self.project, self.target, self.cluster), &mut findings);
        findings.into_iter().find(Finding::is_error)
    }

    pub fn refused(&self, refusal: &Finding, side: &Side) -> Break {
        let message = match &refusal.attribute {
            Some(path) if redact::may_be_secret(path, "a value") => format!("the policy refuses its `{path}`"),
            _ => secrets::redact(&refusal.message).into_owned(),
        };
        Break { attribute: refusal.attribute.clone(), message, ..self.broken_at(&refusal.span, side) }
    }

    pub fn orphaned(&self, side: &Side) -> Break {
        let request = self.cluster.request;
        self.broken_at(request.policy.as_ref().map_or(&request.span, |link| &link.span), side)
    }

    fn broken_at(&self, span: &Span, side: &Side) -> Break {
        Break {
            subject: self.cluster.request.subject.clone(),
            target: self.target.name().map(str::to_owned),
            file: side.relative(&span.source.path),
            line: span.line(),
            attribute: Some("policy_id".into()),
            message: "its policy is gone".into(),
        }
    }
}

/// A cluster that was refused before is no break.
fn new_refusal(old: Option<&Placed>, new: &Placed, side: &Side) -> Option<(PolicyHandle, Break)> {
    let refusal = match new.cluster.policy {
        Some(policy) => (handle(policy), new.refused(&new.refusal()?, side)),
        None if old?.link() == new.link() && new.link().is_some() => (handle(old?.cluster.policy?), new.orphaned(side)),
        None => return None,
    };
    old.is_none_or(|old| old.refusal().is_none()).then_some(refusal)
}

/// Whether it has more or larger machines, or may.
fn grows(old: &Size, new: &Size, skus: Skus) -> bool {
    let is_more = |old: &String, new: &String| {
        old != new && old.parse::<f64>().ok().zip(new.parse::<f64>().ok()).is_none_or(|(old, new)| new > old)
    };
    let is_larger = |old: &Option<String>, new: &Option<String>| {
        let node_type = |name: &Option<String>| skus.on_any_cloud(name.as_ref()?);
        old != new && node_type(old).zip(node_type(new)).is_none_or(|(old, new)| !is_no_larger(new, old))
    };
    is_more(&old.min_workers, &new.min_workers)
        || is_more(&old.max_workers, &new.max_workers)
        || (new.max_workers != "0" && is_larger(&old.worker, &new.worker))
        || is_larger(&old.driver, &new.driver)
        || (new.photon && !old.photon)
}

fn is_no_larger(node: &NodeType, other: &NodeType) -> bool {
    let is_at_most =
        |figure: Option<f64>, most: Option<f64>| figure.zip(most).is_some_and(|(figure, most)| figure <= most);
    is_at_most(node.vcpus, other.vcpus)
        && is_at_most(node.memory_gib, other.memory_gib)
        && node.gpus.unwrap_or_default() <= other.gpus.unwrap_or_default()
}
