//! The project around the cursor, loaded although the line that is being typed may not parse.

use std::path::PathBuf;

use super::documents::Documents;
use crate::project::{Flags, Inventory, Project, Repository, discover_open};
use crate::source::{Files, Span};

#[derive(Clone, Copy)]
pub struct Editor<'a> {
    pub folders: &'a [PathBuf],
    pub documents: &'a Documents,
    pub flags: &'a Flags,
}

impl Editor<'_> {
    /// The files with the word finished, in each way that may make its file parse. The word starts where it did.
    pub fn with_word_finished(self, word: &Span) -> impl Iterator<Item = Files> {
        let (text, range) = (&word.source.text, word.range());
        let finish = move |finished| [&text[..range.start], finished, &text[range.end..]].concat();
        ["x", "\"x\"", "x\""].map(finish).into_iter().map(move |text| self.with_text(word, text))
    }

    /// Those, then the files without the word's line, and then as they were saved.
    pub fn readings(self, word: &Span) -> impl Iterator<Item = Files> {
        let (text, line) = (&word.source.text, word.source.line_range(word.line()));
        let without_line = self.with_text(word, [&text[..line.start], &text[line.end..]].concat());
        self.with_word_finished(word).chain([without_line, Files::default()])
    }

    fn with_text(self, word: &Span, text: String) -> Files {
        let mut files = self.documents.files();
        files.set(&word.source.path, text.trim_start_matches('\u{feff}').to_owned());
        files
    }

    /// The project of the word's file alone, with its bundle and its spec.
    pub fn project(self, word: &Span, files: &Files) -> Option<Project> {
        Repository::of(vec![inventory(word)], self.flags, files).projects.pop()
    }

    pub fn all_projects(self, files: &Files) -> Vec<Project> {
        let paths: Vec<PathBuf> = self.folders.iter().chain(self.documents.0.keys()).cloned().collect();
        Repository::load_for_editor(&paths, self.flags, files).map(|all| all.projects).unwrap_or_default()
    }
}

pub fn inventory(word: &Span) -> Inventory {
    let found = discover_open(std::slice::from_ref(&word.source.path));
    found.ok().and_then(|mut all| all.pop()).unwrap_or_default()
}
