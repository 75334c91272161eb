"""Every way to install that the docs promise gives a binary that works outside the checkout.

Each compiles the crate, unoptimised and on dependencies that are built once.
"""

import os
import platform
import re
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

import yaml
from _shipping import RECIPES, action_step, commit, policy, run, serving
from _support import REPO, first_on_path, require

os.environ |= {
    # Beside the virtual environment that `.ci/run` keeps, so that the dependencies outlast a run.
    "CARGO_TARGET_DIR": str(Path(sys.prefix).parent / "target"),
    "CARGO_INCREMENTAL": "0",
    "MATURIN_PEP517_ARGS": "--profile dev",
}
HOME = "https://example.com/owner/brickguard"


def forget_last_build() -> None:
    """Cargo would take one copy of the crate for another, and so miss a file that a copy lacks."""
    run(REPO, "cargo", "clean", "--quiet", "--package", "brickguard")


def try_out(way: str, binary: Path, cloud: str) -> None:
    with tempfile.TemporaryDirectory() as empty:
        for command in (["init", "--cloud", cloud], ["generate"], ["check", "--strict"]):
            output = run(Path(empty), binary, *command)
        sarif = run(Path(empty), binary, "check", "--format", "sarif")
    require(output.startswith("Checked ") and "0 errors" in output, output)
    require(f"{HOME}/blob/HEAD/docs/rules.md#access-mode" in sarif, "SARIF does not link to the manual")
    print(f"{way}: {output}", end="", flush=True)


def copy_of_checkout(scratch: Path) -> Path:
    """A repository of the tracked files as they are now, committed or not, with HOME as the crate's address."""
    clone = scratch / "clone"
    for name in run(REPO, "git", "ls-files", "-z").split("\0"):
        if (REPO / name).is_file():
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPO / name, clone / name)
    manifest = re.sub(r"(?m)^repository = .*\n", "", (clone / "Cargo.toml").read_text())
    (clone / "Cargo.toml").write_text(manifest.replace("[package]\n", f'[package]\nrepository = "{HOME}"\n'))
    commit(clone)
    return clone


def release(scratch: Path, clone: Path) -> None:
    """A wheel is packed as the release workflow packs it. Then pip, pre-commit and the action download it."""
    work, site = scratch / "release", scratch / "site"
    run(clone, "maturin", "build", "--profile", "dev", "--out", work / "wheels")
    shutil.copy(clone / "LICENSE", work)
    (wheel,) = (work / "wheels").iterdir()
    tag = "v" + wheel.name.split("-")[1]
    steps = yaml.safe_load((REPO / ".github/workflows/release.yml").read_text())["jobs"]["build"]["steps"]
    pack = next(step["run"] for step in steps if step.get("id") == "pack")
    env = {"GITHUB_REF_TYPE": "tag", "GITHUB_REF_NAME": tag}
    run(work, "bash", "-ec", pack, env=env | {"CARGO_BUILD_TARGET": f"{platform.machine()}-unknown-linux-gnu"})
    files = Path(shutil.copytree(work / "dist", site / f"owner/brickguard/releases/download/{tag}"))
    # pip must pass over the wheels of other platforms.
    for other in ("win_amd64", "macosx_11_0_arm64"):
        (files / f"brickguard-{tag[1:]}-py3-none-{other}.whl").touch()

    with serving(site) as server:
        url = f"{server}/{files.relative_to(site)}"
        run(files, REPO / "scripts/index-release.sh", url)
        downloaded_action(scratch, clone, server, tag)
        downloaded_hook(scratch, url)
        run(scratch, sys.executable, "-m", "venv", "venv")
        recipe = yaml.safe_load(RECIPES[".gitlab-ci.yml"].replace("RELEASE_URL", url))["brickguard"]["script"][0]
        pip = first_on_path(scratch / "venv/bin") | {"PIP_NO_CACHE_DIR": "1"}
        (files / wheel.name).write_bytes(b"altered")
        require("DO NOT MATCH THE HASHES" in run(scratch, "bash", "-c", recipe, env=pip, exits=1), "an altered wheel")
        shutil.copy(wheel, files)
        run(scratch, "bash", "-c", recipe, env=pip)


def downloaded_action(scratch: Path, clone: Path, server: str, tag: str) -> None:
    path = scratch / f"_actions/owner/brickguard/{tag}"
    shutil.copytree(REPO / "scripts", path / "scripts")
    runner = {"GITHUB_ACTION_PATH": str(path), "GITHUB_SERVER_URL": server, "GITHUB_OUTPUT": str(scratch / "output")}
    runner |= {"RUNNER_TEMP": str(scratch / "downloaded"), "RUNNER_OS": "Linux"}
    runner["RUNNER_ARCH"] = "X64" if platform.machine() == "x86_64" else "ARM64"
    action_step("download", scratch, {}, runner)
    require("0 errors" in action_step("check", clone, {"working-directory": "policies"}, runner), "the action at a tag")


def downloaded_hook(scratch: Path, url: str) -> None:
    project = scratch / "hooked"
    project.mkdir()
    (project / "brickguard.yml").write_text("version: 1\ncloud: aws\n")
    (project / "policy.json").write_text(policy(120))
    (project / ".pre-commit-config.yaml").write_text(RECIPES[".pre-commit-config.yaml"].replace("RELEASE_URL", url))
    commit(project)
    output = run(project, "pre-commit", "run", env={"PRE_COMMIT_HOME": str(scratch / "cache")}, exits=1)
    require("error[auto-termination]" in output, output)


def action(scratch: Path, clone: Path) -> None:
    runner = {"GITHUB_ACTION_PATH": str(clone), "RUNNER_TEMP": str(scratch / "runner")}
    action_step("install", scratch, {}, runner)
    require("0 errors" in action_step("check", clone, {"working-directory": "policies"}, runner), "the action")


def packaged_crate(scratch: Path, clone: Path) -> None:
    output = run(clone, "cargo", "package", "--locked", "--no-verify", "--target-dir", scratch / "packed")
    require("warning" not in output, f"cargo package warns:\n{output}")
    with tarfile.open(next((scratch / "packed/package").glob("*.crate"))) as crate:
        crate.extractall(scratch / "unpacked", filter="data")
    run(scratch, "cargo", "install", "--debug", "--locked", "--root", "crate", "--path", *scratch.glob("unpacked/*"))


def git_url(scratch: Path, clone: Path) -> None:
    run(scratch, "cargo", "install", "--debug", "--locked", "--root", "git", "--git", clone.as_uri())


def pre_commit(scratch: Path, clone: Path) -> None:
    project = scratch / "project"
    project.mkdir()
    (project / "brickguard.yml").write_text("version: 1\ncloud: aws\n")
    commit(project)
    (project / "package.json").write_text("{}\n")
    env = first_on_path(scratch / "git/bin") | {"PRE_COMMIT_HOME": str(scratch / "cache")}
    # Of the three hooks, two check and one generates.
    for idle_minutes, exits, says, times in ((120, 1, "error[auto-termination]", 2), (30, 0, "Passed", 3)):
        (project / "policy.json").write_text(policy(idle_minutes))
        run(project, "git", "add", "--all")
        output = run(project, "pre-commit", "try-repo", clone, env=env, exits=exits)
        require(output.count(says) == times, output)
    require((project / "generated/.manifest").exists(), "the hook generated nothing")
    print("pre-commit: blocked the bad policy and passed the good one")


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        scratch = Path(directory)
        clone = copy_of_checkout(scratch)
        for installs in ([release, action], [packaged_crate], [git_url], [pre_commit]):
            forget_last_build()
            for install in installs:
                install(scratch, clone)
        shutil.rmtree(clone)
        shutil.rmtree(scratch / "unpacked")
        for way, cloud in (("venv", "aws"), ("crate", "azure"), ("git", "gcp")):
            try_out(way, scratch / way / "bin/brickguard", cloud)


main()
