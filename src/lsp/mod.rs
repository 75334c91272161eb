//! The language server. Checks run on other threads, so this one is always free to answer.

mod actions;
mod checker;
mod completion;
mod cursor;
mod definitions;
mod diagnostics;
mod documents;
mod last_good;
mod node_types;
mod probe;
mod respell;
mod server;
mod transport;
mod variables;

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use crossbeam_channel::Receiver;
use lsp_server::{ErrorCode, Message, Request, Response};
use serde_json::{Value, json};

use crate::project::{Flags, candidate_extensions};

/// Speaks on standard input and output until the editor says to exit.
pub fn serve(flags: Flags) -> Result<()> {
    let messages = transport::listen();
    let Request { id, params: client, .. } = wait_for_initialize(&messages)?;
    let capabilities = json!({
        "textDocumentSync": {"openClose": true, "change": gen_lsp_types::TextDocumentSyncKind::Full, "save": true},
        "completionProvider": {"triggerCharacters": ["\"", "."]},
        "hoverProvider": true,
        "codeActionProvider": {"codeActionKinds": ["quickfix"]},
        "workspace": {"workspaceFolders": {"supported": true, "changeNotifications": true}},
    });
    let about = json!({"name": "brickguard", "version": env!("CARGO_PKG_VERSION")});
    transport::send(Response::new_ok(id, json!({"capabilities": capabilities, "serverInfo": about})))?;
    let can_watch = client["capabilities"]["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"] == true;
    let folders = folders(&client);
    if let Some(first) = folders.first() {
        // Findings then name files as `check` does when it is run there.
        std::env::set_current_dir(first).with_context(|| format!("cannot enter {}", first.display()))?;
    }
    server::Server::new(folders, flags, can_watch.then(watch_files))?.run(&messages)?;
    wait_for_exit(&messages)
}

fn wait_for_initialize(messages: &Receiver<Message>) -> Result<Request> {
    for message in messages {
        match message {
            Message::Request(request) if request.method == "initialize" => return Ok(request),
            Message::Request(request) => refuse(request, ErrorCode::ServerNotInitialized, "`initialize` comes first")?,
            Message::Notification(notification) if notification.method == "exit" => break,
            _ => {}
        }
    }
    bail!("the editor left without `initialize`")
}

fn wait_for_exit(messages: &Receiver<Message>) -> Result<()> {
    for message in messages {
        match message {
            Message::Request(request) => refuse(request, ErrorCode::InvalidRequest, "the server has shut down")?,
            Message::Notification(notification) if notification.method == "exit" => break,
            _ => {}
        }
    }
    Ok(())
}

fn refuse(request: Request, code: ErrorCode, reason: &str) -> Result<()> {
    Ok(transport::send(Response::new_err(request.id, code as i32, reason.into()))?)
}

fn folders(client: &Value) -> Vec<PathBuf> {
    let uris = match client["workspaceFolders"].as_array().filter(|folders| !folders.is_empty()) {
        Some(folders) => folders.iter().map(|folder| &folder["uri"]).collect(),
        None => vec![&client["rootUri"]],
    };
    uris.into_iter().filter_map(|uri| documents::path_of(uri.as_str()?)).filter(|path| path.is_dir()).collect()
}

/// Asks to hear of what `generate` or git changes on disk.
fn watch_files() -> Request {
    // A project's own templates and lists of node types are read too, though they are not checked.
    let extensions = [candidate_extensions(), vec!["tera", "csv"]].concat().join(",");
    let watchers = json!([{"globPattern": format!("**/*.{{{extensions}}}")}]);
    let registration =
        json!({"id": "files", "method": "workspace/didChangeWatchedFiles", "registerOptions": {"watchers": watchers}});
    Request::new(0.into(), "client/registerCapability".into(), json!({"registrations": [registration]}))
}
