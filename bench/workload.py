"""The race's input: seeded Azure policies, and the faults that were planted in them."""

import json
import random
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from inputs import catalog, fixed

RULES = [
    "auto-termination",
    "access-mode",
    "required-tag",
    "node-type-unrestricted",
    "node-type-wrong-cloud",
    "node-type-unknown",
]
# For each rule, so that about one policy in nine has a fault.
FAULT_RATE = 0.02
Policy = dict[str, dict[str, Any]]


class Fault(NamedTuple):
    folder: str
    rule: str


def usable_types(cloud: str) -> list[str]:
    """Those that Databricks offers and that need no GPU runtime."""
    return [row["node_type_id"] for row in catalog(cloud) if row["databricks"] == "yes" and row["gpus"] in ("", "0")]


def cloud_of_each_type() -> dict[str, str]:
    return {row["node_type_id"]: cloud for cloud in ("aws", "gcp", "azure") for row in catalog(cloud)}


def sound_policy(rng: random.Random, types: list[str]) -> Policy:
    hidden = {"type": "forbidden", "hidden": True}
    policy: Policy = {
        "cluster_type": fixed("all-purpose"),
        "autotermination_minutes": fixed(rng.choice([10, 20, 30])),
        "data_security_mode": fixed("SINGLE_USER"),
        "spark_version": {"type": "unlimited", "defaultValue": "auto:latest-lts"},
        "node_type_id": {"type": "allowlist", "values": rng.sample(types, rng.randint(2, 16))},
        "driver_node_type_id": {"type": "allowlist", "values": rng.sample(types, 2)},
        # Copies, since YAML would write one object that occurs twice as an alias.
        "instance_pool_id": hidden.copy(),
        "driver_instance_pool_id": hidden.copy(),
        "num_workers": {"type": "forbidden"},
        "autoscale.min_workers": fixed(1),
        "autoscale.max_workers": {"type": "range", "maxValue": rng.randint(2, 32), "defaultValue": 2},
        "dbus_per_hour": {"type": "range", "maxValue": rng.randint(200, 400)},
        "custom_tags.domain": fixed(rng.choice(["sales", "finance", "supply"])),
        "custom_tags.environment": fixed(rng.choice(["dev", "test", "prod"])),
        "custom_tags.cost_center": {"type": "regex", "pattern": str(rng.randint(10, 99)) + "[0-9]{2}"},
    }
    options = range(rng.randint(0, 8))
    return policy | {f"spark_conf.spark.app.option{n}": fixed(str(rng.randint(1, 500))) for n in options}


def plant(rule: str, policy: Policy, rng: random.Random, foreign_types: list[str]) -> None:
    drivers = policy["driver_node_type_id"]["values"]
    match rule:
        case "auto-termination":
            policy["autotermination_minutes"] = rng.choice([fixed(0), {"type": "unlimited", "defaultValue": 30}])
        case "access-mode":
            policy["data_security_mode"] = {"type": "allowlist", "values": ["SINGLE_USER", "NONE"]}
        case "required-tag":
            del policy["custom_tags." + rng.choice(["domain", "environment"])]
        case "node-type-unrestricted":
            del policy["node_type_id"]
        case "node-type-wrong-cloud":
            drivers.append(rng.choice(foreign_types))
        case "node-type-unknown":
            drivers.append(f"Standard_D{rng.randrange(301, 399, 2)}ads_v6")


def write(root: Path, count: int, seed: int) -> set[Fault]:
    """Half are JSON and half YAML. Each has a folder of its own, because OPA merges the files of one."""
    rng, azure, aws = random.Random(seed), usable_types("azure"), usable_types("aws")
    planted = set()
    for number in range(count):
        folder, policy = root / f"p{number:06}", sound_policy(rng, azure)
        for rule in RULES:
            if rng.random() < FAULT_RATE:
                plant(rule, policy, rng, aws)
                planted.add(Fault(folder.name, rule))
        folder.mkdir(parents=True)
        if number % 2:
            (folder / "policy.yml").write_text(yaml.dump(policy, Dumper=yaml.CSafeDumper, sort_keys=False))
        else:
            (folder / "policy.json").write_text(json.dumps(policy, indent=2))
    return planted
