//! One cause is one finding, and an unknown value is reported only where a rule depends on it.

use super::{SOUND, SPEC, bundle, job, job_bundle, verdicts, with_bundle};
use crate::sandbox::Sandbox;

/// A policy for jobs that meets every guardrail.
const TIGHT_POLICY: &str = r#"{
  "cluster_type": {"type": "fixed", "value": "job"},
  "data_security_mode": {"type": "fixed", "value": "SINGLE_USER"},
  "node_type_id": {"type": "allowlist", "values": ["m5d.xlarge"]},
  "driver_node_type_id": {"type": "allowlist", "values": ["m5d.xlarge"]},
  "instance_pool_id": {"type": "forbidden"},
  "driver_instance_pool_id": {"type": "forbidden"},
  "worker_node_type_flexibility.alternate_node_type_ids": {"type": "fixed", "value": ""},
  "driver_node_type_flexibility.alternate_node_type_ids": {"type": "fixed", "value": ""},
  "dbus_per_hour": {"type": "range", "maxValue": 10},
  "custom_tags.domain": {"type": "fixed", "value": "sales"},
  "custom_tags.environment": {"type": "fixed", "value": "prod"}
}"#;

fn terraform_policy(arguments: &str) -> Sandbox {
    let resource = format!("resource \"databricks_cluster_policy\" \"p\" {{\n  name = \"Jobs\"\n{arguments}\n}}\n");
    Sandbox::with(&[("main.tf", &format!("variable \"p\" {{}}\n{resource}"))])
}

#[test]
fn a_missing_file_is_one_error() {
    let findings = terraform_policy("definition = file(\"gone.json\")").check("--cloud aws").exits(1).findings();
    assert_eq!(findings.len(), 1, "{findings:?}");
    assert!(findings[0]["message"].as_str().unwrap().contains("gone.json"));
    assert!(!findings[0]["message"].as_str().unwrap().contains("plan"), "making a plan would fail too");
}

#[test]
fn grants_of_one_kind_that_cannot_be_judged_are_one_finding_in_a_file() {
    for grant in
        ["GRANT SELECT ON SHARE s TO RECIPIENT r", "GRANT {what} ON CATALOG c TO g", "GRANT USAGE ON SCHEMA s TO g"]
    {
        let code = format!("spark.sql(f\"{grant}\")\n").repeat(2);
        assert_eq!(Sandbox::with(&[("a.py", &code)]).check("").only("unchecked")["related"][0]["line"], 2, "{grant}");
    }
}

#[test]
fn an_app_s_service_principal_is_no_unknown_grantee() {
    let grant = "{principal: \"${resources.apps.shop.service_principal_client_id}\", privileges: [USE_SCHEMA]}";
    let schema = format!("  schemas:\n    raw: {{catalog_name: main, name: raw, grants: [{grant}]}}");
    let run = with_bundle(&bundle(&format!("  apps:\n    shop: {{name: shop}}\n{schema}"))).check("").exits(0);
    assert_eq!(run.rules(), [""; 0]);
}

#[test]
fn handing_a_securable_to_everybody_takes_nothing_from_the_runner() {
    let rules = |owner: &str| {
        let sql = format!("ALTER CATALOG shop OWNER TO `{owner}`;\nGRANT USE CATALOG ON CATALOG shop TO `sales`;");
        Sandbox::with(&[("a.sql", &sql)]).check("").rules()
    };
    assert!(rules("stewards").contains(&"grant-after-transfer".into()));
    assert!(!rules("account users").contains(&"grant-after-transfer".into()));
}

#[test]
fn a_missing_family_is_one_error_and_the_family_for_jobs_needs_no_idle_limit() {
    for (family, needs_idle_limit) in [("job-cluster", false), ("power-user", true)] {
        let run = terraform_policy(&format!("policy_family_id = \"{family}\"")).check("--cloud aws").exits(1);
        assert_eq!(run.findings().len(), 1, "{}", run.stdout);
        assert_eq!(run.stdout.contains("autotermination_minutes"), needs_idle_limit, "{}", run.stdout);
    }
}

#[test]
fn excusing_one_guardrail_does_not_hide_the_others_with_its_cause() {
    let sandbox = terraform_policy("policy_family_id = \"job-cluster\"");
    sandbox.write(SPEC.0, format!("{}rules: {{access-mode: off}}\n", SPEC.1));
    let run = sandbox.check("").exits(1);
    assert_eq!(run.findings().len(), 1);
    assert!(run.stdout.contains("node_type_id") && !run.stdout.contains("data_security_mode"));
}

#[test]
fn two_unknown_values_may_each_be_null() {
    let arguments = "definition = try(jsonencode(var.p.definition), null)\npolicy_family_id = try(var.p.family, null)";
    assert!(!terraform_policy(arguments).check("--cloud aws").exits(1).rules().contains(&"invalid-definition".into()));
    let both = "definition = \"{}\"\npolicy_family_id = \"job-cluster\"";
    terraform_policy(both).check("--cloud aws").only("invalid-definition");
}

#[test]
fn an_unknown_value_that_no_rule_reads_is_not_reported() {
    let with_rule = |path: &str| {
        let rule = format!("{{\n  \"{path}\": {{\"type\": \"fixed\", \"value\": var.p}},");
        let definition = TIGHT_POLICY.replacen('{', &rule, 1);
        terraform_policy(&format!("definition = jsonencode({definition})")).check("--cloud aws").rules()
    };
    assert_eq!(with_rule("aws_attributes.instance_profile_arn"), [""; 0]);
    assert_eq!(with_rule("custom_tags.owner"), [""; 0]);
}

#[test]
fn a_node_type_that_the_workspace_chooses_needs_no_check() {
    let cluster = |node_type: &str| {
        let text = format!(
            "variable \"p\" {{}}\ndata \"databricks_node_type\" \"small\" {{}}\n\
             resource \"databricks_cluster\" \"c\" {{\n  node_type_id = {node_type}\n  num_workers = 1\n}}\n"
        );
        Sandbox::with(&[("main.tf", &text)]).check("--cloud aws").rules().contains(&"unchecked".into())
    };
    assert!(!cluster("data.databricks_node_type.small.id"));
    assert!(cluster("var.p"));
}

#[test]
fn an_unknown_value_on_a_guardrail_is_that_guardrails_error() {
    let resources = "  sql_warehouses:\n    w: {name: w, cluster_size: Small, auto_stop_mins: \"${var.idle}\"}\n  \
        clusters:\n    c: {policy_id: ABC, spark_version: 17.3.x-scala2.13, node_type_id: m5d.large, num_workers: 1, \
        autotermination_minutes: \"${var.idle}\"}";
    let sandbox = with_bundle(&(bundle(resources) + "variables: {idle: {}}\n"));
    let run = sandbox.check("").exits(1);
    assert_eq!(verdicts(&run), ["error auto-termination", "error warehouse-auto-stop", "warning unchecked"]);
    sandbox.check("--var idle=10").exits(0);
}

#[test]
fn a_policy_that_holds_the_guardrail_proves_it_for_an_unknown_value() {
    let fields = SOUND.replace("SINGLE_USER", "\"${var.mode}\"") + ", policy_id: ABC";
    let sandbox = with_bundle(&(job_bundle(&fields) + "variables: {mode: {}}\n"));
    sandbox.check("").exits(1).only("access-mode");
    sandbox.write("policy.json", TIGHT_POLICY);
    assert_eq!(verdicts(&sandbox.check("--policy policy.json")), ["warning unchecked"]);
}

#[test]
fn an_unknown_tag_fails_only_if_it_could_be_blank() {
    let fails = |value: &str| {
        let text = job_bundle(&SOUND.replace("sales", &format!("\"{value}\""))) + "variables: {team: {}}\n";
        with_bundle(&text).check("--require-tag domain").rules().contains(&"required-tag".into())
    };
    assert!(fails("${var.team}") && fails(" "));
    assert!(!fails("team-${var.team}") && !fails("${workspace.current_user.short_name}"));
}

#[test]
fn a_policy_that_forces_a_blank_tag_fails() {
    let fails = |rule: &str| {
        let policy = TIGHT_POLICY.replace(r#""fixed", "value": "sales""#, rule);
        Sandbox::with(&[("p.json", &policy)]).check("--cloud aws").rules() == ["required-tag"]
    };
    assert!(fails(r#""fixed", "value": " ""#) && fails(r#""allowlist", "values": ["", "  "]"#));
    assert!(!fails(r#""allowlist", "values": [" ", "sales"]"#));
}

#[test]
fn a_policy_that_is_not_among_the_files_is_one_finding_whose_advice_ends_it() {
    let fields = format!("{SOUND}, policy_id: 000A1B2C");
    let sandbox = with_bundle(&bundle(&format!("  jobs:\n{}{}", job("a", &fields), job("b", &fields))));
    let finding = sandbox.check("").only("unchecked");
    assert!(finding["help"].as_str().unwrap().contains("databricks cluster-policies list -o json > policies.json"));
    assert_eq!(finding["related"].as_array().unwrap().len(), 1);

    let listing = serde_json::json!([{"policy_id": "000A1B2C", "name": "Jobs", "definition": TIGHT_POLICY}]);
    sandbox.write("policies.json", listing.to_string());
    assert_eq!(verdicts(&sandbox.check("")), [""; 0]);
}

#[test]
fn the_files_that_no_include_reaches_are_one_finding() {
    let stray = |key: &str| {
        let task = "{task_key: run, notebook_task: {notebook_path: run.py}, new_cluster: \"${var.cluster}\"}";
        format!("resources:\n  jobs:\n    {key}: {{tasks: [{task}]}}\n")
    };
    let files =
        [("databricks.yml", "bundle: {name: shop}\n"), ("jobs/a.yml", &stray("a")), ("more/b.yml", &stray("b"))];
    let run = Sandbox::with(&files).check("");
    assert_eq!(run.rules(), ["not-included"]);
    assert_eq!(run.only("not-included")["related"][0]["file"], "databricks.yml");
    assert_eq!(run.only("not-included")["related"][1]["file"], "more/b.yml");
}

#[test]
fn policies_that_lack_one_family_share_one_error_that_names_each() {
    let sandbox = terraform_policy("policy_family_id = \"job-cluster\"\ncount = 3");
    sandbox.edit("main.tf", "\"Jobs\"", "\"Jobs ${count.index}\"");
    let run = sandbox.check("--cloud aws").exits(1).says("for `Jobs 1`").says("for `Jobs 2`");
    assert_eq!(run.findings().len(), 1);
}

#[test]
fn statements_that_are_unchecked_for_one_cause_are_one_finding() {
    let sql =
        "GRANT SELECT ON TABLE shop.gold.daily TO `${readers}`;\nEXECUTE IMMEDIATE first;\nEXECUTE IMMEDIATE second;\n";
    let run = Sandbox::with(&[("setup.sql", sql)]).check("");
    assert_eq!(run.places(), ["unchecked setup.sql:1", "unchecked setup.sql:2"]);
    assert_eq!(run.findings()[1]["related"][0]["line"], 3);
    run.says("`grant-to-user` was not checked").says("`usage-missing` was not checked");
}

#[test]
fn a_policy_may_list_node_types_that_the_workspace_chooses() {
    let rules = |listed: &str| {
        let definition = format!("definition = jsonencode({})", TIGHT_POLICY.replace("[\"m5d.xlarge\"]", listed));
        let sandbox = terraform_policy(&definition);
        sandbox.write("data.tf", "data \"databricks_node_type\" \"small\" {}\n");
        sandbox.check("--cloud aws").rules()
    };
    assert_eq!(rules("[data.databricks_node_type.small.id]"), [""; 0]);
    assert!(rules("[data.databricks_node_type.small.id, var.p]").contains(&"node-type-unrestricted".into()));
}

#[test]
fn grantees_that_are_parameters_are_one_finding() {
    let grant = |to: &str| format!("spark.sql(f\"GRANT USE CATALOG ON CATALOG shop TO `{{{to}}}`\")\n");
    let sandbox = Sandbox::with(&[("a.py", &grant("reader")), ("b.py", &grant("writer"))]);
    assert_eq!(sandbox.check("").says("grant-to-user").only("unchecked")["related"][0]["file"], "b.py");
}

#[test]
fn a_variable_with_no_value_is_one_finding_however_many_files_use_it() {
    let file = |key: &str| format!("resources:\n  jobs:\n{}", job(key, SOUND)).replace("m5d.xlarge", "\"${var.node}\"");
    let root = "bundle: {name: shop}\ninclude: [jobs/*.yml]\nvariables: {node: {description: The machine}}\n";
    let sandbox = Sandbox::with(&[("databricks.yml", root), ("jobs/a.yml", &file("a")), ("jobs/b.yml", &file("b"))]);
    assert_eq!(sandbox.check("--cloud aws").only("unchecked")["related"][0]["file"], "jobs/b.yml");
}

#[test]
fn an_argument_that_one_block_lacks_is_one_finding_for_all_its_securables() {
    let block = "resource \"databricks_external_location\" \"zone\" {\n  for_each = toset([\"gold\", \"raw\"])\n";
    let main = format!("{block}  name = each.key\n  url = \"s3://lake/${{each.key}}\"\n}}\n");
    let sandbox = Sandbox::with(&[("main.tf", &main)]);
    let run = sandbox.check("--cloud aws");
    for rule in ["owner-missing", "unbound-storage", "location-purpose"] {
        let message = run.only(rule)["message"].to_string();
        assert!(message.contains("`gold`") && message.contains("`raw`"), "{message}");
    }
}

#[test]
fn everybody_named_on_one_line_for_several_resources_is_one_finding_that_names_each() {
    let each = "for_each = toset([\"gold\", \"raw\"])";
    let main = format!(
        r#"resource "databricks_permissions" "folder" {{
  {each}
  directory_path = "/Shared/${{each.key}}"
  access_control {{
    group_name       = "users"
    permission_level = "CAN_MANAGE"
  }}
}}
resource "databricks_grant" "schema" {{
  {each}
  schema     = "main.${{each.key}}"
  principal  = "account users"
  privileges = ["USE_SCHEMA", "MODIFY"]
}}"#
    );
    let run = Sandbox::with(&[("main.tf", &main)]).check("--cloud aws");
    assert_eq!(run.places(), ["broad-access main.tf:5", "broad-access main.tf:12"]);
    let findings = run.findings();
    assert_eq!(findings[0]["related"][0]["message"], "the same cause, for `databricks_permissions.folder[\"raw\"]`");
    assert_eq!(findings[1]["related"][0]["message"], "the same cause, for `main.raw`");
}
