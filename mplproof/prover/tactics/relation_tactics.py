"""Selects the tactics for a relation goal, cheapest first."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from mplproof.core.operators import RANGE_OPERATORS
from mplproof.core.statements import LogBase
from mplproof.core.traversal import walk
from mplproof.kernel.goals import RelationGoal, make_statement
from mplproof.kernel.typecheck import get_comparator, get_integer_conditions
from mplproof.prover import discrete
from mplproof.prover.library import LibraryFact
from mplproof.prover.search_tree import (
    ROOTS_AS_VARIABLES,
    SIDE_CONDITION,
    FalseGoalError,
    Tactic,
    make_tactic,
)
from mplproof.prover.stages import Stage, merge_stages
from mplproof.prover.tactics import angles, decomposition, solvers, unknowns
from mplproof.prover.tactics.calculus import LastVariable
from mplproof.prover.tactics.decomposition import PendingHypotheses
from mplproof.prover.tactics.hints import (
    PendingHints,
    generalize_shared_terms,
    generate_fact_tactics,
    generate_hint_tactics,
)
from mplproof.prover.work import WORK
from mplproof.refuter.counterexample import CounterexampleSearch
lazy from mplproof.prover.discrete.stages import list_cell_stages
lazy from mplproof.prover.discrete.stages import list_discrete_stages as discrete_stages


class SearchSettings(NamedTuple):
    use_library: bool  # whether the library may be used
    facts: Sequence[LibraryFact]  # the user's
    base: LogBase  # of the logarithms in hints


def generate_tactics(goal: RelationGoal, context: Hashable, settings: SearchSettings) -> Iterator[Tactic]:
    if isinstance(context, PendingHypotheses):
        yield from _generate_cell_tactics(goal, context, settings.use_library)
    elif isinstance(context, PendingHints) and context:
        skip_hint = Tactic(2, [("order", ((),))], PendingHints(context[1:]))  # a hint may be of no use
        follow_hint = partial(generate_hint_tactics, goal, context, settings.base, settings.facts)
        yield from merge_stages([(1, follow_hint), (2, lambda: [skip_hint])])
    elif isinstance(context, LastVariable):
        yield decomposition.start_decomposition(goal, 1, goal.names, context.name)
    elif goal.claim in goal.given:
        yield make_tactic(1, "assumption")
    elif len(goal.claim.args) > 2:
        yield make_tactic(1, "each_link")
    elif (index := _find_strict_integer_hypothesis(goal, 2)) is not None:
        yield make_tactic(1, "tighten", index)
    elif context == ROOTS_AS_VARIABLES:
        yield from merge_stages(solvers.list_polynomial_stages(goal, context, False))
    else:
        yield from merge_stages(_list_stages(goal, context, settings))


def _find_strict_integer_hypothesis(goal: RelationGoal, max_variable_count: int) -> int | None:
    for i, link in enumerate(goal.given):
        strict = get_comparator(link) in ("<", ">") and 0 < len(link.free_variables) <= max_variable_count
        if strict and all(get_integer_conditions(side, goal.integers) == [] for side in link.args):
            return i
    return None


def _list_stages(goal: RelationGoal, context: Hashable, settings: SearchSettings) -> list[Stage]:
    names = decomposition.find_related_variables(goal)

    def generate_first_orders() -> Iterator[Tactic]:
        if isinstance(context, unknowns.BranchConditions) and len(goal.given) == context.first + 1:
            yield make_tactic(0.8, "forget", context.first)
        if names != goal.claim.free_variables:
            yield decomposition.start_decomposition(goal, 1, goal.claim.free_variables)
        yield decomposition.start_decomposition(goal, 1.2 if names != goal.claim.free_variables else 1, names)

    def generate_other_orders() -> Iterator[Tactic]:
        free_names = names - {*goal.cell.names, *dict(goal.fixed_values)}
        coupled_names = sorted(
            x
            for x in free_names
            if any(x in link.free_variables and len(link.free_variables) > 1 for link in goal.given)
        )
        for x in coupled_names:
            yield decomposition.start_decomposition(
                goal, 16 + 8 * decomposition.choose_variable_order(goal, free_names, x)[1], names, x
            )

    def generate_tightenings() -> Iterator[Tactic]:
        if (index := _find_strict_integer_hypothesis(goal, len(goal.names))) is not None:
            yield make_tactic(3, "tighten", index)

    def generate_box_tactics(effort: float) -> Iterator[Tactic]:
        return solvers.generate_box_tactics(make_statement(goal), effort)

    has_many_variables = len(names) > 3  # the faces of a closed box are then too many to visit
    stages: list[Stage] = (
        [(0.8, lambda: generate_box_tactics(1))]
        if has_many_variables
        else [(12, lambda: generate_box_tactics(0.03)), (150, lambda: generate_box_tactics(0.5))]
    )
    stages += [
        (1, generate_first_orders),
        (1.5, lambda: _check_samples(goal)),
        (3, generate_tightenings),
        (16, generate_other_orders),
        (20 if has_many_variables else 80, lambda: solvers.generate_smt_tactics(goal)),
    ]
    cost_factor = 12 if context == SIDE_CONDITION else 1
    has_no_cell = not goal.cell.fibres
    stages += [
        (
            0.5 * cost_factor**2,
            lambda: (
                unknowns.generate_tactics(goal, 0.5 * cost_factor**2)
                if settings.use_library and has_no_cell
                else ()
            ),
        ),
        (
            2 * cost_factor,
            lambda: generate_fact_tactics(goal, settings.facts if has_no_cell else (), 2 * cost_factor),
        ),
        (4 * cost_factor, lambda: generalize_shared_terms(goal, 4 * cost_factor)),
        (
            6 * cost_factor,
            lambda: unknowns.generate_contrapositives(goal, 6 * cost_factor) if context != "swapped" else (),
        ),
        (
            3 * cost_factor,
            lambda: angles.generate_angle_substitutions(goal, 3 * cost_factor) if has_no_cell else (),
        ),
        (
            8 * cost_factor,
            lambda: angles.generate_circle_tactics(goal, 8 * cost_factor) if settings.use_library else (),
        ),
        (10 * cost_factor, lambda: unknowns.generate_branch_tactics(goal, 10 * cost_factor)),
    ]
    if has_no_cell and not goal.fixed_values:
        stages += solvers.list_polynomial_stages(goal, context, settings.use_library)
    if discrete.is_discrete_goal(goal):
        stages += discrete_stages(goal, context, settings.use_library)
    return stages


def _check_samples(goal: RelationGoal) -> Iterable[Tactic]:
    """Raise `FalseGoalError` if `goal` fails at a sample, as a guessed lemma often does."""
    refuter = CounterexampleSearch(make_statement(goal))
    refuter.check_initial_samples()
    WORK.done += 40
    if refuter.failing_sample is not None and not goal.integers & dict(goal.fixed_values).keys():
        raise FalseGoalError
    return ()


def _generate_cell_tactics(
    goal: RelationGoal, context: PendingHypotheses, use_library: bool
) -> Iterator[Tactic]:
    result = decomposition.process_next_hypothesis(goal, context)
    if isinstance(result, Tactic):
        yield result
        if result.calls[0][0] == "exclude":  # the hypothesis may hold in a corner that no sample reached
            yield Tactic(6, [("order", ((),))], result.context)
        return
    stages: list[Stage] = [(1, lambda: decomposition.generate_conclusions(goal, result))]
    if (
        use_library
        and goal.cell.fibres
        and not any(node.operator in RANGE_OPERATORS for node in walk(goal.claim))
    ):
        is_preferred = (
            unknowns.has_nested_entropy(goal.claim)
            and not goal.fixed_values
            and not decomposition.is_claim_simple(goal)
        )
        cost = 0.5 if is_preferred else 1.5 if unknowns.has_nested_entropy(goal.claim) else 4
        stages.append((cost, lambda: unknowns.generate_tactics(goal, cost)))
    if goal.integers:
        stages += list_cell_stages(goal, result)
    yield from merge_stages(stages)
