//! What a change to each key of the spec may mean.

use crate::diff::fields;

#[derive(Clone, Copy, PartialEq)]
pub enum Handling {
    /// It is compared through what it generates, or by code of its own.
    Elsewhere,
    /// A change is shown. It lets nothing through, and a snapshot leaves it out.
    Shown,
    /// A change is shown, and a snapshot records it.
    Recorded,
    /// As `Recorded`, and whatever it gains lets more through.
    Excuses,
    /// As `Recorded`, and any change may let more through.
    Guarded,
}

/// How each key of the spec is compared. One that is not listed is `Guarded`.
const KEYS: [(&str, Handling); 26] = [
    ("version", Handling::Elsewhere),
    ("cloud", Handling::Elsewhere),
    ("environments", Handling::Elsewhere),
    ("include", Handling::Elsewhere),
    ("teams", Handling::Elsewhere),
    ("vars", Handling::Elsewhere),
    ("spark_version", Handling::Elsewhere),
    ("runtimes", Handling::Elsewhere),
    ("guardrails", Handling::Elsewhere),
    ("rules", Handling::Elsewhere),
    ("exceptions", Handling::Elsewhere),
    ("tags", Handling::Elsewhere),
    ("warehouses", Handling::Elsewhere),
    ("workspaces", Handling::Elsewhere),
    ("storage", Handling::Elsewhere),
    ("catalogs", Handling::Elsewhere),
    ("personas", Handling::Shown),
    ("principals", Handling::Shown),
    ("governance", Handling::Shown),
    ("outputs", Handling::Shown),
    ("policy_ids", Handling::Recorded),
    ("prices", Handling::Guarded),
    ("extends", Handling::Guarded),
    ("team", Handling::Guarded),
    ("exclude", Handling::Excuses),
    ("usage_policies", Handling::Excuses),
];

pub fn handling(path: &str) -> Option<Handling> {
    KEYS.iter().find(|(key, _)| *key == fields::first_step(path)).map(|(_, handling)| *handling)
}

pub fn compared_elsewhere() -> Vec<&'static str> {
    KEYS.iter().filter(|(_, handling)| *handling == Handling::Elsewhere).map(|(key, _)| *key).collect()
}

/// Whether a part of a key that is `Shown` is compared through what it generates.
pub fn is_generated(path: &str) -> bool {
    match fields::first_step(path) {
        "personas" => !path.ends_with(".reason") || path.matches('.').count() > 2,
        "principals" => path.ends_with(".members"),
        "governance" => {
            ["governance.metastore_grants", "governance.pii_cleared"].iter().any(|key| path.starts_with(key))
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Such a key is safe, since it counts as wider. Somebody should still decide whether it is.
    #[test]
    fn each_key_of_the_spec_is_listed() {
        let schema = json!(crate::spec::schema(schemars::SchemaGenerator::default()));
        let keys = schema["properties"].as_object().unwrap().keys();
        assert_eq!(Vec::from_iter(keys.filter(|key| handling(key).is_none())), [""; 0]);
    }
}
