//! One cluster, as a flat map from attribute path to value.

use std::sync::Arc;

use super::attribute::{self as attr, Indexed};
use super::sets::Scalar;
use super::{ByPath, Kind, Policy, Shape, Sizing, Supply};
use crate::finding::{Witness, WitnessValue};
use crate::source::{Node, Span, Text, Unknown, Value, secrets};

#[derive(Clone, Debug)]
pub struct Setting {
    pub value: Result<Scalar, Arc<Unknown>>,
    /// Where it was set: in the request, or in the policy that supplied it. A witness has none.
    pub span: Option<Span>,
}

#[derive(Clone, Debug)]
pub struct Cluster {
    pub kind: Kind,
    pub settings: ByPath<Setting>,
    /// Whether a pipeline turns Photon on, which is no attribute of its clusters.
    pub pipeline_photon: bool,
    /// Maps and lists that are unknown as a whole, each under its path and a dot.
    unknown_parts: Vec<(Text, Setting)>,
    wants_defaults: bool,
    /// The driver was left out, and got the workers' machines.
    copies_driver: bool,
}

impl Cluster {
    pub fn new(kind: Kind) -> Self {
        Self {
            kind,
            settings: ByPath::default(),
            pipeline_photon: false,
            unknown_parts: Vec::new(),
            wants_defaults: false,
            copies_driver: false,
        }
    }

    /// A request in the shape of the Clusters API, as its client sends it.
    pub fn request(kind: Kind, spec: &Node) -> Self {
        let mut cluster = Self::new(kind);
        // Most fields are one setting, and the maps among them have a few.
        cluster.settings.reserve(2 * spec.entries().len());
        if spec.as_unknown().is_some() {
            cluster.flatten("".into(), spec);
        }
        for entry in spec.entries().iter().filter(|entry| kind.has(&entry.key)) {
            match entry.key.as_str() {
                "apply_policy_default_values" => cluster.wants_defaults = entry.node.as_bool() == Some(true),
                "cluster_log_conf" if entry.node.as_unknown().is_none() => cluster.flatten_logs(&entry.node),
                _ => cluster.flatten(entry.key.clone(), &entry.node),
            }
        }
        cluster
    }

    fn flatten(&mut self, path: Text, node: &Node) {
        let below = |key: &dyn std::fmt::Display| compact_str::format_compact!("{path}.{key}");
        match &node.value {
            Value::Map(map) => map.entries().iter().for_each(|entry| self.flatten(below(&entry.key), &entry.node)),
            Value::List(items) if path == attr::ALTERNATES || path == attr::DRIVER_ALTERNATES => {
                let names: Option<Vec<&str>> = items.iter().map(Node::as_str).collect();
                match names {
                    Some(names) => {
                        self.flatten(path, &Node::new(Value::Str(names.join(",").into()), node.span.clone()))
                    }
                    None => {
                        items.iter().filter(|item| item.as_str().is_none()).for_each(|i| self.flatten(path.clone(), i))
                    }
                }
            }
            Value::List(items) => items.iter().enumerate().for_each(|(at, item)| self.flatten(below(&at), item)),
            Value::Unknown(unknown) => {
                if let Some(part) = &unknown.known_part {
                    self.flatten(path.clone(), part);
                }
                let setting = Setting { value: Err(Arc::clone(unknown)), span: Some(node.span.clone()) };
                match attr::known(&path) {
                    Some(_) => self.settings.insert(path, setting),
                    None => self.unknown_parts.push((if path.is_empty() { path } else { below(&"") }, setting)),
                }
            }
            _ => {
                if let Some(value) = Scalar::of(node) {
                    self.settings.insert(path, Setting { value: Ok(value), span: Some(node.span.clone()) });
                }
            }
        }
    }

    /// Policies name the log settings differently from the API.
    fn flatten_logs(&mut self, conf: &Node) {
        for entry in conf.entries().iter().filter(|entry| !entry.node.is_null()) {
            let kind = Node::new(Value::Str(entry.key.to_uppercase()), entry.key_span.clone());
            self.flatten("cluster_log_conf.type".into(), &kind);
            for (field, path) in [("destination", "cluster_log_conf.path"), ("region", "cluster_log_conf.region")] {
                if let Some(node) = entry.node.get(field).or(entry.node.as_unknown().map(|_| &entry.node)) {
                    self.flatten(path.into(), node);
                }
            }
        }
    }

    #[inline]
    pub fn get(&self, path: &str) -> Option<&Setting> {
        let within = || self.unknown_parts.iter().find(|(part, _)| path.starts_with(part.as_str()));
        self.settings.get(path).or_else(|| within().map(|(_, setting)| setting))
    }

    /// The value, if it is there and known.
    #[inline]
    pub fn value(&self, path: &str) -> Option<&Scalar> {
        self.settings.get(path)?.value.as_ref().ok()
    }

    pub fn set(&mut self, path: &str, value: Scalar) {
        self.settings.insert(path.into(), Setting { value: Ok(value), span: None });
    }

    fn has_any(&self, paths: &[&str]) -> bool {
        paths.iter().any(|path| self.get(path).is_some())
    }

    pub fn shape(&self) -> Shape {
        let sizing = match self.get(attr::WORKERS).map(|setting| &setting.value) {
            _ if self.has_any(&[attr::MIN_WORKERS, attr::MAX_WORKERS]) => Sizing::Autoscaling,
            Some(Ok(workers)) if workers.number() == Some(0.0) => Sizing::SingleNode,
            Some(_) => Sizing::Fixed,
            None => Sizing::SingleNode,
        };
        let supply = if self.settings.contains_key(attr::POOL) { Supply::Pool } else { Supply::NodeTypes };
        Shape { kind: self.kind, sizing, supply }
    }

    /// The cluster that this request becomes: the policy supplies its fixed values, and its defaults if the request
    /// asks for them; then a driver that is left out gets the workers' type. Pass [`Policy::open`] for no policy.
    pub fn under(&self, policy: &Policy) -> Cluster {
        let mut cluster = self.clone();
        cluster.settings.reserve(policy.elements.len());
        let supplied = |path: &str| policy.element(path).and_then(|element| element.supplied(self.wants_defaults));
        let mut shape = self.shape();
        if !self.has_any(&[attr::WORKERS, attr::MIN_WORKERS, attr::MAX_WORKERS])
            && supplied(attr::MIN_WORKERS).or(supplied(attr::MAX_WORKERS)).is_some()
        {
            shape.sizing = Sizing::Autoscaling;
        }
        if !self.has_any(&[attr::NODE]) && supplied(attr::POOL).is_some() {
            shape.supply = Supply::Pool;
        }
        for (path, element) in &policy.elements {
            let wildcard = attr::is_wildcard(path);
            let open = !wildcard && path != attr::DBUS && path != attr::CLUSTER_TYPE && shape.has(path);
            if open
                && self.get(path).is_none()
                && let Some(value) = element.supplied(self.wants_defaults)
            {
                cluster.flatten(path.clone(), value);
            }
        }
        cluster.complete();
        cluster
    }

    /// What the service fills in.
    fn complete(&mut self) {
        if let Some(flag) = self.settings.get(attr::SINGLE_NODE).cloned()
            && flag.value.is_ok_and(|value| value == Scalar::Bool(true))
        {
            for (path, value) in [
                (attr::WORKERS, Scalar::Number(0.0)),
                ("spark_conf.spark.databricks.cluster.profile", "singleNode".into()),
                ("spark_conf.spark.master", "local[*]".into()),
                ("custom_tags.ResourceClass", "SingleNode".into()),
            ] {
                self.set_if_missing(path, Setting { value: Ok(value), span: flag.span.clone() });
            }
        }
        let (workers, driver) = self.shape().supply.paths();
        if let Some(setting) = self.settings.get(workers).cloned() {
            self.copies_driver |= !self.settings.contains_key(driver);
            self.set_if_missing(driver, setting);
        }
    }

    fn set_if_missing(&mut self, path: &str, setting: Setting) {
        if !self.settings.contains_key(path) {
            self.settings.insert(path.into(), setting);
        }
    }

    /// Whether this is the driver's attribute, and nobody set it: it only repeats that of the workers.
    pub(super) fn is_implied_driver(&self, path: &str) -> bool {
        let (workers, driver) = self.shape().supply.paths();
        // A witness always shows its driver, whether or not a request would name it.
        let is_of_witness = |setting: &Setting| setting.span.is_none() && self.value(workers) == self.value(driver);
        path == driver && (self.copies_driver || self.settings.get(driver).is_some_and(is_of_witness))
    }

    /// The paths that a `*` stands for in the items of an array that are unknown, in whole or in part.
    pub(super) fn unknown_items(&self, wildcard: Indexed) -> impl Iterator<Item = String> {
        self.unknown_parts.iter().filter_map(move |(part, _)| {
            let path = wildcard.at(Indexed::of(part)?.index);
            (path.starts_with(part.as_str()) && !self.settings.contains_key(&path)).then_some(path)
        })
    }

    /// Whether the request asks for the policy's defaults.
    pub fn wants_defaults(&self) -> bool {
        self.wants_defaults
    }

    /// With `redact`, values that may be secrets are hidden.
    pub fn to_witness(&self, redact: bool) -> Witness {
        let is_secret = |path: &str, value: &Scalar| {
            (redact && attr::is_secret(path))
                || (attr::takes_any_text(path) && secrets::in_setting(path, &value.literal()).is_some())
        };
        let mut entries = Vec::with_capacity(1 + self.settings.len() + usize::from(self.pipeline_photon));
        entries.push((attr::CLUSTER_TYPE.into(), WitnessValue::Text(self.kind.id().into())));
        for (path, setting) in &self.settings {
            let Ok(value) = &setting.value else { continue };
            let shown = if is_secret(path, value) { WitnessValue::Text(attr::REDACTED.into()) } else { value.into() };
            entries.push((path.clone(), shown));
        }
        entries.extend(self.pipeline_photon.then(|| ("photon".into(), WitnessValue::Bool(true))));
        Witness::new(entries)
    }
}
