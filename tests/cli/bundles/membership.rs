//! Each kind of attribute of a cluster, against its policy and the spec's guardrails.

use super::{FOR_JOBS, finds_as_marked, project};
use crate::sandbox::Sandbox;

const NODE: &str = "node_type_id: m5.xlarge";

/// A policy for jobs with these rules too, and a job cluster for each row: its fields, and its findings. `$V` has no value.
fn clusters(rules: &str, rows: &[(&str, &str)]) -> Sandbox {
    let cluster = |(at, (fields, marks)): (usize, &(&str, &str))| {
        let policy = if fields.contains("policy_id") { "" } else { "policy_id: POLICY, " };
        let fields = fields.replace("NODE", NODE).replace("$V", "'${var.v}'").replace("$MAP", "'${var.map}'");
        let marks = if marks.is_empty() { String::new() } else { format!(" # <- {marks}") };
        format!("\n        - {{job_cluster_key: c{at}, new_cluster: {{{policy}{fields}}}}}{marks}")
    };
    let rows: String = rows.iter().enumerate().map(cluster).collect();
    let head = "\nvariables: {v: , map: {type: complex}, other: {type: complex}}\nresources:\n  jobs:\n    etl:\n      tasks: [{task_key: first, run_job_task: {job_id: 1}}]\n      job_clusters:";
    let rules = if rules.contains("cluster_type") { rules.into() } else { format!("{FOR_JOBS}, {rules}") };
    project(&rules, &format!("{head}{rows}"))
}

const REFUSED: &str = "policy-violation";
const UNCHECKED: &str = "unchecked";

#[test]
fn arrays_logs_and_alternates_are_held_item_by_item() {
    let rules = "init_scripts.*.s3.destination: {type: regex, pattern: 'ok.*'},
          init_scripts.1.s3.destination: {type: allowlist, values: [second], isOptional: true},
          ssh_public_keys.*: {type: fixed, value: key},
          cluster_log_conf.type: {type: allowlist, values: [S3], isOptional: true},
          cluster_log_conf.path: {type: allowlist, values: [logs], isOptional: true},
          cluster_log_conf.region: {type: forbidden}";
    let project = clusters(
        rules,
        &[
            ("NODE, init_scripts: [{s3: {destination: ok}}, {s3: {destination: second}}], ssh_public_keys: [key]", ""),
            ("NODE, init_scripts: [{s3: {destination: bad}}]", REFUSED),
            ("NODE, init_scripts: [{s3: {destination: ok}}, {s3: {destination: ok}}]", REFUSED),
            (
                "NODE, init_scripts: [{s3: {destination: ok}}, {dbfs: {destination: a}}, {s3: {destination: b}}]",
                REFUSED,
            ),
            ("NODE, ssh_public_keys: [key, other]", REFUSED),
            ("NODE, ssh_public_keys: $MAP", UNCHECKED),
            ("NODE, cluster_log_conf: {s3: {destination: logs}}", ""),
            ("NODE, cluster_log_conf: {dbfs: {destination: logs}}", REFUSED),
            ("NODE, cluster_log_conf: {s3: {destination: elsewhere}}", REFUSED),
            ("NODE, cluster_log_conf: {s3: {destination: logs, region: a}}", REFUSED),
            ("NODE, cluster_log_conf: '${var.other}'", UNCHECKED),
            ("NODE, worker_node_type_flexibility: {alternate_node_type_ids: []}", ""),
            ("NODE, worker_node_type_flexibility: {alternate_node_type_ids: [m5d.xlarge]}", REFUSED),
            ("NODE, driver_node_type_flexibility: {alternate_node_type_ids: [m5d.xlarge]}", REFUSED),
            ("NODE, driver_node_type_flexibility: {alternate_node_type_ids: [m5d.xlarge, $V]}", UNCHECKED),
        ],
    );
    finds_as_marked(&project, "");
}

#[test]
fn values_that_move_or_are_unknown_are_neither_passed_nor_refused() {
    let rules = "spark_version: {type: allowlist, values: ['auto:latest-lts', '17.3'], isOptional: true},
          cluster_name: {type: allowlist, values: ['auto:a'], isOptional: true},
          custom_tags.team: {type: unlimited, defaultValue: a},
          spark_conf.free: {type: unlimited, isOptional: true},
          spark_env_vars.TOKEN: {type: allowlist, values: [a], isOptional: true},
          single_user_name: {type: fixed, value: '${var.v}'}";
    let asking = |fields: &str| format!("NODE, apply_policy_default_values: true, {fields}");
    let rows = [
        (asking("spark_version: '17.3', spark_conf: {free: $V}, custom_tags: {team: $V}"), ""),
        (asking("spark_version: 16.4.x-scala2.12"), UNCHECKED),
        (asking("cluster_name: b"), REFUSED),
        (asking("single_user_name: a"), UNCHECKED),
        (asking("single_user_name: '${workspace.current_user.userName}'"), UNCHECKED),
        (asking("spark_env_vars: {TOKEN: hunter2}"), REFUSED),
        (asking("spark_env_vars: $MAP, spark_conf: $MAP"), UNCHECKED),
        (asking("custom_tags: '${var.other}'"), UNCHECKED),
        (asking("data_security_mode: $V"), UNCHECKED),
        (asking("data_security_mode: DATA_SECURITY_MODE_DEDICATED"), REFUSED),
        ("NODE, apply_policy_default_values: $V, custom_tags: {team: a}, num_workers: 9".into(), REFUSED),
    ];
    let project = clusters(rules, &rows.each_ref().map(|(fields, marks)| (fields.as_str(), *marks)));
    project.write("brickguard.yml", "version: 1\ncloud: aws");
    let run = project.check("");
    let mut expected: Vec<_> = (0..)
        .zip(&rows)
        .flat_map(|(at, (_, marks))| marks.split_terminator(", ").map(move |mark| format!("etl/c{at} {mark}")))
        .collect();
    let own = run.findings().into_iter().filter(|f| {
        f["file"] == "databricks.yml"
            && f["rule"] != "classic-compute"
            && f["rule"] != "cluster-invalid"
            && f["subject"] != "p"
    });
    let mut found: Vec<_> =
        own.map(|f| format!("{} {}", f["subject"].as_str().unwrap(), f["rule"].as_str().unwrap())).collect();
    found.sort();
    expected.sort();
    assert_eq!(found, expected, "{}", run.stdout);
    assert!(!run.says("only its other name").stdout.contains("hunter2"));
}

#[test]
fn dbus_count_the_driver_the_most_workers_and_photon() {
    // An m5d.xlarge is 0.69 DBUs an hour and an m5d.2xlarge 1.37, or 2.9 times that for a job with Photon.
    let rows = |mark| {
        [
            ("node_type_id: m5d.xlarge, num_workers: 3", ""),
            ("node_type_id: m5d.xlarge, num_workers: 4", mark),
            ("node_type_id: m5d.xlarge, num_workers: 3, driver_node_type_id: m5d.2xlarge", mark),
            ("node_type_id: m5d.xlarge, autoscale: {min_workers: 1, max_workers: 3}", ""),
            ("node_type_id: m5d.xlarge, autoscale: {min_workers: 1, max_workers: 4}", mark),
            ("node_type_id: m5d.xlarge, num_workers: 1, runtime_engine: PHOTON", mark),
            ("node_type_id: m5d.xlarge, num_workers: 1, spark_version: 13.3.x-photon-scala2.12", mark),
            (
                "node_type_id: m5d.xlarge, num_workers: 1, spark_version: 13.3.x-photon-scala2.12, runtime_engine: STANDARD",
                "",
            ),
            ("node_type_id: m5d.2xlarge, runtime_engine: PHOTON", mark),
            ("node_type_id: m5d.xlarge, num_workers: $V", if mark == REFUSED { UNCHECKED } else { mark }),
        ]
    };
    let under = |rules: &str, mark, guardrails: &str| {
        let project = clusters(&format!("cluster_type: {{type: fixed, value: job}}, {rules}"), &rows(mark));
        project.edit("policy.yml", "m5.", "m5d.");
        let off = "rules: {unbounded-size: off}\nexceptions: [{rule: cost-ceiling, subject: policy.yml, reason: r, expires: 2999-01-01}]";
        project.write("brickguard.yml", format!("version: 1\ncloud: aws\nguardrails: {guardrails}\n{off}"));
        finds_as_marked(&project, "databricks.yml");
    };
    under("dbus_per_hour: {type: range, maxValue: 2.76}", REFUSED, "{}");
    under("dbus_per_hour: {type: unlimited}", "cost-ceiling", "{max_dbus_per_hour: 2.76}");
}

#[test]
fn sizes_pools_and_drivers_decide_the_shape() {
    let project = clusters(
        "is_single_node: {type: unlimited, isOptional: true}, custom_tags.ResourceClass: {type: forbidden}",
        &[
            ("NODE, num_workers: 4", ""),
            ("NODE, is_single_node: false", ""),
            ("NODE, is_single_node: true", REFUSED),
            ("NODE, autoscale: {min_workers: 1, max_workers: 2}", REFUSED),
            ("num_workers: 1", REFUSED),
            ("node_type_id: c5.xlarge, num_workers: 9", "policy-violation, policy-violation"),
            ("NODE, driver_node_type_id: c5.xlarge, num_workers: 9", "policy-violation, policy-violation"),
            ("instance_pool_id: a", "policy-violation, policy-violation"),
            ("node_type_id: $V, driver_node_type_id: c5.xlarge", "unchecked, policy-violation"),
        ],
    );
    finds_as_marked(&project, "").says("which autoscaling clusters do not have");

    let supplying = "cluster_type: {type: fixed, value: job}, is_single_node: {type: allowlist, values: [true, false], isOptional: true},
          autoscale.min_workers: {type: fixed, value: 1}, autoscale.max_workers: {type: fixed, value: 2}";
    let project = clusters(
        supplying,
        &[
            ("NODE, autoscale: {min_workers: 1}", ""),
            ("NODE, autoscale: {min_workers: 1}, is_single_node: true", REFUSED),
            ("NODE, autoscale: {min_workers: 1}, driver_node_type_id: m5.xlarge", REFUSED),
            ("NODE, autoscale: {min_workers: 1}, driver_node_type_id: m5.2xlarge", REFUSED),
            ("NODE, num_workers: 2", REFUSED),
        ],
    );
    let listed = r#""driver_node_type_id": {"type": "allowlist", "values": ["m5.xlarge", "m5.2xlarge"]}"#;
    project.edit("policy.yml", listed, "driver_node_type_id: {type: forbidden}");
    finds_as_marked(&project, "");
}

#[test]
fn a_cluster_answers_for_whatever_its_policy_leaves_open() {
    let rows = [
        ("NODE, data_security_mode: SINGLE_USER, custom_tags: {domain: a}", ""),
        ("NODE, custom_tags: {domain: a}", "access-mode"),
        ("NODE, data_security_mode: NONE, custom_tags: {domain: a}", "access-mode"),
        ("NODE, data_security_mode: $V, custom_tags: {domain: a}", "access-mode"),
        ("NODE, data_security_mode: SINGLE_USER", "required-tag"),
        ("NODE, data_security_mode: SINGLE_USER, custom_tags: {domain: a}, cluster_name: a", "custom-guardrail"),
    ];
    let project = clusters("", &rows);
    project.edit("policy.yml", "data_security_mode", "single_user_name");
    project.edit("policy.yml", "custom_tags.domain", "custom_tags.team");
    let excused = ["access-mode", "required-tag", "custom-guardrail"]
        .map(|rule| format!("\n  - {{rule: {rule}, subject: policy.yml, reason: r, expires: 2999-01-01}}"))
        .concat();
    let custom = "{own: {cluster_name: {type: forbidden}}, idle: {cluster_type: {type: fixed, value: dlt}, num_workers: {type: forbidden}}}";
    project.write(
        "brickguard.yml",
        format!("version: 1\ncloud: aws\nguardrails: {{custom: {custom}}}\nexceptions:{excused}"),
    );
    finds_as_marked(&project, "");
}

#[test]
fn what_a_policy_supplies_is_the_clusters_fault_unless_the_run_checks_that_policy() {
    let project = clusters("", &[("NODE, policy_id: ABC", "")]);
    project.write("team.json", super::definition(FOR_JOBS).replace("SINGLE_USER", "NONE"));
    for (paths, file) in [("", "team.json"), ("databricks.yml", "databricks.yml")] {
        let run = project.check(&format!("--policy team.json {paths}")).exits(1);
        assert_eq!(run.only("access-mode")["file"], file);
    }
}

#[test]
fn a_required_attribute_that_no_cluster_here_can_set_is_only_a_warning() {
    for (path, code) in [("aws_attributes.zone_id", 1), ("gcp_attributes.zone_id", 0), ("zone", 0)] {
        let project = clusters(&format!("{path}: {{type: unlimited}}"), &[("NODE", REFUSED)]);
        project.check("").exits(code).only(REFUSED);
    }
}

#[test]
fn a_rule_that_is_unknown_as_a_whole_may_require_its_attribute() {
    for (rule, count) in [
        ("'${var.map}'", 1),
        ("{type: '${var.v}'}", 1),
        ("{type: regex}", 1),
        ("{type: regex, pattern: '(?!a).*', isOptional: true}", 0),
    ] {
        let findings = clusters(&format!("cluster_name: {rule}"), &[("NODE", "")]).check("").findings();
        let own = findings.iter().filter(|finding| finding["subject"] == "etl/c0" && finding["rule"] == UNCHECKED);
        assert_eq!(own.count(), count, "{rule}");
    }
}

#[test]
fn a_policy_supplies_its_pool_but_no_item_of_an_array() {
    let rules = "cluster_type: {type: fixed, value: job}, dbus_per_hour: {type: range, maxValue: 9},
          init_scripts.*.s3.destination: {type: fixed, value: a}, autotermination_minutes: {type: unlimited, isOptional: true, defaultValue: 20}";
    let project = clusters(
        rules,
        &[
            ("num_workers: 1, apply_policy_default_values: false", UNCHECKED),
            ("NODE", REFUSED),
            ("instance_pool_id: b", REFUSED),
        ],
    );
    let policy = project.read("policy.yml");
    let (head, tail) =
        (policy.split_once(r#""node_type_id""#).unwrap().0, policy.split_once(r#""worker_node"#).unwrap().1);
    let pools = "instance_pool_id: {type: fixed, value: a}, driver_instance_pool_id: {type: fixed, value: a}";
    project.write("policy.yml", format!("{head}{pools}, \"worker_node{tail}"));
    project.write(
        "brickguard.yml",
        "version: 1\ncloud: aws\nguardrails: {max_dbus_per_hour: 9}\nrules: {ambiguous-definition: off}",
    );
    finds_as_marked(&project, "").says("no DBU rate for a pool's machines").says("clusters without a pool");
}

#[test]
fn a_doubt_does_not_hide_a_sure_fault() {
    let rules = "custom_tags.team: {type: allowlist, values: [a], defaultValue: a}, is_single_node: {type: allowlist, values: [true, false], isOptional: true}";
    let project = clusters(
        rules,
        &[
            ("NODE, apply_policy_default_values: $V, custom_tags: {team: b}", REFUSED),
            ("NODE, custom_tags: {team: a}, is_single_node: true, num_workers: 2", REFUSED),
        ],
    );
    finds_as_marked(&project, "");

    let project = clusters("", &[("NODE, data_security_mode: NONE", "")]);
    project.edit("policy.yml", r#""fixed", "value": "SINGLE_USER""#, r#""regex", "pattern": "(?!N).*""#);
    assert!(project.check("").places().contains(&"access-mode databricks.yml:10 [default]".into()));
}
