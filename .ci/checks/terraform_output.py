"""The `terraform` output is formatted, fits the provider's schema, and means to OpenTofu and to us what the spec says."""

import ast
import json
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import yaml
from _support import REPO, require, succeed, tofu, verdicts

# HashiCorp generated these bindings from the schema of provider 1.99.0. They are read as text, and never imported.
BINDINGS = "cdktf-cdktf-provider-databricks==15.16.1"
TEXTS = [
    '${file("secret")}',
    "%{ if true }yes%{ endif }",
    "$${a} $$${b} %%{c} %%%{d} $ % $$ %% ${",
    'quote " backslash \\ \\n tab \t line \n end \r\u0001',
    "naïve 日本語 🧱 # // /* <<EOT",
]
AWKWARD = {
    "version": 1,
    "cloud": "aws",
    "tags": {"domain": "sales", "environment": "prod"},
    "outputs": ["policies", "terraform"],
    "principals": {"service_principals": {"bot": {"application_id": "11111111-1111-4111-8111-111111111111"}}},
    "personas": {
        f"for-{at}": {
            "name": text,
            "description": text,
            "groups": [text],
            "service_principals": ["bot"],
            "max_clusters_per_user": 2,
            "overrides": {
                "spark_env_vars.NOTE": {"type": "fixed", "value": text},
                f"spark_conf.{text}": {"type": "range", "minValue": -1, "maxValue": 2.5, "isOptional": True},
            },
            "libraries": [
                {"whl": text},
                {"pypi": {"package": text, "repo": text}},
                {"maven": {"coordinates": "a:b:1", "exclusions": [text]}},
                {"cran": {"package": "a"}},
            ],
        }
        for at, text in enumerate(TEXTS)
    },
    "warehouses": {"bi": {"groups": TEXTS, "serverless": False}, "unshared": {}},
}


def provider_schema(scratch: Path) -> dict[str, dict[str, bool]]:
    """For each block, such as `SqlEndpointTags`, its arguments and whether each is required."""
    download = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary", ":all:", BINDINGS]
    subprocess.run([*download, "--disable-pip-version-check", "--dest", str(scratch)], check=True)
    schema = {}
    with zipfile.ZipFile(next(scratch.glob("*.whl"))) as wheel:
        for resource in ("cluster_policy", "permissions", "sql_endpoint"):
            module = ast.parse(wheel.read(f"cdktf_cdktf_provider_databricks/{resource}/__init__.py"))
            for block in (node for node in module.body if isinstance(node, ast.ClassDef) and node.decorator_list):
                arguments = next(node for node in block.body if isinstance(node, ast.FunctionDef)).args
                defaults = zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
                schema[block.name.removesuffix("Config")] = {name.arg: default is None for name, default in defaults}
    return schema


def camel_case(name: str) -> str:
    return name.title().replace("_", "")


def hold_to_schema(text: str, schema: dict[str, dict[str, bool]]) -> int:
    """Formatted HCL opens and closes each block on a line of its own."""
    checked = 0
    for resource in re.finditer(r'^resource "databricks_(\w+)" \S+ \{\n(.*?^\})', text, re.MULTILINE | re.DOTALL):
        open_blocks: list[tuple[str, set[str]]] = [(camel_case(resource[1]), set())]
        for line in resource[2].split("\n"):
            block, given = open_blocks[-1]
            if found := re.match(r" +(\w+) +([={])", line):
                require(found[1] in schema[block], f"the provider has no `{found[1]}` in {block}")
                given.add(found[1])
                checked += 1
                nested = block + camel_case(found[1])
                require((found[2] == "{") == (nested in schema), f"`{found[1]}` mixes up a block and an argument")
                if found[2] == "{":
                    open_blocks.append((nested, set()))
            elif line.strip() == "}":
                lacking = {name for name, is_required in schema[block].items() if is_required} - given
                require(not lacking, f"{block} lacks {lacking}")
                open_blocks.pop()
    return checked


def as_evaluated(module: Path, scratch: Path) -> dict[str, Any]:
    """Each resource's arguments as OpenTofu computes them, on its own `terraform_data`, which needs no provider."""
    text = re.sub(r"^terraform \{.*?^\}", "", (module / "main.tf").read_text(), flags=re.MULTILINE | re.DOTALL)
    numbers = iter(range(len(text)))
    text = re.sub(r"^( +\w+) \{$", lambda block: f"{block[1]}_{next(numbers)} = {{", text, flags=re.MULTILINE)
    text = re.sub(
        r'^resource "databricks_(\w+)" "(\S+)" \{\n(.*?)^\}',
        r'resource "terraform_data" "\1_\2" {\ninput = {\n\3}\n}',
        text,
        flags=re.MULTILINE | re.DOTALL,
    )
    scratch.mkdir()
    (scratch / "main.tf").write_text(re.sub(r"databricks_(\w+)\.([\w-]+)\.id", r"terraform_data.\1_\2.id", text))
    tofu(scratch, "apply", "-auto-approve")
    resources = json.loads(tofu(scratch, "show", "-json"))["values"]["root_module"]["resources"]
    return {resource["name"]: resource["values"]["input"] for resource in resources}


def text_stays_text(root: Path) -> None:
    evaluated = as_evaluated(root / "generated/terraform/default", root.parent / "evaluated")
    for at, text in enumerate(TEXTS):
        policy = evaluated[f"cluster_policy_for-{at}"]
        bare = json.loads((root / f"generated/policies/default/for-{at}.json").read_text())
        require(json.loads(policy["definition"]) == bare, f"OpenTofu gives another definition for {text!r}")
        require(policy["name"] == policy["description"] == text, f"OpenTofu reads {text!r} as {policy['name']!r}")
        require({"whl": text} in policy.values(), f"a library's {text!r} changed")
        access = {"group_name": text, "permission_level": "CAN_USE"}
        require(access in evaluated[f"permissions_for-{at}"].values(), f"the group {text!r} changed")
    print(f"{len(TEXTS)} awkward texts reach OpenTofu unchanged")


def read_back(root: Path, environment: str, cloud: str) -> int:
    """Compares a copy of the module, away from the spec, with the policy files that the spec gives."""
    module = shutil.copytree(root / "generated/terraform" / environment, root.parent / f"{root.name}-{environment}")
    bare = sorted((root / "generated/policies" / environment).glob("*.json"))
    objects = [{"name": f"{path.stem}-{environment}", "definition": path.read_text()} for path in bare]
    expected = root.parent / f"{root.name}-{environment}.json"
    expected.write_text(json.dumps(objects))
    found = verdicts(root.parent, cloud, expected, module)
    require(bool(bare) and found == ["equivalent"] * len(bare), f"{environment} reads back as {found}")
    return len(bare)


def generate(root: Path, spec: dict[str, Any]) -> Path:
    root.mkdir()
    (root / "brickguard.yml").write_text(yaml.safe_dump(spec | {"outputs": ["policies", "terraform"]}, sort_keys=False))
    succeed(root, "generate")
    tofu(root, "fmt", "-check", "-diff", "-recursive", "generated")
    return root


with tempfile.TemporaryDirectory() as temporary:
    work = Path(temporary)
    teams = yaml.safe_load((REPO / "examples/teams/platform/brickguard.yml").read_text())
    roots = [generate(work / "teams", teams), generate(work / "awkward", AWKWARD)]
    provider = provider_schema(work)
    modules = [path for root in roots for path in root.glob("generated/terraform/*/main.tf")]
    count = sum(hold_to_schema(path.read_text(), provider) for path in modules)
    require(count > 0, "no argument was found")
    print(f"{len(modules)} modules pass `tofu fmt -check`, and their {count} arguments are in the provider's schema")
    text_stays_text(roots[1])
    clouds = {name: settings.get("cloud", teams["cloud"]) for name, settings in teams["environments"].items()}
    count = sum(read_back(roots[0], name, cloud) for name, cloud in clouds.items())
    print(f"{count} policies read back as equivalent to the spec's")
