//! `extends`, `--spec` and `--team`: a team's repository is held to the platform's spec, and cannot loosen it.

use super::PLATFORM;
use crate::sandbox::{Run, Sandbox};

const CHILD: &str = "version: 1
extends: ../platform/brickguard.yml
team: maps
environments:
  dev: {extends: eu_dev}
  prod: {extends: eu_prod}
";

const BUNDLE: &str = "bundle: {name: maps}
include: [generated/bundle/*.yml]
resources:
  jobs:
    load:
      name: load
      tasks:
        - task_key: main
          notebook_task: {notebook_path: /Workspace/load}
          new_cluster: ${var.maps_etl_cluster}
targets:
  dev: {default: true}
  prod: {}
";

const IMPOSED: &str = "--spec ../platform/brickguard.yml --team maps";

fn repositories() -> Sandbox {
    let sandbox = Sandbox::with(&[
        ("platform/brickguard.yml", PLATFORM),
        ("team/brickguard.yml", CHILD),
        ("team/databricks.yml", BUNDLE),
    ]);
    sandbox.run("-C team generate").exits(0).says("Wrote 1 file");
    sandbox
}

fn check(sandbox: &Sandbox, arguments: &str) -> Run {
    sandbox.run(&format!("-C team check --format json {arguments}"))
}

/// Spells the cluster out, under the policy that `policy_id` names.
fn use_cluster(sandbox: &Sandbox, policy_id: &str, workers: u32) {
    let cluster = format!(
        "{{policy_id: \"{policy_id}\", spark_version: 17.3.x-scala2.13, node_type_id: m5d.xlarge, num_workers: {workers}}}"
    );
    sandbox.edit("team/databricks.yml", "${var.maps_etl_cluster}", &cluster);
}

/// Six workers are within the persona's limit in prod, and above it in dev.
fn oversized() -> Sandbox {
    let sandbox = repositories();
    use_cluster(&sandbox, "${var.maps_etl_policy}", 6);
    sandbox
}

fn append(sandbox: &Sandbox, file: &str, text: &str) {
    sandbox.write(file, format!("{}{text}\n", sandbox.read(file)));
}

#[test]
fn a_team_generates_variables_for_its_own_personas_and_deploys_no_policy() {
    let sandbox = repositories();
    assert_eq!(Vec::from_iter(sandbox.tree("team/generated").into_keys()), [".manifest", "bundle/compute.yml"]);
    let compute = sandbox.read("team/generated/bundle/compute.yml");
    assert!(compute.contains("cluster_policy: \"maps_etl-eu_prod\"") && compute.contains("maps_notebooks_cluster"));
    assert!(!compute.contains("fleet") && !compute.contains("resources"), "{compute}");
    for flags in ["", IMPOSED] {
        let summary = check(&sandbox, &format!("--strict {flags}")).exits(0).json();
        assert!(summary.to_string().contains(r#""policies":0,"clusters":2"#), "{summary}");
    }
}

#[test]
fn a_cluster_above_the_personas_limit_fails_in_that_environment() {
    assert_eq!(check(&oversized(), "").exits(1).places(), ["policy-violation databricks.yml:10 [dev]"]);
}

#[test]
fn each_way_to_loosen_the_platform_is_an_error_and_has_no_effect() {
    let custom = "custom: {closed: {docker_image.url: {type: forbidden}, spark_conf.a: {type: range, maxValue: 5, isOptional: true}}}";
    for loosening in [
        "guardrails: {max_idle_minutes: 31}",
        "guardrails: {max_dbus_per_hour: 101}",
        "guardrails: {max_dbus_per_hour: null}",
        "guardrails: {allow_idle_range: true}",
        "guardrails: {access_modes: [SINGLE_USER, NONE]}",
        "guardrails: {required_tags: [domain]}",
        "guardrails: {max_serverless_auto_stop_mins: 11}",
        "guardrails: {max_classic_auto_stop_mins: 46}",
        "guardrails: {custom: {closed: {docker_image.url: null}}}",
        "guardrails: {custom: {closed: {spark_conf.a: {type: range, maxValue: 6, isOptional: true}}}}",
        "guardrails: {custom: {closed: null}}",
        "guardrails: {custom: {closed: {cluster_type: {type: fixed, value: dlt}}}}",
        "rules: {policy-violation: warning}",
        "rules: {unchecked: off}",
        "exceptions: [{rule: policy-violation, subject: load/main, reason: Big., expires: 2099-01-01}]",
        "exclude: [databricks.yml]",
        "policy_ids: {maps_etl_policy: open.json}",
        "personas: {maps_etl: {max_workers: 60}}",
        "teams: {maps: {targets: {dev: eu_prod}}}",
        "include: [more.yml]",
        "cloud: gcp",
        "usage_policies: {6f1c2a9e-3b4d-4e5f-8a7b-9c0d1e2f3a4b: {domain: a, environment: b}}",
        "runtimes: ['16.4']",
        "prices: {discount: 0.9}",
        "vars: {stage: prod}",
    ] {
        let sandbox = oversized();
        sandbox.edit("platform/brickguard.yml", "hour: 100", &format!("hour: 100, {custom}"));
        append(&sandbox, "team/brickguard.yml", loosening);
        let mut places = check(&sandbox, "").exits(1).places();
        places.dedup();
        assert_eq!(
            places,
            ["invalid-spec brickguard.yml:7", "policy-violation databricks.yml:10 [dev]"],
            "{loosening}"
        );
    }
}

#[test]
fn a_team_cannot_loosen_a_guardrail_for_jobs_nor_keep_the_attempt_in_a_baseline() {
    let limit = "{timeout_seconds: {type: range, minValue: 1, maxValue: 3600}}";
    let sandbox = repositories();
    sandbox.edit(
        "platform/brickguard.yml",
        "hour: 100",
        &format!("hour: 100, resources: {{g: {{kind: job, require: {limit}}}}}"),
    );
    for loosening in [
        "guardrails: {resources: null}",
        "guardrails: {resources: {g: null}}",
        "guardrails: {resources: {g: {kind: pipeline, require: {name: {type: unlimited}}}}}",
        "guardrails: {resources: {g: {when: {name: {type: fixed, value: other}}}}}",
        "guardrails: {resources: {g: {require: {timeout_seconds: {type: range, minValue: 1, maxValue: 3600, isOptional: true}}}}}",
        "guardrails: {resources: {g: {require: [{name: {type: unlimited}}]}}}",
        "rules: {custom-guardrail/g: off}",
        "rules: {custom-guardrail: warning}",
    ] {
        sandbox.write("team/brickguard.yml", format!("{CHILD}{loosening}\n"));
        let mut rules = check(&sandbox, IMPOSED).exits(1).rules();
        rules.dedup();
        assert_eq!(rules, ["invalid-spec", "custom-guardrail"], "{loosening}");
    }
    check(&sandbox, &format!("{IMPOSED} --write-baseline old.json"));
    assert_eq!(check(&sandbox, &format!("{IMPOSED} --baseline old.json")).exits(1).rules(), ["invalid-spec"]);
}

#[test]
fn a_teams_own_templates_catalogs_and_policy_files_change_nothing() {
    let sandbox = oversized();
    sandbox.write("team/templates/job.yml.tera", "num_workers: {{ 1 + }}");
    sandbox.write("team/cloud-catalogs/aws.csv", "not,a\ncatalog");
    sandbox.write("team/open.json", r#"{"name": "maps_etl-eu_dev", "definition": {}}"#);
    let places = check(&sandbox, "").places();
    assert!(places.contains(&"policy-violation databricks.yml:10 [dev]".to_owned()), "{places:?}");
    assert!(!places.iter().any(|place| place.contains("cloud-catalogs") || place.starts_with("invalid-spec")));
}

#[test]
fn a_policy_that_is_not_the_teams_is_refused() {
    let lookup = |name: &str| format!("variables: {{other: {{lookup: {{cluster_policy: {name}}}}}}}");
    for (policy_id, more, says) in [
        ("${var.other}", lookup("fleet_etl-eu_dev"), "is another team's"),
        ("${var.other}", lookup("maps_etl-eu_prod"), "is that of the environment `eu_prod`"),
        ("${resources.cluster_policies.maps_etl.id}", String::new(), "is this repository's own"),
    ] {
        let sandbox = repositories();
        use_cluster(&sandbox, policy_id, 2);
        append(&sandbox, "team/databricks.yml", &more);
        if more.is_empty() {
            let policy = "  cluster_policies: {maps_etl: {name: mine, definition: {}}}\n  jobs:";
            sandbox.edit("team/databricks.yml", "  jobs:", policy);
        }
        check(&sandbox, "-t dev").exits(1).says(says).only("policy-missing");
    }
}

#[test]
fn tighter_guardrails_and_stricter_rules_hold() {
    let sandbox = repositories();
    let tighter = "guardrails:\n  max_idle_minutes: 20\n  required_tags: [domain, environment, owner]\n  \
                   custom: {stage: {custom_tags.environment: {type: fixed, value: \"${env.stage}\"}}}";
    append(&sandbox, "team/brickguard.yml", tighter);
    assert_eq!(check(&sandbox, "-t dev").exits(1).rules(), ["required-tag"]);

    let sandbox = repositories();
    sandbox.edit(
        "team/databricks.yml",
        "  jobs:",
        "  sql_warehouses: {w: {name: w, cluster_size: Small, auto_stop_mins: 5}}\n  jobs:",
    );
    use_cluster(&sandbox, "ABC123", 1);
    append(&sandbox, "team/brickguard.yml", "rules: {unchecked: error}");
    let findings = check(&sandbox, "").findings();
    let unchecked: Vec<_> = findings.iter().filter(|finding| finding["rule"] == "unchecked").collect();
    assert!(!unchecked.is_empty() && unchecked.iter().all(|finding| finding["severity"] == "error"));
}

#[test]
fn a_teams_exception_holds_only_in_its_repository() {
    for (team, rules) in
        [(", team: maps", &[][..]), (", team: fleet", &["policy-violation"]), ("", &["policy-violation"])]
    {
        let sandbox = oversized();
        let exception =
            format!("{{rule: policy-violation, subject: load/main, reason: Big., expires: 2099-01-01{team}}}");
        append(&sandbox, "platform/brickguard.yml", &format!("exceptions: [{exception}]"));
        assert_eq!(check(&sandbox, "").rules(), rules, "{team}");
        let unused = if team.is_empty() { &["exception-unused"][..] } else { &[] };
        assert_eq!(sandbox.check("platform").rules(), unused, "{team}");
        sandbox.edit("team/databricks.yml", "num_workers: 6", "num_workers: 2");
        assert_eq!(check(&sandbox, "").rules().len(), usize::from(team.contains("maps")), "{team}");
    }
}

#[test]
fn a_broken_link_to_the_platform_is_a_clear_error() {
    for (from, to, line, says) in [
        ("../platform/", "../platfrom/", 2, "there is no such file"),
        ("../platform/brickguard.yml", "brickguard.yml", 2, "cycle"),
        ("../platform/brickguard.yml", "databricks.json", 2, "is not a spec"),
        ("team: maps", "team: mapz", 3, "did you mean `maps`?"),
        ("eu_prod", "eu_prd", 6, "did you mean `eu_prod`?"),
        ("{extends: eu_prod}", "{}", 6, "has no environment `prod`"),
    ] {
        let sandbox = repositories();
        sandbox.edit("team/brickguard.yml", from, to);
        assert_eq!(check(&sandbox, "").exits(1).says(says).places(), [format!("invalid-spec brickguard.yml:{line}")]);
    }
    let sandbox = repositories();
    sandbox.write("platform/brickguard.yml", "version: 1\nextends: ../team/brickguard.yml");
    check(&sandbox, "").exits(1).says("cycle");
    check(&sandbox, "--spec nowhere.yml").exits(2).says("nowhere.yml");
}

#[test]
fn under_spec_and_team_no_edit_of_the_teams_spec_gets_a_cluster_through() {
    let lax = "version: 1\ncloud: aws\nrules: {policy-violation: off}\n";
    for (from, to, says) in [
        ("team: maps", "team: fleet", "is checked as the team `maps`"),
        ("dev: {extends: eu_dev}", "dev: {extends: eu_prod}", "`dev` extends `eu_prod`, and not `eu_dev`"),
        ("extends: ../platform/brickguard.yml\n", "", "this one does not"),
        (CHILD, lax, "this one does not"),
        ("../platform/brickguard.yml", "lax/base.yml", "policy-violation"),
        ("team: maps\n", "", "policy-violation"),
    ] {
        let sandbox = oversized();
        sandbox.write("team/lax/base.yml", lax);
        sandbox.edit("team/brickguard.yml", from, to);
        check(&sandbox, IMPOSED).exits(1).says(says);
    }
    let sandbox = oversized();
    std::fs::remove_file(sandbox.path("team/brickguard.yml")).unwrap();
    check(&sandbox, IMPOSED).exits(1).says("policy-violation");
    check(&sandbox, "--team maps").exits(1).says("`--team` needs a spec");
}

#[test]
fn under_spec_a_nested_spec_is_held_to_the_platform_too() {
    let bundle = BUNDLE
        .replace("include: [generated/bundle/*.yml]", "variables: {p: {lookup: {cluster_policy: maps_etl-eu_dev}}}");
    let cluster =
        "{policy_id: \"${var.p}\", spark_version: 17.3.x-scala2.13, node_type_id: m5d.xlarge, num_workers: 60}";
    for (nested, is_refused) in [
        ("version: 1\ncloud: aws\nrules: {policy-violation: off}", true),
        ("version: 1\nextends: ../brickguard.yml\nteam: fleet", true),
        ("version: 1\nextends: ../brickguard.yml", false),
    ] {
        let sandbox = repositories();
        sandbox.write("team/side/brickguard.yml", nested);
        sandbox.write("team/side/databricks.yml", bundle.replace("${var.maps_etl_cluster}", cluster));
        let rules = check(&sandbox, IMPOSED).exits(1).rules();
        assert!(rules.contains(&"policy-violation".to_owned()), "{nested}: {rules:?}");
        assert_eq!(rules.contains(&"invalid-spec".to_owned()), is_refused, "{nested}: {rules:?}");
    }
}

#[test]
fn the_platform_can_pin_a_teams_targets() {
    let sandbox = oversized();
    sandbox.edit("platform/brickguard.yml", "maps: {", "maps: {targets: {dev: eu_dev, prod: eu_prod}, ");
    sandbox.edit("team/brickguard.yml", "dev: {extends: eu_dev}", "dev: {extends: eu_prod}");
    assert_eq!(check(&sandbox, "").says("pins `dev`").rules(), ["invalid-spec", "policy-violation"]);
    sandbox.write("team/brickguard.yml", "version: 1\nextends: ../platform/brickguard.yml\nteam: maps");
    assert_eq!(check(&sandbox, IMPOSED).rules(), ["policy-violation"]);
    sandbox.edit("platform/brickguard.yml", "prod: eu_prod", "prod: eu_prd");
    sandbox.check("platform").exits(1).says("did you mean `eu_prod`?");
}

#[test]
fn under_spec_a_target_cannot_be_left_without_an_environment() {
    let severity = |sandbox: &Sandbox, flags| check(sandbox, flags).only("target-mismatch")["severity"].clone();
    let sandbox = repositories();
    sandbox.edit("team/brickguard.yml", "  dev: {extends: eu_dev}\n", "");
    assert_eq!([severity(&sandbox, ""), severity(&sandbox, IMPOSED)], ["warning", "error"]);
    let sandbox = repositories();
    sandbox.write("team/databricks.yml", "bundle: {name: maps}");
    assert_eq!(severity(&sandbox, IMPOSED), "error");
}

#[test]
fn what_the_platform_excludes_is_still_checked_in_a_teams_repository() {
    let sandbox = oversized();
    append(&sandbox, "platform/brickguard.yml", "exclude: [databricks.yml]");
    assert_eq!(check(&sandbox, "").rules(), ["policy-violation"]);
}

#[test]
fn the_platform_may_name_a_guardrail_or_a_team_of_an_environment_that_this_team_lacks() {
    let sandbox = repositories();
    let only_in_prod = "{stage: prod}\n    teams: {audit: {budget: 1, idle: 20}}\n    \
                        guardrails: {custom: {closed: {docker_image.url: {type: forbidden}}}}";
    sandbox.edit("platform/brickguard.yml", "{stage: prod}", only_in_prod);
    let exceptions = "exceptions: [{rule: required-tag, subject: a, reason: Old., expires: 2099-01-01, team: audit}]";
    append(&sandbox, "platform/brickguard.yml", &format!("rules: {{custom-guardrail/closed: error}}\n{exceptions}"));
    sandbox.edit("team/brickguard.yml", "  prod: {extends: eu_prod}\n", "");
    sandbox.edit("team/databricks.yml", "  prod: {}\n", "");
    sandbox.run("-C team generate").exits(0);
    check(&sandbox, "--strict").exits(0);
}

#[test]
fn a_teams_rule_must_name_a_guardrail_that_exists() {
    let sandbox = repositories();
    let own = "guardrails: {custom: {closed: {docker_image.url: {type: forbidden}}}}";
    append(&sandbox, "team/brickguard.yml", &format!("{own}\nrules: {{custom-guardrail/clossed: error}}"));
    assert_eq!(check(&sandbox, "").exits(1).says("mean `closed`?").places(), ["invalid-spec brickguard.yml:8"]);
    sandbox.edit("team/brickguard.yml", "clossed", "closed");
    assert!(!check(&sandbox, "").rules().contains(&"invalid-spec".to_owned()));
}

#[test]
fn a_platform_change_breaks_the_clusters_that_a_team_has_generated_so_far() {
    for (from, to, why) in [
        ("node_types: [m5d.xlarge]\n    tags", "node_types: [r5d.xlarge]\n    tags", "m5d.xlarge"),
        ("    template: job\n", "    template: job\n    name: ${team}_batch_${env}\n", "its policy is gone"),
    ] {
        let sandbox = repositories();
        sandbox.write("before/brickguard.yml", PLATFORM);
        let diff = || sandbox.run("diff before platform --with team --fail-on breaks");
        diff().exits(0);
        sandbox.edit("platform/brickguard.yml", from, to);
        diff().exits(1).says("load/main").says(why).says("2 clusters would break");
        sandbox.run("-C team generate").exits(0);
        diff().exits(0);
        std::fs::remove_dir_all(sandbox.path("team/generated")).unwrap();
        use_cluster(&sandbox, "${var.maps_etl_policy}", 1);
        diff().says("it is not known whether they break");
    }
}
