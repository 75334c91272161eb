"""The generated fragments validate against the Databricks CLI's JSON Schema, and load in `databricks-bundles`."""

import importlib
import json
import re
import tempfile
from pathlib import Path
from typing import Any

import jsonschema
import yaml
from _support import REPO, SHARED, require, succeed

CLASSES = {"jobs": "Job", "sql_warehouses": "SqlWarehouse", "cluster_policies": "ClusterPolicy"}
TEMPLATES = ["interactive", "single-node", "ml", "job", "pipeline"]
# Python's `re` has no Unicode classes, and the generated references are ASCII.
SCHEMA_TEXT = (SHARED / "corpus/bundle-schema/jsonschema.json").read_text()
SCHEMA_TEXT = SCHEMA_TEXT.replace(r"[\\p{L}\\p{N}]", "[A-Za-z0-9]").replace(r"\\p{L}", "[A-Za-z]")
VALIDATOR = jsonschema.Draft202012Validator(json.loads(SCHEMA_TEXT))


def every_template(cloud: str) -> str:
    personas = {
        template.replace("-", "_"): {"template": template, "groups": ["team"], "node_types": {"category": "general"}}
        | ({"reason": "A native library."} if template in ("job", "pipeline") else {})
        for template in TEMPLATES
    }
    return yaml.safe_dump(
        {
            "version": 1,
            "cloud": cloud,
            "environments": {"dev": {}, "prod": {}},
            "tags": {"domain": "sales", "environment": "${env}"},
            "personas": personas,
            "warehouses": {"bi": {"groups": ["team"]}, "pro": {"serverless": False, "auto_stop_mins": 20}},
        }
    )


def validate(name: str, document: dict[str, Any]) -> None:
    error = jsonschema.exceptions.best_match(VALIDATOR.iter_errors(document))
    require(error is None, f"{name} does not fit the schema: {error}")


def load(kind: str, name: str, body: dict[str, Any]) -> None:
    loaded = getattr(importlib.import_module(f"databricks.bundles.{kind}"), name).from_dict(body)
    require(
        set(loaded.as_dict()) == {key for key, value in body.items() if value not in ([], {})},
        f"{name} lost fields of {body}",
    )


def use_cluster(name: str, cluster: dict[str, Any], is_pipeline: bool) -> None:
    """A variable's value has no type until it stands in a resource."""
    if is_pipeline:
        validate(name, {"resources": {"pipelines": {"p": {"clusters": [cluster]}}}})
        load("pipelines", "Pipeline", {"name": "p", "clusters": [cluster]})
    else:
        validate(name, {"resources": {"clusters": {"c": cluster}}})
        load("jobs", "Job", {"name": "j", "job_clusters": [{"job_cluster_key": "k", "new_cluster": cluster}]})


def check(spec: str) -> int:
    count = 0
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        (root / "brickguard.yml").write_text(spec)
        (root / "databricks.yml").write_text("bundle: {name: a}\ninclude: [generated/bundle/*.yml]\n")
        succeed(root, "generate")
        for path in sorted((root / "generated/bundle").glob("*.yml")):
            require(bool(re.search(r"CLI[^\d]*v\d+\.\d+", path.read_text())), f"{path.name} names no CLI version")
            fragment = yaml.safe_load(path.read_text())
            for section in [fragment, *fragment.get("targets", {}).values()]:
                section.get("resources", {}).pop("cluster_policies", None)  # Newer than the schema.
            validate(path.name, fragment)
        for target in ("dev", "prod"):
            bundle = json.loads(succeed(root, "resolve", "-t", target))
            for kind, resources in bundle["resources"].items():
                for body in resources.values():
                    added = ("deployment", "edit_mode", "format")  # By the CLI, after Python has run.
                    load(kind, CLASSES[kind], {key: value for key, value in body.items() if key not in added})
                    count += 1
            for name, variable in bundle["variables"].items():
                if name.endswith("_cluster"):
                    use_cluster(name, variable["value"], is_pipeline=name == "pipeline_cluster")
                    count += 1
    return count


specs = [(REPO / "examples/spec/brickguard.yml").read_text(), *map(every_template, ("aws", "azure", "gcp"))]
counts = [check(spec) for spec in specs]
require(all(counts), "a spec generated no resources")
print(f"{sum(counts)} resources and cluster variables of {len(specs)} specs validate and load")
