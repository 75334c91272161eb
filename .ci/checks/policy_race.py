"""brickguard, conftest, OPA and a plain script all find exactly the planted faults. The times are shown, not judged."""

import subprocess
import sys

from _support import BRICKGUARD, REPO, SHARED, require

for cloud in ("aws", "azure", "gcp"):
    ours, theirs = REPO / f"cloud-catalogs/{cloud}.csv", SHARED / f"reference/skus/{cloud}.csv"
    require(set(theirs.read_text().splitlines()) <= set(ours.read_text().splitlines()), f"{ours.name} lacks rows")
race = [sys.executable, str(SHARED / "bench/race.py"), BRICKGUARD, "--sizes", "1", "500", "--runs", "1"]
require(subprocess.run(race, check=False).returncode == 0, "the race does not accept the findings")
