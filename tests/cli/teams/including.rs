//! `include`.

use super::{platform, policy};
use crate::sandbox::Sandbox;

const PART: &str = "personas:
  lab: {node_types: [m5d.xlarge]}
  maps_etl: {max_workers: 6}
environments:
  eu_prod:
    personas:
      lab: {max_workers: 12}
";

fn split() -> Sandbox {
    let sandbox = platform();
    sandbox.edit("brickguard.yml", "outputs:", "include: [teams/*.yml]\noutputs:");
    sandbox.write("teams/lab.yml", PART);
    sandbox
}

#[test]
fn an_included_file_adds_personas_however_it_was_saved() {
    let windows = format!("\u{feff}{}", PART.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [PART.as_bytes(), windows.as_bytes(), &utf16] {
        let sandbox = split();
        sandbox.write("teams/lab.yml", bytes);
        sandbox.write("teams/empty.yml", "# Nothing yet.\n");
        sandbox.run("generate").exits(0);
        sandbox.run("check --strict").exits(0).says("12 policies");
        for (name, workers) in [("eu_dev/lab", 4), ("eu_prod/lab", 12), ("eu_dev/maps_etl", 6), ("eu_prod/maps_etl", 8)]
        {
            assert_eq!(policy(&sandbox, name)["num_workers"]["maxValue"], workers, "{name}");
        }
    }
}

#[test]
fn an_included_file_can_loosen_nothing_and_redefine_nothing() {
    for (text, says) in [
        ("guardrails: {max_idle_minutes: 600}", "cannot hold `guardrails`"),
        ("environments: {eu_prod: {guardrails: {max_idle_minutes: 600}}}", "cannot hold `guardrails`"),
        ("exceptions: []", "cannot hold `exceptions`"),
        ("include: [more.yml]", "cannot hold `include`"),
        ("persona: {}", "did you mean `personas`?"),
        ("environments: {eu_prd: {personas: {}}}", "did you mean `eu_prod`?"),
        ("personas: {lab: {}}", "in two files"),
        ("warehouses: {bi: {size: Large}}", "in two files"),
        ("environments: {eu_prod: {personas: {lab: null}}}", "in two files"),
        ("[lab]", "expected a map"),
    ] {
        let sandbox = split();
        sandbox.write("teams/other.yml", text);
        assert_eq!(sandbox.check("").exits(1).says(says).places(), ["invalid-spec teams/other.yml:1"], "{text}");
    }
}

#[test]
fn a_pattern_must_match_a_file_below_the_spec() {
    for (pattern, says) in
        [("team/*.yml", "matches no file"), ("../*.yml", "outside the spec's directory"), ("\"a[\"", "not a pattern")]
    {
        let sandbox = split();
        sandbox.edit("brickguard.yml", "teams/*.yml", pattern);
        assert_eq!(sandbox.check("").exits(1).says(says).places(), ["invalid-spec brickguard.yml:32"]);
    }
}

#[test]
fn naming_an_included_file_checks_its_personas() {
    let sandbox = split();
    sandbox.write(
        "teams/lab.yml",
        "personas:\n  lab:\n    overrides: {autotermination_minutes: {type: fixed, value: 90}}",
    );
    for paths in ["", "teams", "teams/lab.yml"] {
        assert_eq!(sandbox.check(paths).places(), ["auto-termination teams/lab.yml:3"], "{paths}");
    }
}

#[test]
fn an_included_file_cannot_bring_back_a_section_that_an_environment_deletes() {
    let sandbox = split();
    sandbox.edit("brickguard.yml", "{vars: {stage: dev}}", "{vars: {stage: dev}, personas: null}");
    sandbox.write("teams/other.yml", "environments: {eu_dev: {personas: {mine: {}}}}");
    let run = sandbox.check("").exits(1).says("the spec deletes `personas` in this environment");
    assert_eq!(run.places(), ["invalid-spec teams/other.yml:1"]);
}
