//! `audit`, and exported files under `check`. `.ci/checks/export_sdk.py` plants more faults, in the SDK's own types.

use serde_json::{Value, json};

use super::{sound, sound_but};
use crate::sandbox::{Run, Sandbox};

fn workspace() -> Sandbox {
    let cluster = json!({"cluster_id": "c1", "cluster_name": "shared", "cluster_source": "UI", "policy_id": "A1",
        "spark_version": "17.3.x-scala2.13", "node_type_id": "m5.large", "driver_node_type_id": "m5.large", "num_workers": 1,
        "autotermination_minutes": 30, "data_security_mode": "SINGLE_USER", "custom_tags": {"domain": "sales", "environment": "prod"}});
    let members = json!([{"value": "1", "$ref": "Users/1"}, {"value": "2", "$ref": "Users/2"}]);
    let files = json!({
        "policies": [{"policy_id": "A1", "name": "Shared", "definition": sound().to_string()}],
        "policy-permissions/A1": {"object_id": "/cluster-policies/A1", "object_type": "cluster-policy",
            "access_control_list": [{"group_name": "ops", "all_permissions": [{"permission_level": "CAN_USE"}]}]},
        "clusters": [cluster, {"cluster_id": "c2", "cluster_source": "JOB"}],
        "jobs": {"has_more": false}, "pipelines": [], "warehouses": [], "storage-credentials": [], "external-locations": [],
        "groups": [{"id": "8", "displayName": "admins", "entitlements": [{"value": "allow-cluster-create"}]},
            {"id": "9", "displayName": "ops", "meta": {"resourceType": "Group"}, "members": members, "entitlements": []}],
        "metastore": {"metastore_id": "m", "cloud": "aws", "storage_root": "s3://root"},
        "catalogs": [{"name": "shop", "owner": "ops", "catalog_type": "MANAGED_CATALOG"}],
        "schemas/shop": [], "grants/catalog/shop": {},
    });
    let sandbox = Sandbox::with(&[]);
    for (name, json) in files.as_object().unwrap() {
        sandbox.write(&format!("export/{name}.json"), json.to_string());
    }
    sandbox
}

fn audit(sandbox: &Sandbox) -> Run {
    sandbox.run("audit export --format json")
}

#[track_caller]
fn finds(sandbox: &Sandbox, expected: &[&str]) {
    let text = |finding: &Value, key: &str| finding[key].as_str().unwrap().to_owned();
    let found: Vec<_> =
        audit(sandbox).findings().iter().map(|f| format!("{} {}", text(f, "rule"), text(f, "subject"))).collect();
    assert_eq!(found, expected);
}

#[test]
fn a_sound_workspace_is_clean_and_what_it_has_none_of_is_named() {
    let run = workspace().run("audit export --strict").exits(0).says("1 policy, 1 cluster");
    run.says("The export lists no jobs, no pipelines, no warehouses");
}

#[test]
fn each_way_around_the_policies_is_found() {
    let profile = r#""aws_attributes":{"instance_profile_arn":"arn:aws:iam::1:instance-profile/lake"},"num_workers""#;
    let cases: [(_, _, _, &[&str]); 4] = [
        (
            "groups",
            r#""entitlements":[]"#,
            r#""entitlements":[{"value":"allow-cluster-create"}]"#,
            &["unrestricted-cluster-create ops"],
        ),
        ("clusters", r#""policy_id":"A1","#, "", &["policy-missing shared"]),
        ("clusters", r#""domain":"sales","#, "", &["policy-violation shared"]),
        ("clusters", r#""num_workers""#, profile, &["instance-profile shared"]),
    ];
    for (file, from, to, expected) in cases {
        let sandbox = workspace();
        sandbox.edit(&format!("export/{file}.json"), from, to);
        finds(&sandbox, expected);
        if !expected[0].starts_with("instance-profile") {
            sandbox.write("export/.gitignore", "*\n");
            sandbox
                .run("check export --cloud aws")
                .exits(1)
                .says(expected[0].split(' ').next().unwrap())
                .says("brickguard audit");
        }
    }
}

#[test]
fn a_file_that_is_missing_empty_or_cut_short_never_passes() {
    let page = r#"{"warehouses": [], "next_page_token": "x"}"#;
    let cases = [
        ("clusters", None, "the export has no `clusters.json`"),
        ("policy-permissions/A1", None, "lacks the policy permissions of `A1`"),
        ("schemas/shop", None, "lacks the schemas of `shop`"),
        ("grants/catalog/shop", None, "lacks the grants of `catalog shop`"),
        ("grants/catalog/shop", Some(""), "the file is empty"),
        ("clusters", Some("\n"), "the file is empty"),
        ("clusters", Some("[{"), "not valid JSON"),
        ("clusters", Some(r#"{"error_code": "PERMISSION_DENIED"}"#), "the file holds an error"),
        ("clusters", Some(r#"[{"job_id": 1}]"#), "this has no `cluster_id`"),
        ("warehouses", Some(page), "one page of several"),
        ("catalogs", Some("[]"), "the export lists no catalogs"),
        ("jobs", Some(r#"[{"job_id": 1, "settings": {"name": "j"}}]"#), "lacks tasks of job `j`"),
        ("pipelines", Some(r#"[{"pipeline_id": "p"}]"#), "lacks the settings of pipeline `p`"),
    ];
    for (name, content, message) in cases {
        let (sandbox, name) = (workspace(), format!("export/{name}.json"));
        content.map_or_else(|| std::fs::remove_file(sandbox.path(&name)).unwrap(), |text| sandbox.write(&name, text));
        assert_eq!(audit(&sandbox).exits(1).says(message).findings().len(), 1, "{message}");
    }
    Sandbox::with(&[("export/notes.txt", "")]).run("audit export").exits(2).says("holds no export");
}

#[test]
fn an_imported_workspace_has_no_drift_until_someone_changes_it() {
    let sandbox = workspace();
    sandbox.run("import export --cloud aws").exits(0);
    finds(&sandbox, &[]);
    let wider = sound_but(
        json!({"dbus_per_hour": null, "node_type_id": {"type": "allowlist", "values": ["m5.large", "i3.xlarge"]}}),
    );
    let policy =
        |id: &str, name: &str, rules: Value| json!({"policy_id": id, "name": name, "definition": rules.to_string()});
    sandbox.write("export/policies.json", json!([policy("A1", "Shared", wider)]).to_string());
    assert!(
        audit(&sandbox).exits(1).says("admits clusters that the spec refuses").only("drift")["witness"].is_object()
    );
    sandbox.write("export/policies.json", json!([policy("A1", "Renamed", sound())]).to_string());
    finds(&sandbox, &["drift shared", "drift Renamed"]);
    sandbox.edit("export/policies.json", "Renamed", "Shared");
    sandbox.edit("export/policy-permissions/A1.json", "ops", "users");
    audit(&sandbox).exits(1).says("`users` may use the policy").says("`ops` may not use the policy");
}

#[test]
fn the_statements_go_to_a_file_that_nobody_else_wrote() {
    let sandbox = workspace();
    let spec = "version: 1\ncloud: aws\nenvironments: {dev: {}, prod: {}}\ncatalogs: {shop: {owner: stewards}}\n";
    sandbox.write("brickguard.yml", spec);
    sandbox.run("audit export").exits(2).says("say with -t which environment this is: dev, prod");
    sandbox.run("audit export -t prod --sql brickguard.yml").exits(2).says("was left as it is");
    for _ in 0..2 {
        sandbox.run("audit export -t prod --sql review.sql").exits(1).says("Wrote 1 statement");
    }
    assert_eq!(sandbox.read("review.sql").lines().last(), Some("ALTER CATALOG `shop` OWNER TO `stewards`;"));
    assert_eq!(sandbox.read("brickguard.yml"), spec);
}

#[test]
fn a_broken_export_among_other_files_is_not_taken_for_an_unrelated_one() {
    let sandbox = workspace();
    sandbox.edit("export/clusters.json", "}]", "},]");
    assert_eq!(sandbox.check("--cloud aws").exits(1).only("syntax")["file"], "export/clusters.json");
}

#[test]
fn only_an_admin_may_create_any_cluster() {
    let sandbox = workspace();
    let entitled =
        |id: &str, name: &str| json!({"id": id, "userName": name, "entitlements": [{"value": "allow-cluster-create"}]});
    sandbox.write("export/users.json", json!([entitled("1", "a@x.org"), entitled("2", "b@x.org")]).to_string());
    sandbox.edit("export/groups.json", r#""admins","#, r#""admins","members":[{"value":"1","$ref":"Users/1"}],"#);
    finds(&sandbox, &["unrestricted-cluster-create b@x.org"]);
}

#[test]
fn a_lax_policy_is_excused_only_while_it_is_a_default_that_nobody_can_use_or_uses() {
    for (is_default, group, is_used, code) in
        [(true, "admins", false, 0), (false, "admins", false, 1), (true, "ops", false, 1), (true, "admins", true, 1)]
    {
        let sandbox = workspace();
        let lax = sound_but(json!({"data_security_mode": null})).to_string();
        let policy = json!({"policy_id": "A1", "name": "Shared", "is_default": is_default, "definition": lax});
        sandbox.write("export/policies.json", json!([policy]).to_string());
        sandbox.edit("export/policy-permissions/A1.json", "ops", group);
        if !is_used {
            sandbox.write("export/clusters.json", "[]");
        }
        assert_eq!(audit(&sandbox).exits(code).json()["excused"], 1 - code, "{is_default} {group} {is_used}");
    }
}

#[test]
fn an_unused_profile_and_a_cloud_that_is_wrong_or_unknown_are_found() {
    let sandbox = workspace();
    sandbox.run("audit export --cloud gcp").exits(1).says("cloud-mismatch");
    sandbox.write("export/instance-profiles.json", json!([{"instance_profile_arn": "arn:a"}]).to_string());
    finds(&sandbox, &["instance-profile arn:a"]);
    sandbox.write("export/catalogs.json", "[]");
    audit(&sandbox).only("instance-profile");
    sandbox.edit("export/metastore.json", r#""cloud":"aws","#, "");
    audit(&sandbox).exits(1).only("cloud-unknown");
    sandbox.write("brickguard.yml", "version: 1\nclod: aws");
    audit(&sandbox).exits(1).says("invalid-spec");
}

#[test]
fn each_kind_of_drift_in_compute_is_found() {
    let sandbox = workspace();
    sandbox.run("import export --cloud aws").exits(0);
    let deploy = |changes: Value, limit: Value| {
        let definition = sound_but(changes).to_string();
        let policy =
            json!({"policy_id": "A1", "name": "Shared", "definition": definition, "max_clusters_per_user": limit});
        let default =
            json!({"policy_id": "B2", "name": "Other", "is_default": true, "definition": sound().to_string()});
        sandbox.write("export/policies.json", json!([policy, default]).to_string());
        audit(&sandbox)
    };
    sandbox.write(
        "export/policy-permissions/B2.json",
        sandbox.read("export/policy-permissions/A1.json").replace("A1", "B2"),
    );
    let name = |rule: Value| json!({"cluster_name": rule});
    let free = json!({"type": "unlimited", "isOptional": true});
    assert_eq!(deploy(name(free), Value::Null).rules(), [""; 0]);
    deploy(json!({}), json!(3)).exits(1).says("`max_clusters_per_user` is 3");
    deploy(name(json!({"type": "unlimited"})), Value::Null).exits(1).says("refuses clusters that the spec admits");
    deploy(name(json!({"type": "unlimited", "isOptional": true, "defaultValue": "a"})), Value::Null)
        .exits(1)
        .says("other defaults");
    deploy(name(json!({"type": "regex", "pattern": "(?!a).*", "isOptional": true})), Value::Null)
        .says("cannot be compared");
    sandbox.write("brickguard.yml", sandbox.read("brickguard.yml") + "\nwarehouses: {bi: {}}\n");
    deploy(json!({}), Value::Null).exits(1).says("the warehouse `bi-default` is in the spec and not in the export");
}

#[test]
fn a_cluster_that_runs_is_not_given_what_its_policy_would_supply() {
    let sandbox = workspace();
    sandbox.edit("export/clusters.json", r#""data_security_mode":"SINGLE_USER","#, "");
    finds(&sandbox, &["policy-violation shared"]);
}
