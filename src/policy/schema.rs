//! The policy language as JSON Schema, for editors. `check` does not use it: its own messages say more.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::json;

use super::{attribute, element};

pub struct Element;

impl JsonSchema for Element {
    fn schema_name() -> Cow<'static, str> {
        "Element".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let scalar = json!({"type": ["string", "number", "boolean"]});
        let needs =
            |kinds: &[&str], key| json!({"if": {"properties": {"type": {"enum": kinds}}}, "then": {"required": [key]}});
        json_schema!({
            "description": "The rule for one attribute.",
            "type": "object",
            "required": ["type"],
            "additionalProperties": false,
            "properties": {
                "type": {"enum": element::TYPES},
                "value": scalar,
                "values": {"type": "array", "items": scalar},
                "pattern": {"type": "string", "description": "Anchored at both ends."},
                "minValue": {"type": ["number", "string"]},
                "maxValue": {"type": ["number", "string"]},
                "defaultValue": scalar,
                "isOptional": {"type": "boolean", "description": "Lets a cluster leave the attribute out."},
                "hidden": {"type": "boolean", "description": "Hides the attribute in the form."},
            },
            "allOf": [
                needs(&["fixed"], "value"),
                needs(&["allowlist", "blocklist"], "values"),
                needs(&["regex"], "pattern"),
            ],
        })
    }
}

pub struct Definition;

impl JsonSchema for Definition {
    fn schema_name() -> Cow<'static, str> {
        "Definition".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let element = generator.subschema_for::<Element>();
        let paths: serde_json::Map<_, _> = attribute::PATHS.iter().map(|&path| (path.into(), json!(element))).collect();
        json_schema!({
            "description": "A Databricks compute policy definition: a map from attribute path to rule.",
            "type": "object",
            "properties": paths,
            "additionalProperties": element,
        })
    }
}
