//! The forms in which a policy is written: a bare definition, an API object, or a list of those.

mod families;
mod fields;
mod recognise;

use super::{Policy, Values, attribute as attr, element};
use crate::finding::{Finding, Rule};
use crate::source::{Entry, Map, Node, Span, Text, Value, json};
use families::family_text;
pub use families::{Families, lacks_family};
use fields::{check_fields, misspelt_field};
pub use recognise::mentions_rules;
use recognise::{is_definition, is_list, is_object};

const DEFINITION: &str = "definition";
pub const FAMILY: &str = "policy_family_id";
const OVERRIDES: &str = "policy_family_definition_overrides";
/// The fields of an API object that hold rules.
pub const DEFINITIONS: [&str; 2] = [DEFINITION, OVERRIDES];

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
        matches!(unseen, Some(Values::Unknown(unknown)) if unknown.reason == INVALID)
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
