//! Which files `generate` writes, keeps and removes.

use crate::fixtures::SPEC;
use crate::sandbox::Sandbox;

const POLICY: &str = "generated/policies/dev/analyst.json";

fn generated() -> Sandbox {
    let sandbox = Sandbox::with(&[("brickguard.yml", SPEC)]);
    sandbox.run("generate").exits(0);
    sandbox
}

#[test]
fn the_same_spec_gives_the_same_bytes() {
    let (one, other) = (generated(), generated());
    other.run("generate").exits(0).says("up to date");
    assert_eq!(one.tree("generated"), other.tree("generated"));
}

#[test]
fn check_mode_writes_nothing_and_fails_when_outdated() {
    let sandbox = Sandbox::with(&[("brickguard.yml", SPEC)]);
    sandbox.run("generate --check").exits(1);
    assert!(!sandbox.path("generated").exists());
    sandbox.run("generate").exits(0);
    sandbox.run("generate --check").exits(0);
    sandbox.edit("brickguard.yml", "max_workers: 8", "max_workers: 9");
    let before = sandbox.tree("");
    sandbox.run("generate --check").exits(1).says("generated/policies/prod/analyst.json");
    assert_eq!(sandbox.check("").exits(1).rules(), ["generated-outdated"]);
    assert_eq!(sandbox.tree(""), before);
}

#[test]
fn an_edited_file_is_checked_and_kept_until_forced() {
    let sandbox = generated();
    sandbox.edit(POLICY, "\"value\": 30", "\"value\": 0");
    assert_eq!(sandbox.check("").exits(1).rules(), ["generated-outdated", "auto-termination"]);
    for change in [("max_workers: 8", "max_workers: 9"), ("  dev: {}\n", "")] {
        sandbox.edit("brickguard.yml", change.0, change.1);
        let before = sandbox.tree("");
        sandbox.run("generate").exits(1).says(POLICY).says("--force");
        assert_eq!(sandbox.tree(""), before);
    }
    sandbox.run("generate --force").exits(0);
    assert!(!sandbox.path("generated/policies/dev").exists());
}

#[test]
fn only_its_own_files_are_replaced_or_removed() {
    let sandbox =
        Sandbox::with(&[("brickguard.yml", SPEC), ("generated/OVERVIEW.md", "mine"), ("generated/notes.txt", "mine")]);
    sandbox.run("generate").exits(1).says("generated/OVERVIEW.md");
    sandbox.run("generate --force").exits(0);
    sandbox.write("brickguard.yml", format!("{SPEC}outputs: [policies]\n"));
    sandbox.run("generate").exits(0);
    let kept = [".manifest", "OVERVIEW.md", "notes.txt", "policies/dev/analyst.json", "policies/prod/analyst.json"];
    assert_eq!(sandbox.tree("generated").into_keys().collect::<Vec<_>>(), kept);
}

#[test]
fn line_ends_and_a_merged_manifest_are_no_edit() {
    let sandbox = generated();
    sandbox.run("snapshot --accept").exits(0);
    sandbox.tree("").iter().for_each(|(name, text)| sandbox.write(name, text.replace('\n', "\r\n")));
    sandbox.run("generate --check").exits(0);
    sandbox.run("check --strict").exits(0);
    let manifest = sandbox.read("generated/.manifest");
    sandbox
        .write("generated/.manifest", format!("<<<<<<< HEAD\n{manifest}=======\nfile 00 OVERVIEW.md\n>>>>>>> other\n"));
    sandbox.edit("brickguard.yml", "max_workers: 8", "max_workers: 9");
    sandbox.run("generate").exits(0);
    sandbox.run("generate --check").exits(0);
}

#[test]
fn a_manifest_cannot_reach_outside() {
    let sandbox = generated();
    sandbox.write("generated/.manifest", "version 1\nfile 00 ../brickguard.yml\n");
    sandbox.run("generate --force").exits(1).says(".manifest:2");
    assert_eq!(sandbox.read("brickguard.yml"), SPEC);
}

#[test]
fn a_generated_file_that_is_named_brings_in_the_spec_unless_it_is_a_bare_policy() {
    let sandbox = generated();
    sandbox.edit("brickguard.yml", "max_workers: 8", "max_workers: 9");
    sandbox.check(POLICY).exits(0);
    assert_eq!(sandbox.check("generated/bundle").exits(1).rules(), ["generated-outdated"]);

    // A spec that generates nothing hides no other file's faults.
    sandbox.edit("brickguard.yml", "groups: [analysts]", "template: missing");
    sandbox.write("own.json", sandbox.read(POLICY).replace("SINGLE_USER", "NONE"));
    assert_eq!(sandbox.check("").exits(1).only("access-mode")["file"], "own.json");
    sandbox.edit(POLICY, "SINGLE_USER", "NONE");
    sandbox.check(POLICY).exits(1).only("access-mode");
}

#[test]
fn a_fault_in_every_environment_belongs_to_none() {
    let sandbox = Sandbox::with(&[("brickguard.yml", &SPEC.replace("Standard_D8ads_v6", "m5.xlarge"))]);
    assert_eq!(sandbox.check("").places(), ["node-type-wrong-cloud brickguard.yml:14"]);
}

#[test]
fn a_faulty_warehouse_is_reported_for_each_environment_that_has_it() {
    let lax = "{warehouses: {bi: {auto_stop_mins: 60}}}";
    let spec = format!("version: 1\ncloud: aws\nenvironments: {{a: &lax {lax}, b: *lax, c: {{}}}}\n");
    let expected = ["a", "b"].map(|target| format!("warehouse-auto-stop brickguard.yml:3 [{target}]"));
    assert_eq!(Sandbox::with(&[("brickguard.yml", &spec)]).check("").places(), expected);
}

#[test]
fn a_committed_bundle_may_not_lack_the_generated_files_that_it_includes() {
    let sandbox = Sandbox::with(&[]);
    sandbox.git("init -q");
    sandbox.run("init --cloud aws").exits(0);
    sandbox.check("").exits(0);
    sandbox.git("add -A");
    sandbox.check("").exits(1).says("run `brickguard generate`").only("generated-outdated");
    // A spec that only states guardrails, or whose files nothing includes, needs no `generated/`.
    sandbox.edit("databricks.yml", "generated/bundle/*.yml", "resources/*.yml");
    sandbox.check("").exits(0);
}
