//! The manual, the schemas and the worked example, held to the binary. `UPDATE=1 cargo test` rewrites the generated ones.

use std::fs;
use std::path::{Path, PathBuf};

use brickguard::finding::Severity;
use brickguard::report::example;
use brickguard::rules::{REGISTRY, Registered};

use crate::sandbox::{BINARY, Run, Sandbox, command_names, read_tree};

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn read(path: &str) -> String {
    fs::read_to_string(repository(path)).unwrap_or_else(|error| panic!("{path}: {error}")).replace("\r\n", "\n")
}

#[track_caller]
fn keep_in_step(path: &str, text: &str) {
    if std::env::var_os("UPDATE").is_some() {
        fs::write(repository(path), text).unwrap();
    }
    assert!(read(path) == text, "{path} is outdated; run `UPDATE=1 cargo test`");
}

fn pages() -> Vec<String> {
    let manual = read_tree(&repository("docs")).into_keys().map(|name| format!("docs/{name}"));
    manual.chain(["README.md".into()]).collect()
}

#[cfg(unix)]
#[test]
fn every_example_in_the_manual_runs_as_shown() {
    let run_page = |page: &str| crate::pages::run_blocks(&Sandbox::with(&[]), page, &read(page)).len();
    // Each rule's example needs a directory of its own, so `pinned::rules` runs those.
    let pages = pages().into_iter().filter(|page| page != "docs/rules.md");
    let commands: usize = std::thread::scope(|scope| {
        let runs: Vec<_> = pages.map(|page| scope.spawn(move || run_page(&page))).collect();
        runs.into_iter().map(|run| run.join().unwrap()).sum()
    });
    assert!(commands >= 10, "only {commands} commands were found");
}

/// The anchor that GitHub gives each heading.
fn anchors(text: &str) -> Vec<String> {
    let prose = text.split("\n```").step_by(2).flat_map(str::lines);
    let headings = prose.filter(|line| line.starts_with('#')).map(|line| line.trim_start_matches('#').trim());
    let is_dropped = |character: char| !character.is_alphanumeric() && !"-_".contains(character);
    headings.map(|heading| heading.to_lowercase().replace(' ', "-").replace(is_dropped, "")).collect()
}

#[test]
fn every_link_in_the_manual_leads_to_a_file_and_its_heading() {
    for page in pages().into_iter().chain(["CHANGELOG.md".into()]) {
        let text = read(&page);
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let path = if file.is_empty() { repository(&page) } else { repository(&page).with_file_name(file) };
            assert!(path.exists(), "{page} links to {link}");
            let has_heading = || anchors(&fs::read_to_string(&path).unwrap()).iter().any(|found| found == anchor);
            assert!(anchor.is_empty() || has_heading(), "{page} links to {link}, which is no heading");
        }
    }
}

/// GitHub does not show what follows a block's language, so each file's name is also put above its block.
fn with_file_names(example: &str) -> String {
    let line = |line: &str| match line.split_once(" file=") {
        Some((fence, name)) if fence.starts_with("```") => format!("`{name}`:\n\n{line}\n"),
        _ => format!("{line}\n"),
    };
    example.lines().map(line).collect()
}

#[test]
fn every_rule_is_explained_and_in_the_manual() {
    let mut page = "<!-- Generated from src/rules by `UPDATE=1 cargo test`. -->\n# Rules\n\n\
        `brickguard explain RULE` prints the same text. [The spec](spec.md#exceptions-and-rules) can excuse a finding \
        or change a rule's severity.\n"
        .to_owned();
    for group in REGISTRY.chunk_by(|a, b| a.group == b.group) {
        page += &format!("\n## {}\n", group[0].group);
        for Registered { rule, definition, .. } in group {
            let severity = if rule.severity() == Severity::Error { "Error" } else { "Warning" };
            page += &format!(
                "\n### {rule}\n\n{severity}. Holds when: {}\n\n{}\n\n**Fix.** {}\n\n{}<details><summary>Example</summary>\n\n{}\n</details>\n",
                definition.summary,
                definition.why,
                definition.fix,
                brickguard::rules::resources::refusals::fault_list(*rule),
                with_file_names(example(*rule))
            );
        }
    }
    keep_in_step("docs/rules.md", &page);
    let sandbox = Sandbox::with(&[]);
    sandbox.run("explain access-mode").exits(0).says("DATA_SECURITY_MODE_AUTO").says("Passing: ");
    sandbox.run("explain acess-mode").exits(2).says("did you mean `access-mode`?");
}

#[test]
fn every_command_and_flag_is_in_the_manual() {
    let (sandbox, page) = (Sandbox::with(&[]), read("docs/commands.md"));
    for command in command_names() {
        let section = page.split("\n## ").find(|section| section.starts_with(&command));
        let section = section.unwrap_or_else(|| panic!("{command} is not in docs/commands.md"));
        let help = sandbox.run(&format!("{command} -h")).stdout;
        let options = help.lines().filter(|line| line.trim_start().starts_with('-'));
        for flag in options.filter_map(|line| line.split_whitespace().find(|word| word.starts_with("--"))) {
            assert!(flag == "--help" || section.contains(flag), "{command} {flag} is not in docs/commands.md");
        }
    }
}

#[test]
fn the_schemas_are_in_step() {
    for name in ["spec", "policy", "report", "diff"] {
        keep_in_step(
            &format!("schemas/{name}.schema.json"),
            &Sandbox::with(&[]).run(&format!("schema {name}")).exits(0).stdout,
        );
    }
}

#[test]
fn the_worked_example_is_generated_and_clean() {
    let example = |arguments: &[&str]| {
        Run::of(std::process::Command::new(BINARY).arg("-C").arg(repository("policies")).args(arguments))
    };
    example(&["generate", "--check"]).exits(0);
    example(&["check", "--strict"]).exits(0).says("cluster");
    example(&["snapshot"]).exits(0);
}
