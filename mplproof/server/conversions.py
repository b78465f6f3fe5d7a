"""Converts results to the protocol's diagnostics, code actions and hover text."""

import re
from collections.abc import Iterator
from pathlib import Path

from lsprotocol import types
from pygls.workspace import PositionCodec

from mplproof.core.results import Edit, Result
from mplproof.documents.files import FileLoader, resolve_path
from mplproof.reporting.json_output import format_type
from mplproof.reporting.notes import format_headline, format_label, list_notes
from mplproof.reporting.source_ranges import Position, SourceRange, find_claim_range
from mplproof.reporting.terminal.source_lines import find_source_mark

_SEVERITIES = {
    "warning": types.DiagnosticSeverity.Warning,
    "known": types.DiagnosticSeverity.Information,
    "undecided": types.DiagnosticSeverity.Information,
}
_DIAGNOSTIC_NOTES = ("counterexample", "values", "undefined", "help", "fix")
_SUGGESTED_ANNOTATION = re.compile(r"add `((?:%|<!--) mplproof: .*)`")


class Converter:
    """Converts positions in the texts that `loader` serves to the client's units, which `codec` counts."""

    def __init__(self, loader: FileLoader, codec: PositionCodec) -> None:
        self._loader, self._codec = loader, codec

    def _read_line(self, file: str, line: int) -> str:
        try:
            return self._loader.read_source(Path(file)).text.split("\n", line)[line - 1]
        except OSError, IndexError:
            return ""

    def _convert_range(self, file: str, source_range: SourceRange) -> types.Range:
        start, end = (
            types.Position(line - 1, self._codec.client_num_units(self._read_line(file, line)[: column - 1]))
            for line, column in source_range
        )
        return types.Range(start, end)

    def make_diagnostic(self, result: Result) -> tuple[Path, types.Diagnostic]:
        """Return the file that `result` points to, and its diagnostic."""
        mark = find_source_mark(result)
        file, source_range = result.claim.file, find_claim_range(result.claim)
        if mark.length:
            file = mark.file
            source_range = SourceRange(
                Position(mark.line, mark.column), Position(mark.line, mark.column + mark.length)
            )
        notes = [
            f"{label}: {text}" for label, text in list_notes(result) if label.startswith(_DIAGNOSTIC_NOTES)
        ]
        return resolve_path(Path(file)), types.Diagnostic(
            range=self._convert_range(file, source_range),
            message="\n".join([f"{result.verdict}: {format_headline(result)}", *notes]),
            severity=_SEVERITIES.get(result.standing, types.DiagnosticSeverity.Error),
            code=result.code or result.verdict,
            source="mplproof",
        )

    def _convert_edit(self, edit: Edit) -> types.TextEdit:
        source_range = SourceRange(
            Position(edit.line, edit.column), Position(edit.line, edit.column + len(edit.old))
        )
        return types.TextEdit(self._convert_range(edit.file, source_range), edit.new)

    def _make_action(
        self, title: str, uri: str, edits: tuple[Edit, ...], is_preferred: bool = False
    ) -> types.CodeAction:
        workspace_edit = types.WorkspaceEdit(changes={uri: [self._convert_edit(edit) for edit in edits]})
        return types.CodeAction(
            title, types.CodeActionKind.QuickFix, is_preferred=is_preferred, edit=workspace_edit
        )

    def make_actions(self, result: Result, uri: str) -> Iterator[types.CodeAction]:
        """Yield a quick fix for each repair of `result`, which is in `uri`, and for its annotation."""
        claim = result.claim
        for repair in result.repairs:
            if repair.edits and all(edit.file == claim.file for edit in repair.edits):
                qualifier = "proved" if repair.verdict == "proved" else "not proved"
                yield self._make_action(f"{repair.summary} ({qualifier})", uri, repair.edits, repair.clear)
        for suggested in result.suggested_edits:
            if suggested.edits and all(edit.file == claim.file for edit in suggested.edits):
                yield self._make_action(f"{suggested.summary} (not proved)", uri, suggested.edits)
        if result.verdict == "needs" and (suggestion := _SUGGESTED_ANNOTATION.search(result.message)):
            insertion = Edit(claim.file, claim.line, 1, "", f"{suggestion[1]}\n")
            yield self._make_action(f"add `{suggestion[1]}`", uri, (insertion,))


def format_hover(result: Result) -> str:
    """Return the verdict, the reading, the inferred types and the other notes of `result`, as plain text."""
    lines = [f"{format_label(result)}: {format_headline(result)}"]
    if result.statement and result.statement.variables:
        variables = result.statement.variables
        lines.append(
            f"types: {'; '.join(f'{name}: {format_type(declared)}' for name, declared in variables)}"
        )
    lines += [f"{label}: {text}" if label else f"    {text}" for label, text in list_notes(result)]
    return "\n".join(lines)
