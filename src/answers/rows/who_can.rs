//! `who-can`

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use serde::Serialize;

use super::securable::{Found, Question};
use super::{Head, NAMED_IN_A_NOTE, owned, standing_in_words};
use crate::answers::estate::Estate;
use crate::answers::table::{Row, Table};
use crate::answers::usable::{EVERYBODY, Usable, principals};
use crate::policy::listing;
use crate::project::Project;
use crate::source::nearest;
use crate::unity::effective::{Access, Holder, Memberships, Outcome};
use crate::unity::{Class, Id, Principals, is_placeholder};

#[derive(Default, Serialize)]
struct HolderRow {
    #[serde(flatten)]
    head: Head,
    kind: &'static str,
    /// As SQL and permissions name it.
    id: String,
    /// Only for a group.
    members_known: Option<bool>,
    object: String,
    access: &'static str,
    via: Vec<String>,
    masked: Vec<String>,
    maybe_masked: Vec<String>,
    /// How it reaches the files beneath a table of personal data.
    files_via: Vec<String>,
    workspaces: Option<Vec<String>>,
}

impl Row for HolderRow {
    const SHOWN: &[&str] = &["kind", "access", "via", "masked", "maybe_masked", "files_via", "workspaces"];
}

impl HolderRow {
    fn of(principals: &Principals, principal: &str) -> Self {
        let class = principals.class(principal);
        let kind = match class {
            Class::User => "user",
            Class::ServicePrincipal => "service principal",
            Class::Group | Class::LocalGroup => "group",
            Class::Unknown => "unknown",
        };
        let is_group = matches!(class, Class::Group | Class::LocalGroup);
        let members_known = is_group.then(|| principals.members(principal).is_some());
        Self { kind, id: principal.into(), members_known, ..Self::default() }
    }
}

#[derive(Default)]
struct Answer {
    rows: Vec<HolderRow>,
    notes: Vec<String>,
}

impl Answer {
    fn into_table(mut self) -> Table {
        let unlisted = self.rows.iter().filter(|row| row.members_known == Some(false));
        let groups = Vec::from_iter(BTreeSet::from_iter(unlisted.map(|row| format!("`{}`", row.id))));
        if !groups.is_empty() {
            self.notes.push(format!("the files do not list the members of {}", listing(&groups, NAMED_IN_A_NOTE)));
        }
        Table::of(self.rows).with_notes(self.notes)
    }

    fn add_securable(&mut self, estate: &Estate, id: Id, privilege: &str, workspace: Option<&str>) {
        let (model, access) = (&estate.model, Access::new(&estate.model));
        let (principals, name) = (&model.principals, model.name(id));
        let workspaces = estate.workspaces(id, privilege);
        match (workspace, &workspaces) {
            (Some(asked), Some(bound)) if !bound.iter().any(|id| id == asked) => {
                let Some(unknown) = bound.iter().find(|id| is_placeholder(id)) else {
                    return self.notes.push(format!("the bindings keep workspace {asked} from {privilege} on {name}"));
                };
                self.notes.push(format!("this holds in workspace {asked} only if that is {unknown}"));
            }
            (Some(_), None) => self.notes.push(format!("the files tell of no binding for {name}")),
            _ => {}
        }
        let mut holders = access.who_can(id, privilege);
        holders.sort_by_key(|holder| match &holder.outcome {
            Outcome::Can(verdict) => Some((verdict.standing, verdict.route.groups.len())),
            Outcome::Blocked(_) => None,
        });
        let (mut blocked_notes, mut is_masked) = (Vec::new(), false);
        for Holder { principal, outcome } in holders {
            let label = principals.label(principal);
            match outcome {
                Outcome::Can(verdict) => {
                    is_masked |= !verdict.masked.is_empty();
                    self.rows.push(HolderRow {
                        head: Head::new(label, estate.target, verdict.route.span),
                        object: name.dotted(),
                        access: standing_in_words(verdict.standing),
                        via: access.steps(&verdict.route),
                        masked: owned(&verdict.masked),
                        maybe_masked: owned(&verdict.maybe_masked),
                        files_via: verdict.files.map(|route| access.steps(&route)).unwrap_or_default(),
                        workspaces: workspaces.clone(),
                        ..HolderRow::of(principals, principal)
                    });
                }
                // The note on a group stands for its members.
                Outcome::Blocked(blocked) if blocked.route.groups.is_empty() => {
                    let (step, lacks) = (access.steps(&blocked.route).concat(), blocked.lacks);
                    let lacks_on = model.name(blocked.lacks_on);
                    blocked_notes.push(format!("`{label}` ({step}) lacks {lacks} on {lacks_on}"));
                }
                Outcome::Blocked(_) => {}
            }
        }
        if !blocked_notes.is_empty() {
            self.notes.push(format!("not listed: {}", listing(&blocked_notes, NAMED_IN_A_NOTE)));
        }
        if let Some(ownerless) = model.lineage(id).find(|&level| model[level].owner.is_none()) {
            self.notes.push(format!("the files do not say who owns {}", model.name(ownerless)));
        }
        let mut cleared = principals.pii_cleared.iter().flat_map(|cleared| principals.leaves(cleared));
        if is_masked && let Some(group) = cleared.find(|leaf| principals.class(leaf) == Class::Group) {
            self.notes.push(format!("whoever is also in `{group}`, whose members are not listed, sees no mask"));
        }
    }

    fn add_usable(&mut self, usable: &Usable, principals: &Principals) {
        if !usable.knows_users() {
            self.notes.push(format!("the files do not give all the permissions of {} `{}`", usable.kind, usable.name));
        }
        let mut users = usable.users();
        users.iter_mut().for_each(|user| user.principal = principals.resolve(&user.principal));
        let by_name: indexmap::IndexMap<&str, _> = users.iter().map(|user| (user.principal.as_str(), user)).collect();
        let all = Vec::from_iter(BTreeSet::from_iter(principals.names()));
        let members = Memberships::below(principals, by_name.keys().copied().collect(), &EVERYBODY, &all);
        for path in members.names().filter_map(|name| members.path(name)) {
            let (principal, user) = (path[0], by_name[path[path.len() - 1]]);
            let mut via = owned(&path[1..]);
            via.push(usable.permission_in_words(user));
            self.rows.push(HolderRow {
                head: Head::new(principals.label(principal), usable.target, user.span),
                object: usable.name.clone(),
                access: "holds",
                via,
                ..HolderRow::of(principals, principal)
            });
        }
    }
}

fn suggestion(near: Option<&str>) -> String {
    near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default()
}

/// Who can use a privilege on a securable of Unity Catalog; with `workspace`, from that workspace.
pub fn who_can(projects: &[Project], privilege: &str, name: &str, workspace: Option<&str>) -> Result<Table> {
    let question = Question::new(privilege, name)?;
    let (mut answer, mut is_found, mut near) = (Answer::default(), false, Vec::new());
    let mut is_granted = question.is_known_privilege();
    for project in projects {
        Estate::each(project, |mut estate| {
            let lookalikes = question.lookalikes(&estate.model).into_iter().take(NAMED_IN_A_NOTE);
            answer.notes.extend(lookalikes.map(|id| {
                let (span, other) = (&estate.model[id].span, estate.model.name(id));
                format!("{span}: the access to {other} may count too, since its full name is not known")
            }));
            let ids = match question.find(&mut estate.model) {
                Found::Named(ids) => ids,
                Found::Added(id) => {
                    let within = estate.target.map(|target| format!(" in `{target}`")).unwrap_or_default();
                    answer.notes.push(format!("no file names `{name}`{within}, so this is what it would inherit"));
                    vec![id]
                }
                Found::Missing(other) => return near.extend(other),
            };
            is_found = true;
            is_granted = is_granted
                || estate.model.objects().any(|(_, object)| {
                    object.grants.values().flatten().any(|grant| grant.privilege.value == question.privilege)
                });
            ids.into_iter().for_each(|id| answer.add_securable(&estate, id, &question.privilege, workspace));
            answer.notes.extend(estate.gaps().take(NAMED_IN_A_NOTE));
        });
    }
    // Each environment offers its own nearest name.
    let nearest_of_all = || near.iter().min_by_key(|near| strsim::osa_distance(&name.to_lowercase(), near));
    ensure!(is_found, "no file names `{name}`{}", suggestion(nearest_of_all().map(String::as_str)));
    ensure!(is_granted, "`{}` is no privilege that brickguard knows, and no file grants it", question.privilege);
    Ok(answer.into_table())
}

/// Who may use a policy or warehouse, or else attach to a cluster or run a job or pipeline, of this name.
pub fn who_can_use(projects: &[Project], name: &str) -> Result<Table> {
    let (mut answer, mut is_found) = (Answer::default(), false);
    for project in projects {
        for usable in Usable::all(project).filter(|usable| usable.is_called(name)) {
            is_found = true;
            answer.add_usable(&usable, &principals(project, usable.target));
        }
    }
    if !is_found {
        let names: Vec<String> = projects.iter().flat_map(Usable::all).map(|usable| usable.name).collect();
        let near = nearest(name, names.iter().map(String::as_str));
        bail!("there is no policy or warehouse `{name}`{}", suggestion(near));
    }
    Ok(answer.into_table())
}
