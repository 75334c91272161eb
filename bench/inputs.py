"""Seeded inputs for the benchmark. Each function fills a directory with about `count` items."""

import csv
import json
import math
import random
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Maker = Callable[[Path, int, random.Random], None]
CATALOGS = Path(__file__).resolve().parent.parent / "cloud-catalogs"


def catalog(cloud: str) -> list[dict[str, str]]:
    return list(csv.DictReader((CATALOGS / f"{cloud}.csv").read_text(encoding="utf-8").splitlines()))


ROWS = [row for row in catalog("aws") if row["databricks"] == "yes" and row["dbu_per_hour"]]
TYPES = [row["node_type_id"] for row in ROWS]
# Any of these can start in one cluster with any other, as `generate` demands of a persona's default cluster.
PLAIN_TYPES = [row["node_type_id"] for row in ROWS if row["gpus"] == "0" and row["arch"] == "x86_64"]
HEAD = {"version": 1, "cloud": "aws", "tags": {"domain": "sales", "environment": "${env}"}}


def write(path: Path, content: str | Json | list[Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, str):
        content = yaml(content) if path.suffix == ".yml" else json.dumps(content, indent=2)
    path.write_text(content)


def yaml(value: object, indent: str = "") -> str:
    if isinstance(value, dict) and value:
        return "".join(f"\n{indent}{key}: {yaml(item, indent + '  ')}" for key, item in value.items())
    if isinstance(value, list) and value:
        return "".join(f"\n{indent}- {yaml(item, indent + '  ')}" for item in value)
    return json.dumps(value)


def fixed(value: object) -> Json:
    return {"type": "fixed", "value": value}


def policy(rng: random.Random, faulty: bool = False, kind: str = "all-purpose") -> Json:
    types = rng.sample(TYPES, rng.randint(1, 12))
    rules = {
        "cluster_type": fixed(kind),
        "data_security_mode": fixed("SINGLE_USER"),
        "node_type_id": {"type": "allowlist", "values": ["m5d.xlarge", *types], "defaultValue": types[0]},
        "driver_node_type_id": {"type": "forbidden"},
        "instance_pool_id": {"type": "forbidden"},
        "worker_node_type_flexibility.alternate_node_type_ids": fixed(""),
        "driver_node_type_flexibility.alternate_node_type_ids": fixed(""),
        "num_workers": {"type": "range", "maxValue": rng.randint(4, 64)},
        "cluster_name": {"type": "regex", "pattern": rf"team{rng.randint(1, 999)}-[\w-]{{1,40}}", "isOptional": True},
        "init_scripts.*.dbfs.destination": {"type": "forbidden"},
        "custom_tags.domain": fixed(rng.choice(["sales", "risk", "supply"])),
        "custom_tags.environment": {"type": "allowlist", "values": ["dev", "prod"]},
    }
    if kind == "all-purpose":
        rules["autotermination_minutes"] = fixed(rng.choice([15, 20, 30]))
    faults: list[Json] = [
        {"autotermination_minutes": {"type": "range", "maxValue": 120}},
        {"data_security_mode": {"type": "regex", "pattern": ".*SINGLE_USER"}},
        {"custom_tags.domain": {"type": "unlimited", "isOptional": True}},
        {"node_type_id": {"type": "regex", "pattern": rf"[cmr]{rng.randint(5, 7)}\w*\..*"}},
        {"node_type_id": {"type": "allowlist", "values": [*types, types[0].replace("large", "lrage")]}},
        {"node_type_id": {"type": "allowlist", "values": [*types, "Standard_D8ads_v6"]}},
    ]
    return rules | rng.choice(faults) if faulty else rules


def policies(root: Path, count: int, rng: random.Random, fault_rate: float = 0.05) -> None:
    for n in range(count):
        write(root / f"team{n // 50}/p{n}.{'yml' if n % 2 else 'json'}", policy(rng, rng.random() < fault_rate))


def faulty(root: Path, count: int, rng: random.Random) -> None:
    policies(root, count, rng, fault_rate=1)


def changed(root: Path, count: int, rng: random.Random) -> None:
    """`old/`, and `new/` with one policy in ten rewritten, as the working tree of a repository that holds the old."""
    seed = rng.random()
    for side in ("old", "new"):
        policies(root / side, count, random.Random(seed))
    identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "old"]):
        subprocess.run(["git", *identity, *command], cwd=root / "new", check=True)
    for n in range(0, count, 10):
        write(root / f"new/team{n // 50}/p{n}.json", policy(rng))


def monorepo(root: Path, count: int, rng: random.Random) -> None:
    """Twenty policies among `count` unrelated files, one in five of them JSON or YAML."""
    policies(root / "platform", 20, rng)
    write(root / ".gitignore", "*.pyc\nbuild/\n")
    for n in range(count):
        suffix = rng.choice([".py", ".ts", ".md", ".go", ".java", ".png", ".txt", ".scala", ".json", ".yml"])
        settings = {f"option{key}": {"type": "string", "value": str(rng.random())} for key in range(rng.randint(2, 40))}
        write(root / f"service{n // 500}/src{n // 10}/f{n}{suffix}", settings)


def cluster(rng: random.Random, policy_id: str) -> Json:
    tags = {"environment": "dev"}
    size = {"node_type_id": "m5d.xlarge", "num_workers": rng.randint(1, 4)}
    return {"policy_id": policy_id, "spark_version": "17.3.x-scala2.13", **size, "custom_tags": tags}


def bundle(root: Path, count: int, rng: random.Random, targets: int = 3) -> None:
    write(
        root / "databricks.yml",
        {
            "bundle": {"name": "bench"},
            "include": ["resources/*.yml"],
            "variables": {"folder": {"default": "/Shared"}},
            "resources": {"cluster_policies": {"etl": {"name": "etl", "definition": policy(rng, kind="job")}}},
            "targets": {f"t{n}": {"variables": {"folder": f"/Shared/t{n}"}} for n in range(targets)},
        },
    )
    task = {"task_key": "run", "job_cluster_key": "main", "notebook_task": {"notebook_path": "${var.folder}/run"}}
    for first in range(0, count, 20):
        clusters = [{"job_cluster_key": "main", "new_cluster": cluster(rng, "${resources.cluster_policies.etl.id}")}]
        jobs = {
            f"j{n}": {"name": f"j{n}", "job_clusters": clusters, "tasks": [task]} for n in range(count)[first:][:20]
        }
        write(root / f"resources/{first}.yml", {"resources": {"jobs": jobs}})


def bundled(root: Path, count: int, rng: random.Random) -> None:
    """Policies as the resources of one bundle."""
    write(root / "databricks.yml", {"bundle": {"name": "bench"}, "include": ["resources/*.yml"]})
    for first in range(0, count, 20):
        in_file = {f"p{n}": {"name": f"p{n}", "definition": policy(rng)} for n in range(count)[first:][:20]}
        write(root / f"resources/{first}.yml", {"resources": {"cluster_policies": in_file}})


def ten_targets(root: Path, count: int, rng: random.Random) -> None:
    bundle(root, count, rng, targets=10)


def sql(root: Path, count: int, rng: random.Random) -> None:
    """Three statements for each of `count` tables."""
    for first in range(0, count, 50):
        schema = f"lake.s{first}"
        lines = [f"CREATE SCHEMA {schema};", f"GRANT USE SCHEMA ON SCHEMA {schema} TO `readers`;"]
        for table in (f"{schema}.t{n}" for n in range(count)[first:][:50]):
            columns = ", ".join(f"c{n} STRING" for n in range(rng.randint(2, 8)))
            lines += [f"CREATE TABLE {table} ({columns}) COMMENT 'Orders';"]
            lines += [f"GRANT SELECT ON TABLE {table} TO `readers`;", f"ALTER TABLE {table} OWNER TO `owners`;"]
        write(root / f"{first:06}.sql", "\n".join([*lines, f"ALTER SCHEMA {schema} OWNER TO `owners`;\n"]))


def terraform(root: Path, count: int, rng: random.Random, per_root: int = 1000) -> None:
    """A root module for each thousand policies, with a cluster that uses the first."""
    for first in range(0, count, per_root):
        user = f'resource "databricks_cluster" "c" {{ policy_id = databricks_cluster_policy.p{first}.id }}\n'
        write(root / f"m{first // per_root}/main.tf", 'variable "domain" { default = "sales" }\n' + user)
    tag = '{ "custom_tags.domain" = { type = "fixed", value = var.domain } }'
    for first in range(0, count, 20):
        blocks = [
            f'resource "databricks_cluster_policy" "p{n}" {{\n  name = "p{n}"\n'
            f"  definition = jsonencode(merge({json.dumps(policy(rng))}, {tag}))\n}}\n"
            for n in range(count)[first:][:20]
        ]
        write(root / f"m{first // per_root}/{first}.tf", "".join(blocks))


def one_root(root: Path, count: int, rng: random.Random) -> None:
    terraform(root, count, rng, per_root=count)


def tfvars(root: Path, count: int, rng: random.Random, roots: int = 1) -> None:
    """`count` cases: root modules with one policy each, and `.tfvars` files that they all share."""
    limit = '{ dbus_per_hour = { type = "range", maxValue = var.dbus } }'
    for n in range(roots):
        definition = f"jsonencode(merge({json.dumps(policy(rng))}, {limit}))"
        resource = f'resource "databricks_cluster_policy" "p" {{\n  name = "p{n}"\n  definition = {definition}\n}}\n'
        write(root / f"root{n}/main.tf", 'variable "dbus" {}\n' + resource)
    for n in range(count // roots):
        write(root / f"envs/{n}.tfvars", f"dbus = {rng.randint(50, 500)}\n")


def shared_tfvars(root: Path, count: int, rng: random.Random) -> None:
    tfvars(root, count, rng, roots=math.isqrt(count))


def plan(root: Path, count: int, rng: random.Random) -> None:
    """A Terraform plan that creates every policy in one module."""
    kind = "databricks_cluster_policy"
    changes, written = [], []
    for name in (f"p{n}" for n in range(count)):
        header = {"address": f"{kind}.{name}", "mode": "managed", "type": kind, "name": name}
        change = {"after": {"name": name, "definition": json.dumps(policy(rng))}, "after_unknown": {"id": True}}
        changes.append({**header, "change": change})
        written.append({**header, "expressions": {"name": {"constant_value": name}}})
    configuration = {"root_module": {"resources": written}}
    write(root / "plan.json", {"format_version": "1.2", "resource_changes": changes, "configuration": configuration})


def personas(root: Path, count: int, rng: random.Random) -> None:
    each = {f"p{n}": {"groups": [f"g{n}"], "node_types": rng.sample(PLAIN_TYPES, 4)} for n in range(count)}
    write(root / "brickguard.yml", HEAD | {"personas": each})


def teams(root: Path, count: int, rng: random.Random) -> None:
    """About `count` policies from one spec: two personas for each team, in two environments."""
    each = {"groups": ["${team}"], "tags": {"domain": "${team}", "cost_centre": "${team.cost_centre}"}}
    spec = {
        "environments": {"dev": {}, "prod": {}},
        "teams": {f"t{n}": {"cost_centre": str(rng.randint(1000, 9999))} for n in range(max(count // 4, 1))},
        "personas": {f"${{team}}_{role}": each | {"node_types": rng.sample(PLAIN_TYPES, 4)} for role in ("a", "b")},
    }
    write(root / "brickguard.yml", HEAD | spec)


def tables(root: Path, count: int, rng: random.Random) -> None:
    def schema(first: int) -> Json:
        table = {"columns": {f"c{n}": "STRING" for n in range(rng.randint(2, 6))}, "grants": {"readers": ["SELECT"]}}
        return {"tables": {f"t{n}": table for n in range(count)[first:][:100]}}

    principals = {
        "groups": {"owners": {"members": ["a@example.com", "b@example.com"]}, "readers": {}},
        "service_principals": {"deploy": {"application_id": "00000000-0000-4000-8000-000000000001"}},
    }
    governance = {"deployer": "deploy", "metastore_root": "s3://lake/root"}
    lake = {"owner": "owners", "schemas": {f"s{first}": schema(first) for first in range(0, count, 100)}}
    write(
        root / "brickguard.yml", HEAD | {"principals": principals, "governance": governance, "catalogs": {"lake": lake}}
    )


def estate(root: Path, count: int, rng: random.Random) -> None:
    """`count` tables in SQL, each granted to one of a tenth as many nested groups of two people."""
    groups = max(count // 10, 1)

    def members(group: int) -> list[str]:
        nested = [f"g{n}" for n in range(groups)[group * 10 + 1 :][:10]]
        return [*nested, *(f"u{group}{letter}@example.com" for letter in "ab")]

    principals = {"groups": {f"g{n}": {"members": members(n)} for n in range(groups)}}
    write(root / "brickguard.yml", HEAD | {"principals": principals})
    write(root / "catalog.sql", "GRANT USE CATALOG, USE SCHEMA ON CATALOG lake TO `g0`;\n")
    for first in range(0, count, 50):
        lines = []
        for n in range(count)[first:][:50]:
            # Everybody can read the first table, which makes the longest answer.
            table, reader = f"lake.s{first}.t{n}", rng.randrange(groups) if n else 0
            lines += [f"CREATE TABLE {table} (id BIGINT);", f"GRANT SELECT ON TABLE {table} TO `g{reader}`;"]
            lines += [f"ALTER TABLE {table} OWNER TO `g{rng.randrange(groups)}`;"]
        write(root / f"{first:06}.sql", "\n".join(lines))


def export(root: Path, count: int, rng: random.Random) -> None:
    """`count` tables with their grants, and a tenth as many jobs."""

    def granted(kind: str, name: str) -> None:
        assignments = [{"principal": "readers", "privileges": ["SELECT"]}]
        write(root / f"grants/{kind}/{name}.json", {"privilege_assignments": assignments})

    for name in ("clusters", "warehouses", "pipelines", "external-locations", "storage-credentials"):
        write(root / f"{name}.json", [])
    write(root / "groups.json", [{"id": name, "displayName": name} for name in ("owners", "readers")])
    write(root / "policies.json", [{"policy_id": "P", "name": "p", "definition": json.dumps(policy(rng, kind="job"))}])
    write(root / "policy-permissions/P.json", {"object_id": "/cluster-policies/P", "access_control_list": []})
    jobs = [
        {"name": f"j{n}", "tasks": [{"task_key": "t", "new_cluster": cluster(rng, "P")}]} for n in range(count // 10)
    ]
    write(root / "jobs.json", [{"job_id": n + 1, "settings": job} for n, job in enumerate(jobs)])
    write(root / "catalogs.json", [{"name": "lake", "full_name": "lake", "owner": "owners"}])
    granted("catalog", "lake")
    owned = {"catalog_name": "lake", "owner": "owners"}
    firsts = range(0, count, 100)
    write(root / "schemas/lake.json", [owned | {"name": f"s{n}", "full_name": f"lake.s{n}"} for n in firsts])
    for first in firsts:
        schema, names = f"lake.s{first}", [f"t{n}" for n in range(count)[first:][:100]]
        table = owned | {"schema_name": f"s{first}", "table_type": "MANAGED"}
        write(
            root / f"tables/{schema}.json", [table | {"name": name, "full_name": f"{schema}.{name}"} for name in names]
        )
        write(root / f"volumes/{schema}.json", [])
        granted("schema", schema)
        for name in names:
            granted("table", f"{schema}.{name}")
