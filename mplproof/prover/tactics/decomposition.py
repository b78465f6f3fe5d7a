"""Decomposes the space into cells, on which each hypothesis has one truth value and the claim one form."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from mplproof.core.expressions import Expr, Variable
from mplproof.core.operators import Operator
from mplproof.core.traversal import walk
from mplproof.kernel.algebra.cells import ObligationCollector
from mplproof.kernel.algebra.rational_functions import ONE, RationalFunction, sum_all
from mplproof.kernel.algebra.values import build_expression
from mplproof.kernel.errors import KernelError, UndefinedOnCellError
from mplproof.kernel.goals import RelationGoal
from mplproof.kernel.typecheck import get_comparator, get_integer_conditions
from mplproof.prover.probe import find_unknown_sign_factors, get_sampled_sign, get_sign_pattern
from mplproof.prover.search_tree import Tactic, make_tactic
from mplproof.prover.tactics.shapes import estimate_difficulty
from mplproof.prover.tactics.zeros import Cut, find_cut, find_cut_for_obligations
from mplproof.prover.work import WORK

OPAQUE = (
    Operator.BINARY_ENTROPY,
    Operator.KL,
    Operator.SUM,
    Operator.PRODUCT,
    Operator.FLOOR,
    Operator.CEIL,
    Operator.BINOMIAL,
    Operator.GAMMA,
    Operator.FACTORIAL,
    Operator.ERF,
    Operator.ERFC,
    Operator.DIFF,
)


class PendingHypotheses(NamedTuple):
    """Tactic context: the indices of hypotheses that are still to be cut along, or could not be solved."""

    unprocessed: tuple[int, ...]
    unsolved: tuple[int, ...] = ()
    nontrivial: tuple[int, ...] = ()  # these hold at all samples, but are not trivially provable


def _estimate_solving_cost(link: Expr, x: str) -> float:
    """Return how hard it may be to solve `link` for `x`: 0 for an explicit bound."""
    containing_nodes = [node for node in walk(link) if x in node.free_variables]
    occurrences = sum(node.operator is Operator.VARIABLE for node in containing_nodes)
    linear_operators = (Operator.RELATION, Operator.VARIABLE, Operator.ADD, Operator.NEG, Operator.MUL)
    nonlinear_count = sum(
        node.operator not in linear_operators
        and not (node.operator is Operator.DIV and x not in node.args[1].free_variables)
        for node in containing_nodes
    )
    if any(node.operator in OPAQUE for node in containing_nodes):
        return 8
    return (
        nonlinear_count
        + (occurrences - 1) * (2 if nonlinear_count else 0.5)
        + 0.2 * (len(containing_nodes) > 2)
    )


def choose_variable_order(
    goal: RelationGoal, names: frozenset[str], last: str | None = None
) -> tuple[tuple[str, ...], float]:
    """Return an order of `names`, ending in `last` if given, and the cost of solving the hypotheses in it.

    The order is built from its end. Each hypothesis is solved for the last of its variables.
    """
    mentioned = [*_list_occurrences(link) for link in (*goal.given, goal.claim)]
    remaining = [name for name in dict.fromkeys(mentioned) if name in names]
    ordered_names = {*goal.cell.names, *dict(goal.fixed_values)}
    claim_occurrences = _list_occurrences(goal.claim)
    order: list[str] = []
    total_cost = 0.0
    while remaining:
        coupling_links = [
            link
            for link in goal.given
            if len(link.free_variables - ordered_names) > 1
            and link.free_variables <= {*remaining, *ordered_names}
        ]
        costs = {name: _estimate_total_solving_cost(coupling_links, name) for name in remaining}
        occurrence_weight = 0.15 if coupling_links else 0
        scores = {
            name: costs[name] + occurrence_weight * min(claim_occurrences.count(name), 6)
            for name in remaining
        }
        chosen = (
            last
            if last is not None and last in remaining
            else min(reversed(remaining), key=scores.__getitem__)
        )
        total_cost += costs[chosen]
        order.insert(0, chosen)
        remaining.remove(chosen)
    return tuple(order), total_cost


def _list_occurrences(expression: Expr) -> list[str]:
    return [node.name for node in walk(expression) if isinstance(node, Variable)]


def _estimate_total_solving_cost(links: list[Expr], name: str) -> float:
    """Return the cost of solving for `name` each of `links` that has it. An equation gets a discount."""
    return sum(
        _estimate_solving_cost(link, name) + 0.5 - 0.6 * (get_comparator(link) == "=")
        for link in links
        if name in link.free_variables
    )


def find_related_variables(goal: RelationGoal) -> frozenset[str]:
    """Return the claim's variables and those that hypotheses connect to them; all, if it has none."""
    names = goal.claim.free_variables or goal.names
    while (
        extended := names.union(*[link.free_variables for link in goal.given if link.free_variables & names])
    ) != names:
        names = extended
    return names


def start_decomposition(
    goal: RelationGoal,
    cost: float,
    names: frozenset[str],
    last: str | None = None,
    first: tuple[str, ...] = (),
) -> Tactic:
    """Return the tactic that orders `names`, with `first` and `last` fixed, and then cuts along
    hypotheses.
    """
    ordered_names = {*goal.cell.names, *dict(goal.fixed_values)}
    order = (*first, *choose_variable_order(goal, names - ordered_names - set(first), last)[0])
    rank = {x: i for i, x in enumerate((*goal.cell.names, *order))}
    usable = [i for i, link in enumerate(goal.given) if link.free_variables <= {*ordered_names, *order}]
    usable.sort(
        key=lambda i: (
            max((rank.get(x, -1) for x in goal.given[i].free_variables), default=-1),
            get_comparator(goal.given[i]) != "=",
        )
    )
    is_equivalence = not goal.integers and names >= find_related_variables(goal)
    return Tactic(
        cost, [("order", (order,))], PendingHypotheses(tuple(usable)), is_equivalence=is_equivalence
    )


def _normalize_slack(goal: RelationGoal, link: Expr) -> tuple[RationalFunction | KernelError, Cut | None]:
    """Return the slack of `link` on the cell or the error that prevents it, and any cut that must precede."""
    collector = ObligationCollector(goal.cell, [])
    slack: RationalFunction | KernelError
    normalizer = goal.make_normalizer(collector)
    try:
        slack = normalizer.normalize_slack(link)
        WORK.done += (
            1
            + len(slack.numerator_poly) / 8
            + sum(node.operator not in (Operator.VARIABLE, Operator.NUMBER) for node in walk(link)) / 2
        )
    except KernelError as error:
        slack = error
    WORK.done += 12 * normalizer.unrolled[0]
    if collector.obligations and _has_unbounded_rounding(goal, link):
        return KernelError("a floor has infinitely many discontinuities on the cell"), None
    try:
        return slack, find_cut_for_obligations(collector.obligations)
    except KernelError as error:
        return error, None


def _has_unbounded_rounding(goal: RelationGoal, link: Expr) -> bool:
    unbounded_names = {fibre.name for fibre in goal.cell.fibres if len(fibre.bounds) < 2}
    rounded = [node.args[0] for node in walk(link) if node.operator in (Operator.FLOOR, Operator.CEIL)]
    return any(
        u.free_variables & unbounded_names and get_integer_conditions(u, goal.integers) is None
        for u in rounded
    )


def _make_cut_tactic(cut: Cut, context: PendingHypotheses) -> Tactic:
    return Tactic(
        1,
        [("cut", (cut[0], build_expression(cut[1])))],
        context,
        is_context_for_last_only=False,
        is_equivalence=True,
    )


def process_next_hypothesis(goal: RelationGoal, context: PendingHypotheses) -> Tactic | PendingHypotheses:
    """Return the tactic for the next hypothesis of `context`, or the final context if none needs one."""
    pending, unsolved, nontrivial = context
    for position, i in enumerate(pending):
        link = goal.given[i]
        slack, cut = _normalize_slack(goal, link)
        if isinstance(slack, RationalFunction) and not cut:
            cut = find_cut(goal.cell, slack)
        if cut:
            return _make_cut_tactic(cut, PendingHypotheses(pending[position:], unsolved, nontrivial))
        sign_pattern = get_sign_pattern(goal.cell, slack) if isinstance(slack, RationalFunction) else None
        if isinstance(slack, UndefinedOnCellError) or _contradicts_pattern(
            get_comparator(link), sign_pattern
        ):
            return Tactic(
                1, [("exclude", (i,))], PendingHypotheses(pending[position + 1 :], (*unsolved, i), nontrivial)
            )
        unsolved += (i,) if sign_pattern in ("mixed", None) else ()
        if (
            sign_pattern == "+"
            and isinstance(slack, RationalFunction)
            and find_unknown_sign_factors(goal.cell, slack, strict=False)
        ):
            nontrivial += (i,)
    return PendingHypotheses((), unsolved, nontrivial)


def _contradicts_pattern(comparator: str, sign_pattern: str | None) -> bool:
    """Return whether a relation with `comparator` fails at all samples, given its slack's `sign_pattern`."""
    match comparator:
        case "=":
            return sign_pattern in ("+", "-")
        case "!=":
            return sign_pattern == "0"
        case "<" | ">":
            return sign_pattern in ("-", "0")
    return sign_pattern == "-"


def is_claim_simple(goal: RelationGoal) -> bool:
    """Return whether the claim's normal form on the cell is short and needs no cut."""
    slack, cut = _normalize_slack(goal, goal.claim)
    return isinstance(slack, RationalFunction) and not cut and estimate_difficulty(slack.numerator) < 3


def generate_conclusions(goal: RelationGoal, context: PendingHypotheses) -> Iterator[Tactic]:
    """After all hypotheses are processed, cut where the claim changes form, or compare its sides."""
    slack, cut = _normalize_slack(goal, goal.claim)
    if isinstance(slack, RationalFunction) and not cut and get_comparator(goal.claim) == "!=":
        cut = find_cut(goal.cell, slack)
    if cut:
        yield _make_cut_tactic(cut, PendingHypotheses(context.unsolved, (), context.nontrivial))
    elif isinstance(slack, RationalFunction):
        yield make_tactic(1, "conclude")._replace(
            is_equivalence=not context.unsolved and goal.integers.isdisjoint(goal.cell.names)
        )
        yield Tactic(1.5)
        yield from _generate_combinations(goal, slack, context.unsolved + context.nontrivial)


def _generate_combinations(
    goal: RelationGoal, slack: RationalFunction, unsolved: tuple[int, ...]
) -> Iterator[Tactic]:
    """Subtract from `slack` multiples of the `unsolved` hypotheses, chosen so that a term cancels."""
    slacks = {
        i: value
        for i in unsolved
        if isinstance(value := _normalize_slack(goal, goal.given[i])[0], RationalFunction)
    }
    tactics = []
    if len(slacks) > 2 and get_sign_pattern(goal.cell, slack - sum_all(slacks.values())) in ("+", "0"):
        tactics.append(make_tactic(1, "combine", tuple(slacks), (build_expression(ONE),) * len(slacks)))
    for indices in [*combinations(slacks, 1), *combinations(slacks, 2)][:10]:
        trials: list[tuple[RationalFunction, tuple[RationalFunction, ...]]] = [(slack, ())]
        for i in indices:
            is_equation = get_comparator(goal.given[i]) == "="
            trials = [
                (remainder - weight * slacks[i], (*weights, weight))
                for remainder, weights in trials
                for weight in _list_cancelling_weights(remainder, slacks[i])
                if is_equation or get_sampled_sign(goal.cell, weight) > 0
            ][:12]
        for remainder, weights in trials:
            if get_sign_pattern(goal.cell, remainder) in ("+", "0"):
                tactics.append(
                    make_tactic(
                        1.5 + estimate_difficulty(remainder.numerator) / 2,
                        "combine",
                        indices,
                        tuple(map(build_expression, weights)),
                    )
                )
    yield from sorted(tactics, key=lambda tactics: tactics.cost)[:4]


def _list_cancelling_weights(f: RationalFunction, g: RationalFunction) -> list[RationalFunction]:
    """Return 1, and each w for which `f - w*g` loses the highest power of one generator."""
    weights = [ONE]
    for j, generator in enumerate(g.ring.generators):
        if generator in f.ring.generators and generator[0].free_variables:
            own, other = f.collect_terms([f.ring.generators.index(generator)]), g.collect_terms([j])
            if max(own) == max(other) != (0,):
                weights.append(own[max(own)] * g.denominator / (other[max(own)] * f.denominator))
    WORK.done += 3 * len(weights)
    return list(dict.fromkeys(weights))
