//! The provider's securables and grants, in the form that a bundle gives them.

use rustc_hash::FxHashMap;

use super::instance::Instance;
use super::placeholder::placeholder;
use crate::model::{ResourceKind, id_text};
use crate::source::{Entry, Map, Node, Value, walk};

/// The arguments by which `databricks_grant` and `databricks_grants` name their securable.
pub const SECURABLE_ARGUMENTS: [&str; 17] = [
    "catalog",
    "credential",
    "external_location",
    "foreign_connection",
    "function",
    "mcp_service",
    "metastore",
    "model",
    "model_provider_service",
    "model_service",
    "pipeline",
    "recipient",
    "schema",
    "share",
    "storage_credential",
    "table",
    "volume",
];

pub fn kind_of(resource_type: &str) -> Option<ResourceKind> {
    Some(match resource_type.strip_prefix("databricks_")? {
        "metastore" => ResourceKind::Metastore,
        "storage_credential" | "credential" | "metastore_data_access" => ResourceKind::Credential,
        "external_location" => ResourceKind::ExternalLocation,
        "connection" => ResourceKind::Connection,
        "catalog" => ResourceKind::Catalog,
        "schema" => ResourceKind::Schema,
        "volume" => ResourceKind::Volume,
        "sql_table" | "table" => ResourceKind::Table,
        "registered_model" => ResourceKind::RegisteredModel,
        "grant" | "grants" => ResourceKind::Grants,
        _ => return None,
    })
}

/// The arguments that make up the id of a resource whose id is its full name; none for any other.
pub fn id_arguments(resource_type: &str) -> &'static [&'static str] {
    match kind_of(resource_type) {
        Some(ResourceKind::Metastore | ResourceKind::Connection) | None => &[],
        Some(_) if resource_type == "databricks_metastore_data_access" => &[],
        Some(kind) => kind.name_fields(),
    }
}

/// Puts names in place of the ids that a plan leaves open. `names` starts with those of the principals.
pub fn resolve_names(instances: &mut [Instance], mut names: FxHashMap<String, String>) {
    let mut in_catalog: Vec<&mut Instance> = instances.iter_mut().filter(|one| kind_of(&one.kind).is_some()).collect();
    // Each comes after all that it can refer to.
    in_catalog.sort_by_key(|instance| match kind_of(&instance.kind) {
        Some(ResourceKind::Credential) => 0,
        Some(ResourceKind::Grants) | None => usize::MAX,
        Some(kind) => kind.name_fields().len(),
    });
    for instance in in_catalog {
        replace_ids(&mut instance.values, &instance.address, &names);
        let parts = id_arguments(&instance.kind).iter().map(|key| id_text(instance.values.get(key)?));
        if let Some(parts) = parts.collect::<Option<Vec<_>>>().filter(|parts| !parts.is_empty()) {
            names.extend(instance.ids().into_iter().map(|id| (id, parts.join("."))));
        }
    }
}

/// An unknown value that has no placeholder yet gets one from `path`, which is where it stands.
fn replace_ids(node: &mut Node, path: &str, names: &FxHashMap<String, String>) {
    match &mut node.value {
        Value::Unknown(unknown) if !unknown.text.contains("${") => {
            node.value = match names.get(&unknown.text) {
                Some(pattern) if pattern.contains("${") => Value::unknown(pattern, &unknown.reason),
                Some(name) => walk::string(name),
                None if super::instance::is_id(&unknown.text) => {
                    Value::unknown(placeholder(&unknown.text), &unknown.reason)
                }
                None => Value::unknown(placeholder(path), &unknown.reason),
            };
        }
        Value::List(items) => {
            items.iter_mut().enumerate().for_each(|(at, item)| replace_ids(item, &format!("{path}[{at}]"), names));
        }
        Value::Map(fields) => {
            fields.iter_mut().for_each(|(key, field)| replace_ids(field, &format!("{path}.{key}"), names));
        }
        _ => {}
    }
}

/// The body that [`ResourceKind::Grants`] describes.
pub fn grants(values: &Node) -> Node {
    let mut body = Map::default();
    let given = || SECURABLE_ARGUMENTS.iter().filter_map(|key| Some((*key, walk::given(values, key)?)));
    // Only one may be set, so beside a known one an unknown one is null.
    if let Some((argument, name)) = given().find(|(_, name)| name.as_unknown().is_none()).or_else(|| given().next()) {
        body.insert(Entry::new("securable_type", Node::new(walk::string(argument), name.span.clone())));
        body.insert(Entry::new("full_name", name.clone()));
    }
    let list = |items| Node::new(Value::List(items), values.span.clone());
    if values.get("principal").or(values.get("privileges")).is_some() {
        let fields = values.entries().iter().filter(|entry| entry.key == "principal" || entry.key == "privileges");
        let grant = Node::new(Value::Map(fields.cloned().collect()), values.span.clone());
        if let Some(principal) = values.get("principal") {
            body.insert(Entry::new("principal", principal.clone()));
        }
        body.insert(Entry::new("grants", list(vec![grant])));
    } else {
        body.insert(Entry::new("grants", values.get("grant").cloned().unwrap_or_else(|| list(Vec::new()))));
    }
    Node::new(Value::Map(body), values.span.clone())
}
