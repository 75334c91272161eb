//! What Databricks refuses in a job. Its clusters are judged as any others are.

mod graph;
mod keyed;
mod neighbours;
mod paths;
mod references;
mod serverless;
mod steering;
mod task;
mod triggers;

pub use graph::job_cycle;
pub use neighbours::problems_with_neighbours;
pub use serverless::job_is_serverless;
pub(super) use serverless::{task_is_serverless, usage_policy_problems};
pub use triggers::cron_problem;

use super::body::{Limit, choices, exclusive, if_set, is_placeholder, is_uuid, known, lacks, limits, required};
use super::{Fault, Problem};
use crate::bundle::{GIT_REFERENCES, NO_GIT_REFERENCE};
use crate::model::{Task, TaskCompute};
use crate::source::{Entry, Node, did_you_mean, walk};

const MOST_JOB_CLUSTERS: usize = 100;
pub const MOST_TASKS: usize = 1000;
const LIMITS: [(&str, Limit); 11] = [
    ("tasks", Limit::Items(MOST_TASKS)),
    ("trigger.job_completion.jobs", Limit::Items(10)),
    ("environment_variables.*.spec.files", Limit::Items(5)),
    ("tags", Limit::Items(25)),
    ("name", Limit::Bytes(4096)),
    ("description", Limit::Characters(27_700)),
    ("max_concurrent_runs", Limit::Number(0..=1000)),
    ("timeout_seconds", Limit::AtLeast(0)),
    ("environment_variables", Limit::Items(10)),
    ("environment_variables.*.spec.variables", Limit::Items(20)),
    ("webhook_notifications.*", Limit::Items(3)),
];
const REQUIRED: [(&str, &str); 8] = [
    ("health.rules.*", "metric"),
    ("health.rules.*", "op"),
    ("health.rules.*", "value"),
    ("job_clusters.*", "job_cluster_key"),
    ("environments.*", "environment_key"),
    ("parameters.*", "name"),
    ("git_source", "git_url"),
    ("webhook_notifications.*.*", "id"),
];
const CHOICES: [(&str, &str); 4] = [
    ("performance_target", "PERFORMANCE_OPTIMIZED STANDARD COST_OPTIMIZED"),
    ("duration_target", "NO_FLEXIBILITY 4h 12h 24h 72h"),
    ("health.rules.*.op", "GREATER_THAN"),
    (
        "health.rules.*.metric",
        "RUN_DURATION_SECONDS STREAMING_BACKLOG_BYTES STREAMING_BACKLOG_FILES STREAMING_BACKLOG_RECORDS STREAMING_BACKLOG_SECONDS",
    ),
];
const GIT_PROVIDERS: [&str; 8] = [
    "gitHub",
    "gitHubEnterprise",
    "gitLab",
    "gitLabEnterpriseEdition",
    "bitbucketCloud",
    "bitbucketServer",
    "azureDevOpsServices",
    "awsCodeCommit",
];

/// With `has_local_paths`, the client uploads a file that a relative path names, as the CLI does for a bundle.
pub fn problems(job: &Node, has_local_paths: bool) -> Vec<Problem> {
    let mut problems = Vec::new();
    limits(Fault::JobLimit, job, &LIMITS, &mut problems);
    limits(
        Fault::TaskDoubtful,
        job,
        &[("job_clusters", Limit::Items(MOST_JOB_CLUSTERS)), ("environments", Limit::Items(10))],
        &mut problems,
    );
    required(Fault::JobIncomplete, job, &REQUIRED, &mut problems);
    choices(job, &CHOICES, &mut problems);
    parameters(job, &mut problems);
    problems.extend(parameters_length(job));
    variable_names(job, &mut problems);
    webhook_ids(job, &mut problems);
    if let Some(source) = known(job, "git_source") {
        git_source(source, &mut problems);
        // A bundle's reader reports this, since it can tell a field that is left out from an empty variable.
        if !has_local_paths && GIT_REFERENCES.iter().all(|field| lacks(source, field)) {
            problems
                .push(Problem::new(Fault::TaskDoubtful, &source.span, "git_source", NO_GIT_REFERENCE).help("name one"));
        }
    }
    graph::check(job, &mut problems);
    references::check(job, &mut problems);
    triggers::check(job, &mut problems);
    serverless::check(job, &mut problems);
    for task in Task::of_job(job).filter(|task| task.body.as_map().is_some()) {
        problems.extend(task::problems(task, job, has_local_paths).into_iter().map(|problem| in_task(problem, task)));
    }
    older_forms(job, has_local_paths, &mut problems);
    problems
}

/// A job of the 2.0 API has the fields of its one task itself.
pub fn is_one_task(job: &Node) -> bool {
    lacks(job, "tasks") && !task::types(job).is_empty()
}

/// Jobs of the 2.0 API, and one-time runs, which have `run_name` for `name`.
fn older_forms(job: &Node, has_local_paths: bool, problems: &mut Vec<Problem>) {
    let mut report =
        |fault, path: &str, message: &str, help: &str| problems.extend(if_set(fault, job, path, message, help));
    if known(job, "run_name").is_some() && lacks(job, "name") {
        let help = "give each task a `new_cluster`, or create a job";
        report(Fault::SharedClusterInRun, "job_clusters", "a one-time run cannot have `job_clusters`", help);
    }
    if known(job, "tasks").is_some() {
        report(
            Fault::TaskDoubtful,
            "libraries",
            "a job's own `libraries` reach none of its `tasks`",
            "move them there",
        );
    } else if is_one_task(job) {
        let message = "a job has `parameters` only if it lists its `tasks`";
        report(Fault::ParametersWithoutTasks, "parameters", message, "move the task's fields into one");
        let has_no_compute =
            ["new_cluster", "existing_cluster_id", "environment_key"].iter().all(|field| lacks(job, field));
        if has_no_compute && matches!(Task { body: job }.compute(), TaskCompute::Serverless) {
            let message = "the job has no cluster, and it can be serverless only if it lists its `tasks`";
            report(Fault::ServerlessWithoutTasks, task::types(job)[0], message, "move the task's fields into one");
        }
        task::work(job, job, has_local_paths, problems);
    }
}

/// Says which task a problem is in.
fn in_task(problem: Problem, task: Task) -> Problem {
    let attribute = format!("tasks.{}", problem.attribute);
    match task.key() {
        Some(key) => {
            Problem { attribute, message: format!("in task `{key}`, {}", problem.message), ..problem }.about(key)
        }
        None => Problem { attribute, ..problem },
    }
}

fn parameters(job: &Node, problems: &mut Vec<Problem>) {
    walk::each(job, "parameters.*.name", &mut |node| {
        let name = node.as_str().filter(|name| !is_placeholder(name)).unwrap_or_default();
        if let Some(wrong) = name.chars().find(|c| !c.is_ascii_alphanumeric() && !"_-.".contains(*c)) {
            let problem = Problem::new(
                Fault::KeyCharacters,
                &node.span,
                "parameters.name",
                format!("a parameter's name cannot hold {wrong:?}"),
            );
            problems.push(problem.about(name).help("use letters, digits, `_`, `-` and `.`"));
        }
    });
}

/// The service measures the list as JSON. Text that is unknown counts as empty, so this is the least it can be.
fn parameters_length(job: &Node) -> Option<Problem> {
    const MOST: usize = 10_000;
    const AROUND_EACH: usize = 30;
    let list = known(job, "parameters")?;
    let length_of =
        |parameter, field| known(parameter, field).and_then(Node::as_str).map_or(0, |text| text.chars().count());
    let each = list
        .items()
        .iter()
        .map(|parameter| AROUND_EACH + length_of(parameter, "name") + length_of(parameter, "default"));
    let length = each.sum::<usize>() + 1;
    if length <= MOST {
        return None;
    }
    let message = format!("the job's `parameters` come to {length} characters as JSON, and the most is {MOST}");
    Some(
        Problem::new(Fault::ParametersTooLong, &list.span, "parameters", message)
            .help("pass the path of a file instead"),
    )
}

fn variable_names(job: &Node, problems: &mut Vec<Problem>) {
    walk::each(job, "environment_variables.*.spec.variables", &mut |variables| {
        for Entry { key, key_span, .. } in variables.entries() {
            let is_name = !key.starts_with(|c: char| c.is_ascii_digit())
                && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            if !is_name && !is_placeholder(key) {
                let message = format!("`{key}` cannot be the name of an environment variable");
                let problem = Problem::new(Fault::VariableName, key_span, "environment_variables", message);
                problems.push(problem.about(key.as_str()).help("use letters, digits and `_`, with no digit first"));
            }
        }
    });
}

/// `owner` is a job or a task.
fn webhook_ids(owner: &Node, problems: &mut Vec<Problem>) {
    walk::each(owner, "webhook_notifications.*.*", &mut |webhook| {
        if let Some(id) = known(webhook, "id")
            && id.as_str().is_some_and(|id| !is_uuid(id))
        {
            let message = "a webhook's `id` is that of a notification destination, a UUID, and this is not one";
            problems.push(Problem::new(Fault::TaskDoubtful, &id.span, "webhook_notifications", message));
        }
    });
}

fn git_source(source: &Node, problems: &mut Vec<Problem>) {
    problems.extend(exclusive(Fault::GitSource, source, &GIT_REFERENCES));
    required(Fault::GitProvider, source, &[("", "git_provider")], problems);
    if let Some(node) = known(source, "git_provider")
        && let Some(name) = node.as_str()
        && !GIT_PROVIDERS.iter().any(|listed| listed.eq_ignore_ascii_case(name))
    {
        let problem =
            Problem::new(Fault::GitProvider, &node.span, "git_provider", format!("`{name}` is not a Git provider"));
        problems.push(problem.help(did_you_mean(name, &GIT_PROVIDERS)));
    }
}
