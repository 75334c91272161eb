//! The grants on a bundle's catalogs, schemas, volumes and locations.

use super::{ESTATE, findings};

const BUNDLE: &str = "bundle: {name: b}
variables:
  readers: {}
resources:
  schemas:
    raw:
      catalog_name: shop
      name: raw
      grants:
        - {principal: sales-team, privileges: [USE_SCHEMA, SELECT]}
  volumes:
    files:
      catalog_name: ${resources.schemas.raw.catalog_name}
      schema_name: ${resources.schemas.raw.name}
      name: files
      grants:
        - {principal: sales-team, privileges: [READ_VOLUME]}
";

#[test]
fn they_meet_the_same_rules() {
    let found = |bundle: &str| findings(&[("brickguard.yml", ESTATE), ("databricks.yml", bundle)]);
    assert_eq!(found(BUNDLE), [""; 0]);
    for (grant, rule) in [
        ("{principal: sales-team, privileges: [SELECT]}", "invalid-privilege"),
        ("{principal: di@example.com, privileges: [READ_VOLUME]}", "grant-to-user (w)"),
        ("{principal: Sales-Team, privileges: [READ_VOLUME]}", "usage-missing"),
    ] {
        assert_eq!(found(&format!("{BUNDLE}        - {grant}\n")), [format!("{rule}: - {grant}")]);
    }
    let unknown = found(&format!("{BUNDLE}        - {{principal: '${{var.readers}}', privileges: [READ_VOLUME]}}\n"));
    assert!(!unknown.is_empty() && unknown.iter().all(|finding| finding.starts_with("unchecked")), "{unknown:?}");
}

#[test]
fn each_target_is_judged_with_its_own_values() {
    let bundle = "bundle: {name: b}
variables: {who: {default: 22222222-2222-4222-8222-222222222222}}
targets: {dev: {variables: {who: developers}}, prod: {}}
resources:
  external_locations:
    l:
      name: l
      url: s3://b/l
      credential_name: c
      comment: For the loader
      grants: [{principal: '${var.who}', privileges: [ALL_PRIVILEGES]}]
";
    let sandbox = crate::sandbox::Sandbox::with(&[("databricks.yml", bundle)]);
    let finding = sandbox.check("").exits(1).only("file-access");
    assert_eq!((finding["target"].as_str(), finding["line"].as_u64()), (Some("dev"), Some(11)));
    sandbox.check("-t prod").exits(0);
}
