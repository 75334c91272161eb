//! Which privileges exist on which securable, after Databricks' privileges reference.

use super::Kind;

pub const ALL: &str = "ALL PRIVILEGES";
pub const MANAGE: &str = "MANAGE";
pub const SELECT: &str = "SELECT";
pub const BROWSE: &str = "BROWSE";
pub const READ_METADATA: &str = "READ METADATA";
pub const USE_CATALOG: &str = "USE CATALOG";
pub const USE_SCHEMA: &str = "USE SCHEMA";
/// What the Hive metastore called the two above.
pub const LEGACY_USAGE: &str = "USAGE";

const COMMON: &[&str] = &[ALL, MANAGE, READ_METADATA];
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
    READ_METADATA,
    "SET SHARE PERMISSION",
    // The Terraform provider's documentation lists it here, though the reference does not.
    "USE CONNECTION",
    "USE MARKETPLACE ASSETS",
    "USE PROVIDER",
    "USE RECIPIENT",
    "USE SHARE",
];
const CATALOG: &[&str] = &[USE_CATALOG, "CREATE SCHEMA", BROWSE];
const SCHEMA: &[&str] = &[
    USE_SCHEMA,
    "CREATE TABLE",
    "CREATE VOLUME",
    "CREATE FUNCTION",
    "CREATE MODEL",
    "CREATE MODEL VERSION",
    "CREATE MATERIALIZED VIEW",
    "CREATE FEATURE",
    "READ FEATURE",
    "CREATE SECRET",
    "READ SECRET",
    "CREATE SERVICE",
    "EXTERNAL USE SCHEMA",
    "EXECUTE",
];
const READ: &[&str] = &[SELECT, "APPLY TAG"];
const WRITE: &[&str] = &["MODIFY", "INSERT", "UPDATE", "DELETE"];
const REFRESH: &[&str] = &["REFRESH"];
const VOLUME: &[&str] = &["READ VOLUME", "WRITE VOLUME"];
const FILES: &[&str] = &["READ FILES", "WRITE FILES"];
const LOCATION: &[&str] = &[
    BROWSE,
    "CREATE EXTERNAL TABLE",
    "CREATE EXTERNAL VOLUME",
    "CREATE MANAGED STORAGE",
    "CREATE FOREIGN SECURABLE",
    "EXTERNAL USE LOCATION",
];
const STORAGE_CREDENTIAL: &[&str] = &["CREATE EXTERNAL LOCATION", "CREATE EXTERNAL TABLE"];
const SERVICE_CREDENTIAL: &[&str] = &["ACCESS", "CREATE CONNECTION"];
/// These exist only on securables that brickguard has no rules for.
const CLEAN_ROOM: &[&str] = &["EXECUTE CLEAN ROOM TASK", "MODIFY CLEAN ROOM"];
/// Names from the Hive metastore and the first Unity Catalog, which are no longer privileges.
const RETIRED: &[&str] = &[LEGACY_USAGE, "CREATE", "CREATE VIEW", "CREATE NAMED FUNCTION", "MODIFY CLASSPATH"];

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

/// What Terraform ends up granting on a catalog for a retired name. The provider's issue 1658 shows both.
pub fn translated_on_catalog(privilege: &str) -> Option<&'static str> {
    match privilege {
        LEGACY_USAGE => Some(USE_CATALOG),
        "CREATE" => Some("CREATE SCHEMA"),
        _ => None,
    }
}

pub fn exists(privilege: &str, kind: Kind) -> bool {
    on(kind).any(|known| known == privilege)
}

/// Whether Databricks may have added this privilege since brickguard's release.
///
/// It cannot have if the name is a known or retired one, a misspelling of one, or only the first words of one.
pub fn may_be_new(privilege: &str) -> bool {
    let most_edits = if privilege.len() <= 5 { 1 } else { 2 };
    let resembles = |known: &str| {
        known.strip_prefix(privilege).is_some_and(|rest| rest.starts_with(' '))
            || (known.len().abs_diff(privilege.len()) <= most_edits
                && strsim::osa_distance(known, privilege) <= most_edits)
    };
    let current = Kind::KEYWORDS.iter().flat_map(|(_, kind)| on(*kind));
    is_well_formed(privilege) && !current.chain(CLEAN_ROOM.iter().chain(RETIRED).copied()).any(resembles)
}

/// The privileges of which any one lets its holder create a securable of this kind in a catalog or schema.
pub fn to_create(kind: Kind) -> &'static [&'static str] {
    match kind.namespace() {
        Kind::Schema => &["CREATE SCHEMA"],
        Kind::Table => &["CREATE TABLE", "CREATE MATERIALIZED VIEW"],
        Kind::Volume => &["CREATE VOLUME"],
        _ => &[],
    }
}

/// The privilege that it takes to reach anything in a catalog or schema.
pub fn to_use(kind: Kind) -> Option<&'static str> {
    match kind {
        Kind::Catalog => Some(USE_CATALOG),
        Kind::Schema => Some(USE_SCHEMA),
        _ => None,
    }
}

/// Those that only show metadata work without USE CATALOG and USE SCHEMA.
pub fn needs_use(privilege: &str) -> bool {
    !matches!(privilege, BROWSE | READ_METADATA)
}

/// Upper case with single spaces, whether it was written for SQL or for the API.
pub fn normalize(text: &str) -> String {
    let text = text.replace('_', " ").to_ascii_uppercase().split_whitespace().collect::<Vec<_>>().join(" ");
    if text == "ALL" { ALL.into() } else { text }
}

/// Whether it can stand unquoted in a GRANT. Databricks adds privileges, so an unknown one is emitted too.
pub fn is_well_formed(privilege: &str) -> bool {
    privilege.split(' ').all(|word| {
        !matches!(word, "" | "ON" | "TO" | "FROM" | "GRANT" | "REVOKE") && word.bytes().all(|c| c.is_ascii_uppercase())
    })
}

/// ALL PRIVILEGES leaves out the few that have to be granted by name.
pub fn implies(held: &str, wanted: &str) -> bool {
    held == wanted || (held == ALL && !matches!(wanted, MANAGE | READ_METADATA) && !wanted.starts_with("EXTERNAL USE"))
}

/// Whether it lets its holder read or write files by their path.
pub fn opens_files(privilege: &str, kind: Kind) -> bool {
    exists(FILES[0], kind) && FILES.iter().any(|wanted| implies(privilege, wanted))
}
