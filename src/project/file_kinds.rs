//! What a file's name says about it.

use std::path::Path;

use crate::{spec, terraform};

pub const SNAPSHOT: &str = "brickguard.snap";

pub const YAML: [&str; 2] = ["yml", "yaml"];
/// SQL, and the code and notebooks that may run some.
pub const SCRIPTS: [&str; 5] = ["sql", "py", "ipynb", "scala", "r"];
/// Templates that are read if they happen to be JSON or YAML as they stand.
pub const TEMPLATES: [&str; 4] = ["tpl", "tftpl", "tmpl", "j2"];
/// SQL under another name.
pub const OTHER_SQL: [&str; 3] = ["ddl", "dcl", "hql"];
/// Files that no reader takes. Their text is searched, so that nothing of ours in them goes unmentioned.
const SEARCHED: [&str; 9] = ["json5", "jsonc", "jsonnet", "libsonnet", "jinja", "jinja2", "template", "sh", "ps1"];

pub fn has_extension(path: &Path, among: &[&str]) -> bool {
    path.extension().is_some_and(|end| among.iter().any(|known| end.eq_ignore_ascii_case(known)))
}

pub fn is_spec(path: &Path) -> bool {
    path.file_name().is_some_and(|name| spec::FILE_NAMES.iter().any(|known| name.eq_ignore_ascii_case(known)))
}

pub fn is_snapshot(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name == SNAPSHOT)
}

/// JSON or YAML.
pub fn is_data(path: &Path) -> bool {
    has_extension(path, &["json"]) || has_extension(path, &YAML)
}

pub fn is_only_searched(path: &Path) -> bool {
    has_extension(path, &SEARCHED) || has_extension(path, &OTHER_SQL)
}

/// Whether a file in a directory is worth opening.
pub fn is_candidate(path: &Path) -> bool {
    is_data(path)
        || has_extension(path, &SCRIPTS)
        || has_extension(path, &TEMPLATES)
        || is_only_searched(path)
        || terraform::is_terraform(path)
        || is_snapshot(path)
}

/// The extensions of all that [`is_candidate`] takes.
pub fn candidate_extensions() -> Vec<&'static str> {
    const TERRAFORM: [&str; 4] = ["tf", "tofu", "tfvars", "hcl"];
    [&["json", "snap"][..], &YAML, &SCRIPTS, &TEMPLATES, &OTHER_SQL, &SEARCHED, &TERRAFORM].concat()
}

/// An empty definition admits everything, and only its name or its folders can tell it from any other empty file.
pub fn is_named_like_policy(path: &Path) -> bool {
    const FOLDERS: [&str; 7] = [
        "policies",
        "policy",
        "clusterpolicies",
        "clusterpolicy",
        "computepolicies",
        "computepolicy",
        "policydefinitions",
    ];
    let letters = |name: &std::ffi::OsStr| name.to_string_lossy().to_lowercase().replace(['-', '_', ' '], "");
    // There may be a folder for each environment between the two.
    let mut folders = path.iter().rev().skip(1).take(2).map(letters);
    path.file_name().is_some_and(|name| letters(name).contains("policy"))
        || folders.any(|folder| FOLDERS.contains(&folder.as_str()) || folder.contains("clusterpolic"))
}
