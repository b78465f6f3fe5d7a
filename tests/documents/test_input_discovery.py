"""Directories, archives, standard input and the limits on files."""

import gzip
import io
import json
import tarfile
import zipfile
from pathlib import Path

import pytest

from mplproof.documents import archives
from mplproof.documents.discovery import find_inputs
from mplproof.documents.files import MAX_FILE_BYTES, FileLoader, InputError
from mplproof.documents.loading import LoadOptions, load_document

MAIN = b"\\documentclass{article}\\begin{document}\\input{parts/one}\\end{document}"
PROJECT = {"src/paper.tex": MAIN, "src/parts/one.tex": b"$1 < 2$", "README.md": b"", "src/._paper.tex": b"\0"}


def write_files(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content)


def write_archive(path, files):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        return path
    with tarfile.open(path, "w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return path


def load_only_input(path, loader=None):
    loader = loader or FileLoader()
    [main_file] = find_inputs([path], loader).files
    return load_document(main_file, LoadOptions(loader=loader))


def list_formulas(document):
    formulas = [*sentence.formulas for sentence in document.sentences]
    return [(formula.excerpt.text, *formula.excerpt.locate(0)) for formula in formulas]


def get_failure(path):
    [(_, error)] = find_inputs([path], FileLoader()).failures
    return error


def test_directory_reports_what_it_passes_over(tmp_path):
    root = tmp_path / "root"
    write_files(
        root, PROJECT | {"a.lemma": b"", "build/copy.tex": MAIN, ".gitignore": b"build/\n", "old.zip": b""}
    )
    write_files(root, dict.fromkeys(["out/report.md", "out/report.json", "out/report.pdf"], b""))
    write_files(tmp_path, {"outside.lemma": b""})
    (root / "link.lemma").symlink_to(tmp_path / "outside.lemma")
    discovery = find_inputs([root, root / "a.lemma"], FileLoader())
    assert discovery.files == [root / "a.lemma", root / "README.md", root / "src/paper.tex"]
    assert {str(skipped.path.relative_to(root)): skipped.reason for skipped in discovery.passed_over} == {
        "build": "Git ignores it",
        "link.lemma": "it is a symbolic link that leaves the directory",
        "old.zip": "an archive is checked only if it is named",
        "out/report.md": "it is a report that mplproof wrote",
        "src/parts/one.tex": "it has no `\\documentclass`",
    }


def test_ignored_directory_is_checked_when_named(tmp_path):
    write_files(tmp_path, {".git/HEAD": b"", ".gitignore": b"build/\n", "build/a/b.md": b""})
    assert find_inputs([tmp_path / "build"], FileLoader()).files == [tmp_path / "build/a/b.md"]


@pytest.mark.parametrize("name", ["paper.zip", "paper.tar.gz", "paper.tgz", "2401.00001.gz"])
def test_archive_is_read_in_memory(tmp_path, name):
    path = write_archive(tmp_path / name, PROJECT | {"../escaped.tex": MAIN})
    document = load_only_input(path)
    assert document.path == path / "src/paper.tex"
    assert list_formulas(document) == [("1 < 2", 1, 2)]
    assert [source.is_writable for source in document.files.values()] == [False, False]
    assert list(tmp_path.iterdir()) == [path]


def test_archive_cannot_include_files_beside_it(tmp_path):
    write_files(tmp_path, {".git/HEAD": b"", "other.tex": b"$1 < 2$"})
    document = load_only_input(
        write_archive(tmp_path / "a.zip", {"a.tex": MAIN.replace(b"parts/one", b"../other")})
    )
    assert [error.code for error in document.errors] == ["input-outside-tree"]
    assert list_formulas(document) == []


def test_single_compressed_file(tmp_path):
    write_files(tmp_path, {"2401.00001.gz": gzip.compress(b"So $1 < 2$.")})
    assert list_formulas(load_only_input(tmp_path / "2401.00001.gz")) == [("1 < 2", 1, 5)]


@pytest.mark.parametrize(
    ("limit", "code"), [("MAX_ARCHIVE_MEMBERS", "archive-too-large"), ("MAX_SOURCE_BYTES", "file-too-large")]
)
@pytest.mark.parametrize("name", ["a.zip", "a.tgz"])
def test_archive_limits(tmp_path, monkeypatch, name, limit, code):
    monkeypatch.setattr(archives, limit, 2)
    assert get_failure(write_archive(tmp_path / name, PROJECT)).code == code


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("a.zip", b"text", "damaged-archive"),
        ("a.gz", b"text", "damaged-archive"),
        ("a.tgz", gzip.compress(bytes(range(256)) * 9)[:-30], "damaged-archive"),
        ("a.pdf", b"%PDF", "pdf-input"),
        ("a.gz", gzip.compress(b"%PDF-1.5"), "pdf-input"),
        ("a.docx", b"", "unsupported-format"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_input(tmp_path, name, content, code):
    write_files(tmp_path, {name: content})
    assert get_failure(tmp_path / name).code == code


@pytest.mark.parametrize(
    ("content", "is_latex"), [(b"\\section{A} $1 < 2$", True), (b"# A heading $1 < 2$", False)]
)
def test_standard_input(monkeypatch, content, is_latex):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
    document = load_only_input(Path("-"))
    assert (document.is_latex, list_formulas(document)) == (is_latex, [("1 < 2", 1, 14)])


@pytest.mark.parametrize("name", ["a.tex", "a.md", "a.lemma"])
def test_oversized_file_is_refused(tmp_path, name):
    with (tmp_path / name).open("wb") as stream:
        stream.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="larger than 4 MB"):
        FileLoader().read_source(tmp_path / name)


def test_buffer_replaces_an_included_file(tmp_path):
    write_files(tmp_path, PROJECT)
    loader = FileLoader({tmp_path / "src/parts/one.tex": "\r\n$3 < 4$"})
    assert list_formulas(load_only_input(tmp_path / "src/paper.tex", loader)) == [("3 < 4", 2, 2)]


def test_inputenc_sets_the_encoding(tmp_path):
    write_files(tmp_path, {"a.tex": "\\usepackage[latin1]{inputenc}\n« $2·x²$".encode("latin-1")})
    loader = FileLoader()
    assert list_formulas(load_only_input(tmp_path / "a.tex", loader)) == [("2·x²", 2, 4)]
    assert loader.read_source(tmp_path / "a.tex").encoding == "latin-1"


def test_knitr_chunks_are_not_read(tmp_path):
    write_files(tmp_path, {"a.Rnw": b"<<setup>>=\nx$y %*% z\n@\n\\Sexpr{x$y} $1 < 2$"})
    assert list_formulas(load_only_input(tmp_path / "a.Rnw")) == [("1 < 2", 4, 14)]


def test_notebook_positions_are_lines_of_its_json(tmp_path):
    cells = [
        {"cell_type": "code", "source": ["x = '$0$'"]},
        {"cell_type": "markdown", "source": ["Text\n", 'So "$1 \\le 2$"']},
        {"cell_type": "markdown", "source": "$3 < 4$"},
    ]
    text = json.dumps({"cells": cells}, indent=1)
    write_files(tmp_path, {"a.ipynb": text.encode(), "compact.ipynb": json.dumps({"cells": cells}).encode()})
    assert list_formulas(load_only_input(tmp_path / "a.ipynb")) == [("1 \\le 2", 13, 6), ("3 < 4", 18, 2)]
    assert "So" in text.split("\n")[12]
    assert list_formulas(load_only_input(tmp_path / "compact.ipynb")) == [("1 \\le 2", 2, 6), ("3 < 4", 4, 2)]


@pytest.mark.parametrize("content", [b"", b"[]", b'{"cells": [1]}'])
def test_invalid_notebook(tmp_path, content):
    write_files(tmp_path, {"a.ipynb": content})
    with pytest.raises(InputError, match="not a Jupyter notebook"):
        load_document(tmp_path / "a.ipynb")
