//! The Unity Catalog of each target, whether it is declared in files or exported from a workspace.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::finding::Rule;
use crate::model::ResourceKind;
use crate::project::{Project, Purpose};
use crate::source::walk;
use crate::unity::{Combined, Declared, Id, Kind, Model, Name, Origin, RootModule, field};

pub struct Estate<'a> {
    pub target: Option<&'a str>,
    pub model: Model<'a>,
    bindings: Bindings,
}

/// The workspace bindings of each securable, from an export or from Terraform.
/// Each is a workspace's id, and whether that may only read.
type Bindings = FxHashMap<Id, BTreeSet<(String, bool)>>;

/// The provider binds what it isolates to the workspace that it is applied to.
const APPLIED_IN: &str = "<where Terraform runs>";

fn bindings_of(roots: &[RootModule], model: &Model) -> Bindings {
    let isolated =
        model.objects().filter(|(_, object)| object.origin == Origin::Terraform && object.bound == Some(true));
    let mut bindings: Bindings = isolated.map(|(id, _)| (id, [(APPLIED_IN.to_owned(), false)].into())).collect();
    let resources = roots.iter().flat_map(|root| &root.deployment.resources);
    let is_binding =
        |kind: &ResourceKind| matches!(kind, ResourceKind::Other(name) if name.ends_with("_workspace_binding"));
    for body in resources.filter(|resource| is_binding(&resource.kind)).map(|resource| &resource.body) {
        let kind = match walk::text(body, "securable_type") {
            "" | "catalog" => Kind::Catalog,
            "external_location" => Kind::Location,
            _ => Kind::Credential,
        };
        let written = body.get("securable_name").or(body.get("catalog_name"));
        let is_unknown = written.is_some_and(|name| name.as_unknown().is_some());
        let name = field(body, "securable_name").or_else(|| field(body, "catalog_name"));
        let Some((name, workspace)) = name.zip(field(body, "workspace_id")) else { continue };
        let binding = (workspace.value, walk::text(body, "binding_type") == "BINDING_TYPE_READ_ONLY");
        match model.find(&Name::new(kind, [name.as_str()])) {
            Some(id) => bindings.entry(id).or_default().extend([binding]),
            // Its securable is not known offline, so it may be any.
            None if is_unknown => {
                let of_kind = bindings.iter_mut().filter(|(id, _)| model[**id].kind.namespace() == kind);
                of_kind.for_each(|(_, all)| all.extend([binding.clone()]));
            }
            None => {}
        }
    }
    bindings
}

impl<'a> Estate<'a> {
    /// Calls `visit` with each target that `-t` leaves in. Only one is in memory at a time.
    pub fn each(project: &'a Project, mut visit: impl FnMut(Estate<'a>)) {
        if project.purpose == Purpose::Audit {
            return visit(Self::of_export(project));
        }
        let inputs = project.unity_inputs_with_platform();
        // Where the platform's environments stand in for a team's, `-t` still names one of the team's.
        let chosen = project.config.team_spec().zip(project.config.flags.bundle.target.as_ref());
        let chosen = chosen.and_then(|(team, target)| Some(team.environment(target)?.platform_name()));
        let is_left_out = |name: &str| match (chosen, inputs.spec) {
            (Some(chosen), Some(spec)) if spec.inherited.is_none() => name != chosen,
            _ => project.config.leaves_out_environment(name),
        };
        inputs.each_combined(|Combined { label, is_of_terraform, model, roots }| {
            // Terraform's cases were chosen as they were loaded.
            if is_of_terraform || !label.is_some_and(is_left_out) {
                visit(Self { target: label, bindings: bindings_of(&roots, &model), model });
            }
        });
    }

    fn of_export(project: &'a Project) -> Self {
        let environment = project.audited_environment();
        let target = environment.map(|environment| environment.name.as_str());
        let cloud = project.config.context(target, project.host_cloud).skus.cloud;
        let mut live = project.export.catalog(environment.map(Model::of).as_ref(), cloud);
        let bindings = std::mem::take(&mut live.bindings);
        let mut model = live.into_masked_model();
        for id in model.objects().map(|(id, _)| id).collect::<Vec<_>>() {
            model.note_columns_without_mask(id);
        }
        Self { target, model, bindings }
    }

    /// The workspaces from which a privilege can be used. `None` if the files tell of no binding.
    pub fn workspaces(&self, id: Id, privilege: &str) -> Option<Vec<String>> {
        let top = self.model.lineage(id).last()?;
        let object = &self.model[top];
        if object.bound != Some(true) {
            return None;
        }
        let only_reads =
            ["SELECT", "BROWSE", "EXECUTE", "USE ", "READ "].iter().any(|word| privilege.starts_with(word));
        if object.origin != Origin::Spec {
            let bindings = self.bindings.get(&top)?.iter();
            return Some(
                bindings.filter(|(_, read_only)| only_reads || !read_only).map(|(id, _)| id.clone()).collect(),
            );
        }
        let read_only = match object.declared {
            Declared::Catalog(catalog) if only_reads => &catalog.read_only_workspaces[..],
            _ => &[],
        };
        Some(self.model.settings?.workspaces.iter().chain(read_only).map(|id| id.to_string()).collect())
    }

    /// What could not be read into the model, such as a grant whose privileges are not known offline.
    pub fn gaps(&self) -> impl Iterator<Item = String> {
        let unchecked = self.model.findings.iter().filter(|finding| finding.rule == Rule::Unchecked);
        unchecked.map(|finding| format!("{}: {}", finding.span, finding.message))
    }
}
