//! All that a comparison found, and its totals.

use super::cost::{CostChange, Rise};
use super::fail_on::Risks;
use super::item::Item;

/// Every policy, and everything else that changed.
#[derive(Default)]
pub struct Diff {
    pub items: Vec<Item>,
    /// How many clusters of other repositories name a policy in a way that does not tell which.
    pub undecided_clusters: usize,
    pub costs: Vec<CostChange>,
    /// False for the differences from a snapshot, which holds too little to tell a cost.
    pub is_priced: bool,
}

impl Diff {
    pub fn risks(&self) -> Risks {
        self.items.iter().map(Item::risks).collect()
    }

    /// Of jobs, pipelines, clusters and warehouses.
    pub fn hourly_rise(&self) -> Rise {
        self.costs.iter().filter(|change| !change.is_ceiling()).map(|change| change.hourly_rise).sum()
    }

    pub fn monthly_rise(&self) -> Rise {
        self.costs.iter().map(|change| change.monthly_rise).sum()
    }

    /// The greatest rise in the hourly ceiling of a policy. `None` if no policy that stays or comes has another.
    pub fn ceiling_rise(&self) -> Option<Rise> {
        let ceilings = self.costs.iter().filter(|change| change.is_ceiling() && change.hourly.new.is_some());
        ceilings.map(|change| change.hourly_rise).reduce(|one, other| Rise {
            known: one.known.max(other.known),
            is_partial: one.is_partial || other.is_partial,
        })
    }

    /// Whether the known month rises by more than this, to the cent, or a known cost becomes unknown.
    pub fn costs_more_than(&self, dollars: f64) -> bool {
        self.monthly_rise().known > dollars + 0.005 || self.costs.iter().any(|change| change.becomes_unknown)
    }
}
