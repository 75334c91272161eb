"""Colour and the progress bar, on a pseudo-terminal. A run is made slow by giving it a pipe to wait on."""

import contextlib
import os
import pty
import select
import subprocess
import tempfile
import time
from pathlib import Path

from _shipping import policy
from _support import BRICKGUARD, require

BAR, RED = b"Checking ", b"\x1b[91m"


def screen(*, wait: float = 0, env: dict[str, str] | None = None, piped: str = "") -> tuple[bytes, bytes]:
    """Checks a bad policy that arrives after `wait` seconds, or once a bar shows. Gives the screen and the pipe."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "policy.json"
        os.mkfifo(path)
        ours, theirs = pty.openpty()
        process = subprocess.Popen(
            [BRICKGUARD, "check", "--cloud", "aws", path],
            env={"TERM": "xterm"} | (env or {}),
            stdout=subprocess.PIPE if piped == "stdout" else theirs,
            stderr=subprocess.PIPE if piped == "stderr" else theirs,
        )
        os.close(theirs)
        shown, deadline = b"", time.monotonic() + wait
        while BAR not in shown and select.select([ours], [], [], max(0, deadline - time.monotonic()))[0]:
            shown += os.read(ours, 4096)
        path.write_text(policy(120))
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
        output = b"".join(filter(None, process.communicate()))
        os.close(ours)
        require(process.returncode == 1, f"exit {process.returncode}: {shown!r}")
        return shown, output


def main() -> None:
    started = time.monotonic()
    shown, _ = screen(wait=0.5)
    require(RED in shown, f"no colour on a terminal: {shown!r}")
    require(BAR not in shown or time.monotonic() - started > 1, f"a bar within the first second: {shown!r}")
    for env in ({"NO_COLOR": "1"}, {"TERM": "dumb"}):
        shown, _ = screen(env=env)
        require(RED not in shown and b"error[auto-termination]" in shown, f"colour with {env}: {shown!r}")

    shown, _ = screen(wait=60)
    before, _, after = shown.partition(RED)
    require(BAR in before and BAR not in after, f"no bar, or one among the findings: {shown!r}")
    require(b"\x1b[2K" in before.rpartition(BAR)[2], f"the bar was not wiped: {shown!r}")
    shown, output = screen(wait=60, piped="stdout")
    require(BAR in shown and output.startswith(b"error[") and b"\x1b" not in output, f"{shown!r} {output!r}")
    shown, output = screen(wait=1.5, piped="stderr")
    require(BAR not in shown and not output, f"a bar with no terminal for it: {shown!r} {output!r}")
    print("colour and the bar appear only where they should")


main()
