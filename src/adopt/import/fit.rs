//! The template and settings that leave a policy the fewest overrides.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::gather::{holders, refusal};
use super::yaml;
use crate::finding::Finding;
use crate::policy::{Kind, Policy, attribute as attr};
use crate::project::LoadedPolicy;
use crate::render::Templates;
use crate::render::persona::{self, Persona};
use crate::sku::{Catalogs, Cloud};
use crate::source::{Files, Source};
use crate::spec::{FILE_NAMES, Spec};

type Fields = Map<String, Value>;

/// The paths for which `single-node` writes a rule, and `interactive` does not.
const SINGLE_NODE_PATHS: [&str; 3] =
    ["spark_conf.spark.databricks.cluster.profile", "spark_conf.spark.master", "custom_tags.ResourceClass"];

pub struct Fitter<'a> {
    /// The spec without its personas.
    spec: Value,
    cloud: Cloud,
    catalogs: &'a Catalogs,
    templates: Templates<'a>,
}

impl<'a> Fitter<'a> {
    pub fn new(spec: Value, cloud: Cloud, catalogs: &'a Catalogs, files: &'a Files) -> Self {
        Self { spec, cloud, catalogs, templates: Templates::new(Path::new(""), files) }
    }

    /// The persona's fields. Its definition is the policy's own, defaults and `hidden` included.
    pub fn fit(&self, loaded: &LoadedPolicy) -> Result<Value, Finding> {
        let policy = &loaded.document.policy;
        let (wanted, about) = (policy.to_json(), about(loaded));
        let templates = self.templates_to_try(policy).into_iter();
        let fitted = templates.map(|template| self.with_template(template, &about, &wanted));
        let fitted = fitted.collect::<Result<Vec<_>, _>>().map_err(|reason| refusal(loaded, "", reason))?;
        let overrides = |fields: &Fields| fields.get("overrides").and_then(Value::as_object).map_or(0, Map::len);
        let best = fitted.into_iter().min_by_key(overrides).unwrap_or_default();
        self.prove(loaded, &best).map_err(|reason| refusal(loaded, "", reason))?;
        Ok(best.into())
    }

    /// Rendering is most of the work of an import, so a template that cannot spare an override is not tried.
    /// Of two that leave as many overrides, the earlier is chosen.
    fn templates_to_try(&self, policy: &Policy) -> Vec<&'static str> {
        if !policy.serves(Kind::AllPurpose) {
            return vec![if policy.serves(Kind::Job) { "job" } else { "pipeline" }];
        }
        // The project's own templates may write any rule.
        let has_own = !self.templates.own_names().is_empty();
        let mut templates = vec!["interactive"];
        if has_own || SINGLE_NODE_PATHS.iter().any(|path| policy.element(path).is_some()) {
            templates.push("single-node");
        }
        if has_own || policy.element(attr::VERSION).is_some_and(|rule| rule.node.get("pattern").is_some()) {
            templates.push("ml");
        }
        templates
    }

    fn with_template(&self, template: &str, about: &Fields, wanted: &Fields) -> Result<Fields, String> {
        let persona = |settings: &[Setting]| {
            let mut fields: Fields = [("template".into(), template.into())].into_iter().chain(about.clone()).collect();
            for Setting { key, value, .. } in settings {
                match (fields.get_mut(*key), value) {
                    (Some(Value::Object(tags)), Value::Object(tag)) => tags.extend(tag.clone()),
                    _ => drop(fields.insert((*key).into(), value.clone())),
                }
            }
            let rendered = self.render(&fields)?.definition.to_json();
            Ok::<_, String>((fields, overrides(&rendered, wanted)))
        };
        let mut settings = settings(wanted, template);
        let (offered, (mut fields, mut differing)) = (settings.len(), persona(&settings)?);
        // A setting stays only if it spares an override.
        settings.retain(|setting| {
            setting.paths.iter().any(|path| wanted.contains_key(path) && !differing.contains_key(path))
        });
        if settings.len() < offered {
            (fields, differing) = persona(&settings)?;
        }
        fields.extend((!differing.is_empty()).then(|| ("overrides".into(), differing.into())));
        Ok(fields)
    }

    /// Through the text of a spec and the templates, as `generate` will do it.
    fn render(&self, fields: &Fields) -> Result<Persona, String> {
        let (mut spec, mut findings) = (self.spec.clone(), Vec::new());
        spec["personas"] = json!({"imported": fields});
        let spec = Spec::read(&Source::new(FILE_NAMES[0], yaml::spec(&spec)), &mut findings);
        let personas = spec.and_then(|spec| persona::all(&spec, self.catalogs, &self.templates, &mut findings));
        // A setting that is tried and has no effect draws a warning, and is then left out.
        findings.retain(Finding::is_error);
        let rendered = if findings.is_empty() { personas.and_then(|mut personas| personas.pop()) } else { None };
        rendered.ok_or_else(|| findings.first().map(|finding| finding.message.clone()).unwrap_or_default())
    }

    fn prove(&self, loaded: &LoadedPolicy, fields: &Fields) -> Result<(), String> {
        let (old, new, skus) = (&loaded.document.policy, self.render(fields)?, self.catalogs.on(Some(self.cloud)));
        if new.definition.to_json() != Value::from(old.to_json())
            || new.object.to_json().get("name") != fields.get("name")
        {
            return Err("it holds `${env}`, which a spec replaces".into());
        }
        // A bundle variable that stands for an id is the same text on both sides.
        let new = Policy::read(new.definition, &mut Vec::new());
        match [old.counterexample_to_subset(&new, skus), new.counterexample_to_subset(old, skus)]
            .into_iter()
            .find_map(Result::transpose)
        {
            None => Ok(()),
            Some(Ok(_)) => Err("the persona would admit other clusters".into()),
            Some(Err(undecided)) => Err(format!("no persona can be proved equivalent: {}", undecided.reason)),
        }
    }
}

/// What stands beside the definition.
fn about(loaded: &LoadedPolicy) -> Fields {
    let (object, policy) = (loaded.document.object.to_json(), &loaded.document.policy);
    let file = loaded.document.object.span.source.path.file_stem().unwrap_or_default().to_string_lossy();
    let name = loaded
        .document
        .name()
        .filter(|name| !name.is_empty())
        .map_or_else(|| file.chars().take(100).collect(), String::from);
    let reason = "It was on classic compute when it was imported.";
    let about = json!({
        "name": name,
        "description": object["description"],
        "reason": (!policy.serves(Kind::AllPurpose)).then_some(reason),
        "groups": holders(loaded, "group_name"),
        "service_principals": holders(loaded, "service_principal_name"),
        "max_clusters_per_user": object["max_clusters_per_user"],
        "libraries": object["libraries"],
    });
    yaml::without_blanks(about)
}

/// A persona's key with its value, and the paths whose rules it decides.
struct Setting {
    key: &'static str,
    value: Value,
    paths: Vec<String>,
}

/// The value for each of a template's settings that could give the wanted rule.
fn settings(wanted: &Fields, template: &str) -> Vec<Setting> {
    let field = |path: &str, key: &str| wanted.get(path)?.get(key).cloned();
    let names = |path| {
        let names = field(path, "values")?;
        names.as_array().is_some_and(|all| !all.is_empty() && all.iter().all(Value::is_string)).then_some(names)
    };
    let count = |value: &Value| value.as_u64().is_some_and(|n| (1..=100_000).contains(&n));
    let most_workers = field(attr::MAX_WORKERS, "maxValue").or_else(|| field(attr::WORKERS, "maxValue"));
    let drivers = names(attr::DRIVER_NODE).filter(|drivers| Some(drivers) != names(attr::NODE).as_ref());
    let node_paths = if drivers.is_some() { &[attr::NODE][..] } else { &[attr::NODE, attr::DRIVER_NODE] };
    let single: [(_, _, &[&str]); 7] = [
        ("node_types", names(attr::NODE), node_paths),
        ("driver_node_types", drivers, &[attr::DRIVER_NODE]),
        (
            "max_workers",
            most_workers.filter(|most| count(most) && template != "single-node"),
            &[attr::WORKERS, attr::MIN_WORKERS, attr::MAX_WORKERS],
        ),
        ("idle_minutes", field(attr::IDLE, "value").filter(count), &[attr::IDLE]),
        ("max_dbus_per_hour", field(attr::DBUS, "maxValue").filter(|most| most.as_f64() > Some(0.0)), &[attr::DBUS]),
        ("photon", field(attr::ENGINE, "value").map(|engine| (engine == "PHOTON").into()), &[attr::ENGINE]),
        ("spark_version", field(attr::VERSION, "defaultValue").filter(Value::is_string), &[attr::VERSION]),
    ];
    let single = single.into_iter().filter_map(|(key, value, paths)| {
        Some(Setting { key, value: value?, paths: paths.iter().map(|&path| path.into()).collect() })
    });
    let tags = wanted.keys().filter_map(|path| {
        let value = json!({path.strip_prefix(attr::TAGS)?: field(path, "value").filter(Value::is_string)?});
        Some(Setting { key: "tags", value, paths: vec![path.clone()] })
    });
    single.chain(tags).collect()
}

/// The rules to write, then a null for each that the template has and the policy does not.
fn overrides(rendered: &Value, wanted: &Fields) -> Fields {
    let differing = wanted.iter().filter(|(path, rule)| rendered.get(path) != Some(rule));
    let surplus = rendered.as_object().into_iter().flat_map(Map::keys).filter(|path| !wanted.contains_key(*path));
    differing
        .map(|(path, rule)| (path.clone(), rule.clone()))
        .chain(surplus.map(|path| (path.clone(), Value::Null)))
        .collect()
}
