"""Closed forms for the sides of a claim at one point, with their proofs."""

from flint import ctx

from mplproof.core.evidence import Point, Step
from mplproof.core.expressions import Binder, Expr
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement, is_scalar_expression
from mplproof.core.traversal import CaptureError, instantiate_body, substitute
from mplproof.kernel.algebra.values import PRECISION_BITS
from mplproof.kernel.calculus.instances import CLOSED_FORMS, THRESHOLD, list_closed_form_statements
from mplproof.kernel.calculus.rules.limits import enter_tail
from mplproof.kernel.errors import KernelError
from mplproof.kernel.typed.goals import TypedGoal, convert_to_natural_units
from mplproof.prover.calculus.planning import evaluate_symbolically
from mplproof.prover.typed.entry import prove_typed


def prove_closed_forms(
    statement: Statement, point: Point, effort: float, deadline: float | None
) -> Step | None:
    """Return the step of `kernel.calculus.instances` for `statement` at `point`, or None."""
    with ctx.workprec(PRECISION_BITS):
        sides = tuple(_find_closed_form(side, statement, point) for side in statement.claim.args)
    proofs = []
    for obligation in list_closed_form_statements(statement, point, sides):
        if (proof := prove_typed(obligation, effort=effort, deadline=deadline).proof) is None:
            return None
        proofs.append(proof)
    return Step(CLOSED_FORMS, sides, tuple(proofs)) if proofs else None


def _find_closed_form(side: Expr, statement: Statement, point: Point) -> Expr:
    """Return a closed form of `side` at `point`, or `side` itself."""
    goal = TypedGoal((), (), statement.claim)
    try:
        instance = convert_to_natural_units(substitute(side, point), statement.base)
        if isinstance(instance, Binder) and instance.operator is Operator.LAMBDA:
            inner, variable = enter_tail(goal, instance, THRESHOLD)
            body = evaluate_symbolically(inner, instantiate_body(instance, variable), variable)
            return instance.with_args(body, variable, *instance.operands)
        return side if is_scalar_expression(side) else evaluate_symbolically(goal, instance)
    except KernelError, CaptureError:
        return side
