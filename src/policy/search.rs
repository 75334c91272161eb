//! Finding a cluster that a policy admits, and inclusion, which is finding none that another refuses.

use super::machines::{Search, is_coupled};
use super::sets::{Allowed, OPEN, Region, Scalar, Undecided, Values};
use super::{Certainty, Cluster, Element, Policy, Shape, Sizing, attribute as attr};
use crate::finding::Witness;
use crate::parallel;
use crate::sku::Skus;

pub use super::machines::Violation;
pub use super::sets::Decision;

const PATHS_PER_TASK: usize = 48;

/// A cluster that a search found.
#[derive(Clone, Debug)]
pub struct Found {
    pub cluster: Cluster,
    /// The policy was checked to admit it, and no part of the policy was unknown.
    confirmed: bool,
    /// It comes from a plan or an export.
    sensitive: bool,
}

impl Found {
    pub fn witness(&self) -> Option<Witness> {
        self.confirmed.then(|| self.cluster.to_witness(self.sensitive))
    }
}

/// The first cluster that any search finds. A search that is undecided counts only if none succeeds.
pub fn first_found(searches: impl Iterator<Item = Decision<Option<Found>>>) -> Decision<Option<Found>> {
    let mut none: Decision<Option<Found>> = Ok(None);
    for outcome in searches {
        match outcome {
            Ok(Some(found)) => return Ok(Some(found)),
            Err(undecided) if none.as_ref().err().is_none_or(|known| known.lacks_rate) => none = Err(undecided),
            _ => {}
        }
    }
    none
}

impl Policy {
    /// The values at a path that a search may use. An unknown rule counts as open, except at the violation's path.
    pub(super) fn region<'a>(&'a self, path: &str, violation: Option<Violation<'a>>) -> Region<'a> {
        let values = &self.allowed(path).values;
        match violation.filter(|violation| violation.path == path) {
            Some(violation) => Region::new(attr::domain(path), values).without(&violation.allowed.values),
            None => Region::new(attr::domain(path), if values.is_unknown() { &OPEN.values } else { values }),
        }
    }

    pub(super) fn may_omit(&self, path: &str, violation: Option<Violation>) -> bool {
        !self.requires(path) && violation.is_none_or(|violation| violation.path != path || !violation.allowed.absent)
    }

    /// A cluster of this shape that the policy admits: the most expensive, on real node types, that has the violation.
    pub fn find(&self, shape: Shape, violation: Option<Violation>, skus: Skus) -> Decision<Option<Found>> {
        Ok(self.construct(shape, violation, skus)?.map(|cluster| {
            let is_known = |element: &Element| element.allowed.absent || !element.allowed.values.is_unknown();
            let confirmed = self.unseen.is_none()
                && self.elements.values().all(is_known)
                && self.verdict(&cluster, skus) != Some(Certainty::Refused);
            Found { cluster, confirmed, sensitive: self.is_sensitive() }
        }))
    }

    fn construct(&self, shape: Shape, violation: Option<Violation>, skus: Skus) -> Decision<Option<Cluster>> {
        if self.attribute_excluding(shape).is_some() {
            return Ok(None);
        }
        if let Some(violation) = violation.filter(|violation| self.allowed(violation.path).values.is_unknown()) {
            self.region(violation.path, Some(violation)).pick()?;
            if !self.requires(violation.path) && !violation.allowed.absent {
                self.allowed(violation.path).values.contains(&"".into())?;
            }
        }
        let mut cluster = Cluster::new(shape.kind);
        cluster.settings.reserve(self.elements.len());
        if !Search::new(self, shape, violation, skus).fill(&mut cluster)? {
            return Ok(None);
        }
        let is_extra = |violation: &Violation| !self.elements.contains_key(violation.path);
        let extra = violation.filter(is_extra).map(|violation| (violation.path, self.allowed(violation.path)));
        for (path, allowed) in
            self.elements.iter().map(|(path, element)| (path.as_str(), &element.allowed)).chain(extra)
        {
            let escapes = violation.is_some_and(|violation| violation.path == path);
            let may_omit = if escapes { self.may_omit(path, violation) } else { allowed.absent };
            let is_set = matches!(path, attr::ENGINE | attr::VERSION) && cluster.get(path).is_some();
            if may_omit || is_set || is_coupled(path) || !shape.has(path) {
                continue;
            }
            let value = match &allowed.values {
                Values::Only(listed) if listed.len() == 1 && !escapes => Some(listed[0].clone()),
                _ => self.value_for(path, &cluster, violation, skus)?,
            };
            let Some(value) = value else { return Ok(None) };
            cluster.set(path, value);
        }
        Ok(Some(cluster))
    }

    /// A value for a required path: the default if it fits, else one that a real cluster might have, else any.
    fn value_for(
        &self,
        path: &str,
        cluster: &Cluster,
        violation: Option<Violation>,
        skus: Skus,
    ) -> Decision<Option<Scalar>> {
        let region = self.region(path, violation);
        let fits = |value: &Scalar| matches!(region.contains(value), Ok(true));
        let twin = |of: &str| {
            let node = skus.get(&cluster.value(of)?.literal())?;
            skus.catalogs.get(node.cloud).same_size(node).map(|twin| Scalar::Text(twin.id.clone())).find(fits)
        };
        let realistic = match path {
            attr::SINGLE_NODE if cluster.shape().sizing != Sizing::SingleNode => {
                return Ok(Some(Scalar::Bool(false)).filter(fits));
            }
            attr::VERSION => Some(attr::EXAMPLE_VERSION.into()),
            attr::ALTERNATES => twin(attr::NODE),
            attr::DRIVER_ALTERNATES => twin(attr::DRIVER_NODE),
            _ => None,
        };
        let default = self.element(path).and_then(|element| Scalar::of(element.default()?));
        default.into_iter().chain(realistic).find(fits).map_or_else(|| region.pick(), |value| Ok(Some(value)))
    }

    /// Whether some cluster of this shape is admitted, or may be.
    pub fn admits_shape(&self, shape: Shape, skus: Skus) -> bool {
        !matches!(self.construct(shape, None, skus), Ok(None))
    }

    /// Any admitted cluster among these shapes.
    pub fn example(&self, shapes: impl Fn(Shape) -> bool, skus: Skus) -> Decision<Option<Found>> {
        first_found(Shape::all().filter(|&shape| shapes(shape)).map(|shape| self.find(shape, None, skus)))
    }

    /// An admitted cluster, among these shapes that have the attribute, whose value `allowed` refuses.
    pub fn find_violation(
        &self,
        path: &str,
        allowed: &Allowed,
        shapes: impl Fn(Shape) -> bool,
        skus: Skus,
    ) -> Decision<Option<Found>> {
        let mut shapes = Shape::all().filter(|&shape| shape.has(path) && shapes(shape));
        if self.allowed(path).is_within(allowed, attr::domain(path)) {
            if path == attr::VERSION && shapes.any(|shape| self.attribute_excluding(shape).is_none()) {
                self.versions_stay_within(allowed)?;
            }
            return Ok(None);
        }
        first_found(shapes.map(|shape| self.find(shape, Some(Violation { path, allowed }), skus)))
    }

    /// An `auto:` version may stand for one that a blocklist names, and the reverse.
    fn versions_stay_within(&self, allowed: &Allowed) -> Decision<()> {
        let Values::AllBut(blocked) = &allowed.values else { return Ok(()) };
        let may_meet = match &self.allowed(attr::VERSION).values {
            Values::AllBut(_) => false,
            Values::Only(listed) if listed.is_empty() || blocked.is_empty() => false,
            Values::Only(listed) => attr::any_moves(listed) || attr::any_moves(blocked),
            _ => attr::any_moves(blocked),
        };
        if may_meet { Err(Undecided::new(attr::AUTO_VERSION_UNKNOWN)) } else { Ok(()) }
    }

    /// A cluster that this policy admits and `other` does not; `None` proves inclusion.
    /// A pooled cluster counts as one if this policy surely admits it, and it is unconfirmed whether `other` does.
    pub fn counterexample_to_subset(&self, other: &Policy, skus: Skus) -> Decision<Option<Found>> {
        let mut paths: Vec<String> = other.elements.keys().flat_map(|path| other.instances(path, self)).collect();
        if other.unseen.is_some() {
            let our_paths = self.elements.keys().flat_map(|path| self.instances(path, other));
            paths.extend(our_paths.filter(|path| other.element(path).is_none()));
        }
        let is_within = |path: &String| self.allowed(path).is_within(other.allowed(path), attr::domain(path));
        // Comparing two regexes can take a while, so a long list of paths is shared out among the cores.
        let within = parallel::chunks(&paths, PATHS_PER_TASK, |some| some.iter().map(is_within).collect::<Vec<_>>());
        let mut within = within.into_iter().flatten();
        paths.retain(|_| within.next() == Some(false));
        let searches = self.possible_shapes().map(|shape| {
            if other.attribute_excluding(shape).is_some() || other.is_doubtful(shape) && !self.is_doubtful(shape) {
                return self.find(shape, None, skus);
            }
            first_found(paths.iter().filter(|path| shape.has(path)).map(|path| {
                let allowed = other.allowed(path);
                if path != attr::CLUSTER_TYPE {
                    return self.find(shape, Some(Violation { path, allowed }), skus);
                }
                let kind = shape.kind.id().into();
                self.allowed(path).values.contains(&kind).and(allowed.values.contains(&kind)).map(|_| None)
            }))
        });
        let found = first_found(searches)?;
        // The same holds for every path that neither policy names.
        let anywhere = "(any other attribute)";
        let rest = Region::new(attr::domain(anywhere), &self.allowed(anywhere).values);
        if found.is_none() {
            rest.without(&other.allowed(anywhere).values).pick()?;
            self.versions_stay_within(other.allowed(attr::VERSION))?;
        }
        Ok(found.map(|found| Found { sensitive: found.sensitive || other.is_sensitive(), ..found }))
    }
}
