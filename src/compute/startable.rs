//! Whether a policy admits a cluster that can start, and which of its node types never can.
//!
//! The checks of a cluster tie together only its machines, runtime, engine and access mode. Each of those has a few
//! kinds of value that behave alike, so one value of each kind is tried in every combination.

use super::cluster::{Candidate, Governed};
use super::problem::Problem;
use super::runtime::{KEYS, Key};
use crate::policy::{Cluster, Kind, Policy, Scalar, Setting, Shape, Supply, Values, attribute as attr};
use crate::sku::{NodeType, Skus};
use crate::source::Text;

pub enum Verdict {
    /// Some cluster starts, or may. These listed node types are in none that does.
    Starts(Vec<UnusableType>),
    /// No cluster starts. This is the problem of the one that comes nearest.
    Never(Problem),
}

pub struct UnusableType {
    /// `node_type_id` or `driver_node_type_id`.
    pub path: &'static str,
    pub id: String,
    pub problem: Problem,
}

/// The values to try for one attribute. `None` leaves it out, or leaves it unknown.
struct Choices {
    path: &'static str,
    values: Vec<Option<Scalar>>,
}

/// With `may_switch_to_ml`, a user may turn a plain runtime into an ML one through `use_ml_runtime`, unless the policy
/// forbids it. Without, only a policy that mentions that switch offers it.
pub fn judge(policy: &Policy, skus: Skus, may_switch_to_ml: bool) -> Verdict {
    let is_sure = |shape: Shape| !policy.is_doubtful(shape) && policy.attribute_excluding(shape).is_none();
    let has_shape = |kind: &Kind| policy.serves(*kind) && Shape::all().filter(|shape| shape.kind == *kind).any(is_sure);
    // Job and all-purpose clusters start alike. A pipeline's has fewer attributes, so it starts whenever they do.
    let Some(kind) = [Kind::Pipeline, Kind::AllPurpose, Kind::Job].into_iter().find(has_shape) else {
        return Verdict::Starts(Vec::new());
    };
    let mut search = Search::new(policy, kind, skus, may_switch_to_ml);
    let [workers, drivers] = [attr::NODE, attr::DRIVER_NODE].map(|path| node_types(policy, path, skus));
    if let Some(problem) = search.obstacle(&workers, &drivers) {
        let has_pool = Shape::all().filter(|shape| shape.supply == Supply::Pool).any(is_sure);
        if !has_pool || search.obstacle(&[None], &[None]).is_some() {
            return Verdict::Never(problem);
        }
    }
    let mut unusable = Vec::new();
    if workers.len() > 1 || drivers.len() > 1 {
        for (path, choices) in [(attr::NODE, &workers), (attr::DRIVER_NODE, &drivers)] {
            for tried in choices.iter().flatten() {
                if search.has_started(path, tried) {
                    continue;
                }
                let mut obstacle_of = |name: &Scalar| {
                    let one = [Some(name.clone())];
                    if path == attr::NODE { search.obstacle(&one, &drivers) } else { search.obstacle(&workers, &one) }
                };
                let Some(problem) = obstacle_of(tried) else { continue };
                let traits_of = |name: &Scalar| skus.get(&name.literal()).map(traits);
                let listed = policy.allowed(path).values.names().unwrap_or_default();
                for name in listed.iter().filter(|name| traits_of(name) == traits_of(tried)) {
                    // Each is tried by itself, so that the message names this type.
                    let own_problem = if name == tried { None } else { obstacle_of(name) };
                    let problem = own_problem.unwrap_or_else(|| problem.clone());
                    unusable.push(UnusableType { path, id: name.literal().into(), problem });
                }
            }
        }
    }
    let mut seen = rustc_hash::FxHashSet::default();
    unusable.retain(|unusable| seen.insert(unusable.id.clone()));
    Verdict::Starts(unusable)
}

/// All that the checks ask of a node type.
fn traits(node: &NodeType) -> impl PartialEq + use<> {
    let family = ["p2.", "n2d-"].map(|prefix| node.id.starts_with(prefix));
    (node.gpus.map(|gpus| gpus > 0.0), node.arch, node.needs_volume(), node.photon == Some(false), node.cloud, family)
}

/// One listed type of each kind. A driver that is left out takes after the workers.
fn node_types(policy: &Policy, path: &str, skus: Skus) -> Vec<Option<Scalar>> {
    let allowed = policy.allowed(path);
    let Some(names) = allowed.values.names() else { return vec![None] };
    let mut kinds = Vec::new();
    let mut choices = if allowed.absent || names.is_empty() { vec![None] } else { Vec::new() };
    for name in names {
        let kind = skus.get(&name.literal()).map(traits);
        if !kinds.contains(&kind) {
            kinds.push(kind);
            choices.push(Some(name));
        }
    }
    choices
}

/// The newest runtime of each variant that the policy allows, since a newer one is never the harder to start.
fn runtimes(policy: &Policy) -> Vec<Option<Scalar>> {
    let values = &policy.allowed(attr::VERSION).values;
    let mut names: Vec<Scalar> = match values {
        Values::Only(listed) => listed.to_vec(),
        Values::Matching(_) => {
            KEYS.iter().map(|key| key.as_str().into()).filter(|key| matches!(values.contains(key), Ok(true))).collect()
        }
        _ => Vec::new(),
    };
    names.sort_by_cached_key(|name| std::cmp::Reverse(Key::parse(&name.literal()).map(|key| key.version)));
    let mut variants = rustc_hash::FxHashSet::default();
    names.retain(|name| {
        let text = name.literal();
        variants.insert(match Key::parse(&text) {
            Some(key) => format!("{:?} {:?}", key.variant(), key.scala.map(|scala| ["2.12", "2.13"].contains(&scala))),
            None => format!("{} {} {}", text.contains(':'), text.contains("-scala"), text.ends_with("-ml")),
        })
    });
    if names.is_empty() { vec![None] } else { names.into_iter().map(Some).collect() }
}

/// The values of an attribute that must be set and has a few choices. One that may be left out is in nobody's way.
fn required_choices(policy: &Policy, path: &'static str, choices: &[&'static str]) -> Choices {
    let allowed = policy.allowed(path);
    if allowed.absent {
        return Choices { path, values: vec![None] };
    }
    let admitted = choices
        .iter()
        .map(|choice| Scalar::Text(Text::const_new(choice)))
        .filter(|choice| matches!(allowed.values.contains(choice), Ok(true)));
    let values: Vec<_> = admitted.map(Some).collect();
    Choices { path, values: if values.is_empty() { vec![None] } else { values } }
}

struct Search<'a> {
    policy: &'a Policy,
    skus: Skus<'a>,
    /// The values that the policy fixes, and those that are being tried.
    cluster: Cluster,
    others: Vec<Choices>,
    /// The node types of the clusters that were found to start, each with its attribute.
    started: Vec<(&'static str, Scalar)>,
}

impl<'a> Search<'a> {
    fn new(policy: &'a Policy, kind: Kind, skus: Skus<'a>, may_switch_to_ml: bool) -> Self {
        let mut base = Cluster::new(kind).under(policy);
        if !may_switch_to_ml && policy.element(attr::USE_ML).is_none() {
            base.set(attr::USE_ML, Scalar::Bool(false));
        }
        let mut others = vec![
            required_choices(policy, attr::MODE, attr::MODES),
            required_choices(policy, attr::ENGINE, &["STANDARD", "PHOTON"]),
            Choices { path: attr::VERSION, values: runtimes(policy) },
        ];
        others.retain(|choices| kind.has(choices.path));
        Self { policy, skus, cluster: base, others, started: Vec::new() }
    }

    fn has_started(&self, path: &str, name: &Scalar) -> bool {
        self.started.iter().any(|(started_at, started)| *started_at == path && started == name)
    }

    /// `None` if a cluster on some of these machines starts. Otherwise the first error of the one with the fewest.
    fn obstacle(&mut self, workers: &[Option<Scalar>], drivers: &[Option<Scalar>]) -> Option<Problem> {
        let Self { policy, skus, cluster, others, started } = self;
        let mut fewest: Option<Vec<Problem>> = None;
        let combinations: usize = others.iter().map(|choices| choices.values.len()).product();
        for (worker, driver) in workers.iter().flat_map(|worker| drivers.iter().map(move |driver| (worker, driver))) {
            let machines = [(attr::NODE, worker), (attr::DRIVER_NODE, driver)];
            machines.iter().for_each(|(path, name)| choose(policy, cluster, path, name));
            for mut combination in 0..combinations {
                for choices in others.iter() {
                    choose(policy, cluster, choices.path, &choices.values[combination % choices.values.len()]);
                    combination /= choices.values.len();
                }
                let governed = Governed::Family(policy);
                let mut errors = Candidate::new(cluster, governed, *skus, &policy.span).without_help().problems();
                errors.retain(|problem| problem.fault.is_confirmed());
                if errors.is_empty() {
                    started.extend(machines.into_iter().filter_map(|(path, name)| Some((path, name.clone()?))));
                    return None;
                }
                if fewest.as_ref().is_none_or(|fewest| errors.len() < fewest.len()) {
                    fewest = Some(errors);
                }
            }
        }
        fewest?.into_iter().next()
    }
}

fn choose(policy: &Policy, cluster: &mut Cluster, path: &str, value: &Option<Scalar>) {
    match value {
        Some(value) => {
            let setting = Setting { value: Ok(value.clone()), span: Some(policy.place(path).clone()) };
            cluster.settings.insert(path.into(), setting);
        }
        None => drop(cluster.settings.swap_remove(path)),
    }
}
