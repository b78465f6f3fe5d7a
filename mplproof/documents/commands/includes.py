"""Commands that read other files. Only files in the paper's own tree are read."""

import os
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from mplproof.documents.commands.builtins import get_package_meanings
from mplproof.documents.commands.conditionals import select_branch
from mplproof.documents.commands.registry import CommandRegistry
from mplproof.documents.expander import STYLE_SUFFIXES, Expander
from mplproof.documents.files import DEFAULT_ENCODING, FileLoader, SourceFile, resolve_path
from mplproof.documents.formats import KNITR_SUFFIXES, blank_knitr_chunks
from mplproof.documents.macros import Macro, Meaning, Primitive
from mplproof.documents.stream import END_OF_INPUT
from mplproof.documents.tokens import SourceError, Token, join_text, tokenize

MAX_INCLUDE_DEPTH = 30
MAX_CACHED_FILE_CHARACTERS = 300_000

_IMPORT_COMMANDS = "import subimport inputfrom subinputfrom includefrom subincludefrom"
# Their commands are built in, so a copy of the package beside the paper is not read.
_BUILTIN_PACKAGES = (
    *("amsmath", "amsthm", "mathtools", "comment", "verbatim", "environ", "etoolbox", "ifthen", "xparse"),
    *("import", "subfiles", "listings", "bm", "xcolor", "color", "thmtools", "thm-restate", "natbib"),
    *("algorithm", "algorithmic", "algorithm2e", "algorithmicx", "algpseudocode", "hyperref", "cleveref"),
)
_INPUTENC_CODECS = {
    **{"utf8": "utf-8", "utf8x": "utf-8", "latin1": "latin-1", "latin2": "iso8859-2", "latin5": "iso8859-9"},
    **{"latin9": "iso8859-15", "ansinew": "cp1252", "applemac": "mac-roman", "koi8-r": "koi8-r"},
    **{codec: codec for codec in ("cp1250", "cp1251", "cp1252", "cp437", "cp850", "cp866")},
}


class EncodingChangeError(Exception):
    """The document declares the codec `encoding`, and must be read again with it."""

    def __init__(self, encoding: str) -> None:
        super().__init__(encoding)
        self.encoding = encoding


class _OpenFile(NamedTuple):
    resolved_path: Path
    import_directory: Path  # relative names are looked up here first


@lru_cache(maxsize=64)
def _tokenize_cached(text: str, file: str) -> list[Token]:
    return tokenize(text, file)


class FileIncluder:
    """Implements the commands that read files, for the document whose main file is `main_path`.

    Files must lie under one of `root_directories`. They are decoded with `encoding`, or with UTF-8 until
    the document declares another if that is None.
    """

    def __init__(
        self, main_path: Path, loader: FileLoader, root_directories: Sequence[Path], encoding: str | None
    ) -> None:
        self.sources: dict[str, SourceFile] = {}
        self._main_path = main_path
        self._loader = loader
        self._root_directories = [resolve_path(directory) for directory in root_directories]
        self._encoding = encoding
        self._open_files: list[_OpenFile] = []
        self._included_only: set[str] | None = None

    def get_meanings(self) -> dict[str, Meaning]:
        registry = CommandRegistry()
        registry.register("input include subfile subfileinclude includestandalone @input")(self._input_file)
        registry.register(_IMPORT_COMMANDS, redefinable=True)(self._import_file)
        registry.register("InputIfFileExists IfFileExists")(self._test_file)
        registry.register("usepackage RequirePackage documentclass LoadClass")(self._load_packages)
        registry.register("includeonly")(self._restrict_includes)
        registry.register("endinput")(_end_input)
        return {**registry.primitives, END_OF_INPUT: Primitive(self._close_file)}

    def read_main_file(self) -> list[Token]:
        return self._open_file(self._main_path, self._main_path.parent)

    def _open_file(self, path: Path, import_directory: Path) -> list[Token]:
        source = self._loader.read_source(path, self._encoding or DEFAULT_ENCODING)
        self.sources[str(path)] = source
        text = blank_knitr_chunks(source.text) if path.suffix.lower() in KNITR_SUFFIXES else source.text
        tokens = (_tokenize_cached if len(text) <= MAX_CACHED_FILE_CHARACTERS else tokenize)(text, str(path))
        self._open_files.append(_OpenFile(resolve_path(path), import_directory))
        return [*tokens, Token(END_OF_INPUT, str(path), 1, 1)]

    def _close_file(self, expander: Expander, marker: Token) -> None:
        if marker.typed and len(self._open_files) > 1:
            self._open_files.pop()

    def _is_allowed(self, path: Path) -> bool:
        resolved = resolve_path(path)
        return any(
            resolved.is_relative_to(root) and ".git" not in resolved.relative_to(root).parts
            for root in self._root_directories
        )

    def _list_candidates(self, expander: Expander, command: Token, name: str, directory: Path) -> list[Path]:
        """Return the paths that the file `name` may have, those in `directory` first."""
        directories = [directory, self._main_path.parent, Path(command.file).parent]
        if isinstance(search_path := expander.meanings.get(r"\input@path"), Macro):
            entries = re.findall(r"\{([^{}]*)\}", join_text(search_path.body))
            directories += [self._main_path.parent / entry for entry in entries]
        suffixes = (".tex", "")
        return [Path(os.path.normpath(base / (name + suffix))) for base in directories for suffix in suffixes]

    def _find_file(self, candidates: Sequence[Path]) -> Path | None:
        return next(
            (path for path in candidates if self._loader.is_file(path) and self._is_allowed(path)), None
        )

    def _input_file(self, expander: Expander, command: Token) -> None:
        stream = expander.stream
        stream.read_optional()
        if stream.skip_spaces() == "{":
            name = expander.read_expanded_name(command)
        else:
            tokens = []
            while stream.peek() not in (" ", "}", r"\par", r"\relax", r"\fi", r"\else", END_OF_INPUT):
                tokens.append(stream.stack.pop())
            name = join_text(expander.expand_fully(tokens, command))
        name, directory = name.strip('"'), self._open_files[-1].import_directory
        if (
            command.text == r"\include"
            and self._included_only is not None
            and name not in self._included_only
        ):
            message = f"`\\includeonly` leaves out `{name}`, so it is not checked"
            expander.warnings.append(SourceError(message, command, code="excluded-input"))
        elif command.text.startswith(r"\subfile"):
            self._include(expander, command, Path(name).name, directory / Path(name).parent)
        else:
            self._include(expander, command, name, directory)

    def _restrict_includes(self, expander: Expander, command: Token) -> None:
        self._included_only = {name.strip() for name in expander.read_expanded_name(command).split(",")}

    def _import_file(self, expander: Expander, command: Token) -> None:
        expander.stream.accept("*")
        is_relative = command.text.startswith(r"\sub")
        base = self._open_files[-1].import_directory if is_relative else self._main_path.parent
        directory = base / expander.read_expanded_name(command)
        self._include(expander, command, expander.read_expanded_name(command), directory)

    def _test_file(self, expander: Expander, command: Token) -> None:
        name = expander.read_expanded_name(command)
        path = self._find_file(
            self._list_candidates(expander, command, name, self._open_files[-1].import_directory)
        )
        if path is None or command.text == r"\IfFileExists":
            select_branch(expander, command, path is not None or name.endswith(STYLE_SUFFIXES))
            return
        code_before = expander.stream.read_argument()
        expander.stream.read_argument()
        expander.stream.push([*code_before, *command.derive_tokens(r"\input", "{", name, "}")], command)

    def _include(self, expander: Expander, command: Token, name: str, directory: Path) -> None:
        candidates = self._list_candidates(expander, command, name, directory)
        path = self._find_file(candidates)
        if path is None:
            if not all(map(self._is_allowed, candidates[:2])):
                message = f"`{name}` is outside the paper's own tree, and was not read"
                suggestion = "if you trust the paper, name that directory with --allow"
                raise SourceError(message, command, suggestion, "input-outside-tree")
            if not command.file.endswith(STYLE_SUFFIXES) and Path(name).suffix in ("", ".tex"):
                message = f"`{name}` was not found, so it is not checked"
                expander.warnings.append(SourceError(message, command, code="missing-input"))
        elif resolve_path(path) in [file.resolved_path for file in self._open_files]:
            raise SourceError(f"`{name}` includes itself", command, code="recursive-input")
        else:
            expander.stream.push_source(self._open_included_file(command, path, directory), command)

    def _open_included_file(self, command: Token, path: Path, import_directory: Path) -> list[Token]:
        if len(self._open_files) > MAX_INCLUDE_DEPTH:
            message = f"files are nested more than {MAX_INCLUDE_DEPTH} deep"
            raise SourceError(message, command, code="input-too-deep")
        try:
            return self._open_file(path, import_directory)
        except OSError as error:
            message = f"cannot read `{path.name}`: {error.strerror}"
            raise SourceError(message, command, code="unreadable-file") from None

    def _load_packages(self, expander: Expander, command: Token) -> None:
        stream = expander.stream
        options = re.split(r"\s*,\s*", join_text(stream.read_optional() or ()).strip())
        names = [name.strip() for name in expander.read_expanded_name(command).split(",")]
        if command.text == r"\documentclass":
            if expander.state.has_begun:  # an included file that also compiles alone
                expander.state.subdocument_depth += 1
                return
            if names == ["subfiles"] and options[0]:
                self._read_parent_preamble(expander, command, options[0])
                return
        if "inputenc" in names and self._encoding is None:
            encoding = _INPUTENC_CODECS.get(options[-1], DEFAULT_ENCODING)
            if encoding != DEFAULT_ENCODING:
                raise EncodingChangeError(encoding)
        if len(names) > 1:  # each is loaded when the previous one has been read
            stream.push(
                [*command.derive_tokens(command.text, "{", name, "}") for name in names if name], command
            )
        elif names[0] not in expander.state.packages:
            self._load_package(expander, command, names[0])

    def _load_package(self, expander: Expander, command: Token, name: str) -> None:
        expander.state.packages.add(name)
        if meanings := get_package_meanings(name):
            expander.install_builtins(meanings)
            return
        file_name = name + (".cls" if "class" in command.text.lower() else ".sty")
        directories = (self._main_path.parent, self._open_files[-1].import_directory)
        path = self._find_file([Path(os.path.normpath(directory / file_name)) for directory in directories])
        if path is not None and name not in _BUILTIN_PACKAGES:
            expander.stream.push_source(self._open_included_file(command, path, directories[-1]), command)

    def _read_parent_preamble(self, expander: Expander, command: Token, name: str) -> None:
        """Give a subfile that is checked alone the preamble of its main file `name`."""
        path = self._find_file(self._list_candidates(expander, command, name, self._main_path.parent))
        if path is None or len(self._open_files) > 1:
            return
        tokens = self._open_included_file(command, path, path.parent)
        body_starts = (
            index
            for index in range(len(tokens))
            if join_text(tokens[index : index + 4]) == r"\begin{document}"
        )
        expander.stream.push_source([*tokens[: next(body_starts, -1)], tokens[-1]], command)


def _end_input(expander: Expander, command: Token) -> None:
    """Skip the rest of the current file. As in TeX, the rest of the current line is still read."""
    stream = expander.stream
    rest_of_line = []
    while stream.peek() != END_OF_INPUT and stream.stack[-1].line == command.line:
        rest_of_line.append(stream.stack.pop())
    stream.skip_to_end_of_input()
    stream.push(rest_of_line, command)
