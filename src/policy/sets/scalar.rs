//! One value of an attribute.

use std::borrow::Cow;
use std::fmt;

use crate::finding::WitnessValue;
use crate::source::{Node, Text, Value};

/// Equal when their literals are, since Databricks matches `true` with `"true"`.
#[derive(Clone, Debug)]
pub enum Scalar {
    Bool(bool),
    Number(f64),
    Text(Text),
}

impl Scalar {
    pub fn of(node: &Node) -> Option<Scalar> {
        match &node.value {
            Value::Bool(flag) => Some(Scalar::Bool(*flag)),
            Value::Str(text) => Some(Scalar::Text(text.clone())),
            // Too long for a float to hold every digit.
            Value::Int(n) if n.unsigned_abs() > 1 << 53 => Some(Scalar::Text(n.to_string().into())),
            _ => node.as_f64().map(Scalar::Number),
        }
    }

    pub fn literal(&self) -> Cow<'_, str> {
        match self {
            Scalar::Bool(flag) => if *flag { "true" } else { "false" }.into(),
            Scalar::Number(n) => n.to_string().into(),
            Scalar::Text(text) => text.as_str().into(),
        }
    }

    pub fn number(&self) -> Option<f64> {
        match self {
            Scalar::Bool(_) => None,
            Scalar::Number(n) => Some(*n),
            Scalar::Text(text) => text.parse().ok().filter(|n: &f64| n.is_finite()),
        }
    }

    pub fn to_json(&self) -> serde_json::Value {
        serde_json::json!(self)
    }
}

impl From<&Scalar> for WitnessValue {
    fn from(value: &Scalar) -> Self {
        match value {
            Scalar::Bool(flag) => Self::Bool(*flag),
            Scalar::Number(n) if n.fract() == 0.0 && n.abs() < 1e18 => Self::Whole(*n as i64),
            Scalar::Number(n) => Self::Real(*n),
            Scalar::Text(text) => Self::Text(text.clone()),
        }
    }
}

impl serde::Serialize for Scalar {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        WitnessValue::from(self).serialize(serializer)
    }
}

impl PartialEq for Scalar {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Scalar::Number(a), Scalar::Number(b)) => a == b,
            (Scalar::Text(a), Scalar::Text(b)) => a == b,
            _ => self.literal() == other.literal(),
        }
    }
}

impl From<&str> for Scalar {
    fn from(text: &str) -> Self {
        Scalar::Text(text.into())
    }
}

impl From<f64> for Scalar {
    fn from(n: f64) -> Self {
        Scalar::Number(n)
    }
}

/// Bare where that cannot mislead, else quoted as JSON.
impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let literal = self.literal();
        let plain = !literal.is_empty() && literal.chars().all(|c| c.is_alphanumeric() || "_-.:/@".contains(c));
        if plain { f.write_str(&literal) } else { self.to_json().fmt(f) }
    }
}
