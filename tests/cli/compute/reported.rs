//! Failed deploys that users reported in public, each cut down to a folder under `cases/`.

use super::{TODAY, case, of_rule};

#[test]
fn each_bad_half_has_its_one_finding_and_each_good_half_has_none() {
    for (name, rule, severity, line) in [
        ("auto-version-in-cluster", "cluster-invalid", "error", 9),
        ("autoscale-survives-override", "cluster-invalid", "warning", 14),
        ("bad-cron", "job-invalid", "error", 7),
        ("dbfs-init-script", "cluster-invalid", "error", 16),
        ("ebs-missing", "cluster-invalid", "error", 10),
        ("gpu-photon", "cluster-invalid", "error", 10),
        ("job-parameters-as-map", "bundle-invalid", "error", 7),
        ("photon-in-version", "cluster-invalid", "warning", 9),
        ("pipeline-schedule-dropped", "bundle-invalid", "warning", 12),
        ("serverless-pipeline-clusters", "pipeline-invalid", "error", 13),
        ("serverless-task-libraries", "job-invalid", "error", 11),
        ("single-node-incomplete", "cluster-invalid", "warning", 10),
        ("task-depends-on-itself", "job-invalid", "error", 12),
        ("undefined-job-cluster-key", "bundle-invalid", "error", 13),
    ] {
        let arguments = format!("--strict --cloud aws {TODAY}");
        let bad = case(&format!("{name}/bad")).check(&arguments).exits(1);
        let found = bad.only(rule);
        assert_eq!((found["severity"].as_str().unwrap(), found["line"].as_i64().unwrap()), (severity, line), "{name}");
        // The inputs leave out the tags, which are beside the point.
        let others = |rules: Vec<String>| rules.into_iter().filter(|other| other != "required-tag").count();
        assert_eq!(others(bad.rules()), 1, "{name}: {}", bad.stdout);
        let good = case(&format!("{name}/good")).check(&arguments);
        assert_eq!(others(good.rules()), 0, "{name}: {}", good.stdout);
    }
}

#[test]
fn a_persona_under_which_no_cluster_starts_is_not_generated() {
    for (name, why) in [
        ("mixed-architecture", "cannot mix them"),
        ("ml-standard-mode", "standard access mode does not support"),
        ("gpu-plain-runtime", "need a `gpu-ml` runtime"),
    ] {
        case(name).run("generate").exits(1).says("error[cluster-invalid]").says(why).says("Nothing was written");
    }
}

#[test]
fn a_runtime_past_its_end_of_life_fails_check_and_not_generate() {
    let project = case("runtime-out-of-support");
    project.run(&format!("generate {TODAY}")).exits(0).says("warning[runtime-unsupported]");
    assert_eq!(of_rule(&project.check(TODAY).exits(1), "runtime-unsupported"), ["error a:6"]);
    assert!(of_rule(&project.check("--today 2022-01-01"), "runtime-unsupported").is_empty());
}

#[test]
fn a_job_that_keeps_an_all_purpose_cluster_awake_is_an_error() {
    assert_eq!(
        of_rule(&case("job-on-all-purpose").check("--cloud aws").exits(1), "job-on-all-purpose"),
        ["error poll:7"]
    );
}

#[test]
fn a_serverless_job_is_judged_too() {
    let run = case("serverless-says-nothing").check("");
    assert_eq!(of_rule(&run, "job-on-all-purpose"), ["warning etl:10"]);
    assert_eq!(of_rule(&run, "broad-access"), ["warning databricks.yml:3"]);
    assert_eq!(of_rule(&run, "run-as-person"), ["warning databricks.yml:15"]);
}
