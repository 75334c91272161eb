//! What needs a real terminal is in `.ci/checks/ship_terminal.py`.

use super::idle_policy;
use crate::sandbox::{BINARY, Run, Sandbox};

#[test]
fn a_pipe_gets_colour_only_when_it_is_forced_and_only_as_text() {
    let sandbox = Sandbox::with(&[("a.json", &idle_policy())]);
    let is_coloured = |format: &str, variables: &[&str]| {
        let mut command = sandbox.command(BINARY);
        command.args(["check", "--cloud", "aws", "--format", format]).env_remove("NO_COLOR");
        let run = Run::of(command.envs(variables.iter().map(|name| (name, "1")))).exits(1);
        assert_eq!(run.stderr, "");
        run.stdout.contains('\u{1b}')
    };
    assert!(!is_coloured("text", &[]));
    assert!(is_coloured("text", &["CLICOLOR_FORCE"]));
    assert!(!is_coloured("text", &["CLICOLOR_FORCE", "NO_COLOR"]));
    for format in ["json", "sarif", "github", "junit"] {
        assert!(!is_coloured(format, &["CLICOLOR_FORCE"]));
    }
}

#[test]
fn each_shell_has_completions() {
    let sandbox = Sandbox::with(&[]);
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        sandbox.run(&format!("completions {shell}")).exits(0).says("generate").says("require-tag");
    }
    sandbox.run("completions csh").exits(2).says("possible values");
}

#[cfg(target_os = "linux")]
#[test]
fn bash_completes_a_flags_values() {
    let script = r#"source <("$0" completions bash); COMP_WORDS=(brickguard check --format s); COMP_CWORD=3
        _brickguard brickguard s --format; echo "${COMPREPLY[@]}""#;
    assert_eq!(Sandbox::with(&[]).shell(script).stdout, "sarif\n");
}
