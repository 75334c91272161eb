//! What a loaded project holds once: shared resources, personas, and clusters as their client sends them.

use std::sync::Arc;

use brickguard::project::{Flags, Origin, Project, Repository};
use brickguard::source::Files;

use crate::fixtures::SPEC;
use crate::sandbox::Sandbox;

fn load(sandbox: &Sandbox) -> Project {
    Repository::load(&[sandbox.path("")], &Flags::default(), &Files::default()).unwrap().projects.remove(0)
}

#[test]
fn targets_share_each_resource_that_they_do_not_override() {
    let bundle = "
bundle: {name: shop, engine: direct}
variables:
  policy: {lookup: {cluster_policy: small}}
resources:
  cluster_policies:
    open: {name: open, definition: {}}
  jobs:
    alike: {name: alike}
    overridden: {name: overridden}
    linked: {name: linked, tasks: [{task_key: t, new_cluster: {policy_id: '${var.policy}'}}]}
targets:
  dev: {}
  prod:
    variables: {policy: {lookup: {cluster_policy: large}}}
    resources: {jobs: {overridden: {timeout_seconds: 60}}}
";
    let project = load(&Sandbox::with(&[("databricks.yml", bundle)]));
    let [dev, prod] = &project.targets[..] else { panic!("not two targets") };
    let pairs = dev.deployment.resources.iter().zip(&prod.deployment.resources);
    let shared: Vec<_> = pairs.map(|(a, b)| (a.key.as_str(), Arc::ptr_eq(a, b))).collect();
    assert_eq!(shared, [("alike", true), ("overridden", false), ("linked", false)]);
    assert!(Arc::ptr_eq(&dev.policies[0].document, &prod.policies[0].document));
}

#[test]
fn a_persona_is_one_policy_until_a_target_changes_its_rules() {
    let bundle = "
bundle: {name: shop, engine: direct}
include: [generated/bundle/*.yml]
targets:
  dev: {}
  prod:
    resources:
      cluster_policies:
        analyst: {max_clusters_per_user: 9}
";
    let sandbox = Sandbox::with(&[("brickguard.yml", SPEC), ("databricks.yml", bundle)]);
    sandbox.run("generate").exits(0);
    let origins =
        |project: &Project| Vec::from_iter(project.policies.iter().map(|policy| policy.origin == Origin::Persona));
    let project = load(&sandbox);
    assert_eq!(origins(&project), [true, true]);
    assert_eq!(project.policies[1].document.object.to_json()["max_clusters_per_user"], 9);

    sandbox.edit("databricks.yml", "max_clusters_per_user: 9", "definition: {cluster_name: {type: forbidden}}");
    assert_eq!(origins(&load(&sandbox)), [true, true, false]);
}

#[test]
fn terraform_leaves_to_the_pool_what_the_pool_decides() {
    let main = r#"
resource "databricks_cluster_policy" "p" {
  name       = "p"
  definition = jsonencode({ "aws_attributes.availability" = { type = "forbidden" } })
}
resource "databricks_job" "j" {
  job_cluster {
    job_cluster_key = "c"
    new_cluster {
      policy_id        = databricks_cluster_policy.p.id
      instance_pool_id = "pool-1"
      aws_attributes { availability = "SPOT" }
    }
  }
}
resource "databricks_cluster" "c" {
  policy_id        = databricks_cluster_policy.p.id
  instance_pool_id = "pool-1"
  aws_attributes { availability = "SPOT" }
}
"#;
    let sandbox = Sandbox::with(&[("main.tf", main)]);
    let violations = || sandbox.check("--cloud aws").count("policy-violation");
    assert_eq!(violations(), 0);
    sandbox.edit("main.tf", r#"instance_pool_id = "pool-1""#, r#"node_type_id = "m5d.large""#);
    assert_eq!(violations(), 2);
}
