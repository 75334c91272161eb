//! `mask-bypass`

use rustc_hash::{FxHashMap, FxHashSet};

use super::judge::Judge;
use crate::finding::Rule;
use crate::rules::{Definition, Hook};
use crate::source::Span;
use crate::spec::governance::Purpose;
use crate::unity::{
    Class, Controller, Declared, EVERYONE, Id, Kind, Mask, Model, Name, Origin, Paths, Principals, is_placeholder,
    is_unknown_part, privilege,
};

pub const RULE: Definition = Definition {
    summary: "Nobody outside `pii_cleared` can get around a mask: through the files, before it is set, or by dropping it.",
    why: "A mask applies to queries, not to the files beneath them. Databricks refuses path access to registered \
          tables, but any file that lies beside them, or outlives them, is open. Whoever owns or manages a location \
          or credential can give themselves that access. A table that is not created with its masks can be read \
          unmasked until they are set, by all who hold SELECT on its schema or catalog. A view takes no mask at all.",
    fix: "Revoke the file access, and keep landing files in a location of their own. Grant SELECT on each table \
          rather than on the schema, or give the table its `columns` so that it is created masked. To take a mask \
          away, remove the column from `pii` first.",
    hooks: &[Hook::Catalog(file_access), Hook::Catalog(read_before_masked), Hook::Catalog(changed_masks)],
};

fn file_access(judge: &mut Judge) {
    let (model, rule) = (judge.model, Rule::MaskBypass);
    let principals = &model.principals;
    let protected = protected_by_storage(model);
    for (id, storage) in model.objects().filter(|(_, object)| object.kind.is_storage()) {
        let mut readers: Vec<(&str, &Span)> = Vec::new();
        // On a credential, any file grant is `file-access` already.
        if storage.kind == Kind::Location {
            let grantees = storage.grantees(|grant| privilege::opens_files(&grant.privilege, Kind::Location));
            readers.extend(grantees.map(|(name, grant)| (name, &grant.privilege.span)));
        }
        let untrusted = storage.controllers().filter(|controller| !may_control_storage(principals, controller.name));
        readers.extend(untrusted.map(|Controller { name, span, .. }| (name, span)));
        for (name, span) in readers.into_iter().filter(|(name, _)| !principals.is_deployer(name)) {
            let storage_name = model.name(id);
            if let Some(content) = protected.get(&id) {
                let message =
                    format!("`{}` has file access to {storage_name}, which holds {content}", judge.label(name));
                let finding = judge.finding(rule, id, span, message).about(name).about(storage.kind.keyword());
                judge.report(finding.help("grant on the tables instead"));
            } else if storage.kind == Kind::Location
                && (storage.url.is_none() || storage.urls().any(|url| is_placeholder(&url.written)))
            {
                judge.cannot_tell(rule, id, span, &storage.name, &format!("the path of {storage_name} is not known"));
            }
        }
    }
}

/// The locations and credentials that reach managed storage or personal data, each with words for what it reaches.
fn protected_by_storage(model: &Model) -> FxHashMap<Id, String> {
    let mut paths = Paths::default();
    for (id, object) in model.objects() {
        if object.is_container() || object.kind.is_data() && model.lineage(id).any(|id| model[id].personal_data) {
            object.urls().for_each(|url| paths.insert(url, id));
        }
    }
    let mut protected = FxHashMap::default();
    let all_storage = model.objects().filter(|(_, object)| object.kind.is_storage());
    for (id, (url, credential)) in all_storage.flat_map(|(id, object)| object.storage().map(move |pair| (id, pair))) {
        let content = match (url.and_then(|url| paths.overlapping(url)), model[id].declared) {
            (Some(table), _) if model[table].kind.is_data() => format!("the personal data in {}", model.name(table)),
            (Some(container), _) => format!("the managed storage of {}", model.name(container)),
            (None, Declared::Location(location)) if location.purpose == Some(Purpose::ManagedStorage) => {
                "managed storage".into()
            }
            _ => continue,
        };
        if let Some(credential) = credential.and_then(|name| model.find_credential(name)) {
            protected.entry(credential).or_insert_with(|| content.clone());
        }
        protected.insert(id, content);
    }
    protected
}

fn may_control_storage(principals: &Principals, name: &str) -> bool {
    // Databricks refuses a workspace's own group, so it gains nothing.
    if principals.is_cleared(name) || principals.class(name) == Class::LocalGroup {
        return true;
    }
    match &principals.storage_admins {
        Some(admins) => principals.identities(name).contains(admins.as_str()),
        // Somebody has to own storage, and nothing says who.
        None => name != EVERYONE,
    }
}

/// SELECT that reaches a table while it has no mask. No order of the generated statements can make that safe.
///
/// A grant on the table itself is safe, unless it is a view: the generated SQL makes it after the masks.
fn read_before_masked(judge: &mut Judge) {
    let model = judge.model;
    let Some(cleared) = &model.principals.pii_cleared else { return };
    let mut judged_securables = FxHashSet::default();
    let mut clearances = FxHashMap::default();
    for (table, object) in model.objects().filter(|(_, object)| object.origin == Origin::Spec) {
        if !object.starts_unmasked() {
            continue;
        }
        let is_view = object.kind == Kind::View;
        for id in model.lineage(table).filter(|&id| (is_view || id != table) && judged_securables.insert(id)) {
            for (name, grant) in model[id].grantees(|grant| privilege::implies(&grant.privilege, privilege::SELECT)) {
                if *clearances.entry(name).or_insert_with(|| model.principals.is_cleared(name)) {
                    continue;
                }
                let (label, column, table_name) = (judge.label(name), &object.pii_columns()[0], model.name(table));
                let (when, help) = if is_view {
                    (
                        ", since a view takes no mask",
                        "list the column under `pii` of the table that the view reads".into(),
                    )
                } else {
                    let grant = format!("grants: {{{label}: [SELECT]}}");
                    (
                        " until its mask is set",
                        format!("write `{grant}` on each table instead, or list this one's `columns`"),
                    )
                };
                let message = format!(
                    "{} on {} lets `{label}` read `{column}` of {table_name} unmasked{when}",
                    grant.privilege,
                    model.name(id)
                );
                let finding = (judge.finding(Rule::MaskBypass, id, &grant.privilege.span, message))
                    .about(name)
                    .about(table_name.dotted())
                    .related(&column.span, "the personal data");
                judge.report(finding.help(format!("{help}; or make `{label}` a member of `{cleared}`")));
            }
        }
    }
}

/// SQL that leaves a declared column without the mask that the spec gives it.
fn changed_masks(judge: &mut Judge) {
    let (model, rule) = (judge.model, Rule::MaskBypass);
    for (function, span) in &model.redefined_masks {
        let message = format!("this defines {}, a name that generated masks use", model.name(*function));
        let help = "to change who sees the data, set `governance.pii_cleared`";
        judge.report(judge.finding(rule, *function, span, message).help(help));
    }
    let mut tables_by_column = FxHashMap::<String, Vec<Id>>::default();
    for (id, object) in model.objects() {
        for column in object.pii_columns() {
            tables_by_column.entry(column.to_lowercase()).or_default().push(id);
        }
    }
    for ((id, column), mask) in model.masks.iter().filter(|(_, mask)| mask.value != Mask::Generated) {
        let (table, declared) = (model.name(*id), model[*id].pii_columns());
        let Some(listed) = declared.iter().find(|listed| listed.to_lowercase() == *column) else {
            if is_placeholder(column) && !declared.is_empty() {
                judge.placeholder(rule, *id, &mask.span, column);
            } else if table.parts.iter().any(|part| is_unknown_part(part))
                && tables_by_column.get(column).into_iter().flatten().any(|&id| may_name(&table, &model.name(id)))
            {
                let because = format!("{table} may be one whose column `{column}` the spec lists under `pii`");
                judge.cannot_tell(rule, *id, &mask.span, &format!("{}.{column}", table.dotted()), &because);
            }
            continue;
        };
        if mask.value == Mask::Other {
            let because = format!("another function replaces the mask of `{listed}` in {table}");
            judge.cannot_tell(rule, *id, &mask.span, &format!("{}.{column}", table.dotted()), &because);
        } else {
            let message = format!("column `{listed}` of {table} is left without its mask");
            let finding = judge.finding(rule, *id, &mask.span, message).about(column);
            let help = "keep the mask, or remove the column from `pii`";
            judge.report(finding.related(&listed.span, "it is listed as personal data").help(help));
        }
    }
}

fn may_name(written: &Name, declared: &Name) -> bool {
    written.parts.iter().zip(&declared.parts).all(|(written, declared)| written == declared || is_unknown_part(written))
}
