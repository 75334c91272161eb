//! Terraform's built-in functions. One that is not here gives an unknown value.

mod collections;
mod decoding;
mod files;
mod strings;

use super::modules::Evaluator;
use super::scope::Scope;
use super::value::{Data, Evaluated, Val, unknown};
use crate::source::Span;

impl Evaluator<'_> {
    pub fn function(&mut self, name: &str, arguments: &[Val], scope: &Scope, span: &Span) -> Evaluated {
        // These hand on a part of an argument as it is, so their work does not grow with its size.
        let picks = matches!(name, "lookup" | "element" | "length" | "coalesce" | "one");
        self.spend(if picks { 0 } else { arguments.iter().map(|argument| argument.weight / 8).sum() })?;
        if let Some(path) = self.terragrunt_path(name, arguments, span) {
            return Ok(path);
        }
        if !picks && !matches!(name, "jsondecode" | "yamldecode") {
            let paths = arguments.iter().map(|argument| &argument.span.source.path);
            self.transformed.extend(paths.filter(|path| self.sources.contains_key(*path)).cloned());
        }
        let val = match (name, arguments) {
            ("jsonencode", [val]) => {
                let text = val.json().map_or_else(|stop| stop.at(span), |text| Data::text(text).at(span));
                text.encoding(val.clone())
            }
            ("jsondecode" | "yamldecode", [Val { decoded: Some(decoded), .. }]) => decoding::relaxed(decoded),
            ("jsondecode", [text]) => decoding::decode_json(text)?,
            ("yamldecode", [text]) => decoding::decode_yaml(text)?,
            ("file", [path]) => self.file(path)?,
            ("templatefile", [path, variables]) => self.template_file(path, variables, scope)?,
            ("fileexists", [path]) => Data::Bool(self.path(path)?.is_file()).at(span),
            ("fileset", [directory, pattern]) => {
                files::file_set(&self.path(directory)?, &pattern.text()?, span, &mut self.findings)?
            }
            ("sensitive", [_]) => return unknown("it is marked sensitive"),
            ("nonsensitive", [val]) => val.clone(),
            _ => collections::call(name, arguments, span)?,
        };
        self.spend(match &val.data {
            Data::Str(text) => text.len(),
            _ if picks => 0,
            _ => val.weight / 8,
        })?;
        Ok(val)
    }

    /// What is known of a `merge` that has an unknown argument: the entries that come after the last such.
    pub fn unknown_merge(&mut self, whole: Val, maps: &[Val]) -> Val {
        let last_unknown = maps.iter().rposition(|map| map.known().is_err()).unwrap_or(0);
        let hidden = maps[..last_unknown].iter().filter(|map| map.fields().is_ok()).map(|map| &map.span.source.path);
        self.hidden_by_merge.extend(hidden.filter(|path| self.sources.contains_key(*path)).cloned());
        let known_of = |map: &Val| match &map.data {
            Data::Unknown(unknown) => unknown.known_part.as_ref().map(Val::from_node),
            _ => Some(map.clone()),
        };
        let known: Vec<Val> = maps[last_unknown..].iter().filter_map(known_of).collect();
        match collections::call("merge", &known, &whole.span) {
            Ok(part) if part.fields().is_ok_and(|fields| !fields.is_empty()) => whole.with_known_part(Some(&part)),
            _ => whole,
        }
    }
}
