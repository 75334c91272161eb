//! A scratch project, and the binary run inside it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_brickguard");

pub struct Sandbox(tempfile::TempDir);

pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        for (name, text) in files {
            sandbox.write(name, text);
        }
        sandbox
    }

    /// The same files under `old/` and `new/`, for `diff`.
    pub fn with_sides(files: &[(&str, &str)]) -> Self {
        let sandbox = Self::with(&[]);
        for (name, text) in files {
            sandbox.write(&format!("old/{name}"), text);
            sandbox.write(&format!("new/{name}"), text);
        }
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// Replaces text that must be there.
    pub fn edit(&self, name: &str, from: &str, to: &str) {
        let text = self.read(name);
        assert!(text.contains(from), "{name} does not hold {from}");
        self.write(name, text.replace(from, to));
    }

    /// Every file below a folder, by relative path.
    pub fn tree(&self, folder: &str) -> BTreeMap<String, String> {
        read_tree(&self.path(folder))
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env_remove("CLICOLOR_FORCE");
        command
    }

    /// Arguments are split at spaces.
    pub fn run(&self, arguments: &str) -> Run {
        self.run_with(&[], arguments)
    }

    /// Like [`Self::run`], with these environment variables.
    pub fn run_with(&self, variables: &[(&str, &str)], arguments: &str) -> Run {
        Run::of(self.command(BINARY).args(arguments.split_whitespace()).envs(variables.iter().copied()))
    }

    /// `check --format json` with more arguments.
    pub fn check(&self, arguments: &str) -> Run {
        self.run(&format!("check --format json {arguments}"))
    }

    /// Runs a bash script in which `$0` is the binary.
    pub fn shell(&self, script: &str) -> Run {
        Run::of(self.command("bash").args(["-c", script, BINARY]))
    }

    /// Runs git, which must succeed, and returns what it prints. Arguments are split at spaces.
    #[track_caller]
    pub fn git(&self, arguments: &str) -> String {
        let identity = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false"];
        Run::of(self.command("git").args(identity).args(arguments.split(' '))).exits(0).stdout
    }
}

/// The binary's commands, as `--help` lists them.
pub fn command_names() -> Vec<String> {
    let help = Sandbox::with(&[]).run("--help").stdout;
    let listed = help.split("Commands:\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.split_whitespace().next()).filter(|name| *name != "help");
    let names: Vec<_> = names.map(str::to_owned).collect();
    assert!(!names.is_empty(), "no commands in:\n{help}");
    names
}

pub fn read_tree(root: &Path) -> BTreeMap<String, String> {
    let walk = ignore::WalkBuilder::new(root).standard_filters(false).build().flatten();
    walk.filter(|entry| entry.path().is_file())
        .map(|entry| {
            let name = entry.path().strip_prefix(root).unwrap().to_string_lossy().replace('\\', "/");
            (name, fs::read_to_string(entry.path()).unwrap())
        })
        .collect()
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code().expect("it crashed"),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\n{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let all = format!("{}{}", self.stdout, self.stderr);
        assert!(all.contains(text), "`{text}` is not in:\n{all}");
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}\n{}{}", self.stdout, self.stderr))
    }

    pub fn findings(&self) -> Vec<Value> {
        self.json()["findings"].as_array().unwrap().clone()
    }

    /// Each finding as `rule file:line`, with ` [target]` if it has one.
    pub fn places(&self) -> Vec<String> {
        let place = |f: &Value| {
            let target = f["target"].as_str().map(|target| format!(" [{target}]")).unwrap_or_default();
            format!("{} {}:{}{target}", f["rule"].as_str().unwrap(), f["file"].as_str().unwrap(), f["line"])
        };
        self.findings().iter().map(place).collect()
    }

    pub fn rules(&self) -> Vec<String> {
        self.findings().iter().map(|finding| finding["rule"].as_str().unwrap().to_owned()).collect()
    }

    /// How many findings a rule has.
    pub fn count(&self, rule: &str) -> usize {
        self.findings().iter().filter(|finding| finding["rule"] == rule).count()
    }

    /// The one finding of a rule.
    #[track_caller]
    pub fn only(&self, rule: &str) -> Value {
        let mut found: Vec<_> = self.findings().into_iter().filter(|finding| finding["rule"] == rule).collect();
        assert_eq!(found.len(), 1, "{rule} in {}", self.stdout);
        found.remove(0)
    }
}
