//! The generated SQL, script and jobs.

use std::collections::BTreeSet;

use brickguard::source::Source;
use brickguard::unity::sql::{Action, Script};
use brickguard::unity::{Paths, Url, quote};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{ESTATE, estate, findings, generate};

#[test]
fn files() {
    let files = generate(ESTATE, &mut BTreeSet::new(), false);
    for folder in ["sql/", "api/", "audit/", "bundle/"] {
        let inside = files.iter().filter(|(path, _)| path.starts_with(folder));
        let text: String = inside.map(|(path, text)| format!("==> {path}\n{text}")).collect();
        insta::assert_snapshot!(folder.trim_end_matches('/'), text);
    }
}

#[test]
fn the_ddl_passes_without_its_spec() {
    let files = generate(ESTATE, &mut BTreeSet::new(), false);
    let ddl: Vec<_> =
        files.iter().filter(|(path, _)| path.starts_with("sql/")).map(|(p, t)| (p.as_str(), t.as_str())).collect();
    let found = findings(&ddl);
    assert!(found.len() == 1 && found[0].starts_with("unchecked"), "{found:#?}");
}

#[test]
fn a_grant_that_leaves_the_spec_is_revoked_until_pruned() {
    let mut ledger = BTreeSet::new();
    let mut revokes = |spec: &str, prune| {
        let files = generate(spec, &mut ledger, prune);
        assert!(!files.values().any(|text| text.contains("DROP")));
        let lines =
            files.iter().flat_map(|(path, text)| text.lines().map(move |line| format!("{} {line}", &path[12..14])));
        lines.filter(|line| line.contains(" REVOKE ")).collect::<Vec<_>>()
    };
    assert_eq!(revokes(ESTATE, false), [""; 0]);
    let narrower = estate(&[("SELECT, MODIFY", "SELECT"), ("sales-team: [SELECT]", "{}"), ("revenue:", "income:")]);
    let expected = [
        "40 REVOKE USE CATALOG ON CATALOG `shop` FROM `sales-team`;",
        "40 REVOKE MODIFY ON SCHEMA `shop`.`bronze` FROM `22222222-2222-4222-8222-222222222222`;",
        "40 REVOKE USE SCHEMA ON SCHEMA `shop`.`gold` FROM `sales-team`;",
        "40 REVOKE SELECT ON TABLE `shop`.`gold`.`customer` FROM `sales-team`;",
        "60 REVOKE SELECT ON TABLE `shop`.`gold`.`revenue` FROM `Sales-Team`;",
    ];
    assert_eq!(revokes(&narrower, false), expected);
    assert_eq!(revokes(&narrower, false), expected);
    assert_eq!(revokes(&narrower, true), [""; 0]);
    assert_eq!(revokes(&narrower, false), [""; 0]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Default::default() })]

    #[test]
    fn quoted_text_reads_back_as_it_was(text in "[a'\"`\\\\;\n\r\t\u{1}$(){}é/*-]{1,12}") {
        let (name, string) = (quote::identifier(&text), quote::string(&text));
        prop_assert!(!string.contains("${") && !string.contains("{{") && !string.contains('\n'), "{}", string);
        let script = Script::read(&Source::new("x.sql", format!("CREATE CATALOG {name} COMMENT {string};")));
        prop_assert_eq!(script.statements.len(), 1);
        prop_assert_eq!(&script.statements[0].target.parts[0], &text);
        prop_assert!(matches!(&script.statements[0].actions[1], Action::Comment(comment) if *comment == text));
    }

    #[test]
    fn the_path_index_agrees_with_comparing_segments(paths in prop::collection::vec(prop::collection::vec("[ab-]{1,2}", 0..4), 2..9)) {
        let urls: Vec<_> = paths.iter().map(|path| Url::new(&format!("s3://b/{}", path.join("/")))).collect();
        let index: Paths = urls.iter().zip(0..).skip(1).collect();
        let above = paths[1..].iter().filter(|path| paths[0].starts_with(path)).map(Vec::len).max();
        prop_assert_eq!(index.above(&urls[0]).map(|id| paths[id].len()), above);
        let overlaps = above.is_some() || paths[1..].iter().any(|path| path.starts_with(&paths[0]));
        prop_assert_eq!(index.overlapping(&urls[0]).is_some(), overlaps);
    }
}
