//! Completion of node types, and the hover that describes one.

use std::path::Path;

use gen_lsp_types::{CompletionItem, CompletionItemKind, Hover, MarkupContent, MarkupKind};

use super::cursor::Place;
use super::documents::{Documents, range};
use super::probe::{Editor, inventory};
use crate::policy::{Values, attribute as attr};
use crate::project::{Inventory, LinkedCluster, Project, ProjectConfig, Target};
use crate::sku::{Catalogs, Cloud, NodeType};
use crate::source::{Files, Span, absolute};

pub fn complete(word: &Span, place: &Place, editor: Editor) -> Vec<CompletionItem> {
    let inventory = inventory(word);
    let (catalogs, cloud) = (catalogs(&inventory, editor.documents), cloud(word, place, &inventory, editor));
    let limits = match place.keys.last() {
        Some(&path @ (attr::NODE | attr::DRIVER_NODE)) => policy_limits(word, path, editor),
        _ => Vec::new(),
    };
    let is_admitted =
        |node: &&NodeType| limits.iter().all(|values| !matches!(values.contains(&node.id.as_str().into()), Ok(false)));
    let item = |node: &NodeType| CompletionItem {
        label: node.id.to_string(),
        kind: Some(CompletionItemKind::Value),
        detail: Some(node.summary()),
        sort_text: Some(format!("{}{}", u8::from(!node.is_offered()), node.id)),
        ..CompletionItem::default()
    };
    catalogs.on(cloud).all().filter(|node| node.databricks != Some(false)).filter(is_admitted).map(item).collect()
}

/// What the policy allows at `path`, for each cluster and target that takes its value from this word.
fn policy_limits(word: &Span, path: &str, editor: Editor) -> Vec<Values> {
    let limit = |cluster: &LinkedCluster| Some(cluster.policy?.document.policy.allowed(path).values.clone());
    for files in editor.with_word_finished(word) {
        let Some(project) = editor.project(word, &files) else { continue };
        let clusters = clusters_at(word, path, &project);
        // Only a policy in a file of its own needs all of the editor's folders, which may be large.
        if clusters.iter().any(|cluster| cluster.request.policy.is_some() && cluster.policy.is_none()) {
            let all = editor.all_projects(&files);
            let clusters = all.iter().flat_map(|project| clusters_at(word, path, project));
            return clusters.filter_map(|cluster| limit(&cluster)).collect();
        } else if !clusters.is_empty() {
            return clusters.iter().filter_map(limit).collect();
        }
    }
    Vec::new()
}

fn clusters_at<'a>(word: &Span, path: &str, project: &'a Project) -> Vec<LinkedCluster<'a>> {
    // The text that was read has no byte order mark.
    let start = word.source.text[..word.range().start].trim_start_matches('\u{feff}').len();
    let is_at_word = |cluster: &LinkedCluster| {
        let span = cluster.request.spec.get(path).map(|value| &value.span);
        span.is_some_and(|span| span.range().contains(&start) && absolute(&span.source.path) == word.source.path)
    };
    project.targets.iter().flat_map(Target::clusters).filter(is_at_word).collect()
}

pub fn hover(word: &Span, documents: &Documents) -> Option<Hover> {
    let catalogs = catalogs(&inventory(word), documents);
    let node = catalogs.on(None).get(word.text())?;
    let offer = match node.databricks {
        Some(true) => "",
        Some(false) => "\nYour workspace does not offer it.",
        None => "\nDatabricks is not known to offer it.",
    };
    let value = format!("{} on {}: {}{offer}", node.id, node.cloud, node.summary());
    Some(Hover::new(MarkupContent::new(MarkupKind::PlainText, value).into(), Some(range(word))))
}

fn catalogs(inventory: &Inventory, documents: &Documents) -> Catalogs {
    let root = inventory.spec.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
    Catalogs::of_project(root, &documents.files(), &mut Vec::new())
}

/// The cloud that `check` would use at this place.
fn cloud(word: &Span, place: &Place, inventory: &Inventory, editor: Editor) -> Option<Cloud> {
    let target = place.target();
    let read = |files: Files| {
        let config = ProjectConfig::open(inventory.spec.as_deref(), editor.flags, &files, &mut Vec::new())?;
        config.declared_cloud(target).or_else(|| {
            let project = editor.project(word, &files)?;
            let at_cursor = project.targets.iter().find(|candidate| target.is_some() && candidate.name() == target);
            at_cursor.and_then(|target| target.deployment.cloud()).or(project.host_cloud)
        })
    };
    editor.readings(word).find_map(read).or(editor.flags.cloud)
}
