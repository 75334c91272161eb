//! The personas as policy files and as a bundle fragment.

use indexmap::IndexMap;
use serde_json::json;

use super::persona::Persona;
use super::{Output, POLICIES_FRAGMENT, Templates, cluster, embedded};
use crate::finding::Finding;
use crate::sku::Catalogs;
use crate::spec::Spec;

pub fn render(
    spec: &Spec,
    personas: &[Persona],
    catalogs: &Catalogs,
    templates: &Templates,
) -> Result<Vec<Output>, Finding> {
    let (mut outputs, mut variables, mut targets) = (Vec::new(), IndexMap::new(), Vec::new());
    for own in personas.chunk_by(|a, b| a.environment == b.environment) {
        let name = &own[0].environment;
        let skus = catalogs.on(spec.environment(name).map(|environment| environment.settings.cloud.value));
        let mut policies = Vec::new();
        for persona in own {
            let (key, definition) = (&persona.key, persona.definition.to_json());
            let variable = format!("{key}_cluster");
            let description = format!("A cluster that complies with the {key} policy.");
            variables.insert(variable.clone(), json!({"name": variable, "description": description}));
            outputs.push(Output { path: format!("policies/{name}/{key}.json"), text: format!("{definition:#}\n") });
            let policy_id = format!("${{resources.cluster_policies.{key}.id}}");
            let cluster = cluster::compliant(persona, &policy_id, skus);
            policies.push(json!({
                "key": key,
                "variable": variable,
                "cluster": cluster.unwrap_or_else(|| json!({"policy_id": policy_id})),
                "fields": persona.object,
                "definition": definition,
            }));
        }
        targets.push(json!({"name": name, "policies": policies}));
    }
    if !targets.is_empty() {
        let context = json!({"variables": variables.values().collect::<Vec<_>>(), "targets": targets});
        let text = templates.render(embedded!("bundle/policies.yml"), &context)?;
        outputs.push(Output { path: POLICIES_FRAGMENT.into(), text });
    }
    Ok(outputs)
}
