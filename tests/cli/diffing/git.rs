//! `diff --base`, in clones, submodules and sparse checkouts.

use serde_json::{Value, json};

use crate::fixtures::*;
use crate::sandbox::Sandbox;

fn repository() -> Sandbox {
    let (one, other) = (sound(json!({})), json!({"cluster_name": fixed("other")}));
    let sandbox =
        Sandbox::with(&[("repo/team/a.json", &pretty(&one)), ("repo/b.json", &pretty(&other)), ("repo/docs/x.md", "")]);
    for command in ["init -q", "add .", "commit -qm one", "tag base"] {
        sandbox.git(&format!("-C repo {command}"));
    }
    sandbox
}

fn verdicts(sandbox: &Sandbox, directory: &str) -> Value {
    let report = sandbox.run(&format!("-C {directory} diff --base base --format json")).exits(0).json();
    report["policies"].as_array().unwrap().iter().map(|policy| json!([policy["name"], policy["verdict"]])).collect()
}

#[test]
fn a_renamed_file_is_followed_from_a_subdirectory_and_nothing_is_touched() {
    let sandbox = repository();
    sandbox.git("-C repo mv team/a.json team/renamed.json");
    sandbox.edit("repo/team/renamed.json", "\"maxValue\": 4", "\"maxValue\": 8");
    let status = sandbox.git("-C repo status --porcelain");
    assert_eq!(verdicts(&sandbox, "repo/team"), json!([["team/renamed.json", "wider"]]));
    for everything in ["repo", "repo/docs"] {
        assert_eq!(verdicts(&sandbox, everything), json!([["team/renamed.json", "wider"], ["b.json", "equivalent"]]));
    }
    assert_eq!(sandbox.git("-C repo status --porcelain"), status);
}

#[test]
fn a_move_that_git_has_not_seen_is_no_change() {
    let sandbox = repository();
    std::fs::rename(sandbox.path("repo/b.json"), sandbox.path("repo/c.json")).unwrap();
    assert_eq!(verdicts(&sandbox, "repo"), json!([["c.json", "equivalent"], ["team/a.json", "equivalent"]]));
}

#[test]
fn a_missing_ref_says_what_to_do() {
    let sandbox = repository();
    sandbox.git("-C repo commit -q --allow-empty -m two");
    sandbox.run("-C repo diff --base nope").exits(2).says("no commit `nope`");
    sandbox.run("-C repo diff --base=--output=x").exits(2);
    sandbox.git("clone -q --no-local --depth=1 repo shallow");
    sandbox.run("-C shallow diff --base HEAD~1").exits(2).says("shallow").says("fetch-depth: 0");
}

fn is_unchanged(sandbox: &Sandbox, directory: &str, base: &str) {
    let report = sandbox.run(&format!("-C {directory} diff --base {base} --cloud azure --format json")).exits(0).json();
    assert_eq!(report["changes"], json!([]));
    assert_ne!(report["policies"], json!([]));
}

fn commit(sandbox: &Sandbox, directory: &str) {
    sandbox.git(&format!("-C {directory} add -A"));
    sandbox.git(&format!("-C {directory} commit -qm more"));
}

/// `main` tightens a policy after `topic` has left it.
fn diverged() -> Sandbox {
    let sandbox = repository();
    sandbox.git("-C repo checkout -qB main");
    sandbox.edit("repo/team/a.json", "\"maxValue\": 4", "\"maxValue\": 2");
    commit(&sandbox, "repo");
    sandbox.git("-C repo checkout -qb topic base");
    sandbox.git("-C repo commit -q --allow-empty -m topic");
    sandbox
}

#[test]
fn what_others_did_since_the_branch_began_is_no_change() {
    is_unchanged(&diverged(), "repo", "main");
}

#[test]
fn the_command_that_a_shallow_clone_is_told_to_run_works() {
    let sandbox = diverged();
    let commit = sandbox.git("-C repo rev-parse main");
    for (number, base) in ["origin/main", "main", "HEAD~1", commit.trim()].into_iter().enumerate() {
        sandbox.git(&format!("clone -q --no-local --depth=1 --branch topic repo {number}"));
        let advice = sandbox.run(&format!("-C {number} diff --base {base}")).exits(2).stderr;
        let command = advice.split('`').find_map(|part| part.strip_prefix("git ")).unwrap();
        sandbox.git(&format!("-C {number} {}", command.replace('\'', "")));
        is_unchanged(&sandbox, &number.to_string(), base);
    }
}

#[test]
fn a_file_of_any_name_that_terraform_reads_is_at_the_base() {
    let sandbox = repository();
    let policy =
        "resource \"databricks_cluster_policy\" \"p\" {\n  name = \"p\"\n  definition = file(\"p.policy\")\n}\n";
    sandbox.write("repo/main.tf", policy);
    sandbox.write("repo/p.policy", pretty(&sound(json!({}))));
    commit(&sandbox, "repo");
    is_unchanged(&sandbox, "repo", "HEAD");
}

#[test]
fn a_submodule_is_compared_at_its_own_commit() {
    let sandbox = repository();
    sandbox.git("init -q outer");
    sandbox.git("-C outer -c protocol.file.allow=always submodule add -q ../repo inner");
    sandbox.write("outer/c.json", pretty(&sound(json!({}))));
    commit(&sandbox, "outer");
    is_unchanged(&sandbox, "outer", "HEAD");
    sandbox.edit("outer/inner/team/a.json", "\"maxValue\": 4", "\"maxValue\": 8");
    commit(&sandbox, "outer/inner");
    commit(&sandbox, "outer");
    sandbox.run("-C outer diff --base HEAD~1 --fail-on wider").exits(1).says("policy inner/team/a.json admits more");
    sandbox.git("clone -q outer without");
    is_unchanged(&sandbox, "without", "HEAD");
    sandbox.run("-C without diff --base HEAD~1 --fail-on wider").exits(1).says("file inner").says("not checked out");
    sandbox.git("-C outer rm -q inner");
    sandbox.run("-C outer diff --base HEAD --fail-on wider").exits(1).says("file inner").says("not checked out");
}

#[test]
fn what_a_sparse_checkout_leaves_out_is_no_change_unless_it_changed() {
    let sandbox = repository();
    sandbox.edit("repo/team/a.json", "\"maxValue\": 4", "\"maxValue\": 8");
    commit(&sandbox, "repo");
    sandbox.git("-C repo sparse-checkout set docs");
    is_unchanged(&sandbox, "repo", "HEAD");
    sandbox.run("-C repo diff --base base --fail-on wider").exits(1).says("file team/a.json").says("not checked out");
}

#[test]
fn a_file_in_git_lfs_is_compared_by_its_content() {
    let sandbox = repository();
    let text = sandbox.read("repo/team/a.json");
    let id = brickguard::source::hex_digest(&text, 32);
    sandbox.write(
        "repo/team/a.json",
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{id}\nsize {}\n", text.len()),
    );
    commit(&sandbox, "repo");
    sandbox.write("repo/team/a.json", &text);
    is_unchanged(&sandbox, "repo", "HEAD");
    sandbox.write(&format!("repo/.git/lfs/objects/{}/{}/{id}", &id[..2], &id[2..4]), &text);
    sandbox.edit("repo/team/a.json", "\"maxValue\": 4", "\"maxValue\": 2");
    sandbox.run("-C repo diff --base HEAD --fail-on wider").exits(0).says("admits less");
}
