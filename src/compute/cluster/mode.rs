//! What an access mode rules out.

use super::{Candidate, Remedy, has_gpus};
use crate::compute::body::{is_uuid, known};
use crate::compute::runtime::{Variant, Version};
use crate::compute::{Fault, Problem};
use crate::model::Task;
use crate::policy::attribute as attr;
use crate::source::walk;

const DEDICATED: Remedy = Remedy::Set(&[(attr::MODE, "SINGLE_USER")]);
const FROM_13_3: Remedy = Remedy::Runtime(Variant::Plain, Version::new(13, 3));

pub fn check(cluster: &Candidate, problems: &mut Vec<Problem>) {
    let mode = cluster.text(attr::MODE).unwrap_or_default();
    if cluster.is_standard() {
        standard(cluster, problems);
    }
    if mode.starts_with("LEGACY_") && cluster.is_at_least(15, 0) {
        let message = format!("`{mode}` is deprecated from runtime 15.0");
        problems.push(cluster.problem(Fault::ModeDoubtful, attr::MODE, message, &[DEDICATED]));
    }
    let profile = "spark_conf.spark.databricks.cluster.profile";
    if cluster.is(profile, "serverless") && attr::alias(&mode).is_some() {
        let message = "the `serverless` cluster profile cannot be set together with an access mode";
        problems.push(cluster.problem(Fault::ModeDoubtful, profile, message, &[Remedy::Remove(profile)]));
    }
    let owner = "single_user_name";
    let is_group = cluster.text(owner).is_some_and(|name| !name.contains('@') && !is_uuid(&name));
    if is_group && cluster.is_older_than(15, 4) && !cluster.is_standard() {
        let message = "`single_user_name` is no user or service principal, and a group needs runtime 15.4";
        let remedy = Remedy::Runtime(Variant::Plain, Version::new(15, 4));
        problems.push(cluster.problem(Fault::ModeDoubtful, owner, message, &[remedy]));
    }
    let dependencies = "dependency_mode";
    let is_other_mode = !mode.is_empty() && !cluster.is_standard() && mode != "DATA_SECURITY_MODE_AUTO";
    if cluster.is(dependencies, "DEPENDENCY_MODE_ENVIRONMENTS") && (cluster.is_older_than(19, 0) || is_other_mode) {
        let message = "`DEPENDENCY_MODE_ENVIRONMENTS` needs runtime 19 and standard access mode";
        problems.push(cluster.problem(Fault::DependencyMode, dependencies, message, &[Remedy::Remove(dependencies)]));
    }
}

fn standard(cluster: &Candidate, problems: &mut Vec<Problem>) {
    if let Some((path, node)) = cluster.machine(has_gpus) {
        let message = format!("`{}` has GPUs, which standard access mode does not support", node.id);
        let remedies = [DEDICATED, Remedy::NodeType(path, "a type without GPUs", &|node| !has_gpus(node))];
        problems.push(cluster.problem(Fault::StandardMl, attr::MODE, message, &remedies));
    } else if cluster.is_ml() {
        let plain = if cluster.is(attr::USE_ML, "true") {
            Remedy::Remove(attr::USE_ML)
        } else {
            Remedy::Runtime(Variant::Plain, Version::EARLIEST)
        };
        let message = "standard access mode does not support ML runtimes";
        problems.push(cluster.problem(Fault::StandardMl, attr::MODE, message, &[DEDICATED, plain]));
    }
    if cluster.text("docker_image.url").is_some() && cluster.is_older_than(18, 0) {
        let message = "standard access mode runs containers only from runtime 18";
        problems.push(cluster.problem(Fault::ModeDoubtful, "docker_image.url", message, &[DEDICATED]));
    }
    if cluster.is_older_than(13, 3) && cluster.running.settings.keys().any(|path| path.starts_with("init_scripts.")) {
        let message = "standard access mode runs init scripts only from runtime 13.3";
        problems.push(cluster.problem(Fault::StandardOldRuntime, attr::VERSION, message, &[FROM_13_3, DEDICATED]));
    } else if cluster.is_older_than(11, 3) {
        let message = "standard access mode runs Python only from runtime 11.3";
        problems.push(cluster.problem(Fault::ModeDoubtful, attr::VERSION, message, &[FROM_13_3, DEDICATED]));
    }
    const REFUSED_FROM_19: [&str; 4] =
        ["spark.driver.extraJavaOptions", "spark.jars", "spark.jars.packages", "spark.pyspark.python"];
    let is_from_19 = cluster.is_at_least(19, 0);
    for path in cluster.running.settings.keys() {
        let Some(key) = path.strip_prefix("spark_conf.") else { continue };
        let is_newly_refused = REFUSED_FROM_19.contains(&key) || key.starts_with("spark.executorEnv.");
        if key == "spark.executor.extraJavaOptions" || (is_from_19 && is_newly_refused) {
            let message = format!("standard access mode does not support `{key}` on this runtime");
            problems.push(cluster.problem(Fault::ModeDoubtful, path, message, &[Remedy::Remove(path), DEDICATED]));
        }
    }
}

pub fn check_task(cluster: &Candidate, task: Task) -> Option<Problem> {
    if !cluster.is_standard() {
        return None;
    }
    let key = task.key().unwrap_or_default();
    let libraries = walk::items(task.body, "libraries");
    let (fault, what) = if known(task.body, "spark_submit_task").is_some() {
        (Fault::StandardTask, "is a `spark_submit_task`, which standard access mode does not support")
    } else if !libraries.is_empty() && cluster.is_older_than(13, 3) {
        (Fault::StandardOldRuntime, "has libraries, which standard access mode takes only from runtime 13.3")
    } else if libraries.iter().any(|library| known(library, "cran").is_some()) {
        (Fault::ModeDoubtful, "has an R library, and standard access mode does not support R")
    } else {
        return None;
    };
    Some(cluster.problem(fault, attr::MODE, format!("task `{key}` {what}"), &[DEDICATED]))
}
