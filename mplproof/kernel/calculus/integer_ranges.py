"""Whether a scalar relation in one integer variable holds on an infinite range. Logarithms are natural."""

from contextlib import suppress

from flint import ctx

from mplproof.core.expressions import Expr, Number, Relation, Variable, make_relation
from mplproof.core.traversal import substitute
from mplproof.kernel.algebra.values import PRECISION_BITS
from mplproof.kernel.calculus.certification import ACCURACIES, MAX_UNROLLED_TERMS, CalculusEvaluator
from mplproof.kernel.calculus.expander import Expander, make_integer_path
from mplproof.kernel.calculus.expansions import ExpansionArithmetic
from mplproof.kernel.calculus.oracle import ParameterOracle
from mplproof.kernel.errors import InsufficientPrecisionError, KernelError, UndefinedValueError

THRESHOLDS = (2**4, 2**7)
PERIOD = 2  # even and odd indices are expanded separately


def holds_from_index(relation: Expr, name: str, low: int) -> bool:
    """Return True only if `relation` is defined and true at every integer `name` from `low` on.

    Explicit expansions give the sign of each link from a threshold on, and earlier indices are evaluated.
    """
    if (
        not isinstance(relation, Relation)
        or relation.free_variables - {name}
        or abs(low) > MAX_UNROLLED_TERMS
    ):
        return False
    accuracy = ACCURACIES[0]
    for threshold in (each + max(low, 0) for each in THRESHOLDS):
        arithmetic = ExpansionArithmetic(ParameterOracle({}), accuracy.order, threshold)
        tails = (Expander(arithmetic, make_integer_path(name, PERIOD, residue)) for residue in range(PERIOD))
        heads = (
            CalculusEvaluator({name: Number(index)}, accuracy) for index in range(low, PERIOD * threshold)
        )
        with (
            suppress(KernelError, UndefinedValueError, InsufficientPrecisionError),
            ctx.workprec(PRECISION_BITS),
        ):
            return all(tail.is_true(relation) for tail in tails) and all(
                head.is_true(relation) for head in heads
            )
    return False


def is_finite_at_all_integers(expression: Expr, name: str) -> bool:
    """Return True only if `expression` has a finite value at every integer `name`."""
    reflected = substitute(expression, {name: -Variable(name)})
    return all(holds_from_index(make_relation(0 * each, "=", 0), name, 0) for each in (expression, reflected))
