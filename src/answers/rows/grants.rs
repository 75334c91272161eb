//! `list grants`: owners, grants and permissions as they are written.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use serde::Serialize;

use super::Head;
use crate::answers::estate::Estate;
use crate::answers::table::{Row, Table};
use crate::answers::usable::{Usable, principals};
use crate::project::Project;
use crate::source::Span;
use crate::unity::Id;

#[derive(Default, Serialize)]
pub(super) struct GrantRow {
    #[serde(flatten)]
    pub head: Head,
    pub kind: String,
    pub principal: String,
    pub privileges: Vec<String>,
    pub access: Option<&'static str>,
    pub via: Vec<String>,
    pub masked: Vec<String>,
    pub maybe_masked: Vec<String>,
    pub files_via: Vec<String>,
    pub workspaces: Option<Vec<String>>,
}

impl Row for GrantRow {
    const SHOWN: &[&str] =
        &["kind", "principal", "privileges", "access", "via", "masked", "maybe_masked", "files_via", "workspaces"];
}

impl GrantRow {
    pub fn on_securable(estate: &Estate, id: Id, principal: &str, span: &Span) -> Self {
        let name = estate.model.name(id);
        Self {
            head: Head::new(name.dotted(), estate.target, span),
            kind: name.kind.to_string(),
            principal: estate.model.principals.label(principal).into(),
            ..Self::default()
        }
    }

    pub fn on_compute(usable: &Usable, label: &str, level: &str, span: &Span) -> Self {
        Self {
            head: Head::new(&usable.name, usable.target, span),
            kind: usable.kind.clone(),
            principal: label.into(),
            privileges: vec![level.into()],
            ..Self::default()
        }
    }
}

/// The compute of a project, target by target.
pub(super) fn compute_by_target(project: &Project) -> IndexMap<Option<&str>, Vec<Usable<'_>>> {
    let mut by_target = IndexMap::<_, Vec<_>>::new();
    Usable::all(project).for_each(|usable| by_target.entry(usable.target).or_default().push(usable));
    by_target
}

/// A row for each owner and each grantee of a securable, and for each permission to use compute.
pub fn grants(projects: &[Project]) -> Table {
    let (mut rows, mut notes) = (Vec::new(), Vec::new());
    for project in projects {
        Estate::each(project, |estate| {
            notes.extend(estate.gaps());
            for (id, object) in estate.model.objects() {
                if let Some(owner) = &object.owner {
                    let row = GrantRow::on_securable(&estate, id, owner, &owner.span);
                    rows.push(GrantRow { privileges: vec!["OWNER".into()], ..row });
                }
                for (grantee, grants) in object.grants.iter().filter(|(_, grants)| !grants.is_empty()) {
                    let privileges = BTreeSet::from_iter(grants.iter().map(|grant| grant.privilege.value.clone()));
                    let row = GrantRow::on_securable(&estate, id, grantee, &grants[0].grantee);
                    rows.push(GrantRow { privileges: privileges.into_iter().collect(), ..row });
                }
            }
        });
        for (target, compute) in compute_by_target(project) {
            let principals = principals(project, target);
            for usable in &compute {
                for user in usable.users() {
                    rows.push(GrantRow::on_compute(usable, principals.label(&user.principal), &user.level, user.span));
                }
            }
        }
    }
    Table::of(rows).with_notes(notes)
}
