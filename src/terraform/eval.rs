//! Expressions into values.

use std::sync::Arc;

use hcl_edit::expr::{
    BinaryOp, BinaryOperator, Expression, ForExpr, FuncCall, ObjectKey, TraversalOperator, UnaryOperator,
};
use hcl_edit::{Decorated, Ident};

use super::config::{self, Attribute};
use super::modules::Evaluator;
use super::types::Type;
use super::value::{Data, Fields, Outcome, Seq, Stop, Val, error, unknown};
use crate::source::{Source, Span, Text, limits};

/// Where an expression stands: its module instance, its file, and the names that loops around it bind.
#[derive(Clone)]
pub struct Scope {
    pub instance: usize,
    pub source: Arc<Source>,
    pub bound: Vec<(Text, Val)>,
}

impl Scope {
    pub fn new(instance: usize, at: &Span) -> Self {
        Self { instance, source: Arc::clone(&at.source), bound: Vec::new() }
    }

    pub fn with<'a>(&self, names: impl IntoIterator<Item = (&'a str, Val)>) -> Self {
        let mut inner = self.clone();
        inner.bound.extend(names.into_iter().map(|(name, val)| (name.into(), val)));
        inner
    }

    /// One scope for each turn of `for key, value in collection`.
    pub fn turns(&self, key: Option<&Decorated<Ident>>, value: &Ident, collection: &Val) -> Outcome<Vec<Self>> {
        let turn = |(k, v)| self.with(key.map(|key| (key.as_str(), k)).into_iter().chain([(value.as_str(), v)]));
        Ok(collection.pairs()?.into_iter().map(turn).collect())
    }

    fn get(&self, name: &str) -> Option<&Val> {
        self.bound.iter().rev().find(|(bound, _)| bound == name).map(|(_, val)| val)
    }

    pub fn span(&self, part: &impl hcl_edit::Span) -> Span {
        config::span(&self.source, part)
    }
}

impl Evaluator<'_> {
    /// Never fails: what Terraform would refuse is unknown too.
    pub fn attribute(&mut self, attribute: &Attribute, scope: &Scope) -> Val {
        let scope = Scope { source: Arc::clone(&attribute.key.source), ..scope.clone() };
        self.eval(&attribute.expression, &scope).unwrap_or_else(|stop| stop.at(&scope.span(&attribute.expression)))
    }

    /// Fails only where Terraform would. An unknown part is a value, so that the rest stays known.
    pub fn eval(&mut self, expression: &Expression, scope: &Scope) -> Outcome {
        let span = scope.span(expression);
        match self.deeper(|this| this.compute(expression, scope, &span)) {
            Err(stop @ Stop::Unknown(_)) => Ok(stop.at(&span)),
            other => other,
        }
    }

    /// Each kind of recursion goes through this, so that together they cannot exhaust the stack.
    pub fn deeper<T>(&mut self, work: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        self.spend(32)?;
        if self.depth >= limits::NESTING {
            return unknown(format!("it nests over {} deep", limits::NESTING));
        }
        self.depth += 1;
        let outcome = work(self);
        self.depth -= 1;
        outcome
    }

    fn compute(&mut self, expression: &Expression, scope: &Scope, span: &Span) -> Outcome {
        let data = match expression {
            Expression::Null(_) => Data::Null,
            Expression::Bool(flag) => Data::Bool(*flag.value()),
            Expression::Number(number) => Data::Number(number.as_f64().unwrap_or(f64::NAN)),
            Expression::String(text) => self.spend(text.len()).map(|()| Data::text(text.value()))?,
            Expression::Array(items) => Data::seq(Seq::Tuple, self.each(items.iter(), scope)?),
            Expression::Object(object) => {
                let mut fields = Fields::new();
                for (key, value) in object.iter() {
                    let name = match key {
                        ObjectKey::Ident(_) | ObjectKey::Expression(Expression::Null(_)) => {
                            scope.span(key).text().trim_matches('"').into()
                        }
                        ObjectKey::Expression(name) => (*self.eval(name, scope)?.text()?).into(),
                    };
                    fields.insert(name, (scope.span(key), self.eval(value.expr(), scope)?));
                }
                Data::object(fields)
            }
            Expression::StringTemplate(template) => return self.template(template, scope, span),
            Expression::HeredocTemplate(heredoc) => return self.template(&heredoc.template, scope, span),
            Expression::Parenthesis(inner) => return self.eval(inner.inner(), scope),
            Expression::Variable(_) => return self.traversal(expression, &[], scope, span),
            Expression::Traversal(path) => return self.traversal(&path.expr, &path.operators, scope, span),
            Expression::Conditional(choice) => {
                return match self.eval(&choice.cond_expr, scope)?.flag()? {
                    true => self.choose(&choice.true_expr, &choice.false_expr, scope),
                    false => self.choose(&choice.false_expr, &choice.true_expr, scope),
                };
            }
            Expression::FuncCall(call) => return self.call(call, scope, span),
            Expression::UnaryOp(operation) => match (operation.operator.value(), self.eval(&operation.expr, scope)?) {
                (UnaryOperator::Neg, val) => Data::Number(0.0 - val.number()?),
                (UnaryOperator::Not, val) => Data::Bool(!val.flag()?),
            },
            Expression::BinaryOp(operation) => self.binary(operation, scope)?,
            Expression::ForExpr(comprehension) => self.comprehension(comprehension, scope)?,
        };
        Ok(data.at(span))
    }

    fn each<'e>(&mut self, expressions: impl Iterator<Item = &'e Expression>, scope: &Scope) -> Outcome<Vec<Val>> {
        expressions.map(|expression| self.eval(expression, scope)).collect()
    }

    /// The branch not taken still has a say in the type of the result.
    fn choose(&mut self, taken: &Expression, other: &Expression, scope: &Scope) -> Outcome {
        let val = self.eval(taken, scope)?;
        match self.eval(other, scope) {
            Ok(other) if !other.is_null() && other.known().is_ok() => {
                self.spend((val.weight + other.weight) / 8)?;
                Type::common([&val, &other]).convert(&val)
            }
            _ => Ok(val),
        }
    }

    fn binary(&mut self, operation: &BinaryOp, scope: &Scope) -> Outcome<Data> {
        use BinaryOperator::{And, Div, Eq, Greater, GreaterEq, Less, LessEq, Minus, Mod, Mul, NotEq, Or, Plus};
        let operator = *operation.operator.value();
        let left = self.eval(&operation.lhs_expr, scope)?;
        let decides = |val: &Val| matches!((operator, val.flag()), (And, Ok(false)) | (Or, Ok(true)));
        let right = if decides(&left) { left.clone() } else { self.eval(&operation.rhs_expr, scope)? };
        if decides(&right) {
            return Ok(Data::Bool(operator == Or));
        }
        let numbers = || Ok((left.number()?, right.number()?));
        // Terraform computes with 512 bits, so that 0.1 + 0.2 prints as 0.3.
        let rounded =
            |n: f64| Data::Number(if n.fract() == 0.0 { n } else { format!("{n:.14e}").parse().unwrap_or(n) });
        match operator {
            And | Or => left.flag().and(right.flag()).map(Data::Bool),
            Eq | NotEq => left.equals(&right).map(|same| Data::Bool(same == (operator == Eq))),
            Less => numbers().map(|(a, b)| Data::Bool(a < b)),
            LessEq => numbers().map(|(a, b)| Data::Bool(a <= b)),
            Greater => numbers().map(|(a, b)| Data::Bool(a > b)),
            GreaterEq => numbers().map(|(a, b)| Data::Bool(a >= b)),
            Plus => numbers().map(|(a, b)| rounded(a + b)),
            Minus => numbers().map(|(a, b)| rounded(a - b)),
            Mul => numbers().map(|(a, b)| rounded(a * b)),
            Div => numbers().map(|(a, b)| rounded(a / b)),
            Mod => numbers().map(|(a, b)| rounded(a % b)),
        }
    }

    fn comprehension(&mut self, comprehension: &ForExpr, scope: &Scope) -> Outcome<Data> {
        let ForExpr { intro, key_expr, value_expr, grouping, cond, .. } = comprehension;
        let collection = self.eval(&intro.collection_expr, scope)?;
        let (mut items, mut groups) = (Vec::new(), std::collections::BTreeMap::<Text, (Span, Vec<Val>)>::new());
        for turn in scope.turns(intro.key_var.as_ref(), &intro.value_var, &collection)? {
            self.spend(32)?;
            if let Some(condition) = cond
                && !self.eval(&condition.expr, &turn)?.flag()?
            {
                continue;
            }
            let val = self.eval(value_expr, &turn)?;
            let Some(key_expr) = key_expr else {
                items.push(val);
                continue;
            };
            let key = self.eval(key_expr, &turn)?;
            groups.entry((*key.text()?).into()).or_insert((key.span, Vec::new())).1.push(val);
        }
        if key_expr.is_none() {
            return Ok(Data::seq(Seq::Tuple, items));
        }
        let field = |(key, (span, mut group)): (Text, (Span, Vec<Val>))| match group.len() {
            _ if *grouping => Ok((key, (span.clone(), Data::seq(Seq::Tuple, group).at(&span)))),
            1 => Ok((key, (span, group.remove(0)))),
            _ => error(format!("two items give the key `{key}`")),
        };
        groups.into_iter().map(field).collect::<Outcome<_>>().map(Data::object)
    }

    fn traversal(&mut self, root: &Expression, steps: &[Step], scope: &Scope, span: &Span) -> Outcome {
        let Some(name) = root.as_variable() else {
            let val = self.eval(root, scope)?;
            return self.follow(val, steps, scope, span);
        };
        if let Some(val) = scope.get(name) {
            return self.follow(val.clone(), steps, scope, span);
        }
        let used = if name.as_str() == "data" { 2 } else { 1 };
        let mut reference = name.as_str().to_owned();
        for at in 0..used {
            match steps.get(at).map(Decorated::value) {
                Some(TraversalOperator::GetAttr(part)) => reference.extend([".", part.as_str()]),
                _ => return unknown(format!("`{reference}` is not declared")),
            }
        }
        let val = self.reference(scope.instance, &reference, span);
        self.follow(val, &steps[used..], scope, span)
    }

    fn follow(&mut self, mut val: Val, mut steps: &[Step], scope: &Scope, span: &Span) -> Outcome {
        use TraversalOperator::{AttrSplat, FullSplat, GetAttr, Index, LegacyIndex};
        while let Some((step, rest)) = steps.split_first() {
            steps = rest;
            let key = match step.value() {
                GetAttr(name) => Data::text(name.as_str()).at(span),
                LegacyIndex(at) => Data::Number(*at.value() as f64).at(span),
                Index(key) => self.eval(key, scope)?,
                AttrSplat(_) | FullSplat(_) => {
                    let is_inside = |next: &&Step| match step.value() {
                        AttrSplat(_) => matches!(next.value(), GetAttr(_) | LegacyIndex(_)),
                        _ => true,
                    };
                    let (inside, after) = rest.split_at(rest.iter().take_while(is_inside).count());
                    (val, steps) = (self.splat(&val, inside, scope, span)?, after);
                    continue;
                }
            };
            val = self.part(&val, &key, span)?;
        }
        Ok(val)
    }

    fn splat(&mut self, val: &Val, steps: &[Step], scope: &Scope, span: &Span) -> Outcome {
        let (kind, items) = match &val.data {
            Data::Unknown(why) => return unknown(&why.reason),
            _ if steps.len() > limits::NESTING => return unknown(format!("it nests over {} deep", limits::NESTING)),
            Data::Null => (Seq::Tuple, &[][..]),
            Data::Seq(Seq::Tuple, items) => (Seq::Tuple, &items[..]),
            Data::Seq(_, items) => (Seq::List, &items[..]),
            _ => (Seq::Tuple, std::slice::from_ref(val)),
        };
        self.spend(32 * items.len())?;
        let items = items.iter().map(|item| self.follow(item.clone(), steps, scope, span));
        Ok(Data::Seq(kind, items.collect::<Outcome<_>>()?).at(span))
    }

    fn part(&mut self, val: &Val, key: &Val, span: &Span) -> Outcome {
        let part = match &val.data {
            Data::Module(instance) => Some(self.reference(*instance, &format!("output.{}", key.text()?), span)),
            Data::Resource(fields) => match fields.get(&*key.text()?) {
                Some((_, argument)) if !argument.is_null() => Some(argument.clone()),
                _ => return unknown(format!("`{}` comes from the provider", span.text())),
            },
            Data::Seq(Seq::List | Seq::Tuple, items) => items.get(key.index()?).cloned(),
            _ => val.fields()?.get(&*key.text()?).map(|(_, field)| field.clone()),
        };
        part.map_or_else(|| error(format!("`{}` does not exist", span.text())), Ok)
    }

    fn call(&mut self, call: &FuncCall, scope: &Scope, span: &Span) -> Outcome {
        let name = call.name.name.as_str();
        if call.name.is_namespaced() {
            return unknown(format!("the function `{name}` belongs to a provider"));
        }
        if matches!(name, "try" | "can") {
            let found = call.args.iter().find_map(|argument| Some((argument, self.eval(argument, scope).ok()?)));
            // An unknown part may yet fail, unless the argument only picks a value that is already there.
            if let Some((argument, val)) = &found {
                let picks = matches!(argument, Expression::Variable(_) | Expression::Traversal(_));
                if !picks || (matches!(val.data, Data::Unknown(_)) && !super::provider::is_id(val)) {
                    val.decoded.as_deref().filter(|_| picks).map_or_else(|| val.wholly_known(), Ok)?;
                }
            }
            return match found {
                _ if name == "can" => Ok(Data::Bool(found.is_some()).at(span)),
                Some((_, val)) => Ok(val),
                None => error("every argument of `try` fails"),
            };
        }
        let mut arguments = self.each(call.args.iter(), scope)?;
        if call.args.expand_final()
            && let Some(last) = arguments.pop()
        {
            arguments.extend_from_slice(last.items()?);
        }
        self.function(name, &arguments, scope, span)
    }
}

type Step = Decorated<TraversalOperator>;
