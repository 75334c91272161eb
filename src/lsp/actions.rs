//! The repairs of `check --fix`, as code actions.

use gen_lsp_types::{CodeAction, CodeActionKind, Range, TextEdit, WorkspaceEdit};

use super::diagnostics::Shown;
use super::documents::{Documents, range};
use crate::adopt::fix;
use crate::finding::Repair;

/// Each edit is confirmed by reading the file again, and a selection can cover very many findings.
const MOST: usize = 20;

/// For the findings on the lines of the selection.
pub fn at(selection: Range, shown: &[Shown], documents: &Documents) -> Vec<CodeAction> {
    let lines = selection.start.line..=selection.end.line;
    let repairs = shown.iter().filter(|shown| lines.contains(&shown.diagnostic.range.start.line));
    let repairs = repairs.filter_map(|shown| Some((shown, shown.finding.repair.as_ref()?)));
    repairs.take(MOST).filter_map(|(shown, repair)| action(shown, repair, documents)).collect()
}

fn action(shown: &Shown, repair: &Repair, documents: &Documents) -> Option<CodeAction> {
    // Offsets into an older text would cut the newer one in the wrong place.
    let (span, text) = fix::edit(&shown.finding).filter(|(span, _)| documents.is_current(&span.source))?;
    let changes = [(documents.uri(&span.source.path), vec![TextEdit::new(range(&span), text)])];
    Some(CodeAction {
        title: match repair {
            Repair::Replace { value, .. } => format!("Fix {}: write {value}", shown.finding.rule),
            Repair::Insert { key, value, .. } => format!("Fix {}: add {key}: {value}", shown.finding.rule),
        },
        kind: Some(CodeActionKind::QuickFix),
        diagnostics: Some(vec![shown.diagnostic.clone()]),
        is_preferred: Some(true),
        edit: Some(WorkspaceEdit { changes: Some(changes.into()), ..WorkspaceEdit::default() }),
        ..CodeAction::default()
    })
}
