//! A persona's template and overrides, as a policy whose every part points at its line of the spec.

use serde_json::json;

use super::{Embedded, Templates, embedded, warehouses};
use crate::bundle::{reference, walk};
use crate::finding::{Finding, Rule};
use crate::policy::{Guardrails, Kind, Policy, Shape, attribute as attr, rate};
use crate::sku::{Arch, Bounds, Catalog, Catalogs, Category, NodeType, Selector};
use crate::source::yaml::{self, Dialect};
use crate::source::{Entry, Map, Node, Source, Span, Spanned, Value, did_you_mean};
use crate::spec::persona::{self, NodeTypes};
use crate::spec::{Environment, Spec};

const BASE: Embedded = embedded!("persona.yml.tera");
pub const TEMPLATES: [(&str, Embedded); 5] = [
    ("interactive", embedded!("interactive.yml.tera")),
    ("single-node", embedded!("single-node.yml.tera")),
    ("ml", embedded!("ml.yml.tera")),
    ("job", embedded!("job.yml.tera")),
    ("pipeline", embedded!("pipeline.yml.tera")),
];
const DEFAULT_WORKERS: u32 = 4;

/// A persona in one environment.
pub struct Persona {
    pub key: Spanned<String>,
    pub environment: String,
    pub reason: Option<String>,
    /// The API object's other fields, and `permissions`.
    pub object: Node,
    pub definition: Node,
    /// The paths whose rules the spec spells out, under `overrides`.
    pub overridden: Vec<String>,
}

impl Persona {
    /// The definition, with each value that holds a bundle reference unknown.
    pub fn offline_definition(&self) -> Node {
        fn blur(node: &mut Node) {
            match node.as_str().filter(|text| reference::find(text).next().is_some()) {
                Some(text) => node.value = Value::unknown(text, format!("only a bundle can resolve `{text}`")),
                None => walk::children_mut(node, blur),
            }
        }
        let mut definition = self.definition.clone();
        blur(&mut definition);
        definition
    }

    /// Whether the rule for this path holds a bundle reference.
    pub fn refers(&self, path: &str) -> bool {
        self.definition.get(path).is_some_and(|rule| reference::find(&rule.to_json().to_string()).next().is_some())
    }

    /// The policy's name in the workspace.
    pub fn name(&self) -> &str {
        self.object.get("name").and_then(Node::as_str).unwrap_or_default()
    }

    pub fn policy(&self) -> Policy {
        Policy::read(self.offline_definition(), &mut Vec::new())
    }
}

/// Every persona of every environment. `None` if one could not be rendered.
pub fn all(
    spec: &Spec,
    catalogs: &Catalogs,
    templates: &Templates,
    findings: &mut Vec<Finding>,
) -> Option<Vec<Persona>> {
    let (mut personas, before) = (Vec::new(), findings.len());
    for environment in &spec.environments {
        let guardrails = environment.settings.guardrails.resolve(&[], &mut Vec::new());
        let catalog = catalogs.get(environment.settings.cloud.value);
        for (key, own) in &environment.settings.personas {
            match (Draft { key, own, environment, guardrails: &guardrails, catalog }).render(templates) {
                Ok(persona) => personas.push(persona),
                Err(error) => findings.push(error.subject(key.as_str())),
            }
        }
    }
    (findings.len() == before).then_some(personas)
}

struct Draft<'a> {
    key: &'a Spanned<String>,
    own: &'a persona::Persona,
    environment: &'a Environment,
    guardrails: &'a Guardrails,
    catalog: &'a Catalog,
}

fn invalid(span: &Span, message: impl Into<String>) -> Finding {
    Finding::new(Rule::InvalidSpec, span, message)
}

impl Draft<'_> {
    fn render(&self, templates: &Templates) -> Result<Persona, Finding> {
        let (own, settings) = (self.own, &self.environment.settings);
        let template = own.template.clone().unwrap_or_else(|| Spanned::new(TEMPLATES[0].0, &self.key.span));
        let file = choose(&template, templates)?;
        let workers = self.node_types(own.node_types.as_ref())?;
        let drivers = self.node_types(own.driver_node_types.as_ref().or(own.node_types.as_ref()))?;
        let mut tags = settings.tags.clone();
        tags.extend(own.tags.clone());
        let max_workers = match (&own.max_workers, template.eq_ignore_ascii_case("single-node")) {
            (Some(most), true) if most.value > 0 => return Err(invalid(&most.span, "a single node has no workers")),
            (Some(most), false) if most.value == 0 => {
                return Err(invalid(&most.span, "`max_workers` must be at least 1").help("use `template: single-node`"));
            }
            (_, true) => 0,
            (most, false) => most.as_ref().map_or(DEFAULT_WORKERS, |most| most.value),
        };
        let kind = match template.to_ascii_lowercase().as_str() {
            "job" | "pipeline" => Kind::Job,
            _ => Kind::AllPurpose,
        };
        let most_dbus = (own.max_dbus_per_hour.as_ref().map(|most| most.value).or(self.guardrails.max_dbus_per_hour))
            .unwrap_or_else(|| {
                (self.dearest(&drivers, kind) + self.dearest(&workers, kind) * f64::from(max_workers)).ceil()
            });
        let version =
            own.spark_version.as_deref().or(settings.spark_version.as_deref()).unwrap_or(attr::EXAMPLE_VERSION);
        let default = self.default_type(&workers);
        let on_gpus = self.catalog.get(default).is_some_and(|node| node.gpus > Some(0.0));
        let ml = if version.contains("-ml-") {
            "-scala"
        } else if on_gpus {
            "-gpu-ml-scala"
        } else {
            "-cpu-ml-scala"
        };
        let context = json!({
            "persona": self.key,
            "env": self.environment.name,
            "cloud": settings.cloud,
            "idle_minutes": own.idle_minutes.as_ref().map_or(self.guardrails.max_idle_minutes, |idle| idle.value),
            "access_modes": self.guardrails.access_modes,
            "spark_version": version,
            "ml_spark_version": version.replace("-scala", ml),
            "engine": own.photon.map(|photon| if photon { "PHOTON" } else { "STANDARD" }),
            "node_types": workers,
            "default_node_type": default,
            "driver_node_types": drivers,
            "default_driver_node_type": self.default_type(&drivers),
            "max_workers": max_workers,
            "max_dbus_per_hour": crate::policy::Scalar::Number(most_dbus),
            "tags": tags,
        });
        let mut definition = self.parse(&file, templates.render_added(&file, &context)?, templates)?;
        place_names(&mut definition, attr::NODE, &workers);
        place_names(&mut definition, attr::DRIVER_NODE, &drivers);
        let own_lines = [
            (attr::IDLE.to_owned(), own.idle_minutes.as_ref().map(|idle| &idle.span)),
            (attr::DBUS.to_owned(), own.max_dbus_per_hour.as_ref().map(|most| &most.span)),
        ];
        for (path, span) in
            tags.iter().map(|(key, value)| (format!("{}{key}", attr::TAGS), Some(&value.span))).chain(own_lines)
        {
            if let Some((rule, span)) = definition.get(&path).map(Node::to_json).zip(span) {
                definition.insert(Entry::new(path, Node::from_json(&rule, span)));
            }
        }
        for (path, rule) in &own.overrides {
            definition.insert(Entry { key: path.as_str().into(), key_span: path.span.clone(), node: rule.clone() });
        }
        definition.retain(|_, rule| !rule.is_null());
        let persona = Persona {
            key: self.key.clone(),
            environment: self.environment.name.value.clone(),
            reason: own.reason.clone().filter(|reason| !reason.trim().is_empty()),
            object: self.object()?,
            overridden: own
                .overrides
                .iter()
                .filter(|(_, rule)| !rule.is_null())
                .map(|(path, _)| path.value.clone())
                .collect(),
            definition: Node::new(Value::Map(definition), self.key.span.clone()),
        };
        self.finish(persona)
    }

    /// Copies in the custom guardrails, and asks a classic job or pipeline for its reason.
    fn finish(&self, mut persona: Persona) -> Result<Persona, Finding> {
        let policy = persona.policy();
        if persona.reason.is_none() && !policy.serves(Kind::AllPurpose) {
            let message = format!("`{}` is classic compute for jobs or pipelines, and has no `reason`", self.key);
            return Err(invalid(&self.key.span, message).help("say why serverless will not do, or remove the persona"));
        }
        let shapes: Vec<Shape> = Shape::all().filter(|&shape| policy.obstacle(shape).is_none()).collect();
        for custom in &self.guardrails.custom {
            for (path, element) in &custom.policy.elements {
                if let Some(definition) = persona.definition.as_map_mut()
                    && definition.get(path).is_none()
                    && !self.own.overrides.contains_key(path.as_str())
                    && shapes.iter().any(|&shape| custom.binds(path, shape))
                {
                    definition.insert(Entry {
                        key: path.clone(),
                        key_span: element.key_span.clone(),
                        node: element.node.clone(),
                    });
                }
            }
        }
        Ok(persona)
    }

    fn node_types(&self, written: Option<&Spanned<NodeTypes>>) -> Result<Vec<Spanned<String>>, Finding> {
        let small = Selector {
            category: Some(Category::General),
            vcpus: Some(Bounds::Exactly(4.0)),
            arch: Some(Arch::X86_64),
            ..Selector::default()
        };
        let span = written.map_or(&self.key.span, |written| &written.span);
        let selector = match written.map(|written| &written.value) {
            Some(NodeTypes::List(names)) if names.is_empty() => {
                return Err(invalid(span, "the list names no node type"));
            }
            Some(NodeTypes::List(names)) => return Ok(names.clone()),
            Some(NodeTypes::Selector(selector)) => selector,
            None => &small,
        };
        let picked = selector.pick(self.catalog);
        if picked.is_empty() {
            let cloud = self.environment.settings.cloud.value;
            let help = format!("`brickguard skus list --cloud {}` shows what there is", cloud.id());
            return Err(invalid(span, format!("the selector picks no node type on {cloud}")).help(help));
        }
        Ok(picked.into_iter().map(|node| Spanned::new(node.id.as_str(), span)).collect())
    }

    /// The smallest and cheapest with a known rate, so that a cluster made from the defaults can be costed offline.
    fn default_type<'n>(&self, names: &'n [Spanned<String>]) -> &'n str {
        let rank = |name: &str| {
            let node = self.catalog.get(name).filter(|node| node.dbu_per_hour.is_some())?;
            Some([node.vcpus, node.usd_per_hour].map(|figure| figure.unwrap_or(f64::INFINITY).to_bits()))
        };
        names
            .iter()
            .filter_map(|name| Some((rank(name)?, name)))
            .min_by_key(|(rank, _)| *rank)
            .map_or(&names[0], |(_, name)| name)
    }

    /// DBUs an hour to allow for one machine. A type with no known rate is allowed one for each vCPU.
    fn dearest(&self, names: &[Spanned<String>], kind: Kind) -> f64 {
        let allowance = |node: &NodeType| rate(node, kind, self.own.photon != Some(false)).or(node.vcpus);
        names.iter().filter_map(|name| allowance(self.catalog.get(name)?)).fold(1.0, f64::max)
    }

    fn parse(&self, file: &str, text: String, templates: &Templates) -> Result<Map, Finding> {
        let source = Source::new(templates.path(file), text);
        let failed = |what: String| invalid(&self.key.span, format!("the template {} renders {what}", source.name()));
        let mut parsed = yaml::parse(&source, Dialect::Standard)
            .map_err(|error| failed(format!("text that is {}", error.message)).related(&error.span, "as rendered"))?;
        // A template may repeat a path, as when the spec's tags name one that it sets; the last wins.
        match parsed.documents.pop().map(|root| Node::from_json(&root.to_json(), &self.key.span).value) {
            Some(Value::Map(map)) => Ok(map),
            _ => Err(failed("no map from attribute to rule".into())),
        }
    }

    fn object(&self) -> Result<Node, Finding> {
        let own = self.own;
        let at = |value: serde_json::Value, span: &Span| Node::from_json(&value, span);
        let text = |text: &Spanned<String>| at(json!(text), &text.span);
        let name = Spanned::new(format!("{}-{}", self.key, self.environment.name), &self.key.span);
        let permissions = warehouses::can_use(&own.groups, &own.service_principals, &self.environment.settings)?;
        let fields = [
            ("name", Some(text(own.name.as_ref().unwrap_or(&name)))),
            ("description", own.description.as_ref().map(text)),
            ("max_clusters_per_user", own.max_clusters_per_user.as_ref().map(|most| at(json!(most), &most.span))),
            ("libraries", own.libraries.first().map(|first| at(json!(own.libraries), &first.span))),
            ("permissions", (!permissions.is_empty()).then(|| at(json!(permissions), &self.key.span))),
        ];
        let given = fields.into_iter().filter_map(|(key, node)| Some(Entry::new(key, node?)));
        Ok(Node::new(Value::Map(given.collect()), self.key.span.clone()))
    }
}

/// The file that a template's name stands for: the project's, with any extension, else the embedded one.
fn choose(name: &Spanned<String>, templates: &Templates) -> Result<String, Finding> {
    templates.add(BASE.name, BASE.text)?;
    let stem = |file: &'_ str| file.split('.').next().unwrap_or_default().to_owned();
    let own: Vec<String> =
        templates.own_names().into_iter().filter(|file| file != BASE.name && file != "OVERVIEW.md").collect();
    let embedded = TEMPLATES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, template)| template);
    let file = own.iter().map(String::as_str).find(|file| stem(file).eq_ignore_ascii_case(name));
    let Some(file) = file.or(embedded.map(|template| template.name)) else {
        let stems: Vec<String> = own.iter().map(|file| stem(file)).collect();
        let names: Vec<&str> =
            TEMPLATES.iter().map(|(name, _)| *name).chain(stems.iter().map(String::as_str)).collect();
        return Err(invalid(&name.span, format!("there is no template `{name}`")).help(did_you_mean(name, &names)));
    };
    templates.add(file, embedded.map_or("", |template| template.text))?;
    Ok(file.to_owned())
}

/// Points each node type of a rule at the place where the spec names it.
fn place_names(definition: &mut Map, path: &str, names: &[Spanned<String>]) {
    let places: rustc_hash::FxHashMap<&str, &Span> = names.iter().map(|name| (name.as_str(), &name.span)).collect();
    for pattern in ["values.*", "value", "defaultValue"] {
        let Some(rule) = definition.get_mut(path) else { return };
        walk::each_mut(rule, pattern, &mut |node| {
            if let Some(&span) = node.as_str().and_then(|name| places.get(name)) {
                node.span = span.clone();
            }
        });
    }
}
