//! The most that a policy lets one cluster cost an hour.

use std::collections::BTreeSet;

use super::prices::{Pricing, Usage};
use super::{Amount, Gap, Hourly};
use crate::policy::{Kind, Policy, Shape, Sizing, Supply, attribute as attr};

/// A machine or a cluster that is priced in full.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
struct Price {
    dbus: f64,
    usd: f64,
}

/// The highest DBUs and the highest dollars among the clusters seen so far, which need not be those of one cluster.
struct Search<'a> {
    pricing: &'a Pricing<'a>,
    policy: &'a Policy,
    /// The policy's `dbus_per_hour`; infinite if it has none.
    most_dbus: f64,
    highest: Price,
    gaps: BTreeSet<Gap>,
}

impl Pricing<'_> {
    /// The most expensive cluster that the policy admits, among those whose machines have a price.
    pub fn policy(&self, policy: &Policy) -> Hourly {
        let most_dbus = policy.allowed(attr::DBUS).values.ceiling();
        let mut search = Search { pricing: self, policy, most_dbus, highest: Price::default(), gaps: BTreeSet::new() };
        for shape in Shape::all().filter(|&shape| policy.admits_shape(shape, self.skus)) {
            for photon in policy.photon_choices(shape) {
                search.add_shape(shape, Usage::new(shape.kind, photon, ""));
            }
        }
        let Search { highest, gaps, .. } = search;
        let is_open = gaps.iter().any(|gap| !matches!(gap, Gap::Unpriced(_)));
        let dbus = match policy.cost(self.skus).dbus.figure() {
            // Here the DBUs have a ceiling that does not depend on the missing prices.
            Some(ceiling) if is_open || (!gaps.is_empty() && ceiling < most_dbus) => Amount::exactly(ceiling),
            _ => Amount { known: highest.dbus, gaps: gaps.clone() },
        };
        Hourly { dbus, usd: Amount { known: highest.usd, gaps } }
    }
}

impl Search<'_> {
    fn add_shape(&mut self, shape: Shape, usage: Usage) {
        if shape.supply == Supply::Pool {
            self.gaps.insert(Gap::other("pools are allowed"));
            return;
        }
        let sizes = &self.policy.allowed(shape.size_path()).values;
        let most_workers = if shape.sizing == Sizing::SingleNode { 0.0 } else { sizes.ceiling().floor() };
        if most_workers.is_infinite() && self.most_dbus.is_infinite() {
            self.gaps.insert(Gap::other(if sizes.is_unknown() { "an unknown size" } else { "no limit on workers" }));
            return;
        }
        if !self.policy.requires(attr::NODE) && shape.kind == Kind::Pipeline {
            self.gaps.insert(Gap::other("the service may pick the node types"));
        }
        let drivers = self.machines(attr::DRIVER_NODE, usage);
        // A driver that is left out gets the workers' type.
        let may_copy = !self.policy.requires(attr::DRIVER_NODE);
        let workers = if most_workers > 0.0 || may_copy { self.machines(attr::NODE, usage) } else { Vec::new() };
        if most_workers == 0.0 {
            drivers.iter().chain(&workers).for_each(|&driver| self.add_cluster(driver, Price::default(), 0.0));
            return;
        }
        for &worker in &workers {
            for driver in drivers.iter().copied().chain(may_copy.then_some(worker)) {
                self.add_cluster(driver, worker, most_workers);
            }
        }
    }

    /// The prices of the node types that a path allows, each once.
    fn machines(&mut self, path: &str, usage: Usage) -> Vec<Price> {
        let Some(node_types) = self.policy.allowed(path).values.names() else {
            self.gaps.insert(Gap::other("node types are not limited to a list"));
            return Vec::new();
        };
        let mut prices = Vec::new();
        for node_type in node_types {
            let Hourly { dbus, usd } = self.pricing.machine(&node_type.literal(), usage);
            if usd.gaps.is_empty() {
                prices.push(Price { dbus: dbus.known, usd: usd.known });
            }
            self.gaps.extend(usd.gaps);
        }
        prices.sort_by(|a, b| a.dbus.total_cmp(&b.dbus).then(b.usd.total_cmp(&a.usd)));
        // Of the types with one DBU rate only the most expensive matters, and there are few rates.
        prices.dedup_by_key(|price| price.dbus);
        prices
    }

    /// With as many workers as the policy's limits on workers and DBUs leave room for.
    fn add_cluster(&mut self, driver: Price, worker: Price, most_workers: f64) {
        // The allowance keeps a cluster that is exactly at the limit from being pushed over it by floating point.
        let room = self.most_dbus - driver.dbus + 1e-6;
        let workers = most_workers.min((room / worker.dbus).floor());
        if room >= 0.0 && workers.is_finite() && (workers >= 1.0 || most_workers == 0.0) {
            self.highest.dbus = self.highest.dbus.max(driver.dbus + workers * worker.dbus);
            self.highest.usd = self.highest.usd.max(driver.usd + workers * worker.usd);
        }
    }
}
