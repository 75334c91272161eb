//! A Terraform root module is judged as the environment of the spec that its directory names.

use crate::sandbox::Sandbox;

const POLICY: &str = "11111111-1111-4111-8111-111111111111";

fn job_in(environment: &str, arguments: &str) -> Sandbox {
    let spec = format!(
        "version: 1\ncloud: aws\noutputs: []\nusage_policies: {{{POLICY}: {{domain: a, environment: b}}}}
environments:
  dev: {{}}
  prod: {{usage_policies: {{{POLICY}: {{domain: ''}}}}}}"
    );
    let job = format!(
        "resource \"databricks_job\" \"load\" {{
  name = \"load\"
  {arguments}
  task {{
    task_key = \"run\"
    notebook_task {{ notebook_path = \"/Workspace/load\" }}
  }}
}}"
    );
    Sandbox::with(&[("brickguard.yml", &spec), (&format!("envs/{environment}/main.tf"), &job)])
}

#[test]
fn a_usage_policy_has_the_tags_that_the_environment_gives_it() {
    let arguments = format!("budget_policy_id = \"{POLICY}\"");
    assert_eq!(job_in("dev", &arguments).check("envs").rules(), [""; 0]);
    assert_eq!(job_in("prod", &arguments).check("envs").only("required-tag")["attribute"], "tags.domain");
}

#[test]
fn a_job_in_the_directory_of_production_may_not_run_as_a_person() {
    let arguments = "tags = { domain = \"a\", environment = \"b\" }\n  run_as { user_name = \"ann@example.com\" }";
    assert_eq!(job_in("dev", arguments).check("envs").rules(), [""; 0]);
    assert_eq!(job_in("prod", arguments).check("envs").rules(), ["run-as-person"]);
}
