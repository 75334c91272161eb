//! The arguments of a resource, in the names and types of the API.
//!
//! The provider writes every nested block as a list, and gives repeated ones a name in the singular.

use crate::bundle::fields::{self, Shape, Type};
use crate::compute::fields::field_type;
use crate::policy::Scalar;
use crate::source::{Entry, Node, Value, walk};

/// The provider's name for a field, and the API's. One applies only where the API has no field of the first name.
const ALIASES: [(&str, &str); 14] = [
    ("task", "tasks"),
    ("job_cluster", "job_clusters"),
    ("parameter", "parameters"),
    ("environment", "environments"),
    ("cluster", "clusters"),
    ("library", "libraries"),
    ("notification", "notifications"),
    ("cluster_mount_info", "cluster_mount_infos"),
    ("table", "table_update"),
    ("url", "git_url"),
    ("provider", "git_provider"),
    ("branch", "git_branch"),
    ("tag", "git_tag"),
    ("commit", "git_commit"),
];

/// Arguments that steer the provider, and attributes that it reads back. None is sent.
const ONLY_FOR_TERRAFORM: [&str; 13] = [
    "id",
    "cluster_id",
    "url",
    "state",
    "default_tags",
    "is_pinned",
    "no_wait",
    "idempotency_token",
    "always_running",
    "control_run_state",
    "provider_config",
    "data_source_id",
    "__apply_policy_default_values_allow_list",
];

pub fn is_unset(node: &Node) -> bool {
    node.is_null() || node.as_str() == Some("") || matches!(&node.value, Value::List(items) if items.is_empty())
}

/// For a cluster, job, pipeline or warehouse, or a part of one, whose types the API's table has.
pub fn convert(node: &mut Node, of: Type) {
    match (fields::shape(of), &mut node.value) {
        (Shape::Structure(_), Value::List(blocks)) if blocks.len() == 1 => {
            *node = blocks.remove(0);
            convert(node, of);
        }
        (Shape::Structure(_), Value::Map(map)) => {
            *map =
                std::mem::take(map).into_entries().into_iter().filter_map(|entry| convert_field(entry, of)).collect();
            if of == "jobs.GitSource" {
                walk::set_default(node, "git_provider", Value::unknown("provider", "Terraform tells it from the URL"));
            }
        }
        (Shape::List(item), Value::List(items)) => items.iter_mut().for_each(|child| convert(child, item)),
        (Shape::Map(_), Value::Map(map)) => map.retain(|_, value| !value.is_null()),
        // Terraform turns `"30"` into the number, and `"true"` into the boolean, that the provider declares.
        (Shape::Int, Value::Str(text)) if let Ok(number) = text.parse() => node.value = Value::Int(number),
        (Shape::Float, Value::Str(text)) if let Some(number) = Scalar::from(text.as_str()).number() => {
            node.value = Value::Float(number)
        }
        (Shape::Bool, Value::Str(text)) if let Ok(flag) = text.parse() => node.value = Value::Bool(flag),
        _ => {}
    }
}

fn convert_field(mut entry: Entry, parent: Type) -> Option<Entry> {
    let is_resource = parent.starts_with("resources.") || parent == "compute.ClusterSpec";
    if is_unset(&entry.node) || (is_resource && ONLY_FOR_TERRAFORM.contains(&entry.key.as_str())) {
        return None;
    }
    if field_type(parent, &entry.key).is_none()
        && let Some((_, name)) = ALIASES.iter().find(|(alias, _)| entry.key == alias)
    {
        entry.key = (*name).into();
    }
    let of_cluster = (entry.key == "libraries").then_some("[compute.Library]");
    if let Some(of) = field_type(parent, &entry.key).or(of_cluster) {
        convert(&mut entry.node, of);
    }
    Some(entry)
}

/// For any other resource, whose types are not known.
pub fn convert_untyped(resource: &mut Node) {
    const READ_BACK: [&str; 3] = ["id", "state", "default_tags"];
    // Only a resource that exists has an id. In any other, these names are arguments.
    if let Some(fields) = resource.as_map_mut().filter(|fields| fields.get("id").is_some()) {
        fields.retain(|key, _| !READ_BACK.contains(&key));
    }
    tidy_block(resource);
}

/// Drops what is unset, and unwraps each nested block that is the only one of its kind.
fn tidy_block(block: &mut Node) {
    const ALWAYS_LISTS: [&str; 2] = ["access_control", "custom_tags"];
    let Some(fields) = block.as_map_mut() else { return };
    fields.retain(|key, field| {
        if is_unset(field) {
            return false;
        }
        guess_type(key, field);
        match &mut field.value {
            // A map that is not in a list is the user's own: tags, or Spark settings.
            Value::Map(entries) => entries.retain(|_, value| !value.is_null()),
            Value::List(items) => {
                items.iter_mut().for_each(tidy_block);
                if items.len() == 1 && items[0].as_map().is_some() && !ALWAYS_LISTS.contains(&key) {
                    *field = items.remove(0);
                }
            }
            _ => {}
        }
        true
    });
}

/// Turns `"30"` into a number, and `"true"` into a boolean, where the argument's name suggests that type.
pub fn guess_type(key: &str, node: &mut Node) {
    const NUMBERS: [&str; 9] =
        ["_minutes", "_mins", "_workers", "_clusters", "_per_user", "_on_demand", "_percent", "_count", "volume_size"];
    const FLAGS: [&str; 5] = ["enable_", "is_", "use_", "apply_", "serverless"];
    match node.as_str().map(|text| (text.parse(), text.parse())) {
        Some((Ok(number), _)) if NUMBERS.iter().any(|end| key.ends_with(end)) => node.value = Value::Int(number),
        Some((_, Ok(flag))) if FLAGS.iter().any(|start| key.starts_with(start)) => node.value = Value::Bool(flag),
        _ => {}
    }
}
