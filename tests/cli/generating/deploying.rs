//! What must hold for generated files, and bundles beside them, to deploy with today's Databricks.

use serde_json::json;

use crate::fixtures::{check, fixed, forbidden, sound};
use crate::sandbox::{Run, Sandbox};

fn bundle(text: &str) -> Run {
    Sandbox::with(&[("databricks.yml", text)]).check("--cloud aws")
}

fn severities(run: &Run, rule: &str) -> Vec<String> {
    let findings = run.findings().into_iter().filter(|finding| finding["rule"] == rule);
    findings.map(|finding| finding["severity"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_windows_checkout_keeps_the_line_ends_of_the_script() {
    let sandbox = Sandbox::with(&[("brickguard.yml", "version: 1\ncloud: aws\n")]);
    sandbox.run("generate").exits(0);
    for arguments in ["init -q", "add -Af", "commit -qm base", "-c core.autocrlf=true clone -q . clone"] {
        sandbox.git(arguments);
    }
    assert!(sandbox.read("clone/brickguard.yml").contains('\r'));
    assert!(!sandbox.read("clone/generated/api/default/apply.sh").contains('\r'));
    sandbox.run("-C clone generate --check").exits(0);
}

#[test]
fn init_pins_the_cli_and_closes_instance_profiles_and_init_scripts_outside_volumes() {
    let sandbox = Sandbox::with(&[]);
    sandbox.run("init --cloud aws").exits(0);
    assert!(sandbox.read("databricks.yml").contains("databricks_cli_version: \">= 1.22.1\""));
    let spec = sandbox.read("brickguard.yml");
    for (path, code) in [
        ("aws_attributes.instance_profile_arn", 1),
        ("init_scripts.0.workspace.destination", 1),
        ("init_scripts.*.s3.destination", 1),
        ("init_scripts.0.volumes.destination", 0),
    ] {
        let overrides = format!("    max_workers: 4\n    overrides: {{{path}: {{type: fixed, value: /a}}}}\n");
        sandbox.write("brickguard.yml", spec.replace("    max_workers: 4\n", &overrides));
        let run = sandbox.run("generate").exits(code);
        if code == 1 {
            run.says("custom-guardrail");
        }
    }
}

#[test]
fn newer_attributes_and_idle_minutes_are_known() {
    let policy = sound(json!({
        "autotermination_minutes": fixed(43_200),
        "worker_node_type_flexibility.aws_context_id": forbidden(),
        "driver_node_type_flexibility.aws_context_id": forbidden(),
    }));
    check(&policy, "--cloud azure --strict --max-idle 43200").exits(0);
    let mostly_long = json!({"type": "regex", "pattern": "30|[2-4][0-9][0-9][0-9][0-9]x*"});
    let policy = sound(json!({"autotermination_minutes": mostly_long}));
    check(&policy, "--cloud azure").exits(1).only("auto-termination");
}

#[test]
fn an_unknown_field_is_an_error_only_if_it_is_misspelt_misplaced_or_retired() {
    let cases: [(&str, &[&str]); 7] = [
        ("libraries: [{pypi: {package: x}}]", &[]),
        ("worker_node_type_flexibility: {aws_context_id: c}", &[]),
        ("quantum_accelerator: true", &["warning"]),
        ("autotermination_minute: 20", &["error"]),
        ("max_workers: 2", &["error"]),
        ("autoscale.max_workers: 2", &["error"]),
        ("cluster_source: API", &["error"]),
    ];
    for (field, expected) in cases {
        let run = bundle(&format!(
            "bundle: {{name: b}}\nresources:\n  clusters: {{c: {{num_workers: 1, {field}}}}}\n  \
             sql_warehouses: {{w: {{name: w, statement_timeout: 600}}}}\n"
        ));
        assert_eq!(severities(&run, "bundle-invalid"), expected, "{field}");
    }
}

#[test]
fn the_versions_of_the_cli_that_a_bundle_allows_must_have_what_it_uses() {
    let is_invalid = |engine: &str, versions: &str, resources: &str| {
        let settings = format!("{{name: b, engine: {engine}, databricks_cli_version: '{versions}'}}");
        let run = bundle(&format!("bundle: {settings}\nresources: {resources}\n"));
        severities(&run, "bundle-invalid") == ["error"]
    };
    for versions in ["", ">= 1.20.0", ">= 0.250.0", "1.*", "<= 1.20.0", "1.20.*"] {
        assert!(is_invalid("terraform", versions, "{}"), "{versions}");
    }
    for versions in ["< 1.20.0", ">= 0.250.0, <= 1.19.9", "0.*", "1.19.*", "1.13.0"] {
        assert!(!is_invalid("terraform", versions, "{}"), "{versions}");
    }
    let policies = "{cluster_policies: {p: {name: p, definition: {}}}}";
    assert!(is_invalid("direct", "1.13.*", policies));
    assert!(!is_invalid("direct", ">= 1.13.0", policies));
}

#[test]
fn the_simple_form_may_satisfy_a_rule_for_the_ml_runtime() {
    for (pattern, is_ml, expected) in
        [(".*-ml-.*", true, "warning"), (".*-ml-.*", false, "error"), ("16.*", true, "error")]
    {
        let run = bundle(&format!(
            "bundle: {{name: b}}
resources:
  cluster_policies:
    p: {{name: p, definition: {{spark_version: {{type: regex, pattern: '{pattern}'}}}}}}
  clusters:
    c:
      policy_id: ${{resources.cluster_policies.p.id}}
      kind: CLASSIC_PREVIEW
      use_ml_runtime: {is_ml}
      spark_version: 17.3.x-scala2.13
      node_type_id: m5d.large
      num_workers: 1
"
        ));
        assert_eq!(severities(&run, "policy-violation"), [expected], "{pattern} {is_ml}");
    }
}

#[test]
fn imported_node_types_may_have_their_values_in_quotes() {
    let listed =
        r#"[{"node_type_id": "m5.large", "memory_mb": "8192", "num_cores": "2", "photon_worker_capable": "true"}]"#;
    let sandbox = Sandbox::with(&[("brickguard.yml", "version: 1\ncloud: aws\n"), ("nodes.txt", listed)]);
    sandbox.run("skus import nodes.txt").exits(0);
    assert!(sandbox.read("cloud-catalogs/aws.csv").contains("m5.large,2,8,0,,,,yes,yes,"));
    sandbox.edit("nodes.txt", "\"2\"", "\"two\"");
    assert_ne!(sandbox.run("skus import nodes.txt").says("`num_cores` must be a number").code, 0);
}
