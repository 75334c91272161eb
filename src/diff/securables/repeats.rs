//! A securable of a bundle or of Terraform is compared twice: as a resource, and in the model of Unity Catalog.

use rustc_hash::FxHashSet;

use crate::diff::{Change, Detail, Item, Risks, Topic};
use crate::source::Span;

/// Takes out of the resources each change of a field that the model tells too, with its risks.
pub fn drop_repeats(items: &mut Vec<Item>) {
    let mut told = FxHashSet::<(Span, String)>::default();
    for item in items.iter().filter(|item| item.subject.topic == Topic::Securable) {
        let Some(place) = &item.subject.place else { continue };
        told.extend(item.changes.iter().filter_map(field).map(|path| (place.span.clone(), path.to_owned())));
    }
    items.retain_mut(|item| {
        let (Topic::Resource(_), Some(place)) = (&item.subject.topic, &item.subject.place) else { return true };
        let is_told = |path| told.contains(&(place.span.clone(), String::from(path)));
        item.changes
            .retain(|change| change.risks != Risks::NONE || !field(change).and_then(in_model).is_some_and(is_told));
        !item.changes.is_empty()
    });
}

fn field(change: &Change) -> Option<&str> {
    match &change.detail {
        Detail::Field { path, .. } => Some(path),
        _ => None,
    }
}

/// What the model calls a resource's field, if it holds it.
fn in_model(path: &str) -> Option<&'static str> {
    match path {
        "url" | "storage_location" | "storage_root" => Some("url"),
        "credential_name" => Some("credential"),
        "read_only" => Some("read_only"),
        _ => None,
    }
}
