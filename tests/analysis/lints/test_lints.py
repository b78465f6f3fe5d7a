import tomllib
from pathlib import Path

import pytest

from mplproof.analysis.lints import find_suspicions
from mplproof.documents.loading import load_document

DATA_DIRECTORY = Path(__file__).parent
TYPOS = tomllib.loads((DATA_DIRECTORY / "typos.toml").read_text(encoding="utf-8"))
CORRECT_TEXTS = tomllib.loads((DATA_DIRECTORY / "correct.toml").read_text(encoding="utf-8"))


def lint_text(text, directory):
    path = directory / "paper.tex"
    path.write_text(text, encoding="utf-8")
    return find_suspicions(load_document(path).sentences)


def apply_edits(text, edits):
    lines = text.split("\n")
    for edit in sorted(edits, reverse=True):
        line, start = lines[edit.line - 1], edit.column - 1
        assert line[start:].startswith(edit.old)
        lines[edit.line - 1] = line[:start] + edit.new + line[start + len(edit.old) :]
    return "\n".join(lines)


@pytest.mark.parametrize("name", TYPOS)
def test_typo_has_its_code_and_repair(name, tmp_path):
    case = TYPOS[name]
    diagnostics = lint_text(case["text"], tmp_path)
    assert [diagnostic.code for diagnostic in diagnostics] == [case["code"]]
    if "corrected" not in case:
        assert diagnostics[0].edits == ()
        return
    expected_text = case["text"].replace(case["wrong"], case["corrected"])
    assert apply_edits(case["text"], diagnostics[0].edits) == expected_text
    assert lint_text(expected_text, tmp_path) == []


@pytest.mark.parametrize("name", CORRECT_TEXTS)
def test_correct_text_has_no_diagnostic(name, tmp_path):
    assert lint_text(CORRECT_TEXTS[name], tmp_path) == []


def test_message_names_the_definition_and_the_edit(tmp_path):
    [diagnostic] = lint_text(TYPOS["update-rule"]["text"], tmp_path)
    assert diagnostic.message == (
        r"the two sides differ at random values, given line 1; "
        r"they are equal if you write `\eta^2` for `\eta`"
    )


def test_text_from_a_macro_is_not_edited(tmp_path):
    [diagnostic] = lint_text(r"\newcommand{\total}{\sum_{i=1}^n} So $C = \total w_k x_k$.", tmp_path)
    assert (diagnostic.code, diagnostic.edits) == ("unused-index", ())


@pytest.mark.parametrize(
    "formula",
    [
        r"\sum_{i=1}^{10^{9}} i^2 = \sum_{i=1}^{10^{9}} i^3 + 1",
        r"9^{9^{9^9}} = (10^9)!",
        r"\int \frac{d}{d} \nabla \lim \arg = \sum \log \mathbb{E}",
        "/".join(["x"] * 2000) + " = y",
        " = ".join(["x_i + 1"] * 1000),
        "f(" * 40 + "x + 1" + ")" * 40 + " = y",
    ],
    ids=["long-sum", "tower", "operators", "quotients", "chain", "nested-calls"],
)
def test_huge_or_malformed_formula_has_no_diagnostic(formula, tmp_path):
    assert lint_text(f"So ${formula}$.", tmp_path) == []
