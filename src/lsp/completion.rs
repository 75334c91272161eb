//! What may be written at the cursor.

use gen_lsp_types::{CompletionItem, TextEdit};

use super::cursor::Place;
use super::documents::range;
use super::probe::Editor;
use super::{definitions, node_types, variables};
use crate::source::Span;

pub fn at(word: &Span, editor: Editor) -> Vec<CompletionItem> {
    let before = &word.source.text[..word.range().start];
    let place = Place::after(before);
    let is_reference = before.ends_with("${") || word.source.extension() == "tf" && word.text().starts_with("var.");
    let mut items = if is_reference {
        variables::complete(word, editor)
    } else if place.wants_node_type() {
        node_types::complete(word, &place, editor)
    } else {
        definitions::complete(word, &place)
    };
    let needs_quotes = !is_reference && ["json", "tf"].contains(&word.source.extension().as_str());
    let (quote, replaced) = (if needs_quotes && !before.ends_with('"') { "\"" } else { "" }, range(word));
    for item in &mut items {
        item.text_edit = Some(TextEdit::new(replaced, format!("{quote}{}{quote}", item.label)).into());
    }
    items
}
