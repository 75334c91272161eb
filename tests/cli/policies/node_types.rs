//! The node types that a policy lists, and the ways around that list.

use serde_json::{Value, json};

use crate::fixtures::*;
use crate::sandbox::{Run, Sandbox};

fn with(changes: Value) -> Run {
    check(&sound(changes), "--cloud azure")
}

#[test]
fn an_open_set_of_types_is_caught_with_the_dearest_real_one() {
    for rule in [Value::Null, json!({"type": "blocklist", "values": [SMALL]}), regex("Standard_.*"), regex(".{1,64}")] {
        let witness = with(json!({"node_type_id": rule})).exits(1).only("node-type-unrestricted")["witness"].clone();
        let shown =
            Sandbox::with(&[]).run(&format!("skus show {} --format json", witness["node_type_id"].as_str().unwrap()));
        assert!(shown.json()["dbu_per_hour"].as_f64().unwrap() > 30.0, "{witness}");
    }
    let optional = json!({"type": "allowlist", "values": [SMALL], "isOptional": true});
    with(json!({"node_type_id": optional, "instance_pool_id": null})).exits(1).says("any pool");
    let pipeline = json!({"node_type_id": optional, "cluster_type": fixed("dlt"), "autotermination_minutes": null, "data_security_mode": null});
    with(pipeline).exits(1).says("leave its node type to Databricks");
}

#[test]
fn each_named_type_must_be_on_this_cloud() {
    let finding =
        with(json!({"driver_node_type_id": allowlist(json!([SMALL, "m5d.xlarge"]))})).only("node-type-wrong-cloud");
    assert!(finding["help"].as_str().unwrap().contains("4 vCPUs, 16 GiB"), "{finding}");
    for (name, near) in [("Standard_D4ads_6", SMALL), ("standard_d8ads_v6", LARGE)] {
        let finding = with(json!({"node_type_id": allowlist(json!([name]))})).exits(1).only("node-type-unknown");
        assert_eq!(finding["help"], format!("did you mean `{near}`?"));
    }
    with(json!({"node_type_id": regex(r"m5d\.(|2)xlarge")})).exits(1).says("node-type-wrong-cloud");
    with(json!({"node_type_id": regex("Standard_D(4|301)ads_v6")})).exits(1).says("Standard_D301ads_v6");
    with(json!({"node_type_id": regex("Standard_D[0-9]ads_v6")})).exits(0);
    with(json!({"node_type_id": regex("Standard_Q[0-9]ads_v6")})).exits(1).says("matches no node type");
}

#[test]
fn each_route_past_the_list_is_a_warning_with_a_witness() {
    let alternates = "worker_node_type_flexibility.alternate_node_type_ids";
    for path in
        ["driver_node_type_id", "instance_pool_id", alternates, "driver_node_type_flexibility.alternate_node_type_ids"]
    {
        let finding = with(json!({path: null})).exits(0).only("node-type-bypass");
        assert_eq!(finding["attribute"], path);
        assert!(![SMALL, LARGE].contains(&finding["witness"][path].as_str().unwrap()), "{finding}");
    }
    with(json!({alternates: fixed("Standard_D4ds_v5")})).only("node-type-bypass");
    assert_eq!(with(json!({alternates: fixed(format!("{SMALL},{LARGE}"))})).rules(), [""; 0]);
    let pools = json!({"node_type_id": null, "instance_pool_id": fixed("p")});
    assert_eq!(with(pools).only("node-type-bypass")["attribute"], "driver_instance_pool_id");
}

#[test]
fn a_regex_for_the_alternates_may_let_another_type_in_after_a_comma() {
    for (second, rules) in [(LARGE, vec![]), ("Standard_NC24ads_A100_v4", vec!["node-type-bypass"])] {
        let alternates = regex(&format!("{SMALL}(,{second})?"));
        let policy = sound(json!({"worker_node_type_flexibility.alternate_node_type_ids": alternates}));
        assert_eq!(check(&policy, "--cloud azure").rules(), rules);
    }
}
