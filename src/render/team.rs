//! What a team's repository generates: variables for the platform's policies that the team may use.

use indexmap::IndexSet;
use serde_json::{Value, json};
use tera::context;

use super::persona::Persona;
use super::{Output, Templates, cluster, embedded, policies};
use crate::finding::Finding;
use crate::sku::Catalogs;
use crate::spec::Spec;

/// `personas` are the platform's, in all of its environments.
pub fn render(
    spec: &Spec,
    personas: &[Persona],
    catalogs: &Catalogs,
    templates: &Templates,
) -> Result<Output, Finding> {
    let mut keys = IndexSet::new();
    let mut targets = Vec::new();
    for environment in &spec.environments {
        let skus = catalogs.on(Some(environment.settings.cloud.value));
        let mut described = Vec::new();
        for persona in personas.iter().filter(|persona| persona.environment == environment.platform_name()) {
            if !spec.offers(&persona.environment, &persona.key) {
                continue;
            }
            keys.insert(persona.key.as_str());
            let policy_id = format!("${{var.{}}}", policy_variable(&persona.key));
            let cluster = cluster::compliant(persona, &policy_id, skus);
            described.push(json!({"name": persona.name(), "variables": variables(&persona.key), "cluster": cluster}));
        }
        targets.push(json!({"name": environment.name, "personas": described}));
    }
    let context = context! {variables => &keys.into_iter().map(variables).collect::<Vec<_>>(), targets};
    Ok(Output { path: "bundle/compute.yml".into(), text: templates.render(embedded!("bundle/compute.yml"), &context)? })
}

fn policy_variable(key: &str) -> String {
    format!("{key}_policy")
}

fn variables(key: &str) -> Value {
    json!({"key": key, "policy": policy_variable(key), "cluster": policies::variable(key)})
}
