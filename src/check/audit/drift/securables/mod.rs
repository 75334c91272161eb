//! How Unity Catalog differs from what is declared, and the statements that would end each difference.

mod access;
mod findings;
mod presence;
mod reach;
mod settings;
mod sides;

pub use sides::may_keep_creator;

use crate::check::audit::declared::Declared;
use crate::check::audit::repair::Repairs;
use crate::diff::{self, Detail, Pair};
use crate::export::Live;
use crate::finding::Finding;
use crate::project::Project;
use crate::source::walk;
use crate::unity::{Id, METASTORE, Model, Origin};
use findings::Drift;
use sides::Sides;

pub fn check(declared: &Declared, project: &Project, live: &Live, repairs: &mut Repairs) -> Vec<Finding> {
    let (spec, export) = (&declared.catalog, &project.export);
    let resources = project.targets.iter().flat_map(|target| target.resources());
    let run_as = resources.flat_map(|resource| walk::entries(&resource.body, "run_as"));
    let runners = run_as.filter_map(|identity| Some(spec.principals.resolve(identity.node.as_str()?))).collect();
    let sides = Sides { spec, neighbours: declared.neighbours.iter().map(|other| Model::of(other)).collect(), live };
    let mut drift = Drift { spec, live, export, runners, findings: Vec::new(), repairs };
    drift.report_absent(declared);
    drift.unseen_metastore_grants();
    for (id, _) in live.model.objects().filter(|(id, object)| object.origin == Origin::Export || *id == METASTORE) {
        let Some(access) = sides.access(id) else {
            drift.report_undeclared(id, &sides.neighbours);
            continue;
        };
        diff::between_securables(access.as_ref()).into_iter().for_each(|change| explain(&mut drift, id, change.detail));
        if let Some(twin) = sides::twin(spec, live, id) {
            drift.path(id, twin);
            drift.settings(id, twin, declared.source_of(&spec[twin].span));
            drift.note_unseen_grants(id, twin);
        }
    }
    drift.findings
}

/// Reports one change from the declared securable to the exported one.
fn explain(drift: &mut Drift, id: Id, detail: Detail) {
    match detail {
        Detail::Owner(Pair { old: Some(wanted), new: Some(actual) }) => drift.owner(id, &wanted, &actual),
        Detail::Grant { principal, privileges } => {
            let (wanted, actual) = (privileges.old.unwrap_or_default(), privileges.new.unwrap_or_default());
            drift.missing_grants(id, &principal, &wanted, &actual);
            drift.extra_grants(id, &principal, &wanted, &actual);
        }
        Detail::Mask { column, function } => drift.mask(id, &column, function),
        Detail::Binding(workspaces) => drift.bindings(id, workspaces),
        other => {
            let message = format!("{} differs from the spec in {other}", drift.live.model.name(id));
            let finding = drift.finding(id, &drift.live.model[id].span, &[], message);
            drift.findings.push(finding);
        }
    }
}
