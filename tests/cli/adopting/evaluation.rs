//! What the Terraform reader makes of modules, before any rule sees it.

use brickguard::finding::Finding;
use brickguard::model::{Deployment, PolicyLink, ResourceKind};
use brickguard::source::{Files, Node};
use brickguard::terraform;
use serde_json::{Value, json};

use super::policy_defined_by as policy;
use crate::sandbox::Sandbox;

fn load(files: &[(&str, &str)]) -> (Vec<Deployment>, Vec<Finding>) {
    let sandbox = Sandbox::with(files);
    let found = files.iter().map(|(name, _)| sandbox.path(name)).filter(|path| terraform::is_terraform(path));
    let mut findings = Vec::new();
    let inputs = terraform::Inputs {
        found: &found.collect::<Vec<_>>(),
        around: &[],
        base: &sandbox.path(""),
        vars: &[],
        environment: &Default::default(),
    };
    let loaded = terraform::load(&inputs, &Files::default(), &mut findings);
    (loaded.deployments, findings)
}

fn definition(deployment: &Deployment) -> &Node {
    deployment.of_kind(ResourceKind::Policy).next().unwrap().body.get("definition").unwrap()
}

#[test]
fn expressions_evaluate_as_in_opentofu() {
    let expected: Value = serde_json::from_str(include_str!("fixtures/expressions.json")).unwrap();
    let cases: Vec<_> = expected.as_object().unwrap().keys().map(|name| format!("{name} = local.{name}")).collect();
    let resource = policy(&format!("jsonencode({{ {} }})", cases.join(", ")));
    let (deployments, findings) =
        load(&[("expressions.tf", &format!("{}{resource}", include_str!("fixtures/expressions.tf")))]);
    assert_eq!(findings.iter().map(|finding| finding.rule.name()).collect::<Vec<_>>(), ["duplicate-key"; 3]);
    let ours = definition(&deployments[0]).to_json();
    let differ = expected.as_object().unwrap().iter().filter(|(name, value)| ours[name] != **value);
    let differ: Vec<_> =
        differ.map(|(name, value)| format!("{name}\n  ours   {}\n  theirs {value}", ours[name])).collect();
    assert!(differ.is_empty(), "{}", differ.join("\n"));
}

#[test]
fn variables_files_outrank_defaults_and_each_other_file_is_a_case() {
    let variables: String =
        ["a", "b", "c", "d"].map(|name| format!("variable \"{name}\" {{ default = 0 }}\n")).concat();
    let (deployments, _) = load(&[
        ("main.tf", &(variables + &policy("jsonencode([var.a, var.b, var.c, var.d])"))),
        ("terraform.tfvars", "b = 1\nc = 1\nd = 1\n"),
        ("a.auto.tfvars.json", r#"{"c": 2, "d": 2}"#),
        ("envs/prod.tfvars", "d = 3\n"),
        ("envs/backend.tfvars", "bucket = \"state\"\n"),
    ]);
    let cases: Vec<_> = deployments.iter().map(|case| json!([case.target, definition(case).to_json()])).collect();
    assert_eq!(cases, [json!([null, [0, 1, 2, 2]]), json!(["envs/prod.tfvars", [0, 1, 2, 3]])]);
}

fn with_json_variables(text: &str) -> (Vec<Deployment>, Vec<Finding>) {
    let main = format!("variable \"idle\" {{ default = 30 }}\n{}", policy("jsonencode(var.idle)"));
    load(&[("main.tf", &main), ("terraform.tfvars.json", text)])
}

#[test]
fn json_variables_that_terraform_refuses_do_not_leave_the_defaults_standing() {
    for (text, cause) in [
        (r#"[{"idle": 240}]"#, "one JSON object"),
        (r#""idle = 240""#, "one JSON object"),
        ("", "one JSON object"),
        (r#"{"idle": 240, "idle": 30}"#, "written twice"),
    ] {
        let (deployments, findings) = with_json_variables(text);
        assert!(deployments.is_empty(), "{text}");
        assert!(findings[0].is_error() && findings[0].message.contains(cause), "{text}");
    }
}

#[test]
fn json_variables_may_have_comments() {
    let main = format!("variable \"idle\" {{}}\n{}", policy("jsonencode(var.idle)"));
    let values = r#"{"//": "one", "idle": 240, "//": "two"}"#;
    let (deployments, _) = load(&[("infra/main.tf", &main), ("envs/prod.tfvars.json", values)]);
    assert_eq!(deployments.iter().map(|case| definition(case).to_json()).collect::<Vec<_>>(), [json!(240)]);
}

#[test]
fn json_variables_count_when_together_they_are_larger_than_one_value_may_be() {
    let half = "x".repeat(17 << 20);
    let (deployments, _) = with_json_variables(&format!(r#"{{"a": "{half}", "b": "{half}", "idle": 240}}"#));
    assert_eq!(definition(&deployments[0]).to_json(), json!(240));
}

#[test]
fn a_module_that_needs_a_variables_file_has_no_case_without_one() {
    let main = format!("variable \"idle\" {{}}\n{}", policy("jsonencode(var.idle)"));
    let (deployments, _) = load(&[("infra/main.tf", &main), ("envs/dev.tfvars", "idle = 10\n")]);
    assert_eq!(deployments.iter().map(|case| definition(case).to_json()).collect::<Vec<_>>(), [json!(10)]);
}

#[test]
fn only_a_shared_variables_file_borrows_and_from_the_first_of_the_roots_own() {
    let main = format!("variable \"a\" {{}}\nvariable \"b\" {{}}\n{}", policy("jsonencode([var.a, var.b])"));
    let (deployments, _) = load(&[
        ("infra/main.tf", &main),
        ("infra/1.tfvars", "a = 1\nb = 1\nunused = 1\n"),
        ("infra/2.tfvars", "a = 2\nb = 2\n"),
        ("infra/3.tfvars", "a = 3\nunused = 3\n"),
        ("shared.tfvars", "a = 4\nunused = 4\n"),
    ]);
    let values = |case| definition(case).items().iter().map(|item| item.scalar_text().unwrap_or("?".into())).collect();
    assert_eq!(deployments.iter().map(values).collect::<Vec<String>>(), ["11", "22", "3?", "41"]);
}

#[test]
fn an_override_file_wins() {
    let (deployments, _) = load(&[("a_override.tf", &policy("\"new\"")), ("main.tf", &policy("\"old\""))]);
    assert_eq!(definition(&deployments[0]).as_str(), Some("new"));
}

#[test]
fn a_called_module_is_checked_through_its_calls_and_clusters_find_its_policies() {
    let inner = format!(
        "variable \"idle\" {{ default = 0 }}\n{}output \"id\" {{ value = databricks_cluster_policy.p.id }}\n",
        policy("jsonencode({ idle = var.idle })")
    );
    let main = r#"
module "team" {
  source   = "./policy"
  for_each = { web = 10, data = 20 }
  idle     = each.value
}
resource "databricks_permissions" "use" {
  cluster_policy_id = module.team["data"].id
  dynamic "access_control" {
    for_each = ["analysts"]
    content {
      group_name       = access_control.value
      permission_level = "CAN_USE"
    }
  }
}
resource "databricks_cluster" "shared" {
  policy_id = module.team["web"].id
  autoscale {
    max_workers = "4"
  }
}
"#;
    let (deployments, _) = load(&[("main.tf", main), ("policy/main.tf", &inner)]);
    let [deployment] = &deployments[..] else { panic!("not one deployment") };
    let policies: Vec<_> = deployment.of_kind(ResourceKind::Policy).collect();
    let clusters: Vec<_> = deployment.clusters().collect();
    let idle = policies[0].body.at(&["definition", "idle"]).unwrap();
    assert_eq!((idle.as_f64(), idle.span.line()), (Some(20.0), 4));
    assert_eq!(policies[0].body.to_json()["permissions"], json!([{"level": "CAN_USE", "group_name": "analysts"}]));
    assert_eq!(policies[1].key.value, r#"module.team["web"].databricks_cluster_policy.p"#);
    assert!(
        matches!(&clusters[0].policy.as_ref().unwrap().value, PolicyLink::Resource(key) if *key == *policies[1].key)
    );
    let spec = clusters[0].spec.to_json();
    assert_eq!((&spec["autoscale"], &spec["autotermination_minutes"]), (&json!({"max_workers": 4}), &json!(60)));
    assert_eq!(spec.get("num_workers"), None);
}

#[test]
fn one_unknown_value_leaves_the_rest_of_a_definition_known() {
    let heredoc = "<<EOT\n{\"arn\": \"a:${data.aws_caller_identity.me.id}\", \"n\": ${var.none},\n \"idle\": 30}\nEOT";
    for written in [heredoc, "jsonencode({ arn = uuid(), n = var.none, idle = 30 })"] {
        let (deployments, _) = load(&[("main.tf", &format!("variable \"none\" {{}}\n{}", policy(written)))]);
        let definition = definition(&deployments[0]);
        assert_eq!(definition.get("idle").unwrap().as_f64(), Some(30.0));
        assert!(definition.get("arn").unwrap().as_unknown().is_some());
        let reason = &definition.get("n").unwrap().as_unknown().unwrap().reason;
        assert!(reason.contains("variable `none` has no value") && reason.contains("terraform show -json"), "{reason}");
    }
}

#[test]
fn what_could_change_any_rule_makes_the_whole_definition_unknown() {
    let cases = [
        "jsonencode(merge({ a = 1 }, var.none))",
        "jsonencode(var.none ? { a = 1 } : {})",
        "jsonencode({ (var.none) = 1 })",
        "jsonencode(try(unheard_of(), { a = 1 }))",
        "jsonencode(try(var.none.rules, { a = 1 }))",
        "\"{\\\"${var.none}\\\": 1}\"",
        "jsonencode(local.circle)",
        "file(\"missing.json\")",
    ];
    for written in cases {
        let main = format!("variable \"none\" {{}}\nlocals {{ circle = local.circle }}\n{}", policy(written));
        assert!(definition(&load(&[("main.tf", &main)]).0[0]).as_unknown().is_some(), "{written}");
    }
}

#[test]
fn what_explodes_or_recurses_ends_with_a_message() {
    let doubling: String = (0..60).map(|n| format!("l{} = [local.l{n}, local.l{n}]\n", n + 1)).collect();
    let chain: String = (0..5000).map(|n| format!("l{} = local.l{n}\n", n + 1)).collect();
    for (locals, last) in [(doubling, 60), (chain, 5000)] {
        let main = format!("locals {{\nl0 = 1\n{locals}}}\n{}", policy(&format!("jsonencode(local.l{last})")));
        let (deployments, _) = load(&[("main.tf", &main)]);
        assert!(definition(&deployments[0]).weight() < 64 << 20);
        assert_ne!(definition(&deployments[0]).to_json(), json!(1));
    }
    let counted =
        "resource \"databricks_cluster\" \"c\" {\n  count = 1e12\n  cluster_name = format(\"%999s\", \"\")\n}\n";
    assert!(load(&[("main.tf", counted)]).1[0].message.contains("which is the limit"));
    let recursive = format!("module \"again\" {{ source = \"./\" }}\n{}", policy("\"{}\""));
    assert!(load(&[("main.tf", &recursive)]).1[0].message.contains("calls itself"));
}

#[test]
fn other_infrastructure_is_passed_over_even_if_broken() {
    let (deployments, findings) =
        load(&[("a/main.tf", "resource \"aws_vpc\" \"v\" {}\n"), ("b/main.tf", "resource {{")]);
    assert!(deployments.is_empty() && findings.is_empty());
    let (_, findings) = load(&[("main.tf", "\nresource \"databricks_cluster\" \"c\" {\n  a = = 1\n}\n")]);
    assert_eq!((findings[0].rule.name(), findings[0].span.line()), ("syntax", 3));
}

#[test]
fn a_syntax_error_that_an_editor_does_not_show_is_named() {
    for (text, cause) in [
        (policy("\"{}\"").replace('\n', "\r"), "CR alone"),
        (format!("# note\n{}", policy("\"{}\"")).replace('\n', "\r"), "CR alone"),
        (policy("<<-JSON \n{}\nJSON"), "a space follows"),
        (policy("<<JSON\t\n{}\nJSON").replace('\n', "\r\n"), "a space follows"),
        (policy("1 2").replace('\n', "\r\n"), "expected"),
    ] {
        let (_, findings) = load(&[("main.tf", &text)]);
        assert!(findings[0].message.contains(cause), "{text:?}: {}", findings[0].message);
    }
}

#[test]
fn a_remote_module_with_a_huge_count_ends_with_a_message() {
    let main = "module \"m\" {\n  source = \"acme/databricks/aws\"\n  count = 1e6\n}\n";
    let (_, findings) = load(&[("main.tf", main)]);
    assert!(findings.iter().any(|finding| finding.message.contains("which is the limit")));
}

#[test]
fn a_module_may_have_an_argument_called_sensitive() {
    let inner = format!("variable \"sensitive\" {{}}\n{}", policy("jsonencode(var.sensitive)"));
    let main = "module \"m\" {\n  source = \"./m\"\n  sensitive = true\n}\n";
    let (deployments, _) = load(&[("main.tf", main), ("m/main.tf", &inner)]);
    assert_eq!(deployments.iter().map(|case| definition(case).to_json()).collect::<Vec<_>>(), [json!(true)]);
}
