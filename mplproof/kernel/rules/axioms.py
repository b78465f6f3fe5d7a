"""The statements that the kernel assumes, each with its source. A theorem lists those that it uses."""

from collections.abc import Callable
from functools import lru_cache

from mplproof.core.expressions import Relation, Variable, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement
from mplproof.core.types import REAL
from mplproof.kernel.algebra.cells import ObligationCollector
from mplproof.kernel.algebra.functions import build_stirling_series
from mplproof.kernel.algebra.rational_functions import Atom, make_generator, make_variable
from mplproof.kernel.algebra.values import build_expression
from mplproof.kernel.errors import KernelError
from mplproof.kernel.goals import Goal, RelationGoal, make_goal, rule
from mplproof.kernel.rules.sum_axioms import SUM_AXIOMS

MAX_AXIOM_PARAMETER = 20
x = Variable("x")


def _state_stirling_remainder(order: int, term_count: int) -> Statement:
    """The remainder of Stirling's series after `term_count` terms, times (-1)^that, is completely monotonic.

    This states the sign of its derivative of `order`. By Binet's formula the remainder is the integral over
    t > 0 of exp(-z*t) times the remainder of the power series of 2/(t^2 + (2*pi)^2) + 2/(t^2 + (4*pi)^2) +
    ..., which has the sign (-1)^term_count for each fraction.
    """
    ln_gamma_derivative = make_generator(Atom("lgamma", make_variable("z"), order=order))
    remainder = ln_gamma_derivative - build_stirling_series(order, term_count)
    claim = make_relation(build_expression(remainder * (-1) ** (order + term_count)), ">", 0)
    return Statement((("z", REAL),), (make_relation(Variable("z"), ">", 0),), claim)


def _state_floor_definition() -> Statement:
    return Statement((("x", REAL),), (), Relation((x - 1, make_call(Operator.FLOOR, x), x), ("<", "<=")))


def _state_ceil_definition() -> Statement:
    return Statement((("x", REAL),), (), Relation((x, make_call(Operator.CEIL, x), x + 1), ("<=", "<")))


# Certificates store these names, and compare each statement structurally: neither may change.
AXIOMS: dict[str, Callable[..., Statement]] = {
    "Stirling's series": _state_stirling_remainder,
    "the definition of floor": _state_floor_definition,
    "the definition of ceil": _state_ceil_definition,
    **SUM_AXIOMS,
}


@lru_cache
def get_axiom_statement(name: str, parameters: tuple[int, ...] = ()) -> Statement:
    """Return the instance of the axiom schema `name` for `parameters`."""
    build_statement = AXIOMS.get(name)
    if build_statement is None or len(parameters) != build_statement.__code__.co_argcount:
        raise KernelError(f"there is no such axiom: {name!r} with {len(parameters)} parameters")
    if not all(0 <= parameter <= MAX_AXIOM_PARAMETER for parameter in parameters):
        raise KernelError(f"there is no such axiom: a parameter must be from 0 to {MAX_AXIOM_PARAMETER}")
    return build_statement(*parameters)


@rule("axiom", RelationGoal, "text", "numbers", dependency_kind="axiom")
def close_by_axiom(
    goal: RelationGoal, collector: ObligationCollector, name: str, parameters: tuple[int, ...]
) -> list[Goal]:
    """Close a goal that is structurally equal to the axiom `name` with `parameters`."""
    if goal != make_goal(get_axiom_statement(name, parameters)):
        raise KernelError(f"the goal is not {name}")
    return []
