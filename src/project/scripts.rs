//! Reading the SQL files, notebooks and Python files of a project.

use std::path::PathBuf;

use super::discover::File;
use super::file_kinds::has_extension;
use super::status::Outcome;
use super::traces;
use crate::finding::Finding;
use crate::parallel;
use crate::source::Files;
use crate::unity::sql::{self, Script};

#[derive(Default)]
pub struct Scripts {
    /// Without the SQL of other databases, and without code that runs no statement about access.
    pub kept: Vec<Script>,
    pub outcomes: Vec<(PathBuf, Outcome)>,
    pub findings: Vec<Finding>,
}

struct Read<'a> {
    file: &'a File,
    script: Option<Script>,
    problem: Option<Finding>,
}

pub fn read(sources: &[&File], files: &Files) -> Scripts {
    let mut scripts = Scripts::default();
    let mut found = Vec::new();
    for Read { file, script, problem } in parallel::map(sources, |file| read_one(file, files)) {
        scripts.findings.extend(problem);
        found.extend(script.map(|script| (file, script)));
    }
    let dialects: Vec<_> = found.iter().map(|(file, script)| (file.path.as_path(), script.dialect)).collect();
    let are_foreign = sql::are_foreign(&dialects);
    for ((file, script), is_foreign) in found.into_iter().zip(are_foreign) {
        if is_foreign && !file.named {
            scripts.outcomes.push((file.path.clone(), Outcome::unrelated("SQL of another database")));
            continue;
        }
        if !script.statements.is_empty() || script.findings.iter().any(Finding::is_error) {
            let reason = if script.is_code { "SQL in a notebook or in Python" } else { "SQL" };
            scripts.outcomes.push((file.path.clone(), Outcome::checked(reason)));
        }
        scripts.kept.push(script);
    }
    scripts
}

fn read_one<'a>(file: &'a File, files: &Files) -> Read<'a> {
    let source = match file.read(files) {
        Ok(source) => source,
        Err(error) => {
            // Code may be in any encoding, and most of it is none of ours.
            let text = error.span.source.text.replace('\0', "");
            let matters = file.named
                || has_extension(&file.path, &["sql"])
                || text.is_empty()
                || sql::find_statement(&text).is_some();
            return Read { file, script: None, problem: matters.then_some(error) };
        }
    };
    let script = Script::read(&source);
    let problem = if script.is_code { traces::in_python(&source) } else { None };
    let is_unrelated = script.is_code && script.statements.is_empty() && script.findings.is_empty();
    Read { file, script: (!is_unrelated).then_some(script), problem }
}
