//! `resolve` follows the Databricks CLI.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

fn bundle(text: &str) -> Sandbox {
    Sandbox::with(&[("databricks.yml", &format!("bundle: {{name: shop}}\n{text}"))])
}

fn resolved(text: &str) -> Value {
    bundle(text).run("resolve").exits(0).json()
}

#[test]
fn a_target_merges_into_keyed_lists() {
    let tree = resolved(
        "
variables: {key: {default: main}}
resources:
  jobs:
    etl:
      job_clusters: [{job_cluster_key: main, new_cluster: {node_type_id: a, ssh_public_keys: [one]}}]
      tasks: [{task_key: z}, {task_key: a}]
  pipelines:
    feed: {clusters: [{num_workers: 1}]}
targets:
  prod:
    resources:
      jobs:
        etl:
          job_clusters: [{job_cluster_key: '${var.key}', new_cluster: {node_type_id: b, ssh_public_keys: [two]}}]
      pipelines:
        feed: {clusters: [{label: DEFAULT, node_type_id: c}]}",
    );
    let job = &tree["resources"]["jobs"]["etl"];
    let cluster = json!({"node_type_id": "b", "ssh_public_keys": ["one", "two"], "num_workers": 0});
    assert_eq!(job["job_clusters"], json!([{"job_cluster_key": "main", "new_cluster": cluster}]));
    assert_eq!(job["tasks"], json!([{"task_key": "a"}, {"task_key": "z"}]));
    let clusters = json!([{"label": "default", "num_workers": 1, "node_type_id": "c"}]);
    assert_eq!(tree["resources"]["pipelines"]["feed"]["clusters"], clusters);
}

#[test]
fn values_take_their_fields_types_and_misfits_are_dropped() {
    let run = bundle(
        "
resources:
  clusters:
    lab:
      num_workers: '2'
      autotermination_minutes: 010
      enable_elastic_disk: no
      spark_version: 14.10
      custom_tags: {on: True, empty: ''}
      policy_id: ''
      node_typ_id: a
      autoscale: many",
    )
    .run("resolve")
    .exits(0)
    .says("did you mean `node_type_id`?")
    .says("`autoscale` takes a map");
    let expected = json!({"num_workers": 2, "autotermination_minutes": 10, "enable_elastic_disk": false,
        "spark_version": "14.1", "custom_tags": {"on": "true", "empty": ""}});
    assert_eq!(run.json()["resources"]["clusters"]["lab"], expected);
}

#[test]
fn each_source_of_a_variable_outranks_the_next() {
    let project = bundle(
        "
variables: {a: {default: top}, b: {default: top}, c: {default: top}, d: {default: top}, e: {default: top}}
workspace: {root_path: '/${var.a}/${var.b}/${var.c}/${var.d}/${var.e}'}
targets:
  dev: {variables: {a: target, b: target, c: target, d: target}}",
    );
    project.write(".databricks/bundle/dev/variable-overrides.json", r#"{"a": "file", "b": "file", "c": "file"}"#);
    let environment = [("BUNDLE_VAR_a", "env"), ("BUNDLE_VAR_b", "env")];
    let tree = project.run_with(&environment, "resolve --var a=fl=ag").exits(0).json();
    assert_eq!(tree["workspace"]["file_path"], "/Workspace/fl=ag/env/file/target/top/files");
}

#[test]
fn only_well_formed_references_to_settings_are_replaced() {
    let tree = resolved(
        "
variables:
  list: {default: [{n: 1}, {n: 2}]}
  tail: {default: x}
  a_x: {default: nested}
  found: {lookup: {cluster: lab}}
resources:
  jobs:
    etl:
      name: ${var.list[1].n} ${var.a_${var.tail}} ${bundle.target} [${workspace.profile}]
      description: $HOME ${HOME} ${var._x} ${ var.tail } {{job.id}} ${var.found} ${resources.jobs.etl.name}",
    );
    let job = &tree["resources"]["jobs"]["etl"];
    assert_eq!(job["name"], "2 nested default []");
    let plain = "$HOME ${HOME} ${var._x} ${ var.tail } {{job.id}} ${var.found} ${resources.jobs.etl.name}";
    assert_eq!(job["description"], plain);
}

#[test]
fn includes_match_one_level_in_byte_order() {
    let project = bundle("include: ['r/**/*.yml', 'r/a/B.yml']\nsync: {exclude: [root]}");
    for name in ["r/top", "r/a/a", "r/a/B", "r/a/.hidden", "r/a/deep/x"] {
        project.write(&format!("{name}.yml"), format!("sync: {{exclude: [{name}]}}"));
    }
    let tree = project.run("-C r/a resolve").exits(0).json();
    assert_eq!(tree["sync"]["exclude"], json!(["root", "r/a/.hidden", "r/a/B", "r/a/a"]));
}

#[test]
fn development_mode_and_presets_reach_all_but_job_clusters() {
    let tree = resolved(
        "
workspace: {host: 'https://1.gcp.databricks.com'}
presets: {tags: {team: r&d}}
resources:
  jobs:
    etl:
      name: etl
      schedule: {quartz_cron_expression: 0 0 * * * ?}
      job_clusters: [{job_cluster_key: main, new_cluster: {num_workers: 1}}]
      tasks: [{task_key: a, job_cluster_key: main}, {task_key: b}]
  clusters: {lab: {cluster_name: lab}}
  schemas: {raw: {name: raw, catalog_name: main}}
targets:
  dev: {mode: development, cluster_id: abc}",
    );
    let (resources, user) = (&tree["resources"], "${workspace.current_user.short_name}");
    let job = &resources["jobs"]["etl"];
    assert_eq!(job["name"], format!("[dev {user}] etl"));
    assert_eq!(job["tags"], json!({"dev": user, "team": "r&d"}));
    assert_eq!(job["schedule"]["pause_status"], "PAUSED");
    assert_eq!(job["job_clusters"][0]["new_cluster"], json!({"num_workers": 1}));
    assert_eq!(job["tasks"], json!([{"task_key": "a", "existing_cluster_id": "abc"}, {"task_key": "b"}]));
    assert_eq!(resources["clusters"]["lab"]["custom_tags"], json!({"dev": user, "team": "r_d"}));
    assert_eq!(resources["schemas"]["raw"]["name"], format!("dev_{user}_raw"));
}

#[test]
fn a_pool_removes_what_it_decides_but_not_inside_for_each() {
    let tree = resolved(
        "
definitions:
  pooled: &pooled {instance_pool_id: p, node_type_id: a, aws_attributes: {zone_id: z, instance_profile_arn: arn}}
resources:
  jobs:
    etl:
      tasks:
        - {task_key: a, new_cluster: *pooled}
        - {task_key: b, for_each_task: {task: {task_key: c, new_cluster: *pooled}}}
        - {task_key: d, new_cluster: {driver_instance_pool_id: p}}",
    );
    let tasks = &tree["resources"]["jobs"]["etl"]["tasks"];
    let tidied = json!({"instance_pool_id": "p", "aws_attributes": {"instance_profile_arn": "arn"}});
    assert_eq!(tasks[0]["new_cluster"], tidied);
    assert_eq!(tasks[1]["for_each_task"]["task"]["new_cluster"]["node_type_id"], "a");
    assert_eq!(tasks[2]["new_cluster"], json!({}));
}

#[test]
fn it_fails_where_the_cli_fails() {
    for (text, arguments, message) in [
        ("include: [gone.yml]", "", "no such file"),
        ("include: [/etc/a.yml]", "", "is absolute"),
        ("targets: {a: , b: }", "", "no target is the default"),
        ("targets: {a: {default: true}, b: {default: true}}", "", "several targets"),
        ("targets: {prod: }", "-t prd", "did you mean `prod`?"),
        ("targets: {a: }\nenvironments: {b: }", "", "old name"),
        ("targets: {a: {mode: test}}", "", "cannot be `test`"),
        ("targets: {a: {variables: {x: 1}}}", "", "`x` is not declared"),
        ("variables: {unused: }", "", "`unused` has no value"),
        ("variables: {a: }", "--var a=1,a=2", "twice"),
        ("", "--var a=1", "`a` is not declared"),
        ("variables: {a: {type: complex, default: {}}}", "--var a=1", "is complex"),
        ("variables: {a: {default: {}}, b: {default: 'x${var.a}'}}", "", "cannot be part of a string"),
        ("variables: {a: {default: '${var.b}'}, b: {default: 'x${var.a}'}}", "", "cycle: `var.a`, `var.b`"),
        ("variables: {a: {default: '${bundle.nme}'}}", "", "does not exist"),
        ("variables: {h: {default: x}}\nworkspace: {host: '${var.h}'}", "", "in a host"),
        ("definitions: &a [*a]", "", "inside its own anchor"),
        ("run_as: {user_name: a, service_principal_name: b}", "", "exactly one identity"),
        ("resources: {jobs: {a: {}}, pipelines: {a: {}}}", "", "have the key `a`"),
        ("resources: {jobs: {a: }}", "", "`a` is empty"),
        ("resources: {jobs: {a: {tasks: [{task_key: t, spark_python_task: {}}]}}}", "", "`t` has no compute"),
        ("resources: {cluster_policies: {a: {definition: [1]}}}", "", "this is a list"),
        (
            "variables: {n: {default: 1}}\nresources: {clusters: {a: {num_workers: 2}}}\n\
             targets: {t: {resources: {clusters: {a: {num_workers: '${var.n}'}}}}}",
            "",
            "cannot merge a string over a number",
        ),
    ] {
        let run = bundle(text).run(&format!("resolve {arguments}")).exits(1).says(message);
        assert_eq!(run.stdout, "");
    }
    Sandbox::with(&[("databricks.yml", "")]).run("resolve").exits(1).says("the root file is empty");
    Sandbox::with(&[]).run("resolve").exits(2).says("no databricks.yml");
}

#[test]
fn variables_that_multiply_stop_at_the_limit() {
    for copies in ["'${var.P}${var.P}${var.P}${var.P}'", "['${var.P}', '${var.P}', '${var.P}', '${var.P}']"] {
        let levels = (1..30).map(|n| format!("  v{n}: {{default: {}}}\n", copies.replace('P', &format!("v{}", n - 1))));
        let text = format!("variables:\n  v0: {{default: {}}}\n{}", "x".repeat(4000), levels.collect::<String>());
        bundle(&text).run("resolve").exits(1).says("which is the limit");
    }
}

#[test]
fn names_of_the_bundles_own_schemas_and_paths_are_rewritten() {
    let tree = resolved(
        "
workspace: {root_path: /Shared/shop}
resources:
  schemas: {raw: {catalog_name: main, name: raw}}
  volumes:
    ours: {catalog_name: main, schema_name: raw, comment: '/Workspace/${workspace.file_path}/a'}
    theirs: {catalog_name: other, schema_name: raw}",
    );
    let volumes = &tree["resources"]["volumes"];
    assert_eq!(volumes["ours"]["schema_name"], "${resources.schemas.raw.name}");
    assert_eq!(volumes["ours"]["comment"], "/Workspace/Shared/shop/files/a");
    assert_eq!(volumes["theirs"]["schema_name"], "raw");
}
