//! Which changes trip which value of `--fail-on`, and what the report says of them.

use serde_json::{Value, json};

use crate::fixtures::*;
use crate::sandbox::{Run, Sandbox};

pub const ESTATE: &str = "version: 1
cloud: aws
environments:
  prod: {workspaces: [4100]}
tags: {domain: sales, environment: prod}
personas:
  etl: {name: ETL, groups: [analysts], node_types: [m5d.xlarge], max_clusters_per_user: 2}
warehouses:
  ops: {size: Small}
principals:
  groups:
    analysts: {members: [ana@example.com, leads]}
    leads: {members: [ben@example.com]}
    privacy: {members: [owners]}
    owners: {members: [cy@example.com, di@example.com]}
    idle: {members: [ed@example.com]}
  service_principals:
    deploy: {application_id: 11111111-1111-4111-8111-111111111111}
governance: {deployer: deploy, pii_cleared: privacy, metastore_root: s3://root/m}
catalogs:
  shop:
    owner: owners
    read_only_workspaces: [4200]
    schemas:
      gold:
        grants: {analysts: [SELECT]}
        tables:
          customer:
            columns: {id: BIGINT, email: STRING}
            pii: [email]
";

pub const BUNDLE: &str = "bundle: {name: shop}
variables:
  runner: {lookup: {service_principal: etl}}
resources:
  cluster_policies:
    small: {name: Small, definition: {num_workers: {type: range, maxValue: 4}}}
    big: {name: Big, definition: {num_workers: {type: range, maxValue: 40}}}
  jobs:
    etl:
      run_as: {user_name: ana@example.com}
      timeout_seconds: 60
      tasks:
        - task_key: free
          new_cluster: {node_type_id: m5d.xlarge, num_workers: 2}
        - task_key: bound
          new_cluster: {policy_id: '${resources.cluster_policies.small.id}', num_workers: 3}
  sql_warehouses:
    bi: {name: BI, cluster_size: Small, permissions: [{level: CAN_MANAGE, group_name: owners}]}
  schemas:
    gold: {name: gold, catalog_name: shop, grants: [{principal: eng, privileges: [USE_SCHEMA]}]}
  volumes:
    inbox: {name: inbox, catalog_name: shop, schema_name: raw}
";

const TERRAFORM: &str = r#"resource "databricks_cluster_policy" "small" {
  name       = "Small"
  definition = jsonencode({ num_workers = { type = "range", maxValue = 4 } })
}
resource "databricks_cluster_policy" "big" {
  name       = "Big"
  definition = jsonencode({ num_workers = { type = "range", maxValue = 40 } })
}
resource "databricks_permissions" "use" {
  cluster_policy_id = databricks_cluster_policy.small.id
  access_control {
    group_name       = "users"
    permission_level = "CAN_USE"
  }
}
module "more" {
  source = "git::https://example.com/databricks-policies.git"
  size   = 4
}
"#;

const SQL: &str = "CREATE FUNCTION c.s.hide(x STRING) RETURN CASE WHEN is_member('hr') THEN x END;
ALTER TABLE c.s.t ALTER COLUMN pay SET MASK c.s.hide;
ALTER TABLE c.s.t SET ROW FILTER c.s.by_region ON (region);
GRANT SELECT ON SCHEMA c.s TO analysts;
";

fn diff(sandbox: &Sandbox) -> Run {
    sandbox.run("diff old new --cloud aws --fail-on any")
}

fn json_diff(sandbox: &Sandbox) -> Value {
    sandbox.run("diff old new --cloud aws --format json").exits(0).json()
}

/// Each row is the text to replace, its replacement, the values of `--fail-on` that trip, and words of the report.
#[track_caller]
fn edits(name: &str, text: &str, rows: &[[&str; 4]]) {
    let mut faults = String::new();
    for [from, to, trips, words] in rows {
        let sandbox = Sandbox::with_sides(&[(name, text)]);
        sandbox.edit(&format!("new/{name}"), from, to);
        let run = diff(&sandbox);
        let verdict =
            if trips.is_empty() { "No change fails".into() } else { format!("This would fail `--fail-on {trips}`") };
        if run.code != i32::from(!trips.is_empty()) || !run.stdout.contains(&verdict) || !run.stdout.contains(words) {
            faults += &format!("\n{from} -> {to}: expected `{trips}` and `{words}` in\n{}{}", run.stdout, run.stderr);
        }
    }
    assert!(faults.is_empty(), "{faults}");
}

#[test]
fn changes_to_a_spec() {
    let forced = |rule: &str| format!("overrides: {{{rule}}}, name: ETL");
    let profile = forced("aws_attributes.instance_profile_arn: {type: fixed, value: admin}");
    let script = forced("init_scripts.0.volumes.destination: {type: unlimited, defaultValue: /Volumes/a.sh}");
    let table_grant = "pii: [email]\n            grants: {leads: [SELECT]}";
    edits(
        "brickguard.yml",
        ESTATE,
        &[
            ["size: Small", "size: 4X-Large, max_clusters: 40", "wider", "cluster_size: now 4X-Large; was Small"],
            ["size: Small", "size: X-Small", "", "now X-Small"],
            ["size: Small", "size: Small, groups: [users]", "wider", "group users may now use it"],
            ["ops: {size", "bi: {size", "wider,breaks", "removed, so a deploy deletes it"],
            [
                "etl: {name",
                "batch: {name",
                "breaks",
                "key: now batch; was etl, so a deploy deletes it and makes it again",
            ],
            ["name: ETL", "name: Batch", "", "name: now Batch; was ETL"],
            ["groups: [analysts]", "groups: [analysts, leads]", "", "group leads may now use it"],
            ["groups: [analysts]", "groups: [analysts, idle]", "wider", "group idle may now use it"],
            ["per_user: 2", "per_user: 3", "wider", "max_clusters_per_user: now 3; was 2"],
            [", max_clusters_per_user: 2", "", "wider", "max_clusters_per_user: removed"],
            ["per_user: 2", "per_user: 1", "", "now 1"],
            ["name: ETL", &profile, "wider", "a request that omits it gets admin"],
            ["name: ETL", &script, "wider", "gets the default /Volumes/a.sh"],
            ["name: ETL", "name: ETL, libraries: [{jar: /a.jar}]", "wider", "/a.jar"],
            ["[ben@example.com]", "[ben@example.com, fay@example.com]", "wider,access", "adds fay@example.com"],
            ["[ana@example.com, leads]", "[ana@example.com, leads, ben@example.com]", "", "adds ben@example.com"],
            ["[ed@example.com]", "[ed@example.com, fay@example.com]", "", "adds fay@example.com"],
            ["[owners]}", "[owners, idle]}", "access", "group privacy [prod]"],
            ["privacy: {members: [owners]}", "privacy: {}", "access", "no longer listed"],
            ["pii_cleared: privacy", "pii_cleared: account users", "access", "every account user now passes the masks"],
            ["pii_cleared: privacy", "pii_cleared: owners", "", "now owners; was privacy"],
            ["pii: [email]", "", "access", "column email: is no longer masked"],
            ["pii: [email]", "pii: [email, id]", "", "column id: is now masked"],
            ["[4200]", "[4200, 4300]", "access", "4300 (read-only)"],
            ["[4200]", "[]", "", "now 4100; was"],
            ["{workspaces: [4100]}", "{workspaces: [4100, 4101]}", "access", "4101"],
            ["{analysts: [SELECT]}", "{analysts: [SELECT, MODIFY]}", "access", "grant to analysts: adds MODIFY"],
            ["pii: [email]", table_grant, "", "grant to leads: adds SELECT"],
            ["owner: owners", "owner: analysts", "access", "owner: now analysts; was owners"],
            ["id: BIGINT", "id: INT", "", "columns.id: now INT; was BIGINT"],
            ["cloud: aws", "cloud: aws\nexclude: [legacy/]", "wider", "exclude: added"],
            [
                "cloud: aws",
                "cloud: aws\nguardrails: {max_idle_minutes: 30, max_classic_auto_stop_mins: 20}",
                "",
                "now 20; was 45",
            ],
            ["cloud: aws", "cloud: aws\nrules: {policy-missing: off}", "wider", "rule policy-missing: now off"],
        ],
    );
}

#[test]
fn a_warehouse_counts_although_no_bundle_is_generated() {
    let spec = ESTATE.replace("cloud: aws", "cloud: aws\noutputs: [policies]");
    edits("brickguard.yml", &spec, &[["size: Small", "size: Large", "wider", "warehouse ops [prod]"]]);
}

#[test]
fn changes_to_a_bundle() {
    let grown = "grew from 2 m5d.xlarge to 20 r5d.8xlarge workers";
    let link = "policy_id: '${resources.cluster_policies.small.id}', ";
    edits(
        "databricks.yml",
        BUNDLE,
        &[
            ["m5d.xlarge, num_workers: 2", "r5d.8xlarge, num_workers: 20", "wider", grown],
            [
                "m5d.xlarge, num_workers: 2",
                "m5d.large, num_workers: 2",
                "",
                "went from 2 m5d.xlarge to 2 m5d.large workers",
            ],
            ["num_workers: 2", "autoscale: {min_workers: 1, max_workers: 3}", "wider", "to 1-3 m5d.xlarge workers"],
            ["num_workers: 2", "num_workers: 2, runtime_engine: PHOTON", "wider", "with Photon"],
            ["task_key: free", "task_key: renamed", "", "key: now renamed; was free"],
            ["num_workers: 3", "num_workers: 4", "", "grew from 3 to 4 workers"],
            ["num_workers: 3", "num_workers: 5", "breaks", "breaks: etl/bound"],
            [link, "", "wider", "has no policy now; had Small"],
            [link, "policy_id: ABC, ", "wider", "ABC (not among the files)"],
            ["policies.small.id", "policies.big.id", "wider", "policy: now Big; was Small"],
            ["ana@", "ben@", "access", "run_as.user_name: now ben@example.com"],
            ["service_principal: etl", "service_principal: admin", "wider,access", "now admin; was etl"],
            ["timeout_seconds: 60", "timeout_seconds: 90", "", "timeout_seconds: now 90; was 60"],
            ["CAN_MANAGE", "CAN_USE", "", "group owners no longer has CAN_MANAGE"],
            [
                "bundle: {name: shop}",
                "bundle: {name: shop}\npermissions: [{level: CAN_MANAGE, group_name: users}]",
                "wider,access",
                "users",
            ],
            [
                "eng, privileges: [USE_SCHEMA]",
                "account users, privileges: [ALL_PRIVILEGES]",
                "access",
                "Owners and grants of schema shop.gold",
            ],
            ["    bi: {", "    reports: {", "breaks", "key: now reports; was bi"],
            ["name: gold", "name: silver", "access,breaks", "name: now silver; was gold, so a deploy deletes it"],
            ["name: inbox", "name: drop", "", "name: now drop; was inbox"],
            ["schema_name: raw", "schema_name: other", "breaks", "schema_name"],
        ],
    );
}

#[test]
fn changes_to_terraform() {
    let moved = "moved {\n  from = databricks_cluster_policy.big\n  to   = databricks_cluster_policy.large\n}\n";
    let (big, large) =
        ("resource \"databricks_cluster_policy\" \"big\"", "resource \"databricks_cluster_policy\" \"large\"");
    edits(
        "main.tf",
        TERRAFORM,
        &[
            ["policy.small.id", "policy.big.id", "wider", "policy Big: permissions: group users may now use it"],
            ["\"users\"", "\"analysts\"", "", "group analysts may now use it"],
            [big, large, "breaks", "makes it again"],
            ["size   = 4", "size   = 40", "wider", "cannot be read"],
        ],
    );
    let sandbox = Sandbox::with_sides(&[("main.tf", TERRAFORM)]);
    sandbox.edit("new/main.tf", big, &format!("{moved}{large}"));
    sandbox.edit("new/main.tf", "size   = 4", "# Workers.\n  size = 4");
    diff(&sandbox).exits(0).says("Nothing changes");
}

#[test]
fn changes_to_sql() {
    edits(
        "masks.sql",
        SQL,
        &[
            ["'hr'", "'users'", "access", "function c.s.hide"],
            ["SET MASK c.s.hide", "SET MASK c.s.show", "access", "column pay: now c.s.show; was c.s.hide"],
            ["SET MASK c.s.hide", "DROP MASK", "access", "column pay: is no longer masked"],
            ["c.s.by_region", "c.s.everything", "access", "row_filter"],
            ["TO analysts;", "TO analysts;\nALTER TABLE c.s.t DROP ROW FILTER;", "access", "row_filter: now (dropped)"],
            ["TO analysts;", "TO analysts;\nREVOKE SELECT ON SCHEMA c.s FROM analysts;", "", "removes SELECT"],
        ],
    );
}

#[test]
fn each_kind_fails_only_its_own_value() {
    let sandbox = Sandbox::with_sides(&[("databricks.yml", BUNDLE)]);
    sandbox.edit("new/databricks.yml", "ana@", "ben@");
    for (kinds, code) in
        [("wider", 0), ("breaks,wider", 0), ("access", 1), ("wider,access", 1), ("any", 1), ("more", 2)]
    {
        sandbox.run(&format!("diff old new --fail-on {kinds}")).exits(code);
    }
    let report = json_diff(&sandbox);
    assert_schema("diff", &report);
    let change = &report["changes"][0];
    assert_eq!(
        json!([change["kind"], change["name"], change["line"], change["fails_on"]]),
        json!(["job", "etl", 9, ["access"]])
    );
}

#[test]
fn a_cluster_that_was_refused_before_is_no_break() {
    edits(
        "databricks.yml",
        &BUNDLE.replace("num_workers: 3", "num_workers: 9"),
        &[["maxValue: 4}", "maxValue: 3}", "", "admits less"]],
    );
}

#[test]
fn a_policy_that_admits_nothing_is_said_to() {
    let sound = "cluster_type: {type: fixed, value: job}\nnode_type_id: {type: allowlist, values: [m5d.xlarge]}\n";
    let empty = "autoscale.max_workers: {type: fixed, value: 0}\ncluster_type";
    edits("p.yml", sound, &[["cluster_type", empty, "breaks", "admits no cluster"]]);
    edits(
        "p.yml",
        &sound.replace("cluster_type", empty),
        &[["m5d.xlarge", "m5d.xlarge, p5.48xlarge", "breaks", "admits no cluster"]],
    );
}

#[test]
fn what_cannot_be_read_is_unknown_and_never_removed() {
    let sandbox = Sandbox::with_sides(&[("main.tf", TERRAFORM)]);
    sandbox
        .write("new/main.tf", "module \"all\" {\n  source = \"git::https://example.com/databricks-policies.git\"\n}\n");
    let report = json_diff(&sandbox);
    assert_eq!(
        json!([report["policies"][0]["verdict"], report["policies"][1]["verdict"]]),
        json!(["unknown", "unknown"])
    );

    let sandbox =
        Sandbox::with_sides(&[("p.json", &pretty(&sound(json!({})))), ("q.json", &pretty(&sound(json!({}))))]);
    sandbox.write("new/.gitignore", "p.json\n");
    sandbox.run("diff old new --fail-on wider").exits(1).says("policy p.json may admit more").says("ignored");
}

#[test]
fn a_nested_spec_is_compared_with_the_one_above() {
    let sandbox =
        Sandbox::with_sides(&[("brickguard.yml", "version: 1\ncloud: aws\nguardrails: {max_idle_minutes: 15}\n")]);
    sandbox.write("new/team/brickguard.yml", "version: 1\ncloud: aws\n");
    diff(&sandbox).exits(1).says("team/brickguard.yml: max_idle_minutes: now 30; was 15");
}

#[test]
fn a_baseline_of_any_name_is_wider_when_it_excuses_more() {
    let policy = |minutes: u32| pretty(&sound(json!({"autotermination_minutes": fixed(minutes)})));
    let sandbox = Sandbox::with_sides(&[("p.json", &policy(60))]);
    let record = |side: &str, minutes| {
        sandbox.write(&format!("{side}/p.json"), policy(minutes));
        sandbox.run(&format!("-C {side} check --cloud azure --write-baseline known")).exits(0);
        sandbox.write(&format!("{side}/p.json"), policy(60));
    };
    record("new", 60);
    diff(&sandbox).exits(1).says("baseline known").says("auto-termination: newly excused on p.json");
    record("old", 60);
    for (minutes, code) in [(60, 0), (90, 1), (45, 0)] {
        record("new", minutes);
        diff(&sandbox).exits(code);
    }
    std::fs::rename(sandbox.path("new/known"), sandbox.path("new/known.json")).unwrap();
    sandbox.write("new/report.json", sandbox.run("-C new check --cloud azure --format json").stdout);
    diff(&sandbox).exits(0);
}

#[test]
fn a_snapshot_that_goes_or_accepts_more_is_wider() {
    let sandbox = Sandbox::with_sides(&[("brickguard.yml", ESTATE)]);
    sandbox.run("-C old snapshot --accept").exits(0);
    diff(&sandbox).exits(1).says("snapshot brickguard.snap: removed");
    sandbox.write("new/brickguard.snap", sandbox.read("old/brickguard.snap"));
    diff(&sandbox).exits(0);
    sandbox.edit("new/brickguard.snap", "cluster_size: Small", "cluster_size: Large");
    diff(&sandbox).exits(1).says("accepted again");
}

#[test]
fn the_clusters_of_another_repository_can_break() {
    let job = "bundle: {name: team}
variables:
  policy: {lookup: {cluster_policy: Small}}
resources:
  jobs:
    load: {tasks: [{task_key: a, new_cluster: {policy_id: '${var.policy}', num_workers: 4}}]}
    broken: {tasks: [{task_key: a, new_cluster: {policy_id: '${var.policy}', num_workers: 9}}]}
    opaque: {tasks: [{task_key: a, new_cluster: {policy_id: ABC, num_workers: 9}}]}
";
    for (from, to, why) in
        [("maxValue = 4 ", "maxValue = 3 ", "`num_workers` is 4"), ("\"Small\"", "\"Tiny\"", "its policy is gone")]
    {
        let sandbox = Sandbox::with_sides(&[("main.tf", TERRAFORM)]);
        sandbox.write("team/databricks.yml", job);
        sandbox.edit("new/main.tf", from, to);
        diff(&sandbox).exits(0);
        let run = sandbox.run("diff old new --with team --fail-on breaks").exits(1);
        run.says("load/a").says(why).says("1 cluster would break").says("the policy of 1 cluster under --with");
        sandbox.run("diff old new --with nowhere").exits(2);
    }
}

#[test]
fn overrides_of_one_unknown_family_are_compared_as_far_as_they_settle_it() {
    let of = |types: &[&str], most: u32| {
        let rules = json!({"node_type_id": allowlist(json!(types)), "dbus_per_hour": at_most(most)});
        pretty(&json!({"name": "n", "policy_family_id": "job-cluster", "policy_family_definition_overrides": rules}))
    };
    for (new, verdict) in [
        (of(&[LARGE, SMALL], 20), "equivalent"),
        (of(&[SMALL], 20), "narrower"),
        (of(&[SMALL, LARGE], 10), "narrower"),
        (of(&[SMALL, LARGE], 30), "wider"),
        (of(&[SMALL, "Standard_NC6s_v3"], 20), "incomparable"),
    ] {
        let sandbox = Sandbox::with(&[("a.json", &of(&[SMALL, LARGE], 20)), ("b.json", &new)]);
        assert_eq!(sandbox.run("diff a.json b.json --format json").json()["policies"][0]["verdict"], verdict, "{new}");
    }
}

#[test]
fn the_riskiest_comes_first_and_one_change_to_96_policies_is_one_row() {
    let personas: String = (0..96).map(|number| format!("  p{number:02}: {{node_types: [m5d.large]}}\n")).collect();
    let sandbox =
        Sandbox::with_sides(&[("brickguard.yml", &ESTATE.replace("personas:\n", &format!("personas:\n{personas}")))]);
    sandbox.edit("new/brickguard.yml", "[m5d.large]}", "[m5d.large], idle_minutes: 20}");
    sandbox.edit("new/brickguard.yml", "id: BIGINT", "id: INT");
    sandbox.edit("new/brickguard.yml", "size: Small", "size: Large");
    sandbox.edit("new/brickguard.yml", "pii_cleared: privacy", "pii_cleared: account users");
    let [text, markdown] =
        ["text", "markdown"].map(|format| sandbox.run(&format!("diff old new --format {format}")).stdout);
    insta::assert_snapshot!(text + "\n" + &markdown);
}

#[test]
fn no_value_that_looks_like_a_secret_is_printed_or_recorded() {
    let token = format!("dapi{}", "0123456789abcdef".repeat(2));
    let sandbox = Sandbox::with_sides(&[("brickguard.yml", ESTATE), ("databricks.yml", BUNDLE)]);
    let overrides = format!(
        "overrides: {{spark_env_vars.DB_PASSWORD: {{type: fixed, value: hunter-password}}, cluster_name: {{type: fixed, value: {token}}}}}, \
         libraries: [{{pypi: {{package: a, repo: 'https://ci:hunter2@example.com'}}}}], name: ETL"
    );
    sandbox.edit("new/brickguard.yml", "name: ETL", &overrides);
    let fields = format!("parameters: [{{name: db_password, default: hunter3}}]\n      description: {token}");
    sandbox.edit("new/databricks.yml", "timeout_seconds: 60", &fields);
    let arguments = "task_key: free\n          spark_python_task: {parameters: ['--api-token', hunter4]}";
    sandbox.edit("new/databricks.yml", "task_key: free", arguments);
    sandbox.edit(
        "new/databricks.yml",
        "num_workers: 2",
        "num_workers: 2, spark_conf: {fs.azure.account.key.lake: hunter5}",
    );
    sandbox.run("-C new snapshot --accept").exits(0);
    let mut outputs = vec![sandbox.read("new/brickguard.snap")];
    for sides in ["old new", "new old"] {
        outputs.extend(
            ["text", "json", "markdown"]
                .map(|format| sandbox.run(&format!("diff {sides} --format {format}")).exits(0).stdout),
        );
    }
    for output in outputs {
        assert!(output.contains("DB_PASSWORD") && !output.contains("hunter") && !output.contains(&token), "{output}");
    }
}

#[test]
fn a_baseline_holds_a_cluster_or_a_grant_only_while_it_gets_no_worse() {
    let bundle = "bundle: {name: a}
resources:
  cluster_policies:
    p: {name: p, definition: {node_type_id: {type: fixed, value: m5d.large}, num_workers: {type: range, maxValue: 2}}}
  clusters:
    c: {spark_version: 17.3.x-scala2.13, node_type_id: m5d.large, num_workers: 1, data_security_mode: USER_ISOLATION}
  jobs:
    j: {tasks: [{task_key: a, new_cluster: {policy_id: '${resources.cluster_policies.p.id}', num_workers: 8, node_type_id: m5d.2xlarge}}]}
";
    let sql = "GRANT SELECT ON TABLE c.s.t TO `ana@example.com`;\n";
    for (name, from, to, code) in [
        ("databricks.yml", "USER_ISOLATION", "NONE", 1),
        ("databricks.yml", "m5d.2xlarge", "p5.48xlarge", 1),
        ("databricks.yml", "num_workers: 8", "num_workers: 9", 1),
        ("databricks.yml", "num_workers: 8", "num_workers: 7", 0),
        ("grants.sql", "SELECT", "MODIFY", 1),
        ("grants.sql", "SELECT", "SELECT, MODIFY", 1),
        ("grants.sql", "GRANT SELECT", "grant  select", 0),
    ] {
        let sandbox = Sandbox::with(&[("databricks.yml", bundle), ("grants.sql", sql)]);
        sandbox.run("check --cloud aws --write-baseline b").exits(0);
        sandbox.edit(name, from, to);
        assert_eq!(sandbox.run("check --cloud aws --baseline b --strict").code, code, "{from} -> {to}");
    }
}

#[test]
fn a_lower_level_is_no_gain() {
    for (section, from, to, trips) in [
        ("pipelines", "IS_OWNER", "CAN_RUN", ""),
        ("pipelines", "CAN_RUN", "IS_OWNER", "access"),
        ("sql_warehouses", "CAN_MONITOR", "CAN_VIEW", ""),
        ("sql_warehouses", "CAN_USE", "CAN_VIEW", "access"),
        ("sql_warehouses", "CAN_VIEW", "CAN_USE", "wider"),
        ("model_serving_endpoints", "CAN_MANAGE", "CAN_QUERY", ""),
        ("model_serving_endpoints", "CAN_VIEW", "CAN_QUERY", "access"),
        ("models", "CAN_MANAGE", "CAN_MANAGE_STAGING_VERSIONS", ""),
        ("secret_scopes", "WRITE", "READ", ""),
        ("secret_scopes", "READ", "WRITE", "access"),
    ] {
        let resource = format!("{{name: a, permissions: [{{level: {from}, user_name: ana@example.com}}]}}");
        let bundle = format!("bundle: {{name: b}}\nresources:\n  {section}:\n    a: {resource}\n");
        edits("databricks.yml", &bundle, &[[from, to, trips, "ana@example.com"]]);
    }
}

#[test]
fn a_grant_is_no_gain_if_the_schema_gave_it_before_any_file_named_the_table() {
    let on_table = |privilege: &str, schema: &str| format!("; GRANT {privilege} ON TABLE c.{schema}.t TO analysts;");
    edits(
        "grants.sql",
        "GRANT SELECT ON SCHEMA c.s TO analysts;",
        &[
            [";", &on_table("SELECT", "s"), "", "adds SELECT"],
            [";", &on_table("MODIFY", "s"), "access", "adds MODIFY"],
            [";", &on_table("SELECT", "other"), "access", "adds SELECT"],
        ],
    );
    let to_whom = |group: &str, on: &str| format!("who = '{group}'\nspark.sql(f'GRANT SELECT ON {on} TO `{{who}}`')\n");
    let sandbox = Sandbox::with_sides(&[("schema.py", &to_whom("analysts", "SCHEMA c.s"))]);
    sandbox.write("new/table.py", to_whom("interns", "TABLE c.s.t"));
    diff(&sandbox).exits(1).says("adds SELECT [access]");
}

#[test]
fn check_takes_no_file_for_a_baseline_that_diff_would_pass_over() {
    let sandbox = Sandbox::with(&[("p.json", &pretty(&sound(json!({"autotermination_minutes": fixed(60)}))))]);
    sandbox.write("known", sandbox.check("--cloud azure").exits(1).stdout);
    sandbox.run("check --cloud azure --baseline known").exits(2).says("this is a report");
    sandbox.run("check --cloud azure --write-baseline known").exits(0);
    sandbox.edit("known", "\"version\"", "\"note\": \"Agreed.\", \"version\"");
    sandbox.run("check --cloud azure --baseline known").exits(0);
    sandbox.edit("known", "Agreed.", &"Agreed. ".repeat(600));
    sandbox.run("check --cloud azure --baseline known").exits(2).says("`findings` must be within the first");
}
