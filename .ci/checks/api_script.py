"""Runs the generated script against a stand-in for the Databricks CLI that keeps state, failing each call in turn."""

import copy
import inspect
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from _governance import GROUP, NAME, TEXT, Spec, example, generated, hostile
from _support import first_on_path, require, write_program
from databricks.sdk.service import catalog

APIS = {
    "storage-credentials": catalog.StorageCredentialsAPI,
    "credentials": catalog.CredentialsAPI,
    "external-locations": catalog.ExternalLocationsAPI,
    "catalogs": catalog.CatalogsAPI,
    "workspace-bindings": catalog.WorkspaceBindingsAPI,
}
CREATE = "allow-cluster-create"
ROLE = "arn:aws:iam::123456789012:role/lake"
CONNECTOR = "/subscriptions/1/resourceGroups/g/providers/Microsoft.Databricks/accessConnectors/c"
# One securable of each kind.
SMALL = f"""
version: 1
cloud: aws
workspaces: [4100, 4101]
principals:
  groups: {{platform: {{members: [ana@example.com, ben@example.com]}}}}
governance: {{storage_admins: platform}}
storage:
  credentials: {{lake: {{identity: "{ROLE}", scope: "s3://lake"}}}}
  service_credentials: {{queue: {{identity: "{ROLE}"}}}}
  locations: {{managed: {{url: "s3://lake/managed", credential: lake, purpose: managed-storage}}}}
catalogs:
  Shop: {{owner: platform, managed_location: "s3://lake/managed/shop", read_only_workspaces: [4200], comment: Sales}}
"""
State = dict[str, Any]


@dataclass
class Run:
    code: int
    output: str
    state: State
    calls: list[dict[str, Any]]

    def writes(self) -> list[dict[str, Any]]:
        return [call for call in self.calls if "--json" in call["words"]]

    def must(self, *, succeed: bool, say: str = "") -> "Run":
        require((self.code == 0) == succeed and say in self.output, f"exit {self.code}, `{say}`?\n{self.output}")
        return self


def small(*replacements: tuple[str, str]) -> Spec:
    text = SMALL
    for old, new in replacements:
        require(old in text, f"the spec has no {old}")
        text = text.replace(old, new)
    return dict(yaml.safe_load(text))


def empty_workspace(workspace: int = 4100) -> State:
    held = {"admins": [CREATE], "users": [], "users-clone-2026-09-14": ["workspace-access", CREATE], GROUP: [CREATE]}
    groups = [
        {"id": str(number), "displayName": name, "entitlements": [{"value": value} for value in values]}
        for number, (name, values) in enumerate(held.items())
    ]
    settings = {"workspace": str(workspace), "iam_is_ready": True, "is_admin": True, "locked_groups": []}
    return settings | {"groups": groups, "securables": {}, "bindings": {}}


def run(folder: Path, state: State, environment: str = "default", **variables: str) -> Run:
    """Also holds each call to the SDK's fields, and each write that succeeds to changing something."""
    home = folder.parent
    stand_in = Path(__file__).with_name("_databricks.py").read_text()
    write_program(home / "databricks", f"#!{sys.executable} -IS\n{stand_in}")
    (home / "calls").write_text("")
    (home / "state.json").write_text(json.dumps(state))
    env = os.environ | first_on_path(home) | variables
    command = ["bash", str(folder / "api" / environment / "apply.sh"), "--profile", "a b"]
    done = subprocess.run(command, cwd=home, env=env, capture_output=True, text=True, check=False)
    require(not list(home.rglob("ran")), "a name or comment ran as a command")
    require("Traceback" not in done.stderr, done.stderr)
    calls = [json.loads(line) for line in (home / "calls").read_text().splitlines()]
    result = Run(done.returncode, done.stdout + done.stderr, json.loads((home / "state.json").read_text()), calls)
    for call in calls:
        words = call["words"]
        require(words[2:4] == ["--profile", "a b"], f"the flags are missing from {words}")
        if words[0] in APIS:
            known = inspect.signature(getattr(APIS[words[0]], words[1].replace("-", "_"))).parameters
            require(call["body"].keys() <= known.keys(), f"Databricks' SDK does not know all of {call}")
    require(all(call["changed"] or call["failed"] for call in result.writes()), f"a call changed nothing: {calls}")
    return result


def settle(folder: Path, state: State, environment: str = "default") -> Run:
    """A run that succeeds, after which another writes nothing."""
    first = run(folder, state, environment).must(succeed=True)
    require(not run(folder, first.state, environment).must(succeed=True).writes(), "a second run wrote")
    return first


def every_failure(folder: Path, start: State) -> State:
    clean, tried = settle(folder, start), 0
    settled = set()
    for number, call in enumerate(clean.calls):
        for reply_lost in ["", "yes"] if call["changed"] else [""]:
            failed = run(folder, start, FAIL_AT=str(number), REPLY_LOST=reply_lost)
            require(failed.code != 0 or failed.state == clean.state, f"the failure of {call} was passed over")
            tried += 1
            # A run depends only on the state, which many failures leave the same.
            if json.dumps(failed.state) not in settled:
                settled.add(json.dumps(failed.state))
                require(settle(folder, failed.state).state == clean.state, f"another state after {call} failed")
    print(f"{tried} failures of {len(clean.calls)} calls leave {len(settled)} states; each converges in one run")
    return clean.state


def groups_and_bindings(folder: Path, applied: State) -> None:
    holders = [group["displayName"] for group in applied["groups"] if {"value": CREATE} in group["entitlements"]]
    require(holders == ["admins"], f"{holders} may create any cluster")
    require(all(one["isolation_mode"].endswith("ISOLATED") for one in applied["securables"].values()), str(applied))
    require(applied["bindings"]["catalog shop"]["4200"] == "BINDING_TYPE_READ_ONLY", str(applied))
    locked = run(folder, empty_workspace() | {"locked_groups": ["2"]})
    locked.must(succeed=False, say='"users-clone-2026-09-14": still holds')
    require(locked.state["securables"] == applied["securables"], "a group held up the securables")
    run(folder, empty_workspace() | {"is_admin": False}).must(succeed=False, say="workspace admin")
    unbound = copy.deepcopy(applied)
    unbound["bindings"] = {key: {} for key in applied["bindings"]}
    require(settle(folder, unbound).state == applied, "what was isolated and not bound stayed so")


def changes_of_the_spec(applied: State) -> None:
    stopping = [
        (("role/lake", "role/other"), "role/other"),
        (("s3://lake/managed", "s3://lake/moved"), "url is s3://lake/managed/"),
        (("managed/shop", "managed/store"), "storage_root is"),
        (("[4100, 4101]", "[4100]"), "does not list: 4101"),
        (("[4200]", "[]"), "does not list: 4200"),
    ]
    for change, message in stopping:
        with generated(small(change)) as folder:
            require(not run(folder, applied).must(succeed=False, say=message).writes(), f"{change} was written")
    with generated(small(("Sales", "Orders"), ("[4100, 4101]", "[4100, 4200]"), ("[4200]", "[4101]"))) as folder:
        only_catalog = {key: {"catalog shop": applied[key]["catalog shop"]} for key in ("securables", "bindings")}
        state = settle(folder, applied | only_catalog).state
        require(state["securables"]["catalog shop"]["comment"] == "Orders", "the comment stayed")
        require(state["bindings"]["catalog shop"]["4101"] == "BINDING_TYPE_READ_ONLY", "a workspace still writes")
    shared = small(("workspaces: [4100, 4101]", "environments: {a: {workspaces: [1]}, b: {workspaces: [2]}}"))
    with generated(shared | {"rules": {"unbound-storage": "off"}}) as folder:
        state = settle(folder, settle(folder, empty_workspace(1), "a").state | {"workspace": "2"}, "b").state
        settle(folder, state | {"workspace": "1"}, "a")


def pause_for_iam() -> None:
    clouds = {
        "external id ext-1": small(),
        "uc-1@example.com": small(("cloud: aws", "cloud: gcp"), ("s3:", "gs:"), (f'"{ROLE}"', "null")),
        CONNECTOR: small(
            ("cloud: aws", "cloud: azure"), ("s3://lake", "abfss://lake@a.dfs.core.windows.net"), (ROLE, CONNECTOR)
        ),
    }
    for identity, spec in clouds.items():
        with generated(spec) as folder:
            paused = run(folder, empty_workspace() | {"iam_is_ready": False}).must(succeed=False, say=identity)
            require(len(settle(folder, paused.state | {"iam_is_ready": True}).state["securables"]) == 4, identity)


def names_stay_text() -> None:
    with generated(hostile()) as folder:
        subprocess.run(["shellcheck", *folder.rglob("*.sh")], check=True)
        made = settle(folder, empty_workspace()).state["securables"]
        for kind in ("storage_credential", "external_location", "catalog"):
            require(made[f"{kind} {NAME}"]["comment"].endswith(TEXT), "a comment changed on its way")
        flags = [made[f"external_location {name}"]["read_only"] for name in ("drops", "exchange")]
        require(flags == [True, False], "a read-only flag is wrong")
        jobs = yaml.safe_load((folder / "bundle/jobs.yml").read_text())["targets"]["default"]["resources"]["jobs"]
        for job in jobs.values():
            notified = job["email_notifications"]["on_failure"]
            require(notified == hostile()["governance"]["notify"], "text changed in YAML")
            files = [folder / "bundle" / task["sql_task"]["file"]["path"] for task in job["tasks"]]
            require(all(file.is_file() for file in files), str(job))


def main() -> None:
    with generated(small()) as folder:
        applied = every_failure(folder, empty_workspace())
        groups_and_bindings(folder, applied)
    changes_of_the_spec(applied)
    pause_for_iam()
    names_stay_text()
    with generated(example()) as folder:
        subprocess.run(["shellcheck", *folder.rglob("*.sh")], check=True)
        settle(folder, empty_workspace(example()["environments"]["prod"]["workspaces"][0]), "prod")
    print("changed specs, the pause for cloud IAM on three clouds and odd names hold too; shellcheck is clean")


main()
