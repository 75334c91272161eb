//! Loops, conditions and retries, which decide when a task runs.

use crate::compute::body::{Limit, if_set, is_placeholder, known, lacks, limits, number};
use crate::compute::{Fault, Problem};
use crate::source::{Node, walk};

const INPUTS: &str = "for_each_task.inputs";

pub fn check(task: &Node, job: &Node, problems: &mut Vec<Problem>) {
    let mut report =
        |fault, path: &str, message: &str, help: &str| problems.extend(if_set(fault, task, path, message, help));
    let is_loop = known(task, "for_each_task").is_some();
    let is_condition = known(task, "condition_task").is_some();
    let is_continuous = known(job, "continuous").is_some();
    let has_retries = number(task, "max_retries").is_some_and(|retries| retries != 0.0);
    let no_retries = "a `for_each_task` takes no retries";
    if has_retries && is_loop {
        report(Fault::LoopRetries, "max_retries", no_retries, "move them to the task inside it");
    } else if has_retries && is_condition {
        report(Fault::TaskDoubtful, "max_retries", "a condition takes no retries", "remove `max_retries`");
    } else if has_retries && is_continuous {
        let help = "use `continuous.task_retry_mode`";
        report(Fault::TaskDoubtful, "max_retries", "a continuous job takes no retries", help);
    } else if is_loop {
        let is_set = |path: &&str| number(task, path) > Some(0.0) || walk::is_true(task, path);
        for path in ["min_retry_interval_millis", "retry_on_timeout"].into_iter().filter(is_set) {
            report(Fault::TaskDoubtful, path, no_retries, "move this to the task inside it");
        }
    }
    if is_continuous {
        report(Fault::TaskDoubtful, "depends_on", "a continuous job may not take dependencies", "");
    }
    if is_condition {
        for path in
            ["email_notifications.on_failure", "email_notifications.on_success", "webhook_notifications.on_failure"]
        {
            report(Fault::TaskDoubtful, path, "a condition takes no notifications", "set them on the job");
        }
    }
    if ["ALL_FAILED", "AT_LEAST_ONE_FAILED"].contains(&walk::text(task, "run_if")) && lacks(task, "depends_on") {
        let message = "`run_if` waits for a failure, and the task depends on nothing";
        report(Fault::TaskDoubtful, "run_if", message, "add `depends_on`");
    }
    if is_loop {
        check_loop(task, problems);
    }
}

fn check_loop(task: &Node, problems: &mut Vec<Problem>) {
    let mut report =
        |fault, path: &str, message: &str, help: &str| problems.extend(if_set(fault, task, path, message, help));
    report(Fault::TaskDoubtful, "libraries", "a `for_each_task` takes no libraries", "move them to the task inside it");
    let help = "let the inner task run another job that has the second loop";
    report(Fault::NestedLoop, "for_each_task.task.for_each_task", "a `for_each_task` cannot hold another", help);
    let inputs = walk::text(task, INPUTS);
    if !are_loop_inputs(inputs) {
        let message = "`inputs` must be a JSON array, either of plain values or of objects";
        report(Fault::LoopInputs, INPUTS, message, "JSON puts double quotes around text");
    }
    if let Some(place) = walk::given(task, INPUTS)
        && inputs.starts_with('[')
        && ["{{job.", "{{tasks."].iter().any(|start| inputs.contains(start))
    {
        let message = "`inputs` is either one reference or a list with none inside";
        problems.push(Problem::new(Fault::ReferenceDoubtful, &place.span, INPUTS, message));
    }
    limits(Fault::LoopInputs, task, &[(INPUTS, Limit::Characters(5000))], problems);
    limits(Fault::LoopConcurrency, task, &[("for_each_task.concurrency", Limit::Number(0..=100))], problems);
}

fn are_loop_inputs(text: &str) -> bool {
    use serde_json::Value as Json;
    // A dynamic reference is replaced when the job runs.
    if text.is_empty() || is_placeholder(text) {
        return true;
    }
    let is_plain = |item: &Json| item.is_string() || item.is_number() || item.is_boolean();
    serde_json::from_str::<Vec<Json>>(text)
        .is_ok_and(|items| items.iter().all(is_plain) || items.iter().all(Json::is_object))
}
