//! Where Terraform's values come from, and what is judged when some are unknown or switch a resource off.

use super::{resource, sound_in_hcl};
use crate::sandbox::{Run, Sandbox};

const IDLE: &str = "auto-termination";

/// A policy that is sound if `idle` is 30.
fn policy(idle: &str, more: &str) -> String {
    let rules = sound_in_hcl(idle);
    resource("cluster_policy", "p", &["name = \"p\"", more, &format!("definition = jsonencode({rules})")])
}

fn module(default: &str) -> String {
    format!("variable \"idle\" {{\ntype = number\n{default}\n}}\n{}", policy("var.idle", ""))
}

fn check(files: &[(&str, &str)]) -> Run {
    Sandbox::with(files).check("--cloud aws")
}

#[test]
fn var_outranks_files_which_outrank_the_environment() {
    let sandbox = Sandbox::with(&[("main.tf", &module("default = 30"))]);
    let run = |arguments: &str| sandbox.run_with(&[("TF_VAR_idle", "240")], arguments);
    run("check --cloud aws").exits(1).says("TF_VAR_idle");
    run("check --cloud aws --var idle=20").exits(0);
    run("check --cloud aws --var idle=20 --var other=1").exits(2).says("`other`");
    run("snapshot --accept --cloud aws").exits(0);
    sandbox.check("--cloud aws").exits(0);
    assert_eq!(run("check --cloud aws --format json").count("snapshot-outdated"), 0);
    sandbox.write("terraform.tfvars", "idle = 30");
    run("check --cloud aws").exits(0);
}

#[test]
fn the_summary_names_what_untracked_files_and_the_environment_set() {
    let bundle = "bundle: {name: b}\nvariables: {a: {default: x}, b: {default: y}}\n";
    let sandbox = Sandbox::with(&[
        ("main.tf", &module("")),
        ("my.auto.tfvars", "idle = 30"),
        ("databricks.yml", bundle),
        (".databricks/bundle/default/variable-overrides.json", r#"{"b": "z"}"#),
    ]);
    sandbox.git("init");
    let run = || sandbox.run_with(&[("BUNDLE_VAR_a", "1")], "check --cloud aws");
    run().says("BUNDLE_VAR_a").says("`idle` from my.auto.tfvars").says("`b` from .databricks");
    sandbox.git("add -f .");
    run().says("outside the repository: BUNDLE_VAR_a.");
}

#[test]
fn a_case_is_held_to_the_environment_that_it_or_the_flag_names() {
    let spec =
        "version: 1\ncloud: aws\noutputs: []\nenvironments: {dev: {}, prod: {guardrails: {max_idle_minutes: 15}}}\n";
    for (file, flags, expected) in
        [("prod", "", 1), ("prod", "-t prod", 1), ("eu", "-t prod", 1), ("dev", "-t prod", 0), ("eu", "", 0)]
    {
        let files = [("brickguard.yml", spec), ("main.tf", &module("")), (&format!("{file}.tfvars"), "idle = 30")];
        assert_eq!(Sandbox::with(&files).check(flags).count(IDLE), expected, "{file} {flags}");
    }
}

#[test]
fn terragrunt_inputs_are_a_case() {
    let sandbox = Sandbox::with(&[
        ("mod/main.tf", &module("default = 240")),
        ("live/root.hcl", "terraform { source = \"${get_parent_terragrunt_dir()}/..//mod\" }\ninputs = { idle = 20 }"),
        ("live/a/terragrunt.hcl", "include { path = find_in_parent_folders(\"root.hcl\") }"),
        ("live/b/terragrunt.hcl", "terraform { source = \"../../mod\" }\ninputs = { idle = 0 }"),
        ("live/c/terragrunt.hcl", "terraform { source = \"git::https://example.com/databricks.git\" }"),
    ]);
    let run = sandbox.check("--cloud aws");
    assert_eq!(run.only(IDLE)["target"], "live/b/terragrunt.hcl");
    assert_eq!(run.only("unchecked")["file"], "live/c/terragrunt.hcl");
}

#[test]
fn json_and_tofu_files_are_read() {
    let json = r#"{"variable": {"idle": {"type": "number", "default": 0}}, "resource": {"databricks_cluster": {"c": {
        "autotermination_minutes": "${max(var.idle, length(\"\"))}", "autoscale": {"max_workers": 2}}}}}"#;
    for (name, text) in [("main.tf.json", json), ("main.tofu.json", json), ("main.tofu", &policy("0", ""))] {
        assert_eq!(check(&[(name, text)]).only(IDLE)["file"], name);
    }
}

#[test]
fn a_disabled_resource_is_judged_on_its_own_body_alone() {
    let off = "variable \"on\" { default = false }\n";
    let disabled = |idle: &str| format!("{off}{}", policy(idle, "count = var.on ? 1 : 0"));
    assert_eq!(check(&[("main.tf", &disabled("0"))]).rules(), [IDLE]);
    assert_eq!(check(&[("main.tf", &disabled("var.on ? 30 : 0"))]).exits(0).findings().len(), 0);
    let call = "module \"m\" {\nsource = \"./m\"\nfor_each = {}\n}\n";
    assert_eq!(check(&[("main.tf", call), ("m/main.tf", &policy("0", ""))]).rules(), [IDLE]);
    let sandbox = Sandbox::with(&[
        ("old/main.tf", &disabled("30")),
        ("new/main.tf", &disabled("30").replace("default = false", "default = true")),
    ]);
    sandbox.run("diff old new --cloud aws --format json").says("\"added\"");
}

#[test]
fn an_example_does_not_hide_the_defaults_beside_a_required_variable() {
    let example = ("m/examples/a/main.tf", "module \"m\" {\nsource = \"../..\"\nidle = 30\nteam = 1\n}\n");
    let main = format!("variable \"team\" {{}}\n{}", module("default = 0"));
    assert_eq!(check(&[example, ("m/main.tf", &main)]).rules(), [IDLE]);
}

#[test]
fn a_variables_file_below_another_module_reaches_the_root_that_declares_its_variables() {
    let files = [
        ("main.tf", "variable \"cidr\" {}"),
        ("envs/prod.tfvars", "cidr = 1\nidle = 240"),
        ("dbx/main.tf", &module("default = 30")),
    ];
    assert_eq!(check(&files).only(IDLE)["target"], "envs/prod.tfvars");
}

#[test]
fn import_takes_a_module_as_its_caller_uses_it() {
    let call = "module \"m\" {\nsource = \"../m\"\nidle = 240\n}\n";
    let sandbox = Sandbox::with(&[(".git/HEAD", ""), ("m/main.tf", &module("default = 30")), ("live/main.tf", call)]);
    sandbox.run("import m --cloud aws").says("excepted from auto-termination");
}

#[test]
fn an_unknown_part_hides_only_what_it_could_be() {
    let job = resource(
        "job",
        "j",
        &["dynamic \"task\" {\nfor_each = var.t\ncontent {\nnew_cluster { num_workers = 9 }\n}\n}"],
    );
    assert_eq!(check(&[("main.tf", &job)]).count("policy-missing"), 1);
    let with_key = |key: &str| {
        policy("30", "")
            .replace("jsonencode({", &format!("jsonencode({{\"{key}${{var.x}}\" = {{ type = \"forbidden\" }}, "))
    };
    check(&[("main.tf", &with_key("spark_conf.fs."))]).exits(0);
    assert_eq!(check(&[("main.tf", &with_key("custom_tags.d"))]).count("required-tag"), 1);
}

#[test]
fn an_id_passes_through_join() {
    let cluster = resource(
        "cluster",
        "c",
        &["policy_id = join(\"\", databricks_cluster_policy.p[*].id)", "node_type_id = \"c5d.xlarge\""],
    );
    check(&[("main.tf", &(policy("30", "count = 1") + &cluster))]).says("policy-violation");
}

#[test]
fn a_file_of_a_fileset_that_no_resource_uses_is_checked_by_itself() {
    let main = "locals { all = { for f in fileset(path.module, \"*.json\") : f => jsondecode(file(f)) } }\n".to_owned()
        + &resource("cluster_policy", "p", &["definition = jsonencode(local.all[\"ok.json\"])"]);
    let bad = super::sound_but(serde_json::json!({"autotermination_minutes": null})).to_string();
    let run = check(&[("main.tf", &main), ("ok.json", &super::sound().to_string()), ("bad.json", &bad)]);
    assert_eq!((&run.only(IDLE)["file"], &run.json()["checked"]["policies"]), (&"bad.json".into(), &2.into()));
}

#[test]
fn a_remote_module_is_unchecked_unless_it_is_for_another_provider() {
    for (arguments, expected) in [
        ("source = \"acme/compute/aws\"\nproviders = { databricks = databricks.ws }", 1),
        ("source = \"git::https://example.com/platform.git\"", 1),
        ("source = \"terraform-aws-modules/vpc/aws\"", 0),
    ] {
        let main = format!("provider \"databricks\" {{}}\nmodule \"m\" {{\n{arguments}\n}}\n{}", policy("30", ""));
        assert_eq!(check(&[("main.tf", &main)]).count("unchecked"), expected, "{arguments}");
    }
}

#[test]
fn each_root_module_has_the_cloud_of_its_providers() {
    let root = |provider: &str| format!("provider \"{provider}\" {{}}\n{}", policy("30", ""));
    let sandbox = Sandbox::with(&[("a/main.tf", &root("aws")), ("b/main.tf", &root("azurerm"))]);
    for arguments in ["", "--cloud aws", "--cloud azure"] {
        let findings = sandbox.check(arguments).exits(1).findings();
        let is_on_azure =
            |finding: &serde_json::Value| finding["file"] == "b/main.tf" && finding["rule"] == "node-type-wrong-cloud";
        assert!(findings.iter().all(is_on_azure), "{arguments}: {findings:?}");
    }
    // With one cloud in sight, the flag says that the workspace is on another than the provider.
    sandbox.check("b --cloud aws").exits(0);
}

#[test]
fn a_node_type_that_the_workspace_chooses_passes_through_join() {
    let node_type = "node_type_id = join(\"\", data.databricks_node_type.small[*].id)";
    let main =
        "data \"databricks_node_type\" \"small\" { count = 1 }\n".to_owned() + &resource("cluster", "c", &[node_type]);
    assert_eq!(check(&[("main.tf", &main)]).count("unchecked"), 0);
}

#[test]
fn an_unknown_argument_of_merge_hides_only_the_rules_before_it() {
    let merged = |arguments: &str, idle: &str| {
        let definition = format!("definition = jsonencode(merge({arguments}))");
        let rules = sound_in_hcl(idle);
        let main = format!("variable \"more\" {{}}\nlocals {{ rules = {rules} }}\n");
        check(&[("main.tf", &(main + &resource("cluster_policy", "p", &[&definition])))])
    };
    for arguments in ["var.more, local.rules", "merge(var.more, local.rules), {}"] {
        assert_eq!(merged(arguments, "30").exits(0).rules(), ["unchecked"]);
        merged(arguments, "0").exits(1).says("never stops");
    }
    for arguments in ["local.rules, var.more", "merge(var.more, local.rules), var.more"] {
        merged(arguments, "30").exits(1).says("cannot prove");
    }
}

#[test]
fn an_unknown_argument_of_merge_hides_only_the_tags_before_it() {
    let missing_tags = |tags: &str| {
        let cluster = resource("cluster", "c", &[&format!("custom_tags = {tags}")]);
        let task = "task {\ntask_key = \"a\"\nnotebook_task { notebook_path = \"/a\" }\n}";
        let job = resource("job", "j", &[&format!("tags = {tags}"), task]);
        let sandbox = Sandbox::with(&[("main.tf", &format!("variable \"tags\" {{}}\n{cluster}{job}"))]);
        sandbox.check("--cloud aws --require-tag team").count("required-tag")
    };
    assert_eq!(missing_tags("merge(var.tags, { team = \"a\" })"), 0);
    assert_eq!(missing_tags("merge(var.tags, { other = \"a\" })"), 2);
    assert_eq!(missing_tags("merge({ team = \"a\" }, var.tags)"), 2);
}

#[test]
fn a_malformed_rule_is_reported_though_an_unknown_value_may_replace_it() {
    let definition = "definition = jsonencode(merge(jsondecode(file(\"base.json\")), var.more))";
    let main = "variable \"more\" {}\n".to_owned() + &resource("cluster_policy", "p", &[definition]);
    let run = check(&[("main.tf", &main), ("base.json", r#"{"dbus_per_hour": {"type": "fixed", "maxValue": 5}}"#)]);
    assert_eq!(run.only("invalid-definition")["file"], "base.json");
}

#[test]
fn a_spare_part_of_a_policy_is_not_held_to_the_guardrails_until_it_is_chosen() {
    let main = "variable \"part\" { default = \"brief.json\" }\n\
        locals { all = { for f in fileset(path.module, \"*.json\") : f => jsondecode(file(f)) } }\n"
        .to_owned()
        + &resource(
            "cluster_policy",
            "p",
            &["definition = jsonencode(merge(local.all[\"base.json\"], local.all[var.part]))"],
        );
    let idle = |minutes: u32| format!(r#"{{"autotermination_minutes": {{"type": "fixed", "value": {minutes}}}}}"#);
    let base = super::sound().to_string();
    let sandbox =
        Sandbox::with(&[("main.tf", &main), ("base.json", &base), ("brief.json", &idle(15)), ("long.json", &idle(90))]);
    assert_eq!(sandbox.check("--cloud aws").places(), ["unchecked long.json:1"]);
    assert_eq!(sandbox.check("--cloud aws --var part=long.json").only(IDLE)["file"], "long.json");
    sandbox.write("unused.tf", "locals { old = jsondecode(file(\"old/idle.json\")) }");
    sandbox.write("old/idle.json", idle(90));
    assert_eq!(sandbox.check("--cloud aws").places(), ["unchecked long.json:1", "unchecked old/idle.json:1"]);
    sandbox.edit("long.json", "\"value\"", "\"valu\"");
    sandbox.check("--cloud aws").exits(1).says("invalid-definition");
}

#[test]
fn a_modules_name_does_not_make_its_outputs_known() {
    let findings = |name: &str| {
        let main = format!(
            "variable \"teams\" {{}}
variable \"team\" {{}}
module \"{name}\" {{
  source   = \"./team\"
  for_each = var.teams
}}
resource \"databricks_cluster_policy\" \"p\" {{
  name       = \"p\"
  definition = jsonencode({{ autotermination_minutes = {{ type = \"fixed\", value = module.{name}[var.team].idle }} }})
}}"
        );
        let files = [("main.tf", main.as_str()), ("team/main.tf", "output \"idle\" { value = 20 }")];
        Sandbox::with(&files).check("--cloud aws").rules()
    };
    assert!(findings("team").contains(&"auto-termination".to_owned()));
    assert_eq!(findings("databricks_catalog"), findings("team"));
}
