//! The Input rules. The readers report them.

use super::Doc;
use crate::finding::{Finding, Rule};
use crate::source::Span;

pub const DOCS: &[Doc] = &[
    Doc {
        rule: Rule::Syntax,
        holds: "Each file that was named, or that reads like one of ours, can be read and understood.",
        why: "A file that cannot be read cannot be checked, and must not pass for an unrelated one.",
        fix: "Correct the line shown. JSON has no comments and no trailing commas.",
    },
    Doc {
        rule: Rule::DuplicateKey,
        holds: "No map has the same key twice.",
        why: "Readers differ on which one counts, so a reviewer may approve the one that is ignored. \
              In a bundle it is a warning, since the Databricks CLI lets the last win.",
        fix: "Keep one of them.",
    },
    Doc {
        rule: Rule::InvalidSpec,
        holds: "`brickguard.yml` has only known keys with values that make sense, and its templates render.",
        why: "A misspelt key would otherwise leave a default in force without a word.",
        fix: "Follow the suggestion. `brickguard schema spec` prints every key.",
    },
    Doc {
        rule: Rule::CloudUnknown,
        holds: "The cloud is known from the spec, `--cloud` or a workspace host.",
        why: "Node types and tags can only be judged against a cloud. It is never guessed from the node types, \
              since they are what is under test.",
        fix: "Pass `--cloud`, or write `cloud` in `brickguard.yml`.",
    },
    Doc {
        rule: Rule::CloudMismatch,
        holds: "A workspace host is on the cloud that the spec or `--cloud` names.",
        why: "One of the two is wrong, so the node types were judged against the wrong catalog.",
        fix: "Correct the host, or set `cloud` in the environment of that target's name.",
    },
    Doc {
        rule: Rule::Unchecked,
        holds: "Everything that a rule or a policy depends on is known offline.",
        why: "What could not be checked is never reported as passing. On a guardrail it is that guardrail's error.",
        fix: "Supply what the message names: a variable's value, a policy's file or a Terraform plan. \
              `--strict` makes these fail the run.",
    },
];

pub fn cloud_unknown(span: &Span) -> Finding {
    Finding::new(Rule::CloudUnknown, span, "the cloud is not known, so node types and tags are not fully checked")
        .help("pass --cloud aws, azure or gcp")
}
