//! The cells of a notebook that was exported as source. A plain file is one cell.

use std::borrow::Cow;
use std::sync::Arc;

use crate::finding::{Finding, Rule};
use crate::source::{Source, Span};

const HEADER: &str = "-- Databricks notebook source";
const DIVIDER: &str = "-- COMMAND ----------";
const MAGIC: &str = "-- MAGIC";

/// Each cell's offset and SQL.
pub fn cells<'a>(source: &'a Arc<Source>, findings: &mut Vec<Finding>) -> Vec<(usize, Cow<'a, str>)> {
    let text = source.text.as_str();
    if !text.trim_start().starts_with(HEADER) {
        return vec![(0, text.into())];
    }
    let dividers = text.match_indices(DIVIDER).map(|(at, _)| at).filter(|&at| text[..at].ends_with(['\n', '\r']));
    let bounds: Vec<_> = [0].into_iter().chain(dividers).chain([text.len()]).collect();
    let cell = |bounds: &[usize]| {
        let (offset, cell) = (bounds[0], &text[bounds[0]..bounds[1]]);
        let mut magic = cell.split(['\n', '\r']).filter_map(|line| line.strip_prefix(MAGIC));
        match magic.find_map(|line| line.split_whitespace().next()) {
            // Blanks of the same length keep every position true.
            Some("%sql") => {
                return (offset, cell.replace(MAGIC, &" ".repeat(MAGIC.len())).replacen("%sql", "    ", 1).into());
            }
            Some("%python" | "%scala" | "%r") => findings.extend(governance_in(cell).map(|at| {
                let message = "this cell is not SQL and seems to change grants or owners, which was not checked";
                Finding::new(Rule::Unchecked, &Span::new(source, offset + at..offset + at), message)
                    .help("move the statements to a SQL cell")
            })),
            _ => {}
        }
        (offset, cell.into())
    };
    bounds.windows(2).map(cell).collect()
}

fn governance_in(code: &str) -> Option<usize> {
    let code = code.to_ascii_uppercase();
    let phrases = ["GRANT ", "REVOKE ", " OWNER TO ", "CREATE CATALOG ", "CREATE EXTERNAL LOCATION "];
    phrases.iter().filter_map(|phrase| code.find(phrase)).min().filter(|_| code.contains("SQL("))
}
