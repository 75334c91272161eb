//! `skus`, and the lists of node types that it imports.

use serde_json::json;

use crate::fixtures::{LARGE, SMALL, allowlist, pretty, sound};
use crate::sandbox::Sandbox;

#[test]
fn skus_are_listed_shown_and_matched() {
    let sandbox = Sandbox::with(&[]);
    assert_eq!(sandbox.run("skus list --cloud gcp").exits(0).stdout.lines().count(), 575);
    sandbox.run("skus show m-fleet.xlarge").exits(0).says("dbu_per_hour  unknown");
    sandbox.run("skus show Standard_D4ads_6").exits(2).says("did you mean `Standard_D4ads_v6`?");
    let like = sandbox.run("skus match Standard_E8ds_v5 --cloud aws --format json").json()[0].clone();
    assert_eq!(
        json!([like["vcpus"], like["memory_gib"], like["category"], like["cloud"]]),
        json!([8.0, 64.0, "memory", "aws"])
    );
    let like = sandbox.run("skus match g5.xlarge --cloud gcp --format json").json()[0].clone();
    assert_eq!(like["gpus"], 1.0);
}

#[test]
fn an_imported_list_outranks_the_embedded_one() {
    let listed = json!({"node_types": [
        {"node_type_id": "Standard_D4ads_v9", "num_cores": 4.0, "memory_mb": 16384, "category": "General Purpose"},
        {"node_type_id": SMALL, "num_cores": 4.0, "memory_mb": 16384, "category": "General Purpose"},
    ]});
    let text = format!("Standard_D4ads_v9   4    16384    General Purpose\r\n\r\n{SMALL} 4 16384 General Purpose\r\n");
    for export in [pretty(&listed), text] {
        let policy = sound(json!({"node_type_id": allowlist(json!(["Standard_D4ads_v9", SMALL, LARGE]))}));
        let sandbox = Sandbox::with(&[("types.txt", &export), ("p.json", &pretty(&policy))]);
        sandbox.check("--cloud azure").exits(1);
        sandbox.run("skus import types.txt --cloud aws").exits(2).says("is a node type of Azure");
        sandbox.run("skus import types.txt --cloud azure").exits(0).says("1 not in the built-in catalog");
        sandbox.check("--cloud azure").exits(0).says("`Standard_D8ads_v6` is not in the imported list");
        assert_eq!(sandbox.run(&format!("skus show {SMALL} --format json")).json()["dbu_per_hour"], 1.28);
        sandbox.edit("cloud-catalogs/azure.csv", ",,,workspace\n", ",1.5,,workspace\n");
        sandbox.run("skus import types.txt --cloud azure").exits(0);
        assert_eq!(sandbox.run("skus show Standard_D4ads_v9 --format json").json()["dbu_per_hour"], 1.5);
        sandbox.edit("cloud-catalogs/azure.csv", "_v9,4", "_v9,four");
        assert!(sandbox.check("--cloud azure").exits(1).places().contains(&"syntax cloud-catalogs/azure.csv:3".into()));
    }
}
