//! `managed-location`

use super::judge::Judge;
use crate::finding::{Rule, Severity};
use crate::rules::{Definition, Hook};
use crate::source::Spanned;
use crate::unity::{Id, Kind, METASTORE, Origin, Paths, Url, is_placeholder};

pub const RULE: Definition = Definition {
    summary: "A managed location lies in an external location, and each catalog has one or `metastore_root`.",
    why: "Databricks refuses to create the catalog or schema otherwise. Older documentation limits the path to 150 \
          characters, so a longer one is a warning.",
    fix: "Declare a location with `purpose: managed-storage`, and put `managed_location` at or below it.",
    hooks: &[Hook::Catalog(check)],
};

const LONGEST_PATH: usize = 150;

fn check(judge: &mut Judge) {
    let model = judge.model;
    let (locations, possible_locations) = (model.locations(), model.possible_locations());
    for (id, object) in model.objects().filter(|(_, object)| matches!(object.kind, Kind::Catalog | Kind::Schema)) {
        if object.kind == Kind::Catalog && object.url.is_none() {
            check_catalog_without_path(judge, id);
        }
        for url in object.urls() {
            check_place(
                judge,
                id,
                url,
                if object.url.as_ref() == Some(url) { &locations } else { &possible_locations },
            );
            check_length(judge, id, url);
        }
    }
}

fn check_catalog_without_path(judge: &mut Judge, id: Id) {
    let (model, rule) = (judge.model, Rule::ManagedLocation);
    let catalog = &model[id];
    let exists_already = matches!(catalog.origin, Origin::Mentioned | Origin::Export);
    if exists_already || catalog.foreign || model[METASTORE].url.is_some() {
        return;
    }
    if !judge.has_facts {
        return judge.cannot_tell(rule, id, &catalog.span, "metastore_root", "the metastore's root is not known");
    }
    let message = format!("{} has nowhere to keep its managed tables", model.name(id));
    let help = "give it a managed location, or set `governance.metastore_root`";
    judge.report(judge.finding(rule, id, &catalog.span, message).about("metastore_root").help(help));
}

fn check_place(judge: &mut Judge, id: Id, url: &Spanned<Url>, locations: &Paths) {
    let (model, rule) = (judge.model, Rule::ManagedLocation);
    let (name, origin) = (model.name(id), model[id].origin);
    if let Some(location) = locations.above(url) {
        if model.is_read_only(location) {
            let location = model.name(location);
            let message = format!("the managed storage of {name} is in {location}, which is read-only");
            let finding = judge.finding(rule, id, &url.span, message).about("read_only").about(location.dotted());
            judge.report(finding.help("use a location that can be written to"));
        }
        return;
    }
    let is_in_other_environment = origin != Origin::Spec
        && judge.case.paths_elsewhere.iter().chain(&judge.supplied.locations).any(|path| path.covers(url));
    let is_in_root = origin == Origin::Export && model[METASTORE].url.as_ref().is_some_and(|root| root.covers(url));
    if model.is_on_wrong_cloud(url) || is_in_root || is_in_other_environment {
        return;
    }
    if !judge.has_facts || is_placeholder(&url.written) {
        return judge.cannot_tell(rule, id, &url.span, &url.written, &format!("`{url}` holds a placeholder"));
    }
    let message = format!("the managed storage of {name} lies in no external location");
    let finding = judge.finding(rule, id, &url.span, message).about("location");
    judge.report(finding.help("declare one at or above it, under `storage.locations`"));
}

fn check_length(judge: &mut Judge, id: Id, url: &Spanned<Url>) {
    if !is_placeholder(&url.written)
        && url.written.chars().count() > LONGEST_PATH
        && judge.model[id].origin != Origin::Export
    {
        let name = judge.model.name(id);
        let message = format!(
            "the managed location of {name} is longer than {LONGEST_PATH} characters, which Databricks may refuse"
        );
        let finding = judge.finding(Rule::ManagedLocation, id, &url.span, message).severity(Severity::Warning);
        judge.report(finding.about("length").help("shorten it"));
    }
}
