//! One policy in each form that it is kept in, and the secrets that some forms hold.

use serde_json::{Value, json};

use super::plans::{change, plan};
use super::{as_yaml, resource, sound, sound_but};
use crate::sandbox::Sandbox;

fn policy(arguments: &str) -> String {
    resource("cluster_policy", "p", &["name = \"p\"", arguments])
}

fn planned(definition: &Value) -> Value {
    json!({"name": "p", "definition": definition.to_string()})
}

#[test]
fn every_form_gets_the_same_findings() {
    let faulty = sound_but(json!({
        "autotermination_minutes": {"type": "range", "maxValue": 120},
        "data_security_mode": {"type": "regex", "pattern": "SINGLE_USER|NONE"},
        "node_type_id": {"type": "allowlist", "values": ["m5.large", "Standard_D4ads_v6"]},
        "custom_tags.domain": null,
    }));
    for (definition, count) in [(sound(), 0), (faulty, 4)] {
        let export = json!([{"policy_id": "A1", "name": "p", "definition": definition.to_string()}]);
        let forms = [
            vec![("p.json", format!("{definition:#}"))],
            vec![("p.yml", as_yaml(&definition))],
            vec![("policies.json", export.to_string())],
            vec![("main.tf", policy(&format!("definition = jsonencode({definition:#})")))],
            vec![("main.tf", policy(&format!("definition = <<EOT\n{definition:#}\nEOT")).replace('\n', "\r\n"))],
            vec![("main.tf", policy("definition = file(\"p.json\")")), ("p.json", definition.to_string())],
            vec![(
                "plan.json",
                plan(&[change("databricks_cluster_policy.p", json!({"after": planned(&definition)}))]).to_string(),
            )],
        ];
        let judged = forms.map(|files| {
            let files: Vec<_> = files.iter().map(|(name, text)| (*name, text.as_str())).collect();
            let run = Sandbox::with(&files).check("--cloud aws").exits(i32::from(count > 0));
            assert_eq!(run.json()["checked"]["policies"], 1, "{files:?}");
            let mut found: Vec<_> =
                run.findings().iter().map(|f| json!([f["rule"], f["message"], f["witness"]])).collect();
            found.sort_by_key(Value::to_string);
            found
        });
        assert_eq!(judged[0].len(), count, "{:?}", judged[0]);
        judged.iter().for_each(|found| assert_eq!(*found, judged[0]));
    }
}

#[test]
fn a_fault_is_shown_in_the_case_that_has_it() {
    let definition = format!("{:#}", sound()).replace("30", "var.idle");
    let main =
        format!("variable \"idle\" {{ default = 30 }}\n{}", policy(&format!("definition = jsonencode({definition})")));
    let sandbox =
        Sandbox::with(&[("main.tf", &main), ("prod.tfvars", "\nidle = 240\n"), ("dev.tfvars", "idle = 10\n")]);
    assert_eq!(sandbox.check("--cloud aws").exits(1).places(), ["auto-termination main.tf:9 [prod.tfvars]"]);
    sandbox.edit("main.tf", "default = 30", "");
    sandbox.write("prod.tfvars", "");
    sandbox.write("dev.tfvars", "");
    sandbox.run("check --cloud aws").exits(1).says("variable `idle` has no value").says("terraform show -json");
}

#[test]
fn a_family_comes_from_an_export_among_the_files() {
    let overrides = "policy_family_definition_overrides = jsonencode({ autotermination_minutes = { type = \"fixed\", value = 20 } })";
    let sandbox = Sandbox::with(&[("main.tf", &policy(&format!("policy_family_id = \"power-user\"\n  {overrides}")))]);
    sandbox.run("check --cloud aws").exits(1).says("databricks policy-families get power-user");
    let definition = sound_but(json!({"autotermination_minutes": null})).to_string();
    let family =
        json!([{"policy_family_id": "power-user", "name": "Power", "description": "d", "definition": definition}]);
    sandbox.write("families.json", family.to_string());
    sandbox.run("check --cloud aws --strict").exits(0);
}

#[test]
fn clusters_jobs_and_warehouses_get_the_rules_of_their_bundle_twins() {
    let compute = r#"
resource "databricks_cluster" "shared" {
  policy_id     = databricks_cluster_policy.p.id
  spark_version = "17.3.x-scala2.13"
  node_type_id  = "m5.large"
}
resource "databricks_sql_endpoint" "bi" {
  name         = "bi"
  cluster_size = "Small"
}
resource "databricks_pipeline" "feed" {
  serverless = true
}
resource "databricks_job" "nightly" {
  task {
    task_key = "load"
    new_cluster {
      node_type_id       = "m5.large"
      data_security_mode = "SINGLE_USER"
      custom_tags        = { domain = "sales", environment = "prod" }
    }
  }
}
"#;
    let sound = policy(&format!("definition = jsonencode({})", sound()));
    let run = Sandbox::with(&[("compute.tf", compute), ("policy.tf", &sound)]).check("--cloud aws").exits(1);
    let expected = [
        "policy-violation compute.tf:2",
        "warehouse-auto-stop compute.tf:7",
        "required-tag compute.tf:11",
        "policy-missing compute.tf:17",
    ];
    let mut places = run.places();
    // The resources are sketches, which could not be deployed as they stand.
    places.retain(|place| !place.contains("-invalid "));
    places.sort_by_key(|place| expected.iter().position(|known| known == place));
    assert_eq!(places, expected);
}

#[test]
fn a_plan_that_failed_is_not_passed() {
    let mut failed = plan(&[change("databricks_cluster_policy.p", json!({"after": planned(&sound())}))]);
    failed["errored"] = json!(true);
    Sandbox::with(&[("plan.json", &failed.to_string())]).run("check --cloud aws").exits(1).says("this plan failed");
}

#[test]
fn diff_sees_a_change_in_a_plan_and_in_a_variables_file() {
    let wider = sound_but(json!({"dbus_per_hour": null}));
    let sides = json!({"before": planned(&sound()), "after": planned(&wider)});
    let sandbox = Sandbox::with(&[("plan.json", &plan(&[change("databricks_cluster_policy.p", sides)]).to_string())]);
    assert_eq!(sandbox.run("diff plan.json --format json").json()["policies"][0]["verdict"], "wider");

    let definition = format!("definition = jsonencode({})", sound().to_string().replace("20", "var.most"));
    let main = format!("variable \"most\" {{}}\n{}", policy(&definition));
    let sandbox = Sandbox::with(&[("infra/main.tf", &main), ("infra/terraform.tfvars", "most = 20\n")]);
    for arguments in ["init", "add .", "commit -m old"] {
        sandbox.git(arguments);
    }
    sandbox.edit("infra/terraform.tfvars", "20", "40");
    assert_eq!(sandbox.run("diff --base HEAD --format json").json()["policies"][0]["verdict"], "wider");
}

#[test]
fn a_policy_in_a_remote_module_is_not_passed() {
    let sandbox = Sandbox::with(&[("main.tf", "module \"p\" {\n  source = \"acme/cluster-policy/databricks\"\n}\n")]);
    sandbox.run("check --cloud aws").exits(2).says("is not a local module").says("terraform show -json");
}

#[test]
fn secrets_reach_no_report_baseline_snapshot_or_spec() {
    let secretive = |secret: &str| {
        sound_but(json!({
            "autotermination_minutes": null,
            "spark_env_vars.TOKEN": {"type": "fixed", "value": secret},
            "spark_conf.a": {"type": "allowlist", "values": [secret], "defaultValue": format!("{secret}-other")},
            "spark_conf.b": {"type": "regex", "pattern": format!("({secret}")},
            "spark_conf.c": secret,
            "spark_conf.d": {"type": "range", "maxValue": secret},
            "docker_image.basic_auth.password": {"type": "fixed", "value": secret},
        }))
    };
    let plain = |secret: &str| sound_but(json!({"spark_env_vars.TOKEN": {"type": "fixed", "value": secret}}));
    let cluster = json!({"policy_id": "A1", "cluster_name": "c", "spark_version": "17.3.x-scala2.13", "node_type_id": "m5.large",
        "spark_env_vars": {"TOKEN": "hunter2-own"}, "spark_conf": {"a": "hunter2-conf"}});
    let (mut marked, mut exported) = (cluster.clone(), cluster);
    marked["custom_tags"] = json!({"domain": "hunter2-marked"});
    exported["cluster_id"] = json!("1");
    let mut known = planned(&secretive("hunter2-new"));
    known["id"] = json!("A1");
    let named = |name: &str, definition: Value| json!({"name": name, "definition": definition.to_string()});
    let hidden = sound_but(json!({"custom_tags.domain": {"type": "fixed", "value": "hunter2<"}}));
    let plan = plan(&[
        change("databricks_cluster_policy.p", json!({"before": planned(&secretive("hunter2-old")), "after": known})),
        change(
            "databricks_cluster_policy.q",
            json!({"before": named("q", plain("hunter2-a")), "after": named("q", plain("hunter2-b"))}),
        ),
        change(
            "databricks_cluster_policy.r",
            json!({"after": named("r", hidden), "after_sensitive": {"definition": true}}),
        ),
        change("databricks_cluster.c", json!({"after": marked, "after_sensitive": {"custom_tags": {"domain": true}}})),
    ]);
    let policies = json!([{"policy_id": "A1", "name": "p", "definition": secretive("hunter2-live").to_string()}]);
    let variable = "variable \"team\" { sensitive = true }\n";
    let main = policy("definition = jsonencode({ \"custom_tags.domain\" = { type = \"fixed\", value = var.team } })");
    let sandbox = Sandbox::with(&[
        ("plan.json", &format!("{plan:#}")),
        ("broken-plan.json", &format!("{plan},")),
        ("export/policies.json", &format!("{policies:#}")),
        ("export/clusters.json", &format!("{:#}", json!([exported]))),
        ("export/jobs.json", r#"[{"job_id": 1, "settings": {"spark_conf": {"a": hunter2}}}]"#),
        ("tf/main.tf", &format!("{variable}{main}")),
        ("tf/terraform.tfvars", "team = \"hunter2<\"\n"),
    ]);
    let reports = ["text", "json", "sarif", "github", "junit"]
        .into_iter()
        .flat_map(|format| ["check", "audit export"].map(|command| (format!("{command} --format {format}"), 1)));
    let others = [
        ("check --write-baseline check.baseline", 0),
        ("audit export --write-baseline audit.baseline", 0),
        ("diff plan.json", 0),
        ("diff plan.json --format json", 0),
        ("import plan.json export tf --print", 1),
    ];
    let mut said = String::new();
    let mut run = |command: &str, code| {
        let run = sandbox.run(&format!("{command} --cloud aws")).exits(code);
        said += &format!("\n$ {command}\n{}{}", run.stdout, run.stderr);
    };
    reports.for_each(|(command, code)| run(&command, code));
    others.into_iter().for_each(|(command, code)| run(command, code));
    sandbox.write(".gitignore", "broken-plan.json\nexport/jobs.json\n");
    run("snapshot --accept", 0);
    said.extend(
        ["check.baseline", "audit.baseline", "brickguard.snap"].map(|name| format!("\n{name}\n{}", sandbox.read(name))),
    );
    assert!(said.contains("spark_env_vars.TOKEN") && said.contains("(redacted)"));
    let leaks: Vec<_> = said.lines().filter(|line| line.contains("hunter2")).collect();
    assert!(leaks.is_empty(), "{leaks:#?}");
}

#[test]
fn any_resource_that_a_rule_judges_is_something_to_check() {
    let everybody = json!([{"group_name": "users", "permission_level": "CAN_MANAGE"}]);
    for (kind, arguments, rules) in [
        ("permissions", json!({"directory_path": "/Shared", "access_control": everybody}), &["broad-access"][..]),
        ("secret_acl", json!({"scope": "s", "principal": "users", "permission": "READ"}), &[]),
        ("instance_pool", json!({"instance_pool_name": "p", "node_type_id": "m5d.large"}), &[]),
        ("sql_global_config", json!({"security_policy": "DATA_ACCESS_CONTROL"}), &[]),
        ("alert_v2", json!({"run_as": {"user_name": "ann@example.com"}}), &["run-as-person"]),
    ] {
        let kind = format!("databricks_{kind}");
        let module = json!({"variable": {"stage": {}}, "resource": {&kind: {"x": arguments}}});
        let sandbox = Sandbox::with(&[("main.tf.json", &module.to_string()), ("prod.tfvars", "stage = 1")]);
        let run = sandbox.check("--cloud aws").exits(0);
        assert_eq!(run.rules(), rules, "{kind}");
        assert_eq!(run.json()["checked"]["files"], 2, "{kind}");
        let plan = plan(&[change(&format!("{kind}.x"), json!({"after": arguments}))]);
        Sandbox::with(&[("plan.json", &plan.to_string())]).check("--cloud aws").exits(0);
    }
    let notebook = "resource \"databricks_notebook\" \"n\" { path = \"/a\" }";
    Sandbox::with(&[("main.tf", notebook)]).run("check --cloud aws").exits(2).says("nothing to check");
}
