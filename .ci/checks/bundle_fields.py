"""src/bundle/fields.txt lists the fields that the Databricks CLI's JSON Schema lists. `--write` brings it in step."""

import json
import sys
from typing import Any

from _support import REPO, SHARED, require

TABLE = REPO / "src/bundle/fields.txt"
HEADER = """\
# The fields of a bundle and their types, as of Databricks CLI v1.13. Written by .ci/checks/bundle_fields.py.
# One structure a line. A field is text unless a type follows: int, float, bool, any, [list], {map} or a structure.
# Text marked `!` is sent even when it is empty.
"""
SCALARS = {"string": "text", "integer": "int", "number": "float", "boolean": "bool"}
SCHEMA = json.loads((SHARED / "corpus/bundle-schema/jsonschema.json").read_text())
structures: dict[str, str] = {}


def add_structure(name: str, node: dict[str, Any]) -> None:
    structures[name] = ""
    for field, child in node["properties"].items():
        kind = type_of(child)
        suffix = f":{kind}" if kind != "text" else "!" if field in node.get("required", []) else ""
        structures[name] += f" {field}{suffix}"


def type_of(node: dict[str, Any]) -> str:
    if "$ref" in node:
        path = node["$ref"].split("/")[1:]
        node = SCHEMA
        for step in path:
            node = node[step]
        node = node.get("oneOf", node.get("anyOf", [node]))[0]
        if "properties" not in node:
            return type_of(node)
        if path[-1] not in structures:
            add_structure(path[-1], node)
        return str(path[-1])
    if node.get("type") == "array":
        return f"[{type_of(node['items'])}]"
    if isinstance(node.get("additionalProperties"), dict):
        return f"{{{type_of(node['additionalProperties'])}}}"
    return SCALARS.get(node.get("type", ""), "any")


add_structure("Root", SCHEMA)
table = HEADER + "".join(f"{name}{fields}\n" for name, fields in sorted(structures.items()))
if "--write" in sys.argv:
    TABLE.write_text(table)
require(TABLE.read_text() == table, f"{TABLE.name} differs from the schema")
print(f"{len(structures)} structures agree with the schema")
