//! What a cluster costs an hour, and the most that a policy lets one cost.

use super::attribute as attr;
use super::sets::{Scalar, Undecided};
use super::{Cluster, Kind, Policy, Shape, Sizing, Supply};
use crate::sku::{Cloud, NodeType, Skus};

/// DBUs an hour for one machine. `cloud-catalogs/README.md` gives the source of the Photon factors.
pub fn rate(node: &NodeType, kind: Kind, photon: bool) -> Option<f64> {
    let factor = match (kind, node.cloud) {
        _ if !photon || node.photon == Some(false) => 1.0,
        (Kind::AllPurpose, _) => 2.0,
        (_, Cloud::Aws) => 2.9,
        _ => 2.5,
    };
    Some(node.dbu_per_hour? * factor)
}

/// Rounded, so that a cluster exactly at a limit is not pushed over it by floating point.
pub(super) fn total(driver: f64, worker: f64, workers: f64) -> f64 {
    ((driver + if workers == 0.0 { 0.0 } else { worker * workers }) * 1e6).round() / 1e6
}

/// With no engine named, the runtime's name decides.
fn uses_photon(engine: Option<&Scalar>, version: Option<&Scalar>) -> bool {
    engine.map_or_else(|| version.is_some_and(|v| v.literal().contains("-photon-")), |e| e.literal() == "PHOTON")
}

pub(super) fn no_rate(what: &str) -> Undecided {
    Undecided { reason: format!("the catalog has no DBU rate for {what}"), lacks_rate: true }
}

impl Cluster {
    fn known(&self, path: &str) -> Result<Option<&Scalar>, Undecided> {
        let setting = self.get(path).map(|setting| setting.value.as_ref());
        setting.transpose().map_err(|unknown| Undecided::new(&unknown.reason))
    }

    pub fn uses_photon(&self) -> Result<bool, Undecided> {
        Ok(self.pipeline_photon
            || match self.known(attr::ENGINE)? {
                None => uses_photon(None, self.known(attr::VERSION)?),
                engine => uses_photon(engine, None),
            })
    }

    /// `None` if that is not known offline, or if it is left to the service, as a pipeline may leave it.
    pub fn most_workers(&self) -> Option<f64> {
        match self.known(self.shape().size_path()).ok()? {
            Some(size) => size.number().filter(|size| *size >= 0.0),
            None => (self.kind != Kind::Pipeline && self.shape().sizing != Sizing::Autoscaling).then_some(0.0),
        }
    }

    /// The driver and the most workers that there can be.
    pub fn dbus_per_hour(&self, skus: Skus) -> Result<f64, Undecided> {
        let shape = self.shape();
        let photon = self.uses_photon()?;
        let rate_of = |path| match self.known(path)? {
            Some(id) => skus
                .get(&id.literal())
                .and_then(|node| rate(node, self.kind, photon))
                .ok_or_else(|| no_rate(&id.literal())),
            None if shape.supply == Supply::Pool => Err(no_rate("a pool's machines")),
            None => Err(no_rate("machines that the cluster does not name")),
        };
        self.known(shape.size_path())?;
        let workers = self.most_workers();
        let worker = if workers > Some(0.0) { rate_of(attr::NODE)? } else { 0.0 };
        let driver = rate_of(attr::DRIVER_NODE)?;
        let workers = workers.ok_or_else(|| Undecided::new("the cluster does not say how many workers it can have"))?;
        Ok(total(driver, worker, workers))
    }
}

/// The most that one cluster can cost an hour.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ceiling {
    AtMost(f64),
    /// Nothing limits the workers.
    Unbounded,
    /// A rate is missing, or the machines are not limited to a list.
    Unknown,
}

impl Ceiling {
    pub fn figure(self) -> Option<f64> {
        if let Ceiling::AtMost(figure) = self { Some(figure) } else { None }
    }

    fn max(self, other: Ceiling) -> Ceiling {
        match (self, other) {
            (Ceiling::AtMost(a), Ceiling::AtMost(b)) => Ceiling::AtMost(a.max(b)),
            (Ceiling::Unbounded, _) | (_, Ceiling::Unbounded) => Ceiling::Unbounded,
            _ => Ceiling::Unknown,
        }
    }
}

impl std::fmt::Display for Ceiling {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Ceiling::AtMost(figure) => ((figure * 100.0).round() / 100.0).fmt(f),
            Ceiling::Unbounded => f.write_str("unbounded"),
            Ceiling::Unknown => f.write_str("unknown"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cost {
    pub dbus: Ceiling,
    /// On-demand machine prices. `dbus_per_hour` may keep a cluster below this.
    pub usd: Ceiling,
}

impl Policy {
    /// Whether Photon is on, for each engine that a cluster of this shape may have.
    pub fn photon_choices(&self, shape: Shape) -> Vec<bool> {
        self.engines(shape, None).iter().map(|engine| engine.photon).collect()
    }

    /// The kinds of cluster that it lets in.
    pub fn kinds(&self) -> Vec<Kind> {
        Kind::ALL.into_iter().filter(|&kind| self.possible_shapes().any(|shape| shape.kind == kind)).collect()
    }

    /// Infinite if nothing limits them.
    pub fn most_workers(&self) -> f64 {
        let with_workers = self.possible_shapes().filter(|shape| shape.sizing != Sizing::SingleNode);
        with_workers.map(|shape| self.allowed(shape.size_path()).values.ceiling()).fold(0.0, f64::max)
    }

    /// The most expensive driver and the largest number of the most expensive workers,
    /// with Photon where admitted, capped by `dbus_per_hour`.
    pub fn cost(&self, skus: Skus) -> Cost {
        let cap = self.allowed(attr::DBUS).values.ceiling();
        let mut cost = Cost { dbus: Ceiling::AtMost(0.0), usd: Ceiling::AtMost(0.0) };
        for shape in Shape::all().filter(|&shape| self.admits_shape(shape, skus)) {
            let photon = self.photon_choices(shape).contains(&true);
            let dbus = self.ceiling(shape, skus, |node| rate(node, shape.kind, photon));
            let capped = dbus.figure().unwrap_or(f64::INFINITY).min(cap);
            cost.dbus = cost.dbus.max(if capped.is_finite() { Ceiling::AtMost(capped) } else { dbus });
            cost.usd = cost.usd.max(match self.ceiling(shape, skus, |node| node.usd_per_hour) {
                Ceiling::Unbounded if cap.is_finite() => Ceiling::Unknown,
                usd => usd,
            });
        }
        cost
    }

    fn ceiling(&self, shape: Shape, skus: Skus, price: impl Fn(&NodeType) -> Option<f64>) -> Ceiling {
        let size = &self.allowed(shape.size_path()).values;
        let workers = if shape.sizing == Sizing::SingleNode { 0.0 } else { size.ceiling().floor() };
        if workers.is_infinite() && !size.is_unknown() {
            return Ceiling::Unbounded;
        }
        let highest_rate = |path| {
            let names = self.allowed(path).values.names()?;
            names.iter().try_fold(0.0, |most: f64, id| Some(most.max(price(skus.get(&id.literal())?)?)))
        };
        let named = shape.supply == Supply::NodeTypes && (shape.kind != Kind::Pipeline || self.requires(attr::NODE));
        let figure = || {
            let worker =
                if workers == 0.0 && self.requires(attr::DRIVER_NODE) { 0.0 } else { highest_rate(attr::NODE)? };
            let copied = if self.requires(attr::DRIVER_NODE) { 0.0 } else { worker };
            Some(total(highest_rate(attr::DRIVER_NODE)?.max(copied), worker, workers))
        };
        figure().filter(|figure| named && figure.is_finite()).map_or(Ceiling::Unknown, Ceiling::AtMost)
    }
}
