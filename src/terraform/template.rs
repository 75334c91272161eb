//! Strings with `${…}` and `%{…}` in them: quoted, heredocs and template files.

use std::rc::Rc;

use super::modules::Evaluator;
use super::placeholder::LONGEST_PATTERN;
use super::scope::Scope;
use super::syntax::Piece;
use super::value::{Data, Evaluated, Stop, VALUE_BYTES, Val, too_large};
use crate::policy::attribute::MAPS;
use crate::source::{Node, Span, Value, json};

/// Stands in the text for an unknown value. Unicode keeps this character out of interchange.
const HOLE: char = '\u{fdd0}';

#[derive(Default)]
struct Rendered {
    text: String,
    holes: Vec<Hole>,
}

struct Hole {
    /// Why its value is unknown.
    reason: String,
    pattern: Rc<str>,
}

/// The text with the pattern of the next hole in place of each [`HOLE`].
fn fill<'a>(text: &str, holes: &mut impl Iterator<Item = &'a Hole>) -> String {
    let mut pieces = text.split(HOLE);
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.zip(holes).fold(start, |filled, (piece, hole)| filled + &hole.pattern + piece)
}

impl Evaluator<'_> {
    pub fn template(&mut self, template: &[Piece], scope: &Scope, span: &Span) -> Evaluated {
        if let [Piece::Value(only)] = template {
            return self.eval(only, scope);
        }
        let mut rendered = Rendered::default();
        self.render(template, scope, &mut rendered)?;
        let Some(first) = rendered.holes.first() else {
            return Ok(Data::text(rendered.text).at(span));
        };
        let mut text = Stop::Unknown(first.reason.clone()).at(span);
        if rendered.text.len() <= LONGEST_PATTERN {
            text = text.with_pattern(&fill(&rendered.text, &mut rendered.holes.iter()));
        }
        Ok(match rendered.as_json(span) {
            Some(decoded) => text.encoding(Val::from_node(&decoded)),
            None => text,
        })
    }

    fn render(&mut self, template: &[Piece], scope: &Scope, out: &mut Rendered) -> Evaluated<()> {
        for piece in template {
            let before = out.text.len();
            match piece {
                Piece::Literal(text) => out.text.push_str(text),
                Piece::Value(inner) => {
                    let val = self.eval(inner, scope)?;
                    match val.text() {
                        Ok(text) => out.text.push_str(&text),
                        Err(Stop::Unknown(reason)) => {
                            out.text.push(HOLE);
                            out.holes.push(Hole { reason, pattern: val.as_pattern() });
                        }
                        Err(stop) => return Err(stop),
                    }
                }
                Piece::If(choice) => self.deeper(|this| {
                    let (condition, then, other) = &**choice;
                    let taken = if this.eval(condition, scope)?.flag()? { then } else { other };
                    this.render(taken, scope, out)
                })?,
                Piece::For(repeat) => self
                    .deeper(|this| this.each_turn(&repeat.0, scope, |this, turn| this.render(&repeat.1, turn, out)))?,
            }
            self.spend(out.text.len() - before)?;
            if out.text.len() > VALUE_BYTES {
                return too_large();
            }
        }
        Ok(())
    }
}

impl Rendered {
    /// The text as a JSON object in which each hole is one value, or part of one string. So an account id in one
    /// ARN leaves the rest of a definition known.
    fn as_json(&self, span: &Span) -> Option<Node> {
        let mut text = String::new();
        let mut quoted = false;
        let mut escaped = false;
        for c in self.text.chars() {
            quoted ^= c == '"' && !escaped;
            escaped = c == '\\' && !escaped;
            if c == HOLE && !quoted { text.extend(['"', HOLE, '"']) } else { text.push(c) }
        }
        let parsed = json::parse_embedded(&text, span).ok()?;
        let mut root = parsed.documents.into_iter().next().filter(|root| root.as_map().is_some())?;
        let mut holes = self.holes.iter();
        open_holes(&mut root, &mut holes);
        // A hole is left over if it was in a key that could be any, or under a key that was written twice. Nothing is known then.
        holes.next().is_none().then_some(root)
    }
}

fn open_holes(node: &mut Node, holes: &mut std::slice::Iter<Hole>) {
    match &mut node.value {
        Value::Str(text) => {
            if let Some(hole) = holes.take(text.matches(HOLE).count()).last() {
                node.value = Value::unknown(text.replace(HOLE, "${…}"), &hole.reason);
            }
        }
        Value::List(items) => items.iter_mut().for_each(|item| open_holes(item, holes)),
        Value::Map(map) => {
            let open = |mut entry: crate::source::Entry| {
                if entry.key.len() <= LONGEST_PATTERN && MAPS.iter().any(|map| entry.key.starts_with(map)) {
                    entry.key = fill(&entry.key, holes).into();
                }
                open_holes(&mut entry.node, holes);
                entry
            };
            *map = std::mem::take(map).into_entries().into_iter().map(open).collect();
        }
        _ => {}
    }
}
