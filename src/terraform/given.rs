//! Values that `--var` and `TF_VAR_` give to the variables of a root module.

use super::config::Config;
use super::lower::Lowering;
use super::modules::Evaluator;
use super::scope::Scope;
use super::syntax::{Attribute, Block};
use super::value::{Data, Fields, Val};
use crate::source::Files;

/// The values that `text_of` has for the module's variables.
pub fn values(root: &Config, files: &Files, text_of: impl Fn(&str) -> Option<String>) -> Fields {
    let field = |(_, variable): (_, &Block)| {
        let name = variable.labels[0].as_str();
        Some((name.into(), (variable.span.clone(), value(variable, &text_of(name)?, files))))
    };
    root.of_kind("variable").filter_map(field).collect()
}

/// Terraform takes the text as it is, unless the variable's type is a collection or `any`. The value stands on no line,
/// so it is placed at the variable.
fn value(variable: &Block, text: &str, files: &Files) -> Val {
    let span = &variable.span;
    if !variable.attributes.contains_key("type") || matches!(variable.word("type"), Some("string" | "number" | "bool"))
    {
        return Data::text(text).at(span);
    }
    let Ok(parsed) = hcl_edit::parser::parse_expr(text.trim()) else {
        let name = &variable.labels[0];
        return Val::unknown(format!("var.{name}"), format!("the value given for `{name}` is not valid HCL"), span);
    };
    let attribute = Attribute { key: span.clone(), expression: Lowering::within(span).expr(&parsed) };
    Evaluator::new(&Config::default(), &Default::default(), files).attribute(&attribute, &Scope::new(0, span))
}
