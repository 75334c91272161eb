//! The shape of the code: imports flow one way, and some things are done in one place only.

mod imports;

use std::collections::{BTreeSet, VecDeque};
use std::path::Path;

use imports::{Crate, Graph, Module};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn our_crate() -> Crate {
    Crate::read(&root().join("src"))
}

#[test]
fn each_module_uses_only_those_that_are_listed_before_it() {
    let page = std::fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let rows = page.lines().skip_while(|line| !line.starts_with("| Layer")).take_while(|line| line.starts_with('|'));
    let cells = rows.map(|row| row.split('|').nth(1).unwrap());
    let order: Vec<&str> = cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect();
    let rank = |module: &str| {
        let found = order.iter().position(|listed| listed.trim_end_matches('/') == module);
        found.unwrap_or_else(|| panic!("docs/architecture.md does not list `{module}`"))
    };
    let code = our_crate();
    let mut imports = 0;
    for module in code.0.keys() {
        for layer in code.paths_in(module).iter().filter_map(|path| path.first()) {
            assert!(rank(layer) <= rank(&module[0]), "{} uses `{layer}`", module.join("/"));
            imports += 1;
        }
    }
    assert!(imports > 300, "only {imports} imports were seen");
}

/// The shortest way from a file back to itself.
///
/// A file may use what a `mod.rs` above it defines, although that uses the file: this is how Rust splits one module.
fn circle_through<'a>(start: &'a Module, graph: &'a Graph) -> Option<Vec<&'a Module>> {
    let mut routes = VecDeque::from([vec![start]]);
    let mut reached = BTreeSet::new();
    while let Some(route) = routes.pop_front() {
        let here = route[route.len() - 1];
        for next in graph[here].iter().filter(|next| !here.starts_with(next)) {
            if next == start {
                return Some(route);
            }
            if reached.insert(next) {
                routes.push_back([route.as_slice(), &[next]].concat());
            }
        }
    }
    None
}

/// Each as `a -> b -> a`.
fn circles(code: &Crate) -> Vec<String> {
    let graph = code.graph();
    let mut found = Vec::new();
    for mut circle in graph.keys().filter_map(|start| circle_through(start, &graph)) {
        let first = (0..circle.len()).min_by_key(|&at| circle[at]).unwrap();
        circle.rotate_left(first);
        circle.push(circle[0]);
        found.push(circle.iter().map(|module| module.join("/")).collect::<Vec<_>>().join(" -> "));
    }
    found.sort();
    found.dedup();
    found
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let found = circles(&our_crate());
    assert!(found.is_empty(), "move what they share into a file of its own:\n{}", found.join("\n"));
}

#[test]
fn a_circle_is_seen_through_braces_re_exports_and_inline_paths() {
    let with_b = |b: &str| {
        let files = [
            ("m/mod.rs", "mod a;\nmod b;\npub use a::{A, other};\npub struct Shared;\nfn f() { b::g() }"),
            ("m/a.rs", "use super::{\n    Shared,\n    b::{self, B as Bee},\n};\npub struct A;"),
            ("m/b.rs", b),
        ];
        circles(&Crate::of(files.into_iter().map(|(name, text)| (name.into(), text.into()))))
    };
    assert_eq!(with_b("use super::Shared;\n// use super::A;\npub struct B;"), [""; 0]);
    for import in ["use super::A;", "use crate::m::{Shared, A};", "fn g() { super::a::other() }"] {
        assert_eq!(with_b(import), ["m/a -> m/b -> m/a"], "{import}");
    }
}

#[test]
fn only_the_command_line_prints_or_ends_the_process() {
    for (module, code) in our_crate().0.iter().filter(|(module, _)| module[0] != "cli") {
        let imported = code.lines().filter(|line| line.contains("process::{"));
        let words = imported.flat_map(|line| line.split(|c: char| !c.is_alphanumeric()));
        let mut calls = words.filter(|word| ["exit", "abort"].contains(word)).chain(
            ["process::exit", "process::abort", "println!", "print!", "dbg!"]
                .into_iter()
                .filter(|call| code.contains(call)),
        );
        assert_eq!(calls.next(), None, "in {}", module.join("/"));
    }
}

/// An editor gets a quick fix only from the help that carries the spelling as data.
#[test]
fn only_the_help_that_carries_its_spelling_asks_did_you_mean() {
    // These answer a command line, which has no text to mend.
    let is_for_findings = |module: &Module| !["cli", "answers"].contains(&module[0].as_str());
    let asking =
        our_crate().0.into_iter().filter(|(module, code)| is_for_findings(module) && code.contains("did you mean `"));
    assert_eq!(Vec::from_iter(asking.map(|(module, _)| module.join("/"))), ["finding/help"]);
}
