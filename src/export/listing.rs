//! The commands whose output makes an export, and how to tell their output apart.

use std::path::Path;

use crate::source::Node;
use crate::unity::Kind;

macro_rules! listings {
    ($($variant:ident $name:literal $command:literal $wrapper:literal $id:literal,)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub enum Listing {
            $($variant,)*
        }

        impl Listing {
            pub const ALL: &[Listing] = &[$(Listing::$variant,)*];

            /// The name of its file, or of the folder of its files.
            pub fn name(self) -> &'static str {
                match self { $(Listing::$variant => $name,)* }
            }

            pub fn command(self) -> &'static str {
                match self { $(Listing::$variant => $command,)* }
            }

            /// The key of its objects in a page of the API. The CLI prints a bare array.
            pub fn wrapper(self) -> &'static str {
                match self { $(Listing::$variant => $wrapper,)* }
            }

            /// The field that each of its objects has.
            pub fn id(self) -> &'static str {
                match self { $(Listing::$variant => $id,)* }
            }
        }
    };
}

listings! {
    Policies "policies" "cluster-policies list" "policies" "policy_id",
    Permissions "policy-permissions" "cluster-policies get-permissions ID" "" "object_id",
    Families "policy-families" "policy-families list" "policy_families" "policy_family_id",
    Clusters "clusters" "clusters list" "clusters" "cluster_id",
    Jobs "jobs" "jobs list --expand-tasks" "jobs" "job_id",
    Pipelines "pipelines" "pipelines list-pipelines" "statuses" "pipeline_id",
    Warehouses "warehouses" "warehouses list" "warehouses" "id",
    Pools "instance-pools" "instance-pools list" "instance_pools" "instance_pool_id",
    ResourcePermissions "permissions" "permissions get TYPE ID" "" "object_id",
    Groups "groups" "groups list" "Resources" "displayName",
    AccountGroups "account-groups" "account groups get ID" "Resources" "displayName",
    Users "users" "users list" "Resources" "userName",
    ServicePrincipals "service-principals" "service-principals list" "Resources" "applicationId",
    InstanceProfiles "instance-profiles" "instance-profiles list" "instance_profiles" "instance_profile_arn",
    Metastore "metastore" "metastores summary" "" "metastore_id",
    Workspace "workspace" "metastores current" "" "workspace_id",
    Credentials "storage-credentials" "storage-credentials list" "storage_credentials" "name",
    ServiceCredentials "service-credentials" "credentials list-credentials --purpose SERVICE" "credentials" "name",
    Locations "external-locations" "external-locations list" "external_locations" "name",
    Catalogs "catalogs" "catalogs list" "catalogs" "name",
    Schemas "schemas" "schemas list CATALOG" "schemas" "name",
    Tables "tables" "tables list CATALOG SCHEMA" "tables" "name",
    Volumes "volumes" "volumes list CATALOG SCHEMA" "volumes" "name",
    Grants "grants" "grants get TYPE NAME" "" "full_name",
    Bindings "bindings" "workspace-bindings get-bindings TYPE NAME" "" "full_name",
}

/// Each listing of securables, its kind, its type in `grants get`, and the field that holds its path.
pub(super) const SECURABLES: [(Listing, Kind, &str, &str); 7] = [
    (Listing::Credentials, Kind::StorageCredential, "storage_credential", ""),
    (Listing::ServiceCredentials, Kind::ServiceCredential, "credential", ""),
    (Listing::Locations, Kind::Location, "external_location", "url"),
    (Listing::Catalogs, Kind::Catalog, "catalog", "storage_root"),
    (Listing::Schemas, Kind::Schema, "schema", "storage_root"),
    (Listing::Tables, Kind::Table, "table", "storage_location"),
    (Listing::Volumes, Kind::Volume, "volume", "storage_location"),
];

impl Listing {
    /// The listing that holds the securables of a kind, if an export has one.
    pub fn of_securables(kind: Kind) -> Option<Self> {
        let kind = if matches!(kind, Kind::View | Kind::MaterializedView) { Kind::Table } else { kind };
        SECURABLES.iter().find(|(_, listed, ..)| *listed == kind).map(|(listing, ..)| *listing)
    }

    /// By its path inside the export: `tables.json`, or any file under `tables/`.
    pub fn named(path: &Path) -> Option<Self> {
        let name = Path::new(path.iter().next()?).file_stem()?.to_str()?.to_ascii_lowercase().replace('_', "-");
        Self::ALL.iter().copied().find(|listing| listing.name() == name)
    }

    /// By the fields of its first object.
    pub fn recognised(root: &Node) -> Option<Self> {
        let objects = Self::ALL.iter().find_map(|listing| root.get(listing.wrapper())).unwrap_or(root).items();
        objects.first().into_iter().chain([root]).find_map(Self::of_object)
    }

    fn of_object(object: &Node) -> Option<Self> {
        let has = |key: &str| object.get(key).is_some();
        let any = |keys: &[&str]| keys.iter().any(|key| has(key));
        let clouds =
            ["aws_iam_role", "azure_managed_identity", "azure_service_principal", "databricks_gcp_service_account"];
        Some(match () {
            () if has("pipeline_id") && any(&["spec", "latest_updates", "creator_user_name", "run_as_user_name"]) => {
                Self::Pipelines
            }
            () if has("job_id") && has("settings") => Self::Jobs,
            () if has("cluster_id") && any(&["spark_version", "cluster_source", "cluster_name"]) => Self::Clusters,
            () if has("policy_id") && any(&["definition", "policy_family_id"]) => Self::Policies,
            () if has("policy_family_id") && has("definition") => Self::Families,
            () if object.get("object_type").and_then(Node::as_str) == Some("cluster-policy") => Self::Permissions,
            () if has("instance_pool_id") && has("instance_pool_name") => Self::Pools,
            () if has("id") && has("cluster_size") => Self::Warehouses,
            () if has("id") && has("userName") => Self::Users,
            () if has("id") && has("applicationId") => Self::ServicePrincipals,
            () if has("id") && has("displayName") && any(&["entitlements", "meta", "members"]) => Self::Groups,
            () if has("instance_profile_arn") => Self::InstanceProfiles,
            () if has("privilege_assignments") => Self::Grants,
            () if has("global_metastore_id") => Self::Metastore,
            () if has("table_type") => Self::Tables,
            () if has("volume_type") => Self::Volumes,
            () if has("url") && has("credential_name") => Self::Locations,
            () if object.get("purpose").and_then(Node::as_str) == Some("SERVICE") => Self::ServiceCredentials,
            () if has("name") && any(&clouds) => Self::Credentials,
            () if has("name") && has("catalog_name") => Self::Schemas,
            () if has("name") && has("catalog_type") => Self::Catalogs,
            () => return None,
        })
    }
}
