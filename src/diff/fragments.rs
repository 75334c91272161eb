//! The generated files that a bundle has stopped including. The spec still has their resources, but a deploy does not.

use std::collections::BTreeMap;

use super::change::Detail;
use super::fail_on::Risks;
use super::item::Item;
use super::scope::Side;
use super::subject::{Place, Subject, Topic};
use crate::source::Span;

struct Fragment {
    place: Place,
    is_included: bool,
}

/// What the specs in scope generate for bundles, by path from the side's root. A team's file deploys nothing.
fn of(side: &Side) -> BTreeMap<String, Fragment> {
    let bundles = side.projects.iter().flat_map(|project| &project.bundles).filter(|bundle| !bundle.is_implied);
    let mut fragments = BTreeMap::new();
    for project in &side.projects {
        let is_in_scope = side.covers_spec_of(project) && project.config.team_spec().is_none();
        for (_, _, source) in project.checked_output().filter(|_| is_in_scope).iter().flat_map(|it| it.fresh("bundle/"))
        {
            let is_included = bundles.clone().flat_map(|bundle| &bundle.files).any(|file| file.path == source.path);
            let place = side.place(&Span::start_of(source));
            fragments.insert(place.file.clone(), Fragment { place, is_included });
        }
    }
    fragments
}

pub fn compare(old: &Side, new: &Side) -> Vec<Item> {
    let before = of(old);
    let left_out = of(new)
        .into_iter()
        .filter(|(file, now)| !now.is_included && before.get(file).is_some_and(|earlier| earlier.is_included));
    let item = |(file, Fragment { place, .. })| {
        let subject = Subject { place: Some(place), ..Subject::new(Topic::File, file) };
        Item::new(subject, vec![Detail::NoLongerIncluded.with(Risks::BREAKS)])
    };
    left_out.map(item).collect()
}
