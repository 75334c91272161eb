//! An export's files into its objects.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::gaps::gap;
use super::{Export, Listing, full_name, text};
use crate::finding::{Finding, Rule};
use crate::parallel;
use crate::source::{Entry, Files, Map, Node, Span, Value, json, normalize, unreadable};

impl Export {
    /// Every JSON file below a directory. What is missing, empty or cut short is an error among `findings`.
    pub fn read(directory: &Path, files: &Files, findings: &mut Vec<Finding>) -> Self {
        Self::read_with_columns(directory, &FxHashSet::default(), files, findings)
    }

    /// Keeps every column of `tables`, which holds full names in lower case. Other tables keep only their masked ones.
    pub fn read_with_columns(
        directory: &Path,
        tables: &FxHashSet<String>,
        files: &Files,
        findings: &mut Vec<Finding>,
    ) -> Self {
        let walk = ignore::WalkBuilder::new(directory).standard_filters(false).hidden(true).build();
        let walk = walk.flat_map(|entry| entry.map_err(|error| findings.push(unreadable(directory, &error))));
        let is_json = |path: &PathBuf| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("json"));
        let mut paths: Vec<_> = walk.map(ignore::DirEntry::into_path).filter(is_json).collect();
        paths.sort();
        let read = |path: &PathBuf| {
            let (inside, mut problems) = (path.strip_prefix(directory).unwrap_or(path), Vec::new());
            let root = document(&normalize(path), Listing::named(inside), files).map_err(|bad| problems.push(bad)).ok();
            let listing = Listing::named(inside).or_else(|| Listing::recognised(root.as_ref()?));
            let objects = listing.zip(root).map(|(listing, root)| objects(listing, root, inside, &mut problems));
            let mut objects = objects.unwrap_or_default();
            if listing == Some(Listing::Tables) {
                let others = objects.iter_mut().filter(|table| !tables.contains(&full_name(table).to_lowercase()));
                others.for_each(keep_masked_columns);
            }
            (listing, objects, problems)
        };
        let mut export = Self::default();
        for (path, (listing, objects, problems)) in paths.iter().zip(parallel::map(&paths, read)) {
            if let Some(listing) = listing {
                export.add(listing, path, objects);
                if problems.is_empty() {
                    export.paths.push(normalize(path));
                } else {
                    export.note_failure(listing, &file_name(listing, path));
                }
            }
            findings.extend(problems);
        }
        if export.files > 0 {
            export.find_gaps(directory, findings);
        }
        export
    }

    /// Whether a file that stands among others is exported compute, groups or Unity Catalog. Policies are read apart.
    pub fn recognises(root: &Node, named: bool) -> bool {
        use Listing::{Catalogs, Clusters, Families, Groups, Jobs, Pipelines, Policies, Pools, Warehouses};
        match Listing::recognised(root) {
            None | Some(Policies | Families) => false,
            Some(Clusters | Jobs | Pipelines | Warehouses | Pools | Groups | Catalogs) => true,
            Some(_) => named,
        }
    }

    /// Whether text that does not parse was probably exported compute.
    pub fn may_be_in(text: &str) -> bool {
        let pairs = [["cluster_id", "node_type_id"], ["job_id", "new_cluster"], ["cluster_size", "auto_stop_mins"]];
        pairs.iter().any(|keys| keys.iter().all(|key| text.contains(&format!("\"{key}\""))))
    }

    /// Adds a file that [`Export::recognises`].
    pub fn take(&mut self, root: Node, findings: &mut Vec<Finding>) {
        use Listing::{Clusters, Groups, Jobs, Pipelines, Pools, ServicePrincipals, Users, Warehouses};
        let (Some(listing), span) = (Listing::recognised(&root), root.span.clone()) else { return };
        span.source.mark_sensitive();
        if matches!(listing, Clusters | Jobs | Pipelines | Warehouses | Pools | Groups | Users | ServicePrincipals) {
            self.add(listing, &span.source.path, objects(listing, root, &span.source.path, findings));
        } else {
            let message =
                format!("exported {} are checked only as part of a whole export", listing.name().replace('-', " "));
            findings.push(Finding::new(Rule::Unchecked, &span, message).help("run `brickguard audit DIR`"));
        }
    }

    fn add(&mut self, listing: Listing, path: &Path, objects: Vec<Node>) {
        self.files += 1;
        self.seen.insert((listing, file_name(listing, path)));
        self.objects.entry(listing).or_default().extend(objects);
    }
}

/// Without `.json`. A securable's has its type before it, since a credential and a location often share their name.
fn file_name(listing: Listing, path: &Path) -> String {
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    match (listing, path.parent().and_then(Path::file_name)) {
        (Listing::Grants | Listing::Bindings, Some(kind)) => format!("{} {name}", kind.display()),
        _ => name.into_owned(),
    }
}

fn document(path: &Path, listing: Option<Listing>, files: &Files) -> Result<Node, Finding> {
    let source = files.read(path).inspect_err(|problem| problem.span.source.mark_sensitive())?;
    source.mark_sensitive();
    match json::parse(&source)?.documents.pop() {
        None => Err(gap(&Span::start_of(&source), "the file is empty, as it is when its command fails", listing)),
        Some(root) if root.get("error_code").is_some() => Err(gap(&root.span, "the file holds an error", listing)),
        Some(root) => Ok(root),
    }
}

/// From a bare array, a page of the API, or one object.
fn objects(listing: Listing, mut root: Node, path: &Path, findings: &mut Vec<Finding>) -> Vec<Node> {
    const PAGING: [&str; 7] =
        ["has_more", "next_page_token", "prev_page_token", "totalResults", "startIndex", "itemsPerPage", "schemas"];
    let listed = root.get(listing.wrapper()).map_or(0, |page| page.items().len());
    let total = root.get("totalResults").and_then(Node::as_f64).unwrap_or_default();
    if text(&root, "next_page_token").is_some() || total > listed as f64 {
        findings.push(gap(&root.span, "the file is one page of several", Some(listing)));
    }
    if matches!(listing, Listing::Grants | Listing::Bindings) {
        root = about_securable(listing, root, path);
    }
    if let Some(page) = root.as_map_mut().and_then(|page| page.remove(listing.wrapper())) {
        root = page.node;
    }
    let is_empty_page = root.as_map().is_some() && root.entries().iter().all(|e| PAGING.contains(&e.key.as_str()));
    let all = match root.value {
        Value::List(objects) => objects,
        _ if is_empty_page && !listing.wrapper().is_empty() => Vec::new(),
        _ => vec![root],
    };
    let (mut objects, strange): (Vec<_>, Vec<_>) = all.into_iter().partition(|one| text(one, listing.id()).is_some());
    if let Some(first) = strange.first() {
        let message = match listing {
            Listing::Grants | Listing::Bindings => {
                format!("this does not name its securable; save it as `{}/TYPE/NAME.json`", listing.name())
            }
            _ => format!("this has no `{}`, so it is not one of the {}", listing.id(), listing.name()),
        };
        findings.push(gap(&first.span, message, Some(listing)));
    }
    objects.retain(|object| is_the_teams(listing, object));
    objects
}

/// Columns are most of a large export.
fn keep_masked_columns(table: &mut Node) {
    if let Some(columns) = table.as_map_mut().and_then(|fields| fields.get_mut("columns")) {
        columns.value = Value::List(columns.items().iter().filter(|one| one.get("mask").is_some()).cloned().collect());
    }
}

/// These answers do not say what they are about, so the path does: `grants/TYPE/NAME.json`.
fn about_securable(listing: Listing, mut root: Node, path: &Path) -> Node {
    let kind = path.parent().filter(|folder| folder.iter().count() == 2).and_then(Path::file_name);
    let (Some(kind), Some(name)) = (kind, path.file_stem()) else { return root };
    let span = root.span.clone();
    if listing == Listing::Bindings && root.as_map().is_none() {
        root = Node::new(Value::Map(Map::from_iter([Entry::new("bindings", root)])), span.clone());
    }
    for (key, value) in [("securable_type", kind), ("full_name", name)] {
        let value = Node::new(Value::Str(value.to_string_lossy().into()), span.clone());
        root.as_map_mut().into_iter().for_each(|fields| fields.insert(Entry::new(key, value.clone())));
    }
    root
}

/// Not what Databricks or a share provides, nor the clusters of runs that have ended.
fn is_the_teams(listing: Listing, object: &Node) -> bool {
    let is = |key: &str, values: &[&str]| text(object, key).map(|value| values.contains(&value.as_str()));
    match listing {
        Listing::Clusters if super::running::kind_of_run(object).is_some() => {
            is("state", &["PENDING", "RUNNING", "RESTARTING", "RESIZING"]) == Some(true)
        }
        // Databricks runs these for a warehouse or a model, and nobody chooses their settings.
        Listing::Clusters => is("cluster_source", &["SQL", "MODELS"]) != Some(true),
        Listing::Catalogs => is("catalog_type", &["MANAGED_CATALOG"]) != Some(false),
        Listing::Schemas => is("name", &["information_schema"]) != Some(true),
        Listing::Tables => is("schema_name", &["information_schema"]) != Some(true),
        _ => true,
    }
}
