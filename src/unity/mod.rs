//! One model of principals, securables, owners, grants and storage paths.

mod cases;
mod column_type;
mod combined;
pub mod effective;
mod from_resources;
mod from_spec;
mod kind;
mod masks;
mod model;
mod object;
mod possible;
mod principals;
pub mod privilege;
pub mod quote;
mod rights;
mod root_modules;
pub mod sql;
mod url;
mod usage;
mod validate;

pub use cases::{Inputs, TargetCatalog};
pub use column_type::ColumnType;
pub use combined::Combined;
pub use from_resources::{field, securable_name};
pub use kind::{Kind, Name};
pub use masks::{MASK_PREFIX, is_generated_mask};
pub use model::{METASTORE, Model, url_of};
pub use object::{Controller, Declared, Grant, Mask, Object, Origin, Reason};
pub use principals::{Class, EVERYONE, Principals, is_uuid};
pub use root_modules::{RootModule, Supplied};
pub use url::{Paths, Url};
pub use usage::Through;
pub use validate::{is_substituted, validate};

/// A place in the model. A parent's is less than its children's, unless they were renamed into it.
pub type Id = usize;

/// The names in the `${…}` placeholders of a text.
pub fn placeholders_in(text: &str) -> impl Iterator<Item = &str> {
    text.split("${").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0))
}

/// Whether text stands for a value that is filled in later: `${x}`, `{{x}}`, `{x}`, `<X>`, `$x` or `:x`.
pub fn is_placeholder(text: &str) -> bool {
    let encloses = |open, close| text.split_once(open).is_some_and(|(_, rest)| rest.contains(close));
    let variable = text.split('$').skip(1).any(|rest| rest.starts_with(char::is_alphabetic));
    encloses('{', '}') || encloses('<', '>') || variable || text.starts_with(':')
}

/// Whether a part of a name is not known offline. An empty one is the session's catalog or schema.
pub fn is_unknown_part(part: &str) -> bool {
    part.is_empty() || is_placeholder(part)
}
