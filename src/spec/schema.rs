//! The spec as JSON Schema, for editors.

use schemars::{Schema, SchemaGenerator};
use serde_json::{Map, Value, json};

use super::environments::PROJECT_WIDE;
use super::{DECLARING, Settings};

pub fn schema(generator: SchemaGenerator) -> Schema {
    let mut schema = generator.into_root_schema_for::<Settings>();
    // An environment holds parts of the top level, so only the keys at its own top are known to be right.
    let properties = schema.get("properties").and_then(Value::as_object).cloned().unwrap_or_default();
    let overridable = properties.into_iter().filter(|(key, _)| !PROJECT_WIDE.contains(&key.as_str()));
    let mut loose: Map<_, _> = overridable
        .map(|(key, property)| (key, json!({"description": property["description"].as_str().unwrap_or_default()})))
        .collect();
    let extends = "In a spec that extends another: the environment of that one which this stands for.";
    loose.insert("extends".into(), json!({"description": extends, "type": "string"}));
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        let environment = json!({"type": ["object", "null"], "properties": loose, "additionalProperties": false});
        let description = "Bundle targets. What each holds is merged over the top level; null deletes.";
        let environments =
            json!({"description": description, "type": ["object", "null"], "additionalProperties": environment});
        properties.insert("environments".into(), environments);
        // Null takes one team's copy out of what `${team}` repeats.
        for section in DECLARING {
            let entry = &mut properties[section]["additionalProperties"];
            *entry = json!({"anyOf": [entry.take(), {"type": "null"}]});
        }
    }
    schema.insert("required".into(), json!(["version"]));
    schema.insert("anyOf".into(), json!([{"required": ["cloud"]}, {"required": ["extends"]}]));
    schema.insert("title".into(), "brickguard.yml".into());
    schema
}
