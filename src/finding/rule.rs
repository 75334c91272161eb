//! The names of the rules, and how severe each is unless the spec says otherwise.

use super::Severity;

macro_rules! rules {
    ($($variant:ident $name:literal $severity:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        pub enum Rule {
            $(#[serde(rename = $name)] $variant,)*
        }

        impl Rule {
            pub const ALL: &[Rule] = &[$(Rule::$variant,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Rule::$variant => $name,)*
                }
            }

            pub fn severity(self) -> Severity {
                match self {
                    $(Rule::$variant => Severity::$severity,)*
                }
            }
        }
    };
}

rules! {
    Syntax "syntax" Error,
    DuplicateKey "duplicate-key" Error,
    InvalidSpec "invalid-spec" Error,
    CloudUnknown "cloud-unknown" Error,
    CloudMismatch "cloud-mismatch" Error,
    Unchecked "unchecked" Warning,

    InvalidDefinition "invalid-definition" Error,
    UnknownAttribute "unknown-attribute" Warning,
    AmbiguousDefinition "ambiguous-definition" Warning,
    Unsatisfiable "unsatisfiable" Error,
    AutoTermination "auto-termination" Error,
    AccessMode "access-mode" Error,
    RequiredTag "required-tag" Error,
    InvalidTag "invalid-tag" Error,
    NodeTypeUnrestricted "node-type-unrestricted" Error,
    NodeTypeWrongCloud "node-type-wrong-cloud" Error,
    NodeTypeUnknown "node-type-unknown" Error,
    NodeTypeBypass "node-type-bypass" Warning,
    UnboundedSize "unbounded-size" Warning,
    CostCeiling "cost-ceiling" Error,
    CustomGuardrail "custom-guardrail" Error,

    BundleInvalid "bundle-invalid" Error,
    NotIncluded "not-included" Warning,
    PolicyMissing "policy-missing" Error,
    PolicyViolation "policy-violation" Error,
    ClassicCompute "classic-compute" Warning,
    JobAutoTermination "job-auto-termination" Warning,
    WarehouseAutoStop "warehouse-auto-stop" Error,
    WarehouseNeverStops "warehouse-never-stops" Error,
    UnrestrictedClusterCreate "unrestricted-cluster-create" Error,
    InstanceProfile "instance-profile" Warning,

    OwnerMissing "owner-missing" Error,
    OwnerNotGroup "owner-not-group" Error,
    OwnerGroupSmall "owner-group-small" Error,
    WorkspaceLocalGroup "workspace-local-group" Error,
    OwnerWiderThanPii "owner-wider-than-pii" Error,
    InvalidPrivilege "invalid-privilege" Error,
    UsageMissing "usage-missing" Error,
    GrantToUser "grant-to-user" Warning,
    GrantAfterTransfer "grant-after-transfer" Warning,
    FileAccess "file-access" Error,
    StorageAdmin "storage-admin" Error,
    CredentialScope "credential-scope" Error,
    UnboundStorage "unbound-storage" Error,
    LocationPurpose "location-purpose" Error,
    PathOverlap "path-overlap" Error,
    ExternalData "external-data" Error,
    ExternalMaintenance "external-maintenance" Error,
    ManagedLocation "managed-location" Error,
    MaskBypass "mask-bypass" Error,
    StorageWrongCloud "storage-wrong-cloud" Error,
    InvalidStatement "invalid-statement" Error,

    ExceptionExpired "exception-expired" Error,
    ExceptionUnused "exception-unused" Warning,
    GeneratedOutdated "generated-outdated" Error,
    SnapshotOutdated "snapshot-outdated" Error,
    Drift "drift" Error,
}

impl std::fmt::Display for Rule {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}
