"""Times `brickguard lsp` as an editor sees it."""

import json
import statistics
import subprocess
import time
from pathlib import Path
from typing import IO, Any

KEYSTROKES = 15


def send(stream: IO[bytes], method: str, params: object, **more: object) -> None:
    body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
    stream.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    stream.flush()


def receive(stream: IO[bytes]) -> dict[str, Any]:
    length = int(stream.readline().split(b":")[1])
    stream.readline()
    message: dict[str, Any] = json.loads(stream.read(length))
    return message


def type_in(server: "subprocess.Popen[bytes]", root: Path) -> float:
    """The median seconds from a change of one policy to its findings. The server is told to exit."""
    assert server.stdin and server.stdout
    file = root / "team0/p0.json"
    send(server.stdin, "initialize", {"capabilities": {}, "rootUri": root.as_uri()}, id=1)
    receive(server.stdout)
    send(server.stdin, "initialized", {})
    waits = []
    for version in range(KEYSTROKES + 1):
        text, start = file.read_text() + " " * version, time.perf_counter()
        document = {"uri": file.as_uri(), "version": version, "languageId": "json", "text": text}
        method = "textDocument/didChange" if version else "textDocument/didOpen"
        send(server.stdin, method, {"textDocument": document, "contentChanges": [{"text": text}]})
        while receive(server.stdout).get("params", {}).get("version") != version:
            pass
        waits.append(time.perf_counter() - start)
        time.sleep(0.15)
    send(server.stdin, "shutdown", None, id=2)
    send(server.stdin, "exit", None)
    server.stdout.read()
    return statistics.median(waits[1:])
