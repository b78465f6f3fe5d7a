"""Rules that transform an integral.

An integral is oriented, and is 0 if its bounds are equal. It may be improper at finitely many points, and
has a value if it converges on each side of each.
"""

from mplproof.core.expressions import Binder, Expr, Number, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.traversal import instantiate_body
from mplproof.kernel.calculus.fragment import convert_interval_integral, get_infinity_sign
from mplproof.kernel.calculus.rules.subgoals import (
    add_terms,
    apply_function,
    check_numbers,
    check_term,
    enter_range,
    make_end_limits,
    multiply_by,
    replace_term,
    require_increasing_bounds,
)
from mplproof.kernel.errors import KernelError
from mplproof.kernel.typed.goals import TypedGoal, typed_rule


def _with_bounds(integral: Binder, low: Expr, high: Expr) -> Binder:
    return Binder(Operator.INTEGRAL, integral.body, integral.variable, (low, high))


@typed_rule("integral_interval", "expression")
def convert_domain_to_bounds(goal: TypedGoal, term: Expr) -> list[TypedGoal]:
    """The integral over the real line, or over an interval that is not empty, is that between its ends."""
    integral = check_term(goal, term, Operator.INTEGRAL_OVER)
    converted, domain = convert_interval_integral(integral), integral.operands[0]
    if converted.operator is Operator.INTEGRAL:
        return [replace_term(goal, term, converted)]
    if domain.operator is not Operator.INTERVAL or any(map(get_infinity_sign, domain.args)):
        raise KernelError("the domain of the integral is not an interval")
    low, high = domain.args
    return [
        *goal.require(make_relation(low, "<=", high)),
        replace_term(goal, term, _with_bounds(integral, low, high)),
    ]


@typed_rule("integral_empty", "expression")
def remove_empty_integral(goal: TypedGoal, term: Expr) -> list[TypedGoal]:
    """An integral between equal finite bounds is 0."""
    low, high = check_term(goal, term, Operator.INTEGRAL).operands
    check_numbers(goal, low, high)
    return [*goal.require(make_relation(low, "=", high)), replace_term(goal, term, Number(0))]


@typed_rule("integral_reverse", "expression")
def reverse_integral(goal: TypedGoal, term: Expr) -> list[TypedGoal]:
    """Exchanging the bounds negates an integral."""
    integral = check_term(goal, term, Operator.INTEGRAL)
    return [replace_term(goal, term, -_with_bounds(integral, *reversed(integral.operands)))]


@typed_rule("integral_split", "expression", "expression")
def split_integral(goal: TypedGoal, term: Expr, point: Expr) -> list[TypedGoal]:
    """If the integrals up to `point` and from `point` both converge, the whole converges to their sum."""
    integral = check_term(goal, term, Operator.INTEGRAL)
    check_numbers(goal, point)
    low, high = integral.operands
    return [
        replace_term(goal, term, _with_bounds(integral, low, point) + _with_bounds(integral, point, high))
    ]


@typed_rule("antiderivative", "expression", "expression", "expressions", "expressions", "expressions")
def apply_antiderivative(
    goal: TypedGoal,
    term: Expr,
    antiderivative: Expr,
    end_values: tuple[Expr, ...],
    coefficients: tuple[Expr, ...],
    integrands: tuple[Expr, ...],
) -> list[TypedGoal]:
    """If f = F' + sum of c g on the whole open range, the integral is F(b-) - F(a+) + sum of c int g.

    F is the lambda `antiderivative`, and `end_values` are its finite limits at the lower and the upper bound.
    Each c is one of `coefficients`, and g the matching lambda of `integrands`. As F is differentiable at
    every point, it is continuous, and as it is elementary, F' is continuous but for isolated points. So this
    is the fundamental theorem of calculus with linearity. Integration by parts is an instance.
    """
    integral = check_term(goal, term, Operator.INTEGRAL)
    if len(end_values) != 2 or len(coefficients) != len(integrands):
        raise KernelError("expected two end values, and a coefficient for each integrand")
    check_numbers(goal, *end_values, *coefficients)
    inner, variable = enter_range(goal, integral)
    primitive = apply_function(inner, antiderivative, variable, is_elementary=True)
    bodies = [apply_function(inner, integrand, variable) for integrand in integrands]
    derivative = Number(0) if primitive == Number(0) else make_call(Operator.DIFF, primitive, variable)
    decomposition = add_terms([derivative, *map(multiply_by, coefficients, bodies, strict=True)])
    parts = [Binder(Operator.INTEGRAL, body, variable, integral.operands) for body in bodies]
    value = add_terms([end_values[1], -end_values[0], *map(multiply_by, coefficients, parts, strict=True)])
    limits = zip(make_end_limits(primitive, variable, integral), end_values, strict=True)
    return [
        *require_increasing_bounds(goal, integral),
        inner.with_claim(make_relation(instantiate_body(integral, variable), "=", decomposition)),
        *[
            goal.with_claim(make_relation(limit, "=", end_value))
            for limit, end_value in limits
            if not primitive == end_value == Number(0)
        ],
        replace_term(goal, term, value),
    ]


@typed_rule("integral_substitution", "expression", "expression", "flag", "expression", "expression")
def substitute_in_integral(
    goal: TypedGoal, term: Expr, mapping: Expr, is_increasing: bool, coefficient: Expr, target: Expr
) -> list[TypedGoal]:
    """If f(x) = c g(u(x)) |u'(x)| on the open range, the integral of f is c times the integral `target` of g.

    u is the lambda `mapping`, and c is `coefficient`. As u' has one strict sign and the limits of u are the
    bounds of `target`, u is an elementary bijection between the two open ranges.
    """
    integral, new_integral = (check_term(goal, each, Operator.INTEGRAL) for each in (term, target))
    check_numbers(goal, coefficient)
    inner, variable = enter_range(goal, integral)
    image = apply_function(inner, mapping, variable, is_elementary=True)
    derivative = make_call(Operator.DIFF, image, variable)
    jacobian = derivative if is_increasing else -derivative
    transformed = multiply_by(coefficient, instantiate_body(new_integral, image) * jacobian)
    new_bounds = new_integral.operands if is_increasing else new_integral.operands[::-1]
    limits = zip(make_end_limits(image, variable, integral), new_bounds, strict=True)
    return [
        *require_increasing_bounds(goal, integral),
        inner.with_claim(make_relation(jacobian, ">", 0)),
        inner.with_claim(make_relation(instantiate_body(integral, variable), "=", transformed)),
        *[goal.with_claim(make_relation(limit, "=", bound)) for limit, bound in limits],
        replace_term(goal, term, multiply_by(coefficient, new_integral)),
    ]
