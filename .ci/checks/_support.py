"""What every check needs: the binary, the corpus, other programs and a way to fail."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

REPO = Path(__file__).resolve().parents[2]
SHARED = Path(os.environ["SHARED"]).resolve()
BRICKGUARD = os.environ["BRICKGUARD"]


def brickguard(cwd: Path, *arguments: str, env: dict[str, str] | None = None) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(
        [BRICKGUARD, *arguments], cwd=cwd, env=os.environ | (env or {}), capture_output=True, text=True, check=False
    )
    require(done.returncode in (0, 1, 2), f"brickguard {arguments} crashed:\n{done.stderr}")
    return done


def succeed(cwd: Path, *arguments: str) -> str:
    done = brickguard(cwd, *arguments)
    require(done.returncode == 0, f"brickguard {arguments} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def report(cwd: Path, *arguments: str) -> dict[str, Any]:
    """What `check` prints as JSON."""
    done = brickguard(cwd, "check", "--format", "json", *arguments)
    require(bool(done.stdout), f"check {arguments} printed no report:\n{done.stderr}")
    return dict(json.loads(done.stdout))


def findings(cwd: Path, *arguments: str) -> list[dict[str, Any]]:
    return list(report(cwd, *arguments)["findings"])


def verdicts(cwd: Path, cloud: str, old: Path, new: Path) -> list[str]:
    """What `diff` says of each policy."""
    compared = json.loads(succeed(cwd, "diff", "--format", "json", "--cloud", cloud, str(old), str(new)))
    return [policy["verdict"] for policy in compared["policies"]]


def manifest(corpus: Path) -> list[dict[str, str]]:
    """A row for each entry in a folder of the corpus."""
    with (corpus / "MANIFEST.tsv").open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def write_program(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


def first_on_path(folder: Path) -> dict[str, str]:
    """The environment in which the folder's programs are found before any others."""
    return {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}


def tofu(directory: Path, *arguments: str) -> str:
    done = subprocess.run(["tofu", *arguments], cwd=directory, capture_output=True, text=True, check=False)
    require(done.returncode == 0, f"tofu {arguments} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def require(condition: bool, message: str) -> None:
    if not condition:
        sys.exit(f"FAILED: {message}")
