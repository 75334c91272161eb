//! YAML events into the tree: scalar types, anchors and merge keys.

use std::sync::Arc;

use granit_parser::{ErrorKind, Event, Options, Parser, ScalarStyle, StrInput, Tag};
use rustc_hash::FxHashMap;

use super::{Entry, Map, Node, Parsed, Source, Span, Text, Value, limits, map_noting_duplicates};
use crate::finding::{Finding, Severity};

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    /// YAML 1.2 with merge keys.
    Standard,
    /// As the Databricks CLI reads it: one document, string keys, a repeated key is only a warning,
    /// and of several merged maps the later wins.
    Bundle,
}

pub fn parse(source: &Arc<Source>, dialect: Dialect) -> Result<Parsed, Finding> {
    let mut options = Options::default();
    // As in the YAML readers of the Databricks CLI and Terraform.
    options.block_scalar_eof_without_line_feed = true;
    let mut builder = Builder {
        source,
        dialect,
        events: Parser::new_from_str_with_options(&source.text, options),
        anchors: FxHashMap::default(),
        expanded: 0,
        nodes: 0,
        duplicates: Vec::new(),
        open_items: Vec::with_capacity(32),
        open_entries: Vec::with_capacity(32),
    };
    let mut documents = Vec::new();
    loop {
        let (event, span) = builder.next()?;
        match event {
            Event::StreamEnd { .. } => break,
            Event::DocumentEnd { .. } if dialect == Dialect::Bundle => break,
            _ if event.is_node() => documents.push(builder.node(event, span, 0)?),
            _ => {}
        }
    }
    if dialect == Dialect::Bundle {
        builder.duplicates.iter_mut().for_each(|finding| finding.severity = Severity::Warning);
    }
    Ok(Parsed { documents, duplicates: builder.duplicates })
}

struct Anchored {
    node: Node,
    weight: usize,
    depth: usize,
}

struct Builder<'a> {
    source: &'a Arc<Source>,
    dialect: Dialect,
    events: Parser<'a, StrInput<'a>>,
    anchors: FxHashMap<usize, Anchored>,
    expanded: usize,
    /// Values so far; a key is none.
    nodes: usize,
    duplicates: Vec<Finding>,
    /// What the collections that are still open hold so far. Each then gets just the room that it needs.
    open_items: Vec<Node>,
    open_entries: Vec<Entry>,
}

type Bytes = std::ops::Range<usize>;

fn invalid(span: &Span, problem: impl std::fmt::Display) -> Finding {
    super::malformed(span, format!("not valid YAML: {problem}"))
}

impl<'a> Builder<'a> {
    fn span(&self, bytes: Bytes) -> Span {
        Span::new(self.source, bytes)
    }

    #[inline(always)]
    fn next(&mut self) -> Result<(Event<'a>, Bytes), Finding> {
        let end = self.source.text.len();
        match self.events.next_event() {
            Some(Ok((event, span))) => Ok((event, span.byte_range().unwrap_or(end..end))),
            Some(Err(error)) => {
                let at = error.marker().byte_offset().unwrap_or(end);
                match error.kind() {
                    ErrorKind::RecursionLimitExceeded => Err(limits::too_deep(&self.span(at..at))),
                    _ => Err(invalid(&self.span(at..at), error.info())),
                }
            }
            None => Err(invalid(&self.span(end..end), "the file ends too soon")),
        }
    }

    /// Most nodes are scalars. This is inlined and the collections are not, so that a scalar is built where it is stored.
    #[inline(always)]
    fn node(&mut self, event: Event<'a>, bytes: Bytes, depth: usize) -> Result<Node, Finding> {
        if depth > limits::NESTING {
            return Err(limits::too_deep(&self.span(bytes)));
        }
        self.nodes += 1;
        if self.nodes > limits::VALUES {
            return Err(limits::too_many(&self.span(bytes), limits::VALUES, "values"));
        }
        let (node, anchor) = match event {
            Event::Alias { anchor_id, .. } => return self.alias(anchor_id, bytes, depth),
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let span = self.span(bytes);
                (Node::new(self.scalar(&value, style, tag.as_deref(), &span)?, span), anchor_id)
            }
            Event::SequenceStart { anchor_id, .. } => (self.list(bytes, depth)?, anchor_id),
            Event::MappingStart { anchor_id, .. } => (self.map(bytes, depth)?, anchor_id),
            _ => return Err(invalid(&self.span(bytes), "expected a value")),
        };
        if anchor != 0 {
            self.remember(anchor, &node)?;
        }
        Ok(node)
    }

    fn remember(&mut self, anchor: usize, node: &Node) -> Result<(), Finding> {
        let weight = node.weight();
        self.spend(weight, &node.span)?;
        self.anchors.insert(anchor, Anchored { weight, depth: node.depth(), node: node.clone() });
        Ok(())
    }

    fn spend(&mut self, weight: usize, span: &Span) -> Result<(), Finding> {
        self.expanded += weight;
        if self.expanded > limits::EXPANSION_BYTES {
            return Err(limits::too_expanded(span, "aliases"));
        }
        Ok(())
    }

    fn alias(&mut self, id: usize, bytes: Bytes, depth: usize) -> Result<Node, Finding> {
        let span = self.span(bytes);
        let anchored = self.anchors.get(&id).ok_or_else(|| invalid(&span, "this alias is inside its own anchor"))?;
        if depth + anchored.depth > limits::NESTING {
            return Err(limits::too_deep(&span));
        }
        self.spend(anchored.weight, &span)?;
        Ok(self.anchors[&id].node.clone())
    }

    /// A block collection ends with its last item; the parser's end mark lies at the next token.
    fn enclosing(&self, start: usize, last_item_end: usize, end_mark: Bytes) -> Span {
        let is_flow = matches!(self.source.text.as_bytes().get(end_mark.start), Some(b']' | b'}'));
        self.span(start..if is_flow { end_mark.start + 1 } else { last_item_end })
    }

    fn list(&mut self, opening: Bytes, depth: usize) -> Result<Node, Finding> {
        let (first, mut end) = (self.open_items.len(), opening.end);
        loop {
            let (event, bytes) = self.next()?;
            if matches!(event, Event::SequenceEnd { .. }) {
                let items = self.open_items.split_off(first);
                return Ok(Node::new(Value::List(items), self.enclosing(opening.start, end, bytes)));
            }
            let item = self.node(event, bytes.clone(), depth + 1)?;
            end = bytes.end.max(item.span.range().end);
            self.open_items.push(item);
        }
    }

    fn map(&mut self, opening: Bytes, depth: usize) -> Result<Node, Finding> {
        let (first, mut merged, mut end) = (self.open_entries.len(), None, opening.end);
        let closing = loop {
            let (event, bytes) = self.next()?;
            if matches!(event, Event::MappingEnd { .. }) {
                break bytes;
            }
            let key = self.node(event, bytes, depth + 1)?;
            self.nodes -= 1;
            let (event, bytes) = self.next()?;
            let is_alias = event.is_alias();
            let mut node = self.node(event, bytes.clone(), depth + 1)?;
            end = bytes.end.max(node.span.range().end);
            if node.span.range().is_empty() {
                node.span = key.span.clone();
            }
            if key.span.text() != "<<" {
                let text = self.key_text(key.value, &key.span)?;
                self.open_entries.push(Entry { key: text, key_span: key.span, node });
            } else if merged.is_some() {
                return Err(invalid(&key.span, "a map has two `<<` keys; write one, with a list of aliases"));
            } else {
                merged = Some(self.merge_sources(node, is_alias, &key.span)?);
            }
        };
        let mut map = map_noting_duplicates(self.open_entries.split_off(first), &mut self.duplicates);
        for entry in merged.into_iter().flatten().flat_map(Map::into_entries) {
            if map.get(&entry.key).is_none() {
                map.insert(entry);
            }
        }
        Ok(Node::new(Value::Map(map), self.enclosing(opening.start, end, closing)))
    }

    /// The maps that a `<<` key names, the strongest first.
    fn merge_sources(&self, node: Node, is_alias: bool, key: &Span) -> Result<Vec<Map>, Finding> {
        let refuse = || invalid(key, "`<<` takes an alias of a map, or a list of maps");
        let mut items = match node.value {
            Value::List(items) => items,
            _ if is_alias || self.dialect == Dialect::Standard => vec![node],
            _ => return Err(refuse()),
        };
        if self.dialect == Dialect::Bundle {
            items.reverse();
        }
        items.into_iter().map(|item| if let Value::Map(map) = item.value { Ok(map) } else { Err(refuse()) }).collect()
    }

    fn key_text(&self, key: Value, span: &Span) -> Result<Text, Finding> {
        match key {
            Value::Str(text) => Ok(text),
            Value::List(_) => Err(invalid(span, "a key cannot be a list")),
            Value::Map(_) => Err(invalid(span, "a key cannot be a map")),
            _ if matches!(key, Value::Null) || self.dialect == Dialect::Standard => Ok(span.text().into()),
            _ => Err(invalid(span, "a key in a bundle must be a string; put it in quotes")),
        }
    }

    fn scalar(&self, text: &str, style: ScalarStyle, tag: Option<&Tag>, span: &Span) -> Result<Value, Finding> {
        let typed = match tag.map(Tag::core_suffix) {
            None => matches!(style, ScalarStyle::Plain { .. }),
            Some(Some("int" | "float" | "bool" | "null")) => true,
            Some(None) if self.dialect == Dialect::Bundle => return Err(invalid(span, "unknown tag")),
            Some(_) => false,
        };
        Ok(match text {
            _ if !typed => Value::Str(text.into()),
            "" | "~" | "null" | "Null" | "NULL" => Value::Null,
            "true" | "True" | "TRUE" => Value::Bool(true),
            "false" | "False" | "FALSE" => Value::Bool(false),
            _ => self.number(text).unwrap_or_else(|| Value::Str(text.into())),
        })
    }

    fn number(&self, text: &str) -> Option<Value> {
        if !text.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '-' | '+' | '.')) {
            return None;
        }
        let ungrouped = (self.dialect == Dialect::Bundle).then(|| text.replace('_', ""));
        let text = ungrouped.as_deref().unwrap_or(text);
        let whole = match text.split_at_checked(2) {
            Some(("0x", digits)) => i64::from_str_radix(digits, 16),
            Some(("0o", digits)) => i64::from_str_radix(digits, 8),
            _ => text.parse(),
        };
        whole.map(Value::Int).ok().or_else(|| text.parse().ok().filter(|n: &f64| n.is_finite()).map(Value::Float))
    }
}
