//! The settings of one task.

use super::{paths, serverless, steering, webhook_ids};
use crate::compute::body::{Limit, choices, exclusive, is_placeholder, known, lacks, limits, number, required};
use crate::compute::{Fault, Problem, library};
use crate::model::Task;
use crate::source::{Node, walk};

const LIMITS: [(&str, Limit); 4] = [
    ("task_key", Limit::Characters(100)),
    ("timeout_seconds", Limit::AtLeast(0)),
    ("max_retries", Limit::AtLeast(-1)),
    ("webhook_notifications.*", Limit::Items(3)),
];
const REQUIRED: [(&str, &str); 6] = [
    ("", "task_key"),
    ("depends_on.*", "task_key"),
    ("webhook_notifications.*.*", "id"),
    ("health.rules.*", "metric"),
    ("health.rules.*", "op"),
    ("health.rules.*", "value"),
];
const REQUIRED_BY_TYPE: [(&str, &str); 17] = [
    ("sql_task.alert", "alert_id"),
    ("sql_task.dashboard", "dashboard_id"),
    ("clean_rooms_notebook_task", "clean_room_name"),
    ("clean_rooms_notebook_task", "notebook_name"),
    ("python_wheel_task", "entry_point"),
    ("sql_task.file", "path"),
    ("sql_task.query", "query_id"),
    ("condition_task", "left"),
    ("notebook_task", "notebook_path"),
    ("spark_python_task", "python_file"),
    ("pipeline_task", "pipeline_id"),
    ("run_job_task", "job_id"),
    ("sql_task", "warehouse_id"),
    ("dbt_task", "commands"),
    ("condition_task", "op"),
    ("for_each_task", "inputs"),
    ("for_each_task", "task"),
];
const SQL_WORK: [&str; 4] = ["sql_task.file", "sql_task.query", "sql_task.alert", "sql_task.dashboard"];
const CHOICES: [(&str, &str); 4] = [
    ("run_if", "ALL_SUCCESS ALL_DONE ALL_FAILED NONE_FAILED AT_LEAST_ONE_SUCCESS AT_LEAST_ONE_FAILED"),
    ("condition_task.op", "EQUAL_TO NOT_EQUAL GREATER_THAN GREATER_THAN_OR_EQUAL LESS_THAN LESS_THAN_OR_EQUAL"),
    ("notebook_task.source", "WORKSPACE GIT"),
    ("spark_python_task.source", "WORKSPACE GIT"),
];

pub fn problems(task: Task, job: &Node, has_local_paths: bool) -> Vec<Problem> {
    let body = task.body;
    let mut problems = Vec::new();
    limits(Fault::JobLimit, body, &LIMITS, &mut problems);
    required(Fault::JobIncomplete, body, &REQUIRED, &mut problems);
    choices(body, &CHOICES, &mut problems);
    if types(body).is_empty() {
        let problem = Problem::new(Fault::TaskDoubtful, &body.span, "task_key", "nothing says what to run");
        problems.push(problem.help("add `notebook_task`, `python_wheel_task` or another type of task"));
    }
    if let Some(key) = known(body, "task_key")
        && let Some(wrong) =
            key.as_str().unwrap_or_default().chars().find(|c| !c.is_ascii_alphanumeric() && !"_-".contains(*c))
    {
        let problem =
            Problem::new(Fault::KeyCharacters, &key.span, "task_key", format!("the key cannot hold {wrong:?}"));
        problems.push(problem.help("use letters, digits, `_` and `-`"));
    }
    work(body, job, has_local_paths, &mut problems);
    steering::check(body, job, &mut problems);
    webhook_ids(body, &mut problems);
    problems.extend(serverless::check_task(task));
    problems
}

/// The fields that say what to run, such as `notebook_task`.
pub fn types(body: &Node) -> Vec<&str> {
    let keys = body.entries().iter().map(|field| field.key.as_str());
    keys.filter(|key| key.ends_with("_task") && !lacks(body, key)).collect()
}

/// What runs, and on what. `body` is a task, or a job of the 2.0 API.
pub fn work(body: &Node, job: &Node, has_local_paths: bool, problems: &mut Vec<Problem>) {
    required(Fault::JobIncomplete, body, &REQUIRED_BY_TYPE, problems);
    limits(Fault::JobLimit, body, &[("dbt_task.commands", Limit::Items(10))], problems);
    problems.extend(exclusive(Fault::TaskAmbiguous, body, &types(body)));
    problems.extend(exclusive(Fault::TaskAmbiguous, body, &["job_cluster_key", "new_cluster", "existing_cluster_id"]));
    problems.extend(exclusive(Fault::TaskAmbiguous, body, &SQL_WORK));
    for pair in [
        ["python_wheel_task.parameters", "python_wheel_task.named_parameters"],
        ["dbt_task.warehouse_id", "dbt_task.profiles_directory"],
    ] {
        problems.extend(exclusive(Fault::TaskDoubtful, body, &pair));
    }
    if let Some(sql) = known(body, "sql_task")
        && SQL_WORK.iter().all(|path| lacks(body, path))
    {
        let problem = Problem::new(Fault::TaskDoubtful, &sql.span, "sql_task", "the `sql_task` has nothing to run");
        problems.push(problem.help("add `file`, `query`, `alert` or `dashboard`"));
    }
    if let (Some(id), Some(_)) = (known(body, "existing_cluster_id"), known(body, "spark_submit_task")) {
        let message = "a `spark_submit_task` runs only on a new cluster";
        problems.push(Problem::new(Fault::SubmitCluster, &id.span, "existing_cluster_id", message));
    }
    walk::each(body, "dbt_task.commands.*", &mut |command| {
        if command.as_str().is_some_and(|text| !text.trim_start().starts_with("dbt") && !is_placeholder(text)) {
            problems.push(Problem::new(
                Fault::DbtCommand,
                &command.span,
                "dbt_task.commands",
                "each command must start with `dbt`",
            ));
        }
    });
    for library in walk::items(body, "libraries") {
        problems.extend(exclusive(
            Fault::TaskAmbiguous,
            library,
            &["whl", "jar", "egg", "pypi", "maven", "cran", "requirements"],
        ));
    }
    library::check(body, problems);
    conflicts(body, problems);
    paths::check(body, job, has_local_paths, problems);
}

/// Fields of one type of task that rule each other out, or need each other.
fn conflicts(body: &Node, problems: &mut Vec<Problem>) {
    for pair in [
        ["alert_task.alert_id", "alert_task.workspace_path"],
        ["run_job_task.jar_params", "run_job_task.notebook_params"],
    ] {
        problems.extend(exclusive(Fault::TaskConflict, body, &pair));
    }
    walk::each(body, "sql_task.*.subscriptions.*", &mut |subscription| {
        problems.extend(exclusive(Fault::TaskConflict, subscription, &["user_name", "destination_id"]));
    });
    if let Some(catalog) = known(body, "dbt_task.catalog")
        && lacks(body, "dbt_task.warehouse_id")
    {
        let message = "a dbt task takes `catalog` only with a `warehouse_id`";
        let problem = Problem::new(Fault::TaskConflict, &catalog.span, "dbt_task.catalog", message);
        problems.push(problem.help("name the catalog in `profiles.yml`, or add the warehouse"));
    }
    if let Some(id) = known(body, "run_job_task.job_id")
        && number(body, "run_job_task.job_id") == Some(0.0)
    {
        problems.push(Problem::new(Fault::TaskDoubtful, &id.span, "run_job_task.job_id", "no job has the id 0"));
    }
}
