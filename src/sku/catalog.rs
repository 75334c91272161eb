//! One cloud's node types, and their CSV form.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use serde::de::{DeserializeOwned, IntoDeserializer, value};

use super::{Cloud, NodeType};
use crate::finding::{Finding, Rule};
use crate::source::{Source, Span, Text};

const COLUMNS: [&str; 12] = [
    "node_type_id",
    "vcpus",
    "memory_gib",
    "gpus",
    "arch",
    "local_disk",
    "category",
    "databricks",
    "photon",
    "dbu_per_hour",
    "usd_per_hour",
    "source",
];

pub struct Catalog {
    types: Cow<'static, [NodeType]>,
    index: FxHashMap<Text, usize>,
    by_rate: OnceLock<Vec<usize>>,
    by_size: OnceLock<Vec<usize>>,
}

impl Catalog {
    pub fn new(types: impl Into<Cow<'static, [NodeType]>>) -> Self {
        let types = types.into();
        let index = types.iter().enumerate().map(|(at, node)| (node.id.clone(), at)).collect();
        Self { types, index, by_rate: OnceLock::new(), by_size: OnceLock::new() }
    }

    /// Indexed on first use.
    pub fn embedded(cloud: Cloud) -> &'static Catalog {
        static INDEXED: [OnceLock<Catalog>; 3] = [const { OnceLock::new() }; 3];
        INDEXED[cloud as usize].get_or_init(|| Self::new(super::embedded::TYPES[cloud as usize]))
    }

    pub fn read(source: &Arc<Source>, cloud: Cloud) -> Result<Catalog, Finding> {
        rows(&source.text, cloud)
            .map(Self::new)
            .map_err(|(at, message)| Finding::new(Rule::Syntax, &Span::new(source, at..at), message))
    }

    /// This workspace list, completed from the embedded one. What it lacks is known not to be offered.
    pub fn over(mut self, embedded: &Catalog) -> Catalog {
        for known in embedded.types() {
            let Some(&at) = self.index.get(&known.id) else {
                self.types.to_mut().push(NodeType { databricks: Some(false), ..known.clone() });
                continue;
            };
            let listed = &mut self.types.to_mut()[at];
            macro_rules! complete {
                ($($field:ident)*) => {$(listed.$field = listed.$field.or(known.$field);)*};
            }
            complete!(vcpus memory_gib gpus arch local_disk category databricks photon dbu_per_hour usd_per_hour);
        }
        Self::new(self.types)
    }

    pub fn get(&self, id: &str) -> Option<&NodeType> {
        self.index.get(id).map(|&at| &self.types[at])
    }

    pub fn types(&self) -> &[NodeType] {
        &self.types
    }

    /// By falling DBU rate; of those with no rate, the ones that Databricks offers come first.
    pub fn most_expensive_first(&self) -> impl Iterator<Item = &NodeType> {
        let order = self.by_rate.get_or_init(|| {
            let mut order: Vec<usize> = (0..self.types.len()).collect();
            order.sort_by_cached_key(|&at| {
                let node = &self.types[at];
                let key = |figure: Option<f64>| figure.map(f64::to_bits);
                std::cmp::Reverse((key(node.dbu_per_hour), node.is_offered(), key(node.usd_per_hour)))
            });
            order
        });
        order.iter().map(|&at| &self.types[at])
    }

    /// The offered types with as many vCPUs and as much memory.
    pub fn same_size(&self, other: &NodeType) -> impl Iterator<Item = &NodeType> {
        let order = self.by_size.get_or_init(|| {
            let mut order: Vec<usize> = (0..self.types.len()).filter(|&at| self.types[at].is_offered()).collect();
            order.sort_by_cached_key(|&at| self.types[at].size());
            order
        });
        let size = other.size();
        let from = order.partition_point(|&at| self.types[at].size() < size);
        order[from..].iter().map(|&at| &self.types[at]).take_while(move |node| node.size() == size)
    }

    /// The offered types, the one most like `other` first.
    pub fn most_like(&self, other: &NodeType, count: usize) -> Vec<&NodeType> {
        let offered = self.types.iter().filter(|node| node.is_offered());
        let mut ranked = Vec::<(f64, &NodeType)>::new();
        for (distance, node) in offered.filter_map(|node| Some((other.distance(node)?, node))) {
            ranked.insert(ranked.partition_point(|(known, _)| known.total_cmp(&distance).is_le()), (distance, node));
            ranked.truncate(count);
        }
        ranked.into_iter().map(|(_, node)| node).collect()
    }

    /// The catalog as CSV. No cell needs quotes.
    pub fn to_csv(&self) -> String {
        let rows =
            self.types.iter().map(NodeType::cells).map(|row| COLUMNS.map(|key| row[key].clone().unwrap_or_default()));
        [COLUMNS.map(str::to_owned)].into_iter().chain(rows).map(|row| row.join(",") + "\n").collect()
    }
}

/// The error is a byte offset and a message.
fn rows(text: &str, cloud: Cloud) -> Result<Vec<NodeType>, (usize, String)> {
    let malformed = |error: csv::Error| (error.position().map_or(0, |at| at.byte() as usize), error.to_string());
    let mut reader = csv::ReaderBuilder::new().flexible(true).from_reader(text.as_bytes());
    let header = reader.headers().map_err(malformed)?;
    let (mut places, width) = ([0; COLUMNS.len()], header.len());
    for (place, name) in places.iter_mut().zip(COLUMNS) {
        *place = (header.iter().position(|cell| cell.trim().eq_ignore_ascii_case(name)))
            .ok_or_else(|| (0, format!("the header has no column `{name}`; columns are separated by commas")))?;
    }
    let mut types = Vec::new();
    let mut record = csv::StringRecord::new();
    while reader.read_record(&mut record).map_err(malformed)? {
        let cells = places.map(|at| record.get(at).unwrap_or_default().trim_ascii());
        let offset = record.position().map_or(0, |position| position.byte() as usize);
        // The CSV reader counts the line ends before a record as part of it, so skip them.
        let offset = text.len() - text[offset..].trim_start().len();
        if record.iter().skip(width).any(|cell| !cell.trim().is_empty()) {
            return Err((offset, "the row has more cells than the header; write decimals with a point".into()));
        }
        // A spreadsheet may add a row of sums.
        if cells.iter().any(|cell| !cell.is_empty()) && !cells[0].eq_ignore_ascii_case("total") {
            let refuse = |at: usize| (offset, format!("`{}` is not a value for `{}`", cells[at], COLUMNS[at]));
            types.push(row(cells, cloud).map_err(refuse)?);
        }
    }
    if types.is_empty() { Err((0, "the catalog lists no node types".into())) } else { Ok(types) }
}

/// The error is the column of the bad cell.
fn row(cells: [&str; COLUMNS.len()], cloud: Cloud) -> Result<NodeType, usize> {
    fn read<T>(cells: &[&str], at: usize, parse: fn(&str) -> Option<T>) -> Result<Option<T>, usize> {
        if cells[at].is_empty() { Ok(None) } else { parse(cells[at]).map(Some).ok_or(at) }
    }
    fn word<T: DeserializeOwned>(cell: &str) -> Option<T> {
        let read = |word: &str| T::deserialize(IntoDeserializer::<value::Error>::into_deserializer(word)).ok();
        read(cell).or_else(|| read(&cell.to_ascii_lowercase()))
    }
    let number = |cell: &str| cell.parse().ok().filter(|n: &f64| n.is_finite() && *n >= 0.0);
    let flag = |cell: &str| ["no", "yes"].iter().position(|word| cell.eq_ignore_ascii_case(word)).map(|at| at == 1);
    Ok(NodeType {
        id: read(&cells, 0, |cell| NodeType::is_name(cell).then(|| cell.into()))?.ok_or(0_usize)?,
        cloud,
        vcpus: read(&cells, 1, number)?,
        memory_gib: read(&cells, 2, number)?,
        gpus: read(&cells, 3, number)?,
        arch: read(&cells, 4, word)?,
        local_disk: read(&cells, 5, flag)?,
        category: read(&cells, 6, word)?,
        databricks: read(&cells, 7, flag)?,
        photon: read(&cells, 8, flag)?,
        dbu_per_hour: read(&cells, 9, number)?.filter(|&rate| rate > 0.0),
        usd_per_hour: read(&cells, 10, number)?,
        source: cells[11].into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn embedded_catalogs_equal_their_files_and_share_no_name() {
        for cloud in Cloud::ALL {
            let catalog = Catalog::embedded(cloud);
            let file = format!("{}/cloud-catalogs/{}.csv", env!("CARGO_MANIFEST_DIR"), cloud.id());
            for text in [std::fs::read_to_string(file).unwrap(), catalog.to_csv()] {
                let read = Catalog::read(&Source::new("x.csv", text), cloud).unwrap();
                assert_eq!(serde_json::json!(read.types), serde_json::json!(catalog.types));
            }
            let elsewhere = |id| Cloud::ALL.iter().any(|&c| c != cloud && Catalog::embedded(c).get(id).is_some());
            assert!(catalog.types.len() > 500 && !catalog.types.iter().any(|node| elsewhere(&node.id)));
        }
    }

    #[test]
    fn a_row_of_sums_is_no_node_type() {
        let text = format!("{}\nm5.large,2\nTotal,2\n", COLUMNS.join(","));
        let read = Catalog::read(&Source::new("x.csv", text), Cloud::Aws).unwrap();
        assert_eq!(Vec::from_iter(read.types().iter().map(|node| node.id.as_str())), ["m5.large"]);
    }

    #[test]
    fn an_empty_cell_is_unknown() {
        let fleet = Catalog::embedded(Cloud::Aws).get("m-fleet.xlarge").unwrap();
        assert_eq!((fleet.vcpus, fleet.dbu_per_hour, fleet.photon), (Some(4.0), None, None));
    }
}
