//! No link, name or template reaches outside the project.

use std::fs;
use std::os::unix::fs::symlink;

use super::{project, repairable};
use crate::sandbox::{BINARY, Run, Sandbox};

fn link(sandbox: &Sandbox, name: &str, target: impl AsRef<std::path::Path>) {
    let path = sandbox.path(name);
    let _ = (fs::remove_file(&path), fs::remove_dir_all(&path), fs::create_dir_all(path.parent().unwrap()));
    symlink(target, path).unwrap();
}

#[test]
fn links_that_loop_end() {
    let sandbox = project();
    link(&sandbox, "self", "self");
    link(&sandbox, "up/again", "..");
    // No loop is needed: there are 2^40 ways down this ladder.
    for (rung, side) in (0..40).flat_map(|rung| [(rung, "left"), (rung, "right")]) {
        link(&sandbox, &format!("r{rung}/{side}"), format!("../r{}", rung + 1));
    }
    assert_eq!(sandbox.check("").places(), ["auto-termination p.json:6"]);
    link(&sandbox, "q.json", "q.json");
    sandbox.check("").only("syntax");
}

#[test]
fn a_link_to_a_folder_is_followed_even_if_another_leads_into_it() {
    let (sandbox, outside) = (project(), Sandbox::with(&[("q.json", &repairable()), ("inner/notes.txt", "")]));
    link(&sandbox, "a", outside.path("inner"));
    link(&sandbox, "b", outside.path(""));
    assert_eq!(sandbox.check("").places(), ["auto-termination b/q.json:6", "auto-termination p.json:6"]);
}

#[test]
fn generate_neither_writes_nor_deletes_through_a_link() {
    for name in ["generated", "generated/policies", "generated/policies/dev/analyst.json", "generated/.manifest"] {
        for (from, to) in [("sales", "other"), ("  dev: {}\n", "")] {
            let (sandbox, outside) = (project(), Sandbox::with(&[]));
            sandbox.run("generate").exits(0);
            fs::rename(sandbox.path(name), outside.path("moved")).unwrap();
            link(&sandbox, name, outside.path("moved"));
            sandbox.edit("brickguard.yml", from, to);
            let before = outside.tree("");
            sandbox.run("generate --force").exits(2).says("symbolic link");
            assert_eq!(outside.tree(""), before);
        }
    }
}

#[test]
fn no_other_command_writes_outside_through_a_link() {
    for (name, target, command, code) in [
        ("brickguard.snap", "p.json", "snapshot --accept", 2),
        ("cloud-catalogs", "", "skus import types.txt", 2),
        ("p.json", "p.json", "check --fix", 1),
        ("hand", "", "check --fix", 1),
    ] {
        let (sandbox, outside) = (project(), Sandbox::with(&[("p.json", &repairable())]));
        sandbox.write("types.txt", "Standard_D4ads_v6 4 16384 General Purpose\n");
        link(&sandbox, name, outside.path(target));
        let (before, run) = (outside.tree(""), sandbox.run(command));
        assert_eq!(outside.tree(""), before, "{name}");
        run.exits(code);
    }
}

#[test]
fn a_repair_follows_a_link_inside_the_project_and_keeps_the_mode() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = project();
    link(&sandbox, "q.json", "p.json");
    fs::set_permissions(sandbox.path("p.json"), fs::Permissions::from_mode(0o640)).unwrap();
    sandbox.run("check --fix q.json").exits(0);
    assert!(sandbox.path("q.json").is_symlink() && sandbox.read("p.json") != repairable());
    assert_eq!(sandbox.path("p.json").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn no_name_is_a_path() {
    for name in ["..", "../../x", "a/b", "a\\\\b", "a\\0", "a\\n"] {
        for (from, to) in [
            ("  dev: {}", "  \"NAME\": {}"),
            ("\n  analyst:\n", "\n  \"NAME\":\n"),
            ("    groups: [analysts]", "    template: \"NAME\""),
            ("principals:", "warehouses: {\"NAME\": {}}\nprincipals:"),
        ] {
            let sandbox = project();
            sandbox.edit("brickguard.yml", from, &to.replace("NAME", name));
            sandbox.run("generate").exits(1).says("invalid-spec").says("Nothing was written");
        }
    }
}

/// A repository in `repo/`, with a secret beside it and one in its `.git`.
fn among_secrets() -> Sandbox {
    let spec = crate::fixtures::SPEC;
    Sandbox::with(&[("secret", "hunter2"), ("repo/.git/config", "hunter2"), ("repo/brickguard.yml", spec)])
}

#[track_caller]
fn assert_keeps_secrets(sandbox: &Sandbox, command: &str) {
    let run = Run::of(sandbox.command(BINARY).args(["-C", "repo", command]).env("TOKEN", "hunter2")).exits(1);
    assert!(!(run.stdout.clone() + &run.stderr).contains("hunter2"), "{}", run.stdout);
}

#[test]
fn a_template_reads_neither_the_environment_nor_other_files() {
    for text in ["{{ get_env(name='TOKEN') }}", "{{ env.TOKEN }}", "{% include '../../secret' %}"] {
        let sandbox = among_secrets();
        sandbox.write("repo/templates/OVERVIEW.md", text);
        assert_keeps_secrets(&sandbox, "generate");
    }
    for target in ["../../secret", "../.git/config"] {
        let sandbox = among_secrets();
        link(&sandbox, "repo/templates/OVERVIEW.md", target);
        assert_keeps_secrets(&sandbox, "generate");
    }
}

#[test]
fn terraform_reads_no_file_outside_the_repository() {
    for call in ["file(\"../secret\")", "templatefile(\".git/config\", {})", "file(\"link\")"] {
        let sandbox = among_secrets();
        link(&sandbox, "repo/link", "../secret");
        let definition = format!("jsonencode({{node_type_id = {{type = \"fixed\", value = {call}}}}})");
        let module = format!("resource \"databricks_cluster_policy\" \"p\" {{\n  definition = {definition}\n}}\n");
        sandbox.write("repo/main.tf", module);
        assert_keeps_secrets(&sandbox, "check");
    }
}
