//! A securable's other settings: its comment, its credential or identity, and a table's columns and format.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use super::findings::Drift;
use crate::check::audit::drift::fields::Comparison;
use crate::check::audit::drift::values::Ids;
use crate::check::audit::repair::{Repair, Step};
use crate::diff::fields::Fields;
use crate::render::governance::create_body;
use crate::source::{Node, walk};
use crate::unity::{ColumnType, Declared, Id, Kind, Model, quote};

impl Drift<'_> {
    pub fn settings(&mut self, id: Id, twin: Id, source: &str) {
        let Some(&printed) = self.live.printed.get(&id) else { return };
        let (declared, live) = comparable(self.spec, twin, printed);
        let name = self.live.model.name(id);
        let comparison = Comparison { declared, live, body: printed, never_added: &[], ids: &Ids::default(), source };
        for finding in comparison.findings() {
            let mut finding = finding.subject(name.dotted()).help("change it in the workspace, or in the spec");
            finding.message = format!("in {name}, {}", finding.message);
            // Baselines know drift in Unity Catalog by what it is about.
            let field = finding.attribute.take().unwrap_or_default();
            let finding = finding.about(&field);
            match &self.spec[twin].comment {
                Some(comment) if field == "comment" && name.kind_at(0) == Kind::Catalog => {
                    let kind = name.kind.namespace().keyword();
                    let statement =
                        format!("COMMENT ON {kind} {} IS {};", quote::path(&name.parts), quote::string(comment));
                    self.report_with(finding, Repair::new(Step::Comment, vec![statement]));
                }
                _ => self.findings.push(finding),
            }
        }
    }
}

/// The settings of a declared securable and of its counterpart, under the API's names. Its path is compared apart.
fn comparable(spec: &Model, id: Id, printed: &Node) -> (Fields, Fields) {
    let object = &spec[id];
    let mut body = json!({"comment": object.comment, "credential_name": object.credential.as_ref().map(|name| name.to_lowercase())});
    if object.kind.is_storage() {
        body["read_only"] = object.read_only.into();
    }
    match (object.declared, spec.cloud) {
        (Declared::Credential(_), Some(cloud)) => body = create_body(object, cloud).into(),
        (Declared::Table(table), _) => {
            body["table_type"] =
                json!(table.kind.as_ref().map(|kind| kind.keyword().replace(' ', "_")).filter(|kind| kind != "TABLE"));
            let column = |(name, written): (&str, &str)| {
                let ColumnType { sql, not_null } = ColumnType::parse(written)?;
                Some(json!({"name": name, "type_text": sql, "nullable": !not_null}))
            };
            let columns = table.columns.iter().map(|(name, written)| (name.as_str(), written.as_str()));
            body["columns"] = columns.filter_map(column).collect();
            if !table.is_made_elsewhere() {
                body["data_source_format"] = json!(table.format());
            }
            if !table.cluster_by.is_empty() && !table.clusters_automatically() {
                let keys: Json = table.cluster_by.iter().map(|key| json!([key.as_str()])).collect();
                body["properties"] = json!({"clusteringColumns": keys.to_string()});
            }
        }
        _ => {}
    }
    let (mut wanted, mut actual) = (Node::from_json(&body, &object.span), printed.clone());
    spell_alike(&mut wanted);
    spell_alike(&mut actual);
    let (mut wanted, mut actual) = (Fields::without(&wanted, &["name", "purpose"]), Fields::of(&actual));
    // How much the service tells about a table depends on how it was asked.
    let is_optional = |path: &str| {
        ["type_text", "nullable", "data_source_format", "clusteringColumns"].iter().any(|field| path.ends_with(field))
    };
    let columns = |side: &Fields| -> BTreeSet<String> {
        side.values.keys().filter_map(|path| Some(path.split_once(']')?.0.to_owned())).collect()
    };
    let (declared_columns, actual_columns) = (columns(&wanted), columns(&actual));
    let is_in = |columns: &BTreeSet<String>, path: &str| {
        path.split_once(']').is_none_or(|(column, _)| columns.contains(column))
    };
    wanted.retain(|path| match path.starts_with("columns") {
        true if printed.get("columns").is_none() => false,
        _ => !is_optional(path) || actual.get(path).is_some() || !is_in(&actual_columns, path),
    });
    // A table may gain columns as its data does.
    actual.retain(|path| is_in(&declared_columns, path));
    (wanted, actual)
}

/// Names and types are the same in any letter case, and most types have several spellings.
fn spell_alike(body: &mut Node) {
    let mut rewrite = |pattern: &str, respell: fn(&str) -> String| {
        walk::each_mut(body, pattern, &mut |node| {
            node.value = walk::string(respell(node.as_str().unwrap_or_default()))
        });
    };
    rewrite("columns.*.name", str::to_lowercase);
    rewrite("columns.*.type_text", plain_type);
    rewrite("properties.clusteringColumns", |keys| keys.to_lowercase().replace(", ", ","));
    // `diff` would take any of several fields for a column's key.
    walk::each_mut(body, "columns.*", &mut |column| {
        if let Some(fields) = column.as_map_mut() {
            fields.retain(|key, value| matches!(key, "name" | "type_text" | "nullable") && value.as_str() != Some(""));
        }
    });
}

fn plain_type(written: &str) -> String {
    let lower = written.to_lowercase().replace(['`', ':'], " ");
    let mut plain = String::new();
    for piece in lower.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_') {
        let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric() && c != '_');
        let mark = piece[word.len()..].trim();
        if !word.is_empty() && plain.ends_with(|c: char| c.is_alphanumeric() || c == '_') {
            plain.push(' ');
        }
        plain += match word {
            "integer" => "int",
            "long" => "bigint",
            "short" => "smallint",
            "byte" => "tinyint",
            "real" => "float",
            "dec" | "numeric" => "decimal",
            other => other,
        };
        plain += mark;
    }
    plain.replace(",0)", ")").replace("decimal(10)", "decimal")
}
