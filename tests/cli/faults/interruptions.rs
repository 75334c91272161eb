//! Each file is old or new, never in between, and the next run ends where an undisturbed one would have.

use std::collections::BTreeMap;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use super::{project, repairable};
use crate::sandbox::{BINARY, Run, Sandbox};

const WRITERS: [&str; 3] = ["generate", "check --fix hand", "snapshot --accept"];

type Tree = BTreeMap<String, String>;

/// The files before a command that has something to replace, add and remove, and after it.
fn before_and_after(command: &str) -> (Tree, Tree) {
    let sandbox = project();
    sandbox.run("generate").exits(0);
    sandbox.run("snapshot --accept").exits(0);
    sandbox.edit("brickguard.yml", "max_workers: 8", "max_workers: 9");
    sandbox.edit("brickguard.yml", "  dev: {}", "  test: {}");
    (0..8).for_each(|n| sandbox.write(&format!("hand/{n}.json"), repairable()));
    if command.contains("--fix") {
        std::fs::remove_file(sandbox.path("brickguard.snap")).unwrap();
    }
    let before = sandbox.tree("");
    sandbox.run(command).exits(0);
    assert_ne!(sandbox.tree(""), before);
    (before, sandbox.tree(""))
}

fn restored(tree: &Tree) -> Sandbox {
    Sandbox::with(&tree.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect::<Vec<_>>())
}

fn start(sandbox: &Sandbox, command: &str) -> Child {
    sandbox.command(BINARY).args(command.split(' ')).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

#[track_caller]
fn assert_recovers(sandbox: &Sandbox, command: &str, (before, after): &(Tree, Tree)) {
    let now = sandbox.tree("");
    for name in before.keys().chain(after.keys()).filter(|name| !name.ends_with(".manifest")) {
        assert!([before.get(name), after.get(name)].contains(&now.get(name)), "`{command}` spoilt {name}");
    }
    sandbox.run(command).exits(0);
    assert_eq!(&sandbox.tree(""), after, "{command}");
}

/// Returns once the command has begun to write, or has ended.
fn start_writing(sandbox: &Sandbox, command: &str) -> Child {
    let drafts = ["", "generated", "hand"].map(|folder| sandbox.path(folder).join(".brickguard-draft"));
    let mut child = start(sandbox, command);
    while !drafts.iter().any(|draft| draft.exists()) && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_micros(20));
    }
    child
}

/// A kill before the first write or after the last proves nothing, so it does not count.
/// `KILLS` sets how many must fall among the writes of each command.
#[test]
fn a_killed_run_spoils_nothing() {
    let kills: u32 = std::env::var("KILLS").map_or(5, |kills| kills.parse().unwrap());
    for command in WRITERS {
        let trees = before_and_after(command);
        let undisturbed = restored(&trees.0);
        let (mut child, began) = (start_writing(&undisturbed, command), Instant::now());
        assert!(child.wait().unwrap().success());
        let (mut writing, mut midway, mut missed) = (began.elapsed(), 0, 0);
        while midway < kills {
            assert!(missed < 100 * kills, "only {midway} kills of `{command}` fell among its writes");
            let sandbox = restored(&trees.0);
            let mut child = start_writing(&sandbox, command);
            // The kills are spread over the time of the writes, whose estimate falls with each one that comes too late.
            std::thread::sleep(writing * midway / kills);
            child.kill().unwrap();
            child.wait().unwrap();
            if [&trees.0, &trees.1].contains(&&sandbox.tree("")) {
                missed += 1;
                writing /= 2;
            } else {
                midway += 1;
                assert_recovers(&sandbox, command, &trees);
            }
        }
        println!("{command}: {midway} kills fell among its writes, and {missed} did not");
    }
}

/// Past `ulimit -f` the kernel kills the process in the middle of a write. With that signal ignored, the write
/// fails as on a full disk.
#[test]
fn a_write_that_is_cut_short_spoils_nothing() {
    for command in WRITERS {
        let trees = before_and_after(command);
        for kibibytes in if command == "generate" { &[0, 1, 3][..] } else { &[0] } {
            let script = format!("ulimit -c 0 -f {kibibytes}; \"$0\" {command}; exit $?");
            let [killed, full] = [(); 2].map(|()| restored(&trees.0));
            assert!(killed.shell(&script).code > 128);
            full.shell(&format!("trap '' XFSZ; {script}")).exits(2).says("cannot write");
            assert!(full.tree("").keys().all(|name| !name.contains("draft")));
            [killed, full].iter().for_each(|sandbox| assert_recovers(sandbox, command, &trees));
        }
    }
}

#[test]
fn several_runs_at_once_end_as_one_would() {
    for command in WRITERS {
        let (before, after) = before_and_after(command);
        let sandbox = restored(&before);
        for mut child in [(); 4].map(|()| start(&sandbox, command)) {
            assert!(child.wait().unwrap().success(), "{command}");
        }
        assert_eq!(sandbox.tree(""), after, "{command}");
    }
}

#[test]
fn a_file_saved_since_it_was_read_is_not_replaced() {
    let sandbox = Sandbox::with(&[("p.json", "saved meanwhile")]);
    assert!(!brickguard::write::swap(&sandbox.path("p.json"), b"as read", b"repaired").unwrap());
    assert_eq!(sandbox.tree(""), [("p.json".into(), "saved meanwhile".into())].into());
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_exit_code() {
    let sandbox = project();
    for (command, code) in [
        ("check", 1),
        ("check --format sarif", 1),
        ("diff p.json p.json", 0),
        ("skus list --cloud aws", 0),
        ("schema spec", 0),
        ("completions bash", 0),
        ("--help", 0),
        ("generate", 0),
    ] {
        let (_, closed) = std::io::pipe().unwrap();
        let run = Run::of(sandbox.command(BINARY).args(command.split(' ')).stdout(closed));
        assert_eq!((run.code, run.stderr.as_str()), (code, ""), "{command}");
    }
    sandbox.run("generate --check").exits(0);
}
