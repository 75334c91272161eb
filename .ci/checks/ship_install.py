"""Every way to install that the docs promise gives a binary that works outside the checkout.

Each compiles the crate, unoptimised and on dependencies that are built once.
"""

import os
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from _shipping import action_step, commit, policy, run
from _support import REPO, require

os.environ |= {
    "CARGO_TARGET_DIR": str(Path(sys.prefix).parent / "target"),
    "CARGO_INCREMENTAL": "0",
    "MATURIN_PEP517_ARGS": "--profile dev",
}


def forget_last_build() -> None:
    """Cargo would take one copy of the crate for another, and so miss a file that a copy lacks."""
    run(REPO, "cargo", "clean", "--quiet", "--package", "brickguard")


def try_out(way: str, binary: Path, cloud: str) -> None:
    with tempfile.TemporaryDirectory() as empty:
        for command in (["init", "--cloud", cloud], ["generate"], ["check", "--strict"]):
            output = run(Path(empty), binary, *command)
    require(output.startswith("Checked ") and "0 errors" in output, output)
    print(f"{way}: {output}", end="", flush=True)


def copy_of_checkout(scratch: Path) -> Path:
    """A repository of the tracked files as they are now, committed or not."""
    clone = scratch / "clone"
    for name in run(REPO, "git", "ls-files", "-z").split("\0"):
        if (REPO / name).is_file():
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPO / name, clone / name)
    commit(clone)
    return clone


def wheel(scratch: Path, clone: Path) -> None:
    run(clone, "maturin", "build", "--profile", "dev", "--out", scratch / "wheels")
    run(scratch, sys.executable, "-m", "venv", "venv")
    run(scratch, scratch / "venv/bin/pip", "install", "--no-index", *(scratch / "wheels").iterdir())


def action(scratch: Path, clone: Path) -> None:
    runner = {"GITHUB_ACTION_PATH": str(clone), "RUNNER_TEMP": str(scratch / "runner")}
    action_step("install", scratch, {}, runner)
    require("0 errors" in action_step("check", clone, {"working-directory": "policies"}, runner), "the action")


def packaged_crate(scratch: Path, clone: Path) -> None:
    output = run(clone, "cargo", "package", "--locked", "--no-verify", "--target-dir", scratch / "packed")
    # The project has no public address to name.
    warnings = [line for line in output.splitlines() if "warning" in line and "no documentation, homepage" not in line]
    require(not warnings, f"cargo package warns:\n{output}")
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
    env = {"PRE_COMMIT_HOME": str(scratch / "cache"), "PATH": f"{scratch / 'git/bin'}{os.pathsep}{os.environ['PATH']}"}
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
        for installs in ([wheel, action], [packaged_crate], [git_url], [pre_commit]):
            forget_last_build()
            for install in installs:
                install(scratch, clone)
        shutil.rmtree(clone)
        shutil.rmtree(scratch / "unpacked")
        for way, cloud in (("venv", "aws"), ("crate", "azure"), ("git", "gcp")):
            try_out(way, scratch / way / "bin/brickguard", cloud)


main()
