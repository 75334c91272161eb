//! Whether an export is of the environment that it is held to.

use std::collections::BTreeSet;

use super::consequences::WORKSPACE;
use super::declared::Declared;
use crate::export::{Export, Listing, Live};
use crate::finding::{Finding, Rule};
use crate::source::walk;
use crate::spec::Environment;

fn workspaces(environment: &Environment) -> BTreeSet<String> {
    environment.settings.workspaces.iter().map(|id| id.to_string()).collect()
}

/// An older export does not have the workspace's id, and then the bindings have to tell.
pub fn mismatch(declared: &Declared, export: &Export, live: &Live) -> Option<Finding> {
    let (wanted, name) = (workspaces(declared.environment), &declared.environment.name);
    if wanted.is_empty() {
        return None;
    }
    let workspace = export.of(Listing::Workspace).first();
    let stated = workspace.and_then(|workspace| walk::given(workspace, "workspace_id")?.scalar_text());
    let candidates = match &stated {
        Some(id) => BTreeSet::from([id.to_string()]),
        None => by_bindings(live, &wanted),
    };
    if !candidates.is_disjoint(&wanted) {
        return None;
    }
    let environments = &declared.project.spec()?.environments;
    let (message, help) = match environments.iter().find(|other| !workspaces(other).is_disjoint(&candidates)) {
        Some(other) => (
            format!("the export is of a workspace of `{}`, not of `{name}`", other.name),
            format!("audit it with `-t {}`", other.name),
        ),
        None => (
            format!("the export is of workspace {}, which `{name}` does not list", stated?),
            "export one of the environment's `workspaces`, or add this one to them".to_owned(),
        ),
    };
    Some(Finding::new(Rule::Drift, &name.span, message).subject(name.as_str()).about(WORKSPACE).help(help))
}

/// The workspaces that the export may be of.
fn by_bindings(live: &Live, wanted: &BTreeSet<String>) -> BTreeSet<String> {
    let all = live.bindings.values().flatten();
    let writers: BTreeSet<String> = all.filter(|(_, read_only)| !read_only).map(|(id, _)| id.clone()).collect();
    if writers.is_disjoint(wanted) {
        return writers;
    }
    // A workspace lists only the isolated securables that are bound to it.
    let is_in_each = |id: &String| live.bindings.values().all(|bound| bound.iter().any(|(other, _)| other == id));
    writers.into_iter().filter(is_in_each).collect()
}
