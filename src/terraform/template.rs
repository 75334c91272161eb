//! Strings with `${…}` and `%{…}` in them: quoted, heredocs and template files.

use hcl_edit::template::{Directive, Element, Template};

use super::eval::Scope;
use super::modules::Evaluator;
use super::value::{Data, Outcome, Stop, VALUE_BYTES, Val, too_large};
use crate::source::{Node, Span, Value, json};

/// Stands in the text for an unknown value. Unicode keeps this character out of interchange.
const HOLE: char = '\u{fdd0}';

#[derive(Default)]
struct Rendered {
    text: String,
    /// Why each hole is one.
    holes: Vec<String>,
}

impl Evaluator<'_> {
    pub fn template(&mut self, template: &Template, scope: &Scope, span: &Span) -> Outcome {
        if let Some(Element::Interpolation(only)) = template.as_single_element() {
            return self.eval(&only.expr, scope);
        }
        let mut rendered = Rendered::default();
        self.render(template, (false, false), scope, &mut rendered)?;
        let Some(reason) = rendered.holes.first() else {
            return Ok(Data::text(rendered.text).at(span));
        };
        let text = Stop::Unknown(reason.clone()).at(span);
        Ok(match rendered.as_json(span) {
            Some(decoded) => text.encoding(Val::from_node(&decoded)),
            None => text,
        })
    }

    /// `trim` tells whether a `~` just outside the template strips its start, and its end.
    fn render(&mut self, template: &Template, trim: (bool, bool), scope: &Scope, out: &mut Rendered) -> Outcome<()> {
        for (at, element) in template.iter().enumerate() {
            let before = out.text.len();
            match element {
                Element::Literal(text) => {
                    let start = at.checked_sub(1).and_then(|at| template.get(at)).map_or(trim.0, |e| strips(e).1);
                    let end = template.get(at + 1).map_or(trim.1, |next| strips(next).0);
                    out.text.push_str(&stripped(text, start, end));
                }
                Element::Interpolation(inner) => match self.eval(&inner.expr, scope)?.text() {
                    Ok(text) => out.text.push_str(&text),
                    Err(Stop::Unknown(reason)) => {
                        out.text.push(HOLE);
                        out.holes.push(reason);
                    }
                    Err(stop) => return Err(stop),
                },
                Element::Directive(directive) => self.deeper(|this| this.directive(directive, scope, out))?,
            }
            self.spend(out.text.len() - before)?;
            if out.text.len() > VALUE_BYTES {
                return too_large();
            }
        }
        Ok(())
    }

    fn directive(&mut self, directive: &Directive, scope: &Scope, out: &mut Rendered) -> Outcome<()> {
        match directive {
            Directive::If(choice) => {
                let (then, closing) = (&choice.if_expr, choice.endif_expr.strip);
                match (self.eval(&then.cond_expr, scope)?.flag()?, &choice.else_expr) {
                    (true, other) => {
                        let end = other.as_ref().map_or(closing, |other| other.strip).strip_start();
                        self.render(&then.template, (then.strip.strip_end(), end), scope, out)
                    }
                    (false, Some(other)) => {
                        self.render(&other.template, (other.strip.strip_end(), closing.strip_start()), scope, out)
                    }
                    (false, None) => Ok(()),
                }
            }
            Directive::For(repeat) => {
                let head = &repeat.for_expr;
                let trim = (head.strip.strip_end(), repeat.endfor_expr.strip.strip_start());
                let collection = self.eval(&head.collection_expr, scope)?;
                let turns = scope.turns(head.key_var.as_ref(), &head.value_var, &collection)?;
                self.spend(32 * turns.len())?;
                turns.iter().try_for_each(|turn| self.render(&head.template, trim, turn, out))
            }
        }
    }
}

/// Whether an element strips the text before it, and the text after it.
fn strips(element: &Element) -> (bool, bool) {
    let (opening, closing) = match element {
        Element::Literal(_) => return (false, false),
        Element::Interpolation(inner) => (inner.strip, inner.strip),
        Element::Directive(directive) => match &**directive {
            Directive::If(choice) => (choice.if_expr.strip, choice.endif_expr.strip),
            Directive::For(repeat) => (repeat.for_expr.strip, repeat.endfor_expr.strip),
        },
    };
    (opening.strip_start(), closing.strip_end())
}

/// A `~` reaches no further than the line next to it.
fn stripped(text: &str, start: bool, end: bool) -> String {
    let mut lines: Vec<_> = text.split_inclusive('\n').collect();
    if let Some(first) = lines.first_mut().filter(|_| start) {
        *first = first.trim_start();
    }
    if let Some(last) = lines.last_mut().filter(|_| end) {
        *last = last.trim_end();
    }
    lines.concat()
}

impl Rendered {
    /// The text as a JSON object in which each hole is one value, or part of one string. So an account id in one
    /// ARN leaves the rest of a definition known.
    fn as_json(&self, span: &Span) -> Option<Node> {
        let (mut text, mut quoted, mut escaped) = (String::new(), false, false);
        for c in self.text.chars() {
            quoted ^= c == '"' && !escaped;
            escaped = c == '\\' && !escaped;
            if c == HOLE && !quoted { text.extend(['"', HOLE, '"']) } else { text.push(c) }
        }
        let parsed = json::parse_embedded(&text, span).ok()?;
        let mut root = parsed.documents.into_iter().next().filter(|root| root.as_map().is_some())?;
        let mut reasons = self.holes.iter();
        open_holes(&mut root, &mut reasons);
        // One that is left stood in a key, or under a key that was written twice.
        reasons.next().is_none().then_some(root)
    }
}

fn open_holes(node: &mut Node, reasons: &mut std::slice::Iter<String>) {
    match &mut node.value {
        Value::Str(text) => {
            if let Some(reason) = reasons.take(text.matches(HOLE).count()).last() {
                node.value = Value::unknown(text.replace(HOLE, "${…}"), reason);
            }
        }
        Value::List(items) => items.iter_mut().for_each(|item| open_holes(item, reasons)),
        Value::Map(map) => map.iter_mut().for_each(|(_, value)| open_holes(value, reasons)),
        _ => {}
    }
}
