//! What SQL has done to the masks of columns.

use super::{Id, Kind, Mask, Model, Name};
use crate::source::{Span, Spanned};

/// How the name of each generated mask function begins.
pub const MASK_PREFIX: &str = "brickguard_mask_";

pub fn is_generated_mask(name: &Name) -> bool {
    name.kind == Kind::Function && name.parts.last().is_some_and(|part| part.starts_with(MASK_PREFIX))
}

impl Model<'_> {
    pub(super) fn set_mask(&mut self, table: Id, column: &str, mask: Mask, span: &Span) {
        self.masks.insert((table, column.to_lowercase()), Spanned::new(mask, span));
    }

    /// Whether a tag says that its table or column holds personal data. Both parts are in lower case.
    pub(super) fn is_pii_tag(&self, key: &str, value: &str) -> bool {
        let is_the_specs = self.settings.is_some_and(|settings| {
            let tag = &settings.governance.pii_tag;
            tag.key().to_lowercase() == key && tag.value().to_lowercase() == value
        });
        is_the_specs || value == "pii" || (key == "pii" && !matches!(value, "false" | "no" | "none" | "0"))
    }

    /// Whether the generated SQL masks this table's `pii` columns. Databricks refuses a mask on a view.
    pub fn generates_masks(&self, table: Id) -> bool {
        self.principals.pii_cleared.is_some() && self[table].kind != Kind::View
    }

    /// Records each `pii` column that no statement so far has masked.
    pub fn note_columns_without_mask(&mut self, table: Id) {
        if !self.generates_masks(table) {
            return;
        }
        for column in self[table].pii_columns() {
            self.masks
                .entry((table, column.to_lowercase()))
                .or_insert_with(|| Spanned::new(Mask::Absent, &column.span));
        }
    }
}
