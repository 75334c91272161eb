//! `teams` and `vars`.

use serde_json::json;

use super::{platform, policy};
use crate::fixtures::{assert_schema, fixed, pretty, sound};
use crate::sandbox::Sandbox;

#[test]
fn a_key_is_repeated_for_each_team_with_its_values() {
    let sandbox = platform();
    sandbox.run("generate").exits(0);
    sandbox.run("check --strict").exits(0).says("10 policies");
    let etl = policy(&sandbox, "eu_prod/maps_etl");
    assert_eq!(etl["custom_tags.budget"], fixed("0410"));
    assert_eq!(etl["custom_tags.domain"], fixed("maps"));
    assert_eq!(etl["custom_tags.environment"], fixed("prod"));
    assert_eq!(etl["num_workers"]["maxValue"], 8);
    assert_eq!(policy(&sandbox, "eu_dev/maps_etl")["num_workers"]["maxValue"], 4);
    assert_eq!(policy(&sandbox, "eu_dev/maps_notebooks")["autotermination_minutes"], fixed(20));
    assert_eq!(policy(&sandbox, "eu_dev/fleet_notebooks")["num_workers"]["maxValue"], 2);
    assert!(!sandbox.path("generated/policies/eu_dev/rides_notebooks.json").exists());
    assert!(sandbox.read("generated/bundle/policies.yml").contains("For fleet"));
    let warehouses = sandbox.read("generated/bundle/warehouses.yml");
    for group in ["finance", "maps_engineers", "fleet_engineers", "rides_engineers"] {
        assert_eq!(warehouses.matches(group).count(), 2, "{group}");
    }
}

#[test]
fn the_schema_takes_teams_and_a_deleted_persona() {
    let text = super::PLATFORM.replace("${team.idle}", "20");
    let source = brickguard::source::Source::new("brickguard.yml", text);
    assert_schema("spec", &brickguard::source::parse(&source).unwrap().documents[0].to_json());
}

/// Each of the four layers is silent, sets the workers, or deletes the persona.
#[test]
fn later_layers_win_and_null_deletes() {
    let entry = |key: &str, layer: usize, choice: usize| match choice {
        0 => String::new(),
        1 => format!("\"{key}\": {{max_workers: {}}}, ", 10 + layer),
        _ => format!("\"{key}\": null, "),
    };
    for (first, second) in [(0, 0), (0, 1), (1, 0), (1, 1), (1, 2)] {
        // The literal key is written first, since its place in the file must not matter.
        let top = entry("a_x", 1, second) + &entry("${team}_x", 0, first);
        // A repeated key alone cannot bring back what was deleted by name.
        let ways = || (0..9).map(|way| (way, way / 3, way % 3)).filter(|way| (second, way.1, way.2) != (2, 1, 0));
        let environment = |(way, third, fourth)| {
            format!("  e{way}: {{personas: {{{}{}}}}}\n", entry("a_x", 3, fourth), entry("${team}_x", 2, third))
        };
        let spec = format!(
            "version: 1\ncloud: aws\nteams: {{a: }}\ntags: {{domain: d, environment: e}}\noutputs: [policies]\n\
             personas: {{{top}}}\nenvironments:\n{}",
            ways().map(environment).collect::<String>()
        );
        let sandbox = Sandbox::with(&[("brickguard.yml", &spec)]);
        sandbox.run("generate").exits(0);
        for (way, third, fourth) in ways() {
            let last = [first, second, third, fourth].into_iter().enumerate().rfind(|(_, choice)| *choice > 0);
            let expected = last.and_then(|(layer, choice)| (choice == 1).then(|| json!(10 + layer)));
            let is_there = sandbox.path(&format!("generated/policies/e{way}/a_x.json")).exists();
            let workers = is_there.then(|| policy(&sandbox, &format!("e{way}/a_x"))["num_workers"]["maxValue"].clone());
            assert_eq!(workers, expected, "e{way} of\n{spec}");
        }
    }
}

#[test]
fn an_environments_repeated_key_does_not_bring_back_a_deleted_persona() {
    let sandbox = platform();
    sandbox.edit("brickguard.yml", "rides_notebooks: null", "rides_etl: null");
    let finding = sandbox.check("").exits(1).says("would declare `rides_etl` anew").only("invalid-spec");
    assert_eq!((&finding["line"], &finding["related"][0]["line"]), (&json!(8), &json!(26)));
    sandbox.edit("brickguard.yml", "{max_workers: 8}", "{max_workers: 8}\n      rides_etl: null");
    sandbox.run("generate").exits(0);
    assert!(!sandbox.path("generated/policies/eu_prod/rides_etl.json").exists());
}

#[test]
fn a_wrong_placeholder_is_one_error_at_its_line() {
    for (from, to, line, says) in [
        ("${team.budget}", "${team.bugdet}", 21, "for maps, fleet, rides"),
        ("${team.budget}", "${team.bugdet}", 21, "did you mean `budget`?"),
        ("${team.budget}", "${teams.budget}", 21, "did you mean `${team.budget}`?"),
        ("budget: 630, ", "", 21, "under `teams` for rides"),
        ("${env.stage}", "${env.stag}", 13, "did you mean `stage`?"),
        ("{vars: {stage: dev}}", "{}", 13, "under `vars` for eu_dev"),
        ("domain: platform", "domain: \"${team}\"", 13, "stands for no team here"),
        ("  rides_notebooks: null", "  rides_${team.budget}: {}\n  ${team}_520: {}", 27, "declared twice"),
        ("rides: {budget: 630, idle: 30}", "rides: 630", 12, "not a map"),
    ] {
        let sandbox = platform();
        sandbox.edit("brickguard.yml", from, to);
        let run = sandbox.check("").exits(1).says(says);
        assert_eq!(run.places(), [format!("invalid-spec brickguard.yml:{line}")], "{to}");
    }
}

#[test]
fn without_teams_or_vars_the_placeholders_are_text() {
    let spec = "version: 1\ncloud: aws\ntags: {domain: d, environment: e}\n\
                personas: {a: {description: \"${team} ${team.x} ${env.y} ${env}\"}}";
    let sandbox = Sandbox::with(&[("brickguard.yml", spec)]);
    sandbox.run("generate").exits(0);
    assert!(sandbox.read("generated/bundle/policies.yml").contains("${team} ${team.x} ${env.y} default"));
}

#[test]
fn a_value_can_be_a_list_or_hold_the_environment() {
    let sandbox = platform();
    sandbox.edit("brickguard.yml", "teams:", "vars: {machines: [m6id.xlarge, m6id.2xlarge]}\nteams:");
    sandbox.edit("brickguard.yml", "[m5d.xlarge]", "${env.machines}");
    sandbox.edit("brickguard.yml", "budget: 630", "budget: \"${team}-${env}-${env.stage}\"");
    sandbox.run("generate").exits(0);
    let etl = policy(&sandbox, "eu_dev/rides_etl");
    assert_eq!(etl["node_type_id"]["values"], json!(["m6id.xlarge", "m6id.2xlarge"]));
    assert_eq!(etl["custom_tags.budget"], fixed("rides-eu_dev-dev"));
}

#[test]
fn outside_the_environments_a_var_is_that_of_any_and_a_limit_the_strictest() {
    let spec = "version: 1\ncloud: azure\nenvironments:\n  a: {vars: {stage: dev, idle: 60}}\n\
                \x20 b: {vars: {stage: prod, idle: 30}}\nguardrails:\n  max_idle_minutes: ${env.idle}\n\
                \x20 custom: {stage: {custom_tags.environment: {type: fixed, value: \"${env.stage}\"}}}";
    for (stage, idle, rules) in
        [("dev", 30, &[][..]), ("prod", 30, &[]), ("qa", 30, &["custom-guardrail"]), ("dev", 60, &["auto-termination"])]
    {
        let written = sound(json!({"custom_tags.environment": fixed(stage), "autotermination_minutes": fixed(idle)}));
        let sandbox = Sandbox::with(&[("brickguard.yml", spec), ("policy.json", &pretty(&written))]);
        assert_eq!(sandbox.check("").rules(), rules, "{stage} {idle}");
    }
}

#[test]
fn outside_the_environments_a_tag_or_attribute_that_differs_is_asked_for_under_each_name() {
    let with_vars =
        "environments:\n  dev: {vars: {tag: cc_dev, tags: [cc_dev]}}\n  prod: {vars: {tag: cc_prod, tags: [cc_prod]}}";
    let without_vars = "environments: {dev: {}, prod: {}}";
    let custom = |tag: &str| format!("custom: {{cost: {{'custom_tags.{tag}': {{type: fixed, value: x}}}}}}");
    for (environments, guardrail, rule) in [
        (with_vars, "required_tags: ['${env.tag}']", "required-tag"),
        (with_vars, "required_tags: '${env.tags}'", "required-tag"),
        (without_vars, "required_tags: ['cc_${env}']", "required-tag"),
        (with_vars, &custom("${env.tag}"), "custom-guardrail"),
        (without_vars, &custom("cc_${env}"), "custom-guardrail"),
    ] {
        let spec = format!("version: 1\ncloud: azure\n{environments}\nguardrails: {{{guardrail}}}\n");
        let both = sound(json!({"custom_tags.cc_dev": fixed("x"), "custom_tags.cc_prod": fixed("x")}));
        let sandbox = Sandbox::with(&[("brickguard.yml", &spec), ("policy.json", &pretty(&both))]);
        sandbox.check("").exits(0);
        sandbox.write(
            "team/brickguard.yml",
            format!("version: 1\nextends: ../brickguard.yml\nguardrails: {{{guardrail}}}"),
        );
        sandbox.write("team/policy.json", pretty(&both));
        sandbox.check("team").exits(0);
        sandbox.write("policy.json", pretty(&sound(json!({"custom_tags.cc_dev": fixed("x")}))));
        sandbox.check("policy.json").exits(1).says("cc_prod").only(rule);
        if environments == with_vars {
            sandbox.write("brickguard.yml", spec + "vars: {tag: cc_dev, tags: [cc_dev]}\n");
            sandbox.check("policy.json").exits(0);
        }
    }
}

#[test]
fn outside_the_environments_a_guardrail_for_jobs_holds_under_each_name() {
    let spec = "version: 1\ncloud: aws\nenvironments: {dev: {vars: {tag: a}}, prod: {vars: {tag: b}}}\n\
                guardrails:\n  required_tags: []\n  resources:\n    own: {kind: job, @}\n";
    let bundle = "bundle: {name: b}\ntargets: {other: {}}\nresources: {jobs: {j: {name: j, tags: {b: x}}}}\n";
    for guardrail in [
        "require: {'tags.${env.tag}': {type: forbidden}}",
        "require: [{'tags.${env.tag}': {type: forbidden}}]",
        "when: {'tags.${env.tag}': {type: fixed, value: x}}, require: {name: {type: fixed, value: k}}",
    ] {
        let sandbox = Sandbox::with(&[("brickguard.yml", &spec.replace('@', guardrail)), ("databricks.yml", bundle)]);
        assert!(sandbox.check("").rules().contains(&"custom-guardrail".into()), "{guardrail}");
    }
}

#[test]
fn a_var_that_differs_and_is_needed_outside_the_environments_asks_for_a_value_at_the_top_level() {
    let spec = "version: 1\ncloud: aws\noutputs: []\nenvironments:\n  \
                dev: {vars: {mode: USER_ISOLATION, modes: [NONE], range: true, cloud: gcp}}\n  \
                prod: {vars: {mode: SINGLE_USER, modes: [SINGLE_USER], range: false, cloud: aws}}\n";
    for (var, value, text) in [
        ("mode", "SINGLE_USER", format!("{spec}guardrails: {{access_modes: ['${{env.mode}}']}}\n")),
        ("modes", "[SINGLE_USER]", format!("{spec}guardrails: {{access_modes: '${{env.modes}}'}}\n")),
        ("range", "false", format!("{spec}guardrails: {{allow_idle_range: '${{env.range}}'}}\n")),
        ("cloud", "aws", spec.replacen("aws", "'${env.cloud}'", 1)),
    ] {
        let sandbox = Sandbox::with(&[("brickguard.yml", &text)]);
        sandbox.check("").exits(1).says(&format!("`${{env.{var}}}` differs by environment")).only("invalid-spec");
        sandbox.write("brickguard.yml", format!("{text}vars: {{{var}: {value}}}\n"));
        sandbox.check("").exits(0);
    }
    let team = "version: 1\nextends: ../brickguard.yml\nguardrails: {allow_idle_range: '${env.range}'}\n";
    let sandbox = Sandbox::with(&[("brickguard.yml", spec), ("team/brickguard.yml", team)]);
    sandbox.check("team").exits(1).says("`${env.range}` differs by environment");

    // A value that is wrong in an environment is named as that.
    let wrong = spec.replace("true", "often") + "guardrails: {allow_idle_range: '${env.range}'}\n";
    Sandbox::with(&[("brickguard.yml", &wrong)]).check("").exits(1).says("expected true or false");
}

#[test]
fn a_var_that_differs_in_a_rule_of_a_guardrail_asks_for_a_value_at_the_top_level() {
    let spec = "version: 1\ncloud: aws\noutputs: []\nenvironments:\n  \
                dev: {vars: {b: true, kind: allowlist}}\n  prod: {vars: {b: false, kind: blocklist}}\n";
    for (var, rule) in [
        ("b", "{type: unlimited, isOptional: '${env.b}'}"),
        ("b", "{type: unlimited, hidden: '${env.b}'}"),
        ("kind", "{type: '${env.kind}', values: [x]}"),
    ] {
        for guardrail in ["custom: {own: {cluster_name: @}}", "resources: {own: {kind: job, require: {name: @}}}"] {
            let guardrails = format!("guardrails: {{{}}}\n", guardrail.replace('@', rule));
            let message = format!("`${{env.{var}}}` differs by environment");
            let sandbox = Sandbox::with(&[("brickguard.yml", &format!("{spec}{guardrails}"))]);
            sandbox.check("").exits(1).says(&message).only("invalid-spec");
            sandbox.write("brickguard.yml", format!("{spec}{guardrails}vars: {{b: false, kind: allowlist}}\n"));
            sandbox.check("").exits(0);
            sandbox.write("brickguard.yml", spec);
            sandbox.write("team/brickguard.yml", format!("version: 1\nextends: ../brickguard.yml\n{guardrails}"));
            sandbox.check("team").exits(1).says(&message);
        }
    }
}

#[test]
fn a_near_miss_of_a_declared_group_is_reported_wherever_it_stands() {
    for (from, to) in [
        ("[finance, ", "[maps_enginers, "),
        ("[finance, ", "[Maps-Engineers, "),
        ("outputs:", "governance: {storage_admins: maps_enginers}\noutputs:"),
        ("outputs:", "catalogs: {c: {owner: maps_enginers}}\noutputs:"),
        ("  groups:\n", "  groups:\n    all: {members: [maps_enginers]}\n"),
    ] {
        let sandbox = platform();
        sandbox.edit("brickguard.yml", from, to);
        sandbox.check("--strict").exits(1).says("did you mean `maps_engineers`?");
    }
}

#[test]
fn a_near_miss_of_a_service_principal_is_reported_where_one_may_stand() {
    let sandbox = platform();
    let declared = "  service_principals:\n    deploy: {application_id: 11111111-1111-4111-8111-111111111111}\n";
    sandbox.edit("brickguard.yml", "outputs:", &format!("{declared}outputs:"));
    sandbox.edit("brickguard.yml", "[finance, ", "[deploys, ");
    sandbox.check("--strict").exits(0);
    sandbox.edit("brickguard.yml", "outputs:", "governance: {deployer: deplyo}\noutputs:");
    sandbox.check("--strict").exits(1).says("did you mean `deploy`?");
}

#[test]
fn two_clouds_may_use_one_name_and_one_cloud_may_not() {
    let environment = |name: &str, cloud: &str, workspace: u32| {
        let credential = match cloud {
            "aws" => "{identity: \"arn:aws:iam::123456789012:role/lake\", scope: \"s3://lake\"}",
            _ => "{scope: \"gs://lake\"}",
        };
        format!(
            "  {name}: {{cloud: {cloud}, workspaces: [{workspace}], storage: {{credentials: {{lake: {credential}}}}}}}\n"
        )
    };
    for (cloud, is_shared) in [("gcp", false), ("aws", true)] {
        let spec = format!(
            "version: 1\ncloud: aws\ngovernance: {{storage_admins: platform}}\nenvironments:\n{}{}",
            environment("one", "aws", 1),
            environment("two", cloud, 2)
        );
        let rules = Sandbox::with(&[("brickguard.yml", &spec)]).check("").rules();
        assert_eq!(rules.contains(&"unbound-storage".to_owned()), is_shared, "{rules:?}");
    }
}

#[test]
fn teams_that_expand_past_the_limit_are_refused() {
    let teams: Vec<String> = (0..300).map(|number| format!("t{number}: ")).collect();
    let spec = format!(
        "version: 1\ncloud: aws\nteams: {{{}}}\npersonas:\n  ${{team}}_a: {{description: {}}}",
        teams.join(", "),
        "x".repeat(1 << 20)
    );
    Sandbox::with(&[("brickguard.yml", &spec)]).check("").exits(1).says("the teams and vars expand to more than");
}

#[test]
fn a_fault_in_a_repeated_entry_is_one_finding_that_names_the_teams() {
    for (from, to, place, teams) in [
        ("${team.idle}", "90", "auto-termination brickguard.yml:23", "(for the teams fleet, maps)"),
        ("    reason: It loads a native library.\n", "", "invalid-spec brickguard.yml:16", "teams fleet, maps, rides)"),
        ("template: job", "template: [job]", "invalid-spec brickguard.yml:17", "teams maps, fleet, rides)"),
        (
            "template: job",
            "template: job\n    grups: []",
            "invalid-spec brickguard.yml:18",
            "teams maps, fleet, rides)",
        ),
    ] {
        let sandbox = platform();
        sandbox.edit("brickguard.yml", from, to);
        assert_eq!(sandbox.check("").exits(1).says(teams).places(), [place]);
        sandbox.run("generate").exits(1).says(teams);
    }
}

#[test]
fn an_exception_or_a_baseline_holds_one_teams_finding_and_not_the_others() {
    let sandbox = platform();
    sandbox.edit("brickguard.yml", "${team.idle}", "90");
    sandbox.run("check --write-baseline known.json");
    sandbox.check("--baseline known.json").exits(0);
    sandbox.edit("brickguard.yml", "  rides_notebooks: null\n", "");
    sandbox.check("--baseline known.json").exits(1).says("(for the team rides)");
    let exception =
        "exceptions: [{rule: auto-termination, subject: maps_notebooks, reason: Long., expires: 2099-01-01}]";
    sandbox.edit("brickguard.yml", "outputs:", &format!("{exception}\noutputs:"));
    sandbox.check("").exits(1).says("(for the teams fleet, rides)");
}

#[test]
fn fix_does_not_write_over_a_placeholder() {
    let sandbox = platform();
    sandbox.edit("brickguard.yml", "teams:", "vars: {machine: m5d.xlrage}\nteams:");
    sandbox.edit("brickguard.yml", "[m5d.xlarge]", "[\"${env.machine}\"]");
    let before = sandbox.read("brickguard.yml");
    sandbox.run("check --fix").exits(1).says("did you mean `m5d.xlarge`?");
    assert_eq!(sandbox.read("brickguard.yml"), before);
}

#[test]
fn two_personas_of_one_environment_cannot_share_a_name() {
    let sandbox = platform();
    sandbox.edit("brickguard.yml", "template: job", "template: job\n    name: ETL");
    let run = sandbox.check("").exits(1).says("the same name as `maps_etl`");
    assert_eq!(run.places(), ["invalid-spec brickguard.yml:18"]);
    // Each environment may be a workspace of its own.
    sandbox.edit("brickguard.yml", "name: ETL", "name: ETL of ${team}");
    sandbox.run("generate").exits(0);
}
