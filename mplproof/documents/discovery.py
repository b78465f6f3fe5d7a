"""From the paths that a user names to the files to check: directories, archives and standard input."""

import os
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

lazy from pathspec import GitIgnoreSpec

from mplproof.documents.files import (
    MAX_FILE_BYTES,
    FileLoader,
    InputError,
    find_project_root,
    make_pdf_error,
    resolve_path,
)
from mplproof.documents.formats import (
    ARCHIVE_SUFFIXES,
    INPUT_SUFFIXES,
    LATEX_SUFFIXES,
    LEMMA_SUFFIX,
    PAPER_SUFFIXES,
)
lazy from mplproof.documents import archives

STANDARD_INPUT = Path("-")

_DOCUMENT_CLASS = re.compile(
    r"^[^%\n]*\\document(?:class|style)\b(?!.*\{(?:subfiles|standalone)\})", re.MULTILINE
)
_LATEX_MARKUP = re.compile(
    rb"\\(documentclass|section\b|begin\{(document|proof|theorem|lemma)\})|^%", re.MULTILINE
)
_SKIPPED_DIRECTORIES = ("node_modules", "__MACOSX", "__pycache__")


class SkippedPath(NamedTuple):
    path: Path
    reason: str
    is_fragment: bool = False  # a LaTeX file that is checked if a main file includes it


@dataclass
class Discovery:
    files: list[Path] = field(default_factory=list)  # `.lemma` files and the main file of each paper
    passed_over: list[SkippedPath] = field(default_factory=list)  # found in a directory or an archive
    failures: list[tuple[Path, OSError]] = field(default_factory=list)  # named by the user, but unusable


def find_inputs(paths: Sequence[Path], loader: FileLoader) -> Discovery:
    """Resolve `paths` to the files to check, each once and in order.

    Archive members and standard input are added to `loader`, which must then be used to read the files.
    """
    discovery = Discovery()
    for path in dict.fromkeys(paths):
        try:
            discovery.files += _resolve_input(path, loader, discovery.passed_over)
        except OSError as error:
            discovery.failures.append((path, error))
    unique_files: dict[Path, Path] = {}
    for file in discovery.files:
        unique_files.setdefault(resolve_path(file), file)
    discovery.files = list(unique_files.values())
    return discovery


def _resolve_input(path: Path, loader: FileLoader, passed_over: list[SkippedPath]) -> list[Path]:
    suffix = path.suffix.lower()
    if path == STANDARD_INPUT:
        return [_read_standard_input(loader)]
    if os.path.isdir(path):
        files = _select_main_files(_walk_directory(path, passed_over), loader, passed_over)
    elif suffix in ARCHIVE_SUFFIXES:
        files = _open_archive(path, loader, passed_over)
    elif suffix in INPUT_SUFFIXES:
        return [path]
    else:
        path.stat()  # that a mistyped directory is missing says more than that its suffix is wrong
        if suffix == ".pdf":
            raise make_pdf_error()
        raise InputError(f"only {', '.join(INPUT_SUFFIXES)} files can be checked", "unsupported-format")
    if not files:
        raise InputError("it has no .lemma file, LaTeX document or Markdown file", "no-input")
    return files


def _read_standard_input(loader: FileLoader) -> Path:
    """Serve standard input as a file in the working directory: LaTeX if it has its markup, else Markdown."""
    content = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    path = Path("<stdin>.tex" if _LATEX_MARKUP.search(content) else "<stdin>.md")
    loader.add_memory_files({path: content})
    return path


def _open_archive(path: Path, loader: FileLoader, passed_over: list[SkippedPath]) -> list[Path]:
    """Return the LaTeX documents of an archive; if it has none, its other files that can be checked."""
    contents = archives.read_archive(path, loader.read_bytes(path, archives.MAX_ARCHIVE_BYTES))
    loader.add_archive(path, contents)
    members = [
        member for member in sorted(contents) if not any(map(_is_hidden, member.relative_to(path).parts))
    ]
    fragments: list[SkippedPath] = []
    files = _select_main_files(members, loader, fragments)
    latex_files = [file for file in files if file.suffix.lower() in LATEX_SUFFIXES]
    if not latex_files and len(fragments) == 1:  # plain TeX, or a class that is loaded in another file
        return [*files, fragments[0].path]
    passed_over += fragments
    if not latex_files:
        return files
    selected = [file for file in files if file in latex_files or file.suffix.lower() == LEMMA_SUFFIX]
    passed_over += [
        SkippedPath(file, "the archive has a LaTeX document") for file in files if file not in selected
    ]
    return selected


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name in _SKIPPED_DIRECTORIES


def _walk_directory(root: Path, passed_over: list[SkippedPath]) -> list[Path]:
    """Return the files under `root`, except hidden ones, those that Git ignores and links that leave it."""
    files = []
    resolved_root = resolve_path(root)
    ignore_rules = _IgnoreRules(resolved_root)

    def record_error(error: OSError) -> None:
        passed_over.append(SkippedPath(Path(error.filename), f"it cannot be listed: {error.strerror}"))

    for parent, directory_names, file_names in root.walk(on_error=record_error):
        resolved_parent = resolved_root / parent.relative_to(root)
        ignore_rules.read_directory(resolved_parent)
        visible_names = sorted(name for name in directory_names if not _is_hidden(name))
        directory_names[:] = [
            name for name in visible_names if not ignore_rules.matches(resolved_parent / name)
        ]
        passed_over += [
            SkippedPath(parent / name, "Git ignores it")
            for name in visible_names
            if name not in directory_names
        ]
        for path in sorted(parent / name for name in file_names if not _is_hidden(name)):
            is_directory_link = os.path.isdir(path)
            if not is_directory_link and path.suffix.lower() not in INPUT_SUFFIXES:
                continue
            if not resolve_path(path).is_relative_to(resolved_root):
                passed_over.append(SkippedPath(path, "it is a symbolic link that leaves the directory"))
            elif os.path.isfile(path) and not path.is_symlink():
                files.append(path)
    return files


class _IgnoreRules:
    """The `.gitignore` files that apply under `root`, which itself is never ignored."""

    def __init__(self, root: Path) -> None:
        self._specs: dict[Path, GitIgnoreSpec] = {}
        repository = find_project_root(root / "file")
        for ancestor in root.parents:
            if ancestor.is_relative_to(repository):
                self.read_directory(ancestor)
        if any(self.matches(path) for path in (root, *root.parents)):
            self._specs.clear()  # the user has named an ignored directory

    def read_directory(self, directory: Path) -> None:
        try:
            lines = FileLoader().read_source(directory / ".gitignore").text.split("\n")
            self._specs[directory] = GitIgnoreSpec.from_lines(lines)
        except OSError, ValueError:
            return

    def matches(self, path: Path) -> bool:
        for directory in path.parents:
            if spec := self._specs.get(directory):
                result = spec.check_file(path.relative_to(directory).as_posix() + "/")
                if result.include is not None:
                    return result.include
        return False


def _select_main_files(
    paths: Iterable[Path], loader: FileLoader, passed_over: list[SkippedPath]
) -> list[Path]:
    """Return the `.lemma` files among `paths`, and then the main file of each paper."""
    lemma_files, papers = [], []
    for path in paths:
        suffix = path.suffix.lower()
        if suffix == LEMMA_SUFFIX:
            lemma_files.append(path)
        elif suffix in LATEX_SUFFIXES and not has_document_class(path, loader):
            passed_over.append(SkippedPath(path, "it has no `\\documentclass`", is_fragment=True))
        elif suffix in ARCHIVE_SUFFIXES:
            passed_over.append(SkippedPath(path, "an archive is checked only if it is named"))
        elif _is_generated_report(path, loader):
            passed_over.append(SkippedPath(path, "it is a report that mplproof wrote"))
        elif suffix in PAPER_SUFFIXES and suffix != ".txt":
            papers.append(path)
    return [*sorted(lemma_files), *papers]


def has_document_class(path: Path, loader: FileLoader) -> bool:
    try:
        return _DOCUMENT_CLASS.search(loader.read_source(path).text) is not None
    except OSError:
        return True  # so that the error is reported


def _is_generated_report(path: Path, loader: FileLoader) -> bool:
    is_named_so = re.fullmatch(r"report(-[\w-]+)?\.md", path.name)
    return bool(is_named_so) and all(
        loader.is_file(path.with_name(name)) for name in ("report.json", "report.pdf")
    )
