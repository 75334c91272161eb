//! What cannot be read is an error, never a pass.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;

use serde_json::json;

use super::CATALOG;
use crate::fixtures::{SPEC, pretty, sound};
use crate::sandbox::{BINARY, Run, Sandbox};

const NOBODY: u32 = 65534;

const MODULE: &str = r#"resource "databricks_cluster_policy" "p" {
  for_each   = fileset(path.module, "rules/*.json")
  name       = "p"
  definition = file(each.value)
}
module "inner" { source = "./inner" }
"#;

#[test]
fn each_input_that_cannot_be_read_is_named() {
    let policy = pretty(&sound(json!({})));
    let sandbox = Sandbox::with(&[
        ("brickguard.yml", SPEC),
        ("hand/p.json", &policy),
        ("hand/a.sql", "SELECT 1"),
        ("store/more/p.json", &policy),
        ("export/users.json", "[]"),
        ("export/tables/a.json", "[]"),
        ("templates/OVERVIEW.md", "Ours."),
        ("cloud-catalogs/aws.csv", CATALOG),
        ("app/databricks.yml", "bundle: {name: b}\ninclude: [parts/*.yml]\n"),
        ("app/parts/a.yml", "resources: {}\n"),
        ("app/.databricks/bundle/default/variable-overrides.json", "{}"),
        ("infra/main.tf", MODULE),
        ("infra/rules/p.json", &policy),
        ("infra/inner/main.tf", ""),
    ]);
    std::os::unix::fs::symlink("../store/more", sandbox.path("hand/more")).unwrap();
    sandbox.run("generate").exits(0);
    sandbox.run("check").exits(0);
    // Permissions do not bind root, which runs a copy of the binary as another user.
    fs::copy(BINARY, sandbox.path("binary")).unwrap();
    fs::set_permissions(sandbox.path(""), Permissions::from_mode(0o755)).unwrap();
    let is_root = sandbox.path("").metadata().unwrap().uid() == 0;
    let run = |arguments: &str| {
        let mut command = sandbox.command("bash");
        if is_root {
            command.uid(NOBODY).gid(NOBODY);
        }
        Run::of(command.args(["-c", &format!("./binary {arguments}")]))
    };
    for (name, command) in [
        ("brickguard.yml", "check hand"),
        ("hand", "check"),
        ("hand", "snapshot"),
        ("hand", "diff . ."),
        ("hand/p.json", "check"),
        ("hand/a.sql", "check"),
        ("store", "check hand"),
        ("export/tables", "audit export -t dev"),
        ("templates", "generate --check"),
        ("templates/OVERVIEW.md", "generate --check"),
        ("cloud-catalogs", "check hand"),
        ("generated", "generate --check"),
        ("app/parts", "check app/databricks.yml"),
        ("app/parts/a.yml", "check app/databricks.yml"),
        ("app/.databricks", "check app/databricks.yml"),
        ("infra/main.tf", "check"),
        ("infra/rules", "check infra/main.tf"),
        ("infra/rules/p.json", "check infra/main.tf"),
        ("infra/inner", "check infra/main.tf"),
        ("infra/inner/main.tf", "check infra/main.tf"),
    ] {
        let (path, old) = (sandbox.path(name), sandbox.path(name).metadata().unwrap().permissions());
        fs::set_permissions(&path, Permissions::from_mode(0o000)).unwrap();
        let run = run(command);
        fs::set_permissions(&path, old).unwrap();
        let said = run.stdout + &run.stderr;
        assert!(run.code != 0 && said.contains("Permission denied"), "{name}, `{command}`:\n{said}");
    }
}
