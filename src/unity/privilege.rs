//! Which privileges exist on which securable, after Databricks' privileges reference.

use super::Kind;

pub const ALL: &str = "ALL PRIVILEGES";
pub const MANAGE: &str = "MANAGE";
pub const USE_CATALOG: &str = "USE CATALOG";
pub const USE_SCHEMA: &str = "USE SCHEMA";
/// What the Hive metastore called the two above.
pub const LEGACY_USAGE: &str = "USAGE";

const COMMON: &[&str] = &[ALL, MANAGE, "READ METADATA"];
const METASTORE: &[&str] = &[
    "CREATE CATALOG",
    "CREATE CLEAN ROOM",
    "CREATE CONNECTION",
    "CREATE EXTERNAL LOCATION",
    "CREATE EXTERNAL METADATA",
    "CREATE PROVIDER",
    "CREATE RECIPIENT",
    "CREATE SHARE",
    "CREATE SERVICE CREDENTIAL",
    "CREATE STORAGE CREDENTIAL",
    "MANAGE ALLOWLIST",
    "READ METADATA",
    "SET SHARE PERMISSION",
    "USE MARKETPLACE ASSETS",
    "USE PROVIDER",
    "USE RECIPIENT",
    "USE SHARE",
];
const CATALOG: &[&str] = &[USE_CATALOG, "CREATE SCHEMA", "BROWSE"];
const SCHEMA: &[&str] = &[
    USE_SCHEMA,
    "CREATE TABLE",
    "CREATE VOLUME",
    "CREATE FUNCTION",
    "CREATE MODEL",
    "CREATE MODEL VERSION",
    "CREATE MATERIALIZED VIEW",
    "EXTERNAL USE SCHEMA",
    "EXECUTE",
];
const READ: &[&str] = &["SELECT", "APPLY TAG"];
const WRITE: &[&str] = &["MODIFY", "INSERT", "UPDATE", "DELETE"];
const REFRESH: &[&str] = &["REFRESH"];
const VOLUME: &[&str] = &["READ VOLUME", "WRITE VOLUME"];
const FILES: &[&str] = &["READ FILES", "WRITE FILES"];
const LOCATION: &[&str] = &[
    "BROWSE",
    "CREATE EXTERNAL TABLE",
    "CREATE EXTERNAL VOLUME",
    "CREATE MANAGED STORAGE",
    "CREATE FOREIGN SECURABLE",
    "EXTERNAL USE LOCATION",
];
const STORAGE_CREDENTIAL: &[&str] = &["CREATE EXTERNAL LOCATION", "CREATE EXTERNAL TABLE"];
const SERVICE_CREDENTIAL: &[&str] = &["ACCESS", "CREATE CONNECTION"];

pub fn on(kind: Kind) -> impl Iterator<Item = &'static str> {
    let lists: &[&[&str]] = match kind {
        Kind::Metastore => &[METASTORE],
        Kind::Catalog => &[CATALOG, SCHEMA, READ, WRITE, REFRESH, VOLUME, COMMON],
        Kind::Schema => &[SCHEMA, READ, WRITE, REFRESH, VOLUME, COMMON],
        // `ON TABLE` also names streaming tables and materialized views.
        Kind::Table => &[READ, WRITE, REFRESH, COMMON],
        Kind::View => &[READ, COMMON],
        Kind::MaterializedView => &[READ, REFRESH, COMMON],
        Kind::Volume => &[VOLUME, &["APPLY TAG"], COMMON],
        Kind::Function => &[&["EXECUTE", "APPLY TAG", "CREATE MODEL VERSION"], COMMON],
        Kind::Location => &[FILES, LOCATION, COMMON],
        Kind::StorageCredential => &[STORAGE_CREDENTIAL, FILES, COMMON],
        Kind::ServiceCredential => &[SERVICE_CREDENTIAL, COMMON],
        Kind::Credential => &[STORAGE_CREDENTIAL, FILES, SERVICE_CREDENTIAL, COMMON],
        Kind::Connection => &[&["USE CONNECTION", "CREATE FOREIGN CATALOG"], COMMON],
    };
    lists.iter().flat_map(|list| list.iter().copied())
}

pub fn exists(privilege: &str, kind: Kind) -> bool {
    on(kind).any(|known| known == privilege)
}

/// Upper case with single spaces, whether it was written for SQL or for the API.
pub fn normalize(text: &str) -> String {
    let text = text.replace('_', " ").to_ascii_uppercase().split_whitespace().collect::<Vec<_>>().join(" ");
    if text == "ALL" { ALL.into() } else { text }
}

/// Whether it can stand unquoted in a GRANT. Databricks adds privileges, so an unknown one may be excused and emitted.
pub fn is_well_formed(privilege: &str) -> bool {
    privilege.split(' ').all(|word| {
        !matches!(word, "" | "ON" | "TO" | "FROM" | "GRANT" | "REVOKE") && word.bytes().all(|c| c.is_ascii_uppercase())
    })
}

pub fn implies(held: &str, wanted: &str) -> bool {
    held == wanted || (held == ALL && wanted != MANAGE && !wanted.starts_with("EXTERNAL USE"))
}

/// Whether it lets its holder read or write files by their path.
pub fn opens_files(privilege: &str, kind: Kind) -> bool {
    exists(FILES[0], kind) && FILES.iter().any(|wanted| implies(privilege, wanted))
}
