//! Rows of any kind, with their totals and notes.

use std::str::FromStr;

use anyhow::{Result, ensure};
use indexmap::{IndexMap, IndexSet};
use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

use crate::source::did_you_mean;

/// A figure that is null has a column with this prefix, which holds the part of it that is known.
pub const KNOWN_PREFIX: &str = "known_";
const MONTHLY: &str = "max_usd_per_month";

/// One kind of row. Its fields are the columns of JSON and CSV.
pub trait Row: Serialize + Default + 'static {
    /// The columns that fit on a screen.
    const SHOWN: &'static [&'static str];
}

/// A row's values by column.
pub type Cells = Map<String, Value>;

/// A row of any kind. Its cells take several times its own memory, so they are made when needed and not kept.
pub trait AnyRow {
    fn cells(&self) -> Cells;
}

impl<R: Row> AnyRow for R {
    fn cells(&self) -> Cells {
        match serde_json::to_value(self) {
            Ok(Value::Object(cells)) => cells,
            _ => unreachable!("a row is a struct"),
        }
    }
}

impl Serialize for dyn AnyRow {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.cells().serialize(serializer)
    }
}

pub struct Table {
    pub columns: Vec<String>,
    pub shown: &'static [&'static str],
    pub rows: Vec<Box<dyn AnyRow>>,
    /// What the rows leave out, or could not tell.
    pub notes: IndexSet<String>,
}

/// A month of the rows in one target.
#[derive(Default, Serialize)]
pub struct Total {
    pub target: Option<String>,
    pub rows: usize,
    pub known_max_usd_per_month: f64,
    /// How many rows have a cost that is not known, or not in full.
    pub unknown_rows: usize,
    pub unknown: IndexSet<String>,
}

/// `COLUMN=VALUE`
#[derive(Clone)]
pub struct Condition {
    column: String,
    value: String,
}

impl FromStr for Condition {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (column, value) = text.split_once('=').ok_or("expected COLUMN=VALUE")?;
        Ok(Self { column: column.trim().to_lowercase(), value: value.trim().into() })
    }
}

impl Condition {
    fn accepts(&self, cell: &Value) -> bool {
        let is = |word: &str| self.value.eq_ignore_ascii_case(word);
        match cell {
            Value::Array(items) => items.iter().any(|item| self.accepts(item)),
            Value::String(text) => is(text),
            Value::Bool(true) => is("true") || is("yes"),
            Value::Bool(false) => is("false") || is("no"),
            Value::Number(number) => self.value.parse().ok() == number.as_f64(),
            Value::Null | Value::Object(_) => is("null"),
        }
    }
}

impl Table {
    pub fn of<R: Row>(rows: impl IntoIterator<Item = R>) -> Self {
        Self {
            columns: R::default().cells().into_iter().map(|(column, _)| column).collect(),
            shown: R::SHOWN,
            rows: rows.into_iter().map(|row| Box::new(row) as Box<dyn AnyRow>).collect(),
            notes: IndexSet::new(),
        }
    }

    pub fn with_notes(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        self.notes.extend(notes);
        self
    }

    /// Keeps the rows that meet a condition, and says how many of the others might.
    pub fn keep(&mut self, condition: &Condition) -> Result<()> {
        let (column, columns) = (&condition.column, Vec::from_iter(self.columns.iter().map(String::as_str)));
        ensure!(self.columns.contains(column), "there is no column `{column}`; {}", did_you_mean(column, &columns));
        let mut unknown = 0;
        self.rows.retain(|row| {
            let cell = &row.cells()[column];
            unknown += usize::from(cell.is_null());
            condition.accepts(cell)
        });
        if unknown > 0 && !condition.accepts(&Value::Null) {
            self.notes.insert(format!(
                "`{column}` is not known in {unknown} of the rows; `--where {column}=null` lists those"
            ));
        }
        Ok(())
    }

    /// One for each target; none for rows that have no monthly cost.
    pub fn totals(&self) -> Vec<Total> {
        if !self.columns.iter().any(|column| column == MONTHLY) {
            return Vec::new();
        }
        let mut totals = IndexMap::<Option<String>, Total>::new();
        for row in self.rows.iter().map(|row| row.cells()) {
            let target = row["target"].as_str().map(str::to_owned);
            let total = totals.entry(target.clone()).or_insert_with(|| Total { target, ..Total::default() });
            total.rows += 1;
            let known = row[&format!("{KNOWN_PREFIX}{MONTHLY}")].as_f64().unwrap_or(0.0);
            total.known_max_usd_per_month = ((total.known_max_usd_per_month + known) * 100.0).round() / 100.0;
            total.unknown_rows += usize::from(row[MONTHLY].is_null());
            let reasons = row["unknown"].as_array().into_iter().flatten().filter_map(Value::as_str);
            total.unknown.extend(reasons.map(str::to_owned));
        }
        totals.into_values().collect()
    }
}
