//! The forms in which a policy is written: a bare definition, an API object, or a list of those.

use rustc_hash::FxHashMap;

use super::{Policy, attribute as attr, element};
use crate::finding::{Finding, Help, Rule, Severity};
use crate::source::{Entry, Map, Node, Span, Text, Value, json, nearest};

const DEFINITION: &str = "definition";
pub const FAMILY: &str = "policy_family_id";
const OVERRIDES: &str = "policy_family_definition_overrides";
/// The fields of an API object that hold rules.
pub const DEFINITIONS: [&str; 2] = [DEFINITION, OVERRIDES];
const FIELDS: [&str; 7] = ["name", "description", DEFINITION, FAMILY, OVERRIDES, "max_clusters_per_user", "libraries"];

/// A policy with what the API keeps beside its definition.
#[derive(Clone, Debug)]
pub struct Document {
    pub policy: Policy,
    /// The API object without its definition and overrides; an empty map for a bare definition.
    pub object: Node,
    /// The definition is only the overrides, until [`Families::complete`] adds the family's.
    pub lacks_family: bool,
    /// It is a family's own definition, or an export of a policy that overrides nothing.
    pub defines_family: bool,
}

impl Document {
    pub fn name(&self) -> Option<Text> {
        self.object.get("name")?.scalar_text()
    }

    pub fn id(&self) -> Option<Text> {
        self.object.get("policy_id")?.scalar_text()
    }

    pub fn family(&self) -> Option<&str> {
        self.object.get(FAMILY)?.as_str().filter(|family| !family.is_empty())
    }

    /// What `databricks policy-families` prints: a definition that no cluster uses as it stands.
    pub fn is_family(&self) -> bool {
        self.defines_family && !self.policy.is_sensitive()
    }

    pub fn bare(definition: Node, findings: &mut Vec<Finding>) -> Document {
        let object = Node::new(Value::Map(Map::default()), definition.span.clone());
        Document { policy: Policy::read(definition, findings), object, lacks_family: false, defines_family: false }
    }

    /// An API object that is to be sent, as a bundle or Terraform holds it, or one that the API returned.
    pub fn of_object(object: Node, findings: &mut Vec<Finding>) -> Document {
        Self::read_object(object, false, findings)
    }

    fn read_object(mut object: Node, may_be_family: bool, findings: &mut Vec<Finding>) -> Document {
        check_fields(&object, findings);
        let mut take =
            |key| object.as_map_mut()?.remove(key).filter(|e| !e.node.is_null() && e.node.as_str() != Some(""));
        let definition = take(DEFINITION);
        let overrides = take(OVERRIDES);
        let policy = Policy::open(&object.span);
        let mut document = Document { policy, object, lacks_family: false, defines_family: false };
        let family = document.object.get(FAMILY).filter(|id| !id.is_null() && id.as_str() != Some("")).cloned();
        let exported = document.id().is_some() || document.object.span.source.is_sensitive();
        if exported {
            document.object.span.source.mark_sensitive();
        }
        match (definition, family) {
            (Some(definition), family) => {
                let described = document.object.get("description").is_some() && definition.node.as_str().is_some();
                let limited =
                    ["max_clusters_per_user", "libraries"].iter().any(|key| document.object.get(key).is_some());
                let plain = overrides.as_ref().is_none_or(|entry| is_empty(&entry.node));
                document.defines_family =
                    family.is_some() && plain && (exported || may_be_family && described && !limited);
                // A value that is not known may be null, which leaves the other one alone.
                if let Some(family) = &family
                    && family.as_unknown().is_none()
                    && definition.node.as_unknown().is_none()
                    && !exported
                    && !document.defines_family
                {
                    let message = "Databricks refuses a policy that has both `definition` and `policy_family_id`";
                    findings.push(invalid(&family.span, message).help(format!("move the rules to `{OVERRIDES}`")));
                } else if let Some(entry) = overrides
                    && family.is_none()
                    && !plain
                {
                    let message = format!("`{OVERRIDES}` has no `{FAMILY}` to apply to, and was not checked");
                    findings.push(Finding::new(Rule::Unchecked, &entry.key_span, message));
                }
                document.policy = read_definition(definition, findings);
            }
            (None, Some(family)) => {
                let id = family.scalar_text().unwrap_or_else(|| family.span.text().into());
                let reason = format!(
                    "the definition of the family `{id}` is not among the files; \
                     save `databricks policy-families get {id} -o json` as a .json file beside them"
                );
                let overriding = overrides.map_or(document.policy, |entry| read_definition(entry, findings));
                document.lacks_family = overriding.unseen.is_none();
                document.policy =
                    if document.lacks_family { overriding.with_unseen(family_text(&id), reason) } else { overriding };
            }
            (None, None) => {
                let misspelt =
                    document.object.entries().iter().any(|entry| misspelt_field(&entry.key) == Some(DEFINITION));
                if !misspelt {
                    findings.push(invalid(
                        &document.object.span,
                        "the policy has neither `definition` nor `policy_family_id`",
                    ));
                }
                document.policy = document.policy.with_unseen(INVALID, INVALID);
            }
        }
        document
    }

    /// Whether a map holds a known attribute with a well-formed rule, which nothing but a definition does.
    pub fn has_typed_rule(node: &Node) -> bool {
        let is_rule =
            |rule: &Node| rule.get("type").and_then(Node::as_str).is_some_and(|t| element::TYPES.contains(&t));
        node.entries().iter().any(|entry| is_rule(&entry.node) && attr::known(&entry.key).is_some())
    }

    /// Whether the whole definition was reported as not valid.
    pub fn is_broken(&self) -> bool {
        let unseen = self.policy.unseen.as_ref().map(|allowed| &allowed.values);
        matches!(unseen, Some(super::Values::Unknown(unknown)) if unknown.reason == INVALID)
    }

    /// Every policy in a file's tree. With `named`, the user gave this file by name, so less evidence is needed.
    /// If the file is not a policy, its tree is returned.
    pub fn read_all(mut root: Node, named: bool, findings: &mut Vec<Finding>) -> Result<Vec<Document>, Node> {
        let wrapper =
            ["policies", "policy_families"].into_iter().find(|key| root.get(key).is_some_and(|l| is_list(l, named)));
        if let Some(entry) = wrapper.and_then(|key| root.as_map_mut()?.remove(key)) {
            root = entry.node;
        }
        let mut read = |node: Node| {
            let first = findings.len();
            let is_bare = !is_object(&node, named) && node.as_map().is_some();
            let document = if is_bare { Self::bare(node, findings) } else { Self::read_object(node, true, findings) };
            if let Some(name) = document.name() {
                findings[first..].iter_mut().for_each(|finding| finding.subject = name.to_string());
            }
            document
        };
        if is_object(&root, named) || is_definition(&root, named) {
            return Ok(vec![read(root)]);
        }
        match (is_list(&root, named), root) {
            (true, Node { value: Value::List(items), .. }) => Ok(items.into_iter().map(read).collect()),
            (_, root) => Err(root),
        }
    }
}

const INVALID: &str = "the definition is not valid";

/// What stands for the rules of a family whose definition is not known.
fn family_text(id: &str) -> String {
    format!("family {id}")
}

/// Whether the part of a policy that is out of sight is the definition of this family.
pub fn lacks_family(policy: &Policy, id: &str) -> bool {
    let unseen = policy.unseen.as_ref().map(|allowed| &allowed.values);
    matches!(unseen, Some(super::Values::Unknown(unknown)) if unknown.text == family_text(id))
}

fn invalid(span: &Span, message: impl Into<String>) -> Finding {
    Finding::new(Rule::InvalidDefinition, span, message)
}

fn is_empty(definition: &Node) -> bool {
    definition
        .as_str()
        .map_or(definition.as_map().is_some_and(|map| map.entries().is_empty()), |text| text.trim() == "{}")
}

fn read_definition(Entry { key, key_span, mut node }: Entry, findings: &mut Vec<Finding>) -> Policy {
    let broken = |span: &Span| Policy::open(span).with_unseen(INVALID, INVALID);
    if let Value::Str(text) = &node.value {
        node = match json::parse_embedded(text, &node.span) {
            Ok(parsed) => parsed.first(&node.span.source, findings),
            Err(error) => {
                findings.push(invalid(&error.span, format!("`{key}` is {}", error.message)).about(key.as_str()));
                return broken(&key_span);
            }
        };
    }
    match &node.value {
        Value::Map(_) => Policy::read(node, findings),
        Value::Unknown(unknown) => {
            let known = unknown.known_part.clone().map(|part| Policy::read(part, findings));
            known.unwrap_or_else(|| Policy::open(&node.span)).with_unseen(&unknown.text, &unknown.reason)
        }
        _ => {
            let help = "write a map from each attribute to its rule";
            findings.push(invalid(&key_span, format!("`{key}` is {}", node.kind())).help(help));
            broken(&key_span)
        }
    }
}

fn misspelt_field(key: &str) -> Option<&'static str> {
    if FIELDS.contains(&key) || key == "policy_id" { None } else { nearest(key, FIELDS) }
}

fn check_fields(object: &Node, findings: &mut Vec<Finding>) {
    for Entry { key, key_span, node } in object.entries() {
        let length = node.as_str().map(|text| text.chars().count());
        let problem = match key.as_str() {
            "name" if length.is_some_and(|length| !(1..=100).contains(&length)) => "must have 1 to 100 characters",
            "description" if length.is_some_and(|length| length > 1000) => "may have at most 1,000 characters",
            "libraries" if node.items().len() > 500 => "may have at most 500 entries",
            "max_clusters_per_user" if node.as_f64().is_some_and(|n| n < 1.0 || n.fract() != 0.0) => {
                "must be a whole number above 0; leave it out for no limit"
            }
            // The service may send fields that no request has.
            _ if object.get("policy_id").is_some() && object.get(DEFINITION).or(object.get(FAMILY)).is_some() => {
                continue;
            }
            key => {
                if let Some(field) = misspelt_field(key) {
                    // The API ignores it, which matters to the guardrails only if it holds the rules.
                    let holds_rules = [DEFINITION, FAMILY, OVERRIDES].contains(&field);
                    let severity = if holds_rules { Severity::Error } else { Severity::Warning };
                    let finding = invalid(key_span, format!("the API has no field `{key}`")).severity(severity);
                    findings.push(finding.help(Help::respell(key, field)));
                }
                continue;
            }
        };
        findings.push(invalid(&node.span, format!("`{key}` {problem}")).about(key.as_str()));
    }
}

fn is_list(node: &Node, named: bool) -> bool {
    node.items().iter().any(|item| is_object(item, named) || is_definition(item, false))
}

/// Other tools have a `definition` too, so it has to read like a policy's.
fn is_object(node: &Node, named: bool) -> bool {
    let reads_like_one = |definition: &Node| match definition.as_str() {
        Some(text) => is_empty(definition) || mentions_rules(text),
        None => is_empty(definition) || is_definition(definition, false) || is_list(definition, false),
    };
    node.entries().iter().any(|Entry { key, node: value, .. }| match key.as_str() {
        FAMILY | OVERRIDES => true,
        DEFINITION => named || node.get("policy_id").is_some() || reads_like_one(value),
        key => key.len() < 14 && key.starts_with(['d', 'D']) && reads_like_one(value) && misspelt_field(key).is_some(),
    })
}

/// A cluster's own settings use the same names, but hold values where a policy holds rules.
fn is_definition(node: &Node, named: bool) -> bool {
    const DATA_TYPES: [&str; 8] = ["string", "number", "integer", "int", "bool", "boolean", "object", "array"];
    let is_rule = |Entry { key, node, .. }: &Entry| {
        let keys = || node.entries().iter().map(|entry| element::KEYS.contains(&entry.key.as_str()));
        let kind = node.get("type").and_then(Node::scalar_text).unwrap_or_default().to_ascii_lowercase();
        let typed = element::TYPES.contains(&kind.as_str()) || kind == "whitelist" || kind == "blacklist";
        match attr::known(key) {
            // A schema or a Terraform variable of this name has a `type` too.
            Some(_) if DATA_TYPES.contains(&kind.as_str()) => named,
            Some(_) if node.as_map().is_some() => named || keys().any(|known| known) || keys().next().is_none(),
            Some(_) => key.contains('.') || key == attr::DBUS,
            None => typed && keys().all(|known| known) && (named || key.contains('.') || attr::nearest(key).is_some()),
        }
    };
    node.entries().iter().any(is_rule) || named && node.as_map().is_some_and(|map| map.entries().is_empty())
}

/// Whether text that could not be read as a policy was probably meant as one.
pub fn mentions_rules(text: &str) -> bool {
    let has = |words: &[&str]| words.iter().any(|word| text.contains(word));
    let only_ours = has(&[attr::IDLE, attr::MODE, attr::NODE, attr::POOL, attr::DBUS, attr::TAGS, "spark_conf."]);
    let shared = || has(&[attr::VERSION, attr::CLUSTER_TYPE, attr::WORKERS, "autoscale.", "_attributes."]);
    let typed = || has(&["fixed", "forbidden", "allowlist", "blocklist", "unlimited", "maxValue", "defaultValue"]);
    only_ours && has(&["\"type", "'type", " type:", "{type:"]) || (only_ours || shared()) && typed() || has(&[FAMILY])
}

/// The definitions of policy families that were found among the files.
#[derive(Default)]
pub struct Families(FxHashMap<String, Policy>);

impl Families {
    /// A family differs by cloud and over time. Of several definitions, only what they share is known.
    pub fn learn(&mut self, document: &Document) {
        if !document.defines_family {
            return;
        }
        let Some(family) = document.family() else { return };
        let known = self.0.entry(family.to_owned()).or_insert_with(|| document.policy.clone());
        let other = document.policy.to_json();
        if known.to_json() != other {
            known.elements.retain(|path, element| other.get(path.as_str()) == Some(&element.node.to_json()));
            let reason = format!("the files have different definitions of the family `{family}`");
            *known = known.clone().with_unseen(family_text(family), reason);
        }
    }

    /// Lays a policy's overrides over its family's definition, if that is known.
    pub fn complete(&self, document: &mut Document) {
        if document.lacks_family
            && let Some(family) = document.family().and_then(|id| self.0.get(id))
        {
            let mut elements = family.elements.clone();
            // The line to edit is the policy's own, never the family's.
            elements.values_mut().for_each(|element| element.key_span = document.policy.span.clone());
            elements.extend(std::mem::take(&mut document.policy.elements));
            document.policy = Policy { elements, unseen: family.unseen.clone(), span: document.policy.span.clone() };
            document.lacks_family = false;
        }
    }
}
