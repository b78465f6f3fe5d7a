"""Solved constants: the one that makes an identity true, and the best one for an inequality."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

from mplproof.core.expressions import Expr, Number, Variable, make_relation, split_links
from mplproof.core.operators import Operator
from mplproof.core.traversal import replace_at_path
from mplproof.repair.mutations.base import (
    CLAIM_PATH,
    Kind,
    Mutation,
    Replacement,
    compute_ratio_cost,
    make_mutation,
)
from mplproof.repair.mutations.closed_forms import find_closed_forms, round_like
from mplproof.repair.mutations.sites import Site, generate_sites
from mplproof.repair.mutations.structure import divide_by
from mplproof.repair.samples.base import Sample, Status
from mplproof.repair.samples.sample_set import SampleSet
from mplproof.repair.terms import (
    ONE,
    get_comparators,
    get_factors,
    get_terms,
    is_equation,
    make_product,
    make_sum,
)

UNKNOWN = Variable("?")
MAX_HOLES = 40
MAX_SECANT_STEPS = 40
MAX_ADJUSTMENTS = 12  # of the constant of an inequality, each at a sample where it still fails
# Solving for a constant under one of these takes an estimate at every step.
_EXPENSIVE_BINDERS = (Operator.INTEGRAL, Operator.INTEGRAL_OVER, Operator.SERIES, Operator.LIMIT)


class Hole(NamedTuple):
    """A position for an unknown. `fill(neutral)` has the value of the node at `site`."""

    site: Site
    fill: Callable[[Expr], Expr]
    neutral: Expr
    cost: float = 0.0

    def insert_unknown(self, claim: Expr) -> Expr:
        return replace_at_path(claim, self.site.path[1:], self.fill(UNKNOWN))


def generate_solvable_sites(sample_set: SampleSet) -> Iterator[Site]:
    """Yield the numeric sites of the claim whose value can be solved for cheaply."""
    claim, skipped_path = sample_set.statement.claim, None
    if sample_set.is_asymptotic:
        return
    for site in generate_sites(claim, dict(sample_set.statement.variables), CLAIM_PATH):
        if skipped_path and site.path[: len(skipped_path)] == skipped_path:
            continue
        if site.node.operator in _EXPENSIVE_BINDERS:
            skipped_path = site.path
        is_integer_only = site.is_index or site.parent in (Operator.MATRIX_POWER, Operator.ENTRY)
        if site.is_numeric and not is_integer_only and site.node.operator is not Operator.INFINITY:
            yield site


def solve_constants(sample_set: SampleSet) -> Iterator[Mutation]:
    """Yield a value for each numeral, and for each missing constant factor or term, that fits all samples."""
    claim = sample_set.statement.claim
    is_identity = all(map(is_equation, sample_set.failing_links))
    for hole in islice(_generate_holes(sample_set), MAX_HOLES):
        site, initial = hole.site, sample_set.samples[0].evaluate(hole.neutral) if sample_set.samples else 0.0
        trial = hole.insert_unknown(claim)
        error = get_approximation_error(trial)
        is_centered = error is not None and UNKNOWN.name in error.free_variables
        target = make_relation(error, "=", 0) if error is not None and is_centered else trial
        value = _fit_unknown(target, initial, sample_set)
        if value is None:
            continue
        direction = 0 if is_identity or is_centered else 1 if value > initial else -1
        base_cost = hole.cost + compute_ratio_cost(value, initial)
        for form, cost in find_closed_forms(value, direction):
            if form != ONE or initial != 1:
                replaces_one = site.node == ONE and not isinstance(form, Number)  # seldom typed for a formula
                extra_cost = base_cost + cost + 1.5 * replaces_one
                replacement = Replacement(
                    Kind.SOLVED_CONSTANT, hole.fill(form), extra_cost, (site.path, initial)
                )
                yield make_mutation(site.path, replacement)
        for form, cost in round_like(site.node, value) if isinstance(site.node, Number) else ():
            extra_cost = base_cost + cost + 2 * bool(claim.free_variables)
            detail = site.path, form if is_centered else initial
            yield make_mutation(site.path, Replacement(Kind.SOLVED_CONSTANT, form, extra_cost, detail))


def get_approximation_error(claim: Expr) -> Expr | None:
    """Return `a - b` if `claim` says, between numbers, that a is about b: `|a - b| < c` or `a approx b`."""
    if not claim.free_variables <= UNKNOWN.free_variables:
        return None
    comparators, left = get_comparators(claim), claim.args[0]
    if comparators == ("approx",):
        return left - claim.args[1]
    return left.args[0] if comparators in (("<",), ("<=",)) and left.operator is Operator.ABS else None


def _generate_holes(sample_set: SampleSet) -> Iterator[Hole]:
    sites = list(generate_solvable_sites(sample_set))
    for site in sites:
        if isinstance(site.node, Number):
            yield Hole(site, lambda constant: constant, site.node)
    for site in sites:
        node = site.node
        is_operand = site.parent in (Operator.MUL, Operator.DIV, Operator.DIFF, Operator.MATMUL)
        if node.operator in (Operator.NUMBER, Operator.NEG, Operator.INDICATOR) or is_operand:
            continue
        has_coefficient = isinstance(get_factors(node)[0], Number)
        if (site.is_term or site.is_side or node.free_variables) and not has_coefficient:
            yield Hole(site, partial(_scale, node), ONE, 1.0)
        if site.is_side and site.is_scalar:
            yield Hole(site, partial(_shift, node), Number(0), 2.0)


def _scale(node: Expr, factor: Expr) -> Expr:
    if factor.operator is Operator.DIV and factor.args[0] == ONE:
        return divide_by(node, factor.args[1])
    return make_product(*get_factors(factor), *get_factors(node))


def _shift(node: Expr, term: Expr) -> Expr:
    return make_sum(*get_terms(node), term)


def _fit_unknown(trial: Expr, initial: float, sample_set: SampleSet) -> float | None:
    """Move the unknown from `initial`, in one direction, until `trial` fails at no sample."""
    value, adjustment_count = initial, 0
    for sample in (*sample_set.samples, *sample_set.samples[:8]):
        assigned = sample.assign({UNKNOWN.name: value})
        if assigned.check(trial) is not Status.FAILS:
            continue
        link = next(link for link in split_links(trial) if assigned.check(link) is Status.FAILS)
        root = find_root(link, sample, value) if UNKNOWN.name in link.free_variables else None
        adjustment_count += 1
        is_exhausted = adjustment_count > (1 if is_equation(link) else MAX_ADJUSTMENTS)
        if root is None or (root - value) * (value - initial) < 0 or is_exhausted:
            return None
        value = root
    return value if adjustment_count and abs(value) < 1e9 else None


def find_root(link: Expr, sample: Sample, initial: float) -> float | None:
    """Return the value of the unknown near `initial` that makes the sides of `link` equal at `sample`.

    This is the secant method. A step that leaves the domain is halved, and one across 0 is shortened.
    """
    difference = link.args[1] - link.args[0]

    def compute_residual(value: float) -> float:
        return sample.assign({UNKNOWN.name: value}).evaluate(difference)

    previous, current = initial, initial + 1e-3 * (abs(initial) or 1)
    previous_residual = initial_residual = compute_residual(initial)
    for _ in range(MAX_SECANT_STEPS):
        residual = compute_residual(current)
        if not math.isfinite(residual):
            current = (previous + current) / 2
        elif residual == 0 or abs(current - previous) <= 1e-12 * abs(current):
            return current if abs(residual) <= 1e-6 * abs(initial_residual) else None
        elif residual == previous_residual:
            return None
        else:
            step = residual * (current - previous) / (previous_residual - residual)
            max_step = 4 * (abs(current) + abs(initial) or math.inf)
            step = max(-max_step, min(step, max_step) if initial else step)
            previous, current, previous_residual = current, current + step, residual
            if current * initial < 0 and abs(previous) > 1e-3 * abs(initial):
                current = previous / 4
    return None
