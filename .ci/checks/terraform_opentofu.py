"""Holds the expected values of the Terraform expression tests to what OpenTofu computes."""

import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from _support import REPO, require

FIXTURES = REPO / "tests/cli/adopting/fixtures"


def tofu(directory: Path, *arguments: str) -> str:
    done = subprocess.run(["tofu", *arguments], cwd=directory, capture_output=True, text=True, check=False)
    require(done.returncode == 0, f"tofu {arguments} failed:\n{done.stderr}")
    return done.stdout


def expressions(scratch: Path) -> None:
    source = Path(shutil.copy(FIXTURES / "expressions.tf", scratch))
    names = re.findall(r"^  (case_\w+) +=", source.read_text(), re.MULTILINE)
    cases = ", ".join(f"{name} = local.{name}" for name in names)
    source.write_text(f'{source.read_text()}\noutput "cases" {{ value = {{ {cases} }} }}\n')
    tofu(scratch, "apply", "-auto-approve")
    theirs = json.loads(tofu(scratch, "output", "-json", "cases"))
    expected = json.loads((FIXTURES / "expressions.json").read_text())
    for name in names:
        require(expected.get(name) == theirs[name], f"OpenTofu gives {name} as {json.dumps(theirs[name])}")
    print(f"{len(names)} groups of expressions agree with OpenTofu")


with tempfile.TemporaryDirectory() as temporary:
    expressions(Path(temporary))
