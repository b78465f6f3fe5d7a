"""The exact formulas that are extracted from the documents in `cases/`.

A case is `#### NAME`, the main file, optional further files after `--- PATH`, and a last line
`--> FORMULA | FORMULA ! CODE CODE` with the expected formulas and the codes of errors and warnings.
"""

import re
from pathlib import Path

import pytest

from mplproof.documents.loading import load_document


def load_cases(file_name, main_name):
    text = (Path(__file__).parent / "cases" / file_name).read_text(encoding="utf-8")
    for name, body, expected in re.findall(r"(?ms)^#### (.*?)\n(.*?)^--> (.*?)$", text):
        main_text, *other_files = re.split(r"(?m)^--- (\S+)\n", body)
        files = {main_name: main_text, **dict(zip(other_files[::2], other_files[1::2], strict=True))}
        yield pytest.param(files, expected, id=name)


def remove_insignificant_spaces(latex):
    return re.sub(r"(\\[A-Za-z]+ (?=[A-Za-z]))| ", lambda match: match[1] or "", " ".join(latex.split()))


@pytest.mark.parametrize(
    ("files", "expected"), [*load_cases("latex.txt", "main.tex"), *load_cases("markdown.txt", "main.md")]
)
def test_extracted_formulas_and_positions(tmp_path, files, expected):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    document = load_document(tmp_path / next(iter(files)))
    formulas = [*sentence.formulas for sentence in document.sentences]
    codes = " ".join(problem.code for problem in [*document.errors, *document.warnings])
    actual = " | ".join(remove_insignificant_spaces(formula.excerpt.text) for formula in formulas)
    assert actual + (f" ! {codes}" if codes else "") == expected

    for token in [*formula.tokens for formula in formulas]:
        if token.typed and not token.text.startswith((r"\begin", r"\end")):
            source_line = document.files[token.file].text.split("\n")[token.line - 1]
            assert source_line[token.column - 1 :].startswith(token.text)
