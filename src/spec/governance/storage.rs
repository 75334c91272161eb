//! The spec's `storage`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Grants;
use crate::source::{Named, Spanned};

/// How Databricks reaches cloud storage and other cloud services.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Storage {
    /// Storage credentials by name.
    pub credentials: Named<Credential>,
    /// Credentials for cloud services other than storage, by name.
    pub service_credentials: Named<Credential>,
    /// External locations by name.
    pub locations: Named<Location>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Credential {
    /// AWS: the ARN of an IAM role. Azure: the id of an access connector. GCP: none, since Databricks makes one.
    pub identity: Option<Spanned<String>>,
    /// Azure only: the id of a user-assigned managed identity on the access connector.
    pub managed_identity: Option<Spanned<String>>,
    /// The one container or bucket that cloud IAM lets a storage credential reach.
    pub scope: Option<Spanned<String>>,
    /// Default: `governance.storage_admins`.
    pub owner: Option<Spanned<String>>,
    pub comment: Option<Spanned<String>>,
    /// Refuse every write through this storage credential.
    pub read_only: bool,
    /// Each principal's privileges on it.
    pub grants: Grants,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Location {
    /// An `s3://`, `abfss://`, `gs://` or `r2://` address.
    pub url: Spanned<String>,
    /// The key under `storage.credentials` that reaches it.
    pub credential: Spanned<String>,
    /// Why it exists. With `read_by`, this becomes its COMMENT.
    pub purpose: Option<Purpose>,
    /// What reads it. Not needed for managed storage.
    pub read_by: Option<Spanned<String>>,
    /// Refuse every write through this location.
    #[serde(default)]
    pub read_only: bool,
    /// Default: `governance.storage_admins`.
    pub owner: Option<Spanned<String>>,
    /// Each principal's privileges on it.
    #[serde(default)]
    pub grants: Grants,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Purpose {
    /// Another system drops files here.
    LandingZone,
    /// An engine other than Databricks reads or writes the files.
    ForeignEngine,
    /// It holds the managed location of a catalog or schema.
    ManagedStorage,
}
