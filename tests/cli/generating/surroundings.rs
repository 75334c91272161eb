//! What `check` reads from its surroundings, the other commands take into account too.

use lsp_server::{Message, Notification, Request};
use serde_json::json;

use crate::sandbox::{BINARY, Run, Sandbox};

#[test]
fn list_takes_a_variable_from_the_environment() {
    let bundle = "bundle: {name: b}\nvariables: {machine: {default: m5.large}}\n\
                  resources: {clusters: {c: {node_type_id: '${var.machine}', num_workers: 1}}}\n";
    let sandbox = Sandbox::with(&[("databricks.yml", bundle)]);
    let list = sandbox.run_with(&[("BUNDLE_VAR_machine", "m5.4xlarge")], "list clusters --cloud aws --format json");
    assert_eq!(list.exits(0).json()["rows"][0]["node_type"], "m5.4xlarge");
}

#[test]
fn the_language_server_asks_to_hear_of_changes_to_notebooks_and_terragrunt_units() {
    let can_watch = json!({"capabilities": {"workspace": {"didChangeWatchedFiles": {"dynamicRegistration": true}}}});
    let messages: [Message; 3] = [
        Request::new(1.into(), "initialize".into(), can_watch).into(),
        Notification::new("initialized".into(), json!({})).into(),
        Request::new(2.into(), "shutdown".into(), ()).into(),
    ];
    let mut input = Vec::new();
    messages.iter().for_each(|message| message.write(&mut input).unwrap());
    let sandbox = Sandbox::with(&[]);
    sandbox.write("input", input);
    let input = std::fs::File::open(sandbox.path("input")).unwrap();
    let output = Run::of(sandbox.command(BINARY).arg("lsp").stdin(input)).exits(0).stdout;
    let (_, rest) = output.split_once("**/*.{").unwrap();
    let watched: Vec<&str> = rest.split_once('}').unwrap().0.split(',').collect();
    for extension in ["yml", "sql", "py", "ipynb", "scala", "tofu", "hcl", "ddl", "sh", "tera"] {
        assert!(watched.contains(&extension), "{extension}");
    }
}
