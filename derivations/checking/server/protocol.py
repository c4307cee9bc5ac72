"""The server's side of the Language Server Protocol, on pygls."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from derivations.checking.findings import Edit
from derivations.checking.runner.pool import Pool, available_cores
from derivations.checking.server import messages
from derivations.checking.server.actions import FIX_ALL, QUICK_FIX, Actions
from derivations.checking.server.buffers import Buffer
from derivations.checking.server.session import Session, Snapshot
from derivations.checking.sources import SUFFIXES, size_limit
from derivations.errors import InputError
from derivations.files import read_bytes

_MAX_WORKERS = 2
# Besides documents: settings, baselines, and the files in which books keep their macros.
_WATCHED = {
    ".toml",
    ".json",
    ".sty",
    ".cls",
    ".yml",
    ".yaml",
    ".html",
    ".js",
    ".py",
    ".Rmd",
    ".Rnw",
}


def serve() -> int:
    """Talk to an editor on standard input and output until it leaves. Returns the exit status."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not end up among the replies
    with Pool(min(available_cores(), _MAX_WORKERS)) as pool:
        server = _Server(pool)
        server.start_io(stdout=replies)
    return 0 if server.was_shut_down else 1


class _Server(LanguageServer):
    def __init__(self, pool: Pool) -> None:
        # Whole texts, since pygls would count a form feed as a line's end in applying a change.
        super().__init__(messages.SOURCE, version("derivations"), types.TextDocumentSyncKind.Full)
        self.session = Session(pool, self._publish)
        self.show_unknown = self.was_shut_down = False
        _register(self)

    def take(self, uri: str) -> None:
        document = self.workspace.get_text_document(uri)
        # A buffer with no file takes its format from its language.
        suffix = ".tex" if document.language_id in ("latex", "tex") else ".md"
        path = Path(os.path.realpath(to_fs_path(uri) or quote(uri, safe="")[-100:] + suffix))
        codec = self.workspace.position_codec
        self.session.change(Buffer(uri, path, document.source, document.version, codec))

    def send_diagnostics(self, uri: str, found: list[types.Diagnostic], of: int | None) -> None:
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, found, of))

    def _publish(self, snapshot: Snapshot) -> None:
        found = messages.diagnostics(snapshot, show_unknown=self.show_unknown)
        self.send_diagnostics(snapshot.buffer.uri, found, snapshot.buffer.version)

    def supports(self, capability: str) -> object:
        value: object = self.client_capabilities
        for name in capability.split("."):
            value = getattr(value, name, None)
        return value

    def workspace_edit(self, edits: Sequence[Edit]) -> types.WorkspaceEdit | None:
        changes: dict[tuple[str, int | None], list[types.TextEdit]] = {}
        with suppress(LookupError, InputError, UnicodeDecodeError):
            for edit in edits:
                buffer = self._buffer_of(Path(os.path.realpath(edit.path)))
                changes.setdefault((buffer.uri, buffer.version), []).extend(buffer.text_edits(edit))
            if not self.supports("workspace.workspace_edit.document_changes"):
                return types.WorkspaceEdit({uri: made for (uri, _), made in changes.items()})
            # With versions, the editor refuses an edit to text that has changed since.
            versioned = [
                types.TextDocumentEdit(types.OptionalVersionedTextDocumentIdentifier(*key), made)
                for key, made in changes.items()
            ]
            return types.WorkspaceEdit(document_changes=versioned)
        return None

    def _buffer_of(self, path: Path) -> Buffer:
        for buffer in list(self.session.buffers.values()):
            if buffer.path == path:
                return buffer
        content = read_bytes(path, limit=size_limit(path)).decode("utf-8-sig")
        return Buffer(path.as_uri(), path, content, None, self.workspace.position_codec)


def _register(server: _Server) -> None:
    @server.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        options = params.initialization_options
        server.show_unknown = isinstance(options, dict) and bool(options.get("showUnknown"))

    @server.feature(types.INITIALIZED)
    def watch_files(params: types.InitializedParams) -> None:
        if server.supports("workspace.did_change_watched_files.dynamic_registration"):
            watchers = [
                types.FileSystemWatcher(f"**/*{end}") for end in sorted(SUFFIXES | _WATCHED)
            ]
            options = types.DidChangeWatchedFilesRegistrationOptions(watchers)
            wish = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
            server.client_register_capability(types.RegistrationParams([wish]))

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def did_open(params: types.DidOpenTextDocumentParams) -> None:
        server.take(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def did_change(params: types.DidChangeTextDocumentParams) -> None:
        server.take(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def did_close(params: types.DidCloseTextDocumentParams) -> None:
        server.session.close(params.text_document.uri)
        server.send_diagnostics(params.text_document.uri, [], None)

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def did_save(params: types.DidSaveTextDocumentParams) -> None:
        server.session.refresh()

    @server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    def files_changed(params: types.DidChangeWatchedFilesParams) -> None:
        server.session.refresh()

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    async def hover(params: types.HoverParams) -> types.Hover | None:
        formats = server.supports("text_document.hover.content_format")
        markdown = isinstance(formats, Sequence) and types.MarkupKind.Markdown in formats
        snapshot = await server.session.snapshot(params.text_document.uri)
        return (
            await messages.hover(snapshot, params.position, markdown=markdown) if snapshot else None
        )

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([QUICK_FIX, FIX_ALL]))
    async def code_actions(params: types.CodeActionParams) -> list[types.CodeAction]:
        if not (snapshot := await server.session.snapshot(params.text_document.uri)):
            return []
        actions = Actions(snapshot, server.workspace_edit)
        offered = await asyncio.to_thread(
            lambda: [*actions.within(params.range), *actions.fix_all()]
        )
        kinds = tuple(getattr(kind, "value", kind) for kind in params.context.only or [""])
        return [action for action in offered if str(action.kind).startswith(kinds)]

    @server.feature(types.SHUTDOWN)
    def shutdown(params: None) -> None:
        server.was_shut_down = True
        server.session.stop()
