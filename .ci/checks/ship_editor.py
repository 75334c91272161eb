"""`brickguard lsp` under pytest-lsp's client, which reads each message with the protocol's own types.

With a number, as in `python ship_editor.py 10000`, it times the server among that many policies instead.
"""

import asyncio
import contextlib
import statistics
import sys
import tempfile
import time
import warnings
from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from typing import Any

from _shipping import policy
from _support import BRICKGUARD, require
from lsprotocol import types
from pygls.workspace import TextDocument
from pytest_lsp import ClientServerConfig, LanguageClient, LspSpecificationWarning, client_capabilities

BUNDLE = """\
bundle: {name: x}
workspace: {host: "https://example.cloud.databricks.com"}
variables:
  policy: {lookup: {cluster_policy: analyst}}
resources:
  clusters:
    c:
      policy_id: ${var.policy}
      spark_version: 17.3.x-scala2.13
      node_type_id: m5d.xlarge
      num_workers: 1
      autotermination_minutes: 30
"""


def analyst(definition: str) -> str:
    note = '"spark_conf.note": {"type": "fixed", "value": "é日本🧱"}, "autoterm'
    return '{"name": "analyst", "definition": ' + definition.replace('"autoterm', note) + "}"


class Buffer:
    def __init__(self, client: LanguageClient, path: Path) -> None:
        self.client, self.id, self.version = client, types.TextDocumentIdentifier(path.as_uri()), 1
        item = types.TextDocumentItem(self.id.uri, path.suffix[1:], self.version, path.read_text())
        client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def write(self, text: str) -> None:
        self.version += 1
        document = types.VersionedTextDocumentIdentifier(self.version, self.id.uri)
        change = types.TextDocumentContentChangeWholeDocument(text)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    async def shows(self, *rules: str) -> Sequence[types.Diagnostic]:
        return await shows(self.client, self.id.uri, *rules)


async def shows(client: LanguageClient, uri: str, *rules: str) -> Sequence[types.Diagnostic]:
    deadline = time.monotonic() + 120
    while uri not in client.diagnostics or tuple(found.code for found in client.diagnostics[uri]) != rules:
        require(time.monotonic() < deadline, f"{uri} shows {client.diagnostics.get(uri)}, not {rules}")
        await asyncio.sleep(0.001)
    return client.diagnostics[uri]


@contextlib.asynccontextmanager
async def editor(root: Path, name: str) -> AsyncIterator[LanguageClient]:
    (root / "databricks.yml").write_text(BUNDLE)
    (root / "analyst é.json").write_text(analyst(policy(120)))
    client: Any = await ClientServerConfig(server_command=[BRICKGUARD, "lsp"]).start()
    client.feature(types.CLIENT_REGISTER_CAPABILITY)(lambda _: None)
    await client.initialize_session(types.InitializeParams(client_capabilities(name), root_uri=root.as_uri()))
    yield client
    require(not client.messages, f"the server complained: {client.messages}")
    await client.shutdown_session()
    await client.stop()


def applied(text: str, where: types.Range, new: str) -> str:
    document = TextDocument("file:///document", text)
    document.apply_change(types.TextDocumentContentChangePartial(where, new))
    return str(document.source)


async def session(root: Path, name: str) -> None:
    async with editor(root, name) as client:
        opened, bundle = Buffer(client, root / "analyst é.json"), Buffer(client, root / "databricks.yml")
        text = analyst(policy(120))
        (found,) = await opened.shows("auto-termination")
        require(applied(text, found.range, "X") == text.replace('"autotermination_minutes"', "X"), f"{found.range}")
        await bundle.shows("policy-violation")

        asked = types.CodeActionParams(opened.id, found.range, types.CodeActionContext([found]))
        actions: Any = await client.text_document_code_action_async(asked)
        (edit,) = actions[0].edit.changes[opened.id.uri]
        require(applied(text, edit.range, edit.new_text) == analyst(policy()), f"{edit}")
        opened.write(applied(text, edit.range, edit.new_text))
        await opened.shows()
        await bundle.shows()
        opened.write(analyst(policy(node_types=("m5d.large",))))
        await bundle.shows("policy-violation")

        at = types.Position(9, 24)
        items: Any = await client.text_document_completion_async(types.CompletionParams(bundle.id, at))
        labels = {item.label for item in items}
        require(labels == {"m5d.large"}, f"completion is not what the unsaved policy admits: {labels}")
        hover: Any = await client.text_document_hover_async(types.HoverParams(bundle.id, at))
        require("4 vCPUs, 16 GiB" in hover.contents.value and "DBU/h" in hover.contents.value, f"{hover}")

        typo = analyst(policy()).replace("maxValue", "maxValu")
        opened.write(typo)
        (found,) = await opened.shows("invalid-definition")
        asked = types.CodeActionParams(opened.id, found.range, types.CodeActionContext([found]))
        actions = await client.text_document_code_action_async(asked)
        (edit,) = actions[0].edit.changes[opened.id.uri]
        require(applied(typo, edit.range, edit.new_text) == analyst(policy()), f"{edit}")
    print(f"with the capabilities of {name}: found, fixed, cleared, and the bundle followed")


async def measure(root: Path, count: int) -> None:
    """One policy in ten has a fault. Each keystroke makes or mends one, and is followed by a hover."""
    for at in range(count):
        (root / f"{at // 100}").mkdir(exist_ok=True)
        (root / f"{at // 100}/{at}.json").write_text(policy(30 if at % 10 else 120))
    async with editor(root, "neovim") as client:
        opened, bundle = Buffer(client, root / "analyst é.json"), (root / "databricks.yml").as_uri()
        await shows(client, bundle, "policy-violation")
        seconds: dict[str, list[float]] = {"findings in the open file": [], "hover": [], "in a closed bundle": []}
        for keystroke in range(41):
            started = time.monotonic()
            opened.write(analyst(policy(120 if keystroke % 2 else 30)))
            await (opened.shows("auto-termination") if keystroke % 2 else opened.shows())
            shown = time.monotonic()
            await client.text_document_hover_async(types.HoverParams(opened.id, types.Position(11, 54)))
            seconds["findings in the open file"].append(shown - started)
            seconds["hover"].append(time.monotonic() - shown)
            # Every tenth pause is long enough for a whole check to start.
            await asyncio.sleep(0.4 if keystroke % 10 == 5 else 0.05 * (keystroke < 40))
        await shows(client, bundle)
        seconds["in a closed bundle"].append(time.monotonic() - started)
    for what, times in seconds.items():
        print(f"{what}: median {statistics.median(times) * 1000:.0f} ms, worst {max(times) * 1000:.0f} ms")


def main() -> None:
    warnings.simplefilter("error", LspSpecificationWarning)
    with tempfile.TemporaryDirectory() as directory:
        if sys.argv[1:]:
            asyncio.run(measure(Path(directory), int(sys.argv[1])))
            return
        for name in ("neovim", "visual-studio-code"):
            asyncio.run(session(Path(directory), name))


main()
