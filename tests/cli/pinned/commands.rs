//! Each command on the project in `shop/`, which has a fault in a policy, a bundle, a SQL file and a Terraform module.

use super::{TODAY, transcript};
use crate::docs::repository;
use crate::sandbox::{Sandbox, command_names, read_tree};

fn copy(fixture: &str, sandbox: &Sandbox, folder: &str) {
    for (name, text) in read_tree(&repository(&format!("tests/cli/pinned/{fixture}"))) {
        sandbox.write(&format!("{folder}/{name}"), text.replace("\r\n", "\n"));
    }
}

/// Puts the project in a folder, and generates its files.
fn generate_shop(sandbox: &Sandbox, folder: &str) {
    copy("shop", sandbox, folder);
    sandbox.run(&format!("-C {folder} generate --today {TODAY}")).exits(0);
}

fn shop() -> Sandbox {
    let sandbox = Sandbox::with(&[]);
    generate_shop(&sandbox, ".");
    sandbox
}

/// One policy gets wider and one narrower, a guardrail gets looser, and a grant is added.
fn change(sandbox: &Sandbox, folder: &str) {
    let spec = format!("{folder}/brickguard.yml");
    sandbox.edit(&spec, "[m5d.large, m5d.xlarge]", "[m5d.large, m5d.xlarge, r5d.xlarge]");
    sandbox.edit(&spec, "    max_workers: 4", "    max_workers: 1");
    sandbox.edit(&spec, "max_dbus_per_hour: 60", "max_dbus_per_hour: 60\n  allow_idle_range: true");
    sandbox.edit(&spec, "analysts: [SELECT]", "analysts: [SELECT, MODIFY]");
    sandbox.run(&format!("-C {folder} generate --today {TODAY}")).exits(0);
}

/// Runs each command in turn. `TODAY` stands for the flag that fixes the date.
fn run_each(sandbox: &Sandbox, commands: &[&str]) -> String {
    let run = |command: &&str| {
        let command = command.replace("TODAY", &format!("--today {TODAY}"));
        transcript(&command, &sandbox.run(&command))
    };
    commands.iter().map(run).collect()
}

#[track_caller]
fn pin(name: &str, output: &str) {
    insta::with_settings!({snapshot_path => "commands", prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(name, output);
    });
}

/// Without the list of all rules and the indexes into it, which change with each new rule.
fn sarif(sandbox: &Sandbox, command: &str) -> String {
    let command = format!("{command} --today {TODAY} --format sarif");
    let mut run = sandbox.run(&command);
    let mut log = run.json();
    log["runs"][0]["tool"]["driver"]["rules"] = "[every rule]".into();
    for result in log["runs"][0]["results"].as_array_mut().unwrap() {
        result["ruleIndex"] = "[index]".into();
    }
    run.stdout = format!("{log:#}");
    transcript(&command, &run)
}

#[test]
fn help() {
    let sandbox = Sandbox::with(&[]);
    let help = |arguments: &str| run_each(&sandbox, &[arguments]).replace("brickguard.exe", "brickguard");
    pin("help", &help("--help"));
    for command in command_names() {
        pin(&format!("help-{command}"), &help(&format!("{command} --help")));
    }
}

#[test]
fn init() {
    let commands = ["init --cloud azure", "generate TODAY", "check --strict TODAY", "init --cloud azure"];
    pin("init", &run_each(&Sandbox::with(&[]), &commands));
}

#[test]
fn generate() {
    let sandbox = Sandbox::with(&[]);
    copy("shop", &sandbox, ".");
    let mut output = run_each(&sandbox, &["generate --check TODAY", "generate TODAY", "generate --check TODAY"]);
    sandbox.edit("generated/policies/dev/analyst.json", "m5d.xlarge", "m5d.24xlarge");
    output += &run_each(&sandbox, &["generate TODAY", "generate --force TODAY"]);
    pin("generate", &output);
}

#[test]
fn check() {
    let sandbox = shop();
    for format in ["text", "json", "github", "junit"] {
        pin(&format!("check-{format}"), &run_each(&sandbox, &[&format!("check TODAY --format {format}")]));
    }
    pin("check-sarif", &sarif(&sandbox, "check"));
}

#[test]
fn check_with_flags() {
    let commands = [
        "check databricks.yml -t dev TODAY",
        "check databricks.yml -t dev --var workers=5 TODAY",
        "check sql --strict TODAY",
        "check missing.json TODAY",
        "check -t staging TODAY",
        "check policies --fix TODAY",
        "check --write-baseline brickguard.baseline TODAY",
        "check --baseline brickguard.baseline --strict TODAY",
    ];
    pin("check-flags", &run_each(&shop(), &commands));
}

#[test]
fn resolve() {
    let sandbox = Sandbox::with(&[]);
    copy("shop", &sandbox, ".");
    pin("resolve", &run_each(&sandbox, &["resolve -t prod", "resolve -t staging"]));
}

#[test]
fn diff() {
    let sandbox = Sandbox::with(&[]);
    generate_shop(&sandbox, "old");
    generate_shop(&sandbox, "new");
    change(&sandbox, "new");
    pin("diff-text", &run_each(&sandbox, &["diff old old", "diff old new --fail-on wider"]));
    for format in ["json", "markdown"] {
        pin(&format!("diff-{format}"), &run_each(&sandbox, &[&format!("diff old new --format {format}")]));
    }
}

#[test]
fn snapshot() {
    let sandbox = shop();
    let mut output = run_each(&sandbox, &["snapshot", "snapshot --accept", "snapshot"]);
    change(&sandbox, ".");
    output += &run_each(&sandbox, &["snapshot"]);
    pin("snapshot-text", &output);
    for format in ["json", "markdown"] {
        pin(&format!("snapshot-{format}"), &run_each(&sandbox, &[&format!("snapshot --format {format}")]));
    }
}

#[test]
fn audit() {
    let sandbox = shop();
    copy("export", &sandbox, "export");
    for format in ["text", "json", "github", "junit"] {
        let command = format!("audit export -t prod TODAY --format {format}");
        pin(&format!("audit-{format}"), &run_each(&sandbox, &[&command]));
    }
    pin("audit-sarif", &sarif(&sandbox, "audit export -t prod"));
}

#[test]
fn import() {
    let sandbox = Sandbox::with(&[]);
    copy("shop/policies", &sandbox, "policies");
    let commands = ["import policies --cloud aws --print TODAY", "import policies --cloud aws TODAY"];
    pin("import", &run_each(&sandbox, &commands));
}

#[test]
fn skus() {
    let commands = [
        "skus list m5d.x --cloud aws",
        "skus list m5d.x --cloud aws --format json",
        "skus show m5d.xlarge",
        "skus match Standard_E8ds_v5 --cloud aws",
        "skus show m5d.xlarg",
    ];
    pin("skus", &run_each(&Sandbox::with(&[]), &commands));
}

#[test]
fn explain() {
    pin("explain", &run_each(&Sandbox::with(&[]), &["explain grant-to-user", "explain grant-to-users"]));
}
