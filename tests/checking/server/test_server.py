"""The real server, reader and kernel, driven over pipes by pygls' client."""

import asyncio
import json
import os
import signal
import sys
from collections import defaultdict
from pathlib import Path

import pytest
from lsprotocol import types
from pygls.lsp.client import LanguageClient

SLIP = "Let $a, b \\in \\mathbb{R}$.\n\n$$\n(a + b)^2 - b^2 = a^2 + 2ab = a (a - 2b)\n$$\n"
MENDED = SLIP.replace("- 2b", "+ 2b")
EVERYWHERE = types.Range(types.Position(0, 0), types.Position(99, 0))


class Editor:
    def __init__(self):
        self.client = LanguageClient("test", "1")
        self.loop = asyncio.new_event_loop()
        self.published = defaultdict(asyncio.Queue)
        self.texts, self.version = {}, 0

        @self.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def publish(params):
            self.published[params.uri].put_nowait(params)

    def wait(self, awaitable):
        return self.loop.run_until_complete(asyncio.wait_for(awaitable, 120))

    def ask(self, method, params):
        async def request():
            return await self.client.protocol.send_request_async(method, params)

        return self.wait(request())

    def tell(self, method, params):
        async def notify():
            self.client.protocol.notify(method, params)
            await asyncio.sleep(0)

        self.wait(notify())

    def type(self, path, text):
        uri, self.version = path.as_uri(), self.version + 1
        if path in self.texts:
            document = types.VersionedTextDocumentIdentifier(self.version, uri)
            change = types.TextDocumentContentChangeWholeDocument(text)
            self.tell(
                "textDocument/didChange", types.DidChangeTextDocumentParams(document, [change])
            )
        else:
            item = types.TextDocumentItem(uri, "markdown", self.version, text)
            self.tell("textDocument/didOpen", types.DidOpenTextDocumentParams(item))
        self.texts[path] = text

    def close(self, path):
        del self.texts[path]
        self.tell("textDocument/didClose", types.DidCloseTextDocumentParams(identifier(path)))

    def next_for(self, path):
        return self.wait(self.published[path.as_uri()].get())

    def codes(self, path, text=None):
        if text is not None:
            self.type(path, text)
        return [found.code for found in self.next_for(path).diagnostics]

    def hover(self, path, line, character):
        params = types.HoverParams(identifier(path), types.Position(line, character))
        answer = self.ask("textDocument/hover", params)
        return answer and answer.contents.value

    def actions(self, path, only=None):
        context = types.CodeActionContext([], only)
        params = types.CodeActionParams(identifier(path), EVERYWHERE, context)
        return {action.title: action for action in self.ask("textDocument/codeAction", params)}

    def after(self, action, path):
        """The text once an action is carried out. Columns count UTF-16 units."""
        (change,) = action.edit.document_changes
        assert (change.text_document.uri, change.text_document.version) == (
            path.as_uri(),
            self.version,
        )
        lines = [line.encode("utf-16-le") for line in self.texts[path].splitlines(keepends=True)]
        data = b"".join(lines)
        for edit in sorted(change.edits, key=lambda edit: edit.range.start, reverse=True):
            ends = edit.range.start, edit.range.end
            start, end = (sum(map(len, lines[: at.line])) + 2 * at.character for at in ends)
            data = data[:start] + edit.new_text.encode("utf-16-le") + data[end:]
        return data.decode("utf-16-le")


def identifier(path):
    return types.TextDocumentIdentifier(path.as_uri())


@pytest.fixture(scope="module")
def running():
    editor = Editor()
    editor.wait(editor.client.start_io(sys.executable, "-m", "derivations", "server", "--stdio"))
    edits = types.WorkspaceEditClientCapabilities(document_changes=True)
    capabilities = types.ClientCapabilities(types.WorkspaceClientCapabilities(workspace_edit=edits))
    editor.ask("initialize", types.InitializeParams(capabilities))
    editor.tell("initialized", types.InitializedParams())
    yield editor
    editor.ask("shutdown", None)
    editor.tell("exit", None)
    assert editor.wait(editor.client._server.wait()) == 0
    editor.wait(editor.client.stop())
    editor.loop.close()


@pytest.fixture
def editor(running, tmp_path):
    (tmp_path / ".git").mkdir()
    yield running
    for path in list(running.texts):
        running.close(path)


def test_diagnostics_follow_the_unsaved_text(editor, tmp_path):
    path = tmp_path / "a b.md"
    path.write_text(MENDED)
    assert editor.codes(path, SLIP) == ["wrong-step"]
    assert editor.codes(path, MENDED) == []
    assert editor.codes(path, "") == []
    assert "unbalanced-math" in editor.codes(path, SLIP[:-3] + r"\frac{")
    assert editor.codes(path, SLIP) == ["wrong-step"]
    editor.close(path)
    assert editor.codes(path) == []


def test_only_the_last_of_a_burst_of_edits_need_be_answered(editor, tmp_path):
    path = tmp_path / "a.md"
    for length in range(30, len(SLIP) + 1):
        editor.type(path, SLIP[:length])
    answers = [editor.next_for(path)]
    while answers[-1].version != editor.version:
        answers.append(editor.next_for(path))
    assert [found.code for found in answers[-1].diagnostics] == ["wrong-step"]
    assert [answer.version for answer in answers] == sorted(answer.version for answer in answers)


def notebook(text):
    cell = {"cell_type": "markdown", "source": text.splitlines(keepends=True)}
    return json.dumps({"cells": [cell]}, indent=1)


@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("a.md", lambda text: text.replace("\n\n$$\n", "\n\n😀 $$ ").replace("\n", "\r\n")),
        ("a.ipynb", notebook),
    ],
)
def test_a_fix_is_a_code_action(name, saved, editor, tmp_path):
    path = tmp_path / name
    assert editor.codes(path, saved(SLIP)) == ["wrong-step"]
    (fix,) = (action for action in editor.actions(path).values() if action.is_preferred)
    assert editor.after(fix, path) == saved(MENDED)
    (fix_all,) = editor.actions(path, only=["source.fixAll"]).values()
    assert fix_all.edit == fix.edit


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", SLIP),
        ("a.md", SLIP.replace("$$", "```math", 1).replace("$$", "```").replace("\n", "\n> ")),
        ("a.tex", SLIP.replace("\n\n$$", r" So \[").replace("$$", r"\]")),
    ],
)
def test_the_comments_that_are_offered_work(name, text, editor, tmp_path):
    path = tmp_path / name
    assert editor.codes(path, text) == ["wrong-step"]
    actions = editor.actions(path)
    ignored = editor.after(actions["Ignore this display"], path)
    assumed = editor.after(actions["Add a comment in which to state a missing fact"], path)
    assert editor.codes(path, ignored) == []
    assert editor.codes(path, assumed.replace("assume ", "assume a > 0")) == ["wrong-step"]
    assert "a > 0" in editor.hover(path, editor.texts[path].partition("(a +")[0].count("\n"), 99)


def test_hover_shows_the_verdict_and_how_the_step_was_read(editor, tmp_path):
    path = tmp_path / "a.md"
    editor.type(path, SLIP)
    assert editor.hover(path, 3, 0).startswith("proved")
    assert "a² + 2ab" in editor.hover(path, 3, 18)
    assert editor.hover(path, 3, 35).startswith("refuted")
    assert editor.hover(path, 1, 0) is None


def test_a_chapter_is_checked_within_its_book_and_its_settings(editor, tmp_path):
    main, chapter = tmp_path / "main.tex", tmp_path / "parts" / "one.tex"
    chapter.parent.mkdir()
    chapter.write_text("Not yet written.")
    main.write_text(r"\def\two{2} \input{parts/one}")
    assert editor.codes(chapter, SLIP.replace("- 2b", r"+ \two b")) == []
    editor.type(main, r"\def\two{3} \input{parts/one}")
    editor.type(main, r"\def\two{5} \input{parts/one}")
    while not (codes := editor.codes(chapter)):
        pass
    assert codes == ["wrong-step"]
    (tmp_path / "derivations.toml").write_text("no-such-setting = 1")
    editor.tell("textDocument/didSave", types.DidSaveTextDocumentParams(identifier(main)))
    while (codes := editor.codes(chapter)) == ["wrong-step"]:
        pass
    assert codes == ["unreadable"]


@pytest.mark.skipif(sys.platform != "linux", reason="finds the workers in /proc")
def test_a_dead_worker_is_replaced(editor, tmp_path):
    path = tmp_path / "a.md"
    assert editor.codes(path, MENDED) == []
    lists = Path(f"/proc/{editor.client._server.pid}/task").glob("*/children")
    workers = [int(pid) for children in lists for pid in children.read_text().split()]
    assert workers
    for pid in workers:
        os.kill(pid, signal.SIGKILL)
    assert editor.codes(path, SLIP) == ["wrong-step"]
