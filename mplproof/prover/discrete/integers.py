"""Tactics that use integrality: cells with no integer point, small values, and parity."""

from collections.abc import Hashable, Iterator, Sequence

from mplproof.core.expressions import Expr, Number, Variable, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.traversal import walk
from mplproof.kernel.algebra.cells import ObligationCollector
from mplproof.kernel.algebra.rational_functions import RationalFunction, make_constant, make_variable
from mplproof.kernel.algebra.values import build_expression
from mplproof.kernel.errors import KernelError
from mplproof.kernel.goals import RelationGoal
from mplproof.kernel.typecheck import get_comparator, get_integer_conditions
from mplproof.prover.probe import get_sign_pattern
from mplproof.prover.search_tree import Tactic, make_tactic
from mplproof.prover.tactics.zeros import find_cut_at
from mplproof.prover.work import WORK
lazy from mplproof.prover.discrete.plans import Plan
lazy from mplproof.prover.discrete.rounding import introduce_integers

MAX_ENUMERATED_LENGTH = 40  # a range of at most this length is gone through value by value
MAX_MAGNITUDE = 1e9
MULTIPLES = range(1, 7)


def _is_integer(goal: RelationGoal, f: RationalFunction) -> bool:
    return (
        f.free_variables <= goal.integers and get_integer_conditions(build_expression(f), goal.integers) == []
    )


def _compute_floor(goal: RelationGoal, f: RationalFunction) -> RationalFunction | None:
    """Return the floor of `f` if it is a constant, or an integer plus a constant. Otherwise return None."""
    if _is_integer(goal, f):
        return f
    if not f.free_variables:
        ball = goal.cell.sample.evaluate(f)[0]
        return make_constant(ball.mid().floor().fmpq()) if abs(ball) < MAX_MAGNITUDE else None
    shift = make_constant(next((c - c.floor() for c, pairs in f.terms if not pairs), 0))
    return f - shift if _is_integer(goal, f - shift) else None


def generate_empty_cell_tactics(goal: RelationGoal, cost: float) -> Iterator[Tactic]:
    """Close a cell on which a multiple of an integer variable lies strictly between consecutive integers."""
    WORK.done += 1
    for x, value in goal.fixed_values:
        if x in goal.integers and (floor := _compute_floor(goal, value)) not in (None, value):
            yield make_tactic(0, "no_integer", Variable(x), build_expression(floor))
    for x, low, high in goal.cell.fibres:
        if x in goal.integers and low is not None and high is not None and not (high - low).free_variables:
            for multiple in MULTIPLES:
                floor = _compute_floor(goal, low * multiple)
                if floor is not None and goal.cell.is_trivially_positive(
                    floor + 1 - high * multiple, strict=False
                ):
                    yield make_tactic(
                        0,
                        "no_integer",
                        build_expression(make_variable(x) * multiple),
                        build_expression(floor),
                    )


def _fails_for_reals(goal: RelationGoal) -> bool:
    try:
        observed = get_sign_pattern(
            goal.cell, goal.make_normalizer(ObligationCollector(goal.cell, [])).normalize_slack(goal.claim)
        )
    except KernelError:
        return False
    return observed != "0" if get_comparator(goal.claim) == "=" else observed != "+"


def generate_integer_cuts(goal: RelationGoal, context: Hashable, cost: float) -> Iterator[Tactic]:
    """Cut at the first integer inside a bound, or bisect a short range."""
    ordered_names = {*goal.cell.names, *dict(goal.fixed_values)}
    if any(
        link.free_variables & ordered_names and not link.free_variables <= ordered_names
        for link in goal.given
    ):
        return  # a hypothesis is unused, so the claim may be false for integers too
    if not _fails_for_reals(goal):
        cost *= 6  # the remaining range will be no easier
    for x, low, high in reversed(goal.cell.fibres):
        if x not in goal.integers:
            continue
        WORK.done += 3
        first = None if low is None else _compute_floor(goal, low)
        last = None if high is None else _compute_floor(goal, -high)
        candidates = [(cost, first + 1)] if first is not None else []
        candidates += [(cost * 1.5, -last - 1)] if last is not None else []
        length = None if first is None or last is None else (-last - first).rational
        if first is not None and length is not None and length <= MAX_ENUMERATED_LENGTH:
            candidates = [(1, first + int(length.p) // 2)]
        for bound, inwards in (low, 1), (high, -1):  # a bound such as n/2 has no integer within 1/2 of it
            if bound is not None and bound.free_variables and not _is_integer(goal, bound):
                multiple = next((q for q in MULTIPLES if _is_integer(goal, bound * q)), None)
                candidates += [(cost, bound + make_constant(inwards) / multiple)] if multiple else []
        if not candidates and low is None and high is None:
            candidates = [(cost, make_constant(0))]
        for cut_cost, position in candidates:
            size = abs(float(goal.cell.sample.evaluate(position)[0])) if not position.free_variables else 0
            if cut := find_cut_at(goal.cell, x, position):
                cut_cost *= 1 if x in goal.claim.free_variables else 3
                cut_cost *= 1 + (len(candidates) > 1 or high is None) * size / 6
                yield Tactic(
                    cut_cost,
                    [("cut", (cut[0], build_expression(cut[1])))],
                    context,
                    is_context_for_last_only=False,
                )


def generate_small_value_cases(goal: RelationGoal, cost: float) -> Iterator[Tactic]:
    """Split off the first values of an integer variable, where a bound on a sum may be too weak."""
    if sum(
        len(link.free_variables) == 1 and link.free_variables <= goal.integers for link in goal.given
    ) > len(goal.integers):
        return  # that has been done, or the range is bounded
    for link in goal.given:
        start, n = link.args if get_comparator(link) == "<=" else reversed(link.args)
        if not (
            isinstance(start, Number) and isinstance(n, Variable) and get_comparator(link) in ("<=", ">=")
        ):
            continue
        for count in (1, 4, 16) if n.name in goal.integers & goal.claim.free_variables else ():
            condition = make_relation(n, "<=", Number(start.value + count))
            yield Tactic(cost * count**0.5, [("cases", (condition,))], "tail", is_context_for_last_only=False)


def drop_discrete_hypotheses(
    goal: RelationGoal, discrete_indices: Sequence[int], cost: float
) -> Iterator[Tactic]:
    """Drop the hypotheses at `discrete_indices`, if the claim holds at the samples without them."""
    reduced_goal = goal._replace(
        given=tuple(link for i, link in enumerate(goal.given) if i not in discrete_indices)
    )
    if Plan.from_goal(reduced_goal).holds_at_samples(goal.claim):
        dropped = [link for link in reversed(dict.fromkeys(goal.given)) if link not in reduced_goal.given]
        yield Tactic(cost, [("forget", (goal.given.index(link),)) for link in dropped])


def generate_parity_tactics(goal: RelationGoal, cost: float) -> Iterator[Tactic]:
    """Write the exponent of a possibly negative base as 2*m or 2*m + 1."""
    powers = [
        node
        for node in walk(goal.claim)
        if node.operator is Operator.POW and node.args[1].free_variables & goal.integers
    ]
    if not powers:
        return
    plan = Plan.from_goal(goal)
    negative_base_powers: list[Expr] = [
        node
        for node in powers
        if node.free_variables <= goal.names and any(v < 0 for v in plan.evaluate(node.args[0]))
    ]
    halves = [
        make_call(Operator.FLOOR, Variable(n) / 2)
        for node in negative_base_powers
        for n in sorted(node.args[1].free_variables & goal.integers)
    ]
    is_already_split = any(
        link.args[0].operator is Operator.MUL and link.args[0].args[0] == Number(2) for link in goal.given
    )
    if halves and not is_already_split:
        yield introduce_integers(plan, list(dict.fromkeys(halves))[:2]).make_tactic(cost)
