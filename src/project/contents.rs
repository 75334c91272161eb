//! Reading a project's files into policies, deployments and SQL.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::bundles::{self, Bundles};
use super::discover::{File, Inventory, has_extension};
use super::generated::{Generated, OnDisk};
use super::resources::{Keep, pass_on};
use super::{Held, Project, documents};
use crate::bundle::{Bundle, Deployment};
use crate::export::Export;
use crate::finding::{Finding, Report, Rule};
use crate::policy::{Document, Families};
use crate::render::{DIRECTORY, POLICIES_FRAGMENT};
use crate::sku::Cloud;
use crate::source::{Node, Source, Span, Spanned, Text, absolute};
use crate::{parallel, progress, terraform};

/// Sees each policy that is not kept as soon as it is read, on any thread, so that they need not all be held at once.
pub(super) type Visit<'a, T> = &'a (dyn Fn(Held, &mut Report) -> Option<T> + Sync);

#[derive(Default)]
pub struct Contents {
    /// The personas and the deployments' policies.
    pub policies: Vec<Held>,
    /// Without their policies.
    pub deployments: Vec<Deployment>,
    /// Exported files that stand among the others.
    pub export: Export,
    /// Hand-written, in path order.
    pub sql: Vec<Arc<Source>>,
    pub bundles: Vec<Bundle>,
    /// Resource files in a bundle's directory that its `include` does not reach.
    pub strays: Vec<Span>,
    /// Whether a real bundle includes the personas' fragment, and so resolves the references in it.
    pub includes_personas: bool,
    /// Whether a Terraform plan or state is among the files.
    pub has_plan: bool,
    /// The cloud that the workspace hosts agree on.
    pub host: Option<Cloud>,
    pub report: Report,
    pub(super) families: Families,
    /// The files that hold a policy with each name or id.
    pub(super) index: FxHashMap<Text, Vec<PathBuf>>,
}

/// What a run of files yields.
#[derive(Default)]
struct Batch {
    /// Policies that wait for their family's definition, and the definitions.
    waiting: Vec<Held>,
    families: Vec<Document>,
    /// Each family that has a file to itself.
    lone_families: Vec<Spanned<String>>,
    deployments: Vec<Deployment>,
    exported: Vec<Node>,
    fragments: Vec<(Arc<Source>, bool)>,
    index: Vec<(Text, PathBuf)>,
    has_plan: bool,
    report: Report,
}

impl Contents {
    /// With `generated`, the spec stands in for each generated file that nobody edited.
    /// What the visitor gave back comes with it.
    pub fn load<T: Send>(
        project: &Project,
        inventory: &Inventory,
        generated: Option<&Generated>,
        keep: Keep,
        visit: Visit<T>,
    ) -> (Contents, Vec<T>) {
        let mut contents = Contents::default();
        let findings = &mut contents.report.findings;
        let mut files = project.files.clone();
        for (_, file, source) in generated.iter().flat_map(|generated| generated.fresh("bundle/")) {
            if file.on_disk == OnDisk::Stale {
                files.set(&source.path, source.text.clone());
            }
        }
        let mut found = Bundles::find(project, inventory, &files, findings);
        contents.deployments = bundles::deploy(&found.loaded, project, findings);
        contents.host =
            project.declared_cloud(None).is_none().then(|| found.cloud(project, &contents.deployments)).flatten();

        let templates = project.spec.as_ref().map(|_| project.root.join("templates"));
        let is_rendered = |file: &File| match generated.and_then(|generated| generated.file(&file.path)) {
            Some(own) => own.on_disk != OnDisk::Edited || !has_extension(&file.path, &["json", "yml"]),
            None => !file.named && templates.as_ref().is_some_and(|templates| file.path.starts_with(templates)),
        };
        let (mut data, mut modules) = (Vec::new(), Vec::new());
        for file in inventory.files.iter().filter(|file| !is_rendered(file)) {
            if has_extension(&file.path, &["sql"]) {
                contents.sql.extend(files.read(&file.path).map_err(|error| findings.push(error)));
            } else if terraform::is_terraform(&file.path) {
                modules.push(file.path.clone());
            } else if found.members.is_empty() || !found.members.contains(&file.path) {
                data.push(file);
            }
        }
        let inputs = terraform::Inputs { found: &modules, around: &inventory.terraform_around, base: &inventory.base };
        let host = contents.host;
        let passed = |deployment: &mut Deployment| match keep {
            Keep::Needed => pass_on(deployment, host, visit),
            Keep::All => Vec::new(),
        };
        let loaded = terraform::load(&inputs, &files, &passed, findings);
        data.retain(|file| loaded.included.is_empty() || !loaded.included.contains(&absolute(&file.path)));
        let mut kept = Vec::new();
        for (deployment, visited) in loaded.deployments {
            contents.deployments.push(deployment);
            for (report, own) in visited {
                contents.report.absorb(report);
                kept.extend(own);
            }
        }
        contents.report.checked.files += loaded.files.len() + contents.sql.len() + usize::from(generated.is_some());

        progress::expect(data.len());
        let batches = parallel::chunks(&data, BATCH, |files| read_batch(files, project, host, visit));
        let (mut fragments, mut waiting, mut lone_families) = (Vec::new(), Vec::new(), Vec::new());
        kept.reserve_exact(batches.iter().map(|(_, own)| own.len()).sum());
        for (batch, own) in batches {
            contents.report.absorb(batch.report);
            kept.extend(own);
            contents.has_plan |= batch.has_plan;
            contents.deployments.extend(batch.deployments);
            batch.families.iter().for_each(|document| contents.families.learn(document));
            batch.index.into_iter().for_each(|(key, path)| contents.index.entry(key).or_default().push(path));
            batch.exported.into_iter().for_each(|root| contents.export.take(root, &mut contents.report.findings));
            fragments.extend(batch.fragments);
            waiting.extend(batch.waiting);
            lone_families.extend(batch.lone_families);
        }
        if contents.export.files > 0 {
            contents.deployments.push(contents.export.deployment(&mut contents.report.findings));
        }
        for mut held in waiting {
            lone_families.retain(|id| Some(id.as_str()) != held.document.family());
            contents.families.complete(&mut held.document);
            kept.extend(visit(held, &mut contents.report));
        }
        contents.add_fragments(project, generated, &found, fragments);
        contents.bundles.append(&mut found.loaded);
        contents.report.checked.files += contents.bundles.iter().map(|bundle| bundle.files().len()).sum::<usize>();
        contents.hold_personas(project, generated);
        contents.hold_resources(generated);
        lone_families.retain(|id| contents.policies.iter().all(|held| held.document.family() != Some(id)));
        contents.report.findings.extend(lone_families.iter().map(unused_family));
        (contents, kept)
    }

    /// Resource files and generated fragments that no bundle includes are checked under an implied one.
    fn add_fragments(
        &mut self,
        project: &Project,
        generated: Option<&Generated>,
        found: &Bundles,
        mut fragments: Vec<(Arc<Source>, bool)>,
    ) {
        let is_stray = |source: &Source| {
            let is_generated = source.path.starts_with(project.root.join(DIRECTORY));
            !is_generated && found.directories.iter().any(|directory| source.path.starts_with(directory))
        };
        self.strays = fragments
            .iter()
            .filter(|(source, alone)| !alone && is_stray(source))
            .map(|(s, _)| Span::start_of(s))
            .collect();
        let is_included = |path: &Path| found.loaded.iter().flat_map(Bundle::files).any(|source| source.path == path);
        for (name, _, source) in generated.iter().flat_map(|generated| generated.fresh("bundle/")) {
            let included = is_included(&source.path);
            self.includes_personas |= included && POLICIES_FRAGMENT.ends_with(name);
            if !included && !fragments.iter().any(|(edited, _)| edited.path == source.path) {
                fragments.push((Arc::clone(source), false));
            }
        }
        self.bundles = bundles::implied(fragments, &mut self.report.findings);
        self.deployments.extend(bundles::deploy(&self.bundles, project, &mut self.report.findings));
    }

    fn hold_personas(&mut self, project: &Project, generated: Option<&Generated>) {
        let personas = generated.iter().flat_map(|generated| generated.personas.iter().enumerate());
        for (at, persona) in personas.filter(|(_, persona)| project.selects(&persona.environment)) {
            let held = Held::of_persona(at, persona, &mut self.report.findings);
            self.policies.push(held);
        }
    }
}

/// A family's definition has the same fields as a policy that Databricks would refuse.
fn unused_family(id: &Spanned<String>) -> Finding {
    let message = format!(
        "this was taken for the definition of the family `{id}`, which no policy here uses, and was not checked"
    );
    Finding::new(Rule::Unchecked, &id.span, message)
        .help("if it is a policy, move its rules to `policy_family_definition_overrides`")
}

/// Files in a task of one thread.
const BATCH: usize = 16;

fn read_batch<T>(files: &[&File], project: &Project, host: Option<Cloud>, visit: Visit<T>) -> (Batch, Vec<T>) {
    let (mut batch, mut kept) = (Batch::default(), Vec::new());
    for file in files {
        let read = documents::read(&file.path, file.named, project);
        batch.report.checked.files += usize::from(read.is_ours());
        batch.deployments.extend(read.deployments);
        batch.exported.extend(read.exported);
        batch.fragments.extend(read.fragment);
        batch.has_plan |= read.is_plan;
        batch.report.findings.extend(read.findings);
        let is_alone = read.policies.len() == 1;
        for document in read.policies {
            batch.families.extend(document.defines_family.then(|| document.clone()));
            if document.is_family() {
                let id = document.family().filter(|_| is_alone);
                batch.lone_families.extend(id.map(|id| Spanned::new(id, &document.object.span)));
                continue;
            }
            batch.index.extend(document.name().into_iter().chain(document.id()).map(|key| (key, file.path.clone())));
            let held = Held::of_file(document, project, host);
            if held.document.lacks_family {
                batch.waiting.push(held);
            } else {
                kept.extend(visit(Held { has_own_file: is_alone, ..held }, &mut batch.report));
            }
        }
    }
    progress::advance(files.len());
    (batch, kept)
}
