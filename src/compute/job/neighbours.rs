//! The warehouses and pipelines that a job's tasks use.

use super::in_task;
use crate::compute::body::lacks;
use crate::compute::{Fault, Problem};
use crate::model::{ResourceKind, Task};
use crate::source::{Node, walk};

/// `find` gives the body of a warehouse or pipeline from its id.
pub fn problems_with_neighbours<'a>(
    job: &Node,
    find: impl Fn(ResourceKind, &Node) -> Option<&'a Node>,
) -> Vec<Problem> {
    let mut problems = Vec::new();
    for task in Task::of_job(job) {
        for path in ["notebook_task.warehouse_id", "dbt_task.warehouse_id"] {
            if let Some(id) = walk::given(task.body, path)
                && find(ResourceKind::Warehouse, id)
                    .is_some_and(|warehouse| walk::text(warehouse, "warehouse_type") == "CLASSIC")
            {
                let problem = Problem::new(
                    Fault::ClassicWarehouse,
                    &id.span,
                    path,
                    "the warehouse is CLASSIC, which this task cannot use",
                );
                problems.push(in_task(problem.help("use a pro or serverless warehouse"), task));
            }
        }
        let path = "pipeline_task.pipeline_id";
        if let Some(id) = walk::given(task.body, path)
            && find(ResourceKind::Pipeline, id).is_some_and(|pipeline| walk::is_true(pipeline, "continuous"))
            && lacks(job, "continuous")
        {
            let message = "the pipeline is continuous, and a task needs a triggered one";
            problems.push(in_task(Problem::new(Fault::TaskDoubtful, &id.span, path, message), task));
        }
    }
    problems
}
