//! One entry of a definition, read into the values it allows.

use super::attribute as attr;
use super::sets::{Allowed, Domain, Literals, Pattern, Scalar, Unreadable, Values};
use crate::finding::{Finding, Help, Rule, Severity};
use crate::source::{Node, Span, Value, did_you_mean, nearest, secrets};

pub const TYPES: [&str; 7] = ["fixed", "forbidden", "allowlist", "blocklist", "regex", "range", "unlimited"];
pub const KEYS: [&str; 9] =
    ["type", "value", "values", "pattern", "minValue", "maxValue", "defaultValue", "isOptional", "hidden"];

#[derive(Clone, Debug)]
pub struct Element {
    pub key_span: Span,
    /// As written.
    pub node: Node,
    pub allowed: Allowed,
    /// A `fixed` element supplies its value to a request that leaves it out.
    pub fixed: bool,
    /// Reported as `invalid-definition`; what it allows is unknown.
    pub broken: bool,
    /// Access modes that are allowed only if Databricks takes a mode for its alias.
    pub by_alias: Box<[Scalar]>,
}

impl Element {
    pub fn read(path: &str, key_span: Span, node: Node, findings: &mut Vec<Finding>) -> Element {
        let mut parts = [None; KEYS.len()];
        for entry in node.entries().iter().filter(|entry| !entry.node.is_null()) {
            slot(&entry.key).into_iter().for_each(|at| parts[at] = Some(&entry.node));
        }
        let mut reader = Reader { path, domain: attr::domain(path), node: &node, parts, findings };
        let read = reader.allowed();
        let broken = read.is_none();
        let fixed = reader.get("type").and_then(Node::as_str) == Some("fixed");
        let mut allowed = read.unwrap_or_else(|| {
            Allowed::optional(Values::unknown(
                text_of_broken(path, &node),
                format!("the rule for `{path}` is not valid"),
            ))
        });
        // An array may be empty, and each item has only one of the fields that `*` rules name.
        allowed.absent |= attr::is_wildcard(path);
        let by_alias = if path == attr::MODE { add_aliases(&mut allowed.values) } else { Vec::new() };
        Element { key_span, node, allowed, fixed: fixed && !broken, broken, by_alias: by_alias.into() }
    }

    /// The value that a request gets when it leaves the attribute out.
    pub fn supplied(&self, with_defaults: bool) -> Option<&Node> {
        if self.fixed {
            self.node.get("value")
        } else if with_defaults {
            self.default()
        } else {
            None
        }
    }

    pub fn default(&self) -> Option<&Node> {
        self.node.get("defaultValue").filter(|node| !node.is_null())
    }

    /// The access modes that a blocklist names, and that are allowed only under their other names.
    pub fn blocked_by_name(&self) -> &[Scalar] {
        let blocks = || matches!(self.node.get("type").and_then(Node::as_str), Some("blocklist" | "blacklist"));
        if !self.by_alias.is_empty() && blocks() { &self.by_alias } else { &[] }
    }

    /// Each value that the element spells out, the default among them.
    pub fn written(&self) -> impl Iterator<Item = &Node> {
        let listed = self.node.get("values").map_or(&[][..], Node::items);
        listed.iter().chain(self.node.get("value")).chain(self.default())
    }
}

/// What stands for a rule that is not valid. Nothing says where its value is, so any part but the type may be a secret.
fn text_of_broken(path: &str, rule: &Node) -> String {
    let fields = rule.entries().iter().filter(|entry| entry.key != "type").map(|entry| &entry.node);
    let mut parts = fields.chain([rule]).flat_map(|part| part.items().iter().chain([part]));
    if parts.any(|part| part.scalar_text().is_some_and(|text| secrets::in_setting(path, &text).is_some())) {
        rule.span.mark_secret();
        return attr::REDACTED.into();
    }
    rule.to_json().to_string()
}

/// Whether a policy takes a mode for its alias is unconfirmed, so either name admits the mode.
fn add_aliases(values: &mut Values) -> Vec<Scalar> {
    let mut modes: Vec<Scalar> = match &*values {
        Values::Any | Values::Unknown(_) => return Vec::new(),
        Values::Only(listed) => listed.to_vec(),
        other => {
            attr::MODES.iter().map(|&mode| mode.into()).filter(|m| matches!(other.contains(m), Ok(true))).collect()
        }
    };
    let aliases = modes.iter().filter_map(|mode| attr::alias(&mode.literal())).map(Scalar::from);
    let added: Vec<Scalar> = aliases.filter(|alias| !modes.contains(alias)).collect();
    modes.extend(added.iter().cloned());
    *values = Values::Only(Literals::new(modes));
    added
}

#[inline]
fn slot(key: &str) -> Option<usize> {
    KEYS.iter().position(|known| *known == key)
}

struct Reader<'a> {
    path: &'a str,
    domain: Domain,
    node: &'a Node,
    /// In the order of [`KEYS`]. A null counts as left out, as Terraform writes it.
    parts: [Option<&'a Node>; KEYS.len()],
    findings: &'a mut Vec<Finding>,
}

impl<'a> Reader<'a> {
    fn report(&mut self, rule: Rule, span: &Span, problem: &str, help: impl Into<Help>) -> &mut Finding {
        let message = format!("`{}` {problem}", self.path);
        self.findings.push_mut(Finding::new(rule, span, message).attribute(self.path).help(help))
    }

    fn invalid<T>(&mut self, span: &Span, problem: &str, help: impl Into<Help>) -> Option<T> {
        self.report(Rule::InvalidDefinition, span, problem, help);
        None
    }

    /// For a fault that points at the whole rule. `key` tells it from the rule's other faults.
    fn invalid_rule<T>(&mut self, key: &str, problem: &str, help: impl Into<Help>) -> Option<T> {
        let rule = self.node;
        self.report(Rule::InvalidDefinition, &rule.span, problem, help).about.push(key.into());
        None
    }

    #[inline]
    fn get(&self, key: &str) -> Option<&'a Node> {
        self.parts[slot(key)?]
    }

    fn need(&mut self, kind: &str, key: &str) -> Option<&'a Node> {
        self.get(key)
            .or_else(|| self.invalid_rule(key, &format!("is `{kind}` but has no `{key}`"), format!("add `{key}`")))
    }

    fn allowed(&mut self) -> Option<Allowed> {
        let node = self.node;
        if let Some(unknown) = node.as_unknown().or_else(|| self.get("type")?.as_unknown()) {
            return Some(Allowed::optional(Values::unknown(node.to_json().to_string(), &unknown.reason)));
        }
        let kind = self.kind()?;
        let type_keys: &[&str] = match kind {
            "fixed" => &["value"],
            "allowlist" | "blocklist" => &["values"],
            "regex" => &["pattern"],
            "range" => &["minValue", "maxValue"],
            _ => &[],
        };
        self.keys(kind, type_keys)?;
        let optional = self.flag("isOptional")?;
        self.flag("hidden")?;
        let parts = type_keys.iter().filter_map(|key| self.get(key));
        let values = match parts.flat_map(|part| [part].into_iter().chain(part.items())).find_map(Node::as_unknown) {
            Some(unknown) => {
                let parts: Vec<_> = type_keys.iter().filter_map(|key| node.get(key)).collect();
                Values::unknown(format!("{kind} {}", serde_json::json!(parts)), &unknown.reason)
            }
            None => self.values(kind)?,
        };
        self.default(&values);
        Some(Allowed { values, absent: kind == "forbidden" || optional })
    }

    fn kind(&mut self) -> Option<&'static str> {
        let node = self.node;
        if node.as_map().is_none() {
            let problem = format!("is {}, not a rule", node.kind());
            return self.invalid(&node.span, &problem, r#"write a rule, such as {"type": "fixed", "value": …}"#);
        }
        let Some(written) = self.get("type") else {
            let help = "Databricks saves such a policy, and then no cluster starts; add `type`";
            return self.invalid_rule("type", "has no `type`", help);
        };
        if let Some(known) = TYPES.into_iter().find(|kind| written.as_str() == Some(kind)) {
            return Some(known);
        }
        let name = written.scalar_text().unwrap_or_default();
        let renamed =
            [("whitelist", "allowlist"), ("blacklist", "blocklist")].into_iter().find(|(old, _)| *old == name);
        if let Some((old, new)) = renamed {
            let problem = format!("uses the old type name `{old}`, which Databricks may no longer read");
            self.report(Rule::AmbiguousDefinition, &written.span, &problem, format!("write `{new}`"));
            return Some(new);
        }
        self.invalid(&written.span, &format!("has the unknown type `{name}`"), did_you_mean(&name, &TYPES))
    }

    fn keys(&mut self, kind: &str, type_keys: &[&str]) -> Option<()> {
        let limiting = !matches!(kind, "fixed" | "forbidden");
        for entry in self.node.entries().iter().filter(|entry| !entry.node.is_null() && entry.key != "type") {
            let key = entry.key.as_str();
            let span = &entry.key_span;
            let has_no_effect = key == "isOptional" && (kind == "forbidden" || entry.node.as_bool() == Some(false));
            if type_keys.contains(&key) || key == "hidden" || has_no_effect {
                continue;
            }
            match key {
                "defaultValue" | "isOptional" if limiting => {}
                _ if KEYS.contains(&key) => {
                    let help =
                        type_keys.first().map_or("remove it".into(), |right| format!("`{kind}` takes `{right}`"));
                    return self.invalid(span, &format!("is `{kind}`, which has no `{key}`"), help);
                }
                _ if let Some(near) = nearest(key, KEYS) => {
                    return self.invalid(span, &format!("has the unknown key `{key}`"), Help::respell(key, near));
                }
                _ => {
                    let problem = format!("has the key `{key}`, which Databricks does not document");
                    self.report(Rule::InvalidDefinition, span, &problem, "remove it").severity = Severity::Warning;
                }
            }
        }
        Some(())
    }

    /// An unknown flag is taken as set, which is the wider reading of `isOptional`.
    fn flag(&mut self, key: &str) -> Option<bool> {
        let Some(node) = self.get(key) else { return Some(false) };
        Some(node.as_unknown().is_some() || self.scalar(node, Domain::Flag)? == Scalar::Bool(true))
    }

    fn values(&mut self, kind: &str) -> Option<Values> {
        Some(match kind {
            "fixed" => {
                self.need(kind, "value").and_then(|node| Some(Values::only([self.scalar(node, self.domain)?])))?
            }
            "forbidden" => Allowed::forbidden().values,
            "allowlist" => Values::Only(self.list(kind)?),
            "blocklist" => Values::AllBut(self.list(kind)?),
            "regex" => self.pattern()?,
            "range" => self.range()?,
            _ => Values::Any,
        })
    }

    fn list(&mut self, kind: &str) -> Option<Literals> {
        let node = self.need(kind, "values")?;
        let Value::List(items) = &node.value else {
            return self.invalid(&node.span, &format!("has {} for `values`", node.kind()), "write a list");
        };
        let mut values = Vec::with_capacity(items.len());
        for item in items {
            values.push(self.scalar(item, self.domain)?);
        }
        Some(Literals::new(values))
    }

    fn pattern(&mut self) -> Option<Values> {
        let node = self.need("regex", "pattern")?;
        let source = self.scalar(node, Domain::Text)?;
        match Pattern::new(&source.literal()) {
            Ok(pattern) => Some(Values::Matching(pattern)),
            Err(Unreadable::Broken(why)) => self.invalid(&node.span, &format!("has a broken regex: {why}"), ""),
            Err(Unreadable::Foreign(why)) => {
                Some(Values::unknown(format!("regex {source}"), format!("the regex for `{}` {why}", self.path)))
            }
        }
    }

    fn range(&mut self) -> Option<Values> {
        if !self.domain.is_numeric() && self.domain != Domain::Text {
            return self.invalid_rule("range", "is not a number, so it cannot have a `range`", "use `allowlist`");
        }
        let mut bound = |key, missing| self.get(key).map_or(Some(missing), |n| self.scalar(n, Domain::Real)?.number());
        let min = bound("minValue", f64::NEG_INFINITY)?;
        let max = bound("maxValue", f64::INFINITY)?;
        if min > max {
            return self.invalid_rule("minValue", "has a `minValue` above its `maxValue`", "swap them");
        }
        Some(Values::Range(min, max))
    }

    fn scalar(&mut self, node: &Node, domain: Domain) -> Option<Scalar> {
        let written = Scalar::of(node);
        let (value, wanted) = match domain {
            Domain::Flag => (written.and_then(|flag| flag.literal().parse().ok()).map(Scalar::Bool), "true or false"),
            Domain::Real => (written.and_then(|n| n.number()).map(Scalar::Number), "a number"),
            Domain::Count | Domain::Minutes => {
                let whole = written.and_then(|n| n.number()).filter(|n| *n >= 0.0 && n.fract() == 0.0);
                (whole.map(Scalar::Number), "a whole number from 0")
            }
            Domain::Choice(kinds) if self.path == attr::CLUSTER_TYPE => {
                (written.filter(|kind| kinds.contains(&&*kind.literal())), "all-purpose, job or dlt")
            }
            // For a text attribute, `1.10` is not `1.1`, so keep the number as it was written.
            _ if matches!(node.value, Value::Float(n) if node.span.text().parse() == Ok(n)) => {
                (Some(node.span.text().into()), "")
            }
            _ => (written, "a string, a number or a boolean"),
        };
        let Some(value) = value else {
            return self.invalid(&node.span, &format!("has a value that is not {wanted}"), format!("write {wanted}"));
        };
        if node.as_str().is_some() && !matches!(value, Scalar::Text(_)) {
            let problem = "has a quoted number or boolean, which Databricks may not read as one";
            self.report(Rule::AmbiguousDefinition, &node.span, problem, "remove the quotes");
        }
        Some(value)
    }

    fn default(&mut self, values: &Values) {
        let Some(node) = self.get("defaultValue").filter(|node| node.as_unknown().is_none()) else { return };
        let Some(value) = self.scalar(node, self.domain) else { return };
        // An `auto:` runtime stands for different versions over time, so it may match the default one day.
        let is_auto_version = |node: &Node| node.as_str().is_some_and(attr::is_auto_version);
        let listed = self.get("values").map_or(&[][..], Node::items);
        let moving = self.path == attr::VERSION && (is_auto_version(node) || listed.iter().any(is_auto_version));
        if matches!(values.contains(&value), Ok(false)) && (!moving || matches!(values, Values::AllBut(_))) {
            let help = "make the default a value that the rule allows";
            self.report(Rule::InvalidDefinition, &node.span, "has a `defaultValue` that it refuses", help);
        }
    }
}
