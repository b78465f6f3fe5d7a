"""The entry point of this package: from a path to a `LoadedDocument`."""

import gc
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from mplproof.documents.annotations import (
    Annotation,
    parse_annotation,
    parse_macro_annotation,
    split_side_file,
)
from mplproof.documents.brackets import find_unmatched_brackets
from mplproof.documents.commands.builtins import get_markdown_meanings, get_standard_meanings
from mplproof.documents.commands.includes import EncodingChangeError, FileIncluder
from mplproof.documents.expander import Expander
from mplproof.documents.files import FileLoader, SourceFile
from mplproof.documents.formats import LATEX_SUFFIXES
from mplproof.documents.model import Block, Sentence
from mplproof.documents.structure import StructureParser
from mplproof.documents.tokens import SourceError, Token, Tokens
lazy from mplproof.documents.markdown.converter import convert_markdown


@dataclass(frozen=True)
class LoadOptions:
    allowed_directories: Sequence[Path] = ()  # where `\input` may read, besides the paper's own tree
    side_file: Path | None = None  # by default NAME.mplproof beside the document, if it exists
    loader: FileLoader = field(default_factory=FileLoader)


@dataclass(eq=False)
class LoadedDocument:
    path: Path  # the main file; inside an archive, ARCHIVE/MEMBER
    is_latex: bool
    _expander: Expander
    sentences: list[Sentence] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)  # in document order
    # Those in the text, then those of the side file. `macro` annotations are already applied and omitted.
    annotations: list[Annotation] = field(default_factory=list)
    comment_blocks: dict[Token, Block] = field(default_factory=dict)  # by the `source` of those in the text
    errors: list[SourceError] = field(default_factory=list)
    warnings: list[SourceError] = field(default_factory=list)
    files: dict[str, SourceFile] = field(default_factory=dict)  # every file read, keyed by `Token.file`

    @property
    def annotated_macros(self) -> dict[str, Tokens]:
        """The body of each macro that a `macro` annotation defines."""
        return {name: macro.body for name, macro in self._expander.annotated_macros.items()}

    def expand_macros(self, tokens: Tokens) -> list[Token]:
        """Expand `tokens`, such as those of an annotation, with the macros at the end of the document.

        A failure is appended to `errors`.
        """
        return self._expander.expand(tokens, is_math=True)

    def format_annotation(self, text: str) -> str:
        """Return the comment that states the annotation `text` in this document's format."""
        return f"% mplproof: {text}" if self.is_latex else f"<!-- mplproof: {text} -->"


def load_document(path: Path, options: LoadOptions | None = None) -> LoadedDocument:
    """Read the document whose main file is `path`.

    Raise `OSError`, possibly an `InputError`, if `path` itself cannot be read. Every other problem is
    recorded in the `errors` or `warnings` of the result.
    """
    options = options or LoadOptions()
    with _pause_garbage_collection():
        try:
            return _load_with_encoding(path, options, None)
        except EncodingChangeError as change:
            return _load_with_encoding(path, options, change.encoding)


@contextmanager
def _pause_garbage_collection() -> Iterator[None]:
    """Tokens form no cycles, but allocating so many would make the collector scan them repeatedly."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _load_with_encoding(path: Path, options: LoadOptions, encoding: str | None) -> LoadedDocument:
    is_latex = path.suffix.lower() in LATEX_SUFFIXES
    root_directories = [options.loader.find_root(path), *map(Path, options.allowed_directories)]
    includer = FileIncluder(path, options.loader, root_directories, encoding)
    builtins = get_standard_meanings() | includer.get_meanings() if is_latex else get_markdown_meanings()
    expander = Expander(builtins, is_latex)
    document = LoadedDocument(path, is_latex, expander, errors=expander.errors, files=includer.sources)

    def add_annotation(comment: Token) -> None:
        try:
            annotation = parse_annotation(comment)
            if annotation.kind == "macro":
                expander.annotate_macro(*parse_macro_annotation(annotation))
            else:
                document.annotations.append(annotation)
        except SourceError as error:
            document.errors.append(error)

    for line in _read_side_file(document, options):
        add_annotation(line)
    side_annotations, document.annotations = document.annotations, []
    expander.on_comment = add_annotation
    if is_latex:
        tokens = includer.read_main_file()
    else:
        document.files[str(path)] = source = options.loader.read_source(path)
        tokens = convert_markdown(source.text, str(path), expander.warnings)
    tokens = expander.expand(tokens)
    parser = StructureParser(expander.state.theorem_names)
    parser.parse_document(tokens)
    document.sentences, document.blocks = parser.sentences, parser.blocks
    document.comment_blocks = dict(parser.comments)
    document.warnings = [*expander.warnings, *parser.warnings]
    document.warnings += [*find_unmatched_brackets(sentence) for sentence in document.sentences]
    visible = [
        annotation for annotation in document.annotations if annotation.source in document.comment_blocks
    ]
    document.annotations = visible + side_annotations
    return document


def _read_side_file(document: LoadedDocument, options: LoadOptions) -> list[Token]:
    path = options.side_file or document.path.with_suffix(".mplproof")
    if options.side_file is None and (not options.loader.is_file(path) or os.path.islink(path)):
        return []
    try:
        document.files[str(path)] = side_file = options.loader.read_source(path)
    except OSError as error:
        message = f"cannot read this file: {error.strerror}"
        document.errors.append(SourceError(message, Token(" ", str(path), 1, 1), code="unreadable-file"))
        return []
    return split_side_file(side_file)
