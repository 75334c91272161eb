//! Does a policy admit this cluster?

use super::attribute::{self as attr, Indexed};
use super::sets::{Allowed, Scalar, Values};
use super::{Cluster, Element, Policy, Shape, Sizing};
use crate::sku::Skus;
use crate::source::{Node, Span, secrets};

/// A reason that a policy may not admit a cluster.
#[derive(Debug)]
pub struct Objection<'a> {
    pub path: String,
    pub element: &'a Element,
    /// Where the cluster's value was set, if it has one.
    pub span: Option<Span>,
    pub certainty: Certainty,
    /// A sentence about the attribute. It holds no value that may be a secret.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// It rests on behaviour of Databricks that is unconfirmed.
    Unconfirmed,
    /// It rests on a value that is not known offline.
    Unknown,
    Refused,
}

impl Policy {
    /// Empty when the cluster is admitted. The cluster is one as it runs: see [`Cluster::under`].
    /// Paths that the policy leaves [`Policy::unseen`] are not judged.
    pub fn objections(&self, cluster: &Cluster, skus: Skus) -> Vec<Objection<'_>> {
        self.objections_as("the policy", cluster, skus)
    }

    /// As [`Policy::objections`], with messages that call this policy by a name, such as "the guardrail `x`".
    pub fn objections_as(&self, name: &str, cluster: &Cluster, skus: Skus) -> Vec<Objection<'_>> {
        let membership = Membership { name, policy: self, cluster, shape: cluster.shape(), skus };
        let mut objections = Vec::new();
        for (path, element) in &self.elements {
            let mut judge = |path: &str| {
                if let Some((certainty, message)) = membership.judge(path, element) {
                    let span = cluster.get(path).and_then(|setting| setting.span.clone());
                    objections.push(Objection { path: path.into(), element, span, certainty, message });
                }
            };
            match Indexed::of(path).filter(|at| at.index == "*") {
                None => judge(path),
                Some(wildcard) => {
                    let items =
                        cluster.settings.keys().filter(|key| Indexed::of(key).is_some_and(|at| at.at("*") == *path));
                    items.filter(|key| !self.elements.contains_key(key)).for_each(|key| judge(key));
                    let unknown = cluster.unknown_items(wildcard);
                    unknown.filter(|key| !self.elements.contains_key(key)).for_each(|key| judge(&key));
                    // The whole array may be unknown.
                    if !cluster.settings.contains_key(wildcard.at(0).as_str()) && cluster.get(path).is_some() {
                        judge(path);
                    }
                }
            }
        }
        objections
    }

    /// The strongest objection; `None` when the cluster is admitted.
    pub fn verdict(&self, cluster: &Cluster, skus: Skus) -> Option<Certainty> {
        self.objections(cluster, skus).iter().map(|objection| objection.certainty).max()
    }
}

struct Membership<'a> {
    /// What messages call the policy.
    name: &'a str,
    policy: &'a Policy,
    cluster: &'a Cluster,
    shape: Shape,
    skus: Skus<'a>,
}

type Ruling = Option<(Certainty, String)>;

fn unknown(path: &str, reason: &str) -> Ruling {
    Some((Certainty::Unknown, format!("`{path}` cannot be checked, because {reason}")))
}

impl Membership<'_> {
    fn judge(&self, path: &str, element: &Element) -> Ruling {
        let allowed = &element.allowed;
        match (path, self.cluster.get(path).map(|setting| &setting.value)) {
            _ if allowed.absent && matches!(allowed.values, Values::Any) => None,
            (attr::DRIVER_NODE | attr::DRIVER_POOL, _) if allowed.absent && self.cluster.is_implied_driver(path) => {
                None
            }
            (attr::CLUSTER_TYPE, _) => self.present(path, element, &self.shape.kind.id().into()),
            (attr::DBUS, _) => match self.cluster.dbus_per_hour(self.skus) {
                _ if matches!(allowed.values, Values::Any) => None,
                Ok(dbus) => self.present(path, element, &dbus.into()),
                Err(undecided) => unknown(path, &undecided.reason),
            },
            // That the policy is not for this kind says it all.
            (_, None) if !self.shape.kind.has(path) && !self.policy.serves(self.shape.kind) => None,
            // Beside `autoscale`, the number of workers limits nothing.
            (attr::WORKERS, Some(_)) if self.policy.shuts_out(path, self.shape) => self.absent(path, allowed),
            (_, Some(Ok(value))) => self.present(path, element, value),
            // The policy supplied it, or takes whatever it turns out to be.
            (_, Some(Err(_))) if self.is_supplied(path, element) => None,
            (_, Some(Err(_))) if matches!(allowed.values, Values::Any) && self.cluster.settings.contains_key(path) => {
                None
            }
            (_, Some(Err(value))) => unknown(path, &value.reason),
            (_, None) => self.absent(path, allowed),
        }
    }

    fn is_supplied(&self, path: &str, element: &Element) -> bool {
        let place = self.cluster.get(path).and_then(|setting| setting.span.as_ref());
        element.fixed && place.is_some() && place == element.supplied(false).map(|node| &node.span)
    }

    fn absent(&self, path: &str, allowed: &Allowed) -> Ruling {
        match allowed.values.contains(&"".into()) {
            Err(undecided) if allowed.absent && self.policy.element(path).is_some_and(is_opaque) => {
                return unknown(path, &undecided.reason);
            }
            _ if allowed.absent => return None,
            _ => {}
        }
        let required = format!("{} requires `{path}`", self.name);
        if self.policy.shuts_out(path, self.shape) {
            Some((Certainty::Refused, format!("{required}, which {} do not have", self.shape.lacking(path))))
        } else if !self.shape.has(path) {
            let doubt = matches!(path, attr::NODE | attr::DRIVER_NODE);
            doubt.then(|| (Certainty::Unconfirmed, format!("{required}, and may refuse a cluster from a pool")))
        } else if attr::known(path).is_none() || attr::cloud(path).zip(self.skus.cloud).is_some_and(|(a, b)| a != b) {
            Some((Certainty::Unconfirmed, format!("{required}, which no cluster here can set")))
        } else {
            Some((Certainty::Refused, format!("{required}, and the cluster does not set it")))
        }
    }

    /// In the simple form a cluster names the plain runtime, and `use_ml_runtime` turns it into the ML one.
    fn admits_as_ml_runtime(&self, allowed: &Values, version: &Scalar) -> bool {
        let admits = |variant: &str| {
            let ml_version = version.literal().replace("-scala", variant);
            matches!(allowed.contains(&ml_version.as_str().into()), Ok(true))
        };
        self.cluster.value("use_ml_runtime") == Some(&Scalar::Bool(true))
            && (admits("-cpu-ml-scala") || admits("-gpu-ml-scala"))
    }

    fn present(&self, path: &str, element: &Element, value: &Scalar) -> Ruling {
        let allowed = &element.allowed;
        if path == attr::SINGLE_NODE && *value == Scalar::Bool(true) && self.shape.sizing != Sizing::SingleNode {
            return Some((Certainty::Refused, format!("`{path}` is true, but the cluster has workers")));
        }
        let lists_moving = |listed: &[Scalar]| path == attr::VERSION && attr::any_moves(listed);
        match (allowed.values.contains(value), &allowed.values) {
            (Err(undecided), _) => unknown(path, &undecided.reason),
            (Ok(false), Values::Only(listed)) | (Ok(true), Values::AllBut(listed)) if lists_moving(listed) => {
                unknown(path, attr::AUTO_VERSION_UNKNOWN)
            }
            (Ok(true), _) if element.blocked_by_name().contains(value) => {
                Some((Certainty::Refused, format!("`{path}` is {value}, which {} blocks", self.name)))
            }
            (Ok(true), _) => element.by_alias.contains(value).then(|| {
                (Certainty::Unconfirmed, format!("`{path}` is {value}, and {} allows only its other name", self.name))
            }),
            (Ok(false), _) if allowed.is_forbidden() => {
                Some((Certainty::Refused, format!("{} forbids `{path}`", self.name)))
            }
            (Ok(false), values) if path == attr::VERSION && self.admits_as_ml_runtime(values, value) => {
                let doubt = "it is unconfirmed whether a policy sees the ML version that `use_ml_runtime` selects";
                Some((Certainty::Unconfirmed, format!("`{path}` is {value}, and the policy allows {values}; {doubt}")))
            }
            (Ok(false), _) if would_show_secret(path, element, value) => {
                Some((Certainty::Refused, format!("`{path}` has a value that {} does not allow", self.name)))
            }
            (Ok(false), values) => {
                Some((Certainty::Refused, format!("`{path}` is {value}, but {} allows {values}", self.name)))
            }
        }
    }
}

/// A secret that shows by its form is redacted from the finished message. One that only its path marks cannot be.
fn would_show_secret(path: &str, element: &Element, value: &Scalar) -> bool {
    attr::is_secret(path)
        || secrets::is_marked_by_name(path, &value.literal())
        || element.written().filter_map(Node::scalar_text).any(|text| secrets::is_marked_by_name(path, &text))
}

/// Not even the element's type is known, so it may require its attribute.
fn is_opaque(element: &Element) -> bool {
    element.broken || element.node.get("type").is_none_or(|kind| kind.as_unknown().is_some())
}
