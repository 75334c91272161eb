//! Where a task's file is looked for: in Git, or in the workspace.

use crate::compute::body::{known, lacks};
use crate::compute::{Fault, Problem};
use crate::source::{Node, walk};

/// `body` is a task, or a job of the 2.0 API. For `has_local_paths`, see [`super::problems`].
pub fn check(body: &Node, job: &Node, has_local_paths: bool, problems: &mut Vec<Problem>) {
    for (parent, field) in
        [("notebook_task", "notebook_path"), ("spark_python_task", "python_file"), ("sql_task.file", "path")]
    {
        let Some(settings) = known(body, parent) else { continue };
        let Some(place) = known(settings, field) else { continue };
        let Some(path) = place.as_str() else { continue };
        let attribute = format!("{parent}.{field}");
        let mut report = |fault, message: &str, help: &str| {
            problems.push(Problem::new(fault, &place.span, &attribute, message).help(help))
        };
        let is_absolute = path.starts_with('/');
        let in_workspace = "set `source: WORKSPACE`, or give the path from the root of the repository";
        match walk::text(settings, "source") {
            "GIT" if lacks(job, "git_source") => {
                report(Fault::GitSource, "the source is GIT, and the job has no `git_source`", "")
            }
            "GIT" if is_absolute => report(Fault::TaskPath, "a path in Git must be relative", in_workspace),
            "" if is_absolute
                // The API looks for a Python file in the workspace by default, and the CLI makes Git the default.
                && (parent != "spark_python_task" || has_local_paths)
                && known(job, "git_source").is_some()
                && lacks(settings, "source") =>
            {
                report(
                    // The CLI is known to send `source: GIT` for a bundle.
                    if has_local_paths { Fault::TaskPath } else { Fault::TaskDoubtful },
                    "with a `git_source` the path is looked for in Git, and must be relative",
                    in_workspace,
                );
            }
            // The CLI rewrites no path in a job that has a `git_source`.
            source
                if !is_absolute && !path.contains(':') && (!has_local_paths || known(job, "git_source").is_some()) =>
            {
                let is_in_workspace = source == "WORKSPACE" || (lacks(settings, "source") && lacks(job, "git_source"));
                if is_in_workspace {
                    report(Fault::TaskPath, "a path in the workspace must start with `/`", "");
                } else if parent == "spark_python_task"
                    && !has_local_paths
                    && lacks(settings, "source")
                    && known(job, "git_source").is_some()
                {
                    let message = "a Python file is looked for in the workspace, even in a job with a `git_source`";
                    report(Fault::TaskPath, message, "set `source: GIT`");
                }
            }
            _ => {}
        }
    }
}
