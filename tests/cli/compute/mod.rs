//! What Databricks refuses in clusters, jobs, pipelines and warehouses, and the other rules on them.

mod environments;
mod faults;
mod forms;
mod guardrails;
mod reported;
mod rules;
mod runtimes;
mod startable;

use crate::docs::repository;
use crate::sandbox::{Run, Sandbox, read_tree};

const TODAY: &str = "--today 2027-01-02";
const HEAD: &str = "bundle: {name: shop}\nworkspace: {host: 'https://shop.cloud.databricks.com'}\n";

/// A bundle on AWS whose `databricks.yml` goes on with `text`.
fn bundle(text: &str) -> Sandbox {
    Sandbox::with(&[("databricks.yml", &format!("{HEAD}{text}\n"))])
}

/// The project in a folder under `cases/`.
fn case(folder: &str) -> Sandbox {
    let files = read_tree(&repository(&format!("tests/cli/compute/cases/{folder}")));
    assert!(!files.is_empty(), "{folder}");
    Sandbox::with(&Vec::from_iter(files.iter().map(|(name, text)| (name.as_str(), text.as_str()))))
}

/// The findings of one rule, each as `severity subject:line`.
fn of_rule(run: &Run, rule: &str) -> Vec<String> {
    let found = run.findings().into_iter().filter(|finding| finding["rule"] == rule);
    let describe = |finding: serde_json::Value| {
        format!(
            "{} {}:{}",
            finding["severity"].as_str().unwrap(),
            finding["subject"].as_str().unwrap(),
            finding["line"]
        )
    };
    found.map(describe).collect()
}
