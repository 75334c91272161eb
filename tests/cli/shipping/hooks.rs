//! The pre-commit hooks. `.ci/checks/ship_install.py` runs them.

use regex_automata::meta::Regex;

use crate::docs::{read, repository};
use crate::sandbox::read_tree;

fn watched() -> Regex {
    let hooks = read(".pre-commit-hooks.yaml");
    Regex::new(hooks.lines().find_map(|line| line.strip_prefix("  files: &inputs ")).unwrap()).unwrap()
}

#[test]
fn the_hooks_watch_every_kind_of_file() {
    let watched = watched();
    let names = "a.py a.ipynb a.R a.tf.json a.tofu live/terragrunt.hcl a.jsonc a.ddl .gitmodules brickguard.baseline";
    for name in names.split(' ') {
        assert!(watched.is_match(name), "{name}");
    }
    assert!(!watched.is_match("README.md"));
}

#[test]
fn the_hooks_watch_every_template_that_a_project_can_override() {
    let watched = watched();
    for name in read_tree(&repository("templates")).keys().filter(|name| !name.starts_with("init/")) {
        assert!(watched.is_match(&format!("templates/{name}")), "{name}");
    }
}
