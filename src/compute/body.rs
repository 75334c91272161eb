//! Questions to the body of a resource, and the checks that need only a table.

use std::ops::RangeInclusive;

use super::fault::Fault;
use super::problem::Problem;
use crate::policy::Scalar;
use crate::source::{Node, Value, did_you_mean, walk};

/// The clients leave out a field that is empty, so help for a missing one says this too.
pub const OR_PASS_VARIABLE: &str = "if the deploy gives it to a variable that is empty here, pass that with `--var`";

/// Text that a tool may replace before the deploy, such as `$VERSION` or `{{ cron }}`. It counts as unknown.
pub fn is_placeholder(text: &str) -> bool {
    // Both marks end in a brace, and most text has none.
    text.starts_with('$') || text.contains('{') && (text.contains("${") || text.contains("{{"))
}

/// The value at a path, if it is known and not empty.
pub fn known<'a>(node: &'a Node, path: &str) -> Option<&'a Node> {
    let found = walk::given(node, path)?;
    match &found.value {
        Value::Unknown(_) => None,
        Value::Str(text) if is_placeholder(text) => None,
        Value::List(items) if items.is_empty() => None,
        _ => Some(found),
    }
}

/// Whether a path surely has no value. Anything may lie inside an unknown value.
pub fn lacks(node: &Node, path: &str) -> bool {
    let mut current = node;
    for key in path.split('.') {
        match current.get(key) {
            Some(child) => current = child,
            None => return current.as_unknown().is_none(),
        }
    }
    match &current.value {
        Value::Null => true,
        Value::Str(text) => text.is_empty(),
        Value::List(items) => items.is_empty(),
        _ => false,
    }
}

pub fn number(node: &Node, path: &str) -> Option<f64> {
    Scalar::of(known(node, path)?)?.number()
}

pub fn is_false(node: &Node, path: &str) -> bool {
    known(node, path).and_then(Node::as_bool) == Some(false)
}

/// The fields among these that have a known value.
pub fn present<'f>(node: &Node, fields: &[&'f str]) -> Vec<&'f str> {
    fields.iter().copied().filter(|field| known(node, field).is_some()).collect()
}

/// A problem at this path, if it has a known value.
pub fn if_set(fault: Fault, node: &Node, path: &str, message: &str, help: &str) -> Option<Problem> {
    Some(Problem::new(fault, &known(node, path)?.span, path, message).help(help))
}

/// A problem at the second of these fields, if more than one is set.
pub fn exclusive(fault: Fault, node: &Node, fields: &[&str]) -> Option<Problem> {
    let [first, second, ..] = present(node, fields)[..] else { return None };
    let message = format!("`{second}` cannot be set together with `{first}`");
    Some(Problem::new(fault, &known(node, second)?.span, second, message).help("keep one of them"))
}

/// The last field that a pattern names.
fn field_name(pattern: &str) -> &str {
    pattern.rsplit('.').find(|step| *step != "*").unwrap_or(pattern)
}

pub enum Limit {
    Number(RangeInclusive<i64>),
    AtLeast(i64),
    /// The most items of a list, or entries of a map.
    Items(usize),
    Characters(usize),
    Bytes(usize),
}

impl Limit {
    /// How a value passes the limit, as the end of a sentence about its field.
    fn excess(&self, node: &Node) -> Option<String> {
        let too_long = |length: usize, most: usize, unit: &str| {
            (length > most).then(|| format!("has {length} {unit}, and the most is {most}"))
        };
        let figure = || Scalar::of(node)?.number();
        match self {
            Self::Number(range) => {
                let (figure, least, most) = (figure()?, *range.start(), *range.end());
                (figure < least as f64 || figure > most as f64)
                    .then(|| format!("is {figure}, outside {least} to {most}"))
            }
            Self::AtLeast(least) => {
                let figure = figure()?;
                (figure < *least as f64).then(|| format!("is {figure}, and the least is {least}"))
            }
            Self::Items(most) => too_long(node.children().count(), *most, "entries"),
            Self::Characters(most) => too_long(node.as_str()?.chars().count(), *most, "characters"),
            Self::Bytes(most) => too_long(node.as_str()?.len(), *most, "bytes"),
        }
    }
}

/// Holds the values at each [`walk`] pattern to its limit.
pub fn limits(fault: Fault, body: &Node, table: &[(&str, Limit)], problems: &mut Vec<Problem>) {
    for (pattern, limit) in table {
        walk::each(body, pattern, &mut |node| {
            if let Some(excess) = limit.excess(node) {
                problems.push(Problem::new(fault, &node.span, pattern, format!("`{}` {excess}", field_name(pattern))));
            }
        });
    }
}

/// Holds the values at each pattern to its choices, which spaces separate. Databricks adds choices over time and takes
/// some in any letter case, so a miss is only a warning.
pub fn choices(body: &Node, table: &[(&str, &str)], problems: &mut Vec<Problem>) {
    for (pattern, listed) in table {
        walk::each(body, pattern, &mut |node| {
            let Some(value) = node.as_str().filter(|value| !value.is_empty() && !is_placeholder(value)) else { return };
            if !listed.split(' ').any(|choice| choice.eq_ignore_ascii_case(value)) {
                let message = format!("`{value}` is not a known value of `{}`", field_name(pattern));
                let help = did_you_mean(value, &Vec::from_iter(listed.split(' ')));
                problems.push(Problem::new(Fault::UnknownChoice, &node.span, pattern, message).help(help));
            }
        });
    }
}

/// Requires a field of the maps at each pattern. An empty value is only a warning, because it is often the default of
/// a variable that is set at deploy time.
pub fn required(fault: Fault, body: &Node, table: &[(&str, &str)], problems: &mut Vec<Problem>) {
    for (pattern, field) in table {
        walk::each(body, pattern, &mut |parent| {
            if parent.as_map().is_none() || !lacks(parent, field) {
                return;
            }
            let path = if pattern.is_empty() { (*field).to_owned() } else { format!("{pattern}.{field}") };
            problems.push(match parent.get(field).filter(|value| value.as_str().is_some()) {
                Some(empty) => Problem::new(Fault::UnknownChoice, &empty.span, &path, format!("`{field}` is empty")),
                None => Problem::new(fault, &parent.span, &path, format!("`{field}` is required here, and is not set")),
            });
        });
    }
}

/// The form of an application id or a usage policy's id.
pub fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && text.chars().all(|c| c == '-' || c.is_ascii_hexdigit())
}
