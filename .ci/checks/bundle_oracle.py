"""`resolve` gives what the Databricks CLI is recorded to give, and fails where it failed."""

import json
from pathlib import Path
from typing import Any

from _support import SHARED, brickguard, require


def follow(document: str, pointer: str) -> object:
    tree = json.loads(document)
    for step in pointer.split("/")[1:]:
        tree = tree[int(step)] if isinstance(tree, list) else (tree or {}).get(step)
    return tree


def disagreement(root: Path, run: dict[str, Any]) -> str | None:
    target = ["-t", run["target"]] if run["target"] else []
    variables = [f"--var={name}={value}" for name, value in run["vars"].items()]
    done = brickguard(root, "resolve", *target, *variables, env=run["env"])
    if done.returncode != (1 if "error" in run else 0):
        return f"exit {done.returncode}; recorded: {run.get('error', 'success')}\n{done.stderr}"
    if "error" in run:
        return None
    # The values that a case allows to differ are compared too, but for paths, which stay as they are written.
    found = json.dumps(follow(done.stdout, run["pointer"]), sort_keys=True).replace('"./', '"')
    recorded = json.dumps(run["expect"], sort_keys=True)
    return None if found == recorded else f"{run['pointer']} is\n{found}\nrecorded:\n{recorded}"


runs = 0
cases = sorted((SHARED / "corpus/bundle-oracle").glob("*/case.json"))
for path in cases:
    case = json.loads(path.read_text())
    for run in case["runs"]:
        fault = disagreement(path.parent / case.get("root", ""), run)
        require(fault is None, f"{path.parent.name}: {fault}")
        runs += 1
require(runs > 0, "no cases found")
print(f"{runs} runs of {len(cases)} cases agree")
