//! `job-on-all-purpose`, `run-as-person`, `broad-access` and `plaintext-secret`.

use super::{bundle, of_rule};
use crate::sandbox::Sandbox;

#[test]
fn a_schedule_is_an_error_only_where_the_cluster_never_gets_to_stop() {
    let job = |key: &str, timing: &str| {
        format!(
            "    {key}: {{{timing}tasks: [{{task_key: a, existing_cluster_id: '${{resources.clusters.c.id}}', notebook_task: {{notebook_path: /a}}}}]}}\n"
        )
    };
    let cron = |text: &str, status: &str| {
        format!("schedule: {{quartz_cron_expression: '{text}', timezone_id: UTC, pause_status: {status}}}, ")
    };
    let jobs = [
        job("often", &cron("0 0/30 * * * ?", "UNPAUSED")),
        job("hourly", &cron("0 0 * * * ?", "UNPAUSED")),
        job("weekdays", &cron("0 0/5 * ? * MON-FRI", "UNPAUSED")),
        job("paused", &cron("0 0/5 * * * ?", "PAUSED")),
        job("always", "continuous: {}, "),
        job("by_hand", ""),
    ];
    let project =
        bundle(&format!("resources:\n  clusters: {{c: {{autotermination_minutes: 30}}}}\n  jobs:\n{}", jobs.concat()));
    assert_eq!(
        of_rule(&project.check(""), "job-on-all-purpose"),
        ["error often:6", "warning hourly:7", "warning weekdays:8", "error always:10"]
    );
}

#[test]
fn only_production_may_not_run_as_a_person_and_a_shared_identity_is_reported_once() {
    let project = bundle(
        "run_as: {user_name: '${workspace.current_user.userName}'}
resources:
  jobs: {a: {name: a}, b: {name: b}, c: {run_as: {service_principal_name: 6f1c2a9e-3b4d-4e5f-8a7b-9c0d1e2f3a4b}}}
targets: {dev: {default: true}, live: {mode: production}, Prod: {}}",
    );
    let places: Vec<String> =
        project.check("").places().into_iter().filter(|place| place.starts_with("run-as")).collect();
    assert_eq!(places, ["run-as-person databricks.yml:3 [Prod]", "run-as-person databricks.yml:3 [live]"]);

    let job = r#"{"name": "a", "run_as": {"user_name": "ann@example.com"},
        "tasks": [{"task_key": "a", "notebook_task": {"notebook_path": "/a"}}]}"#;
    let request = Sandbox::with(&[("job.json", job)]);
    request.write("brickguard.yml", "version: 1\ncloud: aws\nenvironments: {dev: {}, prod: {}}\n");
    assert_eq!(["", "-t dev", "-t prod"].map(|flags| of_rule(&request.check(flags), "run-as-person").len()), [0, 0, 1]);
}

#[test]
fn everybody_may_read_and_not_change() {
    let terraform = r#"resource "databricks_permissions" "folder" {
  directory_path = "/Shared/shop"
  access_control {
    group_name       = "users"
    permission_level = "CAN_MANAGE"
  }
  access_control {
    group_name       = "account users"
    permission_level = "CAN_READ"
  }
}"#;
    let sql = "GRANT SELECT ON SCHEMA shop.sales TO `account users`;
GRANT MODIFY ON SCHEMA shop.sales TO `account users`;
GRANT ALL PRIVILEGES ON EXTERNAL LOCATION raw TO `account users`;
ALTER TABLE shop.crm.people ALTER COLUMN email SET TAGS ('pii' = 'true');
ALTER SCHEMA shop.crm OWNER TO `account users`;
GRANT MODIFY ON SCHEMA shop.sales TO engineers;";
    let project = Sandbox::with(&[("main.tf", terraform), ("grants.sql", sql)]);
    assert_eq!(
        of_rule(&project.check("--cloud aws"), "broad-access"),
        ["warning shop.sales:2", "error raw:3", "error shop.crm:5", "warning databricks_permissions.folder:4"]
    );
}

#[test]
fn a_baseline_for_one_resource_does_not_excuse_another_that_names_everybody_by_the_same_variable() {
    let job =
        |key: &str| format!("    {key}: {{permissions: [{{group_name: '${{var.group}}', level: CAN_MANAGE}}]}}\n");
    let project = bundle(&format!("variables: {{group: {{default: users}}}}\nresources:\n  jobs:\n{}", job("a")));
    project.run("check --write-baseline baseline.json");
    project.edit("databricks.yml", &job("a"), &(job("a") + &job("b")));
    assert_eq!(of_rule(&project.check("--baseline baseline.json"), "broad-access"), ["warning b:3"]);
}

#[test]
fn a_secret_is_found_wherever_it_stands_and_no_output_shows_it() {
    let token = format!("dapi{}", "5ec2e7".repeat(6).split_at(32).0);
    let project = bundle(&format!(
        "variables:
  pw: {{default: hunter2-a}}
resources:
  cluster_policies:
    p: {{name: p, definition: {{spark_env_vars.DB_PASSWORD: {{type: fixed, value: hunter2-b}}}}}}
  clusters:
    c: {{num_workers: 0, spark_conf: {{fs.azure.account.key.lake: hunter2-c, safe.password: '{{{{secrets/a/b}}}}'}}}}
    d: {{policy_id: '${{resources.cluster_policies.p.id}}', spark_env_vars: {{DB_PASSWORD: '${{var.pw}}'}}}}
  jobs:
    j:
      parameters: [{{name: db_password, default: hunter2-d}}, {{name: bad name, default: {token}}}]
      environments: [{{environment_key: e, spec: {{client: '1', dependencies: ['--index-url https://ci:hunter2-e@example.com']}}}}]
      tasks: [{{task_key: a.b, environment_key: e, spark_python_task: {{python_file: a.py, parameters: [--password, hunter2-f]}}}}]
  pipelines:
    q: {{serverless: true, configuration: {{url: 'jdbc:sqlserver://db;password=hunter2-g'}}}}"
    ));
    assert_eq!(of_rule(&project.check("").exits(1), "plaintext-secret").len(), 8);
    let formats = ["text", "json", "sarif", "github", "junit"].map(|format| format!("check --format {format}"));
    let mut outputs =
        Vec::from_iter(formats.iter().map(String::as_str).chain(["resolve"]).map(|command| project.run(command)));
    project.write("brickguard.yml", "version: 1\ncloud: aws\nrules: {plaintext-secret: 'off'}\n");
    outputs.push(project.run("check"));
    for run in outputs {
        let shown = run.stdout + &run.stderr;
        assert!(shown.len() > 500 && !shown.contains("hunter2") && !shown.contains(&token), "{shown}");
    }
}
