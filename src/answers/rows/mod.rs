//! The rows of `list` and `who-can`. The fields of each struct are its columns, and `None` means unknown.

mod compute;
mod disabled;
mod files;
mod grants;
mod jobs;
mod reach;
mod securable;
mod who_can;

use serde::Serialize;

pub use compute::{clusters, pipelines, policies, warehouses};
pub use disabled::switched_off;
pub use files::files;
pub use grants::grants;
pub use jobs::jobs;
pub use reach::reach;
pub use who_can::{who_can, who_can_use};

use super::estimate::{Estimate, Estimator};
use super::usable::Usable;
use crate::cost::{Amount, Hourly};
use crate::project::Project;
use crate::source::Span;
use crate::unity::effective::Standing;

/// A note names at most this many of one thing.
const NAMED_IN_A_NOTE: usize = 10;

/// The columns that every row has.
#[derive(Default, Serialize)]
pub struct Head {
    name: String,
    target: Option<String>,
    file: String,
    line: usize,
}

impl Head {
    pub fn new(name: impl Into<String>, target: Option<&str>, span: &Span) -> Self {
        Self { name: name.into(), target: target.map(str::to_owned), file: span.source.name(), line: span.line() }
    }

    fn of(usable: &Usable) -> Self {
        Self::new(&usable.name, usable.target, usable.span)
    }
}

fn rounded(figure: f64, decimals: i32) -> f64 {
    let scale = 10_f64.powi(decimals);
    (figure * scale).round() / scale
}

fn whole(amount: &Amount, decimals: i32) -> Option<f64> {
    amount.whole().map(|figure| rounded(figure, decimals))
}

fn known_part(amount: &Amount, decimals: i32) -> Option<f64> {
    (amount.known > 0.0 || amount.gaps.is_empty()).then(|| rounded(amount.known, decimals))
}

#[derive(Default, Serialize)]
struct HourlyColumns {
    dbus_per_hour: Option<f64>,
    known_dbus_per_hour: Option<f64>,
    usd_per_hour: Option<f64>,
    known_usd_per_hour: Option<f64>,
    /// Why a figure is null.
    unknown: Vec<String>,
}

impl HourlyColumns {
    fn of(Hourly { dbus, usd }: &Hourly) -> Self {
        Self {
            dbus_per_hour: whole(dbus, 4),
            known_dbus_per_hour: known_part(dbus, 4),
            usd_per_hour: whole(usd, 4),
            known_usd_per_hour: known_part(usd, 4),
            unknown: usd.gaps.iter().map(ToString::to_string).collect(),
        }
    }
}

#[derive(Default, Serialize)]
struct CostColumns {
    #[serde(flatten)]
    hourly: HourlyColumns,
    max_usd_per_month: Option<f64>,
    known_max_usd_per_month: Option<f64>,
}

impl CostColumns {
    fn of(Estimate { hourly, monthly, .. }: &Estimate) -> Self {
        let unknown = monthly.gaps.iter().map(ToString::to_string).collect();
        Self {
            hourly: HourlyColumns { unknown, ..HourlyColumns::of(hourly) },
            max_usd_per_month: whole(monthly, 2),
            known_max_usd_per_month: known_part(monthly, 2),
        }
    }
}

fn estimators(projects: &[Project]) -> impl Iterator<Item = Estimator<'_>> {
    projects.iter().flat_map(|project| {
        project.targets.iter().map(|target| {
            let pricing =
                project.config.pricing(target.deployment.environment(), project.context_of(target).skus.cloud);
            Estimator::new(target, pricing, project.config.today)
        })
    })
}

fn standing_in_words(standing: Standing) -> &'static str {
    match standing {
        Standing::Holds => "holds",
        Standing::CanGrant => "can grant itself",
        Standing::Files => "files",
    }
}

fn owned(names: &[&str]) -> Vec<String> {
    names.iter().map(|name| name.to_string()).collect()
}
