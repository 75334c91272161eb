//! The text report and `--format concise`.

use super::{SOUND, bundle, job, job_bundle, with_bundle};
use crate::sandbox::Sandbox;

/// A warning on the first job, and then twelve errors that are alike.
fn many_alike() -> Sandbox {
    let first = job("a", &format!("{}, policy_id: ABC", SOUND.replace("SINGLE_USER", "USER_ISOLATION")));
    let others: String = (0..12).map(|number| job(&format!("job_{number}"), SOUND)).collect();
    with_bundle(&bundle(&format!("  jobs:\n{first}{others}")))
}

#[test]
fn text_leads_with_errors_shows_a_few_and_ends_with_the_counts() {
    let text = many_alike().run("check").exits(1).stdout;
    let headings: Vec<_> = text.lines().filter_map(|line| Some(line.split_once("]: ")?.0)).collect();
    assert_eq!(headings, [["error[policy-missing"; 5].as_slice(), &["warning[access-mode"]].concat());
    insta::assert_snapshot!(&text[text.find("Not checked:").unwrap()..], @r"
    Not checked:
      databricks.yml:5:258: the cluster is not fully checked against its policy, because no policy among the files has the id `ABC`
        help: save the workspace's policies beside the files: `databricks cluster-policies list -o json > policies.json`

    Findings by rule:
      12 policy-missing (7 not shown)
       1 access-mode
       1 unchecked
    --verbose shows the other 7.

    With no spec, defaults lowered some findings. To restore them: --access-mode SINGLE_USER, a spec (for classic-compute).
    Checked 13 clusters, 13 jobs in 1 file: 12 errors, 1 warning, 1 unchecked.
    ");
}

#[test]
fn verbose_and_the_machine_formats_hold_everything() {
    let sandbox = many_alike();
    let verbose = sandbox.run("check --verbose").says("warning[unchecked]").stdout;
    assert_eq!(verbose.matches("error[policy-missing]").count(), 12);
    assert!(!verbose.contains("not shown"));
    assert_eq!(sandbox.check("").findings().len(), 14);
    assert_eq!(sandbox.run("check --format sarif").json()["runs"][0]["results"].as_array().unwrap().len(), 14);
    assert_eq!(sandbox.run("check --format github").stdout.matches("::error ").count(), 12);
}

#[test]
fn concise_gives_a_line_for_each_finding() {
    let text = many_alike().run("check --format concise").exits(1).stdout;
    let lines: Vec<_> = text.lines().filter(|line| line.starts_with("databricks.yml:")).collect();
    assert_eq!(lines.len(), 14);
    assert_eq!(lines[0], "databricks.yml:6:77: error[policy-missing]: this job cluster has no policy");
}

#[test]
fn the_summary_counts_once_what_several_targets_share() {
    let sandbox = with_bundle(&(job_bundle(SOUND) + "targets: {dev: {default: true}, test: {}, prod: {}}\n"));
    let text = sandbox.run("check").says("targets: dev, prod, test").stdout;
    assert_eq!(text.lines().last(), Some("Checked 1 cluster, 1 job in 1 file and 3 targets: 1 error, 0 warnings."));
    let report = sandbox.check("");
    assert_eq!(report.findings().len(), 3);
    assert_eq!(report.json()["checked"]["jobs"], 3);
}

#[test]
fn serverless_jobs_and_pipelines_are_something_to_check() {
    let job = r#"{"name": "etl", "tags": {"a": "b"}, "tasks": [{"task_key": "a", "notebook_task": {"notebook_path": "/a"}}]}"#;
    Sandbox::with(&[("job.json", job)]).run("check").exits(0).says("Checked 1 job in 1 file");
    let pipeline = "  pipelines:\n    p: {serverless: true, catalog: shop, schema: gold, tags: {a: b}}";
    assert_eq!(with_bundle(&bundle(pipeline)).check("").json()["checked"]["pipelines"], 1);
}

#[cfg(unix)]
#[test]
fn a_files_name_starts_no_command_in_a_ci_log() {
    let sandbox = Sandbox::with(&[("::stop-commands::policy.json", "")]);
    for format in ["text", "concise"] {
        let text = sandbox.run(&format!("check --format {format}")).says("stop-commands").stdout;
        assert!(!text.lines().any(|line| line.trim_start().starts_with("::")), "{text}");
    }
}
