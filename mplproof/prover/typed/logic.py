"""Tactics for the logical structure of a goal, and for its definedness."""

from functools import partial
from itertools import product

from mplproof.core.evidence import Step
from mplproof.core.expressions import Binder, Relation
from mplproof.core.operators import Operator
from mplproof.kernel.calculus.fragment import contains_calculus
from mplproof.kernel.typed.definedness import list_sufficient_conditions, match_definedness_claim
from mplproof.kernel.typed.goals import TypedGoal
from mplproof.kernel.typed.polynomials import make_comparison_key
from mplproof.prover.typed.atoms import Rank, get_rank
from mplproof.prover.typed.matching import list_premises
from mplproof.prover.typed.scalars import generalize_as_written
from mplproof.prover.typed.search import DeadEndError, Level, TypedSearch, tactic
lazy from mplproof.prover.calculus.tactics import prove_calculus_goal

INSTANCE_COST = 20


@tactic(0)
def close_evident(search: TypedSearch, goal: TypedGoal) -> Step | None:
    context = goal.context
    if context.is_fact(goal.claim) or context.is_established(goal.claim):
        return search.apply(goal, "evident")
    return None


@tactic(1, commits_if=lambda goal: isinstance(goal.claim, Relation) and len(goal.claim.comparators) > 1)
def split_chain(search: TypedSearch, goal: TypedGoal) -> Step | None:
    return search.apply(goal, "links")


@tactic(2, commits_if=lambda goal: goal.claim.operator in (Operator.FORALL, Operator.IMPLIES))
def introduce(search: TypedSearch, goal: TypedGoal) -> Step | None:
    if search.is_false(goal, goal.claim):
        return None
    is_pointwise = not isinstance(goal.claim, Binder) and not goal.context.is_deterministic(goal.claim)
    return search.apply(goal, "fix_outcome" if is_pointwise else "introduce")


@tactic(8)
def apply_calculus(search: TypedSearch, goal: TypedGoal) -> Step | None:
    return prove_calculus_goal(search, goal) if contains_calculus(goal.claim) else None


@tactic(10)
def match_premise(search: TypedSearch, goal: TypedGoal) -> Step | None:
    """Prove a claim that is an instance of a quantified hypothesis."""
    key = make_comparison_key(goal.claim)
    search.charge(INSTANCE_COST * sum(premise.source is not None for premise in list_premises(goal)))
    for premise in list_premises(goal):
        if premise.source is not None and make_comparison_key(premise.proposition) == key:
            return premise.prove(search, goal)
    return None


@tactic(11, commits_if=lambda goal: match_definedness_claim(goal.claim) is not None)
def prove_defined(search: TypedSearch, goal: TypedGoal) -> Step | None:
    term = match_definedness_claim(goal.claim) or goal.claim
    if goal.claim not in goal.context.list_open_conditions(goal.claim):
        return search.apply(goal, "evident")
    for level, index in product((Level.DIRECT, Level.FULL), range(len(list_sufficient_conditions(term)))):
        with search.limit_level(level):
            if proof := search.apply(goal, "defined", index):
                return proof
    return generalize_as_written(search, goal)


@tactic(15, commits_if=lambda goal: not goal.context.is_defined(goal.claim))
def assume_defined(search: TypedSearch, goal: TypedGoal) -> Step | None:
    """Prove the first open condition of the claim once, so that no later rule asks for it."""
    condition = goal.context.list_open_conditions(goal.claim)[0]
    if condition not in goal.given and search.prove(goal.with_claim(condition)):
        return search.with_lemmas(goal, [condition], search.prove)
    return (
        generalize_as_written(search, goal)
        if match_definedness_claim(condition) or get_rank(goal.claim) < Rank.OPAQUE
        else None
    )


@tactic(35, Level.STRUCTURAL)
def reject_false_claim(search: TypedSearch, goal: TypedGoal) -> Step | None:
    if search.is_false(goal, goal.claim):
        raise DeadEndError
    return None


@tactic(85, Level.STRUCTURAL)
def split_disjunction(search: TypedSearch, goal: TypedGoal) -> Step | None:
    """Take cases on a disjunction, or on membership in a listed set, about the variables of the claim."""
    for premise in list_premises(goal):
        proposition = premise.proposition
        is_disjunction = proposition.operator is Operator.OR or (
            proposition.operator is Operator.MEMBER and proposition.args[1].operator is Operator.FINITE_SET
        )
        if (
            is_disjunction
            and proposition not in search.path
            and proposition.free_variables & goal.claim.free_variables
        ):
            if not goal.context.is_deterministic(proposition):
                if goal.context.is_deterministic(goal.claim):
                    continue
                return search.apply(goal, "fix_outcome")
            search.ensure_proof(goal.with_claim(proposition), partial(premise.prove, search))
            with search.push_choices(proposition):
                return search.apply(goal, "split_disjunction", proposition)
    return None
