//! The attributes that a policy can limit.

use super::sets::{Domain, Scalar};
use crate::sku::Cloud;
use crate::source;

pub const USE_ML: &str = "use_ml_runtime";
pub const APPLY_DEFAULTS: &str = "apply_policy_default_values";
pub const CLUSTER_TYPE: &str = "cluster_type";
pub const IDLE: &str = "autotermination_minutes";
pub const MODE: &str = "data_security_mode";
pub const WORKERS: &str = "num_workers";
pub const MIN_WORKERS: &str = "autoscale.min_workers";
pub const MAX_WORKERS: &str = "autoscale.max_workers";
pub const NODE: &str = "node_type_id";
pub const DRIVER_NODE: &str = "driver_node_type_id";
pub const POOL: &str = "instance_pool_id";
pub const DRIVER_POOL: &str = "driver_instance_pool_id";
pub const ALTERNATES: &str = "worker_node_type_flexibility.alternate_node_type_ids";
pub const DRIVER_ALTERNATES: &str = "driver_node_type_flexibility.alternate_node_type_ids";
pub const ENGINE: &str = "runtime_engine";
pub const VERSION: &str = "spark_version";
pub const SINGLE_NODE: &str = "is_single_node";
pub const DBUS: &str = "dbus_per_hour";
pub const TAGS: &str = "custom_tags.";

/// The attributes that say how many machines a cluster has, and of what kind.
pub const SIZE_AND_MACHINES: [&str; 7] = [WORKERS, MIN_WORKERS, MAX_WORKERS, NODE, DRIVER_NODE, POOL, DRIVER_POOL];

/// A long-term-support runtime, for where a cluster needs one and nobody named one.
pub const EXAMPLE_VERSION: &str = "17.3.x-scala2.13";

/// Why a question about an `auto:` version has no answer.
pub const AUTO_VERSION_UNKNOWN: &str = "what an `auto:` version stands for is known only to the workspace";

pub fn is_auto_version(version: &str) -> bool {
    version.starts_with("auto:")
}

pub fn any_moves(versions: &[Scalar]) -> bool {
    versions.iter().any(|version| is_auto_version(&version.literal()))
}

/// The least guarded first, so that a witness shows the worst that is admitted.
pub const MODES: &[&str] = &[
    "NONE",
    "USER_ISOLATION",
    "DATA_SECURITY_MODE_STANDARD",
    "DATA_SECURITY_MODE_AUTO",
    "LEGACY_TABLE_ACL",
    "LEGACY_PASSTHROUGH",
    "LEGACY_SINGLE_USER",
    "LEGACY_SINGLE_USER_STANDARD",
    "SINGLE_USER",
    "DATA_SECURITY_MODE_DEDICATED",
];

/// The other name of an access mode.
pub fn alias(mode: &str) -> Option<&'static str> {
    match mode {
        "SINGLE_USER" => Some("DATA_SECURITY_MODE_DEDICATED"),
        "DATA_SECURITY_MODE_DEDICATED" => Some("SINGLE_USER"),
        "USER_ISOLATION" => Some("DATA_SECURITY_MODE_STANDARD"),
        "DATA_SECURITY_MODE_STANDARD" => Some("USER_ISOLATION"),
        _ => None,
    }
}

macro_rules! attributes {
    ($($domain:expr => $($path:literal)*;)*) => {
        /// Every path but those under a map. `*` stands for an array index.
        pub const PATHS: &[&str] = &[$($($path,)*)*];

        fn listed(path: &str) -> Option<Domain> {
            match path {
                $($($path)|* => Some($domain),)*
                _ => None,
            }
        }
    };
}

attributes! {
    Domain::Minutes => "autotermination_minutes";
    Domain::Choice(MODES) => "data_security_mode";
    Domain::Choice(&["all-purpose", "job", "dlt"]) => "cluster_type";
    Domain::Choice(&["PHOTON", "STANDARD"]) => "runtime_engine";
    Domain::Name => "node_type_id" "driver_node_type_id" "instance_pool_id" "driver_instance_pool_id" "spark_version";
    Domain::Real => "dbus_per_hour" "azure_attributes.spot_bid_max_price";
    Domain::Count => "num_workers" "autoscale.min_workers" "autoscale.max_workers" "remote_disk_throughput"
        "total_initial_remote_disk_size" "aws_attributes.first_on_demand" "aws_attributes.spot_bid_price_percent"
        "aws_attributes.ebs_volume_count" "aws_attributes.ebs_volume_size" "aws_attributes.ebs_volume_iops"
        "aws_attributes.ebs_volume_throughput" "azure_attributes.first_on_demand" "gcp_attributes.boot_disk_size"
        "gcp_attributes.local_ssd_count" "gcp_attributes.first_on_demand";
    Domain::Flag => "enable_elastic_disk" "enable_local_disk_encryption" "workload_type.clients.jobs"
        "workload_type.clients.notebooks" "is_single_node" "use_ml_runtime" "gcp_attributes.use_preemptible_executors";
    Domain::Text => "worker_node_type_flexibility.alternate_node_type_ids"
        "driver_node_type_flexibility.alternate_node_type_ids" "worker_node_type_flexibility.aws_context_id"
        "driver_node_type_flexibility.aws_context_id" "docker_image.url" "docker_image.basic_auth.username"
        "docker_image.basic_auth.password" "cluster_name" "single_user_name" "kind" "dependency_mode"
        "cluster_log_conf.type" "cluster_log_conf.path" "cluster_log_conf.region" "aws_attributes.availability"
        "aws_attributes.zone_id" "aws_attributes.instance_profile_arn" "aws_attributes.ebs_volume_type"
        "azure_attributes.availability" "azure_attributes.capacity_reservation_group"
        "azure_attributes.log_analytics_info.log_analytics_workspace_id"
        "azure_attributes.log_analytics_info.log_analytics_primary_key" "gcp_attributes.availability"
        "gcp_attributes.zone_id" "gcp_attributes.google_service_account" "gcp_attributes.confidential_compute_type"
        "ssh_public_keys.*" "init_scripts.*.workspace.destination" "init_scripts.*.volumes.destination"
        "init_scripts.*.s3.destination" "init_scripts.*.s3.region" "init_scripts.*.abfss.destination"
        "init_scripts.*.gcs.destination" "init_scripts.*.dbfs.destination" "init_scripts.*.file.destination";
}

pub const MAPS: [&str; 3] = ["spark_conf.", "spark_env_vars.", TAGS];

/// `None` for a path that Databricks is not known to have.
pub fn known(path: &str) -> Option<Domain> {
    if MAPS.iter().any(|map| path.len() > map.len() && path.starts_with(map)) {
        return Some(Domain::Text);
    }
    listed(path).or_else(|| listed(&Indexed::of(path)?.at("*")))
}

pub fn domain(path: &str) -> Domain {
    known(path).unwrap_or(Domain::Text)
}

/// False for numbers, flags, choices and names of machines, where no secret can stand.
pub fn takes_any_text(path: &str) -> bool {
    domain(path) == Domain::Text
}

/// The one cloud that has this attribute.
pub fn cloud(path: &str) -> Option<Cloud> {
    Cloud::ALL
        .into_iter()
        .find(|cloud| path.strip_prefix(cloud.id()).is_some_and(|rest| rest.starts_with("_attributes.")))
}

/// The path that an unknown one is most likely a misspelling of.
pub fn nearest(path: &str) -> Option<String> {
    let under_map = || {
        let (map, key) = path.split_once('.')?;
        Some(format!("{}{key}", source::nearest(&format!("{map}."), MAPS)?))
    };
    source::nearest(path, PATHS.iter().copied()).map(str::to_owned).or_else(under_map)
}

pub use crate::source::secrets::REDACTED;

/// Whether a value at this path may be a secret when it comes from a plan or an export.
pub fn is_secret(path: &str) -> bool {
    ["spark_conf", "spark_env_vars"].iter().any(|map| path.starts_with(map))
        || path.ends_with("password")
        || path.ends_with("primary_key")
}

/// Whether a path has `*` for an array index or a map key.
pub fn is_wildcard(path: &str) -> bool {
    path.ends_with(".*") || Indexed::of(path).is_some_and(|at| at.index == "*")
}

/// A path into an array, such as `init_scripts.0.s3.region`.
#[derive(Clone, Copy)]
pub struct Indexed<'a> {
    array: &'a str,
    /// Digits, or `*`.
    pub index: &'a str,
    field: &'a str,
}

impl<'a> Indexed<'a> {
    #[inline]
    pub fn of(path: &'a str) -> Option<Self> {
        let array = ["init_scripts.", "ssh_public_keys."].into_iter().find(|array| path.starts_with(array))?;
        let rest = &path[array.len()..];
        let (index, field) = rest.split_at(rest.find('.').unwrap_or(rest.len()));
        (index == "*" || index.parse::<u32>().is_ok()).then_some(Self { array, index, field })
    }

    /// How many items the array can have.
    pub fn capacity(self) -> u32 {
        if self.array == "ssh_public_keys." { 10 } else { u32::MAX }
    }

    pub fn at(self, index: impl std::fmt::Display) -> String {
        format!("{}{index}{}", self.array, self.field)
    }
}
