"""Holds the Terraform evaluator to OpenTofu: single expressions, then whole modules against their plans."""

import json
import re
import shutil
import tempfile
from pathlib import Path

from _support import REPO, findings, require, tofu, verdicts

FIXTURES = REPO / "tests/cli/adopting/fixtures"


def expressions(scratch: Path) -> None:
    source = Path(shutil.copy(FIXTURES / "expressions.tf", scratch))
    names = re.findall(r"^  (case_\w+) +=", source.read_text(), re.MULTILINE)
    require(bool(names), f"{source.name} has no cases")
    cases = ", ".join(f"{name} = local.{name}" for name in names)
    source.write_text(f'{source.read_text()}\noutput "cases" {{ value = {{ {cases} }} }}\n')
    tofu(scratch, "apply", "-auto-approve")
    theirs = json.loads(tofu(scratch, "output", "-json", "cases"))
    expected = json.loads((FIXTURES / "expressions.json").read_text())
    for name in names:
        require(expected.get(name) == theirs[name], f"OpenTofu gives {name} as {json.dumps(theirs[name])}")
    print(f"{len(names)} groups of expressions agree with OpenTofu")


def as_built_in(resource: re.Match[str]) -> str:
    """The same arguments on OpenTofu's own `terraform_data`, which needs no provider."""
    lines = resource[2].splitlines(keepends=True)
    meta = [line for line in lines if re.match(r"  (count|for_each) +=", line)]
    arguments = [line for line in lines if line not in meta]
    return f'resource "terraform_data" {resource[1]} {{\n{"".join(meta)}input = {{\n{"".join(arguments)}}}\n}}'


def plan_of(module: Path, scratch: Path) -> str:
    shutil.copytree(module, scratch)
    policy = re.compile(r'^resource "databricks_cluster_policy" (\S+) \{\n(.*?)^\}', re.MULTILINE | re.DOTALL)
    for source in scratch.rglob("*.tf"):
        source.write_text(policy.sub(as_built_in, source.read_text()))
    tofu(scratch, "init")
    tofu(scratch, "plan", "-out=plan")
    plan = json.loads(tofu(scratch, "show", "-json", "plan").replace("terraform_data", "databricks_cluster_policy"))
    for resource in plan["resource_changes"]:
        resource["change"] |= {"after": resource["change"]["after"]["input"], "after_unknown": {"id": True}}
    return json.dumps(plan)


def module_against_plan(module: Path, scratch: Path) -> None:
    plan = scratch / f"{module.name}.json"
    plan.write_text(plan_of(module, scratch / module.name))
    compared = verdicts(module, "aws", Path("."), plan)
    planned = len(json.loads(plan.read_text())["resource_changes"])
    require(compared == ["equivalent"] * planned, f"{module.name}: {compared}")

    def judged(path: str) -> list[tuple[str, str, str]]:
        found = findings(module, "--cloud", "aws", path)
        return sorted((f["subject"], f["rule"], f["message"]) for f in found if f["rule"] != "duplicate-key")

    ours, theirs = judged("."), judged(str(plan))
    require(bool(ours) and ours == theirs, f"{module.name}: these differ: {set(ours) ^ set(theirs)}")
    print(f"{module.name}: {planned} policies equal OpenTofu's plan, with the same {len(ours)} findings")


with tempfile.TemporaryDirectory() as temporary:
    for name in ("wrapped", "fragments"):
        module_against_plan(FIXTURES / name, Path(temporary))
with tempfile.TemporaryDirectory() as temporary:
    expressions(Path(temporary))
