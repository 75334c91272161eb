//! Clusters against their policies and the guardrails, at the right line and target.

use super::{FOR_JOBS, finds_as_marked, project};
use crate::sandbox::Sandbox;

const SINGLE_NODE: &str = r#""cluster_type": {"type": "fixed", "value": "job"},
          "num_workers": {"type": "fixed", "value": 0},
          "spark_conf.spark.databricks.cluster.profile": {"type": "fixed", "value": "singleNode"},
          "spark_conf.spark.master": {"type": "fixed", "value": "local[*]"},
          "custom_tags.ResourceClass": {"type": "fixed", "value": "SingleNode"}"#;

/// A job whose one cluster has these lines, and the policy.
fn job(lines: &[&str]) -> String {
    let lines: String = lines.iter().map(|line| format!("\n            {line}")).collect();
    format!(
        "
resources:
  jobs:
    etl:
      tasks: [{{task_key: first, run_job_task: {{job_id: 1}}}}]
      job_clusters:
        - job_cluster_key: main
          new_cluster:
            policy_id: POLICY{lines}"
    )
}

#[test]
fn a_node_type_set_only_in_prod_shows_both_ends() {
    let targets = "
variables:
  node: {default: m5.xlarge}
targets:
  dev:
  prod:
    variables:
      node: m5.24xlarge # <- policy-violation [prod]";
    let project = project(FOR_JOBS, &(job(&["node_type_id: ${var.node}"]) + targets));
    let finding = finds_as_marked(&project, "").exits(1).only("policy-violation");
    assert_eq!((&finding["subject"], &finding["attribute"]), (&"etl/main".into(), &"node_type_id".into()));
    project.run("check").says("node: m5.24xlarge").says("policy.yml:5");
    project.check("-t dev").exits(0);
    project.check("-t prod --var node=m5.2xlarge").exits(0);
    assert_eq!(project.check("-t dev --var node=c5.xlarge").only("policy-violation")["line"], 12);
}

#[test]
fn the_same_fault_in_several_targets_reads_as_one() {
    let text = job(&["node_type_id: m5.xlarge", "num_workers: 9"]) + "\ntargets: {dev: , test: , prod: }";
    let project = project(FOR_JOBS, &text);
    assert_eq!(project.check("").count("policy-violation"), 3);
    assert_eq!(project.run("check").exits(1).stdout.matches("`num_workers` is 9").count(), 1);
}

#[test]
fn a_targets_complex_variable_drops_the_policy() {
    let text = "
variables:
  cluster:
    type: complex
    default: {policy_id: POLICY, node_type_id: m5.xlarge}
resources:
  jobs:
    etl:
      tags: {domain: sales, environment: any}
      job_clusters: [{job_cluster_key: main, new_cluster: '${var.cluster}'}]
targets:
  dev:
  prod:
    variables:
      cluster: # <- policy-missing [prod]
        node_type_id: m5.2xlarge
        data_security_mode: SINGLE_USER";
    finds_as_marked(&project(FOR_JOBS, text), "").exits(1);
}

#[test]
fn each_of_the_five_places_is_checked() {
    let text = "
definitions:
  ok: &ok {node_type_id: m5.xlarge, custom_tags: {domain: a, environment: b}, data_security_mode: SINGLE_USER}
resources:
  clusters:
    lab: {<<: *ok, autotermination_minutes: 20} # <- policy-missing
  jobs:
    etl:
      tags: {domain: a, environment: b}
      job_clusters:
        - job_cluster_key: main
          new_cluster: *ok # <- policy-missing
      tasks:
        - task_key: own
          new_cluster: *ok # <- policy-missing
        - task_key: loop
          for_each_task:
            task:
              task_key: step
              new_cluster:
                policy_id: POLICY
                node_type_id: m5.xlarge
                num_workers: 50 # <- policy-violation
        - {task_key: serverless, notebook_task: {notebook_path: a}}
  pipelines:
    feed:
      name: feed
      libraries: [{file: {path: /a.py}}]
      tags: {domain: a, environment: b}
      clusters:
        - node_type_id: m5.xlarge # <- policy-missing
    bare: # <- policy-missing
      name: bare
      libraries: [{file: {path: /a.py}}]
      tags: {domain: a, environment: b}
    modern:
      name: modern
      libraries: [{file: {path: /a.py}}]
      serverless: true
      catalog: c
      schema: s
      tags: {domain: a, environment: b}";
    let project = project(FOR_JOBS, text);
    project.write("brickguard.yml", "version: 1\ncloud: aws\n");
    let run = finds_as_marked(&project, "");
    assert_eq!(run.json()["checked"]["clusters"], 6);
    assert_eq!(run.count("classic-compute"), 5);
}

#[test]
fn the_cli_sends_sixty_idle_minutes() {
    let policy = r#""cluster_type": {"type": "fixed", "value": "all-purpose"},
          "num_workers": {"type": "range", "maxValue": 4}, "autotermination_minutes": {"type": "fixed", "value": 30}"#;
    let text = "
resources:
  clusters:
    lab: # <- policy-violation
      policy_id: POLICY
      node_type_id: m5.xlarge
    tidy: {policy_id: POLICY, node_type_id: m5.xlarge, autotermination_minutes: 30}";
    finds_as_marked(&project(policy, text), "").says("it is sent as 60");
}

#[test]
fn a_field_that_the_cli_drops_is_an_error_in_its_own_target() {
    let targets = "
targets:
  dev:
  prod:
    resources:
      jobs:
        etl:
          descripton: harmless # <- bundle-invalid [prod]
          job_clusters:
            - job_cluster_key: main
              new_cluster:
                num_worker: 2 # <- bundle-invalid [prod]
                spark_conf: [a] # <- bundle-invalid [prod]
          tasks:
            - task_key: a
              new_clutser: {} # <- bundle-invalid [prod]
              policy_id: ABC # <- bundle-invalid [prod]";
    let project = project(FOR_JOBS, &(job(&["node_type_id: m5.xlarge"]) + targets));
    finds_as_marked(&project, "").exits(1).says("did you mean `num_workers`?");
    project.check("-t dev").exits(0);
}

#[test]
fn a_single_node_policy_admits_no_workers_and_refuses_autoscaling() {
    for size in ["num_workers: 0", "spark_version: 17.3.x-scala2.13"] {
        finds_as_marked(&project(SINGLE_NODE, &job(&["node_type_id: m5.xlarge", size])), "").exits(0);
    }
    let lines = ["node_type_id: m5.xlarge", "autoscale: # <- policy-violation", "  min_workers: 1", "  max_workers: 2"];
    finds_as_marked(&project(SINGLE_NODE, &job(&lines)), "").exits(1);
}

#[test]
fn what_belongs_to_another_cloud_or_kind_is_named() {
    let lines = [
        "node_type_id: m5.xlarge",
        "aws_attributes: {availability: SPOT}",
        "azure_attributes: {availability: SPOT_AZURE} # <- cloud-mismatch",
        "autotermination_minutes: 20 # <- job-auto-termination",
        "custom_tags: {'a*b': c} # <- invalid-tag",
    ];
    finds_as_marked(&project(FOR_JOBS, &job(&lines)), "").exits(1);
}

#[test]
fn a_default_value_counts_only_when_the_cluster_asks_for_it() {
    let policy = format!(r#"{FOR_JOBS}, "custom_tags.team": {{"type": "unlimited", "defaultValue": "data"}}"#);
    let asks = job(&["node_type_id: m5.xlarge", "apply_policy_default_values: true"]);
    finds_as_marked(&project(&policy, &asks), "").exits(0);

    let silent = job(&["node_type_id: m5.xlarge"]).replace("new_cluster:", "new_cluster: # <- policy-violation");
    finds_as_marked(&project(&policy, &silent), "").exits(1).says("apply_policy_default_values");

    let undecided = job(&["node_type_id: m5.xlarge", "apply_policy_default_values: ${var.asks} # <- unchecked"]);
    finds_as_marked(&project(&policy, &(undecided + "\nvariables: {asks: }")), "").exits(0);

    // Whether a job's tag satisfies the policy is unconfirmed, so that is only a warning.
    finds_as_marked(&project(&policy, &format!("{silent}\n      tags: {{team: data}}")), "").exits(0);
}

#[test]
fn a_default_for_idle_minutes_breaks_a_job_cluster() {
    let idle = r#""autotermination_minutes": {"type": "unlimited", "isOptional": true, "defaultValue": 20}"#;
    let text = job(&["node_type_id: m5.xlarge", "apply_policy_default_values: true"]);
    assert_eq!(project(&format!("{FOR_JOBS}, {idle}"), &text).check("").only("policy-violation")["line"], 13);
}

#[test]
fn only_what_depends_on_an_unknown_is_unchecked() {
    let lines = [
        "node_type_id: ${var.node} # <- unchecked",
        "single_user_name: ${workspace.current_user.userName}",
        "num_workers: 9 # <- policy-violation",
    ];
    let more = "
    hidden:
      tasks: ${var.tasks} # <- unchecked
variables: {node: , tasks: {type: complex}, unused: }
python:
  mutators: ['mutators:tune'] # <- unchecked";
    let run = finds_as_marked(&project(FOR_JOBS, &(job(&lines) + more)), "").says("variable `node` has no value");
    assert_eq!(run.json()["unchecked"], 3);
}

#[test]
fn an_unknown_in_a_policy_is_that_guardrails_error() {
    let project = project(FOR_JOBS, "\nvariables: {mode: }");
    project.edit("policy.yml", "SINGLE_USER", "${var.mode}");
    assert_eq!(project.check("").exits(1).rules(), ["access-mode"]);
    project.check("--var mode=SINGLE_USER").exits(0);

    project.edit("policy.yml", "definition: {", "definition: |\n          {");
    assert_eq!(project.check("").exits(1).rules(), ["access-mode"]);
}

#[test]
fn the_specs_own_guardrails_bind_clusters() {
    let text = "
resources:
  clusters:
    lab:
      policy_id: ABC # <- unchecked
      autotermination_minutes: 20
      node_type_id: m5.24xlarge
      num_workers: 100 # <- cost-ceiling
      docker_image: {url: a} # <- custom-guardrail";
    let project = project(FOR_JOBS, text);
    let guardrails = "{max_dbus_per_hour: 50, custom: {no-containers: {docker_image.url: {type: forbidden}}}}";
    project.edit("policy.yml", r#""cluster_type""#, r#""docker_image.url": {"type": "forbidden"}, "cluster_type""#);
    project.write("brickguard.yml", format!("version: 1\ncloud: aws\nguardrails: {guardrails}"));
    finds_as_marked(&project, "databricks.yml").says("the guardrail `no-containers` forbids");
}

#[test]
fn cycles_are_errors() {
    for (variables, message) in [
        ("{a: {default: '${var.b}'}, b: {default: '${var.a}'}}", "in a cycle"),
        ("{a: {default: {x: '${var.b}', y: '${var.b}'}}, b: {default: ['${var.a}', '${var.a}']}}", "is a cycle"),
    ] {
        project(FOR_JOBS, &format!("\nvariables: {variables}")).check("").exits(1).says(message);
    }
}

#[test]
fn many_bundles_are_checked_in_one_run_and_a_stray_file_is_named() {
    let root = "bundle: {name: a}\ninclude: ['resources/**/*.yml']\n";
    let job = "resources:\n  jobs:\n    etl: {name: etl}\n";
    let project = Sandbox::with(&[
        ("a/databricks.yml", root),
        ("a/resources/daily/etl.yml", job),
        ("a/resources/missed.yml", job),
        ("b/databricks.yml", root),
        ("b/resources/daily/broken.yml", "resources:\n  jobs:\n    etl:\n      name: a\n     tags: {}\n"),
        ("b/resources/daily/sql.yml", "resources:\n  sql_warehouses:\n    bi: {name: bi}\n"),
    ]);
    let expected = [
        "not-included a/resources/missed.yml:1",
        "syntax b/resources/daily/broken.yml:5",
        "warehouse-auto-stop b/resources/daily/sql.yml:3 [default]",
    ];
    assert_eq!(project.check("--cloud aws").exits(1).places(), expected);
}

#[test]
fn a_bundle_saved_on_windows_reads_the_same() {
    let project = project(FOR_JOBS, &job(&["node_type_id: m5.xlarge", "num_workers: 9 # <- policy-violation"]));
    let expected = finds_as_marked(&project, "").stdout;
    let text = format!("\u{feff}{}", project.read("databricks.yml").replace('\n', "\r\n"));
    for bytes in [text.clone().into_bytes(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        project.write("databricks.yml", bytes);
        assert_eq!(project.check("").stdout, expected);
    }
}

#[test]
fn a_blocked_access_mode_is_refused_whatever_its_alias_does() {
    let project = project(FOR_JOBS, &job(&["node_type_id: m5.xlarge", "data_security_mode: SINGLE_USER"]));
    project.edit("policy.yml", r#""fixed", "value": "SINGLE_USER""#, r#""blocklist", "values": ["SINGLE_USER"]"#);
    assert_eq!(project.check("").only("policy-violation")["severity"], "error");
}

#[test]
fn a_tag_that_defaults_to_empty_is_the_clusters_fault() {
    let project = project(FOR_JOBS, &job(&["node_type_id: m5.xlarge", "apply_policy_default_values: true"]));
    project.edit("policy.yml", r#""fixed", "value": "sales""#, r#""unlimited", "defaultValue": "sales""#);
    project.check("").exits(0);
    project.edit("policy.yml", "sales", "");
    assert_eq!(project.check("--require-tag domain").exits(1).only("required-tag")["file"], "databricks.yml");
}

#[test]
fn a_policy_out_of_sight_does_not_answer_for_the_dbus() {
    let text = job(&["node_type_id: m5.xlarge", "num_workers: 50 # <- custom-guardrail"]);
    let project = project(FOR_JOBS, &text.replace("POLICY", "ABC # <- unchecked"));
    let guardrails = "{custom: {small: {dbus_per_hour: {type: range, maxValue: 30}}}}";
    project.write("brickguard.yml", format!("version: 1\ncloud: aws\nguardrails: {guardrails}"));
    finds_as_marked(&project, "").exits(1);
}

#[test]
fn an_ingestion_pipeline_is_serverless_only_if_it_surely_lists_no_cluster() {
    let text = "
variables: {clusters: {type: complex}}
resources:
  pipelines:
    managed: {name: a, tags: {team: a}, ingestion_definition: {connection_name: crm}}
    unknown:
      name: b
      tags: {team: a}
      ingestion_definition: {connection_name: crm}
      clusters: ${var.clusters}";
    assert_eq!(project(FOR_JOBS, text).check("").only("unchecked")["subject"], "unknown/default");
}
