//! A policy's regex in the syntax that our automata read.
//!
//! Databricks does not document its dialect; it is taken to be Java's. What Java reads differently is refused here,
//! so that it comes out as unknown and never as a wrong answer.

use std::ops::Range;

use regex_syntax::ast::{self, Ast, ErrorKind};
use regex_syntax::hir::Hir;

pub enum Unreadable {
    /// No dialect reads it.
    Broken(String),
    /// Java may read it. The text is a clause that follows "it".
    Foreign(String),
}

pub fn translate(pattern: &str) -> Result<Hir, Unreadable> {
    let foreign = |error: &dyn std::fmt::Display| Unreadable::Foreign(format!("cannot be analysed ({error})"));
    let tree = ast::parse::Parser::new().parse(pattern).map_err(|error| match error.kind() {
        kind @ (ErrorKind::GroupUnclosed
        | ErrorKind::GroupUnopened
        | ErrorKind::ClassUnclosed
        | ErrorKind::ClassRangeInvalid
        | ErrorKind::EscapeUnexpectedEof
        | ErrorKind::RepetitionMissing
        | ErrorKind::RepetitionCountInvalid) => Unreadable::Broken(kind.to_string()),
        kind => foreign(kind),
    })?;
    let edits = ast::visit(&tree, Rewrite(Vec::new())).map_err(|what| Unreadable::Foreign(format!("uses {what}")))?;
    if edits.is_empty() {
        return regex_syntax::hir::translate::Translator::new()
            .translate(pattern, &tree)
            .map_err(|e| foreign(e.kind()));
    }
    let mut rewritten = pattern.to_owned();
    for (range, text) in edits.into_iter().rev() {
        rewritten.replace_range(range, &text);
    }
    regex_syntax::parse(&rewritten).map_err(|_| foreign(&"too deeply nested"))
}

/// Makes `\d`, `\w`, `\s` and `\b` ASCII, as in Java, which also keeps the automata small.
struct Rewrite(Vec<(Range<usize>, String)>);

impl Rewrite {
    fn replace(&mut self, span: &ast::Span, text: String) {
        self.0.push((span.start.offset..span.end.offset, text));
    }

    fn class(&mut self, class: &ast::ClassPerl) {
        let name = match class.kind {
            ast::ClassPerlKind::Digit => "digit",
            ast::ClassPerlKind::Space => "space",
            ast::ClassPerlKind::Word => "word",
        };
        self.replace(&class.span, format!("[[:{}{name}:]]", if class.negated { "^" } else { "" }));
    }
}

fn literal(literal: &ast::Literal) -> Result<(), &'static str> {
    let vertical = ast::LiteralKind::Special(ast::SpecialLiteralKind::VerticalTab);
    if literal.kind == vertical { Err("`\\v`") } else { Ok(()) }
}

fn flags(flags: &ast::Flags) -> Result<(), &'static str> {
    use ast::Flag::{CaseInsensitive, DotMatchesNewLine, MultiLine};
    use ast::FlagsItemKind::{Flag, Negation};
    let shared =
        |item: &ast::FlagsItem| matches!(item.kind, Negation | Flag(CaseInsensitive | DotMatchesNewLine | MultiLine));
    if flags.items.iter().all(shared) { Ok(()) } else { Err("a flag other than i, s and m") }
}

impl ast::Visitor for Rewrite {
    type Output = Vec<(Range<usize>, String)>;
    type Err = &'static str;

    fn finish(self) -> Result<Self::Output, Self::Err> {
        Ok(self.0)
    }

    fn visit_pre(&mut self, node: &Ast) -> Result<(), Self::Err> {
        use ast::AssertionKind as At;
        match node {
            Ast::ClassPerl(class) => self.class(class),
            Ast::ClassUnicode(_) => return Err("a `\\p` class"),
            Ast::Literal(text) => literal(text)?,
            Ast::Flags(set) => flags(&set.flags)?,
            Ast::Group(group) => group.flags().map_or(Ok(()), flags)?,
            Ast::Repetition(outer) if matches!(*outer.ast, Ast::Repetition(_)) => {
                return Err("a possessive quantifier");
            }
            Ast::Assertion(at) => match at.kind {
                At::StartLine | At::EndLine | At::StartText | At::EndText => {}
                At::WordBoundary => self.replace(&at.span, r"(?-u:\b)".into()),
                At::WordBoundaryStartAngle => self.replace(&at.span, "<".into()),
                At::WordBoundaryEndAngle => self.replace(&at.span, ">".into()),
                _ => return Err("a boundary other than `\\b`"),
            },
            _ => {}
        }
        Ok(())
    }

    fn visit_class_set_item_pre(&mut self, item: &ast::ClassSetItem) -> Result<(), Self::Err> {
        match item {
            ast::ClassSetItem::Perl(class) => self.class(class),
            ast::ClassSetItem::Literal(text) => literal(text)?,
            ast::ClassSetItem::Ascii(_) => return Err("a POSIX class, which Java reads as plain characters"),
            ast::ClassSetItem::Unicode(_) => return Err("a `\\p` class"),
            _ => {}
        }
        Ok(())
    }

    fn visit_class_set_binary_op_pre(&mut self, _: &ast::ClassSetBinaryOp) -> Result<(), Self::Err> {
        Err("`&&`, `--` or `~~` in a class")
    }
}
