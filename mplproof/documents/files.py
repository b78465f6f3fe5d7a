"""The only access to the file system: files on disk, unsaved buffers and members of archives."""

import copy
import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from mplproof.documents.formats import NOTEBOOK_SUFFIX
lazy from mplproof.documents.notebooks import extract_markdown

MAX_FILE_BYTES = 4_000_000
MAX_NOTEBOOK_BYTES = 50_000_000  # most of a notebook is images; its text has the limit of any other file
DEFAULT_ENCODING = "utf-8"


class InputError(OSError):
    """A file that is refused. `strerror` gives the reason, and `code` identifies its kind."""

    def __init__(self, reason: str, code: str, suggestion: str = "", line: int = 1) -> None:
        super().__init__(0, reason)
        self.code = code
        self.suggestion = suggestion
        self.line = line

    def __str__(self) -> str:
        return str(self.strerror)


def make_pdf_error() -> InputError:
    suggestion = (
        'check its LaTeX source: on the paper\'s arXiv page, download "TeX Source"; in Overleaf, download '
        "the source as a .zip; or ask the authors. mplproof reads the archive as it is"
    )
    return InputError("a PDF does not keep the structure of its formulas", "pdf-input", suggestion)


class SourceFile(NamedTuple):
    """The decoded text of one file, without a byte order mark and with `\\n` line ends."""

    path: Path
    text: str
    encoding: str = DEFAULT_ENCODING  # the Python codec that `text` was decoded with
    is_writable: bool = True  # False for standard input, a notebook and a member of an archive


class FileLoader:
    """Reads source files. `buffers` maps paths to unsaved text, which replaces the content on disk."""

    def __init__(self, buffers: Mapping[Path, str] | None = None) -> None:
        self._buffers = {resolve_path(path): text for path, text in (buffers or {}).items()}
        self._memory_files: dict[Path, bytes] = {}
        self._disk_files: dict[Path, bytes] = {}  # each is read once, so that a run sees one version of it
        self._archives: list[Path] = []
        self._encodings: dict[Path, str] = {}

    def with_buffers(self, buffers: Mapping[Path, str]) -> FileLoader:
        """Return a loader that serves `buffers`, and every other file as this one has read it."""
        loader = copy.copy(self)
        loader._buffers = self._buffers | {resolve_path(path): text for path, text in buffers.items()}
        return loader

    def add_memory_files(self, contents: Mapping[Path, bytes]) -> None:
        """Serve `contents` as read-only files."""
        self._memory_files |= {resolve_path(path): content for path, content in contents.items()}

    def add_archive(self, path: Path, members: Mapping[Path, bytes]) -> None:
        """Serve `members`, whose paths are under `path`, as the only files that they can include."""
        self._archives.append(resolve_path(path))
        self.add_memory_files(members)

    def find_root(self, path: Path) -> Path:
        """Return the archive or the directory whose files the document `path` may include."""
        resolved = resolve_path(path)
        return next(filter(resolved.is_relative_to, self._archives), None) or find_project_root(path)

    def is_file(self, path: Path) -> bool:
        resolved = resolve_path(path)
        return resolved in self._buffers or resolved in self._memory_files or os.path.isfile(path)

    def read_bytes(self, path: Path, max_bytes: int = MAX_FILE_BYTES) -> bytes:
        """Return the content of `path`. Raise `InputError`, before reading, if it exceeds `max_bytes`."""
        resolved = resolve_path(path)
        content = self._memory_files.get(resolved, self._disk_files.get(resolved))
        if content is None:
            check_size(path.stat().st_size, max_bytes)
            with path.open("rb") as stream:
                content = stream.read(max_bytes + 1)  # a pipe has no size in advance
            if len(content) <= max_bytes:
                self._disk_files[resolved] = content
        check_size(len(content), max_bytes)
        return content

    def read_source(self, path: Path, encoding: str | None = None, strict: bool = False) -> SourceFile:
        """Decode `path` with `encoding`; by default as it was last decoded, or else as UTF-8.

        An invalid byte becomes U+FFFD, or raises `InputError` if `strict`. The text of a notebook is the
        Markdown of its text cells.
        """
        resolved = resolve_path(path)
        encoding = self._encodings[resolved] = encoding or self._encodings.get(resolved, DEFAULT_ENCODING)
        is_notebook = path.suffix.lower() == NOTEBOOK_SUFFIX
        if (text := self._buffers.get(resolved)) is None:
            content = self.read_bytes(path, MAX_NOTEBOOK_BYTES if is_notebook else MAX_FILE_BYTES)
            try:
                text = content.decode(encoding, "strict" if strict else "replace")
            except UnicodeDecodeError as error:
                line = content.count(b"\n", 0, error.start) + 1
                raise InputError("it is not UTF-8 text", "not-text", "save it as UTF-8", line) from None
        if "\0" in text:
            raise InputError("it is not UTF-8 text", "not-text", "save it as UTF-8")
        text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        if is_notebook:
            try:
                text = extract_markdown(text)
            except (ValueError, TypeError, RecursionError) as error:
                raise InputError(f"it is not a Jupyter notebook ({error})", "invalid-notebook") from None
        check_size(len(text), MAX_FILE_BYTES)
        return SourceFile(path, text, encoding, not is_notebook and resolved not in self._memory_files)


def check_size(byte_count: int, max_bytes: int, subject: str = "it is") -> None:
    """Raise `InputError` if `byte_count` exceeds `max_bytes`. `subject` starts the message."""
    if byte_count > max_bytes:
        raise InputError(f"{subject} larger than {max_bytes // 1_000_000} MB", "file-too-large")


def resolve_path(path: Path) -> Path:
    """Return the absolute form of `path`, with symbolic links resolved."""
    return Path(os.path.realpath(path))


def find_project_root(path: Path) -> Path:
    """Return the Git repository that contains the file `path`, or else its directory.

    A home directory or a file system root under version control does not count as a repository.
    """
    directory = resolve_path(path.absolute().parent)
    excluded = (Path.home(), Path(directory.anchor))
    ancestors = [ancestor for ancestor in (directory, *directory.parents) if ancestor not in excluded]
    return next((ancestor for ancestor in ancestors if os.path.exists(ancestor / ".git")), directory)
