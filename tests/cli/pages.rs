//! Runs the examples on a Markdown page.
//!
//! A block that is marked `file=NAME` is written to that file. In a `console` block, each line that begins with `$` is
//! a command, and the lines after it are its output. A command must exit with 0, unless it ends in `# exits CODE`.

use std::path::Path;

use crate::sandbox::{BINARY, Run, Sandbox};

/// Goes through the blocks from top to bottom, and returns the commands.
pub fn run_blocks(sandbox: &Sandbox, page: &str, text: &str) -> Vec<String> {
    let mut commands = Vec::new();
    for block in text.split("\n```").skip(1).step_by(2) {
        let (info, body) = block.split_once('\n').unwrap_or((block, ""));
        if let Some(name) = info.split(' ').find_map(|word| word.strip_prefix("file=")) {
            sandbox.write(name, format!("{body}\n"));
        }
        if info.starts_with("console") {
            for step in format!("\n{body}").split("\n$ ").skip(1) {
                let (command, expected) = step.split_once('\n').unwrap_or((step, ""));
                assert_runs_as_shown(sandbox, page, command, expected);
                commands.push(command.to_owned());
            }
        }
    }
    commands
}

fn assert_runs_as_shown(sandbox: &Sandbox, page: &str, command: &str, expected: &str) {
    let path = format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let code = command.rsplit_once("# exits ").map_or(0, |(_, code)| code.trim().parse().unwrap());
    let run = Run::of(sandbox.command("bash").env("PATH", path).args(["-c", &format!("exec 2>&1\n{command}")]));
    let is_as_shown = run.code == code && agrees(&lines(expected), &lines(&run.stdout));
    assert!(is_as_shown, "{page}: `{command}` exits {} with\n{}", run.code, run.stdout);
}

fn lines(text: &str) -> Vec<&str> {
    text.trim_end().lines().map(str::trim_end).collect()
}

/// A line `...` stands for any lines.
fn agrees(expected: &[&str], actual: &[&str]) -> bool {
    match expected {
        [] => actual.is_empty(),
        ["...", rest @ ..] => (0..=actual.len()).any(|skip| agrees(rest, &actual[skip..])),
        [line, rest @ ..] => actual.first() == Some(line) && agrees(rest, &actual[1..]),
    }
}
