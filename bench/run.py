"""Times every command and output format on seeded inputs, with peak memory. Prints a Markdown table.

Needs a release build, git, and Linux or macOS. `--sqlfluff` also races SQL `check` against `sqlfluff parse`.
"""

import argparse
import multiprocessing
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import editor
import inputs
from inputs import Maker

CHECK = "check --cloud aws"
FORMATS = ["text", "json", "sarif", "github", "junit"]
# Each input with its commands, in the order that they run. `a; b` removes the path `a` before each run of `b`.
CASES: list[tuple[Maker, list[str]]] = [
    (
        inputs.policies,
        [
            CHECK,
            "list policies --cloud aws",
            "lsp --cloud aws",
            "snapshot --accept --cloud aws",
            "snapshot",
            "brickguard.yml; import --cloud aws .",
        ],
    ),
    (
        inputs.faulty,
        [
            *(f"{CHECK} --format {name}" for name in FORMATS),
            f"../baseline; {CHECK} --write-baseline ../baseline",
            f"{CHECK} --baseline ../baseline",
            f"{CHECK} --fix",
        ],
    ),
    (inputs.monorepo, [CHECK]),
    (
        inputs.changed,
        [*(f"diff old new --format {name}" for name in ("text", "json", "markdown")), "-C new diff --base HEAD"],
    ),
    (inputs.bundle, [CHECK, "list jobs --cloud aws", "resolve -t t0"]),
    (inputs.ten_targets, [CHECK]),
    (inputs.bundled, [CHECK]),
    (inputs.sql, [CHECK]),
    (inputs.terraform, [CHECK]),
    (inputs.one_root, [CHECK]),
    (inputs.tfvars, [CHECK]),
    (inputs.shared_tfvars, [CHECK]),
    (inputs.plan, [f"{CHECK} plan.json"]),
    (inputs.personas, ["generated; generate", "check"]),
    (inputs.teams, ["generated; generate", "check"]),
    (inputs.tables, ["generated; generate", "check"]),
    (inputs.estate, ["check", "who-can SELECT lake.s0.t0", "list grants --principal u0a@example.com"]),
    (inputs.export, ["audit --cloud aws ."]),
]
# One spec, plan, snapshot or root module cannot hold 100,000 policies within the limits.
MOST_IN_ONE = 10_000
IN_ONE = (inputs.personas, inputs.teams, inputs.plan, inputs.one_root)
FIXED = [
    "brickguard.yml; init --cloud aws",
    "skus list",
    "skus match m5d.xlarge --cloud gcp",
    "explain drift",
    "schema spec",
]


def run(command: list[str], root: Path) -> tuple[float, float]:
    """Seconds, and peak megabytes. For `lsp`, the seconds are those of one keystroke."""
    start, stream = time.perf_counter(), subprocess.PIPE if "lsp" in command else subprocess.DEVNULL
    process = subprocess.Popen(command, cwd=root, stdin=stream, stdout=stream, stderr=subprocess.DEVNULL)
    keystroke = editor.type_in(process, root) if "lsp" in command else None
    _, status, usage = os.wait4(process.pid, 0)
    seconds, process.returncode = keystroke or time.perf_counter() - start, os.waitstatus_to_exitcode(status)
    if process.returncode not in ((0, 1) if {"check", "audit"} & set(command) else (0,)):
        sys.exit(f"{command} exited with {process.returncode}")
    return seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def measure(binary: str, line: str, root: Path, runs: int) -> tuple[float, float]:
    """The median. A command that changes its input, or that takes over 15 seconds, runs once."""
    stale, _, arguments = line.rpartition("; ")
    results: list[tuple[float, float]] = []
    # So that the command waits for no earlier write, and finds every file in the cache.
    os.sync()
    subprocess.run(["grep", "-rc", "^$", root], stdout=subprocess.DEVNULL, check=False)
    while len(results) < (1 if "--fix" in line else runs) and not any(seconds > 15 for seconds, _ in results):
        if stale:
            subprocess.run(["rm", "-rf", stale], cwd=root, check=True)
        results.append(run([binary, *arguments.split()], root))
    return statistics.median(seconds for seconds, _ in results), max(megabytes for _, megabytes in results)


def make(maker: Maker, root: Path, count: int, seed: int) -> None:
    """In another process, since a child's peak memory starts at its parent's."""
    process = multiprocessing.Process(target=maker, args=(root, count, random.Random(seed)))
    process.start()
    process.join()
    if process.exitcode:
        sys.exit(f"could not make {maker.__name__}")


def cell(seconds: float, megabytes: float) -> str:
    return f"{seconds * 1000:.0f} ms, {megabytes:.0f} MB" if seconds < 1 else f"{seconds:.1f} s, {megabytes:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("brickguard", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 200, 10_000, 100_000])
    parser.add_argument("--only", nargs="+", choices=[maker.__name__ for maker, _ in CASES])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--sqlfluff", action="store_true")
    args = parser.parse_args()
    binary = str(args.brickguard.resolve())
    print(
        "| Input | Command |"
        + "".join(f" {size:,} |" for size in args.sizes)
        + "\n|---|---|"
        + "---|" * len(args.sizes)
    )
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch) / "input"
        for maker, lines in (case for case in CASES if not args.only or case[0].__name__ in args.only):
            cells: dict[str, str] = dict.fromkeys(lines, "")
            for size in args.sizes:
                make(maker, root, size, args.seed)
                for line in lines:
                    is_one = maker in IN_ONE or "import" in line or "snapshot" in line
                    fits = size <= MOST_IN_ONE or not is_one
                    cells[line] += f" {cell(*measure(binary, line, root, args.runs))} |" if fits else " |"
                shutil.rmtree(root)
            for line, row in cells.items():
                print(f"| {maker.__name__} | `{line.rpartition('; ')[2]}` |{row}", flush=True)
        root.mkdir()
        for line in [] if args.only else FIXED:
            print(f"| none | `{line.rpartition('; ')[2]}` | {cell(*measure(binary, line, root, args.runs))} |")
        if args.sqlfluff:
            make(inputs.sql, root, 200, args.seed)
            ours, theirs = (
                measure(binary, CHECK, root, args.runs),
                run(["sqlfluff", "parse", "-d", "databricks", "."], root),
            )
            print(
                f"\n200 tables of SQL: {cell(*ours)}; sqlfluff {cell(*theirs)}; {theirs[0] / ours[0]:.0f} times as fast"
            )


if __name__ == "__main__":
    main()
