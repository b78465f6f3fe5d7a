"""Rules that need continuity or convergence, and no closed form, of an integral or a series."""

from flint import ctx

from mplproof.core.expressions import (
    INFINITY,
    Binder,
    Expr,
    Number,
    Relation,
    Variable,
    make_call,
    make_relation,
)
from mplproof.core.operators import Category, Operator
from mplproof.core.statements import is_scalar_expression
from mplproof.core.traversal import instantiate_body, substitute, walk
from mplproof.core.types import INTEGER, REAL
from mplproof.kernel.algebra.values import PRECISION_BITS
from mplproof.kernel.calculus import asymptotics
from mplproof.kernel.calculus.expander import make_integer_path, make_real_path
from mplproof.kernel.calculus.fragment import differentiate_bounds, get_infinity_sign
from mplproof.kernel.calculus.oracle import ParameterOracle
from mplproof.kernel.calculus.rules.subgoals import (
    apply_function,
    check_term,
    enter_range,
    make_oracle,
    replace_term,
    require_increasing_bounds,
    require_integers,
    require_oracle_conditions,
)
from mplproof.kernel.errors import KernelError
from mplproof.kernel.typed.definedness import make_definedness_claim, match_definedness_claim
from mplproof.kernel.typed.goals import TypedGoal, typed_rule
from mplproof.kernel.typed.propositions import get_comparator

_DISCONTINUOUS_FUNCTIONS = (Operator.FLOOR, Operator.CEIL, Operator.KL)


def _require_range(goal: TypedGoal, term: Binder) -> list[TypedGoal]:
    if term.operator is Operator.SERIES:
        return require_integers(goal, *term.operands)
    return require_increasing_bounds(goal, term)


def _list_continuity_conditions(body: Expr, variable: Variable) -> list[Expr]:
    """Return conditions under which `body` is continuous in `variable` on an interval where it is defined."""
    conditions = []
    for node in walk(body):
        if variable.name not in node.free_variables:
            continue
        category = node.operator.category
        if (
            category not in (Category.LEAF, Category.ARITHMETIC, Category.FUNCTION)
            or node.operator in _DISCONTINUOUS_FUNCTIONS
        ):
            raise KernelError(f"an integrand with {node.operator} may be discontinuous")
        if node.operator is Operator.POW and variable.name in node.args[1].free_variables:
            conditions.append(make_relation(node.args[0], ">", 0))
    return conditions


def find_tail_signs(term: Binder, oracle: ParameterOracle) -> list[int]:
    """Return `asymptotics.find_divergence_sign` for each end of the integral or series `term`."""
    name, body = asymptotics.open_binder(term, oracle)
    if term.operator is Operator.SERIES:
        path, tails = make_integer_path(name), [body]
    else:
        path, variable, tails = make_real_path(name, None, -1), Variable(name), []
        for bound, side in zip(term.operands, (1, -1), strict=True):
            if get_infinity_sign(bound):
                tails.append(substitute(body, {name: -side * variable}))
            else:
                tails.append(substitute(body, {name: bound + side / variable}) / variable**2)
    with ctx.workprec(PRECISION_BITS):
        return [
            asymptotics.run_with_increasing_order(
                oracle,
                path,
                lambda expander, tail=tail: asymptotics.find_divergence_sign(expander, tail),  # type: ignore[misc]
            )
            for tail in tails
        ]


@typed_rule("convergence", "expression", "expressions")
def decide_convergence(goal: TypedGoal, term: Expr, sample: tuple[Expr, ...]) -> list[TypedGoal]:
    """A series of defined terms, or an integral of a continuous function, converges if its tails do.

    Each tail is compared with a Bertrand series through its expansion, wherever the signs read at `sample`
    hold. The claim is `term = term` or `term < infinity`, or it is `term = infinity` if a tail diverges to
    +infinity and none to -infinity.
    """
    binder = check_term(goal, term, Operator.INTEGRAL, Operator.SERIES)
    inner, variable = enter_range(goal, binder)
    body = instantiate_body(binder, variable)
    subgoals = [*_require_range(goal, binder), *inner.require_defined(body)]
    if binder.operator is Operator.INTEGRAL:
        subgoals += inner.require(*_list_continuity_conditions(body, variable))
    oracle = make_oracle(goal, term, sample)
    signs = set(find_tail_signs(binder, oracle)) - {0}
    if signs:
        claims = [make_relation(term, "=", INFINITY)] if signs == {1} else []
    else:
        claims = [make_definedness_claim(term), make_relation(term, "<", INFINITY)]
    if goal.claim not in claims:
        raise KernelError("the claim does not state the behavior of the tails")
    return [*subgoals, *require_oracle_conditions(goal, oracle)]


@typed_rule("dominated_series", "expression")
def dominate_series(goal: TypedGoal, majorant: Expr) -> list[TypedGoal]:
    """A series converges if the series of the lambda `majorant` does, and bounds it termwise in size."""
    series = check_term(goal, match_definedness_claim(goal.claim) or goal.claim, Operator.SERIES)
    inner, index = enter_range(goal, series)
    bound = apply_function(inner, majorant, index)
    return [
        inner.with_claim(
            make_relation(make_call(Operator.ABS, instantiate_body(series, index)), "<=", bound)
        ),
        goal.with_claim(make_definedness_claim(series.with_args(bound, index, *series.operands))),
    ]


@typed_rule("integral_derivative", "expression", "expressions")
def differentiate_integral(goal: TypedGoal, term: Expr, neighborhood: tuple[Expr, ...]) -> list[TypedGoal]:
    """The derivative `term` of a convergent integral of f from a to b is f(b) b' - f(a) a' (Leibniz's rule).

    f does not have the variable, and is continuous between the two ends of `neighborhood`, an open interval
    that contains each bound that has the variable. A differentiable bound stays in it nearby.
    """
    if (
        term.operator is not Operator.DIFF
        or not isinstance(variable := term.args[1], Variable)
        or len(neighborhood) != 2
    ):
        raise KernelError("expected a derivative, and the two ends of an interval")
    integral = check_term(goal, term.args[0], Operator.INTEGRAL)
    interval = check_term(goal, integral.with_args(*integral.args[:2], *neighborhood), Operator.INTEGRAL)
    inner, position = enter_range(goal, interval)
    body = instantiate_body(integral, position)
    moving_bounds = [bound for bound in integral.operands if variable.name in bound.free_variables]
    if not all(map(is_scalar_expression, moving_bounds)):
        raise KernelError("expected scalar expressions as bounds")
    memberships = [
        make_relation(end, comparator, bound)
        for end, comparator in zip(neighborhood, "<>", strict=True)
        for bound in moving_bounds
        if not get_infinity_sign(end)
    ]
    return [
        *goal.require(make_definedness_claim(integral), *memberships),
        *inner.require_defined(body),
        *inner.require(*_list_continuity_conditions(body, position)),
        goal.with_claim(_replace_in_arithmetic(goal.claim, term, differentiate_bounds(integral, variable))),
    ]


def _replace_in_arithmetic(node: Expr, term: Expr, replacement: Expr) -> Expr:
    if node == term:
        return replacement
    if not isinstance(node, Relation) and node.operator.category not in (
        Category.ARITHMETIC,
        Category.FUNCTION,
    ):
        return node
    return node.with_args(*[_replace_in_arithmetic(operand, term, replacement) for operand in node.args])


@typed_rule("riemann_sum", "expression", "expression")
def convert_riemann_sum(goal: TypedGoal, term: Expr, function: Expr) -> list[TypedGoal]:
    """If the lambda `function` f is continuous on [0, 1], the sums of f(k/n)/n tend to its integral.

    `term` is the limit in n of a sum from 0 or 1 to n - 1 or n. One term more or less tends to 0.
    """
    if (
        not isinstance(term, Binder)
        or term.operator is not Operator.LIMIT
        or term.operands != (make_call(Operator.INTEGERS), INFINITY)
    ):
        raise KernelError("expected the limit of a sequence")
    tail, count = goal.with_variable(term.variable.name, INTEGER)
    total = check_term(tail, instantiate_body(term, count), Operator.SUM)
    if total.operands[0] not in (Number(0), Number(1)) or total.operands[1] not in (count, count - 1):
        raise KernelError("expected a sum from 0 or 1 to n - 1 or n")
    inner, index = enter_range(tail.with_hypotheses(make_relation(1, "<=", count)), total)
    identity = make_relation(
        instantiate_body(total, index), "=", apply_function(inner, function, index / count) / count
    )
    unit, variable = goal.with_variable("x", REAL)
    unit = unit.with_hypotheses(make_relation(0, "<=", variable), make_relation(variable, "<=", 1))
    body = apply_function(unit, function, variable)
    return [
        inner.with_hypotheses(make_relation(index, "<=", count)).with_claim(identity),
        *unit.require_defined(body),
        *unit.require(*_list_continuity_conditions(body, variable)),
        replace_term(goal, term, make_call(Operator.INTEGRAL, body, variable, 0, 1)),
    ]


@typed_rule("termwise_bound", "expression")
def bound_termwise(goal: TypedGoal, bound: Expr) -> list[TypedGoal]:
    """A convergent integral or series is ordered against another over the same range as their bodies are.

    The claim compares the first with a number, and the lambda `bound` is the body of the second. The range
    is not empty, so a strict order between the bodies gives a strict order.
    """
    comparator = get_comparator(goal.claim)
    if comparator is None or comparator not in ("<", "<=", ">", ">="):
        raise KernelError("the claim is not an inequality")
    term, other_side = goal.claim.args
    binder = check_term(goal, term, Operator.INTEGRAL, Operator.SERIES)
    inner, variable = enter_range(goal, binder)
    bound_body = apply_function(inner, bound, variable)
    bounding_term = binder.with_args(bound_body, variable, *binder.operands)
    if get_infinity_sign(other_side):
        raise KernelError("the claim compares with an infinity")
    return [
        *_require_range(goal, binder),
        inner.with_claim(make_relation(instantiate_body(binder, variable), comparator, bound_body)),
        goal.with_claim(make_definedness_claim(term)),
        goal.with_claim(make_relation(bounding_term, comparator[0] + "=", other_side)),
    ]
