//! The spec's `exceptions` and `rules`.

use serde_json::json;

use crate::fixtures::*;
use crate::sandbox::Sandbox;

fn project(spec: &str) -> Sandbox {
    let policy = json!({"name": "legacy", "definition": sound(json!({"autotermination_minutes": fixed(120)}))});
    Sandbox::with(&[
        ("brickguard.yml", &format!("version: 1\ncloud: azure\n{spec}\n")),
        ("old/p.json", &pretty(&policy)),
    ])
}

fn exception(rule: &str, subject: &str) -> String {
    format!("exceptions: [{{rule: {rule}, subject: {subject}, reason: Long sessions., expires: 2030-06-30}}]")
}

#[test]
fn an_exception_holds_through_its_last_day() {
    for subject in ["legacy", "old/p.json"] {
        let sandbox = project(&exception("auto-termination", subject));
        assert_eq!(sandbox.check("--today 2030-06-30 --strict").exits(0).json()["excused"], 1);
        sandbox.check("-C old --today 2030-06-30 --strict").exits(0);
        assert_eq!(sandbox.check("--today 2030-07-01").exits(1).rules(), ["exception-expired", "auto-termination"]);
    }
}

#[test]
fn an_unused_exception_shows_only_on_a_whole_run() {
    let sandbox = project(&exception("access-mode", "legacy"));
    assert_eq!(sandbox.check("--today 2030-01-01").rules(), ["exception-unused", "auto-termination"]);
    assert_eq!(sandbox.check("--today 2030-01-01 old").rules(), ["auto-termination"]);
}

#[test]
fn rules_set_severity_and_what_they_silence_is_counted() {
    assert_eq!(project("rules: {auto-termination: off}").check("--strict").exits(0).json()["excused"], 1);
    assert_eq!(project("rules: {auto-termination: warning}").check("").exits(0).findings()[0]["severity"], "warning");
    project("rules: {auto-terminaton: off}").check("").exits(1).says("did you mean `auto-termination`?");
    project("rules: {auto-termination: off, invalid-spec: off}\nclod: aws").check("").exits(1);
}

#[test]
fn an_expired_exception_shows_wherever_it_is_met_and_none_excuses_a_broken_spec() {
    project(&exception("auto-termination", "legacy")).check("--today 2031-01-01 old").only("exception-expired");
    project(&exception("access-mode", "legacy")).check("--today 2031-01-01").only("exception-expired");
    let broken = project(&format!("{}\npolicy_ids: {{a: missing.json}}", exception("invalid-spec", "brickguard.yml")));
    broken.check("--today 2030-01-01").only("invalid-spec");
}

#[test]
fn a_path_is_always_from_the_spec() {
    let sandbox = project(&exception("auto-termination", "bare.json"));
    sandbox.write("sub/bare.json", pretty(&sound(json!({"autotermination_minutes": fixed(0)}))));
    assert_eq!(sandbox.check("-C sub --today 2030-01-01").rules(), ["auto-termination"]);
}
