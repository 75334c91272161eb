//! Signs of a policy, a cluster or a grant in a file that no reader takes. What has one is `unchecked`.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::file_kinds::{OTHER_SQL, has_extension, is_named_like_policy};
use super::requests;
use crate::finding::{Finding, Rule};
use crate::policy::{self, Document};
use crate::source::{Node, Source, Span};
use crate::unity::sql;

fn unchecked(span: &Span, what: &str) -> Finding {
    let message = format!("this looks like {what}, but it stands in a file of a kind that brickguard does not read");
    Finding::new(Rule::Unchecked, span, message)
}

const RENDER_IT: &str = "check the JSON, YAML or SQL that is made from it, and leave this file out with `--exclude`";

/// In a JSON or YAML document, as in a Kubernetes resource, a dbx deployment or a dbt project.
pub fn in_tree(root: &Node) -> Option<Finding> {
    let found = buried(root, root.span.source.text.contains("ClusterPolicy"));
    found.map(|finding| finding.help(RENDER_IT)).or_else(|| request_among_others(root))
}

fn request_among_others(list: &Node) -> Option<Finding> {
    let request = list.items().iter().find(|item| requests::is_request(item))?;
    let message = "this API request was not checked, because its list also holds something that is no request";
    Some(Finding::new(Rule::Unchecked, &request.span, message).help("give the requests a file of their own"))
}

fn buried(node: &Node, is_any_definition_a_policy: bool) -> Option<Finding> {
    if Document::has_typed_rule(node) || is_any_definition_a_policy && node.get("definition").is_some() {
        return Some(unchecked(&node.span, "a policy"));
    }
    let has_value = |key: &str| node.get(key).is_some_and(|value| value.scalar_text().is_some());
    let has_list = |key: &str| node.get(key).is_some_and(|value| !value.items().is_empty());
    // Data Factory and Databricks' GitHub Action have keys of their own for a job's cluster.
    let holds_cluster = node.get("new_cluster").is_some_and(|cluster| {
        ["spark_version", "node_type_id", "policy_id"]
            .iter()
            .any(|key| cluster.get(key).is_some_and(|value| value.as_map().is_none()))
    });
    let is_cluster = has_value("cluster_name") && has_value("spark_version") && has_value("autotermination_minutes");
    // A Postman collection holds the body of each request as text.
    let is_body = node.as_str().is_some_and(|text| {
        let has_key = |key: &str| text.contains(&format!("\"{key}\""));
        text.starts_with('{') && has_key("spark_version") && (has_key("new_cluster") || has_key("cluster_name"))
    });
    if holds_cluster || is_cluster || is_body || has_value("newClusterVersion") || has_value("new-cluster-json") {
        return Some(unchecked(&node.span, "a cluster"));
    }
    let is_dbt_grant =
        ["+grants", "grants"].iter().any(|key| node.at(&[key, "select"]).is_some_and(|to| !to.items().is_empty()));
    let is_statement = node.as_str().and_then(sql::find_in_script).is_some();
    if has_value("principal") && (has_list("privileges") || has_list("add")) || is_dbt_grant || is_statement {
        return Some(unchecked(&node.span, "a grant"));
    }
    let acl = node.get("access_control_list").map_or(&[][..], Node::items);
    if acl.iter().any(|entry| entry.get("permission_level").is_some()) && node.entries().len() == 1 {
        return Some(unchecked(&node.span, "a permission"));
    }
    node.children().find_map(|child| buried(child, is_any_definition_a_policy))
}

/// In a template, a shell script, or JSON with comments.
pub fn in_text(source: &Arc<Source>) -> Option<Finding> {
    let text = source.text.as_str();
    let is_documentation =
        source.path.file_stem().is_some_and(|stem| has_extension(stem.as_ref(), &["md", "rst", "html"]));
    if is_documentation {
        return None;
    }
    let at = |range: Range<usize>| Span::new(source, range);
    let key = |key: &str| {
        let is_key = |range: &Range<usize>| {
            !text[..range.start].ends_with(|c: char| c.is_alphanumeric() || c == '_')
                && text[range.end..].trim_start_matches(['\\', '"', '\'', ' ']).starts_with([':', '='])
        };
        text.match_indices(key).map(|(start, _)| start..start + key.len()).find(is_key)
    };
    let has_rule_type = ["fixed", "forbidden", "allowlist", "blocklist", "unlimited", "maxValue"]
        .iter()
        .any(|word| text.contains(word));
    let is_in_cluster = key("new_cluster").or_else(|| key("cluster_name")).is_some();
    let cluster = if is_in_cluster { key("spark_version").or_else(|| key("node_type_id")) } else { None };
    let finding = if policy::mentions_rules(text) && (has_rule_type || cluster.is_none()) {
        unchecked(&Span::start_of(source), "a policy")
    } else if let Some(found) = cluster {
        unchecked(&at(found), "a cluster")
    } else {
        let found = sql::find_statement(text)?;
        if has_extension(&source.path, &["sh", "ps1"]) && sql::is_run_by_other_client(text) {
            return None;
        }
        unchecked(&at(found.start..found.start), "a grant")
    };
    let is_sql = has_extension(&source.path, &OTHER_SQL);
    Some(finding.help(if is_sql { "end its name in `.sql`, or name the file on the command line" } else { RENDER_IT }))
}

/// `databricks bundle init` makes a new project from such a file, and that project is what gets checked.
pub fn is_bundle_template(source: &Source) -> bool {
    let has_key = |key: &str| source.text.lines().any(|line| line.trim_start().starts_with(key));
    source.extension() == "tmpl"
        && (has_key("resources:") || has_key("bundle:"))
        && source.text.contains("{{")
        && !has_key("cluster_policies:")
}

/// A file that stands where a policy would, and has no content of its own.
pub fn missing_policy(source: &Arc<Source>) -> Option<Finding> {
    let (problem, help) = if source.text.starts_with("version https://git-lfs.github.com/spec/") {
        ("is a Git LFS pointer", "run `git lfs pull`")
    } else if source.text.trim().is_empty() {
        ("is empty", "restore it, or delete it")
    } else {
        return None;
    };
    let message = format!("this file is named like a policy, but it {problem}");
    is_named_like_policy(&source.path)
        .then(|| Finding::new(Rule::Unchecked, &Span::start_of(source), message).help(help))
}

/// Python that creates compute or grants through Databricks' SDK or API.
pub fn in_python(source: &Arc<Source>) -> Option<Finding> {
    /// Each is judged by the text before it, so a limit keeps the time linear.
    const MOST_MENTIONS: usize = 32;
    const CALLS: [(&str, &str); 19] = [
        // Pulumi's resources.
        ("databricks.ClusterPolicy(", "a policy"),
        ("databricks.Cluster(", "a cluster"),
        ("databricks.Grant(", "a grant"),
        ("databricks.Grants(", "a grant"),
        ("JobCluster(", "a cluster"),
        (".create_cluster_policy(", "a policy"),
        (".edit_cluster_policy(", "a policy"),
        ("/policies/clusters/edit", "a policy"),
        ("/clusters/edit", "a cluster"),
        (".cluster_policies.create(", "a policy"),
        (".cluster_policies.edit(", "a policy"),
        ("/policies/clusters/create", "a policy"),
        (".clusters.create(", "a cluster"),
        (".clusters.create_and_wait(", "a cluster"),
        ("/clusters/create", "a cluster"),
        ("new_cluster=", "a cluster"),
        ("\"new_cluster\":", "a cluster"),
        ("'new_cluster':", "a cluster"),
        (".grants.update(", "a grant"),
    ];
    let text = source.text.as_str();
    // The SDK's own source, where it is copied into a repository, only defines these.
    if sql::is_test(&source.path)
        || is_in_sdk(&source.path)
        // Each call has "cluster" or "grant" in it, with or without a capital.
        || !["luster", "rant"].iter().any(|word| text.contains(word))
    {
        return None;
    }
    let is_code = |&start: &usize| {
        let before = &text[text.floor_char_boundary(start.saturating_sub(200))..start];
        let line = before.rsplit('\n').next().unwrap_or_default().trim_start_matches([' ', '\t', '"']);
        let is_in_long_string = text[..start].matches("\"\"\"").count() % 2 == 1;
        !is_in_long_string && (!line.starts_with('#') || line.starts_with("# MAGIC"))
    };
    let first = |(call, what): &(&str, &'static str)| {
        let start = text.match_indices(call).map(|(start, _)| start).take(MOST_MENTIONS).find(is_code)?;
        Some((start..start + call.len(), *what))
    };
    let (range, what) = CALLS.iter().filter_map(first).min_by_key(|(range, _)| range.start)?;
    let message = format!("this code seems to set up {what}, which is known only when it runs");
    let help = "declare it in a bundle or in Terraform, or check the workspace with `brickguard audit`";
    Some(Finding::new(Rule::Unchecked, &Span::new(source, range), message).help(help))
}

fn is_in_sdk(path: &Path) -> bool {
    path.ancestors().any(|folder| folder.ends_with("databricks/sdk"))
}
