//! The personas as policy files and as a bundle fragment.

use indexmap::IndexSet;
use serde::Serialize;
use serde_json::json;
use tera::context;

use super::persona::Persona;
use super::{Output, POLICIES_FRAGMENT, Templates, cluster, embedded};
use crate::finding::Finding;
use crate::parallel;
use crate::sku::{Catalogs, Skus};
use crate::source::Node;
use crate::spec::Spec;

#[derive(Serialize)]
struct Target<'a> {
    name: &'a str,
    policies: Vec<Resource<'a>>,
}

#[derive(Serialize)]
struct Resource<'a> {
    key: &'a str,
    variable: String,
    cluster: serde_json::Value,
    fields: &'a Node,
    definition: &'a Node,
}

pub(super) fn variable(key: &str) -> String {
    format!("{key}_cluster")
}

fn resource<'a>(persona: &'a Persona, skus: Skus) -> Resource<'a> {
    let key = persona.key.as_str();
    let policy_id = format!("${{resources.cluster_policies.{key}.id}}");
    let cluster = cluster::compliant(persona, &policy_id, skus);
    Resource { key, variable: variable(key), cluster, fields: &persona.object, definition: &persona.definition }
}

pub fn render(
    spec: &Spec,
    personas: &[Persona],
    catalogs: &Catalogs,
    templates: &Templates,
) -> Result<Vec<Output>, Finding> {
    let mut outputs = parallel::map(personas, |persona| Output {
        path: format!("policies/{}/{}.json", persona.environment, persona.key),
        text: serde_json::to_string_pretty(&persona.definition).expect("the keys are strings") + "\n",
    });
    let targets = personas.chunk_by(|a, b| a.environment == b.environment).map(|of_environment| {
        let name = of_environment[0].environment.as_str();
        let skus = catalogs.on(spec.environment(name).map(|environment| environment.settings.cloud.value));
        Target { name, policies: parallel::map(of_environment, |persona| resource(persona, skus)) }
    });
    let keys: IndexSet<&str> = personas.iter().map(|persona| persona.key.as_str()).collect();
    let declare =
        |key| json!({"name": variable(key), "description": format!("A cluster that complies with the {key} policy.")});
    if !personas.is_empty() {
        let context =
            context! {variables => &Vec::from_iter(keys.into_iter().map(declare)), targets => &Vec::from_iter(targets)};
        let text = templates.render(embedded!("bundle/policies.yml"), &context)?;
        outputs.push(Output { path: POLICIES_FRAGMENT.into(), text });
    }
    Ok(outputs)
}
