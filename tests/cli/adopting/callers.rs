//! A Terraform module among the modules and `.tfvars` files of its repository.

use serde_json::Value;

use crate::sandbox::{Run, Sandbox};

const TOO_LONG: &str = "idle = 240\n";

/// A module whose policy is sound for an `idle` of 30, in a repository with these other files.
fn repository(variable: &str, others: &[(&str, &str)]) -> Sandbox {
    let rules = super::sound_in_hcl("var.idle");
    let policy = format!("resource \"databricks_cluster_policy\" \"p\" {{\n  definition = jsonencode({rules})\n}}\n");
    let module = format!("variable \"idle\" {{ {variable} }}\n{policy}");
    Sandbox::with(&[&[(".git/HEAD", ""), ("modules/p/main.tf", &module)], others].concat())
}

fn call(source: &str, idle: &str) -> String {
    format!("variable \"idle\" {{ default = 20 }}\nmodule \"m\" {{\n  source = \"{source}\"\n  idle = {idle}\n}}\n")
}

fn check(sandbox: &Sandbox, named: &str) -> Run {
    sandbox.check(&format!("--cloud aws {named}"))
}

fn target(sandbox: &Sandbox, named: &str) -> Value {
    let run = check(sandbox, named).exits(1);
    assert_eq!(run.rules(), ["auto-termination"], "{named}");
    run.only("auto-termination")["target"].clone()
}

#[test]
fn a_module_that_is_named_alone_is_checked_as_the_repository_uses_it() {
    let unrelated = "resource \"databricks_cluster_policy\" \"q\" { definition = \"{}\" }";
    let others = [
        ("live/main.tf", call("../modules/p", "var.idle")),
        ("live/envs/prod.tfvars", TOO_LONG.into()),
        ("unrelated/main.tf", unrelated.into()),
        ("fixtures/broken.tfvars", "idle = {".into()),
    ];
    let sandbox = repository("", &others.each_ref().map(|(name, text)| (*name, text.as_str())));
    for named in
        ["modules/p/main.tf", "modules", "live/main.tf", "-C modules/p", "-C modules/p main.tf", "-C live main.tf"]
    {
        assert_eq!(target(&sandbox, named), "envs/prod.tfvars", "{named}");
    }
    assert_eq!(check(&sandbox, "-C live/envs ..").only("auto-termination")["file"], "../../modules/p/main.tf");
    assert_eq!(check(&sandbox, "-C modules p").only("auto-termination")["file"], "p/main.tf");
}

#[test]
fn a_variables_file_outside_every_module_brings_in_its_roots() {
    let sandbox = repository("default = 30", &[("envs/prod.tfvars", TOO_LONG), ("envs/other.tfvars", "other = 1")]);
    for named in ["", "envs/prod.tfvars", "envs", "modules/p"] {
        assert_eq!(target(&sandbox, named), "envs/prod.tfvars", "{named}");
    }
    check(&sandbox, "envs/other.tfvars").exits(2).says("nothing to check");
    sandbox.run("snapshot --accept --cloud aws").exits(0);
    sandbox.run("-C modules/p snapshot").exits(0);
}

#[test]
fn a_variables_file_that_several_roots_share_is_a_case_of_each() {
    let shared = ("envs/prod.tfvars", "idle = 240\nvpc_cidr = \"10.0.0.0/16\"\n");
    let sandbox = repository("default = 30", &[shared]);
    for named in ["", "envs/prod.tfvars", "modules/p"] {
        assert_eq!(target(&sandbox, named), "envs/prod.tfvars", "{named}");
    }
    assert_eq!(target(&repository("", &[shared, ("modules/p/dev.tfvars", "idle = 30")]), ""), "envs/prod.tfvars");
    let layered = [shared, ("modules/p/team.tf", "variable \"team\" {}"), ("modules/p/a.tfvars", "team = \"a\"")];
    assert_eq!(target(&repository("default = 30", &layered), ""), "envs/prod.tfvars");
}

#[test]
fn a_variables_file_that_may_be_another_roots_neither_hides_nor_adds_an_unknown() {
    let sandbox = repository("", &[("envs/network.tfvars", "idle = 30\nvpc_cidr = 1\n")]);
    assert_eq!(target(&sandbox, ""), Value::Null);
    let others = [
        ("modules/p/region.tf", "variable \"region\" { default = \"a\" }"),
        ("modules/p/prod.tfvars", "idle = 30"),
        ("envs/network.tfvars", "region = \"b\"\nvpc_cidr = 1\n"),
    ];
    assert_eq!(check(&repository("", &others), "").exits(0).json()["checked"]["policies"], 2);
}

#[test]
fn a_called_module_is_a_root_too_with_values_of_its_own_or_when_named_alone() {
    let example = call("../..", "30");
    let example = ("modules/p/examples/basic/main.tf", example.as_str());
    let sandbox = repository("", &[example, ("modules/p/prod.tfvars", TOO_LONG)]);
    ["", "modules/p/main.tf"].iter().for_each(|named| assert_eq!(target(&sandbox, named), "prod.tfvars"));
    let sandbox = repository("default = 240", &[example]);
    ["", "modules/p/main.tf"].iter().for_each(|named| assert_eq!(target(&sandbox, named), Value::Null));
    check(&repository("", &[example]), "modules/p/main.tf").exits(0);
}

#[test]
fn a_caller_that_cannot_be_read_is_reported() {
    let broken = call("../modules/p", "240 {");
    let json = r#"{"module": {"m": {"source": "../modules/p", "idle": 240}}"#;
    for file in [("live/main.tf", broken.as_str()), ("live/main.tf.json", json)] {
        let sandbox = repository("default = 30", &[file]);
        ["", "modules/p"].iter().for_each(|named| assert_eq!(check(&sandbox, named).only("syntax")["file"], file.0));
    }
}

#[cfg(unix)]
#[test]
fn a_call_through_a_link_counts() {
    let sandbox = repository("default = 30", &[("live/main.tf", &call("./p", "240"))]);
    std::os::unix::fs::symlink("../modules/p", sandbox.path("live/p")).unwrap();
    assert_eq!(target(&sandbox, "modules/p"), Value::Null);
}

#[test]
fn outside_git_the_spec_marks_where_callers_are_looked_for() {
    let spec = ("brickguard.yml", "version: 1\ncloud: aws\n");
    let sandbox = repository("default = 30", &[("live/main.tf", &call("../modules/p", "240")), spec]);
    std::fs::remove_dir_all(sandbox.path(".git")).unwrap();
    ["modules/p", "-C modules/p"].iter().for_each(|named| assert_eq!(target(&sandbox, named), Value::Null));
}

#[test]
fn a_policy_is_judged_the_same_whether_or_not_a_cluster_names_it() {
    let sandbox = repository("default = 240", &[("modules/p/envs/a.tfvars", "idle = 90\n")]);
    sandbox.edit("modules/p/main.tf", "  definition", "  name = \"P\"\n  max_clusters_per_user = 0\n  definition");
    let of_policy = |run: &Run| Vec::from_iter(run.findings().into_iter().filter(|finding| finding["subject"] == "P"));
    let alone = of_policy(&check(&sandbox, "").exits(1));
    assert_eq!(alone.len(), 4);
    for id in ["databricks_cluster_policy.p.id", "data.databricks_cluster_policy.q.id"] {
        let lookup = "data \"databricks_cluster_policy\" \"q\" { name = \"P\" }";
        let cluster = format!("resource \"databricks_cluster\" \"c\" {{ policy_id = {id} }}");
        sandbox.write("modules/p/more.tf", format!("{lookup}\n{cluster}\n"));
        let run = check(&sandbox, "").exits(1).says("policy-violation");
        assert_eq!((of_policy(&run), &run.json()["checked"]["policies"]), (alone.clone(), &2.into()), "{id}");
    }
}
