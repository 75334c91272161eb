//! `guardrails.resources`, and the tags of serverless compute.

use super::{bundle, case, of_rule};
use crate::sandbox::Sandbox;

fn spec(guardrail: &str) -> String {
    format!("version: 1\ncloud: aws\nguardrails:\n  required_tags: []\n  resources:\n    g: {guardrail}\n")
}

const RESOURCES: &str = "variables: {open: {lookup: {job: any}}}
resources:
  jobs:
    bare: {name: bare}
    timed:
      timeout_seconds: 600
      tags: {cost.center: '7'}
      email_notifications: {on_failure: [a@example.com]}
      schedule: {quartz_cron_expression: '0 0 4 * * ?', timezone_id: UTC, pause_status: PAUSED}
      tasks: [{task_key: a, max_retries: 2, notebook_task: {notebook_path: /a}}]
    looping:
      timeout_seconds: 0
      email_notifications: {on_failure: ['']}
      trigger: {periodic: {interval: 1, unit: DAYS}}
      tasks:
        - task_key: each
          max_retries: 0
          for_each_task: {inputs: '[1]', task: {task_key: one, existing_cluster_id: abc, notebook_task: {notebook_path: /a}}}
    open: {timeout_seconds: '${var.open}', description: '${var.open}', email_notifications: '${var.open}'}
  pipelines:
    stream: {serverless: true, continuous: true}
    classic: {channel: PREVIEW}
  sql_warehouses:
    bi: {name: bi, cluster_size: Large, auto_stop_mins: 10}";

#[test]
fn each_guardrail_fails_just_the_resources_that_break_it() {
    let project = bundle(RESOURCES);
    for (guardrail, expected) in [
        ("{kind: job, require: {timeout_seconds: {type: range, minValue: 1}}}", "bare looping open"),
        ("{kind: job, require: {timeout_seconds: {type: range, minValue: 1, isOptional: true}}}", "looping open"),
        ("{kind: job, require: {description: {type: unlimited}}}", "bare timed looping"),
        ("{kind: job, require: {email_notifications.on_failure.0: {type: unlimited}}}", "bare looping open"),
        ("{kind: job, require: {email_notifications: {type: unlimited}}}", "bare looping open"),
        (
            "{kind: job, require: {email_notifications.on_failure.*: {type: regex, pattern: '.*@example.com'}}}",
            "looping open",
        ),
        ("{kind: job, require: {tags.cost.center: {type: fixed, value: 7}}}", "bare looping open"),
        ("{kind: job, require: {trigger: {type: forbidden}}}", "looping"),
        ("{kind: job, require: [{trigger: {type: unlimited}}, {schedule: {type: unlimited}}]}", "bare open"),
        (
            "{kind: job, when: {scheduled: {type: fixed, value: true}}, require: {name: {type: fixed, value: x}}}",
            "timed looping",
        ),
        (
            "{kind: job, when: {serverless: {type: fixed, value: true}}, require: {name: {type: fixed, value: x}}}",
            "timed",
        ),
        (
            "{kind: job, when: {timeout_seconds: {type: range, minValue: 1}}, require: {name: {type: fixed, value: x}}}",
            "timed open",
        ),
        (
            "{kind: job, when: {tasks.*.max_retries: {type: range, minValue: 1}}, require: {name: {type: fixed, value: x}}}",
            "timed",
        ),
        ("{kind: task, require: {existing_cluster_id: {type: forbidden}}}", "looping"),
        (
            "{kind: task, when: {serverless: {type: fixed, value: true}}, require: {max_retries: {type: range, maxValue: 1}}}",
            "timed",
        ),
        ("{kind: pipeline, require: {serverless: {type: fixed, value: true}}}", "classic"),
        (
            "{kind: pipeline, when: {scheduled: {type: fixed, value: true}}, require: {channel: {type: fixed, value: PREVIEW}}}",
            "stream",
        ),
        ("{kind: warehouse, require: {cluster_size: {type: allowlist, values: [Small]}}}", "bi"),
    ] {
        project.write("brickguard.yml", spec(guardrail));
        let run = project.check("databricks.yml");
        let found = of_rule(&run, "custom-guardrail");
        let subjects = found.iter().map(|one| one.strip_prefix("error ").unwrap().split(':').next().unwrap());
        assert_eq!(Vec::from_iter(subjects).join(" "), expected, "{guardrail}\n{}", run.stdout);
    }
}

#[test]
fn a_task_guardrail_reaches_tasks_that_are_not_listed() {
    let main = r#"
resource "databricks_job" "one_task" {
  existing_cluster_id = "abc"
  notebook_task { notebook_path = "/a" }
}
resource "databricks_job" "sound" {
  task {
    task_key = "a"
    notebook_task { notebook_path = "/a" }
  }
}"#;
    let project = bundle("variables: {open: {type: complex}}\nresources: {jobs: {open: {tasks: '${var.open}'}}}");
    project.write("main.tf", main);
    project.write("brickguard.yml", spec("{kind: task, require: {existing_cluster_id: {type: forbidden}}}"));
    let run = project.check("databricks.yml main.tf").exits(1).says("cannot prove");
    assert_eq!(of_rule(&run, "custom-guardrail"), ["error open:4", "error databricks_job.one_task:3"]);
}

#[test]
fn a_guardrail_sees_the_defaults_that_terraform_sends() {
    let main = "resource \"databricks_job\" \"a\" {}\nresource \"databricks_pipeline\" \"b\" {}\n";
    let project = Sandbox::with(&[("main.tf", main)]);
    for (kind, path, value, failures) in [
        ("job", "max_concurrent_runs", "1", 0),
        ("job", "max_concurrent_runs", "2", 1),
        ("pipeline", "channel", "CURRENT", 0),
        ("pipeline", "edition", "ADVANCED", 0),
    ] {
        let guardrail = format!("{{kind: {kind}, require: {{{path}: {{type: fixed, value: {value}}}}}}}");
        project.write("brickguard.yml", spec(&guardrail));
        assert_eq!(of_rule(&project.check("main.tf"), "custom-guardrail").len(), failures, "{guardrail}");
    }
}

#[test]
fn serverless_gpus_and_a_serverless_job_cluster_need_the_tags_too() {
    let project = bundle(
        "resources:
  jobs:
    gpus: {tags: {domain: a}, tasks: [{task_key: a, ai_runtime_task: {experiment: e}}]}
    shared:
      tags: {domain: a}
      job_clusters: [{job_cluster_key: main, serverless_compute_id: abc}]
      tasks: [{task_key: a, job_cluster_key: main, notebook_task: {notebook_path: /a}}]",
    );
    let run = project.check("--require-tag domain --require-tag environment");
    assert_eq!(of_rule(&run, "required-tag"), ["error gpus:5", "error shared:6"]);
}

#[test]
fn a_guardrail_that_could_only_mislead_is_refused() {
    for (guardrail, code, message) in [
        ("{kind: job, require: {timeout_secnds: {type: unlimited}}}", 1, "did you mean `timeout_seconds`?"),
        (
            "{kind: job, when: {sheduled: {type: fixed, value: true}}, require: {name: {type: unlimited}}}",
            1,
            "did you mean `scheduled`?",
        ),
        ("{kind: job, require: {tasks.max_retries: {type: unlimited}}}", 1, "`tasks.*.max_retries`"),
        (
            "{kind: job, require: {email_notifications.on_failure: {type: blocklist, values: [a]}}}",
            1,
            "for each of its items",
        ),
        ("{kind: job, require: {name: {type: regex}}}", 1, "has no `pattern`"),
        ("{kind: job, require: []}", 1, "a map from path to rule"),
        ("{kind: job, require: [{}]}", 1, "a map from path to rule"),
        ("{kind: job, when: scheduled, require: {name: {type: unlimited}}}", 1, "a map from path to rule"),
        ("{kind: job, require: {flux_capacitor: {type: forbidden}}}", 0, "warning[invalid-spec]"),
    ] {
        Sandbox::with(&[("brickguard.yml", &spec(guardrail))]).run("generate").exits(code).says(message);
    }
}

#[test]
fn one_guardrail_can_be_excused_or_lowered_by_its_name() {
    let project = bundle("resources: {jobs: {a: {}, b: {}}}");
    let two = spec(
        "{kind: job, require: {description: {type: unlimited}}}\n    h: {kind: job, require: {queue: {type: forbidden}}}",
    );
    let exception = "exceptions: [{rule: custom-guardrail/g, subject: a, reason: Soon., expires: 2999-01-01}]";
    project.write("brickguard.yml", format!("{two}rules: {{custom-guardrail/h: warning}}\n{exception}\n"));
    let mut found = of_rule(&project.check("databricks.yml"), "custom-guardrail");
    found.sort();
    assert_eq!(found, ["error b:3", "warning a:3", "warning b:3"]);
    project.edit("brickguard.yml", "custom-guardrail/h", "custom-guardrail/hh");
    project.run("check").exits(1).says("there is no guardrail `hh`");
}

#[test]
fn a_finding_on_a_generated_job_names_the_key_that_mends_it() {
    let project = Sandbox::with(&[]);
    for name in ["brickguard.yml", "handwritten/backfill.yml"] {
        project.write(name, crate::docs::read(&format!("policies/{name}")));
    }
    let guardrail =
        "guardrails:\n  resources:\n    short: {kind: job, require: {timeout_seconds: {type: range, maxValue: 600}}}\n";
    project.edit("brickguard.yml", "\nguardrails:\n", &format!("\n{guardrail}"));
    project.run("generate").exits(1).says("the spec generates this job: set `governance.job_timeout_minutes` there");
    project.edit("brickguard.yml", "\ngovernance:\n", "\ngovernance:\n  job_timeout_minutes: 10\n");
    project.run("generate").exits(0);
}

/// An old and a new guardrail, and whether the new one is looser.
const CHANGES: [(&str, &str, bool); 9] = [
    (
        "require: {timeout_seconds: {type: range, minValue: 1}}",
        "require: {timeout_seconds: {type: range, minValue: 1, maxValue: 9}}",
        false,
    ),
    (
        "require: {timeout_seconds: {type: range, minValue: 1}}",
        "require: {timeout_seconds: {type: range, minValue: 0}}",
        true,
    ),
    ("require: {name: {type: unlimited}}", "require: {name: {type: unlimited, isOptional: true}}", true),
    ("require: {name: {type: regex, pattern: 'a.*'}}", "require: {name: {type: regex, pattern: 'ab.*'}}", false),
    (
        "require: {name: {type: unlimited}}",
        "require: [{name: {type: unlimited}}, {description: {type: unlimited}}]",
        true,
    ),
    (
        "require: [{name: {type: unlimited}}, {description: {type: unlimited}}]",
        "require: {description: {type: unlimited}}",
        false,
    ),
    (
        "require: {name: {type: unlimited}}",
        "when: {scheduled: {type: fixed, value: true}}, require: {name: {type: unlimited}}",
        true,
    ),
    (
        "when: {scheduled: {type: fixed, value: true}}, require: {name: {type: unlimited}}",
        "require: {name: {type: unlimited}}",
        false,
    ),
    ("require: {name: {type: unlimited}}", "why: Names help., require: {name: {type: unlimited}}", false),
];

#[test]
fn diff_and_the_snapshot_say_when_a_guardrail_gets_looser() {
    let of = |fields: &str| spec(&format!("{{kind: job, {fields}}}"));
    for (old, new, is_looser) in CHANGES {
        let project = Sandbox::with(&[("old/brickguard.yml", &of(old)), ("new/brickguard.yml", &of(new))]);
        project.run("diff old new --fail-on wider").exits(is_looser.into());
    }
    let project = Sandbox::with(&[("brickguard.yml", &of(CHANGES[1].0))]);
    project.run("generate").exits(0);
    project.run("snapshot --accept").exits(0);
    project.run("check").exits(0);
    project.write("brickguard.yml", of(CHANGES[1].1));
    project.run("generate").exits(0);
    project.run("check").exits(1).says("snapshot-outdated");
}

#[test]
fn serverless_compute_has_the_tags_itself_or_through_a_listed_usage_policy() {
    let run = case("serverless-untagged").check("databricks.yml").exits(1);
    assert_eq!(
        of_rule(&run, "required-tag"),
        ["error serverless:4", "error serverless:4", "error stream:9", "error stream:9"]
    );

    let id = |digit: &str| [8, 4, 4, 4, 12].map(|length| digit.repeat(length)).join("-");
    let [whole, partial, unlisted] = ["a", "b", "c"].map(id);
    let task = "tasks: [{task_key: a, notebook_task: {notebook_path: /a}}]";
    let project = bundle(&format!(
        "resources:
  jobs:
    tagged: {{{task}, tags: {{domain: a, environment: b}}, budget_policy_id: {unlisted}}}
    whole: {{{task}, budget_policy_id: {whole}}}
    both: {{{task}, usage_policy_id: {partial}, tags: {{environment: b}}}}
    partial: {{{task}, budget_policy_id: {partial}, tags: {{environment: ' '}}}}
    unlisted: {{{task}, budget_policy_id: {unlisted}}}
    personal: {{{task}, tags: {{domain: '${{workspace.current_user.short_name}}', environment: b}}}}
    steering: {{tasks: [{{task_key: a, run_job_task: {{job_id: 1}}}}]}}"
    ));
    let policies = format!("{{{whole}: {{domain: a, environment: b}}, {partial}: {{domain: a}}}}");
    project.write("brickguard.yml", format!("version: 1\ncloud: aws\nusage_policies: {policies}\n"));
    assert_eq!(
        project.check("databricks.yml").places(),
        ["required-tag databricks.yml:8 [default]", "unchecked databricks.yml:9 [default]"]
    );
}
