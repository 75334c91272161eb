//! Typed values that remember where they were written.

use std::borrow::{Borrow, Cow};
use std::cell::RefCell;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::{Deserialize, Deserializer, Error, Visitor};

use super::{Node, Span};

/// Compares, hashes and prints as its value.
#[derive(Clone, Debug)]
pub struct Spanned<T> {
    pub value: T,
    pub span: Span,
}

/// A map in the order it was written, with the place of each key.
pub type Named<T> = indexmap::IndexMap<Spanned<String>, T>;

// Serde's data model has no spans. `Spanned` and `Node` ask for a newtype with one of these names,
// and the tree's deserializer answers by leaving the node in `HANDOVER` before it calls the visitor.
pub(super) const WANTS_SPAN: &str = "$span";
pub(super) const WANTS_NODE: &str = "$node";

thread_local! {
    pub(super) static HANDOVER: RefCell<Option<Node>> = const { RefCell::new(None) };
}

struct Receive<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for Receive<T> {
    type Value = (Node, T);

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value from a parsed file")
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        let node = HANDOVER.take().ok_or_else(|| D::Error::custom("the value has no place in a file"))?;
        Ok((node, T::deserialize(deserializer)?))
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Spanned<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (node, value) = deserializer.deserialize_newtype_struct(WANTS_SPAN, Receive(PhantomData))?;
        Ok(Self { value, span: node.span })
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(deserializer.deserialize_newtype_struct(WANTS_NODE, Receive::<serde::de::IgnoredAny>(PhantomData))?.0)
    }
}

impl<T> Spanned<T> {
    pub fn new(value: impl Into<T>, span: &Span) -> Self {
        Self { value: value.into(), span: span.clone() }
    }
}

impl<T> std::ops::Deref for Spanned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: PartialEq> PartialEq for Spanned<T> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl<T: Eq> Eq for Spanned<T> {}

impl<T: Hash> Hash for Spanned<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.value.hash(state);
    }
}

impl Borrow<str> for Spanned<String> {
    fn borrow(&self) -> &str {
        &self.value
    }
}

impl<T: fmt::Display> fmt::Display for Spanned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

impl<T: serde::Serialize> serde::Serialize for Spanned<T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.value.serialize(serializer)
    }
}

impl<T: JsonSchema> JsonSchema for Spanned<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }
}
