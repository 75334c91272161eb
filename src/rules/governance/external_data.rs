//! `external-data`

use super::judge::Judge;
use crate::finding::Rule;
use crate::rules::{Definition, Hook};
use crate::source::Span;
use crate::unity::{Declared, Id, is_placeholder, is_unknown_part};

pub const RULE: Definition = Definition {
    summary: "External tables and volumes are in bronze; in the spec they have a reason and an expiry.",
    why: "Their files can be changed behind Unity Catalog's back, and Databricks neither optimises nor deletes \
          them. That suits raw data from another system, and little else.",
    fix: "Remove the location to make it managed, or move it to a schema or catalog with the word `bronze` in its name.",
    hooks: &[Hook::Catalog(check)],
};

fn check(judge: &mut Judge) {
    let (model, rule) = (judge.model, Rule::ExternalData);
    let (locations, possible_locations) = (model.locations(), model.possible_locations());
    for (id, object) in model.objects().filter(|(_, object)| object.kind.is_data()) {
        let Some(url) = object.urls().next() else { continue };
        check_layer(judge, id, &url.span);
        let (reason, expires) = match object.declared {
            Declared::Table(table) => (&table.reason, &table.expires),
            Declared::Volume(volume) => (&volume.reason, &volume.expires),
            _ => continue,
        };
        let name = model.name(id);
        let has_reason = reason.as_ref().is_some_and(|reason| !reason.trim().is_empty());
        match expires {
            Some(day) if has_reason && day.value >= judge.today => {}
            Some(day) if has_reason => {
                let message = format!("the reason for {name} to be external expired on {day}");
                let finding = judge.finding(Rule::ExceptionExpired, id, &day.span, message);
                judge.report(finding.about(rule.name()).help("make it managed, or set a new date"));
            }
            _ => {
                let help = "say why it cannot be managed in `reason`, and until when in `expires`";
                let finding =
                    judge.finding(rule, id, &object.span, format!("{name} is external without a dated reason"));
                judge.report(finding.about("reason").help(help));
            }
        }
        let last = object.url.iter().filter(|url| locations.above(url).is_none());
        let others = object.other_urls().filter(|url| possible_locations.above(url).is_none());
        for url in last.chain(others).filter(|url| !model.is_on_wrong_cloud(url)) {
            let finding = judge.finding(rule, id, &url.span, format!("{name} lies in no external location"));
            judge.report(finding.about("location").help("declare one above it, under `storage.locations`"));
        }
    }
}

fn check_layer(judge: &mut Judge, id: Id, span: &Span) {
    let says_bronze = |part: &String| part.split(|c: char| !c.is_alphabetic()).any(|word| word == "bronze");
    let mut names = [judge.model.name(id)].into_iter().chain(judge.model[id].possible.names.iter().cloned());
    let Some(name) = names.find(|name| !name.parts[..2].iter().any(says_bronze)) else { return };
    let (catalog, schema) = (&name.parts[0], &name.parts[1]);
    if judge.case.root.is_some() && is_placeholder(catalog) {
        judge.placeholder(Rule::ExternalData, id, span, catalog);
    } else if is_unknown_part(schema) {
        let because = format!("the schema of {name} is not known");
        judge.cannot_tell(Rule::ExternalData, id, span, &name.to_string(), &because);
    } else {
        let finding = judge.finding(Rule::ExternalData, id, span, format!("{name} is external, outside bronze"));
        judge.report(finding.about("bronze").help("remove the location to make it managed, or move it to bronze"));
    }
}
