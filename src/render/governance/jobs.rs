//! The bundle jobs that apply the DDL, audit the catalog and maintain external tables.

use serde::Serialize;
use serde_json::{Value, json};
use tera::context;

use super::sql::Ddl;
use crate::finding::Finding;
use crate::render::{Output, Templates, embedded};
use crate::source::Spanned;
use crate::spec::Environment;
use crate::spec::upkeep::Folder;
use crate::unity::{Class, Principals};

const DEFAULT_TIMEOUT_MINUTES: u32 = 120;
const DAILY: &str = "0 0 6 * * ?";
const WEEKLY: &str = "0 0 3 ? * SUN";

#[derive(Serialize)]
struct Task {
    key: String,
    /// The key of the task that must succeed first.
    after: Option<String>,
    path: String,
}

impl Task {
    fn new(path: &str, after: Option<&String>) -> Self {
        let key = |path: &str| path.rsplit('/').next().unwrap_or(path).trim_end_matches(".sql").to_owned();
        Self { key: key(path), after: after.map(|path| key(path)), path: format!("../{path}") }
    }
}

/// `None` when the environment has no warehouse for them, or nothing to run.
pub fn target(
    environment: &Environment,
    principals: &Principals,
    ddl: Ddl,
    assertions: Vec<String>,
    maintenance: Option<String>,
) -> Option<Value> {
    let settings = &environment.settings;
    let governance = &settings.governance;
    let warehouse = governance.warehouse.as_ref().filter(|name| settings.warehouses.contains_key(*name))?;
    let job =
        |key: &str, folder: Folder, runner: Option<&Spanned<String>>, schedule: Option<&str>, tasks: Vec<Task>| {
            let name = format!("brickguard {key} ({})", environment.name);
            let run_as = runner.and_then(|runner| identity(principals, runner));
            let has_files = !tasks.is_empty() && governance.has_job_for(folder, settings.outputs.as_deref());
            has_files.then(|| json!({"key": key, "name": name, "run_as": run_as, "schedule": schedule, "tasks": tasks}))
        };
    let independent = |paths: &[String]| paths.iter().map(|path| Task::new(path, None)).collect();
    let deployer = governance.deployer.as_ref();
    let audit_schedule = governance.audit_schedule.as_ref().map_or(DAILY, |cron| cron);
    let maintenance_schedule = governance.maintenance_schedule.as_ref().map_or(WEEKLY, |cron| cron);
    let jobs = [
        job("apply", Folder::Sql, deployer, None, apply_tasks(&ddl)),
        job("audit", Folder::Audit, governance.audit_runner(), Some(audit_schedule), independent(&assertions)),
        job("maintenance", Folder::Sql, deployer, Some(maintenance_schedule), independent(maintenance.as_slice())),
    ];
    let [_, audit_job, _] = &jobs;
    let permissions = if audit_job.is_some() { file_permissions(environment, principals) } else { Vec::new() };
    let jobs: Vec<_> = jobs.into_iter().flatten().collect();
    if jobs.is_empty() {
        return None;
    }
    let minutes = governance.job_timeout_minutes.as_ref().map_or(DEFAULT_TIMEOUT_MINUTES, |minutes| minutes.value);
    Some(json!({
        "name": environment.name,
        "warehouse": format!("${{resources.sql_warehouses.{warehouse}.id}}"),
        "notify": governance.notify,
        "tags": settings.tags,
        "timeout_seconds": u64::from(minutes) * 60,
        "permissions": permissions,
        "jobs": jobs,
    }))
}

/// A failure stops all that follows, so no grant is made after a mask has failed.
fn apply_tasks(ddl: &Ddl) -> Vec<Task> {
    let previous = [None].into_iter().chain(ddl.in_order.iter().map(Some));
    let chain = ddl.in_order.iter().zip(previous).map(|(path, after)| Task::new(path, after));
    chain.chain(ddl.after.iter().map(|path| Task::new(path, ddl.in_order.last()))).collect()
}

/// A user or service principal as a bundle names it. `None` for a group, which no job can run as.
fn identity(principals: &Principals, principal: &str) -> Option<Value> {
    let name = principals.resolve(principal);
    match principals.class(&name) {
        Class::ServicePrincipal => Some(json!({"service_principal_name": name})),
        Class::User => Some(json!({"user_name": name})),
        _ => None,
    }
}

/// The SQL files are deployed to the deployer's folder, which only the target's `permissions` open to an auditor.
/// They replace the folder's own permissions, so the deployer is listed too.
fn file_permissions(environment: &Environment, principals: &Principals) -> Vec<Value> {
    let governance = &environment.settings.governance;
    let Some(auditor) = &governance.auditor else { return Vec::new() };
    if principals.is_deployer(&principals.resolve(auditor)) {
        return Vec::new();
    }
    let permission = |principal: &str, level: &str| {
        let mut permission = identity(principals, principal).unwrap_or_else(|| json!({"group_name": principal}));
        permission["level"] = level.into();
        permission
    };
    let deployer = governance.deployer.iter().map(|deployer| permission(deployer, "CAN_MANAGE"));
    deployer.chain([permission(auditor, "CAN_VIEW")]).collect()
}

/// The `permissions` that let whoever the jobs run as use the warehouse with this key.
pub fn warehouse_permissions(key: &str, environment: &Environment) -> Vec<Value> {
    let governance = &environment.settings.governance;
    if governance.warehouse.as_ref().is_none_or(|name| name.as_str() != key) {
        return Vec::new();
    }
    let principals = Principals::of(&environment.settings);
    let runners = governance.deployer.iter().chain(&governance.auditor);
    let mut permissions: Vec<Value> = runners.filter_map(|runner| identity(&principals, runner)).collect();
    permissions.iter_mut().for_each(|permission| permission["level"] = "CAN_USE".into());
    permissions
}

pub fn render(targets: &[Value], templates: &Templates) -> Result<Option<Output>, Finding> {
    if targets.is_empty() {
        return Ok(None);
    }
    let text = templates.render(embedded!("bundle/jobs.yml"), &context! {targets})?;
    Ok(Some(Output { path: "bundle/jobs.yml".into(), text }))
}
