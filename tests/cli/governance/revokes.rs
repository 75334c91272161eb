//! A pending REVOKE is never forgotten in silence.

use std::fs;

use crate::sandbox::Sandbox;

const SHOP: &str = include_str!("cases/shop.yml");
const REVOKE: &str = "\nREVOKE SELECT ON TABLE `shop`.`gold`.`customer` FROM `analysts`;";
const FORMER: &str = "generated/sql/prod/80_former_environment.sql";

fn generated(spec: &str) -> Sandbox {
    let sandbox = Sandbox::with(&[("brickguard.yml", spec)]);
    sandbox.run("generate").exits(0);
    sandbox
}

fn is_pending(sandbox: &Sandbox) -> bool {
    sandbox.check("").exits(0).rules().contains(&"revoke-pending".into())
}

#[test]
fn a_renamed_environment_keeps_its_revokes_until_pruned() {
    let sandbox = generated(SHOP);
    sandbox.edit("brickguard.yml", "{analysts: [SELECT]}", "{}");
    sandbox.edit("brickguard.yml", "  prod:", "  production:");
    for _ in 0..2 {
        sandbox.run("generate").exits(0).says("warning[revoke-pending]");
        let sql = sandbox.read(FORMER);
        assert!(sql.contains(REVOKE), "{sql}");
        assert!(sql.lines().filter(|line| line.contains("REVOKE ")).all(|line| line.ends_with("`analysts`;")), "{sql}");
        assert!(is_pending(&sandbox));
    }
    sandbox.run("generate --prune").exits(0);
    assert!(!is_pending(&sandbox) && !sandbox.path(FORMER).exists());
}

#[test]
fn a_rename_that_keeps_every_grant_leaves_nothing_behind() {
    let sandbox = generated(SHOP);
    sandbox.edit("brickguard.yml", "  prod:", "  production:");
    sandbox.run("generate").exits(0);
    assert!(!is_pending(&sandbox) && !sandbox.path(FORMER).exists());
    sandbox.edit("brickguard.yml", "{analysts: [SELECT]}", "{}");
    sandbox.run("generate").exits(0);
    assert!(sandbox.read("generated/sql/production/40_grants.sql").contains(REVOKE));
}

#[test]
fn a_removed_environment_does_not_revoke_what_another_still_grants() {
    let spec = "version: 1\ncloud: gcp\nenvironments: {dev: {}, prod: {}}
principals: {groups: {ops: {members: [a@x.org, b@x.org]}}}\ngovernance: {deployer: d@x.org, metastore_root: 'gs://r'}
catalogs:\n  c_${env}: {owner: ops, grants: {readers: [BROWSE]}}\n  both: {owner: ops, grants: {readers: [BROWSE]}}\n";
    let sandbox = generated(spec);
    sandbox.edit("brickguard.yml", ", prod: {}", "");
    sandbox.run("generate").exits(0);
    let sql = sandbox.read(FORMER);
    assert!(sql.contains("\nREVOKE BROWSE ON CATALOG `c_prod` FROM `readers`;"), "{sql}");
    assert!(sql.contains("\n-- REVOKE BROWSE ON CATALOG `both` FROM `readers`;"), "{sql}");
    assert!(is_pending(&sandbox));
}

#[test]
fn a_deleted_manifest_is_read_from_git() {
    for (folder, removal) in [(".", "status"), ("platform", "rm -rq --cached platform/generated")] {
        let spec = format!("{folder}/brickguard.yml");
        let sandbox = Sandbox::with(&[(&spec, SHOP)]);
        let revokes_after = |command: &str| {
            fs::remove_dir_all(sandbox.path(&format!("{folder}/generated"))).unwrap();
            sandbox.run(&format!("-C {folder} {command}")).exits(0);
            sandbox.tree(&format!("{folder}/generated/sql")).values().any(|sql| sql.contains(REVOKE))
        };
        sandbox.run(&format!("-C {folder} generate")).exits(0);
        for arguments in ["init -q", "add -Af", "commit -qm base", removal] {
            sandbox.git(arguments);
        }
        sandbox.edit(&spec, "{analysts: [SELECT]}", "{}");
        assert!(revokes_after("generate"));
        assert!(!revokes_after("generate --prune"));
    }
}

#[test]
fn an_environment_in_the_manifest_cannot_lead_out_of_the_folder() {
    let sandbox = generated(SHOP);
    sandbox.edit("generated/.manifest", r#"[\"prod\""#, r#"[\"../../x\""#);
    sandbox.run("generate").exits(1).says("damaged");
}
