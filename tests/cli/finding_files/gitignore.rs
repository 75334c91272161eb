//! `.gitignore` files hide what they hide from git, and nothing else.

use std::collections::BTreeSet;

use super::never_stops;
use crate::sandbox::Sandbox;

fn with_policies(names: &[&str]) -> Sandbox {
    let policy = never_stops();
    Sandbox::with(&Vec::from_iter(names.iter().map(|name| (*name, policy.as_str()))))
}

fn checked(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let findings = sandbox.check(&format!("--cloud azure {arguments}")).findings();
    Vec::from_iter(BTreeSet::from_iter(findings.iter().map(|finding| finding["file"].as_str().unwrap().to_owned())))
}

#[test]
fn the_files_are_those_that_git_lists() {
    let sandbox =
        with_policies(&["p.json", "[.json", "a/p.json", "a/{p,q}.json", "a/b/p.json", "a/b/q.json", "b/p.json"]);
    sandbox.git("init -q");
    for (at_top, in_a) in [
        ("p.json\n", "!/p.json\n"),
        ("/p.json\n/a/b/q.json\n", ""),
        ("b/\nq.json/\n", "!b/p.json\n"),
        ("*\n!*/\n!q.json\n", "!/p.json\n"),
        ("\u{feff}q.json\r\n/b\r\n", "\u{feff}/p.json  \r\n"),
        ("*.{json,yml}\n", "{p,q}.json\n"),
        ("[.json\n", "\\{p,q\\}.json\n"),
        ("*.json\n!a/***\n", ""),
    ] {
        sandbox.write(".gitignore", at_top);
        sandbox.write("a/.gitignore", in_a);
        for (directory, start) in [(".", "."), (".", "a"), ("a", "."), ("b", "../a")] {
            let listed =
                sandbox.git(&format!("-C {directory} ls-files --others --exclude-per-directory=.gitignore {start}"));
            let expected = Vec::from_iter(listed.lines().filter(|name| name.ends_with(".json")));
            let arguments = format!("-C {directory} {start}");
            assert_eq!(checked(&sandbox, &arguments), expected, "{at_top:?} {in_a:?} {arguments}");
        }
    }
}

#[test]
fn outside_git_a_gitignore_above_the_working_directory_hides_nothing() {
    let sandbox = with_policies(&["work/a/p.json", "work/a/q.json"]);
    sandbox.write(".gitignore", "*\n");
    sandbox.write("work/.gitignore", "q.json\n");
    for arguments in ["-C work", "-C work a"] {
        assert_eq!(checked(&sandbox, arguments), ["a/p.json"], "{arguments}");
    }
}

#[test]
fn a_nested_repository_obeys_only_its_own_gitignore() {
    let sandbox = with_policies(&["p.json", "inner/p.json", "inner/q.json"]);
    sandbox.git("init -q");
    sandbox.git("init -q inner");
    sandbox.write(".gitignore", "p.json\n");
    sandbox.write("inner/.gitignore", "q.json\n");
    assert_eq!(checked(&sandbox, ""), ["inner/p.json"]);
}

#[test]
fn nothing_is_skipped_in_a_nested_repository_that_git_cannot_list() {
    let sandbox = with_policies(&["inner/p.json", "inner/q.json"]);
    sandbox.write("inner/.git", "gitdir: missing\n");
    sandbox.write("inner/.gitignore", "q.json\n");
    sandbox.write("inner/brickguard.yml", "version: 1\ncloud: azure\noutputs: []\n");
    assert_eq!(checked(&sandbox, ""), ["inner/p.json", "inner/q.json"]);
}

#[cfg(unix)]
#[test]
fn a_gitignore_that_is_a_link_is_not_followed() {
    let sandbox = with_policies(&["p.json"]);
    sandbox.write("patterns", "p.json\n");
    std::os::unix::fs::symlink("patterns", sandbox.path(".gitignore")).unwrap();
    assert_eq!(checked(&sandbox, ""), ["p.json"]);
}
