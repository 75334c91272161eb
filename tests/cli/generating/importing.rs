//! The spec that `import` writes.

use serde_json::json;

use crate::sandbox::Sandbox;

#[test]
fn a_policy_that_is_renamed_takes_no_other_policys_name() {
    let sandbox = Sandbox::with(&[]);
    for (workers, name) in [(1, "etl"), (2, "etl"), (3, "etl_2")] {
        let policy = json!({"name": name, "definition": {"num_workers": {"type": "range", "maxValue": workers}}});
        sandbox.write(&format!("old/{workers}.json"), policy.to_string());
    }
    sandbox.run("import old --cloud aws").exits(0).says("so this one is now `etl_3`");
    let spec = sandbox.read("brickguard.yml");
    let names: Vec<&str> = spec.lines().filter_map(|line| line.strip_prefix("    name: ")).collect();
    assert_eq!(names, ["etl", "etl_3", "etl_2"]);
    sandbox.run("generate").exits(0);
}

#[test]
fn no_spec_is_written_with_an_error_that_no_exception_can_excuse() {
    let policy = json!({"num_workers": {"type": "range", "maxValue": 2}}).to_string();
    let sandbox = Sandbox::with(&[("old/a.json", &policy), ("templates/OVERVIEW.md", "{{ nothing.here }}")]);
    sandbox.run("import old --cloud aws").exits(2).says("the imported spec would not generate");
    assert!(!sandbox.path("brickguard.yml").exists());
}
