//! Terraform's values. They are cheap to copy, and each remembers where it was written.

use std::rc::Rc;
use std::sync::Arc;

use litemap::LiteMap;

use crate::policy::DEFINITIONS;
use crate::source::{Entry, Map, Node, Span, Text, Unknown, Value, limits};

/// The most that one value may take once its shared parts are written out.
pub const VALUE_BYTES: usize = 32 << 20;

/// How the reason starts for a value that Terraform would refuse.
pub const DOES_NOT_EVALUATE: &str = "it does not evaluate";

#[derive(Clone)]
pub struct Val {
    pub data: Data,
    pub span: Span,
    /// For JSON text, what it encodes. That keeps each part's place, and lets one part be unknown on its own.
    pub decoded: Option<Rc<Val>>,
    /// For an unknown value or a resource, what stands for it in a name: see `placeholder.rs`.
    pub pattern: Option<Rc<str>>,
    /// For the unknown instances of a resource, the one that stands for each.
    pub any_instance: Option<Rc<Val>>,
    pub weight: usize,
    depth: usize,
}

#[derive(Clone)]
pub enum Data {
    Null,
    Bool(bool),
    Number(f64),
    Str(Rc<str>),
    Seq(Seq, Rc<[Val]>),
    Map(Keyed, Rc<Fields>),
    /// The arguments of a resource. Its other attributes are the provider's to fill in.
    Resource(Rc<Fields>),
    /// A module instance, whose outputs are evaluated on demand.
    Module(usize),
    Unknown(Arc<Unknown>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Seq {
    Tuple,
    List,
    Set,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Keyed {
    Object,
    Map,
}

/// Each value with the place of its key, in Terraform's order. Most hold two or three, so they lie in one list;
/// collect a large one rather than insert into it.
pub type Fields = LiteMap<Text, (Span, Val)>;

/// Why an expression gives no value. `try` recovers from an error only.
pub enum Stop {
    Error(String),
    Unknown(String),
}

pub type Evaluated<T = Val> = Result<T, Stop>;

pub fn error<T>(message: impl Into<String>) -> Evaluated<T> {
    Err(Stop::Error(message.into()))
}

pub fn unknown<T>(reason: impl Into<String>) -> Evaluated<T> {
    Err(Stop::Unknown(reason.into()))
}

pub fn too_large<T>() -> Evaluated<T> {
    unknown(format!("a value is over the limit of {} MiB or {} levels", VALUE_BYTES >> 20, limits::NESTING))
}

impl Stop {
    pub fn at(self, span: &Span) -> Val {
        let reason = match self {
            Self::Error(message) => format!("{DOES_NOT_EVALUATE}: {message}"),
            Self::Unknown(reason) => reason,
        };
        Val::unknown(span.text().lines().next().unwrap_or_default(), reason, span)
    }
}

impl Data {
    pub fn text(text: impl AsRef<str>) -> Self {
        Self::Str(text.as_ref().into())
    }

    pub fn seq(kind: Seq, items: impl IntoIterator<Item = Val>) -> Self {
        Self::Seq(kind, items.into_iter().collect())
    }

    pub fn object(fields: Fields) -> Self {
        Self::Map(Keyed::Object, Rc::new(fields))
    }

    pub fn at(self, span: &Span) -> Val {
        let mut val = Val {
            data: self,
            span: span.clone(),
            decoded: None,
            pattern: None,
            any_instance: None,
            weight: 0,
            depth: 0,
        };
        let text_bytes = if let Data::Str(text) = &val.data { text.len() } else { 0 };
        val.weight =
            size_of::<Entry>() + text_bytes + val.parts().map(|(key, part)| key.len() + part.weight).sum::<usize>();
        val.depth = val.parts().map(|(_, part)| part.depth + 1).max().unwrap_or(0);
        let fits = match val.data {
            Data::Number(n) if n.abs() >= 2f64.powi(53) || n.is_nan() => {
                unknown("a number is too large to hold exactly")
            }
            _ if val.weight > VALUE_BYTES || val.depth > limits::NESTING => too_large(),
            _ => Ok(val),
        };
        fits.unwrap_or_else(|stop| stop.at(span))
    }
}

impl Val {
    pub fn unknown(text: impl Into<String>, reason: impl Into<String>, span: &Span) -> Self {
        Data::Unknown(Arc::new(Unknown::new(text, reason))).at(span)
    }

    /// The same unknown map, of which these entries are known, or none.
    pub fn with_known_part(mut self, part: Option<&Val>) -> Self {
        if let Data::Unknown(whole) = &self.data {
            let known_part = part.map(|part| part.node());
            self.data = Data::Unknown(Arc::new(Unknown { known_part, ..Unknown::new(&whole.text, &whole.reason) }));
            self.weight += part.map_or(0, |part| part.weight);
            self.depth = part.map_or(0, |part| part.depth);
        }
        self
    }

    /// The same text, known to be the JSON of `decoded`.
    pub fn encoding(mut self, decoded: Val) -> Self {
        self.weight += decoded.weight;
        self.depth = decoded.depth + 1;
        self.decoded = Some(Rc::new(decoded));
        self
    }

    pub fn standing_for(mut self, instance: Val) -> Self {
        self.any_instance = Some(Rc::new(instance));
        self
    }

    pub fn parts(&self) -> impl Iterator<Item = (&str, &Val)> {
        let (items, fields) = match &self.data {
            Data::Seq(_, items) => (&items[..], None),
            Data::Map(_, fields) | Data::Resource(fields) => (&[][..], Some(&**fields)),
            _ => (&[][..], None),
        };
        let fields = fields.into_iter().flatten().map(|(key, (_, val))| (key.as_str(), val));
        items.iter().map(|item| ("", item)).chain(fields)
    }

    pub fn is_null(&self) -> bool {
        matches!(self.data, Data::Null)
    }

    /// Whether it stands for the id of a resource, which is unknown but never null or empty.
    pub fn is_id(&self) -> bool {
        matches!(&self.data, Data::Unknown(unknown) if super::instance::is_id(&unknown.text))
    }

    /// Fails if the value itself is unknown. A list or map with unknown parts passes.
    pub fn known(&self) -> Evaluated<&Self> {
        match &self.data {
            Data::Unknown(why) => unknown(&why.reason),
            Data::Resource(_) | Data::Module(_) => unknown("it takes a whole resource or module as a value"),
            _ => Ok(self),
        }
    }

    pub fn wholly_known(&self) -> Evaluated<&Self> {
        self.known()?.parts().try_for_each(|(_, part)| part.wholly_known().map(drop))?;
        Ok(self)
    }

    pub fn text(&self) -> Evaluated<Rc<str>> {
        match &self.known()?.data {
            Data::Str(text) => Ok(Rc::clone(text)),
            Data::Number(n) => Ok(n.to_string().into()),
            Data::Bool(flag) => Ok(flag.to_string().into()),
            _ => error("a string is required"),
        }
    }

    pub fn number(&self) -> Evaluated<f64> {
        let number = match &self.known()?.data {
            Data::Number(n) => Some(*n),
            Data::Str(text) => text.parse().ok().filter(|n: &f64| n.is_finite()),
            _ => None,
        };
        number.map_or_else(|| error("a number is required"), Ok)
    }

    pub fn index(&self) -> Evaluated<usize> {
        let n = self.number()?;
        if n >= 0.0 && n.fract() == 0.0 { Ok(n as usize) } else { error("a whole number from 0 up is required") }
    }

    pub fn flag(&self) -> Evaluated<bool> {
        match &self.known()?.data {
            Data::Bool(flag) => Ok(*flag),
            Data::Str(text) if matches!(&**text, "true" | "1") => Ok(true),
            Data::Str(text) if matches!(&**text, "false" | "0") => Ok(false),
            _ => error("a boolean is required"),
        }
    }

    pub fn items(&self) -> Evaluated<&[Val]> {
        if let Data::Seq(_, items) = &self.known()?.data { Ok(items) } else { error("a list is required") }
    }

    pub fn fields(&self) -> Evaluated<&Fields> {
        if let Data::Map(_, fields) = &self.known()?.data { Ok(fields) } else { error("a map is required") }
    }

    /// The keys and values that `for` and `for_each` visit.
    pub fn pairs(&self) -> Evaluated<Box<dyn Iterator<Item = (Val, Val)> + '_>> {
        let place = |(at, item): (u32, &Val)| (Data::Number(at.into()).at(&item.span), item.clone());
        Ok(match &self.known()?.data {
            Data::Seq(Seq::Set, items) => Box::new(items.iter().map(|item| (item.clone(), item.clone()))),
            Data::Seq(_, items) => Box::new((0..).zip(&**items).map(place)),
            _ => Box::new(self.fields()?.iter().map(|(key, (span, val))| (Data::text(key).at(span), val.clone()))),
        })
    }

    /// As `==` decides it: a list is never equal to a tuple, nor a map to an object.
    pub fn equals(&self, other: &Self) -> Evaluated<bool> {
        let same_kind = match (&self.known()?.data, &other.known()?.data) {
            (Data::Null, Data::Null) => true,
            (Data::Bool(a), Data::Bool(b)) => a == b,
            (Data::Number(a), Data::Number(b)) => a == b,
            (Data::Str(a), Data::Str(b)) => a == b,
            (Data::Seq(a, these), Data::Seq(b, those)) => a == b && these.len() == those.len(),
            (Data::Map(a, these), Data::Map(b, those)) => a == b && these.keys().eq(those.keys()),
            _ => false,
        };
        self.parts().zip(other.parts()).try_fold(same_kind, |same, ((_, a), (_, b))| Ok(same && a.equals(b)?))
    }

    /// What `jsonencode` gives, which escapes as Go does.
    pub fn json(&self) -> Evaluated<String> {
        let text = self.wholly_known()?.node().to_json().to_string();
        let escape = |text: String, c: char| text.replace(c, &format!("\\u{:04x}", c as u32));
        Ok(['<', '>', '&', '\u{2028}', '\u{2029}'].into_iter().fold(text, escape))
    }

    pub fn from_node(node: &Node) -> Self {
        match &node.value {
            Value::Null => Data::Null,
            Value::Bool(flag) => Data::Bool(*flag),
            Value::Int(n) => Data::Number(*n as f64),
            Value::Float(n) => Data::Number(*n),
            Value::Str(text) => Data::text(text),
            Value::List(items) => Data::seq(Seq::Tuple, items.iter().map(Self::from_node)),
            Value::Map(map) => Data::object(Self::fields_of(map)),
            Value::Unknown(why) => Data::Unknown(Arc::clone(why)),
        }
        .at(&node.span)
    }

    pub fn fields_of(map: &Map) -> Fields {
        let field = |entry: &Entry| (entry.key.clone(), (entry.key_span.clone(), Self::from_node(&entry.node)));
        map.entries().iter().map(field).collect()
    }

    /// The value as the rules see it. A policy's definition comes out as what its JSON text encodes.
    pub fn node(&self) -> Node {
        let value = match &self.data {
            Data::Null => Value::Null,
            Data::Bool(flag) => Value::Bool(*flag),
            Data::Number(n) if n.fract() == 0.0 => Value::Int(*n as i64),
            Data::Number(n) => Value::Float(*n),
            Data::Str(text) => Value::Str((**text).into()),
            Data::Seq(_, items) => Value::List(items.iter().map(|item| item.node()).collect()),
            Data::Map(_, fields) | Data::Resource(fields) => {
                let entry = |(key, (span, val)): (&Text, &(Span, Val))| {
                    let holds_json = matches!(self.data, Data::Resource(_)) && DEFINITIONS.contains(&&**key);
                    let decoded = val.decoded.as_deref().filter(|_| holds_json);
                    Entry { key: key.clone(), key_span: span.clone(), node: decoded.unwrap_or(val).node() }
                };
                Value::Map(fields.iter().map(entry).collect())
            }
            Data::Module(_) => super::unknown_value(self.span.text(), "it takes a whole module as a value"),
            Data::Unknown(why) => {
                let known_part = why.known_part.clone();
                Value::Unknown(Arc::new(Unknown {
                    known_part,
                    ..Unknown::new(&why.text, super::with_remedy(&why.reason))
                }))
            }
        };
        Node::new(value, self.span.clone())
    }
}
