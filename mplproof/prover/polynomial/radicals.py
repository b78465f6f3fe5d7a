"""Tactics that remove radicals: by a rational bound that is tight where all variables are equal, or by a
new variable with its defining equation."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from math import isfinite
from typing import NamedTuple

from mplproof.core.expressions import Expr, Number, Variable, make_call
from mplproof.core.operators import Category, Operator
from mplproof.core.traversal import Path, walk
from mplproof.kernel.errors import KernelError
from mplproof.kernel.goals import RelationGoal
from mplproof.kernel.rules.sum_of_squares import PolynomialConverter
from mplproof.numeric.floats import FloatPoint, compile_expression
from mplproof.prover import library
from mplproof.prover.discrete.plans import Plan, build_first_tactics, find_subterms
from mplproof.prover.search_tree import ROOTS_AS_VARIABLES, Tactic
from mplproof.prover.tactics.unknowns import generalize_terms

MAX_ROOT_DEGREE, MAX_RADICAL_COUNT, MAX_NEW_VARIABLE_COUNT = 4, 6, 3
DIAGONAL_VALUES = (1, 2, 3, 4, 1 / 2, 1 / 3, 1 / 4, 2 / 3, 3 / 2)
STEP = 1e-6  # of a difference quotient


class Radical(NamedTuple):
    """`term`, at `path` in the claim, is the root of `radicand` of `degree`."""

    path: Path
    term: Expr
    radicand: Expr
    degree: int

    def format_root(self) -> str:
        """Return the same root of the variable u, as source text that reads to the same structure."""
        return "sqrt(u)" if self.term.operator is Operator.SQRT else f"u^(1/{self.degree})"


def _list_radicals(claim: Expr) -> list[Radical]:
    radicals = []
    for path, term in find_subterms(claim, (Operator.SQRT, Operator.POW)):
        if term.operator is Operator.SQRT:
            radicals.append(Radical(path, term, term.args[0], 2))
        for degree in range(2, MAX_ROOT_DEGREE + 1):
            if term.args[1:] == (Number(1) / degree,):
                radicals.append(Radical(path, term, term.args[0], degree))
    return radicals


def _find_centre(plan: Plan) -> FloatPoint:
    """Return a point with all variables equal at which the claim is tight, or else one of the domain."""
    points = [dict.fromkeys(plan.goal.names, float(value)) for value in DIAGONAL_VALUES]
    points = [
        point for point in points if all(plan.holds_at_samples(link, [point]) for link in plan.goal.given)
    ]
    if not points:
        raise KernelError("no simple point of the diagonal meets the hypotheses")
    difference = compile_expression(plan.goal.claim.args[0] - plan.goal.claim.args[1])
    return min(points, key=lambda point: not abs(difference(point)) < 1e-9)


def _round_number(value: float) -> Number:
    if not isfinite(value):
        raise KernelError("a radical has no finite value or derivative at the centre")
    return Number(Fraction(value).limit_denominator(48))


def _make_approximation(radical: Radical, centre: FloatPoint, kind: str) -> Expr:
    """Return a positive expression that equals `radical` at `centre`, up to rounding.

    `kind` is "constant", "tangent" (the linearisation), or "mean" (a multiple of the sum of all variables).
    """
    evaluate = compile_expression(radical.term)
    value = evaluate(centre)
    if kind == "constant":
        return _round_number(value)
    if kind == "mean":
        total = make_call(Operator.ADD, *map(Variable, sorted(centre)))
        return _round_number(value / sum(centre.values())) * total
    derivatives = {
        name: (evaluate({**centre, name: centre[name] + STEP}) - value) / STEP
        for name in sorted(radical.term.free_variables)
    }
    intercept = _round_number(value - sum(centre[name] * each for name, each in derivatives.items()))
    terms = [_round_number(derivative) * Variable(name) for name, derivative in derivatives.items()]
    return make_call(Operator.ADD, *terms, intercept)


def _bound_radicals(plan: Plan, centre: FloatPoint, kind: str) -> Plan:
    """Replace each radical of the claim by Newton's step from its approximation: AM-GM or its reciprocal."""
    while radicals := _list_radicals(plan.goal.claim):
        radical = radicals[0]
        root, n = radical.format_root(), radical.degree
        if plan.needs_upper_bound(plan.goal.claim, radical.path):
            bound = f"{root} <= ({n - 1}*t + u/t^{n - 1})/{n}"
        else:
            bound = f"{root} >= {n}*u*t/({n - 1}*u + t^{n})"
        fact = library.get_fact(f"for u >= 0, t > 0: {bound}", "the AM-GM inequality")
        approximation = _make_approximation(radical, centre, kind)
        plan = plan.use_fact(fact, radical.radicand, approximation).apply_estimate(radical.path)
    return plan


def _is_algebraic(claim: Expr, radicals: list[Radical]) -> bool:
    """Return whether `claim` has a few `radicals` of rational functions, and is otherwise arithmetic."""
    allowed = (Operator.RELATION, Operator.NUMBER, Operator.VARIABLE, Operator.SQRT)
    if not 0 < len(radicals) <= MAX_RADICAL_COUNT:
        return False
    converter = PolynomialConverter(claim.free_variables)
    for radical in radicals:
        converter.convert(radical.radicand)
    return all(
        node.operator in allowed or node.operator.category is Category.ARITHMETIC for node in walk(claim)
    )


def generate_bound_tactics(goal: RelationGoal, cost: float) -> Iterator[Tactic]:
    """Yield the rational strengthenings of the claim that still hold at the samples."""
    if _is_algebraic(goal.claim, _list_radicals(goal.claim)):
        plan = Plan.from_goal(goal)
        centre = _find_centre(plan)
        builders = [partial(_bound_radicals, plan, centre, kind) for kind in ("constant", "tangent", "mean")]
        yield from build_first_tactics(builders, cost, 2)


def generate_variable_tactics(goal: RelationGoal, cost: float) -> Iterator[Tactic]:
    """Yield the tactic that replaces each radical by a nonnegative variable whose power is the radicand."""
    radicals = _list_radicals(goal.claim)
    distinct = {radical.term: radical for radical in radicals}
    if _is_algebraic(goal.claim, radicals) and len(distinct) <= MAX_NEW_VARIABLE_COUNT:
        instances = [
            (library.get_fact(f"for u >= 0: {claim}"), (radical.radicand,))
            for radical in distinct.values()
            for claim in (f"{radical.format_root()} >= 0", f"({radical.format_root()})^{radical.degree} = u")
        ]
        yield generalize_terms(goal, cost, instances, list(distinct))._replace(context=ROOTS_AS_VARIABLES)
