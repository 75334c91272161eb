//! Each limit is an error that names it. `.ci/checks/limits.py` measures time and memory.

use serde_json::json;

use super::project;
use crate::fixtures::allowlist;
use crate::sandbox::Sandbox;

#[test]
fn a_template_that_runs_away_is_stopped() {
    let loops = "{% for a in range(end=99999) %}{% for b in range(end=99999) %}{% endfor %}{% endfor %}";
    for text in [loops.into(), "{% set s = 'x' %}".to_owned() + &"{% set s = s ~ s %}".repeat(60)] {
        let sandbox = project();
        sandbox.write("templates/OVERVIEW.md", text);
        sandbox.run("generate").exits(1).says("invalid-spec").says("templates/OVERVIEW.md").says("the limit");
        assert!(!sandbox.path("generated").exists());
    }
}

/// A project's own templates run in another process, under these limits.
#[test]
fn a_copy_of_an_embedded_template_renders_the_same_files() {
    let sandbox = Sandbox::with(&[("brickguard.yml", include_str!("../governance/estate.yml"))]);
    sandbox.write("personas/brickguard.yml", crate::fixtures::SPEC);
    for folder in [".", "personas"] {
        sandbox.run(&format!("-C {folder} generate")).exits(0);
        for (name, text) in crate::sandbox::read_tree(&crate::docs::repository("templates")) {
            sandbox.write(&format!("{folder}/templates/{name}"), text);
        }
        sandbox.run(&format!("-C {folder} generate --check")).exits(0);
    }
}

#[test]
fn a_template_cannot_overflow_the_stack() {
    let nested = "{% set a = 1 %}{% for n in range(end=99999) %}{% set_global a = [a] %}{% endfor %}{{ a | json }}";
    let branches = format!("{{% if false %}}{}{{% endif %}}", "{% elif false %}".repeat(200_000));
    for text in [nested, &branches] {
        let sandbox = project();
        sandbox.write("templates/OVERVIEW.md", text);
        let run = sandbox.run("generate");
        assert!(run.code == 0 || run.stdout.contains("the limit"), "{}", run.stdout);
    }
}

#[test]
fn a_bundle_is_refused_at_its_first_target_past_a_limit() {
    let variables: String =
        (1..40).map(|n| format!("  v{n}: {{default: '${{var.v{0}}}${{var.v{0}}}'}}\n", n - 1)).collect();
    let targets = "targets: {a: {variables: {v0: ''}}, b: {}, c: {}, d: {}}";
    let bundle = format!("bundle: {{name: b}}\nvariables:\n  v0: {{default: x}}\n{variables}{targets}");
    assert_eq!(Sandbox::with(&[("databricks.yml", &bundle)]).check("").only("syntax")["target"], "b");
}

#[test]
fn many_resources_in_many_targets_are_refused_and_one_target_is_not() {
    let numbered = |letter: &str| (0..400).map(|n| format!("{letter}{n}: {{name: a}}, ")).collect::<String>();
    let (jobs, targets) = (numbered("j"), numbered("t").replace("name: a", ""));
    let bundle = format!("bundle: {{name: b}}\nresources: {{jobs: {{{jobs}}}}}\ntargets: {{{targets}}}\n");
    let sandbox = Sandbox::with(&[("databricks.yml", &bundle)]);
    let run = sandbox.check("").exits(1).says("400 resources in each of 400 targets are more than 100000");
    assert_eq!(run.places(), ["syntax databricks.yml:3"]);
    assert_eq!(sandbox.check("-t t7").json()["checked"]["jobs"], 400);
}

#[test]
fn a_long_list_keeps_the_one_driver_that_escapes() {
    let listed: Vec<_> = (0..40).map(|n| format!("pool{n}")).collect();
    let policy = |drivers: &[String]| {
        let drivers = json!({"type": "allowlist", "values": drivers, "isOptional": true});
        json!({"instance_pool_id": allowlist(json!(listed)), "driver_instance_pool_id": drivers}).to_string()
    };
    let sandbox = Sandbox::with(&[("old.json", &policy(&listed[..39])), ("new.json", &policy(&listed))]);
    let diff = sandbox.run("diff old.json new.json --cloud aws --format json").json();
    assert_eq!(diff["policies"][0]["newly_admitted"]["driver_instance_pool_id"], "pool39");
    assert_ne!(diff["policies"][0]["newly_admitted"]["instance_pool_id"], "pool39");
}

#[test]
fn an_input_past_a_limit_is_refused() {
    let numbered = |count: usize, line: &dyn Fn(usize) -> String| (1..count).map(line).collect::<String>();
    let aliases = numbered(40, &|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1));
    let environments = numbered(3000, &|n| format!("  e{n}: {{}}\n"));
    let tags = numbered(3000, &|n| format!("  t{n}: a\n"));
    for (name, text) in [
        ("p.json", "[".repeat(200) + &"]".repeat(200)),
        ("p.json", "[".repeat(100_000)),
        ("p.yml", "[".repeat(100_000)),
        ("p.yml", format!("a0: &a0 x\n{aliases}")),
        ("p.json", format!("[{}0]", "0,".repeat(4_000_000))),
        ("main.tf", format!("# databricks\na = [{}0]", "0,".repeat(4_000_000))),
        ("main.tf", format!("# databricks\na = [{}0]", ("1+".repeat(99) + "1,").repeat(16_000))),
        ("brickguard.yml", format!("version: 1\ncloud: aws\nenvironments:\n{environments}tags:\n{tags}")),
    ] {
        Sandbox::with(&[(name, &text)]).run(&format!("check {name}")).exits(1).says("the limit");
    }
}

#[test]
fn a_file_too_large_to_recognise_is_not_passed_over() {
    let sandbox = project();
    sandbox.write("state.json", "{\"serial\": 1");
    std::fs::File::options().write(true).open(sandbox.path("state.json")).unwrap().set_len(129 << 20).unwrap();
    assert_eq!(sandbox.check("").only("unchecked")["file"], "state.json");
}

#[test]
#[cfg(target_os = "linux")]
fn many_threads_fit_in_a_gibibyte_of_address_space() {
    project().shell("ulimit -v 1048576; RAYON_NUM_THREADS=128 \"$0\" generate; exit $?").exits(0);
}

#[test]
fn terraform_counts_blocks_and_directives_towards_its_depth() {
    let policy = "resource \"databricks_cluster_policy\" \"p\" {\n  definition = CALL\n}\n";
    let call = "templatefile(\"t.txt\", {})";
    let template = format!("{}${{{call}}}{}", "%{if true}".repeat(20), "%{endif}".repeat(20));
    let sandbox = Sandbox::with(&[("main.tf", &policy.replace("CALL", call)), ("t.txt", &template)]);
    sandbox.run("check").exits(1).says("nests over 128 deep");
    let (opening, closing) = ("a {\n".repeat(60), "}\n".repeat(61));
    let cluster = |n| {
        format!("resource \"databricks_cluster\" \"c{n}\" {{\n{opening}b = databricks_cluster.c{}.x\n{closing}", n + 1)
    };
    sandbox.write("main.tf", (0..130).map(cluster).collect::<String>());
    assert_eq!(sandbox.check("").exits(1).json()["checked"]["clusters"], 130);
}

#[test]
fn a_root_module_is_limited_with_its_modules_and_variables_files() {
    let policy = "resource \"databricks_cluster_policy\" \"p\" { definition = \"{}\" }\n";
    let call = "module \"m\" { source = \"./m\" }\n";
    let filler = format!("# {}\n", "a ".repeat(2_100_000));
    let json = format!(r#"{{"v": "{}"}}"#, "a ".repeat(2_100_000));
    for (last, text) in [("c.tf", &filler), ("m/c.tf", &filler), ("c.tfvars", &filler), ("c.tfvars.json", &json)] {
        let files = [("main.tf", call), ("m/main.tf", policy), ("a.tf", &filler), ("b.tf", &filler), (last, text)];
        let run = Sandbox::with(&files).check("--cloud aws").exits(1).says("a root module holds more than");
        assert_eq!(run.places().len(), 1, "{last}");
        assert_eq!(run.only("syntax")["file"], last);
    }
}

#[test]
fn a_root_module_is_refused_at_its_first_case_past_a_limit() {
    let body = format!("count = var.n\nname = \"{}\"", "x".repeat(999_999));
    let main = format!("variable \"n\" {{}}\nresource \"databricks_cluster_policy\" \"p\" {{\n{body}\n}}\n");
    let sandbox = Sandbox::with(&[("main.tf", &main), ("a.tfvars", "n = 999"), ("b.tfvars", "n = 1")]);
    assert_eq!(sandbox.check("--cloud aws").exits(1).says("expands to more than").rules(), ["syntax"]);
}

#[test]
fn a_host_past_the_limit_refuses_its_root_module() {
    let host = format!("join(\"\", [for n in range(var.n) : \"{}\"])", "x".repeat(999_999));
    let policy = "resource \"databricks_cluster_policy\" \"p\" { definition = \"{}\" }";
    let main = format!("variable \"n\" {{}}\nprovider \"databricks\" {{ host = {host} }}\n{policy}\n");
    let sandbox = Sandbox::with(&[("main.tf", &main), ("a.tfvars", "n = 999"), ("b.tfvars", "n = 0")]);
    assert_eq!(sandbox.check("--cloud aws").exits(1).says("expands to more than").rules(), ["syntax"]);
}
