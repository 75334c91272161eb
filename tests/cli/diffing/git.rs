use serde_json::{Value, json};

use crate::fixtures::*;
use crate::sandbox::{Run, Sandbox};

fn git(sandbox: &Sandbox, arguments: &str) -> String {
    let identity = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false"];
    Run::of(sandbox.command("git").args(identity).args(arguments.split(' '))).exits(0).stdout
}

fn repository() -> Sandbox {
    let (one, other) = (sound(json!({})), json!({"cluster_name": fixed("other")}));
    let sandbox =
        Sandbox::with(&[("repo/team/a.json", &pretty(&one)), ("repo/b.json", &pretty(&other)), ("repo/docs/x.md", "")]);
    for command in ["init -q", "add .", "commit -qm one", "tag base"] {
        git(&sandbox, &format!("-C repo {command}"));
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
    git(&sandbox, "-C repo mv team/a.json team/renamed.json");
    sandbox.edit("repo/team/renamed.json", "\"maxValue\": 4", "\"maxValue\": 8");
    let status = git(&sandbox, "-C repo status --porcelain");
    assert_eq!(verdicts(&sandbox, "repo/team"), json!([["team/renamed.json", "wider"]]));
    for everything in ["repo", "repo/docs"] {
        assert_eq!(verdicts(&sandbox, everything), json!([["team/renamed.json", "wider"], ["b.json", "equivalent"]]));
    }
    assert_eq!(git(&sandbox, "-C repo status --porcelain"), status);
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
    git(&sandbox, "-C repo commit -q --allow-empty -m two");
    sandbox.run("-C repo diff --base nope").exits(2).says("no commit `nope`");
    sandbox.run("-C repo diff --base=--output=x").exits(2);
    git(&sandbox, "clone -q --no-local --depth=1 repo shallow");
    sandbox.run("-C shallow diff --base HEAD~1").exits(2).says("shallow").says("fetch-depth: 0");
}
