"""Reads the source files of an arXiv or Overleaf download into memory. Nothing is written to disk."""

import gzip
import io
import posixpath
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from mplproof.documents.files import MAX_FILE_BYTES, InputError, check_size, make_pdf_error
from mplproof.documents.formats import LEMMA_SUFFIX, PAPER_SUFFIXES

MAX_ARCHIVE_BYTES = 200_000_000  # both packed and unpacked
MAX_SOURCE_BYTES = 50_000_000  # of the source files together
MAX_ARCHIVE_MEMBERS = 10_000

_SOURCE_SUFFIXES = (*PAPER_SUFFIXES, LEMMA_SUFFIX, ".sty", ".cls", ".def", ".inc", ".mplproof", "")
_CORRUPTION_ERRORS = (
    tarfile.TarError,
    zipfile.BadZipFile,
    gzip.BadGzipFile,
    zlib.error,
    EOFError,
    RuntimeError,
)


def read_archive(path: Path, content: bytes) -> dict[Path, bytes]:
    """Return the source files in `content`, the archive at `path`, keyed by `path / MEMBER`.

    Links and members with a name outside the archive are omitted. A member over `MAX_FILE_BYTES` is
    truncated just past that size, so that it is refused if it is read. Raise `InputError` if the archive
    is damaged or exceeds a limit.
    """
    files: dict[Path, bytes] = {}
    total_bytes = 0
    try:
        members = _read_zip(content) if path.suffix.lower() == ".zip" else _read_tar_or_gzip(path, content)
        for name, member_content in members:
            total_bytes += len(member_content)
            check_size(total_bytes, MAX_SOURCE_BYTES, "its source files are")
            files[path / posixpath.normpath(name)] = member_content
    except _CORRUPTION_ERRORS as error:
        raise InputError(f"it is not a readable archive ({error})", "damaged-archive") from None
    return files


def _is_source(name: str) -> bool:
    member = PurePosixPath(name)
    is_inside = not member.is_absolute() and ".." not in member.parts and bool(member.parts)
    return is_inside and member.suffix.lower() in _SOURCE_SUFFIXES and "\0" not in name


def _check_member_count(member_count: int) -> None:
    if member_count > MAX_ARCHIVE_MEMBERS:
        raise InputError(f"it has more than {MAX_ARCHIVE_MEMBERS:,} members", "archive-too-large")


def _read_zip(content: bytes) -> Iterator[tuple[str, bytes]]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        _check_member_count(len(archive.infolist()))
        for member in archive.infolist():
            if not member.is_dir() and _is_source(member.filename):
                with archive.open(member) as stream:
                    yield member.filename, stream.read(MAX_FILE_BYTES + 1)


def _read_tar_or_gzip(path: Path, content: bytes) -> Iterator[tuple[str, bytes]]:
    """arXiv names both a compressed tar file and a single compressed LaTeX file `.gz` or `.tar.gz`."""
    if not tarfile.is_tarfile(io.BytesIO(content)):
        name = path.stem if Path(path.stem).suffix.lower() in PAPER_SUFFIXES else "main.tex"
        with gzip.open(io.BytesIO(content)) as stream:
            unpacked = stream.read(MAX_FILE_BYTES + 1)
        if unpacked.startswith(b"%PDF"):
            raise make_pdf_error()
        yield name, unpacked
        return
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        for member_count, member in enumerate(archive, 1):
            _check_member_count(member_count)
            check_size(member.offset_data + member.size, MAX_ARCHIVE_BYTES, "its unpacked content is")
            if member.isfile() and _is_source(member.name) and (member_stream := archive.extractfile(member)):
                yield member.name, member_stream.read(MAX_FILE_BYTES + 1)
