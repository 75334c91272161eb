//! What Databricks refuses in a pipeline. Its clusters are judged as any others are.

use rustc_hash::FxHashSet;

use super::body::{Limit, OR_PASS_VARIABLE, choices, exclusive, if_set, is_false, known, lacks, limits, required};
use super::job::{cron_problem, usage_policy_problems};
use super::{Fault, Problem};
pub use crate::model::is_serverless_pipeline as is_serverless;
use crate::source::{Node, walk};

const CHOICES: [(&str, &str); 4] = [
    ("notifications.*.alerts.*", "on-update-success on-update-failure on-update-fatal-failure on-flow-failure"),
    ("edition", "CORE PRO ADVANCED"),
    ("channel", "CURRENT PREVIEW"),
    ("clusters.*.label", "default updates maintenance"),
];
const REQUIRED: [(&str, &str); 7] = [
    ("libraries.*.notebook", "path"),
    ("libraries.*.file", "path"),
    ("libraries.*.glob", "include"),
    ("gateway_definition", "gateway_storage_catalog"),
    ("gateway_definition", "gateway_storage_schema"),
    ("ingestion_definition.objects.*.*", "destination_catalog"),
    ("ingestion_definition.objects.*.*", "destination_schema"),
];
/// The Terraform provider requires these, and the API's reference does not.
const EXPECTED: [(&str, &str); 3] =
    [("event_log", "name"), ("notifications.*", "email_recipients"), ("notifications.*", "alerts")];

pub fn problems(pipeline: &Node) -> Vec<Problem> {
    let mut problems = Vec::new();
    limits(Fault::PipelineLimit, pipeline, &[("tags", Limit::Items(25))], &mut problems);
    required(Fault::PipelineUnnamed, pipeline, &[("", "name")], &mut problems);
    limits(Fault::PipelineNameLength, pipeline, &[("name", Limit::Characters(255))], &mut problems);
    required(Fault::PipelineIncomplete, pipeline, &REQUIRED, &mut problems);
    required(Fault::PipelineDoubtful, pipeline, &EXPECTED, &mut problems);
    ingestion(pipeline, &mut problems);
    choices(pipeline, &CHOICES, &mut problems);
    if let Some(cron) = known(pipeline, "trigger.cron.quartz_cron_schedule") {
        problems.extend(cron.as_str().and_then(|text| cron_problem(text, &cron.span)));
    }
    destination(pipeline, &mut problems);
    compute(pipeline, &mut problems);
    libraries(pipeline, &mut problems);
    labels(pipeline, &mut problems);
    usage_policy_problems(pipeline, &mut problems);
    problems
}

/// A connector has no source code, and names its destinations in its definition.
fn is_connector(pipeline: &Node) -> bool {
    !lacks(pipeline, "ingestion_definition") || !lacks(pipeline, "gateway_definition")
}

/// Where its tables go.
fn destination(pipeline: &Node, problems: &mut Vec<Problem>) {
    problems.extend(exclusive(Fault::PipelineConflict, pipeline, &["schema", "target"]));
    problems.extend(exclusive(Fault::CatalogAndStorage, pipeline, &["catalog", "storage"]));
    let mut report =
        |fault, path: &str, message: &str, help: &str| problems.extend(if_set(fault, pipeline, path, message, help));
    for (fault, field) in [(Fault::DottedTarget, "target"), (Fault::PipelineDoubtful, "schema")] {
        let name = walk::text(pipeline, field);
        // A template's `<your schema>` is for its user to replace.
        if name.contains(['.', '/', ' ']) && !name.starts_with('<') {
            let help = "name the catalog in `catalog`, and only the schema here";
            report(fault, field, &format!("`{field}` is the name of one schema, with no dot, slash or space"), help);
        }
    }
    if lacks(pipeline, "schema") && lacks(pipeline, "target") && !is_connector(pipeline) {
        report(
            Fault::PipelineDoubtful,
            "catalog",
            "the pipeline has a catalog, and neither `schema` nor `target`",
            "add `schema`",
        );
    }
}

/// What serverless or classic compute rules out.
fn compute(pipeline: &Node, problems: &mut Vec<Problem>) {
    let mut report =
        |fault, path: &str, message: &str, help: &str| problems.extend(if_set(fault, pipeline, path, message, help));
    if walk::is_true(pipeline, "serverless") {
        let help = "remove them, or set `serverless: false`";
        report(Fault::ServerlessClusters, "clusters", "a serverless pipeline cannot have `clusters`", help);
        if lacks(pipeline, "catalog") && !is_connector(pipeline) {
            let help = format!("add one; {OR_PASS_VARIABLE}");
            report(Fault::ServerlessCatalog, "serverless", "a serverless pipeline needs a `catalog`", &help);
        }
        if ["CORE", "PRO"].iter().any(|edition| edition.eq_ignore_ascii_case(walk::text(pipeline, "edition"))) {
            report(
                Fault::ServerlessEdition,
                "edition",
                "a serverless pipeline needs the ADVANCED edition",
                "remove `edition`",
            );
        }
        if is_false(pipeline, "photon") && lacks(pipeline, "id") {
            report(Fault::PipelineDoubtful, "photon", "a serverless pipeline always has Photon", "remove `photon`");
        }
    } else if matches!(is_serverless(pipeline), Ok(false)) {
        let message = "a usage policy applies only to a serverless pipeline";
        report(Fault::PipelineDoubtful, "budget_policy_id", message, "remove it, or set `serverless: true`");
    }
}

fn labels(pipeline: &Node, problems: &mut Vec<Problem>) {
    let mut labels = FxHashSet::default();
    for cluster in walk::items(pipeline, "clusters").iter().filter(|cluster| cluster.as_map().is_some()) {
        let label = if lacks(cluster, "label") { "default" } else { walk::text(cluster, "label") };
        if !label.is_empty() && !labels.insert(label.to_lowercase()) {
            let message = format!("two clusters have the label `{label}`");
            problems.push(Problem::new(Fault::PipelineDoubtful, &cluster.span, "clusters.label", message).about(label));
        }
    }
}

fn ingestion(pipeline: &Node, problems: &mut Vec<Problem>) {
    for pair in [
        ["ingestion_definition", "libraries"],
        ["ingestion_definition.connection_name", "ingestion_definition.ingestion_gateway_id"],
    ] {
        problems.extend(exclusive(Fault::PipelineDoubtful, pipeline, &pair));
    }
    for pattern in ["ingestion_definition.table_configuration", "ingestion_definition.objects.*.*.table_configuration"]
    {
        walk::each(pipeline, pattern, &mut |table| {
            problems.extend(exclusive(Fault::PipelineConflict, table, &["include_columns", "exclude_columns"]));
        });
    }
}

fn libraries(pipeline: &Node, problems: &mut Vec<Problem>) {
    if lacks(pipeline, "libraries") && !is_connector(pipeline) {
        let problem =
            Problem::new(Fault::PipelineEmpty, &pipeline.span, "libraries", "the pipeline has no source code");
        problems.push(problem.help("list its files or notebooks under `libraries`"));
    }
    let first = |kind| walk::items(pipeline, "libraries").iter().find_map(|library| known(library, kind));
    if let (Some(glob), Some(_)) = (first("glob"), first("notebook").or(first("file"))) {
        let message = "a `glob` library cannot stand beside `notebook` or `file` ones";
        problems.push(
            Problem::new(Fault::PipelineConflict, &glob.span, "libraries", message).help("write each as a `glob`"),
        );
    }
    if let Some(wheel) = first("whl") {
        let fault =
            if walk::is_true(pipeline, "serverless") { Fault::ServerlessWheel } else { Fault::PipelineDoubtful };
        let problem = Problem::new(fault, &wheel.span, "libraries", "a pipeline's `libraries` take no wheels");
        problems.push(problem.help("list it under `environment.dependencies`"));
    }
    for include in walk::items(pipeline, "libraries").iter().filter_map(|library| known(library, "glob.include")) {
        let pattern = include.as_str().unwrap_or_default();
        if pattern.strip_suffix("**").unwrap_or(pattern).contains(['*', '?']) {
            let message = "the only wildcard that a `glob` takes is a final `/**`";
            let problem = Problem::new(Fault::PipelineGlob, &include.span, "libraries", message).about(pattern);
            problems.push(problem.help("include the whole folder, or name each file"));
        }
    }
}
