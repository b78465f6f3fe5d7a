"""Turns the user's input into claims: a statement, files, directories, or the bundled lemmas."""

import copy
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
lazy import traceback

from mplproof.core.claims import Claim, Problem
from mplproof.core.source import Excerpt, Segment
from mplproof.core.statements import LogBase
from mplproof.runner import INTERNAL_ERROR_CODE, describe_bug
lazy from mplproof.analysis import lemma_claims
lazy from mplproof.analysis.paper_claims import read_paper
lazy from mplproof.documents.discovery import SkippedPath, find_inputs
lazy from mplproof.documents.files import FileLoader, InputError, resolve_path
lazy from mplproof.documents.formats import LEMMA_SUFFIX
lazy from mplproof.documents.loading import LoadOptions, load_document
lazy from mplproof.elaboration.reader import Context, read_statement
lazy from mplproof.syntax.errors import ReadError


def make_statement_claim(text: str, base: LogBase | None) -> Claim:
    """Return the claim for the statement `text`, whose logarithms are to `base` if that is given."""
    line_offsets = [0, *[index + 1 for index, character in enumerate(text) if character == "\n"]]
    segments = tuple([Segment(offset, line, 1) for line, offset in enumerate(line_offsets, 1)])
    excerpt, context = Excerpt(text, runs=segments), Context(base=base)
    claim = Claim("statement", excerpt.file, 1, excerpt, context=context)
    try:
        return claim._replace(readings=read_statement(excerpt, context))
    except ReadError as error:
        return claim._replace(problem=Problem(error.message, error.location, error.suggestion))


def find_default_directory() -> Path:
    """Return `lemmas/` in the working directory, or else the copy that came with the package."""
    package = Path(__file__).parents[1]
    installed, checkout = package / "lemmas", package.parent / "lemmas"
    return next(filter(Path.is_dir, (Path("lemmas"), installed, checkout)), installed)


def find_paper_lemmas(directory: Path) -> list[Path]:
    """Return the default input of a report: the files in `directory`, without its `classics/`."""
    files = find_inputs([directory], FileLoader()).files
    return [file for file in files if file.relative_to(directory).parts[0] != "classics"] or [directory]


class Inputs:
    """The files that `paths` name, each once.

    `allowed_directories` and `side_file` are as in `LoadOptions`. Every read goes through `loader`.
    """

    def __init__(
        self,
        paths: Sequence[Path],
        allowed_directories: Sequence[Path] = (),
        side_file: Path | None = None,
        loader: FileLoader | None = None,
    ) -> None:
        self.paths = paths
        self.load_options = LoadOptions(allowed_directories, side_file, loader or FileLoader())
        self._discovery = find_inputs(paths, self.loader)
        self._included_files: set[Path] = set()

    @property
    def loader(self) -> FileLoader:
        return self.load_options.loader

    @property
    def files(self) -> list[Path]:
        """The `.lemma` files, and the main file of each paper."""
        return self._discovery.files

    @property
    def failures(self) -> list[tuple[Path, OSError]]:
        """The members of `paths` that are missing, or contain nothing to check."""
        return self._discovery.failures

    def with_buffers(self, buffers: Mapping[Path, str]) -> Inputs:
        """Return the same input, with the texts `buffers` in place of their files."""
        inputs = copy.copy(self)
        inputs.load_options = replace(self.load_options, loader=self.loader.with_buffers(buffers))
        return inputs

    def list_skipped_paths(self) -> list[SkippedPath]:
        """Return what the directories and archives hold that was not checked. Call it after `read_claims`."""
        skipped_paths = self._discovery.passed_over
        return [
            skipped for skipped in skipped_paths if resolve_path(skipped.path) not in self._included_files
        ]

    def read_claims(self) -> Iterator[Claim]:
        """Yield the claims of each file in order. A file that fails yields a claim with a `problem`."""
        for path, failure in self.failures:
            yield _make_error_claim(path, failure)
        for path in self.files:
            try:
                yield from self._read_file(path)
            except Exception as error:
                yield _make_error_claim(path, error)

    def _read_file(self, path: Path) -> Iterator[Claim]:
        if is_lemma_file(path):
            return lemma_claims.read_claims(self.loader.read_source(path, strict=True).text, str(path))
        document = load_document(path, self.load_options)
        self._included_files.update(resolve_path(source.path) for source in document.files.values())
        return read_paper(document)


def is_lemma_file(path: Path) -> bool:
    return path.suffix.lower() == LEMMA_SUFFIX


def _make_error_claim(path: Path, error: Exception) -> Claim:
    line = 1
    if isinstance(error, InputError):
        line, problem = error.line, Problem(f"cannot check this: {error}", None, error.suggestion, error.code)
    elif isinstance(error, OSError):
        problem = Problem(f"cannot read this file: {error.strerror}", code="unreadable-file")
    else:
        if os.environ.get("MPLPROOF_DEBUG"):
            traceback.print_exception(error)
        problem = Problem(describe_bug(error), code=INTERNAL_ERROR_CODE)
    return Claim(path.name or str(path), str(path), line, Excerpt("", str(path)), problem=problem)
