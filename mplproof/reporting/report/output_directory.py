"""Writes a report's files, and replaces or deletes only files that an earlier report wrote.

`report.json` lists the other files with their checksums, so a file that a user made or edited is recognized.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

MANIFEST_NAME = "report.json"
MAIN_FILE_NAMES = ("report.md", "report.pdf", MANIFEST_NAME)
_GENERATED_NAME = re.compile(r"report(-[a-z0-9-]+)?\.(md|pdf)|figures/report-[0-9]+\.svg")


def compute_checksum(content: bytes) -> str:
    """Return a checksum that does not change when Git converts the line ends of `content`."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]


def _read_regular_file(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() and not path.is_symlink() else b""


def find_generated_files(output_directory: Path) -> set[str]:
    """Return the names of the files in `output_directory` that a report wrote, and that are unchanged."""
    try:
        manifest = json.loads(_read_regular_file(output_directory / MANIFEST_NAME))
    except ValueError:
        return set()
    match manifest:
        case {"schema": int(), "claims": list(), "files": dict(checksums)}:
            return {MANIFEST_NAME} | {
                name
                for name, checksum in checksums.items()
                if _GENERATED_NAME.fullmatch(name)
                and compute_checksum(_read_regular_file(output_directory / name)) == checksum
            }
        case {"schema": int(), "claims": list()}:
            return {MANIFEST_NAME} | _find_unlisted_files(output_directory)
    return set()


def _find_unlisted_files(output_directory: Path) -> set[str]:
    """Recognize by their titles the files of a report whose `report.json` has no checksums."""
    names = set()
    markdown = _read_regular_file(output_directory / "report.md")
    if markdown.startswith(b"# A check of "):
        figures = re.findall(rb"(?m)^!\[Figure [0-9]+\]\((figures/report-[0-9]+\.svg)\)", markdown)
        names |= {"report.md", *map(bytes.decode, figures)}
    pdf = _read_regular_file(output_directory / "report.pdf")
    if b">A check of " in pdf and b"Typst" in pdf:
        names.add("report.pdf")
    return names


def _require_replaceable(output_directory: Path, names: Iterable[str], generated_names: set[str]) -> None:
    for name in names:
        if name not in generated_names and os.path.lexists(path := output_directory / name):
            raise FileExistsError(
                f"{path} was not written by mplproof, or was edited since: move it, or choose another --out"
            )


def check_output_directory(output_directory: Path, input_files: Iterable[Path]) -> None:
    """Raise `OSError` unless a report on `input_files` can be written. Nothing is created."""
    ancestors = (output_directory, *output_directory.absolute().parents)
    nearest = next(filter(os.path.lexists, ancestors))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise PermissionError(f"cannot write to {output_directory}: {nearest} is not a writable directory")
    generated_names = find_generated_files(output_directory)
    _require_replaceable(output_directory, MAIN_FILE_NAMES, generated_names)
    replaced_paths = {os.path.realpath(output_directory / name) for name in generated_names}
    for path in input_files:
        if os.path.realpath(path) in replaced_paths:
            raise FileExistsError(f"the report would replace its input {path}: choose another --out")


def replace_report(output_directory: Path, contents: Mapping[str, bytes]) -> None:
    """Replace the previous report by the files `contents`. None is touched until all are staged."""
    generated_names = find_generated_files(output_directory)
    _require_replaceable(output_directory, contents, generated_names)
    for name in contents:
        (output_directory / name).parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".report-", dir=output_directory) as staging_directory:
        staged_paths = {name: Path(staging_directory, str(index)) for index, name in enumerate(contents)}
        for name, path in staged_paths.items():
            path.write_bytes(contents[name])
        for name, path in staged_paths.items():
            path.replace(output_directory / name)
    for name in generated_names - contents.keys():
        (output_directory / name).unlink(missing_ok=True)
