"""`--diff` and `--fix` change the repaired symbols and nothing else, and only if the result is verified."""

import stat
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from mplproof.core.results import Edit
from mplproof.runner.inputs import Inputs
from mplproof.runner.patches import PatchError
from mplproof.runner.pipeline import Run
from mplproof.runner.stages import RunOptions
from mplproof.runner.tasks import find_fixes

TYPO = "claim typo: for x > 0: ln(x) <= x - 2"
OPTIONS = RunOptions(jobs=1, opinions=False)


def check_file(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    inputs = Inputs([path])
    with Run(OPTIONS) as run:
        return inputs, list(run.read_and_check(inputs.read_claims())[1])


def plan_fixes(path, content):
    return find_fixes(*check_file(path, content), OPTIONS)


def make_paper(body, preamble=""):
    return f"\\documentclass{{article}}{preamble}\\begin{{document}}\n{body}\n\\end{{document}}\n"


def force_edit(results, index, edit):
    """Make `edit` the clearly best repair of the result at `index`."""
    repair = results[index].repairs[0]._replace(edits=(edit,), clear=True, verdict="proved")
    return [replace(each, repairs=(repair,) if each is results[index] else ()) for each in results]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("byte_order_mark", ["", "\ufeff"])
def test_no_other_byte_changes(tmp_path, line_end, byte_order_mark):
    path = tmp_path / "a.lemma"
    text = byte_order_mark + line_end.join([TYPO, "# α  ", "", "claim two: for β > 0:", "\tln(β) ≤ β − 2   "])
    plan = plan_fixes(path, text)
    (patch,) = plan.patches
    patch.write()
    assert [result.claim.id for result in plan.fixed] == ["typo", "two"]
    assert path.read_bytes() == text.replace(" 2", " 1").encode()
    assert list(tmp_path.iterdir()) == [path]


def test_diff_marks_a_missing_final_newline(tmp_path):
    path = tmp_path / "a.lemma"
    (patch,) = plan_fixes(path, f"# bounds\n{TYPO}").patches
    marker = "\n\\ No newline at end of file\n"
    expected = f"@@ -1,2 +1,2 @@\n # bounds\n-{TYPO}{marker}+{TYPO[:-1]}1{marker}"
    assert patch.format_diff().decode().endswith(expected)
    assert path.read_text().endswith(TYPO)


@pytest.mark.parametrize(
    "text", [f"{TYPO}\n  erratum: known\n", "claim either: for x in R: (x - 1)^2 = x^2 + 2*x + 1\n"]
)
def test_known_erratum_or_tied_repair_is_not_applied(tmp_path, text):
    inputs, results = check_file(tmp_path / "a.lemma", text)
    assert results[0].repairs[0].verdict == "proved"
    assert find_fixes(inputs, results, OPTIONS).patches == []


def test_file_that_changed_after_the_check_is_not_written(tmp_path):
    path = tmp_path / "a.lemma"
    inputs, results = check_file(path, TYPO)
    (patch,) = find_fixes(inputs, results, OPTIONS).patches
    path.write_text(TYPO.replace("<=", ">="))
    for step in (patch.write, lambda: find_fixes(inputs, results, OPTIONS)):
        with pytest.raises(PatchError, match="has changed"):
            step()
    assert path.read_text() == TYPO.replace("<=", ">=")


@pytest.mark.skipif(sys.platform == "win32", reason="links and modes are those of POSIX")
def test_link_and_permissions_are_kept(tmp_path):
    target, link = tmp_path / "target.txt", tmp_path / "a.lemma"
    target.touch(0o640)
    link.symlink_to(target)
    plan_fixes(link, TYPO).patches[0].write()
    assert link.is_symlink()
    assert target.read_text().endswith("x - 1")
    assert stat.S_IMODE(target.stat().st_mode) == 0o640


@pytest.mark.parametrize(
    ("printed", "expected"),
    [
        (r"(1+\eps)^2 = 1 + 2\eps + \eps", r"(1+\eps)^2 = 1 + 2\eps + \eps^2"),
        (r"y^2 - \eps^2 = (y - \eps)(y + y)", r"y^2 - \eps^2 = (y - \eps)(y + \eps)"),
        (r"(y + \eps)^2 = y^2 + 2 y \eps + \eps^2 + y^3\eps", r"(y + \eps)^2 = y^2 + 2 y \eps + \eps^2"),
        (r"(y + 1)(y - 1) + 1 = \sq \eps", None),
        (r"\eps + y = \twice{y}", None),
    ],
)
def test_macros_are_edited_whole_or_not_at_all(tmp_path, printed, expected):
    path = tmp_path / "paper.tex"
    macros = r"\newcommand{\eps}{\varepsilon}\newcommand{\sq}[1]{#1^2}\newcommand{\twice}[1]{#1 + #1}"
    text = make_paper(f"% mplproof: for y > 0, \\eps > 0\n\\[ {printed} \\]", macros)
    inputs, (result,) = check_file(path, text)
    forced = replace(result, repairs=(result.repairs[0]._replace(clear=True),))
    for patch in find_fixes(inputs, [forced], OPTIONS).patches:
        patch.write()
    assert path.read_text() == text.replace(printed, expected or printed)


def test_paper_is_edited_at_the_source_position(tmp_path):
    path = tmp_path / "paper.tex"
    rows = r"\begin{align} \half \ln(x^2) &= \ln(x) \\ % the tangent at 1", r"  &\le x - 2. \end{align}"
    text = make_paper("\n".join(["% mplproof: for x > 0", *rows]), r"\newcommand{\half}{\frac{1}{2}}")
    plan_fixes(path, text).patches[0].write()
    assert path.read_text() == text.replace("x - 2", "x - 1")


@pytest.mark.parametrize("preamble", [r"\usepackage[latin1]{inputenc}", ""])
def test_latin_1_text_before_the_edit_is_kept(tmp_path, preamble):
    path = tmp_path / "paper.tex"
    text = make_paper("% mplproof: for x > 0\n«Voilà» $\\ln x \\le x - 2$.", preamble)
    plan_fixes(path, text.encode("latin-1")).patches[0].write()
    assert path.read_bytes() == text.replace("x - 2", "x - 1").encode("latin-1")


@pytest.mark.parametrize("other_formula", ["#1 + 1 = 4", r"f(y) \le #1"])
def test_edit_of_a_macro_argument_that_feeds_another_formula_is_rejected(tmp_path, other_formula):
    path = tmp_path / "paper.tex"
    preamble = rf"\newcommand{{\both}}[1]{{We have $#1 + 1 = 3$. We have ${other_formula}$.}}"
    inputs, results = check_file(path, make_paper(r"\both{3}", preamble))
    assert results[0].verdict == "refuted"
    plan = find_fixes(inputs, force_edit(results, 0, Edit(str(path), 2, 7, "3", "2")), OPTIONS)
    assert (plan.patches, plan.fixed) == ([], [])


@pytest.mark.parametrize("new_text", ["3", "1 %"])
def test_edit_that_does_not_prove_its_claim_or_hides_another_is_rejected(tmp_path, new_text):
    path = tmp_path / "paper.tex"
    inputs, results = check_file(path, make_paper("We have $0 + 1 = 2$. We have $2 + 2 = 4$."))
    assert [result.verdict for result in results] == ["refuted", "proved"]
    plan = find_fixes(inputs, force_edit(results, 0, Edit(str(path), 2, 18, "2", new_text)), OPTIONS)
    assert plan.patches == []


def test_fix_changes_only_the_typo_and_clears_the_status(cli):
    typo = "for a, b in R: (a + b)*(a - b) = a^2 + b^2"
    before = f"\ufeffclaim typo: {typo}\r\nclaim known: {typo}\r\n  erratum: a sign\r\n".encode()
    Path("a.lemma").write_bytes(before)
    completed = cli("check", "a.lemma", "--quick", "--diff")
    assert completed.out.startswith("--- a.lemma\n+++ a.lemma\n")
    assert (completed.status, Path("a.lemma").read_bytes()) == (1, before)
    assert cli("check", "a.lemma", "--quick", "--fix").status == 0
    assert Path("a.lemma").read_bytes() == before.replace(b"+ b^2", b"- b^2", 1)
