//! One instance of a resource, as the files or a plan give it.

use crate::source::{Node, Spanned, walk};

/// Whether applying the module creates it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Presence {
    Certain,
    /// A `count` or `for_each` on it or above it is unknown.
    Possible,
    /// A `count` or `for_each` on it or above it switches it off.
    Disabled,
}

pub struct Instance {
    pub kind: String,
    pub address: Spanned<String>,
    /// Each kind of nested block is a list.
    pub values: Node,
    /// A `data` block, which names something that exists.
    pub is_lookup: bool,
    pub presence: Presence,
    pub provider: Provider,
}

/// The configuration of the provider that an instance is created through.
#[derive(Default)]
pub struct Provider {
    pub name: String,
    /// It is known to address a workspace rather than the account.
    pub is_for_workspace: bool,
}

pub const ID_OF: &str = "the id of ";
pub const ID_OF_NAMED: &str = "the id of the policy named ";

/// The text of the unknown value that stands for a resource's id. It lets a cluster find its policy before either exists.
pub fn id_of(address: &str) -> String {
    format!("{ID_OF}{address}")
}

pub fn id_of_policy_named(name: &str) -> String {
    format!("{ID_OF_NAMED}{name}")
}

/// The resource whose id an unknown value is.
pub fn address_of_id(unknown: &crate::source::Unknown) -> Option<&str> {
    unknown.text.strip_prefix(ID_OF)
}

pub fn is_id(unknown_text: &str) -> bool {
    unknown_text.starts_with(ID_OF)
}

impl Instance {
    /// How other instances refer to it: by its address until it exists, and by its id in a state.
    pub fn ids(&self) -> Vec<String> {
        let stored = walk::given(&self.values, "id").and_then(Node::scalar_text);
        [id_of(&self.address)].into_iter().chain(stored.map(String::from)).collect()
    }
}
