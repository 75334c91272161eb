//! Files as each format version wrote them. A sample here is never edited: every later release must open it.

use crate::sandbox::Sandbox;

const SPEC_1: &str = include_str!("stored/1/spec.txt");
const POLICY: &str = "cluster_type: {type: fixed, value: job}\nnode_type_id: {type: fixed, value: x9.large}\n";

#[test]
fn version_1_opens_whole() {
    let sandbox = Sandbox::with(&[
        ("brickguard.yml", SPEC_1),
        ("p.yml", POLICY),
        ("brickguard.snap", include_str!("stored/1/snapshot.txt")),
        ("cloud-catalogs/aws.csv", include_str!("stored/1/catalog.txt")),
        ("generated/.manifest", include_str!("stored/1/manifest.txt")),
        ("baseline.json", include_str!("stored/1/baseline.txt")),
    ]);
    sandbox.run("snapshot").exits(0);
    sandbox.run("skus show x9.large").exits(0).says("dbu_per_hour  0.5");
    sandbox.run("generate").exits(0);
    assert!(sandbox.tree("generated/sql").values().any(|sql| sql.contains("REVOKE SELECT") && sql.contains("former")));
    assert_eq!(sandbox.check("--baseline baseline.json --strict").exits(0).json()["excused"], 5);
}
