"""brickguard knows every cluster attribute, access mode and limit that the pinned `databricks-sdk` has."""

import dataclasses
import inspect
import json
import re
import tempfile
import typing
from collections.abc import Iterator
from pathlib import Path

from _support import brickguard, findings, require
from databricks.sdk.service import compute

# Fields of a request that a policy cannot name, or names otherwise (`cluster_log_conf.type`, `.path` and `.region`).
NOT_IN_POLICIES = re.compile(
    r"policy_id|apply_policy_default_values|cluster_log_conf\..*|init_scripts\.\*\.s3\.(?!destination|region).*"
)


def paths(hint: object, path: str) -> Iterator[str]:
    """Each value below a field, as a policy spells its path."""
    arguments = typing.get_args(hint)
    if typing.get_origin(hint) is typing.Union:
        yield from paths(arguments[0], path)
    elif typing.get_origin(hint) is dict:
        yield f"{path}.key"
    elif typing.get_origin(hint) is list and not path.endswith("alternate_node_type_ids"):
        yield from paths(arguments[0], f"{path}.*")
    elif dataclasses.is_dataclass(hint):
        for name, field in typing.get_type_hints(hint).items():
            yield from paths(field, f"{path}.{name}".lstrip("."))
    else:
        yield path


def accepts(folder: Path, *flags: str) -> bool:
    return brickguard(folder, "check", "--cloud", "aws", *flags).returncode != 2


with tempfile.TemporaryDirectory() as scratch:
    root = Path(scratch)
    wanted = [path for path in paths(compute.ClusterSpec, "") if not NOT_IN_POLICIES.fullmatch(path)]
    rules = {path: {"type": "unlimited", "isOptional": True} for path in [*wanted, "no_such_field"]}
    (root / "policy.json").write_text(json.dumps(rules))
    unknown = [one["attribute"] for one in findings(root) if one["rule"] == "unknown-attribute"]
    require(unknown == ["no_such_field"], f"src/policy/attribute.rs lacks {unknown}")
    for mode in compute.DataSecurityMode:
        require(accepts(root, "--access-mode", mode.value), f"the access mode {mode.value} is unknown")
    require(not accepts(root, "--access-mode", "NO_SUCH_MODE"), "any word passes for an access mode")
    documented = re.findall(r"between\s+(\d+) and (\d+) minutes", inspect.getsource(compute.ClusterSpec))
    least, most = map(int, documented[0])
    accepted = [accepts(root, "--max-idle", str(minutes)) for minutes in (least - 1, least, most, most + 1)]
    require(accepted == [False, True, True, False], f"idle minutes run from {least} to {most}")
    print(f"{len(wanted)} attributes, {len(compute.DataSecurityMode)} access modes and the idle limit agree")
