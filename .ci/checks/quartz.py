"""`job-invalid` refuses exactly the cron expressions that Quartz refuses, and tests/quartz-runs.txt holds Quartz's counts.

`--write` brings that file in step.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from _support import REPO, findings, require

JAVA = Path(os.environ["JAVA_HOME"]) / "bin/java"
JAR = Path(os.environ["QUARTZ"]) / "usr/share/java/quartz2.jar"
RUNS = REPO / "tests/quartz-runs.txt"
HEADER = "# How often Quartz 2.3 fires each expression in 2027. Written by .ci/checks/quartz.py.\n"
MONTHS = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"]
DAYS = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"]
rng = random.Random(17)


def ask_quartz(expressions: list[str], *arguments: str) -> list[str]:
    command = [str(JAVA), "-cp", str(JAR), str(Path(__file__).with_name("Quartz.java")), *arguments]
    done = subprocess.run(command, input="\n".join(expressions) + "\n", capture_output=True, text=True, check=True)
    return done.stdout.splitlines()


def field(least: int, most: int, names: list[str] | None = None) -> str:
    def term() -> str:
        first, last, step = rng.randint(least, most), rng.randint(least, most), rng.randint(1, min(most, 12))
        forms = ["*", f"{first}", f"{first}-{last}", f"{first}/{step}", f"*/{step}", f"{first}-{last}/{step}"]
        if names:
            forms += [rng.choice(names), f"{rng.choice(names)}-{rng.choice(names)}", rng.choice(names).lower()]
        return rng.choice(forms)

    return ",".join(term() for _ in range(rng.choice([1, 1, 1, 2, 3])))


def dates() -> list[str]:
    day, weekday = rng.randint(1, 28), rng.choice([str(rng.randint(1, 7)), rng.choice(DAYS)])
    of_month = rng.choice([field(1, 31), field(1, 31), "L", "LW", f"L-{day % 20}", f"{day}W"])
    of_week = rng.choice([field(1, 7, DAYS), field(1, 7, DAYS), "L", f"{weekday}L", f"{weekday}#{rng.randint(1, 5)}"])
    of_month, of_week = rng.choice([(of_month, "?"), ("?", of_week)])
    year = rng.choice([[], [], [], ["*"], ["2027"], ["2026-2030"], ["2025/2"], ["2028"]])
    return [of_month, rng.choice(["*", field(1, 12, MONTHS)]), of_week, *year]


def mistyped(expression: str) -> str:
    """One slip: a field is dropped, added or replaced, or a character is."""
    words = expression.split(" ")
    at = rng.randrange(len(words))
    odd = ["*", "?", "0", "7", "8", "13", "24", "32", "60", "99", "0/60", "*/24", "*/0", "L", "1,L", "MONDAY", "@daily"]
    slip = rng.randrange(6)
    if slip < 3:
        words[at : at + (slip != 0)] = [] if slip == 1 else [rng.choice(odd)]
    else:
        cut = rng.randint(0, len(words[at]))
        new = "" if slip == 3 else rng.choice("0123456789*?/-,#LWCX+. ")
        words[at] = words[at][:cut] + new + words[at][cut + (slip != 4) :]
    return " ".join(words)


counted = [" ".join(["0", rng.choice(["0", "15,45"]), rng.choice(["6", "22-1", "0/12"]), *dates()]) for _ in range(400)]
table = HEADER + "".join(f"{runs} {text}\n" for runs, text in zip(ask_quartz(counted, "count"), counted, strict=True))
if "--write" in sys.argv:
    RUNS.write_text(table)
require(RUNS.read_text() == table, f"{RUNS.name} differs from what Quartz counts")

expressions = []
for _ in range(6000):
    expression = " ".join([field(0, 59), field(0, 59), field(0, 23), *dates()])
    for _ in range(rng.choice([0, 1, 1, 2, 3])):
        expression = mistyped(expression)
    expressions.append(expression)
valid = [answer == "true" for answer in ask_quartz(expressions)]

jobs = {
    f"job_{at}": {"schedule": {"quartz_cron_expression": expression, "timezone_id": "UTC"}}
    for at, expression in enumerate(expressions)
}
with tempfile.TemporaryDirectory() as directory:
    bundle = {"bundle": {"name": "cron"}, "resources": {"jobs": jobs}}
    (Path(directory) / "databricks.yml").write_text(json.dumps(bundle, indent=1))
    found = findings(Path(directory))
refused = {each["subject"] for each in found if each["rule"] == "job-invalid" and each["severity"] == "error"}
differing = [
    f"{expression!r}: Quartz {'reads' if is_valid else 'refuses'} it"
    for key, expression, is_valid in zip(jobs, expressions, valid, strict=True)
    if is_valid == (key in refused)
]
require(not differing, f"{len(differing)} expressions differ:\n" + "\n".join(differing[:20]))
require(min(sum(valid), len(refused)) > 1500, "too few expressions of one kind")
print(f"{len(expressions)} expressions agree with Quartz: {sum(valid)} valid, {len(refused)} not")
