//! Just enough of an editor to drive `brickguard lsp`.

use std::collections::BTreeMap;
use std::io::BufReader;
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use lsp_server::{Message, Notification, Request, ResponseError};
use serde_json::{Value, json};

use crate::sandbox::{BINARY, Sandbox};

pub struct Editor<'a> {
    sandbox: &'a Sandbox,
    server: Child,
    messages: Receiver<Message>,
    /// The latest `publishDiagnostics` for each URI.
    published: BTreeMap<String, Value>,
    versions: BTreeMap<String, i32>,
    /// The rule of every finding that was ever shown.
    pub seen: Vec<Value>,
}

impl<'a> Editor<'a> {
    /// `folder` is the workspace, if there is one.
    pub fn start(sandbox: &'a Sandbox, folder: Option<&str>, arguments: &[&str]) -> Self {
        let mut command = sandbox.command(BINARY);
        let mut server =
            command.arg("lsp").args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, (sender, messages)) = (BufReader::new(server.stdout.take().unwrap()), channel());
        std::thread::spawn(move || {
            std::iter::from_fn(|| Message::read(&mut output).ok()?).all(|message| sender.send(message).is_ok())
        });
        let mut editor =
            Self { sandbox, server, messages, published: BTreeMap::new(), versions: BTreeMap::new(), seen: Vec::new() };
        let root = folder.map(|folder| editor.uri(folder));
        editor.request("initialize", json!({"capabilities": {}, "rootUri": root})).unwrap();
        editor.notify("initialized", json!({}));
        editor
    }

    pub fn uri(&self, name: &str) -> String {
        brickguard::report::place::uri(&self.sandbox.path(name))
    }

    fn send(&mut self, message: Message) {
        message.write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(Notification::new(method.into(), params).into());
    }

    fn receive(&mut self) -> Message {
        let message = self.messages.recv_timeout(Duration::from_secs(120));
        let message = message.unwrap_or_else(|error| panic!("{error}: {:#}", json!(self.published)));
        if let Message::Notification(Notification { method, params }) = &message {
            assert_eq!(method, "textDocument/publishDiagnostics", "{params}");
            self.seen.extend(params["diagnostics"].as_array().unwrap().iter().map(|one| one["code"].clone()));
            self.published.insert(params["uri"].as_str().unwrap().into(), params.clone());
        }
        message
    }

    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, ResponseError> {
        self.send(Request::new(1.into(), method.into(), params).into());
        loop {
            if let Message::Response(response) = self.receive() {
                return response.response_result;
            }
        }
    }

    /// Opens a file with this text, or changes it to that. Nothing is saved.
    pub fn write(&mut self, name: &str, text: &str) {
        let version = *self.versions.entry(name.into()).and_modify(|version| *version += 1).or_insert(1);
        let document = json!({"uri": self.uri(name), "version": version, "languageId": "json", "text": text});
        let method = if version == 1 { "textDocument/didOpen" } else { "textDocument/didChange" };
        self.notify(method, json!({"textDocument": document, "contentChanges": [{"text": text}]}));
    }

    pub fn close(&mut self, name: &str) {
        self.versions.remove(name);
        self.notify("textDocument/didClose", json!({"textDocument": {"uri": self.uri(name)}}));
    }

    /// Waits until `pick` finds what it looks for among the findings of a file's latest text.
    fn wait_for<T>(&mut self, name: &str, pick: impl Fn(&[Value]) -> Option<T>) -> T {
        let (uri, version) = (self.uri(name), json!(self.versions.get(name)));
        loop {
            let latest = self.published.get(&uri).filter(|latest| latest["version"] == version);
            if let Some(found) = latest.and_then(|latest| pick(latest["diagnostics"].as_array()?)) {
                return found;
            }
            self.receive();
        }
    }

    /// Waits until a file shows findings of just these rules.
    pub fn expect(&mut self, name: &str, rules: &[&str]) -> Vec<Value> {
        self.wait_for(name, |shown| shown.iter().map(|one| &one["code"]).eq(rules).then(|| shown.to_vec()))
    }

    /// Waits until a file shows a finding with these words.
    pub fn expect_words(&mut self, name: &str, words: &str) -> Value {
        self.wait_for(name, |shown| shown.iter().find(|one| one["message"].as_str().unwrap().contains(words)).cloned())
    }

    pub fn actions(&mut self, name: &str, range: &Value) -> Vec<Value> {
        let params = json!({"textDocument": {"uri": self.uri(name)}, "range": range, "context": {"diagnostics": []}});
        self.request("textDocument/codeAction", params).unwrap().as_array().unwrap().clone()
    }

    /// Writes the text, and asks about the place of its `‸`.
    pub fn ask(&mut self, method: &str, name: &str, marked: &str) -> Value {
        self.write(name, &marked.replace('‸', ""));
        let lines: Vec<_> = marked.split_once('‸').unwrap().0.split('\n').collect();
        let position = json!({"line": lines.len() - 1, "character": lines.last().unwrap().encode_utf16().count()});
        self.request(method, json!({"textDocument": {"uri": self.uri(name)}, "position": position})).unwrap()
    }
}

/// Splits a text at a range, as an editor would.
pub fn cut(text: &str, range: &Value) -> [String; 3] {
    let units: Vec<u16> = text.encode_utf16().collect();
    let [start, end] = ["start", "end"].map(|end| {
        let [line, character] = ["line", "character"].map(|key| range[end][key].as_u64().unwrap() as usize);
        text.split_inclusive('\n').take(line).map(|line| line.encode_utf16().count()).sum::<usize>() + character
    });
    [&units[..start], &units[start..end], &units[end..]].map(|part| String::from_utf16(part).unwrap())
}

pub fn applied(text: &str, edit: &Value) -> String {
    let [before, _, after] = cut(text, &edit["range"]);
    before + edit["newText"].as_str().unwrap() + &after
}

impl Drop for Editor<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let _ = self.server.kill();
            return;
        }
        self.request("shutdown", Value::Null).unwrap();
        self.notify("exit", Value::Null);
        assert!(self.server.wait().unwrap().success());
    }
}
