//! What else makes `databricks bundle validate` fail, as far as the files alone can tell.

use rustc_hash::FxHashSet;

use super::log::{Log, invalid};
use super::presets::{TASK_COMPUTE, is_development};
use super::reference;
use crate::finding::{Help, Severity};
use crate::policy::DEFINITIONS;
use crate::source::{Entry, Node, Value, nearest, walk};

const NEED_COMPUTE: [&str; 5] =
    ["python_wheel_task", "spark_python_task", "spark_jar_task", "spark_submit_task", "dbt_task"];

pub const GIT_REFERENCES: [&str; 3] = ["git_branch", "git_tag", "git_commit"];
pub const NO_GIT_REFERENCE: &str = "`git_source` names no branch, tag or commit";

const CLUSTER_POLICIES_ADDED: [u32; 3] = [1, 14, 0];
const TERRAFORM_ENGINE_REMOVED: [u32; 3] = [1, 20, 0];

/// Before references are replaced.
pub fn as_written(tree: &Node, log: &mut Log) {
    for Entry { key, key_span, node } in walk::entries(tree, "resources").iter().flat_map(|kind| kind.node.entries()) {
        if reference::find(key).next().is_some() {
            log.refuse(invalid(key_span, "a resource's key cannot hold a reference").subject(key.as_str()));
        } else if key.contains('.') && !node.is_null() {
            // `bundle validate` passes this, and the deploy then stops.
            let finding = invalid(key_span, "a resource's key cannot hold a dot").subject(key.as_str());
            log.fault(finding.help(format!("write `{}`", key.replace('.', "_"))));
        } else if node.is_null() {
            log.refuse(invalid(key_span, format!("resource `{key}` is empty")).subject(key.as_str()));
        }
    }
    if let Some(host) = walk::given(tree, "workspace.host")
        && let Some((_, path)) = reference::find(walk::text(tree, "workspace.host")).next()
    {
        let finding = invalid(&host.span, format!("the Databricks CLI does not replace `${{{path}}}` in a host"))
            .help("write the address, or leave `host` out and set DATABRICKS_HOST");
        // A bare `${NAME}` may be meant for a tool that runs before the CLI.
        if path.contains('.') { log.refuse(finding) } else { log.fault(finding.severity(Severity::Warning)) }
    }
    // Later, a variable that is empty until the deploy sets it would look the same.
    for job in walk::entries(tree, "resources.jobs") {
        if let Some(source) = walk::given(&job.node, "git_source")
            && source.as_map().is_some()
            && GIT_REFERENCES.iter().all(|field| walk::given(source, field).is_none())
        {
            let finding = invalid(&source.span, NO_GIT_REFERENCE).subject(job.key.as_str());
            log.fault(finding.severity(Severity::Warning).help("name one"));
        }
    }
    walk::each(tree, "variables.*.lookup.*", &mut |name| {
        for (_, path) in reference::find(name.as_str().unwrap_or_default()) {
            if let ["variables", other, ..] = reference::steps(path)[..]
                && tree.at(&["variables", other, "lookup"]).is_some()
            {
                log.refuse(invalid(&name.span, format!("a lookup cannot use `{other}`, which is a lookup too")));
            }
        }
    });
}

pub fn resolved(tree: &Node, log: &mut Log) {
    settings(tree, log);
    for job in walk::entries(tree, "resources.jobs") {
        tasks(job, log);
    }
    for (kind, field) in [("sql_warehouses", "name"), ("dashboards", "warehouse_id")] {
        for Entry { key, key_span, node } in walk::entries(tree, &format!("resources.{kind}")) {
            if node.as_map().is_some() && walk::text(node, field).trim().is_empty() {
                log.refuse(
                    invalid(key_span, format!("`{key}` has no `{field}`"))
                        .about(field.to_string())
                        .subject(key.as_str()),
                );
            }
        }
    }
    for Entry { key, node, .. } in walk::entries(tree, "resources.cluster_policies") {
        for definition in DEFINITIONS.iter().filter_map(|field| walk::given(node, field)) {
            if !matches!(definition.value, Value::Str(_) | Value::Map(_)) {
                let message = format!("a definition is a map or a JSON string, and this is {}", definition.kind());
                log.refuse(invalid(&definition.span, message).subject(key.as_str()));
            }
        }
    }
    walk::each(tree, "resources.*.*.grants.*", &mut |grant| {
        if grant.as_map().is_some() && walk::given(grant, "principal").is_none() {
            log.refuse(invalid(&grant.span, "this grant has no `principal`").about("principal"));
        }
    });
}

fn settings(tree: &Node, log: &mut Log) {
    let pause: &[_] = if is_development(tree) { &["PAUSED"] } else { &["PAUSED", "UNPAUSED"] };
    for (pattern, allowed) in [
        ("bundle.mode", &["development", "production"][..]),
        ("bundle.engine", &["direct", "terraform"]),
        ("presets.trigger_pause_status", pause),
        ("permissions.*.level", &["CAN_MANAGE", "CAN_VIEW", "CAN_RUN"]),
    ] {
        walk::each(tree, pattern, &mut |node| {
            let value = node.as_str().unwrap_or_default();
            if !value.is_empty() && !allowed.contains(&value) && reference::find(value).next().is_none() {
                let finding = invalid(&node.span, format!("`{pattern}` cannot be `{value}` here"));
                log.refuse(finding.help(format!("use {}", allowed.join(" or "))));
            }
        });
    }
    if let Some(run_as) = tree.get("run_as").filter(|run_as| run_as.as_str().is_none())
        && !names_one_identity(run_as)
    {
        log.refuse(invalid(&run_as.span, "`run_as` must name exactly one identity").about("run_as"));
    }
    engine(tree, log);
    if walk::text(tree, "bundle.mode") == "production" && !walk::is_true(tree, "presets.pipelines_development") {
        walk::each(tree, "resources.pipelines.*.development", &mut |flag| {
            if flag.as_bool() == Some(true) {
                log.refuse(invalid(&flag.span, "a target in production mode cannot have a pipeline in development"));
            }
        });
    }
}

/// The CLI asks this of the bundle's own `run_as`.
pub fn names_one_identity(run_as: &Node) -> bool {
    run_as.entries().iter().filter(|identity| walk::given(run_as, &identity.key).is_some()).count() == 1
}

/// What the deployment engine, and the versions of the CLI that the bundle allows, cannot deploy.
fn engine(tree: &Node, log: &mut Log) {
    let versions = walk::text(tree, "bundle.databricks_cli_version");
    let first_of = |kind: &str| walk::entries(tree, &format!("resources.{kind}")).first();
    if let Some(engine) = walk::given(tree, "bundle.engine").filter(|engine| engine.as_str() == Some("terraform")) {
        let help = "set `bundle.engine: direct`";
        let mut is_refused = false;
        for kind in ["cluster_policies", "catalogs", "external_locations"] {
            if let Some(first) = first_of(kind) {
                let finding = invalid(&first.key_span, format!("the Terraform engine cannot deploy `{kind}`"));
                log.refuse(finding.subject(first.key.as_str()).help(help));
                is_refused = true;
            }
        }
        if !is_refused && !is_all_before(versions, TERRAFORM_ENGINE_REMOVED) {
            let finding = invalid(&engine.span, "the Databricks CLI has had no Terraform engine since v1.20.0");
            log.fault(finding.help(format!("{help}, or `bundle.databricks_cli_version: \"< 1.20.0\"`")));
        }
    }
    if let Some(first) = first_of("cluster_policies")
        && is_all_before(versions, CLUSTER_POLICIES_ADDED)
    {
        let message =
            format!("`cluster_policies` came in Databricks CLI v1.14.0, and the bundle asks for `{versions}`");
        let finding = invalid(&first.key_span, message).subject(first.key.as_str());
        log.fault(finding.help("raise `bundle.databricks_cli_version`: an older CLI drops the policies"));
    }
}

/// Whether a `databricks_cli_version`, such as `>= 0.250.0, < 1.0.0` or `1.13.*`, allows only older versions.
fn is_all_before(constraint: &str, version: [u32; 3]) -> bool {
    constraint.split(',').any(|clause| {
        let (operator, bound) = clause.split_at(clause.find(|c: char| c.is_ascii_digit()).unwrap_or(0));
        let mut numbers = bound.trim().split(['.', '-']).map(str::parse::<u32>);
        let wildcard = if operator.trim() == "<" { 0 } else { u32::MAX };
        let bound = [(); 3].map(|()| numbers.next().and_then(Result::ok).unwrap_or(wildcard));
        match operator.trim() {
            "<" => bound <= version,
            "<=" | "" => bound < version,
            _ => false,
        }
    })
}

fn tasks(job: &Entry, log: &mut Log) {
    let clusters = walk::items(&job.node, "job_clusters");
    let keys: FxHashSet<_> = clusters.iter().map(|cluster| walk::text(cluster, "job_cluster_key")).collect();
    let all_known = walk::text(&job.node, "job_clusters").is_empty() && clusters.iter().all(|c| c.as_map().is_some());
    for outer in walk::items(&job.node, "tasks") {
        let task = walk::given(outer, "for_each_task.task").unwrap_or(outer);
        let about = |node: &Node, problem: &str| {
            invalid(&node.span, format!("task `{}` {problem}", walk::text(task, "task_key")))
                .about(walk::text(task, "task_key"))
                .subject(job.key.as_str())
        };
        let has_any = |fields: &[&str]| fields.iter().any(|field| walk::given(task, field).is_some());
        if has_any(&NEED_COMPUTE) && !has_any(&TASK_COMPUTE) {
            log.refuse(about(task, "has no compute").help(format!("give it one of: {}", TASK_COMPUTE.join(", "))));
        }
        if let Some(nested) = walk::given(outer, "for_each_task.task.for_each_task") {
            log.refuse(about(nested, "is a `for_each_task` inside another"));
        }
        let key = walk::text(task, "job_cluster_key");
        if let Some(node) = walk::given(task, "job_cluster_key")
            && all_known
            && !keys.contains(key)
            && reference::find(key).next().is_none()
        {
            // The CLI only warns, and then the service refuses the job.
            let finding = about(node, &format!("runs on `{key}`, which is not among the job's `job_clusters`"));
            let meant = nearest(key, clusters.iter().take(100).map(|cluster| walk::text(cluster, "job_cluster_key")));
            log.fault(finding.help(Help::respell_or(key, meant, "add it there")));
        }
    }
}
