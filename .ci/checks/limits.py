"""Inputs at and past each limit of docs/limits.md end within 10 seconds of CPU and 1 GB, with the expected message.

It needs an optimised binary: OPTIMISED names one, or the release binary is built. Arguments pick cases by name.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from _support import REPO, require

SECONDS, BYTES = 10, 1 << 30
# The cap on address space only spares the machine. The allocator reserves more than it uses.
CAPPED = f'ulimit -t {SECONDS} -v {4 * BYTES >> 10} && exec "$0" "$@"'
DEEP = 200_000
MARKS, WORDS = 1_000_000, 3_000_000
SPEC = "version: 1\ncloud: aws\ntags: {domain: d, environment: e}\n"
PERSONA = "{groups: [g], node_types: [m5.xlarge]}"
FIXED = {"type": "fixed", "value": "x"}

# A file is its parts, each with how often it is repeated, so that this process stays small: a child inherits its peak.
# `FILE` in a part stands for the file's name.
Parts = list[str | tuple[str, int]]
# A name, the files, and what the output of `check` must hold. The first file is named on the command line.
Case = tuple[str, dict[str, Parts], str]


def nest(opening: str, inner: str, closing: str, depth: int = DEEP) -> Parts:
    return [(opening, depth), inner, (closing, depth)]


def lines(pattern: str, count: int) -> str:
    """`@` stands for each number, and `^` for the one before it."""
    return "".join(pattern.replace("@", str(n)).replace("^", str(n - 1)) + "\n" for n in range(1, count + 1))


def documents() -> Iterator[Case]:
    rule = '{"num_workers": {"type": "allowlist", "values": '
    yield "file too large", {"p.json": [(" " * 1024, 129 << 10)]}, "128 MiB"
    yield "one long string", {"p.json": [rule, '["', ("x" * 1024, 100 << 10), '"]}}']}, "Checked"
    yield "dense JSON", {"p.json": [rule, "[", ("0,", 60_000_000), "0]}}"]}, "the limit"
    yield "dense JSON maps", {"p.json": ["[", ('{"a":{"b":0}},', 9_000_000), "0]"]}, "the limit"
    yield "JSON just within", {"p.json": ["[", ('{"a":{"b":{"c":0}}},', 499_000), "0]"]}, "not a policy"
    yield "dense YAML", {"p.yml": [("- 0\n", 30_000_000)]}, "the limit"
    yield "dense YAML maps", {"p.yml": [("- a: 0\n", 17_000_000)]}, "the limit"
    yield "dense flow YAML", {"p.yml": ["[[", ("0,", 60_000_000), "0]]"]}, "the limit"
    yield "YAML documents", {"p.yml": [("---\n", 30_000_000)]}, "the limit"
    yield "blank lines", {"p.json": [("\n", 120_000_000), "x"]}, "not valid JSON"
    yield "one key many times", {"p.json": [rule, "[1]},", ('"é":0,', 200_000), '"é":0}']}, "twice"
    yield "deep JSON", {"p.json": nest("[", "", "]")}, "the limit"
    yield "deep YAML", {"p.yml": nest("[", "", "]")}, "the limit"
    yield "deep block YAML", {"p.yml": nest("- ", "a", "")}, "the limit"
    yield "aliases", {"p.yml": ["a0: &a0 [x]\n", lines("a@: &a@ [*a^, *a^, *a^, *a^]", 40)]}, "the limit"
    yield "merge keys", {"p.yml": ["a0: &a0 {}\n", lines("a@: &a@ {<<: *a^, k@: 1}", 20_000)]}, "the limit"


def policies() -> Iterator[Case]:
    def policy(rules: dict[str, object]) -> dict[str, Parts]:
        return {"p.json": [json.dumps(rules, indent=1)]}

    def regex(pattern: str) -> dict[str, Parts]:
        paths = ["node_type_id", "driver_node_type_id", "data_security_mode", "autotermination_minutes", "num_workers"]
        return policy({path: {"type": "regex", "pattern": pattern} for path in paths})

    def listing(path: str, kind: str, values: list[object]) -> dict[str, Parts]:
        return policy({path: {"type": kind, "values": values}, "dbus_per_hour": {"type": "range", "maxValue": 9}})

    yield "long regex", regex("a" * 100_000), "access-mode"
    yield "deep regex", regex("(" * 20_000 + "a" + ")" * 20_000), "access-mode"
    yield "repeated regex", regex("((a{1000}){1000}){1000}"), "access-mode"
    yield "regex with many states", regex("[0-9a-z]*[a1][0-9a-z]{40}"), "cannot prove"
    yield "regex with many wildcards", policy({"node_type_id": {"type": "regex", "pattern": r"m5d\..*," * 300}}), "node"
    yield "regex with many names", regex("[a-z]{30}"), "node-type"
    yield "regex of unknown names", regex("m5[a-j]{3}[a-i].xlarge".replace(".", r"\.")), "node-type-unknown"
    hard = {f"custom_tags.t{n}": {"type": "regex", "pattern": f"[ab]*a[ab]{{30}}{n}"} for n in range(2000)}
    yield "many regexes", policy(dict(hard)), "access-mode"
    yield "many node types", listing("node_type_id", "allowlist", [f"m5.{n}large" for n in range(20_000)]), "unknown"
    pools = {"type": "allowlist", "values": [f"p{n}" for n in range(50_000)]}
    both = {"instance_pool_id": pools, "driver_instance_pool_id": pools}
    yield "many pairs of pools", policy({**both, "dbus_per_hour": {"type": "range", "maxValue": 9}}), "Checked"
    capped = json.dumps({"dbus_per_hour": {"type": "range", "maxValue": 9}, "a": {"type": "allowlist", "values": []}})
    yield "any machines under a limit", {"p.json": ["[", (capped + ",", 200), capped, "]"]}, "201 policies"
    yield "many numbers", listing("num_workers", "allowlist", list(range(100_000))), "Checked"
    yield "many blocked numbers", listing("autotermination_minutes", "blocklist", list(range(100_000))), "Checked"
    yield "many pools", listing("instance_pool_id", "allowlist", [f"p{n}" for n in range(200_000)]), "Checked"
    yield "many tags", policy({f"custom_tags.t{n}": FIXED for n in range(50_000)}), "Checked"
    yield "many indexes", policy({f"init_scripts.{n}.s3.region": FIXED for n in range(20_000)}), "Checked"
    yield "many unknown paths", policy({f"spark_versio{n}": FIXED for n in range(20_000)}), "unknown-attribute"


def bundles() -> Iterator[Case]:
    def bundle(*parts: str) -> dict[str, Parts]:
        return {"databricks.yml": ["bundle: {name: b}\n", *parts]}

    first = "variables:\n  v0: {default: xx}\n"
    yield "doubling text", bundle(first, lines("  v@: {default: '${var.v^}${var.v^}'}", 60)), "the limit"
    doubling = "  v@: {type: complex, default: ['${var.v^}', '${var.v^}', '${var.v^}']}"
    yield "doubling lists", bundle(first, lines(doubling, 60)), "the limit"
    targets = "targets:\n" + lines("  t@: {}", 300)
    yield "doubling in every target", bundle(first, lines(doubling, 60), targets), "the limit"
    yield "long chain", bundle(first, lines("  v@: {default: '${var.v^}'}", 50_000)), "Checked"
    job = "    j@: {tasks: [{task_key: a, new_cluster: {spark_version: x, num_workers: 1}}]}"
    yield "jobs in many targets", bundle("resources:\n  jobs:\n", lines(job, 333), targets), "333 clusters"
    yield "too many jobs in many targets", bundle("resources:\n  jobs:\n", lines(job, 1200), targets), "the limit"


def specs() -> Iterator[Case]:
    def template(text: str) -> dict[str, Parts]:
        return {"brickguard.yml": [SPEC, f"personas: {{a: {PERSONA}}}"], "templates/interactive.yml.tera": [text]}

    loop = "{% for a in r %}{% for b in r %}{% for c in r %}BODY{% endfor %}{% endfor %}{% endfor %}"
    loop = "{% set r = range(end=100000) %}" + loop
    yield "template loops", template(loop.replace("BODY", "")), "the limit"
    yield "template writes", template(loop.replace("BODY", "x" * 99)), "the limit"
    yield "template doubles", template('{% set s = "x" %}' + "{% set s = s ~ s %}" * 60), "the limit"
    yield "template includes itself", template('{% include "interactive.yml.tera" %}'), "template failed"
    yield "template extends itself", template('{% extends "interactive.yml.tera" %}'), "template failed"
    calls = "{% component f() %}{{ <f/> }}{{ <f/> }}{% endcomponent f %}{{ <f/> }}"
    yield "template calls itself", template(calls), "recursion"
    yield "deep template", template("{{" + "(" * DEEP + "1" + ")" * DEEP + "}}"), "template failed"
    nested = "{% set z = 1 %}" + loop.replace("BODY", "{% set_global z = [z] %}")
    yield "template nests values", template(nested), "the limit"
    branches = "{% if false %}" + "{% elif false %}" * 2_000_000 + "{% endif %}"
    yield "template of many branches", template(branches), "the limit"
    for environments, personas in [(100, 30), (3000, 3000)]:
        parts: Parts = [SPEC, "environments:\n", lines("  e@: {}", environments)]
        parts += ["personas:\n", lines(f"  p@: {PERSONA}", personas)]
        said = "3000 policies" if environments == 100 else "the limit"
        yield f"{environments} environments of {personas} personas", {"brickguard.yml": parts}, said
    unknown: Parts = [SPEC, "personas:\n  a:\n    node_types:\n", lines("      - m5.@large", 20_000)]
    yield "persona of many node types", {"brickguard.yml": unknown}, "node-type-unknown"
    rules = lines("      spark_versio@: {type: regex, pattern: '(?=a)', isOptional: true}", 20_000)
    yield "persona of many overrides", {"brickguard.yml": [SPEC, "personas:\n  a:\n    overrides:\n", rules]}, "unknown"
    groups = "principals:\n  groups:\n    g0: {}\n" + lines("    g@: {members: [g^]}", 20_000)
    yield "nested groups", {"brickguard.yml": [SPEC, groups, "catalogs: {c: {owner: g20000}}"]}, "Checked"
    column: Parts = ["catalogs: {c: {owner: g, schemas: {s: {tables: {t: {columns: {c: '", *nest("ARRAY<", "INT", ">")]
    yield "deep column type", {"brickguard.yml": [SPEC, *column, "'}}}}}}}"]}, "Checked"


def sql() -> Iterator[Case]:
    yield "deep SQL", {"a.sql": ["CREATE TABLE a.b.c ", *nest("(", "x", ")")]}, "owner-missing"
    yield "deep SQL comments", {"a.sql": [*nest("/*", "", "*/"), "CREATE CATALOG c"]}, "owner-missing"
    yield "deep SQL blocks", {"a.sql": nest("BEGIN ", "CREATE CATALOG c;", "END;")}, "owner-missing"
    yield "deep SQL names", {"a.sql": ["CREATE CATALOG ", *nest("IDENTIFIER(", "'c'", ")")]}, "Checked"
    yield "open SQL placeholders", {"a.sql": ["CREATE CATALOG c; ", ("${ {{ {% ", DEEP)]}, "Checked"
    yield "dense SQL", {"a.sql": ["CREATE CATALOG c; INSERT INTO t VALUES ", ("(1),", 30_000_000)]}, "Checked"
    yield "many SQL statements", {"a.sql": [lines("GRANT SELECT ON c.s.t@ TO g@;", 50_000)]}, "50000 statements"


def terraform() -> Iterator[Case]:
    def module(value: Parts, *more: str) -> dict[str, Parts]:
        return {"main.tf": ['resource "databricks_cluster_policy" "p" {\n  definition = ', *value, "\n}\n", *more]}

    for name, opening, closing in [
        ("brackets", "[", "]"),
        ("objects", "{a=", "}"),
        ("calls", "f(", ")"),
        ("strings", '"${', '}"'),
        ("conditions", "a ? b : ", ""),
        ("negations", "!", ""),
        ("sums", "1 + ", ""),
        ("indexes", "a[", "]"),
        ("keys", "{(", ")=1}"),
    ]:
        yield f"deep HCL {name}", module(nest(opening, "1", closing)), "at most"
        yield f"HCL {name} 30 deep", module(nest(opening, "1", closing, 30)), "Checked"
    yield "deep HCL blocks", module(["1\n", *nest("a {\n", "", "}\n")]), "at most 64"
    directives = nest("%{if true}", "1", "%{endif}")
    yield "deep HCL directives", module(['"', *directives, '"']), "at most 64"
    yield "deep HCL template", module(['templatefile("t.txt", {})']) | {"t.txt": directives}, "not a valid template"
    for name, (before, item, after), most in [
        ("numbers", ("[", "0,", "]"), MARKS),
        ("objects", ("[", "{a=0},", "]"), MARKS // 3),
        ("lists", ("[", "[[[[0]]]],", "]"), MARKS // 5),
        ("calls", ("[", "f(f(f(a))),", "]"), MARKS // 4),
        ("strings", ("[", '"${a}",', "]"), MARKS // 2),
        ("references", ("[", "a.b,", "]"), MARKS // 2),
        ("operators", ("[", "1+" * 99 + "1,", "]"), WORDS // 199),
        ("labels", ("1\na ", "a ", "{}"), WORDS),
        ("blocks", ("1\n", "lifecycle {}\n", ""), MARKS),
    ]:
        yield f"dense HCL {name}", module([before, (item, 10 * most), after]), "the limit"
        yield f"HCL {name} just within", module([before, (item, most - 99), after]), "Checked 1 policy"
    yield "HCL loops of objects", module([*nest("[for a in range(1000) : ", "{a=0}", "]", 3)]), "the limit"
    long: Parts = ["locals {\nl = [", ("0,", 300_000), "]\n}\n"]
    looping = module(nest("[for a in local.l : ", "1", "]", 30)) | {"l.tf": long}
    yield "HCL loops over a long list", looping, "the limit"
    yield "HCL loops", module(["jsonencode(", *nest("[for a in range(1000) : ", "1", "]", 4), ")"]), "the limit"
    doubling = 'locals {\nv0 = "xx"\n' + lines('v@ = "${local.v^}${local.v^}"', 50) + "}\n"
    yield "HCL doubling", module(["local.v50"], doubling), "limit"
    yield "HCL count", module(['"{}"\n  count = 2000000000']), "the limit"
    itself: Parts = ['${templatefile("t.txt", {})}' * 2]
    yield "HCL template calls itself", module(['templatefile("t.txt", {})']) | {"t.txt": itself}, "Checked"
    yield "HCL wide format", module(['format("%999999999999d", 1)']), "Checked"
    cases: dict[str, Parts] = {f"{n}.tfvars": [f"v = {n}\n"] for n in range(300)}
    endless = module(['"{}"\n  count = 2000000000'], 'variable "v" {}\n')
    yield "HCL count in every case", endless | cases, "the limit"


def large_roots() -> Iterator[Case]:
    rules = json.dumps({f"custom_tags.t{n}": FIXED for n in range(13)})
    block = f'resource "databricks_cluster_policy" "pFILE_@" {{\ndefinition = jsonencode(merge({rules}, {{}}))\n}}'
    twenty = lines(block, 20)

    def policies(path: str, count: int) -> dict[str, Parts]:
        return {path.replace("#", str(n)): [twenty] for n in range(count // 20)}

    yield "root of 10,000 policies", policies("#.tf", 10_000), "10000 policies"
    yield "root that expands too far", policies("#.tf", 25_000), "expands"
    yield "root of 100,000 policies", policies("#.tf", 100_000), "a root module holds"
    calls: Parts = [lines('module "m@" { source = "./m@" }', 4999)]
    yield (
        "root that calls 100,000 policies",
        {"main.tf": calls} | policies("m#/main.tf", 100_000),
        "a root module holds",
    )
    dense: Parts = ["# databricks module\nlocals {\nv = [", ("{a=0},", MARKS // 3 - 99), "]\n}\n"]
    yield "root of dense files", {f"{n}.tf": dense for n in range(30)}, "a root module holds"
    looping: Parts = ['resource "databricks_cluster_policy" "p" {\ndefinition = "{}"\ncount = 2000000000\n}\n']
    yield "root of dense files that loops", {"main.tf": looping} | {f"{n}.tf": dense for n in range(3)}, "expands"
    long: Parts = ["# databricks", (" " * 1024, 60 << 10)]
    yield "root of long files", {f"{n}.tf": long for n in range(20)}, "a root module holds"
    values: Parts = ["v = [", ("{a=0},", MARKS // 3 - 99), "]\n"]
    yield (
        "root of dense variables",
        {"main.tf": looping} | {f"{n}.tfvars": values for n in range(30)},
        "a root module holds",
    )
    for name, item, count in [("numbers", "0,", 1_400_000), ("maps", '{"a":0},', 700_000), ("lists", "[[]],", 600_000)]:
        in_json: Parts = ['{"v": [', (item, count), "0]}"]
        files = {"main.tf": looping} | {f"{n}.tfvars.json": in_json for n in range(30)}
        yield f"root of JSON variables, {name}", files, "a root module holds"


def holds(binary: str, case: Case) -> bool:
    name, files, expected = case
    with tempfile.TemporaryDirectory() as directory, tempfile.TemporaryFile("w+") as output:
        for file, parts in files.items():
            Path(directory, file).parent.mkdir(exist_ok=True)
            with Path(directory, file).open("w") as stream:
                for text, times in [(part, 1) if isinstance(part, str) else part for part in parts]:
                    piece = text.replace("FILE", Path(file).stem)
                    stream.writelines(piece * min(4096, times - done) for done in range(0, times, 4096))
        command = ["bash", "-c", CAPPED, binary, "check", "--cloud", "aws", next(iter(files))]
        child = subprocess.Popen(command, cwd=directory, stdout=output, stderr=output)
        _, status, usage = os.wait4(child.pid, 0)
        code, peak = os.waitstatus_to_exitcode(status), usage.ru_maxrss << 10
        output.seek(0)
        good = code in (0, 1, 2) and peak < BYTES and any(expected in line for line in output)
        output.seek(0)
        fault = "" if good else f"  FAILED, exit {code}: {output.read(200)!r}"
    print(f"{name:36} {usage.ru_utime + usage.ru_stime:5.2f} s {peak >> 20:5} MiB{fault}", flush=True)
    return good


def main() -> None:
    if "OPTIMISED" not in os.environ:
        subprocess.run(["cargo", "build", "--locked", "--release"], cwd=REPO, check=True)
    binary = os.environ.get("OPTIMISED", str(REPO / "target/release/brickguard"))
    cases = (case for group in (documents, policies, bundles, specs, sql, terraform, large_roots) for case in group())
    wanted = (case for case in cases if any(word in case[0] for word in sys.argv[1:] or [""]))
    outcomes = [(case[0], holds(binary, case)) for case in wanted]
    require(bool(outcomes), f"no case has any of {sys.argv[1:]} in its name")
    failed = [name for name, is_good in outcomes if not is_good]
    require(not failed, f"over a cap, or without the message: {failed}")

    # Shared build machines cap the address space.
    script = 'ulimit -v 1048576 && "$0" check && "$0" generate --check'
    done = subprocess.run(["bash", "-c", script, binary], cwd=REPO / "policies", check=False)
    require(done.returncode == 0, "the worked example fails under `ulimit -v 1048576`")


main()
