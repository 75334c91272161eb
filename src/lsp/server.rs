//! The loop that follows the editor, answers it and keeps its findings current.
//!
//! Every change checks the whole workspace, since a file's findings depend on other files. In a large workspace that
//! waits for a pause in the typing, and meanwhile the open files are checked on their own.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use crossbeam_channel::{Receiver, select};
use gen_lsp_types::{self as types, TextDocumentContentChangeEvent as Change};
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, from_value, json};

use super::checker::{Checked, Checker, Job};
use super::diagnostics::{ByFile, Shown};
use super::documents::{Documents, offset, path_of};
use super::probe::Editor;
use super::{actions, completion, cursor, node_types, transport};
use crate::finding::Rule;
use crate::project::{Flags, is_data};
use crate::source::absolute;

/// More checked files than this make a workspace large.
const LARGE: usize = 200;
const PAUSE: Duration = Duration::from_millis(300);

pub struct Server {
    /// Sent once the editor is ready for requests.
    registration: Option<Request>,
    flags: Flags,
    folders: Vec<PathBuf>,
    documents: Documents,
    revision: u64,
    /// The revision of the last whole check that was shown.
    settled: u64,
    /// Unknown until the first whole check ends.
    is_large: Option<bool>,
    /// Checks the whole workspace.
    whole: Checker,
    /// Checks the open files alone.
    quick: Checker,
    shown: ByFile,
}

impl Server {
    pub fn new(folders: Vec<PathBuf>, flags: Flags, registration: Option<Request>) -> Result<Self> {
        Ok(Self {
            registration,
            whole: Checker::spawn(flags.clone())?,
            quick: Checker::spawn(flags.clone())?,
            flags,
            folders,
            documents: Documents::default(),
            revision: 0,
            settled: 0,
            is_large: None,
            shown: ByFile::new(),
        })
    }

    /// Returns once the editor has asked to shut down.
    pub fn run(mut self, messages: &Receiver<Message>) -> Result<()> {
        self.check()?;
        loop {
            select! {
                recv(messages) -> message => match message {
                    Ok(Message::Request(request)) if request.method == "shutdown" => {
                        return Ok(transport::send(Response::new_ok(request.id, ()))?);
                    }
                    Ok(Message::Request(request)) => transport::send(self.respond(request))?,
                    Ok(Message::Notification(notification)) if notification.method == "exit" => break,
                    Ok(Message::Notification(notification)) if notification.method == "initialized" => {
                        self.registration.take().map(transport::send).transpose()?;
                    }
                    Ok(Message::Notification(notification)) => match self.follow(notification) {
                        Ok(true) => self.check()?,
                        Ok(false) => {}
                        Err(error) => self.complain(&error.into())?,
                    },
                    Ok(Message::Response(_)) => {}
                    Err(_) => break,
                },
                recv(self.whole.results) -> checked => self.show_whole(checked?)?,
                recv(self.quick.results) -> checked => self.show_quick(checked?)?,
            }
        }
        anyhow::bail!("the editor left without asking to shut down")
    }

    fn respond(&self, Request { id, method, params }: Request) -> Response {
        let word = |params| {
            let at: types::TextDocumentPositionParams = from_value(params)?;
            let source = self.documents.get(&at.text_document.uri).map(|document| &document.source);
            Ok(source.map(|source| cursor::word(source, offset(source, at.position))))
        };
        let documents = &self.documents;
        let editor = Editor { folders: &self.folders, documents, flags: &self.flags };
        let result: serde_json::Result<Value> = match method.as_str() {
            "textDocument/completion" => word(params).map(|word| json!(word.map(|word| completion::at(&word, editor)))),
            "textDocument/hover" => {
                word(params).map(|word| json!(word.and_then(|word| node_types::hover(&word, documents))))
            }
            "textDocument/codeAction" => from_value(params).map(|asked: types::CodeActionParams| {
                let shown = path_of(&asked.text_document.uri.0).map_or(&[][..], |path| self.shown_in(&path));
                json!(actions::at(asked.range, shown, documents))
            }),
            _ => return Response::new_err(id, ErrorCode::MethodNotFound as i32, format!("{method} is not supported")),
        };
        match result {
            Ok(result) => Response::new_ok(id, result),
            Err(error) => Response::new_err(id, ErrorCode::InvalidParams as i32, error.to_string()),
        }
    }

    /// Says whether the findings may have changed.
    fn follow(&mut self, Notification { method, params }: Notification) -> serde_json::Result<bool> {
        match method.as_str() {
            "textDocument/didOpen" => {
                let opened = from_value::<types::DidOpenTextDocumentParams>(params)?.text_document;
                self.documents.set(opened.uri, opened.version, opened.text);
            }
            "textDocument/didChange" => {
                let mut changed: types::DidChangeTextDocumentParams = from_value(params)?;
                if let Some(Change::TextDocumentContentChangeWholeDocument(whole)) = changed.content_changes.pop() {
                    let document = changed.text_document;
                    self.documents.set(document.text_document_identifier.uri, document.version, whole.text);
                }
            }
            "textDocument/didClose" => {
                let closed = from_value::<types::DidCloseTextDocumentParams>(params)?.text_document;
                self.documents.0.retain(|_, document| document.uri != closed.uri);
            }
            "workspace/didChangeWorkspaceFolders" => {
                let event = from_value::<types::DidChangeWorkspaceFoldersParams>(params)?.event;
                let [removed, added] = [event.removed, event.added]
                    .map(|folders| Vec::from_iter(folders.iter().filter_map(|folder| path_of(&folder.uri.0))));
                self.folders.retain(|folder| !removed.contains(folder));
                self.folders.extend(added);
            }
            "textDocument/didSave" | "workspace/didChangeWatchedFiles" => {}
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn check(&mut self) -> Result<()> {
        self.revision += 1;
        let job = |paths, pause| Job { revision: self.revision, documents: self.documents.clone(), paths, pause };
        let all = self.folders.iter().chain(self.documents.0.keys()).cloned().collect();
        self.whole.jobs.send(job(all, if self.is_large == Some(true) { PAUSE } else { Duration::ZERO }))?;
        if self.is_large != Some(false) {
            // Add the files that findings refer to, such as a cluster's policy. Without them, those findings would vanish.
            let open = self.open_data();
            let related = open.iter().flat_map(|path| self.shown_in(path)).flat_map(|shown| &shown.finding.related);
            let paths = related.map(|(span, _)| absolute(&span.source.path)).chain(open.iter().cloned()).collect();
            self.quick.jobs.send(job(paths, Duration::ZERO))?;
        }
        Ok(())
    }

    /// The open JSON and YAML files. SQL and Terraform cannot be judged apart from the files around them.
    fn open_data(&self) -> Vec<PathBuf> {
        self.documents.0.keys().filter(|path| is_data(path)).cloned().collect()
    }

    fn shown_in(&self, path: &Path) -> &[Shown] {
        self.shown.get(path).map_or(&[], Vec::as_slice)
    }

    fn show_whole(&mut self, checked: Checked) -> Result<()> {
        // No file is checked while the spec is half typed, so a workspace that was once large stays large.
        *self.is_large.get_or_insert(false) |= checked.files > LARGE;
        if checked.revision != self.revision {
            return Ok(());
        }
        self.settled = checked.revision;
        let mut found = match checked.findings {
            Ok(found) => found,
            Err(error) => return self.complain(&error),
        };
        for path in self.shown.keys().chain(self.documents.0.keys()) {
            found.entry(path.clone()).or_default();
        }
        found.into_iter().try_for_each(|(path, shown)| self.show(path, shown))
    }

    fn show_quick(&mut self, checked: Checked) -> Result<()> {
        let is_wanted = checked.revision == self.revision && checked.revision != self.settled;
        let mut found = match checked.findings {
            Ok(found) if is_wanted => found,
            _ => return Ok(()),
        };
        for path in self.open_data() {
            let mut shown = found.remove(&path).unwrap_or_default();
            // The rest of the workspace may supply what these files lack, so only the whole check adds such a finding.
            let stood = |rule| self.shown_in(&path).iter().any(|old| old.finding.rule == rule);
            shown.retain(|new| {
                ![Rule::Unchecked, Rule::CloudUnknown].contains(&new.finding.rule) || stood(new.finding.rule)
            });
            self.show(path, shown)?;
        }
        Ok(())
    }

    /// Publish after every check for an open file. There may be very many closed ones, so for those only on a change.
    fn show(&mut self, path: PathBuf, shown: Vec<Shown>) -> Result<()> {
        let version = self.documents.0.get(&path).map(|document| document.version);
        let diagnostics = || shown.iter().map(|shown| &shown.diagnostic);
        if version.is_some() || diagnostics().ne(self.shown_in(&path).iter().map(|old| &old.diagnostic)) {
            let uri = self.documents.uri(&path);
            let params = types::PublishDiagnosticsParams::new(uri, version, diagnostics().cloned().collect());
            transport::send(Notification::new("textDocument/publishDiagnostics".into(), params))?;
        }
        if shown.is_empty() {
            self.shown.remove(&path);
        } else {
            self.shown.insert(path, shown);
        }
        Ok(())
    }

    fn complain(&self, error: &anyhow::Error) -> Result<()> {
        let params = types::ShowMessageParams::new(types::MessageType::Error, format!("brickguard: {error:#}"));
        Ok(transport::send(Notification::new("window/showMessage".into(), params))?)
    }
}
