//! The generated SQL, script and jobs.

use brickguard::source::Source;
use brickguard::unity::sql::{Action, Script};
use brickguard::unity::{Paths, Url, quote};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{ESTATE, estate, findings_in};
use crate::sandbox::Sandbox;

fn generated() -> Sandbox {
    let sandbox = Sandbox::with(&[("brickguard.yml", ESTATE)]);
    sandbox.run("generate").exits(0);
    sandbox
}

#[test]
fn files() {
    let files = generated().tree("generated");
    for (name, start) in [("sql", "sql/"), ("api", "api/"), ("audit", "audit/"), ("bundle", "bundle/jobs")] {
        let inside = files.iter().filter(|(path, _)| path.starts_with(start));
        insta::assert_snapshot!(name, inside.map(|(path, text)| format!("==> {path}\n{text}")).collect::<String>());
    }
}

#[test]
fn the_ddl_passes_with_and_without_its_spec() {
    let (sandbox, copy) = (generated(), Sandbox::with(&[]));
    assert_eq!(findings_in(&sandbox, ""), [""; 0]);
    sandbox.tree("generated/sql").iter().for_each(|(path, text)| copy.write(path, text));
    assert_eq!(copy.check("").exits(0).rules(), ["unchecked"]);
}

#[test]
fn a_template_that_leaves_out_owners_or_usage_is_refused() {
    for (template, rule) in [("50_owners", "owner-missing"), ("40_grants", "usage-missing")] {
        let sandbox = Sandbox::with(&[("brickguard.yml", ESTATE), (&format!("templates/sql/{template}.sql.tera"), "")]);
        sandbox.run("generate").exits(1).says(rule);
        assert!(!sandbox.path("generated/sql").exists());
    }
}

#[test]
fn an_edit_to_the_ddl_is_judged_where_it_stands() {
    let sandbox = generated();
    sandbox.edit("generated/sql/default/50_owners.sql", "`scratch` OWNER TO `platform`", "`scratch` OWNER TO `a@b.c`");
    let found = findings_in(&sandbox, "");
    assert!(
        found.contains(&"owner-not-group: ALTER VOLUME `shop`.`bronze`.`scratch` OWNER TO `a@b.c`;".into()),
        "{found:?}"
    );
}

#[test]
fn a_damaged_record_of_a_grant_never_reaches_the_sql() {
    let sandbox = generated();
    sandbox.edit("generated/.manifest", "READ FILES", "READ FILES ON x FROM y; DROP CATALOG shop; --");
    sandbox.run("generate").exits(1).says("damaged");
    sandbox.run("generate --prune").exits(0);
    assert!(!sandbox.tree("generated").values().any(|text| text.contains("DROP")));
}

#[test]
fn a_grant_that_leaves_the_spec_is_revoked_until_pruned() {
    let sandbox = Sandbox::with(&[]);
    let revokes = |spec: &str, prune| {
        sandbox.write("brickguard.yml", spec);
        sandbox.run(if prune { "generate --prune" } else { "generate" }).exits(0);
        let files = sandbox.tree("generated/sql/default");
        assert!(!files.values().any(|text| text.contains("DROP")));
        let lines =
            files.iter().flat_map(|(path, text)| text.lines().map(move |line| format!("{} {line}", &path[..2])));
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
