//! Completion of the variables of a bundle or a Terraform module, and of the placeholders of a spec.

use std::collections::BTreeSet;

use gen_lsp_types::{CompletionItem, CompletionItemKind};

use super::cursor;
use super::probe::Editor;
use crate::project::Project;
use crate::source::{Files, Span, absolute};

pub fn complete(word: &Span, editor: Editor) -> Vec<CompletionItem> {
    let names = if word.source.extension() == "tf" {
        of_module(word, &editor.documents.files())
    } else {
        let read = |files| {
            let project = editor.project(word, &files)?;
            of_spec(word, &project).or_else(|| of_bundle(word, &project))
        };
        editor.readings(word).find_map(read).unwrap_or_default()
    };
    let item = |label| CompletionItem { label, kind: Some(CompletionItemKind::Variable), ..CompletionItem::default() };
    names.into_iter().map(item).collect()
}

fn of_bundle(word: &Span, project: &Project) -> Option<BTreeSet<String>> {
    let bundle =
        project.bundles.iter().find(|one| one.files.iter().any(|file| absolute(&file.path) == word.source.path))?;
    let names: BTreeSet<String> = bundle.variables.iter().map(|name| format!("var.{name}")).collect();
    // With none, the file that declares them may be the one that does not parse.
    (!names.is_empty()).then_some(names)
}

fn of_spec(word: &Span, project: &Project) -> Option<BTreeSet<String>> {
    let spec = project.spec()?;
    if !spec.included.iter().chain([&spec.source]).any(|file| absolute(&file.path) == word.source.path) {
        return None;
    }
    let mut names = BTreeSet::from(["env".to_owned()]);
    cursor::each_key(&spec.source.text, &mut |keys| {
        names.extend(match keys {
            ["vars", key] | ["environments", _, "vars", key] => Some(format!("env.{key}")),
            ["teams", _] => Some("team".to_owned()),
            ["teams", _, key] => Some(format!("team.{key}")),
            _ => None,
        });
    });
    Some(names)
}

/// It goes by the lines, since a module with a half-typed reference does not parse.
fn of_module(word: &Span, files: &Files) -> BTreeSet<String> {
    let directory = word.source.path.parent().unwrap_or(&word.source.path).to_string_lossy();
    let paths = files.glob(&std::path::Path::new(&glob::Pattern::escape(&directory)).join("*.tf")).unwrap_or_default();
    let declared = |line: &str| {
        let name = line.strip_prefix("variable ")?.trim_start().trim_start_matches('"');
        Some(format!("var.{}", name.split(['"', ' ', '{']).next()?))
    };
    let sources: Vec<_> = paths.iter().flat_map(|path| files.read(path)).collect();
    sources.iter().flat_map(|source| source.text.lines()).filter_map(declared).collect()
}
