//! `diff` on whole projects: what is paired, what breaks, and what each side is made from.

use serde_json::{Value, json};

use crate::fixtures::*;
use crate::sandbox::Sandbox;

const BUNDLE: &str = "bundle: {name: b}
resources:
  cluster_policies:
    etl:
      name: etl
      definition:
        node_type_id: {type: allowlist, values: [Standard_D4ads_v6, Standard_D8ads_v6]}
        custom_tags.domain: {type: fixed, value: sales}
  jobs:
    nightly:
      job_clusters:
        - job_cluster_key: main
          new_cluster:
            policy_id: ${resources.cluster_policies.etl.id}
            node_type_id: Standard_D4ads_v6
targets:
  dev: {}
  prod:
    resources:
      jobs:
        nightly:
          job_clusters:
            - job_cluster_key: main
              new_cluster: {node_type_id: Standard_D8ads_v6}
";

fn edited(name: &str, text: &str, from: &str, to: &str) -> Sandbox {
    let sandbox = Sandbox::with(&[(&format!("old/{name}"), text), (&format!("new/{name}"), text)]);
    sandbox.edit(&format!("new/{name}"), from, to);
    sandbox
}

fn report(sandbox: &Sandbox) -> Value {
    let report = sandbox.run("diff old new --cloud azure --format json").exits(0).json();
    assert_schema("diff", &report);
    report
}

/// Each policy as its name, its verdict and what it breaks.
fn verdicts(sandbox: &Sandbox) -> Vec<String> {
    let describe = |policy: &Value| {
        let breaks =
            policy["breaks"].as_array().unwrap().iter().map(|own| format!(" {} {}", own["subject"], own["target"]));
        format!("{} {}{}", policy["name"], policy["verdict"], breaks.collect::<String>()).replace('"', "")
    };
    report(sandbox)["policies"].as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn a_removed_node_type_names_the_job_and_target_that_it_breaks() {
    let sandbox = edited("databricks.yml", BUNDLE, ", Standard_D8ads_v6]", "]");
    assert_eq!(verdicts(&sandbox), ["etl [dev] narrower", "etl [prod] narrower nightly/main prod"]);
    sandbox.run("diff old new").says("breaks: nightly/main in target prod (databricks.yml:24)");
}

#[test]
fn an_equivalent_policy_can_still_break_a_request() {
    let sandbox = edited("databricks.yml", BUNDLE, "{type: fixed, value: sales}", "{type: allowlist, values: [sales]}");
    assert_eq!(
        verdicts(&sandbox),
        ["etl [dev] equivalent nightly/main dev", "etl [prod] equivalent nightly/main prod"]
    );
    sandbox.run("diff old new").says("a request that omits it gets nothing; it got sales");
}

#[test]
fn a_lone_file_breaks_the_clusters_of_its_project() {
    let bundle = BUNDLE.replace("${resources.cluster_policies.etl.id}", "ABC");
    let policy = |types| pretty(&json!({"node_type_id": allowlist(types)}));
    let sandbox = Sandbox::with(&[
        ("brickguard.yml", "version: 1\ncloud: azure\npolicy_ids: {ABC: p.json}\n"),
        ("databricks.yml", &bundle),
        ("before.txt", &policy(json!([SMALL, LARGE]))),
        ("p.json", &policy(json!([SMALL]))),
    ]);
    sandbox.run("diff before.txt p.json").exits(0).says("breaks: nightly/main in target prod");
}

#[test]
fn files_are_paired_by_name_then_by_path() {
    let (plain, named) = (pretty(&sound(json!({}))), pretty(&json!({"name": "n", "definition": sound(json!({}))})));
    let sandbox = Sandbox::with(&[
        ("old/a.json", &plain),
        ("new/a.yml", &plain),
        ("old/b.json", &named),
        ("new/moved/c.json", &named),
        ("old/gone.json", &plain),
        ("new/fresh.json", &plain),
    ]);
    assert_eq!(verdicts(&sandbox), ["fresh.json added", "gone.json removed", "a.yml equivalent", "n equivalent"]);
    sandbox.run("diff old new --fail-on wider").exits(1);
    sandbox.write("new/a.yml", "node_type_id: {type: [");
    sandbox.run("diff old new").exits(1).says("Nothing was compared");
}

#[test]
fn a_spec_is_compared_by_what_it_generates() {
    let sandbox = edited("brickguard.yml", SPEC, "max_workers: 8", "max_workers: 9");
    assert_eq!(verdicts(&sandbox), ["analyst-prod wider", "analyst-dev equivalent"]);
    let sandbox = edited("brickguard.yml", SPEC, "[analysts]", "[interns]");
    sandbox.run("diff old new").says("group interns may now use it").says("group analysts may no longer use it");
    sandbox.run("-C new generate").exits(0);
    sandbox.edit("new/generated/policies/dev/analyst.json", "\"value\": 30", "\"value\": 0");
    assert_eq!(verdicts(&sandbox)[0], "analyst-dev as in generated/policies/dev/analyst.json incomparable");
}

#[test]
fn loosened_guardrails_exceptions_and_rules_are_marked() {
    let exception = "exceptions: [{rule: access-mode, subject: x, reason: r, expires: 2030-01-01}]";
    let custom = |most| format!("guardrails: {{custom: {{own: {{num_workers: {{type: range, maxValue: {most}}}}}}}}}");
    for (tight, loose) in [
        ("", "guardrails: {max_idle_minutes: 60}"),
        ("", "guardrails: {allow_idle_range: true}"),
        ("", "guardrails: {required_tags: [domain]}"),
        ("", "guardrails: {access_modes: [SINGLE_USER, NONE]}"),
        ("guardrails: {max_dbus_per_hour: 50}", ""),
        (&custom(4), &custom(5)),
        (&custom(4), ""),
        ("", "rules: {access-mode: warning}"),
        ("", exception),
        (exception, &exception.replace("2030", "2031")),
        ("environments: {a: {}, b: {}}", "environments: {a: {}, b: {guardrails: {max_idle_minutes: 60}}}"),
    ] {
        for (old, new, looser) in [(tight, loose, true), (loose, tight, false)] {
            let sandbox =
                edited("brickguard.yml", &format!("version: 1\ncloud: azure\n{old} #"), &format!("{old} #"), new);
            let shifts = report(&sandbox)["guardrails"].as_array().unwrap().clone();
            assert_eq!(shifts.iter().map(|shift| &shift["looser"]).collect::<Vec<_>>(), [looser], "{old} to {new}");
        }
    }
}

#[test]
fn owners_and_grants_are_compared() {
    let sql = "ALTER SCHEMA c.s OWNER TO `owners`;\nGRANT SELECT ON SCHEMA c.s TO `analysts`;\n";
    let sandbox = edited("grants.sql", sql, "GRANT SELECT", "GRANT SELECT, MODIFY");
    sandbox.edit("new/grants.sql", "owners", "others");
    sandbox.run("diff old new").says("grant to analysts: adds MODIFY [access]").says("now others; was owners");
    let grant =
        json!({"subject": "grant to analysts on schema c.s", "old": "SELECT", "new": "MODIFY, SELECT", "looser": true});
    assert_eq!(report(&sandbox)["governance"][1], grant);
}

#[test]
fn an_emptied_policy_is_wider_and_not_removed() {
    let sandbox = Sandbox::with(&[("old/a.json", &pretty(&sound(json!({})))), ("new/a.json", "{}")]);
    assert_eq!(verdicts(&sandbox), ["a.json wider"]);
    Sandbox::with(&[("policies/a.json", "{}")]).check("--cloud aws").exits(1).says("auto-termination");
}

#[test]
fn both_sides_take_their_variables_from_the_environment() {
    let bundle = "bundle: {name: b}\nvariables: {size: {default: Small}}\n\
                  resources: {sql_warehouses: {bi: {name: bi, cluster_size: SIZE}}}\n";
    let module = "variable \"size\" { default = \"Small\" }\n\
                  resource \"databricks_sql_endpoint\" \"bi\" {\n  name = \"bi\"\n  cluster_size = SIZE\n}\n";
    for (name, text, reference, variable) in
        [("databricks.yml", bundle, "'${var.size}'", "BUNDLE_VAR_size"), ("main.tf", module, "var.size", "TF_VAR_size")]
    {
        let sandbox = Sandbox::with(&[]);
        sandbox.write(&format!("old/{name}"), text.replace("SIZE", "\"Small\""));
        sandbox.write(&format!("new/{name}"), text.replace("SIZE", reference));
        let diff = |sides: &str| sandbox.run_with(&[(variable, "Large")], &format!("diff {sides} --fail-on wider"));
        sandbox.run("diff old new --fail-on wider").exits(0);
        diff("old new").exits(1).says("now Large; was Small").says(&format!("outside the repository: {variable}"));
        diff("new new").exits(0).says("Nothing changes");
        sandbox.run("-C new snapshot --accept --cloud aws").exits(0);
        sandbox.run_with(&[(variable, "Large")], "-C new snapshot").exits(0);
    }
}

#[test]
fn what_a_securable_reaches_is_told_once() {
    let module = r#"resource "databricks_external_location" "raw" {
  name            = "raw"
  url             = "s3://old/raw"
  credential_name = "old_role"
  read_only       = true
  comment         = "For old files"
}
resource "databricks_sql_table" "t" {
  name             = "t"
  catalog_name     = "c"
  schema_name      = "s"
  storage_location = "s3://old/t"
}"#;
    let bundle = "bundle: {name: b}\nresources: {external_locations: {in: {name: in, url: 's3://old/in'}}}";
    let sandbox = Sandbox::with_sides(&[("main.tf", module), ("databricks.yml", bundle)]);
    sandbox.edit("new/databricks.yml", "old", "new");
    sandbox.edit("new/main.tf", "old", "new");
    sandbox.edit("new/main.tf", "true", "false");
    let report = sandbox.run("diff old new --cloud aws --fail-on access --format json").exits(1).json();
    let changes = report["changes"].as_array().unwrap();
    let mut told = Vec::from_iter(changes.iter().map(|change| change["attribute"].as_str().unwrap()));
    told.sort_unstable();
    assert_eq!(told, ["comment", "credential", "read_only", "url", "url", "url"]);
}
