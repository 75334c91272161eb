//! The example of each rule, in `examples/rules/NAME.md`.
//!
//! A page has a part that begins `**Failing.**` and one that begins `**Passing.**`. Both run in one directory, so the
//! second shows only the files that change. The last command of each part is a `check` or an `audit`.

use brickguard::finding::Rule;
use rayon::prelude::*;

use super::{TODAY, transcript};
use crate::docs::{read, repository};
use crate::pages::run_blocks;
use crate::sandbox::{Sandbox, read_tree};

/// Runs one part of a page, and returns the arguments of its last command.
fn run_part(sandbox: &Sandbox, page: &str, part: &str) -> String {
    let commands = run_blocks(sandbox, page, part);
    let last = commands.last().and_then(|command| command.strip_prefix("brickguard "));
    let last = last.unwrap_or_else(|| panic!("{page}: each part must end with a brickguard command"));
    format!("{} --today {TODAY}", last.split(" # ").next().unwrap())
}

/// The example of a rule, after its failing part has run.
pub struct FailingExample {
    pub sandbox: Sandbox,
    /// Those of the `check` or `audit` that finds the fault.
    pub arguments: String,
    page: String,
    passing_part: String,
}

pub fn run_failing_part(rule: Rule) -> FailingExample {
    let page = format!("examples/rules/{rule}.md");
    let text = read(&page);
    assert!(text.starts_with("**Failing.**"), "{page} must begin with **Failing.**");
    let (failing, passing) = text.split_once("\n**Passing.**").unwrap_or_else(|| panic!("{page} has no **Passing.**"));
    let sandbox = Sandbox::with(&[]);
    let arguments = run_part(&sandbox, &page, failing);
    FailingExample { sandbox, arguments, page, passing_part: passing.into() }
}

/// Runs the example of a rule, and returns what the failing part prints as text and as JSON.
fn run_example(rule: Rule) -> String {
    let FailingExample { sandbox, arguments: as_text, page, passing_part } = run_failing_part(rule);
    let as_json = format!("{as_text} --format json");
    let report = sandbox.run(&as_json);
    assert!(report.rules().iter().any(|name| name == rule.name()), "{page} does not fail:\n{}", report.stdout);
    let output = transcript(&as_text, &sandbox.run(&as_text)) + &transcript(&as_json, &report);

    let arguments = run_part(&sandbox, &page, &passing_part);
    let report = sandbox.run(&format!("{arguments} --format json"));
    assert!(report.code == 0 && !report.rules().iter().any(|name| name == rule.name()), "{page}: {}", report.stdout);
    output
}

#[test]
fn each_rule_fires_in_its_failing_example_and_not_in_its_passing_one() {
    let outputs: Vec<String> = Rule::ALL.par_iter().map(|&rule| run_example(rule)).collect();
    // Every snapshot is compared before the test fails, so that one run shows all that changed.
    let mut changed = Vec::new();
    for (rule, output) in Rule::ALL.iter().zip(&outputs) {
        let compare = || {
            insta::with_settings!({snapshot_path => "rules", prepend_module_to_snapshot => false, omit_expression => true}, {
                insta::assert_snapshot!(rule.name(), output);
            });
        };
        if std::panic::catch_unwind(compare).is_err() {
            changed.push(rule.name());
        }
    }
    assert!(changed.is_empty(), "the output changed for {changed:?}");
}

#[test]
fn each_example_is_of_a_rule() {
    for file in read_tree(&repository("examples/rules")).keys() {
        assert!(Rule::ALL.iter().any(|rule| *file == format!("{rule}.md")), "examples/rules/{file} names no rule");
    }
}
