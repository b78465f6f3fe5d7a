"""Each engine catches a bug in the real kernel, through the real command and its worker processes.

The bug goes into the algebra that search and replay share. The search for counterexamples evaluates formulas
in another way and would catch a false claim first, so it is made to miss.
"""

import pytest

from mplproof.runner import pool

BLIND = """
from mplproof.core.operators import Operator
from mplproof.refuter.counterexample import CounterexampleSearch
for method in ('check_initial_samples', 'search', 'check_prover_hints'):
    setattr(CounterexampleSearch, method, lambda *_: None)
"""
WRONG_SIGN = """
from mplproof.kernel.algebra.normalizer import Normalizer
right = Normalizer._normalize_function
get_sign = lambda node: -1 if node.operator is Operator.ERF else 1
Normalizer._normalize_function = lambda self, node, u: right(self, node, u) * get_sign(node)
"""
STRICTNESS_LOST = """
from fractions import Fraction
from mplproof.kernel.algebra.rational_functions import make_constant
from mplproof.kernel.algebra.normalizer import Normalizer
right = Normalizer.normalize_slack
offset = lambda link: make_constant(Fraction(link.args[0].operator is Operator.POW, 10**9))
Normalizer.normalize_slack = lambda self, link: right(self, link) + offset(link)
"""
WRONG_DERIVATIVE = """
from mplproof.kernel.algebra import functions
right = functions._differentiate_generator
get_factor = lambda atom: 2 if atom.kind == "erfc" else 1
functions._differentiate_generator = lambda atom, q, x: right(atom, q, x) * get_factor(atom)
"""


@pytest.fixture
def check(cli, tmp_path, monkeypatch):
    def run(statement, bug):
        (tmp_path / "planted.py").write_text(BLIND + bug)
        (tmp_path / "a.lemma").write_text(f"log base 2\nclaim it: {statement}\n")
        start = pool.Worker.__init__
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.setattr(pool.Worker, "__init__", lambda self, preload: start(self, (*preload, "planted")))
        finished = cli("check", "a.lemma", "--json", "--no-cache", "--jobs", "1", "--timeout", "30")
        assert (finished.status, finished.claims["it"]["verdict"]) == (4, "conflict")
        return finished.claims["it"]["engines"]

    monkeypatch.setattr(pool, "_idle_workers", [])
    yield run
    pool.stop_idle_workers()


def test_sympy_catches_a_wrong_derivative_even_in_the_proof_of_a_true_claim(check):
    engines = check("for x > 0: erf(x) < 3*x", WRONG_DERIVATIVE)
    assert engines == {"sympy": "disagrees", "mpmath": "agrees", "z3": "not applicable"}


def test_mpmath_catches_a_function_with_the_wrong_sign(check):
    assert check("for x > 0: erf(x) < x", WRONG_SIGN)["mpmath"] == "disagrees"


def test_z3_catches_a_lost_equality_case_that_the_grid_misses(check):
    engines = check("for x > 0: (7*x - 3)^2 > 0", STRICTNESS_LOST)
    assert (engines["z3"], engines["mpmath"]) == ("disagrees", "agrees")
