"""scripts/build-optimized.sh and build-wheel.sh, with stand-ins for the compiler, since release builds take minutes.

The training is real, and runs once on the debug binary.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from _shipping import run
from _support import BRICKGUARD, REPO, require, write_program

STAND_INS = {
    "rustc": r"""
        if [ "$1" = -vV ]; then printf 'host: native\nLLVM version: 99.1.0\n'; else echo "$SCRATCH/sysroot"; fi
    """,
    "cargo": r"""
        echo "${0##*/} $* for $CARGO_BUILD_TARGET with [$CARGO_ENCODED_RUSTFLAGS]" | tr '\037' '|' >> "$SCRATCH/log"
        mkdir -p "$CARGO_TARGET_DIR/$CARGO_BUILD_TARGET/release"
        cp "$SCRATCH/bin/instrumented" "$CARGO_TARGET_DIR/$CARGO_BUILD_TARGET/release/brickguard"
        [[ $CARGO_ENCODED_RUSTFLAGS != *profile-use* ]] || eval "$FINALLY"
    """,
    "instrumented": r"""
        echo "$PWD: $*" >> "$LLVM_PROFILE_FILE"
        exec "$TRAINED" "$@"
    """,
    # Makes a virtual environment in which `python` is the quick training.
    "python3": r"""
        mkdir -p "$3/bin"
        cp "$SCRATCH/bin/quick" "$3/bin/python"
    """,
    "llvm-profdata": r"""
        if [ "$2" = --version ]; then echo "LLVM version ${LLVM:-99}.1.2"; else cat "${@:4}" > "$3"; fi
    """,
    # Stands in for the training, and leaves $PROFILE.
    "quick": r"""
        [ "$1" != -B ] || [ -z "$PROFILE" ] || echo "$PROFILE" > "$LLVM_PROFILE_FILE"
    """,
}


def main(scratch: Path) -> None:
    for name, body in (STAND_INS | {"maturin": STAND_INS["cargo"]}).items():
        write_program(scratch / "bin" / name, "#!/usr/bin/env bash" + body)
    copy = scratch / "check out"
    for folder in ("scripts", "bench", "examples", "policies", "cloud-catalogs"):
        shutil.copytree(REPO / folder, copy / folder)
    profiles, log = copy / "target/optimized/profiles", scratch / "log"

    def build(*arguments: str, script: str = "optimized", exits: int = 0, says: str = "", **env: str) -> list[str]:
        """Returns a line for each build that the script started."""
        log.write_text("")
        usual = {"SCRATCH": str(scratch), "PATH": f"{scratch}/bin:/usr/bin:/bin", "PYTHON": "quick", "PROFILE": "a"}
        usual |= {"RUSTFLAGS": "", "CARGO_BUILD_TARGET": "", "FINALLY": ""}
        output = run(scratch, copy / f"scripts/build-{script}.sh", *arguments, env=usual | env, exits=exits)
        require(says in output, output)
        return log.read_text().splitlines()

    (scratch / "my repository").mkdir()
    first, second = build("my repository", PYTHON=sys.executable, TRAINED=BRICKGUARD, RUSTFLAGS="-g -v")
    (profile,) = profiles.glob("*.profdata")
    cargo = "cargo build --release --locked for native with"
    require(first == f"{cargo} [-g|-v|-Cprofile-generate={profiles}]", first)
    require(second == f"{cargo} [-g|-v|-Cprofile-use={profile}|-Cllvm-args=-pgo-warn-missing-function]", second)
    for work in ("my repository: check", "policies: check", ": check --cloud azure", ": audit export", ": who-can"):
        require(work in profile.read_text(), f"the profile lacks `{work}`")

    wheels = [line.split("=")[0] for line in build(script="wheel")]
    maturin = "maturin build --release --out wheels for native with"
    require(wheels == [f"{maturin} [-Cprofile-generate", f"{maturin} [-Cprofile-use"], str(wheels))
    once, again, other = (build(PROFILE=text)[1] for text in "aab")
    require(once == again != other, "a profile's name does not follow its content, or an old profile was merged")
    require(build(CARGO_BUILD_TARGET="other") == ["cargo build --release --locked for other with []"], "cross build")

    require(not build("missing", exits=2, says="not a directory"), "built despite a wrong argument")
    require(not build(exits=2, says="no llvm-profdata of LLVM 99", LLVM="98"), "built with no llvm-profdata")
    build(exits=101, FINALLY="exit 101")
    warn = "echo warning: no profile data available for function _ZN10brickguard"
    build(FINALLY=f"{warn}6unused17h0E")
    build(exits=2, says="does not fit", FINALLY=f"{warn}3cli4main17h0E")
    require(len(build(exits=2, says="no profile", PROFILE="")) == 1, "went on with no profile")
    require(len(build(exits=1, says="exited with", PYTHON=sys.executable, TRAINED="absent")) == 1, "a failed training")

    rustup = scratch / "sysroot/lib/rustlib/native/bin"
    rustup.mkdir(parents=True)
    shutil.move(scratch / "bin/llvm-profdata", rustup)
    require(len(build()) == 2, "rustup's llvm-profdata was not used")
    print("the script trains, merges and builds, and stops at each failure")


with tempfile.TemporaryDirectory() as directory:
    main(Path(directory).resolve())
