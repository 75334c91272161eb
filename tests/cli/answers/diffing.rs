//! Dollars and effective access in `diff`.

use serde_json::json;

use super::access::SPEC;
use crate::sandbox::Sandbox;

/// The job costs 1.318 an hour, for one hour a day. The warehouse costs 2.80 an hour, all month.
const BUNDLE: &str = "
bundle: {name: shop}
resources:
  sql_warehouses:
    bi: {name: bi, cluster_size: 2X-Small, enable_serverless_compute: true, auto_stop_mins: 0}
  jobs:
    nightly:
      timeout_seconds: 3600
      schedule: {quartz_cron_expression: 0 0 3 * * ?, timezone_id: UTC}
      tasks: [{task_key: t, new_cluster: {node_type_id: m5d.xlarge, num_workers: 3}}]
";

fn with_edit(from: &str, to: &str) -> Sandbox {
    let sandbox = Sandbox::with_sides(&[("databricks.yml", BUNDLE), ("brickguard.yml", "version: 1\ncloud: aws\n")]);
    sandbox.edit("new/databricks.yml", from, to);
    sandbox
}

#[test]
fn a_rise_is_told_in_dollars_and_gated() {
    let sandbox = with_edit("num_workers: 3", "num_workers: 7");
    let run =
        sandbox.run("diff old new --fail-on cost=40").exits(1).says("$1.32 -> $2.64 an hour, $40.09 -> $80.18 a month");
    assert!(
        run.stdout.lines().take(2).any(|line| line == "Cost: +$1.32 an hour and +$40.09 a month"),
        "{}",
        run.stdout
    );
    sandbox.run("diff old new --fail-on breaks,cost=$40.09").exits(0);
    sandbox.run("diff new old --fail-on cost=0").exits(0).says("-$40.09 a month");
    sandbox.run("diff old new --format markdown").says("**Cost:** +$1.32 an hour");
    let cost = sandbox.run("diff old new --format json").json()["cost"].clone();
    assert_eq!(cost["changes"][0]["max_usd_per_month"], json!({"old": 40.09, "new": 80.18}));
    for wrong in ["cost", "cost=-1", "cost=nan", "cost=inf"] {
        sandbox.run(&format!("diff old new --fail-on {wrong}")).exits(2).says("cost=");
    }
}

#[test]
fn a_cost_that_becomes_unknown_fails_unless_it_can_only_fall() {
    for (from, to) in [("timeout_seconds: 3600", ""), ("m5d.xlarge", "md-fleet.xlarge"), ("2X-Small", "5X-Large")] {
        with_edit(from, to).run("diff old new --fail-on cost=1000000").exits(1).says("becomes unknown");
    }
    with_edit("timezone_id: UTC", "timezone_id: UTC, pause_status: PAUSED")
        .run("diff old new --fail-on cost=0")
        .exits(0);
    let sandbox = with_edit("auto_stop_mins: 0", "auto_stop_mins: 5");
    sandbox.run("diff old new --fail-on cost=0").exits(0);
    sandbox.edit("new/databricks.yml", "num_workers: 3", "num_workers: 7");
    sandbox.run("diff old new --fail-on cost=40").exits(1);
}

#[test]
fn what_is_unknown_is_never_told_as_no_change() {
    let sandbox = with_edit("num_workers: 3", "num_workers: 7");
    ["old", "new"].iter().for_each(|side| sandbox.edit(&format!("{side}/databricks.yml"), "timeout_seconds: 3600", ""));
    sandbox.run("diff old new").says("Cost: +$1.32 an hour and an unknown amount a month\n");
    let cost = sandbox.run("diff old new --format json").json()["cost"].clone();
    assert_eq!(json!([cost["usd_per_hour_change"], cost["usd_per_month_change"]]), json!([1.32, null]));
    sandbox.edit("new/databricks.yml", "2X-Small", "X-Small");
    sandbox.run("diff old new").says("+$1022.00 a month plus an unknown amount");

    let sandbox = Sandbox::with_sides(&[("brickguard.yml", SPEC)]);
    sandbox.edit("new/brickguard.yml", "[m5d.xlarge]", "[m5d.2xlarge]");
    let cost = sandbox.run("diff old new --format json").json()["cost"].clone();
    assert!(
        cost["usd_per_hour_change"].is_null() && cost["ceiling_usd_per_hour_change"].as_f64() > Some(1.0),
        "{cost}"
    );
}

#[test]
fn what_moves_out_of_sight_is_no_saving() {
    let warehouse = "resource \"databricks_sql_endpoint\" \"bi\" {\n  name = \"bi\"\n  cluster_size = \"Small\"\n  \
                     auto_stop_mins = 0\n  enable_serverless_compute = true\n}\n";
    let sandbox = Sandbox::with_sides(&[("main.tf", warehouse)]);
    sandbox.write("new/main.tf", "module \"bi\" {\n  source = \"git::https://example.com/databricks-sql.git\"\n}\n");
    sandbox.run("diff old new --cloud aws --fail-on cost=100").exits(1).says("$8.40 -> unknown an hour");
}

#[test]
fn a_change_cannot_price_itself() {
    let cheap = "version: 1\ncloud: aws\nprices: {discount: 0.99}\n";
    let sandbox = with_edit("num_workers: 3", "num_workers: 7");
    sandbox.write("new/brickguard.yml", cheap);
    sandbox.run("diff old new --fail-on cost=40").exits(1).says("+$40.09 a month");

    let sandbox = with_edit("shop", "shop");
    sandbox.write("new/brickguard.yml", cheap);
    sandbox.run("diff old new --fail-on wider").exits(1);
    sandbox.write("new/team/brickguard.yml", cheap);
    sandbox.write("new/team/databricks.yml", BUNDLE.replace("shop", "team"));
    sandbox.run("diff old new --fail-on cost=2000").exits(1).says("+$2084.09 a month");
}

#[test]
fn one_line_in_a_group_is_told_as_the_access_that_it_gives() {
    for (group, through) in [("owners: {members: [", "owners"), ("privacy: {members: [", "privacy")] {
        let sandbox = Sandbox::with_sides(&[("brickguard.yml", SPEC)]);
        sandbox.edit("new/brickguard.yml", group, &format!("{group}contractors, "));
        let run = sandbox.run("diff old new --fail-on access").exits(1);
        let told = format!("contractors can now read `iban` unmasked in table hr.gold.pay, through {through}");
        assert!(run.stdout.lines().next().unwrap().contains(&told), "{}", run.stdout);
    }
    let sandbox = Sandbox::with_sides(&[("brickguard.yml", SPEC)]);
    sandbox.edit("new/brickguard.yml", "analysts: {members: [", "analysts: {members: [temps, ");
    let run = sandbox.run("diff old new").says("temps now has SELECT on table hr.gold.pay, through analysts > readers");
    assert!(!run.stdout.contains("unmasked"), "{}", run.stdout);
}
