//! What git tracks, submodules, and what is left out on purpose.

use super::{beside_a_sound_policy, never_stops};
use crate::sandbox::Sandbox;

#[test]
fn a_file_that_git_tracks_is_read_whatever_gitignore_says() {
    let sandbox = beside_a_sound_policy(&[]);
    for name in ["p.json", "build/deep/p.json", "node_modules/p.json"] {
        sandbox.write(name, sandbox.read("good.json"));
    }
    sandbox.git("init -q");
    sandbox.git("add -Af");
    sandbox.git("commit -qm base");
    sandbox.write(".gitignore", "p.json\nbuild/\n");
    sandbox.git("add .gitignore");
    sandbox.git("commit -qm ignore");
    sandbox.run("diff --base HEAD --cloud azure --fail-on wider").exits(0);
    for name in ["p.json", "build/deep/p.json", "node_modules/p.json", "build/untracked.json"] {
        sandbox.write(name, never_stops());
    }
    let expected =
        ["build/deep/p.json", "node_modules/p.json", "p.json"].map(|name| format!("auto-termination {name}:6"));
    assert_eq!(sandbox.check("--cloud azure").places(), expected);
    assert_eq!(sandbox.check("--cloud azure -C build").places().first().unwrap(), "auto-termination deep/p.json:6");
    sandbox.run("diff --base HEAD --cloud azure --fail-on wider").exits(1);
}

#[test]
fn a_submodule_that_is_not_checked_out_is_unchecked() {
    let sandbox = beside_a_sound_policy(&[(".gitmodules", "[submodule \"a\"]\n\tpath = vendor/a\n\turl = ../a\n")]);
    sandbox.git("init -q");
    sandbox.git("update-index --add --cacheinfo 160000,1111111111111111111111111111111111111111,vendor/b");
    assert_eq!(sandbox.check("--cloud azure").places(), ["unchecked vendor/a:1", "unchecked vendor/b:1"]);
    sandbox.write("vendor/a/p.json", never_stops());
    assert_eq!(sandbox.check("--cloud azure --exclude vendor/b").places(), ["auto-termination vendor/a/p.json:6"]);
}

#[test]
fn the_flag_and_the_spec_exclude_the_same_paths() {
    let policy = never_stops();
    let files = [
        ("a/p.json", policy.as_str()),
        ("a/old/p.json", &policy),
        ("a/old/brickguard.yml", "broken: ["),
        ("old/p.json", &policy),
    ];
    for (pattern, left) in
        [("old", &["a/p.json"][..]), ("./a/old/", &["a/p.json", "old/p.json"]), ("a/**", &["old/p.json"])]
    {
        let expected: Vec<_> = left.iter().map(|name| format!("auto-termination {name}:6")).collect();
        let sandbox = beside_a_sound_policy(&files);
        assert_eq!(sandbox.check(&format!("--cloud azure --exclude {pattern}")).places(), expected, "{pattern}");
        sandbox.write("brickguard.yml", format!("version: 1\ncloud: azure\noutputs: []\nexclude: ['{pattern}']\n"));
        assert_eq!(sandbox.check("").places(), expected, "{pattern}");
        assert_eq!(sandbox.check("old/p.json").places(), ["auto-termination old/p.json:6"]);
    }
}

#[test]
fn an_excluded_part_of_a_bundle_has_no_findings() {
    let clusters = "resources: {clusters: {c: {spark_version: 17.3.x-scala2.13, autotermination_minutes: 0}}}";
    let sandbox =
        beside_a_sound_policy(&[("databricks.yml", "bundle: {name: a}\ninclude: [c.yml]"), ("c.yml", clusters)]);
    sandbox.check("--cloud azure").exits(1);
    sandbox.check("--cloud azure --exclude c.yml").exits(0);
}

#[test]
fn a_malformed_pattern_is_refused() {
    let sandbox = beside_a_sound_policy(&[]);
    sandbox.run("check --exclude a{").exits(2).says("--exclude");
    sandbox.write("brickguard.yml", "version: 1\ncloud: azure\nexclude: ['a{']\n");
    assert_eq!(sandbox.check("").places(), ["invalid-spec brickguard.yml:3"]);
}

#[test]
fn ignore_turns_a_rule_off_for_one_run() {
    let sandbox = Sandbox::with(&[("p.json", &never_stops())]);
    sandbox.check("--cloud azure --ignore access-mode").exits(1);
    sandbox.check("--cloud azure --strict --ignore access-mode,auto-termination").exits(0);
    sandbox.run("check --ignore auto-terminaton").exits(2).says("auto-termination");
    sandbox.run("check --ignore snapshot-outdated").exits(2).says("cannot be turned off");
}

#[test]
fn the_manifest_in_git_is_found_from_a_hook() {
    let spec = |grants: &str| {
        let settings = "rules: {managed-location: off}\nprincipals: {groups: {owners: {}, readers: {}}}";
        format!("version: 1\ncloud: azure\n{settings}\ncatalogs: {{shop: {{owner: owners, grants: {{{grants}}}}}}}\n")
    };
    let sandbox = Sandbox::with(&[("platform/brickguard.yml", &spec("readers: [USE CATALOG]"))]);
    sandbox.run("generate -C platform").exits(0);
    sandbox.git("init -q");
    sandbox.git("add -A");
    sandbox.git("commit -qm base");
    sandbox.write("platform/brickguard.yml", spec(""));
    std::fs::remove_dir_all(sandbox.path("platform/generated")).unwrap();
    sandbox.run_with(&[("GIT_DIR", sandbox.path(".git").to_str().unwrap())], "generate -C platform").exits(0);
    assert!(sandbox.tree("platform/generated").values().any(|text| text.contains("REVOKE USE CATALOG")));
}
