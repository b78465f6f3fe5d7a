"""Rules for limits, asymptotic relations and approximations."""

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
from mplproof.core.operators import ASYMPTOTIC_COMPARATORS, Operator
from mplproof.core.statements import Statement
from mplproof.core.traversal import instantiate_body
from mplproof.kernel.algebra.values import PRECISION_BITS, build_expression
from mplproof.kernel.calculus import asymptotics
from mplproof.kernel.calculus.approximations import convert_approximation
from mplproof.kernel.calculus.fragment import get_infinity_sign
from mplproof.kernel.calculus.rules.subgoals import (
    apply_function,
    check_numbers,
    make_oracle,
    multiply_by,
    replace_term,
    require_oracle_conditions,
)
from mplproof.kernel.errors import KernelError
from mplproof.kernel.evaluation.points import Holds
from mplproof.kernel.typed.goals import TypedGoal, typed_rule
from mplproof.kernel.typed.propositions import get_comparator
lazy from mplproof.kernel.calculus.certification import certify


def _check_limit(term: Expr) -> Binder:
    if not isinstance(term, Binder) or term.operator is not Operator.LIMIT:
        raise KernelError("expected a limit")
    return term


def _split_asymptotic_claim(goal: TypedGoal) -> tuple[Binder, str, Binder]:
    comparator = get_comparator(goal.claim)
    if comparator is None or comparator not in ASYMPTOTIC_COMPARATORS:
        raise KernelError("the claim is not an asymptotic relation")
    left, right = goal.claim.args
    asymptotics.open_asymptotic_sides(left, right, frozenset())
    assert isinstance(left, Binder) and isinstance(right, Binder)
    return left, comparator, right


def enter_tail(goal: TypedGoal, binder: Binder, threshold: int) -> tuple[TypedGoal, Variable]:
    """Return `goal` with a fresh variable of the domain of `binder` that is at least `threshold`."""
    domain = binder.operands[0]
    is_unbounded = domain in (make_call(Operator.INTEGERS), make_call(Operator.REALS)) or (
        domain.operator in (Operator.RANGE, Operator.INTERVAL)
        and isinstance(domain.args[0], Number)
        and domain.args[1] == INFINITY
    )
    if not is_unbounded or binder.operands[1:] not in ((), (INFINITY,)):
        raise KernelError("expected a variable that tends to +infinity")
    inner, variable = goal.with_variable(binder.variable.name, goal.context.infer_element_type(domain))
    return inner.with_hypotheses(make_relation(threshold, "<=", variable)), variable


@typed_rule("limit_value", "expression", "expressions")
def evaluate_limit(goal: TypedGoal, term: Expr, sample: tuple[Expr, ...]) -> list[TypedGoal]:
    """A limit has the value of its asymptotic expansion, wherever the signs read at `sample` hold.

    If that is infinite, the claim must be the equation that says so.
    """
    oracle = make_oracle(goal, term, sample)
    with ctx.workprec(PRECISION_BITS):
        value = asymptotics.find_limit(_check_limit(term), oracle)
    conditions = require_oracle_conditions(goal, oracle)
    if isinstance(value, float):
        other_sides = [side for side in goal.claim.args if side != term]
        is_equation = get_comparator(goal.claim) == "=" and len(other_sides) == 1
        if not (is_equation and get_infinity_sign(other_sides[0]) * value > 0):
            raise KernelError("the limit is infinite")
        return conditions
    if not value.free_variables <= oracle.names:
        raise KernelError("the limit depends on the constant term of a sum")
    return [*conditions, replace_term(goal, term, build_expression(value))]


@typed_rule("growth_order", "expressions")
def compare_growth(goal: TypedGoal, sample: tuple[Expr, ...]) -> list[TypedGoal]:
    """An asymptotic relation holds if it does between the expansions, given the signs read at `sample`."""
    left, comparator, right = _split_asymptotic_claim(goal)
    oracle = make_oracle(goal, goal.claim, sample)
    with ctx.workprec(PRECISION_BITS):
        if not asymptotics.decide_asymptotic_relation(left, comparator, right, oracle):
            raise KernelError("the asymptotic relation is false at the sample")
    return require_oracle_conditions(goal, oracle)


@typed_rule("growth_directions")
def split_growth_directions(goal: TypedGoal) -> list[TypedGoal]:
    """f = Omega(g) means g = O(f), and f = Theta(g) means that and f = O(g)."""
    left, comparator, right = _split_asymptotic_claim(goal)
    if comparator not in ("Omega", "Theta"):
        raise KernelError("the claim is not an Omega or a Theta")
    pairs = asymptotics.list_order_conditions(left, comparator, right)
    return [goal.with_claim(Relation(pair, ("O",))) for pair in pairs]


@typed_rule("growth_bound", "expression", "number", "number")
def bound_growth(goal: TypedGoal, majorant: Expr, constant: int, threshold: int) -> list[TypedGoal]:
    """If |f| <= `constant` |h| from `threshold` on, f is O(h), and is O or o of whatever h is.

    h is the lambda `majorant`.
    """
    left, comparator, right = _split_asymptotic_claim(goal)
    if comparator not in ("O", "o"):
        raise KernelError("the claim is not an O or an o")
    inner, variable = enter_tail(goal, left, threshold)
    value, bound = (apply_function(inner, function, variable) for function in (left, majorant))
    magnitudes = [make_call(Operator.ABS, each) for each in (value, bound)]
    pointwise = inner.with_claim(
        make_relation(magnitudes[0], "<=", multiply_by(Number(constant), magnitudes[1]))
    )
    if comparator == "O" and majorant == right:
        return [pointwise]
    return [
        pointwise,
        goal.with_claim(Relation((left.with_args(bound, variable, *left.operands), right), (comparator,))),
    ]


@typed_rule("eventually_equal", "expression", "expression", "number")
def rewrite_eventually(goal: TypedGoal, term: Expr, function: Expr, threshold: int) -> list[TypedGoal]:
    """A limit at +infinity, or a side of an asymptotic claim, depends only on its body from `threshold` on.

    The lambda `function` is the new body of `term`.
    """
    binder = _check_limit(term) if term.operator is not Operator.LAMBDA else term
    assert isinstance(binder, Binder)
    inner, variable = enter_tail(goal, binder, threshold)
    old_body, new_body = instantiate_body(binder, variable), apply_function(inner, function, variable)
    check_numbers(inner, old_body)
    rewritten = binder.with_args(new_body, variable, *binder.operands)
    if binder.operator is Operator.LIMIT:
        result = replace_term(goal, term, rewritten)
    else:
        left, comparator, right = _split_asymptotic_claim(goal)
        sides = tuple(rewritten if side == term else side for side in (left, right))
        result = goal.with_claim(Relation(sides, (comparator,)))
    return [inner.with_claim(make_relation(old_body, "=", new_body)), result]


@typed_rule("squeeze", "expression", "expression", "expression", "number")
def squeeze_limit(
    goal: TypedGoal, term: Expr, value: Expr, majorant: Expr, threshold: int
) -> list[TypedGoal]:
    """If |f - `value`| <= h from `threshold` on and h tends to 0, f tends to `value`.

    h is the lambda `majorant`.
    """
    limit = _check_limit(term)
    inner, variable = enter_tail(goal, limit, threshold)
    body, bound = instantiate_body(limit, variable), apply_function(inner, majorant, variable)
    check_numbers(inner, body, value)
    return [
        inner.with_claim(make_relation(make_call(Operator.ABS, body - value), "<=", bound)),
        goal.with_claim(make_relation(limit.with_args(bound, variable, *limit.operands), "=", 0)),
        replace_term(goal, term, value),
    ]


@typed_rule("approximation")
def unfold_approximation(goal: TypedGoal) -> list[TypedGoal]:
    """An approximation means the inequalities of `convert_approximation`."""
    if get_comparator(goal.claim) != "approx":
        raise KernelError("the claim is not an approximation")
    return [goal.with_claim(convert_approximation(*goal.claim.args))]


@typed_rule("enclosure")
def evaluate_closed_claim(goal: TypedGoal) -> list[TypedGoal]:
    """A claim with no variable holds if exact values and rigorous enclosures show that it does."""
    if goal.claim.free_variables or not isinstance(certify(Statement((), (), goal.claim), {}), Holds):
        raise KernelError("enclosures do not show the claim")
    return []


@typed_rule("equal_logarithms")
def equate_by_logarithm(goal: TypedGoal) -> list[TypedGoal]:
    """Two finite numbers are equal if the logarithm of their quotient is 0.

    This adds exponents as rational functions, where the normal form of a product of exponentials may not.
    """
    if get_comparator(goal.claim) != "=":
        raise KernelError("the claim is not an equation")
    left, right = goal.claim.args
    check_numbers(goal, left, right)
    return [goal.with_claim(make_relation(make_call(Operator.LN, left / right), "=", 0))]


@typed_rule("empty_domain")
def close_empty_domain(goal: TypedGoal) -> list[TypedGoal]:
    """If the hypotheses imply 0 < 0, no point satisfies them, and every claim holds."""
    return [goal.with_claim(make_relation(0, "<", 0))]
