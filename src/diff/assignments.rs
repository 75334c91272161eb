//! The lines of a script or notebook that may give its variables their values.
//!
//! brickguard runs no code. So where a statement has a placeholder, these lines stand for its value.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value as Json;

use crate::source::{Source, hex_digest};

/// Deeper nesting is still compared, as part of the lines around it. The limit keeps the time linear.
const MOST_LEVELS: usize = 16;
/// Following more would take time in the square of a file's size, so the whole file then stands for them.
const MOST_FOLLOWED: usize = 200;

/// A line that binds a name, with the lines that are indented below it.
struct Assignment {
    /// Of its text without white space.
    digest: String,
    /// The names that its value may depend on.
    needs: Vec<String>,
}

pub struct Assignments {
    all: Vec<Assignment>,
    /// The calls of a function `f` are under `f()`.
    by_name: FxHashMap<String, Vec<usize>>,
    of_whole_file: String,
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

impl Assignments {
    pub fn of(source: &Source) -> Self {
        let code = code(source);
        let lines = code.lines().map(|line| line.split_once(" MAGIC ").map_or(line, |(_, rest)| rest));
        let is_code = |line: &&str| {
            !line.trim().is_empty() && !["#", "--", "//"].iter().any(|mark| line.trim_start().starts_with(mark))
        };
        let lines: Vec<&str> = lines.filter(is_code).collect();
        let indent = |line: &str| line.len() - line.trim_start().len();
        let mut assignments =
            Self { all: Vec::new(), by_name: FxHashMap::default(), of_whole_file: hex_digest(&lines.concat(), 4) };
        let mut open_indents = Vec::new();
        for (position, line) in lines.iter().enumerate() {
            open_indents.retain(|&outer| outer < indent(line));
            open_indents.push(indent(line));
            let has_room = open_indents.len() <= MOST_LEVELS;
            let below = lines[position + 1..].iter().take_while(|next| has_room && indent(next) > indent(line));
            assignments.add(line.trim(), &lines[position..=position + below.count()]);
        }
        for assignment in &mut assignments.all {
            assignment.needs.retain(|name| assignments.by_name.contains_key(name));
            assignment.needs.sort_unstable();
            assignment.needs.dedup();
        }
        assignments.by_name.values_mut().for_each(Vec::dedup);
        assignments
    }

    fn add(&mut self, line: &str, with_below: &[&str]) {
        let names = |text: &str| Vec::from_iter(words(text).map(str::to_lowercase));
        let all = names(line);
        let mut bind = |bound: Vec<String>, lines: &[&str], needs: Option<Vec<String>>| {
            if bound.is_empty() {
                return;
            }
            bound.into_iter().for_each(|name| self.by_name.entry(name).or_default().push(self.all.len()));
            let needs = needs.unwrap_or_else(|| lines.iter().flat_map(|line| names(line)).collect());
            let text: String = lines.iter().flat_map(|line| line.split_whitespace()).collect();
            self.all.push(Assignment { digest: hex_digest(&text, 8), needs });
        };
        let starts =
            |start: &[&str]| all.len() > start.len() && all.iter().zip(start).all(|(word, other)| word == other);
        if starts(&["def"]) {
            bind(vec![all[1].clone()], with_below, None);
            // A parameter has its default, or what a call gives it.
            return bind(all[2..].to_vec(), &[line], Some(vec![format!("{}()", all[1])]));
        }
        let is_declaration = [&["declare"][..], &["set"], &["create", "widget"], &["dbutils", "widgets"], &["import"]];
        let is_loop = line.starts_with("for ") || line.contains(" for ");
        let mut bound = if is_declaration.iter().any(|start| starts(start)) || line.starts_with("from ") {
            all.clone()
        } else if [".append(", ".extend(", ".add(", ".update(", ".insert("].iter().any(|call| line.contains(call)) {
            all.iter().take(1).cloned().collect()
        } else {
            let target = line.split_once('=').map(|(target, _)| target).filter(|target| !target.contains('('));
            if is_loop { Default::default() } else { target.map(names).unwrap_or_default() }
        };
        let called = line.split('(').rev().skip(1).filter_map(|before| words(before).last());
        bound.extend(called.map(|function| format!("{}()", function.to_lowercase())));
        bind(bound, with_below, None);
        if is_loop && let Some((head, _)) = line.split_once(" in ") {
            // A loop's body gives its variable nothing, though a list that is spread over lines does.
            let lines = if line.ends_with(':') { &with_below[..1] } else { with_below };
            bind(names(head.rsplit("for ").next().unwrap_or(head)), lines, None);
        }
    }

    /// Changes when a line does that may give one of the words of `text` its value. `None` if there is no such line.
    pub fn digest(&self, text: &str) -> Option<String> {
        let mut pending = Vec::from_iter(words(text).map(str::to_lowercase));
        let (mut seen, mut found) = (FxHashSet::default(), BTreeSet::new());
        while let Some(name) = pending.pop() {
            for &position in self.by_name.get(&name).into_iter().flatten() {
                let Assignment { digest, needs } = &self.all[position];
                if seen.len() + needs.len() > MOST_FOLLOWED {
                    return Some(self.of_whole_file.clone());
                }
                if seen.insert(position) {
                    found.insert(digest.as_str());
                    pending.extend(needs.iter().cloned());
                }
            }
        }
        (!found.is_empty()).then(|| hex_digest(&String::from_iter(found), 4))
    }
}

/// The text of a file, or the cells of a Jupyter notebook.
fn code(source: &Source) -> String {
    let notebook = if source.extension() == "ipynb" { serde_json::from_str::<Json>(&source.text).ok() } else { None };
    let Some(notebook) = notebook else { return source.text.to_string() };
    let text_of = |cell: &Json| match &cell["source"] {
        Json::Array(lines) => lines.iter().filter_map(Json::as_str).collect(),
        text => text.as_str().unwrap_or_default().to_owned(),
    };
    Vec::from_iter(notebook["cells"].as_array().into_iter().flatten().map(text_of)).join("\n")
}
