//! Policy families, whose definitions Databricks keeps and a repository may have saved.

use rustc_hash::FxHashMap;

use super::Document;
use crate::policy::{Policy, Values};

/// What stands for the rules of a family whose definition is not known.
pub fn family_text(id: &str) -> String {
    format!("family {id}")
}

/// Whether the part of a policy that is out of sight is the definition of this family.
pub fn lacks_family(policy: &Policy, id: &str) -> bool {
    let unseen = policy.unseen.as_ref().map(|allowed| &allowed.values);
    matches!(unseen, Some(Values::Unknown(unknown)) if unknown.text == family_text(id))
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
