//! What a change does to the cost. Both sides use the old side's prices, so that no change can price itself.

use std::path::Path;
use std::ptr;

use rustc_hash::{FxHashMap, FxHashSet};

use super::change::Detail;
use super::item::Item;
use super::pair::Pair;
use super::policies::NamedPolicy;
use super::resources::Deployed;
use super::scope::Side;
use super::subject::{Subject, Topic};
use crate::answers::estimate::{Estimate, Estimator};
use crate::cost::{Amount, Gap, HOURS_PER_MONTH, Pricing};
use crate::model::ResourceKind;
use crate::project::Project;
use crate::sku::{Catalogs, Cloud};

/// The dollars of one resource, or the ceiling of one policy, at the old side's prices.
pub struct CostChange {
    pub subject: Subject,
    pub hourly: Pair<Amount>,
    /// Neither side for a policy.
    pub monthly: Pair<Amount>,
    /// What this adds to the totals.
    pub hourly_rise: Rise,
    pub monthly_rise: Rise,
    pub becomes_unknown: bool,
}

impl CostChange {
    pub fn is_ceiling(&self) -> bool {
        self.subject.topic == Topic::Policy
    }
}

/// A change in dollars. It is negative for a saving.
#[derive(Clone, Copy, Default)]
pub struct Rise {
    pub known: f64,
    /// An unknown amount comes on top.
    pub is_partial: bool,
}

impl std::iter::Sum for Rise {
    fn sum<I: Iterator<Item = Rise>>(all: I) -> Self {
        all.fold(Self::default(), |sum, rise| Self {
            known: sum.known + rise.known,
            is_partial: sum.is_partial || rise.is_partial,
        })
    }
}

const UNKNOWN: Rise = Rise { known: 0.0, is_partial: true };

/// The project of the old side whose prices hold, and the target that they are taken from.
#[derive(Clone, Copy)]
struct PricesFrom<'a> {
    project: Option<&'a Project>,
    target: Option<&'a str>,
}

/// The addresses of a target and of the project that prices it, and the target that the prices are taken from.
type EstimatorKey<'a> = (usize, Option<usize>, Option<&'a str>);

pub struct Costs<'a> {
    /// The old side's projects, by the directory of their spec.
    old_projects: FxHashMap<String, &'a Project>,
    /// For where the old side has no project at all.
    built_in: &'a Catalogs,
    estimators: FxHashMap<EstimatorKey<'a>, Estimator<'a>>,
}

impl<'a> Costs<'a> {
    pub fn new(old: &Side<'a>, built_in: &'a Catalogs) -> Self {
        let mut projects = old.projects.clone();
        // Of two in one directory, the one with a spec comes last and stays.
        projects.sort_by_key(|project| project.spec().is_some());
        let old_projects = projects.into_iter().map(|project| (old.directory_of(project), project)).collect();
        Self { old_projects, built_in, estimators: FxHashMap::default() }
    }

    /// What is new gets the prices of the spec that governed its directory before.
    fn for_added(&self, directory: &str, target: Option<&'a str>) -> PricesFrom<'a> {
        let project = Path::new(directory).ancestors().find_map(|above| self.old_projects.get(above.to_str()?));
        PricesFrom { project: project.copied(), target }
    }

    fn pricing(&self, from: PricesFrom<'a>, cloud: Option<Cloud>) -> Pricing<'a> {
        let catalogs = from.project.map_or(self.built_in, |project| &project.config.catalogs);
        let prices = from.project.and_then(|project| project.config.pricing(from.target, None).prices);
        Pricing { skus: catalogs.on(cloud), prices }
    }

    pub fn of_policy(&self, pair: Pair<&'a NamedPolicy<'a>>) -> Option<CostChange> {
        let latest = pair.latest()?;
        let from = match pair.old {
            Some(old) => PricesFrom { project: Some(old.project), target: old.loaded.environment.as_deref() },
            None => self.for_added(&latest.subject.directory, latest.loaded.environment.as_deref()),
        };
        let hourly = pair.map(|named| {
            let rules = named.rules();
            self.pricing(from, rules.skus.cloud).policy(rules.policy).usd
        });
        let has_figure = hourly.as_ref().sides().any(|usd| usd.known > 0.0);
        // With no limit on one side, the figure that is known there is no ceiling to subtract.
        let is_open = |usd: &Amount| usd.gaps.iter().any(|gap| !matches!(gap, Gap::Unpriced(_)));
        let is_comparable = hourly.as_ref().zip().is_none_or(|(old, new)| is_open(old) == is_open(new));
        (has_figure && hourly.old != hourly.new).then(|| CostChange {
            subject: latest.subject.clone(),
            hourly_rise: if is_comparable { rise(hourly.as_ref()) } else { UNKNOWN },
            hourly,
            monthly: Pair { old: None, new: None },
            monthly_rise: Rise::default(),
            becomes_unknown: false,
        })
    }

    pub fn of_resource(&mut self, pair: Pair<&'a Deployed<'a>>) -> Option<CostChange> {
        let latest = pair.latest().filter(|deployed| deployed.resource.kind.is_compute())?;
        let from = match pair.old {
            Some(old) => PricesFrom { project: Some(old.project), target: environment_of(old) },
            None => self.for_added(&latest.subject.directory, environment_of(latest)),
        };
        let [old, new] = [pair.old, pair.new].map(|deployed| self.estimate(deployed?, from));
        if old == new {
            return None;
        }
        let estimates = Pair { old: old.as_ref(), new: new.as_ref() };
        let hourly = estimates.map(|estimate| estimate.hourly.usd.clone());
        let monthly = estimates.map(|estimate| estimate.monthly.clone());
        // Letting a cluster or warehouse stop makes its month unknown, though that can only lower it.
        let can_only_fall = latest.resource.kind != ResourceKind::Job
            && estimates.zip().is_some_and(|(old, new)| {
                new.hourly.usd.whole().is_some_and(|usd| usd * HOURS_PER_MONTH <= old.monthly.known + 0.005)
            });
        let loses_month = loses_a_part(monthly.as_ref());
        let mut monthly_rise = rise(monthly.as_ref());
        if loses_month {
            // What is no longer known was not saved, so it offsets no rise elsewhere.
            monthly_rise.known = monthly_rise.known.max(0.0);
        }
        let without_shared = estimates.map(|Estimate { hourly, shared_usd_per_hour, .. }| Amount {
            known: hourly.usd.known - shared_usd_per_hour,
            gaps: hourly.usd.gaps.clone(),
        });
        Some(CostChange {
            subject: latest.subject.clone(),
            hourly_rise: rise(without_shared.as_ref()),
            monthly_rise,
            becomes_unknown: loses_a_part(hourly.as_ref()) || (loses_month && !can_only_fall),
            hourly,
            monthly,
        })
    }

    fn estimate(&mut self, deployed: &'a Deployed<'a>, from: PricesFrom<'a>) -> Option<Estimate> {
        let project = deployed.project;
        let Some(target) = deployed.target else {
            let pricing = self.pricing(from, project.config.declared_cloud(deployed.subject.target.as_deref()));
            return Some(Estimate::of_warehouse_alone(&deployed.resource.body, pricing));
        };
        let pricing = self.pricing(from, project.context_of(target).skus.cloud);
        let key =
            (ptr::from_ref(target).addr(), from.project.map(|project| ptr::from_ref(project).addr()), from.target);
        let estimator =
            self.estimators.entry(key).or_insert_with(|| Estimator::new(target, pricing, project.config.today));
        estimator.resource(&deployed.resource)
    }
}

fn environment_of<'a>(deployed: &'a Deployed) -> Option<&'a str> {
    deployed.target.map_or(deployed.subject.target.as_deref(), |target| target.deployment.environment())
}

/// What may have moved into a file that cannot be read was not saved.
pub fn doubt_savings(costs: &mut [CostChange], items: &[Item]) {
    let is_out_of_sight =
        |item: &&Item| item.changes.iter().any(|change| matches!(change.detail, Detail::OutOfSight { .. }));
    let hidden: FxHashSet<String> = items.iter().filter(is_out_of_sight).map(|item| item.subject.to_string()).collect();
    for cost in costs.iter_mut().filter(|cost| !cost.is_ceiling() && hidden.contains(&cost.subject.to_string())) {
        let unknown = Amount::unknown(Gap::other("a file that cannot be read"));
        cost.becomes_unknown = cost.hourly.old.as_ref().is_some_and(|usd| usd.known > 0.0);
        (cost.hourly.new, cost.monthly.new) = (Some(unknown.clone()), Some(unknown));
        (cost.hourly_rise, cost.monthly_rise) = (UNKNOWN, UNKNOWN);
    }
}

fn rise(amounts: Pair<&Amount>) -> Rise {
    let known = amounts.map(|amount| amount.known);
    Rise {
        known: known.new.unwrap_or(0.0) - known.old.unwrap_or(0.0),
        is_partial: amounts.sides().any(|amount| !amount.gaps.is_empty()),
    }
}

/// Whether something was known of it, and it now has a gap that it had not.
fn loses_a_part(amounts: Pair<&Amount>) -> bool {
    amounts.zip().is_some_and(|(old, new)| (old.known > 0.0 || old.gaps.is_empty()) && !new.gaps.is_subset(&old.gaps))
}
