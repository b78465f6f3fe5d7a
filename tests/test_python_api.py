import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import sympy

import mplproof

TRUE = "for x > -1: ln(1 + x) <= x"
x, y = sympy.symbols("x y")
n = sympy.Symbol("n", integer=True, positive=True)


def test_a_result_has_no_truth_value():
    result = mplproof.prove(TRUE)
    assert result.proved
    with pytest.raises(TypeError, match="proved"):
        bool(result)


def test_a_refutation_has_its_point_and_renders_as_maths():
    result = mplproof.prove("x^2 >= x", given="x > 0")
    assert (result.verdict, result.counterexample) == ("refuted", {"x": "1/2"})
    assert result._repr_markdown_().startswith("**refuted**: the claim is false\n\n$$")
    assert repr(result) == "<refuted: for x > 0: x^2 >= x>"


@pytest.mark.parametrize(
    ("claim", "given", "verdict"),
    [
        (sympy.log(1 + x) <= x, x > -1, "proved"),
        (sympy.log(1 + x) <= x, (), "undefined"),
        (n**2 >= n, (), "proved"),
        (x**2 >= x, "x > 0", "refuted"),
        (sympy.sqrt(x * y) <= (x + y) / 2, [sympy.And(x > 0, y > 0)], "proved"),
        (sympy.Eq(sympy.Derivative(-x / (2 * y), x), -1 / (2 * y)), y > 0.5, "proved"),
        (sympy.Eq(sympy.Sum(x, (x, 1, n)), n**2), (), "refuted"),
        (sympy.Eq(sympy.Sum(x, (x, 5, 1)), 0, evaluate=False), (), "refuted"),
        (sympy.Eq(sympy.Sum(x, (x, 5, 1)), -9), (), "proved"),
        (sympy.Eq(sympy.Product(x, (x, 5, 1)), sympy.Rational(1, 24)), (), "proved"),
        (sympy.Sum(x**2, (x, 5, n)) >= 0, (), "refuted"),
        (sympy.Symbol("e") < sympy.E, (), "refuted"),
    ],
)
def test_sympy_relations(claim, given, verdict):
    assert mplproof.prove(claim, given=given).verdict == verdict


@pytest.mark.parametrize(
    ("claim", "reason"),
    [
        (sympy.Integer(1) < 2, "already True"),
        (x == x + 1, "already False"),
        (x + 1, "not a relation"),
        (sympy.Function("sin")(x) < 2, "no counterpart"),
        (sympy.Symbol("x+1") > 0, "needs a name"),
        (sympy.Symbol("k", even=True) > 0, "cannot use"),
        (sympy.Symbol("x", positive=True) > x, "same name"),
        (sympy.Eq(*sympy.symbols("epsilon ε")), "same name"),
    ],
)
def test_sympy_that_would_be_misread_is_refused(claim, reason):
    with pytest.raises(ValueError, match=reason):
        mplproof.prove(claim)


def test_check_report_and_verify(tmp_path):
    file = tmp_path / "a.lemma"
    file.write_text(f"claim t: {TRUE}\nclaim f: 2 < 1\n")
    results = mplproof.check(file, quick=True, certificates=tmp_path / "proofs")
    assert (results.proved, results.status(), results.by_id("f").verdict) == (False, 1, "refuted")
    verified = mplproof.verify(tmp_path / "proofs")
    assert verified.valid
    assert [each.statement for each in verified] == [TRUE]
    for value in (results, verified, verified[0]):
        with pytest.raises(TypeError):
            bool(value)
    written = mplproof.report(file, out=tmp_path / "out").files
    assert {path.suffix for path in written if path.stat().st_size} == {".md", ".pdf", ".json"}
    assert callable(mplproof.report)


def test_threads_get_their_own_answers():
    with ThreadPoolExecutor(3) as threads:
        results = list(threads.map(mplproof.prove, [f"{i} < 3" for i in range(6)]))
    assert [result.proved for result in results] == [True] * 3 + [False] * 3


def test_a_script_needs_no_main_guard_and_keeps_its_precision(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import flint, mpmath, mplproof\n"
        "flint.ctx.prec, mpmath.mp.dps = 77, 33\n"
        f"print(mplproof.prove({TRUE!r}).verdict, flint.ctx.prec, mpmath.mp.dps)\n"
    )
    completed = subprocess.run(
        [sys.executable, "-W", "error", script], capture_output=True, text=True, check=True
    )
    assert (completed.stdout, completed.stderr) == ("proved 77 33\n", "")


def test_pytest_collects_lemma_files(pytester):
    pytester.makefile(
        ".lemma",
        notes=f"""
        claim true: {TRUE}
        claim false: for x > 0: x^2 >= x
        claim known: ln(2) < 0
          erratum: 0 for 1
        claim stale: ln(2) < 1
          erratum: none
        claim edge: for x >= 0: x/x = 1
        claim open: 2*I(C; D) <= I(A; B) + I(A; C, D) + 3*I(C; D | A) + I(C; D | B)
        """,
    )
    options = ("--disable-plugin-autoload", "-p", "mplproof.pytest_plugin")
    run = pytester.runpytest_subprocess(*options)
    run.assert_outcomes(passed=2, failed=2, xfailed=1, skipped=1, warnings=1)
    run.stdout.fnmatch_lines(["refuted: false: the claim is false", "*counterexample: at x = 1/2*"])
    pytester.runpytest_subprocess(*options, "--mplproof-strict", "-k", "open or edge").assert_outcomes(
        failed=2
    )


def test_files_with_no_claim(tmp_path):
    (tmp_path / "a.lemma").write_text("paper Only a title")
    results = mplproof.check(tmp_path)
    assert (results.proved, results.status(), results.status(strict=True)) == (False, 0, 3)
    assert "cannot read" in repr(mplproof.check(tmp_path / "absent.lemma"))
