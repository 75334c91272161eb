//! Cutting a file into statements: those of its SQL, and those that its Python runs.

use std::ops::Range;
use std::sync::Arc;

use super::branches::Branches;
use super::cursor::{Cursor, Session, not_checked};
use super::dialect::Dialect;
use super::excerpt::Excerpt;
use super::lexer::{self, Class, Token};
use super::notebook::{self, Language};
use super::python::{Program, Text, Use};
use super::{Script, code, parser, phrases};
use crate::finding::{Finding, Rule};
use crate::source::{Source, Span, limits};

/// What migration tools put above the part of a file that undoes the rest.
const UNDO_MARKS: [&str; 4] = ["-- +goose Down", "-- +migrate Down", "-- migrate:down", "-- //@UNDO"];

struct Reader {
    script: Script,
    session: Session,
    branches: Branches,
    has_reported_code: bool,
    /// What such a file runs goes to a mock.
    is_unit_test: bool,
}

/// Where some SQL comes from.
#[derive(Clone, Copy, PartialEq)]
enum Holder {
    /// An SQL file or notebook.
    Sql,
    /// A Python file, or a notebook in another language than SQL.
    Code { runs_in_order: bool },
}

pub fn read(source: &Arc<Source>) -> Script {
    let is_notebook = notebook::is_exported(source);
    let is_code = matches!(source.extension().as_str(), "py" | "ipynb" | "scala" | "r");
    let dialect = if is_notebook || is_code { Dialect::Databricks } else { Dialect::Unclear };
    let (statements, findings) = Default::default();
    let mut script = Script { source: Arc::clone(source), statements, findings, dialect, is_code, undo_start: None };
    if is_code && !phrases::may_concern_access(&source.text) {
        return script;
    }
    script.undo_start = UNDO_MARKS.iter().filter_map(|mark| source.text.find(mark)).min();
    let is_unit_test = is_code && code::is_test(&source.path) && source.text.to_ascii_lowercase().contains("mock");
    let mut reader = Reader {
        script,
        session: Session::default(),
        branches: Branches::default(),
        has_reported_code: false,
        is_unit_test,
    };
    match notebook::cells(source) {
        Ok(cells) => reader.read_cells(&cells),
        Err(error) if phrases::find_statement(&source.text).is_some() => reader.script.findings.push(error),
        Err(_) => {}
    }
    if is_code && !reader.script.statements.iter().any(code::sets_access) {
        reader.script.statements.clear();
    }
    reader.script
}

/// Such as `{{ run_query("grant …") }}`, which otherwise passes for a placeholder.
fn is_call_with_grant(token: &Token) -> bool {
    token.raw.starts_with("{{") && phrases::find_statement(token.raw).is_some()
}

impl Reader {
    fn read_cells(&mut self, cells: &[notebook::Cell]) {
        let mut program = Program::default();
        for (position, cell) in cells.iter().enumerate().filter(|(_, cell)| cell.language == Language::Python) {
            program.add_cell(position, &cell.code);
        }
        let mut texts = program.into_texts().into_iter().peekable();
        let talks_to_databricks = texts.peek().is_some() && code::talks_to_databricks(&self.script.source.text);
        for (position, cell) in cells.iter().enumerate() {
            match cell.language {
                Language::Sql if self.script.is_code => self.read_sql(&cell.code, Holder::Code { runs_in_order: true }),
                Language::Sql => self.read_sql(&cell.code, Holder::Sql),
                Language::Python => {
                    while let Some((_, text)) = texts.next_if(|(of_cell, _)| *of_cell == position) {
                        self.read_python_text(&text, talks_to_databricks);
                    }
                }
                Language::Other => {
                    let found = phrases::find_statement(&cell.code.text);
                    self.report_code(&cell.code, found, "it stands in code that is neither SQL nor Python");
                }
                Language::NoCode => {}
            }
        }
    }

    fn read_python_text(&mut self, text: &Text, talks_to_databricks: bool) {
        let is_for_databricks = || {
            let tokens: Vec<_> =
                lexer::tokens(&text.value).map_while(Result::ok).filter(|token| !token.is(";")).collect();
            match Dialect::of_statement(&tokens) {
                Dialect::Databricks | Dialect::Mixed => true,
                Dialect::Other => false,
                Dialect::Unclear | Dialect::LikelyDatabricks => talks_to_databricks,
            }
        };
        let holder = Holder::Code { runs_in_order: text.runs_in_order };
        match text.usage {
            Use::RunBySpark => self.read_sql(&text.value, holder),
            Use::Run if !self.is_unit_test && is_for_databricks() => self.read_sql(&text.value, holder),
            Use::Unknown if !code::is_test(&self.script.source.path) => {
                let found = phrases::find_in_script(&text.value.text);
                if found.is_some() && is_for_databricks() {
                    self.report_code(&text.value, found, "nothing in this file is seen to run it");
                }
            }
            Use::Run | Use::Unknown | Use::Shown => {}
        }
    }

    /// Once for a file, since the remedy is the same for all of it.
    fn report_code(&mut self, code: &Excerpt, found: Option<Range<usize>>, why: &str) {
        let Some(found) = found else { return };
        if !std::mem::replace(&mut self.has_reported_code, true) {
            let span = Span::new(&self.script.source, code.locate_range(found));
            let finding =
                not_checked(&span, why).help("move it to a SQL cell or file, or give it to `spark.sql` in Python");
            self.script.findings.push(finding);
        }
    }

    fn read_sql(&mut self, sql: &Excerpt, holder: Holder) {
        let source = Arc::clone(&self.script.source);
        let mut tokens = Vec::new();
        for token in lexer::tokens(sql).chain([Ok(lexer::END)]) {
            match token {
                Ok(token) if token.class == Class::Template || is_call_with_grant(&token) => {
                    self.read_template(token, &mut tokens, holder)
                }
                Ok(token) if token.is(";") => self.read_statement(&std::mem::take(&mut tokens), holder),
                Ok(token) if tokens.len() < limits::SQL_TOKENS => tokens.push(token),
                Ok(token) => {
                    let problem = format!("a statement has over {} tokens", limits::SQL_TOKENS);
                    let finding = limits::past(&Span::new(&source, token.range()), problem);
                    self.script.findings.push(finding.help("split it: nothing after it was checked"));
                    break;
                }
                Err((at, what)) => {
                    let (span, message) = (Span::new(&source, at..at + 1), format!("this {what} never ends"));
                    if holder == Holder::Sql {
                        self.script.dialect = self.script.dialect.max(Dialect::of_statement(&tokens));
                        let finding = Finding::new(Rule::Syntax, &span, message);
                        self.script.findings.push(finding.help("close it: nothing after it was checked"));
                    } else {
                        // The rest of the text may be added when the code runs.
                        self.report_code(
                            sql,
                            phrases::find_statement(&sql.text),
                            &format!("a {what} in it never ends"),
                        );
                    }
                    tokens.clear();
                }
            }
        }
    }

    /// A tag or an expression of Jinja, which dbt fills in.
    fn read_template<'a>(&mut self, token: Token<'a>, statement: &mut Vec<Token<'a>>, holder: Holder) {
        let sets_grants = token.raw.contains("config(") && token.raw.replace(' ', "").contains("grants=");
        if sets_grants || phrases::find_statement(token.raw).is_some() {
            let span = Span::new(&self.script.source, token.range());
            let finding =
                Finding::new(Rule::Unchecked, &span, "the grants in this template expression were not checked");
            self.script.findings.push(finding.help("check the SQL that it is rendered into"));
        }
        let Some(tag) = token.raw.strip_prefix("{%") else {
            // Inside a statement it stands for a name. Before one it is a setting, such as dbt's `config`.
            statement.extend((!statement.is_empty()).then_some(Token { class: Class::Word, ..token }));
            return;
        };
        match tag.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty()).unwrap_or_default() {
            "if" | "for" | "macro" => self.branches.open(),
            "endif" | "endfor" => self.branches.close(token.start),
            "endmacro" => {
                self.read_statement(&std::mem::take(statement), holder);
                self.branches.close(token.start);
            }
            "endset" | "endcall" => self.read_statement(&std::mem::take(statement), holder),
            _ => {}
        }
    }

    fn read_statement(&mut self, tokens: &[Token], holder: Holder) {
        self.branches.follow_script(tokens);
        let script = &mut self.script;
        if script.dialect < Dialect::Databricks {
            script.dialect = script.dialect.followed_by(Dialect::of_statement(tokens));
        }
        let (statement_count, finding_count) = (script.statements.len(), script.findings.len());
        self.session.is_code = holder != Holder::Sql;
        parser::read(Cursor::new(tokens, &mut self.session, script));
        let mut added = script.statements.split_off(statement_count);
        if holder != Holder::Sql {
            added.retain_mut(code::keep_access);
            if script.findings.len() > finding_count && !code::concerns_access(tokens) {
                script.findings.truncate(finding_count);
            }
            for statement in added.extract_if(.., |statement| code::may_be_for_hive(statement)) {
                let why = "it has a privilege of the Hive metastore and names no catalog";
                let finding = not_checked(&statement.span, why).because(why);
                script.findings.push(finding.help("name the catalog, as in `CATALOG.SCHEMA`"));
            }
        }
        for statement in &mut added {
            statement.is_certain =
                holder != Holder::Code { runs_in_order: false } && !self.branches.enclose(statement.span.range().start);
        }
        script.statements.append(&mut added);
    }
}
