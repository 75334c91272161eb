//! SQL files, notebooks and the SQL in Python, read as far as they concern governance.

mod branches;
mod code;
mod columns;
mod cursor;
mod ddl;
mod dialect;
mod excerpt;
mod grants;
mod history;
mod lexer;
mod notebook;
mod parser;
mod phrases;
mod python;
mod reader;
mod replacing;
mod run;

use std::sync::Arc;

pub use code::is_test;
pub use dialect::{Dialect, are_foreign, is_run_by_other_client};
pub use history::History;
pub use phrases::{find_in_script, find_statement};
pub use run::Author;

use self::columns::{ColumnChange, Columns};
use super::{Name, Url};
use crate::finding::Finding;
use crate::source::{Source, Span, Spanned};

pub struct Script {
    pub source: Arc<Source>,
    pub statements: Vec<Statement>,
    /// Statements that Databricks would refuse, or that could not be read.
    pub findings: Vec<Finding>,
    pub dialect: Dialect,
    /// It is a Python file or a notebook, other than one exported as SQL.
    pub is_code: bool,
    /// The offset of the `Down` part of a migration, whose statements undo the earlier ones.
    undo_start: Option<usize>,
}

pub struct Statement {
    /// From its first word to the name of its securable.
    pub span: Span,
    pub target: Name,
    pub actions: Vec<Action>,
    /// It runs whenever its file does, and where it stands: it is in no branch, loop or function.
    pub is_certain: bool,
}

pub enum Action {
    Create {
        replace: bool,
    },
    Drop,
    Rename(Name),
    Owner(Spanned<String>),
    Grant {
        privileges: Vec<Spanned<String>>,
        grantee: Spanned<String>,
    },
    Revoke {
        privileges: Vec<Spanned<String>>,
        grantee: Spanned<String>,
    },
    Url(Spanned<Url>),
    Credential(Spanned<String>),
    Comment(String),
    /// It is not a Delta table, or it is a catalog that stores nothing itself.
    Foreign,
    /// In lower case.
    Tag {
        key: String,
        value: String,
    },
    /// It comes before the masks of the same statement.
    Columns(ColumnChange),
    SetMask {
        column: String,
        function: Name,
    },
    DropMask {
        column: String,
    },
    /// This function filters rows.
    RowFilter(Name),
    DropRowFilter,
    Optimize,
    Vacuum,
}

impl Script {
    pub fn read(source: &Arc<Source>) -> Self {
        reader::read(source)
    }
}
