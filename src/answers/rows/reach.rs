//! `list grants --principal`: all that one principal can reach and launch.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use indexmap::IndexSet;

use super::grants::{GrantRow, compute_by_target};
use super::jobs::RunAs;
use super::{Head, NAMED_IN_A_NOTE, owned, standing_in_words};
use crate::answers::estate::Estate;
use crate::answers::table::Table;
use crate::answers::usable::{EVERYBODY, Usable, principals};
use crate::policy::listing;
use crate::project::Project;
use crate::source::nearest;
use crate::unity::effective::{Access, Memberships, Outcome, Reach};
use crate::unity::{Class, Principals};

#[derive(Default)]
struct Review {
    rows: Vec<GrantRow>,
    notes: Vec<String>,
    /// Whether the files name the principal.
    is_named: bool,
    /// The names by which people know all the principals in the files.
    labels: BTreeSet<String>,
    /// The groups with some access whose members are not listed. The principal may be in any of them.
    unlisted_groups: BTreeSet<String>,
}

impl Review {
    /// Takes note of a principal that the files name.
    fn meet(&mut self, principals: &Principals, other: &str, principal: &str) {
        self.is_named |= other == principal;
        self.labels.insert(principals.label(other).into());
        let is_group = matches!(principals.class(other), Class::Group | Class::LocalGroup);
        if is_group && other != principal && principals.members(other).is_none() && !EVERYBODY.contains(&other) {
            self.unlisted_groups.insert(format!("`{other}`"));
        }
    }

    fn add_securables(&mut self, estate: &Estate, written: &str) {
        let (access, principals) = (Access::new(&estate.model), &estate.model.principals);
        let principal = principals.resolve(written);
        access.principals().into_iter().for_each(|other| self.meet(principals, other, &principal));
        self.notes.extend(estate.gaps());
        let mut blocked_notes = IndexSet::new();
        for on_one in access.reach(&principal).chunk_by(|a, b| a.securable == b.securable) {
            let mut rows: Vec<GrantRow> = Vec::new();
            for Reach { securable, privilege, outcome } in on_one {
                let verdict = match outcome {
                    Outcome::Can(verdict) => verdict,
                    Outcome::Blocked(blocked) => {
                        blocked_notes.insert(format!("{} on {}", blocked.lacks, estate.model.name(blocked.lacks_on)));
                        continue;
                    }
                };
                let row = GrantRow {
                    privileges: vec![privilege.to_string()],
                    access: Some(standing_in_words(verdict.standing)),
                    via: access.steps(&verdict.route),
                    masked: owned(&verdict.masked),
                    maybe_masked: owned(&verdict.maybe_masked),
                    files_via: verdict.files.iter().flat_map(|route| access.steps(route)).collect(),
                    workspaces: estate.workspaces(*securable, privilege),
                    ..GrantRow::on_securable(estate, *securable, &principal, verdict.route.span)
                };
                // What one grant or ownership gives shares a row.
                let is_alike = |other: &&mut GrantRow| {
                    (other.access, &other.via, &other.workspaces) == (row.access, &row.via, &row.workspaces)
                };
                match rows.iter_mut().find(is_alike) {
                    Some(other) => {
                        other.privileges.extend(row.privileges);
                        other.masked.extend(row.masked);
                        other.maybe_masked.extend(row.maybe_masked);
                        other.files_via.extend(row.files_via);
                    }
                    None => rows.push(row),
                }
            }
            self.rows.append(&mut rows);
        }
        if !blocked_notes.is_empty() {
            let lacking = listing(&Vec::from_iter(blocked_notes), NAMED_IN_A_NOTE);
            self.notes.push(format!("not listed: grants that do nothing without {lacking}"));
        }
    }

    fn add_compute(&mut self, compute: &[Usable], principals: &Principals, written: &str) {
        let principal = principals.resolve(written);
        let (label, groups) = (principals.label(&principal), Memberships::above(principals, &principal, &EVERYBODY));
        principals.names().for_each(|other| self.meet(principals, other, &principal));
        for usable in compute {
            for user in usable.users() {
                let holder = principals.resolve(&user.principal);
                self.meet(principals, &holder, &principal);
                let Some(mut via) = groups_up_to(&groups, &holder) else { continue };
                via.push(usable.permission_in_words(&user));
                let row = GrantRow::on_compute(usable, label, &user.level, user.span);
                self.rows.push(GrantRow { access: Some("holds"), via, ..row });
            }
            if RunAs::of(usable.body).run_as.is_some_and(|name| principals.resolve(&name) == principal) {
                self.is_named = true;
                let row = GrantRow::on_compute(usable, label, "RUN_AS", usable.span);
                self.rows.push(GrantRow { access: Some("holds"), ..row });
            }
        }
    }
}

/// From the principal's nearest group to the holder. `None` unless the principal is the holder or is in it.
fn groups_up_to(groups: &Memberships, holder: &str) -> Option<Vec<String>> {
    Some(owned(&groups.path(holder)?).into_iter().rev().skip(1).collect())
}

/// Terraform's entitlements to create clusters with no policy, as far as the principal has them.
fn cluster_entitlements(project: &Project, written: &str) -> Vec<GrantRow> {
    let mut rows = Vec::new();
    for target in &project.targets {
        let entitled =
            Vec::from_iter(target.deployment.principals.iter().filter(|one| !one.creates_clusters.is_empty()));
        if entitled.is_empty() {
            continue;
        }
        let principals = principals(project, target.name());
        let principal = principals.resolve(written);
        let groups = Memberships::above(&principals, &principal, &EVERYBODY);
        for holder in entitled {
            let Some(via) = groups_up_to(&groups, &principals.resolve(&holder.name)) else { continue };
            rows.push(GrantRow {
                head: Head::new("allow-cluster-create", target.name(), &holder.creates_clusters[0].span),
                kind: "entitlement".into(),
                principal: principals.label(&principal).into(),
                access: Some("holds"),
                via,
                ..GrantRow::default()
            });
        }
    }
    rows
}

/// All that a principal can reach and launch, through groups too, and what runs as it.
pub fn reach(projects: &[Project], principal: &str) -> Result<Table> {
    let mut review = Review::default();
    for project in projects {
        Estate::each(project, |estate| review.add_securables(&estate, principal));
        for (target, compute) in compute_by_target(project) {
            review.add_compute(&compute, &principals(project, target), principal);
        }
        review.rows.extend(cluster_entitlements(project, principal));
    }
    if !review.is_named {
        // An empty list for a misspelt name would pass for "no access".
        if let Some(near) = nearest(principal, review.labels.iter().map(String::as_str)) {
            bail!(
                "no file names `{principal}`; did you mean `{near}`? `--principal 'account users'` lists what anybody has"
            );
        }
        review.notes.push(format!("no file names `{principal}`, so this is what everybody has"));
    }
    if !review.unlisted_groups.is_empty() {
        let groups = listing(&Vec::from_iter(review.unlisted_groups), NAMED_IN_A_NOTE);
        review.notes.push(format!("`{principal}` may also be in a group whose members are not listed: {groups}"));
    }
    Ok(Table::of(review.rows).with_notes(review.notes))
}
