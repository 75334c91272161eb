//! What the commands would do with each kind of input, but for writing.
//!
//! The working directory holds the group's files, one of them mutated. `../original` holds them as they were.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::Result;
use brickguard::adopt::{fix, import};
use brickguard::answers::{Table, rows};
use brickguard::baseline;
use brickguard::check;
use brickguard::diff::{self, Side};
use brickguard::finding::{Finding, Report};
use brickguard::project::{Flags, Project, Repository};
use brickguard::report;
use brickguard::sku::{Catalog, Cloud, workspace};
use brickguard::source::{Day, Files};
use clap::ValueEnum;

thread_local! {
    /// The original files never change, so each path among them is loaded once.
    static ORIGINALS: RefCell<HashMap<PathBuf, Rc<Repository>>> = RefCell::default();
}

/// What a user would have been shown.
#[derive(Default)]
pub struct Seen {
    pub findings: Vec<Finding>,
    pub text: String,
}

fn today() -> Day {
    "2030-01-01".parse().unwrap()
}

fn flags() -> Flags {
    Flags { cloud: Some(Cloud::Aws), today: Some(today()), ..Flags::default() }
}

impl Seen {
    /// An error fails the run, unless it is one of the refusals that bad input should draw here.
    #[track_caller]
    fn unless_refused<T>(&mut self, result: Result<T>, refusals: &[&str]) -> Option<T> {
        let error = match result {
            Ok(value) => return Some(value),
            Err(error) => format!("{error:#}"),
        };
        assert!(refusals.iter().any(|refusal| error.contains(refusal)), "an unexpected error: {error}");
        self.text += &error;
        None
    }

    fn report(&mut self, report: Report) {
        for &format in report::Format::value_variants() {
            self.text += &report::render(&report, report::Options { format, ..Default::default() }).unwrap();
        }
        for fixed in fix::apply(&report) {
            fixed.unwrap();
        }
        self.findings.extend(report.findings);
    }

    fn table(&mut self, table: &Table) {
        for &format in report::rows::Format::value_variants() {
            self.text += &report::rows::render(table, format).unwrap();
        }
    }

    /// `list` and `who-can`.
    fn ask(&mut self, projects: &[Project]) {
        for list in [rows::policies, rows::clusters, rows::jobs, rows::pipelines, rows::warehouses, rows::grants] {
            self.table(&list(projects));
        }
        let answers = [
            rows::reach(projects, "a@example.com"),
            rows::who_can(projects, "SELECT", "shop.gold", None),
            rows::who_can(projects, "SELECT", "shop.gold.people", Some("7")),
            rows::who_can(projects, "SELECT", "shop.bronze.people", None),
            rows::who_can(projects, "READ FILES", "drops", None),
            rows::who_can_use(projects, "lab"),
            rows::who_can_use(projects, "bi"),
        ];
        for answer in answers {
            if let Some(table) = self.unless_refused(answer, &["no file names", "there is no policy or warehouse"]) {
                self.table(&table);
            }
        }
    }

    /// `diff`, both ways, between a path among the original files and one here.
    fn compare(&mut self, original: &Path, new: &Path) {
        let old = Path::new("../original").join(original);
        let load = |path: &Path| diff::load(path, None, &flags(), &Files::default()).unwrap();
        let before = ORIGINALS
            .with_borrow_mut(|loaded| Rc::clone(loaded.entry(old.clone()).or_insert_with(|| load(&old).into())));
        let after = load(new);
        let sides = [Side::of(&old, &before), Side::of(new, &after)];
        for diff in [diff::compare(&sides[0], &sides[1], &[]), diff::compare(&sides[1], &sides[0], &[])] {
            for &format in report::diff::Format::value_variants() {
                let mut show = |text: &str| {
                    self.text += text;
                    Ok(())
                };
                report::diff::write(&diff, format, &mut show).unwrap();
            }
        }
    }

    /// `check`, `list`, `who-can` and `diff`.
    fn of(path: impl Into<PathBuf>) -> Self {
        let (mut seen, paths) = (Self::default(), [path.into()]);
        let repository = Repository::load(&paths, &flags(), &Files::default()).unwrap();
        seen.report(check::repository(&repository, &flags()).unwrap());
        seen.table(&rows::files(repository.file_statuses(&paths, &flags()).unwrap()));
        seen.ask(&repository.projects);
        seen.compare(&paths[0], &paths[0]);
        seen
    }

    /// For a file that is read by itself.
    fn of_reading(result: Result<String, Finding>) -> Self {
        let mut seen = Self::default();
        match result {
            Ok(text) => seen.text = text,
            Err(finding) => seen.report(Report::of(vec![finding])),
        }
        seen
    }
}

pub fn policies(file: &Path) -> Seen {
    let mut seen = Seen::of(file);
    seen.compare(Path::new("regexes.yml"), file);
    if file.ends_with("objects.json") {
        let options = import::Options { flags: flags(), today: today(), expires: today(), keep_values: false };
        import::import(&[file.into()], &options, &Files::default()).unwrap();
    }
    seen
}

pub fn spec(_: &Path) -> Seen {
    Seen::of(".")
}

pub fn bundles(_: &Path) -> Seen {
    Seen::of(".")
}

/// SQL, Python, Scala and notebooks.
pub fn sql(file: &Path) -> Seen {
    Seen::of(file)
}

/// HCL, its JSON form, Terragrunt and plans.
pub fn terraform(file: &Path) -> Seen {
    Seen::of(if file.ends_with("plan.json") { file } else { Path::new(".") })
}

/// Request bodies and an export, under a spec with prices and guardrails for resources.
pub fn api(file: &Path) -> Seen {
    if !file.starts_with("export") {
        // Each file is found and not named, so that the search for what cannot be read runs too.
        return Seen::of(".");
    }
    let mut seen = Seen::default();
    let loaded = Project::load_export(Path::new("export"), &flags(), &Files::default()).unwrap();
    let project = loaded.expect("the spec is sound");
    let mut audited = check::audit::audit(&project).unwrap();
    seen.text = audited.script().lines.join("\n");
    seen.report(audited.report);
    seen.ask(&[project]);
    seen
}

/// A platform's spec in several files, with its snapshot and baseline, and a team's spec that extends it.
pub fn teams(file: &Path) -> Seen {
    let mut seen = Seen::of(".");
    if file.ends_with("baseline.json") {
        seen.text += &with_baseline(file, "platform/loose.yml").text;
    }
    seen
}

/// Catalogs of node types, the manifest, and the first versions of the snapshot and the baseline.
pub fn stored(file: &Path) -> Seen {
    match file.to_str().unwrap() {
        "baseline.json" => with_baseline(file, "loose.yml"),
        "node-types.json" | "node-types.txt" => {
            let types = Files::default().read(file).and_then(|source| workspace::read(&source, Cloud::Aws));
            Seen::of_reading(types.map(|types| Catalog::new(types).to_csv()))
        }
        _ => Seen::of("."),
    }
}

fn with_baseline(file: &Path, checked: &str) -> Seen {
    let mut report = check::paths(&[checked.into()], &flags(), &Files::default()).unwrap();
    let read = Files::default().read(file).and_then(|source| baseline::Baseline::read(&source));
    Seen::of_reading(read.map(|read| {
        read.apply(&mut report);
        baseline::render(&report)
    }))
}
