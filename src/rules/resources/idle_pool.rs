//! `idle-pool`

use crate::finding::{Finding, Rule};
use crate::project::{Project, Target};
use crate::rules::input::unchecked::unknown_value;
use crate::rules::{Definition, Hook};
use crate::source::walk;

pub const RULE: Definition = Definition {
    summary: "An instance pool keeps no machines running while they are idle.",
    why: "A pool never lets go of its `min_idle_instances`. They use no DBUs, so they do not show in Databricks' \
          billing, but the cloud charges for them day and night.",
    fix: "Set `min_idle_instances` to 0. If a quick start is worth the cost, say so under `exceptions`.",
    hooks: &[Hook::Target(check_target)],
};

const MIN_IDLE: &str = "min_idle_instances";

fn check_target(_: &Project, target: &Target, findings: &mut Vec<Finding>) {
    for pool in target.deployment.pools() {
        let Some(least) = walk::given(&pool.body, MIN_IDLE) else { continue };
        let count = least.scalar_text().and_then(|text| text.parse::<f64>().ok()).unwrap_or_default();
        if let Some(unknown) = least.as_unknown() {
            findings.push(unknown_value(&least.span, MIN_IDLE, &unknown.reason).subject(pool.key.as_str()));
        } else if count > 0.0 {
            let machines = match walk::text(&pool.body, "node_type_id") {
                "" => "of its machines".to_owned(),
                node_type => format!("`{node_type}`"),
            };
            let message = format!("the pool keeps {count} {machines} running while idle");
            let mut finding = Finding::new(Rule::IdlePool, &least.span, message).attribute(MIN_IDLE);
            finding.set_magnitude(count);
            findings.push(finding.subject(pool.key.as_str()).help(format!("set `{MIN_IDLE}` to 0")));
        }
    }
}
