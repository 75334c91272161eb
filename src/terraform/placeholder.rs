//! Names for unknown values, such as `s3://${aws_s3_bucket.raw.id}/in`.
//!
//! A catalog's name or a bucket is often unknown offline. Its grants must still find it, and two that differ must not be
//! taken for one. So an unknown string keeps the text that is known, with a placeholder for each part that is not.

use std::rc::Rc;

use super::value::{Data, Val};
use crate::source::{Entry, Node, Value, hex_digest};

/// No name or path of Unity Catalog is longer.
pub const LONGEST_PATTERN: usize = 1024;
const LONGEST_NAME: usize = 64;

/// `${name}`, without the characters that mean something in a path or an e-mail address.
pub fn placeholder(name: &str) -> String {
    let plain = |c: char| match c {
        '$' | '{' | '}' | '"' | '`' => None,
        '/' | '@' | '*' | '?' | '<' | '>' => Some('_'),
        c => Some(c),
    };
    let short: String = name.split_whitespace().collect::<Vec<_>>().join(" ").chars().filter_map(plain).collect();
    if short.len() <= LONGEST_NAME {
        return format!("${{{short}}}");
    }
    // The end says the most, as in `module.a.module.b.aws_s3_bucket.raw.id`.
    let end = &short[short.ceil_char_boundary(short.len() - LONGEST_NAME)..];
    let end = end.rsplit_once(' ').or(end.split_once('.')).map_or(end, |(_, whole_words)| whole_words);
    format!("${{{}…{end}}}", hex_digest(name, 4))
}

impl Val {
    pub fn with_pattern(mut self, pattern: &str) -> Self {
        self.pattern = Some(if pattern.len() > LONGEST_PATTERN { placeholder(pattern).into() } else { pattern.into() });
        self
    }

    /// The value as text, with a placeholder for each unknown part.
    pub fn as_pattern(&self) -> Rc<str> {
        const SMALL_WEIGHT: usize = 4096;
        if let Some(pattern) = &self.pattern {
            return Rc::clone(pattern);
        }
        match &self.data {
            Data::Unknown(unknown) => placeholder(&unknown.text).into(),
            _ if self.weight > SMALL_WEIGHT => placeholder(&format!("a value of size {}", self.weight)).into(),
            _ => self.text().unwrap_or_else(|_| {
                let parts: Vec<_> = self.parts().map(|(_, part)| part.as_pattern()).collect();
                placeholder(&parts.join(",")).into()
            }),
        }
    }

    /// As [`Val::node`], and each unknown value is written as its pattern. The id of a resource keeps its own text.
    pub fn node_with_patterns(&self) -> Node {
        let value = match &self.data {
            Data::Unknown(unknown) if !super::instance::is_id(&unknown.text) => {
                super::unknown_value(&self.as_pattern(), &unknown.reason)
            }
            Data::Seq(_, items) => Value::List(items.iter().map(Self::node_with_patterns).collect()),
            Data::Map(_, fields) | Data::Resource(fields) => {
                let entries = fields.iter().map(|(key, (span, val))| Entry {
                    key: key.clone(),
                    key_span: span.clone(),
                    node: val.node_with_patterns(),
                });
                Value::Map(entries.collect())
            }
            _ => return self.node(),
        };
        Node::new(value, self.span.clone())
    }
}
