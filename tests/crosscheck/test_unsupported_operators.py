"""An operator or comparator is either implemented by the evaluator or rejected by every engine."""

import pytest

from mplproof import crosscheck
from mplproof.core.evidence import Outcome
from mplproof.core.expressions import Number, Variable, make_call, make_relation
from mplproof.core.operators import ASYMPTOTIC_COMPARATORS, SEMIDEFINITE_COMPARATORS, Operator
from mplproof.core.statements import SCALAR_OPERATORS, Statement
from mplproof.core.types import REAL
from mplproof.crosscheck.intervals import FUNCTIONS

X = Variable("x")
# `Evaluator` implements these itself, and all other supported operators through `FUNCTIONS`.
STRUCTURAL_OPERATORS = {
    *(Operator.NUMBER, Operator.VARIABLE, Operator.RELATION, Operator.SUM, Operator.PRODUCT),
    *(Operator.DIFF, Operator.POLYGAMMA, Operator.ENTROPY, Operator.INFORMATION),
}


def collect_stances(claim):
    statement = Statement((("x", REAL),), (), claim)
    outcomes = Outcome("proved"), Outcome("refuted", point={"x": Number(1)})
    return {opinion.stance for outcome in outcomes for opinion in crosscheck.opinions(statement, outcome)}


def test_every_scalar_operator_is_implemented():
    assert FUNCTIONS["e"].keys() == SCALAR_OPERATORS - STRUCTURAL_OPERATORS


@pytest.mark.parametrize("operator", sorted(set(Operator) - SCALAR_OPERATORS - STRUCTURAL_OPERATORS))
def test_every_other_operator_is_rejected(operator):
    expression = make_call(operator, *[X] * operator.min_arity)
    assert collect_stances(make_relation(expression, "=", 0)) == {"not applicable"}


@pytest.mark.parametrize("comparator", ["approx", *SEMIDEFINITE_COMPARATORS, *ASYMPTOTIC_COMPARATORS])
def test_nonscalar_comparators_are_rejected(comparator):
    assert collect_stances(make_relation(X, comparator, 1)) == {"not applicable"}
