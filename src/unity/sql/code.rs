//! What counts of the SQL that a program runs.
//!
//! A notebook or a Python file makes tables as part of its work, and names them by variables whose values are not
//! known here. So only its grants, owners, masks and tags are judged, with the catalogs and locations that it names in full.

use std::path::Path;

use super::lexer::{Token, starts_with};
use super::{Action, Statement};
use crate::source::Spanned;
use crate::unity::masks::is_generated_mask;
use crate::unity::{Kind, is_placeholder};

/// Whether it matters that a statement could not be read.
pub fn concerns_access(tokens: &[Token]) -> bool {
    let phrases = ["OWNER TO", "SET MASK", "DROP MASK", "ROW FILTER"];
    ["GRANT", "REVOKE", "DENY"].iter().any(|verb| starts_with(tokens, verb))
        || (0..tokens.len()).any(|at| phrases.iter().any(|phrase| starts_with(&tokens[at..], phrase)))
        || tokens.iter().any(|token| token.is("GRANT") || super::phrases::find_statement(token.raw).is_some())
}

/// Leaves in a statement what is judged. Returns whether anything is left.
pub fn keep_access(statement: &mut Statement) -> bool {
    let target = &statement.target;
    let is_named_root =
        matches!(target.kind, Kind::Catalog | Kind::Location) && !target.parts.iter().any(|part| is_placeholder(part));
    if !is_named_root && !is_generated_mask(target) {
        statement.actions.retain(|action| {
            !matches!(
                action,
                Action::Create { .. }
                    | Action::Columns(_)
                    | Action::Url(_)
                    | Action::Credential(_)
                    | Action::Comment(_)
                    | Action::Foreign
            )
        });
    }
    !statement.actions.is_empty()
}

/// Code with no such statement only makes a place for its own work.
pub fn sets_access(statement: &Statement) -> bool {
    let is_upkeep = |action: &Action| {
        matches!(
            action,
            Action::Create { .. }
                | Action::Drop
                | Action::Rename(_)
                | Action::Comment(_)
                | Action::Optimize
                | Action::Vacuum
        )
    };
    is_generated_mask(&statement.target) || !statement.actions.iter().all(is_upkeep)
}

/// USAGE, CREATE and SELECT on a function are right in `hive_metastore`, which a variable may name.
pub fn may_be_for_hive(statement: &Statement) -> bool {
    let is_legacy = |privilege: &Spanned<String>| {
        ["USAGE", "CREATE", "READ_METADATA"].iter().any(|old| privilege.eq_ignore_ascii_case(old))
            || statement.target.kind == Kind::Function && privilege.eq_ignore_ascii_case("SELECT")
    };
    let has_legacy = |action: &Action| match action {
        Action::Grant { privileges, .. } | Action::Revoke { privileges, .. } => privileges.iter().any(is_legacy),
        _ => false,
    };
    statement.target.parts.first().is_some_and(String::is_empty) && statement.actions.iter().any(has_legacy)
}

/// Whether a Python file's SQL goes to Databricks, for a statement that any database would take.
pub fn talks_to_databricks(code: &str) -> bool {
    const OTHER_CLIENTS: [&str; 11] = [
        "psycopg",
        "asyncpg",
        "pg8000",
        "postgres",
        "lakebase",
        "mysql",
        "pyodbc",
        "pymssql",
        "snowflake",
        "sqlite",
        "django",
    ];
    let code = code.to_ascii_lowercase();
    ["databricks", "spark", "dbutils"].iter().any(|word| code.contains(word))
        && !OTHER_CLIENTS.iter().any(|client| code.contains(client))
}

/// A test holds statements as the values that it expects.
pub fn is_test(path: &Path) -> bool {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    stem.starts_with("test_") || stem.ends_with("_test") || stem == "conftest"
}
