//! `jsondecode` and `yamldecode`. Each part keeps its place in the text where that is known.

use std::sync::Arc;

use crate::source::{Source, Span, json, yaml};
use crate::terraform::value::{Data, Evaluated, Seq, Stop, Val, error, unknown};

/// A value as it comes back from JSON, which knows only tuples and objects.
pub fn relaxed(val: &Val) -> Val {
    let data = match &val.data {
        Data::Seq(_, items) => Data::seq(Seq::Tuple, items.iter().map(relaxed)),
        Data::Map(_, fields) => {
            Data::object(fields.iter().map(|(key, (span, val))| (key.clone(), (span.clone(), relaxed(val)))).collect())
        }
        _ => return val.clone(),
    };
    data.at(&val.span)
}

pub fn decode_json(text: &Val) -> Evaluated {
    match json::parse_embedded(&text.text()?, &text.span) {
        Ok(parsed) if !parsed.documents.is_empty() => Ok(Val::from_node(&parsed.documents[0])),
        Ok(_) => error("the JSON text is empty"),
        Err(problem) => error(format!("{} is {}", problem.span.source.name(), problem.message)),
    }
}

pub fn decode_yaml(text: &Val) -> Evaluated {
    let content = text.text()?;
    let is_verbatim = *text.span.source.text == *content;
    let source =
        if is_verbatim { Arc::clone(&text.span.source) } else { Source::new(&text.span.source.path, &*content) };
    let parsed = yaml::parse(&source, yaml::Dialect::Standard).map_err(|bad| Stop::Unknown(bad.message.clone()))?;
    let [root] = &parsed.documents[..] else {
        return unknown("the YAML text is not one document");
    };
    Ok(as_terraform_reads(&Val::from_node(root), &|span| match is_verbatim {
        true => span.clone(),
        // A rendered template keeps its lines, unless a loop adds some.
        false if text.span.range().start == 0 => {
            Span::new(&text.span.source, text.span.source.line_range(span.line().min(last_line(&text.span))))
        }
        false => text.span.clone(),
    }))
}

fn last_line(span: &Span) -> usize {
    span.source.position(span.range().end).0
}

/// Moves each part to its place, and reads the bare words that YAML 1.1 takes for booleans.
fn as_terraform_reads(val: &Val, place: &dyn Fn(&Span) -> Span) -> Val {
    let inner = |val| as_terraform_reads(val, place);
    match (&val.data, val.span.text()) {
        (Data::Str(_), "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON") => Data::Bool(true),
        (Data::Str(_), "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF") => Data::Bool(false),
        (Data::Seq(kind, items), _) => Data::seq(*kind, items.iter().map(inner)),
        (Data::Map(_, fields), _) => {
            Data::object(fields.iter().map(|(key, (span, val))| (key.clone(), (place(span), inner(val)))).collect())
        }
        (other, _) => other.clone(),
    }
    .at(&place(&val.span))
}
