//! The owners, paths and credentials that a securable may be left with, where hand-written SQL has no sure order.

use super::{Name, Url};
use crate::source::{Span, Spanned};

/// What no statement is sure to have replaced, oldest first. It is empty until hand-written SQL sets one.
#[derive(Default)]
pub struct Possible {
    pub(super) owners: Vec<Spanned<String>>,
    pub(super) storage: Vec<Storage>,
    /// The names in other schemas that an external table or volume may still have.
    pub names: Vec<Name>,
}

/// A path and a credential that hold at the same time.
pub(super) struct Storage {
    pub url: Option<Spanned<Url>>,
    pub credential: Option<Spanned<String>>,
    pub set_by: Span,
    /// A statement that may not run has set this part. The next may set the other, and then the two go together.
    pub half: Option<Half>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Half {
    Url,
    Credential,
}
