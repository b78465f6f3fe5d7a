"""Theorems about a function that is convex, or concave, on an interval or on a whole space."""

from mplproof.core.expressions import Binder, Expr, Variable, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.traversal import instantiate_body, make_fresh_name
from mplproof.core.typecheck import is_assignable
from mplproof.kernel.errors import KernelError
from mplproof.kernel.typed.context import Context
from mplproof.kernel.typed.goals import is_averaged
from mplproof.kernel.typed.propositions import list_membership_conditions, make_forall
from mplproof.kernel.typed.rules.operators import (
    FINITE_LINEAR_OPERATORS,
    quantify_over,
    refresh_bound_variable,
    replace_body,
)
from mplproof.kernel.typed.rules.theorems import Instance, theorem


def _check_function(context: Context, function: Expr, *arguments: Expr) -> Binder:
    """Return `function` if it is a real lambda that is not random, on a convex domain for `arguments`."""
    if not isinstance(function, Binder) or function.operator is not Operator.LAMBDA:
        raise KernelError("the function must be a lambda")
    if is_averaged(function.variable.name, function.body) or not context.is_deterministic(function):
        raise KernelError("the function must not be random, or average over its argument")
    domain = function.operands[0]
    is_typed = all(
        is_assignable(context.infer_type(each), context.infer_element_type(domain)) for each in arguments
    )
    if domain.operator not in (Operator.INTERVAL, Operator.REALS) or not is_typed:
        raise KernelError("the domain must be an interval or a whole space, of the type of the arguments")
    return function


def _make_convexity_claim(context: Context, function: Binder, comparator: str) -> Expr:
    """Return that `function` lies below (`<=`) or above (`>=`) each of its chords."""
    if comparator not in ("<=", ">="):
        raise KernelError("the comparator must be <= for a convex function, or >= for a concave one")
    x, y, t = (Variable(make_fresh_name(stem, context.environment.keys())) for stem in "xyt")
    chord = t * instantiate_body(function, x) + (1 - t) * instantiate_body(function, y)
    claim = make_relation(instantiate_body(function, t * x + (1 - t) * y), comparator, chord)
    domain = function.operands[0]
    return make_forall(
        make_forall(make_forall(claim, t, make_call(Operator.INTERVAL, 0, 1)), y, domain), x, domain
    )


@theorem("jensen", "expression", "text", "expression")
def apply_jensen(context: Context, function: Expr, comparator: str, term: Expr) -> Instance:
    """Convexity (`<=`) or concavity (`>=`) for two points extends to finitely many, by induction.

    `term` is a sum or an expectation of w * x, for weights w and points x.
    """
    function, mean = _check_function(context, function, term), refresh_bound_variable(context, term)
    if (
        mean.operator not in FINITE_LINEAR_OPERATORS
        or mean.args[0].operator is not Operator.MUL
        or len(mean.args[0].args) != 2
    ):
        raise KernelError("the term must be a finite sum or an expectation of w * x")
    weight, point = mean.args[0].args
    pointwise = [make_relation(0, "<=", weight), *list_membership_conditions(point, function.operands[0])]
    conditions = [
        make_relation(replace_body(mean, weight), "=", 1),
        *[quantify_over(mean, each) for each in pointwise],
    ]
    average = replace_body(mean, weight * instantiate_body(function, point))
    conclusion = make_relation(instantiate_body(function, mean), comparator, average)
    return Instance([*conditions, _make_convexity_claim(context, function, comparator)], [conclusion])


@theorem("tangent_plane", "expression", "text", "expression", "expression")
def bound_by_tangent_plane(
    context: Context, function: Expr, comparator: str, point: Expr, other: Expr
) -> Instance:
    """The slopes of the chords from `point` towards `other` tend monotonically to the derivative there."""
    function = _check_function(context, function, point, other)
    gradient = Binder(Operator.GRADIENT, function.body, function.variable, (point,))
    tangent = instantiate_body(function, point) + make_call(Operator.INNER, gradient, other - point)
    memberships = [
        each for value in (point, other) for each in list_membership_conditions(value, function.operands[0])
    ]
    conclusion = make_relation(tangent, comparator, instantiate_body(function, other))
    return Instance([*memberships, _make_convexity_claim(context, function, comparator)], [conclusion])
