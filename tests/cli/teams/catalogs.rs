//! A team's SQL and grants, judged against the catalogs that the platform declares.

use crate::sandbox::Sandbox;

const PLATFORM: &str = "version: 1
cloud: aws
environments: {eu_dev: {workspaces: [1]}, eu_prod: {workspaces: [2]}}
tags: {domain: platform, environment: '${env}'}
teams: {claims: {}}
principals:
  service_principals: {deploy: {application_id: 11111111-1111-4111-8111-111111111111}}
  groups:
    analysts: {members: [al@example.com]}
    engineers: {members: [eve@example.com, ed@example.com]}
    privacy: {members: [pam@example.com, pat@example.com]}
governance: {pii_cleared: privacy, deployer: deploy, metastore_root: 's3://lake/root'}
catalogs:
  claims_${env}:
    owner: privacy
    schemas:
      gold:
        tables:
          person: {columns: {id: BIGINT, ssn: STRING}, pii: [ssn], grants: {analysts: [SELECT]}}
";

const CHECK: &str = "-C team check --format json --spec ../platform/brickguard.yml --team claims";

/// The team lists no environment for production.
fn team_with(sql: &str) -> Sandbox {
    let team =
        "version: 1\nextends: ../platform/brickguard.yml\nteam: claims\nenvironments: {dev: {extends: eu_dev}}\n";
    Sandbox::with(&[("platform/brickguard.yml", PLATFORM), ("team/brickguard.yml", team), ("team/change.sql", sql)])
}

#[test]
fn a_team_cannot_unmask_the_platforms_personal_data() {
    for (sql, rule) in [
        ("ALTER TABLE claims_eu_prod.gold.person ALTER COLUMN ssn DROP MASK;", "mask-bypass"),
        ("GRANT USE CATALOG, MANAGE ON CATALOG claims_eu_dev TO `engineers`;", "owner-wider-than-pii"),
    ] {
        let run = team_with(sql).run(CHECK).exits(1);
        assert_eq!(run.only(rule)["file"], "change.sql");
    }
}

#[test]
fn the_platforms_own_findings_are_not_the_teams() {
    let sandbox = team_with("GRANT SELECT ON TABLE claims_eu_dev.gold.person TO `analysts`;");
    sandbox.edit("platform/brickguard.yml", "owner: privacy", "owner: engineers");
    sandbox.run("-C platform check").exits(1).says("owner-wider-than-pii");
    assert_eq!(sandbox.run(CHECK).exits(0).rules(), [""; 0]);
}

#[test]
fn who_can_in_a_teams_repository_sees_the_platforms_grants() {
    let sandbox = team_with("ALTER TABLE claims_eu_dev.gold.person ALTER COLUMN ssn DROP MASK;");
    let answer = sandbox.run("-C team who-can SELECT claims_eu_dev.gold.person -t dev --format json").exits(0).json();
    let row = answer["rows"].as_array().unwrap().iter().find(|row| row["name"] == "al@example.com").unwrap();
    assert_eq!((&row["target"], &row["masked"]), (&"eu_dev".into(), &serde_json::json!([])));
}

#[test]
fn a_team_cannot_import_node_types_that_would_not_be_read() {
    let sandbox = team_with("");
    sandbox.write("team/types.txt", "m5d.xlarge 4 16384 General Purpose\n");
    let run = sandbox.run("-C team skus import types.txt").exits(2);
    assert!(run.stderr.contains("platform"), "{}", run.stderr);
    assert!(!sandbox.path("team/cloud-catalogs").exists());
}
