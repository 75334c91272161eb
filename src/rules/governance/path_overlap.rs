//! `path-overlap`

use super::judge::Judge;
use crate::finding::Rule;
use crate::rules::{Definition, Hook};
use crate::source::Spanned;
use crate::unity::{Id, Kind, Object, Origin, Paths, Url};

pub const RULE: Definition = Definition {
    summary: "No two locations overlap; nor do tables and volumes, with each other or with managed storage.",
    why: "Databricks refuses the second one, since each file must be governed by one object. Paths are compared by \
          segment, so `/a/b` and `/a/bc` do not overlap.",
    fix: "Give each a folder of its own, side by side.",
    hooks: &[Hook::Catalog(check)],
};

fn check(judge: &mut Judge) {
    let model = judge.model;
    let [mut locations, mut external, mut managed]: [Paths; 3] = Default::default();
    // The later of two paths is reported. Managed storage is hard to move, so it goes first, unless SQL gives the order.
    let goes_first = |object: &Object| object.managed_storage().is_some() && object.origin != Origin::Sql;
    let first = model.objects().filter(|(_, object)| goes_first(object));
    let rest = model.objects().filter(|(_, object)| !goes_first(object));
    for (id, object) in first.chain(rest) {
        let overlapped = |url: &Url| match object.kind {
            Kind::Location => locations.overlapping(url),
            kind if kind.is_data() => external.overlapping(url).or_else(|| managed.overlapping(url)),
            _ if object.is_container() => external.overlapping(url),
            _ => None,
        };
        for url in object.urls() {
            if let Some(other) = overlapped(url) {
                report(judge, id, url, other);
            }
        }
        // Its own paths are added only now, since it has one of them at a time.
        let paths_of_its_kind = match object.kind {
            Kind::Location => &mut locations,
            kind if kind.is_data() => &mut external,
            _ if object.is_container() => &mut managed,
            _ => continue,
        };
        object.urls().for_each(|url| paths_of_its_kind.insert(url, id));
    }
}

fn report(judge: &mut Judge, id: Id, url: &Spanned<Url>, other: Id) {
    let model = judge.model;
    let part = if model[other].is_container() { "the managed storage of " } else { "" };
    let message = format!("the path of {} overlaps {part}{}", model.name(id), model.name(other));
    let mut finding = judge.finding(Rule::PathOverlap, id, &url.span, message).about(model.name(other).dotted());
    if let Some(other_url) = model[other].urls().find(|other_url| other_url.covers(url) || url.covers(other_url)) {
        finding = finding.related(&other_url.span, "the other path");
    }
    judge.report(finding.help("give each a folder of its own"));
}
