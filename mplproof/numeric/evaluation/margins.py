"""Compiles a proposition to its margin: a relative slack, negative if it fails and nan if undefined."""

import math
from collections.abc import Iterable
from functools import lru_cache

from mplproof.core.expressions import (
    Binder,
    Expr,
    Number,
    Relation,
    make_call,
    make_relation,
    split_links,
)
from mplproof.core.operators import ASYMPTOTIC_COMPARATORS, SEMIDEFINITE_COMPARATORS, Operator
from mplproof.core.traversal import get_exposed_variables, instantiate_body
from mplproof.kernel.instantiation.randomness import is_outcome_dependent
from mplproof.numeric.evaluation.compiler import Compiled, Context, compile_value
from mplproof.numeric.evaluation.linear_algebra import compute_eigenvalues, get_magnitude
from mplproof.numeric.floats import orient_difference
from mplproof.numeric.model import (
    APPROXIMATE_TOLERANCE,
    OUTCOME,
    Bindings,
    FloatValue,
    LazyTable,
    Model,
    list_entries,
)
lazy from mplproof.numeric.calculus import estimate_asymptotic_relation
lazy from mplproof.numeric.evaluation.domains import compile_test_elements

GROWTH_MARGIN = 1e-5  # small, since an estimate of growth is no clear failure until it is certified
TIE_MARGIN = -1e-12  # of a strict relation between equal sides
MIN_SCALE = 1e-3  # smaller sides are compared with the tolerance of this size, or of 1 if estimated


def compare_values(left: FloatValue, comparator: str, right: FloatValue, tolerance: float) -> float:
    if type(left) is float and type(right) is float and comparator not in SEMIDEFINITE_COMPARATORS:
        return _compute_slack(
            0.0 if left == right else left - right, comparator, abs(left) + abs(right), tolerance
        )
    scale = get_magnitude(left) + get_magnitude(right)
    if comparator in SEMIDEFINITE_COMPARATORS:
        larger, smaller = (left, right) if comparator.startswith("succ") else (right, left)
        try:
            compute_eigenvalues(smaller)
            least = compute_eigenvalues(larger - smaller)[0]
        except ValueError:
            return -1.0
        return _compute_slack(least, ">=" if comparator.endswith("eq") else ">", scale, tolerance)
    slacks = [
        _compute_slack(difference, comparator, scale, tolerance) for difference in list_entries(left - right)
    ]
    return max(slacks) if comparator == "!=" else find_worst_margin(slacks)


def _compute_slack(difference: float, comparator: str, scale: float, tolerance: float) -> float:
    if math.isinf(scale):
        difference, scale = math.copysign(1, difference) if difference else 0.0, 1.0
    if abs(difference) <= tolerance * (scale + (MIN_SCALE if tolerance < APPROXIMATE_TOLERANCE else 1)):
        return 0.0 if comparator in ("<=", ">=", "=") else TIE_MARGIN
    return orient_difference(-difference / scale, comparator)


def find_worst_margin(margins: Iterable[float]) -> float:
    """Return the least of `margins`. A failure takes precedence over nan, and nan over a success."""
    least, has_nan = 1.0, False
    for margin in margins:
        if margin < least:
            least = margin
        elif margin != margin:
            has_nan = True
    return math.nan if has_nan and least >= 0 else least


@lru_cache(8192)
def compile_claim(proposition: Expr, context: Context) -> Compiled:
    """Compile the least margin over all outcomes. A hypothesis on a bare table name counts as true."""
    margin = compile_margin(proposition, context)
    is_random = is_outcome_dependent(proposition, context.random_names)
    bare_names = get_exposed_variables(proposition)

    def compute_worst_margin(model: Model, bindings: Bindings) -> float:
        model.count_steps(3)
        if any(name not in bindings and type(model.values[name]) is LazyTable for name in bare_names):
            return 0.0  # each entry is drawn to meet it
        if not is_random:
            return float(margin(model, bindings))
        model.count_steps(len(model.probabilities))
        return find_worst_margin(
            margin(model, {**bindings, OUTCOME: w}) for w in range(len(model.probabilities))
        )

    return compute_worst_margin


@lru_cache(16384)
def compile_margin(proposition: Expr, context: Context) -> Compiled:
    """Compile the margin at the outcome in the bindings."""
    if isinstance(proposition, Binder):
        return _compile_quantifier(proposition, context)
    if isinstance(proposition, Relation) and len(proposition.comparators) == 1:
        return _compile_link(proposition, context)
    if proposition.operator is Operator.MEMBER:
        return _compile_membership(proposition.args[0], proposition.args[1], context)
    parts = split_links(proposition) if isinstance(proposition, Relation) else proposition.args
    margins = [compile_margin(part, context) for part in parts]
    if proposition.operator is Operator.IMPLIES:
        *conditions, conclusion = margins
        return lambda model, bindings: (
            1.0
            if any(condition(model, bindings) < 0 for condition in conditions)
            else conclusion(model, bindings)
        )
    combine = max if proposition.operator is Operator.OR else find_worst_margin
    return lambda model, bindings: combine([margin(model, bindings) for margin in margins])


def compile_cases(node: Expr, context: Context) -> Compiled:
    if node.operator is not Operator.CASES:
        return compile_margin(node, context)
    conditions = [compile_margin(condition, context) for condition in node.args[:-1:2]]
    values = [
        compile_value(value, context) for value in (*node.args[1::2], *node.args[2 * len(conditions) :])
    ]

    def select_case(model: Model, bindings: Bindings) -> FloatValue:
        for index, value in enumerate(values):
            if index == len(conditions) or conditions[index](model, bindings) >= 0:
                return value(model, bindings)
        raise ValueError("no case applies")

    return select_case


def _compile_link(link: Relation, context: Context) -> Compiled:
    comparator = link.comparators[0]
    left, right = [compile_value(side, context) for side in link.args]
    if comparator in ASYMPTOTIC_COMPARATORS:

        def estimate_margin(model: Model, bindings: Bindings) -> float:
            model.count_steps(2000)
            is_true = estimate_asymptotic_relation(left(model, bindings), comparator, right(model, bindings))
            return math.nan if is_true is None else 1.0 if is_true else -GROWTH_MARGIN

        return estimate_margin
    if comparator == "approx":
        texts = [side.text for side in link.args if isinstance(side, Number) and side.text]
        unit = max([10.0 ** -len(text.partition(".")[2]) for text in texts], default=APPROXIMATE_TOLERANCE)
        return lambda model, bindings: max(
            -1.0, 1 - abs(left(model, bindings) - right(model, bindings)) / unit
        )
    return lambda model, bindings: compare_values(
        left(model, bindings), comparator, right(model, bindings), model.tolerance
    )


def _compile_quantifier(quantifier: Binder, context: Context) -> Compiled:
    name, body = quantifier.variable.name, compile_margin(quantifier.body, context)
    list_elements = compile_test_elements(quantifier.operands[0], context)

    def compute_worst_margin(model: Model, bindings: Bindings) -> float:
        elements = list_elements(model, bindings)
        model.count_steps(2 * len(elements))
        return find_worst_margin(body(model, {**bindings, name: element}) for element in elements)

    return compute_worst_margin


def expand_membership(element: Expr, domain: Expr) -> list[Expr] | None:
    """Return propositions that together say that `element` is in `domain`, or None for a set variable."""
    is_integer = make_relation(make_call(Operator.FLOOR, element), "=", element)
    match domain.operator:
        case Operator.REALS:
            return []
        case Operator.INTEGERS:
            return [is_integer]
        case Operator.INTERVAL | Operator.RANGE:
            bounds = [
                make_relation(element, ">=", domain.args[0]),
                make_relation(element, "<=", domain.args[1]),
            ]
            return bounds + [is_integer] * (domain.operator is Operator.RANGE)
        case Operator.FINITE_SET:
            options = [make_relation(element, "=", each) for each in domain.args]
            return [make_call(Operator.OR, *options)] if len(options) > 1 else options
    if isinstance(domain, Binder):
        return [make_call(Operator.MEMBER, element, domain.operands[0]), instantiate_body(domain, element)]
    return None


def _compile_membership(element: Expr, domain: Expr, context: Context) -> Compiled:
    if (conditions := expand_membership(element, domain)) is not None:
        margins = [compile_margin(condition, context) for condition in conditions]
        return lambda model, bindings: find_worst_margin(margin(model, bindings) for margin in margins)
    value, elements = compile_value(element, context), compile_value(domain, context)
    return lambda model, bindings: max(
        compare_values(value(model, bindings), "=", each, model.tolerance)
        for each in elements(model, bindings)
    )
