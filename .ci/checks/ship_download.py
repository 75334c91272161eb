"""The action's download, against releases on a local server. ship_install does the same with a real one."""

import shutil
import tempfile
import tomllib
from pathlib import Path

import yaml
from _shipping import action_step, run, serving
from _support import REPO, require, write_program

VERSION = tomllib.loads((REPO / "Cargo.toml").read_text())["package"]["version"]
WORKFLOW = yaml.safe_load((REPO / ".github/workflows/release.yml").read_text())
TARGETS = [build["target"] for build in WORKFLOW["jobs"]["build"]["strategy"]["matrix"]["include"]]
ARCHIVE = "brickguard-x86_64-unknown-linux-gnu.tar.gz"


def publish(site: Path, version: str, claims: str = "") -> Path:
    """Each binary is a script that tells its version."""
    release = site / f"owner/tool/releases/download/v{version}"
    for name in ("brickguard", "brickguard.exe"):
        write_program(release / "bin" / name, f"#!/bin/sh\necho brickguard {claims or version}\n")
    for target in TARGETS:
        run(release, "tar", "-czf", f"brickguard-{target}.tar.gz", "-C", "bin", ".")
    (release / f"brickguard-{version}-py3-none-win_amd64.whl").touch()
    run(release, REPO / "scripts/index-release.sh", "unused")
    return release


def download(server: str, ref: str, version: str = "", *, fails: str = "", platform: str = "Linux-X64") -> str:
    """Returns what the step says that it installed. An empty `ref` stands for `uses: ./`."""
    with tempfile.TemporaryDirectory() as directory:
        runner = Path(directory)
        action, output = runner / (f"_actions/owner/tool/{ref}" if ref else "checkout"), runner / "output"
        shutil.copytree(REPO / "scripts", action / "scripts")
        shutil.copy(REPO / "Cargo.toml", action)
        output.touch()
        system, machine = platform.split("-")
        env = {"GITHUB_ACTION_PATH": str(action), "GITHUB_SERVER_URL": server, "GITHUB_OUTPUT": str(output)}
        env |= {"RUNNER_TEMP": str(runner / "te mp"), "RUNNER_OS": system, "RUNNER_ARCH": machine}
        log = action_step("download", runner, {"version": version}, env, exits=2 if fails else 0)
        require(fails in log and log.count("::error") == bool(fails), log)
        installed = list(runner.glob("te mp/brickguard/bin/*"))
        # Later steps compile unless the output is set.
        require(bool(output.read_text()) == log.startswith("Downloaded"), f"{log}{output.read_text()}")
        require("checksum" not in fails or not installed, "an archive was unpacked without its checksum")
        return log.removeprefix("Downloaded brickguard ").removesuffix(".\n")


def main(site: Path, server: str) -> None:
    for version in (VERSION, "7.0.0", "7.1.0-rc.1"):
        publish(site, version)
    for ref, version, expected in [
        ("v7.0.0", "", "7.0.0"),
        ("v7.1.0-rc.1", "", "7.1.0-rc.1"),
        ("v7", "", VERSION),
        ("0123abc", "7.0.0", "7.0.0"),
        ("topic/one", "v7.0.0", "7.0.0"),
        ("v7.1.0-rc.1", "7.0.0", "7.0.0"),
    ]:
        require(download(server, ref, version).startswith(f"{expected} for"), f"{ref} {version}: not {expected}")
    for ref in ("main", "0123abc", "verify", "v2-draft", "topic/v7.0.0", ""):
        require(download(server, ref) == "", f"{ref} did not leave it to the compiler")
    platforms = ["Linux-X64", "Linux-ARM64", "macOS-X64", "macOS-ARM64", "Windows-X64"]
    chosen = [download(server, "v7.0.0", platform=platform).split()[-1] for platform in platforms]
    require(chosen == TARGETS, f"the action takes {chosen}, and the workflow builds {TARGETS}")

    download(server, "v7.0.0", platform="Windows-ARM64", fails="No binary is released")
    download(server, "", "7.0.0", fails="has no releases")
    for version in ("latest", "../7.0.0", "7.0.0\n::error::"):
        download(server, "main", version, fails="must be that of a release")
    download(server, "v8.0.0", fails=f"Could not download {server}/owner/tool/releases/download/v8.0.0/SHA256SUMS")
    (publish(site, "8.0.1") / ARCHIVE).unlink()
    download(server, "v8.0.1", fails=f"v8.0.1/{ARCHIVE}. The release must be published")
    shutil.copy(publish(site, "8.0.2") / ARCHIVE, publish(site, "8.0.3"))
    download(server, "v8.0.3", fails="does not match its checksum")
    (publish(site, "8.0.4") / "SHA256SUMS").write_text("")
    download(server, "v8.0.4", fails="has no checksum")
    publish(site, "8.0.5", claims="7.0.0")
    download(server, "v8.0.5", fails="is not version 8.0.5")
    print("the action downloads the right release, and refuses a missing or altered one")


with tempfile.TemporaryDirectory() as scratch, serving(Path(scratch)) as url:
    main(Path(scratch), url)
