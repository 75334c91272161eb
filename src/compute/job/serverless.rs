//! Which tasks run on serverless compute, their environments, and what that compute does not take.

use super::MOST_JOB_CLUSTERS;
use crate::compute::body::{exclusive, is_uuid, known, lacks, number};
use crate::compute::{Fault, Problem};
use crate::model::{Task, TaskCompute};
use crate::source::{Node, Unknown, walk};

const WEEK: f64 = 7.0 * 24.0 * 60.0 * 60.0;

pub fn task_is_serverless<'a>(task: Task<'a>, job: &Node) -> Result<bool, &'a Unknown> {
    let is_serverless = match task.compute() {
        TaskCompute::Serverless => true,
        // A job cluster may name serverless compute in the place of a `new_cluster`.
        TaskCompute::JobCluster(key) => {
            walk::items(job, "job_clusters").iter().take(MOST_JOB_CLUSTERS).any(|cluster| {
                walk::given(cluster, "serverless_compute_id").is_some()
                    && key.as_str() == Some(walk::text(cluster, "job_cluster_key"))
            })
        }
        _ => false,
    };
    task.body.as_unknown().map_or(Ok(is_serverless), Err)
}

/// Whether some task runs on serverless compute. The error is a part of the job that may hold such a task.
pub fn job_is_serverless(job: &Node) -> Result<bool, &Unknown> {
    let mut answer = job.get("tasks").unwrap_or(job).as_unknown().map_or(Ok(false), Err);
    for task in Task::of_job(job) {
        match task_is_serverless(task, job) {
            Ok(true) => return Ok(true),
            Ok(false) => {}
            unknown => answer = unknown,
        }
    }
    answer
}

pub fn check(job: &Node, problems: &mut Vec<Problem>) {
    for environment in walk::items(job, "environments").iter().filter(|environment| environment.as_map().is_some()) {
        let key = walk::text(environment, "environment_key");
        problems.extend(
            environment_problem(environment)
                .map(|problem| Problem { attribute: "environments".into(), ..problem }.about(key)),
        );
    }
    usage_policy_problems(job, problems);
}

fn environment_problem(environment: &Node) -> Option<Problem> {
    const SOURCES: [&str; 5] =
        ["environment_version", "client", "base_environment", "image_uri", "project_environment"];
    if SOURCES.iter().all(|field| lacks(environment, &format!("spec.{field}"))) {
        let problem = Problem::new(Fault::EnvironmentVersion, &environment.span, "", "the environment has no version");
        return Some(problem.help("set `spec.environment_version`"));
    }
    let spec = known(environment, "spec")?;
    for usual in ["environment_version", "base_environment"] {
        if let Some(problem) = exclusive(Fault::EnvironmentVersion, spec, &[usual, "image_uri", "project_environment"])
        {
            return Some(problem);
        }
    }
    let place = known(spec, "environment_version").or(known(spec, "client"))?;
    let message = match place.scalar_text()?.parse::<u32>() {
        Ok(1) => "newer workspaces cannot launch environment version 1",
        Ok(_) => return None,
        Err(_) => "an environment's version is a whole number",
    };
    Some(Problem::new(Fault::ServerlessDoubtful, &place.span, "", message).help("set `environment_version: \"5\"`"))
}

/// For a job or a pipeline.
pub fn usage_policy_problems(body: &Node, problems: &mut Vec<Problem>) {
    for field in ["budget_policy_id", "usage_policy_id"] {
        if let Some(id) = known(body, field)
            && id.as_str().is_some_and(|id| !is_uuid(id))
        {
            let message = format!("`{field}` takes the policy's id, a UUID, and this is not one");
            problems.push(Problem::new(Fault::ServerlessDoubtful, &id.span, field, message));
        }
    }
}

pub fn check_task(task: Task) -> Option<Problem> {
    if !matches!(task.compute(), TaskCompute::Serverless) {
        return None;
    }
    let body = task.body;
    if let Some(submit) = known(body, "spark_submit_task") {
        let problem = Problem::new(
            Fault::EnvironmentMissing,
            &submit.span,
            "spark_submit_task",
            "a `spark_submit_task` needs a cluster",
        );
        return Some(problem.help("add `new_cluster`"));
    }
    if let Some(libraries) = known(body, "libraries") {
        let problem = Problem::new(
            Fault::ServerlessLibraries,
            &libraries.span,
            "libraries",
            "serverless compute takes no `libraries`",
        );
        return Some(
            problem
                .help("list them under `dependencies` in one of the job's `environments`, and set `environment_key`"),
        );
    }
    let kind =
        ["spark_python_task", "python_wheel_task", "dbt_task"].into_iter().find(|kind| known(body, kind).is_some());
    if let Some(kind) = kind
        && lacks(body, "environment_key")
    {
        let message = format!("a serverless `{kind}` needs an `environment_key`");
        return Some(Problem::new(Fault::EnvironmentMissing, &body.span, "environment_key", message));
    }
    if number(body, "timeout_seconds")? > WEEK {
        let message = "a serverless run is ended after 7 days, before this time-out";
        return Some(Problem::new(
            Fault::ServerlessDoubtful,
            &known(body, "timeout_seconds")?.span,
            "timeout_seconds",
            message,
        ));
    }
    None
}
