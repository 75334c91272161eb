//! Mistakes in how a request is written, which no policy mends.

use super::{Candidate, Remedy};
use crate::compute::body::{Limit, choices, exclusive, known, lacks, limits, required};
use crate::compute::runtime::{Variant, Version};
use crate::compute::{Fault, Problem, library};
use crate::policy::attribute as attr;
use crate::source::{Node, walk};

const ZONE: &str = "aws_attributes.zone_id";
const CHOICES: [(&str, &str); 8] = [
    ("runtime_engine", "STANDARD PHOTON NULL"),
    ("kind", "CLASSIC_PREVIEW"),
    ("dependency_mode", "DEPENDENCY_MODE_AUTO DEPENDENCY_MODE_CLUSTER_LIBRARIES DEPENDENCY_MODE_ENVIRONMENTS"),
    ("autoscale.mode", "ENHANCED LEGACY"),
    ("aws_attributes.availability", "ON_DEMAND SPOT SPOT_WITH_FALLBACK"),
    ("aws_attributes.ebs_volume_type", "GENERAL_PURPOSE_SSD THROUGHPUT_OPTIMIZED_HDD"),
    ("azure_attributes.availability", "ON_DEMAND_AZURE SPOT_AZURE SPOT_WITH_FALLBACK_AZURE"),
    ("gcp_attributes.availability", "ON_DEMAND_GCP PREEMPTIBLE_GCP PREEMPTIBLE_WITH_FALLBACK_GCP"),
];

pub fn check(cluster: &Candidate, spec: &Node, problems: &mut Vec<Problem>) {
    if attr::is_auto_version(walk::text(spec, attr::VERSION)) && !cluster.is_pipeline() {
        let variant = if cluster.is_ml() { Variant::CpuMl } else { Variant::Plain };
        let message = "only a policy can name an `auto:` runtime; a cluster must name the version";
        let mut problem =
            cluster.problem(Fault::AutoVersion, attr::VERSION, message, &[Remedy::Runtime(variant, Version::EARLIEST)]);
        if cluster.policy().and_then(|policy| policy.element(attr::VERSION)).is_some_and(|element| element.fixed) {
            problem.help = "leave `spark_version` out, and the policy supplies it".into();
        }
        problems.push(problem);
    }
    choices(spec, &CHOICES, problems);
    library::check(spec, problems);
    // A policy may supply a destination.
    if matches!(cluster.governed, super::Governed::No) {
        let table = [("init_scripts.*.*", "destination"), ("cluster_log_conf.*", "destination")];
        required(Fault::SettingIncomplete, spec, &table, problems);
    }
    limits(
        Fault::ClusterLimit,
        spec,
        &[("custom_tags", Limit::Items(45)), ("ssh_public_keys", Limit::Items(10))],
        problems,
    );
    if let Some(logs) = known(spec, "cluster_log_conf")
        && let Some(problem) = exclusive(Fault::Destination, logs, &["dbfs", "s3", "volumes"])
    {
        problems.push(Problem { attribute: "cluster_log_conf".into(), ..problem });
    }
    for (path, prefix) in
        [("cluster_log_conf.volumes.destination", "/Volumes/"), ("cluster_log_conf.dbfs.destination", "dbfs:/")]
    {
        if let Some(place) = known(spec, path)
            && place.as_str().is_some_and(|text| !text.starts_with(prefix) && !text.starts_with("dbfs:/Volumes/"))
        {
            problems.push(Problem::new(
                Fault::ScriptPath,
                &place.span,
                path,
                format!("`{path}` should start with `{prefix}`"),
            ));
        }
    }
    for pattern in ["cluster_log_conf.s3", "init_scripts.*.s3"] {
        walk::each(spec, pattern, &mut |s3| {
            if s3.as_map().is_some() && lacks(s3, "region") && lacks(s3, "endpoint") && !may_supply_region(cluster) {
                let message = "an S3 destination needs `region` or `endpoint`";
                problems.push(Problem::new(Fault::Destination, &s3.span, pattern, message));
            }
        });
    }
    if let Some(zone) = known(spec, ZONE)
        && zone
            .as_str()
            .is_some_and(|name| name.split('-').count() == 3 && name.ends_with(|c: char| c.is_ascii_digit()))
    {
        let message = "`zone_id` names a region; a zone's name ends in a letter";
        problems.push(cluster.problem(Fault::ZoneDoubtful, ZONE, message, &[Remedy::Set(&[(ZONE, "auto")])]));
    }
    if known(spec, attr::DRIVER_POOL).is_some() && cluster.lacks(attr::POOL) {
        let message = "`driver_instance_pool_id` needs `instance_pool_id`";
        problems.push(cluster.problem(Fault::PoolAndSetting, attr::DRIVER_POOL, message, &[]));
    }
    beside_pool(cluster, spec, problems);
}

fn may_supply_region(cluster: &Candidate) -> bool {
    let policy_has_one =
        cluster.policy().is_some_and(|policy| policy.elements.keys().any(|path| path.ends_with(".region")));
    policy_has_one || matches!(cluster.governed, super::Governed::Unseen)
}

/// The CLI and the Terraform provider remove these first, except from the clusters of loops and pipelines.
fn beside_pool(cluster: &Candidate, spec: &Node, problems: &mut Vec<Problem>) {
    if walk::given(spec, attr::POOL).is_none() || spec.get("cluster_id").is_some() {
        return;
    }
    let is_known = known(spec, attr::POOL).is_some();
    for (path, is_confirmed) in [
        (attr::NODE, true),
        ("enable_elastic_disk", false),
        (attr::DRIVER_NODE, false),
        (ZONE, false),
        ("aws_attributes.availability", false),
    ] {
        if known(spec, path).is_some_and(|value| value.as_bool() != Some(false)) {
            let fault = if is_confirmed && is_known { Fault::PoolAndNodeType } else { Fault::PoolAndSetting };
            let message = format!("`{path}` cannot be set beside a pool, which decides it");
            problems.push(cluster.problem(fault, path, message, &[Remedy::Remove(path), Remedy::Remove(attr::POOL)]));
        }
    }
}
