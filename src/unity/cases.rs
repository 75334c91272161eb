//! One model for each environment or bundle target, from all the files that apply to it.

use std::path::Path;

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::sql::{Author, History, Script};
use super::{Kind, Model, Name, Origin, RootModule, Url};
use crate::model::Resource;
use crate::sku::Cloud;
use crate::source::Span;
use crate::spec::{Environment, Settings, Spec};

#[derive(Default)]
pub struct Inputs<'a> {
    pub spec: Option<&'a Spec>,
    pub cloud: Option<Cloud>,
    pub written: Vec<&'a Script>,
    pub generated: &'a [(String, Script)],
    pub resources: Vec<(Option<&'a str>, &'a Resource)>,
    pub root_modules: Vec<RootModule<'a>>,
}

pub struct TargetCatalog<'a> {
    /// The environment or target.
    pub label: Option<&'a str>,
    /// The Terraform whose model this is. It holds the spec's securables too, but no SQL and nothing of a bundle.
    pub root: Option<RootModule<'a>>,
    pub model: Model<'a>,
    /// The catalogs, locations and credentials that other environments declare.
    pub elsewhere: FxHashSet<(Kind, String)>,
    /// The paths of those locations.
    pub paths_elsewhere: Vec<Url>,
    /// The environments that may share this one's metastore.
    pub neighbours: Vec<&'a Environment>,
}

impl<'a> TargetCatalog<'a> {
    /// The directory of its root module, or the file of its plan.
    pub fn root_path(&self) -> Option<&'a Path> {
        Some(&self.root?.deployment.path)
    }
}

impl<'a> Inputs<'a> {
    fn environments(&self) -> &'a [Environment] {
        self.spec.map_or(&[], |spec| &spec.environments)
    }

    /// Each is built when it is asked for, so only one is in memory.
    pub fn cases(&self) -> impl Iterator<Item = TargetCatalog<'a>> {
        let mut labels = Vec::from_iter(self.labels().into_iter().map(Some));
        if labels.is_empty() {
            labels.push(None);
        }
        let of_terraform = self.root_modules.iter().flat_map(|root| self.cases_of_root(*root));
        labels.into_iter().map(|label| self.case(label)).chain(of_terraform)
    }

    /// The environments, and the bundle targets that have a securable.
    pub(super) fn labels(&self) -> IndexSet<&'a str> {
        let environments = self.environments().iter().map(|environment| environment.name.as_str());
        environments.chain(self.resources.iter().filter_map(|(target, _)| *target)).collect()
    }

    /// A root module whose environment is not known goes with each one that declares something that it names.
    pub fn cases_of_root(&self, root: RootModule<'a>) -> impl Iterator<Item = TargetCatalog<'a>> {
        let all = self.environments();
        let named: FxHashSet<_> = root.outermost_names().collect();
        let is_meant = |environment: &&Environment| match root.environment {
            Some(name) => environment.name.as_str() == name,
            None => all.len() == 1 || outermost_names(environment).any(|name| named.contains(&name)),
        };
        let mut environments: Vec<_> = all.iter().filter(is_meant).map(Some).collect();
        if environments.is_empty() {
            environments.push(None);
        }
        environments.into_iter().map(move |environment| {
            let mut model = starting_model(environment, all, root.cloud);
            model.add_root_module(&root);
            let (elsewhere, paths_elsewhere, neighbours) = Default::default();
            let label = root.deployment.target.as_deref();
            TargetCatalog { label, root: Some(root), model, elsewhere, paths_elsewhere, neighbours }
        })
    }

    pub(super) fn case(&self, label: Option<&'a str>) -> TargetCatalog<'a> {
        let all = self.environments();
        // A spec with one environment speaks for every target.
        let current = all.iter().find(|environment| all.len() == 1 || Some(environment.name.as_str()) == label);
        let name = current.map(|environment| environment.name.as_str());
        let others = Vec::from_iter(all.iter().filter(|other| Some(other.name.as_str()) != name));
        let mut elsewhere: FxHashSet<_> = others.iter().copied().flat_map(outermost_names).collect();

        let mut model = starting_model(current, all, self.cloud);
        self.run_generated(&mut model, name);
        for (_, resource) in self.resources.iter().filter(|(target, _)| target.is_none() || *target == label) {
            model.add_resource(resource, Origin::Bundle);
        }
        self.run_written(&mut model, name, &others, &elsewhere);

        // Workspaces on two clouds cannot share a metastore, so each cloud is free to use the same name.
        if let Some(environment) = current {
            let on_this_cloud =
                others.iter().copied().filter(|other| other.settings.cloud == environment.settings.cloud);
            let shared: FxHashSet<_> = on_this_cloud.flat_map(outermost_names).collect();
            for own in outermost_names(environment).filter(|own| !shared.contains(own)) {
                elsewhere.remove(&own);
            }
        }
        let locations = others.iter().flat_map(|other| other.settings.storage.locations.values());
        let paths_elsewhere = locations.map(|location| Url::new(&location.url)).collect();
        let mut neighbours = others;
        neighbours.retain(|other| current.is_some_and(|one| are_neighbours(&one.settings, &other.settings)));
        TargetCatalog { label, root: None, model, elsewhere, paths_elsewhere, neighbours }
    }

    fn run_generated(&self, model: &mut Model, environment: Option<&str>) {
        let mut scripts = self.generated.iter().filter(|(name, _)| Some(name.as_str()) == environment).peekable();
        if scripts.peek().is_some() {
            scripts.flat_map(|(_, script)| &script.statements).for_each(|one| model.run(one, Author::Generator));
            model.keep_only_what_sql_does();
        }
    }

    /// Leaves out what is for one of the `others`: by its securable, or else by the name of a folder that it is in.
    fn run_written(
        &self,
        model: &mut Model,
        environment: Option<&str>,
        others: &[&Environment],
        elsewhere: &FxHashSet<(Kind, String)>,
    ) {
        let project = self.spec.and_then(|spec| spec.source.path.parent()).unwrap_or(Path::new(""));
        let mut history = History::of(self.written.iter().copied());
        for Script { source, statements, .. } in history.scripts() {
            let path = source.path.strip_prefix(project).unwrap_or(&source.path);
            let is_for = |environment: &str| path.iter().any(|part| part == environment);
            let by_folder = environment.is_some_and(is_for) || !others.iter().any(|other| is_for(&other.name));
            for statement in statements {
                if belongs_here(&statement.target, model, elsewhere).unwrap_or(by_folder) {
                    history.run(model, statement);
                }
            }
        }
    }
}

/// What an environment declares. With none, the first of `all` still says who the principals are.
fn starting_model<'a>(environment: Option<&'a Environment>, all: &'a [Environment], cloud: Option<Cloud>) -> Model<'a> {
    match environment {
        Some(environment) => Model::of(environment),
        None => Model::new(all.first().map(|first| &first.settings), cloud, &Span::of_path("")),
    }
}

fn are_neighbours(one: &Settings, other: &Settings) -> bool {
    let roots = [one, other].map(|settings| settings.governance.metastore_root.as_ref().map(|root| Url::new(root)));
    one.cloud == other.cloud && roots[0] == roots[1]
}

/// The credentials, locations and catalogs that it declares.
fn outermost_names(environment: &Environment) -> impl Iterator<Item = (Kind, String)> {
    let (storage, catalogs) = (&environment.settings.storage, &environment.settings.catalogs);
    let credentials = storage.credentials.keys().chain(storage.service_credentials.keys());
    (credentials.map(|name| (Kind::Credential, name)))
        .chain(storage.locations.keys().map(|name| (Kind::Location, name)))
        .chain(catalogs.keys().map(|name| (Kind::Catalog, name)))
        .map(|(kind, name)| (kind, name.to_lowercase()))
}

/// A statement goes with the environment that declares its securable. `None` if this and another do, or none does.
fn belongs_here(name: &Name, model: &Model, elsewhere: &FxHashSet<(Kind, String)>) -> Option<bool> {
    let (outermost, kind) = (name.parts.first()?, name.kind_at(0).namespace());
    let here = model.find(&Name::new(kind, [outermost])).is_some_and(|id| model[id].origin == Origin::Spec);
    (here != elsewhere.contains(&(kind, outermost.clone()))).then_some(here)
}
