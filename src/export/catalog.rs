//! An export's Unity Catalog objects into the governance model.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::listing::SECURABLES;
use super::{Export, Listing, full_name, text};
use crate::finding::{Finding, Rule};
use crate::sku::Cloud;
use crate::source::{Node, Span, Spanned, walk};
use crate::unity::{Id, Kind, MASK_PREFIX, METASTORE, Mask, Model, Name, Origin, Reason, field, url_of};

const BUILT_IN: [&str; 4] = ["system", "samples", "hive_metastore", "__databricks_internal"];

/// The catalog as it is.
pub struct Live<'a> {
    pub model: Model<'a>,
    /// The securables whose grants the export holds.
    pub has_grants: FxHashSet<Id>,
    /// Each workspace's id, and whether it may only read.
    pub bindings: FxHashMap<Id, BTreeSet<(String, bool)>>,
    /// Each securable as the CLI printed it.
    pub printed: FxHashMap<Id, &'a Node>,
}

impl Export {
    /// `declared` is the spec's model. It adds what no export shows, such as a credential's scope.
    pub fn catalog<'a>(&'a self, declared: Option<&Model<'a>>, cloud: Option<Cloud>) -> Live<'a> {
        let metastore = self.of(Listing::Metastore).first();
        let span = metastore.map_or_else(|| Span::of_path(""), |node| node.span.clone());
        let mut model = Model::new(declared.and_then(|model| model.settings), cloud, &span);
        if let Some(metastore) = metastore {
            model[METASTORE].url = url_of(&field(metastore, "storage_root"));
        }
        self.add_groups(&mut model.principals);
        let (has_grants, bindings, printed) = Default::default();
        let mut live = Live { model, has_grants, bindings, printed };
        for (listing, kind, _, path) in SECURABLES {
            self.of(listing).iter().for_each(|object| live.add(kind, path, object, declared));
        }
        for item in self.of(Listing::Grants) {
            live.add_grants(item);
        }
        for (id, item) in self.of(Listing::Bindings).iter().filter_map(|item| Some((subject(&live.model, item)?, item)))
        {
            let read_only = |one: &Node| text(one, "binding_type").is_some_and(|kind| kind.ends_with("READ_ONLY"));
            let all = walk::items(item, "bindings")
                .iter()
                .filter_map(|one| Some((text(one, "workspace_id")?, read_only(one))));
            live.bindings.entry(id).or_default().extend(all);
        }
        // Databricks accepted these privileges, whether or not brickguard knows them.
        live.model.invalid_privileges.clear();
        live
    }
}

fn name(kind: Kind, object: &Node) -> Option<Name> {
    let full = full_name(object);
    Some(Name::new(kind, full.splitn(kind.depth(), '.')))
        .filter(|name| name.parts.len() == kind.depth() && !full.is_empty())
}

/// The securable that a grants or bindings item is about.
fn subject(model: &Model, item: &Node) -> Option<Id> {
    let written = text(item, "securable_type")?.to_ascii_lowercase();
    let kind = SECURABLES.iter().find(|(_, _, name, _)| *name == written).map(|(_, kind, ..)| *kind);
    if written == "metastore" { Some(METASTORE) } else { model.find(&name(kind?, item)?) }
}

impl<'a> Live<'a> {
    /// The function that masks each masked column of a table. Both are in lower case.
    pub fn masks(&self, table: Id) -> BTreeMap<String, String> {
        let columns = self.printed.get(&table).map_or(&[][..], |table| walk::items(table, "columns"));
        let mask = |column: &Node| {
            let function = walk::text(walk::given(column, "mask")?, "function_name").replace('`', "");
            Some((text(column, "name")?.to_lowercase(), function.to_lowercase()))
        };
        columns.iter().filter_map(mask).collect()
    }

    /// The model with the masks of the export, which the question of who can read a column needs.
    pub fn into_masked_model(mut self) -> Model<'a> {
        let mut tables: Vec<(Id, &Node)> = self.printed.iter().map(|(&id, &printed)| (id, printed)).collect();
        tables.sort_by_key(|(id, _)| *id);
        for (table, printed) in tables {
            for (column, function) in self.masks(table) {
                let is_generated = function.rsplit('.').next().is_some_and(|name| name.starts_with(MASK_PREFIX));
                let mask = if is_generated { Mask::Generated } else { Mask::Other };
                self.model.masks.insert((table, column), Spanned::new(mask, &printed.span));
            }
        }
        self.model
    }

    /// Whether a pipeline keeps a table up to date, which it can do only while it owns it.
    pub fn belongs_to_pipeline(&self, table: Id) -> bool {
        self.printed.get(&table).is_some_and(|table| {
            walk::given(table, "pipeline_id").is_some()
                || matches!(walk::text(table, "table_type"), "STREAMING_TABLE" | "MATERIALIZED_VIEW")
        })
    }

    fn add(&mut self, kind: Kind, path: &str, node: &'a Node, declared: Option<&Model<'a>>) {
        let form =
            ["table_type", "volume_type", "catalog_type"].iter().find_map(|key| text(node, key)).unwrap_or_default();
        let kind = match form.as_str() {
            "VIEW" | "METRIC_VIEW" => Kind::View,
            "MATERIALIZED_VIEW" => Kind::MaterializedView,
            _ => kind,
        };
        let Some(name) = name(kind, node) else {
            return self.model.findings.push(Finding::new(
                Rule::Unchecked,
                &node.span,
                format!("this {kind} has no full name"),
            ));
        };
        let in_catalog = name.kind_at(0) == Kind::Catalog;
        if in_catalog
            && (BUILT_IN.contains(&name.parts[0].as_str())
                || name.parts.get(1).is_some_and(|part| part == "information_schema"))
        {
            return;
        }
        let span = node.get("name").map_or(&node.span, |name| &name.span);
        let id = self.model.mention(&name, span);
        let owner = field(node, "owner").map(|owner| self.model.principal(&owner));
        if owner.is_none() {
            let finding = Finding::new(Rule::Unchecked, span, format!("the export names no owner of {name}"));
            self.model.findings.push(finding.subject(name.dotted()));
        }
        self.printed.insert(id, node);
        let has_mask = !self.masks(id).is_empty();
        let object = &mut self.model[id];
        (object.origin, object.span, object.owner) = (Origin::Export, span.clone(), owner);
        let is_managed_data = kind.is_data() && !form.starts_with("EXTERNAL");
        object.url = if is_managed_data { None } else { url_of(&field(node, path)) };
        object.comment = text(node, "comment");
        object.credential = field(node, "credential_name");
        object.read_only = node.get("read_only").and_then(Node::as_bool) == Some(true);
        object.bound = text(node, "isolation_mode").map(|mode| mode.ends_with("ISOLATED"));
        object.foreign = text(node, "data_source_format").is_some_and(|format| format != "DELTA");
        object.personal_data |= has_mask;
        if let Some(twin) = declared.and_then(|model| Some(&model[model.find(&name)?])) {
            object.declared = twin.declared;
            object.personal_data |= twin.personal_data;
            if kind == Kind::StorageCredential {
                object.url = twin.url.clone();
            }
        }
    }

    fn add_grants(&mut self, item: &Node) {
        let Some(id) = subject(&self.model, item) else { return };
        self.has_grants.insert(id);
        for assignment in walk::items(item, "privilege_assignments") {
            let Some(grantee) = field(assignment, "principal").map(|name| self.model.principal(&name)) else {
                continue;
            };
            for privilege in walk::items(assignment, "privileges") {
                let written = Spanned::new(privilege.as_str().unwrap_or_default(), &privilege.span);
                self.model.grant(id, &grantee, &written, Reason::Stated);
            }
        }
    }
}
