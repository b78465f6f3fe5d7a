"""The language server: it tracks the editor's buffers, and checks each edited document in a thread."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from mplproof import __version__
from mplproof.core.claims import Claim
from mplproof.core.results import Result
from mplproof.documents.files import FileLoader, resolve_path
from mplproof.reporting.source_ranges import Position, SourceRange, find_claim_range
from mplproof.server.conversions import Converter, format_hover
from mplproof.server.main_files import find_main_file
from mplproof.server.sessions import CancelledCheckError, DocumentSession

DEBOUNCE_SECONDS = 0.15
MAX_ACTION_CLAIMS = 8  # that one request for code actions decides


@dataclass
class _TrackedDocument:
    session: DocumentSession
    version: int = 0  # increases with each edit to any of the document's files
    read_version: int = -1  # the version that `session.claims` was read from
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    published_uris: set[str] = field(default_factory=set)


def _convert_uri(uri: str) -> Path | None:
    path = to_fs_path(uri)
    return None if path is None else resolve_path(Path(path))


class ProofServer(LanguageServer):
    def __init__(self) -> None:
        super().__init__("mplproof", __version__)
        self._main_files: dict[Path, Path | None] = {}
        self._documents: dict[Path, _TrackedDocument] = {}

    def _map_open_files(self) -> dict[Path, str]:
        """Return the URI, as the client spells it, of each open file."""
        uris = [document.uri for document in self.workspace.text_documents.values()]
        return {path: uri for uri in uris if (path := _convert_uri(uri))}

    def _snapshot_buffers(self) -> FileLoader:
        open_files = self._map_open_files().items()
        return FileLoader({path: self.workspace.get_text_document(uri).source for path, uri in open_files})

    def _find_document(self, uri: str, refresh: bool = False) -> _TrackedDocument | None:
        if (path := _convert_uri(uri)) is None:
            return None
        if refresh or path not in self._main_files:
            try:
                self._main_files[path] = find_main_file(path, self._snapshot_buffers())
            except OSError:
                self._main_files[path] = path  # the check reports why it cannot be read
        if (main_file := self._main_files[path]) is None:
            return None
        return self._documents.setdefault(main_file, _TrackedDocument(DocumentSession(main_file)))

    async def check_document(self, uri: str, refresh: bool = False) -> None:
        """Check the document that `uri` is part of, unless a newer edit arrives. `refresh` finds it anew."""
        if (document := self._find_document(uri, refresh)) is None:
            return
        version = document.version = document.version + 1
        document.session.abort_workers()
        await asyncio.sleep(DEBOUNCE_SECONDS)
        async with document.lock:
            loader = self._snapshot_buffers()
            try:
                problems = await asyncio.to_thread(
                    document.session.find_problems, loader, lambda: document.version != version
                )
            except CancelledCheckError:
                return
        if document.version == version:
            document.read_version = version
            self._publish_diagnostics(document, problems, loader)

    def _publish_diagnostics(
        self, document: _TrackedDocument, problems: list[Result], loader: FileLoader
    ) -> None:
        converter, open_files = Converter(loader, self.workspace.position_codec), self._map_open_files()
        main_file = document.session.main_file
        uris = {uri for path, uri in open_files.items() if self._main_files.get(path) == main_file}
        diagnostics: dict[str, list[types.Diagnostic]] = {uri: [] for uri in uris | document.published_uris}
        for path, diagnostic in map(converter.make_diagnostic, problems):
            diagnostics.setdefault(open_files.get(path, path.as_uri()), []).append(diagnostic)
        for uri, file_diagnostics in diagnostics.items():
            self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, file_diagnostics))
        document.published_uris = {uri for uri, file_diagnostics in diagnostics.items() if file_diagnostics}

    async def check_range(self, uri: str, is_selected: Callable[[SourceRange], bool]) -> list[Result]:
        """Return the results of the claims of `uri` whose range `is_selected` accepts, unless stale."""
        document, path = self._find_document(uri), _convert_uri(uri)
        if document is None or document.read_version != document.version:
            return []
        version, claims = document.version, document.session.claims
        files = {file for file in {claim.file for claim in claims} if resolve_path(Path(file)) == path}
        selected: list[Claim] = [
            claim for claim in claims if claim.file in files and is_selected(find_claim_range(claim))
        ]
        identities = {id(claim) for claim in selected[:MAX_ACTION_CLAIMS]}
        results = await asyncio.to_thread(
            document.session.check_selected, lambda claim: id(claim) in identities
        )
        return results if document.version == version else []

    async def find_actions(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        uri, first_line, last_line = (
            params.text_document.uri,
            params.range.start.line + 1,
            params.range.end.line + 1,
        )
        results = await self.check_range(
            uri, lambda each: each.start.line <= last_line and first_line <= each.end.line
        )
        converter = Converter(self._snapshot_buffers(), self.workspace.position_codec)
        return [*converter.make_actions(result, uri) for result in results]

    async def describe_position(self, params: types.HoverParams) -> types.Hover | None:
        uri = params.text_document.uri
        cursor = self.workspace.get_text_document(uri).position_from_client_units(params.position)
        position = Position(cursor.line + 1, cursor.character + 1)
        if results := await self.check_range(uri, lambda each: each.start <= position < each.end):
            text = "\n\n".join(map(format_hover, results))
            return types.Hover(types.MarkupContent(types.MarkupKind.PlainText, text))
        return None

    def cancel_checks(self) -> None:
        for document in self._documents.values():
            document.version += 1
            document.session.abort_workers()


def create_server() -> ProofServer:
    server = ProofServer()

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    async def handle_open(params: types.DidOpenTextDocumentParams) -> None:
        await server.check_document(params.text_document.uri, refresh=True)

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    async def handle_save(params: types.DidSaveTextDocumentParams) -> None:
        await server.check_document(params.text_document.uri, refresh=True)

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    async def handle_change(params: types.DidChangeTextDocumentParams) -> None:
        await server.check_document(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    async def handle_close(params: types.DidCloseTextDocumentParams) -> None:
        await server.check_document(params.text_document.uri)  # its unsaved changes are gone

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix]))
    async def handle_code_action(params: types.CodeActionParams) -> list[types.CodeAction]:
        return await server.find_actions(params)

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    async def handle_hover(params: types.HoverParams) -> types.Hover | None:
        return await server.describe_position(params)

    @server.feature(types.SHUTDOWN)
    def handle_shutdown(params: None) -> None:
        server.cancel_checks()

    return server
