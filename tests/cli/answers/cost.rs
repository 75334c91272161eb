//! Dollars, against figures worked out on paper from the price lists.

use serde_json::{Value, json};

use super::{named, rows};
use crate::sandbox::Sandbox;

const BUNDLE: &str = "
bundle: {name: shop}
resources:
  jobs:
    scheduled:
      timeout_seconds: 1800
      schedule: {quartz_cron_expression: 0 0 0/6 * * ?, timezone_id: UTC}
      tasks: [{task_key: t, new_cluster: {spark_version: 17.3.x-scala2.13, node_type_id: NODE, num_workers: 3}}]
    continuous:
      continuous: {pause_status: UNPAUSED}
      job_clusters:
        - job_cluster_key: main
          new_cluster:
            spark_version: 17.3.x-scala2.13
            node_type_id: NODE
            runtime_engine: PHOTON
            autoscale: {min_workers: 1, max_workers: 2}
        - {job_cluster_key: unused, new_cluster: {node_type_id: NODE, num_workers: 50}}
      tasks: [{task_key: a, job_cluster_key: main}, {task_key: b, job_cluster_key: main}]
  clusters:
    photon:
      spark_version: 17.3.x-scala2.13
      node_type_id: NODE
      num_workers: 1
      runtime_engine: PHOTON
      autotermination_minutes: 0
  sql_warehouses:
    pro: {name: pro, cluster_size: Small, warehouse_type: PRO, auto_stop_mins: 0, max_num_clusters: 2}
    serverless: {name: serverless, cluster_size: Medium, enable_serverless_compute: true, auto_stop_mins: 0}
  pipelines:
    stream: {name: stream, edition: CORE, continuous: true, clusters: [{node_type_id: NODE, num_workers: 1}]}
";

fn dollars(sandbox: &Sandbox, command: &str, name: &str) -> Value {
    let rows = rows(sandbox, command);
    json!([named(&rows, name)["usd_per_hour"], named(&rows, name)["max_usd_per_month"]])
}

/// One machine's DBUs and dollars: m5d.xlarge 0.69 and 0.226, Standard_D4ds_v5 1 and 0.226, n2-standard-4 0.72 and
/// 0.194236. The scheduled job runs 4 x 365 / 12 times for half an hour, which is 60.8333 hours; the rest run for 730.
#[test]
fn each_workload_costs_what_was_worked_out_on_each_cloud() {
    let worked_out = [
        // 4 x (0.69 x 0.15 + 0.226); 3 x (0.69 x 2.9 x 0.15 + 0.226); 2 x (0.69 x 2 x 0.55 + 0.226);
        // 2 x (12 x 0.55 + 1.248 + 4 x 0.624); 2 x (0.69 x 0.20 + 0.226)
        (
            "aws",
            "m5d.xlarge",
            [[1.318, 80.18], [1.57845, 1152.27], [1.97, 1438.1], [20.688, 15102.24], [0.728, 531.44]],
        ),
        // 4 x (0.30 + 0.226); 3 x (2.5 x 0.30 + 0.226); 2 x (2 x 0.55 + 0.226);
        // 2 x (12 x 0.55 + 1.152 + 4 x 0.576); 2 x (0.30 + 0.226)
        (
            "azure",
            "Standard_D4ds_v5",
            [[2.104, 127.99], [2.928, 2137.44], [2.652, 1935.96], [20.112, 14681.76], [1.052, 767.96]],
        ),
        // 4 x (0.72 x 0.15 + 0.194236); 3 x (0.72 x 2.5 x 0.15 + 0.194236); 2 x (0.72 x 2 x 0.55 + 0.194236);
        // 2 x (12 x 0.55 + 1.048112 + 4 x 0.524056); 2 x (0.72 x 0.20 + 0.194236)
        (
            "gcp",
            "n2-standard-4",
            [[1.208944, 73.54], [1.392708, 1016.68], [1.972472, 1439.9], [19.488672, 14226.73], [0.676472, 493.82]],
        ),
    ];
    for (cloud, node_type, figures) in worked_out {
        let sandbox = Sandbox::with(&[("databricks.yml", &BUNDLE.replace("NODE", node_type))]);
        let things = [
            ("jobs", "scheduled"),
            ("jobs", "continuous"),
            ("clusters", "photon"),
            ("warehouses", "pro"),
            ("pipelines", "stream"),
        ];
        for ((kind, name), [hour, month]) in things.into_iter().zip(figures) {
            let listed = dollars(&sandbox, &format!("list {kind} --cloud {cloud}"), name);
            let is_right = (listed[0].as_f64().unwrap() - hour).abs() < 0.0001 && listed[1] == month;
            assert!(is_right, "{name} on {cloud}: {listed} is not [{hour}, {month}]");
        }
        // 24 x 0.70, and no machines.
        assert_eq!(
            dollars(&sandbox, &format!("list warehouses --cloud {cloud}"), "serverless"),
            json!([16.8, 12264.0])
        );
    }
}

#[test]
fn the_specs_prices_replace_the_list() {
    let sandbox = Sandbox::with(&[("databricks.yml", &BUNDLE.replace("NODE", "m5d.xlarge"))]);
    let hourly_with = |prices: &str| {
        sandbox.write("brickguard.yml", format!("version: 1\ncloud: aws\nprices: {prices}\n"));
        dollars(&sandbox, "list jobs", "scheduled")[0].clone()
    };
    // 2.76 DBUs, and 0.904 for the machines.
    assert_eq!(hourly_with("{tier: enterprise}"), 1.456);
    assert_eq!(hourly_with("{tier: enterprise, discount: 0.5}"), 1.18);
    assert_eq!(hourly_with("{discount: 0.5, dbu: {jobs: 1}}"), 3.664);
    for (prices, help) in [("{discount: 20}", "write 0.2 for 20%"), ("{dbu: {jobs: 0}}", "above 0")] {
        sandbox.write("brickguard.yml", format!("version: 1\ncloud: aws\nprices: {prices}\n"));
        sandbox.run("list jobs").exits(1).says(help);
    }
}

#[test]
fn a_teams_spec_inherits_the_prices_and_cannot_set_them() {
    let sandbox = Sandbox::with(&[
        ("platform/brickguard.yml", "version: 1\ncloud: aws\nprices: {dbu: {jobs: 1}}\n"),
        ("team/brickguard.yml", "version: 1\nextends: ../platform/brickguard.yml\n"),
        ("team/databricks.yml", &BUNDLE.replace("NODE", "m5d.xlarge")),
    ]);
    assert_eq!(dollars(&sandbox, "-C team list jobs", "scheduled")[0], 3.664);
    sandbox.edit("team/brickguard.yml", "version: 1\n", "version: 1\nprices: {discount: 0.99}\n");
    sandbox.run("-C team list jobs").exits(1).says("error[invalid-spec]").says("prices");
}

#[test]
fn a_month_is_given_only_where_the_files_determine_it() {
    let cluster = "new_cluster: {node_type_id: m5d.xlarge, num_workers: 3}";
    let daily = "schedule: {quartz_cron_expression: 0 0 3 * * ?, timezone_id: UTC}";
    let often = "schedule: {quartz_cron_expression: 0 0/5 * * * ?, timezone_id: UTC}";
    let bundle = format!(
        "
bundle: {{name: shop}}
resources:
  sql_warehouses:
    busy: {{name: busy, cluster_size: 2X-Small, enable_serverless_compute: true, auto_stop_mins: 10}}
    quiet: {{name: quiet, cluster_size: 2X-Small, enable_serverless_compute: true, auto_stop_mins: 10}}
  jobs:
    manual: {{timeout_seconds: 3600, tasks: [{{task_key: t, {cluster}}}]}}
    endless: {{{daily}, tasks: [{{task_key: t, {cluster}}}]}}
    retried: {{{daily}, tasks: [{{task_key: t, timeout_seconds: 1800, max_retries: 1, {cluster}}}]}}
    overlapping: {{{often}, timeout_seconds: 3600, tasks: [{{task_key: t, {cluster}}}]}}
    paused: {{continuous: {{pause_status: PAUSED}}, tasks: [{{task_key: t, {cluster}}}]}}
    mixed:
      {daily}
      timeout_seconds: 3600
      tasks: [{{task_key: t, {cluster}}}, {{task_key: s, notebook_task: {{notebook_path: /a}}}}]
    poll: {{{often}, tasks: [{{task_key: t, sql_task: {{warehouse_id: '${{resources.sql_warehouses.busy.id}}'}}}}]}}
    report:
      {daily}
      timeout_seconds: 1200
      tasks: [{{task_key: t, sql_task: {{warehouse_id: '${{resources.sql_warehouses.quiet.id}}'}}}}]
"
    );
    let sandbox = Sandbox::with(&[("databricks.yml", &bundle)]);
    let jobs = rows(&sandbox, "list jobs");
    let month = |name| json!([named(&jobs, name)["max_usd_per_month"], named(&jobs, name)["known_max_usd_per_month"]]);
    assert_eq!([month("manual"), month("endless"), month("poll")], [(); 3].map(|()| json!([null, null])));
    // 1.318 an hour: for one hour a day, and for the whole month since one run waits for another.
    assert_eq!(month("retried"), json!([40.09, 40.09]));
    assert_eq!(month("overlapping"), json!([962.14, 962.14]));
    assert_eq!(month("paused"), json!([0.0, 0.0]));
    assert_eq!(month("mixed"), json!([null, 40.09]));
    assert_eq!(named(&jobs, "mixed")["unknown"], json!(["serverless work"]));
    // 2.80 an hour, for 20 minutes and 10 idle ones a day.
    assert_eq!(month("report"), json!([42.58, 42.58]));
    assert_eq!(dollars(&sandbox, "list warehouses", "busy"), json!([2.8, 2044.0]));
    assert_eq!(dollars(&sandbox, "list warehouses", "quiet"), json!([2.8, null]));
    sandbox.run("list jobs").says("at least 40.09").says("up to $1084.90, plus an unknown amount for 4 of 8");
}

#[test]
fn a_loop_costs_a_cluster_for_each_run_at_once() {
    let bundle = "
bundle: {name: shop}
variables: {at_once: {}}
resources:
  jobs:
    each:
      tasks:
        - task_key: outer
          for_each_task:
            inputs: '[1, 2]'
            concurrency: ${var.at_once}
            task: {task_key: inner, new_cluster: {node_type_id: m5d.xlarge, num_workers: 3}}
";
    let sandbox = Sandbox::with(&[("databricks.yml", bundle)]);
    let hour = |command: &str| {
        let job = rows(&sandbox, command).remove(0);
        json!([job["usd_per_hour"], job["known_usd_per_hour"]])
    };
    assert_eq!(hour("list jobs --var at_once=10"), json!([13.18, 13.18]));
    assert_eq!(hour("list jobs"), json!([null, 1.318]));
}

#[test]
fn a_policys_ceiling_keeps_to_its_dbus_and_an_unpriced_type_hides_nothing() {
    let policy = |types: &str, more: &str| {
        format!(
            r#"{{"cluster_type": {{"type": "fixed", "value": "job"}}, "instance_pool_id": {{"type": "forbidden"}},
            "runtime_engine": {{"type": "fixed", "value": "STANDARD"}}, {more}
            "node_type_id": {{"type": "allowlist", "values": [{types}]}},
            "driver_node_type_id": {{"type": "allowlist", "values": [{types}]}},
            "num_workers": {{"type": "range", "maxValue": 9}}, "autoscale.max_workers": {{"type": "range", "maxValue": 9}}}}"#
        )
    };
    let sandbox = Sandbox::with(&[
        ("plain.json", &policy(r#""m5d.xlarge""#, "")),
        ("capped.json", &policy(r#""m5d.xlarge""#, r#""dbus_per_hour": {"type": "range", "maxValue": 2.76},"#)),
        ("fleet.json", &policy(r#""m5d.xlarge", "md-fleet.xlarge""#, "")),
    ]);
    let policies = rows(&sandbox, "list policies --cloud aws");
    let hour = |name| json!([named(&policies, name)["usd_per_hour"], named(&policies, name)["known_usd_per_hour"]]);
    // 0.3295 for each machine.
    assert_eq!(hour("plain.json"), json!([3.295, 3.295]));
    assert_eq!(hour("capped.json"), json!([1.318, 1.318]));
    assert_eq!(hour("fleet.json"), json!([null, 3.295]));
    assert_eq!(named(&policies, "fleet.json")["unknown"], json!(["no price for md-fleet.xlarge"]));
}

#[test]
fn the_overview_prices_what_it_can_of_a_selector() {
    let spec = "version: 1\ncloud: aws\ntags: {domain: sales, environment: prod}\nguardrails: {max_dbus_per_hour: 150}
personas: {a: {template: single-node, node_types: [m5d.xlarge, md-fleet.xlarge]}}";
    let sandbox = Sandbox::with(&[("brickguard.yml", spec)]);
    sandbox.run("generate").exits(0);
    // With Photon, 0.69 x 2 DBUs at 0.55, and 0.226 for the machine.
    let overview = sandbox.read("generated/OVERVIEW.md");
    assert!(overview.contains("| at least 1.38 | at least $0.98; 1 type unpriced |"), "{overview}");
}

#[test]
fn a_terraform_case_has_the_prices_of_its_environment() {
    let spec = "version: 1\ncloud: aws\nenvironments: {dev: {}, prod: {prices: {dbu: {sql_serverless: 2}}}}\n";
    let root = "variable \"size\" {}\nresource \"databricks_sql_endpoint\" \"bi\" {\n  name = \"bi\"\n  cluster_size = var.size\n  \
                auto_stop_mins = 0\n  enable_serverless_compute = true\n}\n";
    let sandbox = Sandbox::with(&[]);
    for (side, size) in [("old", "2X-Small"), ("new", "X-Small")] {
        sandbox.write(&format!("{side}/brickguard.yml"), spec);
        sandbox.write(&format!("{side}/main.tf"), root);
        sandbox.write(&format!("{side}/prod.tfvars"), format!("size = \"{size}\"\n"));
    }
    // 4 DBUs, and then 6, at $2.
    assert_eq!(dollars(&sandbox, "-C old list warehouses -t prod", "bi"), json!([8.0, 5840.0]));
    sandbox.run("diff old new").says("Cost: +$4.00 an hour and +$2920.00 a month");
}
