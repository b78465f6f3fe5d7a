"""Finds the main file of the document that an edited file belongs to."""

import re
from pathlib import Path

from mplproof.documents.discovery import has_document_class
from mplproof.documents.files import FileLoader, find_project_root, resolve_path
from mplproof.documents.formats import INPUT_SUFFIXES, LATEX_SUFFIXES
from mplproof.documents.loading import LoadOptions, load_document

PACKAGE_SUFFIXES = (".sty", ".cls")
SIDE_FILE_SUFFIX = ".mplproof"
_ROOT_COMMENT = re.compile(r"^%\s*!\s*TEX\s+root\s*=\s*(\S.*?)\s*$", re.IGNORECASE | re.MULTILINE)


def find_main_file(path: Path, loader: FileLoader) -> Path | None:
    """Return the file to check when `path` is edited, or None if there is none.

    For a chapter, that is the file that its `% !TEX root` comment names, or else the nearest main file in
    its project that includes it, or else the chapter itself.
    """
    suffix = path.suffix.lower()
    if suffix == SIDE_FILE_SUFFIX:
        return next(filter(loader.is_file, map(path.with_suffix, INPUT_SUFFIXES)), None)
    if suffix not in (*LATEX_SUFFIXES, *PACKAGE_SUFFIXES):
        return path if suffix in INPUT_SUFFIXES else None
    if suffix in LATEX_SUFFIXES and has_document_class(path, loader):
        return path
    if (comment := _ROOT_COMMENT.search(loader.read_source(path).text)) and loader.is_file(
        path.parent / comment[1]
    ):
        return resolve_path(path.parent / comment[1])
    return _find_including_file(path, loader) or (path if suffix in LATEX_SUFFIXES else None)


def _find_including_file(path: Path, loader: FileLoader) -> Path | None:
    root = find_project_root(path)
    directories = [parent for parent in path.parents if parent.is_relative_to(root)] + [path.parent.parent]
    for directory in dict.fromkeys(directories):
        latex_files = sorted(file for file in directory.glob("*") if file.suffix.lower() in LATEX_SUFFIXES)
        for candidate in latex_files:
            if has_document_class(candidate, loader) and _includes_file(candidate, path, loader):
                return candidate
    return None


def _includes_file(main_file: Path, path: Path, loader: FileLoader) -> bool:
    try:
        sources = load_document(main_file, LoadOptions(loader=loader)).files.values()
    except OSError:
        return False
    return any(resolve_path(source.path) == path for source in sources)
