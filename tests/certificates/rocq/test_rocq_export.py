"""The Rocq export. Tests that run coqc are skipped without it, and the slow ones need `make rocq-lemmas`."""

import json
import os
import random
import shutil
from fractions import Fraction
from pathlib import Path

import pytest

import mplproof
from mplproof.certificates.rocq import LIBRARY_DIRECTORY, LIBRARY_MODULES, ExportError
from mplproof.certificates.rocq.project import ProjectWriter
from mplproof.certificates.rocq.statements import format_comment, format_statement, format_variable
from mplproof.certificates.rocq.theorems import SourceFile
from mplproof.core.evidence import Step
from mplproof.core.expressions import Number, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement
from mplproof.kernel.algebra.cells import Cell
from mplproof.kernel.evaluation.points import Fails, Holds, Undefined, certify_point
from mplproof.kernel.replay import replay_proof
from mplproof.runner.coqc import Compiler, RejectedError
from mplproof.runner.inputs import make_statement_claim

needs_coqc = pytest.mark.skipif(not shutil.which("coqc"), reason="coqc is not installed")
slow = pytest.mark.skipif(not os.environ.get("MPLPROOF_ROCQ_LEMMAS"), reason="run by `make rocq-lemmas`")
LEMMA_DIRECTORY = Path(__file__).parents[3] / "lemmas"
CLAIMS = """\
claim square: for x > 1: x^2 > x
claim too-strong: for x > 0: x^2 > x
claim quotient: for x >= 0: x/x <= 1
claim typed: for x in R^d: norm(x)^2 >= 0
"""


def read_statement(text):
    return make_statement_claim(text, "e").readings[0]


@pytest.fixture
def compile_source(tmp_path):
    compiler = Compiler(tmp_path)

    def compile_and_audit(source, audited_names=()):
        for module in compiler.list_missing_modules([source]):
            compiler.compile_library_module(module)
        compiler.compile_claim("example", source, 600)
        if audited_names:
            compiler.audit_axioms({"example": audited_names})

    return compile_and_audit


def test_statement_is_readable():
    statement = read_statement("for n in Z, n >= 1, 0 < x <= 1: -(x*n) < (1 - x)^(n + 1) - ln(x)")
    assert format_statement(statement).splitlines()[1:] == [
        "is_integer n ->",
        "n >= 1 ->",
        "0 < x -> x <= 1 ->",
        "- (x * n) < (1 - x) ^ (n + 1) - ln x",
    ]


@pytest.mark.parametrize("name", ["H", "R", "e", "H_bits", "ln", "fun", "is_integer", "x. Axiom", "é"])
def test_reserved_names_are_prefixed(name):
    identifier = format_variable(name)
    assert identifier.startswith("v'")
    assert identifier.replace("'", "").isidentifier() and identifier.isascii()


def test_text_cannot_close_a_comment():
    assert format_comment('a *) Axiom b : False. (*) "') == "(* a * ) Axiom b : False. ( * ) '' *)"


def test_library_has_no_axiom_and_is_listed_completely():
    assert {path.stem for path in LIBRARY_DIRECTORY.glob("*.v")} == set(LIBRARY_MODULES)
    for path in LIBRARY_DIRECTORY.glob("*.v"):
        assert not {"Axiom", "Parameter", "Admitted.", "admit."} & set(path.read_text("utf-8").split())


def test_foreign_files_are_kept(tmp_path):
    (tmp_path / "claims").mkdir()
    (tmp_path / "claims/notes_a.v").write_text("mine")
    writer = ProjectWriter(tmp_path)
    assert writer.reserve_module("notes.lemma", "a") == "notes_a_2"
    writer.write_project({"notes_a_2": ""})
    ProjectWriter(tmp_path).write_project({})
    assert [path.name for path in (tmp_path / "claims").iterdir()] == ["notes_a.v"]
    (tmp_path / "_CoqProject").write_text("mine")
    with pytest.raises(FileExistsError, match="not written by mplproof"):
        ProjectWriter(tmp_path)


def test_without_coqc_nothing_is_accepted(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    (tmp_path / "notes.lemma").write_text(CLAIMS)
    results = mplproof.check(tmp_path / "notes.lemma", quick=True, jobs=1, rocq=tmp_path / "project")
    assert [result.rocq.status for result in results] == ["not run", "not run", "not run", "not exported"]
    assert results[0].rocq.reason.startswith("coqc was not found")
    assert (tmp_path / "project/_CoqProject").read_text().count("claims/notes_") == 3


@needs_coqc
def test_command_reports_each_status(cli, tmp_path):
    (tmp_path / "notes.lemma").write_text(CLAIMS)
    output = cli("check", "notes.lemma", "--quick", "--jobs", "1", "--json", "--rocq", "project")
    verdicts = [claim["rocq"] for claim in json.loads(output.out)["claims"]]
    assert [verdict["status"] for verdict in verdicts] == ["accepted", "accepted", "accepted", "not exported"]
    assert verdicts[2] == {"status": "accepted", "file": "claims/notes_quotient.v", "reason": ""}
    assert "Theorem where_defined" in (tmp_path / "project/claims/notes_quotient.v").read_text()


@needs_coqc
def test_changed_statement_is_rejected(compile_source):
    result, file = mplproof.prove("for x > 1: x^2 > x"), SourceFile()
    file.add_outcome("main", "", result.statement, result.outcome)
    with pytest.raises(RejectedError, match="main_statement"):
        compile_source(file.format_source("").replace("x > 1 ->", "x > 0 ->"))


@needs_coqc
def test_certificate_of_a_broken_kernel_is_rejected(compile_source, monkeypatch):
    monkeypatch.setattr(Cell, "is_trivially_positive", lambda cell, function, strict: True)
    statement, file = read_statement("for unsound in R: unsound + 1009 > 0"), SourceFile()
    proof = Step("order", (("unsound",),), (Step("conclude"),))
    replay_proof(statement, proof)
    file.add_proof("main", "", statement, proof)
    with pytest.raises(RejectedError, match="Cannot find witness"):
        compile_source(file.format_source(""))


@needs_coqc
def test_other_axioms_are_rejected(compile_source):
    with pytest.raises(RejectedError, match=r"not allowed: example\.main"):
        compile_source("Theorem main : False. Admitted.", ("main",))


UNARY_OPERATORS = ["neg", "ln", "exp", "sqrt", "abs", "floor", "ceil", "H", "atan", "asin"]
UNARY_OPERATORS += ["tanh", "cosh", "factorial"]
BINARY_OPERATORS = ["add", "mul", "div", "pow", "min", "max", "KL", "binomial"]
EDGE_VALUES = [0, 1, -1, 2, Fraction(1, 2), Fraction(-1, 2)]


def make_random_formula(generator, depth):
    if depth == 0:
        if generator.random() < 0.15:
            return make_call(Operator.KL, 1, 0)  # infinity
        return Number(generator.choice(EDGE_VALUES))
    name = generator.choice(UNARY_OPERATORS + BINARY_OPERATORS)
    args = [
        make_random_formula(generator, generator.randrange(depth))
        for _ in range(1 + (name in BINARY_OPERATORS))
    ]
    return make_call(Operator(name), *args)


@needs_coqc
@slow
def test_semantics_agree_with_the_point_evaluator(compile_source):
    generator, file = random.Random(0), SourceFile()
    for index in range(150):
        formula = make_random_formula(generator, 2)
        statement = Statement(
            (), (), make_relation(formula, generator.choice(["<", ">="]), Number(Fraction(1, 3)))
        )
        try:
            match certify_point(statement, {}):
                case Holds():
                    file.add_proof(f"case{index}", "", statement, Step("conclude"))
                case Fails():
                    file.add_counterexample(f"case{index}", "", statement, {}, 0)
                case Undefined():
                    file.add_undefinedness(f"case{index}", statement, {}, formula)
        except ExportError as error:
            assert "gamma" in str(error) or "binomial" in str(error), formula
    assert len(file.theorems) >= 120
    compile_source(file.format_source(""))


@needs_coqc
@slow
def test_the_four_lemmas_are_accepted(tmp_path):
    from_files = {
        "appendix-a4": {"lemma-A.4"},
        "appendix-a5": {"lemma-A.5", "eq-A.10", "eq-A.13", "eq-A.14", "eq-A.15"},
        "appendix-a6": {"lemma-A.6"},
        "section-3": {"eq-3.1"},
    }
    paths = [LEMMA_DIRECTORY / f"{name}.lemma" for name in from_files]
    results = mplproof.check(*paths, quick=True, timeout=120, rocq=tmp_path)
    assert not [result.claim.id for result in results if result.rocq and result.rocq.status == "rejected"]
    for claim_id in set().union(*from_files.values()):
        status, _, omissions = results.by_id(claim_id).rocq
        assert (claim_id, status, omissions) == (claim_id, "accepted", "")


RULE_EXAMPLES = {
    "sum_of_squares": "for a, b, c in R: a^2 + b^2 + c^2 >= a*b + b*c + c*a",
    "multiplier": "for a > 0, b > 0, c > 0: a/(b + c) + b/(c + a) + c/(a + b) >= 3/2",
    "equation": "for a, b, c in R, a + b + c = 1: a^2 + b^2 + c^2 >= 1/3",
    "absolute_value": "for x, y in R: abs(x + y) <= abs(x) + abs(y)",
    "induction": "for n in Z, n >= 1: sum(k, k, 1, n) = n*(n + 1)/2",
    "unrolled_product": "for x > 0: prod(1 + x/k, k, 1, 3) > 1 + x",
    "derivative": "for x > 0: diff(x^x*sin(x), x) = x^x*((ln(x) + 1)*sin(x) + cos(x))",
    "vacuous": "for x > 1, x < 0: x = 2",
}


@needs_coqc
@slow
def test_rules_are_translated(compile_source):
    file = SourceFile()
    for name, text in RULE_EXAMPLES.items():
        result = mplproof.prove(text, timeout=120)
        file.add_outcome(f"example_{name}", text, result.statement, result.outcome)
    compile_source(file.format_source(""))
