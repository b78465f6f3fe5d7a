"""Rules that transform a series, which is the limit of its partial sums, or a finite sum or product."""

from mplproof.core.expressions import Binder, Expr, Number, make_relation
from mplproof.core.operators import RANGE_OPERATORS, Operator
from mplproof.core.traversal import instantiate_body
from mplproof.core.types import INTEGER
from mplproof.kernel.calculus.rules.subgoals import (
    add_terms,
    apply_function,
    check_numbers,
    check_term,
    enter_range,
    make_sequence_limit,
    multiply_by,
    replace_term,
    require_integers,
)
from mplproof.kernel.errors import KernelError
from mplproof.kernel.typed.goals import TypedGoal, typed_rule

MAX_SPLIT_TERMS = 64
MAX_PERIOD = 4


def shift_index(index: Expr, old_start: Expr, new_start: Expr) -> Expr:
    """Return the index that is as far from `new_start` as `index` is from `old_start`."""
    if isinstance(old_start, Number) and isinstance(new_start, Number):
        return add_terms([index, Number(new_start.value - old_start.value)])
    return index if old_start == new_start else add_terms([index, -old_start, new_start])


@typed_rule("series_split", "expression", "number")
def split_series(goal: TypedGoal, term: Expr, count: int) -> list[TypedGoal]:
    """A series is its first `count` terms plus the series of the others."""
    series = check_term(goal, term, Operator.SERIES)
    if not 0 < count <= MAX_SPLIT_TERMS:
        raise KernelError(f"count must be between 1 and {MAX_SPLIT_TERMS}")
    low = series.operands[0]
    *head, start = (
        Number(low.value + offset) if isinstance(low, Number) else add_terms([low, Number(offset)])
        for offset in range(count + 1)
    )
    rest = Binder(Operator.SERIES, series.body, series.variable, (start,))
    return [replace_term(goal, term, add_terms([*[instantiate_body(series, index) for index in head], rest]))]


@typed_rule("partial_sum", "expression")
def convert_partial_sum(goal: TypedGoal, term: Expr) -> list[TypedGoal]:
    """A finite sum whose length is not negative is its series minus the tail, if those converge."""
    total = check_term(goal, term, Operator.SUM)
    low, high = total.operands
    whole, tail = (Binder(Operator.SERIES, total.body, total.variable, (start,)) for start in (low, high + 1))
    return [*goal.require(make_relation(low, "<=", high + 1)), replace_term(goal, term, whole - tail)]


@typed_rule(
    "antidifference", "expression", "expression", "expression", "expressions", "expressions", "number"
)
def apply_antidifference(
    goal: TypedGoal,
    term: Expr,
    antidifference: Expr,
    limit_value: Expr,
    coefficients: tuple[Expr, ...],
    parts: tuple[Expr, ...],
    period: int,
) -> list[TypedGoal]:
    """If each term is G(k + 1) - G(k) + sum of c g, the series is lim G - G(start) + sum of c (series of g).

    G is the lambda `antidifference`, with the finite limit `limit_value`. Each c is one of `coefficients`,
    and g is the term of the matching series of `parts` that is as far from its start. So the partial
    sums agree, and nothing is rearranged. The identity is stated for each residue of k modulo `period`.
    """
    series = check_term(goal, term, Operator.SERIES)
    other_series = [check_term(goal, part, Operator.SERIES) for part in parts]
    if len(coefficients) != len(parts) or not 1 <= period <= MAX_PERIOD:
        raise KernelError(f"expected a coefficient for each part, and a period of at most {MAX_PERIOD}")
    check_numbers(goal, limit_value, *coefficients)
    low = series.operands[0]
    inner, variable = goal.with_variable(series.variable.name, INTEGER)
    subgoals = require_integers(goal, low)
    for residue in range(period):
        index = variable if period == 1 else add_terms([period * variable, Number(residue)])
        current, following = (apply_function(inner, antidifference, each) for each in (index, index + 1))
        bodies = [instantiate_body(part, shift_index(index, low, part.operands[0])) for part in other_series]
        decomposition = add_terms([following, -current, *map(multiply_by, coefficients, bodies, strict=True)])
        identity = make_relation(instantiate_body(series, index), "=", decomposition)
        subgoals.append(inner.with_hypotheses(make_relation(low, "<=", index)).with_claim(identity))
    general_term = apply_function(inner, antidifference, variable)
    if not general_term == limit_value == Number(0):
        subgoals.append(
            goal.with_claim(make_relation(make_sequence_limit(general_term, variable), "=", limit_value))
        )
    first_value = apply_function(goal, antidifference, low)
    value = add_terms([limit_value, -first_value, *map(multiply_by, coefficients, other_series, strict=True)])
    return [*subgoals, replace_term(goal, term, value)]


@typed_rule("closed_form", "expression", "expression")
def apply_closed_form(goal: TypedGoal, term: Expr, closed_form: Expr) -> list[TypedGoal]:
    """A sum of G(k + 1) - G(k), or a product of G(k + 1)/G(k), telescopes. G is the lambda `closed_form`."""
    aggregate = check_term(goal, term, *RANGE_OPERATORS)
    low, high = aggregate.operands
    inner, index = enter_range(goal, aggregate)
    inner = inner.with_hypotheses(make_relation(index, "<=", high))

    def build_telescoped(start: Expr, stop: Expr) -> Expr:
        first, last = (apply_function(inner, closed_form, each) for each in (start, stop + 1))
        return last - first if aggregate.operator is Operator.SUM else last / first

    return [
        *require_integers(goal, low, high),
        *goal.require(make_relation(low, "<=", high + 1)),
        inner.with_claim(
            make_relation(instantiate_body(aggregate, index), "=", build_telescoped(index, index))
        ),
        replace_term(goal, term, build_telescoped(low, high)),
    ]
