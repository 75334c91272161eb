//! What goes wrong around a run: kills, full disks, permissions, links and inputs that never end.
#![cfg(unix)]

mod interruptions;
mod limits;
mod links;
mod secrets;
mod unreadable;
mod untidy;

use serde_json::json;

use crate::fixtures::{SPEC, fixed, pretty, sound};
use crate::sandbox::Sandbox;

/// A few node types of AWS.
const CATALOG: &str = include_str!("../../fuzz/seeds/stored/cloud-catalogs/aws.csv");

/// A spec in a git repository, with a policy that `--fix` repairs.
fn project() -> Sandbox {
    Sandbox::with(&[(".git/HEAD", ""), ("brickguard.yml", SPEC), ("p.json", &repairable())])
}

fn repairable() -> String {
    pretty(&sound(json!({"autotermination_minutes": fixed(90)})))
}
