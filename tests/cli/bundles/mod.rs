//! Bundles: how they resolve, and what `check` finds in them.

mod clusters;
mod generated;
mod links;
mod membership;
mod one_model;
mod properties;
mod resolve;
mod warehouses;

use crate::sandbox::{Run, Sandbox};

/// A policy that holds the default guardrails on AWS, with more rules after it.
fn definition(more: &str) -> String {
    format!(
        r#"{{"node_type_id": {{"type": "allowlist", "values": ["m5.xlarge", "m5.2xlarge"]}},
          "driver_node_type_id": {{"type": "allowlist", "values": ["m5.xlarge", "m5.2xlarge"]}},
          "instance_pool_id": {{"type": "forbidden"}}, "driver_instance_pool_id": {{"type": "forbidden"}},
          "worker_node_type_flexibility.alternate_node_type_ids": {{"type": "fixed", "value": ""}},
          "driver_node_type_flexibility.alternate_node_type_ids": {{"type": "fixed", "value": ""}},
          "aws_attributes.ebs_volume_count": {{"type": "fixed", "value": 1}}, "data_security_mode": {{"type": "fixed", "value": "SINGLE_USER"}},
          "custom_tags.domain": {{"type": "fixed", "value": "sales"}},
          "custom_tags.environment": {{"type": "fixed", "value": "any"}},
          {more}}}"#
    )
}

const FOR_JOBS: &str = r#""cluster_type": {"type": "fixed", "value": "job"},
          "num_workers": {"type": "range", "maxValue": 4}"#;

/// A bundle on AWS whose policy `p` has the rules in `more`. Its `databricks.yml` goes on with `text`.
fn project(more: &str, text: &str) -> Sandbox {
    let policy =
        format!("resources:\n  cluster_policies:\n    p:\n      name: Team\n      definition: {}", definition(more));
    let head = "bundle: {name: shop}\ninclude: [policy.yml]\nworkspace: {host: 'https://a.cloud.databricks.com'}";
    let text = text.replace("POLICY", "'${resources.cluster_policies.p.id}'");
    Sandbox::with(&[("policy.yml", &policy), ("databricks.yml", &format!("{head}{text}\n"))])
}

/// `check` finds just what the comments in `databricks.yml` say, as in `# <- RULE [TARGET], RULE`.
/// A finding with no target in its comment is in `default`. Every classic job is `classic-compute` too.
/// The clusters and jobs are sketches, so what they lack to deploy counts only where it is marked.
#[track_caller]
fn finds_as_marked(project: &Sandbox, arguments: &str) -> Run {
    let mut expected = Vec::new();
    for (line, text) in (1..).zip(project.read("databricks.yml").lines()) {
        for mark in text.split_once("# <- ").into_iter().flat_map(|(_, marks)| marks.split(", ")) {
            let (rule, target) = mark.split_once(' ').unwrap_or((mark, "[default]"));
            expected.push(format!("{rule} databricks.yml:{line} {target}"));
        }
    }
    let run = project.check(arguments);
    let mut found = run.places();
    let is_about_a_sketch = |place: &String| {
        ["cluster-invalid", "job-invalid", "runtime-unsupported"].iter().any(|rule| place.starts_with(rule))
    };
    found.retain(|place| {
        !place.starts_with("classic-compute") && (expected.contains(place) || !is_about_a_sketch(place))
    });
    found.sort();
    expected.sort();
    assert_eq!(found, expected, "{}", run.stdout);
    run
}
