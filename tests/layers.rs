//! Imports flow one way: each layer in `docs/architecture.md` uses only those above it.

use std::fs;
use std::path::Path;

/// The modules that follow `crate::`, also those in braces.
fn used(code: &str) -> impl Iterator<Item = &str> {
    let name = |text: &'_ str| -> usize { text.find(|c: char| !c.is_ascii_lowercase()).unwrap_or(text.len()) };
    let lines = code.lines().filter(|line| !line.trim_start().starts_with("//"));
    let paths = lines.flat_map(|line| line.split("crate::").skip(1));
    paths.flat_map(move |path| match path.strip_prefix('{') {
        Some(several) => several.split(", ").map(|one| &one[..name(one)]).collect(),
        None => vec![&path[..name(path)]],
    })
}

#[test]
fn each_module_uses_only_those_that_are_listed_before_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let page = fs::read_to_string(root.join("docs/architecture.md")).unwrap();
    let rows = page.lines().skip_while(|line| !line.starts_with("| Layer")).take_while(|line| line.starts_with('|'));
    let cells = rows.map(|row| row.split('|').nth(1).unwrap());
    let order: Vec<&str> = cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect();
    let rank = |module: &str| {
        let found = order.iter().position(|listed| listed.trim_end_matches('/') == module);
        found.unwrap_or_else(|| panic!("docs/architecture.md does not list `{module}`"))
    };
    let mut imports = 0;
    for entry in ignore::Walk::new(root.join("src")).flatten() {
        let file = entry.path().strip_prefix(root.join("src")).unwrap();
        if file.extension().is_some_and(|end| end == "rs") && !file.ends_with("lib.rs") && !file.ends_with("main.rs") {
            let own = file.iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs");
            for other in used(&fs::read_to_string(entry.path()).unwrap()) {
                assert!(rank(other) <= rank(own), "{} uses `{other}`", file.display());
                imports += 1;
            }
        }
    }
    assert!(imports > 300, "only {imports} imports were seen");
}
