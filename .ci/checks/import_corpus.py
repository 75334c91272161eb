"""Each public policy goes through `import` and `generate`, and `diff` then finds it equivalent."""

import shutil
import tempfile
from pathlib import Path

from _support import SHARED, brickguard, manifest, require, succeed, verdicts

CORPUS = SHARED / "corpus/policies"
# By the end of a file's name: what `import` must say in refusing it. Model-labelled.
REFUSED = {
    "policy.json.tpl": "not valid JSON",
    "default-policy.json": "its rule for `dbus_per_hour` is not valid",
    "policy_family_overrides.databricks.yml": "the family `personal-vm` is not among the files",
    "governance-os__cluster-policy.json": "its rule for `node_type_id` is not valid",
    "dab-training__cluster_policies.yml": "the file holds no policy",
    "clusterpolicy.yaml": "a file of a kind that brickguard does not read",
}


def round_trip(name: str, cloud: str, scratch: Path) -> int:
    """Returns how many policies the file holds, or 0 if it is refused."""
    old = scratch / "old" / ("databricks.yml" if name.endswith(".databricks.yml") else name)
    new = scratch / "new"
    old.parent.mkdir()
    new.mkdir()
    shutil.copyfile(CORPUS / name, old)
    done = brickguard(new, "import", "--cloud", cloud, str(old))
    refusal = next((message for end, message in REFUSED.items() if name.endswith(end)), None)
    if refusal:
        require(done.returncode == 1 and refusal in done.stdout and not any(new.iterdir()), f"{name}:\n{done.stdout}")
        return 0
    require(done.returncode == 0, f"{name}:\n{done.stdout}{done.stderr}")
    succeed(new, "generate")
    generated = list((new / "generated/policies/default").iterdir())
    # Several policies are matched by name, which the spec has and a bare definition lacks.
    after = generated[0] if len(generated) == 1 else new
    found = verdicts(scratch, cloud, old, after)
    require(found == ["equivalent"] * len(generated), f"{name}: {found}")
    return len(found)


counts = []
for row in manifest(CORPUS):
    with tempfile.TemporaryDirectory() as temporary:
        counts.append(round_trip(row["file"], row["cloud"].replace("any", "aws"), Path(temporary)))
require(counts.count(0) == len(REFUSED), "a refusal names no file")
print(f"{sum(counts)} policies in {len(counts) - len(REFUSED)} files are equivalent; {len(REFUSED)} files are refused")
