//! Tables, volumes and masks, as the SQL templates see them.

use indexmap::IndexMap;
use serde::Serialize;

use super::slug;
use crate::unity::{ColumnType, Declared, Id, MASK_PREFIX, Model, quote};

/// `name` is quoted already.
#[derive(Serialize)]
pub struct Securable<'a> {
    pub name: String,
    pub url: Option<&'a str>,
    pub comment: Option<&'a str>,
    pub credential: Option<String>,
}

impl<'a> Securable<'a> {
    pub fn of(model: &'a Model, id: Id) -> Self {
        Self {
            name: quote::path(&model.name(id).parts),
            url: model[id].url.as_ref().map(|url| url.written.as_str()),
            comment: model[id].comment.as_deref(),
            credential: model[id].credential.as_ref().map(|name| name.to_lowercase()),
        }
    }
}

#[derive(Serialize)]
pub struct Table<'a> {
    #[serde(flatten)]
    securable: Securable<'a>,
    /// As it follows ALTER.
    kind: &'static str,
    columns: Vec<Column<'a>>,
    format: &'static str,
    /// As it follows CLUSTER BY.
    cluster_by: Option<String>,
    /// Delta needs column mapping for names with spaces or punctuation.
    maps_columns: bool,
    /// The mask function of each personal column.
    masks: IndexMap<String, String>,
}

#[derive(Serialize)]
struct Column<'a> {
    name: &'a str,
    data_type: String,
    not_null: bool,
    mask: Option<String>,
}

/// Tables, with one mask function for each schema and column type.
#[derive(Default, Serialize)]
pub struct Tables<'a> {
    pub tables: Vec<Table<'a>>,
    /// Each function's type, by its quoted name.
    functions: IndexMap<String, String>,
    cleared: Option<&'a str>,
    tag_key: &'a str,
    tag_value: &'a str,
}

impl<'a> Tables<'a> {
    pub fn of(model: &'a Model, made_elsewhere: bool) -> Self {
        let mut all = Self { cleared: model.principals.pii_cleared.as_deref(), ..Self::default() };
        if let Some(settings) = model.settings {
            all.tag_key = settings.governance.pii_tag.key();
            all.tag_value = settings.governance.pii_tag.value();
        }
        for (id, object) in model.objects().filter(|(_, object)| object.is_made_elsewhere() == made_elsewhere) {
            let Declared::Table(table) = object.declared else { continue };
            let mut masks = IndexMap::new();
            for column in &table.pii {
                let Some(path) = mask_function(model, id, column) else { continue };
                all.functions.insert(quote::path(&path), masked_type(table, column));
                masks.insert(column.to_lowercase(), quote::path(&path));
            }
            let columns = table.columns.iter().filter_map(|(name, written)| {
                let ColumnType { sql, not_null } = ColumnType::parse(written)?;
                Some(Column { name, data_type: sql, not_null, mask: masks.get(&name.to_lowercase()).cloned() })
            });
            let keys: Vec<_> = table.cluster_by.iter().map(|key| quote::identifier(key)).collect();
            let format = table.format().unwrap_or("DELTA");
            let needs_mapping = |name: &str| name.contains([' ', ',', ';', '{', '}', '(', ')', '=']);
            all.tables.push(Table {
                securable: Securable::of(model, id),
                kind: table.kind().keyword(),
                columns: columns.collect(),
                format,
                cluster_by: match table.clusters_automatically() {
                    true => Some("AUTO".into()),
                    false => (!keys.is_empty()).then(|| format!("({})", keys.join(", "))),
                },
                maps_columns: format == "DELTA" && table.columns.keys().any(|name| needs_mapping(name)),
                masks,
            });
        }
        all
    }

    pub fn has_masks(&self) -> bool {
        !self.functions.is_empty()
    }
}

/// The type that the mask of a column takes. A table that is made elsewhere does not list its columns.
fn masked_type(table: &crate::spec::governance::Table, column: &str) -> String {
    let known = table.column(column).and_then(|written| ColumnType::parse(written));
    known.as_ref().map_or("STRING", ColumnType::as_parameter).to_owned()
}

/// The parts of the name of the function that masks a `pii` column, if it gets a mask.
pub fn mask_function(model: &Model, id: Id, column: &str) -> Option<Vec<String>> {
    let Declared::Table(table) = model[id].declared else { return None };
    if !model.generates_masks(id) {
        return None;
    }
    let mut path = model.name(model[id].parent).parts;
    path.push(format!("{MASK_PREFIX}{}", slug(&masked_type(table, column).to_lowercase())));
    Some(path)
}
