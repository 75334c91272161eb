"""Runs an instrumented brickguard on typical work, for scripts/build-optimized.sh.

The work is seeded inputs, the rules' examples, the worked example and any further directories, which are only read.
"""

import argparse
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import inputs
import workload

REPO = Path(__file__).resolve().parent.parent
# The benchmarks use seed 1, so they measure inputs that the build has not seen.
FIRST_SEED = 1001
CHECK = "check --cloud aws"


class Lesson(NamedTuple):
    make: inputs.Maker
    size: int
    commands: list[str]


def azure_policies(root: Path, count: int, rng: random.Random) -> None:
    workload.write(root, count, rng.randrange(FIRST_SEED, 1 << 32))


LESSONS = [
    Lesson(azure_policies, 3000, ["check --cloud azure --format json", "check --cloud azure"]),
    Lesson(inputs.policies, 1000, [CHECK, "list policies --cloud aws", "snapshot --accept --cloud aws", "snapshot"]),
    Lesson(inputs.faulty, 200, [f"{CHECK} --format {name}" for name in ("text", "json", "sarif", "github", "junit")]),
    Lesson(inputs.monorepo, 3000, [CHECK]),
    Lesson(inputs.changed, 500, ["diff old new", "diff old new --format markdown"]),
    Lesson(inputs.bundle, 1000, [CHECK, "list jobs --cloud aws"]),
    Lesson(inputs.sql, 3000, [CHECK, "list grants --cloud aws", "who-can SELECT lake.s0.t0 --cloud aws"]),
    Lesson(inputs.terraform, 500, [CHECK]),
    Lesson(inputs.plan, 200, [f"{CHECK} plan.json"]),
    Lesson(inputs.personas, 100, ["generate", "check"]),
    Lesson(inputs.tables, 1000, ["generate", "check"]),
    Lesson(inputs.export, 1000, ["audit --cloud aws ."]),
]


def run(command: list[str], directory: Path, worst_exit: int) -> None:
    done = subprocess.run(command, cwd=directory, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if not 0 <= done.returncode <= worst_exit:
        sys.exit(f"{command} in {directory} exited with {done.returncode}:\n{done.stderr.decode(errors='replace')}")


def play(example: Path, directory: Path) -> None:
    """Writes the page's `file=` blocks and runs its commands, from top to bottom."""
    for info, body in re.findall(
        r"^```(.*?)\n(.*?)^```", example.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    ):
        if name := re.search(r"file=(\S+)", info):
            (directory / name[1]).parent.mkdir(parents=True, exist_ok=True)
            (directory / name[1]).write_bytes(body.encode())
        elif info.startswith("console"):
            for line in re.findall(r"^\$ (.*)", body, re.MULTILINE):
                # By its path, or Windows would start WSL's bash.
                run([shutil.which("bash") or "bash", "-c", line], directory, worst_exit=2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("brickguard", type=Path)
    parser.add_argument("directories", type=Path, nargs="*", help="each is checked as one repository")
    args = parser.parse_args()
    binary = args.brickguard.resolve()
    os.environ["PATH"] = f"{binary.parent}{os.pathsep}{os.environ['PATH']}"
    # The profile's counters are not atomic, so threads would lose each other's counts.
    os.environ["RAYON_NUM_THREADS"] = "1"
    for seed, lesson in enumerate(LESSONS, FIRST_SEED):
        with tempfile.TemporaryDirectory() as scratch:
            lesson.make(Path(scratch), lesson.size, random.Random(seed))
            for line in lesson.commands:
                run([str(binary), *line.split()], Path(scratch), worst_exit=1)
    examples = sorted((REPO / "examples").rglob("*.md"))
    for example in examples:
        with tempfile.TemporaryDirectory() as scratch:
            play(example, Path(scratch))
    directories = [REPO / "policies", *args.directories]
    for directory in directories:
        # A repository may hold nothing to check, which is exit 2.
        for line in ("check", f"{CHECK} --format json"):
            run([str(binary), *line.split()], directory, worst_exit=2)
    print(f"Trained on {len(LESSONS)} seeded inputs, {len(examples)} examples and {len(directories)} directories.")


if __name__ == "__main__":
    main()
