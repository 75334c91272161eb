"""The example spec generates the same bytes twice and checks clean, and its policies load in Databricks' types."""

import json
import tempfile
from pathlib import Path

import jsonschema
import yaml
from _support import REPO, findings, require, succeed
from databricks.bundles.cluster_policies import ClusterPolicy

SPEC = (REPO / "examples/spec/brickguard.yml").read_text()


def generated(root: Path, spec: str) -> dict[Path, bytes]:
    root.mkdir()
    (root / "brickguard.yml").write_text(spec)
    succeed(root, "generate")
    succeed(root, "check", "--strict")
    return {path.relative_to(root): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def load_policies(root: Path) -> int:
    targets = yaml.safe_load((root / "generated/bundle/policies.yml").read_text())["targets"]
    policies = {env: target["resources"]["cluster_policies"] for env, target in targets.items()}
    resources = [(env, key, body) for env in policies for key, body in policies[env].items()]
    require(bool(resources), f"{root.name} has no policies")
    for env, key, body in resources:
        bare = json.loads((root / f"generated/policies/{env}/{key}.json").read_text())
        require(ClusterPolicy.from_dict(body).as_dict() == body, f"{env}/{key} lost fields")
        require(body["definition"] == bare, f"{env}/{key} differs between the fragment and its file")
    return len(resources)


with tempfile.TemporaryDirectory() as scratch:
    root = Path(scratch)
    require(generated(root / "one", SPEC) == generated(root / "two", SPEC), "two runs differ")
    count = load_policies(root / "one")
    schema = json.loads((REPO / "schemas/spec.schema.json").read_text())
    jsonschema.validate(json.loads(json.dumps(yaml.safe_load(SPEC), default=str)), schema)

    (root / "one/brickguard.yml").write_text(SPEC.replace("cloud: azure", "cloud: aws"))
    wrong = [found for found in findings(root / "one") if found["rule"] == "node-type-wrong-cloud"]
    require(len(wrong) == SPEC.count("Standard_"), f"not one finding for each Azure type: {wrong}")
    require(all("the closest match on AWS" in found["help"] for found in wrong), f"no suggestion: {wrong}")

    for cloud in ("aws", "azure", "gcp"):
        spec = {key: value for key, value in yaml.safe_load(SPEC).items() if key in ("version", "tags", "guardrails")}
        selecting = {"data_engineer": yaml.safe_load(SPEC)["personas"]["data_engineer"]}
        generated(root / cloud, yaml.safe_dump(spec | {"cloud": cloud, "personas": selecting}))
        count += load_policies(root / cloud)
print(f"the example is stable and clean, and {count} policies load in ClusterPolicy.from_dict")
