"""The action's shell steps, run on a scratch pull request; and the workflows and recipes under their linters."""

import re
import tempfile
from pathlib import Path

import yaml
from _shipping import RECIPES, action_step, commit, policy, run
from _support import BRICKGUARD, REPO, first_on_path, require, succeed

ON_PATH = first_on_path(Path(BRICKGUARD).parent)


def lint(scratch: Path) -> None:
    cache = {"PRE_COMMIT_HOME": str(scratch)}
    run(REPO, "actionlint")
    run(REPO, "zizmor", "--offline", "action.yml", ".github/workflows")
    run(REPO, "check-jsonschema", "--builtin-schema", "github-actions", "action.yml")
    run(REPO, "pre-commit", "validate-manifest", ".pre-commit-hooks.yaml", env=cache)
    for name, text in RECIPES.items():
        (scratch / name).parent.mkdir(parents=True, exist_ok=True)
        (scratch / name).write_text(text)
    run(scratch, "actionlint", *scratch.glob(".github/workflows/*"))
    run(scratch, "check-jsonschema", "--builtin-schema", "azure-pipelines", "azure-pipelines.yml")
    run(scratch, "check-jsonschema", "--builtin-schema", "gitlab-ci", ".gitlab-ci.yml")
    configurations = list(scratch.glob(".pre-commit-config.yaml*"))
    require(len(configurations) == 2, f"the manual's recipes for pre-commit are {configurations}")
    run(scratch, "pre-commit", "validate-config", *configurations, env=cache)


def cache_key(scratch: Path) -> None:
    runner = {"GITHUB_OUTPUT": str(scratch / "output"), "RUNNER_OS": "Linux", "RUNNER_ARCH": "X64"}
    action_step("source", scratch, {}, runner)
    key = (scratch / "output").read_text()
    require(bool(re.fullmatch(r"key=brickguard-Linux-X64-\w*-[0-9a-f]{40}\n", key)), key)


def pull_request(scratch: Path) -> None:
    workspace, summary = scratch / "work space", scratch / "summary.md"
    infra = workspace / "infra"
    infra.mkdir(parents=True)

    def check(exits: int, **more: str) -> tuple[str, str]:
        summary.write_text("")
        inputs = {"binary": BRICKGUARD, "cloud": "aws", "working-directory": "infra", "base": "HEAD^1"}
        inputs |= {key.replace("_", "-"): value for key, value in more.items()}
        log = action_step("check", workspace, inputs, {"GITHUB_STEP_SUMMARY": str(summary)}, exits)
        return log, summary.read_text()

    (infra / "z, é.json").write_text(policy(node_types=("m5d.large",)))
    commit(workspace)
    (infra / "z, é.json").write_text(policy())
    commit(workspace)
    log, text = check(0)
    require("::error" not in log and "**wider**" in text and "m5d.xlarge" in text, log + text)
    log, text = check(1, fail_on="wider")
    require("::error title=brickguard diff::" in log and "**wider**" in text, log + text)
    require(check(0, base="")[1] == "", "a run with no base wrote a summary")
    require("could not be compared" in check(2, base="HEAD~9")[1], "a missing base was not reported")
    require("required-tag" in check(1, args="--require-tag\n  owner")[0], "`args` did not reach the check")
    check(2, args="$(touch${IFS}ran) *")
    require(not (infra / "ran").exists(), "`args` was run as a command")

    (infra / "a.json").write_text(policy(120))
    (infra / "z, é.json").write_text(policy(120))
    commit(workspace)
    (infra / "z, é.json").write_text(policy(120, ("m5d.large", "m5d.huge")))
    commit(workspace)
    log, text = check(1)
    places = re.findall(r"^::error file=(.*?),line=(\d+)", log, re.MULTILINE)
    require(places == [("infra/z%2C é.json", "12"), ("infra/z%2C é.json", "3"), ("infra/a.json", "3")], log)
    require(log.splitlines()[-1].startswith("Checked 2 policies") and "m5d.huge" in text, log + text)


def gate(scratch: Path) -> None:
    """Each kind of `fail-on`, on a warehouse that grows."""
    bundle = """
bundle: {name: a}
resources:
  sql_warehouses:
    bi: {name: bi, cluster_size: Small, auto_stop_mins: 0, warehouse_type: PRO, enable_serverless_compute: true}
"""
    for size in ("Small", "Large"):
        (scratch / "databricks.yml").write_text(bundle.replace("Small", size))
        commit(scratch)
    for kinds, exits in {
        "cost=100": 1,
        "access, breaks, cost=100": 1,
        "access\ncost=100\n": 1,
        "access,breaks,cost=1000000": 0,
        "any": 1,
        "cost=lots": 2,
    }.items():
        inputs = {"binary": BRICKGUARD, "cloud": "aws", "base": "HEAD^1", "fail-on": kinds}
        inputs["args"] = "--ignore warehouse-auto-stop,warehouse-never-stops"
        log = action_step("check", scratch, inputs, {"GITHUB_STEP_SUMMARY": str(scratch / "summary")}, exits)
        require(("::error title=brickguard diff::" in log) == (exits == 1), log)


def arguments_of_the_comparison(scratch: Path) -> None:
    """The cloud and the directory bind `fail-on` too, if they are given in `args`."""
    # It costs $17,619 a month more on AWS. With no cloud, only $11,242 of that is known.
    bundle = """
bundle: {name: a}
resources:
  sql_warehouses:
    bi: {name: bi, cluster_size: Small, auto_stop_mins: 0, warehouse_type: PRO, enable_serverless_compute: false}
"""
    for folder in ("grows", "stays"):
        (scratch / folder).mkdir()
        (scratch / folder / "databricks.yml").write_text(bundle)
    commit(scratch)
    (scratch / "grows/databricks.yml").write_text(bundle.replace("Small", "Large"))
    commit(scratch)
    for arguments, exits in {
        "--cloud aws": 1,
        "--cloud=aws -C grows": 1,
        "--cloud=aws -C stays": 0,
        "--cloud=aws -Cstays": 0,
    }.items():
        inputs = {"binary": BRICKGUARD, "base": "HEAD^1", "fail-on": "cost=15000"}
        inputs["args"] = f"{arguments} --ignore warehouse-auto-stop"
        log = action_step("check", scratch, inputs, {"GITHUB_STEP_SUMMARY": str(scratch / "summary")}, exits)
        require(("::error title=brickguard diff::" in log) == (exits == 1), log)


def regeneration(scratch: Path) -> None:
    """The recipes that run `generate`: in a pull request, and as a bundle's script."""
    run(scratch, "git", "init", "--quiet", "--bare", "origin")
    run(scratch, "git", "clone", "--quiet", "origin", "branch")
    branch, spec = scratch / "branch", scratch / "branch/brickguard.yml"
    succeed(branch, "init", "--cloud", "aws")
    with (branch / "databricks.yml").open("a") as bundle:
        bundle.write(RECIPES["databricks.yml"])
    preinit = yaml.safe_load(RECIPES["databricks.yml"])["experimental"]["scripts"]["preinit"]
    run(branch, "bash", "-ec", preinit, env=ON_PATH)
    spec.write_text(spec.read_text().replace("max_workers: 4", "max_workers: 3"))
    commit(branch)
    step = yaml.safe_load(RECIPES[".github/workflows/regenerate.yml"])["jobs"]["regenerate"]["steps"][-1]["run"]
    for _ in range(2):
        run(branch, "bash", "-ec", step, env=ON_PATH)
        subjects = run(scratch / "origin", "git", "log", "--all", "--format=%s")
        require(subjects == "Regenerate from brickguard.yml\ntest\n", subjects)
    succeed(branch, "generate", "--check")


for part in (lint, cache_key, pull_request, gate, arguments_of_the_comparison, regeneration):
    with tempfile.TemporaryDirectory() as directory:
        part(Path(directory))
    print(f"{part.__name__}: ok")
