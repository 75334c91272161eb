//! Which files are read, as what, and that nothing of ours is passed over in silence.

mod gitignore;
mod listing;
mod python;
mod recognising;
mod requests;
mod sql;
mod targets;
mod walking;

use serde_json::{Value, json};

use crate::fixtures::{beside_a_sound_policy, fixed, pretty, sound};

/// The findings of `check` on such files, each as `rule file:line`.
fn places(files: &[(&str, &str)]) -> Vec<String> {
    let findings = beside_a_sound_policy(files).check("--cloud azure").findings();
    // These tests grant file access on a location whose path no file gives, so that rule can never be settled.
    let is_of_interest = |finding: &&Value| !finding["message"].as_str().unwrap().contains("`mask-bypass`");
    let place = |f: &Value| format!("{} {}:{}", f["rule"].as_str().unwrap(), f["file"].as_str().unwrap(), f["line"]);
    findings.iter().filter(is_of_interest).map(place).collect()
}

/// A policy whose one finding is `auto-termination`, in line 6.
fn never_stops() -> String {
    pretty(&sound(json!({"autotermination_minutes": fixed(0)})))
}
