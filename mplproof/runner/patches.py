"""Applies edits to the bytes of a file, for `--diff` and `--fix`. No byte outside an edit changes."""

import codecs
import difflib
import os
import re
import shutil
import tempfile
from bisect import bisect_left
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from mplproof.core.results import Edit
from mplproof.documents.files import SourceFile


class PatchError(Exception):
    """A file cannot be patched. It is unchanged."""


class Patch(NamedTuple):
    """The content of one file before and after its edits."""

    file: str
    before: bytes
    after: bytes

    def format_diff(self) -> bytes:
        """Return a unified diff that `patch -p0` and `git apply -p0` accept."""
        before, after = (re.findall(rb"[^\n]*\n|[^\n]+", content) for content in (self.before, self.after))
        name = os.fsencode(self.file)
        lines = difflib.diff_bytes(difflib.unified_diff, before, after, name, name)
        return b"".join(
            line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines
        )

    def write(self) -> None:
        """Replace the file atomically, keeping its permissions. A symbolic link stays a link."""
        target = Path(self.file).resolve()
        if _read_bytes(self.file) != self.before:
            raise PatchError(f"{self.file} has changed since it was checked")
        if not os.access(target, os.W_OK):
            raise PatchError(f"{self.file} is read-only")
        try:
            with tempfile.TemporaryDirectory(dir=target.parent, prefix=".mplproof-") as staging_directory:
                staged_path = Path(staging_directory, target.name)
                with staged_path.open("wb") as stream:
                    stream.write(self.after)
                    stream.flush()
                    os.fsync(stream.fileno())
                shutil.copymode(target, staged_path)
                staged_path.replace(target)
        except OSError as error:
            raise PatchError(f"cannot write {self.file}: {error.strerror}") from error


def apply_edits(source: SourceFile, edits: Iterable[Edit]) -> str:
    """Return the text of `source` with `edits` applied."""
    lines = source.text.split("\n")
    for edit in sorted(set(edits), reverse=True):
        if edit.line > len(lines):
            raise PatchError(f"{edit.file} has changed since it was checked")
        lines[edit.line - 1] = _edit_line(lines[edit.line - 1], edit)
    return "\n".join(lines)


def make_patch(file: str, source: SourceFile, edits: Iterable[Edit]) -> Patch:
    """Return the patch that applies `edits` to `file`, which must still have the text of `source`."""
    before = _read_bytes(file)
    byte_order_mark = codecs.BOM_UTF8 if before.startswith(codecs.BOM_UTF8) else b""
    lines = before.removeprefix(byte_order_mark).splitlines(keepends=True)
    current_lines = [line.rstrip(b"\r\n").decode(source.encoding, "replace") for line in lines]
    if "\n".join(current_lines) != source.text.removesuffix("\n"):
        raise PatchError(f"{file} has changed since it was checked")
    for edit in sorted(set(edits), reverse=True):
        lines[edit.line - 1] = _edit_encoded_line(lines[edit.line - 1], edit, source.encoding)
    return Patch(file, before, byte_order_mark + b"".join(lines))


def _edit_line(line: str, edit: Edit) -> str:
    start = edit.column - 1
    if not line.startswith(edit.old, start):
        raise PatchError(f"{edit.file}:{edit.line} has changed since it was checked")
    return line[:start] + edit.new + line[start + len(edit.old) :]


def _edit_encoded_line(line: bytes, edit: Edit, encoding: str) -> bytes:
    """Apply `edit`, whose column counts the characters of `line` as `FileLoader` decodes it."""

    def count_characters_through(byte_index: int) -> int:
        return len(line[: byte_index + 1].decode(encoding, "replace"))

    start = bisect_left(range(len(line)), edit.column, key=count_characters_through)
    try:
        old, new = edit.old.encode(encoding), edit.new.encode(encoding)
    except UnicodeEncodeError:
        raise PatchError(f"{edit.file}:{edit.line}: {encoding} cannot encode `{edit.new}`") from None
    if not line.startswith(old, start):
        raise PatchError(f"{edit.file}:{edit.line} is not valid {encoding}")
    return line[:start] + new + line[start + len(old) :]


def _read_bytes(file: str) -> bytes:
    try:
        return Path(file).read_bytes()
    except OSError as error:
        raise PatchError(f"cannot read {file}: {error.strerror}") from error
