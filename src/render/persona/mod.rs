//! A persona's template and overrides, as a policy whose every part points at its line of the spec.

mod guardrails;
mod ignored;
mod machines;
mod runtimes;
mod template;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::json;
use tera::context;

use super::{Templates, warehouses};
use crate::bundle::reference;
use crate::finding::Finding;
use crate::parallel;
use crate::policy::{Guardrails, Kind, Policy, Scalar, attribute as attr};
use crate::sku::{Catalog, Catalogs};
use crate::source::yaml::{self, Dialect};
use crate::source::{Entry, Map, Named, Node, Source, Span, Spanned, Value, walk};
use crate::spec::{Environment, Spec, invalid, persona};
use ignored::Rendering;
use machines::place_names;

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
    pub overridden: FxHashSet<String>,
    /// The paths whose rules hold a bundle reference.
    pub referring: FxHashSet<String>,
    /// The runtimes that the spec asks for, the likelier first.
    pub runtimes: [String; 2],
}

impl Persona {
    /// The definition, with each value that holds a bundle reference unknown.
    pub fn offline_definition(&self) -> Node {
        fn blur(node: &mut Node) {
            match node.as_str().filter(|text| has_reference(text)) {
                Some(text) => node.value = Value::unknown(text, format!("only a bundle can resolve `{text}`")),
                None => walk::children_mut(node, blur),
            }
        }
        let mut definition = self.definition.clone();
        blur(&mut definition);
        definition
    }

    /// The policy's name in the workspace.
    pub fn name(&self) -> &str {
        self.object.get("name").and_then(Node::as_str).unwrap_or_default()
    }

    pub fn policy(&self) -> Policy {
        Policy::read(self.offline_definition(), &mut Vec::new())
    }
}

/// A bundle leaves any other `${…}` as it is.
fn has_reference(text: &str) -> bool {
    let roots = ["var.", "variables.", "bundle.", "workspace.", "resources."];
    reference::find(text).any(|(_, path)| roots.iter().any(|root| path.starts_with(root)))
}

fn refers(rule: &Node) -> bool {
    rule.as_str().is_some_and(has_reference) || rule.children().any(refers)
}

/// Every persona of every environment. `None` if one could not be rendered.
pub fn all(
    spec: &Spec,
    catalogs: &Catalogs,
    templates: &Templates,
    findings: &mut Vec<Finding>,
) -> Option<Vec<Persona>> {
    let mut personas = Vec::new();
    let mut are_rendered = true;
    for environment in &spec.environments {
        let guardrails = environment.settings.guardrails.resolve(&[], &mut Vec::new());
        let catalog = catalogs.get(environment.settings.cloud.value);
        let render = |&(key, written): &(&Spanned<String>, &persona::Persona)| {
            let draft = Draft { key, written, environment, guardrails: &guardrails, catalog };
            let mut problems = Vec::new();
            let rendered = draft.render(templates, &mut problems);
            let persona = rendered.map_err(|error| problems.push(error.subject(key.as_str()))).ok();
            (persona, problems)
        };
        for (persona, problems) in parallel::map(&Vec::from_iter(&environment.settings.personas), render) {
            are_rendered &= persona.is_some();
            personas.extend(persona);
            findings.extend(problems);
        }
    }
    findings.extend(machines::unmatched_globs(spec, catalogs));
    findings.extend(shared_names(&personas));
    are_rendered.then_some(personas)
}

/// The Cluster Policies API says of a policy's name: "This has to be unique."
fn shared_names(personas: &[Persona]) -> Vec<Finding> {
    let mut owners = FxHashMap::default();
    let mut findings = Vec::new();
    for persona in personas {
        let owner = *owners.entry((&persona.environment, persona.name())).or_insert(&persona.key);
        if *owner != persona.key {
            let place = persona.object.get("name").map_or(&persona.key.span, |name| &name.span);
            let message = format!("`{}` gives its policy the same name as `{owner}` does", persona.key);
            let help = "no two policies of a workspace can share a name; change one persona's `name`";
            findings.push(invalid(place, message).subject(persona.key.as_str()).help(help));
        }
    }
    findings
}

struct Draft<'a> {
    key: &'a Spanned<String>,
    written: &'a persona::Persona,
    environment: &'a Environment,
    guardrails: &'a Guardrails,
    catalog: &'a Catalog,
}

impl Draft<'_> {
    fn render(&self, templates: &Templates, warnings: &mut Vec<Finding>) -> Result<Persona, Finding> {
        let (written, settings) = (self.written, &self.environment.settings);
        let template = written.template.clone().unwrap_or_else(|| Spanned::new(template::DEFAULT, &self.key.span));
        let file = template::choose(&template, templates)?;
        let template = template.to_ascii_lowercase();
        let workers = self.node_types(written.node_types.as_ref())?;
        let drivers = match &written.driver_node_types {
            Some(own) => self.node_types(Some(own))?,
            None => workers.clone(),
        };
        let mut tags = settings.tags.clone();
        tags.extend(written.tags.clone());
        let max_workers = self.max_workers(&template)?;
        let most_dbus = self.max_dbus_per_hour(&template, &workers, &drivers, max_workers);
        self.require_photon(&workers).and(self.require_photon(&drivers))?;
        self.require_default_among(&workers)?;
        let default = self.default_type(&workers);
        let [offered, for_clusters] = self.default_runtimes(default)?;
        let context = context! {
            persona => &self.key,
            env => &self.environment.name,
            cloud => &settings.cloud,
            idle_minutes => &written.idle_minutes.as_ref().map_or(self.guardrails.max_idle_minutes, |idle| idle.value),
            access_modes => &self.guardrails.access_modes,
            spark_version => &offered.usual,
            ml_spark_version => &offered.ml,
            engine => &self.photon().map(|photon| if photon { "PHOTON" } else { "STANDARD" }),
            node_types => &workers,
            default_node_type => &default,
            driver_node_types => &drivers,
            default_driver_node_type => &self.default_driver(&drivers, default),
            max_workers,
            max_dbus_per_hour => &Scalar::Number(most_dbus),
            tags,
        };
        let text = templates.render_added(&file, &context)?;
        let mut definition = self.parse(&file, text.clone(), templates)?;
        let rendering = Rendering { templates, file: &file, context: &context, text: &text, definition: &definition };
        warnings.extend(self.ignored_keys(&rendering));
        self.list_runtimes(&mut definition, &[workers.as_slice(), &drivers].concat(), &offered);
        place_names(&mut definition, attr::NODE, &workers);
        place_names(&mut definition, attr::DRIVER_NODE, &drivers);
        self.place_settings(&mut definition, &tags);
        for (path, rule) in &written.overrides {
            definition.insert(Entry { key: path.as_str().into(), key_span: path.span.clone(), node: rule.clone() });
        }
        definition.retain(|_, rule| !rule.is_null());
        let persona = Persona {
            key: self.key.clone(),
            environment: self.environment.name.value.clone(),
            reason: written.reason.clone().filter(|reason| !reason.trim().is_empty()),
            object: self.object()?,
            runtimes: [for_clusters.usual, for_clusters.ml],
            referring: FxHashSet::default(),
            overridden: written
                .overrides
                .iter()
                .filter(|(_, rule)| !rule.is_null())
                .map(|(path, _)| path.value.clone())
                .collect(),
            definition: Node::new(Value::Map(definition), self.key.span.clone()),
        };
        self.finish(persona)
    }

    fn max_workers(&self, template: &str) -> Result<u32, Finding> {
        match (&self.written.max_workers, template == "single-node") {
            (Some(most), true) if most.value > 0 => Err(invalid(&most.span, "a single node has no workers")),
            (Some(most), false) if most.value == 0 => {
                Err(invalid(&most.span, "`max_workers` must be at least 1").help("use `template: single-node`"))
            }
            (_, true) => Ok(0),
            (most, false) => Ok(most.as_ref().map_or(DEFAULT_WORKERS, |most| most.value)),
        }
    }

    /// The persona's limit, else the guardrail's, else what its most expensive cluster takes.
    fn max_dbus_per_hour(
        &self,
        template: &str,
        workers: &[Spanned<String>],
        drivers: &[Spanned<String>],
        max_workers: u32,
    ) -> f64 {
        let own = self.written.max_dbus_per_hour.as_ref().map(|most| most.value);
        own.or(self.guardrails.max_dbus_per_hour).unwrap_or_else(|| {
            let kind = if matches!(template, "job" | "pipeline") { Kind::Job } else { Kind::AllPurpose };
            (self.highest_rate(drivers, kind) + self.highest_rate(workers, kind) * f64::from(max_workers)).ceil()
        })
    }

    /// Points each rule that one line of the spec decides at that line.
    fn place_settings(&self, definition: &mut Map, tags: &Named<Spanned<String>>) {
        let of_tags = tags.iter().map(|(key, value)| (format!("{}{key}", attr::TAGS), Some(&value.span)));
        let of_limits = [
            (attr::IDLE.to_owned(), self.written.idle_minutes.as_ref().map(|idle| &idle.span)),
            (attr::DBUS.to_owned(), self.written.max_dbus_per_hour.as_ref().map(|most| &most.span)),
        ];
        for (path, span) in of_tags.chain(of_limits) {
            if let Some((rule, span)) = definition.get(&path).zip(span) {
                definition.insert(Entry::new(path, rule.placed_at(span)));
            }
        }
    }

    /// Copies in the custom guardrails, and asks a classic job or pipeline for its reason.
    fn finish(&self, mut persona: Persona) -> Result<Persona, Finding> {
        let policy = persona.policy();
        if persona.reason.is_none() && !policy.serves(Kind::AllPurpose) {
            let message = format!("`{}` is classic compute for jobs or pipelines, and has no `reason`", self.key);
            return Err(invalid(&self.key.span, message).help("say why serverless will not do, or remove the persona"));
        }
        if let Some(definition) = persona.definition.as_map_mut() {
            self.copy_guardrails(definition, &Vec::from_iter(policy.possible_shapes()));
        }
        let referring = persona.definition.entries().iter().filter(|rule| refers(&rule.node));
        Ok(Persona { referring: referring.map(|rule| rule.key.to_string()).collect(), ..persona })
    }

    fn parse(&self, file: &str, text: String, templates: &Templates) -> Result<Map, Finding> {
        let source = Source::new(templates.path(file), text);
        let failed = |what: String| invalid(&self.key.span, format!("the template {} renders {what}", source.name()));
        let mut parsed = yaml::parse(&source, Dialect::Standard)
            .map_err(|error| failed(format!("text that is {}", error.message)).related(&error.span, "as rendered"))?;
        // A template may repeat a path, as when the spec's tags name one that it sets; the last wins.
        match parsed.documents.pop().map(|root| root.placed_at(&self.key.span).value) {
            Some(Value::Map(map)) => Ok(map),
            _ => Err(failed("no map from attribute to rule".into())),
        }
    }

    fn object(&self) -> Result<Node, Finding> {
        let written = self.written;
        let at = |value: serde_json::Value, span: &Span| Node::from_json(&value, span);
        let text = |text: &Spanned<String>| at(json!(text), &text.span);
        let name = Spanned::new(format!("{}-{}", self.key, self.environment.name), &self.key.span);
        let permissions =
            warehouses::can_use(&written.groups, &written.service_principals, &self.environment.settings)?;
        let fields = [
            ("name", Some(text(written.name.as_ref().unwrap_or(&name)))),
            ("description", written.description.as_ref().map(text)),
            ("max_clusters_per_user", written.max_clusters_per_user.as_ref().map(|most| at(json!(most), &most.span))),
            ("libraries", written.libraries.first().map(|first| at(json!(written.libraries), &first.span))),
            ("permissions", (!permissions.is_empty()).then(|| at(json!(permissions), &self.key.span))),
        ];
        let given = fields.into_iter().filter_map(|(key, node)| Some(Entry::new(key, node?)));
        Ok(Node::new(Value::Map(given.collect()), self.key.span.clone()))
    }
}
