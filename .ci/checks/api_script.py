"""Runs the generated script against a stand-in `databricks` that records its arguments, and through shellcheck."""

import inspect
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import yaml
from _governance import GROUP, NAME, TEXT, example, generated, hostile
from _support import require
from databricks.sdk.service import catalog

STAND_IN = f"""#!{sys.executable}
import json, os, sys
with open("calls", "a") as calls:
    print(json.dumps(sys.argv[1:]), file=calls)
print(os.environ["LISTED"])
sys.exit(sys.argv[2].startswith(os.environ["FAILS"]))
"""
APIS = {
    "storage-credentials": catalog.StorageCredentialsAPI,
    "credentials": catalog.CredentialsAPI,
    "external-locations": catalog.ExternalLocationsAPI,
    "catalogs": catalog.CatalogsAPI,
    "workspace-bindings": catalog.WorkspaceBindingsAPI,
}
Call = tuple[str, list[str], dict[str, Any]]  # the command, its positional arguments and its body


def run(script: Path, fails: str, groups: list[dict[str, Any]]) -> tuple[int, list[Call]]:
    """The stand-in fails each verb that begins with `fails`."""
    home = script.parents[3]
    (home / "databricks").write_text(STAND_IN)
    (home / "databricks").chmod(0o755)
    (home / "calls").write_text("")
    env = os.environ | {"PATH": f"{home}:{os.environ['PATH']}", "FAILS": fails, "LISTED": json.dumps(groups)}
    done = subprocess.run(["bash", script, "--profile", "a b"], cwd=home, env=env, capture_output=True, check=False)
    require(not list(home.rglob("ran")), "a name or comment ran as a command")
    calls = []
    for words in map(json.loads, (home / "calls").read_text().splitlines()):
        require(words[2:4] == ["--profile", "a b"], f"the flags are missing from {words}")
        body = json.loads(Path(words[words.index("--json") + 1][1:]).read_text()) if "--json" in words else {}
        if words[0] in APIS:
            known = inspect.signature(getattr(APIS[words[0]], words[1].replace("-", "_"))).parameters
            require(body.keys() <= known.keys(), f"Databricks' SDK does not know all of {body} for {words[:2]}")
        calls.append((" ".join(words[:2]), words[words.index("--") + 1 :] if "--" in words else [], body))
    return done.returncode, calls


def group(number: str, name: str, *entitlements: str) -> dict[str, Any]:
    return {"id": number, "displayName": name, "entitlements": [{"value": value} for value in entitlements]}


def main() -> None:
    create = "allow-cluster-create"
    groups = [group("1", "admins", create), group("2", "users", create), group("3", GROUP, "workspace-access", create)]
    groups += [group("4", "platform", "workspace-access"), group("5", "another team", create)]
    with generated(example()) as folder:
        subprocess.run(["shellcheck", *folder.rglob("*.sh")], check=True)
        require(run(folder / "api/prod/apply.sh", "get", groups)[0] == 0, "the example's script failed")
    with generated(hostile()) as folder:
        script = folder / "api/default/apply.sh"
        subprocess.run(["shellcheck", script], check=True)
        code, first = run(script, "get", groups)
        require(code == 0, "the first run failed")
        made = {command: body for command, _, body in first if body.get("name") == NAME}
        require(
            list(made) == [f"{kind} create" for kind in ("storage-credentials", "external-locations", "catalogs")],
            str(made),
        )
        require(all(body["comment"].endswith(TEXT) for body in made.values()), "a comment changed on its way")
        bound = [names for command, names, _ in first if command == "workspace-bindings update-bindings"]
        require(len(bound) == 10 and ["external_location", NAME] in bound, f"these were bound: {bound}")
        updates = {names[0]: body for command, names, body in first if command == "external-locations update"}
        require(updates["drops"]["read_only"] and not updates["exchange"]["read_only"], "a read-only flag is wrong")
        patched = [names for command, names, _ in first if command == "groups patch"]
        require(patched == [["2"], ["3"]], f"cluster creation was taken from {patched}")

        code, second = run(script, "nothing", groups)
        require(code == 0 and second == [call for call in first if " create" not in call[0]], "the second run differs")
        code, calls = run(script, "update", groups)
        require(code != 0 and len(calls) == 2, "the script went on after a failure")
        require(run(script, "patch", [group("2", "users")])[0] != 0, "hidden entitlements passed for none")

        jobs = yaml.safe_load((folder / "bundle/jobs.yml").read_text())["targets"]["default"]["resources"]["jobs"]
        for job in jobs.values():
            require(
                job["email_notifications"]["on_failure"] == hostile()["governance"]["notify"], "text changed in YAML"
            )
            require(
                all((folder / "bundle" / task["sql_task"]["file"]["path"]).is_file() for task in job["tasks"]), str(job)
            )
    print(f"{len(first)} calls on the first run, {len(second)} on the second; shellcheck is clean")


main()
