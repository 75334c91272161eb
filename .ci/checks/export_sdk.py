"""Audits a workspace built from the Databricks SDK's types: sound, through the export script, and with planted faults."""

import json
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from _estate import SPEC, Estate, can_use, grant
from _support import REPO, brickguard, first_on_path, require, succeed, write_program
from databricks.sdk.service import catalog as uc
from databricks.sdk.service import compute, iam

PROFILE = "arn:aws:iam::123456789012:instance-profile/lake"
CREATES = [iam.ComplexValue(value="allow-cluster-create")]
# It answers the list and get commands that the estate names, and fails on any other.
STAND_IN = """#!/usr/bin/env bash
words="${*:3}"
words="${words/ --max-results 1000/}"
exec cat "$(dirname "$0")/${words/ -- / }"
"""


def change(target: object, **fields: object) -> None:
    for name, value in fields.items():
        require(hasattr(target, name), f"the SDK's {type(target).__name__} has no {name}")
        setattr(target, name, value)


def job_cluster(estate: Estate, at: int) -> object:
    settings = estate.jobs[at].settings
    return settings and settings.tasks and settings.tasks[0].new_cluster


def loosen(estate: Estate) -> None:
    definition = json.loads(estate.policies[0].definition or "")
    change(estate.policies[0], definition=json.dumps(definition | {"autotermination_minutes": {"type": "unlimited"}}))


Fault = Callable[[Estate], object]
FAULTS: list[tuple[Fault, list[str]]] = [
    (lambda e: change(e.groups["users"], entitlements=CREATES), ["unrestricted-cluster-create users"]),
    (lambda e: change(e.users[1], entitlements=CREATES), ["unrestricted-cluster-create b@example.com"]),
    (lambda e: change(e.cluster, policy_id=None), ["policy-missing shared"]),
    (lambda e: change(e.cluster, autotermination_minutes=120), ["policy-violation shared"]),
    (lambda e: change(e.cluster, autotermination_minutes=None), ["policy-violation shared"]),
    (lambda e: change(e.cluster, custom_tags={"domain": "sales"}), ["policy-violation shared"]),
    (
        lambda e: change(e.cluster, aws_attributes=compute.AwsAttributes(instance_profile_arn=PROFILE)),
        ["instance-profile shared"],
    ),
    (lambda e: e.profiles.append(compute.InstanceProfile(PROFILE)), [f"instance-profile {PROFILE}"]),
    (lambda e: change(job_cluster(e, 0), num_workers=5, node_type_id="m5.large"), ["policy-violation job1/load"]),
    (lambda e: change(job_cluster(e, 1), policy_id=None), ["classic-compute job2/load", "policy-missing job2/load"]),
    (lambda e: change(e.pipeline, node_type_id="i3.xlarge"), ["policy-violation feed/default"]),
    (lambda e: change(e.warehouse, auto_stop_mins=0), ["drift bi-prod", "warehouse-auto-stop bi-prod"]),
    (lambda e: change(e.warehouse, cluster_size="Large"), ["drift bi-prod"]),
    (loosen, ["auto-termination analyst", "drift analyst"]),
    (lambda e: change(e.policies[0], max_clusters_per_user=9), ["drift analyst"]),
    (lambda e: e.permissions["ETL"].append(can_use("users")), ["drift etl"]),
    (
        lambda e: e.permissions["OWN"].append(can_use("users")),
        [
            f"{rule} Personal Compute"
            for rule in ("access-mode", "auto-termination", "node-type-unrestricted", "required-tag", "unbounded-size")
        ],
    ),
    (lambda e: change(e.volume, owner="b@example.com"), ["drift shop.gold.files"]),
    (lambda e: change(e.tables["gold"][0], columns=[uc.ColumnInfo(name="email")]), ["drift shop.gold.people"]),
    (lambda e: e.grants["schema shop.gold"].append(grant("stewards", "MODIFY")), ["drift shop.gold"]),
    (
        lambda e: e.grants["external_location managed"].append(grant("analysts", "READ_FILES")),
        ["drift managed", "file-access managed", "mask-bypass managed"],
    ),
    (lambda e: change(e.location, comment=None), ["drift managed", "location-purpose managed"]),
    (lambda e: change(e.pool, min_idle_instances=3), ["idle-pool warm"]),
    (
        lambda e: change(e.run, state=compute.State.RUNNING),
        ["classic-compute job-9-run-1", "policy-missing job-9-run-1"],
    ),
    (lambda e: change(e.credential, isolation_mode=uc.IsolationMode.ISOLATION_MODE_OPEN), ["unbound-storage lake"]),
]


def audited(project: Path, export: Path) -> list[str]:
    done = brickguard(project, "audit", "--format", "json", str(export))
    require(bool(done.stdout) and "hunter2" not in done.stdout, f"no report, or a secret in it:\n{done.stderr}")
    return sorted({f"{finding['rule']} {finding['subject']}" for finding in json.loads(done.stdout)["findings"]})


def as_printed(command: str, response: dict[str, Any]) -> object:
    """The CLI prints a listing as a bare array."""
    lists = [value for value in response.values() if isinstance(value, list)]
    return next(iter(lists), []) if " list" in command or "get-bindings" in command else response


def through_the_script(project: Path) -> None:
    tools = project / "bin"
    write_program(tools / "databricks", STAND_IN)
    answers = Estate(project).answers()
    for command, (_, response) in answers.items():
        (tools / command).write_text(json.dumps(as_printed(command, response.as_dict())))
    # Each list of grants comes in two pages, and the first has all but one of them.
    for command, (_, response) in answers.items():
        if command.startswith("grants get "):
            held = response.as_dict().get("privilege_assignments", [])
            (tools / command).write_text(json.dumps({"privilege_assignments": held[:-1], "next_page_token": "2"}))
            last_page = tools / command.replace("grants get", "grants get --page-token 2")
            last_page.write_text(json.dumps({"privilege_assignments": held[-1:]}))

    def export(name: str) -> subprocess.CompletedProcess[str]:
        env = os.environ | first_on_path(tools) | {"ACCOUNT_PROFILE": ""}
        script = REPO / "scripts/export-workspace.sh"
        return subprocess.run([script, name], cwd=project, env=env, capture_output=True, text=True, check=False)

    done = export("whole")
    require(done.returncode == 0, f"the script failed:\n{done.stderr}")
    saved = {str(path.relative_to(project / "whole"))[: -len(".json")] for path in (project / "whole").rglob("*.json")}
    require(saved == {name for name, _ in answers.values()}, f"the script saved {sorted(saved)}")
    require(audited(project, project / "whole") == [], f"the sound estate has {audited(project, project / 'whole')}")
    require(export("whole").returncode == 2, "the script wrote over an older export")
    (tools / "tables list --omit-properties shop gold").unlink()
    require(export("partial").returncode == 1, "the script hid a command that failed")
    require("unchecked partial/tables/shop.gold.json" in audited(project, Path("partial")), "the gap was not named")
    print(f"the script ran {len(answers)} list and get commands, and its export is clean")


def planted(project: Path) -> None:
    sound: tuple[Fault, list[str]] = (lambda _: None, [])
    for number, (plant, expected) in enumerate([sound, *FAULTS]):
        estate, export = Estate(project), project / f"export{number}"
        plant(estate)
        estate.write(export)
        found = audited(project, export)
        require(found == expected, f"fault {number}: expected {expected}, found {found}")
    print(f"the sound estate is clean, and each of {len(FAULTS)} planted faults is found")


with tempfile.TemporaryDirectory() as temporary:
    root = Path(temporary)
    (root / "brickguard.yml").write_text(SPEC)
    succeed(root, "generate")
    planted(root)
    through_the_script(root)
